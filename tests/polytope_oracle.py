"""The whole solution set by brute force in rationals. It shares nothing with the package.

A vertex is the one solution with its support, so try every independent set of columns.
"""

from fractions import Fraction
from itertools import combinations
from math import inf

from tests.oracle import inner, reduce_rows, sign


class SolutionPolytope:
    """All minimisers of an `Oracle` at one lambda; at 0, the limit from above."""

    def __init__(self, oracle, lam):
        self.oracle, self.coef = oracle, oracle.coef(lam)
        above = lam or ([1, *oracle.breakpoints][-2] / Fraction(2))
        gradient = oracle.gradient(oracle.coef(above))
        self.sides = {j: sign(gradient[j]) for j in oracle.equicorrelation(above)}
        self.columns = [*oracle.free, *self.sides]
        self.independent = self._rank(self.columns) == len(self.columns)
        self.free_basis = [oracle.free[k] for k in self._reduced(oracle.free)[1]]
        self.unbounded = [
            j
            for j in oracle.free
            if self._rank([k for k in oracle.free if k != j]) == len(self.free_basis)
        ]
        self.vertices = sorted(set(self._vertices()), reverse=True)
        self.is_unique = len(self.vertices) == 1 and not self.unbounded
        self.ranges = [
            (-inf, inf) if j in self.unbounded else (min(values), max(values))
            for j, values in enumerate(zip(*self.vertices, strict=True))
        ]

    def _reduced(self, columns):
        rows = [[*(row[j] for j in columns), inner(row, self.coef)] for row in self.oracle.gram]
        return rows, reduce_rows(rows, len(columns))

    def _rank(self, columns):
        return len(self._reduced(columns)[1])

    def _vertices(self):
        size = self._rank(self.columns) - len(self.free_basis)
        for chosen in combinations(self.sides, size):
            columns = [*self.free_basis, *chosen]
            rows, pivots = self._reduced(columns)
            values = {j: row[-1] for j, row in zip(columns, rows, strict=False)}
            if len(pivots) == len(columns) and all(values[j] * self.sides[j] >= 0 for j in chosen):
                yield tuple(Fraction(values.get(j, 0)) for j in range(self.oracle.p))
