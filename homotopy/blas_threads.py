"""Hold BLAS to one thread, so that it does not compete with workers, and sums in one order."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

lazy from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_holds: list[ExitStack] = []  # the same one, once for each caller


@cache
def _controller() -> Any:
    import scipy.linalg  # noqa: F401  (its BLAS has to be loaded to be found)

    return ThreadpoolController()


def _limit() -> Any:
    return _controller().limit(limits=1, user_api="blas")


def _hand_over(hold: ExitStack) -> None:
    """Set the limit again from a thread of its own, so that any caller can have it lifted."""
    limit, keeper = ExitStack(), hold.enter_context(ThreadPoolExecutor(1))
    keeper.submit(lambda: limit.enter_context(_limit())).result()
    hold.callback(keeper.submit, limit.close)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Limit the whole process, until the last of the callers that overlap has left.

    threadpoolctl lets only the thread that set a limit lift it. So the first caller sets it, and
    hands it over if it leaves before the others.
    """
    with _lock:
        first = not _holds
        hold = ExitStack() if first else _holds[0]
        if first:
            hold.enter_context(_limit())
        _holds.append(hold)
    try:
        yield
    finally:
        with _lock:
            _holds.pop()
            if first or not _holds:
                hold.close()
            if first and _holds:
                _hand_over(hold)


def on_one_blas_thread[Result](function: Callable[..., Result], *arguments: Any) -> Result:
    """Call a function in a worker. Some libraries have a limit for each thread, so set that too."""
    with one_blas_thread(), _limit():
        return function(*arguments)
