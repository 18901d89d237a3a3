"""Cheap, generous bounds on the errors of unrefined values, and the reasons for giving up."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from homotopy.arithmetic.kernels import kernel, record
from homotopy.arithmetic.linear import larger, squared
from homotopy.engine.core.state import NONE, Segment, State
from homotopy.engine.rounding.tolerances import (
    ACTIVE_DIAGONAL,
    FIRST_DRIFT,
    GROWTH_ROOM,
    USUAL_GAIN,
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
    slope: float  # the peak of |dy/dlam| + |db/dlam| since the last refinement
    tau: float  # the peak of sqrt(1 + trace inv(G[A, A]))
    usual_gain: float  # a diagonal entry of that inverse that was usual at the peak
    growth: float  # the peak change that a pivot has made in an inactive column's regression
    drift: float  # added to `Tolerances.screen`, where audits have found larger errors
    failure: Failure
    suspect: int  # the variable at which the arithmetic gave out, if any


@kernel
def give_up(errors: Errors, failure: Failure, variable: int) -> None:
    if errors.failure == Failure.NONE:
        errors.failure, errors.suspect = failure, variable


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
    size = errors.response + np.sqrt(values) + float(segment.lam) * errors.slope
    errors.size, errors.tau = max(errors.size, size), max(errors.tau, np.sqrt(1 + trace))
    errors.usual_gain = squared(errors.tau) / max(state.members.size, 1)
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
def fit_error_factor(errors: Errors) -> float:
    """An active coefficient errs sqrt(-T[j, j]) times as much as this, or by a usual gain."""
    return (errors.tolerances.screen + errors.drift) * errors.tau + errors.tolerances.frozen


@kernel
def error_factor(errors: Errors, diagonal: float) -> float:
    """Return what turns `size` or `slope` into a bound on the error of a slot with this T[j, j]."""
    if diagonal < ACTIVE_DIAGONAL:
        return float(fit_error_factor(errors) * np.sqrt(errors.usual_gain - diagonal))
    tolerances = errors.tolerances
    return (tolerances.screen + errors.drift) * longest_regression(errors) + tolerances.frozen


@kernel
def fresh_errors(tolerances: Tolerances, response: float, slope: float, screened: bool) -> Errors:
    """Columns enter a working set by products with an inverse, and not by pivots."""
    growth = np.inf if screened else USUAL_GAIN
    drift = FIRST_DRIFT * tolerances.roundoff * screened
    sizes = response, slope, response, slope
    return Errors(tolerances, *sizes, 1.0, 1.0, growth, drift, Failure.NONE, NONE)
