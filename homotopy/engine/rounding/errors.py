"""Cheap, generous bounds on the errors of unrefined values, and the reasons for giving up."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from homotopy.arithmetic.kernels import kernel, record
from homotopy.arithmetic.linear import larger, squared
from homotopy.engine.core.state import NONE, Segment, State
from homotopy.engine.rounding.tolerances import (
    ACTIVE_DIAGONAL,
    FIRST_DRIFT,
    GROWTH_ROOM,
    NEAR_DATA_LIMIT,
    OWN_ROOM,
    USUAL_GAIN,
    WIDE_BERTH,
    Tolerances,
)


class Failure(IntEnum):
    """Why an attempt could go no further."""

    NONE = 0
    ILL_CONDITIONED = 1  # refinement would no longer converge
    DRIFT = 2  # the coefficients do not agree with the data
    WIDE_TIE = 3  # events that the arithmetic can neither merge nor tell apart
    UNSURE_ZERO = 4  # likewise, a coefficient and zero
    FALSE_TIE = 5  # taking something for a tie or a zero did harm
    MISSED_EVENT = 6  # a value is past its limit already
    WRONG_SIGN = 7  # a coefficient crossed zero or turned back, against the rules
    CYCLE = 8  # Murty's rule came back to a basis
    SWAMPED = 9  # errors as large as the bounds leave screening nothing to go by
    LEAST_NORM = 10  # the second stage could not follow the null vectors
    SPLIT_TIE = 11  # it put a bend so near a breakpoint that it could belong there
    CROWDED_EVENTS = 12  # distinct breakpoints come as close as floats can hold them
    TOO_SLOW = 13  # another arithmetic would be quicker
    WRONG_PROPOSAL = 14  # what floats proposed is not the exact path


@record
@dataclass(eq=False)
class Errors:
    """What the rounding errors in the values are proportional to."""

    tolerances: Tolerances
    response: float  # |y|
    response_slope: float  # |dy/dlam|
    size: float  # the peak of |y| + |b| + lam |db/dlam| since the last refinement
    height: float  # the same without its last term
    refined_at: float  # the lambda of the last close call, or 0 if values were restored since
    slope: float  # the peak of |dy/dlam| + |db/dlam| since the last refinement
    tau: float  # the peak of sqrt(1 + trace inv(G[A, A]))
    recent_trace: float  # the peak of that trace since the driver last looked
    usual_gain: float  # a diagonal entry of that inverse that was usual at the peak
    growth: float  # the peak change that a pivot has made in an inactive column's regression
    drift: float  # added to `Tolerances.screen`, where audits have found larger errors
    inactive_drift: float  # the same for inactive values alone, which mostly err far less
    has_had_riders: bool  # whether a column on the boundary has been taken for dependent
    doubt: float  # the lambda from which another reading could move coefficients visibly, or 0
    failure: Failure
    suspect: int  # the variable at which the arithmetic gave out, if any


@kernel
def give_up(errors: Errors, failure: Failure, variable: int) -> None:
    if errors.failure == Failure.NONE:
        errors.failure, errors.suspect = failure, variable


@kernel
def cause_of_failure(errors: Errors) -> Failure:
    """Near the limit of the data's digits, a contradiction is only a sign of that limit."""
    contradicts = Failure.FALSE_TIE.value <= errors.failure.value <= Failure.CYCLE.value
    is_near_limit = squared(errors.tau) > NEAR_DATA_LIMIT
    return Failure.ILL_CONDITIONED if contradicts and is_near_limit else errors.failure


@kernel
def raise_bounds(errors: Errors, segment: Segment, state: State) -> float:
    """Take in the present sizes. Return the trace of inv(G[A, A])."""
    value, slope, diagonal = segment.value, segment.slope, state.tableau.diagonal
    values = slopes = trace = 0.0
    for j in range(len(value)):
        values += squared(float(value[j]))
        slopes += squared(float(slope[j]))
        trace += larger(-float(diagonal[j]), 0.0)
    errors.slope = max(errors.slope, errors.response_slope + np.sqrt(slopes))
    height = errors.response + np.sqrt(values)
    size, errors.height = height + float(segment.lam) * errors.slope, max(errors.height, height)
    errors.size, errors.tau = max(errors.size, size), max(errors.tau, np.sqrt(1 + trace))
    errors.recent_trace = max(errors.recent_trace, trace)
    # A worn tableau spoils even the slopes of slots with small gains. Steep slopes hide that.
    shared_by = squared(errors.slope) if errors.tolerances.is_fine else 0.0
    errors.usual_gain = squared(errors.tau) / max(state.members.size, 1, shared_by)
    return trace


