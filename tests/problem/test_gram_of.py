"""`Gram.of` and `+` give what the rows would."""

import pickle
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import homotopy as hp
from homotopy import Gram, compute_path
from tests.checks import assert_matches_oracle, assert_same_path, event_list
from tests.oracle import Oracle
from tests.problems import awkward, correlated, degenerate, random_options


def in_parts(X, y, weights=None, count=3):
    cuts = np.array_split(np.arange(len(y)), count)
    return [Gram.of(X[c], y[c], None if weights is None else np.asarray(weights)[c]) for c in cuts]


def assert_same_fit(path, other, rtol=1e-8):
    assert_same_path(path, other, rtol)
    assert_allclose(path.intercepts, other.intercepts, rtol=rtol)


def test_a_sum_of_parts_knows_the_sums_of_all_rows():
    X, y = correlated(50, 4)
    weights = np.arange(50) % 4
    gram = pickle.loads(pickle.dumps(sum(in_parts(X, y, weights))))
    X, y = X.repeat(weights, axis=0), y.repeat(weights)
    assert gram.n == len(y)
    assert_allclose([gram.y_mean, gram.yty, *gram.means], [y.mean(), y @ y, *X.mean(axis=0)])
    assert_allclose(np.c_[gram.xtx, gram.xty], X.T @ np.c_[X, y])


@pytest.mark.parametrize("seed", range(120))
def test_ties_and_dependences_survive_the_sums(seed):
    X, y = degenerate(seed)
    options = random_options(seed, X)
    oracle = Oracle.of(X, y, **options)
    gram = sum(in_parts(np.array(X), np.array(y), options.pop("sample_weight", None)))
    assert_matches_oracle(compute_path(gram, **options), oracle)


@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, sparse.csc_array])
@pytest.mark.parametrize("mean", [0, 1e6])
@pytest.mark.parametrize("seed", range(6))
def test_copied_constant_and_one_hot_columns_give_the_path_of_the_rows(seed, mean, form):
    X, y = awkward(20_000, seed, mean)
    weights = np.full(len(y), 0.1) if seed % 3 == 0 else None
    options = {
        "fit_intercept": True,
        "standardize": seed % 2 == 0,
        "loss": ["sum", "mean"][seed > 2],
    }
    path = compute_path(sum(in_parts(form(X), y, weights)), **options)
    assert_same_fit(path, compute_path(X, y, sample_weight=weights, **options))
    assert path.verify().ok and not path.at(0).is_unique


@pytest.mark.parametrize(("mean", "fit_intercept"), [(1e6, True), (1e12, True), (1e6, False)])
def test_means_far_above_the_spread_cost_no_digits(mean, fit_intercept):
    X, y = correlated(300, 6)
    order = np.argsort(X[:, 0])  # so that the parts' means differ
    X, y = X[order] + mean * np.arange(1, 7), y[order] + mean
    exact = [np.vectorize(Fraction, [object])(part) for part in (X, y)]
    truth = compute_path(*exact, fit_intercept=fit_intercept)
    path = compute_path(sum(in_parts(X, y, count=30)), fit_intercept=fit_intercept)
    assert_allclose(path.coefs[-1], truth.coefs[-1].astype(float), rtol=1e-8)
    assert_allclose(path.breakpoints, truth.breakpoints.astype(float), rtol=1e-8)


@pytest.mark.parametrize("method", ["lasso", "lar", "stagewise"])
@pytest.mark.parametrize("shape", [(80, 10), (12, 30)])
def test_every_method_gives_the_path_of_the_rows(shape, method):
    X, y = correlated(*shape)
    options = {"fit_intercept": True, "method": method, "lambda_min": 1e-3}
    assert_same_fit(compute_path(sum(in_parts(X, y)), **options), compute_path(X, y, **options))


def test_a_response_that_is_fitted_exactly_gains_no_events_and_leaves_no_variance():
    X, _ = correlated(5000, 12, correlation=0.99)
    y = X[:, :3] @ [1, 2, -1] + 4
    path = compute_path(sum(in_parts(X, y)), fit_intercept=True)
    assert_same_fit(path, compute_path(X, y, fit_intercept=True))
    with pytest.raises(ValueError, match="fits exactly"):
        path.select("cp")


@pytest.mark.parametrize("fit_intercept", [False, True])
@pytest.mark.parametrize("weights", [None, np.arange(200) % 3])
def test_criteria_predictions_and_objectives_are_those_of_the_rows(weights, fit_intercept):
    X, y = awkward(200)
    options = {"fit_intercept": fit_intercept, "loss": "mean"}
    ours = compute_path(sum(in_parts(X, y, weights)), **options)
    rows = compute_path(X, y, sample_weight=weights, **options)
    for name in ("cp", "aic", "bic"):
        assert_allclose(ours.criterion(name), rows.criterion(name), atol=1e-9)
    best, expected = ours.select("bic"), rows.select("bic")
    assert_allclose([best.lam, best.objective], [expected.lam, expected.objective])
    assert_allclose(ours.predict(X, best.lam), expected.fit)
    assert_allclose(best.refit().coef, expected.refit().coef)
    assert_allclose(ours.at(residual_norm=25).lam, rows.at(residual_norm=25).lam)
    assert "objective" in str(best.explain()) and "residual r" not in str(best.explain())


