"""Is it zero? For the rates at which tied slots move, and for coefficients."""

import numpy as np

from homotopy.arithmetic.kernels import Array, kernel
from homotopy.arithmetic.linear import (
    add_multiple,
    as_floats,
    copied,
    gathered,
    nonzero,
    squared,
    zeros,
)
from homotopy.engine.core.log import BASIC, Entries, Log, entries_at
from homotopy.engine.core.ratio_test import crossed_limit
from homotopy.engine.core.state import NONE, Motion, Segment, State, approach, copy_of, outward_side
from homotopy.engine.core.tableau import block_of, read_column, set_image
from homotopy.engine.rounding.errors import (
    Errors,
    Failure,
    error_of,
    give_up,
    own_bound,
    squared_error,
    whole_bound,
    whole_size,
)
from homotopy.engine.rounding.margins import root_error, visible_gap
from homotopy.engine.rounding.refinement import Data, Fit, direction_fit, new_fit, refine
from homotopy.engine.rounding.spans import may_be_dependent, swept
from homotopy.engine.rounding.tolerances import (
    DRIFT,
    HARMLESS,
    MOTION_ROOM,
    SLOW_CROSSING,
    TIE_WINDOW,
)
from homotopy.engine.rounding.uncertainty import are_zero, uncertainties


@kernel
def plain_motion(errors: Errors, state: State, slot: int) -> int:
    """Return how a tied slot moves, if that is clear without refinement."""
    outward, diagonal = outward_side(state, slot), float(state.tableau.diagonal[slot])
    rate = float(approach(state.segment, slot, outward))
    noise = narrow = error_of(whole_bound(errors, MOTION_ROOM * errors.slope), state, slot)
    if errors.tolerances.is_fine:
        narrow = error_of(own_bound(errors, MOTION_ROOM * errors.slope), state, slot)
        narrow += SLOW_CROSSING * float(state.bound[slot]) * max(-diagonal, 1.0)
    if abs(rate) <= min(noise, narrow):
        return Motion.UNCLEAR.value
    # The rate of a dependent column is all rounding, however fast.
    stays_out = rate < -noise and not state.rules.joins_on_touching
    if not stays_out and may_be_dependent(errors, state, slot):
        return Motion.UNCLEAR.value
    return Motion.OUTWARD.value if rate > 0 else Motion.INWARD.value


@kernel
def count_wrong_signs(state: State) -> int:
    value, side, active, count = state.segment.value, state.side, state.tableau.active, 0
    for j in range(len(value)):
        count += active[j] & (side[j] * float(value[j]) < 0)
    return count


@kernel
def refined_motions(
    data: Data, errors: Errors, state: State, segment: Segment, slots: Array, limits: Array
) -> Array:
    """Refine a segment's slopes, and return how slots move that are at these limits."""
    tableau, count, tolerances = state.tableau, len(slots), errors.tolerances
    direction, rates = refine(data, errors, state, direction_fit(segment)), zeros(np.float64, count)
    motions, doubtful = zeros(np.int8, count), zeros(np.bool_, count)
    for i in range(count):
        active, bound = tableau.active[slots[i]], float(state.bound[slots[i]])
        # Judge an active slot by the rate that it would have outside, or it could go in and out.
        gain = -float(tableau.diagonal[slots[i]]) if active else 1.0
        rates[i] = float(approach(segment, slots[i], int(limits[i])))
        rates[i] *= 2 if active else 1  # nor should it at the threshold
        slow = abs(rates[i]) <= gain * SLOW_CROSSING * bound
        slow = slow and not moves_visibly(errors, state, slots[i], abs(rates[i]))
        motions[i], doubtful[i] = np.sign(rates[i]), slow or not tolerances.is_fine
    rows = nonzero(doubtful)
    still = are_zero(data, errors, state, direction, gathered(slots, rows), gathered(rates, rows))
    rows = gathered(rows, nonzero(still))
    for row in rows:
        motions[row], slot = 0, slots[row]
        rate = abs(rates[row]) + tolerances.roundoff * float(state.bound[slot])
        if state.rules.freezes_on_turning and moves_visibly(errors, state, slot, rate):
            give_up(errors, Failure.WIDE_TIE, state.variable[slot])
    # A coefficient that freezes is not zero at its limit, so only the direction can tell.
    if not len(rows) or state.rules.freezes_on_turning:
        return motions
    # A slack that is zero here is lam times its rate beyond its limit at 0. Either can show it.
    at_zero, slots = copied(segment.value), gathered(slots, rows)
    add_multiple(at_zero, -segment.lam, segment.slope, len(at_zero))
    end = refine(data, errors, state, new_fit(at_zero, segment.lam * 0, True))
    for i in range(len(rows)):
        rates[i] = (
            limits[rows[i]] * float(at_zero[slots[i]]) * (2 if tableau.active[slots[i]] else 1)
        )
    still = are_zero(data, errors, state, end, slots, rates[: len(rows)])
    for i in range(len(rows)):
        motions[rows[i]] = 0 if still[i] else np.sign(rates[i])
    return motions


