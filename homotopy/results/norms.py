"""Find the lambda at which a path has a given l1 norm or residual norm."""

from typing import Any

import numpy as np

from homotopy.arithmetic.kernels import Array, Number
from homotopy.display.text import number_text
from homotopy.engine import EPSILON, interpolate
from homotopy.problem.model import Features, Problem
from homotopy.problem.penalties import read_nonnegative
from homotopy.regression.criteria import residual_noise
from homotopy.regression.parabolas import Parabolas, square_root

_FURTHER = "Compute the path further, with a smaller lambda_min or a larger max_active."
_SAME_NORM = 64 * EPSILON  # a sum of many coefficients, taken in another order


def lambda_with_l1_norm(
    features: Features, lams: Array, used: Array, coefs: Array, norm: Any
) -> Number:
    """Return the largest lambda, up to the first, at which the penalty's norm is this large."""
    field, penalties = features.field, features.penalties[used]
    target, norms = read_nonnegative(field, norm, "l1_norm"), abs(coefs) @ penalties
    slack = 0 if field.exact else _SAME_NORM * target
    reached = np.flatnonzero(norms >= target - slack)
    if not len(reached):
        if lams[-1] == 0:
            return lams[-1]  # the constraint does not bind
        largest = number_text(field.export(norms.max()))
        raise ValueError(f"l1_norm = {norm} is not reached: it grows only to {largest}. {_FURTHER}")
    end = reached[0]
    if norms[end] <= target + slack:
        return lams[end]
    # The norm is convex on a segment, and linear but where a coefficient crosses zero.
    high, top, low, bottom = lams[end - 1], coefs[end - 1], lams[end], coefs[end]
    crossing = (top > 0) & (bottom < 0) | (top < 0) & (bottom > 0)
    above, below = top[crossing], bottom[crossing]
    stops = np.array([high, *np.sort((low * above - high * below) / (above - below))[::-1], low])
    norms = abs(interpolate(high, top, low, bottom, stops[:, None])) @ penalties
    i = int(np.argmax(norms >= target))
    return interpolate(norms[i - 1], stops[i - 1], norms[i], stops[i], target)


def lambda_with_residual_norm(
    problem: Problem, squares: Parabolas, used: Array, coefs: Array, norm: Any
) -> Number:
    """Return the largest lambda, up to the first, at which the residual is this short."""
    field, lams = problem.features.field, squares.lams
    target = read_nonnegative(field, norm, "residual_norm")
    if target >= square_root(field, squares.floors[0]):
        return lams[0]
    least = square_root(field, squares.troughs()[1].min())
    noise = residual_noise(problem, used, coefs[-1])
    if target < least - noise:
        remedy = "Ask for at least that." if lams[-1] == 0 else _FURTHER
        raise ValueError(
            f"residual_norm = {norm} is not reached: it falls only to "
            f"{number_text(field.export(least))}. {remedy}"
        )
    lam = squares.descent_to(field, target * target)
    # Near lambda = 0 the norm is flat, so its last digits would move lambda by their square root.
    at_end = abs(target - square_root(field, squares.heights(lams[-1:])[0])) <= noise
    return lams[-1] if at_end and (lam < lams[:-1]).all() else lam
