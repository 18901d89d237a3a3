"""A few rows that have the moments of many, and so have their path and their residual sums.

They are the Cholesky factor of the centred products, and a row for the means. Unlike X'X, they keep
a spread that is small beside its mean even where there is no intercept.
"""

from typing import NamedTuple

import numpy as np
lazy from scipy.linalg import lapack, solve_triangular

from homotopy.arithmetic.kernels import Array
from homotopy.engine import EPSILON
from homotopy.problem.containers import Table
from homotopy.problem.moments import Moments
from homotopy.problem.scaling import norm_and_floor

# A combination of unit columns with unit coefficients is zero if its square is no more than the
# rounding of the products. That puts it within about 1e-7 of zero.
_NULL_SQUARE = 128 * EPSILON


class StandIns(NamedTuple):
    """Each array has the columns of X and then y."""

    rows: Array  # centred if there is an intercept; else the first is that of the means
    total: float  # the weight of the rows that they stand for
    offsets: Array
    floors: Array  # as in `Scaled`, but in the user's units


def read_moments(moments: Moments, centre: bool) -> tuple[Table, Table, StandIns]:
    """Return X and y, and what else is known of the rows that they stand for."""
    if not moments.total:
        raise ValueError("X is empty, or sample_weight is zero for every row. Give it some rows.")
    moments.require_in_range()
    standing = stand_ins(moments, centre)
    matrix = Table("X", standing.rows[:, :-1], columns=moments.columns)
    return matrix, Table("y", standing.rows[:, -1]), standing


def stand_ins(moments: Moments, centre: bool) -> StandIns:
    means, total = moments.means, moments.total
    squares = np.maximum(moments.products.diagonal(), 0)
    norms, cancelled = norm_and_floor(squares, means, total or 1, 1)
    inverses = (norms != 0) / np.where(norms, norms, 1)
    factor, errors = _factor(moments.products * inverses * inverses[:, None])
    rows = np.vstack([means * total**0.5 * (not centre), factor * norms])
    if centre:  # reflect the empty first row onto the constant vector
        normal = np.full(len(rows), len(rows) ** -0.5)
        normal[0] += 1
        rows -= np.outer(normal, normal @ rows / normal[0])
    floors = (errors * norms + cancelled) / len(rows) ** 0.5
    return StandIns(rows, total, means * centre, floors)


def _factor(cosines: Array) -> tuple[Array, Array]:
    """Return F of full row rank with F'F = cosines, and each column's error in roundings."""
    triangle, order, rank, _ = lapack.dpstrf(cosines[:-1, :-1], tol=_NULL_SQUARE)
    triangle, order = np.triu(triangle[:rank]), order - 1
    # Column k of the inverse is the combination that pivot k leaves, scaled to a square of 1.
    inverse = solve_triangular(triangle[:, :rank], np.eye(rank))
    lengths = (inverse * inverse).sum(axis=0)
    rank = int(np.argmax(np.append(lengths * _NULL_SQUARE >= 1, True)))
    factor, lengths = np.zeros((rank + 1, len(cosines))), lengths[:rank]
    factor[:rank, order] = triangle[:rank]
    fit = solve_triangular(triangle[:rank, :rank], cosines[order[:rank], -1], trans="T")
    coefs, rest = inverse[:rank, :rank] @ fit, cosines[-1, -1] - fit @ fit
    has_residual = bool(rest > _NULL_SQUARE * (1 + coefs @ coefs))
    factor[:, -1] = np.append(fit, np.sqrt(rest if has_residual else 0))
    # Row k magnifies the rounding of the products by the root of lengths[k], and the weakest rows
    # come last. So a column ends at its last entry that is more than rounding, and is spared those.
    real = abs(factor) > _NULL_SQUARE * np.sqrt(np.append(lengths, 0))[:, None]
    reached = np.logical_or.accumulate(real[::-1])[::-1]
    errors = 1 + np.sqrt(lengths @ reached[:rank])
    errors[order[:rank]] = 1  # it moves a column along the others only as it moves its products
    if has_residual:
        errors[-1] = min(errors[-1], rest**-0.5)
    return (factor * reached)[: rank + has_residual], errors
