"""The peers, each timed at its best."""

import shutil
import subprocess
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import spams
from sklearn.linear_model import lars_path

GLMNET = """
suppressMessages(library(glmnet))
a <- commandArgs(TRUE); n <- as.integer(a[2]); p <- as.integer(a[3])
values <- readBin(a[1], "double", n * (p + 1))
X <- matrix(values[1:(n * p)], n, p); y <- values[n * p + 1:n]
times <- c()
while (length(times) < 3 || sum(times) < 0.5) {
  began <- Sys.time(); glmnet(X, y); times <- c(times, as.numeric(Sys.time() - began, "secs"))
}
cat(min(times))
"""


def sklearn_path(X, y):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return lars_path(X, y, method="lasso", Gram="auto", max_iter=10**6)


def spams_paths(X, y, breakpoints, threads):
    """Return SPAMS's call without its Cholesky option, and with it."""
    Y = np.asfortranarray(y[:, None])
    options = {"mode": 2, "lambda1": 0, "return_reg_path": True, "max_length_path": breakpoints + 5}
    return [
        partial(spams.lasso, Y, X, cholesky=cholesky, numThreads=threads, **options)
        for cholesky in (False, True)
    ]


def time_glmnet(X, y):
    """Return the time of R's glmnet with its defaults, or None if it is not installed."""
    if not shutil.which("Rscript"):
        return None
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "data"
        np.append(X.ravel("F"), y).tofile(file)
        command = ["Rscript", "-e", GLMNET, str(file), *map(str, X.shape)]
        finished = subprocess.run(command, capture_output=True, text=True, check=False)
    return None if finished.returncode else float(finished.stdout)
