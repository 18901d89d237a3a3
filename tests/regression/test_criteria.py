"""Norms, refits, degrees of freedom, Cp, AIC and BIC."""

import pickle
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import sympy
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.linear_model import LassoLarsIC

from homotopy import Gram, compute_path
from tests.problems import correlated, degenerate, random_options

METHODS = ("lasso", "lar", "stagewise")


def degenerate_case(seed):
    X, y = degenerate(seed)
    options = random_options(seed, X) | {"method": METHODS[seed // 6 % 3]}
    if options["method"] == "lar":
        options["positive"] = False
    return np.array(X, float), np.array(y, float), options


def reduced(X, y, options):
    """Return X and y, centred and weighted as the options say."""
    weights = np.array(options.get("sample_weight", np.ones(len(y))), float)
    both = np.column_stack([X, y])
    both = both - np.average(both, 0, weights) * options.get("fit_intercept", False)
    both = both * np.sqrt(weights)[:, None]
    return both[:, :-1] * (abs(both[:, :-1]) > 1e-14), both[:, -1]


def fitted(coef, options):
    return (coef != 0) | (np.array(options.get("penalty_factor", 1)) == 0)


def hat_trace(X, options):
    n = sum(options.get("sample_weight", [1] * len(X)))
    ridge = options.get("ridge", 0) * (n if options.get("loss") == "mean" else 1)
    values = np.linalg.svd(X, compute_uv=False) ** 2
    values = values[values > 1e-18]
    return (values / (values + ridge)).sum() + options.get("fit_intercept", False)


@pytest.mark.parametrize("seed", range(90))
def test_degrees_of_freedom_are_the_trace_of_the_hat_matrix(seed):
    X, y, options = degenerate_case(seed)
    for exact in (False, True):
        path, Z = compute_path(X, y, exact=exact, **options), reduced(X, y, options)[0]
        expected = [hat_trace(Z[:, fitted(coef, options)], options) for coef in path.coefs]
        assert_allclose(path.degrees_of_freedom().astype(float), expected, atol=1e-10)
        assert_allclose([float(path.at(lam).df) for lam in path.breakpoints], expected, atol=1e-10)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("ridge", [0, 1e-8, 2])
def test_dependent_dummies_count_by_their_rank(method, ridge):
    rng = np.random.default_rng(0)
    X = np.hstack([np.eye(levels)[rng.integers(0, levels, 60)] for levels in (2, 3, 4, 5, 3)])
    X, y = np.hstack([X, X[:, 3:6]]), rng.normal(size=60)
    options = {"method": method, "ridge": ridge, "fit_intercept": True}
    path, Z = compute_path(X, y, **options), X - X.mean(axis=0)
    expected = [hat_trace(Z[:, coef != 0], options) for coef in path.coefs]
    assert_allclose(path.degrees_of_freedom(), expected, atol=1e-8)


@pytest.mark.parametrize("seed", range(60))
def test_a_refit_is_the_pseudoinverse_fit_on_the_support(seed):
    X, y, options = degenerate_case(seed)
    Z, response = reduced(X, y, options)
    for given, exact in ((X, False), (sparse.csc_array(X), False), (X, True)):
        path = compute_path(given, y, exact=exact, **options)
        solution = path.at(path.breakpoints[0] / 3)
        chosen, expected = fitted(solution.coef, options), np.zeros(X.shape[1])
        expected[chosen] = np.linalg.pinv(Z[:, chosen], 1e-10) @ response
        refit = pickle.loads(pickle.dumps(solution.refit()))
        assert_allclose(refit.coef.astype(float), expected, atol=1e-9)
        assert_allclose(refit.fit.astype(float), X @ expected + float(refit.intercept), atol=1e-9)
        assert_allclose((refit.predict(X) + refit.residual).astype(float), y, atol=1e-9)


def test_a_refit_needs_only_the_gram_matrix():
    X, y = correlated(30, 8)
    refit = compute_path(Gram(X.T @ X, X.T @ y), standardize=True).at(1).refit()
    chosen = list(refit.variables)
    assert 0 < refit.df == len(chosen) < 8
    assert_allclose(refit.coef[chosen], np.linalg.lstsq(X[:, chosen], y, rcond=None)[0])


def test_a_refit_keeps_the_digits_that_nist_certifies(load):
    data = load("filip")
    refit = compute_path(data["X"], data["y"], fit_intercept=True).at(0).refit()
    assert refit.df == 11
    assert_allclose([refit.intercept, *refit.coef], data["certified"], rtol=1e-6)


@pytest.mark.parametrize("criterion", ["cp", "aic", "bic"])
def test_on_diabetes_every_criterion_keeps_seven_variables(load, criterion):
    data = load("diabetes")
    path = compute_path(data["X"], data["y"], fit_intercept=True, standardize=True)
    solution = path.select(criterion)
    assert (round(solution.lam, 2), len(solution.support)) == (19.98, 7)


@pytest.mark.parametrize("criterion", ["aic", "bic"])
def test_aic_and_bic_are_scikit_learns_plus_the_price_of_the_intercept(criterion):
    X, y = correlated(60, 14)
    peer = LassoLarsIC(criterion).fit(X, y)
    path = compute_path(X, y, loss="mean", fit_intercept=True)
    price = 2 if criterion == "aic" else np.log(60)
    assert_allclose(path.criterion(criterion), peer.criterion_ + price)
    assert_allclose(path.select(criterion).coef, peer.coef_, atol=1e-10)


@pytest.mark.parametrize("seed", range(60))
def test_no_lambda_has_a_lower_cp_than_the_selected_one(seed):
    X, y, options = degenerate_case(seed)
    path, (Z, response) = compute_path(X, y, **options), reduced(X, y, options)

    def cp(coef):
        squares = ((response - Z @ coef) ** 2).sum()
        return squares / 0.25 + 2 * hat_trace(Z[:, fitted(coef, options)], options)

    grid = np.append(path.breakpoints, np.linspace(0, path.breakpoints[0], 40))
    best = cp(path.select("cp", sigma2=0.25).coef)
    assert best <= min(map(cp, path.coef(grid))) + 1e-9
    exact = compute_path(X, y, exact=True, **options).select("cp", sigma2=0.25)
    assert_allclose(float(exact.lam), path.select("cp", sigma2=0.25).lam, atol=1e-9)
    assert_allclose(cp(exact.coef.astype(float)), best, atol=1e-9)


@pytest.mark.parametrize("criterion", ["cp", "aic", "bic"])
@pytest.mark.parametrize("scale", [1e-60, 1, 1e60])
def test_selection_depends_on_neither_scale_nor_loss_nor_repeating_rows(criterion, scale):
    X, y = correlated(30, 14)
    copies = np.arange(30) % 3
    plain = compute_path(X.repeat(copies, axis=0), y.repeat(copies)).select(criterion)
    path = compute_path(X / scale, y * scale, sample_weight=copies, loss="mean")
    assert_allclose(path.select(criterion).coef / scale**2, plain.coef, rtol=1e-9)


def test_exact_criteria_are_formulas():
    path = compute_path([[1, 0], [0, 1], [0, 0]], [9, -1, 2], exact=True)
    assert path.criterion("cp").tolist() == [Fraction(37, 2), Fraction(1, 2), 2]
    bic = 3 * sympy.log(8 * sympy.pi) + 1 + 2 * sympy.log(3)
    assert sympy.simplify(path.criterion("bic")[-1] - bic) == 0
    assert path.select("bic").lam == 1


@pytest.mark.parametrize("shape", [(10, 30), (10, 10), (10, 9)])
def test_without_spare_rows_the_variance_must_be_given(shape):
    path = compute_path(*correlated(*shape), fit_intercept=True)
    with pytest.raises(ValueError, match="sigma2"):
        path.select("aic")
    assert path.select("aic", sigma2=1e6).support == ()


@pytest.mark.parametrize("offset", [0, 1e7])
@pytest.mark.parametrize("scale", [1e-50, 1, 1e50])
def test_an_exact_fit_gives_no_variance_but_slight_noise_does(offset, scale):
    X, noise = correlated(50, 6)
    X = X + offset
    y = X @ np.arange(6) / 7 * scale
    with pytest.raises(ValueError, match="sigma2"):
        compute_path(X, y, fit_intercept=True).select("cp")
    y = y + noise * scale * 1e-11 * (1 + offset)
    assert {1, 2, 3, 4, 5} <= set(compute_path(X, y, fit_intercept=True).select("cp").support)


def test_a_stopped_path_has_the_same_criterion_and_says_when_its_end_is_best():
    X, y = correlated(60, 14)
    short = compute_path(X, y, max_active=3)
    values = short.criterion("cp")
    assert_allclose(values, compute_path(X, y).criterion("cp")[: len(values)])
    with pytest.warns(UserWarning, match="stopped early"):
        short.select("cp")


@pytest.mark.parametrize("seed", range(45))
@pytest.mark.parametrize("norm", ["l1_norm", "residual_norm"])
def test_a_norm_is_met_at_the_first_lambda_that_reaches_it(seed, norm):
    X, y, options = degenerate_case(seed)
    path, (Z, response) = compute_path(X, y, **options), reduced(X, y, options)
    factors = np.nan_to_num(options.get("penalty_factor", [1] * X.shape[1]), posinf=0)

    def sizes(lams):
        coefs = path.coef(lams)
        residuals = np.linalg.norm(response - coefs @ Z.T, axis=-1)
        return abs(coefs) @ factors if norm == "l1_norm" else -residuals

    for lam in [*path.breakpoints, *np.linspace(0, path.breakpoints[0], 7)]:
        found = path.at(**{norm: abs(sizes(lam))}).lam
        assert_allclose(sizes(found), sizes(lam), atol=1e-12)
        assert found >= lam - 1e-9
        assert (sizes(np.linspace(found, path.breakpoints[0], 30)) <= sizes(lam) + 1e-12).all()


def test_the_l1_norm_of_lar_bends_where_a_coefficient_crosses_zero():
    path = compute_path([[1, 0], [2, -1]], [2, -3], method="lar", exact=True)
    assert path.coefs[1, 0] < 0 < path.coefs[2, 0]
    for norm in (Fraction(1, 2), 1, 3, 8):
        assert abs(path.at(l1_norm=norm).coef).sum() == norm


def test_an_exact_residual_norm_gives_a_radical():
    solution = compute_path([[1, 0], [0, 1]], [3, -1], exact=True).at(residual_norm=2)
    assert (solution.lam, solution.coef[0]) == (sympy.sqrt(3), 3 - sympy.sqrt(3))


def test_a_slack_constraint_gives_an_end_of_the_path():
    path = compute_path(*correlated(10, 30))
    assert path.at(l1_norm=1e9).lam == path.at(residual_norm=0).lam == 0
    assert path.at(l1_norm=0).lam == path.at(residual_norm=1e200).lam == path.breakpoints[0]


@pytest.mark.parametrize(
    ("options", "call", "error", "words"),
    [
        ({}, lambda path: path.at(), TypeError, "exactly one"),
        ({}, lambda path: path.at(1, l1_norm=1), TypeError, "exactly one"),
        ({}, lambda path: path.at(l1_norm=-1), ValueError, "l1_norm must not be negative"),
        ({}, lambda path: path.at(residual_norm=np.nan), ValueError, "residual_norm is NaN"),
        ({}, lambda path: path.at(residual_norm=0.1), ValueError, "falls only to"),
        ({"max_active": 1}, lambda path: path.at(l1_norm=99), ValueError, "max_active"),
        ({}, lambda path: path.select("gcv"), ValueError, "criterion must be"),
        ({}, lambda path: path.select("cp", sigma2=0), ValueError, "sigma2 must be positive"),
        ({}, lambda path: path.select("cp", count="all"), ValueError, "count must be"),
        ({"sample_weight": [0.01] * 20}, lambda p: p.select("bic", sigma2=1), ValueError, "weight"),
        ({}, lambda path: path.predict([[np.inf, -np.inf, 0, 0]], 1), ValueError, "infinite value"),
        ({}, lambda path: path.to_frame("coef"), ValueError, "table must be"),
    ],
)
def test_a_request_with_no_answer_is_refused(options, call, error, words):
    with pytest.raises(error, match=words):
        call(compute_path(*correlated(20, 4), **options))


def test_a_gram_matrix_has_no_residuals_to_select_by():
    path = compute_path(Gram([[1]], [1]))
    for call in (lambda: path.select("cp", sigma2=1), lambda: path.at(residual_norm=1)):
        with pytest.raises(ValueError, match="needs the rows"):
            call()


def test_frames_hold_a_copy_of_the_path_under_its_names():
    path = compute_path(pd.DataFrame({"a": [1, 0], "b": [0, 1]}), [3, -3])
    frame = path.to_frame()
    assert frame.to_dict("index") == {3: {"a": 0, "b": 0}, 0: {"a": 3, "b": -3}}
    frame.iloc[1, 0] = 7
    assert_array_equal(path.coefs[1], [3, -3])
    assert path.to_frame("events").to_numpy().tolist() == [
        [3, kind, *variable] for kind in ("tie", "join") for variable in ((0, "a", 1), (1, "b", -1))
    ]
    assert compute_path([[1]], [0]).to_frame("events").shape == (0, 5)


@pytest.mark.parametrize("scale", [0.1, 0.3, 0.7, 1.1, 1.3])
def test_of_two_models_with_the_same_cp_the_smaller_is_chosen(scale):
    assert compute_path([[1]], [2 * scale]).select("cp", sigma2=2 * scale**2).support == ()
