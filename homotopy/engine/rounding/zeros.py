"""Is it zero? For the rates at which tied slots move, and for coefficients."""

import numpy as np

from homotopy.arithmetic.kernels import Array, kernel
from homotopy.arithmetic.linear import add_multiple, copied, squared, zeros
from homotopy.engine.core.log import BASIC, Entries
from homotopy.engine.core.state import Motion, Segment, State, approach, copy_of, outward_side
from homotopy.engine.core.tableau import block_of, read_column, set_image, sweep
from homotopy.engine.rounding.errors import Errors, Failure, error_factor, give_up, whole_size
from homotopy.engine.rounding.refinement import Data, direction_fit, new_fit, point_fit, refine
from homotopy.engine.rounding.spans import may_be_dependent, tableau_of
from homotopy.engine.rounding.tolerances import (
    DRIFT,
    HARMLESS,
    MOTION_ROOM,
    SLOW_CROSSING,
    TIE_WINDOW,
)
from homotopy.engine.rounding.uncertainty import is_zero


@kernel
def plain_motion(errors: Errors, state: State, slot: int) -> int:
    """Return how a tied slot moves, if that is clear without refinement."""
    outward, diagonal = outward_side(state, slot), float(state.tableau.diagonal[slot])
    rate = float(approach(state.segment, slot, outward))
    noise = MOTION_ROOM * error_factor(errors, diagonal) * errors.slope
    is_outward = (rate > noise) & (not may_be_dependent(errors, state.tableau, slot))
    if rate < -noise:
        return Motion.INWARD.value
    return Motion.OUTWARD.value if is_outward else Motion.UNCLEAR.value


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
    tableau, motions = state.tableau, zeros(np.int8, len(slots))
    direction, at_zero = refine(data, errors, state, direction_fit(segment)), copied(segment.value)
    add_multiple(at_zero, -segment.lam, segment.slope, len(at_zero))
    end, refined = new_fit(at_zero, segment.lam * 0, True), False
    for i in range(len(slots)):
        # A slack that is zero here is lam times its rate beyond its limit at 0. Either can show it.
        slot, outward = slots[i], int(limits[i])
        rate, active = float(approach(segment, slot, outward)), tableau.active[slot]
        # Judge an active slot by the rate that it would have outside, or it could go in and out.
        gain = -float(tableau.diagonal[slot]) if active else 1.0
        slow = abs(rate) <= gain * SLOW_CROSSING * float(state.bound[slot])
        resolved = errors.tolerances.is_fine and not slow
        if not resolved and is_zero(data, errors, state, direction, rate, slot):
            if not refined:
                end, refined = refine(data, errors, state, end), True
            rate = outward * float(at_zero[slot])
            has_moved = state.rules.freezes_on_turning and active
            if has_moved or is_zero(data, errors, state, end, rate, slot):
                rate = 0.0
        motions[i] = np.sign(rate)
    return motions


@kernel
def clear_coefs(errors: Errors, state: State, segment: Segment, slots: Array) -> None:
    """Set active coefficients to zero. Unless they are tiny, the others make up for them."""
    value, size, rests = segment.value, whole_size(errors, segment, state), 0.0
    for slot in slots:
        rests += abs(float(value[slot]))
    if rests > errors.tolerances.roundoff * size:
        compensate(errors, state, segment, slots, size)
    for slot in slots:
        value[slot] = 0


@kernel
def compensate(errors: Errors, state: State, segment: Segment, slots: Array, size: float) -> None:
    """Let the correlations of some active slots miss by just what makes their coefficients 0."""
    tableau, value = state.tableau, segment.value
    among, rests = tableau_of(block_of(tableau, slots, slots)), zeros(value, len(slots))
    misses, changes = zeros(value, len(slots)), zeros(value, len(value))
    for i in range(len(slots)):
        read_column(among, i, misses)
        if not misses[i] < 0:
            give_up(errors, Failure.ILL_CONDITIONED, state.variable[slots[i]])
            return
        sweep(among, i, misses)
        rests[i] = value[slots[i]]
    set_image(among, rests, misses)
    column, moved, worst = zeros(value, len(value)), 0.0, 0.0
    for i in range(len(slots)):
        read_column(tableau, slots[i], column)
        add_multiple(changes, misses[i], column, len(column))
        moved, worst = moved + float(misses[i] * rests[i]), max(worst, abs(float(misses[i])))
    for j in range(len(value)):
        value[j] += changes[j]
        worst = max(worst, 0.0 if tableau.active[j] else abs(float(changes[j])))
    if abs(moved) > squared(DRIFT * errors.response) and worst > DRIFT * size:
        give_up(errors, Failure.FALSE_TIE, state.variable[slots[0]])


@kernel
def without_noise(data: Data, errors: Errors, state: State) -> Segment:
    """Make exact the zeros of coefficients that are free to pass through zero, and do so here."""
    segment, tableau, bound = state.segment, state.tableau, state.bound
    value, active, diagonal = segment.value, tableau.active, tableau.diagonal
    # The steps of a method that freezes coefficients can fade into the rounding, and still count.
    fades, size = state.rules.freezes_on_turning, whole_size(errors, segment, state)
    widest = (HARMLESS if fades else TIE_WINDOW) * size
    cap = widest if fades or errors.tolerances.is_fine else np.inf
    free, small, count = not state.rules.leaves_at_zero, zeros(np.int64, len(value)), 0
    for slot in state.members.items[: state.members.size]:
        if active[slot] and (free or bound[slot] == 0):
            error = error_factor(errors, float(diagonal[slot])) * errors.size
            small[count] = slot
            count += 0 < abs(float(value[slot])) <= min(error, cap)
    if not count:
        return segment
    segment = copy_of(segment)
    fit, found = refine(data, errors, state, point_fit(segment)), zeros(np.int64, len(value) + 1)
    candidates, count = small[:count], 0
    for slot in candidates:
        coef = float(segment.value[slot])
        if not is_zero(data, errors, state, fit, coef, slot):
            continue
        if abs(coef) <= widest:
            found[count] = slot
            count += 1
        elif cap > widest:
            give_up(errors, Failure.UNSURE_ZERO, state.variable[slot])
    for slot in state.members.items[: state.members.size]:
        found[count] = slot
        count += active[slot] and value[slot] == 0  # refinement has moved those too
    clear_coefs(errors, state, segment, found[:count])
    return segment


@kernel
def without_retreat(errors: Errors, state: State, segment: Segment, last: Entries) -> Segment:
    """Undo any move against a correlation since the last point, if it is mere rounding."""
    size, slot_of, bound = whole_size(errors, segment, state), state.slot_of, state.bound
    segment = copy_of(segment)
    value = segment.value
    for k in range(len(last.variables)):
        if abs(last.marks[k]) == BASIC:
            slot = slot_of[last.variables[k]]
            retreat = np.sign(last.marks[k]) * float(last.coefs[k] - value[slot])
            if 0 < retreat <= HARMLESS * size:
                value[slot] = last.coefs[k]
            elif retreat > 0 and float(last.lam * bound[slot]) > DRIFT * size:
                give_up(errors, Failure.WRONG_SIGN, last.variables[k])
    return segment
