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
from functools import lru_cache
from itertools import count, product
from typing import Any, TypeAlias

import flint
import numpy as np
import sympy
from flint import arb, fmpq, fmpq_mat, fmpq_mpoly_ctx, fmpq_poly

from homotopy.arithmetic.kernels import Number
from homotopy.arithmetic.ordered import RATIONAL_TYPES, Comparison, Ordered
from homotopy.lazy import lazy

Polynomial: TypeAlias = Any  # an element of RING

LARGEST_DEGREE = 64  # of a problem's field
_LARGEST_TOWER = 256  # leaves room for a lambda from outside that field
_HEIGHT = 9
# Later generators come first, so that each relation leads with its own. The last is a free symbol.
RING = fmpq_mpoly_ctx.get((*(f"g{i}" for i in range(_HEIGHT)), "symbol"), "lex")
SYMBOL = _HEIGHT
_PRECISION = threading.RLock()  # FLINT's working precision is global
_rational = getattr(sympy.Rational, "from_coprime_ints", sympy.Rational)


class UnsupportedNumberError(ValueError):
    """Its arguments are what the number is, and the remedy."""


class ComplexNumberError(UnsupportedNumberError):
    """Set apart, since for an entry of the data there is a better remedy."""


class DegreeError(ValueError):
    """A tower would outgrow its limit."""


@dataclass(frozen=True, eq=False)
class Tower:
    """Q with generators adjoined one after another. `parent` lacks the last."""

    generators: tuple[Any, ...] = ()  # as sympy writes them
    parent: Any = None
    relation: Polynomial = None  # monic in the last generator
    enclose: Any = None  # returns a ball around the last generator, at the working precision

    def __reduce__(self) -> tuple[Any, ...]:
        return _tower_of, (self.generators,)

    @property
    def place(self) -> int:
        """The last generator's index in RING."""
        return _HEIGHT - len(self.generators)

    @lazy
    def levels(self) -> tuple["Tower", ...]:
        """This tower and those under it, down to the first above Q."""
        return (self, *self.parent.levels) if self.parent else ()

    @lazy
    def step(self) -> int:
        """The degree over the parent."""
        return int(self.relation.degrees()[self.place])

    @lazy
    def degree(self) -> int:
        return math.prod(level.step for level in self.levels)

    @lazy
    def basis(self) -> list[tuple[int, ...]]:
        """The exponents of the monomials that span the field over Q."""
        ranges = (range(level.step) for level in self.levels)
        return [(0,) * self.place + powers + (0,) for powers in product(*ranges)]

    def contains(self, other: "Tower") -> bool:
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
        tower, number = read_algebraic(expression_of(other), self.tower)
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


def _tower_of(generators: tuple[Any, ...]) -> Tower:
    tower = RATIONALS
    for generator in generators:
        tower, _ = read_algebraic(generator, tower)
    return tower


def _algebraic_of(tower: Tower, terms: dict[Any, Any]) -> Algebraic:
    return Algebraic(tower, RING.from_dict(terms))


def read_algebraic(expression: Any, tower: Tower) -> tuple[Tower, Number]:
    """Read a sympy number, adjoining to the tower whatever it lacks."""
    return evaluate(expression, tower, adjoin)


def evaluate(
    expression: Any, tower: Tower, read_leaf: Callable[[Any, Tower], tuple[Tower, Number]]
) -> tuple[Tower, Number]:
    """Carry out the field operations in a sympy expression. `read_leaf` reads everything else."""
    if expression.is_Rational:
        return tower, fmpq(int(expression.p), int(expression.q))
    if expression.is_Add or expression.is_Mul or isinstance(expression, sympy.Abs):
        values = []
        for argument in expression.args:
            tower, value = evaluate(argument, tower, read_leaf)
            values.append(value)
        if isinstance(expression, sympy.Abs):
            return tower, abs(values[0])
        return tower, sum(values) if expression.is_Add else math.prod(values)
    if expression.is_Pow and expression.exp.is_Rational:
        base, exponent = expression.args
        if exponent.q == 1:
            tower, value = evaluate(base, tower, read_leaf)
        else:
            tower, value = read_leaf(
                sympy.Pow(base, _rational(1, exponent.q), evaluate=False), tower
            )
        if exponent.p < 0 and value == 0:
            raise UnsupportedNumberError("a division by zero", "Correct the expression.")
        return tower, value ** int(exponent.p)
    return read_leaf(expression, tower)


@lru_cache(maxsize=1024)
def adjoin(generator: Any, tower: Tower) -> tuple[Tower, Number]:
    """Return a tower that holds a root, or another number that is no sum or product."""
    for level in tower.levels:
        if level.generators[-1] == generator:
            return tower, Algebraic(tower, RING.gen(level.place))
    if generator.is_Pow and generator.exp.is_Rational:
        tower, radicand = read_algebraic(generator.base, tower)
        if radicand < 0:
            raise ComplexNumberError(f"a complex value ({generator})", "Pass real numbers.")
        order, under, base = int(generator.exp.q), tower, polynomial_of(radicand)
        known = _monomial_root(tower, radicand, order) if isinstance(radicand, fmpq) else None
        if known is not None:
            return tower, known
        _require_room(tower, order)
        relation = RING.gen(tower.place - 1) ** order - base

        def enclose() -> Any:
            return under.ball(base).root(order)
    else:
        minimal, index = isolate(generator)
        _require_room(tower, minimal.degree())
        relation = _substitute(minimal / minimal[minimal.degree()], RING.gen(tower.place - 1))

        def enclose() -> Any:
            return real_root_balls(minimal)[index]

    generators = (*tower.generators, generator)
    relation = _minimal_relation(Tower(generators, tower, relation, enclose))
    higher = Tower(generators, tower, relation, enclose)
    clear_float_flags()
    if higher.step == 1:
        return tower, tower.number(RING.gen(higher.place) - relation)
    return higher, Algebraic(higher, RING.gen(higher.place))


