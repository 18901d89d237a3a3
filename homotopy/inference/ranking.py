"""How many old residuals are as large as a new row's, while the new response moves."""

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.engine import EPSILON, interpolate
from homotopy.inference.linear import rounding_of
from homotopy.regression.criteria import row_weights
from homotopy.results.response import ResponsePath

_BLOCK = 2**16  # residuals that are held at once


class Ranking:
    """The residuals along a line that moves the last row's response. That row's own never falls.

    An old residual counts where it, or its negative, is at least the size of the new one. The
    difference is its *margin*, which is straight between bends on either side of the new one's 0.
    """

    def __init__(self, line: ResponsePath) -> None:
        features, used, count = line._problem.features, line._used, len(line._places)
        self.places, self.weights = line._places, np.tile(row_weights(features)[:-1], 2)
        # The residuals at each place are a row of `terms` times `rows`.
        self.terms, slots = np.zeros((count, len(used) + 2)), np.zeros(features.count, np.int64)
        self.terms[:, 0], self.terms[:, 1], slots[used] = 1, self.places, np.arange(len(used)) + 2
        line._knots.fill(self.terms, slots, -np.ones(features.count))
        columns = features.columns.restricted(used).dense()
        self.rows = np.vstack([line._problem.response, line._moves.centred, columns])
        self.roundings = rounding_of(features.system) * abs(self.rows).max(axis=1)
        self.roundings[0] += EPSILON * abs(line._problem.offset)
        # Residuals that are equal but for rounding count as equal.
        self.allowances = abs(self.terms) @ self.roundings

    def at_least(self, needed: int) -> Array:
        """Return the intervals of t in which that many old residuals are as large as the new."""
        centre, places = self._centre(), self.places
        lower, left = self._outwards(-1, centre, np.flatnonzero(places < centre[1])[::-1])
        upper, right = self._outwards(1, centre, np.flatnonzero(places > centre[1]))
        inside = np.concatenate([left[::-1] >= needed, [True], right >= needed])
        cuts = np.concatenate([[-np.inf], lower[::-1], upper, [np.inf]])
        return np.asarray(cuts[np.diff(inside, prepend=False, append=False)].reshape(-1, 2))

    def _centre(self) -> Array:
        """Return the terms at a place where the new residual is 0."""
        own = self.terms @ self.rows[:, -1]
        for place in np.flatnonzero(abs(own) <= self.allowances)[:1]:
            return np.asarray(self.terms[place])
        left = np.count_nonzero(own[1:-1] < 0)
        return interpolate(own[left + 1], self.terms[left + 1], own[left], self.terms[left], 0)

    def _margins(self, terms: Array, side: int, allowances: Array | float) -> Array:
        residuals = terms @ self.rows
        sizes = (side * residuals[:, -1] - allowances)[:, None]
        return np.hstack([residuals[:, :-1] - sizes, -sizes - residuals[:, :-1]])

    def _outwards(self, side: int, centre: Array, bends: Array) -> tuple[Array, Array]:
        """From the centre on, return where the count changes, and what it is from there."""
        weights, crossings, length = self.weights, [], max(_BLOCK // len(self.weights), 16)
        margins, places = (
            self._margins(centre[None], side, abs(centre) @ self.roundings),
            centre[1:2],
        )
        start = (margins[0] >= 0) @ weights
        for block in np.split(bends, range(length, len(bends), length)):
            further = self._margins(self.terms[block], side, self.allowances[block])
            margins = np.vstack([margins[-1:], further])
            places, ahead = np.append(places[-1], self.places[block]), margins >= 0
            segments, rows = np.divmod(np.flatnonzero(ahead[:-1] != ahead[1:]), len(weights))
            before, after = margins[segments, rows], margins[segments + 1, rows]
            roots = places[segments] + np.diff(places)[segments] * before / (before - after)
            crossings.append([roots, weights[rows] * np.sign(after - before)])
        # The last segment goes on for ever.
        ends = [-2, -1] if side > 0 else [1, 0]
        step = np.diff(self.terms[ends], axis=0)
        [gains] = self._margins(step, side, 0)
        rows = (abs(gains) > self.allowances[ends].sum()) & (ahead[-1] != (gains > 0))
        roots = places[-1] - step[0, 1] * margins[-1, rows] / gains[rows]
        roots, changes = np.hstack([*crossings, [roots, weights[rows] * np.sign(gains[rows])]])
        order = np.argsort(side * roots)
        return roots[order], start + changes[order].cumsum()
