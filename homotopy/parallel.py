"""Run independent chunks of work on this machine's cores, or on any executor."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor, wait
from contextlib import ExitStack
from typing import NamedTuple, TypeVar

from homotopy.blas_threads import on_one_blas_thread, one_blas_thread
from homotopy.display.progress import Progress
from homotopy.engine import cancellation
from homotopy.problem.options import require_count

Chunk = TypeVar("Chunk")
Result = TypeVar("Result")
_POLL_SECONDS = 0.1


class Workforce(NamedTuple):
    """Where chunks run: on `executor`, or else on `workers` threads (by default, one a core)."""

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

    def map(
        self,
        function: Callable[[Chunk], Result],
        chunks: Sequence[Chunk],
        unit: str,
        sizes: Sequence[int] | None = None,
    ) -> list[Result]:
        """Return the results in order. For an executor, the function and chunks must pickle.

        Progress counts `unit`, of which each chunk has its size, or 1.
        """
        sizes, stop = sizes or [1] * len(chunks), threading.Event()
        with ExitStack() as stack:
            bar = stack.enter_context(Progress(self.progress, unit, sum(sizes)))
            pool = self.executor
            if pool is None:
                stack.enter_context(one_blas_thread())
                pool = ThreadPoolExecutor(self.size, initializer=cancellation.set, initargs=(stop,))
                stack.callback(pool.shutdown, wait=False)
            futures = [pool.submit(on_one_blas_thread, function, chunk) for chunk in chunks]
            stack.callback(stop.set)
            stack.callback(lambda: [future.cancel() for future in futures])
            results: list[Result] = []
            for place, future in enumerate(futures):
                while not wait([future], _POLL_SECONDS).done:
                    bar.show(sum(sizes[:place]))
                results.append(future.result())
                bar.show(sum(sizes[: place + 1]))
        return results
