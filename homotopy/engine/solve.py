"""From a system and its responses to finished paths: both stages, as precisely as they need."""

from collections.abc import Iterator
from contextlib import nullcontext

from homotopy.arithmetic.kernels import Array, spending_patience, worth_compiling
from homotopy.engine.face import UnresolvedError
from homotopy.engine.knots import Dependence, end_at, first_crowded
from homotopy.engine.least_norm import shorten
from homotopy.engine.runs import (
    Arithmetic,
    Decimals,
    DoubleDouble,
    Goal,
    Report,
    Trace,
    spare_slots,
)
from homotopy.engine.state import COMPLETE, CROWDED, IMPRECISE, STOPPED
from homotopy.engine.system import System

# Limits on the multiplications in a path, about (n + 3 k) m^2 for k active among m tracked.
_INTERPRETED_WORK = 3e5
_QUICK_DECIMAL_WORK = 5e6  # about a second: less than it takes to load double-double code
_DECIMAL_WORK = 3e8
_DOUBLE_DOUBLE_WORK = 2e11


def _work(system: System, slots: int) -> float:
    rows, variables = system.shape
    return float(rows + 3 * min(rows, variables)) * slots**2


def first_arithmetic(system: System, goal: Goal, responses: int = 1) -> Arithmetic:
    """Choose how to run the tracker. Keep the result to share its work between calls."""
    if system.exact:
        from homotopy.engine.proposal import Certified, worth_proposing

        if worth_proposing(system, goal):
            return Certified(system, 0, False)
    tiny = responses == 1 and _work(system, system.shape[1]) <= _INTERPRETED_WORK
    compiled = not system.exact and worth_compiling(tiny)
    spare = 0 if tiny else spare_slots(system, goal, responses)
    return Arithmetic(system, spare, compiled, batch=responses > 1)


def _finer_arithmetics(first: Arithmetic, goal: Goal) -> Iterator[Arithmetic]:
    system = first.system
    rows, variables = system.shape
    slots = min(rows, variables, goal.max_active) + first.spare if first.spare else variables
    work = _work(system, variables)
    if work > _QUICK_DECIMAL_WORK and _work(system, slots) <= _DOUBLE_DOUBLE_WORK:
        yield DoubleDouble(system, first.spare, True)
    if work <= _DECIMAL_WORK:
        yield Decimals(system, 0, False, 1e-90)


def trace_paths(
    first: Arithmetic, responses: Array, blurs: Array, goal: Goal, report: Report | None = None
) -> list[Trace]:
    """Return the least-norm path of each response, which lie in rows. See each one's status."""
    interpreted_floats = not (first.compiled or first.system.exact)
    with spending_patience() if interpreted_floats else nullcontext():
        traces = first.run(responses, blurs, goal, report)
    plain = first.system.twins is None and goal.end == 0
    for i, trace in enumerate(traces):
        if trace.null_vectors or trace.status not in (COMPLETE, CROWDED) or not plain:
            traces[i] = _conclude(first, trace, responses[i : i + 1], blurs[i : i + 1], goal)
    return traces


def _conclude(first: Arithmetic, trace: Trace, response: Array, blur: Array, goal: Goal) -> Trace:
    """Finish a trace, and trace again with more digits for as long as that is what it lacks."""
    trace = _complete(first, trace, response, blur, goal)
    if trace.status == IMPRECISE:
        for finer in _finer_arithmetics(first, goal):
            [again] = finer.run(response, blur, goal, None)
            trace = _complete(finer, again, response, blur, goal)
            if trace.status != IMPRECISE:
                break
    return trace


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
    knots, twins = trace.knots, system.twins
    if trace.null_vectors:
        weights = twins.merged_weights(system.norm_weights) if twins else system.norm_weights
        try:
            knots = shorten(knots, trace.null_vectors, weights, method)
        except UnresolvedError as error:
            culprit, point = error.args
            vectors = [vector for vector in trace.null_vectors if vector.birth < point]
            sound = Trace(knots.head(point + 1), vectors, IMPRECISE, int(culprit))
            return _second_stage(system, sound, method)
    lams = trace.knots.lams
    dependences = tuple(
        Dependence(lams[birth], lams[min(death, len(lams) - 1)], variables, entries)
        for birth, death, variables, entries in trace.null_vectors
    )
    knots = (twins.expand(knots) if twins else knots)._replace(dependences=dependences)
    return Trace(knots, [], trace.status, trace.culprit)
