"""A numba type for a strip of floats in vector registers, which LLVM maps to any processor.

The compiler vectorises one loop at a time. It cannot keep a tile of a product in registers, or
transpose one there.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, models, register_model
from numba.np.arrayobj import populate_array

SQUARE = 8  # the side of the tile that `transpose_square` moves
DEPTH = 128  # strips that fit the first cache with room to spare
_FIRST = ir.IntType(32)(0)


class StripType(types.Type):
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(name=f"strip({dtype}, {count})")


@register_model(StripType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        item = manager[kind.dtype].get_value_type()
        super().__init__(manager, kind, ir.VectorType(item, kind.count))


def _strip_of(matrix: Any) -> StripType:
    """Take as many floats as fill two registers of AVX-512 or AVX2, or four of NEON."""
    features = cpu_target.target_context.codegen().magic_tuple()[2]
    bits = 1024 if "+avx512f" in features else 512
    dtype = types.float32 if isinstance(matrix.dtype, types.Integer) else matrix.dtype
    return StripType(dtype, bits // dtype.bitwidth)


def _pointer(context: Any, builder: Any, kind: Any, matrix: Any, place: Any, count: int) -> Any:
    """Point to `count` entries of a row, from a (row, column) on."""
    array, (row, column) = context.make_array(kind)(context, builder, matrix), place
    start = builder.bitcast(array.data, ir.IntType(8).as_pointer())
    start = builder.gep(start, [builder.mul(row, builder.extract_value(array.strides, 0))])
    first = builder.gep(builder.bitcast(start, array.data.type), [column])
    item = array.data.type.pointee
    return builder.bitcast(first, ir.VectorType(item, count).as_pointer())


def _shuffle(builder: Any, left: Any, right: Any, order: Any) -> Any:
    order = [ir.IntType(32)(place) for place in order]
    return builder.shuffle_vector(left, right, ir.VectorType(order[0].type, len(order))(order))


def _repeat(builder: Any, number: Any, count: int) -> Any:
    first = builder.insert_element(ir.VectorType(number.type, count)(None), number, _FIRST)
    return _shuffle(builder, first, first, [0] * count)


@intrinsic
def strip_length(typing_context: Any, like: Any) -> Any:
    count = _strip_of(like).count
    return types.intp(like), lambda context, *_: context.get_constant(types.intp, count)


@intrinsic
def zero_strip(typing_context: Any, like: Any) -> Any:
    strip = _strip_of(like)
    return strip(like), lambda context, *_: context.get_constant_null(strip)


@intrinsic
def stack_of_strips(typing_context: Any, like: Any) -> Any:
    """Return a matrix of `DEPTH` strips on the stack, so it must not outlive the caller."""
    kind, count = like.copy(layout="A", readonly=False), _strip_of(like).count

    def generate(context: Any, builder: Any, *_: Any) -> Any:
        data = cgutils.alloca_once(builder, context.get_data_type(kind.dtype), DEPTH * count)
        data.align, size = 64, kind.dtype.bitwidth // 8
        shape = [cgutils.intp_t(DEPTH), cgutils.intp_t(count)]
        steps = [cgutils.intp_t(count * size), cgutils.intp_t(size)]
        array = context.make_array(kind)(context, builder)
        return populate_array(array, data, shape, steps, size, None)._getvalue()

    return kind(like), generate


@intrinsic
def read_strip(typing_context: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Read a row from a column on. Integers become float32."""
    strip = _strip_of(matrix)

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        pointer = _pointer(context, builder, matrix, values[0], values[1:3], strip.count)
        entries = builder.load(pointer, align=1)
        if matrix.dtype == strip.dtype:
            return entries
        return builder.sitofp(entries, context.get_value_type(strip))

    return strip(matrix, types.intp, types.intp), generate


@intrinsic
def write_strip(typing_context: Any, matrix: Any, row: Any, column: Any, strip: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
        pointer = _pointer(context, builder, matrix, values[0], values[1:3], strip.count)
        builder.store(values[3], pointer, align=1)

    return types.none(matrix, types.intp, types.intp, strip), generate


@intrinsic
def add_times(typing_context: Any, total: Any, factor: Any, strip: Any) -> Any:
    """total + factor * strip."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        factors = _repeat(builder, values[1], strip.count)
        product = builder.fmul(factors, values[2], flags=["contract"])
        return builder.fadd(values[0], product, flags=["contract"])

    return strip(strip, strip.dtype, strip), generate


@intrinsic
def splice(typing_context: Any, head: Any, tail: Any, count: Any) -> Any:
    """The first `count` entries of one strip, and the rest of another."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        limits = _repeat(builder, values[2], head.count)
        places = limits.type([values[2].type(place) for place in range(head.count)])
        return builder.select(builder.icmp_signed("<", places, limits), values[0], values[1])

    return head(head, head, types.int32), generate


@intrinsic
def transpose_square(typing_context: Any, out: Any, matrix: Any, row: Any, column: Any) -> Any:
    """out[j, i] = matrix[i, j], in the square that starts at this row and column of `matrix`."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
        def pointers(kind: Any, array: Any, top: Any, left: Any) -> list[Any]:
            places = [(builder.add(top, top.type(i)), left) for i in range(SQUARE)]
            return [_pointer(context, builder, kind, array, place, SQUARE) for place in places]

        lines = [builder.load(p, align=1) for p in pointers(matrix, *values[1:])]
        for _ in range(SQUARE.bit_length() - 1):  # each round moves one bit of the index across
            pairs = list(zip(lines[::2], lines[1::2], strict=True))
            lines = [
                _shuffle(builder, *pair, range(parity, 2 * SQUARE, 2))
                for parity in (0, 1)
                for pair in pairs
            ]
        targets = pointers(out, values[0], values[3], values[2])
        for line, pointer in zip(lines, targets, strict=True):
            builder.store(line, pointer, align=1)

    return types.none(out, matrix, types.intp, types.intp), generate
