"""`stability_selection`: how often each variable is selected on half of the rows."""

from concurrent.futures import Executor
from functools import partial
from typing import Any

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.compute import finished_knots, spell_out_options
from homotopy.engine import first_route
from homotopy.errors import IncompletePathError
from homotopy.inference.reading import WITHOUT_MEANING, generator, read_settings
from homotopy.inference.stability_result import StabilitySelection
from homotopy.parallel import Workforce
from homotopy.problem.containers import Table
from homotopy.problem.inputs import Inputs, read_inputs
from homotopy.problem.options import require_count
from homotopy.problem.prepare import build_problem
from homotopy.regression.criteria import row_weights

_MOST_CHUNKS = 64


def stability_selection(
    X: Any,
    y: Any = None,
    *,
    max_active: int,
    pairs: int = 50,
    seed: Any = 0,
    executor: Executor | None = None,
    workers: int | None = None,
    **options: Any,
) -> StabilitySelection:
    """Follow the lasso path on halves of the rows, and count how often each variable is nonzero.

    The options are those of `compute_path`, but an intercept is fitted by default. Each half is
    centred and scaled on its own, and gets the same penalty per observation as all the rows would.
    A row takes its whole weight into one half.

    Args:
        max_active: Stop each path before more than this many penalised coefficients are nonzero.
        pairs: How many times to split the rows in two.
        seed: For the splits.
        executor, workers: Where the paths run, as in `compute_paths`.

    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(60, 30))
    >>> result = stability_selection(X, 2 * X[:, 4] + rng.normal(size=60), max_active=3, pairs=10)
    >>> result.selected(0.9)
    (4,)
    """
    require_count("max_active", max_active, 1)
    require_count("pairs", pairs, 1)
    inputs = read_inputs(X, y, read_settings("stability_selection", options))
    features = build_problem(inputs)[0]
    features.require_rows("stability_selection")
    rows, rng = np.flatnonzero(row_weights(features)), generator(seed)
    if len(rows) < 4:
        raise ValueError(f"stability_selection needs 4 rows to make halves of, not {len(rows)}.")
    size = len(rows) // 2
    halves = np.vstack([rng.permutation(rows)[: 2 * size].reshape(2, -1) for _ in range(pairs)])
    chunks = np.array_split(np.sort(halves), min(len(halves), _MOST_CHUNKS))
    matrix = inputs.matrix.values
    inputs = inputs._replace(
        matrix=Table("X", matrix.tocsr() if inputs.matrix.sparse else matrix),
        options=inputs.options._replace(max_active=max_active),
    )
    found = Workforce(executor, workers, inputs.options.progress).map(
        partial(_first_entries, inputs, features.total_weight),
        chunks,
        "halves",
        [*map(len, chunks)],
    )
    variables, lams = np.hstack(found)
    return StabilitySelection(
        names=features.labels.names,
        max_active=max_active,
        pairs=pairs,
        _variables=variables.astype(int),
        _lams=lams,
        _free=features.unpenalised,
        _candidates=int(np.count_nonzero(features.penalised)),
        _options=features.options,
    )


def _first_entries(inputs: Inputs, total_weight: float, halves: Array) -> Array:
    """Return in two rows the penalised variables of each half's path, and where they first join."""
    options, found = inputs.options, []
    for rows in halves:
        half = inputs.of_rows(rows)
        weight = len(rows) if half.weights is None else half.weights.floats().sum()
        share = weight / total_weight if options.loss == "sum" else 1
        # Standardised penalties shrink with the rows already: by sqrt(share), and by share.
        ridge = float(options.ridge) * (1 if options.standardize else share)
        features, responses = build_problem(half._replace(options=options._replace(ridge=ridge)))
        try:
            route = first_route(features.system, features.goal, several=True)
            knots = finished_knots(features, responses, route)
        except IncompletePathError as error:
            raise type(error)(f"On one half of the rows: {error}", error.path) from None
        used, signs = knots.signs()
        joined = signs.any(axis=0) & features.penalised[used]
        lams = knots.lams[(signs[:, joined] != 0).argmax(axis=0) - 1]
        found.append([used[joined], lams / (share**0.5 if options.standardize else share)])
    return np.hstack(found)


spell_out_options(stability_selection, WITHOUT_MEANING, fit_intercept=True)
