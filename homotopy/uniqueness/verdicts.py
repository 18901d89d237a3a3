"""Whether the coefficients are unique, for every segment and breakpoint of a path.

They are, exactly when no null vector of the equicorrelated columns moves every zero coefficient
towards the sign of its certificate.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from homotopy.arithmetic.kernels import Array, Number
from homotopy.engine import Knots, Point
from homotopy.problem.model import Features
from homotopy.uniqueness.null_space import NullSpaces


class Verdicts:
    """Most verdicts are plain from the path's zeros. The rest take a linear program."""

    def __init__(self, features: Features, knots: Knots) -> None:
        self._features, self._knots = features, knots
        self._solved: dict[int, bool] = {}

    @cached_property
    def _spaces(self) -> NullSpaces:
        return NullSpaces(self._features, self._knots)

    @cached_property
    def _plain(self) -> tuple[list[bool], list[bool]]:
        """Whether each place has a null vector, and one that no zero coefficient can block.

        Place 2 i is the segment above breakpoint i, and place 2 i + 1 is that breakpoint.
        """
        spaces, knots, system = self._spaces, self._knots, self._features.system
        dependent = np.zeros(2 * len(knots.lams), bool)
        loose = np.full(len(dependent), len(spaces.idle) > 0)
        if system.twins is not None:  # copies share their weight, so they are nonzero together
            follows = system.twins.leaders != np.arange(len(system.bounds))
            entries = np.flatnonzero(follows[knots.variables])
            points = np.searchsorted(knots.starts, entries[knots.coefs[entries] != 0], "right") - 1
            shared = np.zeros(len(knots.lams), bool)
            shared[points] = True
            loose |= _with_segments(shared)
        if knots.null_vectors:
            used, signs = knots.signs()
            movable = _with_segments((signs != 0) | (system.bounds[used] == 0))
            for vector, (first, end) in zip(knots.null_vectors, spaces.spans, strict=True):
                places = slice(2 * first + 2, 2 * end + 2)
                if not (dependent[places] & loose[places]).all():
                    dependent[places] = True
                    columns = np.searchsorted(used, vector.variables)
                    loose[places] |= movable[places, columns].all(axis=1)
        return dependent.tolist(), loose.tolist()

    def on_segment(self, segment: int) -> bool:
        """Decide for a segment, or with -1 for every lambda above the first breakpoint."""
        return self._decide(2 * segment + 2)

    def at_breakpoint(self, index: int) -> bool:
        below = index + 1 < len(self._knots.lams) and self.on_segment(index)
        return below or self.on_segment(index - 1) or self._decide(2 * index + 1)

    def _decide(self, place: int) -> bool:
        dependent, loose = self._plain
        if loose[place] or not dependent[place]:
            return not loose[place]
        if place not in self._solved:
            blocks = self._spaces.blocks(place // 2 - 1, self._point(place))
            directions = (block.polyhedron.feasible_direction() for block in blocks)
            self._solved[place] = all(direction is None for direction in directions)
        return self._solved[place]

    def _point(self, place: int) -> Point:
        """Return a point that has the zeros of a place."""
        if place % 2 or not place:
            return self._knots.point(place // 2)
        top, bottom = self._knots.ends(place // 2 - 1)
        return top._replace(coefs=top.coefs + bottom.coefs)


def _with_segments(at_points: Array) -> Array:
    """Put before each breakpoint's row that of the segment above: true if either end's is."""
    rows = np.repeat(at_points, 2, axis=0)
    rows[2::2] |= at_points[:-1]
    return rows


class KnownVerdicts(NamedTuple):
    """Answers as `Verdicts` does, from `Remains.unique`."""

    unique: Array

    def on_segment(self, segment: int) -> bool:
        return bool(self.unique[segment + 1, 0])

    def at_breakpoint(self, index: int) -> bool:
        return bool(self.unique[index, 1])


def verdicts_of(features: Features, knots: Knots) -> Verdicts | KnownVerdicts:
    if features.remains is None or features.remains.unique is None:
        return Verdicts(features, knots)
    return KnownVerdicts(features.remains.unique)


def unless_in_doubt(is_unique: bool, knots: Knots, lam: Number) -> bool | None:
    """Give None for True where rounding leaves it open which columns are dependent."""
    doubt = max(knots.uncertain_below, knots.resolved_to)
    return None if is_unique and doubt and lam < doubt else is_unique
