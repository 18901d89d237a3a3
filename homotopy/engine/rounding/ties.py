"""Is it tied? Events that the unrefined values cannot decide: ties, near ties, and the end."""

import numpy as np

from homotopy.arithmetic.kernels import Array, Number, kernel
from homotopy.arithmetic.linear import indices, nonzero, squared, zeros
from homotopy.engine.core.judge import Event
from homotopy.engine.core.log import Entries, Log, entries_at
from homotopy.engine.core.ratio_test import crossed_limit, ratio_test
from homotopy.engine.core.state import LOWER, NONE, UPPER, Segment, State, approach, copy_of, move
from homotopy.engine.core.tableau import block_of
from homotopy.engine.rounding.audit import allowed_miss, offset_error
from homotopy.engine.rounding.errors import Errors, Failure, give_up, whole_size
from homotopy.engine.rounding.joint_ties import regression_with
from homotopy.engine.rounding.margins import count_near, root_error, visible_gap
from homotopy.engine.rounding.refinement import (
    Data,
    Fit,
    direction_fit,
    point_fit,
    polish,
    refine,
    sharpen,
)
from homotopy.engine.rounding.tolerances import (
    HARMLESS,
    ONE_ROUND,
    SPLIT_TIE,
    TIE_WINDOW,
)
from homotopy.engine.rounding.uncertainty import gradient_size, uncertainties
from homotopy.engine.rounding.vanishing import (
    doubt_small_residual,
    has_faded,
    late_riders,
    set_aside_vanishing,
)
from homotopy.engine.rounding.zeros import clear_coefs, count_small, passing_zeros


@kernel
def close_call(data: Data, errors: Errors, state: State, log: Log, end: Number) -> Event:
    """Find the next event from values that are refined against the data."""
    segment, limits = copy_of(state.segment), zeros(np.int8, len(state.side))
    if has_faded(data, errors, state):
        fit = move_to_end(data, errors, state, segment, end)
        clear_coefs(
            errors,
            state,
            segment,
            nonzero(passing_zeros(data, errors, state, log, segment, fit, NONE)),
        )
        return Event(segment, limits, False)
    vanishing = set_aside_vanishing(data, errors, state, segment, float(end))
    if state.segment.lam != 0 and len(vanishing):
        last = entries_at(log, log.points.size - 1)
        if late_riders(data, errors, state, segment, vanishing, last, limits):
            return Event(state.segment, limits, True)
    leader, root, fit = refined_leader(data, errors, state, segment, float(end))
    if leader == NONE and end == 0 and segment.lam == 0:
        refuse_stragglers(errors, state, segment)
    if leader != NONE and 0 < state.segment.lam <= root:
        overdue(errors, state, segment, entries_at(log, log.points.size - 1), limits)
        return Event(state.segment, limits, errors.failure == Failure.NONE)
    if leader != NONE and float(root) >= float(end) * (1 - TIE_WINDOW):
        gather_ties(data, errors, state, segment, fit, leader, root, limits)
        move(segment, tie_lambda(data, errors, state, segment, leader, root, limits))
        errors.refined_at = float(segment.lam)
    else:
        leader, fit = NONE, move_to_end(data, errors, state, segment, end)
        polish(data, errors, state, segment)
        if end == 0:
            doubt_small_residual(data, errors, state, segment, vanishing)
    active, value = state.tableau.active, segment.value
    for slot in vanishing:
        if active[slot] and (segment.lam == 0 or int(state.side[slot]) * value[slot] <= 0):
            limits[slot] = -state.side[slot]
    are_zero = passing_zeros(data, errors, state, log, segment, fit, leader)
    for slot in range(len(limits)):
        are_zero[slot] |= active[slot] & (limits[slot] != 0)
    clear_coefs(errors, state, segment, nonzero(are_zero))
    segment.watch = state.segment.watch
    return Event(segment, limits, False)


@kernel
def move_to_end(data: Data, errors: Errors, state: State, segment: Segment, end: Number) -> Fit:
    """Refine the point there if a free coefficient could be zero."""
    move(segment, end)
    fit, has_small = point_fit(segment), count_small(errors, state, segment, float(end), 0.0, None)
    return refine(data, errors, state, fit) if has_small else fit


