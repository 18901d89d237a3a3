"""The error curves of many folds, held end to end so that numpy treats them all at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.regression.parabolas import Parabolas


class Stack(NamedTuple):
    """Curves with one end. Where curve i breaks at lams[j], it has the key -(i len(lams) + j).

    The keys fall as the lambdas of a single curve do, and so can stand for them in `Parabolas`.
    """

    lams: Array  # of all curves, decreasing
    keyed: Parabolas
    size: int

    @staticmethod
    def of(curves: Sequence[Parabolas]) -> "Stack":
        joined = Parabolas(*map(np.concatenate, zip(*curves, strict=True)))
        lams, ranks = np.unique(joined.lams, return_inverse=True)
        owners = np.arange(len(curves)).repeat([len(curve.lams) for curve in curves])
        keys = ranks + 1.0 - (owners + 1) * len(lams)  # numpy merges floats faster than integers
        return Stack(lams[::-1], joined._replace(lams=keys), len(curves))

    def heights(self, lams: Array) -> Array:
        """Return a row for each curve, at lambdas that are not below the end."""
        merged = self.keyed._replace(lams=self.lams)
        keys = -(np.arange(self.size)[:, None] * len(self.lams) + merged._pieces(lams))
        return merged.heights(lams, self.keyed._pieces(keys))

    def total(self) -> Parabolas:
        """Add neighbours in pairs, so that each breakpoint is handled only log(size) times."""
        keyed, size, span = self.keyed, self.size, len(self.lams)
        while size > 1:
            if size % 2:  # the last is paired with a curve that is 0 throughout
                zero = keyed.floors[:1] * 0
                flat = keyed.lams[-1:] - span, zero, zero, zero
                keyed = Parabolas(*map(np.concatenate, zip(keyed, flat, strict=True)))
            owners = (keyed.lams / -span).astype(np.int64)
            paired = keyed._replace(lams=keyed.lams + (owners - (owners >> 1)) * span)
            sides = (np.flatnonzero(owners & 1 == side) for side in (0, 1))
            left, right = (Parabolas(*(part[side] for part in paired)) for side in sides)
            keyed, size = left.plus(right), (size + 1) // 2
        return keyed._replace(lams=self.lams)
