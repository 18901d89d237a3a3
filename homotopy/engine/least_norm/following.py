"""Follow the shortest point of a solution set {b + N t >= 0}, as b moves along a broken line.

This is a parametric active-set method. The slacks *here* are never negative, and those that the
present pins would give at the next point are solved for. If none of these is negative, the path
goes there. If one is whose slack here is zero, the pins change. Otherwise the path goes part of the
way, until one reaches zero, and bends. Pivots leave the slacks here alone, so rounding cannot
change its mind about which are zero.
"""

from typing import NamedTuple

import numpy as np

from homotopy.arithmetic.kernels import Array, Number
from homotopy.engine.least_norm.face import Face

_CHEAP_SOLVE = 2**15  # multiplications that take no longer than the calls to numpy around them
_FEW = 4  # points in floats, which take little longer than one, since the matrices are read once


class UnresolvedError(Exception):
    """Rounding has spoilt the null vectors, or made the pivots cycle.

    The arguments are the variable at fault, or NONE, and the last point that is sound.
    """


class Bend(NamedTuple):
    """A place on the broken line: `share` of point `segment`, and the rest of the next point."""

    segment: int
    share: Number
    rest: Number  # 1 - share, without the cancellation
    error: Number  # the share could as well be this much more or less
    values: Array


def follow(face: Face, points: Array, joined: bool) -> tuple[Array, list[Bend]]:
    """Return the shortest point for each column and, if they are joined, the bends in between.

    The way to the first starts from b = 0, where all slacks are zero, so it has no bend.
    """
    signed, shortest, bends = face.coordinates.signed, points.copy(), []
    origin, ahead, errors = points[:, 0] * 0, points[:, :0], points[:, :0]
    here = _Place(face, origin, origin)
    done = last_pivot = 0
    while done < points.shape[1]:
        if not ahead.size:
            cheap = _CHEAP_SOLVE // (len(face.basic) * len(points) + 1)
            reach = max(done - last_pivot, cheap, 1 if face.exact else _FEW)
            ahead, errors = face.solve(points[:, done : done + reach])
        negative = (ahead < 0) & signed[:, None]
        clear = int(np.argmax(np.append(negative.any(axis=0), True)))
        if clear:
            shortest[:, done : done + clear] = face.values(ahead[:, :clear])
            here = _Place(face, ahead[:, clear - 1] * int(joined), errors[:, clear - 1])
            ahead, errors, done = ahead[:, clear:], errors[:, clear:], done + clear
        elif (blocked := negative[:, 0] & (here.slacks == 0)).any():
            here.pivot(blocked)
            ahead, last_pivot = ahead[:, :0], done
        else:
            here, error = here.advance(ahead[:, 0], errors[:, 0])
            bends.append(Bend(done - 1, here.share, here.rest, error, face.values(here.slacks)))
    return shortest, bends


class _Place:
    """The slacks at one place on a segment, and the history of the pivots made there."""

    def __init__(self, face: Face, slacks: Array, errors: Array) -> None:
        self.face, self.slacks, self.errors = face, slacks, errors * (slacks != 0)
        self.share: Number = 1
        self.rest: Number = 0
        self.fewest_blocked = len(slacks) + 1
        self.seen: set[bytes] = set()

    def advance(self, ahead: Array, errors: Array) -> tuple[_Place, Number]:
        """Go towards the next point until a slack is zero. Give the error of the share too."""
        face, signed = self.face, self.face.coordinates.signed
        falling = np.flatnonzero((ahead < 0) & signed)
        top, bottom = self.slacks[falling], -ahead[falling]
        steps, rests = top / (top + bottom), bottom / (top + bottom)
        widths = (self.errors[falling] * rests + errors[falling] * steps) / (top + bottom)
        first = _first_of(steps, widths)
        step, rest = steps[first], rests[first]
        slacks, errors = self.slacks * rest + ahead * step, self.errors * rest + errors * step
        slacks[(slacks <= errors) & signed] *= 0
        place, width = _Place(face, slacks, errors), widths[first]
        if not face.exact:  # a vague multiplier must not let the bend move the values visibly
            speed, room = (abs(face.values(part)).max() for part in (ahead - self.slacks, errors))
            width = room / speed if width * speed > room else width
        place.share, place.rest = self.share * rest, self.rest + self.share * step
        return place, width * self.share

    def pivot(self, blocked: Array) -> None:
        """Change pins, for slacks that are zero here and negative ahead.

        All change at once while that makes them fewer (Judice and Pires). Otherwise the lowest
        changes alone, by the criss-cross rule, which cannot cycle.
        """
        face, lowest, count = self.face, int(np.argmax(blocked)), int(blocked.sum())
        if count < self.fewest_blocked:
            self.fewest_blocked, self.seen = count, set()
        else:
            blocked, state = np.arange(len(blocked)) == lowest, np.sort(face.nonbasic[face.pinned])
            if state.tobytes() in self.seen:
                raise UnresolvedError(lowest)
            self.seen.add(state.tobytes())
        columns, rows = (np.flatnonzero(blocked[part]) for part in (face.nonbasic, face.basic))
        face.toggle(columns.tolist())
        pinned = [face.pin(row) for row in rows.tolist()]
        if not len(columns) and not any(pinned):
            self._make_room(int(rows[np.argmin(face.basic[rows])]))

    def _make_room(self, row: int) -> None:
        """Pinned variables determine a basic one, so only freeing one of them can raise it.

        Its multiplier grows at the cost of theirs, and the first that runs out gives way.
        """
        face, rates, variable = self.face, self.face.rates[row], self.face.basic[row]
        columns = np.flatnonzero(rates > 0)
        if not len(columns):
            raise UnresolvedError(variable)
        columns = columns[np.argsort(face.nonbasic[columns])]
        helpers = face.nonbasic[columns]
        steps, widths = self.slacks[helpers] / rates[columns], self.errors[helpers] / rates[columns]
        first = _first_of(steps, widths)
        if steps[first] == 0 and helpers[first] > variable:
            face.toggle([columns[first]])
            return
        self.slacks[face.nonbasic] -= steps[first] * rates
        self.slacks[variable] = steps[first]
        if not face.exact:
            self.errors[face.nonbasic] += widths[first] * abs(rates)
            self.errors[variable] = widths[first]
            self.slacks[helpers[self.slacks[helpers] <= self.errors[helpers]]] = 0
        face.move_pin(columns[first], row)


def _first_of(steps: Array, errors: Array) -> int:
    """Of the steps that could be the shortest, choose the most accurate (Harris's ratio test)."""
    if steps.dtype == object:
        return int(np.argmin(steps))
    return int(np.argmin(np.where(steps <= (steps + errors).min(), errors, np.inf)))
