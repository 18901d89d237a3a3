"""Columns that are copies of each other, up to sign, once each is divided by its bound.

Copies join and leave together and share their weight in fixed proportions, so the tracker follows
one of each family. That spares it a tie, and the least-norm stage a null vector, for each copy.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.engine.columns import Columns
from homotopy.engine.design import GRAM, Design
from homotopy.engine.knots import Knots
from homotopy.engine.tolerances import EPSILON, data_tolerance


@dataclass(frozen=True)
class Twins:
    leaders: Array  # for each variable, the one that stands for it
    shares: Array  # its coefficient over the leader's tracked one

    def merged_weights(self, norm_weights: Array) -> Array:
        """Return the norm weights under which each leader counts as its whole family."""
        return np.bincount(self.leaders, norm_weights * self.shares**2, len(self.leaders))

    def expand(self, knots: Knots) -> Knots:
        sizes = np.bincount(self.leaders, minlength=len(self.leaders))
        counts = sizes[knots.variables]
        if counts.max(initial=1) == 1:
            return knots
        families, ends = np.argsort(self.leaders, kind="stable"), np.cumsum(counts)
        offsets = (np.cumsum(sizes) - sizes)[knots.variables] - (ends - counts)
        variables = families.astype(np.int32)[np.repeat(offsets, counts) + np.arange(ends[-1])]
        coefs = np.repeat(knots.coefs, counts) * self.shares[variables] + 0.0
        marks = np.repeat(knots.marks, counts) * np.sign(self.shares).astype(np.int8)[variables]
        return Knots(knots.lams, np.append(0, ends)[knots.starts], variables, coefs, marks)


@lru_cache(maxsize=8)
def _probe(size: int) -> Array:
    """Return a fixed unit vector with no pattern that data are likely to share."""
    vector = np.modf(np.sin(np.arange(1.0, size + 1)) * 43758.5453)[0]
    unit: Array = vector / np.linalg.norm(vector)
    return unit


def find_twins(design: Design, columns: Columns, norm_weights: Array) -> Twins | None:
    """Compare the columns whose products with a probe agree. Return None if all differ."""
    candidates = np.flatnonzero(design.eligible & (design.bounds != 0))
    bounds, rows = design.bounds[candidates], len(design.ones)
    products = columns.correlate(_probe(rows))[candidates] / bounds
    keys = abs(products) if design.two_sided else products
    ordered = np.sort(keys)
    if not (ordered[1:] - ordered[:-1] <= 1e-11 * abs(ordered[1:])).any():
        return None
    order = np.argsort(keys, kind="stable")
    follows = np.append(False, ordered[1:] - ordered[:-1] <= 1e-11 * abs(ordered[1:]))
    heads = order[np.maximum.accumulate(np.where(follows, 0, np.arange(len(order))))][follows]
    others = order[follows]
    ratios = (
        bounds[others] / bounds[heads] * np.where(products[others] * products[heads] < 0, -1, 1)
    )
    heads, others = candidates[heads], candidates[others]
    tolerance = 8 * EPSILON if design.form == GRAM else data_tolerance(rows)
    blur = np.sqrt(rows) * (design.blur[heads] + design.blur[others])
    same = columns.distances(others, heads, ratios) <= tolerance * (1 + blur)
    if not same.any():
        return None
    leaders, multiples = np.arange(len(design.bounds)), np.ones(len(design.bounds))
    leaders[others[same]], multiples[others[same]] = heads[same], ratios[same]
    # The least of sum(weight b^2) with sum(multiple b) fixed has b proportional to this.
    pulls = multiples * (norm_weights[leaders] / norm_weights)
    return Twins(leaders, pulls / np.bincount(leaders, pulls * multiples)[leaders])
