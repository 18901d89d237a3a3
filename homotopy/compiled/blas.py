"""Compiled forms of the products in `linear`: for floats BLAS or tiles, else loops.

numba's own `@` cannot update in place or take a block of a larger matrix, so scipy's BLAS is
called directly. BLAS is column-major: it sees each of our matrices transposed.
"""

from functools import cache
from typing import Any, cast

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import get_cython_function_address, intrinsic, overload, register_jitable

from homotopy.arithmetic import linear
from homotopy.arithmetic.kernels import Array
from homotopy.compiled.double_double import add_product, double_double
from homotopy.compiled.loops import LANES, Implementation, dot_in_lanes, gram_by_dots
from homotopy.compiled.options import INNER, optional

_SMALL_PRODUCT = 3e6  # multiplications, past which BLAS is worth its copying
_SMALL_GRAM = 60_000  # entries of its factor, which then stay in the second cache
_FEW_ROWS = 112  # of a Gram matrix, up to which plain loops beat BLAS
_DEPTH = 24  # rows of a factor of double-doubles that stay in cache together
PLAIN, TRANSPOSED, UPPER = (np.uint8(ord(letter)) for letter in "NTU")


def _routine(name: str) -> Any:
    """Bind a BLAS routine by symbol, since a raw address could not be cached on disk."""
    symbol = f"homotopy_{name}"
    binding.add_symbol(symbol, get_cython_function_address("scipy.linalg.cython_blas", name))

    def call(typing_context: Any, arguments: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
            items = cgutils.unpack_tuple(builder, values[0])
            pointers = [
                builder.bitcast(_by_reference(context, builder, *pair), cgutils.voidptr_t)
                for pair in zip(arguments, items, strict=True)
            ]
            kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t] * len(pointers))
            function = cgutils.get_or_insert_function(builder.module, kind, symbol)
            builder.call(function, pointers)

        return types.none(arguments), generate

    return intrinsic(call)


def _by_reference(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, types.Array):
        return context.make_array(kind)(context, builder, value).data
    if isinstance(kind, types.Integer) and kind.signed:
        # A BLAS with 32-bit integers reads the first half: the low one, wherever numba runs.
        value = context.cast(builder, value, kind, types.int64)
    return cgutils.alloca_once_value(builder, value)


dgemm, dsyrk, dsymv = map(_routine, ("dgemm", "dsyrk", "dsymv"))