def test_inference_and_recovery_take_it_for_the_rows():
    X, y = correlated(60, 5)
    gram, beta = sum(in_parts(X, y)), [3, -3, 0, 0, 0]
    for read in (
        lambda *data: hp.estimate_sigma(*data),
        lambda *data: hp.selective_inference(*data, lam=10).intervals,
        lambda *data: hp.entry_tests(*data).p_values,
        lambda *data: hp.adaptive_lasso(*data, loss="mean", fit_intercept=True).coefs,
    ):
        assert_allclose(read(gram, None), read(X, y), rtol=1e-6)
    ours, rows = (hp.recovery_curve(d, beta, 1, loss="mean", replications=400) for d in (gram, X))
    assert abs(ours.at(0.2).probability - rows.at(0.2).probability) < 0.1


def test_what_needs_rows_is_refused():
    X, y = correlated(30, 3)
    gram = Gram.of(X, y)
    solution = compute_path(gram).at(1)
    for call in (
        lambda: solution.fit,
        lambda: solution.residual,
        lambda: solution.refit().fit,
        lambda: solution.refit().residual,
        lambda: compute_path(gram, sample_weight=np.ones(30)),
        lambda: hp.response_path(gram, direction=np.ones(4), lam=1),
        lambda: hp.conformal_sets(gram, None, X[:1], 1),
        lambda: hp.stability_selection(gram, None, max_active=1),
        lambda: hp.selective_inference(gram, None, "cv"),
    ):
        with pytest.raises(ValueError, match="needs the rows of X"):
            call()
    with pytest.raises(ValueError, match="needs exact sums"):
        compute_path(gram, exact=True)


def test_the_columns_of_frames_are_matched_by_name():
    X, y = correlated(40, 3)
    frame = pd.DataFrame(X, columns=["a", "b", "c"])
    gram = Gram.of(frame[:25], y[:25]) + Gram.of(frame[25:][["c", "a", "b"]], y[25:])
    path = compute_path(gram, penalty_factor={"b": 0})
    assert path.names == ("a", "b", "c")
    assert_same_fit(path, compute_path(frame, y, penalty_factor={"b": 0}))
    assert_allclose(path.predict(frame[["c", "b", "a"]], 1), X @ path.coef(1))
    with pytest.raises(ValueError, match="only one of them has the label 'c'"):
        gram + Gram.of(frame.rename(columns={"c": "d"}), y)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, pd.DataFrame])
def test_parts_with_no_rows_or_no_weight_add_nothing(form):
    X, y = correlated(20, 3)
    nothing = Gram.of(form(X[:0]), y[:0]) + Gram.of(form(X + 1e30), y, np.zeros(20))
    path = compute_path(nothing + Gram.of(form(X), y) + nothing, fit_intercept=True)
    assert_same_fit(path, compute_path(X, y, fit_intercept=True))
    with pytest.raises(ValueError, match="X is empty"):
        compute_path(nothing)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("kind", ["f4", "i1", "u8", bool])
def test_narrow_types_are_summed_in_float64(kind, form):
    rng = np.random.default_rng(0)
    X, y = (rng.random((9000, 4)) * 120 * (rng.random((9000, 4)) < 0.7)), rng.integers(0, 99, 9000)
    X, y = X.astype(kind), y.astype(kind if kind is not bool else int)
    assert_same_fit(compute_path(Gram.of(form(X), y)), compute_path(X, y), 1e-10)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_bad_rows_are_refused_with_their_place(form):
    X, y = correlated(6, 3)
    for value, message in [(np.nan, "missing value .* row 4, column 1"), (1e200, "Column 1 of X")]:
        bad = X.copy()
        bad[4, 1] = value
        with pytest.raises(ValueError, match=message):
            Gram.of(form(bad), y, [1, 1, 1, 1, np.isfinite(value), 1])
    with pytest.raises(ValueError, match=r"Column 0 of X .* supported range"):
        compute_path(Gram.of(form(X * 1e-170), y), fit_intercept=True)
    with pytest.raises(ValueError, match="negative value"):
        Gram.of(form(X), y, -np.ones(6))
    with pytest.raises(ValueError, match="3 columns and the other 2"):
        Gram.of(form(X), y) + Gram.of(form(X[:, :2]), y)
    with pytest.raises(TypeError, match="Form each part with"):
        Gram.of(form(X), y) + Gram(X.T @ X, X.T @ y)


@pytest.mark.parametrize("gap", [1e-5, 1e-6, 4e-7])
@pytest.mark.parametrize("seed", range(6))
def test_a_nearly_dependent_column_does_not_blur_the_dependences_of_others(seed, gap):
    X, y = awkward(3000, seed)
    X = np.c_[X, X[:, 4] + gap * np.random.default_rng(seed).normal(size=3000)]
    path, rows = (compute_path(*data, fit_intercept=True) for data in ([Gram.of(X, y)], [X, y]))
    lams = rows.breakpoints[0] * np.array([0.5, 0.1, 1e-2, 1e-3, 1e-4])
    assert event_list(path) == event_list(rows) and path.verify().ok
    assert_allclose(path.coef(lams), rows.coef(lams), rtol=1e-8)
