"""How much of a residual least squares could still explain.

Small gradients do not settle that: along a singular value s, a gradient g leaves g / s to fit.
So measure |(X'X + D^2)^(-1/2) g|, as Karlson and Walden's estimate of the backward error does. The
damping D discounts what a change of the columns within their uncertainty would account for.
"""

import numpy as np
from scipy.linalg import lapack, solve_triangular
lazy from scipy.optimize import nnls

from homotopy.arithmetic.kernels import Array
from homotopy.optimality.unit_columns import ROUNDING, UnitColumns

# Columns may count as dependent from this condition number on, as under `lstsq` with an `rcond`,
_CONDITION = 1e13
# or if they are within this many roundings of it, as they were given.
_ROUNDINGS = 64
_LEAST_RCOND = 1e-12  # a Cholesky factor then has a few sound digits in every direction
_SPARE_COLUMNS = 200


def explicable(
    columns: UnitColumns, gradients: Array, fitted: Array, two_sided: Array, leverage: float
) -> float:
    """Return the length by which the fit could still move towards y.

    Args:
        gradients: Of the unit columns.
        fitted: The variables that may move either way. So may the rest, if `two_sided`.
        leverage: The residual's length, over the length that counts as negligible.
    """
    # A wide design has too many columns to factor. Those that help most have the largest gradients.
    others = np.setdiff1d(np.flatnonzero(columns.inverse_norms), fitted, assume_unique=True)
    promise = np.where(two_sided, abs(gradients), gradients) / (1 + columns.cancelled)
    others = others[np.argsort(-promise[others])[: len(fitted) + _SPARE_COLUMNS]]
    rising = others[~two_sided[others]]
    variables = np.concatenate([fitted, others[two_sided[others]], rising])
    if not len(variables):
        return 0.0
    triangle = _damped_factor(columns, variables, leverage)
    parts = solve_triangular(triangle, gradients[variables], trans="T")
    if len(rising):
        rest = slice(-len(rising), None)
        parts[rest] = triangle[rest, rest] @ nnls(triangle[rest, rest], parts[rest])[0]
    return float(np.linalg.norm(parts))


def _damped_factor(columns: UnitColumns, variables: Array, leverage: float) -> Array:
    gram = columns.gram(variables)
    largest = abs(gram).sum(axis=0).max()  # no eigenvalue exceeds it
    uncertainty = largest**0.5 / _CONDITION + _ROUNDINGS * ROUNDING * columns.cancelled[variables]
    damping = uncertainty * leverage
    triangle, failed = lapack.dpotrf(gram + np.diag(damping**2))
    if columns.features.is_gram or (
        not failed and lapack.dpocon(triangle, largest)[0] > _LEAST_RCOND
    ):
        return np.asarray(triangle)
    return columns.triangle(variables, damping)
