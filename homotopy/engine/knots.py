"""A piecewise linear path, stored sparsely at its breakpoints."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from homotopy.arithmetic.kernels import Array, Number, kernel
from homotopy.compiled import runnable, worth_compiling
from homotopy.engine.core.log import OFF, TOUCHING
from homotopy.engine.rounding.tolerances import SNAP


class Point(NamedTuple):
    """The variables that are nonzero or on the boundary at one lambda, in no special order."""

    lam: Number
    variables: Array
    coefs: Array
    marks: Array  # as in `log`

    def find(self, variables: Array) -> Array:
        """Return the places of variables that are listed."""
        order = np.argsort(self.variables)
        return np.asarray(order[np.searchsorted(self.variables, variables, sorter=order)])


class NullVector(NamedTuple):
    """X[:, variables] @ entries = 0, among variables that are on the boundary or unpenalised.

    On a segment, the vectors that hold there and the twins span the null space of those columns.
    """

    birth: int  # it holds on the segments birth <= i < death
    death: int
    variables: Array  # its owner first, which has the entry 1 and is in no other vector there
    entries: Array


class Knots(NamedTuple):
    """Points in compressed rows. Segment i lies between points i and i + 1."""

    lams: Array
    starts: Array
    variables: Array
    coefs: Array
    marks: Array
    null_vectors: Sequence[NullVector] = ()
    resolved_to: float = 0.0  # the lambda below which the data have run out of digits
    uncertain_below: float = 0.0  # and that below which a doubt about events was not settled

    @staticmethod
    def of(points: Sequence[Point]) -> Knots:
        lams, variables, coefs, marks = zip(*points, strict=True)
        starts = np.cumsum([0, *map(len, variables)])
        entries = np.concatenate(variables), np.concatenate(coefs), np.concatenate(marks)
        return Knots(np.array(lams, coefs[0].dtype), starts, *entries)

    def point(self, index: int) -> Point:
        span = slice(self.starts[index], self.starts[index + 1])
        return Point(self.lams[index], self.variables[span], self.coefs[span], self.marks[span])

    def owners(self) -> Array:
        """Return the index of the point to which each entry belongs."""
        return np.repeat(np.arange(len(self.lams)), np.diff(self.starts))

    def head(self, count: int) -> Knots:
        end = self.starts[count]
        entries = (self.variables[:end], self.coefs[:end], self.marks[:end])
        return Knots(self.lams[:count], self.starts[: count + 1], *entries, self.null_vectors)

    def select(self, kept: Array) -> Knots:
        """Return the points at which a mask is true."""
        lengths = np.diff(self.starts)
        entries = np.repeat(kept, lengths)
        starts = np.concatenate([[0], np.cumsum(lengths[kept])])
        variables, coefs, marks = self.variables[entries], self.coefs[entries], self.marks[entries]
        vectors = renumbered(self.null_vectors, np.append(0, np.cumsum(kept)))
        return Knots(self.lams[kept], starts, variables, coefs, marks, vectors)

    def followed_by(self, count: int, tail: Knots) -> Knots:
        """Return the first points, and then another path that starts at the next of them."""
        end, vectors = self.starts[count], []
        if self.null_vectors or tail.null_vectors:
            vectors = renumbered(self.null_vectors, np.arange(count + 1))
            vectors += renumbered(tail.null_vectors, count + np.arange(len(tail.lams) + 1))
        return Knots(
            np.concatenate([self.lams[:count], tail.lams]),
            np.concatenate([self.starts[:count], tail.starts + end]),
            np.concatenate([self.variables[:end], tail.variables]),
            np.concatenate([self.coefs[:end], tail.coefs]),
            np.concatenate([self.marks[:end], tail.marks]),
            vectors,
        )

    def reversed(self) -> Knots:
        """Return the points in the opposite order, without their null vectors."""
        entries = self.variables[::-1].copy(), self.coefs[::-1].copy(), self.marks[::-1].copy()
        return Knots(self.lams[::-1], self.starts[-1] - self.starts[::-1], *entries)

    def ends(self, segment: int) -> tuple[Point, Point]:
        """Return both ends of a segment, with the variables and marks of its inside."""
        top, bottom = self.point(segment), self.point(segment + 1)
        kept = (abs(top.marks) != TOUCHING) | (top.coefs != 0)
        variables, marks = top.variables[kept], top.marks[kept]
        marks = marks * (abs(marks) != TOUCHING)
        below = bottom.coefs[bottom.find(variables)]
        return Point(top.lam, variables, top.coefs[kept], marks), Point(
            bottom.lam, variables, below, marks
        )

    def between(self, segment: int, lam: Number) -> Point:
        """Return the point at a lambda inside a segment."""
        top, bottom = self.ends(segment)
        return top._replace(
            lam=lam, coefs=interpolate(top.lam, top.coefs, bottom.lam, bottom.coefs, lam)
        )

    def locate(self, lams: Array) -> tuple[Array, Array]:
        """Return the first point at or below each lambda, and whether the lambda is at it.

        A float within rounding of a point is at it. Below the last point the index is past the end.
        """
        knots, last = self.lams, len(self.lams) - 1
        below = len(knots) - np.searchsorted(knots[::-1], lams, "right")
        low, high = knots[np.minimum(below, last)], knots[np.maximum(below - 1, 0)]
        if knots.dtype == object:
            return below, np.asarray(low == lams, bool)
        # On a very short segment the coefficients move fast, so there the window shrinks.
        share = np.where(high > low, 1e-3 * (high - low), np.inf)
        at_low = (below <= last) & (lams - low <= np.minimum(SNAP * low, share))
        at_high = ~at_low & (below > 0) & (high - lams <= np.minimum(SNAP * high, share))
        return below - at_high, at_low | at_high

    def at(self, lam: Number) -> Point:
        """Return the point at a lambda that is not below the end."""
        if lam == self.lams[-1]:  # as is usual for a path that was stopped there
            return self.point(len(self.lams) - 1)
        [index], [hit] = self.locate(np.array([lam], self.lams.dtype))
        if hit:
            return self.point(index)
        if index:
            return self.between(index - 1, lam)
        first = self.point(0)
        free = first.marks == OFF
        return Point(lam, first.variables[free], first.coefs[free], first.marks[free])

    def used(self) -> Array:
        """Return the variables that appear anywhere, in increasing order."""
        seen = np.zeros(self.variables.max(initial=-1) + 1, bool)
        seen[self.variables] = True
        return np.flatnonzero(seen)

    def fill(self, out: Array, places: Array, scales: Array) -> Array:
        """Write each coefficient times scales[j] to column places[j] of its point's row."""
        compiled = out.dtype == float and worth_compiling(len(self.coefs) < 20_000)
        runnable(_scatter, compiled)(self.starts, self.variables, self.coefs, places, scales, out)
        return out

    def signs(self) -> tuple[Array, Array]:
        """Return the variables used, and the signs of their coefficients at each point."""
        used = self.used()
        signs = np.zeros((len(self.lams), len(used)), np.int8)
        compiled = self.coefs.dtype == float and worth_compiling(len(self.coefs) < 20_000)
        places = np.zeros(used.max(initial=-1) + 1, np.int64)
        places[used] = np.arange(len(used))
        runnable(_scatter_signs, compiled)(self.starts, self.variables, self.coefs, places, signs)
        return used, signs


