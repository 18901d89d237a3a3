"""`compute_path`: from a user's input to a `Path`."""

import inspect
from typing import Any

from homotopy.display.progress import Progress
from homotopy.engine import Knots, Report, Route, first_route, solve
from homotopy.problem.chunks import is_chunked
from homotopy.problem.gram import chunked_grams
from homotopy.problem.model import Features, Responses
from homotopy.problem.options import Options, read_options
from homotopy.problem.prepare import prepare
from homotopy.results.path import Path, path_of, require_finished


def compute_path(X: Any, y: Any = None, **options: Any) -> Path:
    """Compute the whole path of `1/2 |y - X b|^2 + lam |b|_1`, from lambda_max down to 0.

    Where the solution is not unique, the path is the one of least Euclidean norm. Nothing is
    centred or scaled unless you ask.

    Args:
        X: An array, nested list, DataFrame or sparse matrix; or a `Gram`, without y. A Dask
            array or DataFrame is reduced to `Gram.of` on its cluster.
        y: The response.
        loss: "sum", or "mean" to divide the squared error by n, as scikit-learn and glmnet do.
        fit_intercept: Fit an unpenalised intercept.
        standardize: Penalise as if each column had unit norm ("sum") or unit mean square ("mean").
            Coefficients come back in the units of the data.
        names: The variables' names. By default a DataFrame's columns, or x1, x2, ...
        lambda_min: Stop at this lambda.
        max_active: Stop before more than this many penalised coefficients are nonzero.
        exact: Compute in exact arithmetic. By default, if any input is a Fraction or sympy number.
        penalty_factor: Each variable's multiple of lambda, as a sequence or a mapping by name.
            0 leaves a variable unpenalised, and inf excludes it.
        sample_weight: A weight of 2 counts a row twice.
        positive: Keep penalised coefficients at 0 or above: True for all, or a flag for each
            variable, or some names.
        ridge: Add `ridge / 2 * |b|^2`, which makes the elastic net.
        method: "lasso", "lar" (least angle regression) or "stagewise".
        max_breakpoints: Raise `PathLimitError` rather than go past this many breakpoints.
        max_memory: Likewise, for the bytes that tracking and storing the path take.
        progress: Show a progress bar for long work in a terminal or notebook.

    >>> path = compute_path([[1, 0], [2, -1]], [2, -3])
    >>> path.breakpoints.round(3)
    array([4.   , 2.333, 2.   , 0.667, 0.   ])
    >>> [(event.kind, *event.names) for event in path.events]
    [('join', 'x1'), ('join', 'x2'), ('leave', 'x1'), ('join', 'x1')]
    """
    settings = read_options(options)
    if is_chunked(X):
        [X], settings = chunked_grams(X, y, settings)
        y = None
    features, responses = prepare(X, y, settings)
    with Progress(features.options.progress, "breakpoints") as progress:
        return follow(
            features, responses, lambda _, points, lam: progress.show(points, f"lam={lam:.3g}")
        )


def follow(
    features: Features,
    responses: Responses,
    report: Report | None = None,
    route: Route | None = None,
) -> Path:
    """Compute the path of a prepared problem with one response."""
    route = route or first_route(features.system, features.goal)
    [result] = solve(route, responses.task, features.goal, report)
    return path_of(responses.problem(features, 0), result, responses.task, route)


def finished_knots(features: Features, responses: Responses, route: Route | None = None) -> Knots:
    """`follow`, for a result that cannot state a doubt: it raises if the second stage fails."""
    route = route or first_route(features.system, features.goal)
    [result] = solve(route, responses.task, features.goal)
    require_finished(responses.problem(features, 0), result, responses.task, route)
    return result.knots


def spell_out_options(function: Any, without: tuple[str, ...] = (), **defaults: Any) -> None:
    """Let help() and completion see the options."""
    signature, keyword = inspect.signature(function), inspect.Parameter.KEYWORD_ONLY
    defaults = {k: v for k, v in (Options._field_defaults | defaults).items() if k not in without}
    options = [inspect.Parameter(name, keyword, default=value) for name, value in defaults.items()]
    function.__signature__ = signature.replace(
        parameters=[*signature.parameters.values()][:-1] + options
    )


spell_out_options(compute_path)
