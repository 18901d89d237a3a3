"""The first answer with a cold cache, imports included: `python -m benchmarks.startup`."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.harness import print_header, print_row

LOAD = "from benchmarks.harness import load, standardised; X, y = standardised(*load({!r}))"
# Importing the benchmarks has turned the background process off.
OURS = "import os; del os.environ['HOMOTOPY_BACKGROUND_COMPILE']; import homotopy; homotopy."
THEIRS = "from sklearn import linear_model; linear_model."
PATHS = "compute_path(X, y).coefs", "lars_path(X, y, method='lasso', max_iter=10**6)"
FOLDS = "cross_validate(X, y, cv=10)", "LassoLarsCV(cv=10).fit(X, y)"
CASES = [("riboflavin", PATHS), ("hiv", PATHS), ("eyedata", PATHS), ("diabetes", FOLDS)]


def cold_seconds(code):
    """Time a new process on an empty cache, and stop any compiling that it leaves behind."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as cache:
        environment, began = {**os.environ, "NUMBA_CACHE_DIR": cache}, time.perf_counter()
        try:
            command = [sys.executable, "-c", code]
            subprocess.run(command, env=environment, capture_output=True, check=True)
            return time.perf_counter() - began
        finally:
            for claim in Path(cache).rglob("*.claim"):
                os.kill(int(claim.read_text()), signal.SIGTERM)


if __name__ == "__main__":
    print_header("data", "call", "homotopy s", "scikit-learn s", "ratio")
    for name, (ours, theirs) in CASES:
        codes = [f"{LOAD.format(name)}; {call}" for call in (OURS + ours, THEIRS + theirs)]
        times = [*map(min, zip(*[map(cold_seconds, codes) for _ in range(2)], strict=True))]
        print_row(name, ours.split("(")[0], *times, times[0] / times[1])
