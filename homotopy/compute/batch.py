"""`compute_paths`: many responses on one design."""

import copy
from collections.abc import Callable
from concurrent.futures import Executor
from functools import partial
from itertools import chain
from typing import Any

from homotopy.compute.single import spell_out_options
from homotopy.engine import Goal, Route, Task, batch_route, solve
from homotopy.parallel import Workforce
from homotopy.problem.model import Features, Responses
from homotopy.problem.options import read_options
from homotopy.problem.prepare import prepare
from homotopy.results.path import Path, path_of

type Solver[Solved] = Callable[[Route, Task, Goal], Solved]

_CHUNKS_FOR_EACH_WORKER = 8  # enough to even out the load, and to show progress
_LONGEST_CHUNK = 500


def compute_paths(
    X: Any, Y: Any, *, executor: Executor | None = None, workers: int | None = None, **options: Any
) -> list[Path]:
    """Compute one path for each column of Y. The options are those of `compute_path`.

    Work on X is done once. The paths run on `workers` threads, by default one for each core, or in
    chunks on any `concurrent.futures` executor or Dask `Client`. There `workers` says how many the
    executor has. Results do not depend on either.

    >>> paths = compute_paths([[1, 0], [0, 1]], [[3, 1], [-1, 2]])
    >>> [path.breakpoints.tolist() for path in paths]
    [[3.0, 1.0, 0.0], [2.0, 1.0, 0.0]]
    """
    features, responses = prepare(X, Y, read_options(options), several=True)
    return follow_all(features, responses, Workforce(executor, workers, features.options.progress))


def follow_all(features: Features, responses: Responses, workforce: Workforce) -> list[Path]:
    """Compute the paths of a prepared problem."""
    route, chunks = solve_in_chunks(solve, features, responses.task, workforce)
    return [
        path_of(responses.problem(features, i), result, responses.task, route, i)
        for i, result in enumerate(chain.from_iterable(chunks))
    ]


def solve_in_chunks[Solved](
    solver: Solver[Solved], features: Features, task: Task, workforce: Workforce
) -> tuple[Route, list[Solved]]:
    """Return the route that the responses share, and what a solver makes of each chunk of them."""
    local = workforce.executor is None
    route, count = batch_route(features.system, features.goal, task), len(task.responses)
    if local:
        route.share()
    length = min(-(-count // (workforce.size * _CHUNKS_FOR_EACH_WORKER)), _LONGEST_CHUNK)
    chunks = [task.part(slice(first, first + length)) for first in range(0, count, length)]
    sizes = [len(chunk.responses) for chunk in chunks]
    solve_chunk = partial(_solve_chunk, solver, route, features.goal, local)
    return route, workforce.map(solve_chunk, chunks, "paths", sizes)


def _solve_chunk[Solved](
    solver: Solver[Solved], route: Route, goal: Goal, local: bool, chunk: Task
) -> Solved:
    if not local:  # arrays can arrive read-only, which would be another type to compile for
        route, chunk = copy.deepcopy((route, chunk))
    return solver(route, chunk, goal)


spell_out_options(compute_paths)
