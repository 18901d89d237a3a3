"""One detached process that fills a cold cache, and the files by which others follow it.

Whoever creates the file `claim` starts the process, which keeps touching that file and leaves
another for each engine that it finishes. The claim is never removed, so there is no second start:
once it goes stale, each caller compiles for itself.
"""

import faulthandler
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

SWITCH = "HOMOTOPY_BACKGROUND_COMPILE"
FLOAT, PRECISE = ENGINES = "float", "precise"  # in the order of their compiling

_BEAT_SECONDS, _STALE_SECONDS, _LONGEST_SECONDS = 0.2, 15, 1800
_PROGRAM = "from homotopy import precompile as job"
_CHILD = """
import sys
sys.path[:] = sys.argv[1:]
{}
from homotopy.compiled.background import serve
serve(job)
"""
# A go-between that ends at once, so that the user's process has no child to wait for or reap.
_LAUNCHER = """
import sys
from subprocess import DEVNULL, Popen
print(Popen(sys.argv[1:], stdout=DEVNULL).pid)
"""

_lock = threading.Lock()
_settled: set[str] = set()  # the engines that this process now loads or compiles for itself


def is_pending(engine: str) -> bool:
    """Whether an engine is still to come from the background process. Start that if none has."""
    if engine in _settled:
        return False
    with _lock:
        if _is_enabled() and not _file(engine).exists():
            _start()
        if pending := _is_coming(engine):
            _announce()
        else:
            _settled.update(ENGINES[: ENGINES.index(engine) + 1])
    return pending


def wait_for(engine: str) -> None:
    """Wait while a background process is at an engine. From then on, compile it in place."""
    while _is_coming(engine):
        time.sleep(_BEAT_SECONDS)
    _settled.update(ENGINES[: ENGINES.index(engine) + 1])


def mark_cached(engine: str) -> None:
    if _stem():
        with suppress(OSError):
            _file(engine).touch()


def serve(job: Callable[[], None]) -> None:
    """Be the background process."""
    faulthandler.dump_traceback_later(_LONGEST_SECONDS, exit=True)
    threading.Thread(target=_beat, args=[_file("claim")], daemon=True).start()
    job()


def _beat(claim: Path) -> None:
    with suppress(OSError):
        while True:
            os.utime(claim)
            time.sleep(_BEAT_SECONDS)
    os._exit(1)  # the cache has been removed, or is not the one that was claimed


@cache
def _stem() -> str | None:
    from homotopy.compiled import native

    return native.cache_stem()


def _file(kind: str) -> Path:
    return Path(f"{_stem()}.{kind}")


def _is_enabled() -> bool:
    return os.environ.get(SWITCH) != "0" and _stem() is not None


def _is_coming(engine: str) -> bool:
    if not _is_enabled() or _file(engine).exists():
        return False
    try:
        return abs(time.time() - _file("claim").stat().st_mtime) < _STALE_SECONDS
    except OSError:
        return False


def _start() -> None:
    # In a frozen or embedded interpreter, the executable is the application itself.
    if hasattr(sys, "frozen") or not Path(sys.executable or "").name.lower().startswith("python"):
        return
    child = [sys.executable, "-c", _CHILD.format(_PROGRAM), *map(str, sys.path)]
    with suppress(OSError), _file("claim").open("x") as claim:
        try:
            subprocess.run(
                [sys.executable, "-c", _LAUNCHER, *child],
                stdin=subprocess.DEVNULL,
                stdout=claim,  # which so holds the process's id
                stderr=subprocess.DEVNULL,
                env={**os.environ, SWITCH: "0"},
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
                check=True,
            )
        except OSError, subprocess.CalledProcessError:
            os.utime(claim.name, (0, 0))


@cache
def _announce() -> None:
    print(
        "homotopy: compiling in the background, once for this install. Until then it is slower.",
        file=sys.stderr,
    )
