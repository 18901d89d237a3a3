"""Prove that an exact path is optimal and of least norm at every lambda, without the tracker.

Along a segment, coefficients and gradients are affine in lambda, and each condition is convex in
them. So it holds throughout once it holds at both ends, for the signs of the segment's inside.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from homotopy.arithmetic.elimination import null_space
from homotopy.arithmetic.kernels import Array
from homotopy.arithmetic.matrices import ZERO, product
from homotopy.optimality.verification import (
    NO_BEND,
    NOT_SHORTEST,
    Fault,
    Verification,
    required_sides,
    shape_fault,
)
from homotopy.problem.model import Problem


def prove_path(problem: Problem, lams: Array, variables: Array, coefs: Array) -> Verification:
    """Check the path on which `variables` have these coefficients, and all others are zero."""
    export = problem.features.field.export
    shape = shape_fault(problem, lams, variables, coefs)
    if shape:
        return Verification(False, export(np.inf), problem=shape)
    claim = Claim(problem, lams, variables, coefs)
    fault = (
        max(claim.optimality_faults(), key=lambda fault: fault.miss, default=None)
        or next(claim.norm_faults(), None)
        or next(claim.needless_breakpoints(), None)
    )
    if fault is None:
        return Verification(True, export(0))
    worst = export(np.inf if fault.miss is None else fault.miss)
    return Verification(False, worst, export(lams[fault.point]), fault.variable, fault.problem)


@dataclass(frozen=True, eq=False)
class Claim:
    """A path, and the ways in which it could be wrong."""

    problem: Problem
    lams: Array
    variables: Array
    coefs: Array

    def _hessian_rows(self, variables: Array) -> Array:
        features = self.problem.features
        stored = features.columns.stored
        rows = stored[variables]
        if not features.is_gram:
            rows = product(features.weighted(rows), stored.T) / features.divisor
        rows[np.arange(len(variables)), variables] += features.ridges[variables]
        return np.asarray(rows)

    @cached_property
    def gradients(self) -> Array:
        """Minus the gradient of the smooth part, with a row for each breakpoint."""
        features, response = self.problem.features, self.problem.response
        at_zero = response if features.is_gram else features.correlate(response)
        return np.asarray(at_zero - product(self.coefs, self._hessian_rows(self.variables)))

    @cached_property
    def limits(self) -> Array:
        return np.outer(self.lams, self.problem.features.penalties)

    @cached_property
    def unpenalised(self) -> Array:
        features = self.problem.features
        return np.asarray(features.system.eligible & (features.penalties == 0))

    def optimality_faults(self) -> Iterator[Fault]:
        system, gradients, limits = self.problem.features.system, self.gradients, self.limits
        floored = system.eligible & (system.two_sided | self.unpenalised)
        for side, watched in ((1, np.flatnonzero(system.eligible)), (-1, np.flatnonzero(floored))):
            for point, k in np.argwhere(side * gradients[:, watched] > limits[:, watched]):
                miss = side * gradients[point, watched[k]] - limits[point, watched[k]]
                yield Fault("a correlation exceeds its bound", point, int(watched[k]), miss)
        penalised = ~self.unpenalised[self.variables]
        own = self.variables[penalised]
        sides = required_sides(self.problem, self.coefs[:, penalised], gradients[:, own])
        segments, places = np.nonzero(sides)
        held, signs = own[places], sides[segments, places].astype(object)
        for points in (segments, segments + 1):
            wanted, found = limits[points, held], signs * gradients[points, held]
            for k in np.flatnonzero(wanted != found):
                what = "a correlation is off the bound that its coefficient's sign needs"
                yield Fault(what, points[k], int(held[k]), wanted[k] - found[k])

    @cached_property
    def sides(self) -> Array:
        """At each breakpoint, the certificate of the variables in E, and 0 for the others."""
        system = self.problem.features.system
        sides = np.zeros(self.gradients.shape, int)
        watched = np.flatnonzero(system.eligible & ~self.unpenalised)
        rows = np.ix_(np.flatnonzero(self.lams != 0), watched)
        gradients, limits = self.gradients[rows], self.limits[rows]
        sides[rows] = (gradients == limits).astype(int)
        sides[rows] -= (-gradients == limits) & system.two_sided[watched]
        return sides

    def norm_faults(self) -> Iterator[Fault]:
        """Look for a shorter solution, or for LAR and stagewise a shorter equivalent step."""
        features = self.problem.features
        bounded = np.flatnonzero(self.unpenalised | self.sides.any(axis=0))
        hessian = self._hessian_rows(bounded)[:, bounded]
        if not null_space(hessian).size:
            return
        coefs = features.field.zeros(self.gradients.shape)
        coefs[:, self.variables] = self.coefs
        for point, sides, vectors in self._faces(coefs):
            places = np.flatnonzero((self.unpenalised | (sides != 0))[bounded])
            null, face = null_space(hessian[np.ix_(places, places)]), bounded[places]
            if not null.size:
                continue
            signed = sides[face] * (features.options.method != "lar")
            held = (signed != 0) & (vectors[:, face] == 0).all(axis=0)
            # With multipliers m >= 0 for the coefficients held at zero, N (w b - s m) must vanish.
            cone = null[:, held] * signed[held].astype(object)
            pulls = vectors[:, face] * features.system.norm_weights[face]
            if not all(_in_cone(cone, null @ pull) for pull in pulls):
                yield Fault(NOT_SHORTEST, point)

    def _faces(self, coefs: Array) -> Iterator[tuple[int, Array, Array]]:
        """Yield each stretch's first point and certificate on E, with the vectors to test there."""
        lasso, sides = self.problem.features.options.method == "lasso", self.sides
        yield 0, sides[0] * 0, coefs[:1]
        for point, lam in enumerate(self.lams):
            if lasso and lam != 0:
                yield point, sides[point], coefs[point : point + 1]
            if point + 1 < len(self.lams):
                ends, below = coefs[point : point + 2], point + 1
                if self.lams[below] == 0:
                    stays = self.gradients[below] == 0
                else:
                    stays = sides[point] == sides[below]
                yield point, sides[point] * stays, ends if lasso else ends[1:] - ends[:1]

    def needless_breakpoints(self) -> Iterator[Fault]:
        """Look for a breakpoint at which no coefficient changes its slope."""
        lams, coefs = self.lams, self.coefs
        for point in range(len(lams) - 1):
            above, here, below = coefs[max(point - 1, 0)], coefs[point], coefs[point + 1]
            rise = lams[point - 1] - lams[point] if point else 1
            fall = lams[point] - lams[point + 1]
            # A coefficient that is zero here settles it at once, at almost any breakpoint.
            order = np.argsort(here != 0, kind="stable")
            if all((above[j] - here[j]) * fall == (here[j] - below[j]) * rise for j in order):
                yield Fault(NO_BEND, point)


