"""Where a dependence holds to 10 to 12 digits, either reading may be taken, but not silently."""

import pickle
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from homotopy import check_solution, compute_path, compute_paths
from homotopy.engine.driver.routes import DoubleDoubles
from homotopy.estimators import HomotopyLasso
from tests.checks import backward_error
from tests.engine.test_hard_designs import attempts
from tests.engine.test_rounded_data import response, with_means
from tests.families import (
    genotypes,
    graph,
    leaves,
    masks,
    mirrored_hinges,
    steps,
    structured,
    wavelets,
)
from tests.hard_cases import comb_in_spikes_and_waves
from tests.routes import path_by


def near_copy(distance, rows=40, count=8):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, count))
    return np.c_[X, X[:, 0] + distance * rng.normal(size=rows)], 5 * X[:, 0] + X[:, 1]


@pytest.mark.parametrize("shape", [(30, 12), (260, 26), (40, 400)])
@pytest.mark.parametrize("decimals", [11, 12, 13])
@pytest.mark.parametrize("seed", range(100, 104))
def test_a_solution_that_is_called_unique_is_that_of_the_unrounded_data(seed, decimals, shape):
    X, y = with_means(seed, *shape)
    clean, whole = compute_path(X, y), compute_path(X.round(decimals), y)
    for lam in clean.breakpoints[0] * np.array([0.99, 0.3, 0.02]):
        for path in (whole, compute_path(X.round(decimals), y, lambda_min=lam)):
            is_same = np.allclose(path.coef(lam), clean.coef(lam), atol=1e-6)
            assert is_same or not path.at(lam).is_unique
            assert path.at(lam).is_unique is not False or not clean.at(lam).is_unique


@pytest.mark.parametrize("shape", [(8, 3), (40, 8), (100, 2000)])
@pytest.mark.parametrize(
    ("distance", "verdict"), [(1e-15, False), (1e-12, None), (1e-11, None), (1e-9, True)]
)
def test_a_near_copy_is_dependent_or_undecided_or_independent(distance, verdict, shape):
    X, y = near_copy(distance, *shape)
    lam = abs(X.T @ y).max() / 2
    path = compute_path(X, y, lambda_min=lam)
    assert path.at(lam).is_unique is path.segments[-1].is_unique is verdict
    assert path.at(path.breakpoints[0]).is_unique is True
    assert (path.uncertain_below > lam) == (verdict is None)


def test_a_copy_that_is_shorter_by_a_billionth_leaves_no_doubt():
    X, y = near_copy(0)
    X[:, -1] *= 1 - 1e-9
    assert all(segment.is_unique for segment in compute_path(X, y).segments)


@pytest.mark.parametrize("error", [0, 1e-13, 1e-12, 1e-11])
def test_columns_that_are_nearly_dependent_only_all_together_are_not_called_unique(error):
    X, y, _ = comb_in_spikes_and_waves(8, accurate=True)
    X[:, 64:] *= 1 - error * np.random.default_rng(0).random((64, 64))
    assert not compute_path(X, y, lambda_min=1.5).at(1.5).is_unique


@pytest.mark.parametrize("family", [graph, steps, genotypes, leaves, masks])
@pytest.mark.parametrize("seed", range(6))
def test_exact_ties_leave_no_doubt(seed, family):
    rng = np.random.default_rng(seed)
    X = family(100, rng) / np.sqrt(3)
    assert compute_path(X, response(X, rng), fit_intercept=seed % 2 == 0).uncertain_below == 0


def test_exact_arithmetic_has_no_grey_zone():
    X = np.random.default_rng(0).integers(-(10**12), 10**12, (40, 12))
    X[:, -1] = X[:, 0] + np.arange(40) % 7
    path = compute_path(X, X[:, 0] + X[:, 1], exact=True)
    assert path.uncertain_below == 0 and all(segment.is_unique for segment in path.segments)


def test_a_doubt_is_kept_by_extensions_batches_and_saved_estimators():
    X, y = near_copy(1e-11)
    lam = abs(X.T @ y).max() / 100
    paths = [
        compute_path(X, y, lambda_min=10 * lam).extend(lam),
        compute_path(X, y, max_active=0).extend(lam),
        compute_paths(X, np.c_[X[:, 3], y], lambda_min=lam)[1],
        pickle.loads(
            pickle.dumps(HomotopyLasso(alpha=lam / len(y), fit_intercept=False).fit(X, y))
        ).path_,
    ]
    for path in paths:
        assert path.uncertain_below == path.breakpoints[0]
        assert path.at(path.breakpoints[-1]).is_unique is None


