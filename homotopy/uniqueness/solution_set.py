"""All minimisers at one lambda: a polyhedron, which is a product of small blocks."""

import math
from functools import cached_property

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.display.text import set_text
from homotopy.engine import Knots, Point
from homotopy.problem.model import Problem
from homotopy.regression.least_squares import least_squares
from homotopy.uniqueness.null_space import Block, NullSpaces
from homotopy.uniqueness.vertices import list_vertices


def user_coefs(problem: Problem, point: Point) -> Array:
    """Return all coefficients at a point, in the user's units and the problem's number field."""
    coefs = problem.features.field.zeros(problem.features.count)
    coefs[point.variables] += point.coefs * problem.features.scales[point.variables]
    return coefs


class SolutionSet:
    """The minimisers that share a point's fit. Arrays come in the user's units."""

    def __init__(self, problem: Problem, knots: Knots, point: Point) -> None:
        self._problem, self._point = problem, point
        self._spaces = NullSpaces(problem.features, knots)
        self._segment = int(np.count_nonzero(knots.lams > point.lam)) - 1

    @cached_property
    def _blocks(self) -> list[Block]:
        return self._spaces.blocks(self._segment, self._point)

    def _units(self, block: Block) -> Array:
        return np.asarray(self._problem.features.scales[block.variables] * block.flips)

    @cached_property
    def independent(self) -> bool:
        """Whether the equicorrelated and unpenalised columns are linearly independent."""
        spaces, variables = self._spaces, self._point.variables
        if self._problem.features.system.ridge.any():  # it adds a row of its own to each column
            return True
        if self._blocks or len(spaces.followers(variables)):
            return False
        for segment in range(self._segment, min(self._segment + 2, len(spaces.knots.lams) - 1)):
            if len(spaces.members(segment).variables) == len(variables):
                return not spaces.vectors(segment)
        # A tie has brought together columns that neither neighbouring segment has all of.
        return least_squares(self._problem, np.sort(variables)).rank == len(variables)

    @cached_property
    def witness(self) -> Array | None:
        """Another minimiser, if there is one."""
        for block in self._blocks:
            direction = block.polyhedron.feasible_direction()
            if direction is not None:
                coefs = user_coefs(self._problem, self._point)
                coefs[block.variables] = block.polyhedron.end_of(direction) * self._units(block) + 0
                return coefs
        return None

    @cached_property
    def _block_ranges(self) -> list[tuple[Array, Array]]:
        return [block.polyhedron.ranges() for block in self._blocks]

    @cached_property
    def ranges(self) -> tuple[Array, Array]:
        """Each coefficient's least and greatest value, and which ones take any value instead."""
        ranges = np.repeat(user_coefs(self._problem, self._point)[:, None], 2, axis=1)
        unbounded = np.zeros(len(ranges), bool)
        for block, (ends, endless) in zip(self._blocks, self._block_ranges, strict=True):
            ranges[block.variables] = np.sort(ends * self._units(block)[:, None]) + 0
            unbounded[block.variables] = endless
        return ranges, unbounded

    def _require_bounded(self) -> None:
        endless = [block.variables[block.polyhedron.endless()] for block in self._blocks]
        if variables := sorted(j for some in endless for j in some.tolist()):
            names = set_text(self._problem.features.labels.names_of(variables))
            raise ValueError(
                f"The solution set has no vertices: the unpenalised columns {names} are dependent, "
                "so it contains a whole line. Drop or penalise some of them."
            )

    def vertex(self) -> Array:
        self._require_bounded()
        coefs = user_coefs(self._problem, self._point)
        for block in self._blocks:
            coefs[block.variables] = block.polyhedron.at_vertex().values * self._units(block) + 0
        return coefs

    def vertices(self, limit: int) -> Array | None:
        """Return the vertices in decreasing order, or None past a limit."""
        self._require_bounded()
        vertices: list[Array] = []
        for block, (ends, _) in zip(self._blocks, self._block_ranges, strict=True):
            pinned = block.polyhedron.signed & (ends[:, 1] == 0)
            found = list_vertices(block.polyhedron, pinned, limit // math.prod(map(len, vertices)))
            if found is None:
                return None
            vertices.append(np.array(found) * self._units(block) + 0)
        count = run = math.prod(map(len, vertices))
        rows = np.repeat(user_coefs(self._problem, self._point)[None], count, axis=0)
        for block, own in zip(self._blocks, vertices, strict=True):
            run //= len(own)
            rows[:, block.variables] = own[np.arange(count) // run % len(own)]
        varying = rows[:, (rows != rows[0]).any(axis=0)].tolist()
        return np.asarray(rows[sorted(range(count), key=varying.__getitem__, reverse=True)])

    def meets_box(self, lows: Array, highs: Array) -> bool:
        """Whether some minimiser has every coefficient between the given ends."""
        coefs = user_coefs(self._problem, self._point)
        inside = (lows <= coefs) & (coefs <= highs)
        for block in self._blocks:
            if not inside[block.variables].all():
                ends = np.array([lows[block.variables], highs[block.variables]]) / self._units(
                    block
                )
                inside[block.variables] = block.polyhedron.meets_box(*np.sort(ends, axis=0))
        return bool(inside.all())
