"""What the engine is asked for, why it stops, and what it gives back."""

from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

from homotopy.arithmetic.kernels import Array, Number, kernel
from homotopy.engine.core.log import Log
from homotopy.engine.core.rules import LASSO, Rules
from homotopy.engine.core.state import NONE, State
from homotopy.engine.knots import Knots, Point
from homotopy.engine.rounding.errors import Failure

UNLIMITED = 2**60
BYTES_PER_ENTRY = 13
Report = Callable[[int, int, float], None]  # paths done, breakpoints so far, lambda


class Status(IntEnum):
    STARTING = 0
    RUNNING = 1
    COMPLETE = 2  # at lambda = 0
    STOPPED = 3  # at the goal's end
    CROWDED = 4  # by `max_active`
    EASED = 5  # floats can do the rest more quickly
    IMPRECISE = 6
    TOO_LONG = 7
    TOO_BIG = 8


class Goal(NamedTuple):
    """How to trace, and how far."""

    rules: Rules = LASSO
    end: Number = 0
    max_active: int = UNLIMITED
    max_breakpoints: int = UNLIMITED
    max_bytes: int = UNLIMITED
    least_norm: bool = True  # if not, any solution will do, since only the fit is wanted

    @property
    def limits(self) -> tuple[int, int, int]:
        return self.max_active, self.max_breakpoints, self.max_bytes


class Task(NamedTuple):
    """Responses to trace, in rows. At lambda, each is response + lambda * slope."""

    responses: Array
    floors: Array  # as `System.floors`, for each response
    slopes: Array | None = None
    start: Point | None = None  # a point of the first stage; by default, above lambda_max
    grams: Array | None = None  # one for each response, in place of that of a float Gram system

    def plus(self, factor: Number, other: Task) -> Task:
        floors = self.floors + other.floors * (abs(float(factor)) if other.floors.any() else 0)
        return Task(self.responses + other.responses * factor, floors)

    def part(self, rows: slice | list[int]) -> Task:
        slopes, grams = (None if part is None else part[rows] for part in (self.slopes, self.grams))
        return Task(self.responses[rows], self.floors[rows], slopes, self.start, grams)


class Trace(NamedTuple):
    """The first stage of one path. All of its points are sound."""

    knots: Knots
    status: Status
    failure: Failure = Failure.NONE
    suspect: int = NONE  # the variable at which it failed
    is_plain: bool = False  # whether it needs no second stage and no check, twins apart
    doubt: float = 0.0  # as in `Errors`


class Attempt(NamedTuple):
    """A run of the tracker after which another was needed, or none would do."""

    route: str
    points: int  # that were kept from the first stage so far
    reason: Status | Failure


class Result(NamedTuple):
    """The least-norm path of one response."""

    knots: Knots
    status: Status
    tracked: Knots | None  # the first stage, from which a stopped path can go on
    suspect: int = NONE
    attempts: tuple[Attempt, ...] = ()
    # If it failed: a whole optimal path, maybe not of least norm from `uncertain_below`.
    fallback: Result | None = None

    @property
    def failed(self) -> bool:
        """Whether it ends short of its goal."""
        return self.status >= Status.IMPRECISE


class Limits(NamedTuple):
    """The counts of a `Goal`, for kernels."""

    max_active: int
    max_breakpoints: int
    max_bytes: int
    bytes_per_pair: int  # of slots, which count if their number can grow


@kernel
def reason_to_stop(state: State, log: Log, end: Number, limits: Limits) -> Status:
    count, lam = log.points.size - log.first_point, state.segment.lam
    entries, slots = log.points.filled - log.points.starts[log.first_point], state.tableau.size
    size = BYTES_PER_ENTRY * entries + limits.bytes_per_pair * slots * slots
    crowded = state.members.size > limits.max_active and count_nonzero(state) > limits.max_active
    if not count:
        return Status.RUNNING
    if lam <= end:
        return Status.COMPLETE if lam == 0 else Status.STOPPED
    if crowded or count >= limits.max_breakpoints:
        return Status.CROWDED if crowded else Status.TOO_LONG
    return Status.TOO_BIG if size > limits.max_bytes else Status.RUNNING


@kernel
def count_nonzero(state: State) -> int:
    """Count the penalised coefficients that are nonzero just below the latest point."""
    active, bound, frozen, count = state.tableau.active, state.bound, state.frozen, 0
    for slot in state.members.items[: state.members.size]:
        count += bound[slot] != 0 and (active[slot] or frozen[slot] != 0)
    return count
