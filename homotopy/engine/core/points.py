"""Write the tracker's state to the log as a point, and return to a point written earlier."""

from homotopy.arithmetic.kernels import Array, Number, kernel
from homotopy.arithmetic.linear import rough
from homotopy.engine.core.direction import pivot
from homotopy.engine.core.log import (
    BASIC,
    RIDING,
    STILL_OPEN,
    TOUCHING,
    close_point,
    make_room,
    truncate,
)
from homotopy.engine.core.stagewise import note_coefs
from homotopy.engine.core.state import (
    LASSO,
    NONE,
    Tracker,
    empty,
    give_up,
    include,
    is_exact,
    update_watch,
)


@kernel
def write_point(tracker: Tracker, lam: Number) -> None:
    """Log the members, and forget those that are leaving the boundary. Refuse a wrong sign."""
    slots, members, tied, points = tracker.slots, tracker.members, tracker.tied, tracker.log.points
    value, frozen, side, riding = slots.value, slots.frozen, slots.side, slots.riding
    variable, active, items = slots.variable, tracker.tableau.active, members.items
    loose = 0
    for i in range(tied.size):
        slot = tied.items[i]
        if active[slot] and tracker.plan.method == LASSO:
            value[slot] = 0
        tied.contains[slot] = riding[slot] and slots.null_vector[slot] == NONE
        tied.items[loose] = slot
        loose += tied.contains[slot]
    tied.size = loose

    make_room(points, members.size)
    variables, values, marks = points.variables, points.values, points.marks
    place, count, inactive = points.filled, members.size, 0
    for i in range(count):
        slot = items[i]
        variables[place + i] = variable[slot]
        if active[slot]:
            values[place + i], marks[place + i] = value[slot], BASIC * side[slot]
        else:
            values[place + i] = frozen[slot]
            marks[place + i] = (RIDING if riding[slot] else TOUCHING) * side[slot]
            inactive += 1
    # Setting to zero what rounding could explain may carry other coefficients across zero.
    signed = tracker.plan.method == LASSO and not is_exact(tracker)
    if signed and has_wrong_sign(values, marks, place, place + count):
        give_up(tracker, NONE)
        return
    points.filled, tracker.lam = place + count, lam
    close_point(tracker.log, lam)
    note_coefs(tracker)
    if inactive:
        forget_leavers(tracker)


@kernel
def forget_leavers(tracker: Tracker) -> None:
    slots, members, active = tracker.slots, tracker.members, tracker.tableau.active
    frozen, side, riding, items, kept = slots.frozen, slots.side, slots.riding, members.items, 0
    for i in range(members.size):
        slot = items[kept] = items[i]
        if active[slot] or riding[slot]:
            kept += 1
        else:
            side[slot], members.contains[slot] = 0, frozen[slot] != 0
            kept += members.contains[slot]
    members.size = kept


@kernel
def has_wrong_sign(values: Array, marks: Array, first: int, end: int) -> bool:
    count = 0
    for k in range(first, end):
        count += marks[k] * rough(values[k]) < 0
    return count > 0


@kernel
def shed_since(tracker: Tracker, point: int, slot_of: Array) -> None:
    """Pivot out what has joined since a point, and take all the rest off the boundary."""
    slots, points, active = tracker.slots, tracker.log.points, tracker.tableau.active
    empty(tracker.tied)
    for k in range(points.starts[point], points.starts[point + 1]):
        if abs(points.marks[k]) == BASIC:
            slot = slot_of[points.variables[k]]
            if BASIC * slots.side[slot] == points.marks[k]:
                include(tracker.tied, slot)  # borrowed, to mean "stays in the basis"
    for slot in range(tracker.tableau.size):
        slots.null_vector[slot] = NONE
        if slots.side[slot] or slots.frozen[slot] != 0:
            if active[slot] and not tracker.tied.contains[slot]:
                pivot(tracker, slot)
            slots.riding[slot], slots.frozen[slot] = False, 0
            slots.side[slot] *= active[slot]
            update_watch(tracker, slot)
    empty(tracker.tied)
    empty(tracker.members)


@kernel
def return_to(tracker: Tracker, point: int, slot_of: Array) -> None:
    """After `shed_since`, drop what followed a point, and go to the segment just below it."""
    slots, members, points = tracker.slots, tracker.members, tracker.log.points
    active, entries = tracker.tableau.active, range(points.starts[point], points.starts[point + 1])
    reopen_null_vectors(tracker, point, slot_of)
    for k in entries:
        slot, mark = slot_of[points.variables[k]], points.marks[k]
        if abs(mark) >= RIDING:
            slots.side[slot] = 1 if mark > 0 else -1
        if abs(mark) == BASIC and not active[slot]:
            pivot(tracker, slot)
    for k in entries:
        slot, mark = slot_of[points.variables[k]], points.marks[k]
        if active[slot]:
            slots.value[slot] = points.values[k]
        else:
            slots.frozen[slot] = points.values[k]
            slots.riding[slot] |= abs(mark) == RIDING
            update_watch(tracker, slot)
        if active[slot] or slots.riding[slot] or slots.frozen[slot] != 0:
            include(members, slot)
        if slots.riding[slot] and slots.null_vector[slot] == NONE:
            include(tracker.tied, slot)
    truncate(points, point + 1)
    tracker.lam = tracker.anchor = tracker.log.lams[point]
    note_coefs(tracker)


@kernel
def reopen_null_vectors(tracker: Tracker, point: int, slot_of: Array) -> None:
    log, nulls = tracker.log, tracker.log.nulls
    size = tracker.first_null
    while size < nulls.size and log.births[size] <= point:
        first = nulls.starts[size]
        if nulls.marks[first] and log.deaths[size] > point:
            log.deaths[size] = STILL_OPEN
            tracker.slots.null_vector[slot_of[nulls.variables[first]]] = size
        size += 1
    truncate(nulls, size)
