"""A numba number type with 106 bits: the unevaluated sum of two floats (Dekker 1971).

It exists only inside compiled code. Sums are the "sloppy" kind, whose error is relative to the
operands and not to the result, which is all that the engine's error bounds assume.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.core.typeconv import Conversion
from numba.extending import (
    intrinsic,
    lower_cast,
    make_attribute_wrapper,
    models,
    overload,
    register_jitable,
    register_model,
)

from homotopy.arithmetic import linear
from homotopy.compiled.options import INNER

# The error terms below are zero in real arithmetic, so the optimiser must not reorder them.
STRICT = {**INNER, "fastmath": False}


class DoubleDoubleType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="double_double")

    def can_convert_from(self, context: Any, other: Any) -> Any:
        return Conversion.safe if isinstance(other, (types.Integer, types.Float)) else None


double_double = DoubleDoubleType()
DTYPE = types.DType(double_double)


@register_model(DoubleDoubleType)
class _Model(models.StructModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, [("high", types.float64), ("low", types.float64)])


make_attribute_wrapper(DoubleDoubleType, "high", "high")
make_attribute_wrapper(DoubleDoubleType, "low", "low")


def _pack(context: Any, builder: Any, high: Any, low: Any) -> Any:
    return cgutils.make_anonymous_struct(builder, [high, low])


@lower_cast(types.Integer, DoubleDoubleType)
@lower_cast(types.Float, DoubleDoubleType)
def _from_number(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    high = context.cast(builder, value, source, types.float64)
    return _pack(context, builder, high, context.get_constant(types.float64, 0.0))


@intrinsic
def _pair(typing_context: Any, high: Any, low: Any) -> Any:
    signature = double_double(types.float64, types.float64)
    return signature, lambda context, builder, _, values: _pack(context, builder, *values)


@intrinsic
def _widen(typing_context: Any, number: Any) -> Any:
    return double_double(double_double), lambda context, builder, _, values: values[0]


@intrinsic
def _fused(typing_context: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c with one rounding."""
    signature = types.float64(types.float64, types.float64, types.float64)
    return signature, lambda context, builder, _, values: builder.fma(*values)


@intrinsic
def _dtype(typing_context: Any) -> Any:
    return DTYPE(), lambda context, builder, _, values: context.get_dummy_value()


@overload(linear.double_doubles, strict=False)
def _double_doubles(height: Any, width: Any) -> Any:
    return lambda height, width: np.empty((height, width), _dtype())


@register_jitable(**STRICT)
def _normalised(high: float, low: float) -> Any:
    total = high + low
    return _pair(total, low - (total - high))


@register_jitable(**STRICT)
def _add(a: Any, b: Any) -> Any:
    total = a.high + b.high
    part = total - a.high
    return _normalised(total, (a.high - (total - part)) + (b.high - part) + (a.low + b.low))


@register_jitable(**STRICT)
def _subtract(a: Any, b: Any) -> Any:
    return _add(a, _pair(-b.high, -b.low))


@register_jitable(**STRICT)
def _multiply(a: Any, b: Any) -> Any:
    product = a.high * b.high
    error = _fused(a.high, b.high, -product)
    return _normalised(product, _fused(a.high, b.low, _fused(a.low, b.high, error)))


@register_jitable(**STRICT)
def _gather(total: Any, a: Any, b: Any) -> Any:
    """total + a * b, not normalised, which takes less than half the additions."""
    high = total.high + a.high * b.high
    part = high - total.high
    error = _fused(a.high, b.low, _fused(a.low, b.high, _fused(a.high, b.high, -part)))
    return _pair(high, total.low + (total.high - (high - part)) + error)


@register_jitable(**STRICT)
def plus_four_products(total: Any, left: Any, right: Any) -> Any:
    total = _gather(_widen(total), _widen(left[0]), _widen(right[0]))
    total = _gather(total, _widen(left[1]), _widen(right[1]))
    total = _gather(total, _widen(left[2]), _widen(right[2]))
    total = _gather(total, _widen(left[3]), _widen(right[3]))
    return _normalised(total.high, total.low)


@register_jitable(**STRICT)
def _split(numbers: Any, parts: Any) -> None:
    for t in range(len(numbers)):
        number = _widen(numbers[t])
        parts[0, t], parts[1, t] = number.high, number.low


@register_jitable(**STRICT)
def _whole(parts: Any, t: int) -> Any:
    return _pair(parts[0, t], parts[1, t])


@register_jitable(**STRICT)
def add_product(out: Any, left: Any, right: Any, sign: int) -> None:
    """out += sign * left @ right. High and low parts lie apart, so vectors need no shuffling."""
    (height, depth), width = left.shape, right.shape[1]
    size = (depth + 3) // 4 * 4
    rows = linear.blank(np.float64, size + 1, 2 * width).reshape(size + 1, 2, width)
    factors, sums = linear.zeros(out, size), rows[size]
    for k in range(size):
        _split(np.ascontiguousarray(right[min(k, depth - 1)]), rows[k])
    for i in range(height):
        line = np.ascontiguousarray(out[i])  # which it is, so this only tells the compiler
        _split(line, sums)
        for k in range(depth):
            factors[k] = sign * left[i, k]
        for k in range(0, size, 4):
            four = factors[k], factors[k + 1], factors[k + 2], factors[k + 3]
            a, b, c, d = rows[k], rows[k + 1], rows[k + 2], rows[k + 3]
            needed = four[0].high or four[1].high or four[2].high or four[3].high
            for t in range(width if needed else 0):
                terms = _whole(a, t), _whole(b, t), _whole(c, t), _whole(d, t)
                total = plus_four_products(_whole(sums, t), four, terms)
                sums[0, t], sums[1, t] = total.high, total.low
        for t in range(width):
            line[t] = _whole(sums, t)


@register_jitable(**STRICT)
def _divide(a: Any, b: Any) -> Any:
    quotient = a.high / b.high
    remainder = _subtract(a, _multiply(b, _pair(quotient, 0.0)))
    return _normalised(quotient, remainder.high / b.high)


def _comparison(compare: Callable[[Any, Any], Any]) -> Any:
    return register_jitable(**STRICT)(lambda a, b: compare(_subtract(a, b).high, 0.0))


def _define(operation: Callable[..., Any], implementation: Any) -> None:
    @overload(operation, jit_options=STRICT, strict=False)
    def choose(a: Any, b: Any) -> Any:
        if double_double in (a, b):
            return lambda a, b: implementation(_widen(a), _widen(b))
        return None


for _name, _function in (
    ("add", _add),
    ("sub", _subtract),
    ("mul", _multiply),
    ("truediv", _divide),
):
    _define(getattr(operator, _name), _function)
    _define(getattr(operator, f"i{_name}"), _function)
for _name in ("lt", "le", "eq", "ne", "ge", "gt"):
    _define(getattr(operator, _name), _comparison(getattr(operator, _name)))


@overload(operator.neg, strict=False)
def _negative(a: Any) -> Any:
    return (lambda a: _pair(-a.high, -a.low)) if a == double_double else None


@overload(float, jit_options=STRICT, strict=False)
def _rounded(number: Any) -> Any:
    return (lambda number: number.high) if number == double_double else None
