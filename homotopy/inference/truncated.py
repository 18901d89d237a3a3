"""A normal variable of variance 1, known to lie in a union of intervals.

Places are measured from the observed value, and the mean lies `score` below that. So the density
at t is proportional to exp(-t (score + t / 2)), and no digit is lost however far off the mean is.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from homotopy.arithmetic.kernels import Array

_FARTHEST = math.asinh(1e100)  # of scores, whose squares must not overflow
_NUDGE = 1e-7  # for a difference quotient, in asinh(score)
_SETTLED = 1e-9  # a Newton step this short leaves an error near rounding


class Truncated:
    """Several such variables. Each region is an (m, 2) array, with the observed 0 inside it."""

    def __init__(self, regions: Sequence[Array]) -> None:
        lows, highs = np.concatenate(regions).T
        owners = np.repeat(np.arange(len(regions)), [len(region) for region in regions])
        lows = np.concatenate([lows, np.maximum(lows, 0)])
        highs = np.concatenate([np.minimum(highs, 0), highs])
        kept = lows < highs
        self.lows, self.highs, self.owners = lows[kept], highs[kept], np.tile(owners, 2)[kept]
        # The pieces below 0 of each variable in turn, and then those above.
        self.firsts = np.flatnonzero(
            np.diff(self.owners + len(regions) * (self.lows >= 0), 1, 0, -1)
        )

    def log_odds(self, scores: Array) -> Array:
        """Return log P(above the observed value) / P(below it). It falls as the score rises."""
        scores = scores[..., self.owners]
        peaks = np.minimum(np.maximum(-scores, self.lows), self.highs)
        masses = _falling_mass(
            abs(scores + peaks), np.array([peaks - self.lows, self.highs - peaks])
        )
        logs = np.log(masses[0] + masses[1]) - peaks * (scores + peaks / 2)
        sides, count = np.logaddexp.reduceat(logs, self.firsts, axis=-1), len(self.firsts) // 2
        return np.asarray(sides[..., count:] - sides[..., :count])

    def upper_tails(self, scores: Array) -> Array:
        return _probability(self.log_odds(scores))

    def two_sided(self, scores: Array) -> Array:
        return 2 * _probability(-abs(self.log_odds(scores)))

    def limits(self, level: float) -> Array:
        """Return the ends of equal-tailed intervals for the means, in rows. They are finite."""
        odds = math.asinh(math.log((1 + level) / (1 - level))) * np.array([[-1], [1]])
        start = math.asinh(normal_quantile(level)) * np.outer(
            [1, -1], np.ones(len(self.firsts) // 2)
        )
        # The log odds are quadratic, linear or logarithmic in the score: asinh straightens that.
        roots = _falling_roots(lambda x: np.arcsinh(self.log_odds(np.sinh(x))) - odds, start)
        return np.asarray(-np.sinh(roots).T)


def normal_quantile(level: float) -> float:
    """Return the z for which -z < Z < z has this probability."""
    from scipy.special import ndtri

    return float(-ndtri((1 - level) / 2))


def _probability(log_odds: Array) -> Array:
    return np.asarray(np.exp(-np.logaddexp(0, -log_odds)))


def _falling_mass(starts: Array, widths: Array) -> Array:
    """Return P(start < Z < start + width) over the density at the start, times a constant."""
    from scipy.special import erfcx

    widths = np.minimum(widths, 40)  # further on, the density is below the smallest float
    first, last = erfcx(starts / 2**0.5), erfcx((starts + widths) / 2**0.5)
    decay = widths * (starts + widths / 2) + np.log(first / last)
    # That is the integral of a rising hazard, whose bounds are sharper on a narrow piece.
    area = widths * math.sqrt(2 / math.pi)
    return np.asarray(-first * np.expm1(-np.minimum(np.maximum(decay, area / first), area / last)))


def _falling_roots(function: Callable[[Array], Array], x: Array) -> Array:
    """Take Newton steps for all roots at once, and bisect where they stray or fail to shrink.

    scipy's bracketing solver takes one root at a time, which would cost more than all the rest.
    """
    lows, highs = np.full(x.shape, -_FARTHEST), np.full(x.shape, _FARTHEST)
    latest = earlier = highs - lows
    while (moving := latest > _SETTLED).any():
        values, nudged = function(np.array([x, x + _NUDGE]))
        lows, highs = np.where(values > 0, x, lows), np.where(values > 0, highs, x)
        with np.errstate(divide="ignore", invalid="ignore"):
            steps = values * _NUDGE / (values - nudged)
        sound = (lows <= x + steps) & (x + steps <= highs) & (abs(steps) < earlier)
        steps = np.where(sound, steps, (lows + highs) / 2 - x) * moving
        x, latest, earlier = x + steps, abs(steps), np.where(sound, latest, abs(steps))
    return x
