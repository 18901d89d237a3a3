"""One run of the tracker in one arithmetic, from Python."""

import decimal
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np

from homotopy.arithmetic.kernels import Array, Number
from homotopy.compiled import runnable
from homotopy.engine.core import tracker
from homotopy.engine.core.state import IMPRECISE, LASSO, NONE, Plan
from homotopy.engine.design import DENSE, GRAM, Design
from homotopy.engine.driver import jobs
from homotopy.engine.driver.snapping import snap_dependent
from homotopy.engine.knots import Knots, NullVector
from homotopy.engine.rounding import tolerances
from homotopy.engine.screening.coarse import NO_COARSE, Coarse, coarsened
from homotopy.engine.system import System
from homotopy.lazy import lazy

Report = Callable[[int, int, float], None]  # paths done, breakpoints so far, lambda
QUICK_DECIMAL_WORK = 6e4  # a second or two, so not worth compiling double-double for
_SECONDS_BETWEEN_INTERRUPTS = 0.1
# Ctrl-C reaches only the main thread, which passes it on to its workers through this.
cancellation: ContextVar[threading.Event | None] = ContextVar("cancellation", default=None)


class Goal(NamedTuple):
    """How to trace, and how far."""

    method: int = LASSO
    end: Number = 0
    max_active: int = 2**60
    max_breakpoints: int = 2**60
    max_bytes: int = 2**60


class Trace(NamedTuple):
    """The first stage's result for one response."""

    knots: Knots
    null_vectors: Sequence[NullVector]
    status: int
    culprit: int


def work_of(system: System, slots: int) -> float:
    """Count the multiplications in a path: about (n + 3 k) m^2, for k active among m tracked."""
    rows, variables = system.shape
    return float(rows + 3 * min(rows, variables)) * slots**2


def spare_slots(system: System, goal: Goal) -> int:
    """Return how many inactive variables a working set should hold, or 0 to track them all."""
    rows, variables = system.shape
    if system.is_gram or system.exact:
        return 0
    active = min(rows, variables, goal.max_active)
    spare = int(26 + 0.1 * active + 0.4 * min(variables, 100_000) ** 0.5)
    vast = system.columns.shifts is not None and variables > 5000
    return spare if vast or variables > 2 * (active + spare) else 0


