"""The error curves of many folds, held end to end so that numpy treats them all at once."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.regression.parabolas import Parabolas

_HEIGHTS_AT_ONCE = 2**13


class Stack(NamedTuple):
    """Curves with one end. Where curve i breaks at lams[j], it has the key -(i len(lams) + j).

    The keys fall as the lambdas of a single curve do, and so can stand for them in `Parabolas`.
    """

    lams: Array  # of all curves, decreasing
    keyed: Parabolas
    starts: Array  # curve i has the pieces from starts[i] to starts[i + 1]

    @staticmethod
    def of(curves: Sequence[Parabolas]) -> "Stack":
        joined = Parabolas(*map(np.concatenate, zip(*curves, strict=True)))
        lams, ranks = np.unique(joined.lams, return_inverse=True)
        counts = [len(curve.lams) for curve in curves]
        owners = np.arange(len(curves)).repeat(counts)
        keys = ranks + 1.0 - (owners + 1) * len(lams)  # numpy merges floats faster than integers
        return Stack(lams[::-1], joined._replace(lams=keys), np.cumsum([0, *counts]))

    def heights(self, lams: Array) -> Iterator[tuple[Array, Array]]:
        """Yield some curves at a time, and their heights in rows. No lambda is below the end."""
        ranks, size = self.keyed._replace(lams=self.lams)._pieces(lams), len(self.starts) - 1
        step = max(_HEIGHTS_AT_ONCE // max(len(lams), 1), 1)
        for first in range(0, size, step):
            curves = np.arange(first, min(first + step, size))
            span = slice(self.starts[first], self.starts[curves[-1] + 1])
            some = Parabolas(*(part[span] for part in self.keyed))
            pieces = some._pieces(-float(len(self.lams)) * curves[:, None] - ranks)
            yield curves, some._replace(lams=self.lams).heights(lams, pieces)

    def total(self) -> Parabolas:
        """Add neighbours in pairs, so that each breakpoint is handled only log(size) times."""
        keyed, size, span = self.keyed, len(self.starts) - 1, len(self.lams)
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
