"""Stand in for compiled code by interpreting, while the background process is still compiling it.

Callers see no difference, so a problem takes the same route whichever runs. A job that is under way
when the code arrives starts again in it, and so ends about when it would have by waiting.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from homotopy.arithmetic.kernels import RECORDS
from homotopy.compiled import background, native

# A loop over a longer array cannot be broken off, and could outlast the compiling.
_LONGEST_ARRAY = 5_000_000
_TURN_SECONDS = 0.2
# Double-doubles exist only in compiled code, and residues compile sooner than they are interpreted.
_OPENS_PRECISE, _NEVER_INTERPRETED = "open_precise_job", ("sweep_residues", "combine_residues")


@dataclass
class _Job:
    """A record that an interpreted kernel has made, and how to make it in compiled code."""

    state: Any
    reopen: Callable[[], Any] | None  # None once that has been done


class Interim:
    """A kernel that runs compiled as soon as it can."""

    def __init__(self, kernel: Callable[..., Any]) -> None:
        self._kernel, self._native = kernel, native.Entry(kernel)
        self._engine = background.PRECISE if kernel.__name__ == _OPENS_PRECISE else background.FLOAT

    def __call__(self, *arguments: Any) -> Any:
        if type(arguments[0]) is _Job:
            return self._continue(*arguments)
        if not background.is_pending(self._engine) or self._kernel.__name__ in _NEVER_INTERPRETED:
            return self._native(*arguments)
        if self._engine == background.PRECISE or _longest(arguments) > _LONGEST_ARRAY:
            background.wait_for(self._engine)
            return self._native(*arguments)
        result = self._interpret(*arguments)
        if type(result) in RECORDS:
            return _Job(result, partial(self._native, *arguments))
        return result

    def _interpret(self, *arguments: Any) -> Any:
        with np.errstate(all="ignore"):  # as in compiled code
            return self._kernel(*arguments)

    def _continue(self, job: _Job, *effort: int) -> Any:
        """Read a job, or, given an effort, work on it and return its progress."""
        if effort and job.reopen and not background.is_pending(self._engine):
            job.state, job.reopen = job.reopen(), None
        if not job.reopen:
            return self._native(job.state, *effort)
        if not effort:
            return self._interpret(job.state)
        # The effort was meant for compiled code, so go by the clock.
        end, before = time.monotonic() + _TURN_SECONDS, None
        while (progress := self._interpret(job.state, 1)) != before and time.monotonic() < end:
            before = progress
        return progress


def _longest(value: Any) -> int:
    if isinstance(value, tuple):
        return max(map(_longest, value), default=0)
    return int(np.size(value))
