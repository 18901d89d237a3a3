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

from benchmarks.harness import (
    best_time,
    best_times,
    gaussian,
    load,
    print_header,
    print_row,
    standardised,
)
from homotopy import compute_path, compute_paths, sparse_codes

STANDARDISED = {"fit_intercept": True, "standardize": True}


def timed_paths(problems, **options):
    """Return the seconds for the path of each (X, y), and their numbers of breakpoints."""
    calls, counts = [partial(compute_path, *problem, **options) for problem in problems], []
    for call in calls:
        path = call()
        assert path.verify().ok
        counts.append(len(path.breakpoints))
    return best_times(calls, rounds=3), counts


def dependent():
    print_header("data", "µs a breakpoint", "generic design", "ratio")
    for name in ["mushroom", "ames", "colon", "mice"]:
        X, y = standardised(*load(name))
        real, generic = 1e6 * np.divide(*timed_paths([(X, y), standardised(*gaussian(*X.shape))]))
        print_row(name, real, generic, real / generic)


def verified_ends(paths):
    assert all(path.verify().ok for path in paths)
    return np.array([path.coefs[-1] for path in paths])


def random_batches():
    """Yield a name, X, 5,000 responses, and a lambda at which about 30 variables are active."""
    for n, p in [(64, 256), (100, 500)]:
        X = standardised(*gaussian(n, p, correlation=0))[0]
        Y = np.asfortranarray(np.random.default_rng(1).normal(size=(n, 5000)))
        some = compute_paths(X, Y[:, :200], max_active=30)
        yield f"{n}x{p}", X, Y, float(np.median([path.breakpoints[-1] for path in some]))


def image_batches():
    """Likewise for patches of one photograph, coded by patches of another."""
    from sklearn.datasets import load_sample_images
    from sklearn.feature_extraction.image import extract_patches_2d

    def patches(image, side, count):
        cut = extract_patches_2d(
            image.mean(axis=2), (side, side), max_patches=count, random_state=0
        )
        return standardised(cut.reshape(count, -1).T, np.zeros(1))[0]

    china, flower = load_sample_images().images
    for side, atoms in [(8, 256), (12, 512)]:
        # The lambda is that of Mairal, Bach, Ponce and Sapiro (2010) for patches of unit norm.
        X, Y = patches(flower, side, atoms), patches(china, side, 5000)
        yield f"{side}x{side} patches, {atoms} atoms", X, Y, 1.2 / side


def against_spams(problems, solve, read):
    """Time `solve(X, Y, lam, threads)`, of whose result `read` makes a dense matrix."""
    import spams

    print_header("5,000 responses", "threads", "homotopy ms", "SPAMS ms", "speed-up")
    for name, X, Y, lam in problems:
        for threads in (1, 2):
            ours = partial(solve, X, Y, lam, threads)
            theirs = partial(spams.lasso, Y, X, mode=2, lambda1=lam, numThreads=threads)
            ends = read(ours())
            assert np.allclose(ends, theirs().toarray().T, atol=1e-7)
            times = [1e3 * seconds for seconds in best_times([ours, theirs], 3, 8)]
            active = np.count_nonzero(ends) / len(ends)
            print_row(f"{name}, {active:.0f} active", threads, *times, times[1] / times[0])


def batches():
    def solve(X, Y, lam, threads):
        return compute_paths(X, Y, lambda_min=lam, workers=threads)

    against_spams(random_batches(), solve, verified_ends)


def codes():
    def solve(X, Y, lam, threads):
        return sparse_codes(X, Y, lam, workers=threads)

    against_spams([*random_batches(), *image_batches()], solve, sparse.csr_array.toarray)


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
    times, _ = timed_paths([(X, y), (X.toarray(), y)], **STANDARDISED)
    print_row("we8there, sparse", times[0], "")
    print_row("we8there, dense", times[1], "")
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
        problems, peaks = [standardised(*gaussian(*shape)) for shape in shapes], []
        paces = np.divide(*timed_paths(problems))
        for problem in problems:
            tracemalloc.start()
            compute_path(*problem)
            peaks.append(tracemalloc.get_traced_memory()[1])
            tracemalloc.stop()
        names = ("{}x{}".format(*shape) for shape in shapes)
        print_row(*names, paces[1] / paces[0], peaks[1] / peaks[0])


def rounded():
    """Time standardised wide data that were then stored with few digits."""
    print_header("design", "stored as", "breakpoints", "seconds")
    for shape in [(200, 2000), (300, 20000)]:
        X, y = standardised(*gaussian(*shape))
        forms = {"float64": X, "float32": X.astype(np.float32), "6 decimals": X.round(6)}
        times, counts = timed_paths([(form, y) for form in forms.values()])
        for row in zip(forms, counts, times, strict=True):
            print_row("{}x{}".format(*shape), *row)


def machine():
    """Measure the limits: the rates of a large matrix product and of reading memory."""
    square, tall = np.ones((2000, 2000)), np.ones((200_000, 200))
    print_header("limit", "rate")
    print_row("matrix product, GFLOP/s", 16 / best_time(lambda: square @ square[::-1].copy()))
    print_row("reading memory, GB/s", 0.32 / best_time(lambda: tall @ np.ones(200)))


if __name__ == "__main__":
    every = dependent, batches, codes, sparse_designs, growth, rounded, machine
    parts = {part.__name__: part for part in every}
    for shape in [(50, 500), (500, 50)]:
        compute_path(*gaussian(*shape))
    threadpool_limits(1, "blas")
    for name in sys.argv[1:] or parts:
        parts[name]()
        print()
