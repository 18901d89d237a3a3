"""The shortest point of a solution set {b + N t >= 0}, as b moves along a broken line.

This is a parametric active-set method. Some variables are *pinned* at zero, and the rest minimise
the norm freely. Each variable has one slack: its value if it is free, its multiplier if pinned.
"""

from typing import NamedTuple

import numpy as np

from homotopy.arithmetic.elimination import cleaned_sum, inverse
from homotopy.arithmetic.kernels import Array, Number
from homotopy.engine.rounding.tolerances import EPSILON, TIE_WINDOW


class UnresolvedError(Exception):
    """Rounding has spoilt the null vectors, or made the pivots cycle.

    The arguments are the variable at fault, or NONE, and the last point that is sound.
    """


class Norm(NamedTuple):
    """The sum of weights * coefs^2, to be minimised for coefficients with this relative error."""

    weights: Array
    noise: float


class Bend(NamedTuple):
    """A place on the broken line: `share` of corner `segment`, the rest of the next corner."""

    segment: int
    share: Number
    rest: Number  # 1 - share, without the cancellation
    blur: Number  # the error of the share


class Face:
    """A null basis N, kept so that N[owners] is the identity. Pinned variables are owners."""

    def __init__(self, basis: Array, owners: Array, norm: Norm, signed: Array) -> None:
        self.basis, self.owners, self.signed = basis, owners, signed
        self.exact = basis.dtype == object
        self.weights = norm.weights if self.exact else norm.weights / norm.weights.max()
        self.noise = norm.noise
        self.pinned = np.zeros(len(owners), bool)
        if np.count_nonzero(basis[owners] != 0) != len(owners):
            raise UnresolvedError(owners[0])

    def _exchange(self, variable: int, column: int) -> None:
        basis = self.basis
        unit = basis[:, column] / basis[variable, column]
        self.basis = cleaned_sum(basis, np.outer(-unit, basis[variable]))
        self.basis[:, column], self.owners[column] = unit, variable

    def pin(self, variable: int) -> bool:
        """Pin a variable, unless the pinned ones determine it already."""
        row = np.where(self.pinned, 0, self.basis[variable])
        if not (row != 0).any():
            return False
        column = int(np.argmax(row != 0 if self.exact else abs(row)))
        self._exchange(variable, column)
        self.pinned[column] = True
        return True

    def mend(self, variable: int) -> None:
        """Pivot on a variable whose slack is negative, or about to be."""
        own = self.pinned & (self.owners == variable)
        if own.any():
            self.pinned &= ~own
        elif not self.pin(variable):
            # Only freeing a pinned variable can raise it.
            helpers = np.flatnonzero(self.basis[variable] > 0)
            if not len(helpers):
                raise UnresolvedError(variable)
            column = helpers[np.argmin(self.owners[helpers])]
            if self.owners[column] < variable:
                self._exchange(variable, column)
            else:  # the criss-cross rule, which cannot cycle
                self.pinned[column] = False

    def _balance(self) -> None:
        """Let the heaviest variables own the free directions, so that weights cost no accuracy."""
        for _ in range(len(self.basis)):
            heft = self.basis**2 * np.outer(self.weights, ~self.pinned / self.weights[self.owners])
            variable, column = np.unravel_index(np.argmax(heft), heft.shape)
            if heft[variable, column] <= 64:
                return
            self._exchange(int(variable), int(column))

    def solve(self, corners: Array, tolerance: float) -> tuple[Array, Array, Array]:
        """Return the values, the slacks and the slacks' errors, for each column of `corners`."""
        if not self.exact:
            self._balance()
        basis, pinned, weights = self.basis, self.pinned, self.weights[:, None]
        free, pulls = basis[:, ~pinned], (basis * weights).T
        spread = inverse(pulls[~pinned] @ free) if free.size else free[:0]
        values = corners - basis @ corners[self.owners]
        if not pinned.all():
            values = values - free @ (spread @ (pulls[~pinned] @ values))
        slacks, noise = values.copy(), np.zeros(values.shape, int)
        slacks[self.owners[pinned]] = pulls[pinned] @ values
        if not self.exact:
            roots = np.sqrt(spread.diagonal())
            spread = abs(spread) + 1e-3 * np.outer(roots, roots)  # for its own rounding
            noise = tolerance * (abs(corners) + abs(basis) @ abs(corners[self.owners]))
            noise[self.owners] = 0
            noise += abs(free) @ (spread @ (abs(pulls[~pinned]) @ noise))
            values[abs(values) <= noise] = 0
            noise[self.owners[pinned]] = abs(pulls[pinned]) @ noise
            slacks[abs(slacks) <= noise] = 0
        slacks[~self.signed] = 0
        return values, slacks, noise

    def _settle(self, corners: Array, bend: Bend) -> tuple[Array, Array, Array, Array]:
        """Pivot until no slack is or turns negative at a bend. Return the zeros, and `solve`."""
        seen: set[bytes] = set()
        place, cycles = bend, 0
        while True:
            values, slacks, noise = self.solve(corners, max(self.noise / 16**cycles, 2 * EPSILON))
            here, error = _blend(slacks, place), _blend(noise, place)
            if not self.exact:
                error = error + place.blur * abs(slacks[:, 0] - slacks[:, 1])
            level = (here <= error) & (here >= -error) & self.signed
            wrong = np.where(level, slacks[:, 1] < 0, here < 0)
            if not wrong.any():
                zero = level | (self.signed & (_blend(values, bend) < 0))
                return zero, values, slacks, noise
            state = np.sort(self.owners[self.pinned]).tobytes()
            if state in seen:
                # Only rounding makes a cycle, where true bends crowd in as closely as the errors.
                # Trust the errors less, and look a little further on, where the bends are sparser.
                seen, cycles = set(), cycles + 1
                if EPSILON * 8**cycles > TIE_WINDOW:
                    raise UnresolvedError(int(np.argmax(wrong)))
                step = EPSILON * 8**cycles * bend.share
                place = Bend(bend.segment, bend.share - step, bend.rest + step, 0)
            seen.add(state)
            self.mend(int(np.argmax(wrong)))

    def follow(self, corners: Array) -> tuple[Array, list[tuple[Bend, Array]]]:
        """Return the shortest point at each corner, and wherever it bends in between."""
        bend, shortest, stops = Bend(0, 1, 0, 0), corners.copy(), []
        while True:
            zero, values, slacks, noise = self._settle(corners[:, bend.segment :], bend)
            here = np.where(zero, 0, _blend(values, bend))
            if bend.rest == 0:
                shortest[:, bend.segment] = here
            else:
                stops.append((bend, here))
            broken = np.flatnonzero((slacks[:, 1:] < 0).any(axis=0))
            last = int(broken[0]) if len(broken) else values.shape[1] - 1
            shortest[:, bend.segment + 1 : bend.segment + last + 1] = values[:, 1 : last + 1]
            if not len(broken):
                return shortest, stops
            ends = slice(last, last + 2)
            bend = _first_zero(bend.segment + last, slacks[:, ends], noise[:, ends])


def _blend(columns: Array, bend: Bend) -> Array:
    return np.asarray(columns[:, 0] * bend.share + columns[:, 1] * bend.rest)


def _first_zero(segment: int, slacks: Array, noise: Array) -> Bend:
    falling = slacks[:, 1] < 0
    top, bottom = slacks[falling].T
    first = int(np.argmin(top / -bottom))
    drop = top[first] - bottom[first]
    share, rest = -bottom[first] / drop, top[first] / drop
    if top[first] == 0:
        return Bend(segment, 1, 0, 0)
    top_noise, bottom_noise = noise[falling][first]
    blur = (top_noise * share + bottom_noise * rest) / drop if slacks.dtype == float else 0
    return Bend(segment, share, rest, blur)
