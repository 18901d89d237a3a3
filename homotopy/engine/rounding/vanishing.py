"""Values that are zero at lambda = 0, and so meet their limits only there, or all along.

Dependent columns are among them, and so is every inactive column once y is in the span of the
active ones. Rounding gives each a false root.
"""

import numpy as np

from homotopy.arithmetic.kernels import Array, kernel
from homotopy.arithmetic.linear import (
    absolute_sum,
    as_floats,
    copied,
    gathered,
    indices,
    nonzero,
    norm,
    zeros,
)
from homotopy.engine.core.log import Entries
from homotopy.engine.core.ratio_test import ratio_test
from homotopy.engine.core.state import NONE, Motion, Segment, State, approach, copy_of, move
from homotopy.engine.core.tableau import active_slots, block_of
from homotopy.engine.design import Form
from homotopy.engine.rounding.audit import allowed_miss, offset_error
from homotopy.engine.rounding.errors import (
    Errors,
    Failure,
    give_up,
    own_bound,
    whole_bound,
    whole_size,
)
from homotopy.engine.rounding.margins import count_near, is_well_inside, may_vanish, root_error
from homotopy.engine.rounding.refinement import (
    Data,
    Fit,
    direction_fit,
    find_residual,
    gather_coefs,
    point_fit,
    refine,
)
from homotopy.engine.rounding.spans import (
    drop_noise,
    explained_by_few,
    keeps_penalty,
    may_be_dependent,
    penalty_change,
    regress,
    widest_rate,
)
from homotopy.engine.rounding.tolerances import (
    DRIFT,
    EPSILON,
    FADED_LAMBDA,
    MOTION_ROOM,
    WIDE_BERTH,
)
from homotopy.engine.rounding.uncertainty import are_zero, gradient_size
from homotopy.engine.rounding.zeros import refined_motions


@kernel
def set_aside_vanishing(
    data: Data, errors: Errors, state: State, segment: Segment, end: float
) -> Array:
    """Stop a segment watching the contenders for the next event that vanish. Return them."""
    size = len(segment.value)
    seen, near, vanishing = zeros(np.bool_, size), zeros(np.bool_, size), zeros(np.bool_, size)
    fit, refined, roots = point_fit(segment), False, zeros(segment.value, size)
    while True:
        leader, root = ratio_test(segment, roots)
        probe = float(root) - root_error(errors, segment, state, leader, float(root))
        count_near(errors, segment, state, max(probe, end), near)
        # A finer arithmetic merges only narrow ties, so there most can wait until one has vanished.
        waits = errors.tolerances.is_fine and root > 0 and not len(nonzero(vanishing))
        for slot in range(size):
            contends = near[slot] and not (waits and is_well_inside(segment, slot, float(root)))
            contends = (contends or slot == leader) and not seen[slot]
            near[slot] = contends and may_vanish(errors, segment, state, slot)
        slots = nonzero(near)
        if not len(slots):
            break
        if not refined:
            move(segment, root * 0)
            fit, refined = refine(data, errors, state, point_fit(segment)), True
        verdicts = are_zero_at_end(data, errors, state, fit, slots)
        for i in range(len(slots)):
            seen[slots[i]], vanishing[slots[i]] = True, verdicts[i]
            if verdicts[i]:
                segment.watch[slots[i]] = 0
    # The way back from 0 would bring in the errors of the slopes, which may be steep.
    if refined and 2 * root > state.segment.lam > 0:
        segment.lam, segment.value = state.segment.lam, copied(state.segment.value)
    return nonzero(vanishing)


@kernel
def vanishes(data: Data, errors: Errors, state: State, slot: int) -> bool:
    if not may_vanish(errors, state.segment, state, slot):
        return False
    end = copy_of(state.segment)
    move(end, end.lam * 0)
    fit = refine(data, errors, state, point_fit(end))
    return bool(are_zero_at_end(data, errors, state, fit, indices(slot, slot + 1))[0])


@kernel
def are_zero_at_end(data: Data, errors: Errors, state: State, fit: Fit, slots: Array) -> Array:
    values, doubtful = as_floats(gathered(fit.values, slots)), zeros(np.bool_, len(slots))
    verdicts = are_zero(data, errors, state, fit, slots, values)
    allowed, size = allowed_miss(data, errors, state, fit.coefs), absolute_sum(fit.coefs)
    allowed += EPSILON * np.sqrt(len(data.y)) * data.y_floor
    for i in range(len(slots)):
        # The offsets of other columns can explain more than a path may miss by.
        unseen = allowed + offset_error(data, state, slots[i]) * (errors.response + size)
        verdicts[i] &= state.tableau.active[slots[i]] or abs(values[i]) <= unseen
        # The test of dependence is by norms, so it can hold where the test by entries fails.
        if not verdicts[i] and may_be_dependent(errors, state, slots[i]):
            length = gradient_size(state.tableau, slots[i], state.bound)[0]
            explicable = errors.tolerances.distance * length * fit.residual_norm
            doubtful[i] = data.design.form == Form.GRAM or abs(values[i]) <= explicable
    places = nonzero(doubtful)
    if len(places):
        found = regress(data, errors, state, gathered(slots, places), zeros(np.int8, len(places)))
        for i in range(len(places)):
            verdicts[places[i]] = found.motions[i] != Motion.UNCLEAR
    return verdicts


