"""The exact held-out error curve."""

import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.linear_model import ElasticNet
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    LeaveOneOut,
    RepeatedKFold,
    ShuffleSplit,
    TimeSeriesSplit,
)

from homotopy import Gram, PathLimitError, compute_path, cross_validate
from homotopy.regression.parabolas import Parabolas
from tests.oracle import Oracle
from tests.problems import correlated, degenerate, random_options


def descent_errors(X, y, weights, folds, alpha, ridge, standardize):
    """Return each fold's held-out error and weight, by coordinate descent."""
    for train, test in folds:
        spread = np.cov(X[train].T, aweights=weights[train], ddof=0).diagonal()
        Z = X / spread ** (0.5 * standardize)
        peer = ElasticNet(alpha + ridge, l1_ratio=alpha / (alpha + ridge), tol=1e-14)
        peer.set_params(max_iter=10**6).fit(Z[train], y[train], sample_weight=weights[train])
        squares = (y[test] - peer.predict(Z[test])) ** 2
        yield np.average(squares, weights=weights[test]), weights[test].sum()


@pytest.mark.parametrize("shape", [(41, 10), (22, 40)])
@pytest.mark.parametrize("ridge", [0, 0.2])
@pytest.mark.parametrize("standardize", [False, True])
def test_the_curve_and_its_standard_error_are_those_of_coordinate_descent(
    shape, ridge, standardize
):
    X, y = correlated(*shape)
    X, weights = X * np.linspace(0.5, 2, shape[1]) + 3, np.linspace(0.5, 2, shape[0])
    options = {"ridge": ridge, "standardize": standardize, "sample_weight": weights}
    result = cross_validate(X, y, 4, loss="mean", **options)
    for lam in (50, 0.8, 0.3, 0.05, result.lam_min + 0.01):
        folds = descent_errors(X, y, weights, result.folds, lam, ridge, standardize)
        errors, sizes = np.array(list(folds)).T
        assert_allclose(result.fold_errors(lam), errors, rtol=1e-8)
        assert_allclose(result.error(lam), np.average(errors, weights=sizes), rtol=1e-8)
        variance = np.cov(errors, aweights=sizes, ddof=0)
        assert_allclose(result.standard_error(lam), np.sqrt(variance / 3), rtol=1e-7)


@pytest.mark.parametrize("method", ["lasso", "lar", "stagewise"])
@pytest.mark.parametrize("shape", [(50, 20), (25, 60)])
@pytest.mark.parametrize("seed", range(4))
def test_no_lambda_beats_lam_min_and_none_above_lam_1se_comes_close(method, shape, seed):
    result = cross_validate(*correlated(*shape, seed), cv=5, method=method)
    grid = np.geomspace(1e-4, 2 * result.breakpoints[0], 20_000)
    grid = np.concatenate([grid, result.breakpoints, result.lam_min * np.linspace(0.99, 1.01, 99)])
    least, errors = result.error(result.lam_min), result.error(grid)
    assert least <= errors.min() * (1 + 1e-14)
    level = least + result.standard_error(result.lam_min)
    assert_allclose(result.error(result.lam_1se), level, rtol=1e-12)
    assert (errors[grid > result.lam_1se * (1 + 1e-9)] > level).all()
    assert_allclose(result.solution.coef, result.path.coef(result.lam_min))
    assert_allclose(result.solution_1se.coef, result.path.coef(result.lam_1se))


def test_the_minimum_can_lie_strictly_between_breakpoints():
    # One fold: b = 2 - lam, and the held-out row wants b = 1/2. The full data have twice the rows.
    result = cross_validate([[1], [1]], [2, 0.5], [([0], [1])], fit_intercept=False, exact=True)
    assert (result.breakpoints.tolist(), result.lam_min, result.error(3)) == ([4, 0], 3, 0)
    assert "lam_1se" not in repr(result)
    with pytest.raises(ValueError, match="two or more folds"):
        _ = result.lam_1se


