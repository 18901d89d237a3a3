"""Compiled forms of the operations in `linear` at which plain loops beat BLAS.

Rows are taken by index, which BLAS cannot do, and four at a time, so that a
loaded number serves several sums. A last group of fewer than four repeats a row.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload, register_jitable

from homotopy.arithmetic import linear
from homotopy.arithmetic.kernels import Array, Number
from homotopy.compiled.double_double import double_double, plus_four_products
from homotopy.compiled.options import INNER, optional

Implementation = Callable[..., Any]
Four = tuple[Any, Any, Any, Any]

LANES = 16


@intrinsic
def _zero(typing_context: Any, like: Any) -> Any:
    return like.dtype(like), lambda context, *_: context.get_constant_null(like.dtype)


@intrinsic
def _larger_float(typing_context: Any, left: Any, right: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(ir.DoubleType(), [ir.DoubleType()] * 2)
        maximum = cgutils.get_or_insert_function(builder.module, kind, "llvm.maxnum.f64")
        return builder.call(maximum, values, fastmath=("nnan", "nsz"))

    return types.float64(types.float64, types.float64), generate


@overload(linear.larger, jit_options=INNER, strict=False)
def _larger(left: Any, right: Any) -> Implementation:
    if isinstance(left, types.Float):
        return lambda left, right: _larger_float(left, right)
    return lambda left, right: right if right > left else left


@cache
def _allocator() -> Any:
    aligned = optional("aligned")
    return aligned.allocate if aligned else _empty


def _empty(like: Any, shape: Any) -> Any:
    raise NotImplementedError


@overload(_empty, strict=False)
def _stock_empty(like: Any, shape: Any) -> Implementation:
    if isinstance(like, types.Array):
        return lambda like, shape: np.empty(shape, like.dtype)
    return lambda like, shape: np.empty(shape, like)


@overload(linear.blank, jit_options=INNER, strict=False)
def _blank(like: Any, height: Any, width: Any) -> Implementation:
    allocate = _allocator()
    return lambda like, height, width: allocate(like, (np.intp(height), np.intp(width)))


@overload(linear.zeros, jit_options=INNER, strict=False)
def _zeros(like: Any, size: Any) -> Implementation:
    def zeros(like: Array, size: int) -> Array:
        vector: Array = allocate(like, (np.intp(size),))
        linear.clear(vector, size)
        return vector

    allocate = _allocator()
    return zeros


@register_jitable(**INNER)
def transpose_entries(out: Array, matrix: Array) -> None:
    for i in range(matrix.shape[0]):
        for j in range(matrix.shape[1]):
            out[j, i] = matrix[i, j]


@overload(linear.transpose, jit_options=INNER, strict=False)
def _transpose(out: Any, matrix: Any) -> Implementation:
    tiles = optional("tiles")
    if tiles and isinstance(matrix.dtype, types.Float):
        return cast("Implementation", tiles.transpose_by_squares)
    return transpose_entries  # type: ignore[no-any-return]


def _plus_products(total: Number, left: Four, right: Four) -> Number:
    """total + left @ right."""
    (f, g, h, e), (a, b, c, d) = left, right
    return total + (f * a + g * b + h * c + e * d)


@overload(_plus_products, jit_options=INNER, strict=False)
def _compiled_plus_products(total: Any, left: Any, right: Any) -> Implementation:
    if total == double_double:
        return lambda total, left, right: plus_four_products(total, left, right)
    return _plus_products


@register_jitable(**INNER)
def _next_term(factors: Array, start: int, otherwise: int) -> tuple[Number, int, int]:
    """Return the next nonzero factor, its place and where to go on; or a zero in another place."""
    for place in range(start, len(factors)):
        if factors[place] != 0:
            return factors[place], place, place + 1
    return _zero(factors), otherwise, len(factors)


@overload(linear.subtract_rows, jit_options=INNER, strict=False)
def _subtract_rows(out: Any, factors: Any, matrix: Any, rows: Any) -> Implementation:
    def subtract_rows(out: Array, factors: Array, matrix: Array, rows: Array) -> None:
        done = 0
        while True:
            f, i, done = _next_term(factors, done, 0)
            if f == 0:
                return
            g, j, done = _next_term(factors, done, i)
            h, k, done = _next_term(factors, done, i)
            e, m, done = _next_term(factors, done, i)
            a, b, c, d = matrix[rows[i]], matrix[rows[j]], matrix[rows[k]], matrix[rows[m]]
            for t in range(len(out)):
                out[t] = _plus_products(out[t], (-f, -g, -h, -e), (a[t], b[t], c[t], d[t]))

    return subtract_rows


@register_jitable(**INNER)
def four_from(first: int, count: int) -> Four:
    last = count - 1
    return first, min(first + 1, last), min(first + 2, last), min(first + 3, last)


@register_jitable(**INNER)
def _entries(matrix: Array, rows: Four, column: Any) -> Four:
    a, b, c, d = rows
    return matrix[a, column], matrix[b, column], matrix[c, column], matrix[d, column]


@register_jitable(**INNER)
def _add(sums: Four, factor: Number, terms: Four) -> Four:
    a, b, c, d = sums
    return (
        a + factor * terms[0],
        b + factor * terms[1],
        c + factor * terms[2],
        d + factor * terms[3],
    )


@register_jitable(**INNER)
def _store(out: Array, places: Four, numbers: Four) -> None:
    out[places[0]], out[places[1]], out[places[2]], out[places[3]] = numbers


@overload(linear.set_dots, jit_options=INNER, strict=False)
def _set_dots(out: Any, matrix: Any, rows: Any, vector: Any) -> Implementation:
    def set_dots(out: Array, matrix: Array, rows: Array, vector: Array) -> None:
        zero = _zero(out)
        for first in range(0, len(rows), 4):
            a, b, c, d = four_from(first, len(rows))
            chosen, sums = (rows[a], rows[b], rows[c], rows[d]), (zero, zero, zero, zero)
            for k in range(len(vector)):
                sums = _add(sums, vector[k], _entries(matrix, chosen, k))
            _store(out, (a, b, c, d), sums)

    def in_lanes(out: Array, matrix: Array, rows: Array, vector: Array) -> None:
        lanes = linear.zeros(out, LANES)
        for i in range(len(rows)):
            out[i] = dot_in_lanes(matrix[rows[i]], vector, len(vector), lanes)

    return set_dots if isinstance(out.dtype, types.Float) else in_lanes


@register_jitable(**INNER)
def _across_lanes(vector: Array, k: int) -> Four:
    return vector[k], vector[k + LANES], vector[k + 2 * LANES], vector[k + 3 * LANES]


@register_jitable(**INNER)
def dot_in_lanes(left: Array, right: Array, size: int, lanes: Array) -> Number:
    """Keep many partial sums, for a number type whose sums the compiler may not reorder."""
    linear.clear(lanes, LANES)
    whole = size - size % (4 * LANES)
    for start in range(0, whole, 4 * LANES):
        these, those = left[start:], right[start:]
        for k in range(LANES):
            lanes[k] = _plus_products(lanes[k], _across_lanes(these, k), _across_lanes(those, k))
    for start in range(whole, size, LANES):
        these, those = left[start:], right[start:]
        for k in range(min(LANES, size - start)):
            lanes[k] += these[k] * those[k]
    for half in (LANES // 2, LANES // 4, LANES // 8, 1):
        for k in range(half):
            lanes[k] += lanes[half + k]
    return lanes[0]


@register_jitable(**INNER)
def gram_by_dots(out: Array, rows: Array) -> None:
    """`set_gram` for floats. It copies nothing, and wastes little along the diagonal."""
    count, length = rows.shape
    for top in range(0, count, 4):
        four = four_from(top, count)
        # Four rows by two, since more sums would not fit the registers of AVX2.
        for left in range(0, min(top + 4, count), 2):
            right, s, t = min(left + 1, count - 1), (0.0, 0.0, 0.0, 0.0), (0.0, 0.0, 0.0, 0.0)
            for k in range(length):
                terms = _entries(rows, four, k)
                s, t = _add(s, rows[left, k], terms), _add(t, rows[right, k], terms)
            a, b, c, d = four
            out[a, left], out[b, left], out[c, left], out[d, left] = s
            out[a, right], out[b, right], out[c, right], out[d, right] = t
