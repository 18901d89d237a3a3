"""The solution at one lambda."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.display.text import solution_text
from homotopy.engine.knots import Point
from homotopy.engine.log import OFF
from homotopy.optimality.certificate import correlations
from homotopy.problem.model import Problem


def sorted_tuple(variables: Array) -> tuple[int, ...]:
    return tuple(np.sort(variables).tolist())


def user_coefs(problem: Problem, point: Point) -> Array:
    """Return all coefficients at a point, in the user's units and the problem's number field."""
    coefs = problem.features.field.zeros(problem.features.count)
    coefs[point.variables] = point.coefs * problem.features.scales[point.variables]
    return coefs


@dataclass(frozen=True, eq=False, repr=False)
class Solution:
    """The least-norm minimiser at one lambda. Get one from `Path.at`.

    >>> from homotopy import compute_path
    >>> solution = compute_path([[1, 1], [1, 1]], [3, 3]).at(1)
    >>> solution.coef, solution.objective, solution.equicorrelation
    (array([1.25, 1.25]), 2.75, (0, 1))
    """

    _problem: Problem
    _point: Point
    _above: Point | None = None  # at lambda = 0, the breakpoint before, for limits from above

    @property
    def lam(self) -> Any:
        """The penalty level."""
        return self._problem.features.field.export(self._point.lam)

    @property
    def names(self) -> tuple[str, ...]:
        """The names of all variables."""
        return self._problem.features.labels.names

    @cached_property
    def _own_coefs(self) -> Array:
        return np.asarray(self._point.coefs * self._problem.features.scales[self._point.variables])

    @cached_property
    def coef(self) -> Array:
        """The coefficients, in the units of the data."""
        return self._problem.features.field.export_array(user_coefs(self._problem, self._point))

    @property
    def intercept(self) -> Any:
        """The intercept, which is 0 unless one was fitted."""
        intercept = self._problem.intercepts(self._point.variables, self._own_coefs)
        return self._problem.features.field.export(intercept)

    @cached_property
    def _residual(self) -> Array:
        return self._problem.residuals(self._point.variables, self._own_coefs)

    @cached_property
    def fit(self) -> Array:
        """The fitted values, with the intercept. All minimisers share them."""
        problem = self._problem
        problem.features.require_rows("fit")
        fit = problem.features.combine(self._point.variables, self._own_coefs) + problem.offset
        return problem.features.field.export_array(fit)

    @cached_property
    def residual(self) -> Array:
        """y - fit."""
        self._problem.features.require_rows("residual")
        return self._problem.features.field.export_array(self._residual)

    @cached_property
    def objective(self) -> Any:
        """The least value of the loss plus the penalty."""
        features, point, coefs = self._problem.features, self._point, self._own_coefs
        if features.is_gram:
            loss = -((self._problem.response + self._residual)[point.variables] * point.coefs).sum()
        else:
            loss = self._residual @ features.weighted(self._residual) / features.divisor
        smooth = loss + (features.ridges[point.variables] * coefs * coefs).sum() + point.lam * 0
        penalty = (features.penalties[point.variables] * abs(coefs)).sum()
        return features.field.export(smooth / 2 + (point.lam * penalty if penalty != 0 else 0))

    @cached_property
    def certificate(self) -> Array:
        """z: each variable's correlation with the residual, over lambda times its penalty factor.

        It is 0 for unpenalised and excluded variables. At lambda = 0 it is the limit from above.
        """
        field, point = self._problem.features.field, self._point
        if point.lam != 0:
            return field.export_array(correlations(self._problem, point) / point.lam)
        certificate = field.zeros(len(self.names))
        if self._above is not None:
            certificate = correlations(self._problem, self._above) / self._above.lam
        if not self._problem.features.system.two_sided:
            certificate[correlations(self._problem, point) < 0] = -math.inf
        return field.export_array(certificate)

    @cached_property
    def support(self) -> tuple[int, ...]:
        """The indices of the nonzero coefficients."""
        return sorted_tuple(self._point.variables[self._point.coefs != 0])

    @cached_property
    def equicorrelation(self) -> tuple[int, ...]:
        """E: the indices at which the certificate is +1 or -1."""
        return sorted_tuple(self._point.variables[self._point.marks != OFF])

    @property
    def support_names(self) -> tuple[str, ...]:
        """The names of the variables in `support`."""
        return self._problem.features.labels.names_of(self.support)

    @property
    def equicorrelation_names(self) -> tuple[str, ...]:
        """The names of the variables in `equicorrelation`."""
        return self._problem.features.labels.names_of(self.equicorrelation)

    def __repr__(self) -> str:
        coefs = [self.coef[j] for j in self.support]
        return solution_text(self._problem.features.options, self.lam, self.support_names, coefs)
