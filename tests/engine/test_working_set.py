"""Wide designs are traced on a working set. That must change nothing."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse

from homotopy import PathLimitError, compute_path
from tests.checks import assert_matches_oracle, assert_same_path, backward_error
from tests.oracle import Oracle
from tests.problems import correlated, degenerate, random_options
from tests.routes import path_by, working_set


def track(spare, X, y, **options):
    """`compute_path` that keeps this many inactive variables, or all for 0."""
    return path_by(working_set(spare), X, y, **options)


@pytest.mark.parametrize("seed", range(60))
def test_the_smallest_working_set_gives_the_true_path(seed):
    X, y = degenerate(seed, most=6)
    options = random_options(seed, X) if seed % 2 else {}
    data = sparse.csr_array(np.array(X)) if seed % 5 == 0 else X
    assert_matches_oracle(track(1, data, y, **options), Oracle.of(X, y, **options))


def discrete(seed):
    rng = np.random.default_rng(seed)
    n, p = rng.integers(8, 30), rng.integers(60, 300)
    X = (rng.random((n, p)) < rng.choice([0.1, 0.3, 0.5])).astype(float)
    return X, rng.integers(-2, 3, n) if seed % 2 else X[:, :3].sum(axis=1)


@pytest.mark.parametrize("seed", range(40))
def test_ties_outside_the_working_set_are_found(seed):
    X, y = discrete(seed)
    options = [{}, {"fit_intercept": True}, {"positive": True}, {"method": "lar"}][seed // 2 % 4]
    path = track(5, X, y, **options)
    assert_same_path(path, track(0, X, y, **options), rtol=1e-7)
    assert path.verify().ok


def test_repeated_rows_leave_a_residual_that_no_column_explains():
    X, y = correlated(40, 3000)
    X[20:] = X[:20]
    path = compute_path(X, y)
    assert np.count_nonzero(path.coefs[-1]) == 20
    assert backward_error(path, X, y) < 1e-11


def test_a_wide_path_needs_memory_only_in_proportion_to_x():
    X, y = correlated(30, 60_000)
    compute_path(X[:, :500], y)
    tracemalloc.start()
    path = compute_path(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * X.nbytes
    assert path.verify().ok


def test_all_intervals_of_a_line_give_one_path_in_any_order():
    t = np.arange(32)
    X = np.array([(t >= a) & (t < b) for a in range(32) for b in range(a + 1, 33)], float).T
    y = [int(digit) for digit in "10111001110111000111011011111000"]
    path = compute_path(X, y, loss="mean")
    assert path.verify().ok
    for seed in (4, 8):
        order = np.random.default_rng(seed).permutation(X.shape[1])
        permuted = compute_path(X[:, order], y, loss="mean")
        np.testing.assert_allclose(permuted.coefs, path.coefs[:, order], rtol=1e-8)


def test_least_norm_coefficients_may_decay_down_to_rounding():
    t = np.arange(100)
    X = np.hstack([(abs(t[:, None] - t) <= width) / (2 * width + 1) for width in (0, 1, 2)])
    y = X[:, [22, 31, 233, 275, 193]] @ [1, 1, 2, -1, 1]
    assert compute_path(X, y, fit_intercept=True, loss="mean", positive=True).verify().ok


def test_a_tie_among_all_columns_stops_at_the_memory_limit():
    X = np.random.default_rng(0).choice([-1.0, 1.0], (30, 5000))
    with pytest.raises(PathLimitError, match="max_memory"):
        compute_path(X, np.eye(30)[0], max_memory=1e6)


@pytest.mark.parametrize("method", ["lasso", "lar", "stagewise"])
@pytest.mark.parametrize("share", [0.2, 1e-4])
@pytest.mark.parametrize("as_sparse", [False, True])
def test_a_path_that_may_stop_early_can_outgrow_its_working_set(as_sparse, share, method):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(500, 420)) * (rng.random((500, 420)) < 0.1)
    y = X[:, :20].sum(axis=1) + rng.normal(size=500)
    options = {"lambda_min": share * abs(X.T @ y).max(), "fit_intercept": True, "method": method}
    path = compute_path(sparse.csc_array(X) if as_sparse else X, y, **options)
    assert_same_path(path, track(0, X, y, **options), rtol=1e-7)
    assert path.verify().ok and (np.count_nonzero(path.coefs[-1]) > 400) == (share < 0.01)


@pytest.mark.parametrize("seed", range(6))
def test_a_working_set_keeps_each_variable_to_its_own_sides(seed):
    X, y = discrete(seed)
    X = np.hstack([X, -X[:, :40]])
    flags = np.random.default_rng(seed).random(X.shape[1]) < 0.7
    path = track(5, X, y, positive=flags)
    assert_same_path(path, track(0, X, y, positive=flags), rtol=1e-7)
    assert path.verify().ok and path.coefs[:, flags].min() >= 0
