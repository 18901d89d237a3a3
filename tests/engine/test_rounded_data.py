"""Data that were centred and then stored with few digits are nearly, but not quite, dependent."""

from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose

from homotopy import compute_path
from tests.checks import backward_error, event_list
from tests.families import graph, mirrored_hinges
from tests.problems import correlated


def stored(X, y, digits):
    """Standardise, and keep this many decimals of X, or its float32 form."""
    X = X[:, X.std(axis=0) > 0]
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    return X.astype(np.float32) if digits == "float32" else X.round(digits), y - y.mean()


@pytest.mark.parametrize("seed", [88, 169, 181])
def test_no_join_is_missed_just_above_an_ill_conditioned_end(seed):
    steps, unit = np.tril(np.ones((7, 7))), np.eye(7)
    X = np.hstack([np.kron(a, b) for a in (steps, unit) for b in (steps, unit)])
    y = X[:, np.random.default_rng(seed).choice(196, 5)].sum(axis=1)
    assert compute_path(*stored(X, y, 4), positive=True).verify().worst < 2e-11


def indicators(seed, n=20, p=400):
    rng = np.random.default_rng(seed)
    X = (rng.random((n, p)) < 0.1).astype(float)
    return X, X[:, :5] @ [1, -1, 1, 2, 1]


def rules(seed, n=20, p=200):
    rng = np.random.default_rng(seed)
    splits = (rng.random((n, 3, 1)) > np.arange(5) / 5).reshape(n, -1)
    first, second = rng.integers(15, size=(2, p))
    X = ((splits[:, first] ^ (rng.random(p) < 0.5)) & splits[:, second]).astype(float)
    return X, X[:, :5] @ [1, -1, 1, 2, 1]


def windows(seed, n=60):
    rng, distances = np.random.default_rng(seed), abs(np.arange(n)[:, None] - np.arange(n))
    X = np.hstack([(distances <= width) / (2 * width + 1) for width in range(3)])
    return X, X[:, rng.choice(3 * n, 5)] @ [1, -1, 1, 2, 1]


@pytest.mark.parametrize("digits", [3, 4, 5, 6, "float32", 9, 10, 11])
@pytest.mark.parametrize("seed", range(2))
def test_a_wide_path_goes_on_until_the_rounding_is_fitted_too(seed, digits):
    X, y = stored(*correlated(30, 2000, seed), digits)
    path = compute_path(X, y)
    assert backward_error(path, X, y) < 1e-11
    assert np.count_nonzero(path.coefs[-1]) in (29, 30)
    assert_allclose(X @ path.coefs[-1], y, atol=1e-11)


@pytest.mark.parametrize("digits", [4, 6, "float32"])
def test_the_events_in_the_rounding_are_those_of_exact_arithmetic(digits):
    X, y = stored(*correlated(8, 100), digits)
    X = X.astype(float)
    as_fractions = np.vectorize(Fraction, otypes=[object])
    path, exact = compute_path(X, y), compute_path(as_fractions(X), as_fractions(y))
    assert path.breakpoints[-2] < 1e-6
    assert event_list(path) == event_list(exact)


@pytest.mark.parametrize(
    ("design", "seed", "digits", "positive"),
    [
        (rules, 256, "float32", False),
        (rules, 289, "float32", False),
        (rules, 335, "float32", False),
        (indicators, 551, 4, False),
        (indicators, 483, 5, True),
        (windows, 358, 10, True),
    ],
)
def test_ties_that_the_rounding_has_split_leave_the_path_optimal(design, seed, digits, positive):
    X, y = stored(*design(seed), digits)
    assert compute_path(X, y, positive=positive).verify().ok


def test_coefficients_that_leave_together_move_no_correlation_past_its_bound():
    rng, beta = np.random.default_rng(15132), np.zeros(1000)
    X = (rng.random((rng.choice([20, 40, 100]), 1000)) < rng.choice([0.03, 0.1, 0.5])).astype(float)
    beta[rng.choice(1000, 5, replace=False)] = rng.choice([-1, 1, 1, 2], 5)
    assert compute_path(*stored(X, X @ beta, 4), positive=True, loss="mean").verify().worst < 1e-11


def response(X, rng):
    """Five effects, mostly with noise."""
    return X[:, :5].sum(axis=1) * 2 + rng.choice([0, 0.3, 0.3]) * rng.normal(size=len(X))


def with_means(seed, rows, count):
    """The last three columns are means of others, so they tie with those."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, count))
    X = np.c_[X, (X[:, 0] + X[:, 1]) / 2, X[:, 2:5].mean(axis=1), (X[:, 5] - X[:, 6]) / 2]
    return X, response(X, rng)


@pytest.mark.parametrize("shape", [(30, 12), (60, 26), (260, 26)])
@pytest.mark.parametrize("seed", range(4))
def test_means_saved_with_13_decimals_share_their_weight_wherever_the_path_stops(seed, shape):
    X, y = with_means(seed, *shape)
    clean = compute_path(X, y)
    for lam in clean.breakpoints[0] * np.array([0.3, 0.1, 0.02]):
        for end in (0, lam):
            solution = compute_path(X.round(13), y, lambda_min=end).at(lam)
            assert_allclose(solution.coef, clean.coef(lam), atol=1e-9)
            assert solution.is_unique == clean.at(lam).is_unique


def test_a_tie_whose_gap_rivals_lambda_spoils_no_later_point():
    X, y = with_means(5, 30, 12)
    assert compute_path(X.round(12), y, fit_intercept=True).verify().ok


@pytest.mark.parametrize("seed", [3, 7])
def test_leaves_on_a_steep_segment_stay_apart(seed):
    rng = np.random.default_rng(seed)
    X = np.linalg.qr(rng.normal(size=(30, 30)))[0] @ graph(30, rng)
    y = response(X, rng)
    path = compute_path(X.round(11), y, fit_intercept=True)
    lam = path.breakpoints[0] * 0.02
    stopped = compute_path(X.round(11), y, fit_intercept=True, lambda_min=lam)
    assert path.verify().ok
    assert_allclose(path.coef(lam), stopped.coef(lam), atol=1e-6)


@pytest.mark.parametrize("seed", [5, 14])
def test_a_rider_can_join_a_nearly_singular_basis(seed):
    """Some dependences of these hinges hold to 16 digits, and the rest to 10."""
    rng = np.random.default_rng(seed)
    X = mirrored_hinges(30, rng)
    y = response(X, rng)
    assert compute_path(X.round(10), y, fit_intercept=seed % 2 == 1).verify().ok


def test_a_path_that_runs_out_of_digits_just_after_a_leave_still_ends_at_least_squares():
    rng = np.random.default_rng(21)
    X, y = rng.normal(size=(150, 400)), rng.normal(size=150)
    assert compute_path(stored(X, y, 10)[0], y).verify().ok
