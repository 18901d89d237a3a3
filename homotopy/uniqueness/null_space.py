"""The null space of the equicorrelated columns, read off a path, as blocks of a solution set.

The solution set moves continuously with lambda, since it is cut out by fixed rows whose right sides
do (Hoffman's bound). So at a breakpoint it is the limit of the sets above, and the null vectors of
the segment above are all that it takes to describe it.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.engine import OFF, RIDING, Knots, NullVector, Point, connected
from homotopy.problem.model import Features
from homotopy.uniqueness.polyhedron import Polyhedron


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

    @cached_property
    def idle(self) -> Array:
        """The unpenalised variables whose columns are zero: any coefficient suits them."""
        system = self.features.system
        return np.flatnonzero(~system.eligible & (system.bounds == 0) & (system.ridge == 0))

    @cached_property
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
        system, one = self.features.system, self.features.field.zeros(1) + 1
        span, vectors = (segment, segment + 1), self.knots.null_vectors
        owned = {j: NullVector(*span, np.array([j]), one) for j in self.idle.tolist()}
        owned |= {vectors[i].variables.item(0): vectors[i] for i in self.live(segment).tolist()}
        for j in self.followers(self.members(segment).variables).tolist():
            assert system.twins is not None
            leader = int(system.twins.leaders[j])
            ratio = np.sign(system.twins.shares[j]) * system.bounds[j] / system.bounds[leader]
            variables, entries = np.array([j, leader]), np.array([1, -ratio])
            if leader in owned:  # it may be in no vector but its own
                variables = np.append(j, owned[leader].variables[1:])
                entries = np.append(1, owned[leader].entries[1:] * ratio)
            owned[j] = NullVector(*span, variables, entries)
        return list(owned.values())

    def blocks(self, segment: int, point: Point) -> list[Block]:
        """Return the solution set around a point that lies on a segment, or at its lower end."""
        vectors = self.vectors(segment)
        if not vectors:
            return []
        top, count = self.members(segment), self.features.count
        sides, coefs = np.zeros(count, int), self.features.field.zeros(count)
        sides[top.variables] = np.sign(top.marks)
        coefs[point.variables] += point.coefs
        return [self._block(group, sides, coefs) for group in connected(vectors)]

    def _block(self, vectors: list[NullVector], sides: Array, coefs: Array) -> Block:
        owners = np.array([vector.variables[0] for vector in vectors])
        listed = np.concatenate([vector.variables[1:] for vector in vectors])
        others, rows = np.unique(listed, return_inverse=True)
        columns = np.repeat(range(len(owners)), [len(vector.variables) - 1 for vector in vectors])
        entries = np.concatenate([vector.entries[1:] for vector in vectors])
        variables = np.concatenate([others, owners])
        flips = np.where(sides[variables] < 0, -1, 1)
        basic, nonbasic = np.split(np.arange(len(variables)), [len(others)])
        rates = self.features.field.zeros((len(others), len(owners)))
        rates[rows, columns] += entries * flips[rows] * flips[nonbasic[columns]]
        values, signed = coefs[variables] * flips, sides[variables] != 0
        return Block(variables, flips, Polyhedron(values, signed, basic, nonbasic, rates))
