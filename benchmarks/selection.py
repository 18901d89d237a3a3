"""Cross-validation against scikit-learn and bbai, and the cost of each option of `compute_path`.

Run it as `python -m benchmarks.selection`. Everyone gets one thread, the same
standardised data and the same ten folds. The peers keep their defaults, under which they stop well
before lambda = 0; `cross_validate` follows every path to its end. Leave-one-out is compared with
bbai's, which is exact too, if that is installed. It computes in a process of its own, so its time
is always by the wall clock.
"""

import argparse
import time
import warnings
from functools import partial
from importlib.util import find_spec

import numpy as np
from sklearn.linear_model import LassoCV, LassoLarsCV
from sklearn.model_selection import KFold
from threadpoolctl import threadpool_limits

from benchmarks import harness
from homotopy import compute_path, cross_validate, precompile

# On wheat LassoCV needs minutes. Unless --patient, it is spared the hard half of its grid.
SHORT_GRID = {"eps": 1e-3**0.5, "alphas": 50}


def timed(function, clock, budget):
    """Return the shortest time and the result. A slow peer runs only once."""
    times = []
    while sum(times) < budget:
        began = clock()
        result = function()
        times.append(clock() - began)
    return min(times), result


def designs():
    for name in ("hiv", "riboflavin", "wheat"):
        yield name, *harness.standardised(*harness.load(name))
    yield "tall", *harness.standardised(*harness.gaussian(20_000, 200))


def our_choice(X, y, folds):
    result = cross_validate(X, y, folds, loss="mean", workers=1, progress=False)
    return result, result.solution.coef, result.lam_1se


def compare_validation(clock, patient):
    harness.print_header(
        *("data", "shape", "cross_validate, s", "LassoLarsCV, s", "LassoCV, s"),
        *("gain on LassoLarsCV", "gain on LassoCV"),
    )
    gains = []
    for name, X, y in designs():
        folds = list(KFold(10, shuffle=True, random_state=0).split(X))
        our_choice(X, y, folds)
        ours, (result, *_) = timed(partial(our_choice, X, y, folds), clock, 1)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # the peers do not always converge
            lars, by_lars = timed(partial(LassoLarsCV(cv=folds).fit, X, y), clock, 1)
            peer = LassoCV(cv=folds, **({} if patient or name != "wheat" else SHORT_GRID))
            descent, by_descent = timed(partial(peer.fit, X, y), clock, 1)
        least = result.error(result.lam_min)
        assert result.path.verify().ok
        assert (least <= result.error([by_lars.alpha_, *by_descent.alphas_]) * (1 + 1e-12)).all()
        pooled = np.average(by_descent.mse_path_, 1, [len(test) for _, test in folds])
        assert abs(pooled.min() / least - 1) < 0.02
        gains.append((lars / ours, descent / ours))
        harness.print_row(name, "{} x {}".format(*X.shape), ours, lars, descent, *gains[-1])
    harness.print_row(
        "geometric mean", *[""] * 4, *map(harness.geometric_mean, np.transpose(gains))
    )


def bbai_choice(X, y):
    from bbai.glm import Lasso

    return Lasso(loo_mode="lambda").fit(X, y)


def compare_leave_one_out(clock):
    harness.print_header("data", "shape", "cross_validate, s", "bbai, s", "gain on bbai")
    for name in ("prostate", "diabetes", "diabetes64", "eyedata", "riboflavin"):
        X, y = harness.standardised(*harness.load(name))
        our_choice(X, y, "loo")
        ours, (result, *_) = timed(partial(our_choice, X, y, "loo"), clock, 1)
        cells = "-", "-"
        if find_spec("bbai"):
            theirs, peer = timed(partial(bbai_choice, X, y), time.perf_counter, 3)
            assert abs(peer.loo_mse_ / result.error(result.lam_min) - 1) < 1e-9
            cells = theirs, theirs / ours
        harness.print_row(name, "{} x {}".format(*X.shape), ours, *cells)


def option_sets(n, p):
    rng = np.random.default_rng(0)
    return {
        "none": {},
        "positive": {"positive": True},
        "penalty_factor": {"penalty_factor": np.r_[0, 0, np.inf, rng.uniform(0.8, 1.2, p - 3)]},
        "sample_weight": {"sample_weight": rng.uniform(0.5, 2, n)},
        "ridge": {"ridge": 0.01},
        "intercept, standardize": {"fit_intercept": True, "standardize": True},
        "lar": {"method": "lar"},
        "stagewise": {"method": "stagewise"},
    }


def compare_options(clock):
    """Stop every path at the same number of active variables, and divide by its breakpoints."""
    cases = [(2000, 500, 200), (500, 5000, 300), (100, 2000, 70)]
    columns = []
    for n, p, active in cases:
        X, noise = harness.gaussian(n, p, correlation=0)
        # Positive effects, so that a positive path also gets that far.
        X, y = harness.standardised(X, X[:, :active].sum(axis=1) + noise)
        costs = {}
        for name, options in option_sets(n, p).items():
            run = partial(compute_path, X, y, max_active=active, progress=False, **options)
            assert run().verify().ok and not run().complete
            seconds, path = timed(run, clock, 0.3)
            costs[name] = seconds / len(path.breakpoints)
        columns.append([f"{c * 1e6:.0f} us ({c / costs['none']:.2f}x)" for c in costs.values()])
    harness.print_header("option", *("{} x {}, up to {} active".format(*case) for case in cases))
    for row in zip(costs, *columns, strict=True):
        harness.print_row(*row)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["validation", "loo", "options"], help="print one table")
    parser.add_argument("--cpu", action="store_true", help="count CPU time, on a busy machine")
    parser.add_argument(
        "--patient", action="store_true", help="give LassoCV its whole grid on wheat"
    )
    arguments = parser.parse_args()
    validation = partial(compare_validation, patient=arguments.patient)
    tables = {"validation": validation, "loo": compare_leave_one_out, "options": compare_options}
    precompile()
    with threadpool_limits(1):
        for name in [arguments.only] if arguments.only else tables:
            tables[name](time.process_time if arguments.cpu else time.perf_counter)
            print()


if __name__ == "__main__":
    main()
