"""The problem, as every explanation states it, and the arithmetic that they share."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.display.document import Block, Cell, Phrase, Table, say
from homotopy.display.text import elided
from homotopy.engine import SNAP, data_tolerance
from homotopy.optimality.verification import column_norms
from homotopy.problem.model import Features, Problem

MOST_VARIABLES, _MOST_ROWS = 8, 20  # of a problem that is small enough to be written out


def is_small(problem: Problem) -> bool:
    return problem.features.count <= MOST_VARIABLES and len(problem.response) <= _MOST_ROWS


def equal_penalties(features: Features) -> bool:
    return not (features.options.standardize or features.has_factors)


def objective(features: Features) -> list[Block]:
    options, equal, signed = features.options, equal_penalties(features), ~features.system.two_sided
    factor = "1/2" if options.loss == "sum" else "1/(2n)"
    loss = f"{factor} ||y - {'b_0 - ' * options.fit_intercept}X b||^2"
    loss = "1/2 b'G b - q'b" if features.is_gram else loss
    formula = Phrase(f"${loss} + lambda {'||b||_1' if equal else 'sum_j w_j |b_j|'}$")
    names = elided(features.labels.names_of(np.flatnonzero(signed).tolist()))
    remarks = [
        (features.is_gram, say("$G$ is xtx, and $q$ is xty.")),
        (not equal, say("The $w_j$ come from penalty factors or standardising.")),
        (features.weights is not None, say("Sums over rows use the sample weights.")),
        (options.ridge != 0, say("A ridge term is part of the loss.")),
        (signed.all(), say("No penalised coefficient may be negative.")),
        (signed.any() and not signed.all(), say("These may not be negative: {}.", names)),
    ]
    opening = say("Minimise {}.", formula)
    if options.method != "lasso":
        template = "The method {} approximates the minimiser of {}, and need not reach it."
        opening = say(template, options.method, formula)
    return [opening, *(remark for applies, remark in remarks if applies)]


def data(problem: Problem) -> list[Block]:
    """Return X and y as they were given, if they are small."""
    features = problem.features
    if not (features.has_rows and is_small(problem)):
        return []
    columns = features.combine(np.arange(features.count), np.diag(features.scales * 0 + 1))
    offsets = np.append(features.offsets, problem.offset)
    entries = np.vstack([columns, problem.response]).T + offsets
    entries = cleaned(entries, lambda: SNAP * abs(offsets))
    header: list[Cell] = [*features.labels.names, Phrase("$y$")]
    if features.weights is not None:
        # Where only rows of no weight make a column vary, their entries are not kept.
        header, counted = [*header, "weight"], features.weights != 0
        entries = np.column_stack([entries, features.weights])[counted]
    listed = Table(header, features.field.export_array(entries).tolist(), indented=True)
    return [
        listed,
        *[say("Rows of weight 0 are left out.")] * (len(entries) < len(problem.response)),
    ]


def gram(features: Features, variables: Any) -> Array:
    """Return G, the Hessian of the loss, for some variables."""
    return cleaned_definite(features.hessian(variables, variables))


def gram_recipe(features: Features, what: str) -> Phrase:
    """Say how some inner products, such as X'X, are taken under a problem's options."""
    options = features.options
    clauses = [
        (options.fit_intercept, "after centring, which takes care of the intercept"),
        (features.weights is not None, "with the sample weights"),
        (options.loss == "mean" and not features.is_gram, "divided by $n$"),
        (options.ridge != 0, "with the ridge added to the diagonal of $G$"),
    ]
    return Phrase(", ".join([what, *(clause for applies, clause in clauses if applies)]))


def labelled(
    features: Features, corner: Cell, names: Sequence[str], header: Sequence[Cell], entries: Array
) -> Table:
    """Return a matrix with a name for each row."""
    rows = zip(names, features.field.export_array(entries).tolist(), strict=True)
    return Table([corner, *header], [[name, *row] for name, row in rows], indented=True)


def cleaned(values: Array, errors: Callable[[], Array]) -> Array:
    """Show as 0 the floats that are within their rounding errors, which a function returns."""
    return values if values.dtype == object else np.where(abs(values) <= errors(), 0.0, values)


def cleaned_definite(matrix: Array) -> Array:
    def errors() -> Array:
        roots = np.sqrt(abs(matrix.diagonal()))
        return np.asarray(SNAP * np.outer(roots, roots))

    return cleaned(matrix, errors)


def fit_error(problem: Problem, coef: Array) -> float:
    """Bound the length by which rounding moves the residual of a float vector."""
    size = problem.response_norm + column_norms(problem.features) @ abs(coef)
    return float(16 * data_tolerance(problem.features.system.shape[0]) * size)


def correlation_errors(problem: Problem, coef: Array) -> Array:
    """Bound what that does to each correlation."""
    features = problem.features
    return np.asarray(fit_error(problem, coef) * column_norms(features) / features.divisor)
