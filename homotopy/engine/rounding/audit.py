"""Check the latest point against the data, and clear the errors that have built up."""

import numpy as np

from homotopy.arithmetic.kernels import kernel
from homotopy.arithmetic.linear import absolute_sum, squared
from homotopy.engine.core.state import NONE, Segment, State, copy_of
from homotopy.engine.rounding.errors import (
    Errors,
    Failure,
    give_up,
    longest_regression,
    raise_bounds,
    whole_size,
)
from homotopy.engine.rounding.refinement import Data, correct, direction_fit, find_misses, point_fit
from homotopy.engine.rounding.tolerances import ACTIVE_DIAGONAL, DRIFT, EPSILON


@kernel
def is_due(errors: Errors, state: State) -> bool:
    """Whether the errors that a steep segment has left could grow past what an audit lets pass."""
    error = errors.tolerances.roundoff * longest_regression(errors) * errors.size
    if error <= DRIFT * errors.response:  # which is quicker to see
        return False
    return error > DRIFT * whole_size(errors, state.segment, state)


@kernel
def audited(data: Data, errors: Errors, state: State, carried: bool, going_on: bool) -> Segment:
    """Give up if the coefficients have drifted from the data, and otherwise refine all values.

    If they were `carried` here by pivots, what refinement changes is a measure of their errors.
    """
    segment, by_gram = copy_of(state.segment), len(data.gram) > 0
    fit = point_fit(segment)
    misses = find_misses(data, state, fit, by_gram)
    allowed, excess = DRIFT * (errors.response + absolute_sum(fit.coefs)), 0
    rounding, floors = EPSILON * np.sqrt(len(data.y)), data.design.floors
    for slot in range(len(misses)):  # a rider that joins brings the rounding of offsets with it
        allowed += rounding * abs(float(fit.coefs[slot])) * floors[state.variable[slot]]
    for slot in range(len(misses)):
        excess += not abs(float(misses[slot])) <= allowed
    if excess:
        give_up(errors, Failure.DRIFT, NONE)
    if excess or not going_on:
        return state.segment
    correct(state, fit, misses)
    if carried:
        errors.drift = max(errors.drift / 2, 4 * largest_change(errors, state, segment))
    fit = direction_fit(segment)
    correct(state, fit, find_misses(data, state, fit, by_gram))
    errors.size = errors.slope = 0.0
    raise_bounds(errors, segment, state)
    return segment


@kernel
def largest_change(errors: Errors, state: State, refined: Segment) -> float:
    """Return how far refinement has moved the values, in the units of `Tolerances.screen`."""
    before, slope, after = state.segment.value, state.segment.slope, refined.value
    diagonal, usual, largest = state.tableau.diagonal, errors.usual_gain, 0.0
    of_fit, of_inactive = squared(errors.tau), squared(longest_regression(errors))
    for j in range(len(before)):
        if slope[j] != 0:  # a newcomer to the working set has had no value yet
            pivot, change = float(diagonal[j]), float(after[j] - before[j]) / errors.size
            gain = of_fit * (usual - pivot) if pivot < ACTIVE_DIAGONAL else of_inactive
            largest = max(largest, squared(change) / gain)
    return float(np.sqrt(largest))
