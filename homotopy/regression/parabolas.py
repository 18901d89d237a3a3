"""The squared length of a residual along a path, which is piecewise quadratic in lambda."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from homotopy.arithmetic.fields import Field
from homotopy.arithmetic.kernels import Array, Number
from homotopy.engine import EPSILON
lazy from homotopy.arithmetic.radicals import radical

_ENTRIES_AT_ONCE = 2**20
_SAME_HEIGHT = 8 * EPSILON  # a residual errs by a few roundings of the first one's size
# A trough this near an end of its piece is at it: their heights differ by the square of this.
_SAME_PLACE = 1e-9


class Parabolas(NamedTuple):
    """`floor + curvature (lam - centre)^2`, where piece i runs from lams[i] up to lams[i - 1].

    The first piece is flat and has no upper end. In this form neither evaluating a curve nor
    adding two of them cancels digits, since every term is nonnegative.
    """

    lams: Array
    floors: Array
    curvatures: Array
    centres: Array

    @staticmethod
    def through(lams: Array, residuals: Callable[[slice], Array], weights: Array) -> Parabolas:
        """Return sum(weights r^2), given the residuals r at any run of breakpoints, in rows."""
        first, zero = residuals(slice(0, 1)), lams[:1] * 0
        pieces = [((first * first) @ weights, zero, zero)]
        step = max(_ENTRIES_AT_ONCE // len(weights), 8)
        for top in range(0, len(lams) - 1, step):
            span = slice(top, top + step + 1)
            ends, rows = lams[span], residuals(span)
            slopes = (rows[:-1] - rows[1:]) / (ends[:-1] - ends[1:])[:, None]
            curvatures = (slopes * slopes) @ weights
            shifts = _ratio((rows[1:] * slopes) @ weights, curvatures)
            lowest = rows[1:] - shifts[:, None] * slopes
            pieces.append(((lowest * lowest) @ weights, curvatures, ends[1:] - shifts))
        return Parabolas(lams, *map(np.concatenate, zip(*pieces, strict=True)))

    def heights(self, lams: Array, pieces: Any = None) -> Array:
        """Evaluate at lambdas that are not below the end."""
        pieces = self._pieces(lams) if pieces is None else pieces
        gaps = np.minimum(lams, self.lams[0]) - self.centres[pieces]
        return np.asarray(self.floors[pieces] + self.curvatures[pieces] * gaps * gaps)

    def _pieces(self, lams: Array) -> Array:
        below = len(self.lams) - np.searchsorted(self.lams[::-1], lams, "right")
        return np.asarray(np.minimum(below, len(self.lams) - 1))

    def times(self, factor: Number) -> Parabolas:
        return self._replace(floors=self.floors * factor, curvatures=self.curvatures * factor)

    def plus(self, other: Parabolas) -> Parabolas:
        """Add a curve that has the same end."""
        lams = np.unique(np.concatenate([self.lams, other.lams]))[::-1]
        mine, theirs = self._pieces(lams), other._pieces(lams)
        left, right = self.curvatures[mine], other.curvatures[theirs]
        here, there = self.centres[mine], other.centres[theirs]
        own, share = _ratio(left, left + right), _ratio(right, left + right)
        floors = self.floors[mine] + other.floors[theirs]
        floors = floors + left * share * (there - here) * (there - here)
        return Parabolas(lams, floors, left + right, here * own + there * share)

    def troughs(self) -> tuple[Array, Array]:
        """Return where each piece is lowest, and its height there."""
        highs = np.concatenate([self.lams[:1], self.lams[:-1]])
        lams = np.minimum(np.maximum(self.centres, self.lams), highs)
        if lams.dtype != object:
            margins = _SAME_PLACE * (highs - self.lams)
            lams = np.where(lams - self.lams <= margins, self.lams, lams)
            lams = np.where(highs - lams <= margins, highs, lams)
        return lams, self.heights(lams, slice(None))

    def lowest(self) -> Number:
        """Return the lambda of the minimum. Of several, the largest, up to the first breakpoint."""
        lams, heights = self.troughs()
        return lams[_first_as_low(heights, heights.min())]

    def descent_to(self, field: Field, level: Number) -> Number:
        """Return the largest lambda, up to the first breakpoint, at which the curve is this low.

        For a level below the minimum, that of the minimum.
        """
        troughs, heights = self.troughs()
        piece = _first_as_low(heights, max(level, heights.min()))
        floor, curvature, high = self.floors[piece], self.curvatures[piece], self.lams[piece - 1]
        if curvature == 0 or level <= heights[piece]:
            return high if curvature == 0 and piece else troughs[piece]
        lam = self.centres[piece] + square_root(field, (level - floor) / curvature)
        return min(max(lam, troughs[piece]), high)


def square_root(field: Field, number: Number) -> Number:
    if not field.exact:
        return float(np.sqrt(number))
    return field.number(radical(field.export(number)), "this result")


def _first_as_low(heights: Array, level: Number) -> int:
    """Return the first height that is at or below a level, up to rounding in the residuals."""
    if heights.dtype != object:
        level = (np.sqrt(level) + _SAME_HEIGHT * np.sqrt(heights[0])) ** 2
    return int(np.argmax(heights <= level))


def _ratio(numerators: Array, denominators: Array) -> Array:
    """Divide, where 0 / 0 is 0."""
    return np.asarray(numerators / np.where(denominators == 0, denominators + 1, denominators))
