"""Cp, AIC and BIC, and the noise variance that they need."""

import math
import warnings
from typing import Any, NamedTuple

import numpy as np

from homotopy.arithmetic.fields import functions_for
from homotopy.arithmetic.kernels import Array, Number
from homotopy.display.text import number_text
from homotopy.engine import EPSILON, Knots, data_tolerance
from homotopy.optimality.criteria import UnknownVarianceError
from homotopy.optimality.verification import column_norms
from homotopy.problem.model import Features, Problem
from homotopy.problem.options import require_choice
from homotopy.problem.penalties import read_nonnegative
from homotopy.regression.freedom import freedom_along
from homotopy.regression.least_squares import fitted_variables, least_squares
from homotopy.regression.parabolas import Parabolas

CRITERIA = ("cp", "aic", "bic")
_SAME_SCORE = 1e-12  # integer data give true ties, which rounding must not decide


class Criterion(NamedTuple):
    """RSS / sigma2 + price * df + constant. The last two are as users see numbers."""

    features: Features
    sigma2: Number
    price: Any
    constant: Any

    @staticmethod
    def read(problem: Problem, name: str, sigma2: Any) -> Criterion:
        features, field = problem.features, problem.features.field
        require_choice("criterion", name, CRITERIA)
        features.require_sums("Selection by Cp, AIC or BIC")
        variance = noise_variance(problem) if sigma2 is None else _read_variance(features, sigma2)
        n, maths = field.export(features.total_weight), functions_for(field)
        if name == "bic" and n <= 1 and (row_weights(features) != 0).sum() > 1:
            raise ValueError(
                f"BIC needs n > 1, but n = {n}. n is the number of rows, or the sum of "
                "sample_weight: rescale the weights so that they count observations."
            )
        constant = -n if name == "cp" else n * maths.log(2 * maths.pi * field.export(variance))
        return Criterion(features, variance, maths.log(n) if name == "bic" else 2, constant)

    def scores(self, squares: Array, freedoms: Array) -> Array:
        """Return the criterion less its constant."""
        export = self.features.field.export_array
        return np.asarray(export(squares / self.sigma2) + export(freedoms) * self.price)


def _read_variance(features: Features, sigma2: Any) -> Number:
    variance = read_nonnegative(features.field, sigma2, "sigma2")
    if variance == 0:
        raise ValueError("sigma2 must be positive. With no noise at all, use path.at(0).")
    return variance


def residual_squares(problem: Problem, lams: Array, used: Array, coefs: Array) -> Parabolas:
    """Return the weighted residual sum of squares along a path."""
    weights = row_weights(problem.features)
    return Parabolas.through(lams, lambda run: problem.residuals(used, coefs[run]), weights)


def row_weights(features: Features) -> Array:
    ones = features.field.zeros(features.columns.stored.shape[1]) + 1
    return features.weighted(ones)


def residual_noise(problem: Problem, variables: Array, coefs: Array) -> Number:
    """Return the norm up to which the residual of a fit is nothing but rounding."""
    features = problem.features
    if features.field.exact:
        return 0
    rows, root = len(problem.response), math.sqrt(features.total_weight)
    size = problem.response_norm + abs(coefs) @ column_norms(features)[variables]
    means = abs(problem.offset) + abs(coefs) @ abs(features.offsets[variables])
    return 8 * data_tolerance(rows) * size + 2 * EPSILON * root * means


def noise_variance(problem: Problem, variables: Array | None = None) -> Number:
    """Return RSS / (n - df) for least squares on these variables, by default all."""
    features = problem.features
    variables = np.flatnonzero(features.system.eligible) if variables is None else variables
    n = features.total_weight
    if len(variables) >= n:
        reason = f"there are {len(variables)} variables and only n = {float(n):g} observations"
        raise UnknownVarianceError.because(reason)
    coefs, rank = least_squares(problem, variables)
    residual = problem.residuals(variables, coefs)
    squares = residual @ features.weighted(residual)
    spare = n - rank - int(features.options.fit_intercept)
    if spare <= 0 or squares <= residual_noise(problem, variables, coefs) ** 2:
        raise UnknownVarianceError.because("least squares fits exactly, or has n parameters")
    return squares / spare


def scaled_lasso_variance(problem: Problem, knots: Knots, squares: Parabolas) -> float:
    """Estimate the noise variance from a float path, whatever n and p are. It is never 0.

    Follow the path until lambda is down to sqrt(2 log p) standard deviations of a typical
    correlation with noise as large as the residual. Then refit, to undo the shrinkage.
    """
    features, sums = problem.features, squares.heights(knots.lams)
    n, penalised = features.total_weight, features.penalised
    sizes = column_norms(features)[penalised] / features.system.bounds[penalised]
    sizes *= features.scales[penalised]
    spread = math.sqrt(2 * math.log(max(len(sizes), 2)) * (sizes @ sizes) / max(len(sizes), 1))
    reached = np.append(knots.lams[:-1] <= spread * np.sqrt(sums[:-1] / n), True)
    place = int(np.argmax(reached))
    try:
        return float(noise_variance(problem, fitted_variables(features, knots.point(place))))
    except UnknownVarianceError:
        return float(max(sums[place], EPSILON * sums[0]) / n) or 1.0


def best_lambda(
    problem: Problem, knots: Knots, squares: Parabolas, criterion: Criterion, count: str
) -> Number:
    """Return the lambda at which a criterion is least; of several, the largest.

    The support at a breakpoint is no larger than on the segments beside it, and RSS falls with
    lambda, so a breakpoint is best. Only a ridge can make RSS turn inside a segment.
    """
    lams, freedoms = knots.lams, freedom_along(problem, knots, count)
    if problem.features.system.ridge.any():
        troughs = squares.troughs()[0]
        inner = np.flatnonzero((troughs[1:] > lams[1:]) & (troughs[1:] < lams[:-1])) + 1
        inner = inner[squares.curvatures[inner] != 0]
        if len(inner):
            lams = np.insert(lams, inner, troughs[inner])
            freedoms = np.insert(freedoms, inner, freedom_along(problem, knots, "active")[inner])
    scores = criterion.scores(squares.heights(lams), freedoms)
    slack = 0 if problem.features.field.exact else _SAME_SCORE * scores.min()
    return lams[np.argmax(scores <= scores.min() + slack)]


def warn_of_early_end(measure: str, lam: Any) -> None:
    warnings.warn(
        f"{measure} is least at lambda = {number_text(lam)}, where the path was stopped early, so "
        "it may be lower further on. Use a smaller lambda_min or a larger max_active.",
        stacklevel=3,
    )
