"""`conformal_sets`: the values of a new response whose residual would not stand out.

With the new row added, its response moves along a line, and every residual is piecewise linear in
it. So the rank of the new residual changes only at points that can be solved for.
"""

import math
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
lazy from scipy import sparse

from homotopy.arithmetic.kernels import Array
from homotopy.compute import follow, spell_out_options
from homotopy.engine import EPSILON, Knots, Point, Task, first_route
from homotopy.inference.conformal_result import ConformalSets
from homotopy.inference.lines import follow_rays, started
from homotopy.inference.ranking import Ranking
from homotopy.inference.reading import WITHOUT_MEANING, read_positive, read_settings, read_share
from homotopy.parallel import Workforce
from homotopy.problem.containers import Table
from homotopy.problem.floating import float_features, float_responses
from homotopy.problem.inputs import Inputs, read_inputs
from homotopy.problem.model import Features, Problem, Responses
from homotopy.problem.prepare import build_problem
from homotopy.regression.criteria import row_weights
from homotopy.results.prediction import read_new_rows

_MOST_CHUNKS = 64


def conformal_sets(
    X: Any,
    y: Any,
    X_new: Any,
    lam: Any,
    *,
    level: Any = 0.9,
    executor: Executor | None = None,
    workers: int | None = None,
    **options: Any,
) -> ConformalSets:
    """Find for each new row a set that holds its response with probability at least `level`.

    A value is in the set if, refitted with it, more than a share 1 - level of the n + 1 absolute
    residuals are at least its own. That needs only exchangeable rows, and no model to be true.
    The options are those of `compute_path`, but an intercept is fitted by default.

    Args:
        X_new: The new rows. The columns of a DataFrame are matched by label.
        lam: A positive lambda that was not chosen from y. It applies to the n + 1 rows.
        executor, workers: Where the rows are worked on, as in `compute_paths`.

    >>> X, y = [[0], [1], [2], [3], [4]], [0, 2, 1, 4, 3]
    >>> conformal_sets(X, y, [[2]], lam=1, level=0.8).intervals.round(6)
    array([[0.05, 3.5 ]])
    """
    lam, level = read_positive(lam, "lam"), read_share(level, "level")
    inputs = read_inputs(X, y, read_settings("conformal_sets", options))
    features, responses = build_problem(inputs)
    features.require_rows("conformal_sets")
    weights = row_weights(features)
    if (weights % 1).any():
        raise ValueError(
            "conformal_sets takes only whole numbers for sample_weight, as counts of rows. Rows "
            "with other weights are not exchangeable with a new one, so coverage would fail."
        )
    new, order, _ = read_new_rows(features, X_new, "X_new")
    new.require_finite()
    values = (new.values.tocsr() if new.sparse else new.values)[:, order or slice(None)]
    features = replace(features, goal=features.goal._replace(end=lam))
    path = follow(features, responses)
    predictions, basis = path.predict(values, lam), _Basis.of(features, path._knots, lam)
    # Rounding must not put 1 - 0.9 below a tenth.
    needed = math.floor(min((1 - level + EPSILON) * (weights.sum() + 1), weights.sum()))
    leverages = _leverages(features, values)
    parts = np.array_split(np.arange(len(predictions)), min(len(predictions), _MOST_CHUNKS))
    chunks = [(values[part], predictions[part], leverages[part]) for part in parts]
    found = Workforce(executor, workers, inputs.options.progress).map(
        partial(_sets_of, inputs, lam, needed, basis), chunks, "rows", [*map(len, parts)]
    )
    frozen = features.field.export_array
    sets = tuple(frozen(each) for chunk in found for each in chunk)
    return ConformalSets(lam, level, frozen(predictions), sets, new.index, features.options)


class _Basis(NamedTuple):
    """The old rows' solution. A new row with its prediction for a response leaves that optimal."""

    point: Point  # with coefficients in the user's units
    eligible: Array

    @staticmethod
    def of(features: Features, knots: Knots, lam: float) -> _Basis | None:
        """Return None if a new row changes the penalties, or the solution may be no basis."""
        options, system = features.options, features.system
        if options.standardize or options.loss == "mean" or system.twins or knots.null_vectors:
            return None
        point = knots.at(lam)
        coefs = point.coefs * features.scales[point.variables]
        return _Basis(point._replace(lam=lam, coefs=coefs), system.eligible)

    def for_longer(self, features: Features) -> Point | None:
        """Return None if the new row has made a constant column vary."""
        point = self.point
        if (features.system.eligible != self.eligible).any():
            return None
        return point._replace(coefs=point.coefs / features.scales[point.variables])


