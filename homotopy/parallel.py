"""Run independent chunks of work on this machine's cores, or on any executor."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor, wait
from contextlib import ExitStack
from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np

from homotopy.blas_threads import on_one_blas_thread, one_blas_thread
from homotopy.display.progress import Progress
from homotopy.engine import cancellation
from homotopy.problem.options import require_count

_POLL_SECONDS = 0.1
_MOST_CHUNKS = 64


class Workforce(NamedTuple):
    """Where chunks run: on `executor`, or else on `workers` threads (by default, one a core).

    `executor` may be a Dask `Client`. A single worker is the calling thread itself.
    """

    executor: Executor | None = None
    workers: int | None = None
    progress: bool = True

    @property
    def size(self) -> int:
        if self.workers is not None:
            require_count("workers", self.workers, 1)
            return self.workers
        affinity = getattr(os, "sched_getaffinity", None)
        return len(affinity(0)) if affinity else os.cpu_count() or 1

    def map[Chunk, Result](
        self,
        function: Callable[[Chunk], Result],
        chunks: Sequence[Chunk],
        unit: str,
        sizes: Sequence[int] | None = None,
    ) -> list[Result]:
        """Return the results in order. For an executor, the function and chunks must pickle.

        Progress counts `unit`, of which each chunk has its size, or 1.
        """
        sizes = sizes or [1] * len(chunks)
        with ExitStack() as stack:
            bar = stack.enter_context(Progress(self.progress, unit, sum(sizes)))
            pool = self._pool(stack)
            futures = [pool.submit(on_one_blas_thread, function, c) for c in chunks] if pool else []
            stack.callback(lambda: [future.cancel() for future in futures])
            results: list[Result] = []
            for place, chunk in enumerate(chunks):
                # `wait` alone never sees a future that a shutdown has cancelled.
                while futures and not futures[place].done():
                    wait([futures[place]], _POLL_SECONDS)
                    bar.show(sum(sizes[:place]))
                results.append(
                    futures[place].result() if futures else on_one_blas_thread(function, chunk)
                )
                bar.show(sum(sizes[: place + 1]))
        return results

    def each[Result](
        self, function: Callable[[Any], Result], items: Any, unit: str
    ) -> list[Result]:
        """Apply a function to each of some items, which are sent out in chunks."""
        chunks = np.array_split(items, min(len(items), _MOST_CHUNKS))
        results = self.map(partial(_apply, function), chunks, unit, [*map(len, chunks)])
        return [result for chunk in results for result in chunk]

    def _pool(self, stack: ExitStack) -> Executor | None:
        """Return where to submit the chunks, or None to run them in the calling thread."""
        if hasattr(self.executor, "get_executor"):
            # A Dask client. Pure tasks would be hashed, and shared with other callers.
            return cast(Executor, cast(Any, self.executor).get_executor(pure=False))
        if self.executor is not None:
            return self.executor
        stack.enter_context(one_blas_thread())
        if self.size == 1:
            return None
        stop = threading.Event()
        pool = ThreadPoolExecutor(self.size, initializer=cancellation.set, initargs=(stop,))
        stack.callback(pool.shutdown, wait=False)
        stack.callback(stop.set)
        return pool


def _apply[Result](function: Callable[[Any], Result], chunk: Any) -> list[Result]:
    return [function(item) for item in chunk]
