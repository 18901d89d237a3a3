"""Many paths at once, threads, and interruption."""

import io
import os
import subprocess
import sys
import threading
from concurrent.futures import CancelledError, ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from homotopy import PathLimitError, compute_path, compute_paths, cross_validate
from homotopy.display import progress
from homotopy.engine.driver import routes
from homotopy.parallel import Workforce
from tests.checks import assert_same_path
from tests.problems import correlated
from tests.routes import path_by

RNG = np.random.default_rng(0)
BINARY = RNG.integers(0, 2, (6, 12)), RNG.integers(-2, 3, (6, 40))
WIDE = correlated(30, 1500)[0], RNG.normal(size=(30, 12))


@pytest.mark.parametrize(
    "options", [{}, {"fit_intercept": True, "max_active": 3}, {"lambda_min": 1}]
)
@pytest.mark.parametrize(("X", "Y"), [BINARY, WIDE, (sparse.csr_array(BINARY[0]), BINARY[1])])
def test_a_batch_is_its_paths_one_by_one(X, Y, options):
    for path, y in zip(compute_paths(X, Y, **options), Y.T, strict=True):
        assert_same_path(path, compute_path(X, y, **options))


@pytest.mark.parametrize("lambda_min", [0, 8])
@pytest.mark.parametrize("shape", [(60, 450), (45, 300), (90, 70)])
def test_a_large_batch_that_shares_its_gram_matrix_is_its_paths_one_by_one(shape, lambda_min):
    X, Y = correlated(*shape)[0], np.random.default_rng(1).normal(size=(shape[0], 50))
    # The paths that are tried first are far shorter than the rest.
    Y[:, [0, 25, 49]] = X[:, :3]
    for path, y in zip(compute_paths(X, Y, lambda_min=lambda_min), Y.T, strict=True):
        assert_same_path(path, compute_path(X, y, lambda_min=lambda_min), rtol=1e-6)


def test_an_error_in_a_batch_names_its_response():
    with pytest.raises(PathLimitError, match="path of response 1 goes on"):
        compute_paths(np.eye(3), [[1, 3], [0, 2], [0, 1]], max_breakpoints=2)


def assert_identical(paths, others):
    for path, other in zip(paths, others, strict=True):
        assert_array_equal(path.coefs, other.coefs)


@pytest.mark.parametrize("problem", [BINARY, WIDE])
def test_the_number_of_workers_changes_no_bit(problem):
    assert_identical(compute_paths(*problem, workers=5), compute_paths(*problem, workers=1))


BLAS_THREADS = """
import time, scipy.linalg
from concurrent.futures import ThreadPoolExecutor
from threadpoolctl import threadpool_info, threadpool_limits
from homotopy.parallel import Workforce

def counts(pause=0):
    time.sleep(pause)
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

before = counts()
with ThreadPoolExecutor(2) as pool:
    assert Workforce().map(counts, [0, 0], "") == [{1}, {1}]
    assert Workforce(pool).map(counts, [0.05, 0.2], "") == [{1}, {1}]
    assert counts() == before
    assert list(pool.map(lambda s: Workforce().map(counts, [s], ""), [0.05, 0.2])) == [[{1}]] * 2
    assert counts() == before
    alone = Workforce(workers=1)
    assert list(pool.map(lambda s: alone.map(counts, [s], ""), [0.05, 0.2])) == [[{1}]] * 2
    assert counts() == before
    assert pool.submit(lambda: (threadpool_limits(1), counts())[1]).result() == {1}
"""


def test_chunks_get_one_blas_thread_anywhere_and_the_process_gets_its_own_back():
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "2"}
    subprocess.run([sys.executable, "-c", BLAS_THREADS], env=environment, check=True)


def test_frames_give_the_paths_of_their_arrays():
    X, Y = map(pd.DataFrame, BINARY)
    assert_identical(compute_paths(X, Y), compute_paths(*BINARY))


@pytest.mark.filterwarnings("ignore")  # the cluster's own, about ports and shutting down
def test_a_batch_runs_on_a_dask_cluster():
    from distributed import Client

    local = compute_paths(*WIDE)
    settings = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with Client(host="127.0.0.1", **settings) as client:
        remote = compute_paths(*WIDE, executor=client.get_executor())
        assert_identical(compute_paths(*WIDE, executor=client), local)
        X, y = correlated(30, 5)
        assert cross_validate(X, y, executor=client).lam_1se == cross_validate(X, y).lam_1se
    assert_identical(remote, local)


def test_calls_from_several_threads_do_not_interfere():
    problems = [correlated(40, 50 + 100 * (seed % 4), seed) for seed in range(24)]
    with ThreadPoolExecutor(6) as pool:
        paths = list(pool.map(lambda problem: compute_path(*problem), problems))
    assert_identical(paths, [compute_path(*problem) for problem in problems])


@pytest.mark.parametrize("kind", [routes.Floats, routes.DoubleDoubles])
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_a_gram_matrix_may_be_formed_between_chances_to_interrupt(monkeypatch, kind, container):
    X, y = correlated(70, 45)
    whole = compute_path(X, y, ridge=0.1)
    monkeypatch.setattr(kind, "gram_effort", 1)
    path = path_by(lambda system: kind(system, 0, True), container(X), y, ridge=0.1)
    assert_same_path(path, whole)


def test_a_worker_stops_once_its_caller_has_been_interrupted():
    stop = threading.Event()
    stop.set()
    with ThreadPoolExecutor(1, initializer=routes.cancellation.set, initargs=(stop,)) as pool:
        assert isinstance(pool.submit(compute_path, *correlated(9, 3)).exception(), CancelledError)


@pytest.mark.parametrize(("terminal", "wanted"), [(True, True), (True, False), (False, True)])
def test_progress_shows_only_in_a_terminal_and_when_wanted(monkeypatch, terminal, wanted):
    stream = io.StringIO()
    monkeypatch.setattr(stream, "isatty", lambda: terminal)
    monkeypatch.setattr("sys.stderr", stream)
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    compute_paths(*BINARY, progress=wanted)
    assert ("/40" in stream.getvalue()) == (terminal and wanted)


def test_one_worker_starts_no_thread(monkeypatch):
    def refuse(_):
        raise RuntimeError("can't start new thread")

    X, y = correlated(30, 5)
    paths, result = compute_paths(*BINARY, workers=2), cross_validate(X, y, workers=2)
    monkeypatch.setattr(threading.Thread, "start", refuse)
    assert_identical(compute_paths(*BINARY, workers=1), paths)
    assert cross_validate(X, y, workers=1).lam_min == result.lam_min


def test_a_shutdown_that_cancels_the_chunks_releases_the_caller():
    pool, submitted, outcome = ThreadPoolExecutor(1), threading.Event(), []

    class Chunks(list):
        def __iter__(self):
            yield from super().__iter__()
            submitted.set()

    def shut_down(_):
        submitted.wait()
        pool.shutdown(wait=False, cancel_futures=True)

    def call():
        try:
            Workforce(pool).map(shut_down, Chunks(range(3)), "")
        except CancelledError as error:
            outcome.append(error)

    caller = threading.Thread(target=call, daemon=True)
    caller.start()
    caller.join(30)
    assert len(outcome) == 1