@kernel
def moves_visibly(errors: Errors, state: State, slot: int, rate: float) -> bool:
    """Whether a slot's rate, however slow, would show in its coefficient once it is active."""
    square = 1.0 if state.tableau.active[slot] else abs(float(state.tableau.diagonal[slot]))
    return rate * float(state.segment.lam) > square * visible_gap(errors, state.segment, state)


@kernel
def clear_coefs(errors: Errors, state: State, segment: Segment, slots: Array) -> None:
    """Set active coefficients to zero. Unless they are tiny, the others make up for them."""
    value, size, rests = segment.value, whole_size(errors, segment, state), 0.0
    for slot in slots:
        rests += abs(float(value[slot]))
    if rests > errors.tolerances.roundoff * size:
        compensate(errors, state, segment, slots)
    for slot in slots:
        value[slot] = 0


@kernel
def compensate(errors: Errors, state: State, segment: Segment, slots: Array) -> None:
    """Let the correlations of some active slots miss by just what makes their coefficients 0."""
    tableau, value = state.tableau, segment.value
    rests = gathered(value, slots)
    misses = zeros(rests, len(rests))
    set_image(swept(block_of(tableau, slots, slots)), rests, misses)
    column, changes, moved, worst = zeros(value, len(value)), zeros(value, len(value)), 0.0, 0.0
    for i in range(len(slots)):
        miss = misses[i]
        read_column(tableau, slots[i], column)
        add_multiple(changes, miss, column, len(column))
        moved, worst = moved + float(miss * rests[i]), max(worst, abs(float(miss)))
    for j in range(len(value)):
        value[j] += changes[j]
        worst = max(worst, 0.0 if tableau.active[j] else abs(float(changes[j])))
    size = whole_size(errors, segment, state)  # without what was cleared, which may be huge
    if not (abs(moved) <= squared(DRIFT * errors.response) or worst <= DRIFT * size):
        give_up(errors, Failure.FALSE_TIE, state.variable[slots[0]])


@kernel
def widest_zero(errors: Errors, state: State, segment: Segment) -> float:
    """The steps of a method that freezes coefficients can be as small as rounding, yet count."""
    share = HARMLESS if state.rules.freezes_on_turning else TIE_WINDOW
    return share * whole_size(errors, segment, state)


@kernel
def count_small(
    errors: Errors,
    state: State,
    segment: Segment,
    lam: float,
    lam_error: float,
    small: Array | None,
) -> int:
    """Count and flag the coefficients that may pass through zero, and could be there at `lam`."""
    value, slope, bound, step = segment.value, segment.slope, state.bound, lam - float(segment.lam)
    active, diagonal, free = (
        state.tableau.active,
        state.tableau.diagonal,
        not state.rules.leaves_at_zero,
    )
    whole, cap, count = whole_bound(errors, errors.size), np.inf, 0
    if state.rules.freezes_on_turning or errors.tolerances.is_fine:
        cap = widest_zero(errors, state, segment)
    for j in range(len(value)):
        error = np.sqrt(squared_error(whole, float(diagonal[j]))) + abs(float(slope[j])) * lam_error
        there = abs(float(value[j]) + step * float(slope[j]))
        is_small = active[j] & (free | (bound[j] == 0)) & (there <= min(error, cap))
        if small is not None:
            small[j] = is_small
        count += is_small
    return count


