"""Gaussian elimination on floats, decimals and exact numbers.

LAPACK takes what it can of the floats, and FLINT of the rationals. The rest is one step,
`eliminate`. FLINT and scipy are imported only by the matrices that need them.
"""

from decimal import Decimal
from typing import Any

import numpy as np
lazy from scipy.linalg.blas import dger

from homotopy.arithmetic.kernels import Array
lazy from homotopy.arithmetic.matrices import ZERO, as_array, as_flint, is_rational

# A float that a step of elimination cancels to this, relatively, is a structural zero.
CANCELLED = 2.0**-32
_SMALL = 10_000  # entries, below which BLAS saves less than importing it costs


def cleaned_sum(terms: Array, changes: Array, sizes: Array | None = None) -> Array:
    """Add, and in floats take what cancels down to rounding for zero.

    If the changes are sums themselves, pass the sums of their absolute values as `sizes`.
    """
    sums: Array = terms + changes
    if sums.dtype != object:
        sums[abs(sums) <= CANCELLED * (abs(changes) if sizes is None else sizes)] = 0
    return sums


def add_outer(matrix: Array, left: Array, right: Array) -> None:
    """Add an outer product in place, to a matrix that is stored by rows."""
    if matrix.dtype == object:
        touched = np.flatnonzero(left != 0)
        matrix[touched] += np.outer(left[touched], right)
    elif matrix.size < _SMALL:
        matrix += np.outer(left, right)
    else:
        assert matrix.flags.c_contiguous  # or BLAS would update a copy
        dger(1.0, right, left, a=matrix.T, overwrite_a=True)


def best_pivot(entries: Array) -> int | None:
    """Return the place of the largest float, or of the first exact number that is not zero."""
    sizes = entries != 0 if entries.dtype == object else abs(entries)
    return int(np.argmax(sizes)) if sizes.any() else None


def eliminate(rows: Array, row: int, column: int, clean: bool = True) -> None:
    """Make a column the unit vector of a row, in place. If `clean`, zeros are kept exact."""
    unit = rows[row] / rows[row, column]
    if clean:
        touched = np.flatnonzero(rows[:, column] != 0)
        rows[touched] = cleaned_sum(rows[touched], np.outer(-rows[touched, column], unit))
    else:
        add_outer(rows, -rows[:, column], unit)
    rows[row] = unit


def exchange(table: Array, row: int, column: int, clean: bool = True) -> None:
    """Where y = table @ x, let y[row] and x[column] trade places. Doing so twice undoes it."""
    pivot, old = table[row, column], table[:, column].copy()
    eliminate(table, row, column, clean)
    table[row] *= -1
    table[:, column] = old / pivot
    table[row, column] = 1 / pivot


def reduce_rows(rows: Array, allowed: Any = True) -> dict[int, int]:
    """Eliminate in place, once in each row that has an allowed entry. Map those rows to columns."""
    allowed, leads = np.broadcast_to(allowed, rows.shape), {}
    for row in np.flatnonzero((allowed & (rows != 0)).any(axis=1)).tolist():
        column = best_pivot(np.where(allowed[row], rows[row], 0))
        if column is not None:
            eliminate(rows, row, column)
            leads[row] = column
    return leads


def inverse(matrix: Array) -> Array:
    """Invert a positive definite matrix."""
    if matrix.dtype == float:
        scales = np.outer(*[matrix.diagonal() ** -0.5] * 2)
        return np.asarray(np.linalg.inv(matrix * scales) * scales)
    if not isinstance(matrix[0, 0], Decimal) and is_rational(matrix):
        return as_array(as_flint(matrix).inv())
    table = matrix.copy()
    for j in range(len(table)):
        exchange(table, j, j)
    return table


def triangle(rows: Array) -> Array:
    """Clear an exact [G | C] below each positive pivot on the diagonal of the symmetric G.

    If G is semidefinite, b'Gb is the sum of (row @ b)^2 / pivot over the rows that remain.
    """
    rows = rows.copy()
    for j, row in enumerate(rows):
        if row[j] > 0:
            for i in j + np.flatnonzero(row[j : len(rows)] != 0)[1:]:
                rows[i, i:] -= row[i:] * (row[i] / row[j])
        row[:j] *= 0
    return rows


def null_space(matrix: Array) -> Array:
    """Return a basis of the exact h with matrix @ h = 0, in rows that each end in a 1."""
    if is_rational(matrix):
        reduced, rank = as_flint(matrix).rref()
        rows = as_array(reduced)[:rank]
    else:
        rows = matrix + ZERO
        rows = rows[list(reduce_rows(rows))]
    leads = [best_pivot(row) for row in rows]
    free = [j for j in range(matrix.shape[1]) if j not in leads]
    basis = np.full((len(free), matrix.shape[1]), ZERO, object)
    basis[range(len(free)), free] += 1
    basis[:, np.array(leads, int)] = -rows[:, free].T
    return basis
