"""Matrices of exact numbers. FLINT does the work wherever they are rational."""

from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat

from homotopy.arithmetic.kernels import Array

ZERO = fmpq(0)  # adding it lifts a plain int into the field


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
    return np.asarray(left @ right + ZERO)


def is_plainly_solvable(rows: Array) -> bool:
    """Whether [G | C] is rational, with the symmetric G semidefinite and C in its range."""
    if not is_rational(rows):
        return False
    reduced, rank = as_flint(rows).rref()
    leads = (as_array(reduced)[:rank] != 0).argmax(axis=1)
    if not rank or leads[-1] >= len(rows):
        return False
    # G is congruent to its block on a basis of columns, which is definite if its minors are.
    order, _, _, upper = as_flint(rows[np.ix_(leads, leads)]).numer_denom()[0].fflu()
    return bool(order.is_one() and all(upper[j, j] > 0 for j in range(rank)))


def whole(matrix: Array) -> tuple[Array, int]:
    """Return a rational matrix as Python's ints, and their common denominator."""
    numerators, denominator = as_flint(matrix).numer_denom()
    ints = np.fromiter(map(int, numerators.entries()), object).reshape(matrix.shape)
    return ints, int(denominator)
