"""Marks for code that runs both as plain Python and under numba.

Nothing here imports numba, so a tiny problem never waits for it. `native` hands the marked
functions and classes to numba when compiled code is first needed.
"""

from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

type Array = NDArray[Any]
type Number = Any  # anything with + - * / and comparisons


KERNELS: list[Callable[..., Any]] = []
RECORDS: list[type] = []


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Mark a function as callable from compiled code."""
    KERNELS.append(function)
    return function


def record[Class: type](cls: Class) -> Class:
    """Mark a dataclass as mutable state that compiled code may build, with its methods."""
    RECORDS.append(cls)
    return cls