NO_KNOTS = Knots(
    np.zeros(0), np.zeros(1, int), np.zeros(0, np.int32), np.zeros(0), np.zeros(0, np.int8)
)


def renumbered(vectors: Sequence[NullVector], places: Array) -> list[NullVector]:
    """Move births and deaths from each point i to places[i]. The last place is past the end."""
    new, end = places.tolist(), len(places) - 1
    moved = (
        NullVector(new[min(birth, end)], new[min(death, end)], *rest)
        for birth, death, *rest in vectors
    )
    return [vector for vector in moved if vector.birth < vector.death]


def bends(knots: Knots) -> Array:
    """Mark the ends, and where a least-norm path bends: a coefficient reaches zero or leaves it."""
    (used, signs), first = knots.signs(), knots.point(0)
    # Further down, a variable that a last basis leaves out is off the boundary too.
    nonzero = signs[:, np.isin(used, first.variables[first.marks == OFF], invert=True)] != 0
    kept = np.ones(len(knots.lams), bool)
    kept[1:-1] = (~nonzero[1:-1] & (nonzero[:-2] | nonzero[2:])).any(axis=1)
    return kept


def interpolate(high: Number, top: Array, low: Number, bottom: Array, lam: Number) -> Array:
    """Weigh the two ends, which keeps signs and zeros, and small values near either end."""
    values: Array = top * ((lam - low) / (high - low)) + bottom * ((high - lam) / (high - low))
    return values


@kernel
def _scatter(
    starts: Array, variables: Array, coefs: Array, places: Array, scales: Array, out: Array
) -> None:
    for i in range(len(starts) - 1):
        row, span = out[i], slice(starts[i], starts[i + 1])
        listed, values = variables[span], coefs[span]
        for k in range(len(listed)):
            j = np.uint32(listed[k])  # an unsigned index needs no test for being negative
            row[np.uint32(places[j])] = values[k] * scales[j]


@kernel
def _scatter_signs(
    starts: Array, variables: Array, coefs: Array, places: Array, out: Array
) -> None:
    for i in range(len(starts) - 1):
        for k in range(starts[i], starts[i + 1]):
            out[i, places[variables[k]]] = 0 if coefs[k] == 0 else 1 if coefs[k] > 0 else -1


def end_at(knots: Knots, end: float) -> Knots:
    """Make a float path stop at just `end`, which rounding cannot tell from where it stopped."""
    lams = knots.lams
    if len(lams) > 1 and lams[-2] <= end * (1 + SNAP):
        knots = knots.head(len(lams) - 1)
    elif len(lams) > 1 and lams[-1] < end * (1 - SNAP):
        points = [knots.point(i) for i in range(len(lams) - 1)]
        points.append(knots.between(len(lams) - 2, end))
        return Knots.of(points)._replace(null_vectors=knots.null_vectors)
    return knots._replace(lams=np.append(knots.lams[:-1], end))


def first_crowded(knots: Knots, penalised: Array, limit: int) -> int | None:
    """Return the first segment with more nonzero penalised coefficients than the limit."""
    used, signs = knots.signs()
    nonzero = signs[:, penalised[used]] != 0
    crowded = np.flatnonzero((nonzero[:-1] | nonzero[1:]).sum(axis=1) > limit)
    return int(crowded[0]) if len(crowded) else None
