"""How many old residuals are as large as a new row's, while the new response moves."""

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.engine import EPSILON, data_tolerance, interpolate
from homotopy.inference.linear import COEFFICIENT_ROOM
from homotopy.inference.lines import Lines, Ray, place_of
from homotopy.problem.model import Problem
from homotopy.regression.criteria import row_weights

_OFFSET_ROUNDINGS = 8  # of a column's offset, in two residuals and through the coefficients
_BLOCK = 2**16  # residuals that are held at once


class Ranking:
    """The residuals along a line that moves the last row's response. That row's own never falls.

    An old residual counts where it, or its negative, is at least the size of the new one. The
    difference is its *margin*, which is straight between bends on either side of the new one's 0.
    """

    def __init__(self, problem: Problem, move: Array, needed: int, rays: list[Ray]) -> None:
        self.features = features = problem.features
        self.needed, self.weights = needed, row_weights(features)
        self.line = Lines.of(rays, features.count)
        # The residuals at each point are its terms times `rows`.
        columns = features.columns.restricted(self.line.used).dense()
        self.rows = np.vstack([problem.response, move, -columns])
        self.roundings = COEFFICIENT_ROOM * data_tolerance(len(move)) * abs(self.rows).max(axis=1)
        # What centring took off was rounded once, and went through no sum.
        self.roundings[0] += EPSILON * abs(problem.offset)
        self.roundings[2:] += _OFFSET_ROUNDINGS * EPSILON * features.system.floors[self.line.used]

    def intervals(self) -> Array:
        """Return the intervals of t in which `needed` old residuals are as large as the new."""
        terms = self._with_centre(self._outline())
        weights, crossings = np.tile(self.weights[:-1], 2), []
        margins, length = self._margins(terms[:1]), max(_BLOCK // len(weights), 16)
        start = (margins[0] >= 0) @ weights
        for first in range(1, len(terms), length):
            margins = np.vstack([margins[-1:], self._margins(terms[first : first + length])])
            ahead = margins >= 0
            segments, rows = np.divmod(np.flatnonzero(ahead[:-1] != ahead[1:]), len(weights))
            before, after = margins[segments, rows, None], margins[segments + 1, rows, None]
            left, right = terms[first + segments - 1, :2], terms[first + segments, :2]
            roots = place_of(abs(after) * left + abs(before) * right)
            crossings.append([roots, weights[rows] * np.sign(after - before)[:, 0]])
        roots, changes = np.hstack(crossings)
        order = np.lexsort([-changes, roots])
        inside = np.append(start, changes[order]).cumsum() >= self.needed
        cuts = np.concatenate([place_of(terms[:1]), roots[order], place_of(terms[-1:])])
        pieces = cuts[np.diff(inside, prepend=False, append=False)].reshape(-1, 2)
        return np.asarray(pieces[(pieces[:, 0] < np.inf) & (pieces[:, 1] > -np.inf)])

    def has_nothing_further_left(self) -> bool:
        """Whether the far right of the line shows that no value left of its first point counts.

        The residual is the projection of the response on a polytope, which must be symmetric. If it
        comes to rest at -c on the right, then no point of the polytope has a lower last entry than
        c. So no residual further left is farther than c from the first point's response y. As the
        first residual r is the nearest, they are all within sqrt(|y - c|^2 - |y - r|^2) of it.
        """
        terms, weights = self.line.terms[self.line.order[[0, -2, -1]]], self.weights
        terms[:2] /= terms[:2, :1]
        (first, rest, slope), allowances = terms @ self.rows, abs(terms) @ self.roundings
        y = terms[0, :2] @ self.rows[:2]
        radius = (abs(y + rest) + allowances[:2].sum()) ** 2 @ weights - (y - first) ** 2 @ weights
        # How far r is from having enough old residuals as large as its own.
        gaps = np.maximum(-first[-1] - abs(first[:-1]) - allowances[0], 0)
        order = gaps.argsort()
        counts = np.diff(np.minimum(weights[order].cumsum(), self.needed), prepend=0)
        return bool(abs(slope).max() <= allowances[2] and radius < gaps[order] ** 2 @ counts)

    def _outline(self) -> Array:
        """Return the points in order, less those amid stretches that cannot be in the set.

        A value is outside if the sum of all squared residuals is below `needed` + 1 times the new
        one's. That marks a convex cone on either side, in which a chord can stand for the line.
        """
        terms, used, order, _ = self.line
        features, rows = self.features, self.rows
        along_y, along_move = (self.weights * rows[:2]) @ rows.T @ terms.T
        own = terms @ rows[:, -1]
        bounds = np.append([0, 0], features.goal.end * features.system.bounds[used])
        norms = np.sqrt(rows**2 @ self.weights)
        penalty, size, allowance = (abs(terms) @ np.array([bounds, norms, self.roundings]).T).T
        # By optimality r'r is r'y less the penalty, or less still with a ridge.
        squares = terms[:, 0] * (along_y - penalty) + terms[:, 1] * along_move
        squares += EPSILON**0.5 * size**2
        outside = squares < (self.needed + 1) * np.maximum(abs(own) - 2 * allowance, 0) ** 2
        sides = (np.sign(own) * outside)[order]
        return np.asarray(terms[order[abs(np.convolve(sides, [1, 1, 1], "same")) < 3]])

    def _with_centre(self, terms: Array) -> Array:
        """Add the point at which the new residual changes sign, unless it is 0 at a bend."""
        own = terms @ self.rows[:, -1]
        signs = np.sign(own) * (abs(own) > abs(terms) @ self.roundings)
        for left in np.flatnonzero(signs[:-1] * signs[1:] < 0)[:1]:
            centre = interpolate(own[left + 1], terms[left + 1], own[left], terms[left], 0)
            return np.vstack([terms[: left + 1], centre, terms[left + 1 :]])
        return terms

    def _margins(self, terms: Array) -> Array:
        """Residuals that are equal but for rounding count as equal."""
        residuals, allowances = terms @ self.rows, (abs(terms) @ self.roundings)[:, None]
        margins = np.hstack([residuals[:, :-1], -residuals[:, :-1]]) - abs(residuals[:, -1:])
        # At an infinite end a margin is only a slope, and one of 0 must move no root in from there.
        far = terms[:, 0] == 0
        margins[far] *= abs(margins[far]) > allowances[far]
        return np.asarray(margins + allowances * ~far[:, None])
