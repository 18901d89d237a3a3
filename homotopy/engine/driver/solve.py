"""From a system and its responses to finished paths: both stages, as precisely as they need."""

from collections.abc import Iterator

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.compiled import spending_patience, worth_compiling
from homotopy.engine.core.state import CROWDED, IMPRECISE, NONE, STOPPED, TOO_LONG
from homotopy.engine.driver.runs import (
    QUICK_DECIMAL_WORK,
    Arithmetic,
    Decimals,
    DoubleDouble,
    Goal,
    Report,
    Trace,
    separated,
    spare_slots,
    work_of,
)
from homotopy.engine.knots import end_at, ends_at, first_crowded
from homotopy.engine.least_norm.face import UnresolvedError
from homotopy.engine.least_norm.shortest import least_norm_path
from homotopy.engine.rounding.tolerances import CROWDING, SPLIT_TIE
from homotopy.engine.system import System

# Limits on `work_of`.
_INTERPRETED_WORK = 3e5
_DECIMAL_WORK = 1e7
_DOUBLE_DOUBLE_WORK = 2e11
_POINTS_FOR_EACH_VARIABLE = 100  # more than any path has that was not built to be long
_SHORT_PATH = 64
# The numbers of variables up to which a batch of short paths, or of any, shares one Gram matrix.
_MOST_SHARED, _ALWAYS_SHARED = 1000, 400


def first_arithmetic(system: System, goal: Goal, several: bool = False) -> Arithmetic:
    """Choose how to run the tracker. Keep the result to share its work between calls."""
    if system.exact:
        from homotopy.engine.driver.proposal import Certified, worth_proposing

        if worth_proposing(system, goal):
            return Certified(system, 0, False)
    tiny = not several and work_of(system, system.shape[1]) <= _INTERPRETED_WORK
    compiled = not system.exact and worth_compiling(tiny)
    return Arithmetic(system, 0 if tiny else spare_slots(system, goal), compiled)


