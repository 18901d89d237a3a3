"""A proposed vector, checked by hand: first whether it is optimal, then whether it is alone."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from homotopy.display.document import Block, Cell, say
from homotopy.display.text import set_text
from homotopy.explain import setting
from homotopy.explain import solution as steps
from homotopy.problem.options import titled
from homotopy.regression.least_squares import least_squares
from homotopy.uniqueness.reports import VERDICTS
from homotopy.uniqueness.solution_set import user_coefs

# For each kind of `Violation`: its entry in the table, and the way in which it can be improved on.
_FAULTS = {
    "bound": ("past the bound", "moving $b_j$ off 0, the way of its correlation, would"),
    "sign": ("opposite sign", "moving $b_j$ towards 0 would"),
    "equality": ("not on the bound", "moving $b_j$ a little {} 0 would"),
    "stationarity": ("not 0", "moving $b_j$ the way of its correlation would"),
    "negative": ("negative coefficient", None),
    "excluded": ("excluded, but not 0", None),
}


def explain_proposal(check: Any) -> steps.Explanation:
    proposed, solution = check._proposed, check.solution
    problem, features = solution._problem, solution._problem.features
    faults = {fault.variable: fault.condition for fault in check._faults}
    coef = user_coefs(problem, proposed._point)
    gradients = problem.gradients(np.arange(features.count), coef)
    gradients = setting.cleaned(gradients, lambda: setting.correlation_errors(problem, coef))
    states: dict[int, Cell] = {j: f"FAILS: {_FAULTS[kind][0]}" for j, kind in faults.items()}
    on_bound = check._on_bound if faults else solution.equicorrelation
    states |= {j: "on the bound" for j in on_bound if j not in faults}
    allowed = all(_FAULTS[kind][1] for kind in faults.values())
    fit = [*steps.fit(proposed), *[steps.objective_sum(proposed)] * allowed]
    bounds = [*steps.against_bounds(proposed, gradients, states), *_verdict(check, faults)]
    sections = [
        ("The problem", [*setting.objective(features), *setting.data(problem)]),
        ("The proposed coefficients and their fit", fit),
        ("Each correlation against its bound", bounds),
    ]
    if faults:
        sections.append(("A minimiser", _minimiser(check, allowed)))
    else:
        sections.append(("Is it the only minimiser?", _uniqueness(check)))
    if not faults and solution.is_unique is False:
        others = user_coefs(problem, solution._point), solution._solutions.witness
        farther = max(others, key=lambda other: abs(other - coef).sum())
        second = steps.second(proposed, features.field.export_array(farther))
        sections.append(("A second minimiser", second))
    title = titled(features.options, "A proposed solution at $lambda = {}$", solution.lam)
    return steps.numbered(title, sections)


def _verdict(check: Any, faults: Mapping[int, str]) -> list[Block]:
    if not faults:
        rounding = "" if check.solution._problem.features.field.exact else " to rounding error"
        return [say(f"Every condition holds{rounding}, so $b$ is a minimiser.")]
    worst, names = check._faults[0], set_text([fault.name for fault in check._faults])
    lines: list[Block] = [say("The conditions fail for {}, so $b$ is not a minimiser.", names)]
    if move := _FAULTS[worst.condition][1]:
        move = move.format("away from" if abs(worst.certificate) > 1 else "towards")
        lines.append(say(f"For {{}}, {move} lower the objective.", worst.name))
    if check.is_optimal:
        template = "But it is accepted: some minimiser is within {} of it in every coefficient."
        lines.append(say(template, check.tolerance))
    return lines


def _minimiser(check: Any, allowed: bool) -> list[Block]:
    solution = check.solution
    gap = say("The proposed vector exceeds that by {}.", check.duality_gap)
    verdict = solution.is_unique
    return [
        steps.other_vector(check._proposed, solution.coef),
        steps.objective_sum(solution),
        *[gap] * allowed,
        say("This is the only minimiser." if verdict else f"It is {VERDICTS[verdict]}."),
    ]


def _uniqueness(check: Any) -> list[Block]:
    solution, support = check.solution, check._proposed._point.variables
    template = (
        "All minimisers have this residual, so they can use only the variables on the bound{}. "
        "The equicorrelation set is $E = ${}."
    )
    free = " (and the unpenalised)" * bool(len(solution._problem.features.unpenalised))
    lines = [say(template, free, set_text(solution.equicorrelation_names))]
    if len(support) and not solution.equicorrelation_independent:
        trap = "The columns that $b$ uses are independent, but that proves nothing: $E$ has more."
        lines += [say(trap)] * (least_squares(solution._problem, support).rank == len(support))
    return [*lines, *steps.questions(solution)]
