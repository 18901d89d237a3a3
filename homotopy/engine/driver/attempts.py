"""From responses to finished paths: one loop, in which each attempt is accepted or gone on from."""

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.compiled import spending_patience
from homotopy.engine.core.log import OFF
from homotopy.engine.core.state import NONE
from homotopy.engine.driver.choice import next_route
from homotopy.engine.driver.goal import (
    BYTES_PER_ENTRY,
    UNLIMITED,
    Attempt,
    Goal,
    Report,
    Result,
    Status,
    Task,
    Trace,
)
from homotopy.engine.driver.loading import plain_ends
from homotopy.engine.driver.routes import Floats, Route
from homotopy.engine.knots import NO_KNOTS, Knots, end_at, first_crowded, renumbered
from homotopy.engine.least_norm.following import UnresolvedError
from homotopy.engine.least_norm.shortest import least_norm_path
from homotopy.engine.rounding.errors import Failure
from homotopy.engine.rounding.tolerances import CROWDING, DRIFT, LONG_PATH, NUDGE, SPLIT_TIE
from homotopy.engine.system import System


def solve(route: Route, task: Task, goal: Goal, report: Report | None = None) -> list[Result]:
    """Return the least-norm path of each response. See each one's status."""
    if type(route) is Floats and not route.compiled:
        with spending_patience():
            traces = route.run(task, goal, report)
    else:
        traces = route.run(task, goal, report)
    takes_plain = _takes_plain(route)
    return [
        Result(trace.knots, trace.status, None if trace.status == Status.COMPLETE else trace.knots)
        if takes_plain and trace.is_plain
        else _conclude(route, task.part(slice(i, i + 1)), goal, trace, report)
        for i, trace in enumerate(traces)
    ]


def extend(
    route: Route, task: Task, goal: Goal, tracked: Knots, report: Report | None = None
) -> Result:
    """Go on with the first stage of one path, to a goal that lies past its end."""
    trace = _resumed(route, task, goal, Trace(tracked, Status.STOPPED), report)
    trace = trace._replace(doubt=max(trace.doubt, tracked.uncertain_below))
    return _conclude(route, task, goal, trace, report)


def solve_ends(route: Route, task: Task, goal: Goal) -> tuple[Array, Knots]:
    """Return the last points of the paths that need nothing more, and which those are.

    It keeps out of Python, so threads do not wait for each other. The rest are left to `solve`.
    """
    if not (_takes_plain(route) and isinstance(route, Floats) and route.most_active == UNLIMITED):
        return np.zeros(0, int), NO_KNOTS
    return plain_ends(*route.track(task, goal)[:2])


def _takes_plain(route: Route) -> bool:
    return type(route) is Floats and not route.system.twins


