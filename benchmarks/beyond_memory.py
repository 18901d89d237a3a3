"""A path from rows that do not fit in memory: `python -m benchmarks.beyond_memory [rows]`.

The rows are drawn on a local Dask cluster, chunk by chunk. All calls pay for that, so a second
table keeps a few chunks in memory and times the sums alone.
"""

import sys
import threading
import time

import dask.array as da
import numpy as np
import psutil
from distributed import Client, wait

from benchmarks.harness import print_header, print_row
from homotopy import compute_path

COLUMNS, CHUNK, KEPT = 100, 100_000, 1_000_000
BETA = np.append(np.linspace(-1, 1, 20), np.zeros(COLUMNS - 20))


def problem(rows):
    rng = da.random.default_rng(0)
    X = rng.standard_normal((rows, COLUMNS), chunks=(CHUNK, COLUMNS))
    return X, X @ BETA + rng.standard_normal(rows, chunks=CHUNK)


def measure(call):
    """Return seconds, processor seconds and peak gigabytes, of this process and its workers."""
    processes, done, peaks = [psutil.Process(), *psutil.Process().children()], threading.Event(), []

    def watch():
        while not peaks or not done.wait(0.05):
            peaks.append(sum(process.memory_info().rss for process in processes))

    def clocks():
        return np.array([time.perf_counter(), sum(sum(p.cpu_times()[:2]) for p in processes)])

    watcher, began = threading.Thread(target=watch), clocks()
    watcher.start()
    try:
        call()
        return *(clocks() - began), max(peaks) / 1e9
    finally:
        done.set()
        watcher.join()


def calls(X, y):
    return {
        "Dask's X.T @ X": lambda: (X.T @ X).compute(),
        "Dask's X.T @ X and X.T @ y": lambda: da.compute(X.T @ X, X.T @ y),
        "compute_path": lambda: compute_path(X, y, fit_intercept=True),
    }


def report(title, X, y, repeats):
    print_header(
        title, "seconds", "processor seconds", "over X.T @ X", "in processor time", "peak GB"
    )
    named = calls(X, y)
    runs = np.array([[measure(call) for call in named.values()] for _ in range(repeats)])
    times, peaks = runs[..., :2].min(axis=0), runs[..., 2].max(axis=0)
    for name, seconds, peak in zip(named, times, peaks, strict=True):
        print_row(name, *seconds, *(seconds / times[0]), peak)
    print()


if __name__ == "__main__":
    rows = int(float(sys.argv[1])) if len(sys.argv) > 1 else 20_000_000
    with Client(host="127.0.0.1", n_workers=2, threads_per_worker=1, dashboard_address=None):
        for warm_up in calls(*problem(4 * CHUNK)).values():
            warm_up()
        report(f"{rows:,} x {COLUMNS}, drawn", *problem(rows), repeats=1)
        X, y = (part.persist() for part in problem(KEPT))
        wait([X, y])
        report(f"{KEPT:,} x {COLUMNS}, in memory", X, y, repeats=5)
