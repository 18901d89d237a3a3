"""A problem given by its Gram matrix."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.engine import EPSILON
from homotopy.problem.containers import Table, beside, read_matrix, read_vector

# A Gram matrix comes out of long sums, so its entries are off by many roundings.
_ASYMMETRY = 1e-12
_OUT_OF_RANGE = 1e-11


@dataclass(frozen=True, eq=False)
class Gram:
    """The problem `1/2 b'(xtx)b - (xty)'b + lam |b|_1`, such as one of population covariances.

    `xtx` must be symmetric positive semidefinite, and `xty` must lie in its range. Functions that
    need only the design take `Gram(xtx)`.

    >>> from homotopy import compute_path
    >>> compute_path(Gram([[2, 1], [1, 2]], [3, 0])).breakpoints
    array([3., 1., 0.])
    """

    xtx: Any
    xty: Any = None


def read_gram(gram: Gram) -> tuple[Table, Table | None]:
    """Return both parts, in the order of the columns of `xtx`."""
    xtx = read_matrix(gram.xtx, "xtx")
    if xtx.values.shape[0] != xtx.values.shape[1]:
        raise ValueError(f"xtx must be square, not of shape {xtx.values.shape}. Pass X.T @ X.")
    if xtx.sparse:
        xtx = replace(xtx, values=xtx.values.toarray())
    if xtx.index is not None and xtx.columns is not None and set(xtx.index) == set(xtx.columns):
        xtx = xtx.aligned(xtx.columns, "its columns")
    return xtx, None if gram.xty is None else beside(read_vector(gram.xty, "xty"), xtx)


def require_symmetric(xtx: Table, gaps: Array) -> None:
    """Refuse a matrix, given the places at which it differs from its transpose."""
    for i, j in np.argwhere(gaps)[:1]:
        raise ValueError(
            f"xtx is not symmetric: it has {xtx.values[i, j]} at {xtx.place((i, j))} but "
            f"{xtx.values[j, i]} across the diagonal. If that is rounding, pass (xtx + xtx.T) / 2."
        )


def refuse_indefinite(variable: int) -> ValueError:
    return ValueError(
        f"xtx is not positive semidefinite: a combination that involves column {variable} has a "
        "negative variance. Check the entries, or compute them from complete rows in float64."
    )


def refuse_out_of_range(variable: int) -> ValueError:
    return ValueError(
        f"xty is outside the range of xtx: column {variable} depends on other columns, but its "
        "entry of xty does not follow theirs. Compute both from the same rows in float64, or pass "
        "X and y."
    )


def checked_float_gram(table: Table, scaled: Array, xty: Array | None) -> Array:
    """Check a Gram matrix whose diagonal has been scaled near 1, and make it exactly symmetric."""
    require_symmetric(table, abs(scaled - scaled.T) > _ASYMMETRY)
    matrix: Array = (scaled + scaled.T) / 2
    # A zero column has no scale of its own, so anything at all in its row or in xty is too much.
    for j in np.flatnonzero(matrix.diagonal() == 0):
        if matrix[j].any():
            raise refuse_indefinite(int(j))
        if xty is not None and xty[j]:
            raise refuse_out_of_range(int(j))
    try:
        if np.linalg.cholesky(matrix).diagonal().min() > 1e-4:
            return matrix
    except np.linalg.LinAlgError:
        pass  # singular or indefinite: the eigenvalues tell which
    values, vectors = np.linalg.eigh(matrix)
    noise = 32 * EPSILON * max(values[-1], np.sqrt(len(values)))
    if values[0] < -noise:
        raise refuse_indefinite(int(np.argmax(abs(vectors[:, 0]))))
    if xty is not None:
        null, parts = values <= noise, xty @ vectors
        outside = vectors[:, null] @ parts[null]
        size = np.linalg.norm(xty) + 1e-3 * np.linalg.norm(parts[~null] / values[~null])
        if np.linalg.norm(outside) > _OUT_OF_RANGE * size:
            raise refuse_out_of_range(int(np.argmax(abs(outside))))
    return matrix
