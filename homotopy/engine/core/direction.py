"""Which of the tied variables belong in the basis just below a breakpoint.

That is a small complementarity problem: a tied variable is either active and moving away from zero,
or inactive and staying within its bound. Pivoting on the lowest variable that does neither solves
it in finitely many steps (Murty's rule). An ordinary join or leave is the case of one variable.
"""

import numpy as np

from homotopy.arithmetic.kernels import Array, Number, kernel
from homotopy.arithmetic.linear import add_multiple, rough, zeros
from homotopy.engine.core.dependence import (
    find_null_vector,
    is_real_entry,
    log_null_vector,
    may_be_dependent,
    relate_riders,
    release_riders,
    toggle,
)
from homotopy.engine.core.state import (
    LAR,
    LASSO,
    NONE,
    RUNNING,
    STAGEWISE,
    Tracker,
    approach,
    give_up,
    include,
    is_exact,
    measure_growth,
    outward_side,
    screen,
    update_watch,
    whole_size,
)
from homotopy.engine.rounding.refinement import direction_fit, is_zero, new_fit, refine
from homotopy.engine.rounding.tolerances import DRIFT, HEADING_ROOM, SLOW_CROSSING

INWARD, ALONG, OUTWARD, UNCLEAR = -1, 0, 1, 2
_PRIME = 2**31 - 1


@kernel
def choose_direction(tracker: Tracker, headings: Array) -> None:
    """Settle the tied slots. `headings` is scratch space, by slot."""
    tied, slots, active = tracker.tied, tracker.slots, tracker.tableau.active
    if tracker.plan.method == STAGEWISE:
        for i in range(tracker.members.size):
            if active[tracker.members.items[i]] and slots.side[tracker.members.items[i]]:
                include(tied, tracker.members.items[i])
    pivots = basis = landmark = returns = 0
    while tracker.status == RUNNING:
        slot = first_misdirected(tracker, headings)
        if slot == NONE:
            break
        pivot(tracker, slot)
        pivots += 1
        # Only rounding brings a basis back. Compare its hash with that at the last power of two.
        basis ^= (slot + 1) * 48271 % _PRIME * (slot + 7) % _PRIME
        returns += basis == landmark
        landmark = landmark if pivots & (pivots - 1) else basis
        if (returns > 4 or pivots > 100 + 10 * tied.size**2) and not is_exact(tracker):
            give_up(tracker, slot)
    riders = 0
    for i in range(tied.size):
        slot = tied.items[i]
        slots.riding[slot] = not active[slot] and headings[slot] == ALONG
        riders += slots.riding[slot]
        update_watch(tracker, slot)
    if riders > 1 and tracker.status == RUNNING:
        relate_riders(tracker, tracker.log.points.size)


@kernel
def drop_leavers(tracker: Tracker) -> None:
    """Pivot out tied coefficients that are not quite zero, so that the others absorb the rest."""
    if tracker.plan.method == LASSO:
        for i in range(tracker.tied.size):
            slot = tracker.tied.items[i]
            if tracker.tableau.active[slot] and tracker.slots.value[slot] != 0:
                rest = tracker.slots.value[slot]
                pivot(tracker, slot)
                if not is_exact(tracker) and not is_absorbed(tracker, slot, rough(rest)):
                    give_up(tracker, slot)


@kernel
def is_absorbed(tracker: Tracker, slot: int, rest: float) -> bool:
    """Whether the correlations stayed put when a slot left with this much of its coefficient."""
    column, active = tracker.column, tracker.tableau.active
    gain, largest = -rough(column[slot]), 1.0
    if rest * rest <= (DRIFT * tracker.growth.response) ** 2 * gain:  # even the fit has not moved
        return True
    for j in range(tracker.tableau.size):
        if not active[j] and j != slot:
            largest = max(largest, abs(rough(column[j])))
    return abs(rest) * largest <= DRIFT * whole_size(tracker) * gain


@kernel
def pivot(tracker: Tracker, slot: int) -> None:
    """Move a slot into the basis or out of it, and update all values and slopes."""
    slots, column, size = tracker.slots, tracker.column, tracker.tableau.size
    value, slope, frozen = slots.value, slots.slope, slots.frozen
    joining, target = not tracker.tableau.active[slot], int(slots.side[slot]) * slots.bound[slot]
    slots.riding[slot] = False
    if not toggle(tracker, slot):
        return
    # A joining slot is on its bound by decree, unless it is unpenalised.
    absorbed = target == 0 if joining else tracker.plan.method != STAGEWISE
    old_value = value[slot]
    shift: Number = old_value / column[slot] if absorbed else old_value * 0
    turn = (slope[slot] - target if joining else slope[slot]) / column[slot]
    if shift != 0:
        add_multiple(value, -shift, column, size)
    add_multiple(slope, -turn, column, size)
    if joining:
        value[slot], slope[slot], frozen[slot] = frozen[slot] + shift, turn, 0
    else:
        value[slot], slope[slot] = tracker.anchor * target, target - turn
        frozen[slot] = 0 if absorbed else old_value
        release_riders(tracker, slot)
    update_watch(tracker, slot)
    measure_growth(tracker, slot)


