"""Hold BLAS to one thread, so that it does not compete with workers, and sums in one order."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any, TypeVar

Result = TypeVar("Result")

_lock = threading.Lock()
_holds: list[ExitStack] = []  # the same one, once for each caller


@cache
def _controller() -> Any:
    import scipy.linalg  # noqa: F401  (its BLAS has to be loaded to be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def _limit() -> Any:
    return _controller().limit(limits=1, user_api="blas")


def _hold() -> ExitStack:
    """Set the limit from a thread of its own, since threadpoolctl lets only that one lift it."""
    hold, limit = ExitStack(), ExitStack()
    keeper = hold.enter_context(ThreadPoolExecutor(1))
    keeper.submit(lambda: limit.enter_context(_limit())).result()
    hold.callback(keeper.submit, limit.close)
    return hold


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Limit the whole process, until the last of the callers that overlap has left."""
    with _lock:
        _holds.append(_holds[0] if _holds else _hold())
    try:
        yield
    finally:
        with _lock:
            hold = _holds.pop()
            if not _holds:
                hold.close()


def on_one_blas_thread(function: Callable[..., Result], *arguments: Any) -> Result:
    """Call a function in a worker. Some libraries have a limit for each thread, so set that too."""
    with one_blas_thread(), _limit():
        return function(*arguments)
