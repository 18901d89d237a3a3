"""The interface between a problem's number type and the numbers that users give and get."""

import decimal
import math
from contextlib import AbstractContextManager
from typing import Any, Protocol

import numpy as np
lazy import sympy

from homotopy.arithmetic.kernels import Array, Number


class Field(Protocol):
    """Arrays of a field's numbers support + - * / @ and comparisons, among them and with ints."""

    @property
    def exact(self) -> bool: ...

    def number(self, value: Any, name: str) -> Number:
        """Read a user's scalar, such as a lambda. `name` is for the error message."""

    def zeros(self, shape: int | tuple[int, ...]) -> Array: ...

    def export(self, value: Number) -> Any:
        """Return a number as users should see it."""

    def export_array(self, values: Array) -> Array:
        """Return a read-only array of exported numbers."""


class Floats:
    """float64."""

    exact = False

    def number(self, value: Any, name: str) -> float:
        try:
            if isinstance(value, (str, bytes, complex)):
                raise TypeError
            number = float(value)
        except TypeError, ValueError:
            raise TypeError(f"{name} must be a real number, not {value!r}.") from None
        if math.isnan(number):
            raise ValueError(f"{name} is NaN. Give a real number.")
        return number

    def zeros(self, shape: int | tuple[int, ...]) -> Array:
        return np.zeros(shape)

    def export(self, value: Number) -> float:
        return float(value) + 0.0  # adding zero turns -0.0 into 0.0

    def export_array(self, values: Array) -> Array:
        view = values.view()
        view.setflags(write=False)
        return view


FLOATS = Floats()


def signs_of(coefs: Array) -> Array:
    return np.asarray((coefs > 0).astype(int) - (coefs < 0))


def longest_integer(number: Any) -> int:
    """Return the largest numerator or denominator in a number, or anywhere in a sympy formula."""
    parts = number.atoms() if hasattr(number, "atoms") else [number]
    sizes = (getattr(part, name, 0) for part in parts for name in ("numerator", "denominator"))
    return int(max(map(abs, sizes)))


def decimal_digits(digits: int) -> AbstractContextManager[decimal.Context]:
    """Compute with decimals of this precision, whatever the user has set, and with no traps."""
    # Every field is given, since one that is not comes from the user's `DefaultContext`.
    exponents = decimal.MIN_EMIN, decimal.MAX_EMAX
    context = decimal.Context(digits, decimal.ROUND_HALF_EVEN, *exponents, 1, 0, [], [])
    return decimal.localcontext(context)


def functions_for(field: Field) -> Any:
    """Return the module that has sqrt and log for exported numbers."""
    if not field.exact:
        return math
    return sympy
