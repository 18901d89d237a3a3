"""`stability_selection`."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from homotopy import compute_path, stability_selection
from homotopy.inference.reading import generator
from tests.inference.designs import problem


@pytest.mark.parametrize("seed", range(15))
def test_curves_count_the_entries_of_separate_paths_on_complementary_halves(seed):
    X, y, _, options = problem(seed, n=31)
    options["loss"] = "mean"
    result = stability_selection(X, y, max_active=3, pairs=2, seed=7, **options)
    weights, rng, entries = options.pop("sample_weight", np.ones(31)), generator(7), []
    rows = np.flatnonzero(weights)
    for order in (rng.permutation(rows), rng.permutation(rows)):
        for half in np.split(order[: len(rows) // 2 * 2], 2):
            path = compute_path(
                X[half], y[half], max_active=3, sample_weight=weights[half], **options
            )
            entries.append([path.entry_lambda(j) or 0 for j in range(X.shape[1])])
    entries = np.array(entries)
    lams = np.outer([1 - 1e-9, 1 + 1e-9], entries[np.isfinite(entries)]).ravel()
    assert_array_equal(result.curves(lams), (entries > lams[:, None, None]).mean(axis=1))
    assert_array_equal(result.probabilities, (entries > 0).mean(axis=0))
    assert result.selected(0.75) == tuple(np.flatnonzero((entries > 0).sum(axis=0) >= 3))


@pytest.mark.parametrize("standardize", [False, True])
def test_both_losses_give_a_half_the_same_penalty_per_observation(standardize):
    X, y, *_ = problem(1)
    given = {"max_active": 4, "pairs": 5, "standardize": standardize}
    mean = stability_selection(X, y, loss="mean", ridge=0.2, **given)
    total = stability_selection(X, y, ridge=0.2 if standardize else 6, **given)
    assert_allclose(total.breakpoints, mean.breakpoints * (30**0.5 if standardize else 30))
    assert_array_equal(total.probabilities, mean.probabilities)


def test_results_depend_on_the_seed_alone_and_not_on_workers_or_the_form_of_the_data():
    X, y, *_ = problem(4)
    given = {"max_active": 3, "pairs": 6}
    expected = stability_selection(X, y, workers=1, **given).probabilities
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        remote = stability_selection(pd.DataFrame(X), y, executor=executor, **given)
    threaded = stability_selection(sparse.coo_array(X), y, workers=3, **given)
    assert_array_equal([remote.probabilities, threaded.probabilities], [expected] * 2)
    assert (stability_selection(X, y, seed=1, **given).probabilities != expected).any()


def test_copies_are_equally_stable_and_the_bound_counts_only_penalised_candidates():
    X, y, *_ = problem(2)
    factors = {"x1": 0, "x5": np.inf}
    result = stability_selection(X, y, max_active=4, pairs=10, penalty_factor=factors)
    shares = result.probabilities
    assert shares[1] == shares[5] > 0 and (shares[0], shares[4]) == (1, 0)
    assert result.bound(0.9) == pytest.approx(shares[1:].sum() ** 2 / (0.8 * 6))
    ends = [line.get_ydata()[-1] for line in result.plot().lines if line.get_gid() == "variable"]
    assert ends == sorted(shares[shares > 0], reverse=True)


def test_a_constant_response_selects_nothing():
    result = stability_selection(problem(0)[0], np.ones(30), max_active=2, pairs=2)
    assert (result.selected(0.1), result.bound(), len(result.breakpoints)) == ((), 0, 0)
    assert "on average 0 of 8" in repr(result) and result.plot()


def test_bad_arguments_are_named():
    X, y, *_ = problem(0)
    with pytest.raises(ValueError, match="needs 4 rows"):
        stability_selection(X[:3], y[:3], max_active=1)
    with pytest.raises(ValueError, match="pairs must be at least 1"):
        stability_selection(X, y, max_active=1, pairs=0)
    with pytest.raises(ValueError, match=r"threshold must be above 0\.5"):
        stability_selection(X, y, max_active=1, pairs=1).bound(0.5)


def test_curves_step_just_below_each_breakpoint_in_whatever_order_they_are_read():
    # Of four rows on a line, a half joins at its gap squared: 1, 4 or 9.
    X, y = [[0], [1], [2], [3]], [0, 1, 2, 3]
    result = stability_selection(X, y, max_active=1, pairs=30)
    top, middle, bottom = result.breakpoints
    shares = result.curves([bottom, 99, middle, 0, top, middle])[:, 0] * 60
    wide, both = shares[2], shares[0]
    assert shares == pytest.approx([both, 0, wide, 60, 0, wide])
    # Each split has the gaps (3, 1), (2, 2) or (1, 1).
    assert 0 < wide < both < 60 and round(both - wide) % 2 == 0
