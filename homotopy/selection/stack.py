"""The error curves of many folds, held end to end so that numpy treats them all at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.regression.parabolas import Parabolas

_HEIGHTS_AT_ONCE = 2**13
_TERMS = 4  # of a deviation: three of a parabola, and the mean


class Stack(NamedTuple):
    """Curves with one end. Where curve i breaks at lams[j], it has the key -(i len(lams) + j).

    The keys fall as the lambdas of a single curve do, and so can stand for them in `Parabolas`.
    """

    lams: Array  # of all curves, decreasing
    keyed: Parabolas
    places: Array  # the keys without their sign, to search in
    size: int  # the number of curves

    @staticmethod
    def of(curves: Sequence[Parabolas]) -> Stack:
        joined = Parabolas(*map(np.concatenate, zip(*curves, strict=True)))
        lams, ranks = np.unique(joined.lams, return_inverse=True)
        counts = [len(curve.lams) for curve in curves]
        owners = np.arange(len(curves)).repeat(counts)
        keys = ranks + 1.0 - (owners + 1) * len(lams)  # numpy merges floats faster than integers
        return Stack(lams[::-1], joined._replace(lams=keys), -keys, len(curves))

    def heights(self, lams: Array) -> Array:
        """Return the heights of each curve, in rows. No lambda is below the end."""
        parts = np.array_split(np.arange(self.size), self.size * len(lams) // _HEIGHTS_AT_ONCE + 1)
        ranks = self._plain._pieces(lams)
        return np.concatenate([self._plain.heights(lams, self._pieces(c, ranks)) for c in parts])

    def spreads(self, lams: Array, weights: Array, means: Array, sizes: Array) -> Array:
        """Return the sum over the curves of weight ((height / weight - mean) / size)^2.

        With a fold for each row there are more breakpoints than curves. So runs of lambdas are
        halved, and four rows stand for all the curves that do not bend within a run.
        """
        spreads, ranks = means * 0, self._plain._pieces(lams)
        runs = [(np.argsort(lams), np.arange(self.size))]
        while runs:
            run, curves = runs.pop()
            at, centres, own = lams[run], means[run], weights[curves]
            if len(run) <= max(_HEIGHTS_AT_ONCE // len(curves), _TERMS) or lams.dtype == object:
                heights = self._plain.heights(at, self._pieces(curves, ranks[run]))
                spreads[run] += own @ ((heights / own[:, None] - centres) / sizes[run]) ** 2
                continue
            low, high = self._pieces(curves, ranks[run[[0, -1]]]).T
            steady = low == high
            if steady.any():
                rows = self._stand_ins(low[steady], own[steady], at, centres)
                spreads[run] += ((rows / sizes[run]) ** 2).sum(axis=0)
            if not steady.all():
                runs += [(half, curves[~steady]) for half in np.array_split(run, 2)]
        return np.asarray(spreads)

    def _stand_ins(self, pieces: Array, weights: Array, lams: Array, means: Array) -> Array:
        """Return rows with the sums of squares of these pieces' deviations, at rising lambdas."""
        lams = np.minimum(lams, self.lams[0])
        steps, curvatures = lams - lams[0], self.keyed.curvatures[pieces]
        gaps = self._plain.heights(lams[0], pieces) - weights * means[0]
        slopes = 2 * curvatures * (lams[0] - self.keyed.centres[pieces])
        terms = np.array([gaps, slopes, curvatures, weights]) / np.sqrt(weights)
        width = steps[-1] or 1  # the square of a lambda could overflow
        terms[2] *= width
        powers = [np.ones(len(lams)), steps, steps * (steps / width), means[0] - means]
        return np.asarray(np.asarray(np.linalg.qr(terms.T, "r")) @ powers)

    @property
    def _plain(self) -> Parabolas:
        """All pieces, to be evaluated at lambdas and not at keys."""
        return self.keyed._replace(lams=self.lams)

    def _pieces(self, curves: Array, ranks: Array) -> Array:
        return np.asarray(self.places.searchsorted(len(self.lams) * curves[:, None] + ranks))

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
