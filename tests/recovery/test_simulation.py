import pickle
from concurrent.futures import ThreadPoolExecutor
from math import log, sqrt

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from homotopy import (
    Estimate,
    Gram,
    irrepresentable,
    recovery_curve,
    recovery_guarantee,
    recovery_probability,
)
from homotopy.textbook import three_covariates, three_covariates_sample


def figure_2(c, n):
    covariance = np.eye(50)
    covariance[:3, :3] = three_covariates(c).xtx
    lam, beta = 4 * sqrt(2 * log(50) / n), {"x1": 1, "x2": 1}
    return recovery_probability(Gram(covariance), beta, 1, lam, loss="mean", n=n, confidence=0.99)


@pytest.mark.parametrize(("n", "expected"), [(100, 0.09), (200, 0.85), (400, 0.99)])
def test_recovery_grows_with_n_only_where_the_condition_holds(n, expected):
    low, high = figure_2(0.4, n).interval
    assert low < expected < high
    assert figure_2(0.65, n).successes == 0


@pytest.mark.parametrize("weight", [1, 4])
def test_the_curve_of_an_orthogonal_design_is_that_of_soft_thresholding(weight):
    curve = recovery_curve(
        *(np.eye(3), [2, 0, 0], sqrt(weight)),
        loss="sum",
        sample_weight=[weight] * 3,
        replications=1500,
        confidence=0.999,
    )
    for lam in (0.5, 1, 2, 3):
        low, high = curve.at(lam * weight).interval
        assert low < stats.norm.sf(lam - 2) * (1 - 2 * stats.norm.sf(lam)) ** 2 < high
    low, high = curve.for_some_lambda.interval
    assert low < stats.norm.expect(lambda t: (1 - 2 * stats.norm.sf(t)) ** 2, loc=2, lb=0) < high


def test_the_steps_of_a_curve_count_the_intervals():
    curve = recovery_curve(three_covariates(0.4), [1, 1, 0], 1, loss="mean", n=50, replications=40)
    ends = curve.breakpoints
    middles = np.append((ends[:-2] + ends[1:-1]) / 2, ends[-2] + 1)
    for lam in [*ends[1:-1], *middles]:
        inside = [low < lam < high for own in curve.intervals for low, high in own]
        assert curve.at(lam).successes == sum(inside)
    assert curve.probabilities.tolist() == [curve.at(lam).probability for lam in middles]
    assert_allclose(curve.band, [curve.at(lam).interval for lam in middles])
    assert curve.at(np.mean(curve.best_range)).probability == curve.probabilities.max()
    assert repr(pickle.loads(pickle.dumps(curve))) == repr(curve)
    short = recovery_probability(
        three_covariates(0.4), [1, 1, 0], 1, 0.3, loss="mean", n=50, replications=40
    )
    assert short == curve.at(0.3)


@pytest.mark.parametrize("successes", [0, 7, 20])
def test_intervals_are_those_of_the_exact_binomial_test(successes):
    expected = stats.binomtest(successes, 20).proportion_ci(0.9)
    assert_allclose(Estimate(successes, 20, 0.9).interval, expected, atol=1e-10)


@pytest.mark.parametrize(
    "options",
    [
        {"loss": "mean"},
        {"loss": "sum", "fit_intercept": True, "standardize": True},
        {"loss": "sum", "penalty_factor": [1, 0, 2, 0.5, 1, 1], "sample_weight": [1, 3] * 500},
    ],
)
def test_theorem_4_recovery_is_as_likely_as_guaranteed(options):
    X = three_covariates_sample(0.3, p=6).X
    size = recovery_guarantee(X, {"x1": 1, "x2": 1}, 1, 0.1, **options).beta_min * 1.001
    beta = [size, size, 0, 0, 0, 0]
    guarantee = recovery_guarantee(X, beta, 1, 0.1, **options)
    assert guarantee.holds
    assert recovery_probability(X, beta, 1, guarantee.lam, **options).interval[0] > 0.8


def test_proposition_5_past_the_condition_no_lambda_beats_a_coin():
    X = three_covariates_sample(0.52, n=2000).X
    assert irrepresentable(X, [1, 1, 0]).probability_ceiling == 0.5
    curve = recovery_curve(X, [1, 1, 0], 1, loss="mean", replications=400)
    assert 0.1 < curve.probabilities.max() <= curve.band[:, 1].max()
    assert curve.band[:, 0].max() < 0.5


def draw_signs(generator):
    return generator.choice([-1.0, 1.0], (60, 80))


@pytest.mark.parametrize("design", [draw_signs, draw_signs(np.random.default_rng(0))])
def test_a_simulation_depends_on_its_seed_and_not_on_its_workers(design):
    def intervals(**given):
        curve = recovery_curve(design, {"x3": 2}, 1, loss="sum", replications=25, **given)
        return curve.intervals

    with ThreadPoolExecutor(2) as executor:
        assert intervals(workers=1) == intervals(workers=3) == intervals(executor=executor)
    assert intervals(seed=1) != intervals()


@pytest.mark.parametrize(
    ("given", "error", "message"),
    [
        ({"n": 5}, TypeError, "only with a Gram"),
        ({"replications": 0}, ValueError, "replications"),
        ({"confidence": 95}, ValueError, "confidence"),
        ({"seed": None}, TypeError, "seed"),
        ({"exact": True}, ValueError, "draws floats"),
    ],
)
def test_bad_settings_of_a_simulation_are_named(given, error, message):
    with pytest.raises(error, match=message):
        recovery_curve(np.eye(2), [1, 0], 1, loss="sum", **given)
