"""Dependent columns, batches, sparse X and growth: `python -m benchmarks.scale [PART ...]`."""

import multiprocessing
import resource
import sys
import time
import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from benchmarks.harness import best_time, gaussian, load, print_header, print_row, standardised
from homotopy import compute_path, compute_paths

STANDARDISED = {"fit_intercept": True, "standardize": True}


def timed_path(X, y, **options):
    """Return the seconds for a path, and its number of breakpoints."""
    began = time.perf_counter()
    path = compute_path(X, y, **options)
    seconds = time.perf_counter() - began
    assert path.verify().ok
    if seconds < 2:
        seconds = best_time(lambda: compute_path(X, y, **options), 0.5)
    return seconds, len(path.breakpoints)


def dependent():
    print_header("data", "µs a breakpoint", "generic design", "ratio")
    for name in ["mushroom", "ames", "colon", "mice"]:
        X, y = standardised(*load(name))
        real, generic = (
            1e6 * np.divide(*timed_path(*problem))
            for problem in [(X, y), standardised(*gaussian(*X.shape))]
        )
        print_row(name, real, generic, real / generic)


def batches():
    import spams

    print_header("5,000 responses", "threads", "homotopy ms", "SPAMS ms", "speed-up")
    for n, p in [(64, 256), (100, 500)]:
        X = standardised(*gaussian(n, p, correlation=0))[0]
        Y = np.asfortranarray(np.random.default_rng(1).normal(size=(n, 5000)))
        some = compute_paths(X, Y[:, :200], max_active=30)
        lam = float(np.median([path.breakpoints[-1] for path in some]))
        for threads in (1, 2):
            ours = partial(compute_paths, X, Y, lambda_min=lam, workers=threads)
            theirs = partial(spams.lasso, Y, X, mode=2, lambda1=lam, numThreads=threads)
            ends = np.array([path.coefs[-1] for path in ours()])
            assert np.allclose(ends, theirs().toarray().T, atol=1e-7)
            times = 1e3 * best_time(ours, 2), 1e3 * best_time(theirs, 2)
            print_row(
                f"{n}x{p}, {np.mean(ends != 0) * p:.0f} active",
                threads,
                *times,
                times[1] / times[0],
            )


def vast():
    """Return the seconds and the peak bytes of a whole process that follows a very wide design."""
    n, p, entries, rng = 50_000, 500_000, 5_000_000, np.random.default_rng(0)
    rows = rng.integers(0, n, entries, np.int32)
    starts = np.arange(0, entries + 1, entries // p, np.int32)
    X = sparse.csc_array((rng.normal(size=entries), rows, starts), (n, p))
    y = X[:, :200] @ rng.normal(size=200) + 0.1 * rng.normal(size=n)
    began = time.perf_counter()
    path = compute_path(X, y, fit_intercept=True, max_active=500)
    seconds, peak = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    assert len(path.at(path.breakpoints[-1]).support) == 500 and path.verify().ok
    return seconds, peak * 1024


def sparse_designs():
    X, y = load("we8there")
    print_header("design", "seconds", "peak MB")
    print_row("we8there, sparse", timed_path(X, y, **STANDARDISED)[0], "")
    print_row("we8there, dense", timed_path(X.toarray(), y, **STANDARDISED)[0], "")
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        seconds, peak = pool.submit(vast).result()
    print_row("50,000 x 500,000, to 500 active", seconds, peak / 1e6)


def growth():
    print_header("from", "to", "time a breakpoint", "peak memory")
    for shapes in [
        [(2000, 200), (20000, 200)],
        [(200, 4000), (200, 40000)],
        [(100, 20000), (1000, 20000)],
        [(5000, 100), (5000, 1000)],
    ]:
        costs = []
        for shape in shapes:
            X, y = standardised(*gaussian(*shape))
            pace = np.divide(*timed_path(X, y))
            tracemalloc.start()
            compute_path(X, y)
            costs.append((pace, tracemalloc.get_traced_memory()[1]))
            tracemalloc.stop()
        print_row(
            *("{}x{}".format(*shape) for shape in shapes), *np.divide(costs[1], costs[0]).tolist()
        )


def machine():
    """Measure the limits: the rates of a large matrix product and of reading memory."""
    square, tall = np.ones((2000, 2000)), np.ones((200_000, 200))
    print_header("limit", "rate")
    print_row("matrix product, GFLOP/s", 16 / best_time(lambda: square @ square[::-1].copy()))
    print_row("reading memory, GB/s", 0.32 / best_time(lambda: tall @ np.ones(200)))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (dependent, batches, sparse_designs, growth, machine)}
    for shape in [(50, 500), (500, 50)]:
        compute_path(*gaussian(*shape))
    threadpool_limits(1, "blas")
    for name in sys.argv[1:] or parts:
        parts[name]()
        print()
