"""Whole paths beside scikit-learn, SPAMS and glmnet's grid: `python -m benchmarks.paths`."""

import argparse
from functools import partial

import numpy as np
from threadpoolctl import threadpool_info, threadpool_limits

from benchmarks import peers
from benchmarks.harness import (
    best_times,
    gaussian,
    geometric_mean,
    load,
    print_header,
    print_row,
    standardised,
)
from homotopy import compute_path

REAL = ["diabetes64", "hiv", "riboflavin", "leukemia", "eyedata", "gasoline", "wheat"]
SHAPES = [(200, 2000), (500, 5000), (300, 20000), (10000, 500), (1000, 1000)]


def standard_problems():
    yield from ((name, load(name)) for name in REAL)
    yield from ((f"{n}x{p}", gaussian(n, p)) for n, p in SHAPES)


def drawn_problems(seed):
    """Yield twelve designs of random shape and correlation."""
    rng = np.random.default_rng(seed)
    for _ in range(12):
        n = p = 10**6
        while n * p * min(n, p) > 2e9 or min(n, p) > 900:
            n, p = np.exp(rng.uniform(np.log(50), np.log(15000), 2)).astype(int)
        correlation = rng.choice([0, 0.3, 0.6, 0.9])
        yield f"{n}x{p}, {correlation}", gaussian(n, p, rng.integers(1000), correlation)


def our_path(X, y):
    return compute_path(X, y).coefs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--drawn", type=int, metavar="SEED", help="use random shapes")
    parser.add_argument("--budget", type=float, default=0.5, help="seconds for each timing")
    arguments = parser.parse_args()
    threads, budget = arguments.threads, arguments.budget
    compute_path(*gaussian(50, 500))
    threadpool_limits(threads)
    print(
        "BLAS kernels:",
        [pool["architecture"] for pool in threadpool_info() if "architecture" in pool],
    )
    print_header(
        "problem",
        "breakpoints",
        "homotopy ms",
        "scikit-learn ms",
        "SPAMS ms",
        "speed-up",
        "glmnet grid ms",
    )
    ratios = []
    for name, data in (
        standard_problems() if arguments.drawn is None else drawn_problems(arguments.drawn)
    ):
        X, y = standardised(*data)
        path = compute_path(X, y)
        assert path.complete and path.verify().ok
        calls = [partial(call, X, y) for call in (our_path, peers.sklearn_path)]
        calls += peers.spams_paths(X, y, len(path.breakpoints), threads)
        ours, sklearn, *both = best_times(calls, budget)
        spams = min(both)
        glmnet = peers.time_glmnet(X, y) if threads == 1 else None
        ratios.append(min(sklearn, spams) / ours)
        times = (1e3 * ours, 1e3 * sklearn, 1e3 * spams)
        print_row(name, len(path.breakpoints), *times, ratios[-1], 1e3 * glmnet if glmnet else "-")
    print(f"\nGeometric mean {geometric_mean(ratios):.2f}, least {min(ratios):.2f}")


if __name__ == "__main__":
    main()
