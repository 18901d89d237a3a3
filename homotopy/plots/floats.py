"""Exported numbers as floats, for figures."""

from typing import Any

import numpy as np

from homotopy.arithmetic.fields import Field
from homotopy.arithmetic.kernels import Array, Number

_HEADROOM = 1.06  # above lambda_max, so that the first event stands clear of the frame
_TAIL = 0.15  # the share of a linear axis that is too little for most of the breakpoints


def as_floats(numbers: Any) -> Array:
    try:
        return np.array(numbers, float)
    except TypeError:
        raise ValueError(
            "A figure needs numbers, but this result depends on a symbol. Compute it for one "
            "value of the symbol."
        ) from None


def floats_from(field: Field, numbers: Any) -> Array:
    return as_floats(field.export_array(np.asarray(numbers)))


def rounded_into(field: Field, lam: float) -> Number:
    """Read a figure's lambda. An exact field takes it to 12 digits, which it will not refuse."""
    return field.number(float(f"{lam:.12g}") if field.exact else lam, "lam")


def resampled(lams: Array, given: Array, columns: Array) -> Array:
    rows = [np.interp(lams, given[::-1], column[::-1]) for column in columns.T]
    return np.array(rows).reshape(len(rows), len(lams)).T


def axis_for(breakpoints: Array) -> str:
    """Prefer "lambda", on which a path is straight, unless most of it happens at the very end."""
    first, end = breakpoints[0], breakpoints[-1]
    crowded = breakpoints[:-1] - end < _TAIL * (first - end)
    return "log" if 2 * crowded.sum() > len(crowded) else "lambda"


def lambda_span(breakpoints: Array, axis: str) -> tuple[float, float]:
    """Return the first and last lambda to draw. On a log axis, 0 gives way to a small lambda."""
    first, end = breakpoints[0], breakpoints[-1]
    if first == 0:
        return 1.0, 0.01 if axis == "log" else 0.0
    if axis != "log":
        return first * (1 if axis == "l1" else _HEADROOM), end
    end = end or breakpoints[-2] / 10
    return first * max((first / end) ** (_HEADROOM - 1), _HEADROOM), end
