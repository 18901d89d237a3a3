"""Where the tracker is, and the small moves that keep that consistent.

The variables being tracked sit in *slots*. Each slot has one value, affine in lambda along a
segment: its coefficient if it is active, and its correlation with the residual if not. Either way
the value has to stay within +-lam * reach, on the sides that are watched. A coefficient has the
reach 0, so its one limit is zero itself, and moving *outward* means taking the wrong sign.
"""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from homotopy.arithmetic.kernels import Array, Number, kernel, record
from homotopy.arithmetic.linear import add_multiple, copied, resized, zeros
from homotopy.engine.core.rules import Rules
from homotopy.engine.core.tableau import Tableau, empty_tableau

NONE = -1  # in place of a slot, a variable or a row of the log
UPPER, LOWER = 1, 2  # the bits of `Segment.watch`


class Motion(IntEnum):
    """How a slot that is at a limit moves as lambda falls."""

    INWARD = -1
    ALONG = 0
    OUTWARD = 1
    UNCLEAR = 2  # until the judge has looked closely
    INSIDE = 3  # it was never at the limit, and only rounding made it seem so


@record
@dataclass(eq=False)
class Segment:
    """The straight line that the values follow, and their limits."""

    lam: Number  # the latest breakpoint, or 0 before the first
    value: Array  # at `lam`
    slope: Array  # its derivative in lambda
    reach: Array  # the bound if inactive, 0 if active
    watch: Array


@record
@dataclass(eq=False)
class SlotSet:
    size: int
    items: Array  # the first `size` of them count
    contains: Array


@record
@dataclass(eq=False)
class State:
    rules: Rules
    tableau: Tableau
    segment: Segment
    members: SlotSet  # those that the next point lists: on the boundary, unpenalised or nonzero
    tied: SlotSet  # those at a limit, even if only one, whose next move is open
    two_sided: Array  # whether a penalised variable may join with a negative correlation
    slot_of: Array  # these two are by variable, and every other array is by slot
    variable: Array
    bound: Array  # the correlation stays within lam * bound
    side: Array  # the sign of the correlation if that is on the boundary, else 0
    frozen: Array  # the coefficient if inactive, else 0
    motion: Array  # if tied
    riding: Array  # inactive, yet on the boundary all along the segment
    null_vector: Array  # of a rider in the span of the active columns: its row in the log
    column: Array  # room for a column of the tableau
    roots: Array  # room for the ratio test


@kernel
def empty_state(rules: Rules, two_sided: Array, zero: Array, delay: int) -> State:
    """Return a state with no slots, in the number type of a vector that holds one zero."""
    numbers, signs, flags, places = (
        zero[:0],
        zeros(np.int8, 0),
        zeros(np.bool_, 0),
        zeros(np.int64, 0),
    )
    return State(
        rules=rules,
        two_sided=two_sided,
        tableau=empty_tableau(zero, delay),
        segment=Segment(zero[0], numbers, numbers, numbers, signs),
        members=SlotSet(0, places, flags),
        tied=SlotSet(0, places, flags),
        slot_of=zeros(np.int64, len(two_sided)),
        variable=places,
        bound=numbers,
        side=signs,
        frozen=numbers,
        motion=signs,
        riding=flags,
        null_vector=places,
        column=numbers,
        roots=numbers,
    )


@kernel
def resize(state: State, size: int) -> None:
    """Have this many slots. New ones are yet to be seated, and the tableau is left as it is."""
    if size == len(state.variable):
        return
    segment = state.segment
    segment.value, segment.slope = resized(segment.value, size), resized(segment.slope, size)
    segment.reach, segment.watch = resized(segment.reach, size), resized(segment.watch, size)
    for group in (state.members, state.tied):
        group.items, group.contains = resized(group.items, size), resized(group.contains, size)
    state.variable, state.bound = resized(state.variable, size), resized(state.bound, size)
    state.side, state.frozen = resized(state.side, size), resized(state.frozen, size)
    state.motion, state.riding = resized(state.motion, size), resized(state.riding, size)
    state.null_vector = resized(state.null_vector, size)
    state.column, state.roots = resized(state.column, size), resized(state.roots, size)