@kernel
def whole_size(errors: Errors, segment: Segment, state: State) -> float:
    """Return |y| + |b|_1 over the active coefficients: the scale of a backward error."""
    value, active, size = segment.value, state.tableau.active, errors.response
    for j in range(len(value)):
        size += abs(float(value[j])) * active[j]
    return size


@kernel
def raise_growth(errors: Errors, state: State, slot: int) -> None:
    """Take in the latest pivot, whose old column is `state.column`."""
    if errors.tau <= errors.growth:
        return
    column, active, squares, largest = state.column, state.tableau.active, 1.0, 0.0
    for j in range(len(column)):
        entry = abs(float(column[j])) * (j != slot)
        squares += squared(entry) * active[j]
        largest = larger(largest, entry * (not active[j]))
    if not active[slot]:  # it has left, and so has a regression of its own now
        largest = max(largest, 1.0)
    change = largest * np.sqrt(squares) / abs(float(column[slot]))
    errors.growth = max(errors.growth, GROWTH_ROOM * change)


@kernel
def longest_regression(errors: Errors) -> float:
    """Of an inactive column on the basis. Mostly that stays short, however large tau gets."""
    return min(errors.tau, errors.growth)


@kernel
def far_gap(errors: Errors, limit: float) -> float:
    """Return one rounding of a correlation, which far down is wider than the rider window."""
    return min(errors.tolerances.rank * errors.response, WIDE_BERTH * limit)


class Bound(NamedTuple):
    """On the errors of all unrefined values, or of all slopes."""

    of_fit: float  # an active coefficient errs sqrt(-T[j, j]) times as much, or by a usual gain
    usual_gain: float
    of_inactive: float


@kernel
def squared_error(bound: Bound, diagonal: float) -> float:
    """Return the squared bound for a slot with this T[j, j]."""
    of_active = squared(bound.of_fit) * (bound.usual_gain - diagonal)
    return of_active if diagonal < ACTIVE_DIAGONAL else squared(bound.of_inactive)


@kernel
def error_of(bound: Bound, state: State, slot: int) -> float:
    return float(np.sqrt(squared_error(bound, float(state.tableau.diagonal[slot]))))


@kernel
def whole_bound(errors: Errors, scale: float) -> Bound:
    """Bound what rounding the data and the arithmetic do together. `scale` is `size` or `slope`."""
    unit, frozen = errors.tolerances.screen + errors.drift, errors.tolerances.frozen
    of_inactive = max(unit * longest_regression(errors), errors.tolerances.distance) + frozen
    return Bound((unit * errors.tau + frozen) * scale, errors.usual_gain, of_inactive * scale)


@kernel
def own_bound(errors: Errors, scale: float) -> Bound:
    """Bound the errors of a finer arithmetic alone, by what audits have found."""
    roundoff = errors.tolerances.roundoff
    of_fit = (roundoff + errors.drift) * errors.tau
    of_inactive = OWN_ROOM * roundoff * measured_regression(errors)
    return Bound(of_fit * scale, errors.usual_gain, of_inactive * scale)


@kernel
def own_size(errors: Errors, lam: float) -> float:
    """Slopes spoil refined values only over the way since, which on a steep segment is short."""
    if not errors.refined_at:
        return errors.size
    return min(errors.size, errors.height + abs(errors.refined_at - lam) * errors.slope)


@kernel
def measured_regression(errors: Errors) -> float:
    """Return the length of a regression that would explain the errors of inactive values."""
    share = errors.inactive_drift / (OWN_ROOM * errors.tolerances.roundoff)
    return 1 + share * longest_regression(errors)


@kernel
def fresh_errors(tolerances: Tolerances, response: float, slope: float, screened: bool) -> Errors:
    """Columns enter a working set by products with an inverse, and not by pivots."""
    growth = np.inf if screened else USUAL_GAIN
    drift = FIRST_DRIFT * tolerances.roundoff * (screened or tolerances.is_fine)
    bounds = response, slope, response, response, 0.0, slope, 1.0, 0.0, 1.0, growth, drift, drift
    return Errors(tolerances, *bounds, False, 0.0, Failure.NONE, NONE)
