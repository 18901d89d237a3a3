"""Run independent chunks of work on this machine's cores, or on any executor."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any, NamedTuple, TypeVar

from homotopy.display.progress import Progress
from homotopy.engine.runs import cancellation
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
            if self.executor is None:
                stack.enter_context(_one_blas_thread())
                pool = ThreadPoolExecutor(self.size, initializer=cancellation.set, initargs=(stop,))
                stack.callback(pool.shutdown, wait=False)
                futures = [pool.submit(function, chunk) for chunk in chunks]
            else:
                futures = [self.executor.submit(_run_alone, function, chunk) for chunk in chunks]
            stack.callback(stop.set)
            stack.callback(lambda: [future.cancel() for future in futures])
            results: list[Result] = []
            for place, future in enumerate(futures):
                while not wait([future], _POLL_SECONDS).done:
                    bar.show(sum(sizes[:place]))
                results.append(future.result())
                bar.show(sum(sizes[: place + 1]))
        return results


def _run_alone(function: Callable[[Chunk], Result], chunk: Chunk) -> Result:
    with _one_blas_thread():
        return function(chunk)


_blas_lock = threading.Lock()
_blas_limits: list[Any] = []


@cache
def _blas_controller() -> Any:
    import scipy.linalg  # noqa: F401  (its BLAS has to be loaded to be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def _one_blas_thread() -> Iterator[None]:
    """Keep BLAS from competing with the workers, and its sums in one order.

    The limit is global, so callers share it.
    """
    with _blas_lock:
        limit = (
            _blas_limits[0] if _blas_limits else _blas_controller().limit(limits=1, user_api="blas")
        )
        _blas_limits.append(limit)
    try:
        yield
    finally:
        with _blas_lock:
            _blas_limits.pop()
            if not _blas_limits:
                limit.restore_original_limits()