def batch_arithmetic(system: System, goal: Goal, responses: Array, blurs: Array) -> Arithmetic:
    """Choose how to trace many responses, by trying the start of a few.

    If their paths are short, every pivot can wait, and one Gram matrix is read but never updated.
    """
    count, variables = len(responses), system.shape[1]
    arithmetic = first_arithmetic(system, goal, count > 1)
    if system.exact or variables > _MOST_SHARED or count < 16 + variables // 16:
        return arithmetic
    tried = [0, count // 2, count - 1]
    brief = goal._replace(max_breakpoints=_SHORT_PATH)
    traces = arithmetic.run(responses[tried], blurs[tried], brief, None)
    short = sum(trace.status != TOO_LONG for trace in traces) >= 2
    if arithmetic.spare and (short or variables <= _ALWAYS_SHARED):
        arithmetic = Arithmetic(system, 0, True)
    if short:
        arithmetic.delay = 2 * _SHORT_PATH
        arithmetic.path_entries = max(len(trace.knots.coefs) for trace in traces) * 5 // 4 + 64
    return arithmetic


def _finer_arithmetics(first: Arithmetic, goal: Goal) -> Iterator[Arithmetic]:
    """Yield the affordable ones, each with the data's tolerance and then without.

    Where rounding the data could change the path outright, that tolerance can contradict itself.
    The numbers as given still have one true path.
    """
    system = first.system
    rows, variables = system.shape
    slots = min(rows, variables, goal.max_active) + first.spare if first.spare else variables
    work = work_of(system, variables)
    if work > QUICK_DECIMAL_WORK and work_of(system, slots) <= _DOUBLE_DOUBLE_WORK:
        yield DoubleDouble(system, first.spare, True)
        yield DoubleDouble(system, first.spare, True, literal=True)
    if work <= _DECIMAL_WORK:
        yield Decimals(system, 0, False, 1e-90)
        yield Decimals(system, 0, False, 1e-90, literal=True)


def trace_paths(
    first: Arithmetic, responses: Array, blurs: Array, goal: Goal, report: Report | None = None
) -> list[Trace]:
    """Return the least-norm path of each response, which lie in rows. See each one's status."""
    if first.compiled or first.system.exact:
        traces = first.run(responses, blurs, goal, report)
    else:
        with spending_patience():
            traces = first.run(responses, blurs, goal, report)
    usual_length = _POINTS_FOR_EACH_VARIABLE * first.system.shape[1]
    for i, trace in enumerate(traces):
        if first.system.twins or not _is_final(trace, goal, usual_length):
            traces[i] = _conclude(
                first, trace, responses[i : i + 1], blurs[i : i + 1], goal, report
            )
    return traces


def _is_final(trace: Trace, goal: Goal, usual_length: int) -> bool:
    """A quick test that the first stage has left nothing to do, as it mostly has."""
    lams = trace.knots.lams
    if trace.null_vectors or trace.culprit != NONE or trace.status >= IMPRECISE:
        return False
    if len(lams) > usual_length:
        return False
    return trace.status != STOPPED or (lams.dtype == float and ends_at(lams, goal.end))


def _conclude(
    first: Arithmetic, trace: Trace, response: Array, blur: Array, goal: Goal, report: Report | None
) -> Trace:
    """Finish a trace, and trace again with more digits for as long as that is what it lacks."""
    arithmetic, finer = first, _finer_arithmetics(first, goal)
    while True:
        doubtful = _first_doubt(first.system, trace)
        if doubtful is not None:
            trace = _cut(trace, doubtful - 1, NONE)
        tracked, trace = trace, _complete(arithmetic, trace, response, blur, goal)
        if arithmetic is first and doubtful is None and _needs_confirming(tracked, trace):
            return _confirmed(trace, next(finer, None), response, blur, goal, report)
        if (
            trace.status != IMPRECISE
            or doubtful is not None
            or not (following := next(finer, None))
        ):
            return trace
        arithmetic = following
        [trace] = arithmetic.run(response, blur, goal, report)


def _needs_confirming(tracked: Trace, shortest: Trace) -> bool:
    """Whether the errors of an ill-conditioned basis may have changed the events of a float path.

    They may if the tracker doubted a zero, or if the second stage, which takes the coefficients to
    be accurate, has added a bend so near a breakpoint that it could belong there.
    """
    if shortest.status == IMPRECISE or tracked.knots.lams.dtype != float:
        return False
    if tracked.culprit != NONE or not tracked.null_vectors:
        return tracked.culprit != NONE
    before, after = (
        np.count_nonzero(lams[1:] > lams[:-1] * (1 - SPLIT_TIE))
        for lams in (tracked.knots.lams, shortest.knots.lams)
    )
    return bool(after > before)


def _confirmed(
    trace: Trace,
    finer: Arithmetic | None,
    response: Array,
    blur: Array,
    goal: Goal,
    report: Report | None,
) -> Trace:
    """Prefer the path of a finer arithmetic, if there is one and it succeeds."""
    if finer is None:
        return trace
    [again] = finer.run(response, blur, goal, report)
    again = _complete(finer, again, response, blur, goal)
    return trace if again.status == IMPRECISE else again


def _first_doubt(system: System, trace: Trace) -> int | None:
    """Find the first tie or failure on a path whose distinct events come as close as rounding.

    There a tie cannot be told from two events, in any arithmetic, and floats could not hold both.
    """
    knots, lams = trace.knots, trace.knots.lams
    if system.exact or len(lams) <= _POINTS_FOR_EACH_VARIABLE * system.shape[1]:
        return None
    if not (lams[1:] > lams[:-1] * (1 - CROWDING)).any():
        return None
    ties = np.flatnonzero(np.bincount(knots.owners()[knots.coefs == 0]) > 1)
    return max(int(ties[0]), 1) if len(ties) else len(lams) if trace.status == IMPRECISE else None


def _cut(trace: Trace, last: int, culprit: int) -> Trace:
    """End a first-stage trace at a point, for lack of precision."""
    vectors = [vector for vector in trace.null_vectors if vector.birth < last]
    return Trace(trace.knots.head(last + 1), vectors, IMPRECISE, culprit)


def _complete(
    arithmetic: Arithmetic, trace: Trace, response: Array, blur: Array, goal: Goal
) -> Trace:
    """Apply the second stage, and cut the path where the goal says."""
    system, further = arithmetic.system, goal
    while len(trace.knots.lams):
        last = len(trace.knots.lams) - 1
        # With null vectors, the tracker's count of active variables is not the least-norm path's.
        undecided = any(vector.death > last for vector in trace.null_vectors)
        trace = _second_stage(system, trace, goal.method)
        knots = trace.knots
        if goal.max_active < system.shape[1]:
            crowded = first_crowded(knots, system.bounds != 0, goal.max_active)
            if crowded is not None:
                return trace._replace(knots=knots.head(crowded + 1), status=CROWDED)
        if trace.status == STOPPED and not system.exact:
            return trace._replace(knots=end_at(knots, goal.end))
        if trace.status != CROWDED or not undecided:
            break
        further = further._replace(max_active=further.max_active * 3 // 2 + 2)
        [trace] = arithmetic.run(response, blur, further, None)
    return trace


def _second_stage(system: System, trace: Trace, method: int) -> Trace:
    try:
        knots = least_norm_path(system, trace.knots, trace.null_vectors, method)
    except UnresolvedError as error:
        culprit, point = error.args
        return _second_stage(system, _cut(trace, point, int(culprit)), method)
    trace = Trace(knots, [], trace.status, trace.culprit)
    return separated(trace) if knots.null_vectors and not system.exact else trace
