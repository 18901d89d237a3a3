"""Marks for code that runs both as plain Python and under numba.

Nothing here imports numba, so a tiny problem never waits for it. `native` hands the marked
functions and classes to numba when compiled code is first needed.
"""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Number: TypeAlias = Any  # anything with + - * / and comparisons

Function = TypeVar("Function", bound=Callable[..., Any])
Class = TypeVar("Class", bound=type)

KERNELS: list[Callable[..., Any]] = []
RECORDS: list[type] = []


def kernel(function: Function) -> Function:
    """Mark a function as callable from compiled code."""
    KERNELS.append(function)
    return function


def record(cls: Class) -> Class:
    """Mark a dataclass as mutable state that compiled code may build, with its methods."""
    RECORDS.append(cls)
    return cls
