"""The results of a simulation: a share of successes, and that share as a function of lambda."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
lazy from scipy.special import betaincinv

from homotopy.arithmetic.fields import FLOATS
from homotopy.arithmetic.kernels import Array
from homotopy.display.document import Cell, Document, Facts, Phrase, lambda_ranges
from homotopy.display.shown import Shown
from homotopy.plots.canvas import Axis
from homotopy.plots.curves import draw_recovery
from homotopy.plots.floats import lambda_span
from homotopy.problem.options import Options, require_choice, titled
from homotopy.recovery.reading import read_number

Intervals = tuple[tuple[float, float], ...]


def clopper_pearson(successes: Any, trials: int, confidence: float) -> tuple[Array, Array]:
    """Return the ends of an interval that covers a probability at least as often as stated."""

    def lower(count: Any) -> Array:
        ends = betaincinv(np.maximum(count, 1), trials - count + 1, (1 - confidence) / 2)
        return np.where(count > 0, ends, 0.0)

    return lower(successes), 1 - lower(trials - successes)


@dataclass(frozen=True, repr=False)
class Estimate(Shown):
    """A simulated probability, with its Clopper-Pearson interval.

    >>> Estimate(170, 200, 0.95)
    0.85 (95% interval 0.793 to 0.896; 170 of 200)
    """

    successes: int
    replications: int
    confidence: float

    @property
    def probability(self) -> float:
        """The share of successes.

        >>> Estimate(170, 200, 0.95).probability
        0.85
        """
        return self.successes / self.replications

    @property
    def interval(self) -> tuple[float, float]:
        """The ends of the confidence interval.

        >>> [round(end, 3) for end in Estimate(170, 200, 0.95).interval]
        [0.793, 0.896]
        """
        low, high = clopper_pearson(self.successes, self.replications, self.confidence)
        return float(low), float(high)

    def __float__(self) -> float:
        return self.probability

    def _document(self) -> Document:
        (low, high), count = self.interval, f"{self.successes} of {self.replications}"
        interval = f"{100 * self.confidence:g}% interval {low:.3g} to {high:.3g}"
        return Document(f"{self.probability:.3g} ({interval}; {count})")


@dataclass(frozen=True, eq=False, repr=False)
class RecoveryCurve(Shown):
    """The share of simulated paths that have the true signs: a step function of lambda.

    It is `probabilities[i]` between `breakpoints[i]` and `breakpoints[i + 1]`, which increase from
    `lambda_min` to inf. `intervals` holds each replication's `recovery_intervals`.

    >>> from homotopy import recovery_curve
    >>> curve = recovery_curve(np.eye(2), [3, 0], 0, loss="sum", replications=5)
    >>> curve.breakpoints, curve.probabilities, curve.best_range
    (array([ 0.,  3., inf]), array([1., 0.]), (0.0, 3.0))
    """

    intervals: tuple[Intervals, ...]
    confidence: float
    lambda_min: float
    _options: Options

    @property
    def replications(self) -> int:
        """The number of paths simulated.

        >>> from homotopy import recovery_curve
        >>> recovery_curve(np.eye(2), [3, 0], 0, loss="sum", replications=5).replications
        5
        """
        return len(self.intervals)

    @cached_property
    def _ends(self) -> Array:
        """The lower ends of all intervals in order, and the upper ends in order."""
        ends = np.array([interval for own in self.intervals for interval in own], float)
        return np.sort(ends.reshape(-1, 2).T.clip(min=self.lambda_min))

    def _successes(self, lams: Any, side: Any) -> Any:
        """Count at each lambda with side "left", and just above it with "right"."""
        lows, highs = self._ends
        return np.searchsorted(lows, lams, side) - np.searchsorted(highs, lams, "right")

    @property
    def breakpoints(self) -> Array:
        """The lambdas at which the curve steps, with both of its ends.

        >>> from homotopy import recovery_curve
        >>> recovery_curve(np.eye(2), [3, 0], 0, loss="sum", replications=5).breakpoints
        array([ 0.,  3., inf])
        """
        return FLOATS.export_array(np.union1d(self._ends.ravel(), [self.lambda_min, math.inf]))

    @property
    def _counts(self) -> Array:
        return np.asarray(self._successes(self.breakpoints[:-1], "right"))

    @property
    def probabilities(self) -> Array:
        """The height of each step.

        >>> from homotopy import recovery_curve
        >>> recovery_curve(np.eye(2), [3, 0], 0, loss="sum", replications=5).probabilities
        array([1., 0.])
        """
        return FLOATS.export_array(self._counts / self.replications)

    @property
    def band(self) -> Array:
        """The confidence interval of each step, in a row. Each is for one lambda alone.

        >>> from homotopy import recovery_curve
        >>> recovery_curve(np.eye(2), [3, 0], 0, loss="sum", replications=5).band.round(2)
        array([[0.48, 1.  ],
               [0.  , 0.52]])
        """
        ends = clopper_pearson(self._counts, self.replications, self.confidence)
        return FLOATS.export_array(np.column_stack(ends))

    @property
    def best_range(self) -> tuple[float, float] | None:
        """The highest step, and of several the widest; or None if the curve is 0 throughout.

        >>> from homotopy import recovery_curve
        >>> recovery_curve(np.eye(2), [3, 0], 0, loss="sum", replications=5).best_range
        (0.0, 3.0)
        """
        counts, ends = self._counts, self.breakpoints
        best = int(np.lexsort((np.diff(ends), counts))[-1])
        return (float(ends[best]), float(ends[best + 1])) if counts[best] else None

    @property
    def for_some_lambda(self) -> Estimate:
        """The chance that the path has the true signs anywhere: the best that tuning could do.

        >>> from homotopy import recovery_curve
        >>> recovery_curve(np.eye(2), [3, 0], 0, loss="sum", replications=5).for_some_lambda
        1 (95% interval 0.478 to 1; 5 of 5)
        """
        return Estimate(sum(map(bool, self.intervals)), self.replications, self.confidence)

    def at(self, lam: Any) -> Estimate:
        """Return the chance at one lambda. At the curve's lower end it is the limit from above.

        >>> from homotopy import recovery_curve
        >>> recovery_curve(np.eye(2), [3, 0], 0, loss="sum", replications=5).at(1).successes
        5
        """
        lam = read_number(FLOATS, lam, "lam", zero=True)
        if lam < self.lambda_min:
            raise ValueError(
                f"lam = {lam:g} is below the end of this curve, at {self.lambda_min:g}. Simulate "
                "with a smaller lambda_min."
            )
        successes = self._successes(lam, "right" if lam == self.lambda_min else "left")
        return Estimate(int(successes), self.replications, self.confidence)

    def plot(self, ax: Any = None, *, x: str = "lambda", label: str | None = None) -> Any:
        """Draw the curve and its band against "lambda" or "log" lambda, and return the Axes.

        Several curves can share one Axes, each with a `label`.

        >>> from homotopy import recovery_curve
        >>> ax = recovery_curve(np.eye(2), [3, 0], 1, loss="sum", replications=20).plot()
        """
        require_choice("x", x, ("lambda", "log"))
        top, end = lambda_span(self.breakpoints[-2::-1], x)
        lams = np.append(np.maximum(self.breakpoints[:-1], end), top)
        steps = np.minimum(np.arange(len(lams)), len(lams) - 2)
        axis, heights = Axis(x, self._options.loss), self.probabilities[steps]
        return draw_recovery(ax, axis, lams, heights, self.band[steps], self.confidence, label)

    def _document(self) -> Document:
        rows: list[tuple[Cell, Cell]] = [(Phrase("for some $lambda$"), repr(self.for_some_lambda))]
        if self.best_range:
            peak = f"{self.probabilities.max():.3g}"
            rows.append(("peak", Phrase("{} for {}", peak, lambda_ranges([self.best_range]))))
        return Document(titled(self._options, "probability of recovering the signs"), [Facts(rows)])
