"""Turn the options into the engine's bounds and goal, in any number field."""

import math
from typing import Any

import numpy as np

from homotopy.arithmetic.fields import Field
from homotopy.arithmetic.kernels import Array, Number
from homotopy.engine import METHODS, UNLIMITED, Columns, Goal, System
from homotopy.problem.containers import Table, require_nonnegative
from homotopy.problem.inputs import Inputs
from homotopy.problem.options import Options, free_signs


def read_nonnegative(field: Field, value: Any, name: str) -> Number:
    if value == math.inf:
        raise ValueError(f"{name} must be finite.")
    number = field.number(value, name)
    if number < 0:
        raise ValueError(f"{name} must not be negative, but it is {value}.")
    return number


def require_weights(table: Table, weights: Array) -> None:
    require_nonnegative(table, weights)
    if not (weights != 0).any():
        raise ValueError("sample_weight is zero for every row. Give some row a positive weight.")


def excluded_by(factors: Table) -> Array:
    """Return where the penalty factor is infinite."""
    return np.asarray(factors.values == math.inf, bool)


def gram_ridges(options: Options, field: Field, diagonal: Array) -> Array:
    """Return what the ridge adds to the diagonal of a `Gram`."""
    squares = diagonal if options.standardize else field.zeros(len(diagonal)) + 1
    return np.asarray(squares * read_nonnegative(field, options.ridge, "ridge"))


def goal_of(options: Options, field: Field) -> Goal:
    return Goal(
        rules=METHODS[options.method],
        end=read_nonnegative(field, options.lambda_min, "lambda_min"),
        max_active=UNLIMITED
        if options.max_active is None
        else min(int(options.max_active), UNLIMITED),
        max_breakpoints=min(int(options.max_breakpoints), UNLIMITED),
        max_bytes=int(min(options.max_memory, UNLIMITED)),
    )


def system_of(
    inputs: Inputs,
    field: Field,
    columns: Columns,
    is_gram: bool,
    *,
    units: Array,
    divisor: Number,
    factors: Array | None,
    nonzero: Array,
    floors: Array,
) -> System:
    """Set the penalties. They apply to `units` times the engine's coefficients.

    `factors` has 1 in place of inf, and `nonzero` says which columns are not zero.
    """
    ridge, bounds, eligible = inputs.options.ridge, units * divisor, nonzero
    if inputs.factors is not None and factors is not None:
        require_nonnegative(inputs.factors, factors)
        bounds, eligible = bounds * factors, nonzero & ~excluded_by(inputs.factors)
    squares = units * units
    ridges = squares * (read_nonnegative(field, ridge, "ridge") * divisor)
    two_sided = free_signs(inputs.options, len(bounds))
    return System(columns, is_gram, bounds, eligible, two_sided, ridges, floors, squares)
