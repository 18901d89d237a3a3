"""A shortcut for tall data: a fold's Gram matrix is the whole one less the held-out rows' part."""

from typing import NamedTuple

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.problem.model import Problem
from homotopy.regression.criteria import row_weights

_ROWS_FOR_EACH_VARIABLE = 3  # with fewer, forming the matrix is not what takes the time
# The subtraction errs by a rounding of the whole diagonal entry. Against a pivot at least this
# share of that entry, 11 digits remain. Any other fold is computed from its rows.
_LEAST_PIVOT = 1e-4


class Training(NamedTuple):
    """The covariances and means of a fold's training rows. The response comes last."""

    covariances: Array
    means: Array


class Moments(NamedTuple):
    """Sums over all rows, of the columns as the engine holds them and then the response."""

    problem: Problem
    weights: Array
    sums: Array
    products: Array

    @staticmethod
    def of(problem: Problem) -> "Moments | None":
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
        return Moments(problem, weights, sums, products)

    def without(self, test: Array) -> Training | None:
        """Return the moments of all other rows in the user's units, if they are accurate."""
        features, weights = self.problem.features, self.weights[test]
        held = np.vstack([features.columns.stored.take(test, axis=1), self.problem.response[test]])
        whole = self.weights.sum()
        total = whole - weights.sum()
        if total < whole / 4:
            return None
        means = (self.sums - held @ weights) / total * features.options.fit_intercept
        rooted = held if features.weights is None else held * np.sqrt(weights)
        products = self.products - rooted @ rooted.T - total * np.outer(means, means)
        eligible = np.append(features.system.eligible, True)
        if not _keeps_digits(
            products[np.ix_(eligible, eligible)], self.products.diagonal()[eligible]
        ):
            return None
        scales = np.append(features.scales, 1)
        offsets = np.append(features.offsets, self.problem.offset)
        covariances = products * np.outer(eligible / scales, eligible / scales) / total
        return Training(covariances, offsets + means / scales)


def _keeps_digits(products: Array, whole_diagonal: Array) -> bool:
    try:
        pivots = np.linalg.cholesky(products).diagonal() ** 2
    except np.linalg.LinAlgError:
        return False
    return bool((pivots > _LEAST_PIVOT * whole_diagonal).all())
