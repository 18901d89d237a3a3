"""A normal variable of variance 1, known to lie in some intervals: the rows of `pieces`.

Places are measured from the observed value, which is inside a piece, and the mean lies `score`
below that. So the density at t is proportional to exp(-t (score + t / 2)), and no digit is lost
however far off the mean is.
"""

import math

from homotopy.arithmetic.kernels import Array, kernel

_FARTHEST = math.asinh(1e100)  # of scores, whose squares must not overflow
_NUDGE = 1e-7  # for the first secant, in asinh(score)
_SETTLED = 1e-9  # a step this short leaves an error near rounding
_FAR_TAIL = 30.0  # from here six terms of Laplace's fraction give all digits, and erfc underflows
_WIDEST = 40.0  # further on, the density is below the smallest float


@kernel
def mills_ratio(z: float) -> float:
    """Return P(Z > z) over the density at z. Compiled code cannot call scipy's `erfcx`."""
    if z < _FAR_TAIL:
        scaled = z / math.sqrt(2)
        return math.sqrt(math.pi / 2) * math.erfc(scaled) * math.exp(scaled * scaled)
    fraction = z
    for term in range(6, 0, -1):
        fraction = z + term / fraction
    return 1 / fraction


@kernel
def falling_mass(start: float, width: float) -> float:
    """Return P(start < Z < start + width) over the density at the start, which is not below 0."""
    if width == 0 or width >= _WIDEST:
        return mills_ratio(start) if width else 0.0
    first, last = mills_ratio(start), mills_ratio(start + width)
    decay = width * (start + width / 2) + math.log(first / last)
    # That is the integral of a rising hazard, whose bounds are sharper on a narrow piece.
    return -first * math.expm1(-min(max(decay, width / first), width / last))


@kernel
def log_mass_above(pieces: Array, score: float, side: int) -> float:
    """Of the places above 0 or, if `side` is -1, below it."""
    total, score = -math.inf, side * score
    for i in range(len(pieces)):
        ends = side * float(pieces[i, 0]), side * float(pieces[i, 1])
        low, high = max(min(ends), 0.0), max(ends)
        if low < high:
            peak = min(max(-score, low), high)
            start = abs(score + peak)
            mass = falling_mass(start, peak - low) + falling_mass(start, high - peak)
            own = math.log(mass) - peak * (score + peak / 2)
            total = max(total, own) + math.log1p(math.exp(-abs(total - own)))
    return total


@kernel
def log_odds(pieces: Array, score: float) -> float:
    """Return log P(above the observed value) / P(below it). It falls as the score rises."""
    return log_mass_above(pieces, score, 1) - log_mass_above(pieces, score, -1)


@kernel
def score_at(pieces: Array, odds: float) -> float:
    """Solve for these log odds by secants, and bisect where they stray or fail to shrink.

    They are quadratic, linear or logarithmic in the score, and asinh on both straightens that.
    """
    low, high, x, aim = -_FARTHEST, _FARTHEST, -math.asinh(odds), math.asinh(odds)
    latest = earlier = high - low
    step, value = -_NUDGE, math.asinh(log_odds(pieces, math.sinh(x + _NUDGE)))
    while latest > _SETTLED:
        before, value = value, math.asinh(log_odds(pieces, math.sinh(x)))
        low, high = (x, high) if value > aim else (low, x)
        fall = (before - value) / step
        step = (value - aim) / fall if fall > 0 else math.inf
        if not (low <= x + step <= high and abs(step) < earlier):
            step = (low + high) / 2 - x
            latest = abs(step)
        x, latest, earlier = x + step, abs(step), latest
    return math.sinh(x)


@kernel
def fill_tests(pieces: Array, firsts: Array, scores: Array, odds: Array, out: Array) -> None:
    """For each variable j, whose pieces start at firsts[j], fill a row of `out`.

    It has the log odds at its score, and then the score at each of these `odds`.
    """
    for j in range(len(scores)):
        own = pieces[firsts[j] : firsts[j + 1]]
        out[j, 0] = log_odds(own, float(scores[j]))
        for k in range(len(odds)):
            out[j, k + 1] = score_at(own, float(odds[k]))