@kernel
def refuse_stragglers(errors: Errors, state: State, end: Segment) -> None:
    """A correlation that a false tie has left past its bound has no root, yet does not vanish."""
    for slot in range(len(end.value)):
        side = UPPER if end.value[slot] > 0 else LOWER if end.value[slot] < 0 else 0
        if end.watch[slot] & side and not state.tableau.active[slot]:
            give_up(errors, Failure.MISSED_EVENT, state.variable[slot])


@kernel
def refined_leader(
    data: Data, errors: Errors, state: State, segment: Segment, end: float
) -> tuple[int, Number, Fit]:
    """Repeat the ratio test on a segment refined at its first event, unless the end comes first."""
    roots, fit = zeros(segment.value, len(segment.value)), point_fit(segment)
    leader, root = ratio_test(segment, roots)
    if float(root) + root_error(errors, segment, state, leader, float(root)) < end:
        leader = NONE
    if leader != NONE:
        sharpen(data, errors, state, direction_fit(segment), ONE_ROUND * errors.tolerances.slack)
        move(segment, root)
        fit = refine(data, errors, state, point_fit(segment))
        leader, root = ratio_test(segment, roots)
        if leader == NONE:
            give_up(errors, Failure.MISSED_EVENT, NONE)
    return leader, root, fit


@kernel
def overdue(errors: Errors, state: State, segment: Segment, last: Entries, limits: Array) -> None:
    """Fill in the limits that were reached at the last point already, if that is mere rounding."""
    lam, active, roots = last.lam, state.tableau.active, zeros(segment.value, len(limits))
    coefs, was_tied = zeros(roots, len(limits)), zeros(np.bool_, len(limits))
    for k in range(len(last.variables)):
        slot = state.slot_of[last.variables[k]]
        coefs[slot], was_tied[slot] = last.coefs[k], last.marks[k] != 0
    ratio_test(segment, roots)
    allowed = HARMLESS * whole_size(errors, state.segment, state)
    for slot in range(len(limits)):
        if roots[slot] >= lam:
            limits[slot] = side = crossed_limit(segment, slot)
            excess = (
                coefs[slot] if active[slot] else (roots[slot] - lam) * approach(segment, slot, side)
            )
            is_narrow = errors.tolerances.is_fine or float(roots[slot] / lam) <= 1 + TIE_WINDOW
            is_new = coefs[slot] != 0 if active[slot] else not was_tied[slot]
            if not (is_new and is_narrow and abs(float(excess)) <= allowed):
                give_up(errors, Failure.MISSED_EVENT, state.variable[slot])


@kernel
def gather_ties(
    data: Data,
    errors: Errors,
    state: State,
    segment: Segment,
    fit: Fit,
    leader: int,
    root: Number,
    limits: Array,
) -> None:
    """Tie the leader, and each slot that rounding the data could bring to its limit with it."""
    lead_side, lam = crossed_limit(segment, leader), float(root)
    lead_rate, limits[leader] = approach(segment, leader, lead_side), lead_side
    window, wide = errors.tolerances.tie_window * lam, errors.tolerances.rider_window * lam
    visible = visible_gap(errors, segment, state)
    probe = max(lam - root_error(errors, segment, state, leader, lam), 0.0)
    here, further = zeros(np.bool_, len(limits)), zeros(np.bool_, len(limits))
    count_near(errors, segment, state, lam, here)
    count_near(errors, segment, state, probe, further)
    slots, sides = zeros(np.int64, len(limits)), zeros(np.int8, len(limits))
    gaps, ratios, count = zeros(np.float64, len(limits)), zeros(segment.value, len(limits)), 0
    for slot in range(len(limits)):
        if slot != leader and (here[slot] or further[slot]):
            there = segment.value[slot] + (root - segment.lam) * segment.slope[slot]
            watch = segment.watch[slot]
            side = 1 if watch == UPPER or (watch != LOWER and there > 0) else -1
            gap, rate = (
                float(root * segment.reach[slot] - side * there),
                approach(segment, slot, side),
            )
            slots[count], sides[count], gaps[count] = slot, side, gap
            ratios[count] = side * lead_side * rate / lead_rate
            widest = max(min(window * float(rate), visible), wide * float(segment.reach[slot]))
            is_wide = errors.tolerances.is_fine and gap > widest
            count += gap <= 0 or (rate > 0 and not is_wide)
    noises = uncertainties(data, errors, state, fit, slots[:count], gaps, ratios, leader)
    allowed = allowed_miss(data, errors, state, fit.coefs)
    for i in range(count):
        slot, pace = slots[i], lam * abs(float(ratios[i] * lead_rate))
        tied = is_tie(errors, state.variable[slot], gaps[i], noises[i], pace)
        if tied and errors.tolerances.is_fine and not state.tableau.active[slot]:
            # Far down, lambda itself is less than what an audit allows.
            unseen = min(allowed, SPLIT_TIE * lam * float(state.bound[slot]))
            tied = not would_show(data, errors, state, leader, slot, gaps[i], unseen)
        if not tied and gaps[i] <= min(noises[i], wide * float(segment.reach[slot])):
            tied = regression_with(data, errors, state, leader, slot)[1] >= 0
        limits[slot] = sides[i] * tied


