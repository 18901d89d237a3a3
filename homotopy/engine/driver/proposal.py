"""Exact paths by way of floats: they propose the active sets, and whole numbers certify them."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.arithmetic.matrices import is_rational
from homotopy.compiled import worth_compiling
from homotopy.engine.columns import Columns
from homotopy.engine.core.rules import LASSO
from homotopy.engine.driver import tuning
from homotopy.engine.driver.certification import Proposal, WrongProposalError, require
from homotopy.engine.driver.goal import UNLIMITED, Goal, Report, Status, Task, Trace
from homotopy.engine.driver.routes import Exact, Floats, Route
from homotopy.engine.knots import NO_KNOTS
from homotopy.engine.rounding.errors import Failure
from homotopy.engine.rounding.tolerances import Size
from homotopy.engine.system import System
from homotopy.engine.whole import WholeColumns

_LARGEST = 1e100  # of a float that is to be squared


def worth_proposing(system: System, goal: Goal) -> bool:
    work = min(*system.shape, goal.max_active + 1) * system.shape[1] ** 2
    if work < tuning.LEAST_PROPOSED_WORK or not can_propose(system, goal):
        return False
    return worth_compiling(work < tuning.TINY_PROPOSED_WORK)


def can_propose(system: System, goal: Goal) -> bool:
    if goal.rules != LASSO:
        return False
    if not isinstance(system.columns, WholeColumns) and not is_rational(system.columns.stored):
        return False
    return is_rational(np.concatenate([system.bounds, system.ridge, [goal.end]]))


class _SystemOfAll(System):
    """Tracks copies one by one, since their marks are wanted too."""

    twins = None


@dataclass(eq=False)
class _Guesses(Floats):
    """Goes on through close calls, since its result is checked anyway."""

    def size(self) -> Size:
        return "large"


@dataclass(eq=False)
class Certified(Route):
    """For whole lasso paths of rational data."""

    def share(self) -> None:
        with suppress(WrongProposalError, OverflowError):
            self._floats[0].share()

    @cached_property
    def _floats(self) -> tuple[Floats, Array]:
        """The float tracker, and the scales that bring its columns to a norm near 1."""
        system, columns = self.system, self.system.columns
        stored = columns.floats if isinstance(columns, WholeColumns) else _in_range(columns.stored)
        bounds, ridge = _in_range(np.array([system.bounds, system.ridge]))
        squares = stored.diagonal() if system.is_gram else (stored * stored).sum(axis=1)
        scales = np.ldexp(1.0, -(np.frexp(squares + ridge)[1] // 2))
        stored = np.ascontiguousarray(stored * scales[:, None] * (scales if system.is_gram else 1))
        floats = _SystemOfAll(
            *(Columns(stored), system.is_gram, bounds * scales, system.eligible, system.two_sided),
            ridge=ridge * scales**2,
            floors=np.zeros(len(scales)),
            norm_weights=np.ones(len(scales)),
        )
        return _Guesses(floats, tuning.spare_slots(floats, Goal()), True), scales

    def run(self, task: Task, goal: Goal, report: Report | None = None) -> list[Trace]:
        if task.start:
            return Exact(self.system).run(task, goal, report)
        traces = []
        for response in task.responses:
            try:
                with np.errstate(all="ignore"):
                    traces.append(self._certified(response, goal))
            except WrongProposalError, OverflowError:
                traces.append(Trace(NO_KNOTS, Status.IMPRECISE, Failure.WRONG_PROPOSAL))
        return traces

    def _certified(self, response: Array, goal: Goal) -> Trace:
        require(is_rational(response))
        guess = self._guess(response, goal)
        if guess.status != Status.CROWDED:
            return Proposal(self.system, response, guess, goal.end).certified()
        # That too many are active below the last point takes one more point to show.
        count = len(guess.knots.lams)
        further = goal._replace(max_active=UNLIMITED, max_breakpoints=count + 1)
        trace = Proposal(
            self.system, response, self._guess(response, further), goal.end
        ).certified()
        return trace._replace(knots=trace.knots.head(count), status=Status.CROWDED)

    def _guess(self, response: Array, goal: Goal) -> Trace:
        guesses, scales = self._floats
        floats = _in_range(response) * (scales if self.system.is_gram else 1)
        [trace] = guesses.run(Task(floats[None], np.zeros(1)), goal._replace(end=float(goal.end)))
        require(trace.status != Status.IMPRECISE)
        return trace


def _in_range(numbers: Array) -> Array:
    floats = numbers.astype(float)
    sizes = abs(floats)
    require(((sizes < _LARGEST) & (sizes > 1 / _LARGEST) | (sizes == 0)).all())
    return floats
