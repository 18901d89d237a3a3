"""Uniqueness verdicts beside the path itself, and coefficient ranges beside linear programs.

Run `python -m benchmarks.uniqueness [data set ...]`. Each time is the best of repeated runs.
"""

import sys
import time
from math import log, sqrt

import numpy as np
from scipy import linalg, sparse
from scipy.optimize import linprog

from benchmarks.harness import best_time, load, print_header, print_row
from homotopy import Gram, Path, compute_path, recovery_probability
from homotopy.textbook import three_covariates

# The last stretch of raw mice takes most of its time, and is left out to keep the run short.
STOPS = {"mushroom": {}, "ames": {}, "colon": {}, "mice": {"max_active": 400}}
SECONDS_OF_LINEAR_PROGRAMS = 4


def fresh(path):
    """Return the same path with nothing worked out yet."""
    return Path(path._problem, path._knots)


def verdicts(path):
    return [segment.is_unique for segment in fresh(path).segments]


def ranges_by_linear_programs(X, solution, ranges):
    """Check a sample of the ranges. Return the time that all would take, and the sample size."""
    members = np.array(solution.equicorrelation)
    units = solution.certificate[members] / np.linalg.norm(X[:, members], axis=0)
    block = X[:, members] * units
    # Dropping the redundant rows of X_E b = fit is not charged to the linear programs.
    triangle, order = linalg.qr(block.T, mode="r", pivoting=True)
    rows = block[order[: np.count_nonzero(abs(triangle.diagonal()) > 1e-9)]]
    sizes = solution.coef[members] / units
    scale, spent, checked = sizes.max(), 0.0, 0
    rows = sparse.csr_array(rows)
    rng, moving = np.random.default_rng(0), np.ptp(ranges[members], axis=1) > 0
    order = rng.permutation(len(members))
    for k in dict.fromkeys([*order[moving[order]][:2], *order]):
        unit, began = np.eye(1, len(members), k)[0], time.perf_counter()
        ends = [s * linprog(s * unit, A_eq=rows, b_eq=rows @ sizes / scale).fun for s in (1, -1)]
        spent, checked = spent + time.perf_counter() - began, checked + 1
        np.testing.assert_allclose(np.sort(ranges[members[k]] / units[k]) / scale, ends, atol=1e-5)
        if spent > SECONDS_OF_LINEAR_PROGRAMS and checked > 2:
            break
    return spent / checked * len(members), checked


def compare(name):
    X, y = load(name)
    path = compute_path(X, y, **STOPS.get(name, {}))
    tracing = best_time(lambda: compute_path(X, y, **STOPS.get(name, {})), least=1)
    deciding, unique = best_time(lambda: verdicts(path), 0.3), verdicts(path)
    segment = path.segments[len(unique) * 9 // 10]
    lam = (segment.high + segment.low) / 2
    ranging, solution = best_time(lambda: fresh(path).at(lam).coef_ranges(), 0.3), path.at(lam)
    assert solution.is_unique == segment.is_unique == (np.ptp(solution.coef_ranges(), 1).max() == 0)
    programs, checked = ranges_by_linear_programs(X, solution, solution.coef_ranges())
    print_row(
        *(name, len(unique), unique.count(False), 1e3 * tracing, 1e3 * deciding),
        *(
            len(solution.equicorrelation),
            1e3 * ranging,
            1e3 * programs,
            checked,
            programs / ranging,
        ),
    )


def recovery_table():
    print_header("c", "n", "recovery probability", "seconds")
    for c in (0.4, 0.65):
        covariance = np.eye(50)
        covariance[:3, :3] = three_covariates(c).xtx
        for n in (50, 100, 200, 400, 800):
            lam, began = 4 * sqrt(2 * log(50) / n), time.perf_counter()
            found = recovery_probability(Gram(covariance), {0: 1, 1: 1}, 1, lam, loss="mean", n=n)
            assert c < 0.5 or found.successes == 0
            print_row(c, n, found, time.perf_counter() - began)


if __name__ == "__main__":
    print_header(
        *("data", "segments", "not unique", "path, ms", "all verdicts, ms"),
        *("size of E", "ranges, ms", "linprog, ms", "variables sampled", "speed-up"),
    )
    for name in sys.argv[1:] or STOPS:
        compare(name)
    print()
    recovery_table()
