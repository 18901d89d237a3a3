"""How sure the unrefined values make us of the ratio test. Almost always they are enough."""

import numpy as np

from homotopy.arithmetic.kernels import Array, kernel
from homotopy.arithmetic.linear import squared
from homotopy.engine.core.ratio_test import crossed_limit
from homotopy.engine.core.state import LOWER, NONE, UPPER, Segment, State, approach
from homotopy.engine.rounding.errors import Errors, error_factor, fit_error_factor
from homotopy.engine.rounding.tolerances import ACTIVE_DIAGONAL, SPLIT_TIE, WIDE_BERTH
from homotopy.engine.rounding.uncertainty import gradient_size


@kernel
def narrowing(errors: Errors, lam: float) -> tuple[float, float]:
    """A finer arithmetic merges only narrow ties, however far rounding the data could move a slack.

    Return the share of a slack's error that is the arithmetic's own, and that window in lambda.
    """
    own_share = (64 * errors.tolerances.roundoff + errors.drift) / errors.tolerances.screen
    window = 2 * errors.tolerances.tie_window * lam
    return own_share if errors.tolerances.is_fine and lam != 0 else 1.0, window


@kernel
def margin(errors: Errors, diagonal: float, lam: float, rate: float) -> float:
    """Return the slack below which a slot may count as at a limit, if it closes in at this rate."""
    noise, (share, window) = error_factor(errors, diagonal) * errors.size, narrowing(errors, lam)
    return min(noise, noise * share + window * rate)


@kernel
def root_error(errors: Errors, segment: Segment, state: State, leader: int, root: float) -> float:
    if leader == NONE:
        return 0.0
    rate = abs(float(approach(segment, leader, crossed_limit(segment, leader))))
    return margin(errors, float(state.tableau.diagonal[leader]), root, rate) / rate


@kernel
def excess_at_end(errors: Errors, segment: Segment, state: State, slot: int, share: float) -> float:
    """Return the size of a slot's value at lambda = 0, less a share of the bound on its error."""
    at_zero = abs(float(segment.value[slot] - segment.lam * segment.slope[slot]))
    return at_zero - share * error_factor(errors, float(state.tableau.diagonal[slot])) * errors.size


@kernel
def may_vanish(errors: Errors, segment: Segment, state: State, slot: int) -> bool:
    """Whether a slot's value at lambda = 0 is too small to be sure of without refinement."""
    is_small = excess_at_end(errors, segment, state, slot, 1.0) <= 0
    if not (is_small and errors.tolerances.is_fine):
        return is_small
    excess = excess_at_end(errors, segment, state, slot, narrowing(errors, 1.0)[0])
    return excess <= data_margin(errors, segment, state, slot)


@kernel
def data_margin(errors: Errors, segment: Segment, state: State, slot: int) -> float:
    """Bound what a finer arithmetic takes for the data's rounding, in a value at lambda = 0.

    Its own errors are far smaller, so it pays to read the gradient. As with ties, it takes only a
    small coefficient for zero, however far rounding the data could move it.
    """
    value, slope, active, size = segment.value, segment.slope, state.tableau.active, errors.response
    for j in range(len(value)):
        size += abs(float(value[j] - segment.lam * slope[j])) * active[j]
    if active[slot]:
        return SPLIT_TIE * size
    length, tolerances = gradient_size(state.tableau, slot, state.bound)[0], errors.tolerances
    distance = (
        np.sqrt(abs(float(state.tableau.diagonal[slot]))) + np.sqrt(tolerances.pivot) * length
    )
    return float(tolerances.distance * (length * errors.response + distance * size))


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
    diagonal, usual, step = state.tableau.diagonal, errors.usual_gain, lam - float(segment.lam)
    of_fit, count = squared(fit_error_factor(errors) * errors.size), 0
    of_inactive = squared(error_factor(errors, 0.0) * errors.size)
    share, window = narrowing(errors, lam)
    for j in range(len(value)):
        # The test of `margin`, without a root.
        there, room = float(value[j]) + step * float(slope[j]), float(reach[j])
        gap = max(slack(there, lam * room, watch[j]), 0.0)
        pivot = float(diagonal[j])
        noise = of_fit * (usual - pivot) if pivot < ACTIVE_DIAGONAL else of_inactive
        is_near = gap * gap <= noise
        if share < 1:
            beyond = max(gap - window * (room + abs(float(slope[j]))), 0.0)
            is_near &= beyond * beyond <= noise * squared(share)
        if near is not None:
            near[j] = is_near
        count += is_near
    return count


@kernel
def lone_error(errors: Errors, segment: Segment, state: State, leader: int, root: float) -> float:
    """Return the error of the leader's lambda, or -1 if that is too large or reaches the last."""
    error, last = root_error(errors, segment, state, leader, root), float(segment.lam)
    vague = (error > errors.tolerances.accuracy * root) | ((last > 0) & (last <= root + error))
    return -1.0 if vague else error
