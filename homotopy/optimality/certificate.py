"""The certificate z: each variable's correlation with the residual over its own penalty."""

import numpy as np

from homotopy.arithmetic.kernels import Array, Number
from homotopy.engine import EPSILON, Point
from homotopy.problem.model import Features, Problem


def correlations(problem: Problem, point: Point) -> Array:
    """Return lam * z at a point. It is 0 for unpenalised and excluded variables."""
    features, variables = problem.features, point.variables
    penalised = features.penalised
    sides = np.sign(point.marks).astype(int)
    gradients = problem.gradients(variables, point.coefs * features.scales[variables])
    if not features.field.exact:
        gradients = _denoised(problem, point, gradients, sides)
    scaled = features.field.zeros(features.count)
    scaled[penalised] = gradients[penalised] / features.penalties[penalised]
    if not features.field.exact:
        scaled = np.clip(
            scaled, np.where(features.system.two_sided, -point.lam, -np.inf), point.lam
        )
    scaled[variables[sides != 0]] = sides[sides != 0] * point.lam
    return scaled


def _denoised(problem: Problem, point: Point, gradients: Array, sides: Array) -> Array:
    """Far down a path, rounding the coefficients moves the gradient by as much as lambda does."""
    features, variables = problem.features, point.variables
    noise = EPSILON * (np.linalg.norm(problem.response) + abs(point.coefs).sum())
    if point.lam == 0:
        return np.where(
            abs(gradients * features.scales) * features.divisor > 1e5 * noise, gradients, 0
        )
    outside = features.system.eligible.copy()
    outside[variables] = False
    held = (sides != 0) | (features.penalties[variables] == 0)
    if not held.any() or (noise < 1e-7 * point.lam * features.system.bounds[outside]).all():
        return gradients
    variables, scales = variables[held], features.scales[variables[held]]
    misses = gradients[variables] - point.lam * sides[held] * features.penalties[variables]
    hessian = features.hessian(variables, variables) * np.outer(scales, scales)
    step = np.linalg.lstsq(hessian, misses * scales, rcond=None)[0] * scales
    at_rest = problem._replace(response=np.zeros_like(problem.response))
    return np.asarray(gradients + at_rest.gradients(variables, step))


def squared_length(features: Features, coefs: Array) -> Number:
    """Return b'X'WXb / divisor, for a vector of all coefficients in the user's units."""
    support = np.flatnonzero(coefs != 0)
    image = features.combine(support, coefs[support])
    if features.is_gram:
        return image @ (coefs / features.scales)
    return image @ features.weighted(image) / features.divisor
