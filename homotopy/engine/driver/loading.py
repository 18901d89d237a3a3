"""Into the tracker and out of it again, in any arithmetic."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from homotopy.arithmetic.kernels import Array, Number, kernel
from homotopy.arithmetic.linear import indices, nonzero, zeros
from homotopy.engine.core.log import Entries, Log
from homotopy.engine.core.state import State, resize, seat
from homotopy.engine.core.tableau import reset
from homotopy.engine.design import Design, correlate
from homotopy.engine.driver.goal import Status, Trace
from homotopy.engine.knots import Knots, NullVector
from homotopy.engine.rounding.errors import Failure

_STATUSES, _FAILURES = list(Status), list(Failure)


class Outcome(NamedTuple):
    """How a path ended, and the sizes of the log after it."""

    status: int
    failure: int
    suspect: int
    is_plain: int
    points: int
    entries: int
    nulls: int


OUTCOME_SIZE = len(Outcome._fields) + 1  # floats, of which the last is `Errors.doubt`


@kernel
def cold_start(design: Design, zero: Array) -> Entries:
    """Return the point above lambda_max, in the number type of a vector that holds one zero."""
    bounds, eligible, free = design.bounds, design.eligible, zeros(np.bool_, len(design.bounds))
    for j in range(len(bounds)):
        free[j] = eligible[j] & (bounds[j] == 0)
    chosen = nonzero(free)
    variables = zeros(np.int32, len(chosen))
    for k in range(len(chosen)):
        variables[k] = chosen[k]
    return Entries(zero[0], variables, zeros(zero, len(chosen)), zeros(np.int8, len(chosen)))


@kernel
def seat_all(design: Design, state: State, gram: Array) -> None:
    """Start again with every variable in a slot, and none active."""
    everything = indices(0, len(gram))
    resize(state, len(gram))
    reset(state.tableau, gram)
    seat(state, everything, everything, design.bounds, design.eligible)


@kernel
def load_response(design: Design, state: State, zero: Number, y: Array, y_slope: Array) -> None:
    """Give slots that are all inactive their correlations with y + lam * y_slope."""
    segment = state.segment
    segment.lam = zero
    correlate(design, state.variable, y, segment.value)
    if len(y_slope):
        correlate(design, state.variable, y_slope, segment.slope)


@kernel
def close_path(
    log: Log, reasons: tuple[int, int, int], plain: int, doubt: float, out: Array
) -> None:
    points, nulls = log.points, log.nulls
    outcome = Outcome(*reasons, plain, points.size, points.filled, nulls.size)
    for i in range(len(outcome)):
        out[i] = outcome[i]
    out[len(outcome)] = doubt
    log.first_point, log.first_null = points.size, log.nulls.size


@kernel
def arrays_of(log: Log) -> tuple[Any, ...]:
    """Each array handed to Python costs as much as a step, and few paths have null vectors."""
    points, nulls = log.points, log.nulls
    vectors = log.births, log.deaths, nulls.starts, nulls.variables, nulls.values
    entries = log.lams, points.starts, points.variables, points.values, points.marks
    return entries, vectors if nulls.size else None


def traces_of(outcomes: Array, entries: Any, vectors: Any) -> list[Trace]:
    """Cut `arrays_of` a log into one trace for each path."""
    lams, starts, variables, coefs, marks = entries
    traces, first, first_entry, first_null = [], 0, 0, 0
    for *outcome, doubt in outcomes.tolist():
        status, failure, suspect, plain, end, end_entry, end_null = map(int, outcome)
        span, own_starts = slice(first_entry, end_entry), starts[first : end + 1]
        nulls: Sequence[NullVector] = ()
        if end_null > first_null:
            nulls = _null_vectors(range(first_null, end_null), first, end, *vectors)
        own_starts = own_starts - first_entry if first else own_starts
        knots = Knots(lams[first:end], own_starts, variables[span], coefs[span], marks[span], nulls)
        reasons = _STATUSES[status], _FAILURES[failure], suspect
        traces.append(Trace(knots, *reasons, plain == 1, doubt))
        first, first_entry, first_null = end, end_entry, end_null
    return traces


def plain_ends(outcomes: Array, entries: Any) -> tuple[Array, Knots]:
    """Return which paths of a log are plain, and their last points, with no object for each."""
    outcome, (lams, starts, *arrays) = Outcome(*outcomes.T[:-1].astype(int)), entries
    plain = np.flatnonzero(outcome.is_plain)
    last = np.asarray(outcome.points)[plain] - 1
    lengths = starts[last + 1] - starts[last]
    own_starts = np.append(0, lengths.cumsum())
    places = np.arange(own_starts[-1]) + (starts[last] - own_starts[:-1]).repeat(lengths)
    return plain, Knots(lams[last], own_starts, *(array[places] for array in arrays))


def _null_vectors(rows: range, first: int, end: int, *arrays: Array) -> list[NullVector]:
    """Read the null vectors of the path whose points are first <= i < end in the log."""
    births, deaths, starts, variables, entries = arrays
    vectors = []
    for i in rows:
        birth, death = births.item(i) - first, min(deaths.item(i), end) - first
        if birth < death:
            span = slice(starts[i], starts[i + 1])
            vectors.append(NullVector(birth, death, variables[span], entries[span]))
    return vectors
