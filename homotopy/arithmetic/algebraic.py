"""Real algebraic numbers, as polynomials in the generators of a tower of fields over Q.

Each generator has its minimal polynomial over those before it, so a reduced polynomial is zero
just if the number is. Any other sign is settled by interval arithmetic, with as many bits as it
takes. A number that turns out rational becomes an `fmpq` again.
"""

import math
import operator
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import count, product
from typing import Any

import flint
import numpy as np
import sympy
from flint import arb, fmpq, fmpq_mpoly_ctx

from homotopy.arithmetic.kernels import Number
from homotopy.arithmetic.ordered import RATIONAL_TYPES, Comparison, Ordered

type Polynomial = Any  # an element of RING

_HEIGHT = 9
# Later generators come first, so that each relation leads with its own. The last is a free symbol.
RING = fmpq_mpoly_ctx.get((*(f"g{i}" for i in range(_HEIGHT)), "symbol"), "lex")
SYMBOL = _HEIGHT
_PRECISION = threading.RLock()  # FLINT's working precision is global
_rational = getattr(sympy.Rational, "from_coprime_ints", sympy.Rational)


@dataclass(frozen=True, eq=False)
class Tower:
    """Q with generators adjoined one after another. `parent` lacks the last."""

    generators: tuple[Any, ...] = ()  # as sympy writes them
    parent: Any = None
    relation: Polynomial = None  # monic in the last generator
    enclose: Any = None  # returns a ball around the last generator, at the working precision
    read: Any = None  # `read_algebraic`, which built it and can build on it

    def __reduce__(self) -> tuple[Any, ...]:
        return _tower_of, (self.generators, self.read)

    @property
    def place(self) -> int:
        """The last generator's index in RING."""
        return _HEIGHT - len(self.generators)

    @cached_property
    def levels(self) -> tuple[Tower, ...]:
        """This tower and those under it, down to the first above Q."""
        return (self, *self.parent.levels) if self.parent else ()

    @cached_property
    def step(self) -> int:
        """The degree over the parent."""
        return int(self.relation.degrees()[self.place])

    @cached_property
    def degree(self) -> int:
        return math.prod(level.step for level in self.levels)

    @cached_property
    def basis(self) -> list[tuple[int, ...]]:
        """The exponents of the monomials that span the field over Q."""
        ranges = (range(level.step) for level in self.levels)
        return [(0,) * self.place + powers + (0,) for powers in product(*ranges)]

    def contains(self, other: Tower) -> bool:
        return self is other or self.generators[: len(other.generators)] == other.generators

    def reduce(self, polynomial: Polynomial) -> Polynomial:
        for level in self.levels:
            polynomial %= level.relation
        return polynomial

    def number(self, reduced: Polynomial) -> Number:
        if reduced.is_constant():
            return reduced.leading_coefficient() if reduced else fmpq(0)
        return Algebraic(self, reduced)

    def rationalise(self, polynomial: Polynomial) -> tuple[Polynomial, Polynomial]:
        """Return a cofactor, and its product with the polynomial, which has no generator left."""
        cofactor = RING.constant(1)
        for level in self.levels:
            if polynomial.degrees()[level.place] > 0:
                adjugate = RING.constant(1)
                for k in range(1, level.step):  # Faddeev and LeVerrier
                    power = level.reduce(polynomial * adjugate)
                    adjugate = power - level.trace(power) / k
                polynomial = level.reduce(polynomial * adjugate)
                cofactor = self.reduce(cofactor * adjugate)
        return cofactor, polynomial

    def trace(self, polynomial: Polynomial) -> Polynomial:
        """Return the trace down to the parent: the top coefficient of polynomial * relation'."""
        product = self.reduce(polynomial * self.relation.derivative(self.place))
        return product // RING.gen(self.place) ** (self.step - 1)

    def ball(self, polynomial: Polynomial) -> Any:
        """Enclose a polynomial's value, at the working precision."""
        balls = _generator_balls(self, flint.ctx.prec)
        total = arb(0)
        for powers, coefficient in polynomial.terms():
            factors = zip(balls, powers[self.place :], strict=False)
            total += math.prod((b**e for b, e in factors if e), start=arb(coefficient))
        return total

    def expression(self, polynomial: Polynomial, symbol: Any = None) -> Any:
        bases = (*reversed(self.generators), symbol)
        terms = []
        for powers, coefficient in polynomial.terms():
            factors = (b ** int(e) for b, e in zip(bases, powers[self.place :], strict=True) if e)
            terms.append(sympy.Mul(expression_of(coefficient), *factors))
        return sympy.Add(*terms)


