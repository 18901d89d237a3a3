"""The grey zone of dependence: is a column that counts as independent all but a rider?

If it were read as dependent, it would share the weight of the columns that it depends on.
"""

import numpy as np

from homotopy.arithmetic.kernels import Array, kernel
from homotopy.arithmetic.linear import absolute_sum, gathered, indices, squared
from homotopy.engine.core.state import NONE, State
from homotopy.engine.core.tableau import active_slots, block_of
from homotopy.engine.design import Form
from homotopy.engine.rounding.errors import Errors, longest_regression
from homotopy.engine.rounding.refinement import Data
from homotopy.engine.rounding.spans import explained, penalty_change, refine_regressions
from homotopy.engine.rounding.tolerances import GREY, GREY_ROOM, NEAR_DATA_LIMIT


@kernel
def note_doubt(data: Data, errors: Errors, state: State, was_clear: bool) -> None:
    """Keep the first lambda with such a column, in the basis or out. One out makes a close call."""
    if errors.doubt == 0 and state.segment.lam != 0:
        is_grey = squared(errors.tau) > NEAR_DATA_LIMIT
        if is_grey or (not was_clear and has_near_rider(data, errors, state)):
            errors.doubt = float(state.segment.lam)


@kernel
def has_near_rider(data: Data, errors: Errors, state: State) -> bool:
    segment, tableau, tolerances = state.segment, state.tableau, errors.tolerances
    square = (tolerances.pivot + squared(GREY) * tableau.size) * squared(longest_regression(errors))
    for slot in range(tableau.size):
        slope, bound = float(segment.slope[slot]), float(state.bound[slot])
        side = 1 if slope > 0 or not state.two_sided[state.variable[slot]] else -1
        is_slow = abs(side * slope - bound) < tolerances.rider_window * bound
        if is_slow and not tableau.active[slot] and float(tableau.diagonal[slot]) <= square:
            is_open = state.null_vector[slot] == NONE and (segment.watch[slot] or state.side[slot])
            if is_open and nearly_rides(data, errors, state, indices(slot, slot + 1), side):
                return True
    return False


@kernel
def nearly_rides(data: Data, errors: Errors, state: State, slots: Array, side: int) -> bool:
    """Whether the one slot is nearly in the span of the basis, and nearly keeps the penalty."""
    design, tableau, basis = data.design, state.tableau, active_slots(state.tableau)
    own, parents = gathered(state.variable, slots), gathered(state.variable, basis)
    if design.ridge[own[0]] != 0 and design.form != Form.GRAM:
        return False
    lines = block_of(tableau, slots, basis)
    distance = refine_regressions(data, errors, own, parents, tableau, lines)[0]
    error = explained(design, errors, own, parents, lines[0], distance / GREY_ROOM)
    farthest = max(GREY * (1 + absolute_sum(lines[0])), GREY_ROOM * error)
    change, size, speed = penalty_change(state, slots[0], side, basis, lines[0])
    noise = min(GREY_ROOM * max(distance, error), farthest) * np.sqrt(speed) + GREY * size
    return bool(distance <= farthest and abs(change) <= noise)