def test_an_undecided_solution_says_so():
    X, y = near_copy(1e-11)
    solution = compute_path(X, y, lambda_min=20).at(20)
    check = check_solution(X, y, solution.coef, 20)
    assert solution.witness is solution.uniqueness.is_unique is check.is_unique is None
    for shown in (solution, solution.uniqueness, check, solution.explain(), check.explain()):
        assert "perhaps" in str(shown).lower()


def test_near_copies_in_a_working_set_leave_the_path_optimal():
    rng = np.random.default_rng(301)
    X = rng.normal(size=(40, 400))
    X = np.c_[X, 3 * X[:, :3] + 0.1]
    y = response(X, rng)
    X = X.round(10)[:, rng.permutation(403)] * 3.7
    assert compute_path(X, y, lambda_min=0.0235, standardize=True, fit_intercept=True).verify().ok


def hinges(seed, rows, decimals):
    rng = np.random.default_rng(seed)
    X = mirrored_hinges(rows, rng)
    return X.round(decimals), response(X, rng), {"fit_intercept": seed % 2 == 1}


@pytest.mark.parametrize(("seed", "decimals"), [(110, 9), (108, 9), (111, 10), (119, 10)])
def test_a_path_is_sound_where_lambda_is_only_a_million_roundings(seed, decimals):
    X, y, options = hinges(seed, 30, decimals)
    path = compute_path(X, y, **options)
    assert path.verify().ok and path.breakpoints[-2] < 1e-10


@pytest.mark.parametrize("seed", [111, 119])
def test_a_column_rides_there(seed):
    """One that is missed makes the shortest solution jump, and the data be read again."""
    routes = [attempt.route for attempt in attempts(*hinges(seed, 30, 10)).attempts]
    assert routes == ["Floats, rounded"]


@pytest.mark.parametrize(("seed", "decimals"), [(209, 8), (204, 9)])
def test_a_later_join_does_not_magnify_the_gap_of_a_tie(seed, decimals):
    X, y, options = hinges(seed, 30, decimals)
    assert compute_path(X, y, **options).verify().ok


def rounded_hinges(seed):
    rng = np.random.default_rng(seed)
    decimals, rows, intercept = rng.integers(8, 14), rng.choice([30, 60]), rng.integers(2) == 1
    X = mirrored_hinges(rows, rng)
    return X.round(decimals), response(X, rng), {"fit_intercept": intercept}


MANY_NEAR_RIDERS = {
    "a second join at one point magnifies the gap of the first": hinges(214, 60, 11),
    "a gap is as wide as an audit allows": rounded_hinges(12320),
    "either of two parents could be spared, but not both": rounded_hinges(2625),
    "a path that gives out ends with the shortest coefficients": rounded_hinges(1900),
    "and so with null vectors on the segment above": rounded_hinges(435),
}


@pytest.mark.parametrize("case", MANY_NEAR_RIDERS.values(), ids=MANY_NEAR_RIDERS.keys())
def test_a_path_through_many_near_riders_is_sound(case):
    X, y, options = case
    path = compute_path(X, y, **options)
    assert path.complete and path.verify().ok


def test_a_rider_keeps_the_penalty_as_given_though_bounds_have_moved():
    X, y, options = rounded_hinges(3040)
    route = partial(DoubleDoubles, spare=0, compiled=True, reading="coarse")
    path = path_by(route, X, y, **options)
    assert path.complete and backward_error(path, X, y) < 1e-10


def test_a_join_that_passes_the_limit_of_the_digits_leaves_a_doubt():
    rng = np.random.default_rng(6)
    X = wavelets(60, rng)
    X = ((X - X.mean(axis=0)) / X.std(axis=0)).round(12)
    path = compute_path(X, rng.normal(size=60) + 1)
    assert 0 < max(path.uncertain_below, path.resolved_to) < 1e-8


@pytest.mark.parametrize(("seed", "decimals"), [(103, 12), (123, 12), (102, 11)])
def test_the_last_basis_keeps_its_riders(seed, decimals):
    X, y, options = hinges(seed, 30, decimals)
    path = compute_path(X, y, **options)
    assert path.resolved_to > 0 and path.verify().ok
    assert not path.at(0).is_unique


def test_a_path_that_gives_out_within_rounding_of_zero_ends_there():
    _, X, y, options = structured(3152, 50, mirrored_hinges)
    path = compute_path(X, y, **options)
    result = attempts(X, y, options)
    assert result.failed and path.resolved_to == result.knots.lams[-1]
    assert_array_equal(result.fallback.knots.coefs, result.knots.coefs)
    assert path.complete and backward_error(path, X, y) < 1e-10
    assert 0 < path.resolved_to < 1e-8
