"""Read the arguments that the functions of this package share."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from homotopy.arithmetic.fields import Field
from homotopy.arithmetic.kernels import Array, Number
from homotopy.compute import follow
from homotopy.problem.containers import Table
from homotopy.problem.gram import Gram
from homotopy.problem.inputs import Inputs, read_inputs
from homotopy.problem.model import Features, Responses
from homotopy.problem.options import Options, read_options
from homotopy.problem.prepare import build, read_in
from homotopy.results.solution import Solution

# The theory is about the lasso, and each function decides how much of the path it needs.
FIXED = ("method", "lambda_min", "max_active")


def options_without(given: Mapping[str, Any], function: str, *unwanted: str) -> Options:
    """Read options, and refuse those that have no meaning for a function."""
    options = read_options(given)
    for name in unwanted:
        value, default = getattr(options, name), Options._field_defaults[name]
        if value is not None and (default is None or np.any(value != default)):
            raise ValueError(f"The option {name} has no meaning for {function}. Leave it out.")
    return options


def read_design(X: Any, options: Options) -> Inputs:
    """Read X or a `Gram`, without any response that it has."""
    return read_inputs(X, None, options)._replace(responses=None)


def read_truth(inputs: Inputs, beta: Any, *extra: Any) -> tuple[Features, Array]:
    """Return a design, and true coefficients in its arithmetic."""
    table = inputs.labels.per_variable(beta, "beta", 0)
    features = build(inputs, [table, *extra])[0]
    return features, read_in(features.field, table)


def read_number(field: Field, value: Any, name: str, *, zero: bool = False) -> Number:
    """Read a finite number that is positive, or if `zero` at least 0."""
    number = field.number(value, name)
    if number < 0 or (number == 0 and not zero) or (not field.exact and math.isinf(number)):
        least = "not negative" if zero else "above 0"
        raise ValueError(f"{name} must be finite and {least}, but it is {value}.")
    return number


def noiseless_response(features: Features, beta: Array) -> Table:
    """Return X beta, less its mean if there is an intercept; for a `Gram`, xtx beta."""
    support = np.flatnonzero(beta != 0)
    response = features.combine(support, beta[support])
    return Table("y", response / features.scales if features.is_gram else response)


def solve_at(features: Features, responses: Responses, lam: Number) -> Solution:
    """Follow a path only as far as one lambda."""
    path = follow(replace(features, goal=features.goal._replace(end=lam)), responses)
    return path._solution(lam)


def with_gram(X: Any, y: Any, **later: Any) -> tuple[Any, ...]:
    """Return y and the arguments after it, which move up a place if a `Gram` came without y."""
    values = [y, *later.values()]
    if isinstance(X, Gram) and y is not None and any(value is None for value in values):
        values.insert(0, values.pop([value is None for value in values].index(True)))
    for name, value in zip(later, values[1:], strict=True):
        if value is None:
            raise TypeError(f"The argument {name} is missing. Pass X, y, {', '.join(later)}.")
    return tuple(values)
