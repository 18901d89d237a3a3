"""Exact square roots of numbers too long to factor."""

from typing import Any

import sympy

from homotopy.arithmetic.fields import longest_integer

_LARGEST_FACTORED = 10**30  # taking squares out of longer numbers makes no root readable


class _KeptSum(sympy.Add):  # type: ignore[misc]
    """A sum that is not carried out, even when it is unpickled."""

    def __getnewargs_ex__(self) -> tuple[tuple[Any, ...], dict[str, bool]]:
        return self.args, {"evaluate": False}


def radical(radicand: Any) -> Any:
    """sympy factors a rational or a product under a root whenever it meets one, but not a sum."""
    if longest_integer(radicand) > _LARGEST_FACTORED and not radicand.is_Add:
        radicand = _KeptSum(radicand - 1, 1, evaluate=False)
    return sympy.sqrt(radicand)