@kernel
def first_misdirected(tracker: Tracker, headings: Array) -> int:
    """Return the tied slot to pivot on next. If there is none, `headings` is complete."""
    items, unclear = tracker.tied.items, 0
    for i in range(tracker.tied.size):
        headings[items[i]] = heading = plain_heading(tracker, items[i])
        unclear += heading == UNCLEAR
    slot = lowest_wrong(tracker, headings, False)
    if slot == NONE and unclear:
        clarify(tracker, headings, tracker.log.points.size)
        slot = lowest_wrong(tracker, headings, False)
    # An active variable that would stay at zero rides outside the basis instead.
    return lowest_wrong(tracker, headings, True) if slot == NONE else slot


@kernel
def lowest_wrong(tracker: Tracker, headings: Array, idle: bool) -> int:
    items, variable, active = tracker.tied.items, tracker.slots.variable, tracker.tableau.active
    lowest = NONE
    for i in range(tracker.tied.size):
        slot, heading = items[i], headings[items[i]]
        if idle:
            wrong = active[slot] and heading == ALONG
        elif tracker.plan.method == LAR:
            wrong = not active[slot] and abs(heading) == 1 and not may_be_dependent(tracker, slot)
            wrong |= not active[slot] and heading == OUTWARD
        else:
            wrong = heading == OUTWARD
        if wrong and (lowest == NONE or variable[slot] < variable[lowest]):
            lowest = slot
    return lowest


@kernel
def plain_heading(tracker: Tracker, slot: int) -> int:
    """Return where a tied slot is going, if that is clear without refinement."""
    slots = tracker.slots
    if slots.null_vector[slot] != NONE:
        return ALONG
    rate = rough(approach(tracker, slot, outward_side(tracker, slot)))
    noise = HEADING_ROOM * screen(tracker, slot) * tracker.growth.slope
    if rate < -noise:
        return INWARD
    return OUTWARD if rate > noise and not may_be_dependent(tracker, slot) else UNCLEAR


@kernel
def clarify(tracker: Tracker, headings: Array, birth: int) -> None:
    """Decide every unclear heading. Null vectors that turn up hold from the point `birth`."""
    items, slots, size = tracker.tied.items, tracker.slots, tracker.tableau.size
    vector, active, left = zeros(tracker.column, size), tracker.tableau.active, 0
    for i in range(tracker.tied.size):
        slot = items[i]
        if headings[slot] == UNCLEAR:
            error = find_null_vector(tracker, slot, vector)
            if error >= 0:
                headings[slot] = dependent_heading(tracker, slot, vector, error)
                if headings[slot] == ALONG:
                    log_null_vector(tracker, slot, vector, error, birth, True)
            elif is_exact(tracker):
                headings[slot] = ALONG
            left += headings[slot] == UNCLEAR
    if not left:
        return
    direction = refine(tracker, direction_fit(tracker))
    for j in range(size):
        vector[j] = slots.value[j] - tracker.anchor * slots.slope[j]
    limit, refined = new_fit(tracker, vector, slots.frozen, tracker.anchor * 0, True), False
    for i in range(tracker.tied.size):
        slot = items[i]
        if headings[slot] != UNCLEAR:
            continue
        # A slack that is zero here is lam times its rate beyond its limit at 0. Either can show it.
        outward = outward_side(tracker, slot)
        rate = rough(approach(tracker, slot, outward))
        # Judge an active slot by the rate that it would have outside, or it could go in and out.
        gain = -rough(tracker.tableau.diagonal[slot]) if active[slot] else 1.0
        slow = abs(rate) <= gain * SLOW_CROSSING * rough(slots.bound[slot])
        if (slow or not tracker.tolerances.resolves_ties) and is_zero(
            tracker, direction, rate, slot
        ):
            if not refined:
                limit, refined = refine(tracker, limit), True
            rate = outward * rough(vector[slot])
            moved = tracker.plan.method == STAGEWISE and active[slot]
            if moved or is_zero(tracker, limit, rate, slot):
                rate = 0.0
        headings[slot] = ALONG if rate == 0 else OUTWARD if rate > 0 else INWARD


@kernel
def dependent_heading(tracker: Tracker, slot: int, vector: Array, error: float) -> int:
    """A dependent column stays on the boundary just if its null vector keeps the penalty."""
    if is_exact(tracker):
        return ALONG
    side, bound, slope = tracker.slots.side, tracker.slots.bound, tracker.slots.slope
    change = cleaned = speed = vector[slot] * 0
    size, diagonal = 0.0, tracker.tableau.diagonal
    for j in range(tracker.tableau.size):
        term = vector[j] * int(side[j]) * bound[j]
        change += term
        if j == slot or is_real_entry(vector[j], diagonal[j], error):
            cleaned += term
            size += abs(rough(term))
        if tracker.tableau.active[j]:
            speed -= slope[j] * int(side[j]) * bound[j]
    # Noise in the entries of variables with far larger bounds would swamp the rest.
    if abs(rough(cleaned)) <= HEADING_ROOM * tracker.tolerances.rank * size:
        return ALONG
    # The change is the product of X h with the direction of the fit, whose norm is sqrt(speed).
    noise = error * np.sqrt(abs(rough(speed))) + HEADING_ROOM * tracker.tolerances.rank * size
    rate = int(side[slot]) * rough(change)
    # Its slack is lam * rate, so if that is not zero the tie was false. As with events, one that is
    # wide is no tie, even where rounding the data could make it one.
    widest = SLOW_CROSSING * size
    if rate < -widest or (widest < rate <= noise and not tracker.tolerances.resolves_ties):
        give_up(tracker, slot)
    return INWARD if rate > min(noise, widest) else ALONG
