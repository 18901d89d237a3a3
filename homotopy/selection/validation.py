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
from homotopy.problem.gram import gram_of
from homotopy.problem.inputs import Inputs, read_inputs
from homotopy.problem.options import Options, read_options
from homotopy.problem.prepare import build, build_problem, read_in, require_response
from homotopy.regression.criteria import row_weights, warn_of_early_end
from homotopy.regression.parabolas import Parabolas, square_root
from homotopy.results.path import Path
from homotopy.selection.curve import CrossValidation, HeldOut
from homotopy.selection.downdating import Sums
from homotopy.selection.folds import DEFAULT_COUNT, Folds, read_folds
from homotopy.selection.parts import Parts, has_parts, read_parts

_LARGEST_DEGREE = 16  # lam_1se lies two more square roots up


class _Study(NamedTuple):
    """What every fold needs. Paths from rows use the mean loss, whose lambda suits any fold."""

    inputs: Inputs
    folds: Folds
    weights: Array
    unit: Number  # a user's lambda over a fold's
    end: Number
    sums: Sums | None
    batch_size: int


def cross_validate(
    X: Any,
    y: Any = None,
    cv: Any = DEFAULT_COUNT,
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
        X: As in `compute_path`, or a list with a `Gram.of` for each fold. Each chunk of a Dask
            array or DataFrame deals its own rows round the `cv` folds, on its cluster.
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
    settings = read_options({"fit_intercept": True, **options})
    validate = _on_parts if has_parts(X) else _on_rows
    result = validate(
        X, y, cv, groups, seed, settings, Workforce(executor, workers, settings.progress)
    )
    if result.at_early_end:
        warn_of_early_end("The held-out error", result.lam_min)
    return result


def _on_rows(
    X: Any, y: Any, cv: Any, groups: Any, seed: Any, options: Options, workforce: Workforce
) -> CrossValidation:
    inputs = read_inputs(X, y, options)
    require_response(inputs)
    assert inputs.responses is not None
    weights = options.sample_weight
    require_same_labels({"sample_weight": row_labels(weights), "groups": row_labels(groups)})
    folds = read_folds(cv, groups, seed, inputs.matrix, inputs.responses)
    path = follow(*build_problem(inputs))
    study = _plan(inputs, path, folds)
    size = study.batch_size
    unit = "folds" if size == 1 else f"sets of {size} folds"
    batches = workforce.each(partial(_score, study), range(0, len(folds), size), unit)
    return CrossValidation(path, folds, tuple(chain.from_iterable(batches)))


def _on_parts(
    X: Any, y: Any, cv: Any, groups: Any, seed: Any, options: Options, workforce: Workforce
) -> CrossValidation:
    parts, options = read_parts(X, y, cv, groups, seed, options)
    inputs = read_inputs(gram_of(parts.whole), None, options)
    path = follow(*build_problem(inputs))
    options, unit = _fold_options(inputs.options, path)
    score = partial(
        _score_part, inputs._replace(options=options), parts, unit, path._knots.lams[-1]
    )
    return CrossValidation(path, parts, tuple(workforce.each(score, range(len(parts)), "folds")))


def _fold_options(options: Options, path: Path) -> tuple[Options, Number]:
    """Return the options for a fold's path, and a user's lambda over that path's."""
    features, end = path._problem.features, path._knots.lams[-1]
    field = features.field
    unit = field.zeros(1)[0] + features.total_weight if options.loss == "sum" else 1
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
    return options, unit


def _plan(inputs: Inputs, path: Path, folds: Folds) -> _Study:
    features, end = path._problem.features, path._knots.lams[-1]
    field, weights = features.field, row_weights(features)
    _require_weight(folds, weights)
    options, unit = _fold_options(inputs.options, path)
    matrix = inputs.matrix
    values = matrix.values.tocsr() if matrix.sparse else matrix.values
    inputs = inputs._replace(matrix=Table(matrix.name, values), options=options)
    if field.exact and options.standardize:
        _require_few_roots(inputs, folds, copy(field))
    held_out = [len(test) for train, test in folds.splits if train is None]
    sums = Sums.of(path._problem) if held_out else None
    size = sums.batch_size(max(held_out)) if sums else 1
    return _Study(inputs, folds, weights, unit, end, sums, size)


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
    """Score the batch of folds that starts at a place: from the sums where they serve."""
    splits = dict(enumerate(study.folds.splits[first : first + study.batch_size], first))
    tests = {place: test for place, (train, test) in splits.items() if train is None}
    curves = {}
    if study.sums and tests:
        goal = study.sums.problem.features.goal._replace(end=study.end, max_active=UNLIMITED)
        curves = study.sums.held_out_squares(tests, goal)
    return [
        HeldOut(curves.get(place) or _from_rows(study, place), study.weights[test].sum())
        for place, (_, test) in splits.items()
    ]


def _from_rows(study: _Study, place: int) -> Parabolas:
    """Return a fold's weighted sum of squared errors, as a function of the user's lambda."""
    train, test = study.folds[place]
    path, held = _train(study.inputs.of_rows(train), place), study.inputs.of_rows(test)
    assert held.responses is not None
    features, used = path._problem.features, path._compact[0]
    columns = (
        _dense(features.field, Table("X", held.matrix.values[:, used])) - features.offsets[used]
    )
    response = _dense(features.field, held.responses) - path._problem.offset
    return _squares(path, columns, response, study.weights[test], study.unit, study.end)


def _score_part(inputs: Inputs, parts: Parts, unit: float, end: float, place: int) -> HeldOut:
    train, test = parts.splits[place]
    path = _train(inputs.of_moments(train), place)
    rows = parts.held_out(place, inputs.options.fit_intercept)
    columns, weights = rows[:, path._compact[0]], np.ones(len(rows))
    return HeldOut(_squares(path, columns, rows[:, -1], weights, unit, end), test.total)


def _train(inputs: Inputs, place: int) -> Path:
    try:
        return follow(*build_problem(inputs))
    except IncompletePathError as error:
        message = f"In fold {place} of cv, with lambda on the scale of the mean loss: {error}"
        raise type(error)(message, error.path) from None


def _squares(
    path: Path, columns: Array, response: Array, weights: Array, unit: Number, end: Number
) -> Parabolas:
    """`columns` are the held-out ones that the path uses, centred as its own are."""
    lams, coefs = path._knots.lams * unit, path._compact[1]
    lams[-1] = end
    # Rescaling can round neighbours together. Of those, the last is kept.
    kept = np.append(lams[:-1] > np.maximum(lams[1:], end), True)
    coefs = coefs if kept.all() else coefs[kept]
    return Parabolas.through(lams[kept], lambda run: response - coefs[run] @ columns.T, weights)


def _dense(field: Field, table: Table) -> Array:
    if 0 in table.values.shape:
        return field.zeros(table.values.shape)
    return read_in(field, replace(table, values=table.values.toarray()) if table.sparse else table)


spell_out_options(cross_validate, fit_intercept=True)
