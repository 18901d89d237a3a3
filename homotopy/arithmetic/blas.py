"""Compiled forms of the matrix operations in `linear`: BLAS for floats, loops for the rest.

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
from homotopy.arithmetic.linking import INNER
from homotopy.arithmetic.loops import LANES, Implementation, dot_in_lanes, gram_by_tiles

# Past either of these, dsyrk gains more from its cache blocks or threads than it loses by copying.
_FEW_ROWS, _ONE_THREAD_WORK = 256, 5e8
PLAIN, TRANSPOSED, UPPER, LEFT = (np.uint8(ord(letter)) for letter in "NTUL")


def _routine(name: str, result: Any = types.none) -> Any:
    """Bind a BLAS routine by symbol, since a raw address could not be cached on disk."""
    symbol = f"homotopy_{name}"
    binding.add_symbol(symbol, get_cython_function_address("scipy.linalg.cython_blas", name))
    returned = ir.VoidType() if result == types.none else ir.IntType(result.bitwidth)

    def call(typing_context: Any, arguments: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            items = cgutils.unpack_tuple(builder, values[0])
            pointers = [
                builder.bitcast(_by_reference(context, builder, *pair), cgutils.voidptr_t)
                for pair in zip(arguments, items, strict=True)
            ]
            kind = ir.FunctionType(returned, [cgutils.voidptr_t] * len(pointers))
            function = cgutils.get_or_insert_function(builder.module, kind, symbol)
            value = builder.call(function, pointers)
            return None if result == types.none else value

        return result(arguments), generate

    return intrinsic(call)


def _by_reference(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, types.Array):
        return context.make_array(kind)(context, builder, value).data
    if isinstance(kind, types.Integer) and kind.signed:
        value = context.cast(builder, value, kind, types.int32)
    return cgutils.alloca_once_value(builder, value)


dgemm, sgemm, dsyrk, dsymm, dsymv = map(_routine, ("dgemm", "sgemm", "dsyrk", "dsymm", "dsymv"))
idamax = _routine("idamax", types.int32)


@register_jitable(**INNER)
def _layout(matrix: Array) -> tuple[Any, int]:
    """Return the transposition flag and leading dimension of a block or of its transpose."""
    if matrix.strides[1] == matrix.itemsize:
        return PLAIN, max(matrix.strides[0] // matrix.itemsize, matrix.shape[1], 1)
    return TRANSPOSED, max(matrix.strides[1] // matrix.itemsize, matrix.shape[0], 1)


@register_jitable(**INNER)
def _accumulate(out: Array, left: Array, right: Array, sign: int) -> None:
    """out += sign * left @ right, with an inner loop that vectorises for any number type."""
    row = np.empty(right.shape[1], out.dtype)
    for k in range(right.shape[0]):
        linear.copy(row, right[k], len(row))
        for i in range(out.shape[0]):
            if left[i, k] != 0:
                linear.add_multiple(out[i], sign * left[i, k], row, len(row))


def _gemm(kind: Any, factor: float, keep: float) -> Implementation:
    real = np.float32 if kind == types.float32 else np.float64
    gemm, alpha, beta = sgemm if real is np.float32 else dgemm, real(factor), real(keep)

    def multiply(out: Array, left: Array, right: Array) -> None:
        (flag_a, lda), (flag_b, ldb), ldc = _layout(right), _layout(left), _layout(out)[1]
        (n, k), m = left.shape, right.shape[1]
        gemm((flag_a, flag_b, m, n, k, alpha, right, lda, left, ldb, beta, out, ldc))

    return multiply


@overload(linear.rough, jit_options=INNER, strict=False)
def _rough(number: Any) -> Implementation | None:
    return (lambda number: float(number)) if isinstance(number, types.Number) else None


@overload(linear.place_of_largest, jit_options=INNER, strict=False)
def _place_of_largest(vector: Any, size: Any) -> Implementation:
    def by_loop(vector: Array, size: int) -> int:
        place = 0
        for j in range(size):
            place = j if vector[j] > vector[place] else place
        return place

    def by_blas(vector: Array, size: int) -> int:
        return int(idamax((size, vector, 1)) - 1)

    return by_blas if vector.dtype == types.float64 else by_loop


@overload(linear.set_product, jit_options=INNER, strict=False)
def _set_product(out: Any, left: Any, right: Any) -> Implementation:
    def by_loops(out: Array, left: Array, right: Array) -> None:
        for i in range(out.shape[0]):
            linear.clear(out[i], out.shape[1])
        _accumulate(out, left, right, 1)

    return _gemm(out.dtype, 1, 0) if isinstance(out.dtype, types.Float) else by_loops


@overload(linear.set_gram, jit_options=INNER, strict=False)
def _set_gram(out: Any, rows: Any) -> Implementation:
    def by_blas(out: Array, rows: Array) -> None:
        n, k = rows.shape
        if n <= _FEW_ROWS and n * n * k <= _ONE_THREAD_WORK:
            gram_by_tiles(out, rows)
        else:
            lda, ldc = _layout(rows)[1], _layout(out)[1]
            dsyrk((UPPER, TRANSPOSED, n, k, 1.0, rows, lda, 0.0, out, ldc))

    def by_loops(out: Array, rows: Array) -> None:
        linear.set_product(out, rows, rows.T)

    return by_blas if out.dtype == types.float64 else by_loops


@overload(linear.subtract_product, jit_options=INNER, strict=False)
def _subtract_product(out: Any, left: Any, right: Any) -> Implementation:
    def by_loops(out: Array, left: Array, right: Array) -> None:
        _accumulate(out, left, right, -1)

    return _gemm(out.dtype, -1, 1) if out.dtype == types.float64 else by_loops


@overload(linear.subtract_symmetric_product, jit_options=INNER, strict=False)
def _subtract_symmetric_product(out: Any, left: Any, lower: Any) -> Implementation:
    def by_blas(out: Array, left: Array, lower: Array) -> None:
        n, m = left.shape
        lda, ldb, ldc = _layout(lower)[1], _layout(left)[1], _layout(out)[1]
        if n == 1:
            dsymv((UPPER, m, -1.0, lower, lda, left, 1, 1.0, out, 1))
        else:
            dsymm((LEFT, UPPER, m, n, -1.0, lower, lda, left, ldb, 1.0, out, ldc))

    def by_loops(out: Array, left: Array, lower: Array) -> None:
        lanes, row = linear.zeros(out, LANES), linear.zeros(out, len(lower))
        for k in range(len(lower)):
            linear.copy(row, lower[k], k + 1)
            for i in range(out.shape[0]):
                out[i, k] -= dot_in_lanes(row, left[i], k + 1, lanes)
                linear.add_multiple(out[i], -left[i, k], row, k)

    return by_blas if out.dtype == types.float64 else by_loops
