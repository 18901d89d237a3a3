"""The background process, with a stub for its compiling, and what runs in the meantime."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from itertools import count

import numpy as np
import psutil
import pytest
from numpy.testing import assert_allclose

import homotopy as hp
from homotopy import compiled
from homotopy.compiled import background

# It notes that it has started, and finishes when it is told to.
STUB = """
import os, pathlib, time
from homotopy.compiled import background
def job():
    folder = pathlib.Path(os.environ["NUMBA_CACHE_DIR"])
    (folder / f"{os.getpid()}.started").touch()
    while not (folder / "finish").exists():
        time.sleep(0.05)
    for engine in background.ENGINES:
        background.mark_cached(engine)
"""
PRELUDE = f"""
import sys
from homotopy.compiled import background
background._PROGRAM = {STUB!r}
"""
ASK = "\nprint(background.is_pending('float'))"


def until(condition):
    end = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < end
        time.sleep(0.05)
    return result


def has_ended(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True


class Cache:
    def __init__(self, folder):
        self.folder = folder

    def start(self, code, **variables):
        environment = {**os.environ, background.SWITCH: "1", "NUMBA_CACHE_DIR": str(self.folder)}
        command = [sys.executable, "-W", "error", "-c", PRELUDE + code]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(command, env=environment | variables, **pipes)

    def run(self, code, **variables):
        """This returns only when the process has ended and its pipes have closed."""
        return self.start(code, **variables).communicate(timeout=100)

    def claims(self):
        return [*self.folder.rglob("*.claim")]

    def started(self):
        return [int(file.stem) for file in self.folder.glob("*.started")]


@pytest.fixture
def cache(tmp_path):
    cache = Cache(tmp_path)
    yield cache
    for claim in cache.claims():
        with suppress(ValueError, ProcessLookupError):
            os.kill(int(claim.read_text()), signal.SIGTERM)


def test_a_cold_cache_answers_without_compiling_and_says_so_in_one_line(cache):
    code = """
import numpy, homotopy
from numba.core import event
X = numpy.random.default_rng(0).normal(size=(30, 900))
with event.install_recorder("numba:compile") as compiles:
    paths = [homotopy.compute_path(X, y) for y in X.T[:2] + 1]
    print([path.verify().ok for path in paths], len(compiles.buffer))
"""
    out, err = cache.run(code)
    assert out == "[True, True] 0\n"
    assert len(err.splitlines()) == 1 and "background" in err
    [pid] = until(cache.started)
    assert not has_ended(pid)


def test_processes_that_start_together_share_one_compile_and_see_it_end(cache):
    code = ASK + "; sys.stdout.flush(); background.wait_for('precise')" + ASK
    users = [cache.start(code) for _ in range(3)]
    assert [user.stdout.readline() for user in users] == ["True\n"] * 3
    (cache.folder / "finish").touch()
    assert [user.communicate(timeout=100)[0] for user in users] == ["False\n"] * 3
    assert cache.run(ASK) == ("False\n", "")
    [pid] = cache.started()
    until(lambda: has_ended(pid))


def test_a_killed_compile_is_neither_waited_for_nor_started_again(cache):
    cache.run(ASK)
    [pid] = until(cache.started)
    os.kill(pid, signal.SIGTERM)
    code = "background._STALE_SECONDS = 1; background.wait_for('float')"
    assert cache.run(code + "\nprint(background.is_pending('precise'))") == ("False\n", "")
    assert [int(claim.read_text()) for claim in cache.claims()] == [pid]


def test_a_compile_ends_when_its_cache_is_removed(cache):
    cache.run(ASK)
    [pid] = until(cache.started)
    cache.claims()[0].unlink()
    until(lambda: has_ended(pid))


def test_a_compile_that_hangs_is_ended(cache):
    cache.run("background._PROGRAM += 'background._LONGEST_SECONDS = 3'" + ASK)
    until(lambda: has_ended(int(cache.claims()[0].read_text())))
    assert not [*cache.folder.rglob("*.float")]


@pytest.mark.parametrize(
    ("code", "variables"),
    [
        ("", {background.SWITCH: "0"}),
        ("", {"NUMBA_DISABLE_JIT": "1"}),
        ("sys.frozen = True", {}),
        ("sys.executable = None", {}),
        ("import os; sys.executable = os.path.join(sys.prefix, 'application')", {}),
        ("sys.executable += '-removed'", {}),
    ],
)
def test_where_no_process_may_start_the_compile_is_in_place(cache, code, variables):
    assert cache.run(code + ASK, **variables) == ("False\n", "")
    assert not any(claim.read_text() for claim in cache.claims())


def events(paths):
    return [[(event.kind, event.names) for event in path.events] for path in paths]


@pytest.mark.parametrize("shape", [(40, 45), (20, 400)])
@pytest.mark.parametrize("arrival", [0, 3, 12, 40, np.inf])
def test_events_do_not_depend_on_when_compiled_code_arrives(monkeypatch, shape, arrival):
    from homotopy.compiled import interim

    rng = np.random.default_rng(0)
    X, Y = rng.integers(0, 2, shape), rng.integers(0, 5, (shape[0], 2))
    X[:, 0] = X[:, 1]
    expected, asked = hp.compute_paths(X, Y, workers=1), count()
    monkeypatch.setattr(interim, "_TURN_SECONDS", 0)
    monkeypatch.setattr(background, "is_pending", lambda _: next(asked) < arrival)
    paths = hp.compute_paths(X, Y, workers=1)
    assert events(paths) == events(expected)
    for path, other in zip(paths, expected, strict=True):
        assert_allclose(path.coefs, other.coefs, atol=1e-9)


def test_a_job_under_way_is_interpreted_no_further_once_compiled_code_arrives(monkeypatch):
    from homotopy.compiled import interim

    steps, interpret = [], interim.Interim._interpret

    def counted(self, *arguments):
        steps.append(arguments)
        return interpret(self, *arguments)

    monkeypatch.setattr(interim, "_TURN_SECONDS", 0)
    monkeypatch.setattr(interim.Interim, "_interpret", counted)
    monkeypatch.setattr(background, "is_pending", lambda _: len(steps) < 20)
    X = np.random.default_rng(0).normal(size=(80, 81))
    assert len(hp.compute_path(X[:, 1:], X[:, 0]).breakpoints) > 80
    assert len(steps) == 20


def test_precompile_reaches_both_engines_and_the_small_kernels(monkeypatch):
    marked = []
    monkeypatch.setattr(compiled, "_compiled", used := {})
    monkeypatch.setattr(background, "mark_cached", lambda engine: marked.append({*used}))
    hp.precompile()
    floats, both = ({kernel.__name__ for kernel in kernels} for kernels in marked)
    small = {"_store_scaled", "_pair_up", "_share_out", "_round_blocks", "_scatter"}
    assert floats >= {"open_job", "work", "read_job", "_scatter_signs"} | small
    assert both - floats >= {"open_precise_job", "read_precise_job", "sweep_residues"}
