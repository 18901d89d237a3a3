"""Compile kernels with numba, and keep the result on disk."""

import dataclasses
import gc
import hashlib
import inspect
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, wraps
from importlib.resources import files
from pickle import UnpicklingError
from types import FunctionType
from typing import Any

import numba
from numba import types
from numba.core import event
from numba.core.registry import cpu_target
from numba.experimental import structref
from numba.extending import overload_method, register_jitable

from homotopy.arithmetic import kernels
from homotopy.compiled import blas, double_double  # noqa: F401  (importing registers them)
from homotopy.compiled.options import ENTRY, INNER, STOCK

_lock = threading.Lock()
_registered: set[Any] = set()
_dispatchers: set[Any] = set()
_DAMAGE = EOFError, UnpicklingError
_LONG_WAITS = {"open_job": "engine", "open_precise_job": "high-precision engine"}


class Handle(structref.StructRefProxy):
    """Python's opaque reference to a record that lives in compiled code."""


class _Announcer(event.Listener):
    """Explains the wait for the tracker. numba sends this event only if its cache has missed."""

    collecting = False

    def on_start(self, started: Any) -> None:
        dispatcher = started.data["dispatcher"]
        if dispatcher not in _dispatchers:
            return
        # Compiling makes millions of objects, and collecting among them takes a sixth of its time.
        self.collecting = gc.isenabled()
        gc.disable()
        if engine := _LONG_WAITS.get(dispatcher.__name__):
            print(f"homotopy: compiling the {engine}, once for this install.", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        if ended.data["dispatcher"] in _dispatchers and self.collecting:
            gc.enable()


event.register("numba:compile", _Announcer())


class Entry:
    """The compiled form of a kernel. It releases the GIL, and survives a broken cache."""

    def __init__(self, kernel: Callable[..., Any]) -> None:
        # numba's cache watches only the entry's own file, so the name carries a digest of them all.
        self._keyed = FunctionType(kernel.__code__, kernel.__globals__, kernel.__name__)
        self._keyed.__qualname__ = f"{kernel.__name__}_{_digest()}"
        with _lock:
            _register_marked()
        try:
            self._compile(cache=True)
        except RuntimeError:  # neither the install nor the user's cache folder is writable
            self._compile(cache=False)

    def _compile(self, cache: bool) -> None:
        self._dispatcher = numba.njit(self._keyed, cache=cache, **ENTRY)
        _dispatchers.add(self._dispatcher)

    def __call__(self, *arguments: Any) -> Any:
        try:
            try:
                return self._dispatcher(*arguments)
            except _DAMAGE:
                self._dispatcher.recompile()  # which empties a damaged index
                return self._dispatcher(*arguments)
        except OSError as error:
            if error.errno is None:  # no fault of the disk's, but such as the user's own timeout
                raise
            with suppress(OSError, *_DAMAGE):  # code that could not be saved is in memory
                return self._dispatcher(*arguments)
            self._compile(cache=False)
            return self._dispatcher(*arguments)


def _sources(folder: Any) -> Iterator[bytes]:
    for child in sorted(folder.iterdir(), key=lambda child: child.name):
        if child.is_dir():
            yield from _sources(child)
        elif child.name.endswith(".py"):
            yield child.read_bytes()


@cache
def _digest() -> str:
    """Cover all that compiled code depends on: the source, the processor and numba's switches."""
    processor = cpu_target.target_context.codegen().magic_tuple()
    digest = hashlib.sha256(repr((processor, STOCK, numba.config.BOUNDSCHECK)).encode())
    for package in ("arithmetic", "compiled", "engine"):
        digest.update(b"".join(_sources(files("homotopy") / package)))
    return digest.hexdigest()[:12]


def cache_stem() -> str | None:
    """Return how the paths of notes on this cache begin, or None if nothing will be cached."""
    if numba.config.DISABLE_JIT:
        return None
    try:
        folder = numba.njit(_chooser, cache=True).stats.cache_path  # any function here would do
    except RuntimeError:
        return None
    return f"{folder}/{_digest()}-{sys.implementation.cache_tag}-numba-{numba.__version__}"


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
    for name, method in vars(cls).items():
        if inspect.isfunction(method) and not name.startswith("_"):
            overload_method(kind, name, jit_options=INNER, strict=False)(_chooser(method))


def _chooser(method: Callable[..., Any]) -> Callable[..., Any]:
    """numba asks for a function with a method's signature that picks its implementation."""
    return wraps(method)(lambda *_: method)
