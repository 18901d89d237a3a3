"""Build a problem in exact arithmetic. Nothing is rescaled, so rational data stay rational."""

from dataclasses import replace

import numpy as np
from flint import fmpq

from homotopy.arithmetic.adjoining import ComplexNumberError, DegreeError, UnsupportedNumberError
from homotopy.arithmetic.elimination import null_space, triangle
from homotopy.arithmetic.exact import ExactField, refuse_degree
from homotopy.arithmetic.kernels import Array
from homotopy.arithmetic.matrices import is_plainly_solvable, product, rationals
from homotopy.engine import Columns, Task, WholeColumns, small_wholes
from homotopy.problem.containers import Table
from homotopy.problem.entries import COMPLEX
from homotopy.problem.gram import refuse_indefinite, refuse_out_of_range, require_symmetric
from homotopy.problem.inputs import Inputs
from homotopy.problem.model import Features, Responses
from homotopy.problem.options import Options
from homotopy.problem.penalties import excluded_by, goal_of, gram_ridges, require_weights, system_of

MOST_VARIABLES = 1000
MOST_ENTRIES = 1_000_000
LARGEST_RANK = 300


def build_exact(inputs: Inputs, field: ExactField) -> tuple[Features, Responses | None]:
    require_small(inputs.matrix.name, inputs.matrix.values.shape, inputs.options)
    options, table = inputs.options, inputs.responses
    as_given = inputs.weights is None and not options.fit_intercept
    columns = _read_columns(inputs.matrix, field, as_given)
    responses = None if table is None else _read_columns(table, field, as_given)
    if inputs.is_gram:
        require_symmetric(inputs.matrix, columns.stored != columns.stored.T)
        if field.ordered:
            xtx, xty = columns.stored, None if responses is None else responses.stored
            _require_minimum(xtx, xty, gram_ridges(options, field, xtx.diagonal()))
    features = _features(inputs, field, columns)
    return features, None if responses is None else _responses(features, responses)


def _read_columns(table: Table, field: ExactField, as_given: bool) -> Columns:
    rows, floats = table.values.shape[0], small_wholes(table.values) if as_given else None
    if floats is None:
        return Columns(read_numbers(table, field).reshape(rows, -1).T)
    return WholeColumns(floats.reshape(rows, -1).T)


def require_small(name: str, shape: tuple[int, int], options: Options) -> None:
    rows, count = shape
    stop = count if options.max_active is None else options.max_active
    rank = min(count if options.ridge != 0 else rows, count, stop)
    if count > MOST_VARIABLES or rows * count > MOST_ENTRIES or rank > LARGEST_RANK:
        raise ValueError(
            f"{name} is {rows} x {count}, too large for exact mode, which takes up "
            f"to {MOST_VARIABLES:,} variables, {MOST_ENTRIES:,} entries and {LARGEST_RANK} active "
            "variables. Pass exact=False, a part of the data, or max_active."
        )


def read_numbers(table: Table, field: ExactField) -> Array:
    """Return a table's entries as numbers of the field, which grows to hold them."""
    values = table.values.toarray() if table.sparse else table.as_given().values
    if values.dtype.kind in "iu":
        return rationals(values)
    numbers = np.empty(values.shape, object)
    for position, value in np.ndenumerate(values):
        try:
            numbers[position] = field.admit(value)
        except ComplexNumberError as error:
            raise ValueError(table.refuse(position, error.args[0], COMPLEX.remedy)) from None
        except UnsupportedNumberError as error:
            raise ValueError(table.refuse(position, *error.args)) from None
        except DegreeError:
            raise refuse_degree(table.name) from None
        except TypeError:
            what = f"a {type(value).__name__} value"
            raise TypeError(table.refuse(position, what, "Pass real numbers.")) from None
    return numbers


def _require_minimum(xtx: Array, responses: Array | None, ridges: Array) -> None:
    for j in np.flatnonzero(xtx.diagonal() < 0)[:1]:
        raise refuse_indefinite(int(j))
    ridged, held = xtx + np.diag(ridges), np.flatnonzero(ridges != 0)
    if len(held):  # a ridge that only just cancels a negative variance leaves no single solution
        for vector in null_space(ridged[np.ix_(held, held)])[:1]:
            raise refuse_indefinite(int(held[np.argmax(vector != 0)]))
    _require_solvable(ridged, responses)


