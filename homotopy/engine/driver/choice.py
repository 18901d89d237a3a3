"""Which route to take first, and which to take if that gives out."""

from collections.abc import Iterator

from homotopy.compiled import can_compile, worth_compiling
from homotopy.engine.driver import tuning
from homotopy.engine.driver.goal import Goal, Status, Task
from homotopy.engine.driver.routes import Decimals, DoubleDoubles, Exact, Floats, Route
from homotopy.engine.system import System


def first_route(
    system: System, goal: Goal, several: bool = False, old: Route | None = None
) -> Route:
    """Choose a route, and take over the products that an `old` one on this system has formed."""
    if system.exact:
        from homotopy.engine.driver.proposal import Certified, worth_proposing

        return Certified(system) if worth_proposing(system, goal) else Exact(system)
    tiny = not several and tuning.work_of(system, system.shape[1]) <= tuning.INTERPRETED_WORK
    route = Floats(system, 0 if tiny else tuning.spare_slots(system, goal), worth_compiling(tiny))
    if type(old) is Floats and bool(old.spare) == bool(route.spare):
        route.gram, route.coarse = old.gram, old.coarse
    return route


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


def finer_routes(first: Route, goal: Goal) -> Iterator[Route]:
    """The ladder of precision: each affordable arithmetic, with the data's tolerance and without.

    Where rounding the data could change the path outright, that tolerance can contradict itself.
    The numbers as given still have one true path.
    """
    system = first.system
    if not isinstance(first, Floats):
        yield Exact(system)  # which cannot fail
        return
    work = tuning.work_of(system, system.shape[1])
    tracked = tuning.work_of(system, tuning.slots_of(system, goal, first.spare))
    if work > tuning.QUICK_DECIMAL_WORK and tracked <= tuning.DOUBLE_DOUBLE_WORK and can_compile():
        yield DoubleDoubles(system, first.spare, True)
        yield DoubleDoubles(system, first.spare, True, trusts_data=True)
    if work <= tuning.DECIMAL_WORK or not can_compile():
        yield Decimals(system, 0, False)
        yield Decimals(system, 0, False, trusts_data=True)
