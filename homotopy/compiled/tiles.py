"""Products and transpositions of float matrices, a tile of registers at a time.

BLAS first copies both factors, on most processors however small they are. For the engine's thin
products that takes up to five times as long as the multiplications.
"""

from typing import Any

from numba import types
from numba.extending import overload, register_jitable

from homotopy.arithmetic import linear
from homotopy.arithmetic.kernels import Array
from homotopy.compiled.linking import INNER
from homotopy.compiled.loops import Implementation, four_from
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
def multiply_in_tiles(
    out: Array, left: Array, right: Array, sign: int, keep: bool, lower: bool
) -> None:
    """out = keep * out + sign * left @ right, or if `lower` at least its lower triangle.

    `out` must be a strip wide. The last strip overlaps the one before, so that all are whole.
    """
    (height, width), length = out.shape, strip_length(out)
    packed, strips = right.strides[1] != right.itemsize, stack_of_strips(right)
    for start in range(0, len(right), DEPTH):
        terms = slice(start, start + DEPTH)
        for column in range(0, width, length):
            first, rows = min(column, width - length), slice(column * lower, height)
            part, kept = right[terms, first : first + length], keep or start > 0
            if packed:
                linear.transpose(strips, part.T)
                part = strips
            multiply_strip(out[rows, first:], left[rows, terms], part, sign, kept, column - first)


@register_jitable(**INNER)
def multiply_strip(
    out: Array, left: Array, right: Array, sign: int, keep: bool, overlap: int
) -> None:
    """The same for the first strip of each row of `out`, but for its first `overlap` entries."""
    zero = zero_strip(out)
    for top in range(0, len(out), 4):
        a, b, c, d = four_from(top, len(out))
        s = t = u = v = zero
        for k in range(left.shape[1]):
            strip = read_strip(right, k)
            s, t = add_times(s, left[a, k], strip), add_times(t, left[b, k], strip)
            u, v = add_times(u, left[c, k], strip), add_times(v, left[d, k], strip)
        # Rows may repeat, so all are read before any is written.
        e, f, g, h = read_strip(out, a), read_strip(out, b), read_strip(out, c), read_strip(out, d)
        write_strip(out, a, splice(e, add_times(e if keep else zero, sign, s), overlap))
        write_strip(out, b, splice(f, add_times(f if keep else zero, sign, t), overlap))
        write_strip(out, c, splice(g, add_times(g if keep else zero, sign, u), overlap))
        write_strip(out, d, splice(h, add_times(h if keep else zero, sign, v), overlap))


@overload(linear.transpose, jit_options=INNER, strict=False)
def _transpose(out: Any, matrix: Any) -> Implementation:
    def by_squares(out: Array, matrix: Array) -> None:
        height, width = matrix.shape
        if min(height, width) < SQUARE:
            _transpose_entries(out, matrix)
            return
        for top in range(0, height, _BAND):
            for j in range(0, width, SQUARE):
                for i in range(top, min(top + _BAND, height), SQUARE):
                    transpose_square(out, matrix, min(i, height - SQUARE), min(j, width - SQUARE))

    def by_entries(out: Array, matrix: Array) -> None:
        _transpose_entries(out, matrix)

    return by_squares if isinstance(matrix.dtype, types.Float) else by_entries


@register_jitable(**INNER)
def _transpose_entries(out: Array, matrix: Array) -> None:
    for i in range(matrix.shape[0]):
        for j in range(matrix.shape[1]):
            out[j, i] = matrix[i, j]
