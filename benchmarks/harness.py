"""What the benchmarks share: data, timing and tables."""

import os
import time
from pathlib import Path

import numpy as np


def load(name):
    """Return X and y of a data set in the folder that HOMOTOPY_DATA names."""
    data = np.load(Path(os.environ["HOMOTOPY_DATA"]) / f"{name}.npz")
    if "X" in data:
        return data["X"].astype(float), data["y"]
    from scipy import sparse

    parts = (data["data"].astype(float), data["indices"], data["indptr"])
    return sparse.csc_array(parts, shape=tuple(data["shape"])), data["y"]


def gaussian(n, p, seed=0, correlation=0.3):
    """Return an equicorrelated design, and a noisy response to 20 of its columns."""
    rng = np.random.default_rng(seed)
    common = rng.normal(size=(n, 1)) * correlation**0.5
    X = rng.normal(size=(n, p)) * (1 - correlation) ** 0.5 + common
    return X, X[:, :20] @ rng.normal(size=min(p, 20)) + rng.normal(size=n)


def standardised(X, y):
    """Centre, scale columns to unit norm, and store them in Fortran order, as the peers like."""
    X = X - X.mean(axis=0)
    norms = np.linalg.norm(X, axis=0)
    return np.asfortranarray(X / np.where(norms, norms, 1)), y - y.mean()


def best_time(function, budget=1.0, least=2):
    """Return the shortest of repeated runs, in seconds. The first may include loading code."""
    times, total = [], 0.0
    while len(times) < least or total < budget:
        began = time.perf_counter()
        function()
        times.append(time.perf_counter() - began)
        total += times[-1]
    return min(times)


def best_times(functions, budget=1.0, rounds=4):
    """Return `best_time` for each. They take turns, so that a slow spell hits them all."""
    turns = [[best_time(f, budget / rounds, 1) for f in functions] for _ in range(rounds)]
    return np.min(turns, axis=0).tolist()


def geometric_mean(values):
    return float(np.exp(np.mean(np.log(values))))


def print_header(*titles):
    print_row(*titles)
    print_row(*["---"] * len(titles))


def print_row(*cells):
    """Print a row of a Markdown table. Floats get three digits."""
    texts = [f"{float(f'{c:.3g}'):g}" if isinstance(c, float) else str(c) for c in cells]
    print("| " + " | ".join(texts) + " |", flush=True)
