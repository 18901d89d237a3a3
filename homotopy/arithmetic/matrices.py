"""Matrices of exact numbers. FLINT does the work wherever they are rational."""

from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat

from homotopy.arithmetic.kernels import Array


def is_rational(numbers: Array) -> bool:
    return set(map(type, numbers.flat)) <= {fmpq, int}


def rationals(ints: Array) -> Array:
    """Return an array of machine integers as `fmpq`. In a narrow range, each is made only once."""
    if ints.size > 100 and ints.dtype == np.int64:
        low, high = int(ints.min()), int(ints.max())
        if high - low < ints.size:
            return np.fromiter(map(fmpq, range(low, high + 1)), object).take(ints - low)
    return np.fromiter(map(fmpq, ints.ravel().tolist()), object).reshape(ints.shape)


def as_flint(matrix: Array) -> Any:
    return fmpq_mat(*matrix.shape, matrix.ravel().tolist())


def as_array(matrix: Any) -> Array:
    return np.fromiter(matrix.entries(), object).reshape(matrix.nrows(), matrix.ncols())


def product(left: Array, right: Array) -> Array:
    """Return left @ right, for two matrices."""
    if is_rational(left) and is_rational(right):
        return as_array(as_flint(left) * as_flint(right))
    return np.asarray(left @ right + fmpq(0))


def is_plainly_solvable(rows: Array) -> bool:
    """Whether [G | C] is rational, with the symmetric G semidefinite and C in its range."""
    if not is_rational(rows):
        return False
    leads = _leads(_echelon(rows))
    if not leads or leads[-1] >= len(rows):
        return False
    # G is congruent to its block on a basis of columns, which is definite if its minors are.
    order, _, _, upper = as_flint(rows[np.ix_(leads, leads)]).numer_denom()[0].fflu()
    return bool(order.is_one() and all(upper[j, j] > 0 for j in range(len(leads))))


def _leads(echelon: Array) -> list[int]:
    return [int(np.argmax(row != 0)) for row in echelon]


def null_space(matrix: Array) -> Array:
    """Return a basis of the vectors h with matrix @ h = 0, in rows."""
    rows, width = _echelon(matrix), matrix.shape[1]
    leads = _leads(rows)
    free = np.setdiff1d(np.arange(width), leads)
    basis = np.full((len(free), width), fmpq(0), object)
    basis[np.arange(len(free)), free] = fmpq(1)
    basis[:, leads] = -rows[:, free].T
    return basis


def _echelon(matrix: Array) -> Array:
    """Return the nonzero rows of the reduced row echelon form."""
    if is_rational(matrix):
        reduced, rank = as_flint(matrix).rref()
        return as_array(reduced)[:rank]
    rows, rank = matrix + fmpq(0), 0
    for column in range(rows.shape[1]):
        lead = next((i for i in range(rank, len(rows)) if rows[i, column] != 0), None)
        if lead is not None:
            rows[[rank, lead]] = rows[[lead, rank]]
            eliminate(rows, rank, column)
            rank += 1
    return np.asarray(rows[:rank])


def eliminate(rows: Array, row: int, column: int) -> None:
    """Make a column the unit vector of a row, in place."""
    unit = rows[row] * (fmpq(1) / rows[row, column])
    rows -= np.outer(rows[:, column], unit)
    rows[row] = unit


def whole(matrix: Array) -> tuple[Array, int]:
    """Return a rational matrix as Python's ints, and their common denominator."""
    numerators, denominator = as_flint(matrix).numer_denom()
    ints = np.fromiter(map(int, numerators.entries()), object).reshape(matrix.shape)
    return ints, int(denominator)
