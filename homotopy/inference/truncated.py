"""Tests and intervals for the means of normal variables that are known to lie in some intervals."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.arithmetic.normal import fill_tests
from homotopy.compiled import runnable, worth_compiling

_FAR = 1e150  # as good as infinite, but its square does not overflow
_FEW_PIECES = 2000  # which are interpreted sooner than compiled code is loaded


class Truncated(NamedTuple):
    """Variables of variance 1, whose places are measured from their observed values."""

    pieces: Array  # intervals in rows. Each variable has 0 inside one
    owners: Array  # the variable of each piece, rising from 0
    scores: Array  # the observed values, less the means that are tested

    def upper_tails(self) -> Array:
        return _probability(self._table([])[:, 0])

    def tests(self, level: float) -> tuple[Array, Array]:
        """Return two-sided p-values, and the finite ends of equal-tailed intervals in rows."""
        odds = math.log((1 + level) / (1 - level))
        table = self._table([-odds, odds])
        return 2 * _probability(-abs(table[:, 0])), -table[:, 1:]

    def _table(self, odds: list[float]) -> Array:
        firsts = self.owners.searchsorted(np.arange(len(self.scores) + 1))
        pieces = np.ascontiguousarray(np.clip(self.pieces, -_FAR, _FAR), float)
        scores = np.clip(np.array(self.scores, float), -_FAR, _FAR)
        table = np.empty((len(scores), 1 + len(odds)))
        fill = runnable(fill_tests, worth_compiling(len(pieces) < _FEW_PIECES))
        fill(pieces, firsts, scores, np.array(odds, float), table)
        return table


def normal_quantile(level: float) -> float:
    """Return the z for which -z < Z < z has this probability."""
    return -NormalDist().inv_cdf((1 - level) / 2)


def _probability(log_odds: Array) -> Array:
    return np.asarray(np.exp(-np.logaddexp(0, -log_odds)))
