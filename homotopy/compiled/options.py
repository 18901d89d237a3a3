"""How kernels are compiled, and the parts that lean on numba's internals, each of them optional."""

import os
from functools import cache
from importlib import import_module
from typing import Any

from numba.core.compiler import Compiler

# Set this to compile with numba's public means and BLAS alone.
STOCK = bool(os.environ.get("HOMOTOPY_STOCK_NUMBA"))


@cache
def optional(name: str) -> Any:
    """Return a module of this folder if it passes its own trial, and otherwise None.

    Only compiling asks, so a warm cache pays for no trial.
    """
    if STOCK:
        return None
    try:
        module = import_module(f"homotopy.compiled.{name}")
        return module if module.works() else None
    except Exception:  # a change inside numba can raise anything
        return None


def _entry_pipeline(*arguments: Any) -> Any:
    counting = optional("counting")
    return (counting.PlainCounts if counting else Compiler)(*arguments)


def _inner_pipeline(*arguments: Any) -> Any:
    linking = optional("linking")
    return (linking.LinkOnly if linking else Compiler)(*arguments)


# Sums may be reordered so that they vectorise. NaN keeps its meaning.
FAST = {
    "fastmath": {"reassoc", "contract", "nsz"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}
# For functions that Python calls.
ENTRY = {**FAST, "nogil": True, "pipeline_class": _entry_pipeline}
# For functions that only compiled code calls.
INNER = {**FAST, "pipeline_class": _inner_pipeline}
