"""Numbers and lists of names as short strings, for results and for error messages alike."""

from collections.abc import Sequence
from typing import Any

from homotopy.arithmetic.fields import longest_integer

_MOST_NAMES = 6
_LONGEST_NUMBER = 24
_LARGEST_PRINTED = 10**_LONGEST_NUMBER
_LARGEST_IN_FORMULA = 10**640  # Python may be set to write no more digits than this


class Figures(str):
    """Numbers that are already written out. It holds no user's text, so they can be typeset."""

    __slots__ = ()


def number_text(number: Any) -> str:
    """Write a number. An exact one can have hundreds of digits, and is then rounded, after a ~.

    >>> from fractions import Fraction
    >>> number_text(2 / 3), number_text(Fraction(2, 3)), number_text(Fraction(2, 3) ** 40)
    ('0.666667', '2/3', '~9.04377e-08')
    """
    if isinstance(number, float):
        return f"{number + 0.0:.6g}"
    formula = bool(getattr(number, "free_symbols", None))
    if longest_integer(number) < (_LARGEST_IN_FORMULA if formula else _LARGEST_PRINTED):
        text = str(number)
        if len(text) <= _LONGEST_NUMBER or formula:
            return text
    if formula:
        return f"~{number.evalf(6)!s}"
    if not hasattr(number, "evalf"):
        return f"~{float(number):.6g}"
    rounded = number.evalf(15)  # it may lie outside the range of floats
    return f"~{float(rounded):.6g}" if 1e-300 < abs(rounded) < 1e300 else f"~{rounded.evalf(6)!s}"


def printable(name: str) -> str:
    """Spell out any character, such as a newline, that would break a layout."""
    return name if name.isprintable() else repr(name)[1:-1]


def elided(items: Sequence[str]) -> str:
    more = len(items) - _MOST_NAMES
    return ", ".join(items if more < 2 else [*items[:_MOST_NAMES], f"and {more} more"])


def set_text(names: Sequence[str]) -> str:
    return "{" + elided(names) + "}"