@dataclass(eq=False)
class Arithmetic:
    """A way to run the tracker on a system. It keeps the work that its runs share."""

    system: System
    spare: int
    compiled: bool
    roundoff: float = tolerances.EPSILON
    delay: int = 0  # pivots applied together; by default that goes by the size
    path_entries: int = 0  # expected in the log of each path; likewise
    literal: bool = False
    gram: Array | None = None  # kept from the first run

    gram_effort: ClassVar[int] = 10**10  # multiplications between two chances for Ctrl-C

    @lazy
    def design(self) -> Design:
        return self.system.design

    @lazy
    def coarse(self) -> Coarse:
        return coarsened(self.design.columns, self.compiled) if self.spare else NO_COARSE

    def share(self) -> None:
        """Do the shared work now, by a run with no responses, so that threads do not repeat it."""
        nothing = np.empty((0, self.system.shape[0]), self.system.bounds.dtype)
        self.run(nothing, np.zeros(0), Goal(), None)

    def entries(self) -> tuple[Any, Any, Any]:
        """Return the functions that open a job, work on it, and read it."""
        return jobs.open_job, tracker.work, jobs.read_job

    def plan(self, goal: Goal) -> Plan:
        rows, variables = self.system.shape
        active = min(rows, variables, goal.max_active)
        slots = active + self.spare if self.spare else variables
        delay = self.delay or (16 if slots < 300 else 24 if slots < 1200 else 48)
        return Plan(
            method=goal.method,
            max_active=goal.max_active,
            max_breakpoints=goal.max_breakpoints,
            max_bytes=goal.max_bytes,
            gram_rows=self.gram_rows(),
            delay=delay if self.compiled else 4,
            audit_every=min(20 + active // 14, 96) if self.spare else max(128, slots // 4),
            spare=self.spare,
        )

    def buffers(self, goal: Goal, responses: Array) -> tuple[Array, Array, Array]:
        """Allocate for the log here, since numpy's large arrays fault in far fewer pages."""
        rows = self.system.shape[0]
        active = min(*self.system.shape, goal.max_active)
        # Variables come and go more often as their number nears that of the rows.
        entries = self.path_entries or int(active**2 * (0.6 + 2.4 * (active / rows) ** 2)) + 64
        size = min(len(responses) * entries, 2**25) if self.compiled else 64
        return np.empty(size, np.int32), np.empty(size, responses.dtype), np.empty(size, np.int8)

    def tolerances(self) -> tolerances.Tolerances:
        if self.system.exact:
            return tolerances.EXACT
        (rows, variables), gram = self.system.shape, self.system.is_gram
        blur = self.system.largest_blur
        size: tolerances.Size = "small" if rows * variables <= 5000 else "large"
        if work_of(self.system, variables) <= QUICK_DECIMAL_WORK:
            size = "tiny"
        return tolerances.for_arithmetic(self.roundoff, rows, blur, gram, size, self.literal)

    def run(self, responses: Array, blurs: Array, goal: Goal, report: Report | None) -> list[Trace]:
        open_job, work, read_job = [runnable(entry, self.compiled) for entry in self.entries()]
        settings = tuple(vars(self.plan(goal)).values()), tuple(vars(self.tolerances()).values())
        fields, buffers = tuple(vars(self.design).values()), self.buffers(goal, responses)
        gram, formed = self.gram, 0 if self.gram is None else len(self.gram)
        if gram is None:
            size = 0 if self.spare else self.system.shape[1]
            gram = np.empty((size, size), responses.dtype)
        end = np.array([goal.end], responses.dtype)
        job = open_job(fields, settings, gram, formed, self.coarse, responses, blurs, end, buffers)
        effort, stop = self.first_effort(), cancellation.get()
        while not (stop and stop.is_set()):
            began = time.perf_counter()
            done, points, lam = work(job, effort)
            if done == len(responses):
                self.gram = gram
                return _split(*read_job(job))
            if done != NONE:
                pace = _SECONDS_BETWEEN_INTERRUPTS / (time.perf_counter() - began + 1e-9)
                effort = max(int(effort * min(pace, 2)), 1)
                if report:
                    report(done, points, lam)
        raise CancelledError

    def first_effort(self) -> int:
        rows, variables = self.system.shape
        return 1 + 10**9 // (rows * variables + variables**2 * (not self.spare))

    def gram_rows(self) -> int:
        """Return how many rows of the Gram matrix can be formed between two chances for Ctrl-C."""
        design, (rows, variables) = self.design, self.system.shape
        cost = rows * variables if design.form == DENSE else 100 * (variables + len(design.entries))
        return max(self.gram_effort // cost, 16)


@dataclass(eq=False)
class DoubleDouble(Arithmetic):
    roundoff: float = tolerances.DOUBLE_DOUBLE_EPSILON

    gram_effort = 10**8

    def entries(self) -> tuple[Any, Any, Any]:
        from homotopy.engine.driver import precise

        return precise.open_precise_job, precise.precise_work, precise.read_precise_job

    def tolerances(self) -> tolerances.Tolerances:
        """Go further before giving up, if decimals would be slow."""
        usual = super().tolerances()
        if work_of(self.system, self.system.shape[1]) <= 10 * QUICK_DECIMAL_WORK:
            return usual
        return replace(usual, largest_trace=tolerances.LAST_RESORT / self.roundoff)

    def first_effort(self) -> int:
        return 1

    def run(self, responses: Array, blurs: Array, goal: Goal, report: Report | None) -> list[Trace]:
        return [separated(trace) for trace in super().run(responses, blurs, goal, report)]


@dataclass(eq=False)
class Decimals(Arithmetic):
    """Interpreted, with as many digits as `roundoff` asks."""

    @lazy
    def design(self) -> Design:
        design = self.system.design
        names = ["bounds", "ridge", "ones", "columns", "entries", "shifts"]
        converted: dict[str, Any] = {name: _decimals(getattr(design, name)) for name in names}
        if self.literal and design.form != GRAM:
            columns = _decimals(self.system.columns.dense())
            blur = self.system.largest_blur
            converted["columns"] = snap_dependent(columns, self.tolerances().rank * (2 + blur))
            converted["form"] = DENSE
        return replace(design, **converted)

    def first_effort(self) -> int:
        return 1

    def run(self, responses: Array, blurs: Array, goal: Goal, report: Report | None) -> list[Trace]:
        digits = 2 - round(np.log10(self.roundoff))
        with decimal.localcontext(decimal.Context(prec=digits)):
            goal = goal._replace(end=decimal.Decimal(goal.end))
            traces = super().run(_decimals(responses), blurs, goal, report)
        return [separated(_in_floats(trace)) for trace in traces]


def _decimals(floats: Array) -> Array:
    numbers = [decimal.Decimal(number) for number in floats.ravel().tolist()]
    return np.array(numbers, object).reshape(floats.shape)


def _in_floats(trace: Trace) -> Trace:
    knots = trace.knots
    knots = knots._replace(lams=knots.lams.astype(float), coefs=knots.coefs.astype(float))
    vectors = [v._replace(entries=v.entries.astype(float)) for v in trace.null_vectors]
    return trace._replace(knots=knots, null_vectors=vectors)


def separated(trace: Trace) -> Trace:
    """Keep distinct breakpoints distinct as floats, or end the trace where that cannot be done."""
    lams = trace.knots.lams.copy()
    if (lams[:-1] > lams[1:]).all():
        return trace
    for i in range(1, len(lams)):
        lams[i] = min(lams[i], np.nextafter(lams[i - 1], 0))
        if lams[i] < trace.knots.lams[i] * (1 - tolerances.NUDGE):
            knots = trace.knots._replace(lams=lams).head(i)
            return trace._replace(knots=knots, status=IMPRECISE)
    return trace._replace(knots=trace.knots._replace(lams=lams))


def _split(outcomes: Array, lams: Array, starts: Array, entries: Any, nulls: Any) -> list[Trace]:
    """Cut a job's log into one trace for each response."""
    variables, coefs, marks = entries
    traces, first, first_null, low = [], 0, 0, 0
    for path, (status, culprit, end, high, end_null) in enumerate(outcomes.tolist()):
        span, own_starts = slice(low, high), starts[path + first : path + end + 1]
        knots = Knots(lams[first:end], own_starts, variables[span], coefs[span], marks[span])
        vectors: Sequence[NullVector] = ()
        if end_null > first_null:
            vectors = _null_vectors(range(first_null, end_null), first, end, *nulls)
        traces.append(Trace(knots, vectors, status, culprit))
        first, first_null, low = end, end_null, high
    return traces


def _null_vectors(places: range, first: int, end: int, *arrays: Array) -> list[NullVector]:
    """Read the null vectors of the path whose points are first <= i < end in the log."""
    births, deaths, starts, variables, entries = arrays
    vectors = []
    for i in places:
        birth, death, span = births.item(i), deaths.item(i), slice(starts[i], starts[i + 1])
        if birth < min(death, end):
            vectors.append(NullVector(birth - first, death - first, variables[span], entries[span]))
    return vectors
