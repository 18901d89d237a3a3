"""The words of a worked solution. `explain.solution` supplies the numbers."""

from collections.abc import Sequence
from typing import Any, NamedTuple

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
from homotopy.display.text import set_text
from homotopy.problem.options import Options, titled


class Correlation(NamedTuple):
    name: str
    coef: Any
    correlation: Any
    bound: Any  # None for a variable that cannot enter
    state: str  # a key of _STATES


class Working(NamedTuple):
    """The numbers of a worked solution that a `Solution` does not offer as they stand."""

    options: Options
    is_gram: bool
    equal_penalties: bool
    loss: Any
    penalty: Any
    correlations: Sequence[Correlation]  # nearest to the bound first, if some are left out
    left_out: int
    moved: Sequence[tuple[str, Any, Any]]  # a name, and its coefficient in two minimisers


_STATES = {
    "on": "on the bound",
    "inside": "inside the bound",
    "free": "unpenalised",
    "barred": "excluded, or a zero column",
}
_MOST_IN_A_LINE = 8


def worked_solution(solution: Any, working: Working) -> Document:
    is_lasso = working.options.method == "lasso"
    sections = [
        ("The problem", _problem(working)),
        ("The coefficients and their fit", _fit(solution, working)),
        ("Each correlation against its bound", _correlations(solution, working)),
        *([("Three questions about uniqueness", _questions(solution))] if is_lasso else []),
        *([("A second minimiser", _second(solution, working))] if working.moved else []),
    ]
    blocks: list[Block] = []
    for number, (heading, body) in enumerate(sections, 1):
        blocks += [Heading(f"{number}. {heading}"), *body]
    title = titled(working.options, "The solution at $lambda = {}$", solution.lam)
    return Document(title, blocks)


def _problem(working: Working) -> list[Block]:
    options = working.options
    factor = "1/2" if options.loss == "sum" else "1/(2n)"
    loss = f"{factor} ||y - {'b_0 - ' * options.fit_intercept}X b||^2"
    loss = "1/2 b'G b - c'b" if working.is_gram else loss
    penalty = "lambda ||b||_1" if working.equal_penalties else "lambda sum_j w_j |b_j|"
    objective = Phrase(f"${loss} + {penalty}$")
    remarks = [
        (working.is_gram, "$G$ is xtx, and $c$ is xty."),
        (not working.equal_penalties, "The $w_j$ come from penalty factors or standardising."),
        (options.sample_weight is not None, "Sums over rows use the sample weights."),
        (options.ridge != 0, "A ridge term is part of the loss."),
        (options.positive, "No penalised coefficient may be negative."),
    ]
    opening = say("Minimise {}.", objective)
    if options.method != "lasso":
        template = "The method {} approximates the minimiser of {}, and need not reach it."
        opening = say(template, f'"{options.method}"', objective)
    return [opening, *(say(remark) for applies, remark in remarks if applies)]


def _fit(solution: Any, working: Working) -> list[Block]:
    if len(solution.coef) <= _MOST_IN_A_LINE:
        lines = [say("$b = ${}", vector(solution.coef))]
    else:
        lines = [say("$b$ is nonzero on {}.", set_text(solution.support_names))]
    if working.options.fit_intercept:
        lines.append(say("intercept $b_0 = {}$", solution.intercept))
    if not working.is_gram:
        fit = "b_0 + " * working.options.fit_intercept + "X b"
        lines.append(say(f"fit ${fit} = ${{}}", vector(solution.fit)))
        lines.append(say("residual $r = ${}", vector(solution.residual)))
    sums = working.loss, working.penalty, solution.objective
    return [*lines, say("objective = loss + penalty $= {} + {} = {}$", *sums)]


def _correlations(solution: Any, working: Working) -> list[Block]:
    options = working.options
    formula = "x_j'r" if options.loss == "sum" else "(1/n) x_j'r"
    formula = "(c - G b)_j" if working.is_gram else formula
    bound = "lambda" if working.equal_penalties else "lambda w_j"
    size = formula if options.positive else f"|{formula}|"
    rule = (
        f"Optimality asks for ${size} <= {bound}$. Where $b_j$ is not 0, the correlation must be "
        "on that bound, with the sign of $b_j$."
    )
    if options.method != "lasso":
        rule = f"The method keeps ${size} <= {bound}$, and moves only variables on that bound."
    if options.ridge != 0:
        rule += " Each correlation here is net of the ridge's pull on $b_j$."
    if solution.lam == 0:
        rule += " At $lambda = 0$ the last column, and all below, are limits from above."

    def row(item: Correlation) -> list[Cell]:
        limit = "-" if item.bound is None else item.bound
        return [item.name, item.coef, item.correlation, limit, _STATES[item.state]]

    header = ["variable", Phrase("$b_j$"), Phrase(f"${formula}$"), Phrase(f"${bound}$"), "state"]
    blocks: list[Block] = [say(rule), table(header, working.correlations, row, indented=True)]
    if working.left_out:
        blocks.append(Note(f"  ... and {working.left_out} more, none of them nearer to the bound"))
    template = "So the equicorrelation set is $E = ${}."
    return [*blocks, say(template, set_text(solution.equicorrelation_names))]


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


def _second(solution: Any, working: Working) -> list[Block]:
    same = say(
        "It has the same fit and the same penalty, {}, so the same objective, {}. So has every "
        "point between the two. The path holds the minimiser of least Euclidean norm.",
        working.penalty,
        solution.objective,
    )
    if len(solution.coef) <= _MOST_IN_A_LINE:
        return [say("$b = ${}", vector(solution.witness)), same]
    return [table(["variable", "least norm", "second"], working.moved, indented=True), same]
