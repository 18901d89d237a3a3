"""Run a computation for every value of a symbol in an interval, by splitting it into cases.

A run over rational functions, with signs taken at a sample point, holds up to the nearest root of
any function whose sign it asked for. Such a root is a case of its own. The rest is split again.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import sympy
from flint import ctx, fmpq, fmpq_poly

from homotopy.arithmetic.adjoining import isolate, real_root_balls
from homotopy.arithmetic.algebraic import expression_of, refined
from homotopy.arithmetic.exact import ExactField
from homotopy.arithmetic.functions import FunctionField, PointField, RationalFunction
from homotopy.arithmetic.kernels import Number

MOST_CASES = 5000


@dataclass(frozen=True)
class Cut:
    """A real root of an irreducible polynomial. With no polynomial, `index` times infinity."""

    coefficients: tuple[int, ...]  # coprime, from the constant up; the last is positive
    index: int
    written: Any = field(default=None, compare=False)  # the user's own expression

    @staticmethod
    def at(number: Any) -> Cut:
        """Take a sympy number."""
        if number.is_infinite:
            return Cut((), 1 if number > 0 else -1, number)
        if number.is_Rational:
            return Cut((-int(number.p), int(number.q)), 0, number)
        polynomial, index = isolate(number)
        return Cut(_primitive(polynomial), index, number)

    @cached_property
    def expression(self) -> Any:
        if self.written is not None:
            return self.written
        polynomial = sympy.Poly(self.coefficients[::-1], sympy.Symbol("x"))
        return sympy.rootof(polynomial, self.index, radicals=True)

    @property
    def number(self) -> Number:
        return ExactField().read(self.expression)[1]

    def alone(self) -> Stretch:
        return Stretch(self, self, True, True)

    def enclosures(self) -> Iterator[tuple[Any, Any]]:
        """Yield rational bounds that close in on the root, or for ever an infinite one."""
        if len(self.coefficients) > 2:
            yield from refined(lambda: _root_bounds(self.coefficients, ctx.prec)[self.index])
        c = self.coefficients
        value = Fraction(-c[0], c[1]) if c else self.index * math.inf
        while True:
            yield value, value

    def __lt__(self, other: Cut) -> bool:
        if self.coefficients == other.coefficients:
            return self.index < other.index
        pairs = zip(self.enclosures(), other.enclosures(), strict=True)
        return bool(next(a[1] < b[0] for a, b in pairs if a[1] < b[0] or b[1] < a[0]))


def _primitive(polynomial: Any) -> tuple[int, ...]:
    return tuple(map(int, (polynomial / polynomial[polynomial.degree()]).numer().coeffs()))


@lru_cache(maxsize=4096)
def _root_bounds(coefficients: tuple[int, ...], precision: int) -> list[tuple[Fraction, Fraction]]:
    def exactly(ball: Any) -> Fraction:
        mantissa, exponent = ball.man_exp()
        return int(mantissa) * Fraction(2) ** int(exponent)

    balls = real_root_balls(fmpq_poly(list(coefficients)))
    return [(exactly(ball.lower()), exactly(ball.upper())) for ball in balls]


def _roots(polynomials: Iterable[Any]) -> set[Cut]:
    factors = {_primitive(f) for polynomial in polynomials for f, _ in polynomial.factor()[1]}
    return {Cut(factor, i) for factor in factors for i in range(_count_real_roots(factor))}


def _count_real_roots(coefficients: tuple[int, ...]) -> int:
    return len(next(refined(lambda: _root_bounds(coefficients, ctx.prec))))


def _between(low: Cut, high: Cut) -> Any:
    """Return a rational with a small denominator, strictly between two cuts."""
    pairs = zip(low.enclosures(), high.enclosures(), strict=True)
    left, right = next((a[1], b[0]) for a, b in pairs if a[1] < b[0])
    if left < 0 < right:
        return fmpq(0)
    sign, near, far = (1, left, right) if left >= 0 else (-1, -right, -left)
    scale = 1
    while Fraction(math.floor(near * scale) + 1, scale) >= far:
        scale *= 2
    return fmpq(sign * (math.floor(near * scale) + 1), scale)


def _sign(number: Number) -> int:
    return 0 if number == 0 else 1 if number > 0 else -1


class _SampleIsRootError(Exception):
    pass


class _Sample:
    """Takes signs at one point, and notes where they could change."""

    def __init__(self, point: Any) -> None:
        self.point = point
        self.polynomials: list[Any] = []
        self.known: dict[tuple[str, str], set[int]] = {}

    def signs(self, function: RationalFunction) -> set[int]:
        key = str(function.top), str(function.bottom)
        if key not in self.known:
            polynomials = function.critical_polynomials()
            if any(polynomial(self.point) == 0 for polynomial in polynomials):
                raise _SampleIsRootError
            self.polynomials += polynomials
            self.known[key] = {_sign(function.at(self.point))}
        return self.known[key]


class Stretch(NamedTuple):
    """An interval, with or without its ends, or one point. As a judge it knows all of its signs."""

    low: Cut
    high: Cut
    has_low: bool
    has_high: bool

    @property
    def is_point(self) -> bool:
        return self.low == self.high

    def parts(self) -> list[Stretch]:
        """Return the ends that belong to it and its inside, in order."""
        if self.is_point:
            return [self]
        inside = [self._replace(has_low=False, has_high=False)]
        return [self.low.alone()] * self.has_low + inside + [self.high.alone()] * self.has_high

    def as_set(self) -> Any:
        if self.is_point:
            return sympy.FiniteSet(self.low.expression)
        ends = self.low.expression, self.high.expression
        return sympy.Interval(*ends, not self.has_low, not self.has_high)

    def signs(self, function: RationalFunction) -> set[int]:
        roots = _roots(function.critical_polynomials())
        inner = sorted(root for root in roots if self.low < root < self.high)
        ends = {self.low} if self.has_low else set()
        ends |= {self.high} if self.has_high else set()
        points = [_between(*pair) for pair in pairwise([self.low, *inner, self.high])]
        points += [root.number for root in [*inner, *(ends & roots)]]
        try:
            return {_sign(function.at(point)) for point in points}
        except ZeroDivisionError:
            return {-1, 0, 1}


@dataclass(frozen=True)
class Case[Result]:
    stretch: Stretch
    field: ExactField
    result: Result


def read_interval(interval: Any) -> Stretch:
    """Read a sympy Interval, or a pair (low, high) as an open one."""
    has_low = has_high = False
    if isinstance(interval, sympy.Interval):
        has_low, has_high = not interval.left_open, not interval.right_open
        interval = interval.start, interval.end
    try:
        low, high = interval
    except TypeError, ValueError:
        raise TypeError(f"interval must be a pair (low, high), not {interval!r}.") from None
    numbers = ExactField()
    low, high = (
        Cut.at(
            sympy.sympify(end)
            if end in (math.inf, -math.inf)
            else numbers.export(numbers.number(end, "An end of the interval"))
        )
        for end in (low, high)
    )
    if not low < high:
        raise ValueError(f"interval is empty: {interval}. Give (low, high) with low < high.")
    return Stretch(low, high, has_low, has_high)


def split[Result](
    compute: Callable[[Any], Result], symbol: Any, whole: Stretch, strict: bool = True
) -> Iterator[Case[Result]]:
    """Yield the cases in increasing order. `compute` takes the field to work in."""
    pending: list[Stretch | Case[Result]] = [*reversed(whole.parts())]
    for _ in range(2 * MOST_CASES):
        if not pending:
            return
        item = pending.pop()
        if isinstance(item, Case):
            yield item
        elif item.is_point:
            point = PointField(strict, symbol=symbol, value=item.low.expression)
            yield Case(item, point, _run(compute, point, point.value))
        else:
            pending += reversed(_split_once(compute, FunctionField(symbol, strict), item))
    raise ValueError(
        f"The interval of {symbol} splits into more than {MOST_CASES:,} cases. Narrow it, or use "
        "fewer variables."
    )


def _split_once[Result](
    compute: Callable[[Any], Result], functions: FunctionField, whole: Stretch
) -> list[Stretch | Case[Result]]:
    functions.judge = sample = _Sample(_between(whole.low, whole.high))
    low = high = middle = Cut.at(expression_of(sample.point))
    parts: list[Stretch | Case[Result]] = [middle.alone()]
    try:
        result = _run(compute, functions, middle.expression)
    except _SampleIsRootError:
        pass
    else:
        roots = [root for root in _roots(sample.polynomials) if whole.low < root < whole.high]
        low = max((root for root in roots if root < middle), default=whole.low)
        high = min((root for root in roots if middle < root), default=whole.high)
        functions.judge = stretch = Stretch(low, high, False, False)
        parts = [low.alone()] if low != whole.low else []
        parts.append(Case(stretch, functions, result))
        parts += [high.alone()] if high != whole.high else []
    before = [whole._replace(high=low)] if low != whole.low else []
    return [*before, *parts, *([whole._replace(low=high)] if high != whole.high else [])]


def _run[Result](
    compute: Callable[[Any], Result], numbers: FunctionField | PointField, at: Any
) -> Result:
    try:
        return compute(numbers)
    except ValueError as error:
        raise ValueError(f"At {numbers.symbol} = {at}, inside the interval: {error}") from None
