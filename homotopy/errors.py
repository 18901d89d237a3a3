"""The errors that end a path early. Each keeps the part that is sound."""

from typing import Any


class IncompletePathError(Exception):
    """A path could not be followed to its end. `path` is the part before that, or `None`."""

    def __init__(self, message: str, path: Any = None) -> None:
        super().__init__(message)
        self.path = path


class PrecisionError(IncompletePathError, ArithmeticError):
    """No affordable arithmetic resolves the next stretch of the path.

    `path` is the sound part, or `None` if there is none.

    >>> issubclass(PrecisionError, ArithmeticError)
    True
    """


class PathLimitError(IncompletePathError, RuntimeError):
    """The path outgrew `max_breakpoints` or `max_memory`. `path` is the part computed.

    >>> from homotopy import compute_path
    >>> try:
    ...     compute_path([[1, 0], [2, -1]], [2, -3], max_breakpoints=3)
    ... except PathLimitError as error:
    ...     len(error.path.breakpoints)
    3
    """
