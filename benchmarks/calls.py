"""The first use of each public call, beside the path itself: `python -m benchmarks.calls`."""

import copy
import subprocess
import sys
import time

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.harness import best_time, gaussian, print_header, print_row, standardised
from homotopy import compute_path

SHAPES = [(100, 20), (1000, 1000), (300, 20000)]
START = """
import time; began = time.perf_counter()
import homotopy; homotopy.compute_path([[1, 1, 0], [0, 1, 1]], [2, 1]).events
print(time.perf_counter() - began)
"""


def first_use(path, call):
    """Time a call on fresh copies of a path, since results are kept."""
    times = []
    while len(times) < 3 or (sum(times) < 0.2 and len(times) < 200):
        fresh = copy.copy(path)
        began = time.perf_counter()
        call(fresh)
        times.append(time.perf_counter() - began)
    return min(times)


def measure(n, p):
    X, y = standardised(*gaussian(n, p))
    path, frame, series = compute_path(X, y), pd.DataFrame(X).add_prefix("v"), pd.Series(y)
    assert path.verify().ok
    lams = np.geomspace(path.breakpoints[0], path.breakpoints[-2], 1000)
    calls = {
        "`coefs`": lambda path: path.coefs,
        "`events`": lambda path: path.events,
        "`segments`": lambda path: path.segments,
        "`coef` at 1,000 lambdas": lambda path: path.coef(lams),
        "`at`, with its certificate": lambda path: path.at(lams[500]).certificate,
        "`predict`": lambda path: path.predict(X, lams[500]),
        "printing": repr,
        "`verify`": lambda path: path.verify(),
    }
    coefs, residuals = np.array(path.coefs), np.ones((len(path.coefs), n))
    used = coefs.any(axis=0)
    left, right = coefs[:, used], X[:, used].T
    plain = best_time(lambda: compute_path(X, y))
    return {
        "the path": plain,
        "the path from a DataFrame": best_time(lambda: compute_path(frame, series)),
        **{name: first_use(path, call) for name, call in calls.items()},
        "the products in `verify`": best_time(lambda: (left @ right, residuals @ X), 0.3),
        "filling 1,000 x p floats": best_time(lambda: np.ones((1000, p)), 0.1),
    }


def main():
    compute_path(*gaussian(50, 500))
    threadpool_limits(1)
    columns = [measure(*shape) for shape in SHAPES]
    print_header("ms", *(f"{n}x{p}" for n, p in SHAPES))
    for name in columns[0]:
        print_row(name, *(1e3 * column[name] for column in columns))
    seconds = min(float(subprocess.check_output([sys.executable, "-c", START])) for _ in range(3))
    print(f"\nImport and a first tiny path: {seconds:.2f} s")


if __name__ == "__main__":
    main()
