"""`sparse_codes`: the solutions for many responses at one lambda, without their paths."""

from concurrent.futures import Executor
from typing import Any, NamedTuple

import numpy as np
lazy from scipy import sparse

from homotopy.arithmetic.fields import FLOATS
from homotopy.arithmetic.kernels import Array
from homotopy.compute.batch import solve_in_chunks
from homotopy.compute.single import spell_out_options
from homotopy.engine import Goal, Result, Route, Task, solve, solve_ends
from homotopy.parallel import Workforce
from homotopy.problem.options import read_options
from homotopy.problem.penalties import read_nonnegative
from homotopy.problem.prepare import prepare
from homotopy.results.path import require_finished

_WITHOUT_MEANING = ("lambda_min", "max_active", "exact")


class _Ends(NamedTuple):
    """The last points of the paths of a chunk."""

    places: Array  # in the chunk, for each entry
    variables: Array
    coefs: Array
    size: int  # of the chunk


class _Failed(NamedTuple):
    place: int  # in its chunk
    result: Result


def sparse_codes(
    X: Any,
    Y: Any,
    lam: Any,
    *,
    executor: Executor | None = None,
    workers: int | None = None,
    **options: Any,
) -> Any:
    """Return the least-norm solutions at one lambda, in a `scipy.sparse.csr_array` of floats.

    Row i holds the coefficients for column i of Y, and no intercept. The other arguments are those
    of `compute_paths`, but for `exact` and the two that stop a path.

    >>> sparse_codes([[1, 0], [0, 1]], [[3, 0.5], [-1, 2]], 1).toarray()
    array([[2., 0.],
           [0., 1.]])
    """
    for name in set(_WITHOUT_MEANING) & set(options):
        raise TypeError(
            f"sparse_codes solves in floats at one lambda, and takes no {name}. Use compute_paths."
        )
    lam = read_nonnegative(FLOATS, FLOATS.number(lam, "lam"), "lam")
    stop = {"lambda_min": lam, "exact": False}
    features, responses = prepare(X, Y, read_options(options | stop), several=True)
    workforce = Workforce(executor, workers, features.options.progress)
    route, chunks = solve_in_chunks(_ends, features, responses.task, workforce)
    done, parts = 0, []
    for chunk in chunks:
        if isinstance(chunk, _Failed):
            i = done + chunk.place
            require_finished(responses.problem(features, i), chunk.result, responses.task, route, i)
        else:
            parts.append((done + chunk.places, chunk.variables, chunk.coefs))
            done += chunk.size
    rows, variables, coefs = map(np.concatenate, zip(*parts, strict=True))
    # scipy keeps the type of these indices, and much of scikit-learn takes only 32 bits.
    places = rows.astype(np.int32), variables.astype(np.int32)
    codes = sparse.csr_array((coefs * features.scales[variables], places), (done, features.count))
    codes.eliminate_zeros()
    return codes


def _ends(route: Route, task: Task, goal: Goal) -> _Ends | _Failed:
    """Keep only the ends, so that the paths of one chunk at a time are in memory."""
    plain, ends = solve_ends(route, task, goal)
    parts = [(plain[ends.owners()], ends.variables, ends.coefs)]
    rest = np.delete(np.arange(len(task.responses)), plain).tolist()
    results = solve(route, task.part(rest), goal) if rest else []
    for place, result in zip(rest, results, strict=True):
        if result.failed:
            return _Failed(place, result)
        _, variables, coefs, _ = result.knots.point(len(result.knots.lams) - 1)
        parts.append((np.full(len(coefs), place), variables, coefs))
    places, variables, coefs = map(np.concatenate, zip(*parts, strict=True))
    return _Ends(places, variables, coefs, len(task.responses))


spell_out_options(sparse_codes, _WITHOUT_MEANING)
