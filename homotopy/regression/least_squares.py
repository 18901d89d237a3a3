"""Least squares on some of the variables: the problem in which those are free and the rest absent.

The tracker solves it, so it has the same notion of dependence as a path, the same precision and
the same least norm.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.engine import Columns, Goal, Point, System, Task, first_route, solve
from homotopy.errors import PrecisionError
from homotopy.problem.model import Features, Problem


class LeastSquares(NamedTuple):
    coefs: Array  # of the given variables, in the user's units
    rank: int  # of their columns, after any centring


def fitted_variables(features: Features, point: Point) -> Array:
    """Return the support and the unpenalised variables, which are fitted even where they are 0."""
    fitted = np.zeros(features.count, bool)
    fitted[point.variables[point.coefs != 0]] = fitted[features.unpenalised] = True
    return np.flatnonzero(fitted)


def least_squares(problem: Problem, variables: Array) -> LeastSquares:
    """Fit eligible variables with no penalty, no ridge and no constraint on signs."""
    features = problem.features
    coefs = features.field.zeros(len(variables))
    if not len(variables):
        return LeastSquares(coefs, 0)
    system, goal = _freed(features.system, variables), Goal(end=coefs[0])
    response = _traced_response(problem, variables)[None]
    [result] = solve(first_route(system, goal), Task(response, np.zeros(1)), goal)
    if result.failed:
        raise PrecisionError(
            f"No affordable precision resolves least squares on these {len(variables)} variables: "
            "their columns are too nearly dependent. Drop some of them, or use exact=True."
        )
    point = result.knots.point(0)
    coefs[point.variables] = point.coefs
    rank = len(variables) - len(result.knots.null_vectors)
    return LeastSquares(coefs * features.scales[variables], rank)


def _freed(system: System, variables: Array) -> System:
    zeros = system.bounds[variables] * 0
    return replace(restricted(system, variables), bounds=zeros, ridge=zeros)


def restricted(system: System, variables: Array) -> System:
    """Return the system in which only these variables exist."""
    columns = system.columns.restricted(variables)
    if system.is_gram:
        columns = Columns(np.ascontiguousarray(columns.stored[:, variables]))
    return replace(
        system,
        columns=columns,
        bounds=system.bounds[variables],
        eligible=system.eligible[variables],
        two_sided=system.two_sided[variables],
        ridge=system.ridge[variables],
        floors=system.floors[variables],
        norm_weights=system.norm_weights[variables],
    )


def _traced_response(problem: Problem, variables: Array) -> Array:
    features, response = problem.features, problem.response
    if features.is_gram:
        return np.asarray(response[variables])
    if features.system.is_gram:
        return features.columns.restricted(variables).correlate(features.weighted(response))
    return np.asarray(response * (1 if features.weights is None else np.sqrt(features.weights)))
