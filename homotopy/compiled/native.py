"""Compile kernels with numba, and keep the result on disk."""

import dataclasses
import gc
import hashlib
import re
import sys
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any, cast

import numba
from numba import types
from numba.core import event
from numba.experimental import structref
from numba.extending import register_jitable

from homotopy.arithmetic import kernels
from homotopy.arithmetic.kernels import Function
from homotopy.compiled import blas  # noqa: F401  (importing it registers it)
from homotopy.compiled.linking import FAST, INNER

_lock = threading.Lock()
_entries: dict[Callable[..., Any], Any] = {}
_registered: set[Any] = set()


class Handle(structref.StructRefProxy):
    """Python's opaque reference to a record that lives in compiled code."""


class _Announcer(event.Listener):
    """Explains the wait for the tracker. numba sends this event only if its cache has missed."""

    def __init__(self) -> None:
        self.announced: set[bool] = set()
        self.collecting = False

    def on_start(self, started: Any) -> None:
        dispatcher = started.data["dispatcher"]
        if dispatcher not in _entries.values():
            return
        # Compiling makes millions of objects, and collecting among them takes a sixth of its time.
        self.collecting = gc.isenabled()
        gc.disable()
        precise = "precise" in dispatcher.__name__
        if dispatcher.__name__.endswith(("job", "work")) and precise not in self.announced:
            self.announced.add(precise)
            engine = "high-precision engine" if precise else "engine"
            print(f"homotopy: compiling the {engine}, once for this install.", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        if ended.data["dispatcher"] in _entries.values() and self.collecting:
            gc.enable()


event.register("numba:compile", _Announcer())


def compile_entry(entry: Function) -> Function:
    """Return the compiled form of a kernel. It releases the GIL."""
    if entry not in _entries:
        with _lock:
            _register_marked()
            _entries.setdefault(entry, _dispatcher(entry))
    return cast("Function", _entries[entry])


def _dispatcher(entry: Callable[..., Any]) -> Any:
    # numba's cache watches only the entry's own file, so the name carries a digest of them all.
    keyed = FunctionType(entry.__code__, entry.__globals__, entry.__name__)
    keyed.__qualname__ = f"{entry.__name__}_{_source_digest()}"
    try:
        return numba.njit(keyed, cache=True, nogil=True, **FAST)
    except RuntimeError:  # neither the install nor the user's cache folder is writable
        return numba.njit(keyed, nogil=True, **FAST)


@cache
def _source_digest() -> str:
    package = Path(__file__).parent.parent
    digest = hashlib.sha256()
    for source in sorted(package.rglob("*.py")):
        text = source.read_bytes()
        if re.search(rb"^(@kernel|@record|from numba)", text, re.MULTILINE):
            digest.update(text)
    return digest.hexdigest()[:12]


def _register_marked() -> None:
    for function in set(kernels.KERNELS) - _registered:
        register_jitable(**INNER)(function)
    for cls in set(kernels.RECORDS) - _registered:
        _register_record(cls)
    _registered.update(kernels.KERNELS, kernels.RECORDS)


class _RecordType(types.StructRef):
    def preprocess_fields(self, fields: Any) -> Any:
        return tuple((name, types.unliteral(kind)) for name, kind in fields)


def _register_record(cls: type) -> None:
    # The disk cache pickles the type by name, so it has to be an attribute of this module.
    name = f"{cls.__name__}Type"
    globals()[name] = kind = structref.register(
        type(name, (_RecordType,), {"__module__": __name__})
    )
    structref.define_constructor(cls, kind, [field.name for field in dataclasses.fields(cls)])
    structref.define_boxing(kind, Handle)
