"""Matrices of exact numbers. FLINT does the work wherever they are rational."""

from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat

from homotopy.arithmetic.kernels import Array


def is_rational(numbers: Array) -> bool:
    return set(map(type, numbers.flat)) <= {fmpq, int}


def as_flint(matrix: Array) -> Any:
    return fmpq_mat(*matrix.shape, matrix.ravel().tolist())


def as_array(matrix: Any) -> Array:
    return np.fromiter(matrix.entries(), object).reshape(matrix.nrows(), matrix.ncols())


def product(left: Array, right: Array) -> Array:
    """Return left @ right, for two matrices."""
    if is_rational(left) and is_rational(right):
        return as_array(as_flint(left) * as_flint(right))
    return np.asarray(left @ right + fmpq(0))


def is_plainly_definite(matrix: Array) -> bool:
    """Whether a symmetric matrix is rational, with all its leading minors positive."""
    if not is_rational(matrix):
        return False
    order, _, _, upper = as_flint(matrix).numer_denom()[0].fflu()
    return bool(order.is_one() and all(upper[j, j] > 0 for j in range(len(matrix))))