@register_jitable(**INNER)
def _layout(matrix: Array) -> tuple[Any, int]:
    """Return the transposition flag and leading dimension of a block or of its transpose."""
    if matrix.strides[1] == matrix.itemsize:
        return PLAIN, max(matrix.strides[0] // matrix.itemsize, matrix.shape[1], 1)
    return TRANSPOSED, max(matrix.strides[1] // matrix.itemsize, matrix.shape[0], 1)


def _accumulate(out: Array, left: Array, right: Array, sign: int) -> None:
    """out += sign * left @ right, for the types that BLAS lacks."""
    for k in range(len(right)):
        # The entries of a row are adjacent, so this only tells the compiler so.
        row = np.ascontiguousarray(right[k])
        for i in range(len(out)):
            linear.add_multiple(np.ascontiguousarray(out[i]), sign * left[i, k], row, len(row))


@overload(_accumulate, jit_options=INNER, strict=False)
def _compiled_accumulate(out: Any, left: Any, right: Any, sign: Any) -> Implementation:
    def by_layers(out: Array, left: Array, right: Array, sign: int) -> None:
        for first in range(0, len(right), _DEPTH):
            add_product(out, left[:, first : first + _DEPTH], right[first : first + _DEPTH], sign)

    return by_layers if out.dtype == double_double else _accumulate


@intrinsic
def _block(typing_context: Any, matrix: Any) -> Any:
    """Forget the layout of a matrix, so that one compiled function serves all."""
    kind = matrix.copy(layout="A")

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        context.nrt.incref(builder, kind, values[0])
        return values[0]

    return kind(kind), generate


@register_jitable(**INNER)
def _multiply_by_blas(out: Array, left: Array, right: Array, sign: int, keep: bool) -> None:
    """out = keep * out + sign * left @ right, in float64."""
    (n, k), m = left.shape, right.shape[1]
    (flag_a, lda), (flag_b, ldb), ldc = _layout(right), _layout(left), _layout(out)[1]
    dgemm((flag_a, flag_b, m, n, k, float(sign), right, lda, left, ldb, 1.0 * keep, out, ldc))


@cache
def _multiplication() -> Any:
    """Return the like of `_multiply_by_blas` that takes tiles for thin products, if they work."""
    tiles = optional("tiles")
    if tiles is None:
        return _multiply_by_blas
    multiply_in_tiles, strip_length = tiles.multiply_in_tiles, tiles.strip_length

    def multiply(out: Array, left: Array, right: Array, sign: int, keep: bool) -> None:
        (n, k), m = left.shape, right.shape[1]
        if m >= strip_length(out) and k and m * n * k <= _SMALL_PRODUCT:
            multiply_in_tiles(out, left, right, sign, keep)
        else:
            _multiply_by_blas(out, left, right, sign, keep)

    return register_jitable(**INNER)(multiply)


@overload(linear.set_product, jit_options=INNER, strict=False)
def _set_product(out: Any, left: Any, right: Any) -> Implementation:
    def by_loops(out: Array, left: Array, right: Array) -> None:
        for i in range(out.shape[0]):
            linear.clear(out[i], out.shape[1])
        _accumulate(out, left, right, 1)

    def in_floats(out: Array, left: Array, right: Array) -> None:
        multiply(_block(out), _block(left), _block(right), 1, False)

    multiply, tiles = _multiplication(), optional("tiles")
    if right.dtype == types.int16 and tiles:
        return cast("Implementation", tiles.multiply_whole_strips)
    return in_floats if out.dtype == types.float64 else by_loops


@overload(linear.set_gram, jit_options=INNER, strict=False)
def _set_gram(out: Any, rows: Any) -> Implementation:
    def in_floats(out: Array, rows: Array) -> None:
        n, k = rows.shape
        if n * k > _SMALL_GRAM or n > _FEW_ROWS:
            lda, ldc = _layout(_block(rows))[1], _layout(_block(out))[1]
            dsyrk((UPPER, TRANSPOSED, n, k, 1.0, rows, lda, 0.0, out, ldc))
        else:
            gram_by_dots(out, rows)

    def by_loops(out: Array, rows: Array) -> None:
        for top in range(0, len(rows), _FEW_ROWS):
            end = min(top + _FEW_ROWS, len(rows))
            linear.set_product(out[top:end, :end], rows[top:end], rows[:end].T)

    return in_floats if out.dtype == types.float64 else by_loops


@overload(linear.subtract_product, jit_options=INNER, strict=False)
def _subtract_product(out: Any, left: Any, right: Any) -> Implementation:
    def by_loops(out: Array, left: Array, right: Array) -> None:
        _accumulate(out, left, right, -1)

    def in_floats(out: Array, left: Array, right: Array) -> None:
        multiply(_block(out), _block(left), _block(right), -1, True)

    multiply = _multiplication()
    return in_floats if out.dtype == types.float64 else by_loops


@overload(linear.set_symmetric_product, jit_options=INNER, strict=False)
def _set_symmetric_product(out: Any, lower: Any, vector: Any) -> Implementation:
    def by_blas(out: Array, lower: Array, vector: Array) -> None:
        dsymv((UPPER, len(vector), 1.0, lower, _layout(_block(lower))[1], vector, 1, 0.0, out, 1))

    def by_loops(out: Array, lower: Array, vector: Array) -> None:
        size, rows = len(vector), linear.indices(0, len(vector))
        lanes, negated = linear.zeros(out, LANES), linear.zeros(out, size)
        for top in range(0, size, LANES):
            band = slice(top, min(top + LANES, size))
            for k in rows[band]:
                out[k], negated[k] = dot_in_lanes(lower[k], vector, k + 1, lanes), -vector[k]
                linear.add_multiple(out[top:], vector[k], lower[k, top:], k - top)
            linear.subtract_rows(out[:top], negated[band], lower, rows[band])

    return by_blas if out.dtype == types.float64 else by_loops