def _conclude(route: Route, task: Task, goal: Goal, trace: Trace, report: Report | None) -> Result:
    """Finish a trace. While it is unsound or too short, go on from its last sound basis."""
    system, further = route.system, goal
    attempts: list[Attempt] = []
    doubted: Result | None = None
    fallbacks: list[Result] = []
    furthest = NO_KNOTS  # of the readings that failed
    doubt = 0.0
    while True:
        doubt, trace, following = max(doubt, trace.doubt), _checked(system, trace), None
        if trace.status in (Status.EASED, Status.IMPRECISE):
            following = next_route(route, task, goal, trace, len(attempts))
        if following is None:
            if trace.status == Status.IMPRECISE and trace.failure != Failure.LEAST_NORM:
                trace = _salvaged(trace, furthest, route.resolved_to, goal.end)
            try:
                result = _finished(system, trace, goal)
            except UnresolvedError as error:
                if trace.status != Status.IMPRECISE:
                    partly = _partly_finished(system, trace, goal, error.args[1])
                    fallbacks.append(_with_caveats(partly, route.resolved_to, 0))
                trace = _cut(trace, error.args[1], Failure.LEAST_NORM, int(error.args[0]))
                continue
            split = _first_split_tie(trace, result) if type(route) is Floats else None
            if split is not None and doubted is None:
                doubted = _with_caveats(result, 0, trace.knots.lams[split])
                trace = _cut(trace, split, Failure.SPLIT_TIE)
                continue
            if not _is_undercounted(trace, result):
                break
            following = route
            further = further._replace(max_active=further.max_active * 3 // 2 + 2)
        attempts.append(Attempt(route.name, len(trace.knots.lams), trace.failure or trace.status))
        if following.reading != route.reading:  # a reading is taken throughout
            furthest, trace = min(furthest, trace.knots, key=_end), trace._replace(knots=NO_KNOTS)
        route, trace = following, _resumed(following, task, further, trace, report)
    if result.status == Status.IMPRECISE:
        attempts.append(Attempt(route.name, len(trace.knots.lams), trace.failure))
        fallback = min(fallbacks, key=lambda each: each.knots.uncertain_below, default=None)
        if trace.failure != Failure.CROWDED_EVENTS:
            fallback = fallback or _ended_if_optimal(system, task, result, goal.end)
        result = doubted or result._replace(fallback=fallback and _with_caveats(fallback, 0, doubt))
    elif route.resolved_to:  # any `_replace` would reduce the fractions of an exact path
        result = _with_caveats(result, route.resolved_to, 0)
    result = _with_caveats(result, 0, doubt) if doubt else result
    return result._replace(attempts=tuple(attempts))


def _with_caveats(result: Result, resolved_to: float, doubt: float) -> Result:
    """Add to a result's caveats. Its first stage keeps the doubt too, for `extend`."""
    knots, doubt = result.knots, max(doubt, result.knots.uncertain_below)
    tracked = result.tracked and result.tracked._replace(uncertain_below=doubt)
    knots = knots._replace(
        resolved_to=max(resolved_to, knots.resolved_to),
        uncertain_below=doubt if doubt > _end(knots) else 0.0,
    )
    return result._replace(knots=knots, tracked=tracked)


def _resumed(route: Route, task: Task, goal: Goal, trace: Trace, report: Report | None) -> Trace:
    """Trace again from the last point but one, since the last may be no breakpoint."""
    knots, start = trace.knots, len(trace.knots.lams) - 2
    if start < 1:
        return route.run(task, goal, report)[0]
    left = goal._replace(
        max_breakpoints=goal.max_breakpoints - start,
        max_bytes=goal.max_bytes - BYTES_PER_ENTRY * int(knots.starts[start]),
    )
    point = knots.point(start)
    marks = point.marks * route.system.eligible[point.variables]
    [rest] = route.run(task._replace(start=point._replace(marks=marks)), left, report)
    if not len(rest.knots.lams):
        return rest._replace(knots=knots)
    whole = knots.followed_by(start, rest.knots)
    # On the last basis a point is no breakpoint if only variables now left out did anything there.
    while route.resolved_to and 0 < start < len(whole.lams) - 1:
        if _boundary(whole, start - 1) != _boundary(whole, start):
            break
        whole, start = whole.select(np.arange(len(whole.lams)) != start), start - 1
    return rest._replace(knots=whole)


def _boundary(knots: Knots, segment: int) -> set[tuple[int, int]]:
    _, variables, _, marks = knots.ends(segment)[0]
    return {(int(j), int(mark)) for j, mark in zip(variables, marks, strict=True) if mark != OFF}


def _cut(trace: Trace, last: int, failure: Failure, suspect: int = NONE) -> Trace:
    """End a trace at a point, for lack of precision."""
    vectors = [vector for vector in trace.knots.null_vectors if vector.birth < last]
    knots = trace.knots.head(last + 1)._replace(null_vectors=vectors)
    return Trace(knots, Status.IMPRECISE, failure, suspect)


def _end(knots: Knots) -> float:
    return float(knots.lams.min(initial=np.inf))


def _salvaged(trace: Trace, other: Knots, resolved_to: float, end: float) -> Trace:
    """Make the most of a failure that no route can mend: the longer of two sound parts.

    Below the data's rounding the last coefficients stay optimal, so there the path is finished.
    """
    if _end(trace.knots) > resolved_to:
        return trace._replace(knots=min(trace.knots, other, key=_end))
    return Trace(trace.knots, Status.STOPPED if end else Status.COMPLETE)


def _ended_if_optimal(system: System, task: Task, result: Result, end: float) -> Result | None:
    """A path that gives out where lambda is less than an audit lets pass is optimal as it is."""
    if not len(result.knots.lams):
        return None
    lam, variables, coefs, _ = result.knots.point(len(result.knots.lams) - 1)
    size = np.linalg.norm(task.responses) + abs(coefs).sum()
    if not 0 < lam * system.bounds[variables].max(initial=0) <= DRIFT * size:
        return None
    status, tracked = (Status.STOPPED, result.tracked) if end else (Status.COMPLETE, None)
    return _with_caveats(Result(end_at(result.knots, end), status, tracked), lam, lam)


def _checked(system: System, trace: Trace) -> Trace:
    """End a float trace where its distinct events come as close as rounding.

    There a tie cannot be told from two events, in any arithmetic, and floats could not hold both.
    """
    if system.exact:
        return trace
    knots, lams = trace.knots, _separated(trace.knots.lams)
    if len(lams) > LONG_PATH * system.shape[1] and (lams[1:] > lams[:-1] * (1 - CROWDING)).any():
        ties = np.flatnonzero(np.bincount(knots.owners()[knots.coefs == 0]) > 1)
        if len(ties) or trace.status == Status.IMPRECISE:
            last = max(int(ties[0]) - 1, 0) if len(ties) else len(lams)
            trace = _cut(trace, min(last, len(lams) - 1), Failure.CROWDED_EVENTS)
            return trace._replace(knots=trace.knots._replace(lams=lams[: len(trace.knots.lams)]))
    if len(lams) < len(knots.lams):
        trace = _cut(trace, len(lams) - 1, Failure.CROWDED_EVENTS)
    return trace._replace(knots=trace.knots._replace(lams=lams))


def _separated(lams: Array) -> Array:
    """Keep distinct breakpoints distinct as floats, and drop all from where that cannot be done."""
    if (lams[:-1] > lams[1:]).all():
        return lams
    apart = lams.copy()
    for i in range(1, len(lams)):
        apart[i] = min(lams[i], np.nextafter(apart[i - 1], 0))
        if apart[i] < lams[i] * (1 - NUDGE):
            return apart[:i]
    return apart


def _finished(system: System, trace: Trace, goal: Goal) -> Result:
    """Apply the second stage, and cut the path where the goal says."""
    tracked, status = trace.knots, trace.status
    knots = tracked if goal.least_norm else tracked._replace(null_vectors=())
    knots = least_norm_path(system, knots, goal.rules) if len(knots.lams) else knots
    if tracked.null_vectors and not system.exact:
        lams = _separated(knots.lams)
        status = status if len(lams) == len(knots.lams) else Status.IMPRECISE
        knots = knots.head(len(lams))._replace(lams=lams)
    if goal.max_active < system.shape[1] and len(knots.lams):
        crowded = first_crowded(knots, system.bounds != 0, goal.max_active)
        if crowded is not None:
            knots, status = knots.head(crowded + 1), Status.CROWDED
    if status in (Status.STOPPED, Status.COMPLETE) and not system.exact:
        knots = end_at(knots, goal.end)
    return Result(knots, status, None if status == Status.COMPLETE else tracked, trace.suspect)


def _partly_finished(system: System, trace: Trace, goal: Goal, point: int) -> Result:
    """Keep the first stage's solutions below a point, or from the last with no null vector."""
    tracked = trace.knots
    for vector in sorted(tracked.null_vectors, key=lambda vector: -vector.birth):
        point = min(point, vector.birth) if vector.death >= point else point
    above = tracked._replace(null_vectors=[v for v in tracked.null_vectors if v.birth < point])
    try:
        result = _finished(system, trace._replace(knots=above), goal)
    except UnresolvedError as error:
        latest = max(vector.birth for vector in above.null_vectors)
        return _partly_finished(system, trace, goal, min(error.args[1], latest))
    knots, below = result.knots, [v for v in tracked.null_vectors if v.birth >= point]
    places = np.append(np.searchsorted(-knots.lams, -tracked.lams), len(knots.lams))
    vectors = [*knots.null_vectors, *renumbered(below, places)]
    knots = knots._replace(null_vectors=vectors, uncertain_below=tracked.lams[point])
    return result._replace(knots=knots, tracked=result.tracked and tracked)


def _is_undercounted(trace: Trace, result: Result) -> bool:
    """With null vectors, the tracker's count of active variables is not the least-norm path's."""
    tracked = trace.knots
    if trace.status != Status.CROWDED or result.knots.lams[-1] != tracked.lams[-1]:
        return False
    return any(vector.death >= len(tracked.lams) for vector in tracked.null_vectors)


def _first_split_tie(trace: Trace, result: Result) -> int | None:
    """Find where the errors of an ill-conditioned basis may have changed a float path's events.

    The second stage takes the coefficients to be accurate. If it has added a bend so near a
    breakpoint that it could belong there, return the point at which the null vectors there arose.
    """
    tracked, lams = trace.knots, result.knots.lams
    if result.status == Status.IMPRECISE or not tracked.null_vectors:
        return None
    close = np.flatnonzero(lams[1:] > lams[:-1] * (1 - SPLIT_TIE))
    added = close[~(np.isin(lams[close], tracked.lams) & np.isin(lams[close + 1], tracked.lams))]
    if not len(added):
        return None
    point = int(np.count_nonzero(tracked.lams > lams[added[0]] * (1 + SPLIT_TIE)))
    return min([point, *(v.birth for v in tracked.null_vectors if v.death >= point)])
