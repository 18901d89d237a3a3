"""Build a problem in exact arithmetic. Nothing is rescaled, so rational data stay rational."""

from dataclasses import replace

import numpy as np
from flint import fmpq

from homotopy.arithmetic.algebraic import DegreeError, UnsupportedNumberError
from homotopy.arithmetic.exact import ExactField, refuse_degree
from homotopy.arithmetic.kernels import Array
from homotopy.arithmetic.matrices import is_plainly_definite, product
from homotopy.engine.columns import Columns
from homotopy.problem.containers import Table
from homotopy.problem.gram import refuse_indefinite, refuse_out_of_range, require_symmetric
from homotopy.problem.inputs import Inputs
from homotopy.problem.model import Features, Responses
from homotopy.problem.penalties import excluded_by, goal_of, require_weights, system_of

MOST_VARIABLES = 1000
MOST_ENTRIES = 1_000_000
LARGEST_RANK = 300


def build_exact(inputs: Inputs, field: ExactField) -> tuple[Features, Responses | None]:
    _require_small(inputs)
    matrix = read_numbers(inputs.matrix, field)
    responses = None
    if inputs.responses is not None:
        responses = read_numbers(inputs.responses, field).reshape(len(matrix), -1).T
    if inputs.is_gram:
        require_symmetric(inputs.matrix, matrix != matrix.T)
        if field.ordered:
            _require_solvable(matrix, responses)
    features = _features(inputs, field, matrix.T)
    return features, None if responses is None else _responses(features, responses)


def _require_small(inputs: Inputs) -> None:
    (rows, count), stop = inputs.matrix.values.shape, inputs.options.max_active
    rank = min(count if inputs.options.ridge != 0 else rows, count, count if stop is None else stop)
    if count > MOST_VARIABLES or rows * count > MOST_ENTRIES or rank > LARGEST_RANK:
        raise ValueError(
            f"{inputs.matrix.name} is {rows} x {count}, too large for exact mode, which takes up "
            f"to {MOST_VARIABLES:,} variables, {MOST_ENTRIES:,} entries and {LARGEST_RANK} active "
            "variables. Pass exact=False, a part of the data, or max_active."
        )


def read_numbers(table: Table, field: ExactField) -> Array:
    """Return a table's entries as numbers of the field, which grows to hold them."""
    values = table.values.toarray() if table.sparse else table.values
    if values.dtype.kind in "iu":
        return np.fromiter(map(fmpq, values.ravel().tolist()), object).reshape(values.shape)
    numbers = np.empty(values.shape, object)
    for position, value in np.ndenumerate(values):
        try:
            numbers[position] = field.admit(value)
        except UnsupportedNumberError as error:
            raise ValueError(table.refuse(position, *error.args)) from None
        except DegreeError:
            raise refuse_degree(table.name) from None
        except TypeError:
            what = f"a {type(value).__name__} value"
            raise TypeError(table.refuse(position, what, "Pass real numbers.")) from None
    return numbers


def _require_solvable(xtx: Array, responses: Array | None) -> None:
    """Refuse an indefinite matrix, or a right side outside its range, by symmetric elimination."""
    if is_plainly_definite(xtx):
        return
    count = len(xtx)
    rows = xtx.copy() if responses is None else np.hstack([xtx, responses.T])
    for j in range(count):
        row = rows[j, j:]
        if row[0] > 0:
            for i in np.flatnonzero(row[: count - j] != 0)[1:]:
                rows[j + i, j + i :] -= row[i:] * (row[i] / row[0])
        elif (row[: count - j] != 0).any():
            raise refuse_indefinite(j)
    for j in range(count):
        if rows[j, j] == 0 and (rows[j, count:] != 0).any():
            raise refuse_out_of_range(j)


def _features(inputs: Inputs, field: ExactField, columns: Array) -> Features:
    options, (count, rows), weights = inputs.options, columns.shape, None
    if inputs.weights is not None:
        weights = read_numbers(inputs.weights, field)
        require_weights(inputs.weights, weights)
    total = fmpq(rows) if weights is None else weights.sum()
    divisor = total if options.loss == "mean" and not inputs.is_gram else fmpq(1)
    columns, offsets = _centred(columns, weights, options.fit_intercept)
    # Weights would put roots in the rows. Without them, take the smaller of X and X'X.
    by_gram, traced = inputs.is_gram or weights is not None or count <= rows, columns
    if by_gram and not inputs.is_gram:
        traced = product(columns if weights is None else columns * weights, columns.T)
    squares = traced.diagonal() if by_gram else (columns * columns).sum(axis=1)
    ones, factors, nonzero = field.zeros(count) + 1, None, squares != 0
    if inputs.factors is not None:
        excluded = excluded_by(inputs.factors)
        finite = replace(inputs.factors, values=np.where(excluded, 1, inputs.factors.values))
        factors, nonzero = read_numbers(finite, field), nonzero & ~excluded
    units = (
        _roots(np.where(nonzero, squares / divisor, ones), field) if options.standardize else ones
    )
    system = system_of(
        *(inputs, field, Columns(traced), by_gram),
        units=units,
        divisor=divisor,
        factors=factors,
        nonzero=nonzero,
        blur=np.zeros(count),
    )
    return Features(
        *(options, field, inputs.labels, Columns(columns), inputs.is_gram, offsets, ones),
        weights=weights,
        divisor=divisor,
        system=system,
        goal=goal_of(options, field),
    )


def _centred(vectors: Array, weights: Array | None, centre: bool) -> tuple[Array, Array]:
    """Return vectors, which lie in rows, less their offsets, and the offsets."""
    if not centre:
        return vectors, np.full(len(vectors), fmpq(0), object)
    if weights is None:
        means = vectors.sum(axis=1) / vectors.shape[1]
    else:
        means = vectors @ weights / weights.sum()
    return vectors - means[:, None], means


def _roots(squares: Array, field: ExactField) -> Array:
    try:
        return np.fromiter(map(field.root, squares), object)
    except DegreeError:
        raise refuse_degree("standardize (the norms of the columns)") from None
    except UnsupportedNumberError as error:
        raise ValueError("standardize needs {}. {}".format(*error.args)) from None


def _responses(features: Features, responses: Array) -> Responses:
    centred, offsets = _centred(responses, features.weights, features.options.fit_intercept)
    traced = centred
    if features.system.is_gram and not features.is_gram:
        traced = product(features.weighted(centred), features.columns.stored.T)
    return Responses(centred, offsets, traced, np.zeros(len(centred)))