RATIONALS = Tower()


class Algebraic(Ordered):
    """An irrational number. It mixes with rationals, and with the numbers of any other tower."""

    __slots__ = ("polynomial", "tower")

    def __init__(self, tower: Tower, polynomial: Polynomial) -> None:
        self.tower, self.polynomial = tower, polynomial

    def __reduce__(self) -> tuple[Any, ...]:
        return _algebraic_of, (self.tower, self.polynomial.to_dict())

    def _beside(self, other: Any) -> tuple[Tower, Any]:
        """Return a tower for both numbers, and the other as a polynomial of it, or None."""
        if not isinstance(other, Algebraic):
            return self.tower, polynomial_of(other) if isinstance(other, RATIONAL_TYPES) else None
        if self.tower.contains(other.tower):
            return self.tower, other.polynomial
        if other.tower.contains(self.tower):
            return other.tower, other.polynomial
        tower, number = self.tower.read(expression_of(other), self.tower)
        return tower, polynomial_of(number)

    def __add__(self, other: Any) -> Number:
        tower, term = self._beside(other)
        return NotImplemented if term is None else tower.number(self.polynomial + term)

    def __mul__(self, other: Any) -> Number:
        tower, factor = self._beside(other)
        if factor is None:
            return NotImplemented
        product = self.polynomial * factor
        return tower.number(product if factor.is_constant() else tower.reduce(product))

    def inverse(self) -> Number:
        cofactor, norm = self.tower.rationalise(self.polynomial)
        return Algebraic(self.tower, cofactor / norm)

    def _accurately(self, bits: int) -> Any:
        balls = refined(lambda: self.tower.ball(self.polynomial))
        return next(ball for ball in balls if ball.rel_accuracy_bits() >= bits)

    def decide(self, test: Comparison) -> bool:
        return test(1 if self._accurately(4) > 0 else -1, 0)

    def __eq__(self, other: object) -> Any:
        if isinstance(other, Algebraic):
            return bool(self.polynomial == self._beside(other)[1])
        return False if isinstance(other, RATIONAL_TYPES) else NotImplemented

    def __float__(self) -> float:
        return float(self._accurately(64))

    def __hash__(self) -> int:
        return hash(float(self))

    def __repr__(self) -> str:
        return str(expression_of(self))


def polynomial_of(number: Number) -> Polynomial:
    if isinstance(number, Algebraic):
        return number.polynomial
    return RING.constant(number if isinstance(number, fmpq) else int(number))


def expression_of(number: Number) -> Any:
    """Return a rational or algebraic number as sympy's."""
    if isinstance(number, fmpq):
        top, bottom = int(number.p), int(number.q)
        return sympy.Integer(top) if bottom == 1 else _rational(top, bottom)
    if isinstance(number, Algebraic):
        return number.tower.expression(number.polynomial)
    return sympy.Integer(operator.index(number))


def clear_float_flags() -> None:
    """FLINT's first guesses may overflow, which numpy would report from a loop over objects."""
    np.add(0.0, 0.0)


def refined(enclose: Callable[[], Any]) -> Iterator[Any]:
    """Yield the results of a computation with balls, at ever higher precision."""
    for doublings in count():
        with _PRECISION:
            before, flint.ctx.prec = flint.ctx.prec, 128 << doublings
            try:
                result = enclose()
            finally:
                flint.ctx.prec = before
        clear_float_flags()
        yield result


@lru_cache(maxsize=256)
def _generator_balls(tower: Tower, precision: int) -> tuple[Any, ...]:
    return (tower.enclose(), *_generator_balls(tower.parent, precision)) if tower.parent else ()


def _tower_of(generators: tuple[Any, ...], read: Any) -> Tower:
    tower = RATIONALS
    for generator in generators:
        tower, _ = read(generator, tower)
    return tower


def _algebraic_of(tower: Tower, terms: dict[Any, Any]) -> Algebraic:
    return Algebraic(tower, RING.from_dict(terms))
