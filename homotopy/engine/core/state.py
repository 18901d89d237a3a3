"""The tracker's state, and the small moves that keep it consistent.

The variables being tracked sit in *slots*. Each slot has one value, affine in lambda along a
segment: its coefficient if it is active, and its correlation with the residual if not. Either way
the value has to stay within +-lam * reach, on the sides that are watched.
"""

from dataclasses import dataclass

import numpy as np

from homotopy.arithmetic.kernels import Array, Number, kernel, record
from homotopy.arithmetic.linear import add_multiple, larger, rough, zeros
from homotopy.engine.core.log import Log
from homotopy.engine.core.tableau import Tableau
from homotopy.engine.design import Design
from homotopy.engine.rounding.tolerances import FROZEN_ERROR, Tolerances

LASSO, LAR, STAGEWISE = 0, 1, 2
RUNNING, COMPLETE, STOPPED, CROWDED, IMPRECISE, TOO_LONG, TOO_BIG = range(7)
UP, DOWN = 1, 2
NONE = -1


@record
@dataclass(eq=False)
class Plan:
    method: int
    max_active: int
    max_breakpoints: int
    max_bytes: int
    gram_rows: int  # formed at a time
    delay: int  # pivots applied together
    audit_every: int  # most breakpoints between two checks against the data
    spare: int  # inactive variables in the working set; 0 to track every variable


@record
@dataclass(eq=False)
class Slots:
    variable: Array
    bound: Array
    value: Array  # at the tracker's anchor
    slope: Array  # its derivative in lambda
    reach: Array  # the bound if inactive, 0 if active
    watch: Array  # UP and DOWN bits
    side: Array  # the sign of the certificate if on the boundary, else 0
    frozen: Array  # 0, but for stagewise: the coefficient, as of the latest point if it is active
    riding: Array  # inactive, yet on the boundary all along the segment
    null_vector: Array  # for a rider in the span of the active columns, its place in the log


@record
@dataclass(eq=False)
class SlotSet:
    size: int
    items: Array
    contains: Array


@record
@dataclass(eq=False)
class Growth:
    """Bounds on what the rounding errors in the values are proportional to."""

    response: float  # |y|
    blur: float  # as in `Design`, for y
    size: float  # the peak of |y| + |b| + lam |db/dlam| since the last refinement
    slope: float  # the peak of |db/dlam| since the last refinement
    tau: float  # the peak of sqrt(1 + trace inv(G[A, A]))
    drift: float  # added to `Tolerances.screen`, where audits have found larger errors


@record
@dataclass(eq=False)
class Tracker:
    design: Design
    plan: Plan
    tolerances: Tolerances
    gram: Array  # of all variables; empty if there is a working set
    response: Array
    xty: Array  # filled only if `gram` is
    end: Number  # the lambda at which to stop
    tableau: Tableau
    slots: Slots
    members: SlotSet  # those that the next point lists: on the boundary, or nonzero
    tied: SlotSet  # those whose next move is open
    growth: Growth
    log: Log
    first_point: int  # where this path starts in the log
    first_null: int
    unpenalised: int
    audited: int  # the points before this one are known to be sound
    block: int  # how many more points until the next audit
    effort: int  # spent since Python last had control, in plain steps
    lam: Number  # the latest breakpoint
    anchor: Number
    status: int
    culprit: int  # the variable at which the arithmetic gave out, or else was in doubt
    column: Array  # scratch
    roots: Array  # scratch


@kernel
def empty_set(capacity: int) -> SlotSet:
    return SlotSet(0, zeros(np.int64, capacity), zeros(np.bool_, capacity))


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
def is_exact(tracker: Tracker) -> bool:
    return tracker.tolerances.roundoff == 0


@kernel
def give_up(tracker: Tracker, slot: int) -> None:
    """Declare that this arithmetic cannot resolve the path any further."""
    if tracker.status != IMPRECISE:
        tracker.status = IMPRECISE
        tracker.culprit = tracker.slots.variable[slot] if slot != NONE else NONE