@kernel
def passing_zeros(
    data: Data, errors: Errors, state: State, log: Log, segment: Segment, fit: Fit, leader: int
) -> Array:
    """Flag the free coefficients that are zero where a refined segment stands.

    If that is at a leader's event, rounding the data moves lambda too, as it does for a tie.
    """
    small, lam = zeros(np.bool_, len(segment.value)), float(segment.lam)
    count_small(errors, state, segment, lam, root_error(errors, segment, state, leader, lam), small)
    slots, widest = nonzero(small), widest_zero(errors, state, segment)
    if not fit.size:  # then it was not worth refining
        return zeros(np.bool_, len(small))
    coefs, ratios = as_floats(gathered(segment.value, slots)), zeros(segment.value, len(slots))
    if leader != NONE:
        side = crossed_limit(segment, leader)
        for i in range(len(slots)):
            ratios[i] = -side * segment.slope[slots[i]] / approach(segment, leader, side)
    noises = uncertainties(data, errors, state, fit, slots, coefs, ratios, leader)
    resting, was_zero = zeros(np.bool_, len(slots)), zeros_at_last_point(state, log)
    for i in range(len(slots)):
        pace = lam * abs(float(segment.slope[slots[i]]))
        small[slots[i]] = abs(coefs[i]) <= noises[i] + 8 * errors.tolerances.roundoff * pace
        resting[i] = small[slots[i]] and was_zero[slots[i]]
    # One that was zero at the last point is so here just if it has no slope, however short the way.
    resting_slots = gathered(slots, nonzero(resting))
    if len(resting_slots):
        direction = refine(data, errors, state, direction_fit(segment))
        slopes = as_floats(gathered(segment.slope, resting_slots))
        still = are_zero(data, errors, state, direction, resting_slots, slopes)
        for i in range(len(still)):
            small[resting_slots[i]] = still[i]
    can_resolve = errors.tolerances.is_fine or state.rules.freezes_on_turning
    for i in range(len(slots)):
        if small[slots[i]] and abs(coefs[i]) > widest:
            small[slots[i]] = False
            if not can_resolve:
                give_up(errors, Failure.UNSURE_ZERO, state.variable[slots[i]])
    return small


@kernel
def zeros_at_last_point(state: State, log: Log) -> Array:
    """Go by the log, since an audit may have refined the state's own values since."""
    flags = zeros(np.bool_, len(state.side))
    if log.points.size > log.first_point:
        last = entries_at(log, log.points.size - 1)
        for k in range(len(last.variables)):
            flags[state.slot_of[last.variables[k]]] = last.coefs[k] == 0
    return flags


@kernel
def without_retreat(errors: Errors, state: State, last: Entries) -> Segment:
    """Undo any move against a correlation since the last point, if it is mere rounding."""
    segment = copy_of(state.segment)
    size, slot_of, bound = whole_size(errors, segment, state), state.slot_of, state.bound
    value, active = segment.value, state.tableau.active
    for k in range(len(last.variables)):
        slot = slot_of[last.variables[k]]
        if abs(last.marks[k]) == BASIC and active[slot]:  # a point that is reopened has frozen some
            retreat = np.sign(last.marks[k]) * float(last.coefs[k] - value[slot])
            if 0 < retreat <= HARMLESS * size:
                value[slot] = last.coefs[k]
            elif retreat > 0 and float(last.lam * bound[slot]) > DRIFT * size:
                give_up(errors, Failure.WRONG_SIGN, last.variables[k])
    return segment
