"""Marks for code that runs both as plain Python and under numba.

Nothing here imports numba, so a tiny problem never waits for it. `native` hands the marked
functions and classes to numba when compiled code is first needed.
"""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias, TypeVar

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Number: TypeAlias = Any  # anything with + - * / and comparisons

Function = TypeVar("Function", bound=Callable[..., Any])
Class = TypeVar("Class", bound=type)

KERNELS: list[Callable[..., Any]] = []
RECORDS: list[type] = []

# Loading compiled code takes about this long, so interpreting pays until it has cost as much.
PATIENCE_SECONDS = 2.0
_interpreted_seconds = 0.0
_compiled: dict[Any, Any] = {}


def kernel(function: Function) -> Function:
    """Mark a function as callable from compiled code."""
    KERNELS.append(function)
    return function


def record(cls: Class) -> Class:
    """Mark a dataclass as mutable state that compiled code may build and pass around."""
    RECORDS.append(cls)
    return cls


def runnable(entry: Function, compiled: bool) -> Function:
    """Return a kernel for Python to call: its compiled form, or itself."""
    if not compiled:
        return entry
    if entry not in _compiled:
        from homotopy.arithmetic import native

        _compiled[entry] = native.compile_entry(entry)
    function: Function = _compiled[entry]
    return function


def worth_compiling(tiny: bool) -> bool:
    """Whether a float64 job should run compiled."""
    loaded = "homotopy.arithmetic.native" in sys.modules
    return not tiny or loaded or _interpreted_seconds > PATIENCE_SECONDS


@contextmanager
def spending_patience() -> Iterator[None]:
    """Count the time inside as interpreting that compiled code would have saved."""
    global _interpreted_seconds
    began = time.perf_counter()
    yield
    _interpreted_seconds += time.perf_counter() - began