def _leverages(features: Features, rows: Any) -> Array:
    """Return the variance of least squares on all variables at each new row, over the noise's."""
    everything, scales = np.arange(features.count), features.scales
    if features.count >= features.columns.length:
        return np.full(rows.shape[0], np.inf)
    gram = features.hessian(everything, everything) * features.divisor
    values, vectors = np.linalg.eigh(gram * np.outer(scales, scales))
    # A row that strays from the span of the old ones gets a vast leverage.
    roots = vectors * scales[:, None] / np.sqrt(np.maximum(values, EPSILON))
    parts = rows.astype(float) @ roots - features.offsets @ roots
    return np.asarray((parts**2).sum(axis=1) + 1 / features.total_weight)


def _sets_of(
    inputs: Inputs, lam: float, needed: int, basis: _Basis | None, chunk: tuple[Any, ...]
) -> list[Array]:
    """Return the sets in which at least `needed` old residuals are as large as the new one."""
    (rows, predictions, leverages), sets = chunk, []
    assert inputs.responses is not None
    y = inputs.responses.floats()
    for place, (prediction, leverage) in enumerate(zip(predictions, leverages, strict=True)):
        features = float_features(_with_row(inputs, rows[place : place + 1]))
        start, move = (
            float_responses(features, Table("y", np.append(old, own)))
            for old, own in ((y, prediction), (0 * y, 1))
        )
        features.goal = features.goal._replace(end=lam, least_norm=False)
        point = basis.for_longer(features) if basis else None
        sets.append(prediction + _set_of(features, start, move, point, leverage, needed))
    return sets


def _set_of(
    features: Features,
    start: Responses,
    move: Responses,
    point: Point | None,
    leverage: float,
    needed: int,
) -> Array:
    """Return the set for the last row, as changes to its response."""
    problem, route = start.problem(features, 0), first_route(features.system, features.goal)
    task = start.task._replace(start=point) if point else started(route, start.task, features.goal)
    reach = _reach(problem, task, leverage, needed)
    trace = partial(follow_rays, route, task, features.goal, move.task)
    rank, right = partial(Ranking, problem, move.centred[0], needed), trace([1], reach)
    if reach == math.inf and features.system.two_sided.all() and not features.system.ridge.any():
        # Most bends lie where the new response outweighs all the others.
        ranking = rank(trace([-1], 2 * problem.response_norm) + right)
        if ranking.has_nothing_further_left():
            return ranking.intervals()
    return rank(trace([-1], reach) + right).intervals()


def _reach(problem: Problem, task: Task, leverage: float, needed: int) -> float:
    """Return a distance past which no value can be in the set. It may be infinite.

    While the new residual changes by d, its response changes by at most (1 + leverage) d, and the
    old residuals by a norm of at most sqrt(leverage) d. So the new one outgrows all but a few.
    """
    if 2 * leverage >= needed:
        return math.inf
    assert task.start is not None
    features, (_, used, coefs, _) = problem.features, task.start
    residuals = problem.residuals(used, coefs * features.scales[used])
    typical = math.sqrt(residuals @ features.weighted(residuals) / needed)
    gap = typical + abs(residuals[-1])
    return float((1 + leverage) * gap / (1 - math.sqrt(leverage / needed)))


def _with_row(inputs: Inputs, row: Any) -> Inputs:
    if inputs.matrix.sparse:
        matrix = sparse.vstack([inputs.matrix.values, sparse.csr_array(row, dtype=float)], "csc")
    else:
        matrix = np.vstack(
            [inputs.matrix.values, row.toarray() if hasattr(row, "toarray") else row]
        )
    weights = inputs.weights and Table("sample_weight", np.append(inputs.weights.values, 1))
    return inputs._replace(matrix=Table("X", matrix), weights=weights)


spell_out_options(conformal_sets, WITHOUT_MEANING, fit_intercept=True)