@pytest.mark.parametrize("seed", [s for s in range(60) if len(degenerate(s, 4)[1]) > 2])
def test_leaving_one_out_of_a_degenerate_problem_gives_the_oracles_errors(seed):
    X, y = degenerate(seed, 4)
    options = random_options(seed, X) | {"fit_intercept": False, "loss": "mean"}
    options.pop("sample_weight", None)
    lam, total = Fraction(1, 50), 0
    for i in range(len(y)):
        coef = Oracle.of(X[:i] + X[i + 1 :], y[:i] + y[i + 1 :], **options).coef(lam)
        total += (Fraction(str(y[i])) - np.dot([Fraction(str(x)) for x in X[i]], coef)) ** 2
    exact = cross_validate(X, y, "loo", exact=True, **options)
    result = cross_validate(X, y, LeaveOneOut(), **options)
    assert exact.error(lam) == total / len(y)
    assert_allclose(result.error(0.02), float(total / len(y)), atol=1e-12)
    assert_allclose(result.lam_min, float(exact.lam_min), atol=1e-9)
    assert_allclose(result.lam_1se, float(exact.lam_1se), atol=1e-7)


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("ridge", [0, 0.2])
def test_both_losses_choose_the_same_model(standardize, ridge):
    X, y = correlated(43, 15)
    options = {"standardize": standardize, "cv": TimeSeriesSplit(3)}
    mean = cross_validate(X, y, loss="mean", ridge=ridge, **options)
    summed = cross_validate(X, y, ridge=ridge * (1 if standardize else 43), **options)
    assert_allclose(summed.lam_min, mean.lam_min * 43 ** (0.5 if standardize else 1))
    assert_allclose(summed.solution_1se.coef, mean.solution_1se.coef)


@pytest.mark.parametrize("x_scale", [1e-60, 1e60])
@pytest.mark.parametrize("y_scale", [1e-60, 1e60])
def test_rescaling_the_data_rescales_the_choices(x_scale, y_scale):
    X, y = correlated(40, 15)
    plain, scaled = cross_validate(X, y), cross_validate(X * x_scale, y * y_scale)
    assert_allclose(scaled.lam_min, plain.lam_min * x_scale * y_scale, rtol=1e-9)
    assert_allclose(scaled.lam_1se, plain.lam_1se * x_scale * y_scale, rtol=1e-9)


def test_weights_count_copies_of_rows_within_their_groups():
    X, y = correlated(30, 8)
    groups, copies = np.arange(30) // 5, np.arange(30) % 3 * (np.arange(30) >= 5)
    weighted = cross_validate(X, y, "loo", groups=groups, sample_weight=copies)
    X, y, groups = (part.repeat(copies, axis=0) for part in (X, y, groups))
    repeated = cross_validate(X, y, "loo", groups=groups)
    assert_allclose([weighted.lam_min, weighted.lam_1se], [repeated.lam_min, repeated.lam_1se])


@pytest.mark.parametrize("cv", [3, "loo", GroupKFold(3)])
def test_a_group_is_never_on_both_sides(cv):
    groups = np.array(list("abcdef") * 5)
    folds = cross_validate(*correlated(30, 4), cv, groups=groups).folds
    assert all(not set(groups[train]) & set(groups[test]) for train, test in folds)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(30))


@pytest.mark.parametrize(
    "splitter", [KFold(3), TimeSeriesSplit(4), ShuffleSplit(3, random_state=0)]
)
def test_a_splitter_gives_the_folds_and_no_other_rows_are_used(splitter):
    X, y = correlated(30, 6)
    result, squares = cross_validate(X, y, splitter, loss="mean"), []
    for (train, test), fold in zip(splitter.split(X), result.folds, strict=True):
        assert_array_equal(np.concatenate(fold), [*train, *test])
        path = compute_path(X[train], y[train], loss="mean", fit_intercept=True)
        squares.extend((y[test] - path.predict(X[test], 0.1)) ** 2)
    assert_allclose(result.error(0.1), np.mean(squares))


def test_containers_and_workers_change_nothing():
    X, y = correlated(40, 12)
    X[abs(X) < 0.8] = 0
    plain = cross_validate(X, y, workers=1, standardize=True)
    frames = pd.DataFrame(X), pd.Series(y)
    for data in ((sparse.coo_array(X), y), frames, (X.tolist(), y.tolist())):
        assert_allclose(cross_validate(*data, standardize=True).lam_min, plain.lam_min, rtol=1e-9)
    assert cross_validate(X, y, workers=3, standardize=True).to_frame().equals(plain.to_frame())
    assert pickle.loads(pickle.dumps(plain)).lam_1se == plain.lam_1se
    assert cross_validate(X, y, seed=1, standardize=True).lam_min != plain.lam_min


