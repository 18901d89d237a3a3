"""Vector and matrix operations for every number type.

The functions that are not kernels are the only ones with a second, compiled form, in the package
`compiled`.
"""

from typing import Any

import numpy as np

from homotopy.arithmetic.kernels import Array, Number, kernel

_MIRRORED = 8  # rows at a time, which fill a cache line of each column


def larger(left: Number, right: Number) -> Number:
    """`max`, in a form with which a compiled search for the largest of many vectorises."""
    return max(left, right)


def set_product(out: Array, left: Array, right: Array) -> None:
    """out = left @ right. If `right` holds 16-bit integers, its width is a multiple of 32."""
    out[...] = left @ right


def set_gram(out: Array, rows: Array) -> None:
    """out = rows @ rows.T, at least on and below the diagonal."""
    out[...] = rows @ rows.T


def subtract_product(out: Array, left: Array, right: Array) -> None:
    """out -= left @ right."""
    out -= left @ right


def set_symmetric_product(out: Array, lower: Array, vector: Array) -> None:
    """out = S @ vector, for the symmetric S whose lower triangle is in the corner of `lower`."""
    lower = lower[: len(vector), : len(vector)]
    out[...] = (np.tril(lower) + np.tril(lower, -1).T) @ vector


def transpose(out: Array, matrix: Array) -> None:
    """Start `out` with matrix.T. The entries of a row must be adjacent in both."""
    out[: matrix.shape[1], : len(matrix)] = matrix.T


def subtract_rows(out: Array, factors: Array, matrix: Array, rows: Array) -> None:
    """out -= factors @ matrix[rows], for as many rows as factors and columns as `out` has."""
    used = np.flatnonzero(factors != 0)
    if len(used):
        out -= factors[used] @ matrix[rows[used], : len(out)]


def set_dots(out: Array, matrix: Array, rows: Array, vector: Array) -> None:
    """Start `out` with matrix[rows] @ vector."""
    out[: len(rows)] = matrix[rows] @ vector


def zeros(like: Any, size: int) -> Array:
    """Return a zero vector with the number type of an array, or with a type such as np.int64."""
    return np.zeros(size, like if isinstance(like, type) else like.dtype)


def blank(like: Any, height: int, width: int) -> Array:
    """Return an uninitialised matrix, of a type as for `zeros`."""
    return np.empty((height, width), like if isinstance(like, type) else like.dtype)


def double_doubles(height: int, width: int) -> Array:
    """Return an uninitialised matrix of a number type that exists only in compiled code."""
    raise NotImplementedError


@kernel
def indices(first: int, end: int) -> Array:
    vector = zeros(np.int64, end - first)
    for i in range(end - first):
        vector[i] = first + i
    return vector


@kernel
def copy(out: Array, source: Array, size: int) -> None:
    for i in range(size):
        out[i] = source[i]


@kernel
def clear(out: Array, size: int) -> None:
    for i in range(size):
        out[i] = 0


@kernel
def rows_of(matrix: Array, rows: Array, width: int) -> Array:
    chosen = blank(matrix, len(rows), width)
    for i in range(len(rows)):
        copy(chosen[i], matrix[rows[i]], width)
    return chosen


@kernel
def columns_of(matrix: Array, columns: Array) -> Array:
    chosen = blank(matrix, len(matrix), len(columns))
    for i in range(len(matrix)):
        for k in range(len(columns)):
            chosen[i, k] = matrix[i, np.uint64(columns[k])]
    return chosen


@kernel
def mirror(matrix: Array, first: int, last: int) -> None:
    """Copy these rows of the lower triangle to the upper."""
    for start in range(first, last, _MIRRORED):
        bottom = min(start + _MIRRORED, last)
        top = max(bottom - _MIRRORED, first)  # the last band overlaps, so that it is whole
        transpose(matrix[:top, top:], matrix[top:bottom, :top])
        for i in range(top, bottom):
            for j in range(top, i):
                matrix[j, i] = matrix[i, j]


@kernel
def grown(vector: Array, used: int, size: int) -> Array:
    """Return a longer vector that starts with the first `used` entries."""
    longer: Array = blank(vector, 1, size)[0]
    copy(longer, vector, used)
    return longer


@kernel
def copied(vector: Array) -> Array:
    return grown(vector, len(vector), len(vector))


@kernel
def resized(vector: Array, size: int) -> Array:
    """Return a copy that is cut short, or filled up with zeros."""
    result = grown(vector, min(size, len(vector)), size)
    clear(result[len(vector) :], size - len(vector))
    return result


@kernel
def cleared(like: Array, height: int, width: int) -> Array:
    matrix = blank(like, height, width)
    for i in range(height):
        clear(matrix[i], width)
    return matrix


@kernel
def gathered(vector: Array, places: Array) -> Array:
    """vector[places], which numba would take far longer to compile."""
    result = zeros(vector, len(places))
    for i in range(len(places)):
        result[i] = vector[places[i]]
    return result


@kernel
def as_floats(numbers: Array) -> Array:
    floats = zeros(np.float64, len(numbers))
    for i in range(len(numbers)):
        floats[i] = float(numbers[i])
    return floats


@kernel
def nonzero(vector: Array) -> Array:
    places, count = zeros(np.int64, len(vector) + 1), 0
    for i in range(len(vector)):
        places[count] = i
        count += vector[i] != 0
    return places[:count]


@kernel
def dot(left: Array, right: Array) -> Number:
    total = left[0] * right[0] * 0
    for i in range(len(right)):
        total += left[i] * right[i]
    return total


@kernel
def add_multiple(out: Array, factor: Number, vector: Array, size: int) -> None:
    for i in range(size):
        out[i] += factor * vector[i]


@kernel
def squared(number: float) -> float:
    """numba shares one compiled `**` with the user's code, which our flags would then change."""
    return number * number


@kernel
def norm(vector: Array) -> float:
    total = 0.0
    for i in range(len(vector)):
        total += squared(float(vector[i]))
    return float(np.sqrt(total))


@kernel
def absolute_sum(vector: Array) -> float:
    total = 0.0
    for i in range(len(vector)):
        total += abs(float(vector[i]))
    return total
