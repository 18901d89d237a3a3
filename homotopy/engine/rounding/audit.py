"""Check the latest point against the data, and clear the errors that have built up."""

import numpy as np

from homotopy.arithmetic.kernels import Array, kernel
from homotopy.arithmetic.linear import absolute_sum, larger, squared
from homotopy.engine.core.state import NONE, Segment, State, copy_of
from homotopy.engine.rounding.errors import (
    Bound,
    Errors,
    Failure,
    give_up,
    longest_regression,
    raise_bounds,
    squared_error,
    whole_size,
)
from homotopy.engine.rounding.refinement import Data, correct, direction_fit, find_misses, point_fit
from homotopy.engine.rounding.tolerances import DRIFT, EPSILON, HARMLESS, OWN_ROOM


@kernel
def is_due(errors: Errors, state: State, was_close: bool) -> bool:
    """Whether errors could grow past what an audit lets pass.

    A steep segment leaves such, and so do the ill-conditioned bases on the way through a tie.
    """
    if was_close and may_have_drifted(errors, state):
        return True
    error = errors.tolerances.roundoff * longest_regression(errors) * errors.size
    if error <= DRIFT * errors.response:  # which is quicker to see
        return False
    return error > DRIFT * whole_size(errors, state.segment, state)


@kernel
def may_have_drifted(errors: Errors, state: State) -> bool:
    """Whether errors of roundoff * tau^2 in the slopes could add up to what fails an audit.

    That takes nearly dependent columns high up the path, such as copies under a faint ridge.
    """
    bound, active, largest = state.bound, state.tableau.active, 0.0
    for j in range(len(bound)):
        largest = larger(largest, float(bound[j]) * active[j])
    error = errors.tolerances.roundoff * squared(errors.tau) * float(state.segment.lam) * largest
    return error > HARMLESS * whole_size(errors, state.segment, state)


@kernel
def allowed_miss(data: Data, errors: Errors, state: State, coefs: Array) -> float:
    """Return how far a correlation may be off its bound, with these coefficients."""
    allowed = DRIFT * (errors.response + absolute_sum(coefs))
    rounding, floors = EPSILON * np.sqrt(len(data.y)), data.design.floors
    for slot in range(len(coefs)):  # a rider that joins brings the rounding of offsets with it
        allowed += rounding * abs(float(coefs[slot])) * floors[state.variable[slot]]
    return float(allowed)


@kernel
def offset_error(data: Data, state: State, slot: int) -> float:
    """Return the rounding that a column had from its offset, relative to its centred length."""
    return float(EPSILON * np.sqrt(len(data.y)) * data.design.floors[state.variable[slot]])


@kernel
def audited(data: Data, errors: Errors, state: State, carried: bool, going_on: bool) -> Segment:
    """Give up if the coefficients have drifted from the data, and otherwise refine all values.

    If they were `carried` here by pivots, what refinement changes is a measure of their errors.
    """
    segment, by_gram = copy_of(state.segment), len(data.gram) > 0
    fit = point_fit(segment)
    misses = find_misses(data, state, fit, by_gram)
    allowed, excess = allowed_miss(data, errors, state, fit.coefs), 0
    for slot in range(len(misses)):
        excess += not abs(float(misses[slot])) <= allowed
    if excess:
        give_up(errors, Failure.DRIFT, NONE)
    if excess or not going_on:
        return state.segment
    correct(state, fit, misses)
    if carried:
        measure_errors(errors, state, segment)
    fit = direction_fit(segment)
    correct(state, fit, find_misses(data, state, fit, by_gram))
    errors.size = errors.height = errors.slope = 0.0
    raise_bounds(errors, segment, state)
    return segment


@kernel
def measure_errors(errors: Errors, state: State, refined: Segment) -> None:
    """Let the bounds follow what refinement has changed, with room to spare."""
    size, usual = errors.size, errors.usual_gain
    of_inactive = longest_regression(errors) * size
    change = largest_change(Bound(errors.tau * size, usual, of_inactive), state, refined)
    errors.drift = max(errors.drift / 2, 4 * change)
    if errors.tolerances.is_fine:
        change = largest_change(Bound(np.inf, usual, of_inactive), state, refined)
        errors.inactive_drift = max(errors.inactive_drift / OWN_ROOM, 4 * change)


@kernel
def largest_change(unit: Bound, state: State, refined: Segment) -> float:
    before, slope, after = state.segment.value, state.segment.slope, refined.value
    diagonal, largest = state.tableau.diagonal, 0.0
    for j in range(len(before)):
        if slope[j] != 0:  # a newcomer to the working set has had no value yet
            change = squared(float(after[j] - before[j]))
            largest = max(largest, change / squared_error(unit, float(diagonal[j])))
    return float(np.sqrt(largest))
