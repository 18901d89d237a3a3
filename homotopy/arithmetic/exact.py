"""The exact field: FLINT's rationals and `Algebraic` inside, sympy's numbers outside."""

import math
import numbers
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
import sympy
from flint import fmpq

from homotopy.arithmetic.adjoining import (
    LARGEST_DEGREE,
    DegreeError,
    UnsupportedNumberError,
    read_algebraic,
)
from homotopy.arithmetic.algebraic import RATIONALS, Tower, expression_of
from homotopy.arithmetic.kernels import Array, Number
from homotopy.arithmetic.ordered import Ordered
from homotopy.arithmetic.radicals import radical

_SUSPECT_DIGITS = 15
_LARGEST_EXPONENT = 10_000  # of a Decimal, whose digits could otherwise fill the memory


@dataclass(eq=False)
class ExactField:
    """The real algebraic numbers. `tower` holds the problem's own, and grows only as it is read."""

    strict: bool = True  # whether to refuse a float that looks rounded
    tower: Tower = RATIONALS

    exact = True

    @property
    def ordered(self) -> bool:
        """Whether < has an answer."""
        return True

    def number(self, value: Any, name: str) -> Number:
        try:
            return self.read(value)[1]
        except UnsupportedNumberError as error:
            raise ValueError("{} is {}. {}".format(name, *error.args)) from None
        except DegreeError:
            raise refuse_degree(name) from None
        except TypeError:
            raise TypeError(f"{name} must be a real number, not {value!r}.") from None

    def absorb(self, value: Any) -> Number:
        """Read a number, and keep its radicals for those that follow."""
        tower, number = self.read(value)
        self.tower = tower if tower.contains(self.tower) else self.tower
        return number

    def admit(self, value: Any) -> Number:
        """Read one of the problem's own numbers."""
        number = self.absorb(value)
        if self.tower.degree > LARGEST_DEGREE:
            raise DegreeError
        return number

    def read(self, value: Any) -> tuple[Tower, Number]:
        if isinstance(value, (float, Decimal, np.floating)):
            return self.tower, self._read_decimal(value)
        if isinstance(value, (fmpq, Ordered)):
            return self.tower, value
        if isinstance(value, (numbers.Integral, np.bool_)):
            return self.tower, fmpq(int(value))
        if isinstance(value, numbers.Rational):
            return self.tower, fmpq(int(value.numerator), int(value.denominator))
        if not isinstance(value, sympy.Expr):
            raise TypeError
        if value.has(sympy.nan, sympy.oo, -sympy.oo, sympy.zoo):
            raise UnsupportedNumberError(f"not finite ({value})", "Give a finite number.")
        decimals = {
            f: expression_of(self._read_decimal(_shortest(f))) for f in value.atoms(sympy.Float)
        }
        return self.read_expression(value.xreplace(decimals))

    def read_expression(self, expression: Any) -> tuple[Tower, Number]:
        if expression.free_symbols:
            raise UnsupportedNumberError(
                f"an expression with a symbol ({expression})",
                "Substitute a number, or use regimes to cover an interval of one symbol.",
            )
        return read_algebraic(expression, self.tower)

    def _read_decimal(self, value: Any) -> Number:
        decimal = Decimal(str(value))
        if decimal.is_nan():
            raise UnsupportedNumberError("a missing value (NaN)", "Give a real number.")
        if decimal.is_infinite():
            raise UnsupportedNumberError(f"an infinite value ({value})", "Give a finite number.")
        if abs(decimal.adjusted()) > _LARGEST_EXPONENT:
            raise UnsupportedNumberError(f"a value out of range ({value})", "Rescale it.")
        if self.strict and not isinstance(value, Decimal) and _digits(decimal) >= _SUSPECT_DIGITS:
            raise UnsupportedNumberError(
                f"a float that looks rounded ({value}) among exact numbers",
                "Write it as a Fraction or sympy number, or pass exact=True to take these digits "
                "as they stand, or exact=False to compute in floats.",
            )
        return fmpq(*decimal.as_integer_ratio())

    def root(self, square: Number) -> Number:
        """Return the square root of one of the problem's own numbers."""
        return self.admit(radical(self.export(square)))

    def zeros(self, shape: int | tuple[int, ...]) -> Array:
        return np.full(shape, fmpq(0), object)

    def export(self, value: Number) -> Any:
        if isinstance(value, float) and math.isinf(value):
            return sympy.oo if value > 0 else -sympy.oo
        return expression_of(value)

    def export_array(self, values: Array) -> Array:
        values = np.asarray(values)
        exported: Array = np.fromiter(map(self.export, values.flat), object, values.size)
        exported = exported.reshape(values.shape)
        exported.flags.writeable = False
        return exported


def _digits(decimal: Decimal) -> int:
    return len("".join(map(str, decimal.as_tuple().digits)).strip("0"))


def _shortest(number: Any) -> Any:
    """Return a sympy Float as the float that it holds, or with all its digits if it has more."""
    return float(number) if number == sympy.Float(float(number)) else Decimal(str(number))


def refuse_degree(name: str) -> ValueError:
    return ValueError(
        f"The radicals of {name} take the problem's number field past degree {LARGEST_DEGREE}, "
        "which is six independent square roots. Use fewer of them, or pass exact=False."
    )
