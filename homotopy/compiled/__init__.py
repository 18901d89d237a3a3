"""Run kernels under numba. All that imports numba or llvmlite is in this package.

Importing this module loads neither, so a tiny problem never waits for them.
"""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

lazy import numba

lazy from homotopy.compiled.interim import Interim

# Loading compiled code takes about this long, so interpreting pays until it has cost as much.
PATIENCE_SECONDS = 2.0
_interpreted_seconds = 0.0
_compiled: dict[Any, Any] = {}


def runnable[Function: Callable[..., Any]](entry: Function, compiled: bool) -> Function:
    """Return a kernel for Python to call: its compiled form, or itself."""
    if not compiled:
        return entry
    if entry not in _compiled:
        _compiled[entry] = Interim(entry)
    function: Function = _compiled[entry]
    return function


def can_compile() -> bool:
    """Whether numba's compiler is switched on. Without it, kernels are interpreted."""
    return not numba.config.DISABLE_JIT


def worth_compiling(tiny: bool) -> bool:
    """Whether a float64 job should run compiled."""
    loaded = "homotopy.compiled.native" in sys.modules
    return not tiny or loaded or _interpreted_seconds > PATIENCE_SECONDS


@contextmanager
def spending_patience() -> Iterator[None]:
    """Count the time inside as interpreting that compiled code would have saved."""
    global _interpreted_seconds
    began = time.perf_counter()
    yield
    _interpreted_seconds += time.perf_counter() - began
