"""A path, told breakpoint by breakpoint from its zeros and marks."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from homotopy.display.document import Block, Document, Heading, Paragraph, Phrase, counted, say
from homotopy.display.text import elided
from homotopy.engine import RIDING, Knots
from homotopy.explain import setting, work
from homotopy.explain.blame import Truth
from homotopy.explain.solution import Explanation
from homotopy.optimality.certificate import correlations
from homotopy.problem.model import Features, Problem
from homotopy.problem.options import require_count, titled
from homotopy.uniqueness.verdicts import Verdicts

_MOST_LINES = 6
# In the order in which they are told: for one variable, and for several.
_MOVES = {
    "up": (
        "{} reaches the boundary, with a positive correlation.",
        "{} reach the boundary, with positive correlations.",
    ),
    "down": (
        "{} reaches the boundary, with a negative correlation.",
        "{} reach the boundary, with negative correlations.",
    ),
    "leave": (
        "{} leaves: its coefficient reaches 0, and may not go on against its correlation's sign.",
        "{} leave: their coefficients reach 0, and may not go on against their correlations.",
    ),
    "vanish": ("The coefficient of {} reaches 0.", "The coefficients of {} reach 0."),
    "cross": ("{} passes through 0.", "{} pass through 0."),
    "join": (
        "{} joins: left at 0, its correlation would pass the bound.",
        "{} join: left at 0, their correlations could not all stay within the bound.",
    ),
    "together": (
        "{} joins: its coefficient moves the way of its correlation, which stays on the bound.",
        "{} join: each moves the way of its correlation, which stays on the bound.",
    ),
    "admit": (
        "{} joins: LAR takes in every variable that reaches the boundary.",
        "{} join: LAR takes in every variable that reaches the boundary.",
    ),
    "follow": (
        "{} was on the boundary already, and joins as the direction changes.",
        "{} were on the boundary already, and join as the direction changes.",
    ),
    "share": (
        "{} joins from the boundary, to keep the coefficients' norm least.",
        "{} join from the boundary, to keep the coefficients' norm least.",
    ),
    "resume": ("{} moves again.", "{} move again."),
    "freeze": (
        "{} stops moving: it would have to go against its correlation.",
        "{} stop moving: they would have to go against their correlations.",
    ),
    "ride": (
        "{} stays at 0 but rides the boundary: its correlation falls just as fast as the bound.",
        "{} stay at 0 but ride the boundary: their correlations fall just as fast as the bound.",
    ),
    "fall": (
        "{}, still at 0, falls back from the boundary.",
        "{}, still at 0, fall back from the boundary.",
    ),
}
_STAYS_OUT = (
    "{} stays out: as the others move, its correlation falls {} times as fast as the bound."
)
_REMARKS = {
    "straight": "The fit goes straight on. Only its sharing among dependent columns bends.",
    "lost": "Just below, there are many solutions. The path takes the one of least norm.",
    "regained": "Here the solution is unique again.",
    "stopped": "The path was stopped here.",
}


class Move(NamedTuple):
    """What some variables do at a breakpoint."""

    kind: str  # a key of _MOVES, or "out"
    names: Sequence[str]
    rate: Any = None  # for one that stays out: its correlation's fall for each unit of its bound's


def explain_path(path: Any, support: Any, signs: Any, limit: int, worked: bool) -> Explanation:
    require_count("limit", limit, 2)
    problem, knots, lams = path._problem, path._knots, path.breakpoints.tolist()
    options, count = problem.features.options, len(lams)
    truth = None if support is None and signs is None else Truth(path, support, signs)
    verdicts = Verdicts(problem.features, knots) if options.method == "lasso" else None
    opening = (
        "Above $lambda = {}$ every penalised coefficient is 0. As $lambda$ falls, so does the "
        "bound on each variable's correlation with the residual."
    )
    worked = worked and setting.is_small(problem)
    blocks: list[Block] = [*(work.preparation(problem) if worked else []), say(opening, lams[0])]
    if verdicts is not None and not verdicts.on_segment(-1):
        blocks.append(say("The unpenalised columns are dependent, so no solution is unique."))
    for index in [*range(min(limit, count) - 1), count - 1]:
        if index >= limit:
            skipped = counted(count - limit, "more breakpoint")
            blocks.append(Heading(f"... {skipped}; explain(limit={count}) tells them all"))
        scene = _Scene(problem, knots, index)
        blocks.append(Heading(Phrase(f"{index + 1}. At $lambda = {{}}$", lams[index])))
        blocks += [*_told(scene.moves()), *(say(_REMARKS[key]) for key in scene.remarks(verdicts))]
        if knots.lams[index] == 0:
            blocks.append(_ending(problem.features))
        if truth:
            flags = [blame.told() for blame in truth.blames(index)]
            blocks += _few(flags, "false entries come with these")
        if worked and index < count - 1:
            blocks += work.Step(problem, knots, index).blocks()
        elif worked:
            blocks.append(work.result(problem, knots.point(index)))
    title = titled(options, "The {} path in {}", options.method, counted(count, "breakpoint"))
    return Explanation(Document(title, [*blocks, *(truth.verdict() if truth else [])]))


def _ending(features: Features) -> Paragraph:
    fit = "the ridge regression" if features.options.ridge != 0 else "a least-squares fit"
    within = "" if features.system.two_sided.all() else ", among those with the signs allowed"
    if features.options.method == "stagewise" and within:  # it cannot take back a step
        return say("With $lambda = 0$ no step that is allowed lowers the loss, so the path ends.")
    return say(f"With $lambda = 0$ there is no penalty, so the path ends at {fit}{within}.")


def _told(moves: Sequence[Move]) -> list[Paragraph]:
    lines = [
        say(_MOVES[kind][len(names) > 1], elided(names))
        for kind, names, _ in moves
        if kind != "out"
    ]
    staying = [say(_STAYS_OUT, *names, rate) for kind, names, rate in moves if kind == "out"]
    return lines + _few(staying, "stay out likewise")


def _few(lines: Sequence[Paragraph], what: str) -> list[Paragraph]:
    more = len(lines) - _MOST_LINES
    return [*lines] if more < 2 else [*lines[:_MOST_LINES], say(f"{more} more {what}.")]


class _Scene:
    """One breakpoint, with what is nonzero and what is on the boundary on either side of it."""

    def __init__(self, problem: Problem, knots: Knots, index: int) -> None:
        self._problem, self._knots, self._index = problem, knots, index
        self._is_last = index == len(knots.lams) - 1
        self._method = problem.features.options.method
        self._point = point = knots.point(index)
        marks = zip(point.variables.tolist(), np.sign(point.marks).tolist(), strict=True)
        self._sides = {j: side for j, side in marks if side}
        self._nonzero = self._support(index)
        self._before, self._after = self._support(index - 1), self._support(index + 1)
        self._above, self._below = self._held(index - 1), self._held(index)

    def _support(self, index: int) -> set[int]:
        if not 0 <= index < len(self._knots.lams):
            return set()
        point = self._knots.point(index)
        return set(point.variables[point.coefs != 0].tolist())

    def _held(self, segment: int) -> set[int]:
        """Return E on a segment."""
        if not 0 <= segment < len(self._knots.lams) - 1:
            return set()
        point = self._knots.point(segment)
        return set(point.variables[abs(point.marks) >= RIDING].tolist())

    @property
    def _fit_is_straight(self) -> bool:
        """E and its signs determine the fit, so it bends only where E changes."""
        return self._method == "lasso" and not self._is_last and self._above == self._below

    def moves(self) -> list[Move]:
        groups: dict[str | None, list[int]] = defaultdict(list)
        for j, side in sorted(self._sides.items()):
            if j not in self._above and self._point.lam != 0:
                groups["up" if side > 0 else "down"].append(j)
            groups[self._fate(j)].append(j)
        at_zero = self._sides.keys() - self._nonzero
        if at_zero == {*groups["together"]} and not groups["resume"] + groups["freeze"]:
            groups["join"] = groups.pop("together")  # nothing else could have held them back
        names_of = self._problem.features.labels.names_of
        moves = [Move(kind, names_of(groups[kind])) for kind in _MOVES if groups[kind]]
        return moves + self._staying_out(groups["out"])

    def _fate(self, j: int) -> str | None:
        was_held, is_held = j in self._above, j in self._below
        if j in self._nonzero:
            return (
                None if self._is_last or was_held == is_held else "resume" if is_held else "freeze"
            )
        if j in self._before:
            if j in self._after:
                return "cross"
            return "leave" if self._method == "lasso" and not self._is_last else "vanish"
        if self._is_last:
            return None
        if j in self._after and self._method == "lar":
            return "admit"
        if j in self._after:
            return "share" if self._fit_is_straight else "follow" if was_held else "together"
        if was_held:
            return None if is_held else "fall"
        return "ride" if is_held else "out"

    def _staying_out(self, variables: list[int]) -> list[Move]:
        if not variables:
            return []
        features = self._problem.features
        top, bottom = self._point, self._knots.point(self._index + 1)
        falls = correlations(self._problem, top) - correlations(self._problem, bottom)
        rates = [falls[j] * self._sides[j] / (top.lam - bottom.lam) for j in variables]
        pairs = zip(features.labels.names_of(variables), rates, strict=True)
        return [Move("out", [name], features.field.export(rate)) for name, rate in pairs]

    def remarks(self, verdicts: Verdicts | None) -> list[str]:
        index, remarks = self._index, ["straight"] * self._fit_is_straight
        if verdicts is not None and verdicts.at_breakpoint(index):
            remarks += ["regained"] * (not verdicts.on_segment(index - 1))
            remarks += ["lost"] * (not self._is_last and not verdicts.on_segment(index))
        return remarks + ["stopped"] * bool(self._is_last and self._point.lam != 0)