def _monomial_root(tower: Tower, radicand: Any, order: int) -> Number | None:
    """Seek a root among the multiples of products of generators, as sympy writes sqrt(6)."""
    for monomial, power in _rational_powers(tower, order):
        ratio = abs(radicand / power)
        root = fmpq(ratio.p.root(order), ratio.q.root(order))
        if root**order == ratio:
            return abs(tower.number(monomial * root))
    return None


@lru_cache(maxsize=64)
def _rational_powers(tower: Tower, order: int) -> list[tuple[Polynomial, Any]]:
    _require_room(RATIONALS, order)
    monomials = (RING.from_dict({powers: 1}) for powers in tower.basis)
    powers = ((monomial, tower.reduce(monomial**order)) for monomial in monomials)
    return [(monomial, tower.number(power)) for monomial, power in powers if power.is_constant()]


def _require_room(tower: Tower, degree: int) -> None:
    if tower.degree * degree > _LARGEST_TOWER:
        raise DegreeError


def real_root_balls(polynomial: Any) -> list[Any]:
    """Return disjoint balls around the real roots of an `fmpq_poly`, in increasing order."""
    roots = [root.real for root, _ in polynomial.complex_roots() if root.imag.is_zero()]
    return sorted(roots, key=lambda ball: ball.mid())


def isolate(number: Any) -> tuple[Any, int]:
    """Return the minimal polynomial of a sympy number, and its place among the real roots."""
    if number.is_extended_real is False:
        raise ComplexNumberError(f"a complex value ({number})", "Pass real numbers.")
    try:
        is_root = isinstance(number, sympy.CRootOf)
        minimal = number.poly if is_root else sympy.minimal_polynomial(number, polys=True)
        polynomial = fmpq_poly([int(c) for c in reversed(minimal.all_coeffs())])
        _require_room(RATIONALS, polynomial.degree())
        if is_root:
            return polynomial, int(number.index)
        for digits, balls in zip(
            (30, 300, 3000), refined(lambda: real_root_balls(polynomial)), strict=False
        ):
            near = arb(str(number.evalf(digits + 5, strict=True))) * arb(1, f"1e-{digits}")
            places = [i for i, ball in enumerate(balls) if ball.overlaps(near)]
            if len(places) == 1:
                return polynomial, places[0]
    except DegreeError:
        raise
    except (sympy.BasePolynomialError, NotImplementedError, ArithmeticError, ValueError):
        pass
    raise UnsupportedNumberError(
        f"{number}, which is not known to be a real algebraic number",
        "Exact mode takes rationals, radicals and real roots of polynomials. Replace it with a "
        "rational, or pass exact=False.",
    )


def _substitute(polynomial: Any, value: Polynomial, tower: Tower = RATIONALS) -> Polynomial:
    result = RING.constant(0)
    for coefficient in reversed(polynomial.coeffs()):
        result = tower.reduce(result * value + coefficient)
    return result


def _minimal_relation(trial: Tower) -> Polynomial:
    """Return the factor of a squarefree relation that the generator satisfies (Trager's method)."""
    for shift in count(1):
        element = sum(RING.gen(level.place) * shift**i for i, level in enumerate(trial.levels))
        _, factors = _characteristic(trial, element).factor()
        if all(multiplicity == 1 for _, multiplicity in factors):
            break
    if len(factors) == 1:
        return trial.relation

    def vanishing() -> list[Any]:
        value = trial.ball(element)
        return [f for f, _ in factors if not abs(flint.arb_poly(f.coeffs())(value)) > 0]

    [factor] = next(found for found in refined(vanishing) if len(found) == 1)
    relation, rest, parent = trial.relation, _substitute(factor, element, trial), trial.parent
    while rest:  # Euclid's algorithm over the parent
        leading = rest // RING.gen(trial.place) ** rest.degrees()[trial.place]
        cofactor, norm = parent.rationalise(leading)
        monic = parent.reduce(rest * cofactor) / norm
        relation, rest = monic, parent.reduce(relation % monic)
    return relation


def _characteristic(tower: Tower, element: Polynomial) -> Any:
    """Return the characteristic polynomial, over Q, of multiplication by an element."""
    basis = tower.basis
    places = {powers: i for i, powers in enumerate(basis)}
    matrix = fmpq_mat(len(basis), len(basis))
    for row, powers in enumerate(basis):
        for term, coefficient in tower.reduce(element * RING.from_dict({powers: 1})).terms():
            matrix[row, places[tuple(map(int, term))]] = coefficient
    return matrix.charpoly()
