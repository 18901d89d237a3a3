"""The grey zone of dependence: is a column that counts as independent all but a rider?

If it were read as dependent, it would share the weight of the columns that it depends on.
"""

import numpy as np

from homotopy.arithmetic.kernels import Array, kernel
from homotopy.arithmetic.linear import absolute_sum, gathered, indices, nonzero, squared, zeros
from homotopy.engine.core.state import NONE, State
from homotopy.engine.core.tableau import active_slots, block_of
from homotopy.engine.rounding.errors import Errors, Failure, longest_regression
from homotopy.engine.rounding.margins import size_at_end
from homotopy.engine.rounding.refinement import Data
from homotopy.engine.rounding.spans import (
    explained,
    fit_speed,
    is_kept_apart,
    is_plainly_definite,
    penalty_change,
    refine_regressions,
)
from homotopy.engine.rounding.tolerances import GREY, GREY_ROOM, NEAR_DATA_LIMIT


@kernel
def note_doubt(data: Data, errors: Errors, state: State, was_clear: bool) -> None:
    """Keep the first lambda with such a column, in the basis or out. One out makes a close call."""
    if errors.doubt == 0 and state.segment.lam != 0:
        is_past_limit = errors.tolerances.is_fine and errors.failure == Failure.ILL_CONDITIONED
        is_grey = is_past_limit or squared(errors.tau) > NEAR_DATA_LIMIT
        if not (is_grey or was_clear) and errors.failure == Failure.NONE:
            is_grey = has_near_relation(errors, state) or has_near_rider(data, errors, state)
        errors.doubt = float(state.segment.lam) * is_grey


@kernel
def slow_slots(state: State, window: float) -> Array:
    """Return the inactive slots with no null vector that move as a bound does, within a window."""
    segment, is_slow = state.segment, zeros(np.bool_, len(state.side))
    for slot in range(len(is_slow)):
        slope, bound = float(segment.slope[slot]), float(state.bound[slot])
        slope = abs(slope) if state.two_sided[state.variable[slot]] else slope
        if abs(slope - bound) < window * bound and not state.tableau.active[slot]:
            is_watched = segment.watch[slot] != 0 or state.side[slot] != 0
            is_slow[slot] = is_watched and state.null_vector[slot] == NONE
    return nonzero(is_slow)


@kernel
def has_near_rider(data: Data, errors: Errors, state: State) -> bool:
    tableau, tolerances = state.tableau, errors.tolerances
    square = (tolerances.pivot + squared(GREY) * tableau.size) * squared(longest_regression(errors))
    for slot in slow_slots(state, tolerances.rider_window):
        side, pivot = 1 if state.segment.slope[slot] > 0 else -1, float(tableau.diagonal[slot])
        if pivot <= square and nearly_rides(data, errors, state, indices(slot, slot + 1), side):
            return True
    return False


@kernel
def has_near_relation(errors: Errors, state: State) -> bool:
    """Whether slots that ride, or all but do, are nearly dependent together."""
    segment, is_near, strays = state.segment, zeros(np.bool_, len(state.side)), 0
    for slot in slow_slots(state, GREY):
        is_near[slot] = size_at_end(segment, slot) <= GREY * float(segment.lam * state.bound[slot])
        strays += is_near[slot] and not state.riding[slot]
    if not strays:  # those that ride have been related
        return False
    slots, noise = nonzero(is_near), errors.tolerances.pivot + squared(GREY)
    return len(slots) > 1 and not is_plainly_definite(block_of(state.tableau, slots, slots), noise)


@kernel
def nearly_rides(data: Data, errors: Errors, state: State, slots: Array, side: int) -> bool:
    """Whether the one slot is nearly in the span of the basis, and nearly keeps the penalty."""
    design, tableau, basis = data.design, state.tableau, active_slots(state.tableau)
    own, parents = gathered(state.variable, slots), gathered(state.variable, basis)
    if is_kept_apart(design, own[0]):
        return False
    lines = block_of(tableau, slots, basis)
    distance = refine_regressions(data, errors, own, parents, tableau, lines)[0]
    error = explained(design, errors, own, parents, lines[0], distance / GREY_ROOM)
    farthest = max(GREY * (1 + absolute_sum(lines[0])), GREY_ROOM * error)
    change, size = penalty_change(data, state, slots[0], side, basis, lines[0])
    noise = min(GREY_ROOM * max(distance, error), farthest) * fit_speed(state, basis) + GREY * size
    return bool(distance <= farthest and abs(change) <= noise)
