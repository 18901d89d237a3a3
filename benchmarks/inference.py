"""Inference against the published methods, as `benchmarks.published` has them.

Run it as `python -m benchmarks.inference`. Everyone gets one thread and the same standardised data,
with lambda set so that 20 variables are selected. Both sides follow the whole of each line, and
both pay for this package's solution of the lasso. The last column is the largest relative
difference between their answers.
"""

import time
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import harness, published
from homotopy import compute_path, conformal_sets, entry_tests, estimate_sigma, selective_inference

SELECTED, NEW_ROWS = 20, 8


def timed(function, budget=0.5):
    """Return the least processor time, and the result. A slow function runs only once."""
    times = []
    while sum(times) < budget:
        began = time.process_time()
        result = function()
        times.append(time.process_time() - began)
    return min(times), result


def tasks(X, y):
    """Yield a name, our call, the published method, and the number of things that they do."""
    new = np.ascontiguousarray(X[:NEW_ROWS])
    X, y = np.asfortranarray(X[NEW_ROWS:] - X[NEW_ROWS:].mean(axis=0)), y[NEW_ROWS:]
    y = y - y.mean()
    lam, sigma = (
        compute_path(X, y, max_active=SELECTED).breakpoints[-2:].mean(),
        estimate_sigma(X, y),
    )

    def solution():
        return compute_path(X, y, lambda_min=lam).coef(lam)

    def ours(condition):
        result = selective_inference(X, y, lam, sigma=sigma, condition=condition, progress=False)
        return np.column_stack([result.p_values, result.intervals])

    def their_sets():
        coef = solution()
        return [published.conformal_interval(X, y, row, lam, coef) for row in new]

    yield "the lasso alone", solution, solution, 1
    for name, theirs in ("support", published.given_support), ("signs", published.given_signs):
        yield name, partial(ours, name), lambda f=theirs: f(X, y, lam, solution(), sigma), 1
    yield (
        "entry_tests",
        lambda: entry_tests(X, y, sigma=sigma, steps=SELECTED).p_values,
        lambda: published.entry_p_values(X, y, sigma, SELECTED),
        1,
    )
    yield (
        "conformal, a row",
        lambda: conformal_sets(X, y, new, lam, workers=1, progress=False).intervals,
        their_sets,
        NEW_ROWS,
    )


def main():
    designs = {name: harness.load(name) for name in ("hiv", "riboflavin")}
    designs["200x500"] = harness.gaussian(200, 500)
    harness.print_header("data", "task", "homotopy, ms", "published, ms", "ratio", "difference")
    for name, data in designs.items():
        for task, ours, theirs, count in tasks(*harness.standardised(*data)):
            ours()  # loads the compiled code
            (quick, found), (slow, expected) = timed(ours), timed(theirs)
            # The published tail is 1 less a probability, so its small values have few digits.
            gap = np.max(abs(found - expected) / np.maximum(np.abs(expected), 1e-6))
            times = 1e3 * quick / count, 1e3 * slow / count
            harness.print_row(name, task, *times, slow / quick, f"{gap:.0e}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
