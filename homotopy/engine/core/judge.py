"""The questions that the tracker cannot answer by comparing rounded numbers.

`Judge` answers them for exact numbers, which also says what they mean. `rounding.judge` has the
same methods for floats. A judge reads the state and never changes it. One that works values out
more accurately hands them back, as a new `Segment`.
"""

from typing import NamedTuple

import numpy as np

from homotopy.arithmetic.kernels import Array, Number
from homotopy.engine.core.log import Log
from homotopy.engine.core.ratio_test import crossed_limit
from homotopy.engine.core.state import (
    Motion,
    Segment,
    State,
    approach,
    copy_of,
    lower,
    move,
    outward_side,
)
from homotopy.engine.core.tableau import active_slots, block_of


class Event(NamedTuple):
    """Slots that are at their limits at one lambda."""

    segment: Segment  # moved to that lambda
    limits: Array  # by slot: the upper (+1), the lower (-1) or neither (0)
    is_late: bool  # whether that is the latest breakpoint, at which rounding hid them


class Regressions(NamedTuple):
    """Some inactive columns, each as a combination of the active ones."""

    basis: Array  # the active slots
    coefs: Array  # a row for each column
    motions: Array  # how each moves, if the combination is exact. If not, that is still UNCLEAR


class Judge:
    # Is it tied?

    def is_clear(self, state: State, leader: int, root: Number, end: Number) -> bool:
        """A short cut: whether plainly no slot but the leader reaches a limit, down to `end`."""
        return False

    def next_event(self, state: State, log: Log, end: Number) -> Event:
        """After the ratio test, return the first event, or the end if that comes sooner."""
        segment, limits = copy_of(state.segment), np.zeros(len(state.roots), np.int8)
        lam = max([end, *state.roots])
        for slot in np.flatnonzero(state.roots == lam).tolist() if lam != 0 else ():
            limits[slot] = crossed_limit(segment, slot)
        move(segment, lam)
        return Event(segment, limits, False)

    def gaps_of_ties(self, state: State, slot: int, exchanges: int) -> Array:
        """After a slot's join, return what ties have added to each signed bound, if it matters."""
        return state.frozen[:0]

    # Is it zero?

    def without_retreat(self, state: State, log: Log) -> Segment:
        """Return the segment, less any move against a correlation since the last point."""
        return state.segment

    def motion(self, state: State, slot: int) -> int:
        """Return how a tied slot moves if that is plain, and UNCLEAR if its rate may be zero."""
        rate = approach(state.segment, slot, outward_side(state, slot))
        return Motion.UNCLEAR if rate == 0 else Motion.OUTWARD if rate > 0 else Motion.INWARD

    def slow_motions(self, state: State, slots: Array) -> tuple[Segment, Array]:
        """Decide unclear motions, of slots that are not in the span of the active columns."""
        return state.segment, np.full(len(slots), Motion.ALONG)

    # Is it dependent?

    def may_be_dependent(self, state: State, slot: int) -> bool:
        """Whether an inactive column may be in the span of the active ones."""
        return bool(state.tableau.diagonal[slot] == 0)

    def are_plainly_independent(self, state: State, slots: Array) -> bool:
        """A short cut: whether inactive columns and the active ones are independent together."""
        return False

    def regress(self, state: State, slots: Array) -> Regressions:
        """A dependent column that is on the boundary stays there, as the active ones do."""
        basis, dependent = active_slots(state.tableau), state.tableau.diagonal[slots] == 0
        motions = np.where(dependent, Motion.ALONG, Motion.UNCLEAR)
        return Regressions(basis, block_of(state.tableau, slots, basis), motions)

    # Can this arithmetic go on? Exact numbers always can.

    def is_sound(self) -> bool:
        """Once this is false, the state means nothing and no more points are written."""
        return True

    def allows_pivot(self, state: State, slot: int) -> bool:
        """`state.column` is the slot's column."""
        return True

    def observe_pivot(self, state: State, slot: int) -> None:
        pass

    def observe_exchange(self, state: State, slot: int, exchanges: int) -> None:
        """Hear of each pivot of Murty's rule, and how many came before it at this breakpoint."""

    def allows_point(self, state: State) -> bool:
        return True

    def sooner(self, state: State, first: int, second: int) -> int:
        """Return the misdirected slot to pivot on first. Any order that ends gives the same fit."""
        return lower(state, first, second)

    def first_of(self, state: State, slots: Array) -> int:
        """Return the place of the unpenalised slot to join next. Any order gives the same fit."""
        return 0
