"""The judge of rounded arithmetics. `core.judge` says what each method answers."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from homotopy.arithmetic.kernels import Array, Number, kernel, record
from homotopy.arithmetic.linear import gathered, squared, zeros
from homotopy.engine.core.judge import Event, Judge, Regressions
from homotopy.engine.core.log import Log, entries_at
from homotopy.engine.core.ratio_test import ratio_test
from homotopy.engine.core.state import (
    NONE,
    Segment,
    State,
    approach,
    copy_of,
    lower,
    move,
    outward_side,
)
from homotopy.engine.core.tableau import block_of
from homotopy.engine.rounding import spans
from homotopy.engine.rounding.audit import audited, may_have_drifted, offset_error
from homotopy.engine.rounding.errors import Errors, Failure, give_up, raise_bounds, raise_growth
from homotopy.engine.rounding.grey import note_doubt
from homotopy.engine.rounding.joint_ties import joint_limits, magnified_gaps
from homotopy.engine.rounding.margins import count_near, is_small_at_end, lone_error
from homotopy.engine.rounding.refinement import Data, needs_polish
from homotopy.engine.rounding.ties import close_call
from homotopy.engine.rounding.tolerances import EPSILON
from homotopy.engine.rounding.vanishing import has_faded, vanishes
from homotopy.engine.rounding.zeros import (
    count_small,
    count_wrong_signs,
    plain_motion,
    refined_motions,
    without_retreat,
)

_HASH_FACTOR, _HASH_PRIME = 48271, 2**31 - 1
_MOST_RETURNS = 4  # refinement between two visits to a basis may break a cycle
_RANK_SHARE = 16


class Rank(IntEnum):
    UNKNOWN = 0
    FULL = 1
    LOW = 2  # or too nearly so to tell


@kernel
def turn_of(data: Data, errors: Errors, state: State, slot: int) -> float:
    """Return the least change that a pivot on a tied slot could make in the slope of the fit.

    Dependent columns turn it alike, so of those the one that rounding moves least comes first.
    """
    rate = float(approach(state.segment, slot, outward_side(state, slot)))
    noise = errors.tolerances.rank * (1 + offset_error(data, state, slot) / EPSILON)
    return abs(rate) / float(np.sqrt(abs(float(state.tableau.diagonal[slot]))) + noise)


@record
@dataclass(eq=False)
class RoundingJudge(Judge):
    data: Data
    errors: Errors
    has_free_coefs: bool  # whether any may pass through zero
    was_clear: bool  # whether the way to the open point has checked every sign
    basis: int  # a hash of the pivots so far at this breakpoint
    landmark: int  # that hash, when their number was last a power of two
    returns: int
    rank: Rank  # of all columns
    rank_work: int

    def is_clear(self, state: State, leader: int, root: Number, end: Number) -> bool:
        errors, segment, has_event = self.errors, state.segment, root > end
        lam = float(root if has_event else end)
        error = lone_error(errors, segment, state, leader, lam) if has_event else 0.0
        if error < 0 or count_near(errors, segment, state, lam - error, None) != has_event:
            return False
        if not has_event and needs_polish(errors):
            return False
        self.was_clear = self.is_plain_at(state, leader if has_event else NONE, lam, error)
        return self.was_clear

    def is_plain_at(self, state: State, leader: int, lam: float, error: float) -> bool:
        """Whether, ties apart, nothing at the next event needs refinement."""
        errors, segment = self.errors, state.segment
        if self.has_free_coefs and count_small(errors, state, segment, lam, error, None):
            return False
        if leader != NONE:
            doubtful = errors.tolerances.is_fine or is_small_at_end(errors, segment, state, leader)
            if doubtful and vanishes(self.data, errors, state, leader):
                return False
        return not (errors.tolerances.fading and has_faded(self.data, errors, state))

    def next_event(self, state: State, log: Log, end: Number) -> Event:
        data, errors, segment = self.data, self.errors, copy_of(state.segment)
        if may_have_drifted(errors, state):  # refinement would hide that from the next audit
            audited(data, errors, state, False, False)
        leader, root = ratio_test(segment, state.roots)
        error = lone_error(errors, segment, state, leader, float(root)) if root > end else -1.0
        if error >= 0:
            limits = joint_limits(data, errors, state, leader, float(root) - error)
            if len(limits) and self.is_plain_at(state, leader, float(root), error):
                move(segment, root)
                return Event(segment, limits, False)
        return close_call(data, errors, state, log, end)

    def gaps_of_ties(self, state: State, slot: int, exchanges: int) -> Array:
        """Only a tie leaves a gap: one at this point, or one with riders further up."""
        if self.errors.tolerances.is_fine and (exchanges or self.errors.has_had_riders):
            return magnified_gaps(self.data, self.errors, state, slot)
        return state.frozen[:0]

    def without_retreat(self, state: State, log: Log) -> Segment:
        return without_retreat(self.errors, state, entries_at(log, log.points.size - 1))

    def motion(self, state: State, slot: int) -> int:
        return plain_motion(self.errors, state, slot)

    def slow_motions(self, state: State, slots: Array) -> tuple[Segment, Array]:
        segment, limits = copy_of(state.segment), zeros(np.int8, len(slots))
        for i in range(len(slots)):
            limits[i] = outward_side(state, slots[i])
        return segment, refined_motions(self.data, self.errors, state, segment, slots, limits)

    def may_be_dependent(self, state: State, slot: int) -> bool:
        return spans.may_be_dependent(self.errors, state, slot)

    def are_plainly_independent(self, state: State, slots: Array) -> bool:
        """Once such tests have cost a good part of one on all columns, that one is tried."""
        errors, gram, count = self.errors, self.data.gram, len(slots)
        noise, size = errors.tolerances.pivot, len(gram)
        self.rank_work += _RANK_SHARE * count * count * count
        if self.rank == Rank.UNKNOWN and 0 < size * size * size <= self.rank_work:
            self.rank = Rank.FULL if spans.is_plainly_definite(gram, noise) else Rank.LOW
        if self.rank == Rank.FULL:
            return True
        block = block_of(state.tableau, slots, slots)
        return spans.is_plainly_definite(block, noise * squared(errors.tau))

    def regress(self, state: State, slots: Array) -> Regressions:
        return spans.regress(self.data, self.errors, state, slots, gathered(state.side, slots))

    def is_sound(self) -> bool:
        return self.errors.failure == Failure.NONE

    def allows_pivot(self, state: State, slot: int) -> bool:
        pivot = float(state.column[slot])
        distance = -pivot if state.tableau.active[slot] else pivot
        if not distance * self.errors.tolerances.largest_trace > 1:
            give_up(self.errors, Failure.ILL_CONDITIONED, state.variable[slot])
        return self.errors.failure == Failure.NONE

    def observe_pivot(self, state: State, slot: int) -> None:
        if raise_bounds(self.errors, state.segment, state) > self.errors.tolerances.largest_trace:
            give_up(self.errors, Failure.ILL_CONDITIONED, state.variable[slot])
        raise_growth(self.errors, state, slot)

    def observe_exchange(self, state: State, slot: int, exchanges: int) -> None:
        """Brent's method finds a cycle. Under Murty's rule only rounding can make one."""
        if not exchanges:
            self.basis = self.landmark = 0
        self.basis ^= (slot + 1) * _HASH_FACTOR % _HASH_PRIME * (slot + 7) % _HASH_PRIME
        self.returns += self.basis == self.landmark
        if not exchanges & (exchanges + 1):
            self.landmark = self.basis
        if self.returns > _MOST_RETURNS:
            give_up(self.errors, Failure.CYCLE, state.variable[slot])

    def allows_point(self, state: State) -> bool:
        """Setting to zero what rounding could explain may carry other coefficients across zero."""
        if state.rules.leaves_at_zero and not self.was_clear and count_wrong_signs(state):
            give_up(self.errors, Failure.WRONG_SIGN, NONE)
        note_doubt(self.data, self.errors, state, self.was_clear)
        self.was_clear, self.returns = False, 0
        return self.errors.failure == Failure.NONE

    def sooner(self, state: State, first: int, second: int) -> int:
        """Far fewer pivots do if each turns the fit most. But that could cycle, unlike Murty's."""
        if self.returns:
            return lower(state, first, second)
        turn = turn_of(self.data, self.errors, state, first)
        return second if turn_of(self.data, self.errors, state, second) > turn else first

    def first_of(self, state: State, slots: Array) -> int:
        """The farthest column first, so that the basis is as well conditioned as it can be."""
        diagonal, best = state.tableau.diagonal, 0
        for i in range(len(slots)):
            best = i if diagonal[slots[i]] > diagonal[slots[best]] else best
        return best
