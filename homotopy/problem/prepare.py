"""From a call's arguments to `Features` and `Responses`, in the arithmetic that they ask for.

`extra` holds a call's further numbers, such as a lambda or a `Table` of coefficients. They have a
say in the choice of arithmetic; read them afterwards with `Features.field` or `read_in`.
"""

from collections.abc import Iterable, Iterator
from copy import copy
from importlib import import_module
from typing import Any

import numpy as np

from homotopy.arithmetic.fields import Field
from homotopy.arithmetic.kernels import Array
from homotopy.problem.containers import Table
from homotopy.problem.entries import is_exact_number
from homotopy.problem.floating import float_features, float_responses
from homotopy.problem.gram import Gram
from homotopy.problem.inputs import Inputs, read_inputs, with_direction
from homotopy.problem.model import Features, Problem, Responses
from homotopy.problem.options import Options
lazy from homotopy.arithmetic.exact import ExactField
lazy from homotopy.problem.exact import build_exact, read_numbers


def require_exact_extra(what: str = "Exact arithmetic") -> None:
    for module, package in (("sympy", "sympy"), ("flint", "python-flint")):
        try:
            import_module(module)
        except ImportError as error:
            raise ImportError(
                f"{what} needs {package}. Install it with: pip install 'lasso-homotopy[exact]'"
            ) from error


def _exact_numbers(inputs: Inputs, extra: Iterable[Any]) -> Iterator[Any]:
    tables = inputs.matrix, inputs.responses, inputs.weights, inputs.factors
    for part in (*tables, inputs.options.ridge, inputs.options.lambda_min, *extra):
        if isinstance(part, Table):
            if part.values.dtype == object:
                yield from filter(is_exact_number, part.values.flat)
        elif part is not None and is_exact_number(part):
            yield part


def wants_exact(inputs: Inputs, extra: Iterable[Any] = ()) -> bool:
    if inputs.options.exact is not None:
        return bool(inputs.options.exact)
    return next(_exact_numbers(inputs, extra), None) is not None


def symbols_in(inputs: Inputs, extra: Iterable[Any] = ()) -> set[Any]:
    """Return the sympy symbols on which the inputs depend."""
    return {
        s for value in _exact_numbers(inputs, extra) for s in getattr(value, "free_symbols", ())
    }


def build(
    inputs: Inputs, extra: Iterable[Any] = (), field: Any = None
) -> tuple[Features, Responses | None]:
    """Build a problem, in the given exact field or else in the arithmetic that it asks for."""
    if field is None and not wants_exact(inputs, extra):
        features, table = float_features(inputs), inputs.responses
        if table is None:
            return features, None
        return features, float_responses(features, table, inputs.stand_ins)
    if inputs.stand_ins is not None:
        raise ValueError(
            "Exact arithmetic needs exact sums, and those of Gram.of or of a Dask collection are "
            "floats. Pass exact=False, X and y in memory, or Gram(xtx, xty) with exact entries."
        )
    require_exact_extra()
    return build_exact(inputs, field or ExactField(strict=not inputs.options.exact))


def build_problem(
    inputs: Inputs, extra: Iterable[Any] = (), field: Any = None
) -> tuple[Features, Responses]:
    """`build`, for a call that needs a response."""
    require_response(inputs)
    features, responses = build(inputs, extra, field)
    assert responses is not None
    return features, responses


def read_in(field: Field, table: Table) -> Array:
    """Return a table's entries as finite numbers of a problem's field."""
    if not field.exact:
        return table.floats()
    scratch: Any = copy(field)
    return np.asarray(read_numbers(table, scratch))


def prepare(
    X: Any, y: Any, options: Options, several: bool = False, extra: Iterable[Any] = ()
) -> tuple[Features, Responses]:
    """Read a design with its response, or if `several` with a matrix of them."""
    return build_problem(read_inputs(X, y, options, several), extra)


def prepare_line(
    X: Any, y: Any, direction: Any, options: Options, extra: Iterable[Any]
) -> tuple[Features, Responses, Responses]:
    """Read a design with its response, and a direction in which that can move."""
    inputs = read_inputs(X, y, options)
    require_response(inputs)
    moved = with_direction(inputs, X, direction)
    features, responses = build_problem(inputs, [*extra, moved.responses])
    assert moved.responses is not None
    if not (features.is_gram or features.field.exact):
        return features, responses, float_responses(features, moved.responses)
    try:
        moved = moved._replace(options=options._replace(exact=features.field.exact))
        moves = build_problem(moved, field=features.field if features.field.exact else None)[1]
    except ValueError as error:
        raise ValueError(f"With direction in place of the response: {error}") from None
    return features, responses, moves


def require_response(inputs: Inputs) -> None:
    if inputs.responses is None:
        missing = "Gram(xtx, xty)" if inputs.is_gram else "X and y, or a Gram"
        raise TypeError(f"The response is missing. Pass {missing}.")


def require_least_squares(problem: Problem, variables: Array) -> None:
    """Refuse to drop the ridge of a `Gram` if these variables have no minimum without it."""
    features = problem.features
    if not (features.is_gram and features.system.ridge.any() and len(variables)):
        return
    xtx, xty = features.columns.stored[np.ix_(variables, variables)], problem.response[variables]
    export = features.field.export_array
    options = Options(exact=features.field.exact, max_active=0)
    try:
        prepare(Gram(export(xtx), export(xty)), None, options)
    except ValueError as error:
        raise ValueError(
            f"Least squares on these {len(variables)} variables has no minimum: xtx and xty have "
            "one only with the ridge. Use the penalised coefficients, or fewer variables."
        ) from error
