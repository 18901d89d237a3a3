"""Early stops, beside celer at one lambda and adelie's grid: `python -m benchmarks.early`.

adelie needs numpy 1, so it runs in the interpreter that ADELIE_PYTHON names. Everyone gets columns
of unit norm and one thread. No intercept is fitted, since on sparse X it slows celer down.
An error is the largest in a coefficient at the last lambda, over the largest coefficient.
"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from celer import Lasso
from scipy import sparse
from scipy.sparse.linalg import norm
from threadpoolctl import threadpool_limits

from benchmarks.harness import best_times, gaussian, load, print_header, print_row, standardised
from homotopy import compute_path

ADELIE = """
import sys, time, adelie, numpy as np, scipy.sparse as sparse
with np.load(sys.argv[1]) as file:
    y, lams = file["y"], file["lams"]
    X = np.asfortranarray(file["X"]) if "X" in file else None
    if X is None:
        X = sparse.csc_matrix((file["data"], file["indices"], file["indptr"]), file["shape"])
        X = adelie.matrix.sparse(X)
times = []
while len(times) < 2 or sum(times) < 0.5:
    began = time.perf_counter()
    state = adelie.grpnet(
        X, adelie.glm.gaussian(y), lmda_path=lams, intercept=False, early_exit=False,
        progress_bar=False
    )
    times.append(time.perf_counter() - began)
print(min(times), *state.betas[-1].toarray()[0])
"""


def by_adelie(X, y, lams):
    """Return the time for a grid, and the last coefficients."""
    arrays = {"X": X}
    if sparse.issparse(X):
        arrays = {name: getattr(X, name) for name in ("data", "indices", "indptr", "shape")}
    with tempfile.TemporaryDirectory() as folder:
        np.savez(file := Path(folder) / "data.npz", y=y, lams=lams, **arrays)
        command = [os.environ["ADELIE_PYTHON"], "-I", "-c", ADELIE, str(file)]
        one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        output = subprocess.check_output(command, env=one_thread, text=True)
    seconds, *coefs = map(float, output.split())
    return seconds, np.array(coefs)


def design(name):
    X, y = gaussian(1000, 50000) if name == "1000x50000" else load(name)
    if not sparse.issparse(X):
        return standardised(X, y)
    X = sparse.csc_matrix(X / norm(X, axis=0))
    X.indices, X.indptr = X.indices.astype(np.int32), X.indptr.astype(np.int32)
    return X, y - y.mean()


def compare(name, X, y, share):
    top = abs(X.T @ y).max() / len(y)
    lam, celer = share * top, Lasso(alpha=share * top, fit_intercept=False)
    ours = partial(compute_path, X, y, lambda_min=lam, loss="mean", progress=False)
    times = best_times([lambda: ours().coef(lam), partial(celer.fit, X, y)], 0.4, 2)
    grid, by_grid = by_adelie(X, y, np.geomspace(top, lam, 100))
    path = ours()
    coefs = path.coef(lam)
    errors = [f"{abs(c - coefs).max() / abs(coefs).max():.0e}" for c in (celer.coef_, by_grid)]
    counts = np.count_nonzero(coefs), len(path.breakpoints)
    print_row(name, share, *counts, 1e3 * times[0], 1e3 * times[1], 1e3 * grid, *errors)


def main():
    print_header(
        *("data", "stop", "active", "breakpoints", "homotopy ms", "celer ms", "adelie grid ms"),
        *("celer's error", "adelie's error"),
    )
    for name in sys.argv[1:] or ["we8there", "wheat", "mice", "riboflavin", "1000x50000"]:
        X, y = design(name)
        for share in (0.05, 0.01):
            compare(name, X, y, share)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
