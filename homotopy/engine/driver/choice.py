"""Which route to take first, and which to take if that gives out."""

from dataclasses import replace

import numpy as np

from homotopy.compiled import PATIENCE_SECONDS, can_compile, worth_compiling
from homotopy.engine.core.log import OFF
from homotopy.engine.driver import tuning
from homotopy.engine.driver.goal import Goal, Status, Task, Trace
from homotopy.engine.driver.routes import Decimals, DoubleDoubles, Exact, Floats, Route
from homotopy.engine.knots import interpolate
from homotopy.engine.rounding.errors import Failure
from homotopy.engine.rounding.tolerances import AMPLE, EPSILON, HARMLESS, Reading
from homotopy.engine.system import System
lazy from homotopy.engine.driver.proposal import Certified, worth_proposing


def first_route(
    system: System, goal: Goal, several: bool = False, old: Route | None = None
) -> Route:
    """Choose a route, and take over the products that an `old` one on this system has formed."""
    if system.exact:
        return Certified(system) if worth_proposing(system, goal) else Exact(system)
    route = _in_floats(system, goal, several, "rounded")
    old = old.successor or old if type(old) is Floats else old
    if goal.end and not (several or route.spare or (type(old) is Floats and not old.spare)):
        # How far such a path goes is unknown, so start as if it were short.
        short = goal._replace(max_active=min(goal.max_active, tuning.most_screened(system)))
        if spare := tuning.spare_slots(system, short):
            route = replace(route, spare=spare, most_active=short.max_active)
    if type(old) is Floats and bool(old.spare) == bool(route.spare):
        route.gram, route.coarse = old.gram, old.coarse
    return route


def _in_floats(system: System, goal: Goal, several: bool, reading: Reading) -> Floats:
    tiny = not several and tuning.work_of(system, system.shape[1]) <= tuning.INTERPRETED_WORK
    spare = 0 if tiny else tuning.spare_slots(system, goal)
    return Floats(system, spare, worth_compiling(tiny), reading=reading)


def batch_route(system: System, goal: Goal, task: Task) -> Route:
    """Choose how to trace many responses, by trying the start of a few.

    If their paths are short, every pivot can wait, and one Gram matrix is read but never updated.
    """
    count, variables = len(task.responses), system.shape[1]
    route = first_route(system, goal, count > 1)
    few = count < 16 + variables // 16
    if few or variables > tuning.MOST_SHARED or not isinstance(route, Floats):
        return route
    brief = goal._replace(max_breakpoints=tuning.SHORT_PATH)
    traces = route.run(task.part([0, count // 2, count - 1]), brief)
    short = sum(trace.status != Status.TOO_LONG for trace in traces) >= 2
    if route.spare and (short or variables <= tuning.ALWAYS_SHARED):
        route = Floats(system, 0, True)
    if short:
        route.delay = 2 * tuning.SHORT_PATH
        route.path_entries = max(len(trace.knots.coefs) for trace in traces) * 5 // 4 + 64
    return route


def next_route(route: Route, task: Task, goal: Goal, trace: Trace, changes: int) -> Route | None:
    """The ladder of precision: return where to go on after a failure, if anywhere.

    Floats hand on to a finer arithmetic. If that contradicts itself, as it can where rounding the
    data could change the path outright, it takes the numbers as exact. If the basis is then beyond
    the digits of the data, the path either has no more to tell, or is read again more coarsely.
    """
    system, failure = route.system, trace.failure
    if not isinstance(route, Floats):
        return Exact(system)  # which cannot fail
    if trace.status == Status.EASED:
        easier = _in_floats(system, goal, False, route.reading)
        if type(route) is Floats:
            route.successor = easier
        return easier
    if failure == Failure.CROWDED_EVENTS or route.resolved_to:
        return None
    if type(route) is Floats:
        # Each change costs a start, so the more there have been, the easier a basis must become.
        hands_back = failure in (Failure.ILL_CONDITIONED, Failure.TOO_SLOW)
        return _finer(route, goal, hands_back * AMPLE / EPSILON * 0.25**changes)
    # Columns that enter a working set bring errors, which pivots on near copies can magnify.
    can_track_all = tuning.work_of(system, system.shape[1]) <= tuning.DOUBLE_DOUBLE_WORK
    if failure == Failure.TOO_SLOW or (failure == Failure.DRIFT and route.spare and can_track_all):
        kind = DoubleDoubles if can_compile() else Decimals
        return kind(system, 0, kind is DoubleDoubles, reading=route.reading)
    if route.reading == "rounded" and failure != Failure.ILL_CONDITIONED:
        return replace(route, reading="exact", easy_trace=0.0, gram=None)
    is_of_basis = failure not in (Failure.UNSURE_ZERO, Failure.LEAST_NORM)
    if is_of_basis and _is_below_rounding(system, task, goal, trace):
        return _on_last_basis(route, trace)
    if route.reading != "coarse":
        return _in_floats(system, goal, False, "coarse")
    return None


def _finer(route: Floats, goal: Goal, easy_trace: float) -> Route | None:
    system, reading = route.system, route.reading
    if tuning.size_of(system) == "tiny":
        return Decimals(system, 0, False, patience=PATIENCE_SECONDS, reading=reading)
    if not can_compile():
        return Decimals(system, 0, False, reading=reading)
    slots = tuning.slots_of(system, goal, route.spare)
    if tuning.work_of(system, slots) > tuning.DOUBLE_DOUBLE_WORK:
        return None
    return DoubleDoubles(system, route.spare, True, reading=reading, easy_trace=easy_trace)


def _is_below_rounding(system: System, task: Task, goal: Goal, trace: Trace) -> bool:
    """Whether all correlations from the last sound basis on are lost in those of the coefficients.

    They are of the size of lambda. But LAR goes straight on, so there only their ends can be off.
    """
    if len(trace.knots.lams) < 3:
        return False
    top, bottom = trace.knots.ends(len(trace.knots.lams) - 2)
    left = top.lam * system.bounds[top.variables].max(initial=0)
    if goal.rules.joins_on_touching and not system.is_gram:
        end = np.zeros(system.shape[1])
        end[top.variables] = interpolate(top.lam, top.coefs, bottom.lam, bottom.coefs, 0)
        residual = task.responses[0] - system.columns.combine(end)
        left = min(left, np.linalg.norm(residual))
    return bool(left <= HARMLESS * (np.linalg.norm(task.responses) + abs(top.coefs).sum()))


def _on_last_basis(route: Floats, trace: Trace) -> Route:
    """End a path on the columns on its boundary: the fit or the least norm may need any of them."""
    point, system = trace.knots.point(len(trace.knots.lams) - 2), route.system
    eligible = system.eligible & (system.bounds == 0)
    eligible[point.variables[point.marks != OFF]] = True
    last = replace(route, system=replace(system, eligible=eligible), gram=None)
    return replace(last, easy_trace=0.0, resolved_to=float(point.lam))