def _in_cone(generators: Array, target: Array) -> Any:
    """Whether generators @ m = target for some m >= 0. The least-index rule cannot cycle."""
    rows, basis = np.column_stack([generators, target]), []
    for row in range(len(rows)):
        basis.append(int(np.argmax(rows[row] != 0)))
        if basis[row] == generators.shape[1] and rows[row, -1] != 0:
            return False
        if rows[row, basis[row]] != 0:
            _eliminate(rows, row, basis[row])
    while True:
        negative = np.flatnonzero(rows[:, -1] < 0)
        if not len(negative):
            return True
        row = min(negative.tolist(), key=basis.__getitem__)
        raising = np.flatnonzero(rows[row, :-1] < 0)
        if not len(raising):
            return False
        basis[row] = int(raising[0])
        _eliminate(rows, row, basis[row])


def _eliminate(rows: Array, row: int, column: int) -> None:
    """Nearly all columns are basic, and so zero in the pivot's row. Only the others change."""
    changed, touched = np.flatnonzero(rows[row] != 0), np.flatnonzero(rows[:, column] != 0)
    unit = rows[row, changed] / (rows[row, column] + ZERO)
    rows[np.ix_(touched, changed)] -= np.outer(rows[touched, column], unit)
    rows[row, changed] = unit
