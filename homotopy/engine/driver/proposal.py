"""Exact paths by way of floats: they propose the active sets, and whole numbers certify them."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.arithmetic.matrices import is_rational
from homotopy.compiled import worth_compiling
from homotopy.engine.columns import Columns
from homotopy.engine.core.state import CROWDED, IMPRECISE, LASSO
from homotopy.engine.driver.certification import Proposal, WrongProposalError, require
from homotopy.engine.driver.runs import Arithmetic, Goal, Report, Trace, spare_slots
from homotopy.engine.rounding import tolerances
from homotopy.engine.system import System
from homotopy.engine.whole import WholeColumns
from homotopy.lazy import lazy

# In tableau entries updated over a path, at about a microsecond or two each.
_LEAST_WORK = 300  # below this the tracker is the quicker
_TINY_WORK = 100_000  # and below this, quicker than loading compiled code
_LARGEST = 1e100  # of a float that is to be squared


def worth_proposing(system: System, goal: Goal) -> bool:
    work = min(*system.shape, goal.max_active + 1) * system.shape[1] ** 2
    if goal.method != LASSO or work < _LEAST_WORK or not worth_compiling(work < _TINY_WORK):
        return False
    if not isinstance(system.columns, WholeColumns) and not is_rational(system.columns.stored):
        return False
    return is_rational(np.concatenate([system.bounds, system.ridge, [goal.end]]))


class _SystemOfAll(System):
    """Tracks copies one by one, since their marks are wanted too."""

    twins = None


@dataclass(eq=False)
class _Guesses(Arithmetic):
    """Goes on through close calls, since its result is checked anyway."""

    def tolerances(self) -> tolerances.Tolerances:
        rows, gram = self.system.shape[0], self.system.is_gram
        return tolerances.for_arithmetic(self.roundoff, rows, 0.0, gram, "large")


@dataclass(eq=False)
class Certified(Arithmetic):
    """The exact tracker runs only for a response whose proposal fails."""

    def share(self) -> None:
        with suppress(WrongProposalError, OverflowError):
            self._floats[0].share()

    @lazy
    def _floats(self) -> tuple[Arithmetic, Array]:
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
            blur=np.zeros(len(scales)),
            norm_weights=np.ones(len(scales)),
        )
        return _Guesses(floats, spare_slots(floats, Goal()), True), scales

    def run(self, responses: Array, blurs: Array, goal: Goal, report: Report | None) -> list[Trace]:
        traces = []
        for i, response in enumerate(responses):
            try:
                with np.errstate(all="ignore"):
                    traces.append(self._certified(response, goal))
            except (WrongProposalError, OverflowError):
                traces += super().run(responses[i : i + 1], blurs[i : i + 1], goal, report)
        return traces

    def _certified(self, response: Array, goal: Goal) -> Trace:
        require(is_rational(response))
        guess = self._guess(response, goal)
        if guess.status != CROWDED:
            return Proposal(self.system, response, guess, goal.end).certified()
        # That too many are active below the last point takes one more point to show.
        count = len(guess.knots.lams)
        further = goal._replace(max_active=Goal().max_active, max_breakpoints=count + 1)
        trace = Proposal(
            self.system, response, self._guess(response, further), goal.end
        ).certified()
        return trace._replace(knots=trace.knots.head(count), status=CROWDED)

    def _guess(self, response: Array, goal: Goal) -> Trace:
        guesses, scales = self._floats
        floats = _in_range(response) * (scales if self.system.is_gram else 1)
        [trace] = guesses.run(floats[None], np.zeros(1), goal._replace(end=float(goal.end)), None)
        require(trace.status != IMPRECISE)
        return trace


def _in_range(numbers: Array) -> Array:
    floats = numbers.astype(float)
    sizes = abs(floats)
    require(((sizes < _LARGEST) & (sizes > 1 / _LARGEST) | (sizes == 0)).all())
    return floats