def test_folds_can_run_in_another_process():
    X, y = correlated(12, 3)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        remote = cross_validate(X, y, 3, executor=pool)
    assert_allclose(remote.lam_1se, cross_validate(X, y, 3).lam_1se)


@pytest.mark.parametrize("stop", [{"max_active": 2}, {"lambda_min": 30.1}, {"lambda_min": 1e6}])
def test_a_minimum_at_an_early_end_is_reported(stop):
    X, y = correlated(60, 12)
    with pytest.warns(UserWarning, match="stopped early"):
        result = cross_validate(X, y, **stop)
    assert result.at_early_end and "stopped early" in repr(result)
    assert result.lam_min == result.path.breakpoints[-1]
    assert_allclose(result.error(result.lam_min), cross_validate(X, y).error(result.lam_min))
    with pytest.raises(ValueError, match="below the end"):
        result.error(1)


def test_stopping_below_the_minimum_changes_nothing():
    X, y = correlated(40, 80)
    whole = cross_validate(X, y)
    short = cross_validate(X, y, lambda_min=whole.lam_min / 2)
    assert not short.at_early_end
    assert_allclose([short.lam_min, short.lam_1se], [whole.lam_min, whole.lam_1se])


def test_where_no_variable_helps_none_is_chosen():
    result = cross_validate(
        [[0], [1], [0], [1]], [0, 1, 2, 0], [([0, 1], [2, 3]), ([2, 3], [0, 1])]
    )
    assert result.solution.support == result.solution_1se.support == ()
    assert cross_validate(np.eye(4), [2, 2, 2, 2], 2).error(0) == 0


def test_a_wide_named_analysis_finds_the_true_variables():
    rng = np.random.default_rng(0)
    names = ["age", "sex", *(f"gene{j}" for j in range(19_998))]
    data = pd.DataFrame(rng.normal(size=(500, 20_000)), columns=names)
    y = 0.01 * data["age"] + data["gene7"] - data["gene12345"] + rng.normal(size=500)
    result = cross_validate(data, y, 5, penalty_factor={"age": 0, "sex": 0}, max_active=100)
    assert result.solution_1se.support_names == ("age", "sex", "gene7", "gene12345")


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"cv": 1}, ValueError, "cv must be at least 2"),
        ({"cv": 2.5}, TypeError, "whole number"),
        ({"cv": 7}, ValueError, "at least 7 rows"),
        ({"cv": None}, TypeError, "cv must be a number"),
        ({"cv": "ten"}, TypeError, "cv must be a number"),
        ({"cv": []}, ValueError, "no folds"),
        ({"cv": [0, 1, 0, 1, 0, 1]}, TypeError, "groups=labels"),
        ({"cv": [([0, 1], [])]}, ValueError, "test set of fold 0 in cv is empty"),
        ({"cv": [([0, 9], [1])]}, ValueError, "has row 9"),
        ({"cv": [([0, 1], [1])]}, ValueError, "trains and tests on row 1"),
        ({"cv": [([0.5], [1])]}, TypeError, "row positions"),
        ({"cv": [([0], [1])], "groups": range(6)}, ValueError, "groups has no effect"),
        ({"cv": 2, "groups": [0, 1]}, ValueError, "groups has 2"),
        ({"cv": 2, "groups": [0, 1, 0, 1, 0, np.nan]}, ValueError, "missing value at row 5"),
        ({"cv": 3, "groups": [0, 1] * 3}, ValueError, "at least 3 groups"),
        ({"cv": 2, "seed": -1}, ValueError, "seed"),
        ({"cv": "loo", "sample_weight": [1, 0, 0, 0, 0, 0]}, ValueError, "training row of fold 0"),
        ({"cv": 2, "max_breakpoints": 1}, PathLimitError, "max_breakpoints"),
    ],
)
def test_unusable_folds_are_refused(arguments, error, words):
    with pytest.raises(error, match=words):
        cross_validate(*correlated(6, 2), **arguments)


def test_a_gram_matrix_has_no_rows_to_hold_out():
    with pytest.raises(ValueError, match="holds rows out"):
        cross_validate(Gram([[1]], [1]))


