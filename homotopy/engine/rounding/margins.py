"""How sure the unrefined values make us of the ratio test. Almost always they are enough."""

import numpy as np

from homotopy.arithmetic.kernels import Array, kernel
from homotopy.arithmetic.linear import squared
from homotopy.engine.core.ratio_test import crossed_limit
from homotopy.engine.core.state import LOWER, NONE, UPPER, Segment, State, approach
from homotopy.engine.rounding.errors import (
    Errors,
    error_of,
    far_gap,
    measured_regression,
    own_bound,
    own_size,
    squared_error,
    whole_bound,
    whole_size,
)
from homotopy.engine.rounding.spans import may_be_dependent
from homotopy.engine.rounding.tolerances import GREY, PIVOT_ROOM, SPLIT_TIE, WIDE_BERTH
from homotopy.engine.rounding.uncertainty import gradient_size


@kernel
def narrow_window(errors: Errors, lam: float) -> float:
    """A finer arithmetic merges only narrow ties, however far rounding the data could move a slack.

    Return their width in lambda, or 0 where a tie may be of any width.
    """
    return 2 * errors.tolerances.tie_window * lam if errors.tolerances.is_fine else 0.0


@kernel
def visible_gap(errors: Errors, segment: Segment, state: State) -> float:
    """On a steep segment all events are close in lambda. Even there, no gap this large is a tie."""
    return SPLIT_TIE * whole_size(errors, segment, state)


@kernel
def root_error(errors: Errors, segment: Segment, state: State, leader: int, root: float) -> float:
    """Return how far from its root the leader may count as at its limit."""
    if leader == NONE:
        return 0.0
    rate = abs(float(approach(segment, leader, crossed_limit(segment, leader))))
    error = error_of(whole_bound(errors, errors.size), state, leader) / rate
    window = narrow_window(errors, root)
    if window:
        window = min(window, visible_gap(errors, segment, state) / rate)
        own = error_of(own_bound(errors, own_size(errors, root)), state, leader)
        error = min(error, own / rate + window)
    return error


@kernel
def is_small_at_end(errors: Errors, segment: Segment, state: State, slot: int) -> bool:
    """Whether a slot's value at lambda = 0 is within the bound on its error."""
    return size_at_end(segment, slot) <= error_of(whole_bound(errors, errors.size), state, slot)


@kernel
def size_at_end(segment: Segment, slot: int) -> float:
    return abs(float(segment.value[slot] - segment.lam * segment.slope[slot]))


@kernel
def may_vanish(errors: Errors, segment: Segment, state: State, slot: int) -> bool:
    """Whether a slot's value at lambda = 0 is too small to be sure of without refinement."""
    is_small, is_fine = is_small_at_end(errors, segment, state, slot), errors.tolerances.is_fine
    if is_fine and may_be_dependent(errors, state, slot):  # as it may, even if the data are exact
        return True
    if not (is_small and is_fine):
        return is_small
    own = error_of(own_bound(errors, errors.size), state, slot)
    return size_at_end(segment, slot) <= own + data_margin(errors, segment, state, slot)


@kernel
def data_margin(errors: Errors, segment: Segment, state: State, slot: int) -> float:
    """Bound what a finer arithmetic takes for the data's rounding, in a value at lambda = 0.

    Its own errors are far smaller, so it pays to read the gradient. As with ties, it takes only a
    small coefficient for zero, however far rounding the data could move it.
    """
    value, slope, active, size = segment.value, segment.slope, state.tableau.active, errors.response
    lam = float(segment.lam)
    for j in range(len(value)):
        size += abs(float(value[j]) - lam * float(slope[j])) * active[j]
    if active[slot]:
        return SPLIT_TIE * size
    length, tolerances = gradient_size(state.tableau, slot, state.bound)[0], errors.tolerances
    distance = np.sqrt(abs(float(state.tableau.diagonal[slot])))
    distance += np.sqrt(tolerances.pivot) * length
    return float(tolerances.normwise * (length * errors.response + distance * size))


@kernel
def slack(value: float, room: float, watch: int) -> float:
    """Return the distance from a value to the nearer of its watched limits."""
    below_upper = room - value if watch & UPPER else np.inf
    return min(below_upper, room + value if watch & LOWER else np.inf)


@kernel
def is_well_inside(segment: Segment, slot: int, lam: float) -> bool:
    """Whether a correlation at `lam` is further from its bounds than errors reach in practice."""
    there = float(segment.value[slot]) + (lam - float(segment.lam)) * float(segment.slope[slot])
    room = lam * float(segment.reach[slot])
    return room > 0 and slack(there, room, segment.watch[slot]) > WIDE_BERTH * room


@kernel
def count_near(
    errors: Errors, segment: Segment, state: State, lam: float, near: Array | None
) -> int:
    """Count the slots that could be at or past a limit at this lambda, and flag them in `near`."""
    value, slope, reach, watch = segment.value, segment.slope, segment.reach, segment.watch
    diagonal, step, count = state.tableau.diagonal, lam - float(segment.lam), 0
    whole, own = whole_bound(errors, errors.size), own_bound(errors, own_size(errors, lam))
    window, wide = narrow_window(errors, lam), errors.tolerances.rider_window * lam
    visible = visible_gap(errors, segment, state) if window else 0.0
    grey = GREY * errors.size
    own_noise = PIVOT_ROOM * errors.tolerances.roundoff * measured_regression(errors)
    spanned = errors.tolerances.span + own_noise  # the pivot of a dependent column
    for j in range(len(value)):
        # The margin of `root_error`, with no square root.
        there, room = float(value[j]) + step * float(slope[j]), float(reach[j])
        gap, pivot = max(slack(there, lam * room, watch[j]), 0.0), float(diagonal[j])
        is_near = gap * gap <= squared_error(whole, pivot)
        if window:
            beyond = max(gap - wide * room - min(window * abs(float(slope[j])), visible), 0.0)
            may_ride = (abs(pivot) <= spanned) & (gap <= far_gap(errors, lam * room))
            is_near &= may_ride | (beyond * beyond <= squared_error(own, pivot))
        is_near |= gap <= min(grey, wide * room)  # it could all but ride
        if near is not None:
            near[j] = is_near
        count += is_near
    return count


@kernel
def lone_error(errors: Errors, segment: Segment, state: State, leader: int, root: float) -> float:
    """Return the error of the leader's lambda, or -1 if that is too large or reaches the last."""
    error, last = root_error(errors, segment, state, leader, root), float(segment.lam)
    vague = (error > errors.tolerances.accuracy * root) | ((last > 0) & (last <= root + error))
    if errors.tolerances.is_fine and not (vague or state.tableau.active[leader]):
        # Once it has joined, refinement would move its coefficient by its error over T[j, j].
        jump = own_bound(errors, own_size(errors, root)).of_inactive / errors.tolerances.accuracy
        smallest = whole_size(errors, segment, state) / squared(state.members.size + 1.0)
        vague = jump > smallest * float(state.tableau.diagonal[leader])
    return -1.0 if vague else error
