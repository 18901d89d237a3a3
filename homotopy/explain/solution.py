"""A solution, worked as a textbook would work it."""

from dataclasses import dataclass
from typing import Any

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
from homotopy.optimality.certificate import correlations
from homotopy.problem.model import Features
from homotopy.problem.options import titled

_MOST_CORRELATIONS = 20
_MOST_IN_A_LINE = 8


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(Shown):
    """A worked account of a solution or a path. It prints as text, and notebooks typeset it.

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

    def latex(self) -> str:
        """Return the LaTeX source, as one formula that needs only amsmath.

        >>> from homotopy import compute_path
        >>> "lambda" in compute_path([[2]], [4]).explain().latex()
        True
        """
        return self._repr_latex_()


def explain_solution(solution: Any) -> Explanation:
    features = solution._problem.features
    sections = [
        ("The problem", _problem(features)),
        ("The coefficients and their fit", _fit(features, solution)),
        ("Each correlation against its bound", _correlations(features, solution)),
    ]
    if features.options.method == "lasso":
        sections.append(("Three questions about uniqueness", _questions(solution)))
        if solution.witness is not None:
            sections.append(("A second minimiser", _second(features, solution)))
    blocks: list[Block] = []
    for number, (heading, body) in enumerate(sections, 1):
        blocks += [Heading(f"{number}. {heading}"), *body]
    title = titled(features.options, "The solution at $lambda = {}$", solution.lam)
    return Explanation(Document(title, blocks))


def _equal_penalties(features: Features) -> bool:
    return not (features.options.standardize or features.has_factors)


def _problem(features: Features) -> list[Block]:
    options = features.options
    factor = "1/2" if options.loss == "sum" else "1/(2n)"
    loss = f"{factor} ||y - {'b_0 - ' * options.fit_intercept}X b||^2"
    loss = "1/2 b'G b - c'b" if features.is_gram else loss
    penalty = "lambda ||b||_1" if _equal_penalties(features) else "lambda sum_j w_j |b_j|"
    objective = Phrase(f"${loss} + {penalty}$")
    remarks = [
        (features.is_gram, "$G$ is xtx, and $c$ is xty."),
        (not _equal_penalties(features), "The $w_j$ come from penalty factors or standardising."),
        (features.weights is not None, "Sums over rows use the sample weights."),
        (options.ridge != 0, "A ridge term is part of the loss."),
        (options.positive is True, "No penalised coefficient may be negative."),
        (isinstance(options.positive, tuple), "Some coefficients may not be negative."),
    ]
    opening = say("Minimise {}.", objective)
    if options.method != "lasso":
        template = "The method {} approximates the minimiser of {}, and need not reach it."
        opening = say(template, f'"{options.method}"', objective)
    return [opening, *(say(remark) for applies, remark in remarks if applies)]


def _fit(features: Features, solution: Any) -> list[Block]:
    if len(solution.coef) <= _MOST_IN_A_LINE:
        lines = [say("$b = ${}", vector(solution.coef))]
    else:
        lines = [say("$b$ is nonzero on {}.", set_text(solution.support_names))]
    if features.options.fit_intercept:
        lines.append(say("intercept $b_0 = {}$", solution.intercept))
    if features.has_rows:
        fit = "b_0 + " * features.options.fit_intercept + "X b"
        lines.append(say(f"fit ${fit} = ${{}}", vector(solution.fit)))
        lines.append(say("residual $r = ${}", vector(solution.residual)))
    sums = *map(features.field.export, solution._loss_and_penalty), solution.objective
    return [*lines, say("objective = loss + penalty $= {} + {} = {}$", *sums)]


def _correlations(features: Features, solution: Any) -> list[Block]:
    options = features.options
    formula = "x_j'r" if options.loss == "sum" else "(1/n) x_j'r"
    formula = "(c - G b)_j" if features.is_gram else formula
    bound = "lambda" if _equal_penalties(features) else "lambda w_j"
    size = formula if options.positive is True else f"|{formula}|"
    rule = (
        f"Optimality asks for ${size} <= {bound}$. Where $b_j$ is not 0, the correlation must be "
        "on that bound, with the sign of $b_j$."
    )
    if isinstance(options.positive, tuple):
        rule += " A variable that is kept positive has only the upper bound."
    if options.method != "lasso":
        rule = f"The method keeps ${size} <= {bound}$, and moves only variables on that bound."
    if options.ridge != 0:
        rule += " Each correlation here is net of the ridge's pull on $b_j$."
    if solution.lam == 0:
        rule += " At $lambda = 0$ the last column, and all below, are limits from above."
    rows = _correlation_rows(features, solution)
    header = ["variable", Phrase("$b_j$"), Phrase(f"${formula}$"), Phrase(f"${bound}$"), "state"]
    blocks: list[Block] = [say(rule), table(header, rows, indented=True)]
    if left_out := features.count - len(rows):
        blocks.append(Note(f"  ... and {left_out} more, none of them nearer to the bound"))
    template = "So the equicorrelation set is $E = ${}."
    return [*blocks, say(template, set_text(solution.equicorrelation_names))]


def _correlation_rows(features: Features, solution: Any) -> list[list[Cell]]:
    """Return a row for each variable, or if there are many for those nearest to the bound."""
    export, penalties, point = features.field.export, features.penalties, solution._point
    scaled = correlations(solution._problem, point)
    listed, on_bound = list(range(features.count)), set(solution.equicorrelation)
    if len(listed) > _MOST_CORRELATIONS:
        nearness = features.system.sizes(scaled).tolist()
        listed.sort(key=lambda j: (j in on_bound, nearness[j]), reverse=True)

    def standing(j: int) -> list[Cell]:
        if not features.system.eligible[j]:
            return ["-", "-", "excluded, or a zero column"]
        if penalties[j] == 0:
            return [0, 0, "unpenalised"]
        state = "on the bound" if j in on_bound else "inside the bound"
        return [export(scaled[j] * penalties[j]), export(point.lam * penalties[j]), state]

    return [
        [solution.names[j], solution.coef[j], *standing(j)] for j in listed[:_MOST_CORRELATIONS]
    ]


def _questions(solution: Any) -> list[Block]:
    report = solution.uniqueness
    condition = (
        "Yes, and that is enough for unique coefficients."
        if report.condition_applies
        else "No, so this sufficient condition is inconclusive."
    )
    return [
        say("Is the fit unique? Yes, as always: the loss is strictly convex in the fit."),
        say("Are the columns in $E$ linearly independent? {}", condition),
        say(
            "Are the coefficients unique? {}: {}.",
            "Yes" if report.is_unique else "No",
            report.reason,
        ),
    ]


def _second(features: Features, solution: Any) -> list[Block]:
    same = say(
        "It has the same fit and the same penalty, {}, so the same objective, {}. So has every "
        "point between the two. The path holds the minimiser of least Euclidean norm.",
        features.field.export(solution._loss_and_penalty[1]),
        solution.objective,
    )
    if len(solution.coef) <= _MOST_IN_A_LINE:
        return [say("$b = ${}", vector(solution.witness)), same]
    rows = zip(solution.names, solution.coef, solution.witness, strict=True)
    moved = [row for row in rows if row[1] != row[2]]
    return [table(["variable", "least norm", "second"], moved, indented=True), same]
