"""Two ways to find the signs where the irrepresentable condition fails."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from homotopy.arithmetic.fields import Field
from homotopy.arithmetic.kernels import Array, Number
from homotopy.compute import follow
from homotopy.display.document import Document, Facts
from homotopy.display.shown import Shown
from homotopy.display.text import set_text
from homotopy.engine import Point
from homotopy.problem.containers import Table, require_nonnegative
from homotopy.problem.inputs import read_inputs
from homotopy.problem.model import Problem
from homotopy.problem.options import read_options, titled
from homotopy.problem.penalties import excluded_by
from homotopy.problem.prepare import (
    build_problem,
    prepare,
    read_in,
    require_least_squares,
    require_response,
)
from homotopy.recovery.reading import options_without, read_number, solve_at, with_gram
from homotopy.regression.least_squares import least_squares
from homotopy.results.path import Path
from homotopy.results.refit import Refit, refit
from homotopy.results.solution import Solution, sorted_tuple
from homotopy.uniqueness.solution_set import user_coefs

_MOST_DIGITS = 140  # the range of the engine's bounds that columns and penalty factors span


def adaptive_lasso(
    X: Any, y: Any = None, *, loss: str, initial: Any = None, power: Any = 1, **options: Any
) -> Path:
    """Compute the path whose penalty factors are 1 / |initial|^power.

    Args:
        initial: A first estimate, as coefficients or a `Solution`. By default least squares, which
            needs independent columns. A variable that it puts at 0 is excluded.
        options: Those of `compute_path`. A `penalty_factor` multiplies the new factors, and under
            `standardize` they come from the standardised coefficients.

    >>> from homotopy.textbook import three_covariates_sample
    >>> path = adaptive_lasso(*three_covariates_sample(0.65), loss="mean")
    >>> path.at(0.05).support_names
    ('x1', 'x2')
    """
    inputs = read_inputs(X, y, read_options({**options, "loss": loss}))
    require_response(inputs)
    initial = initial.coef if isinstance(initial, Solution) else initial
    table = None if initial is None else inputs.labels.per_variable(initial, "initial", 0)
    given = inputs.factors or Table("penalty_factor", np.ones(inputs.labels.count, int))
    # Without factors the penalties are the units of the coefficients.
    features, responses = build_problem(inputs._replace(factors=None), [table, power, given])
    field, excluded = features.field, excluded_by(given)
    if table is None:
        first = _least_squares_start(responses.problem(features, 0), excluded)
    else:
        first = read_in(field, table)
    factors = read_in(field, Table(given.name, np.where(excluded, 1, given.values)))
    require_nonnegative(given, factors)
    sizes, power = abs(first) * features.penalties, read_number(field, power, "power")
    bounds = _reweighted(field, features.system.bounds * factors, sizes, power)
    eligible = features.system.eligible & ~excluded & ((sizes != 0) | (factors == 0))
    system = replace(features.system, bounds=bounds, eligible=eligible)
    return follow(replace(features, system=system), responses)


def _reweighted(field: Field, bounds: Array, sizes: Array, power: Number) -> Array:
    """Divide each bound by a power of its size, where that is not 0."""
    sizes = np.where(sizes != 0, sizes, sizes + 1)
    if field.exact:
        powers = field.export_array(sizes) ** field.export(power)
        return np.asarray(bounds / [field.number(x, "initial to this power") for x in powers])
    digits = np.log10(bounds[bounds != 0]) - power * np.log10(sizes[bounds != 0])
    if abs(digits).max(initial=0) > _MOST_DIGITS:
        raise ValueError(
            f"With power = {power:g} the first estimate makes a penalty of about "
            f"1e{digits[abs(digits).argmax()]:.0f}, which floats cannot follow. Lower the power, "
            "rescale the data, or set the tiny entries of initial to 0."
        )
    return np.asarray(bounds / np.where(bounds != 0, sizes, 1) ** power)


def _least_squares_start(problem: Problem, excluded: Array) -> Array:
    features = problem.features
    variables = np.flatnonzero(features.system.eligible & ~excluded)
    rank = features.system.shape[0]
    if len(variables) <= rank:
        require_least_squares(problem, variables)
        coefs, rank = least_squares(problem, variables)
    if rank < len(variables):
        raise ValueError(
            "The columns of X are dependent, so least squares gives no first estimate. Pass one as "
            "initial, such as compute_path(X, y).at(lam)."
        )
    first = features.field.zeros(features.count)
    first[variables] = coefs
    return first


@dataclass(frozen=True, eq=False, repr=False)
class ThresholdedLasso(Shown):
    """A lasso `solution` with its small penalised coefficients set to 0.

    >>> result = thresholded_lasso([[1, 0], [0, 1]], [3, 1.5], 1, 0.75, loss="sum")
    >>> result.support, result.dropped, result.refit().coef
    ((0,), (1,), array([3., 0.]))
    """

    solution: Solution
    threshold: Any
    _point: Point

    @property
    def coef(self) -> Array:
        """The coefficients that are left.

        >>> thresholded_lasso([[1, 0], [0, 1]], [3, 1.5], 1, 0.75, loss="sum").coef
        array([2., 0.])
        """
        problem = self.solution._problem
        return problem.features.field.export_array(user_coefs(problem, self._point))

    @property
    def intercept(self) -> Any:
        """The best intercept for `coef`, which is 0 unless one was fitted.

        >>> thresholded_lasso([[1, 0], [0, 1]], [3, 1.5], 1, 0.75, loss="sum").intercept
        0.0
        """
        return replace(self.solution, _point=self._point).intercept

    @property
    def support(self) -> tuple[int, ...]:
        """The indices of the coefficients that are left.

        >>> thresholded_lasso([[1, 0], [0, 1]], [3, 1.5], 1, 0.75, loss="sum").support
        (0,)
        """
        return sorted_tuple(self._point.variables[self._point.coefs != 0])

    @property
    def dropped(self) -> tuple[int, ...]:
        """The indices that the threshold removed.

        >>> thresholded_lasso([[1, 0], [0, 1]], [3, 1.5], 1, 0.75, loss="sum").dropped
        (1,)
        """
        return tuple(sorted(set(self.solution.support) - set(self.support)))

    @property
    def support_names(self) -> tuple[str, ...]:
        """The names of the variables in `support`.

        >>> thresholded_lasso([[1, 0], [0, 1]], [3, 1.5], 1, 0.75, loss="sum").support_names
        ('x1',)
        """
        return self.solution._problem.features.labels.names_of(self.support)

    @property
    def dropped_names(self) -> tuple[str, ...]:
        """The names of the variables in `dropped`.

        >>> thresholded_lasso([[1, 0], [0, 1]], [3, 1.5], 1, 0.75, loss="sum").dropped_names
        ('x2',)
        """
        return self.solution._problem.features.labels.names_of(self.dropped)

    def refit(self) -> Refit:
        """Return least squares on the variables that are left.

        >>> thresholded_lasso([[1, 0], [0, 1]], [3, 1.5], 1, 0.75, loss="sum").refit().coef
        array([3., 0.])
        """
        return refit(self.solution._problem, self._point)

    def _document(self) -> Document:
        options = self.solution._problem.features.options
        template = "thresholded lasso at $lambda = {}$, threshold {}"
        rows = [("kept", set_text(self.support_names)), ("dropped", set_text(self.dropped_names))]
        if self.solution._is_one_of_many():
            rows.append(("note", "the lasso solution is one of many, that of least norm"))
        return Document(titled(options, template, self.solution.lam, self.threshold), [Facts(rows)])


def thresholded_lasso(
    X: Any, y: Any = None, lam: Any = None, threshold: Any = None, *, loss: str, **options: Any
) -> ThresholdedLasso:
    """Solve at `lam`, and keep the coefficients larger than `threshold`, in the data's units.

    >>> thresholded_lasso([[1, 0], [0, 1]], [3, 1.5], 1, 0.75, loss="sum").coef
    array([2., 0.])
    """
    y, lam, threshold = with_gram(X, y, lam=lam, threshold=threshold)
    options["loss"] = loss
    settings = options_without(options, "thresholded_lasso", "lambda_min", "max_active")
    features, responses = prepare(X, y, settings, extra=[lam, threshold])
    threshold = read_number(features.field, threshold, "threshold", zero=True)
    solution = solve_at(features, responses, read_number(features.field, lam, "lam", zero=True))
    point = solution._point
    small = (abs(solution._own_coefs) <= threshold) & (features.penalties[point.variables] != 0)
    kept = point._replace(coefs=np.where(small, 0, point.coefs))
    return ThresholdedLasso(solution, features.field.export(threshold), kept)
