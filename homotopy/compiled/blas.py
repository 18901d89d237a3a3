"""Compiled forms of the products in `linear`: for floats BLAS or tiles, else loops.

numba's own `@` cannot update in place or take a block of a larger matrix, so scipy's BLAS is
called directly. BLAS is column-major: it sees each of our matrices transposed.
"""

from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import get_cython_function_address, intrinsic, overload, register_jitable

from homotopy.arithmetic import linear
from homotopy.arithmetic.kernels import Array
from homotopy.compiled.linking import INNER
from homotopy.compiled.loops import LANES, Implementation, dot_in_lanes, gram_by_dots
from homotopy.compiled.strips import strip_length
from homotopy.compiled.tiles import multiply_in_tiles, multiply_strip

# Past these counts of multiplications, BLAS gains more from its threads than it loses by copying.
_SMALL_PRODUCT, _SMALL_GRAM = 3e6, 5e8
_MANY_ROWS = 400  # likewise, of a Gram matrix
_FEW_ROWS = 112  # of a Gram matrix, for which whole strips would overshoot the diagonal too far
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
        value = context.cast(builder, value, kind, types.int32)
    return cgutils.alloca_once_value(builder, value)


dgemm, dsyrk, dsymv = map(_routine, ("dgemm", "dsyrk", "dsymv"))


@register_jitable(**INNER)
def _layout(matrix: Array) -> tuple[Any, int]:
    """Return the transposition flag and leading dimension of a block or of its transpose."""
    if matrix.strides[1] == matrix.itemsize:
        return PLAIN, max(matrix.strides[0] // matrix.itemsize, matrix.shape[1], 1)
    return TRANSPOSED, max(matrix.strides[1] // matrix.itemsize, matrix.shape[0], 1)


@register_jitable(**INNER)
def _accumulate(out: Array, left: Array, right: Array, sign: int) -> None:
    """out += sign * left @ right, with an inner loop that vectorises for any number type."""
    row = linear.zeros(out, right.shape[1])
    for k in range(right.shape[0]):
        linear.copy(row, right[k], len(row))
        for i in range(out.shape[0]):
            if left[i, k] != 0:
                linear.add_multiple(out[i], sign * left[i, k], row, len(row))


@intrinsic
def _block(typing_context: Any, matrix: Any) -> Any:
    """Lend a matrix to a callee, without its layout, so that one compiled function serves all."""
    kind = matrix.copy(layout="A")

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        array = context.make_array(kind)(context, builder, values[0])
        array.meminfo = cgutils.get_null_value(array.meminfo.type)
        return array._getvalue()

    return kind(kind), generate


@register_jitable(**INNER)
def _multiply(out: Array, left: Array, right: Array, sign: int, keep: bool) -> None:
    """out = keep * out + sign * left @ right, in float64."""
    (n, k), m = left.shape, right.shape[1]
    if m >= strip_length(out) and k and m * n * k <= _SMALL_PRODUCT:
        multiply_in_tiles(out, left, right, sign, keep, False)
    else:
        (flag_a, lda), (flag_b, ldb), ldc = _layout(right), _layout(left), _layout(out)[1]
        dgemm((flag_a, flag_b, m, n, k, float(sign), right, lda, left, ldb, 1.0 * keep, out, ldc))


@overload(linear.rough, jit_options=INNER, strict=False)
def _rough(number: Any) -> Implementation | None:
    return (lambda number: float(number)) if isinstance(number, types.Number) else None


@overload(linear.set_product, jit_options=INNER, strict=False)
def _set_product(out: Any, left: Any, right: Any) -> Implementation:
    def by_loops(out: Array, left: Array, right: Array) -> None:
        for i in range(out.shape[0]):
            linear.clear(out[i], out.shape[1])
        _accumulate(out, left, right, 1)

    def in_floats(out: Array, left: Array, right: Array) -> None:
        _multiply(_block(out), _block(left), _block(right), 1, False)

    def by_strips(out: Array, left: Array, right: Array) -> None:
        for first in range(0, out.shape[1], strip_length(out)):
            multiply_strip(out[:, first:], left, right[:, first:], 1, False, 0)

    if right.dtype == types.int16:  # only ever in whole strips
        return by_strips
    return in_floats if out.dtype == types.float64 else by_loops


@overload(linear.set_gram, jit_options=INNER, strict=False)
def _set_gram(out: Any, rows: Any) -> Implementation:
    def by_blas(out: Array, rows: Array) -> None:
        n, k = rows.shape
        if n * n * k > _SMALL_GRAM or n > _MANY_ROWS:
            lda, ldc = _layout(_block(rows))[1], _layout(_block(out))[1]
            dsyrk((UPPER, TRANSPOSED, n, k, 1.0, rows, lda, 0.0, out, ldc))
        elif n <= _FEW_ROWS:
            gram_by_dots(out, rows)
        else:
            multiply_in_tiles(_block(out), _block(rows), _block(rows.T), 1, False, True)

    def by_loops(out: Array, rows: Array) -> None:
        linear.set_product(out, rows, rows.T)

    return by_blas if out.dtype == types.float64 else by_loops


@overload(linear.subtract_product, jit_options=INNER, strict=False)
def _subtract_product(out: Any, left: Any, right: Any) -> Implementation:
    def by_loops(out: Array, left: Array, right: Array) -> None:
        _accumulate(out, left, right, -1)

    def in_floats(out: Array, left: Array, right: Array) -> None:
        _multiply(_block(out), _block(left), _block(right), -1, True)

    return in_floats if out.dtype == types.float64 else by_loops


@overload(linear.set_symmetric_product, jit_options=INNER, strict=False)
def _set_symmetric_product(out: Any, lower: Any, vector: Any) -> Implementation:
    def by_blas(out: Array, lower: Array, vector: Array) -> None:
        dsymv((UPPER, len(vector), 1.0, lower, _layout(_block(lower))[1], vector, 1, 0.0, out, 1))

    def by_loops(out: Array, lower: Array, vector: Array) -> None:
        lanes = linear.zeros(out, LANES)
        for k in range(len(vector)):
            out[k] = dot_in_lanes(lower[k], vector, k + 1, lanes)
            linear.add_multiple(out, vector[k], lower[k], k)

    return by_blas if out.dtype == types.float64 else by_loops
