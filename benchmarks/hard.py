"""Hard designs, and starts from a basis, beside ordinary paths: `python -m benchmarks.hard`."""

import argparse
from functools import partial

import numpy as np
from scipy.special import comb
from threadpoolctl import threadpool_limits

from benchmarks.harness import best_time, best_times, gaussian, load, print_header, print_row
from homotopy import compute_path, response_path
from tests import hard_cases
from tests.families import FAMILIES

CASES = """time_stamps comb_in_spikes_and_waves standardised_and_saved blurred_spikes
noiseless_steps noiseless_trend noisy_trend many_signs grid_graph faint_ridge nearly_singular"""


def seconds_a_breakpoint(X, y, **options):
    paths = []
    seconds = best_time(lambda: paths.append(compute_path(X, y, **options)), 0.2, 1)
    return seconds, seconds / len(paths[0].breakpoints), paths[0]


def hard_row(name, X, y, options):
    seconds, each, path = seconds_a_breakpoint(X, y, **options)
    usual = seconds_a_breakpoint(*gaussian(*X.shape, correlation=0))[1]
    shape, verified = "x".join(map(str, X.shape)), "yes" if path.verify().ok else "no"
    print_row(name, shape, len(path.breakpoints), seconds, each / usual, verified)


def trend(order, n=500):
    """Trend filtering: each penalised coefficient is a difference of the fit, of one order more."""
    i, free = np.arange(n)[:, None], np.arange(order + 1)
    X = np.c_[comb(i, free), comb(np.maximum(i - np.arange(1, n - order), 0), order)]
    y = np.sin(np.arange(n) / n * 12) + np.random.default_rng(0).normal(scale=0.3, size=n)
    return X, y, {"penalty_factor": 1.0 * (np.arange(n) > order)}


def starts():
    print_header("design", "last tenth over whole path", "response path over path, a breakpoint")
    for shape in [(442, 64), (1246, 228), (200, 2000), (10000, 500), (1000, 1000)]:
        X, y = gaussian(*shape)
        lams, direction = compute_path(X, y).breakpoints, gaussian(*shape, seed=1)[1]
        stopped, lam = compute_path(X, y, lambda_min=lams[len(lams) * 9 // 10]), lams[20] * 0.99
        line = partial(response_path, X, y, direction, lam)
        whole, rest, moving = best_times([partial(compute_path, X, y), stopped.extend, line], 0.4)
        share = moving / len(line().breakpoints) / (whole / len(lams))
        print_row("x".join(map(str, shape)), rest / whole, share)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["cases", "families", "saved", "mice", "starts"])
    parser.add_argument("--rows", type=int, default=100, help="of each family, or of saved data")
    arguments = parser.parse_args()
    compute_path(*hard_cases.nearly_singular(100)[:2])
    threadpool_limits(1)
    if arguments.part == "starts":
        starts()
        return
    print_header("design", "shape", "breakpoints", "s", "over Gaussian, a breakpoint", "verified")
    for name in CASES.split() if arguments.part == "cases" else ():
        hard_row(name, *getattr(hard_cases, name)())
    for order in (1, 3) if arguments.part == "cases" else ():
        hard_row(f"trend of order {order}", *trend(order))
    for family in FAMILIES if arguments.part == "families" else ():
        rng = np.random.default_rng(0)
        X = family(arguments.rows, rng)
        y = X[:, rng.choice(X.shape[1], 4)].sum(axis=1) + rng.normal(scale=0.3, size=len(X))
        hard_row(family.__name__, X, y, {})
    for digits in ("float32", 4, 6, 8, 10, 12) if arguments.part == "saved" else ():
        shape = arguments.rows, 2 * arguments.rows
        hard_row(str(digits), *hard_cases.standardised_and_saved(digits, shape))
    if arguments.part == "mice":
        hard_row("mice", *load("mice"), {})


if __name__ == "__main__":
    main()
