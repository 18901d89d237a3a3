"""A shortcut for tall data: a fold's Gram matrix is the whole one less the held-out rows' part.

Folds come in batches, and every array here has them on its first axis.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.engine import Columns, Goal, Knots, System, Task, first_route, solve
from homotopy.problem.model import Problem
from homotopy.regression.criteria import row_weights
from homotopy.regression.parabolas import Parabolas
from homotopy.selection.folds import DEFAULT_COUNT

_ROWS_FOR_EACH_VARIABLE = 3  # with fewer, forming the matrix is not what takes the time
# The subtraction errs by a rounding of the whole diagonal entry. Against a pivot at least this
# share of that entry, 11 digits remain. Any other fold is computed from its rows.
_LEAST_PIVOT = 1e-4
_BATCH_ENTRIES = 2**16  # so that a batch stays in cache


class Sums(NamedTuple):
    """Sums over all rows, of the columns as the engine holds them and then the response."""

    problem: Problem
    weights: Array
    sums: Array
    products: Array

    @staticmethod
    def of(problem: Problem) -> Sums | None:
        """Return None where the shortcut does not pay, or where rounding could decide a tie."""
        features, system = problem.features, problem.features.system
        plain = not system.exact and features.columns.shifts is None
        tall = len(problem.response) >= _ROWS_FOR_EACH_VARIABLE * features.count
        if not (plain and tall and features.options.method == "lasso"):
            return None
        weights, traced = row_weights(features), system.columns.stored
        weighted = weights * problem.response
        cross = features.columns.correlate(weighted)[:, None]
        products = np.block([[traced @ traced.T, cross], [cross.T, weighted @ problem.response]])
        sums = np.append(features.columns.correlate(weights), weighted.sum())
        return Sums(problem, weights, sums, products)

    def batch_size(self, held_out: int) -> int:
        """Return how many folds to take at once, if each holds out up to so many rows."""
        return max(_BATCH_ENTRIES // (len(self.sums) * (len(self.sums) + held_out)), 1)

    def held_out_squares(self, tests: dict[int, Array], goal: Goal) -> dict[int, Parabolas]:
        """Return, by their places, the error curves of test sets that train on all other rows.

        Those for which the sums are not accurate enough are left out.
        """
        kept, products, held = self._without(list(tests.values()))
        if not len(kept):
            return {}
        scales, system, task = self._batch(products)
        results = solve(first_route(system, goal, len(kept) > DEFAULT_COUNT), task, goal)
        # Where one fails, the rows hold more digits, or can tell what went wrong.
        paths = {i: result.knots for i, result in enumerate(results) if not result.failed}
        if not paths:
            return {}
        done = list(paths)
        columns = held[done, :-1] * scales[done, :, None]
        curves = _squares(list(paths.values()), columns, held[done, -1], goal.end)
        return dict(zip(np.array(list(tests))[kept[done]].tolist(), curves, strict=True))

    def _without(self, tests: Sequence[Array]) -> tuple[Array, Array, Array]:
        """Return the folds that keep their digits, their products, and their held-out rows.

        Products are scaled up to the whole weight. The rows are centred as the training rows are,
        and carry the roots of their weights.
        """
        features, sizes = self.problem.features, np.array([*map(len, tests)])
        real = np.arange(sizes.max()) < sizes[:, None]  # short folds are filled up, at no weight
        rows = np.zeros(real.shape, np.intp)
        rows[real] = np.concatenate(tests)
        weights, whole = self.weights[rows] * real, self.weights.sum()
        totals = whole - weights.sum(axis=1)
        places = np.flatnonzero(totals >= whole / 4)
        rows, totals = rows[places], totals[places, None, None]
        roots = np.sqrt(weights[places, None])
        columns = features.columns.stored.take(rows, axis=1).swapaxes(0, 1)
        held = np.concatenate([columns, self.problem.response[rows][:, None]], axis=1) * roots
        means = (self.sums[:, None] - held @ roots.swapaxes(1, 2)) / totals
        means *= features.options.fit_intercept
        products = self.products - held @ held.swapaxes(1, 2)
        products -= means * means.swapaxes(1, 2) * totals
        eligible = np.append(features.system.eligible, True)
        products[:, ~eligible] = products[:, :, ~eligible] = 0
        diagonal = self.products.diagonal()[eligible]
        kept = _keep_digits(products[:, eligible][..., eligible], diagonal)
        return places[kept], (products * (whole / totals))[kept], (held - means * roots)[kept]

    def _batch(self, products: Array) -> tuple[Array, System, Task]:
        """Return the scales of the columns that give each fold the full data's penalties."""
        features = self.problem.features
        whole, scales = features.system, np.ones((len(products), features.count))
        if features.options.standardize:
            squares = self.products.diagonal()[:-1], products.diagonal(0, 1, 2)[:, :-1]
            scales = np.sqrt(np.divide(*squares, out=scales, where=whole.eligible))
        grams = np.ascontiguousarray(products[:, :-1, :-1] * scales[:, None] * scales[..., None])
        responses = np.ascontiguousarray(products[:, -1, :-1] * scales)
        system = replace(whole, columns=Columns(grams[0]), is_gram=True, floors=whole.floors * 0)
        system.twins = None  # the columns are independent
        return scales, system, Task(responses, np.zeros(len(grams)), grams=grams)


def _keep_digits(products: Array, whole_diagonal: Array) -> Array:
    """Pivots can miss a dependence among many columns, so the eigenvalues get a margin too."""
    try:
        factors = np.linalg.cholesky(products - np.diag(_LEAST_PIVOT**2 * whole_diagonal))
    except np.linalg.LinAlgError:  # which does not say for which matrix
        if len(products) == 1:
            return np.zeros(1, bool)
        halves = np.array_split(products, 2)
        return np.concatenate([_keep_digits(half, whole_diagonal) for half in halves])
    return np.asarray((factors.diagonal(0, 1, 2) ** 2 > _LEAST_PIVOT * whole_diagonal).all(axis=1))


def _squares(paths: list[Knots], columns: Array, responses: Array, end: float) -> list[Parabolas]:
    """Return |response - coefs @ columns|^2 along each path, by joining them into one.

    Before each path goes a point above all others, which gives its curve the first, flat piece.
    """
    lams, starts, variables, coefs, marks = map(
        np.concatenate, zip(*(path[:5] for path in paths), strict=True)
    )
    counts = np.array([len(path.starts) for path in paths])
    stops, real = np.cumsum(counts), np.arange(counts.max()) < counts[:, None]
    lams = np.insert(lams, stops - counts - np.arange(len(paths)), 2 * max(lams.max(), end) + 1)
    lams[stops - 1] = end
    lengths = np.zeros(real.shape, np.int64)  # short paths are filled up with empty points
    lengths[real] = np.diff(starts, prepend=0).clip(0)
    joined, count = (
        Knots(lams, np.append(0, lengths.cumsum()), variables, coefs, marks),
        columns.shape[1],
    )
    dense = joined.fill(np.zeros((real.size, count)), np.arange(count), np.ones(count))
    residuals = responses[:, None] - dense.reshape(*real.shape, count) @ columns
    residuals[:, 0] = residuals[:, 1]
    curve = Parabolas.through(lams, residuals[real].__getitem__, np.ones(responses.shape[1]))
    spans = map(slice, (stops - counts + 1).tolist(), stops.tolist(), strict=True)
    return [Parabolas(*[part[span] for part in curve]) for span in spans]