@kernel
def late_riders(
    data: Data,
    errors: Errors,
    state: State,
    segment: Segment,
    vanishing: Array,
    last: Entries,
    limits: Array,
) -> bool:
    """Fill in the limits of riders that seemed to reach the boundary just after the last point."""
    tableau, refined_size, slow = state.tableau, -1.0, errors.tolerances.rider_window
    fastest = own = whole_bound(errors, MOTION_ROOM * errors.slope).of_inactive
    if errors.tolerances.is_fine:  # which lets no column ride far from its bound
        own = own_bound(errors, MOTION_ROOM * errors.slope).of_inactive
    listed, sides = zeros(np.bool_, len(limits)), zeros(np.int8, len(limits))
    for k in range(len(last.variables)):
        listed[state.slot_of[last.variables[k]]] = last.marks[k] != 0
    for slot in vanishing:
        side = 1 if segment.slope[slot] > 0 or not state.two_sided[state.variable[slot]] else -1
        rate = float(approach(segment, slot, side))
        if listed[slot] or rate > min(fastest, own + WIDE_BERTH * float(state.bound[slot])):
            continue
        # An ill-conditioned basis lets every slot get here, and each would need its null vector.
        window, tolerances = slow * float(state.bound[slot]), errors.tolerances
        if rate > window and not rides_far(data, errors, state, slot, side):
            if tolerances.is_fine and rate > own + window:
                continue
            if refined_size < 0:
                refined_size = refine(data, errors, state, direction_fit(segment)).size
            spread, penalty, _ = gradient_size(tableau, slot, state.bound)
            error = 64 * tolerances.roundoff + (0.0 if tolerances.is_fine else tolerances.normwise)
            window = window if tolerances.is_fine else slow * penalty
            if float(approach(segment, slot, side)) > error * spread * refined_size + window:
                continue
        sides[slot] = side
    slots = nonzero(sides)
    if not len(slots):
        return False
    motions = regress(data, errors, state, slots, gathered(sides, slots)).motions
    for i in range(len(slots)):
        limits[slots[i]] = sides[slots[i]] * (motions[i] == Motion.ALONG)
        sides[slots[i]] *= motions[i] == Motion.UNCLEAR
    slots = nonzero(sides)
    if len(slots):
        motions = refined_motions(data, errors, state, segment, slots, gathered(sides, slots))
        for i in range(len(slots)):
            limits[slots[i]] = sides[slots[i]] * (motions[i] == Motion.ALONG)
    return len(nonzero(limits)) > 0


@kernel
def rides_far(data: Data, errors: Errors, state: State, slot: int, side: int) -> bool:
    """Whether a slot within `widest_rate` is a sum of a few, with their penalty."""
    lam, tableau, own = float(state.segment.lam), state.tableau, indices(slot, slot + 1)
    rate, rank = float(approach(state.segment, slot, side)), errors.tolerances.rank
    if not may_be_dependent(errors, state, slot):
        return False
    if rate > widest_rate(errors, lam, gradient_size(tableau, slot, state.bound)[1]):
        return False
    basis, variable = active_slots(tableau), state.variable
    line = block_of(tableau, own, basis)[0]
    drop_noise(tableau, basis, line, rank * (1 + absolute_sum(line)))
    if explained_by_few(data, errors, gathered(variable, own), gathered(variable, basis), line) < 0:
        return False
    change, size = penalty_change(data, state, slot, side, basis, line)
    return keeps_penalty(errors, change, size)


@kernel
def has_faded(data: Data, errors: Errors, state: State) -> bool:
    """Whether the path is far down, and going straight to lambda = 0 would fit y well enough."""
    segment, floor, left = state.segment, errors.tolerances.fading * errors.response, 0
    if floor == 0 or segment.lam == 0:
        return False
    value, slope, watch, bound = segment.value, segment.slope, segment.watch, state.bound
    for j in range(len(value)):
        large = abs(float(value[j] - segment.lam * slope[j])) > floor
        left += (watch[j] != 0) & (large | (float(segment.lam * bound[j]) > FADED_LAMBDA * floor))
    if left:
        return False
    end = copy_of(segment)
    move(end, end.lam * 0)
    return residual_norm(data, state, end) <= floor


@kernel
def residual_norm(data: Data, state: State, segment: Segment) -> float:
    fit = point_fit(segment)
    gather_coefs(state, fit)
    find_residual(data, state, fit)
    return norm(fit.residual)


@kernel
def doubt_small_residual(
    data: Data, errors: Errors, state: State, end: Segment, vanishing: Array
) -> None:
    """A residual below the root of the data's tolerance can hide from columns that would fit it.

    If they are as nearly dependent as it is small, each one's correlation with it is rounding.
    """
    independent, size = 0, whole_size(errors, end, state)
    for slot in vanishing:
        independent += not (state.tableau.active[slot] or may_be_dependent(errors, state, slot))
    if independent and data.design.form != Form.GRAM:
        length, tolerances = residual_norm(data, state, end), errors.tolerances
        # Centring leaves the rounding of the offsets behind, and that is no residual to be fitted.
        rounding = max(DRIFT, tolerances.normwise) * size
        rounding += tolerances.data * data.y_floor * np.sqrt(len(data.y))
        if rounding < length <= np.sqrt(MOTION_ROOM * tolerances.data) * size:
            give_up(errors, Failure.UNSURE_ZERO, NONE)
