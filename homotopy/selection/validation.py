"""`cross_validate`: a path for each fold, and its held-out error as a function of lambda."""

from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from homotopy.arithmetic.fields import Field
from homotopy.arithmetic.kernels import Array, Number
from homotopy.compute import follow, spell_out_options
from homotopy.errors import IncompletePathError
from homotopy.optimality.criteria import row_weights, warn_of_early_end
from homotopy.optimality.parabolas import Parabolas, square_root
from homotopy.parallel import Workforce
from homotopy.problem.containers import Table
from homotopy.problem.gram import Gram
from homotopy.problem.inputs import Inputs, read_inputs
from homotopy.problem.model import Features, Problem
from homotopy.problem.options import read_options
from homotopy.problem.prepare import build, read_in, require_response
from homotopy.results.path import Path
from homotopy.selection.curve import CrossValidation, HeldOut
from homotopy.selection.folds import Folds, read_folds

_MOST_CHUNKS = 64


class _Study(NamedTuple):
    """What every fold needs. Folds use the mean loss, whose lambda does not grow with the rows."""

    inputs: Inputs
    folds: Folds
    weights: Array
    unit: Number  # a user's lambda over a fold's
    end: Number


def cross_validate(
    X: Any,
    y: Any = None,
    cv: Any = 10,
    *,
    groups: Any = None,
    seed: Any = 0,
    executor: Executor | None = None,
    workers: int | None = None,
    **options: Any,
) -> CrossValidation:
    """Find the lambda with the least held-out squared error, among all lambdas.

    The options are those of `compute_path`, but an intercept is fitted by default. Each fold is
    centred and scaled on its own training rows, and gets the same penalty per observation as the
    full data.

    Args:
        cv: A number of shuffled folds, "loo" to leave one out, a splitter such as scikit-learn's
            `TimeSeriesSplit`, or (train, test) pairs of row positions.
        groups: A label for each row. Rows with one label are held out together.
        seed: For the shuffle.
        executor: Run the folds there, instead of on threads.
        workers: The number of threads, by default one for each core. Results do not depend on it.

    >>> X, y = [[0, 1], [1, 0], [2, 2], [3, 1], [4, 0], [5, 2]], [1, 1, 3, 2, 6, 5]
    >>> result = cross_validate(X, y, cv="loo")
    >>> result.solution.support_names, bool(result.error(result.lam_min) < result.error(0))
    (('x1',), True)
    """
    if isinstance(X, Gram):
        raise ValueError(
            "cross_validate holds rows out, and a Gram has none. Pass X and y instead."
        )
    inputs = read_inputs(X, y, read_options({"fit_intercept": True, **options}))
    require_response(inputs)
    features, responses = build(inputs)
    assert inputs.responses is not None and responses is not None
    folds = read_folds(cv, groups, seed, inputs.matrix, inputs.responses)
    path = follow(features, responses)
    study = _plan(inputs, features, folds, path._knots.lams[-1])
    chunks = np.array_split(np.arange(len(folds)), min(len(folds), _MOST_CHUNKS))
    workforce = Workforce(executor, workers, features.options.progress)
    scores = workforce.map(partial(_score_chunk, study), chunks, "folds", [*map(len, chunks)])
    result = CrossValidation(path, folds, tuple(score for chunk in scores for score in chunk))
    if result.at_early_end:
        warn_of_early_end("The held-out error", result.lam_min)
    return result


def _plan(inputs: Inputs, features: Features, folds: Folds, end: Number) -> _Study:
    options, field = inputs.options, features.field
    weights = row_weights(features)
    _require_weight(folds, weights)
    unit, ridge = (
        weights.sum() if options.loss == "sum" else 1,
        field.number(options.ridge, "ridge"),
    )
    if options.standardize:  # the penalties grow with the norms already: by sqrt(n), and by n
        unit = square_root(field, unit)
    else:
        ridge = ridge / unit
    # Folds go as far as the full path, however many variables that takes in each.
    options = options._replace(
        loss="mean",
        ridge=field.export(ridge),
        lambda_min=field.export(end / unit),
        max_active=None,
        exact=field.exact,
    )
    matrix = inputs.matrix
    values = matrix.values.tocsr() if matrix.sparse else matrix.values
    inputs = inputs._replace(matrix=Table(matrix.name, values), options=options)
    return _Study(inputs, folds, weights, unit, end)


def _require_weight(folds: Folds, weights: Array) -> None:
    counted = np.asarray(weights != 0)
    if counted.all():
        return
    for place, (train, _) in enumerate(folds):
        if not counted[train].any():
            raise ValueError(
                f"sample_weight is zero for every training row of fold {place}. Drop the rows "
                "that have no weight, or use other folds."
            )
    if not any(counted[test].any() for _, test in folds):
        raise ValueError("sample_weight is zero for every held-out row. Use other folds.")


def _score_chunk(study: _Study, places: Array) -> list[HeldOut]:
    return [_score(study, place) for place in places]


def _score(study: _Study, place: int) -> HeldOut:
    train, test = study.folds[place]
    features, responses = build(_rows_of(study.inputs, train))
    assert responses is not None
    try:
        path = follow(features, responses)
    except IncompletePathError as error:
        message = f"In fold {place} of cv, with lambda on the scale of the mean loss: {error}"
        raise type(error)(message, error.path) from None
    weights = study.weights[test]
    squares = _held_out_squares(path, _rows_of(study.inputs, test), study, weights)
    return HeldOut(squares, weights.sum())


def _rows_of(inputs: Inputs, rows: Array) -> Inputs:
    tables = {name: getattr(inputs, name) for name in ("matrix", "responses", "weights")}
    taken: dict[str, Any] = {
        name: table and Table(table.name, table.values[rows]) for name, table in tables.items()
    }
    return inputs._replace(**taken)


def _held_out_squares(path: Path, held: Inputs, study: _Study, weights: Array) -> Parabolas:
    """Return a fold's weighted sum of squared errors, as a function of the user's lambda."""
    problem, (used, coefs) = path._problem, path._compact
    lams = path._knots.lams * study.unit
    lams[-1] = study.end
    # Rescaling can round neighbours together. Of those, the last is kept.
    kept = np.append(lams[:-1] > np.maximum(lams[1:], study.end), True)
    columns, response = _centred_like(problem, held, used)
    coefs = coefs if kept.all() else coefs[kept]
    return Parabolas.through(lams[kept], lambda run: response - coefs[run] @ columns.T, weights)


def _centred_like(problem: Problem, held: Inputs, used: Array) -> tuple[Array, Array]:
    """Return held-out columns and responses, less the means of the training rows."""
    assert held.responses is not None
    features, matrix = problem.features, held.matrix
    columns = _dense(features.field, replace(matrix, values=matrix.values[:, used]))
    response = _dense(features.field, held.responses)
    return columns - features.offsets[used], response - problem.offset


def _dense(field: Field, table: Table) -> Array:
    return read_in(field, replace(table, values=table.values.toarray()) if table.sparse else table)


spell_out_options(cross_validate)
