"""The operators that every exact number class shares."""

import math
import numbers
import operator
from collections.abc import Callable
from typing import Any

from flint import fmpq, fmpz

from homotopy.arithmetic.kernels import Number

type Comparison = Callable[[Any, Any], bool]
RATIONAL_TYPES = (fmpq, int, fmpz, numbers.Integral)


class Ordered:
    """Derives the other operators from +, *, `inverse` and `decide`."""

    __slots__ = ()

    def decide(self, test: Comparison) -> bool:
        """Return test(self, 0)."""
        raise NotImplementedError

    def _compare(self: Any, other: Any, test: Comparison) -> Any:
        if isinstance(other, float) and math.isinf(other):
            return test(0, 1 if other > 0 else -1)
        if not isinstance(other, (Ordered, *RATIONAL_TYPES)):
            return NotImplemented
        gap = self - other
        return gap.decide(test) if isinstance(gap, Ordered) else test(gap, 0)

    def __lt__(self, other: Any) -> Any:
        return self._compare(other, operator.lt)

    def __le__(self, other: Any) -> Any:
        return self._compare(other, operator.le)

    def __gt__(self, other: Any) -> Any:
        return self._compare(other, operator.gt)

    def __ge__(self, other: Any) -> Any:
        return self._compare(other, operator.ge)

    def __neg__(self: Any) -> Number:
        return self * -1

    def __pos__(self) -> Number:
        return self

    def __abs__(self: Any) -> Number:
        return self if self >= 0 else -self

    def __radd__(self: Any, other: Any) -> Number:
        return self.__add__(other)

    def __rmul__(self: Any, other: Any) -> Number:
        return self.__mul__(other)

    def __sub__(self: Any, other: Any) -> Number:
        return self + -other

    def __rsub__(self: Any, other: Any) -> Number:
        return -self + other

    def __truediv__(self: Any, other: Any) -> Number:
        return self * (fmpq(1) / other)

    def __rtruediv__(self: Any, other: Any) -> Number:
        return self.inverse() * other

    def __pow__(self: Any, exponent: int) -> Number:
        if exponent < 0:
            return self.inverse() ** -exponent
        if exponent < 2:
            return self if exponent else fmpq(1)
        half = self ** (exponent // 2)
        return half * half * self ** (exponent % 2)
