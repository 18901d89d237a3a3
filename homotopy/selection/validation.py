"""`cross_validate`: a path for each fold, and its held-out error as a function of lambda."""

from concurrent.futures import Executor
from copy import copy
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from homotopy.arithmetic.fields import Field
from homotopy.arithmetic.kernels import Array, Number
from homotopy.compute import follow, spell_out_options
from homotopy.engine import UNLIMITED
from homotopy.errors import IncompletePathError
from homotopy.parallel import Workforce
from homotopy.problem.containers import Table, require_same_labels, row_labels
from homotopy.problem.gram import Gram
from homotopy.problem.inputs import Inputs, read_inputs
from homotopy.problem.options import read_options
from homotopy.problem.prepare import build, build_problem, read_in, require_response
from homotopy.regression.criteria import row_weights, warn_of_early_end
from homotopy.regression.parabolas import Parabolas, square_root
from homotopy.results.path import Path
from homotopy.selection.curve import CrossValidation, HeldOut
from homotopy.selection.folds import Folds, read_folds
from homotopy.selection.moments import Moments

_LARGEST_DEGREE = 16  # lam_1se lies two more square roots up


class _Study(NamedTuple):
    """What every fold needs. Paths from rows use the mean loss, whose lambda suits any fold."""

    inputs: Inputs
    folds: Folds
    weights: Array
    unit: Number  # a user's lambda over a fold's
    end: Number
    moments: Moments | None
    batch_size: int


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
        executor: A `concurrent.futures` executor or Dask `Client` to run the folds on.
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
    assert inputs.responses is not None
    weights = options.get("sample_weight")
    require_same_labels({"sample_weight": row_labels(weights), "groups": row_labels(groups)})
    folds = read_folds(cv, groups, seed, inputs.matrix, inputs.responses)
    path = follow(*build_problem(inputs))
    study = _plan(inputs, path, folds)
    workforce = Workforce(executor, workers, inputs.options.progress)
    size = study.batch_size
    unit = "folds" if size == 1 else f"sets of {size} folds"
    batches = workforce.each(partial(_score, study), range(0, len(folds), size), unit)
    result = CrossValidation(path, folds, tuple(chain.from_iterable(batches)))
    if result.at_early_end:
        warn_of_early_end("The held-out error", result.lam_min)
    return result


def _plan(inputs: Inputs, path: Path, folds: Folds) -> _Study:
    features, end = path._problem.features, path._knots.lams[-1]
    options, field = inputs.options, features.field
    weights = row_weights(features)
    _require_weight(folds, weights)
    unit = weights.sum() if options.loss == "sum" else 1
    ridge = field.number(options.ridge, "ridge")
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
    if field.exact and options.standardize:
        _require_few_roots(inputs, folds, copy(field))
    held_out = [len(test) for train, test in folds.splits if train is None]
    moments = Moments.of(path._problem) if held_out else None
    size = moments.batch_size(max(held_out)) if moments else 1
    return _Study(inputs, folds, weights, unit, end, moments, size)


def _require_few_roots(inputs: Inputs, folds: Folds, field: Any) -> None:
    """The curve mixes the numbers of all folds, and each standardises with roots of its own."""
    for train, _ in folds:
        scratch = build(inputs.of_rows(train))[0]
        for bound in scratch.system.bounds:
            field.tower = field.read(scratch.field.export(bound))[0]
            if field.tower.degree > _LARGEST_DEGREE:
                raise ValueError(
                    "standardize gives each fold square roots of its own, and exact "
                    "cross-validation takes at most four. Pass exact=False or standardize=False."
                )


def _require_weight(folds: Folds, weights: Array) -> None:
    counted = np.asarray(weights != 0)
    if counted.all():
        return
    count = counted.sum()
    for place, (train, test) in enumerate(folds.splits):
        if not (count - counted[test].sum() if train is None else counted[train].any()):
            raise ValueError(
                f"sample_weight is zero for every training row of fold {place}. Drop the rows "
                "that have no weight, or use other folds."
            )
    if not any(counted[test].any() for _, test in folds.splits):
        raise ValueError("sample_weight is zero for every held-out row. Use other folds.")


def _score(study: _Study, first: int) -> list[HeldOut]:
    """Score the batch of folds that starts at a place: from moments where they serve."""
    splits = dict(enumerate(study.folds.splits[first : first + study.batch_size], first))
    tests = {place: test for place, (train, test) in splits.items() if train is None}
    curves = {}
    if study.moments and tests:
        goal = study.moments.problem.features.goal._replace(end=study.end, max_active=UNLIMITED)
        curves = study.moments.held_out_squares(tests, goal)
    return [
        HeldOut(curves.get(place) or _from_rows(study, place), study.weights[test].sum())
        for place, (_, test) in splits.items()
    ]


def _from_rows(study: _Study, place: int) -> Parabolas:
    """Return a fold's weighted sum of squared errors, as a function of the user's lambda."""
    train, test = study.folds[place]
    try:
        path = follow(*build_problem(study.inputs.of_rows(train)))
    except IncompletePathError as error:
        message = f"In fold {place} of cv, with lambda on the scale of the mean loss: {error}"
        raise type(error)(message, error.path) from None
    held, features = study.inputs.of_rows(test), path._problem.features
    assert held.responses is not None
    field, (used, coefs) = features.field, path._compact
    columns = _dense(field, Table("X", held.matrix.values[:, used])) - features.offsets[used]
    response = _dense(field, held.responses) - path._problem.offset
    lams = path._knots.lams * study.unit
    lams[-1] = study.end
    # Rescaling can round neighbours together. Of those, the last is kept.
    kept = np.append(lams[:-1] > np.maximum(lams[1:], study.end), True)
    coefs, weights = coefs if kept.all() else coefs[kept], study.weights[test]
    return Parabolas.through(lams[kept], lambda run: response - coefs[run] @ columns.T, weights)


def _dense(field: Field, table: Table) -> Array:
    if 0 in table.values.shape:
        return field.zeros(table.values.shape)
    return read_in(field, replace(table, values=table.values.toarray()) if table.sparse else table)


spell_out_options(cross_validate, fit_intercept=True)