@kernel
def seat(tracker: Tracker, variables: Array, places: Array) -> None:
    """Put variables in slots, inactive and strictly inside their bounds."""
    slots, design = tracker.slots, tracker.design
    variable, bound, reach, watch = slots.variable, slots.bound, slots.reach, slots.watch
    slope, frozen, side, riding = slots.slope, slots.frozen, slots.side, slots.riding
    null_vector, bounds, eligible = slots.null_vector, design.bounds, design.eligible
    sides = UP | DOWN if design.two_sided else UP
    for i in range(len(variables)):
        j, slot = variables[i], places[i]
        variable[slot], bound[slot], reach[slot] = j, bounds[j], bounds[j]
        watch[slot] = sides if eligible[j] and bounds[j] != 0 else 0
        slope[slot], frozen[slot], side[slot] = 0, 0, 0
        riding[slot], null_vector[slot] = False, NONE


@kernel
def update_watch(tracker: Tracker, slot: int) -> None:
    """Set the limits of an eligible slot from its role."""
    slots, active = tracker.slots, tracker.tableau.active[slot]
    slots.reach[slot] = 0 if active else slots.bound[slot]
    if slots.riding[slot] or slots.bound[slot] == 0 or (active and tracker.plan.method != LASSO):
        slots.watch[slot] = 0
    elif active:
        slots.watch[slot] = DOWN if slots.side[slot] > 0 else UP
    else:
        slots.watch[slot] = UP | DOWN if tracker.design.two_sided else UP


@kernel
def tie(tracker: Tracker, slot: int, outward: int) -> None:
    """Note that a slot's value has reached its upper (+1) or lower (-1) limit."""
    if not tracker.tableau.active[slot]:
        tracker.slots.side[slot] = outward
    include(tracker.tied, slot)
    include(tracker.members, slot)


@kernel
def outward_side(tracker: Tracker, slot: int) -> int:
    """Return which limit a tied slot is at."""
    side = int(tracker.slots.side[slot])
    return -side if tracker.tableau.active[slot] else side


@kernel
def approach(tracker: Tracker, slot: int, outward: int) -> Number:
    """Return how fast a slot closes in on one of its limits as lambda falls."""
    return tracker.slots.reach[slot] - outward * tracker.slots.slope[slot]


@kernel
def move_anchor(tracker: Tracker, lam: Number) -> None:
    slots = tracker.slots
    add_multiple(slots.value, lam - tracker.anchor, slots.slope, tracker.tableau.size)
    tracker.anchor = lam


@kernel
def measure_growth(tracker: Tracker, slot: int) -> None:
    """Raise the error bounds after a change that `slot` caused."""
    if is_exact(tracker):
        return
    value, slope, diagonal = tracker.slots.value, tracker.slots.slope, tracker.tableau.diagonal
    values = slopes = trace = 0.0
    for j in range(tracker.tableau.size):
        values += rough(value[j]) * rough(value[j])
        slopes += rough(slope[j]) * rough(slope[j])
        trace += larger(-rough(diagonal[j]), 0.0)
    growth = tracker.growth
    growth.slope = max(growth.slope, np.sqrt(slopes))
    size = growth.response + np.sqrt(values) + rough(tracker.anchor) * growth.slope
    growth.size = max(growth.size, size)
    growth.tau = max(growth.tau, np.sqrt(1 + trace))
    if trace > tracker.tolerances.largest_trace:
        give_up(tracker, slot)


@kernel
def whole_size(tracker: Tracker) -> float:
    """Return |y| + |b|_1 over the active coefficients: the scale of a backward error."""
    value, active, items = tracker.slots.value, tracker.tableau.active, tracker.members.items
    size = tracker.growth.response
    for i in range(tracker.members.size):
        size += abs(rough(value[items[i]])) * active[items[i]]
    return size


@kernel
def gain_floor(tracker: Tracker) -> float:
    """Return a diagonal entry of inv(G[A, A]) that was usual when its trace was at its peak."""
    return tracker.growth.tau**2 / max(tracker.members.size, 1)


@kernel
def squared_gain(diagonal: float, floor: float) -> float:
    """A coefficient errs sqrt(-T[j, j]) times as much as a correlation does."""
    return floor - diagonal if diagonal < -1e-3 else 1.0


@kernel
def screen(tracker: Tracker, slot: int) -> float:
    """Return the factor that turns a size from `Growth` into a generous bound on a slot's error.

    NONE stands for any inactive slot.
    """
    factor = (tracker.tolerances.screen + tracker.growth.drift) * tracker.growth.tau
    if factor and tracker.plan.method == STAGEWISE:
        factor += FROZEN_ERROR
    if slot == NONE or factor == 0:
        return factor
    diagonal = rough(tracker.tableau.diagonal[slot])
    return float(factor * np.sqrt(squared_gain(diagonal, gain_floor(tracker))))
