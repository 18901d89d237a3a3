"""Rational functions of one symbol, with real algebraic coefficients."""

import math
import operator
from dataclasses import dataclass
from functools import reduce
from typing import Any, Protocol

import sympy
from flint import fmpq_poly

from homotopy.arithmetic.adjoining import UnsupportedNumberError, adjoin, evaluate
from homotopy.arithmetic.algebraic import (
    RATIONALS,
    RING,
    SYMBOL,
    Algebraic,
    Polynomial,
    Tower,
    clear_float_flags,
    expression_of,
    polynomial_of,
)
from homotopy.arithmetic.exact import ExactField
from homotopy.arithmetic.kernels import Number
from homotopy.arithmetic.ordered import RATIONAL_TYPES, Comparison, Ordered

HIGHEST_POWER = 16  # of the symbol, in a problem's own numbers
_ONE = RING.constant(1)


class Judge(Protocol):
    """Knows where the symbol lies."""

    def signs(self, function: RationalFunction) -> set[int]:
        """Return the signs that a function takes there."""


@dataclass(eq=False, init=False)
class FunctionField(ExactField):
    """Without a judge, `==` says whether two functions are identical, and `<` has no answer."""

    symbol: Any = None
    judge: Judge | None = None

    def __init__(self, symbol: Any, strict: bool = True, judge: Judge | None = None) -> None:
        self.symbol, self.strict, self.judge, self.tower = symbol, strict, judge, RATIONALS

    @property
    def ordered(self) -> bool:
        return self.judge is not None

    def admit(self, value: Any) -> Number:
        for power in value.atoms(sympy.Pow) if isinstance(value, sympy.Expr) else ():
            if power.has(self.symbol) and power.exp.is_Integer and abs(power.exp) > HIGHEST_POWER:
                raise UnsupportedNumberError(
                    f"a power above {HIGHEST_POWER} ({power})", "Make that power the symbol."
                )
        return super().admit(value)

    def read_expression(self, expression: Any) -> tuple[Tower, Number]:
        number = evaluate(expression, self.tower, self._read_leaf)[1]
        return self.tower, number

    def _read_leaf(self, leaf: Any, _: Tower) -> tuple[Tower, Number]:
        if leaf == self.symbol:
            return self.tower, RationalFunction(self, RING.gen(SYMBOL), _ONE)
        if leaf.free_symbols - {self.symbol}:
            raise UnsupportedNumberError(
                f"another symbol than {self.symbol} ({leaf})", "Substitute a number for it."
            )
        if leaf.free_symbols:
            raise UnsupportedNumberError(
                f"{leaf}, which is not a rational function of {self.symbol}",
                "Change the symbol so that it is, or pass a Gram whose entries are.",
            )
        self.tower, number = adjoin(leaf, self.tower)
        return self.tower, number

    def root(self, square: Number) -> Number:
        if isinstance(square, RationalFunction):
            constant, factors = (square.top * square.bottom).factor_squarefree()
            if constant > 0 and not any(power % 2 for _, power in factors):
                top = math.prod(factor ** (power // 2) for factor, power in factors)
                return abs(self.quotient(top, square.bottom)) * super().root(constant)
        return super().root(square)

    def parts(self, number: Any) -> tuple[Polynomial, Polynomial] | None:
        """Return a numerator and a denominator, or None for what is no number."""
        if isinstance(number, RationalFunction):
            return number.top, number.bottom
        if isinstance(number, Algebraic) and not self.tower.contains(number.tower):
            number = self.admit(expression_of(number))
        known = isinstance(number, (Algebraic, *RATIONAL_TYPES))
        return (polynomial_of(number), _ONE) if known else None

    def quotient(self, top: Polynomial, bottom: Polynomial) -> Number:
        common = top.gcd(bottom) * bottom.leading_coefficient()
        top, bottom = top / common, bottom / common
        if bottom.is_one() and top.degrees()[SYMBOL] <= 0:
            return self.tower.number(top)
        return RationalFunction(self, top, bottom)

    def export(self, value: Number) -> Any:
        if not isinstance(value, RationalFunction):
            return super().export(value)
        (above, tops), (below, bottoms) = value.top.factor(), value.bottom.factor()
        powers = [*tops, *((factor, -power) for factor, power in bottoms)]
        factors = (self.tower.expression(f, self.symbol) ** int(power) for f, power in powers)
        return sympy.Mul(expression_of(above / below), *factors)


class RationalFunction(Ordered):
    """A function that is not constant, in lowest terms. `bottom` is monic, with no generator."""

    __slots__ = ("bottom", "field", "top")

    def __init__(self, field: FunctionField, top: Polynomial, bottom: Polynomial) -> None:
        self.field, self.top, self.bottom = field, top, bottom

    def __reduce__(self) -> tuple[Any, ...]:
        return _function_of, (self.field, self.top.to_dict(), self.bottom.to_dict())

    def __add__(self, other: Any) -> Number:
        parts = self.field.parts(other)
        if parts is None:
            return NotImplemented
        top, bottom = parts
        if not top:
            return self
        return self.field.quotient(self.top * bottom + top * self.bottom, self.bottom * bottom)

    def __mul__(self, other: Any) -> Number:
        parts = self.field.parts(other)
        if parts is None:
            return NotImplemented
        top = self.field.tower.reduce(self.top * parts[0])
        return self.field.quotient(top, self.bottom * parts[1])

    def inverse(self) -> Number:
        self.decide(operator.ne)  # so that the judge hears of the new poles
        cofactor, norm = self.field.tower.rationalise(self.top)
        return self.field.quotient(cofactor * self.bottom, norm)

    def decide(self, test: Comparison) -> bool:
        judge = self.field.judge
        verdicts = {test(sign, 0) for sign in (judge.signs(self) if judge else (-1, 1))}
        clear_float_flags()
        if len(verdicts) > 1:
            raise ValueError(
                f"The answer depends on the sign of {self}, and so on {self.field.symbol}. "
                "Substitute a number for the symbol, or narrow its interval."
            )
        return verdicts.pop()

    def __eq__(self, other: object) -> Any:
        return self._compare(other, operator.eq)

    def __bool__(self) -> bool:
        return self.decide(operator.ne)

    def __repr__(self) -> str:
        return str(self.field.export(self))

    def critical_polynomials(self) -> list[Any]:
        """Return polynomials over Q whose roots include the zeros and the poles."""
        norm = self.field.tower.rationalise(self.top)[1]
        return [fmpq_poly(_coefficients(RATIONALS, part)) for part in (norm, self.bottom)]

    def at(self, point: Number) -> Number:
        """Return the value at a number. At a pole, raise ZeroDivisionError."""
        parts = (_coefficients(self.field.tower, part) for part in (self.top, self.bottom))
        top, bottom = (reduce(lambda total, c: total * point + c, part[::-1]) for part in parts)
        return top / bottom


def _coefficients(tower: Tower, polynomial: Polynomial) -> list[Number]:
    """Return the coefficients of the symbol's powers, from the constant up."""
    coefficients = []
    while polynomial:
        polynomial, constant = divmod(polynomial, RING.gen(SYMBOL))
        coefficients.append(tower.number(constant))
    return coefficients


def _function_of(field: FunctionField, top: Any, bottom: Any) -> RationalFunction:
    return RationalFunction(field, RING.from_dict(top), RING.from_dict(bottom))


@dataclass(eq=False)
class PointField(ExactField):
    """The exact field, in which a symbol is read as a given number."""

    symbol: Any = None
    value: Any = None  # a sympy number

    def read_expression(self, expression: Any) -> tuple[Tower, Number]:
        def read_leaf(leaf: Any, tower: Tower) -> tuple[Tower, Number]:
            if leaf == self.symbol:
                return evaluate(self.value, tower, adjoin)
            return adjoin(leaf, tower)

        if expression.free_symbols - {self.symbol}:
            return super().read_expression(expression)
        return evaluate(expression, self.tower, read_leaf)
