"""Turn a proposed sequence of active sets into the exact lasso path, or find that it is wrong.

The proposal is only the marks of a trace. Each point is solved for on the basis above it. The
points then form the path if lambda falls, coefficients keep their signs and are zero where the
basis changes, marked variables lie on the boundary, and all the others strictly inside it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from flint import fmpq, fmpz

from homotopy.arithmetic.elimination import null_space
from homotopy.arithmetic.kernels import Array, Number
from homotopy.arithmetic.matrices import product, whole
from homotopy.engine.core.log import BASIC, RIDING, STILL_OPEN
from homotopy.engine.driver.goal import Status, Trace
from homotopy.engine.driver.modular import FREE, MOST_BITS, NO_TRIGGER, determinants
from homotopy.engine.knots import Knots, NullVector
from homotopy.engine.rounding.tolerances import EPSILON
from homotopy.engine.system import System
from homotopy.engine.whole import WholeColumns

_UNDERFLOW = 1e-300  # above the absolute error of a float that is too small to be normal


class WrongProposalError(Exception):
    """The marks are not those of the exact path."""


def require(condition: Any) -> None:
    if not condition:
        raise WrongProposalError


class Points:
    """A row of ints for each point: a positive divisor, that times lambda, and each coefficient."""

    def __init__(self, numbers: Array, solved: Array) -> None:
        self.rows = np.zeros(solved.shape, object)
        self.rows[solved] = numbers
        require(self.rows[:, 0].all())
        self.rows[self.rows[:, 0] < 0] *= -1

    def stop_at(self, end: Number) -> None:
        """Move the last point from lambda = 0 up its segment."""
        above, limit = self.rows[-2:]
        require(above[1] > 0)
        share, whole_way = int(end.p) * above[0], int(end.q) * above[1]
        self.rows[-1] = above * (int(end.p) * limit[0]) + limit * (whole_way - share)

    @cached_property
    def floats(self) -> Array:
        return np.asarray(self.rows[:, 1:] / self.rows[:, :1], float)

    def fractions(self, points: Array, columns: Array, unit: Number) -> Array:
        """Return entries over their divisors, times a unit."""
        bottoms = np.fromiter(map(fmpz, self.rows[:, 0]), object)[points]
        fractions = np.fromiter(map(fmpq, self.rows[points, columns], bottoms, strict=True), object)
        return fractions if unit == 1 else fractions * unit


class DeferredKnots:
    """Stands for `Knots`, and leaves the slow reduction to lowest terms until it is needed."""

    def __init__(self, shell: Knots, coefs: Callable[[], Array]) -> None:
        self.lams, self.null_vectors = shell.lams, shell.null_vectors
        self._shell, self._coefs = shell, coefs

    @cached_property
    def _knots(self) -> Knots:
        return self._shell._replace(coefs=self._coefs())

    def __getattr__(self, name: str) -> Any:
        return getattr(self._knots, name)

    def __reduce__(self) -> tuple[Any, ...]:
        return Knots, tuple(self._knots)


@dataclass(eq=False)
class Proposal:
    """A trace to certify. Arrays have a row for each point, and a column for each variable used."""

    system: System
    response: Array
    trace: Trace
    end: Number

    def __post_init__(self) -> None:
        knots = self.trace.knots
        require(len(knots.lams) > 1)
        self.used = knots.used()
        self.entries = knots.owners(), np.searchsorted(self.used, knots.variables)
        self.marks = np.zeros((len(knots.lams), len(self.used)), np.int8)
        self.marks[self.entries] = knots.marks
        self.sides = np.sign(self.marks)
        self._clear_denominators()
        self.free = self.table[-1, self.used] == 0
        dependent = [vector.variables[0] for vector in knots.null_vectors]
        self.bases = np.zeros_like(self.marks)  # above each point
        self.bases[1:] = (self.sides * (abs(self.marks) == BASIC))[:-1]
        for j in np.flatnonzero(self.free):
            self.bases[:, j] = FREE * (self.used[j] not in dependent)

    def _clear_denominators(self) -> None:
        """Make a table of the used rows of the Gram matrix, X'y and the bounds, in ints."""
        system, used, columns = self.system, self.used, self.system.columns
        xty = self.response[None]
        if not system.is_gram:
            xty = product(xty, columns.stored.T)
        if isinstance(columns, WholeColumns) and not system.ridge.any():
            rows = (
                columns.floats[used] if system.is_gram else columns.floats[used] @ columns.floats.T
            )
            rows, above = rows.astype(np.int64), 1
        else:
            rows = columns.stored[used]
            rows = rows if system.is_gram else product(rows, columns.stored.T)
            rows[np.arange(len(used)), used] += system.ridge[used]
            rows, above = whole(rows)
        (xty, below), (bounds, unit) = whole(xty), whole(system.bounds[None])
        self.table = np.concatenate([rows, xty, bounds])
        self.coef_unit, self.lam_unit = fmpq(above, below), fmpq(unit, below)
        self.floats = np.concatenate([part.astype(float) for part in (rows, xty, bounds)])

    @cached_property
    def triggers(self) -> Array:
        """For each point, a variable that reaches its limit there, and its side."""
        changed = (self.bases != 0) != (abs(self.marks) == BASIC)
        changed[1:] &= abs(self.marks[:-1]) != RIDING
        changed[:, self.free] = False
        triggers = np.empty((len(changed), 2), np.int64)
        triggers[:, 0] = changed.argmax(axis=1)
        triggers[:, 1] = self.sides[np.arange(len(changed)), triggers[:, 0]]
        ended = self.trace.status in (Status.COMPLETE, Status.STOPPED)
        require(changed[: len(changed) - ended].any(axis=1).all())
        if ended:
            triggers[-1] = NO_TRIGGER
        return triggers

    def _solve(self) -> Points:
        wanted = np.ones((len(self.bases), 2 + len(self.used)), bool)
        wanted[:, 2:] = self.bases
        # Hadamard's bound, for the largest basis with X'y and the bounds beside it.
        lengths = np.log2(np.hypot.reduce(self.floats[:, self.used], axis=1, initial=1.0))
        largest = np.sort(lengths[:-2])[::-1][: wanted.sum(axis=1).max() - 2]
        bits = largest.sum() + lengths[-2:].sum() + 1
        require(bits < MOST_BITS)
        found = determinants(self.table[:, self.used], self.bases, self.triggers, bits)
        if found is None:
            raise WrongProposalError
        points = Points(found, wanted)
        if self.trace.status == Status.STOPPED:
            points.stop_at(self.end / self.lam_unit)
        return points

    def certified(self) -> Trace:
        """Return the exact trace, or raise `WrongProposalError`."""
        points = self._solve()
        lams = points.fractions(
            np.arange(len(self.marks)), np.ones(len(self.marks), int), self.lam_unit
        )
        high, low = points.floats[:-1, 0], points.floats[1:, 0]
        close = ~(high - low > 16 * EPSILON * abs(low) + _UNDERFLOW)
        require((lams[:-1][close] > lams[1:][close]).all())
        require(lams[-1] == self.end if self.triggers[-1, 0] == NO_TRIGGER else lams[-1] > self.end)
        self._check_marks()
        self._check_signs(points)
        self._check_correlations(points)
        shell = self.trace.knots._replace(lams=lams, null_vectors=self._null_vectors())
        coefs = partial(points.fractions, self.entries[0], self.entries[1] + 2, self.coef_unit)
        knots: Any = DeferredKnots(shell, coefs)
        return self.trace._replace(knots=knots, doubt=0.0)

    def _check_marks(self) -> None:
        """A variable is on the boundary along a segment just if it is there at both ends."""
        sides, system = self.sides, self.system
        stays = abs(self.marks[:-1]) >= RIDING
        require((stays == ((sides[:-1] == sides[1:]) & (sides[1:] != 0))).all())
        require(system.eligible[self.used].all() and not sides[:, self.free].any())
        require((system.two_sided[self.used] | (sides >= 0)).all())
        # Every point must list every unpenalised variable.
        unpenalised = np.count_nonzero(system.eligible & (self.table[-1] == 0))
        require(np.count_nonzero(self.free[self.entries[1]]) == unpenalised * len(sides))
        if self.trace.status == Status.COMPLETE:
            require((stays[-1] == (sides[-1] != 0)).all())

    def _check_signs(self, points: Points) -> None:
        signed = np.sign(points.rows[:, 2:]).astype(np.int8) * self.bases * ~self.free
        basic = (self.bases != 0) & ~self.free
        require((signed >= 0).all() and not (signed[:-1] * ~basic[1:]).any())
        require(((signed[:-1] | signed[1:]) == basic[1:]).all())

    def _check_correlations(self, points: Points) -> None:
        """Floats settle what is clear of their error bound, and ints the rest."""
        rows, xty, bounds = self.floats[:-2], self.floats[-2], self.floats[-1]
        lams, coefs = points.floats[:, :1], points.floats[:, 1:]
        correlations, limits = xty - coefs @ rows, lams * bounds
        sizes = abs(xty) + limits + abs(coefs) @ abs(rows)
        errors = (len(rows) + 8) * EPSILON * sizes + _UNDERFLOW * (1 + abs(self.floats).sum(axis=0))
        sized = np.where(self.system.two_sided | (bounds == 0), abs(correlations), correlations)
        doubtful = ~(sized + errors < limits) & self.system.eligible
        doubtful[:, self.used] = (doubtful[:, self.used] | (self.sides != 0)) & (self.bases == 0)
        triggered = np.flatnonzero(self.triggers[:, 0] != NO_TRIGGER)
        doubtful[triggered, self.used[self.triggers[triggered, 0]]] = False
        for point in np.flatnonzero(doubtful.any(axis=1)).tolist():
            self._check_exactly(points.rows[point], point, np.flatnonzero(doubtful[point]))

    def _check_exactly(self, row: Array, point: int, variables: Array) -> None:
        basic, table = np.flatnonzero(self.bases[point]), self.table[:, variables]
        correlations = table[-2] * row[0] - row[2:][basic] @ table[basic]
        limits, at_zero = table[-1] * row[1], row[1] == 0
        sides = np.zeros(len(self.system.bounds), object)
        sides[self.used] = self.sides[point].tolist()
        held = (sides[variables] != 0) | (table[-1] == 0)
        require((correlations == limits * sides[variables])[held].all())
        sized = np.where(self.system.two_sided[variables], abs(correlations), correlations)
        if not at_zero:
            require((sized < limits)[~held].all())
            return
        # One that touches the boundary at the point above, and is zero here, rides it.
        sides[self.used] = self.sides[point - 1].tolist()
        require((sized <= 0).all() and (sized < 0)[~held & (sides[variables] != 0)].all())

    def _null_vectors(self) -> list[NullVector]:
        """Find the dependences among the variables on the boundary, in the tracker's form."""
        riding = (abs(self.marks[:-1]) == RIDING) | (self.free & (self.bases[0] == 0))
        if not riding.any():
            return []
        gram, vectors = self.table[:-2, self.used], []
        living: dict[int, NullVector] = {}  # by owner; variables are places in `used`
        for segment, (riders, basic) in enumerate(zip(riding, self.bases[1:] != 0, strict=True)):
            for owner, vector in list(living.items()):
                if not (riders[owner] and basic[vector.variables[1:]].all()):
                    vectors.append(living.pop(owner)._replace(death=segment))
            loose = [j for j in np.flatnonzero(riders).tolist() if j not in living]
            face = np.append(np.flatnonzero(basic), loose).astype(int)
            for row in null_space(gram[np.ix_(face, face)]) if loose else ():
                places = np.flatnonzero(row != 0)[::-1]  # the owner comes last in the face
                living[face[places[0]]] = NullVector(segment, STILL_OPEN, face[places], row[places])
        vectors += living.values()
        return [vector._replace(variables=self.used[vector.variables]) for vector in vectors]
