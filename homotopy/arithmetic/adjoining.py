"""Read sympy's numbers, and build the towers that hold them, one generator at a time."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from itertools import count
from typing import Any

import flint
import sympy
from flint import arb, fmpq, fmpq_mat, fmpq_poly

from homotopy.arithmetic.algebraic import (
    RATIONALS,
    RING,
    Algebraic,
    Polynomial,
    Tower,
    clear_float_flags,
    polynomial_of,
    refined,
)
from homotopy.arithmetic.kernels import Number

LARGEST_DEGREE = 64  # of a problem's field
_LARGEST_TOWER = 256  # leaves room for a lambda from outside that field


class UnsupportedNumberError(ValueError):
    """Its arguments are what the number is, and the remedy."""


class ComplexNumberError(UnsupportedNumberError):
    """Set apart, since for an entry of the data there is a better remedy."""


class DegreeError(ValueError):
    """A tower would outgrow its limit."""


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
                sympy.Pow(base, sympy.S.One / exponent.q, evaluate=False), tower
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

    trial = Tower((*tower.generators, generator), tower, relation, enclose, read_algebraic)
    higher = replace(trial, relation=_minimal_relation(trial))
    clear_float_flags()
    if higher.step == 1:
        return tower, tower.number(RING.gen(higher.place) - higher.relation)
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
    except sympy.BasePolynomialError, NotImplementedError, ArithmeticError, ValueError:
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