@kernel
def tie_lambda(
    data: Data,
    errors: Errors,
    state: State,
    segment: Segment,
    leader: int,
    root: Number,
    limits: Array,
) -> Number:
    """Return the leader's root, or a later one whose gap would show where the leader's does not.

    A duration ties with two time stamps, and rounding moves their roots far more than its own.
    """
    lam, active, size = root, state.tableau.active, whole_size(errors, segment, state)
    lead_rate = approach(segment, leader, int(limits[leader]))
    for slot in nonzero(limits[: 0 if active[leader] else len(limits)]):
        side, rate = int(limits[slot]), approach(segment, slot, int(limits[slot]))
        there = segment.value[slot] + (lam - segment.lam) * segment.slope[slot]
        gap = lam * segment.reach[slot] - side * there
        if not active[slot] and float(gap) > size * (HARMLESS + offset_error(data, state, slot)):
            overshoot = float((root - lam + gap / rate) * lead_rate)
            if rate > 0 and overshoot <= size * (HARMLESS + offset_error(data, state, leader)):
                lam = lam - gap / rate
    return lam


@kernel
def would_show(
    data: Data, errors: Errors, state: State, leader: int, slot: int, gap: float, allowed: float
) -> bool:
    """Whether closing an inactive slot's gap would show in the path, though it is narrow in lambda.

    On a steep segment the gap itself can be large. And a column that is nearly parallel to the
    leader closes its gap only slowly after the pivot, so its coefficient would jump.
    """
    tableau, size = state.tableau, whole_size(errors, state.segment, state)
    if gap > allowed + offset_error(data, state, slot) * size:
        return True
    if not tableau.diagonal[leader] > 0:
        return False
    entry = block_of(tableau, indices(slot, slot + 1), indices(leader, leader + 1))[0, 0]
    share = entry / tableau.diagonal[leader]
    square = float(tableau.diagonal[slot] - share * entry)
    if not 0 < square * SPLIT_TIE * size < gap:
        return False
    length = gradient_size(tableau, slot, state.bound)[0]
    length += abs(float(share)) * gradient_size(tableau, leader, state.bound)[0]
    return bool(square > errors.tolerances.pivot * squared(length))  # so it is no rider


@kernel
def is_tie(errors: Errors, variable: int, gap: float, noise: float, pace: float) -> bool:
    """Judge a slot's gap at a breakpoint. `pace` is the gap per relative change in lambda."""
    tolerances, window = errors.tolerances, errors.tolerances.tie_window * pace
    noise += 8 * tolerances.roundoff * pace
    noise = max(noise, min(window, tolerances.frozen * errors.size))
    if gap < -max(noise, tolerances.frozen * errors.size):
        give_up(errors, Failure.MISSED_EVENT, variable)
    elif gap <= noise and noise > window and tolerances.refuses_wide_ties:
        give_up(errors, Failure.WIDE_TIE, variable)
    return gap <= min(noise, max(window, noise * tolerances.wide_tie))