@kernel
def seat(state: State, variables: Array, slots: Array, bounds: Array, eligible: Array) -> None:
    """Put variables in slots, inactive and strictly inside their bounds. Values are not set."""
    slot_of, variable, bound = state.slot_of, state.variable, state.bound
    slope, reach, watch = state.segment.slope, state.segment.reach, state.segment.watch
    side, frozen, riding, null_vector = state.side, state.frozen, state.riding, state.null_vector
    two_sided = state.two_sided
    for i in range(len(variables)):
        j, slot = variables[i], slots[i]
        slot_of[j], variable[slot], bound[slot], reach[slot] = slot, j, bounds[j], bounds[j]
        watch[slot] = joining_sides(two_sided[j], bounds[j]) if eligible[j] else 0
        slope[slot], frozen[slot], side[slot] = 0, 0, 0
        riding[slot], null_vector[slot] = False, NONE


@kernel
def joining_sides(two_sided: bool, bound: Number) -> int:
    """Return the limits that an inactive slot watches."""
    return UPPER | LOWER * two_sided if bound != 0 else 0


@kernel
def set_limits(state: State, slot: int) -> None:
    """Give a slot the limits of its role. This says which events there are."""
    reach, two_sided = state.bound[slot], state.two_sided[state.variable[slot]]
    watch = 0 if state.riding[slot] else joining_sides(two_sided, reach)
    if state.tableau.active[slot]:
        towards_zero = LOWER if state.side[slot] > 0 else UPPER
        reach, watch = reach * 0, towards_zero if watch and state.rules.leaves_at_zero else 0
    state.segment.reach[slot], state.segment.watch[slot] = reach, watch


@kernel
def tie(state: State, slot: int, outward: int) -> None:
    """Note that a slot's value is at its upper (+1) or lower (-1) limit."""
    if not state.tableau.active[slot]:
        state.side[slot] = outward
    elif state.rules.leaves_at_zero:
        state.segment.value[slot] = 0
    include(state.tied, slot)
    include(state.members, slot)


@kernel
def outward_side(state: State, slot: int) -> int:
    """Return which limit a tied slot is at."""
    side = int(state.side[slot])
    return -side if state.tableau.active[slot] else side


@kernel
def approach(segment: Segment, slot: int, outward: int) -> Number:
    """Return how fast a slot closes in on one of its limits as lambda falls."""
    return segment.reach[slot] - outward * segment.slope[slot]


@kernel
def lower(state: State, first: int, second: int) -> int:
    """Return the slot with the lower variable."""
    return second if state.variable[second] < state.variable[first] else first


@kernel
def move(segment: Segment, lam: Number) -> None:
    value = segment.value
    add_multiple(value, lam - segment.lam, segment.slope, len(value))
    segment.lam = lam


@kernel
def copy_of(segment: Segment) -> Segment:
    value, slope = copied(segment.value), copied(segment.slope)
    return Segment(segment.lam, value, slope, segment.reach, copied(segment.watch))


@kernel
def include(group: SlotSet, slot: int) -> None:
    if not group.contains[slot]:
        group.contains[slot], group.items[group.size] = True, slot
        group.size += 1


@kernel
def empty(group: SlotSet) -> None:
    items, contains = group.items, group.contains
    for i in range(group.size):
        contains[items[i]] = False
    group.size = 0


@kernel
def compact(group: SlotSet) -> None:
    """Drop the items that it no longer contains."""
    items, contains, kept = group.items, group.contains, 0
    for i in range(group.size):
        slot = items[kept] = items[i]
        kept += contains[slot]
    group.size = kept
