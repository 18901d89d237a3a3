"""Columns of small whole numbers, whose products need no big-number arithmetic."""

from functools import cached_property
from typing import Any

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.engine.columns import Columns
lazy from homotopy.arithmetic.matrices import rationals


class WholeColumns(Columns):
    """`floats` holds the numbers without rounding. As rationals they are made on first use."""

    floats: Array

    def __init__(self, floats: Array) -> None:
        self.floats = floats

    @cached_property
    def stored(self) -> Array:
        return rationals(self.floats.astype(np.int64))

    @property
    def length(self) -> int:
        return int(self.floats.shape[1])


def small_wholes(values: Any) -> Array | None:
    """Return whole numbers as floats, if floats hold every inner product of their columns."""
    if not isinstance(values, np.ndarray) or values.dtype.kind not in "iubf":
        return None
    floats = values.astype(float)
    # In a narrower float, a large whole number may stand for a shorter decimal.
    largest = min((2**53 / len(floats)) ** 0.5, 2.0 ** (4 * values.itemsize)) - 1
    whole = values.dtype.kind != "f" or (floats == np.rint(floats)).all()
    return floats if whole and abs(floats).max() < largest else None
