"""The ways to run the tracker on a system. A route keeps the work that its runs share."""

import decimal
import math
import threading
import time
from concurrent.futures import CancelledError
from contextvars import ContextVar
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from homotopy.arithmetic.fields import decimal_digits
from homotopy.arithmetic.kernels import Array
from homotopy.compiled import runnable
from homotopy.engine.core.judge import Judge
from homotopy.engine.core.log import Entries, empty_log
from homotopy.engine.core.start import restore
from homotopy.engine.core.state import NONE, empty_state
from homotopy.engine.core.step import settle, step
from homotopy.engine.design import Design, fill_gram
from homotopy.engine.driver import job, loading, tuning
from homotopy.engine.driver.goal import (
    UNLIMITED,
    Goal,
    Limits,
    Report,
    Status,
    Task,
    Trace,
    reason_to_stop,
)
from homotopy.engine.knots import NO_KNOTS, Knots
from homotopy.engine.rounding import tolerances
from homotopy.engine.rounding.errors import Failure
from homotopy.engine.screening.coarse import NO_COARSE, Coarse, coarsened
from homotopy.engine.system import System

# Ctrl-C reaches only the main thread, which passes it on to its workers through this.
cancellation: ContextVar[threading.Event | None] = ContextVar("cancellation", default=None)
_STILL, _NO_GRAMS = np.zeros((0, 0)), np.zeros((0, 0, 0))
_COLD = np.zeros(0, np.int32), np.zeros(0), np.zeros(0, np.int8)


class _OutOfPatienceError(Exception):
    pass


def _heed_cancellation() -> None:
    stop = cancellation.get()
    if stop and stop.is_set():
        raise CancelledError


@dataclass(eq=False)
class Route:
    system: System
    _: KW_ONLY
    reading: tolerances.Reading = "rounded"
    resolved_to: float = 0.0  # the lambda from which columns were left out as dependent, if any

    @property
    def name(self) -> str:
        return f"{type(self).__name__}, {self.reading}"

    def run(self, task: Task, goal: Goal, report: Report | None = None) -> list[Trace]:
        raise NotImplementedError

    def share(self) -> None:
        """Do the shared work now, so that threads do not repeat it."""


@dataclass(eq=False)
class Exact(Route):
    """The core alone, on exact numbers."""

    @cached_property
    def gram(self) -> Array:
        count = self.system.shape[1]
        gram = np.empty((count, count), object)
        fill_gram(self.system.design, gram, 0, count)
        return gram

    def share(self) -> None:
        self.gram  # noqa: B018

    def run(self, task: Task, goal: Goal, report: Report | None = None) -> list[Trace]:
        design, judge, zero = self.system.design, Judge(), np.array([goal.end * 0], object)
        log, limits = empty_log(_COLD[0], zero[:0], _COLD[2]), Limits(*goal.limits, 0)
        start = Entries(*task.start) if task.start else loading.cold_start(design, zero)
        outcomes = np.empty((len(task.responses), loading.OUTCOME_SIZE))
        for done, response in enumerate(task.responses):
            state = empty_state(goal.rules, design.two_sided, zero, tuning.INTERPRETED_DELAY)
            loading.seat_all(design, state, self.gram)
            slope = zero[:0] if task.slopes is None else task.slopes[done]
            loading.load_response(design, state, zero[0], response, slope)
            restore(state, log, judge, start)
            if task.start:
                settle(state, log, judge)
            while (status := reason_to_stop(state, log, goal.end, limits)) == Status.RUNNING:
                _heed_cancellation()
                step(state, log, judge, goal.end)
                if report:
                    report(done, log.points.size, 0.0)
            loading.close_path(log, (status, Failure.NONE, NONE), 0, 0, outcomes[done])
        return loading.traces_of(outcomes, *loading.arrays_of(log))


