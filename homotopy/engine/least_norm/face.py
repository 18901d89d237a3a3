"""The shortest point of b + span(N) at which some variables are *pinned* to zero.

The null space is kept as moves d with d[basic] = R @ d[nonbasic], and only nonbasic variables are
pinned. With the weights W, and F for the nonbasic variables that are free, the shortest point is

    u = K (b[basic] - R b[nonbasic]),   x[basic] = inv(W) u,   x[F] = -inv(W) (R'u)[F],
    K = inv(inv(W[basic]) + R[:, F] inv(W[F]) R[:, F]'),

and the rest of R'u holds the multipliers of the pins. K has a row for each basic variable, however
many others depend on them. It is updated as pins change, and as variables come and go. But while F
is small beside a large basis, it costs less to write K afresh each time by Woodbury's identity.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from homotopy.arithmetic.elimination import (
    add_outer,
    best_pivot,
    cleaned_sum,
    exchange,
    inverse,
    reduce_rows,
)
from homotopy.arithmetic.kernels import Array
from homotopy.engine.knots import NullVector
from homotopy.engine.rounding.tolerances import LARGEST_RATE, LEAST_NORM_RESIDUAL

# Woodbury's form is the quicker while len(F)^2 < _THIN * (len(basic) - _SMALL_BASIS).
_THIN, _SMALL_BASIS = 30, 128


class Coordinates(NamedTuple):
    """Variables in increasing order. Times its flip, each signed one must not be negative."""

    variables: Array
    flips: Array
    signed: Array
    weights: Array  # in the norm
    errors: Array  # of the tracker's coefficients, relatively


class _Woodbury(NamedTuple):
    """The matrix diag(weights) + left @ right.T. Its `abs` is a bound on the true one."""

    weights: Array
    left: Array
    right: Array

    def __matmul__(self, vectors: Array) -> Array:
        return np.asarray(self.weights * vectors + self.left @ (self.right.T @ vectors))

    def __abs__(self) -> _Woodbury:
        return _Woodbury(self.weights, abs(self.left), abs(self.right))


class Face:
    """A null space and its pins. Variables are numbered by their places in the coordinates."""

    def __init__(self, coordinates: Coordinates) -> None:
        """Start with none of the variables."""
        self.coordinates = Coordinates(*(part[:0] for part in coordinates))
        self.exact = coordinates.weights.dtype == object
        self.basic, self.nonbasic = np.zeros(0, int), np.zeros(0, int)
        self.pinned = np.zeros(0, bool)  # for each nonbasic variable
        self.rates: Array = np.zeros((0, 0), coordinates.weights.dtype)  # R
        self.inverse = self.rates.copy()  # K
        self.stale = False  # whether K is no longer updated, and must be formed afresh

    def toggle(self, columns: Sequence[int]) -> None:
        """Pin the nonbasic variables of these columns if they are free, and else free them."""
        if not self.exact and len(columns) > 4 + len(self.basic) // 8:  # inverting costs less
            self.stale = True
        for column in () if self.stale else columns:
            weight = self.coordinates.weights[self.nonbasic[column]]
            sign, image = 1 if self.pinned[column] else -1, self._times_inverse(column)
            pivot = weight + sign * (image @ self.rates[:, column])
            if not self.exact and not LARGEST_RATE**-2 < pivot / weight < LARGEST_RATE**2:
                self.stale = True  # the update would cancel
                break
            add_outer(self.inverse, image, image / (-sign * pivot))
        self.pinned[np.array(columns, int)] ^= True

    def _times_inverse(self, column: int) -> Array:
        rows = np.flatnonzero(self.rates[:, column] != 0)
        return np.asarray(self.rates[rows, column] @ self.inverse[rows])

    def _exchange(self, row: int, column: int) -> None:
        """Make a free variable basic, in place of another. Only one row and column of K change."""
        if not self.stale:
            image = self._times_inverse(column)
            self.inverse[row] = self.inverse[:, row] = -image
            self.inverse[row, row] = image @ self.rates[:, column]
        exchange(self.rates, row, column)
        self.basic[row], self.nonbasic[column] = self.nonbasic[column], self.basic[row]

    def pin(self, row: int) -> bool:
        """Pin a basic variable, unless the pinned ones determine it already."""
        roots = 1 if self.exact else np.sqrt(self.coordinates.weights[self.nonbasic])
        column = best_pivot(np.where(self.pinned, 0, self.rates[row] / roots))
        if column is not None:
            self._exchange(row, column)
            self.toggle([column])
        return column is not None

    def move_pin(self, column: int, row: int) -> None:
        """Free a pinned variable, and pin a basic one that it determined."""
        self.toggle([column])
        self._exchange(row, column)
        self.toggle([column])

    def remove(self, leaving: Array) -> None:
        """Keep only the moves that leave the variables of a mask at zero, and forget those."""
        self.toggle(np.flatnonzero(leaving[self.nonbasic] & ~self.pinned).tolist())
        for row in np.flatnonzero(leaving[self.basic]).tolist():
            if not self.pin(row):
                column = best_pivot(np.where(leaving[self.nonbasic], 0, self.rates[row]))
                if column is not None:
                    self.move_pin(column, row)
        rows, columns, places = ~leaving[self.basic], ~leaving[self.nonbasic], np.cumsum(~leaving)
        self.coordinates = Coordinates(*(part[~leaving] for part in self.coordinates))
        self.basic, self.nonbasic = places[self.basic[rows]] - 1, places[self.nonbasic[columns]] - 1
        self.rates, self.pinned = self.rates[rows].compress(columns, 1), self.pinned[columns]
        if not (self.stale or rows.all()):
            self.inverse = self.inverse[rows].compress(rows, 1)

    def extend(self, coordinates: Coordinates, vectors: Sequence[NullVector]) -> None:
        """Take in more variables, and the moves that the vectors on them add to the null space."""
        places = np.searchsorted(coordinates.variables, self.coordinates.variables)
        self.basic, self.nonbasic = places[self.basic], places[self.nonbasic]
        self.coordinates, new = coordinates, np.ones(len(coordinates.variables), bool)
        new[places] = False
        owners, others, moves = _new_moves(coordinates, new, vectors)
        # Add old moves to each new one, until it leaves the old nonbasic variables alone.
        carried = moves[np.searchsorted(others, self.nonbasic)]
        used = np.flatnonzero((carried != 0).any(axis=1))
        rates, carried = self.rates[:, used], carried[used]
        sizes = None if self.exact else abs(rates) @ abs(carried)
        old_rows = cleaned_sum(moves[np.searchsorted(others, self.basic)], -rates @ carried, sizes)
        basic, count = others[new[others]], len(self.nonbasic)
        self.rates = _enlarged(self.rates, old_rows, moves[new[others]])
        if len(basic) and not self.stale:
            beside = np.zeros((len(self.basic), len(basic)), moves.dtype)
            self.inverse = _enlarged(self.inverse, beside, np.diag(coordinates.weights[basic]))
        self.basic, self.nonbasic = np.append(self.basic, basic), np.append(self.nonbasic, owners)
        self.pinned = np.append(self.pinned, np.ones(len(owners), bool))
        self.toggle((count + np.flatnonzero(~coordinates.signed[owners])).tolist())

    def _is_thin(self) -> bool:
        free = np.count_nonzero(~self.pinned)
        return bool(free**2 < _THIN * (len(self.basic) - _SMALL_BASIS))

    def _inverted(self) -> Array | _Woodbury:
        """Form K afresh. Heavy variables go out of the basis, so that weights cost no accuracy."""
        self.stale, free = True, np.flatnonzero(~self.pinned)
        roots = np.sqrt(self.coordinates.weights)
        while True:
            scaled = self.rates.take(free, axis=1)
            scaled *= roots[self.basic, None]
            scaled *= 1 / roots[self.nonbasic[free]]
            if abs(scaled).max(initial=0) <= LARGEST_RATE:
                break
            row, place = divmod(int(np.argmax(abs(scaled))), len(free))
            self._exchange(row, free[place])
        roots = roots[self.basic, None]
        if self._is_thin():
            inner, right = inverse(np.identity(len(free)) + scaled.T @ scaled), scaled * roots
            return _Woodbury(roots**2, right @ -inner, right)
        self.inverse = inverse(np.identity(len(roots)) + scaled @ scaled.T) * (roots * roots.T)
        self.stale = False
        return np.asarray(self.inverse)

    def solve(self, points: Array) -> tuple[Array, Array]:
        """Return slacks and bounds on their errors, for the b in each column.

        A slack is a variable's value if it is free, and its multiplier if it is pinned.
        """
        if self.exact:
            slacks = self._slacks(self.inverse @ self._residuals(points))
            return slacks, np.zeros(points.shape, int)
        is_fresh, sizes = self.stale or self._is_thin(), np.linalg.norm(points, axis=0)
        matrix = self._inverted() if is_fresh else self.inverse
        slacks, residuals, solved = self._refined(matrix, points, sizes)
        if not (solved or is_fresh):  # updates have worn K out
            matrix = self._inverted()
            slacks, residuals, _ = self._refined(matrix, points, sizes)
        errors = self._errors(matrix, abs(points) + abs(self.values(slacks)), residuals, sizes)
        slacks[abs(slacks) <= errors] = 0
        return slacks, errors

    def _residuals(self, moves: Array) -> Array:
        return np.asarray(moves[self.basic] - self.rates @ moves[self.nonbasic])

    def _slacks(self, duals: Array) -> Array:
        weights = self.coordinates.weights[:, None]
        slacks = np.empty((len(weights), duals.shape[1]), duals.dtype)
        slacks[self.basic] = duals / weights[self.basic]
        slacks[self.nonbasic] = self.rates.T @ duals
        free = self.nonbasic[~self.pinned]
        slacks[free] /= -weights[free]
        return slacks

    def _refined(self, matrix: Any, points: Array, sizes: Array) -> tuple[Array, Array, bool]:
        """Return the slacks, the residuals, and whether one round of refinement was enough."""
        duals, residuals = 0, self._residuals(points)
        for _ in range(2):
            duals = duals + matrix @ residuals
            slacks = self._slacks(duals)
            residuals = self._residuals(points - self.values(slacks))
            if solved := bool((abs(residuals) <= LEAST_NORM_RESIDUAL * sizes).all()):
                break
        return slacks, residuals, solved

    def _errors(self, matrix: Any, terms: Array, residuals: Array, norms: Array) -> Array:
        """Carry the error of each entry through `solve`. A projection lengthens none in norm."""
        basic, nonbasic, sizes = self.basic, self.nonbasic, abs(self.rates)
        error, weights = self.coordinates.errors.max(), self.coordinates.weights
        errors, whole = error * terms, error * norms
        duals = abs(matrix) @ (errors[basic] + sizes @ errors[nonbasic] + 2 * abs(residuals))
        errors[basic] = np.minimum(duals / weights[basic, None], whole)
        multipliers = sizes.T @ (errors[basic] * weights[basic, None])
        errors[nonbasic] = np.minimum(multipliers / weights[nonbasic, None], whole)
        errors[nonbasic[self.pinned]] = multipliers[self.pinned]
        return np.asarray(errors)

    def values(self, slacks: Array) -> Array:
        values = slacks.copy()
        values[self.nonbasic[self.pinned]] *= 0
        return values


def _enlarged(matrix: Array, beside: Array, corner: Array) -> Array:
    """Return [[matrix, beside], [0, corner]]."""
    height, width = matrix.shape
    whole = np.zeros(np.add(matrix.shape, corner.shape), matrix.dtype)
    whole[:height, :width], whole[:height, width:], whole[height:, width:] = matrix, beside, corner
    return whole


def _new_moves(
    coordinates: Coordinates, new: Array, vectors: Sequence[NullVector]
) -> tuple[Array, Array, Array]:
    """Combine vectors into as many moves as can each have a new variable to themselves.

    Return those variables, all the others, and the entries for the others, a column for each move.
    """
    variables, flips, _, weights, _ = coordinates
    lengths = np.array([len(vector.variables) for vector in vectors], int)
    places = np.searchsorted(variables, np.concatenate([vector.variables for vector in vectors]))
    entries = np.concatenate([vector.entries for vector in vectors]) * flips[places]
    rows, firsts = np.repeat(np.arange(len(vectors)), lengths), np.cumsum(lengths) - lengths
    owners, shared = places[firsts], np.ones(len(variables), bool)
    # A new owner has its vector to itself already, and needs no column.
    kept = new[owners]
    shared[owners[kept]] = False
    others, listed = np.flatnonzero(shared), shared[places]
    moves = np.zeros((len(vectors), len(others)), weights.dtype)
    rows, columns = rows[listed], np.searchsorted(others, places[listed])
    moves[rows, columns] = entries[listed] * flips[owners[rows]]
    if moves.dtype == object:
        moves += weights[0] * 0  # lifts plain ints into the field
    for row, column in reduce_rows(moves, np.outer(~kept, new[others])).items():
        owners[row], kept[row], shared[others[column]] = others[column], True, False
    return owners[kept], np.flatnonzero(shared), moves[kept][:, shared[others]].T
