"""Where a piecewise linear path has a given sign pattern."""

import math

import numpy as np

from homotopy.arithmetic.kernels import Array, Number
from homotopy.engine import Knots


def intervals_with_signs(knots: Knots, wanted: Array) -> list[tuple[Number, Number]]:
    """Return the maximal open intervals (low, high) of lambda, from the highest down."""
    used, signs = knots.signs()
    if np.count_nonzero(wanted[used]) != np.count_nonzero(wanted):
        return []
    right = signs == wanted[used]
    at_point = right.all(axis=1)
    somewhere = np.where(wanted[used] != 0, right[:-1] | right[1:], right[:-1] & right[1:])
    intervals: list[tuple[Number, Number]] = [(knots.lams[0], math.inf)] if at_point[0] else []
    for segment in np.flatnonzero(somewhere.all(axis=1)).tolist():
        top, bottom = knots.ends(segment)
        low, high = bottom.lam, top.lam
        # Only unpenalised variables, and those of LAR and stagewise, cross zero inside a segment.
        above, below = top.coefs * wanted[top.variables], bottom.coefs * wanted[top.variables]
        for j in np.flatnonzero((above < 0) | (below < 0)):
            crossing = (bottom.lam * above[j] - top.lam * below[j]) / (above[j] - below[j])
            low, high = (low, min(high, crossing)) if above[j] < 0 else (max(low, crossing), high)
        if at_point[segment] and intervals and intervals[-1][0] == top.lam:
            intervals[-1] = (low, intervals[-1][1])
        elif low < high:
            intervals.append((low, high))
    return intervals
