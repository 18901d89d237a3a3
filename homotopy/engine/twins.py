"""Columns that are copies of each other, up to sign, once each is divided by its bound.

Copies join and leave together and share their weight in fixed proportions, so the tracker follows
one of each family. That spares it a tie, and the least-norm stage a null vector, for each copy.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from homotopy.arithmetic.kernels import Array, kernel
from homotopy.arithmetic.linear import zeros
from homotopy.compiled import runnable, worth_compiling
from homotopy.engine.columns import Columns
from homotopy.engine.design import Design, Form
from homotopy.engine.knots import Knots
from homotopy.engine.rounding.tolerances import EPSILON, LEAST_ENTRY, STRETCH_ROOM, data_tolerance


@dataclass(frozen=True)
class Twins:
    leaders: Array  # for each variable, the one that stands for it
    shares: Array  # its coefficient over the leader's tracked one

    def merged_weights(self, norm_weights: Array) -> Array:
        """Return the norm weights under which each leader counts as its whole family."""
        return np.bincount(self.leaders, norm_weights * self.shares**2, len(self.leaders))

    def expand(self, knots: Knots) -> Knots:
        sizes = np.bincount(self.leaders, minlength=len(self.leaders))
        repeats = np.bincount(knots.variables, minlength=len(sizes))
        count = int((repeats * sizes).sum())
        if count == len(knots.variables):
            return knots
        families = np.append(0, np.cumsum(sizes)), np.argsort(self.leaders, kind="stable")
        entries = np.empty(count, np.int32), np.empty(count), np.empty(count, np.int8)
        expanded = Knots(knots.lams, np.zeros_like(knots.starts), *entries)
        share_out = runnable(_share_out, worth_compiling(count < 20_000))
        share_out(knots[1:5], *families, self.shares, expanded[1:5])
        return expanded


@kernel
def _share_out(tracked: Any, firsts: Array, members: Array, shares: Array, out: Any) -> None:
    """Repeat each entry for all of its family, members[firsts[j] : firsts[j + 1]] for leader j."""
    starts, variables, coefs, marks = tracked
    new_starts, new_variables, new_coefs, new_marks = out
    filled = 0
    for i in range(len(starts) - 1):
        for k in range(starts[i], starts[i + 1]):
            for place in range(firsts[variables[k]], firsts[variables[k] + 1]):
                j = new_variables[filled] = members[place]
                new_coefs[filled] = coefs[k] * shares[j] if coefs[k] else 0.0
                new_marks[filled] = marks[k] if shares[j] > 0 else -marks[k]
                filled += 1
        new_starts[i + 1] = filled


@kernel
def _pair_up(
    products: Array, bounds: Array, eligible: Array, two_sided: Array, heads: Array
) -> int:
    """Point each variable to the first whose product over bound agrees to 36 bits. Count those."""
    keys, size, count = zeros(np.float64, len(bounds)), 16, 0
    for j in range(len(bounds)):
        if bounds[j]:
            keys[j] = (abs(products[j]) if two_sided[j] else products[j]) / bounds[j]
    while size < 2 * len(bounds):
        size *= 2
    bits, table = keys.view(np.int64), zeros(np.int64, size)  # open addressing, from 1
    for j in range(len(bounds)):
        heads[j] = j
        if eligible[j] and bounds[j]:
            bits[j] = (bits[j] + 2**15) >> 16
            place = (bits[j] ^ (bits[j] >> 18) ^ (bits[j] >> 36)) & (size - 1)
            while table[place] and bits[table[place] - 1] != bits[j]:
                place = (place + 1) & (size - 1)
            table[place] = table[place] or j + 1
            heads[j] = table[place] - 1
            count += heads[j] != j
    return count


def find_twins(design: Design, columns: Columns, norm_weights: Array) -> Twins | None:
    """Compare the columns whose products with a probe agree. Return None if all differ."""
    bounds, rows = design.bounds, len(design.ones)
    products, heads = columns.fingerprints(), np.empty(len(bounds), np.int64)
    pair_up = runnable(_pair_up, worth_compiling(rows * len(bounds) <= 20_000))
    if not pair_up(products, bounds, design.eligible, design.two_sided, heads):
        return None
    others = np.flatnonzero(heads != np.arange(len(bounds)))
    heads = heads[others]
    flips = np.where(products[others] * products[heads] < 0, -1, 1)
    ratios = bounds[others] / bounds[heads] * flips
    tolerance = 8 * EPSILON if design.form == Form.GRAM else data_tolerance(rows)
    floors = 2 * LEAST_ENTRY + np.sqrt(rows) * (design.floors[heads] + design.floors[others])
    same = columns.distances(others, heads, ratios, STRETCH_ROOM) <= tolerance * (1 + floors)
    same &= design.two_sided[others] == design.two_sided[heads]
    if not same.any():
        return None
    leaders, multiples = np.arange(len(design.bounds)), np.ones(len(design.bounds))
    leaders[others[same]], multiples[others[same]] = heads[same], ratios[same]
    # The least of sum(weight b^2) with sum(multiple b) fixed has b proportional to this.
    pulls = multiples * (norm_weights[leaders] / norm_weights)
    return Twins(leaders, pulls / np.bincount(leaders, pulls * multiples)[leaders])
