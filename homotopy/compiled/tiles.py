"""Products and transpositions of float matrices, a tile of registers at a time.

BLAS first copies both factors, on most processors however small they are. For the engine's thin
products that takes up to five times as long as the multiplications.
"""

import numba
import numpy as np
from numba.extending import register_jitable

from homotopy.arithmetic.kernels import Array
from homotopy.compiled.loops import four_from, transpose_entries
from homotopy.compiled.options import INNER
from homotopy.compiled.strips import (
    DEPTH,
    SQUARE,
    add_times,
    read_strip,
    splice,
    stack_of_strips,
    strip_length,
    transpose_square,
    write_strip,
    zero_strip,
)

_BAND = 8 * SQUARE  # rows that are transposed together, which keeps both sides in cache


@register_jitable(**INNER)
def multiply_in_tiles(out: Array, left: Array, right: Array, sign: int, keep: bool) -> None:
    """out = keep * out + sign * left @ right.

    `out` must be a strip wide. The last strip overlaps the one before, so that all are whole.
    """
    (depth, width), length = right.shape, strip_length(out)
    packed, strips = right.strides[1] != right.itemsize, stack_of_strips(right)
    for start in range(0, depth, DEPTH):
        terms, kept = left[:, start : start + DEPTH], keep or start > 0
        for column in range(0, width, length):
            first = min(column, width - length)
            if packed:
                transpose_by_squares(strips, right[start : start + DEPTH, first : first + length].T)
                multiply_strip(out, first, terms, strips, (0, 0), sign, kept, column - first)
            else:
                multiply_strip(out, first, terms, right, (start, first), sign, kept, column - first)


@register_jitable(**INNER)
def multiply_strip(
    out: Array,
    column: int,
    left: Array,
    right: Array,
    corner: tuple[int, int],
    sign: int,
    keep: bool,
    overlap: int,
) -> None:
    """The same for one strip of `out`, less its first `overlap` entries.

    The factor starts at a `corner` of `right`, since numba would count references to a view.
    """
    zero, j = zero_strip(out), column
    for top in range(0, len(out), 4):
        a, b, c, d = four_from(top, len(out))
        s = t = u = v = zero
        for k in range(left.shape[1]):
            strip = read_strip(right, corner[0] + k, corner[1])
            s, t = add_times(s, left[a, k], strip), add_times(t, left[b, k], strip)
            u, v = add_times(u, left[c, k], strip), add_times(v, left[d, k], strip)
        # Rows may repeat, so all are read before any is written.
        e, f = read_strip(out, a, j), read_strip(out, b, j)
        g, h = read_strip(out, c, j), read_strip(out, d, j)
        write_strip(out, a, j, splice(e, add_times(e if keep else zero, sign, s), overlap))
        write_strip(out, b, j, splice(f, add_times(f if keep else zero, sign, t), overlap))
        write_strip(out, c, j, splice(g, add_times(g if keep else zero, sign, u), overlap))
        write_strip(out, d, j, splice(h, add_times(h if keep else zero, sign, v), overlap))


def multiply_whole_strips(out: Array, left: Array, right: Array) -> None:
    for first in range(0, out.shape[1], strip_length(out)):
        multiply_strip(out, first, left, right, (0, first), 1, False, 0)


@register_jitable(**INNER)
def transpose_by_squares(out: Array, matrix: Array) -> None:
    height, width = matrix.shape
    if min(height, width) < SQUARE:
        transpose_entries(out, matrix)
        return
    for top in range(0, height, _BAND):
        for j in range(0, width, SQUARE):
            for i in range(top, min(top + _BAND, height), SQUARE):
                transpose_square(out, matrix, min(i, height - SQUARE), min(j, width - SQUARE))


def works() -> bool:
    @numba.njit
    def through_strips(matrix: Array) -> int:
        stack = stack_of_strips(matrix)
        write_strip(stack, 1, 0, add_times(zero_strip(matrix), 2.0, read_strip(matrix, 0, 0)))
        write_strip(matrix, 0, 0, splice(read_strip(matrix, 0, 0), read_strip(stack, 1, 0), 1))
        return int(strip_length(matrix))

    matrix = np.ones((1, 32))
    length = through_strips(matrix)
    return bool(matrix.sum() == 32 + length - 1)
