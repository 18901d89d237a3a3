"""Inference against the published methods, as `benchmarks.published` has them.

Run it as `python -m benchmarks.inference`. Everyone gets one thread and the same standardised data,
with lambda set so that 20 variables are selected. Both sides find the whole of each region or set.
For "support" and "signs" both pay for this package's solution of the lasso, and a second ratio has
its time taken off both sides. The last column is the largest relative difference between answers.
"""

import time
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import harness, published
from homotopy import compute_path, conformal_sets, entry_tests, estimate_sigma, selective_inference

SELECTED, NEW_ROWS = 20, 8


def timed(*functions, budget=0.5):
    """Return each one's least processor time. They take turns, so that load hits them alike."""
    least, spent = np.full(len(functions), np.inf), 0
    while spent < budget * len(functions):
        for place, function in enumerate(functions):
            turn = time.process_time()
            while (began := time.process_time()) < turn + budget / 10:
                function()
                least[place] = min(least[place], time.process_time() - began)
            spent += began - turn
    return least


def tasks(X, y):
    """Yield a name, our call, the published method, and any solve that they share."""
    new = np.ascontiguousarray(X[:NEW_ROWS])
    X, y = np.asfortranarray(X[NEW_ROWS:] - X[NEW_ROWS:].mean(axis=0)), y[NEW_ROWS:]
    y = y - y.mean()
    lam, sigma = (
        compute_path(X, y, max_active=SELECTED).breakpoints[-2:].mean(),
        estimate_sigma(X, y),
    )

    def solution():
        return compute_path(X, y, lambda_min=lam, fit_intercept=True).coef(lam)

    def ours(condition):
        result = selective_inference(X, y, lam, sigma=sigma, condition=condition, progress=False)
        return np.column_stack([result.p_values, result.intervals])

    def their_sets():
        coef = solution()
        return [published.conformal_interval(X, y, row, lam, coef) for row in new]

    for name, theirs in ("support", published.given_support), ("signs", published.given_signs):
        yield name, partial(ours, name), lambda f=theirs: f(X, y, lam, solution(), sigma), solution
    yield (
        "entry_tests",
        lambda: entry_tests(X, y, sigma=sigma, steps=SELECTED).p_values,
        lambda: published.entry_p_values(X, y, sigma, SELECTED),
    )
    yield (
        f"conformal, {NEW_ROWS} rows",
        lambda: conformal_sets(X, y, new, lam, workers=1, progress=False).intervals,
        their_sets,
    )


def main():
    designs = {name: harness.load(name) for name in ("hiv", "riboflavin")}
    designs["200x500"] = harness.gaussian(200, 500)
    times = "homotopy, ms", "published, ms", "ratio", "shared solve, ms", "ratio without it"
    harness.print_header("data", "task", *times, "difference")
    for name, data in designs.items():
        for task, ours, theirs, *shared in tasks(*harness.standardised(*data)):
            found, expected = ours(), theirs()  # which also loads the compiled code
            quick, slow, *solve = 1e3 * timed(ours, theirs, *shared)
            apart = (solve[0], (slow - solve[0]) / (quick - solve[0])) if solve else ("-", "-")
            # The published tail is 1 less a probability, so its small values have few digits.
            gap = np.max(abs(found - expected) / np.maximum(np.abs(expected), 1e-6))
            harness.print_row(name, task, quick, slow, slow / quick, *apart, f"{gap:.0e}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