def _require_solvable(xtx: Array, responses: Array | None) -> None:
    """Refuse an indefinite matrix, or a right side outside its range, by symmetric elimination."""
    count = len(xtx)
    rows = xtx if responses is None else np.hstack([xtx, responses.T])
    if is_plainly_solvable(rows):
        return
    rows = triangle(rows)
    for j in range(count):
        if not rows[j, j] > 0 and (rows[j, :count] != 0).any():
            raise refuse_indefinite(j)
    for j in range(count):
        if rows[j, j] == 0 and (rows[j, count:] != 0).any():
            raise refuse_out_of_range(j)


def _features(inputs: Inputs, field: ExactField, columns: Columns) -> Features:
    options, (rows, count), weights = inputs.options, inputs.matrix.values.shape, None
    if inputs.weights is not None:
        weights = read_numbers(inputs.weights, field)
        require_weights(inputs.weights, weights)
    total = fmpq(rows) if weights is None else weights.sum()
    divisor = total if options.loss == "mean" and not inputs.is_gram else fmpq(1)
    columns, offsets = _centred(columns, weights, options.fit_intercept)
    # Weights would put roots in the rows. Without them, take the smaller of X and X'X.
    by_gram, traced = inputs.is_gram or weights is not None or count <= rows, columns
    if by_gram and not inputs.is_gram:
        traced = _inner_products(columns, columns, weights)
    squares = _squared_norms(traced, by_gram)
    ones, factors, nonzero = field.zeros(count) + 1, None, squares != 0
    if inputs.is_gram:  # a ridge alone can bound a coefficient
        nonzero = nonzero | (gram_ridges(options, field, squares) != 0)
    if inputs.factors is not None:
        excluded = excluded_by(inputs.factors)
        finite = replace(inputs.factors, values=np.where(excluded, 1, inputs.factors.values))
        factors, nonzero = read_numbers(finite, field), nonzero & ~excluded
    units = (
        _roots(np.where(nonzero, squares / divisor, ones), field) if options.standardize else ones
    )
    system = system_of(
        *(inputs, field, traced, by_gram),
        units=units,
        divisor=divisor,
        factors=factors,
        nonzero=nonzero,
        floors=np.zeros(count),
    )
    return Features(
        *(options, field, inputs.labels, columns, inputs.is_gram, offsets, ones),
        weights=weights,
        divisor=divisor,
        system=system,
        goal=goal_of(options, field),
        has_factors=factors is not None,
    )


def _centred(columns: Columns, weights: Array | None, centre: bool) -> tuple[Columns, Array]:
    """Return columns less their offsets, and the offsets."""
    if not centre:
        return columns, np.full(len(_entries(columns)), fmpq(0), object)
    stored = columns.stored
    if weights is None:
        means = stored.sum(axis=1) / stored.shape[1]
    else:
        means = stored @ weights / weights.sum()
    return Columns(stored - means[:, None]), means


def _entries(columns: Columns) -> Array:
    return columns.floats if isinstance(columns, WholeColumns) else np.asarray(columns.stored)


def _squared_norms(columns: Columns, by_gram: bool) -> Array:
    entries = _entries(columns)
    squares: Array = entries.diagonal() if by_gram else (entries * entries).sum(axis=1)
    return squares if squares.dtype == object else rationals(squares.astype(np.int64))


def _inner_products(left: Columns, right: Columns, weights: Array | None) -> Columns:
    if isinstance(left, WholeColumns) and isinstance(right, WholeColumns):
        return WholeColumns(left.floats @ right.floats.T)
    return Columns(
        product(left.stored if weights is None else left.stored * weights, right.stored.T)
    )


def _roots(squares: Array, field: ExactField) -> Array:
    try:
        return np.fromiter(map(field.root, squares), object)
    except DegreeError:
        raise refuse_degree("standardize (the norms of the columns)") from None
    except UnsupportedNumberError as error:
        raise ValueError("standardize needs {}. {}".format(*error.args)) from None


def _responses(features: Features, responses: Columns) -> Responses:
    centred, offsets = _centred(responses, features.weights, features.options.fit_intercept)
    traced = centred
    if features.system.is_gram and not features.is_gram:
        traced = _inner_products(centred, features.columns, features.weights)
    return Responses(centred.stored, offsets, Task(traced.stored, np.zeros(len(offsets))))
