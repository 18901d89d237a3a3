"""Each option of `compute_path` against a solver or a definition that shares no code with it."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.optimize import nnls
from sklearn.linear_model import ElasticNet

from homotopy import Gram, Path, compute_path
from tests.checks import assert_same_path
from tests.problems import correlated, degenerate, random_options

METHODS = ("lasso", "lar", "stagewise")
SHAPES = [(40, 12), (15, 40)]


def with_method(seed, X, method):
    options = random_options(seed, X) | {"method": method, "standardize": seed % 3 == 0}
    return options | {"positive": False} if method == "lar" else options


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("seed", range(5))
def test_a_positive_path_ends_at_the_nonnegative_least_squares_fit(shape, seed):
    X, y = correlated(*shape, seed)
    assert_allclose(compute_path(X, y, positive=True).at(0).fit, X @ nnls(X, y)[0], atol=1e-9)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("ridge", [0, 0.3])
@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("positive", [False, True])
def test_weights_and_ridge_agree_with_coordinate_descent(shape, ridge, standardize, positive):
    X, y = correlated(*shape)
    rng = np.random.default_rng(1)
    X, weights = X * rng.uniform(0.5, 3, shape[1]) + 2, rng.uniform(0.2, 3, shape[0])
    options = {"sample_weight": weights, "ridge": ridge, "positive": positive}
    path = compute_path(X, y, loss="mean", fit_intercept=True, standardize=standardize, **options)
    spread = np.cov(X.T, aweights=weights, ddof=0).diagonal() ** (0.5 * standardize)
    for lam in path.breakpoints[0] * np.array([0.7, 0.2, 0.03]):
        peer = ElasticNet(lam + ridge, l1_ratio=lam / (lam + ridge), positive=positive)
        peer.set_params(tol=1e-14, max_iter=10**6).fit(X / spread, y, sample_weight=weights)
        assert_allclose(path.coef(lam), peer.coef_ / spread, atol=1e-9)
        assert_allclose(path.at(lam).intercept, peer.intercept_, atol=1e-8)


@pytest.mark.parametrize("name", ["diabetes", "diabetes64", "prostate"])
@pytest.mark.parametrize("method", METHODS)
def test_coefficients_and_cp_are_those_of_r_lars(load, data_folder, name, method):
    data, lars = load(name), json.loads((data_folder / f"{name}.lars.json").read_text())[method]
    path = compute_path(data["X"], data["y"], fit_intercept=True, standardize=True, method=method)
    lams, beta = np.array([*lars["lambda"], 0]), np.array(lars["beta"])
    assert_allclose(path.coef(lams), beta, atol=2e-9 * abs(beta).max())
    # R repeats a lambda after a step of no length. Its first row there ends the segment above.
    firsts = np.append(True, lams[1:] < lams[:-1] * (1 - 1e-7))
    assert_allclose(path.breakpoints, lams[firsts], rtol=1e-5)
    assert_allclose(path.criterion("cp", count="active"), np.array(lars["Cp"])[firsts], atol=1e-6)
    assert path.verify().ok


@pytest.mark.parametrize("shape", SHAPES)
def test_lar_keeps_every_variable_that_has_joined_at_the_largest_correlation(shape):
    X, y = correlated(*shape, correlation=0.8)
    path = compute_path(X, y, method="lar")
    joined = np.logical_or.accumulate(path.coefs != 0)
    correlations, lams = abs((y - path.coefs @ X.T) @ X), path.breakpoints[:, None]
    assert joined.sum(axis=1).tolist() == list(range(min(shape) + 1))
    assert_allclose(correlations * joined, lams * joined, atol=1e-10)
    assert (correlations <= lams + 1e-10).all()


@pytest.mark.parametrize("shape", [(30, 8), (10, 20)])
def test_stagewise_is_the_limit_of_tiny_greedy_steps(shape):
    X, y = correlated(*shape, seed=3, correlation=0.8)
    path, lasso = compute_path(X, y, method="stagewise"), compute_path(X, y)
    lam, gram, gradient, coef = path.breakpoints[0] / 300, X.T @ X, X.T @ y, np.zeros(shape[1])
    while abs(gradient).max() > lam:
        j = abs(gradient).argmax()
        step = 5e-5 * np.sign(gradient[j])
        coef[j] += step
        gradient -= step * gram[j]
    assert abs(path.coef(lam) - coef).max() < 5e-3 < abs(lasso.coef(lam) - coef).max()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("seed", range(40))
def test_a_degenerate_path_is_optimal_whatever_the_storage_or_column_order(method, seed):
    X, y = degenerate(seed)
    options = with_method(seed, X, method)
    path = compute_path(X, y, **options)
    assert path.verify().ok
    for name in ("penalty_factor", "positive"):
        if isinstance(options.get(name), list):
            options[name] = options[name][::-1]
    other = compute_path(sparse.csr_array(np.array(X, float)[:, ::-1]), y, **options)
    assert_allclose(other.breakpoints, path.breakpoints, rtol=1e-9)
    assert_allclose(other.coefs[:, ::-1], path.coefs, atol=1e-9)


@pytest.mark.parametrize("method", METHODS[1:])
@pytest.mark.parametrize("seed", range(40))
def test_floats_follow_the_exact_lar_and_stagewise_paths(method, seed):
    X, y = degenerate(seed)
    options = with_method(seed, X, method) | {"standardize": False}
    path, exact = compute_path(X, y, **options), compute_path(X, y, exact=True, **options)
    assert_allclose(path.breakpoints, exact.breakpoints.astype(float), rtol=1e-9)
    assert_allclose(path.coefs, exact.coefs.astype(float), atol=1e-9)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("standardize", [False, True])
def test_a_gram_matrix_gives_the_path_of_its_rows(method, standardize):
    X, y = correlated(30, 8, correlation=0.8)
    options = {"method": method, "standardize": standardize, "ridge": 0.1}
    options["penalty_factor"] = [0, 1, 2, np.inf, 1, 1, 0.5, 1]
    by_gram = compute_path(Gram(X.T @ X, X.T @ y), **options)
    assert_same_path(by_gram, compute_path(X, y, **options))
    assert by_gram.verify().ok


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("loss", ["sum", "mean"])
def test_a_weight_counts_copies_of_a_row(method, loss):
    X, y = correlated(20, 7)
    copies = np.arange(20) % 4
    options = {"method": method, "loss": loss, "fit_intercept": True, "standardize": True}
    repeated = compute_path(X.repeat(copies, axis=0), y.repeat(copies), **options)
    assert_same_path(compute_path(X, y, sample_weight=copies, **options), repeated)


VARIANTS = [
    {},
    {"method": "lar"},
    {"method": "stagewise"},
    {"positive": True},
    {"ridge": 0.5},
    {"standardize": True},
    {"fit_intercept": True},
    {"sample_weight": 1 + np.arange(25) % 3},
    {"penalty_factor": {"x1": 0}},
    {"penalty_factor": {"x1": 2}},
    {"penalty_factor": {"x1": np.inf}},
]


def transplanted(donor, host):
    """Return the coefficients of one path, offered as the path of another problem."""
    knots, ratios = donor._knots, donor._problem.features.scales / host._problem.features.scales
    return Path(host._problem, knots._replace(coefs=knots.coefs * ratios[knots.variables]))


@pytest.mark.parametrize("own", range(len(VARIANTS)))
def test_verify_accepts_the_path_of_its_own_options_and_of_no_others(own):
    X, y = correlated(25, 15, correlation=0.9)
    paths = [compute_path(X, y, **options) for options in VARIANTS]
    assert any(event.kind == "leave" for event in paths[0].events)
    accepted = [i for i, path in enumerate(paths) if transplanted(path, paths[own]).verify().ok]
    assert accepted == [own]


@pytest.mark.parametrize("options", VARIANTS)
def test_verify_rejects_a_missing_breakpoint_and_a_nudged_coefficient(options):
    path = compute_path(*correlated(25, 15, correlation=0.9), **options)
    knots = path._knots
    for place in range(1, len(knots.lams) - 1):
        skipped = knots.select(np.arange(len(knots.lams)) != place)
        assert not Path(path._problem, skipped).verify().ok
    coefs = knots.coefs.copy()
    coefs[abs(coefs).argmax()] *= 1 + 1e-7
    assert not Path(path._problem, knots._replace(coefs=coefs)).verify().ok


def test_lar_has_no_positive_form():
    with pytest.raises(ValueError, match="pass through zero"):
        compute_path([[1]], [1], method="lar", positive=True)


def test_exact_lar_does_not_let_a_variable_drop_out():
    X, y = [[1, 0], [2, -1]], [2, -3]
    lasso, lar = (compute_path(X, y, method=method, exact=True) for method in METHODS[:2])
    assert lar.verify().ok and not transplanted(lasso, lar).verify().ok


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("seed", range(6))
def test_recovery_intervals_are_where_the_path_has_those_signs(method, seed):
    path = compute_path(*correlated(12, 8, seed, correlation=0.9), method=method)
    lams = (path.breakpoints[1:, None] + np.outer(-np.diff(path.breakpoints), [0.1, 0.9])).ravel()
    signs = np.sign(path.coef(lams))
    for pattern in np.unique(signs, axis=0):
        intervals = path.recovery_intervals(pattern)
        inside = [any(low < lam < high for low, high in intervals) for lam in lams]
        assert inside == (signs == pattern).all(axis=1).tolist()