UNEVEN_FOLDS = [
    (np.arange(1, 45), [0]),
    (np.arange(20), np.arange(30, 45)),  # not all other rows
    (np.arange(9), np.arange(9, 45)),  # most rows are held out
    (np.arange(38), np.arange(38, 45)),
    (np.arange(2, 45), [1, 0]),
]


@pytest.mark.parametrize("cv", [5, "loo", UNEVEN_FOLDS, UNEVEN_FOLDS[2:3]])
@pytest.mark.parametrize("seed", range(24))
def test_tall_folds_have_the_errors_of_paths_fitted_to_their_rows(seed, cv):
    """Also with an outlier, a dummy that one fold lacks, and constant or dependent columns."""
    X, y = correlated(45, 7, seed)
    X[:, 6] = [X[:, 6], np.arange(45) == 3, np.full(45, 0.1), X[:, 0] - X[:, 1]][seed % 4]
    X[5, 2] *= 1e7 if seed % 3 == 0 else 1
    options = {"fit_intercept": False} | random_options(seed, X)
    options |= {"loss": "mean", "standardize": seed % 5 < 2}
    result, lams = cross_validate(X, y, cv, **options), [0, 0.01, 0.2]
    weights = np.array(options.pop("sample_weight", [1] * 45))
    counted = [(train, test) for train, test in result.folds if weights[test].any()]
    for (train, test), errors in zip(counted, result.fold_errors(lams), strict=True):
        path = compute_path(X[train], y[train], sample_weight=weights[train], **options)
        squares = (y[test, None] - path.predict(X[test], lams)) ** 2
        assert_allclose(errors, np.average(squares, 0, weights[test]), rtol=1e-8)


def test_leaving_one_out_of_many_rows_ends_at_the_residuals_that_leverage_gives():
    X, y = correlated(700, 20)
    X[600, 3] *= 1e4
    basis = np.linalg.qr(np.c_[np.ones(700), X])[0]
    squares = ((y - basis @ (y @ basis)) / (1 - (basis**2).sum(axis=1))) ** 2
    result = cross_validate(X, y, "loo", workers=2)
    assert_allclose(result.fold_errors(0), squares, rtol=1e-6)
    assert result.lam_1se == cross_validate(X, y, "loo", workers=1).lam_1se


@pytest.mark.parametrize("folds", [2, 3, 7, 16, 150])
def test_the_curve_is_the_mean_of_the_folds_errors_at_every_breakpoint(folds):
    result = cross_validate(*correlated(150, 6), folds)
    lams, sizes = np.append(np.inf, result.breakpoints), [len(test) for _, test in result.folds]
    errors = result.fold_errors(lams)
    means = np.average(errors, 0, sizes)
    assert_allclose(result.error(lams), means, rtol=1e-12)
    variances = np.average((errors - means) ** 2, 0, sizes) / (folds - 1)
    assert_allclose(result.standard_error(lams), np.sqrt(variances), rtol=1e-9)


def test_a_tall_fold_that_alone_passes_a_limit_is_named():
    X, y = correlated(30, 8, 1)
    limit = len(compute_path(X, y, fit_intercept=True).breakpoints)
    paths = (
        compute_path(np.delete(X, i, 0), np.delete(y, i), fit_intercept=True) for i in range(30)
    )
    first = next(i for i, path in enumerate(paths) if len(path.breakpoints) > limit)
    with pytest.raises(PathLimitError, match=f"In fold {first} of cv"):
        cross_validate(X, y, "loo", max_breakpoints=limit)


def test_exact_standardising_takes_a_few_roots_and_refuses_many():
    X, y = [[0], [1], [3], [7]], [1, 0, 2, 4]
    exact = cross_validate(X, y, 2, standardize=True, exact=True)
    assert_allclose(float(exact.lam_1se), cross_validate(X, y, 2, standardize=True).lam_1se)
    X, y = [[0, 1], [1, 0], [2, 2], [3, 1], [4, 0], [5, 2]], [1, 1, 3, 2, 6, 5]
    with pytest.raises(ValueError, match="square roots of its own"):
        cross_validate(X, y, "loo", standardize=True, exact=True)


@pytest.mark.parametrize("seed", range(6))
def test_without_noise_the_least_error_is_at_zero_with_the_true_support(seed):
    X = correlated(60, 20, seed)[0]
    result = cross_validate(X, X[:, :3] @ [0.3, -1.7, 2.1])
    assert (result.lam_min, result.solution.support) == (0, (0, 1, 2))


