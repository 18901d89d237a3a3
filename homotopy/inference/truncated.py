"""A normal variable of variance 1, known to lie in a union of intervals.

Places are measured from the observed value, and the mean lies `score` below that. So the density
at t is proportional to exp(-t (score + t / 2)), and no digit is lost however far off the mean is.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np
lazy from scipy.special import erfcx, ndtri

from homotopy.arithmetic.kernels import Array

_FARTHEST = math.asinh(1e100)  # of scores, whose squares must not overflow
_NUDGE = 1e-7  # for a difference quotient, in asinh(score)
_SETTLED = 1e-9  # a Newton step this short leaves an error near rounding


class Truncated:
    """Several such variables. Each region is an (m, 2) array, with the observed 0 inside it."""

    def __init__(self, regions: Sequence[Array]) -> None:
        pieces, self.count = np.concatenate(regions).T, len(regions)
        owners = np.arange(self.count).repeat([len(region) for region in regions])
        # The pieces below 0 of each variable in turn, and then those above.
        lows, highs = np.concatenate([np.minimum(pieces, 0), np.maximum(pieces, 0)], axis=1)
        kept = lows < highs
        sides = np.concatenate([owners, owners + self.count])[kept]
        self.lows, self.highs, self.owners = lows[kept], highs[kept], sides % self.count
        self.firsts = sides.searchsorted(np.arange(2 * self.count))

    def log_odds(self, scores: Array) -> Array:
        """Return log P(above the observed value) / P(below it). It falls as the score rises."""
        scores = scores.take(self.owners, axis=-1)
        peaks = np.minimum(np.maximum(-scores, self.lows), self.highs)
        masses = _falling_mass(
            abs(scores + peaks), np.array([peaks - self.lows, self.highs - peaks])
        )
        logs = np.log(masses[0] + masses[1]) - peaks * (scores + peaks / 2)
        sides = np.logaddexp.reduceat(logs, self.firsts, axis=-1)
        return np.asarray(sides[..., self.count :] - sides[..., : self.count])

    def upper_tails(self, scores: Array) -> Array:
        return _probability(self.log_odds(scores))

    def two_sided(self, scores: Array) -> Array:
        return 2 * _probability(-abs(self.log_odds(scores)))

    def limits(self, level: float) -> Array:
        """Return the ends of equal-tailed intervals for the means, in rows. They are finite."""
        odds = math.asinh(math.log((1 + level) / (1 - level))) * np.array([[-1], [1]])
        # Start where the density falls by as much as usual, counting from the nearest edge.
        z, firsts = normal_quantile(level), self.firsts
        edges = -self.lows[firsts[1 : self.count + 1] - 1], self.highs[firsts[self.count :]]
        start = np.arcsinh((z**2 / (near := np.minimum(edges, z)) + near) / 2) * [[1], [-1]]
        # The log odds are quadratic, linear or logarithmic in the score: asinh straightens that.
        roots = _falling_roots(lambda x: np.arcsinh(self.log_odds(np.sinh(x))) - odds, start)
        return np.asarray(-np.sinh(roots).T)


def normal_quantile(level: float) -> float:
    """Return the z for which -z < Z < z has this probability."""
    return float(-ndtri((1 - level) / 2))


def _probability(log_odds: Array) -> Array:
    return np.asarray(np.exp(-np.logaddexp(0, -log_odds)))


def _falling_mass(starts: Array, widths: Array) -> Array:
    """Return P(start < Z < start + width) over the density at the start, times a constant."""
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
    moving, nudges = np.ones(x.shape, bool), np.array([0, _NUDGE])[:, None, None]
    with np.errstate(divide="ignore", invalid="ignore"):
        while moving.any():
            values, nudged = function(x + nudges)
            lows, highs = np.where(values > 0, (x, highs), (lows, x))
            guess = x + values * _NUDGE / (values - nudged)
            sound = (lows <= guess) & (guess <= highs) & (abs(guess - x) < earlier)
            steps = (np.where(sound, guess, (lows + highs) / 2) - x) * moving
            x, latest, earlier = x + steps, abs(steps), np.where(sound, latest, abs(steps))
            moving = latest > _SETTLED
    return x