@dataclass(eq=False)
class Floats(Route):
    spare: int  # inactive variables in a working set; 0 to track every variable
    compiled: bool
    delay: int = 0  # pivots applied together; by default that goes by the size
    path_entries: int = 0  # expected in the log of each path; likewise
    easy_trace: float = 0.0  # as in `job.Plan`
    most_active: int = UNLIMITED  # past which the rest is left to a route with no working set
    gram: Array | None = None  # kept from the first run
    successor: Floats | None = None  # that route, once a run has needed it

    roundoff: ClassVar[float] = tolerances.EPSILON
    gram_effort: ClassVar[int] = 10**10  # multiplications between two chances for Ctrl-C
    first_effort: ClassVar[int] = 10**9  # likewise in tracking, until its pace is known
    entries: ClassVar[tuple[Any, ...]] = job.open_job, job.work, job.read_job

    @property
    def design(self) -> Design:
        return self.system.design

    @cached_property
    def coarse(self) -> Coarse:
        return coarsened(self.design.columns, self.compiled) if self.spare else NO_COARSE

    def share(self) -> None:
        self.run(Task(np.empty((0, self.system.shape[0])), np.zeros(0)), Goal())

    def size(self) -> tolerances.Size:
        return tuning.size_of(self.system)

    def tolerances(self, goal: Goal) -> tolerances.Tolerances:
        system, freezes = self.system, goal.rules.freezes_on_turning
        facts = system.shape, system.largest_floor, system.is_gram, self.size()
        return tolerances.choose(self.roundoff, *facts, freezes, self.reading)

    def most_passes(self, goal: Goal) -> int:
        """A finer arithmetic with no working set has nothing quicker to hand on to."""
        is_last = type(self) is not Floats and not self.spare
        return UNLIMITED if is_last else tuning.most_passes(self.system, goal, self.spare)

    def numbers(self, floats: Array) -> Array:
        """Return an array as the job takes it."""
        return floats

    def buffers(self, goal: Goal, count: int) -> tuple[Array, Array, Array]:
        """Allocate for the log here, since numpy's large arrays fault in far fewer pages."""
        entries = self.path_entries or tuning.expected_entries(self.system, goal)
        size = min(count * entries, 2**25) if self.compiled else 0
        return np.empty(size, np.int32), self.numbers(np.empty(size)), np.empty(size, np.int8)

    def run(self, task: Task, goal: Goal, report: Report | None = None) -> list[Trace]:
        if self.successor:
            return self.successor.run(task, goal, report)
        if goal.max_active <= self.most_active:
            return loading.traces_of(*self.track(task, goal, report))
        return [
            trace._replace(status=Status.EASED, is_plain=False)
            if trace.status == Status.CROWDED
            else trace
            for trace in self.run(task, goal._replace(max_active=self.most_active), report)
        ]

    def track(self, task: Task, goal: Goal, report: Report | None = None) -> tuple[Any, ...]:
        """Run one job, and return what `job.read_job` does."""
        open_job, work, read_job = [runnable(entry, self.compiled) for entry in self.entries]
        (rows, variables), numbers, count = self.system.shape, self.numbers, len(task.responses)
        gram, formed = self.gram, 0 if self.gram is None else len(self.gram)
        if gram is None:
            gram = numbers(np.empty((0, 0) if self.spare else (variables, variables)))
        delay = self.delay if self.compiled else tuning.INTERPRETED_DELAY
        plan = tuning.plan_for(self.system, goal, self.spare, formed, delay, self.gram_effort)
        plan += self.most_passes(goal), self.easy_trace
        limits = (*goal.limits, 8 if self.spare else 0)
        settings = plan, limits, tuple(goal.rules), tuple(self.tolerances(goal))
        lam, listed, coefs, marks = task.start or (0.0, *_COLD)
        slopes, lams = (
            _STILL if task.slopes is None else task.slopes,
            np.array([lam, goal.end, goal.end * (1 + tolerances.SNAP)], float),
        )
        grams = _NO_GRAMS if task.grams is None else task.grams
        arrays = (
            numbers(task.responses),
            task.floors,
            numbers(slopes),
            numbers(grams),
            numbers(lams),
        )
        fields, buffers = tuple(vars(self.design).values()), self.buffers(goal, count)
        handle = open_job(
            fields, settings, (*arrays, listed, numbers(coefs), marks), gram, self.coarse, buffers
        )
        effort = 1 + self.first_effort // (rows * variables + variables**2 * (not self.spare))
        while True:
            _heed_cancellation()
            began = time.perf_counter()
            done, points, lam = work(handle, effort)
            if done == count:
                self.gram = gram
                return tuple(read_job(handle))
            if done != NONE:
                pace = tuning.SECONDS_BETWEEN_INTERRUPTS / (time.perf_counter() - began + 1e-9)
                effort = max(int(effort * min(pace, 2)), 1)
                if report:
                    report(done, points, lam)


@dataclass(eq=False)
class DoubleDoubles(Floats):
    roundoff = tolerances.DOUBLE_DOUBLE_EPSILON
    gram_effort, first_effort = 10**8, 10**7
    entries = job.open_precise_job, job.work, job.read_precise_job

    def buffers(self, goal: Goal, count: int) -> tuple[Array, Array, Array]:
        return _COLD

    def run(self, task: Task, goal: Goal, report: Report | None = None) -> list[Trace]:
        self.gram = None  # it lives and dies with a job
        return super().run(task, goal, report)


@dataclass(eq=False)
class Decimals(Floats):
    """Interpreted."""

    patience: float = math.inf  # in seconds

    roundoff, first_effort = 1e-90, 0

    @cached_property
    def design(self) -> Design:
        design = self.system.design
        names = ["bounds", "ridge", "ones", "columns", "entries", "shifts"]
        converted: dict[str, Any] = {name: self.numbers(getattr(design, name)) for name in names}
        return replace(design, **converted)

    def numbers(self, floats: Array) -> Array:
        return np.fromiter(map(decimal.Decimal, floats.flat), object).reshape(floats.shape)

    def run(self, task: Task, goal: Goal, report: Report | None = None) -> list[Trace]:
        deadline = time.monotonic() + self.patience

        def heed_clock(done: int, points: int, lam: float) -> None:
            if time.monotonic() > deadline:
                raise _OutOfPatienceError
            if report:
                report(done, points, lam)

        try:
            with decimal_digits(2 - round(math.log10(self.roundoff))):
                traces = super().run(task, goal, heed_clock)
        except _OutOfPatienceError:
            return [Trace(NO_KNOTS, Status.IMPRECISE, Failure.TOO_SLOW)] * len(task.responses)
        return [trace._replace(knots=_in_floats(trace.knots)) for trace in traces]


def _in_floats(knots: Knots) -> Knots:
    vectors = [v._replace(entries=v.entries.astype(float)) for v in knots.null_vectors]
    lams, coefs = knots.lams.astype(float), knots.coefs.astype(float)
    return knots._replace(lams=lams, coefs=coefs, null_vectors=vectors)