@pytest.mark.parametrize("exact", [False, True])
def test_listing_every_fold_again_changes_no_standard_error(exact):
    X, y = (part.round(1) for part in correlated(13, 3))
    folds, options = list(KFold(4).split(X)), {"sample_weight": np.arange(13) % 3, "exact": exact}
    once, thrice = (cross_validate(X, y, folds * times, **options) for times in (1, 3))
    assert_allclose(float(thrice.standard_error(1)), float(once.standard_error(1)), rtol=1e-12)
    assert_allclose(float(thrice.lam_1se), float(once.lam_1se), rtol=1e-12)


@pytest.mark.parametrize(
    "cv",
    [
        RepeatedKFold(n_splits=10, n_repeats=30, random_state=0),
        ShuffleSplit(300, test_size=0.1, random_state=0),
        ShuffleSplit(300, test_size=0.5, random_state=0),
    ],
)
def test_folds_that_share_rows_give_the_standard_error_of_a_mean_over_the_rows(cv):
    X, y = correlated(200, 2)
    result = cross_validate(X, y, cv, fit_intercept=False)
    # The empty model errs by y^2 on each row, whatever the fold.
    assert_allclose(result.standard_error(1e9), (y**2).std(ddof=1) / 200**0.5, rtol=0.1)


def test_one_test_set_gives_no_standard_error_however_often_it_is_used():
    folds = [(range(first, 15), range(15, 20)) for first in range(3)]
    result = cross_validate(*correlated(20, 3), folds)
    assert "lam_1se" not in repr(result)
    with pytest.raises(ValueError, match="different rows"):
        result.standard_error(1)


@pytest.mark.parametrize("seed", range(8))
def test_an_exact_result_with_long_radicals_prints_and_agrees_with_floats(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(30, 8)).round(2)
    y = (X[:, 0] + rng.normal(size=30)).round(2)
    exact, floats = cross_validate(X, y, exact=True), cross_validate(X, y)
    for text in (repr(exact), exact._repr_html_(), exact._repr_latex_()):
        assert f"{floats.standard_error(floats.lam_1se):.6g}" in text
    assert pickle.loads(pickle.dumps(exact)).lam_1se == exact.lam_1se
    gap = exact.error(exact.lam_1se) - exact.error(exact.lam_min)
    if exact.solution_1se.support:  # else the curve never rises by a whole standard error
        assert abs((gap - exact.standard_error(exact.lam_min)).evalf(60, chop=True)) < 1e-50
    assert_allclose(float(exact.lam_1se), floats.lam_1se, rtol=1e-9)


@pytest.mark.parametrize(("unit", "noise", "gap"), [(1, 1, 1), (1e70, 1, 1e-5), (1e-70, 1e-3, 1)])
def test_the_standard_error_of_many_folds_is_that_of_their_errors(unit, noise, gap):
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(150, 4)), rng.integers(1, 4, 150)
    X[1:, 0] = X[1:, 1] + gap * X[1:, 0]  # if that is small, one fold's error soars near 0
    y = X @ [1, 0, 2, 0] + noise * rng.normal(size=150)
    result = cross_validate(X * unit, y * unit, "loo", sample_weight=weights)
    lams = rng.permutation(np.append(result.breakpoints, result.breakpoints[0] * np.arange(1, 99)))
    errors = result.fold_errors(lams) / unit**2
    deviations = errors - np.average(errors, 0, weights)
    expected = np.sqrt(np.average(deviations**2, 0, weights) / 149)
    assert result.standard_error(lams) / unit**2 == pytest.approx(expected, rel=1e-10, abs=0)


def test_the_table_of_leave_one_out_does_not_take_each_fold_at_each_breakpoint(monkeypatch):
    rng, counts, heights = np.random.default_rng(0), [], Parabolas.heights

    def counted(*arguments):
        values = heights(*arguments)
        counts.append(values.size)
        return values

    result = cross_validate(rng.normal(size=(1000, 3)), rng.normal(size=1000), "loo")
    monkeypatch.setattr(Parabolas, "heights", counted)
    frame = result.to_frame()
    assert sum(counts) < 1000 * len(frame) / 5
