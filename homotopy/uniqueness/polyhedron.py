"""The simplex method on one block of a solution set, in any arithmetic."""

from dataclasses import dataclass

import numpy as np

from homotopy.arithmetic.elimination import CANCELLED, cleaned_sum, exchange
from homotopy.arithmetic.kernels import Array, Number


@dataclass(eq=False)
class Polyhedron:
    """The points reached from `values` by moves d with d[basic] = rates @ d[nonbasic].

    The signed coordinates must stay at 0 or above. Methods move `values` and change the basis.
    """

    values: Array
    signed: Array
    basic: Array
    nonbasic: Array
    rates: Array

    def at(self, values: Array, signed: Array | None = None) -> Polyhedron:
        """Return a copy that stands at another point."""
        signed = self.signed if signed is None else signed
        arrays = (values, signed, self.basic, self.nonbasic, self.rates)
        return Polyhedron(*(array.copy() for array in arrays))

    def edge(self, column: int) -> Array:
        """Return the move that raises one nonbasic coordinate by 1."""
        move = self.values * 0
        move[self.basic] = self.rates[:, column]
        move[self.nonbasic[column]] += 1
        return np.asarray(move)

    def pivot(self, row: int, column: int) -> None:
        exchange(self.rates, row, column)
        self.basic[row], self.nonbasic[column] = self.nonbasic[column], self.basic[row]

    def _blocker(self, changes: Array) -> tuple[int, Number] | None:
        """Return the first row that these changes take to 0, and the step that does it."""
        rows = np.flatnonzero((changes < 0) & self.signed[self.basic])
        if not len(rows):
            return None
        steps = self.values[self.basic[rows]] / -changes[rows]
        rows = rows[steps == steps.min()]
        return int(rows[np.argmin(self.basic[rows])]), steps.min()

    def _move(self, column: int, step: Number) -> None:
        self.values[self.basic] = cleaned_sum(self.values[self.basic], self.rates[:, column] * step)
        self.values[self.nonbasic[column]] += step

    def absorb_unsigned(self) -> Array:
        """Make unsigned coordinates basic. Return the columns of the rest: whole lines."""
        for column in np.flatnonzero(~self.signed[self.nonbasic]).tolist():
            sizes = abs(self.rates[:, column]) * self.signed[self.basic].astype(int)
            if (sizes != 0).any():
                self.pivot(int(np.argmax(sizes)), column)
        return np.flatnonzero(~self.signed[self.nonbasic])

    def endless(self) -> Array:
        """Mark the coordinates that change along some whole line."""
        walker, marks = self.at(self.values), np.zeros(len(self.values), bool)
        for line in walker.absorb_unsigned():
            marks |= walker.edge(line) != 0
        return marks

    def at_vertex(self) -> Polyhedron:
        """Return a copy that stands at a vertex, but for any whole lines."""
        walker = self.at(self.values)
        walker.absorb_unsigned()
        walker.reach_vertex()
        return walker

    def reach_vertex(self) -> None:
        """Bring every signed nonbasic coordinate to 0. At a vertex, only the basis changes."""
        lifted = (self.values[self.nonbasic] != 0) & self.signed[self.nonbasic]
        for column in np.flatnonzero(lifted).tolist():
            height = self.values[self.nonbasic[column]]
            rows = np.flatnonzero((self.values[self.basic] == 0) & self.signed[self.basic])
            sizes = abs(self.rates[rows, column])
            if (sizes != 0).any():
                self.pivot(int(rows[np.argmax(sizes)]), column)
                continue
            blocker = self._blocker(-self.rates[:, column])
            if blocker is None or blocker[1] >= height:
                self._move(column, -height)
                continue
            self._move(column, -blocker[1])
            if self.values.dtype == object or height - blocker[1] > CANCELLED * height:
                self.pivot(blocker[0], column)
            else:
                self.values[self.nonbasic[column]] = 0

    def climb(self, weights: Array) -> int | None:
        """From a vertex, maximise weights @ values. Return the column of any endless edge."""
        stalled = False
        while True:
            rows = np.flatnonzero(weights[self.basic])
            terms = self.rates[rows] * weights[self.basic[rows], None]
            gains = terms.sum(axis=0) + weights[self.nonbasic]
            noise = 0 if gains.dtype == object else CANCELLED * abs(terms).sum(axis=0)
            rising = np.flatnonzero(gains > noise)
            if not len(rising):
                return None
            # Bland's rule, the lowest index, cannot cycle. It is slow, so it only ends a stall.
            best = np.argmin(self.nonbasic[rising]) if stalled else np.argmax(gains[rising])
            column = int(rising[best])
            blocker = self._blocker(self.rates[:, column])
            if blocker is None:
                return column
            row, step = blocker
            self._move(column, step)
            self.pivot(row, column)
            stalled = step == 0

    def feasible_direction(self) -> Array | None:
        """Return a direction in which the point can move. Only its zeros matter to this."""
        cone = self.at(self.values * 0, self.signed & (self.values == 0))
        for line in cone.absorb_unsigned()[:1]:
            return cone.edge(line)
        weights = np.zeros(len(self.values), int)
        weights[cone.nonbasic] = 1
        column = cone.climb(weights)
        return None if column is None else cone.edge(column)

    def end_of(self, direction: Array) -> Array:
        """Go along a feasible direction to the boundary, or a good way if there is none."""
        falling = (direction < 0) & self.signed
        if falling.any():
            step: Number = (self.values[falling] / -direction[falling]).min()
        else:
            step = (abs(self.values).max() or 1) / abs(direction).max()
        return cleaned_sum(self.values, direction * step)

    def ranges(self) -> tuple[Array, Array]:
        """Return each coordinate's least and greatest value, and which ones have no bounds."""
        endless = self.endless()
        if len(self.basic) == 1 and self.signed.all() and (self.rates < 0).all():
            # Copies of one column: any of them can take all of the weight, or none.
            shares = self.values * 0 + 1
            shares[self.nonbasic] = -self.rates[0]
            return np.column_stack([shares * 0, (shares @ self.values) / shares]), endless
        walker, lows, highs = self.at_vertex(), self.values.copy(), self.values.copy()
        for sense in (1, -1):
            for j in np.flatnonzero(~endless):
                if sense == 1 or lows[j] != 0 or not self.signed[j]:
                    weights = np.zeros(len(self.values), int)
                    weights[j] = sense
                    walker.climb(weights)
                    lows, highs = np.minimum(lows, walker.values), np.maximum(highs, walker.values)
        if lows.dtype != object:  # a coordinate that cannot move may still have picked up rounding
            still = highs - lows <= CANCELLED * abs(self.values)
            lows[still] = highs[still] = self.values[still]
        return np.column_stack([lows, highs]), endless

    def meets_box(self, lows: Array, highs: Array) -> bool:
        """Whether some point lies in a box. Each wall is a slack, raised to 0 and kept there."""
        size, walker = len(self.values), self.at_vertex()
        moves = np.column_stack([walker.edge(column) for column in range(len(self.nonbasic))])
        walker.values = np.concatenate([walker.values, walker.values - lows, highs - walker.values])
        walker.signed = np.append(walker.signed, np.zeros(2 * size, bool))
        walker.basic = np.append(walker.basic, np.arange(size, 3 * size))
        walker.rates = np.vstack([walker.rates, moves, -moves])
        return all(walker._enforce(row) for row in range(len(self.basic), len(walker.basic)))

    def _enforce(self, row: int) -> bool:
        """Make an unsigned basic coordinate a signed one, if it can reach 0."""
        slack = self.basic[row]
        lines = np.flatnonzero(~self.signed[self.nonbasic] & (self.rates[row] != 0))
        column = int(lines[0]) if len(lines) else None
        if column is None and self.values[slack] < 0:
            column = self.climb((np.arange(len(self.values)) == slack).astype(int))
        if column is not None:
            self._move(column, -self.values[slack] / self.rates[row, column])
            self.pivot(row, column)
        self.signed[slack] = True
        return bool(self.values[slack] >= 0)
