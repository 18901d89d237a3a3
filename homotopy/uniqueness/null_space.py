"""The null space of the equicorrelated columns, read off a path, as blocks of a solution set.

The solution set moves continuously with lambda, since it is cut out by fixed rows whose right sides
do (Hoffman's bound). So at a breakpoint it is the limit of the sets above, and the null vectors of
the segment above are all that it takes to describe it.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from homotopy.arithmetic.kernels import Array, Number
from homotopy.engine import OFF, RIDING, Knots, Point
from homotopy.lazy import lazy
from homotopy.problem.model import Features
from homotopy.uniqueness.polyhedron import Polyhedron

# The owner comes first, with entry 1, and no other vector has an entry for it.
NullVector = dict[int, Number]


class Block(NamedTuple):
    """Variables that trade weight only among themselves."""

    variables: Array
    flips: Array  # the engine's coefficients are these times the polyhedron's coordinates
    polyhedron: Polyhedron


class NullSpaces:
    """The null vectors on each segment of a path. Segment -1 lies above the first breakpoint."""

    def __init__(self, features: Features, knots: Knots) -> None:
        method = features.options.method
        if method != "lasso":
            raise ValueError(
                f'With method="{method}" the coefficients do not minimise the lasso objective, so '
                'there is no solution set to ask about. Compute the path with method="lasso".'
            )
        self.features, self.knots = features, knots

    @lazy
    def idle(self) -> Array:
        """The unpenalised variables whose columns are zero: any coefficient suits them."""
        system = self.features.system
        return np.flatnonzero(~system.eligible & (system.bounds == 0) & (system.ridge == 0))

    @lazy
    def spans(self) -> Array:
        """Each null vector's birth and death. Unpenalised ones hold above the first point too."""
        vectors, bounds = self.knots.null_vectors, self.features.system.bounds
        spans = np.array([vector[:2] for vector in vectors], int).reshape(-1, 2)
        for place in np.flatnonzero(spans[:, 0] == 0).tolist():
            if (bounds[vectors[place].variables] == 0).all():
                spans[place, 0] = -1
        return np.asarray(spans)

    def live(self, segment: int) -> Array:
        """Return the places of the null vectors that hold on a segment."""
        return np.flatnonzero((self.spans[:, 0] <= segment) & (segment < self.spans[:, 1]))

    def members(self, segment: int) -> Point:
        """Return the variables that can be nonzero on a segment, with their marks."""
        top = self.knots.point(max(segment, 0))
        kept = (top.marks == OFF) | ((abs(top.marks) >= RIDING) & (segment >= 0))
        return Point(top.lam, top.variables[kept], top.coefs[kept], top.marks[kept])

    def followers(self, variables: Array) -> Array:
        """Return those of the variables that are copies of another."""
        twins = self.features.system.twins
        return variables[:0] if twins is None else variables[twins.leaders[variables] != variables]

    def vectors(self, segment: int) -> list[NullVector]:
        """Return a basis of the null space on a segment."""
        system, owned = self.features.system, {j: {j: 1} for j in self.idle.tolist()}
        for place in self.live(segment):
            _, _, variables, entries = self.knots.null_vectors[place]
            owned[int(variables[0])] = dict(zip(variables.tolist(), entries, strict=True))
        for j in self.followers(self.members(segment).variables).tolist():
            assert system.twins is not None
            leader = int(system.twins.leaders[j])
            ratio = np.sign(system.twins.shares[j]) * system.bounds[j] / system.bounds[leader]
            _, *others = owned[leader].items() if leader in owned else (None, (leader, -1))
            owned[j] = {j: 1, **{k: entry * ratio for k, entry in others}}
        return list(owned.values())

    def blocks(self, segment: int, point: Point) -> list[Block]:
        """Return the solution set around a point that lies on a segment, or at its lower end."""
        vectors = self.vectors(segment)
        if not vectors:
            return []
        top = self.members(segment)
        sides = dict(zip(top.variables.tolist(), np.sign(top.marks).tolist(), strict=True))
        coefs = dict(zip(point.variables.tolist(), point.coefs, strict=True))
        return [self._block(group, sides, coefs) for group in _connected(vectors)]

    def _block(
        self, vectors: list[NullVector], sides: dict[int, int], coefs: dict[int, Number]
    ) -> Block:
        owners = [next(iter(vector)) for vector in vectors]
        others = sorted(set().union(*vectors) - set(owners))
        rows, variables = {j: row for row, j in enumerate(others)}, others + owners
        zeros, flips = self.features.field.zeros, [sides.get(j) or 1 for j in variables]
        rates = zeros((len(others), len(owners)))
        for column, vector in enumerate(vectors):
            for j, entry in list(vector.items())[1:]:
                rates[rows[j], column] += entry * flips[rows[j]] * flips[len(others) + column]
        values = zeros(len(variables))
        values += [coefs.get(j, 0) * flip for j, flip in zip(variables, flips, strict=True)]
        signed = np.array([bool(sides.get(j)) for j in variables])
        basic, nonbasic = np.split(np.arange(len(variables)), [len(others)])
        polyhedron = Polyhedron(values, signed, basic, nonbasic, rates)
        return Block(np.array(variables), np.array(flips), polyhedron)


def _connected(vectors: list[NullVector]) -> list[list[NullVector]]:
    """Group the vectors that are linked by shared variables."""
    users = defaultdict(list)
    for place, vector in enumerate(vectors):
        for j in vector:
            users[j].append(place)
    groups, waiting = [], set(range(len(vectors)))
    for first in range(len(vectors)):
        group = [first] if first in waiting else []
        waiting.discard(first)
        for place in group:  # the list grows
            near = waiting.intersection(k for j in vectors[place] for k in users.pop(j, ()))
            waiting -= near
            group += sorted(near)
        if group:
            groups.append([vectors[place] for place in group])
    return groups
