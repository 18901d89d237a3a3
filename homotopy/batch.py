"""`compute_paths`: many responses on one design."""

import copy
from concurrent.futures import Executor
from functools import partial
from typing import Any

from homotopy.arithmetic.kernels import Array
from homotopy.compute import as_path, spell_out_options
from homotopy.engine import Arithmetic, Goal, Trace, batch_arithmetic, trace_paths
from homotopy.parallel import Workforce
from homotopy.problem.model import Features, Responses
from homotopy.problem.options import read_options
from homotopy.problem.prepare import prepare
from homotopy.results.path import Path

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
    count, local = len(responses.traced), workforce.executor is None
    arithmetic = batch_arithmetic(features.system, features.goal, responses.traced, responses.blurs)
    if local:
        arithmetic.share()
    length = min(-(-count // (workforce.size * _CHUNKS_FOR_EACH_WORKER)), _LONGEST_CHUNK)
    spans = [slice(first, first + length) for first in range(0, count, length)]
    chunks = [(responses.traced[span], responses.blurs[span]) for span in spans]
    task = partial(_trace_chunk, arithmetic, features.goal, local)
    results = workforce.map(task, chunks, "paths", [len(blurs) for _, blurs in chunks])
    traces = (trace for result in results for trace in result)
    return [as_path(responses.problem(features, i), trace, i) for i, trace in enumerate(traces)]


def _trace_chunk(
    arithmetic: Arithmetic, goal: Goal, local: bool, chunk: tuple[Array, Array]
) -> list[Trace]:
    if not local:  # arrays can arrive read-only, which would be another type to compile for
        arithmetic, chunk = copy.deepcopy((arithmetic, chunk))
    return trace_paths(arithmetic, *chunk, goal)


spell_out_options(compute_paths)
