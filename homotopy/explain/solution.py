"""A solution, worked as a textbook would work it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.display.document import (
    Block,
    Cell,
    Document,
    Heading,
    Note,
    Phrase,
    say,
    table,
    vector,
)
from homotopy.display.shown import Shown
from homotopy.display.text import set_text
from homotopy.explain import setting
from homotopy.optimality.certificate import correlations
from homotopy.problem.model import Features
from homotopy.problem.options import titled

_MOST_CORRELATIONS = 20
_AT_ZERO = (
    "With $lambda = 0$ there is no penalty and the bound is 0, so every best fit is optimal. The "
    "table marks as on the bound the variables that were on it just before $lambda$ reached 0."
)
_AMONG_BEST_FITS = (
    "The path ends at a best fit whose penalty, for any $lambda$ above 0, is smallest. The "
    "questions are about such fits, and not about all that least squares allows."
)


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(Shown):
    """A worked account of a result. It prints as text, and notebooks typeset it.

    >>> from homotopy import compute_path
    >>> compute_path([[2]], [4]).explain()
    The lasso path in 2 breakpoints (sum loss, no intercept)
    ...
    1. At lambda = 8
      x1 reaches the boundary, with a positive correlation.
    ...
    """

    _content: Document

    def _document(self) -> Document:
        return self._content

    def _repr_html_(self) -> None:
        """Notebooks would prefer HTML to LaTeX, if there were any."""


def numbered(title: Cell, sections: Sequence[tuple[Cell, Sequence[Block]]]) -> Explanation:
    blocks: list[Block] = []
    for number, (heading, body) in enumerate(sections, 1):
        blocks += [Heading(Phrase(f"{number}. {{}}", heading)), *body]
    return Explanation(Document(title, blocks))


def explain_solution(solution: Any) -> Explanation:
    features, point = solution._problem.features, solution._point
    gradients = correlations(solution._problem, point) * features.penalties
    states = dict.fromkeys(solution.equicorrelation, "on the bound")
    sections = [
        ("The problem", setting.objective(features)),
        ("The coefficients and their fit", [*fit(solution), objective_sum(solution)]),
        (
            "Each correlation against its bound",
            [*against_bounds(solution, gradients, states), equicorrelation(solution)],
        ),
    ]
    if features.options.method == "lasso":
        sections.append(("Three questions about uniqueness", questions(solution)))
        if solution.witness is not None:
            held = say("The path holds the minimiser of least Euclidean norm.")
            sections.append(("A second minimiser", [*second(solution, solution.witness), held]))
    title = titled(features.options, "The solution at $lambda = {}$", solution.lam)
    return numbered(title, sections)


def fit(solution: Any) -> list[Block]:
    features = solution._problem.features
    if features.count <= setting.MOST_VARIABLES:
        lines: list[Block] = [say("$b = ${}", vector(solution.coef))]
    else:
        lines = [say("$b$ is nonzero on {}.", set_text(solution.support_names))]
    if features.options.fit_intercept:
        lines.append(say("intercept $b_0 = {}$", solution.intercept))
    if features.has_rows:
        formula = "b_0 + " * features.options.fit_intercept + "X b"
        lines.append(say(f"fit ${formula} = ${{}}", vector(solution.fit)))
        lines.append(say("residual $r = ${}", vector(solution.residual)))
    return lines


def objective_sum(solution: Any) -> Block:
    terms = map(solution._problem.features.field.export, solution._loss_and_penalty)
    return say("objective = loss + penalty $= {} + {} = {}$", *terms, solution.objective)


def against_bounds(solution: Any, gradients: Array, states: Mapping[int, Cell]) -> list[Block]:
    """State the conditions, and list correlations. Those without a state are inside the bound."""
    features = solution._problem.features
    options, free = features.options, features.system.two_sided
    formula = "x_j'r" if options.loss == "sum" else "(1/n) x_j'r"
    formula = "(q - G b)_j" if features.is_gram else formula
    bound = "lambda" if setting.equal_penalties(features) else "lambda w_j"
    size = f"|{formula}|" if free.any() else formula
    rule = (
        f"Optimality asks for ${size} <= {bound}$. Where $b_j$ is not 0, the correlation must be "
        "on that bound, with the sign of $b_j$."
    )
    if options.method != "lasso":
        rule = f"The method keeps ${size} <= {bound}$, and moves only variables on that bound."
    if free.any() and not free.all():
        rule += " A variable that may not be negative has only the upper bound."
    if options.ridge != 0:
        rule += " Each correlation here is net of the ridge's pull on $b_j$."
    rows = [_row(solution, j, gradients, states) for j in _listed(features, gradients, states)]
    header = ["variable", Phrase("$b_j$"), Phrase(f"${formula}$"), Phrase(f"${bound}$"), "state"]
    blocks: list[Block] = [say(rule), *[say(_AT_ZERO)] * (solution.lam == 0)]
    blocks.append(table(header, rows, indented=True))
    if left_out := features.count - len(rows):
        blocks.append(Note(f"  ... and {left_out} more, none of them nearer to the bound"))
    return blocks


def _listed(features: Features, gradients: Array, states: Mapping[int, Cell]) -> list[int]:
    """Return every variable; if there are many, those with a state and then the nearest."""
    if features.count <= _MOST_CORRELATIONS:
        return list(range(features.count))
    sizes = np.where(features.system.two_sided, abs(gradients), gradients)
    nearness = sizes * features.penalised / np.where(features.penalised, features.penalties, 1)
    order = [*states, *np.argsort(-nearness, kind="stable").tolist()]
    return list(dict.fromkeys(order))[:_MOST_CORRELATIONS]


def _row(solution: Any, j: int, gradients: Array, states: Mapping[int, Cell]) -> list[Cell]:
    features, start = solution._problem.features, [solution.names[j], solution.coef[j]]
    if not features.system.eligible[j]:
        return [*start, "-", "-", states.get(j, "excluded, or a zero column")]
    penalised, export = features.penalised[j], features.field.export
    bound = export(solution._point.lam * features.penalties[j]) if penalised else 0
    state = states.get(j, "inside the bound" if penalised else "unpenalised")
    return [*start, export(gradients[j]), bound, state]


def equicorrelation(solution: Any) -> Block:
    return say("So the equicorrelation set is $E = ${}.", set_text(solution.equicorrelation_names))


def questions(solution: Any) -> list[Block]:
    report = solution.uniqueness
    condition = (
        "Yes, and that is enough for unique coefficients."
        if report.condition_applies
        else "No, so this sufficient condition is inconclusive."
    )
    return [
        *[say(_AMONG_BEST_FITS)] * (solution.lam == 0),
        say("Is the fit unique? Yes, as always: the loss is strictly convex in the fit."),
        say("Are the columns in $E$ linearly independent? {}", condition),
        say(
            "Are the coefficients unique? {}: {}.",
            {True: "Yes", False: "No", None: "Perhaps"}[report.is_unique],
            report.reason,
        ),
    ]


def second(solution: Any, coef: Array) -> list[Block]:
    """Show another minimiser."""
    same = say(
        "It has the same fit and the same penalty, {}, so the same objective, {}. So has every "
        "point between the two.",
        solution._problem.features.field.export(solution._loss_and_penalty[1]),
        solution.objective,
    )
    return [other_vector(solution, coef), same]


def other_vector(solution: Any, coef: Array) -> Block:
    """Show a vector, or if it is long where it differs from a solution."""
    if len(coef) <= setting.MOST_VARIABLES:
        return say("$b = ${}", vector(coef.tolist()))
    rows = zip(solution.names, solution.coef, coef, strict=True)
    moved = [row for row in rows if row[1] != row[2]]
    return table(["variable", "as above", "here"], moved, indented=True)
