"""Each row of the scikit-learn table in docs/migrating.md, followed literally."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import linear_model as peer
from sklearn.datasets import load_diabetes
from sklearn.model_selection import KFold

from homotopy import Gram, compute_path
from homotopy.estimators import HomotopyLasso, HomotopyLassoCV, HomotopyLassoIC

X, Y = (part[:440] for part in load_diabetes(return_X_y=True))  # five folds of one size
N = len(Y)
CONVERGED = {"tol": 1e-13, "max_iter": 10**6}


def assert_close(ours, theirs):
    assert_allclose(ours, theirs, rtol=1e-7, atol=1e-8 * np.abs(theirs).max())


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        (peer.Lasso(0.1, **CONVERGED), HomotopyLasso(0.1)),
        (peer.LassoLars(0.1), HomotopyLasso(0.1)),
        (peer.ElasticNet(0.1, l1_ratio=0.9, **CONVERGED), HomotopyLasso(0.1 * 0.9, ridge=0.01)),
    ],
)
def test_the_estimators_fit_the_same_model(theirs, ours):
    assert_close(ours.fit(X, Y).coef_, theirs.fit(X, Y).coef_)
    assert_close(ours.intercept_, theirs.intercept_)


@pytest.mark.parametrize(
    ("theirs", "grid"), [(peer.LassoCV(**CONVERGED), "alphas_"), (peer.LassoLarsCV(), "cv_alphas_")]
)
def test_cross_validation_has_the_same_errors_and_does_no_worse_than_the_grid(theirs, grid):
    ours, alphas = HomotopyLassoCV(cv=KFold(5)).fit(X, Y), getattr(theirs.fit(X, Y), grid)
    assert_close(ours.cv_.fold_errors(alphas).T, theirs.mse_path_)
    assert alphas[ours.cv_.error(alphas).argmin()] == theirs.alpha_
    assert ours.cv_.error(ours.alpha_) <= ours.cv_.error(theirs.alpha_)


@pytest.mark.parametrize(("criterion", "price"), [("aic", 2), ("bic", np.log(N))])
def test_a_criterion_differs_by_the_price_of_the_intercept(criterion, price):
    ours, theirs = HomotopyLassoIC(criterion).fit(X, Y), peer.LassoLarsIC(criterion).fit(X, Y)
    assert_close(ours.alpha_, theirs.alpha_)
    assert_close(ours.criterion_, theirs.criterion_ + price)


def both_forms(method, /, **theirs):
    """Yield the peer's path and ours, from the rows and from the Gram matrix."""
    xtx, xty = X.T @ X, X.T @ Y
    yield peer.lars_path(X, Y, **theirs), compute_path(X, Y, loss="mean", method=method)
    gram = compute_path(Gram(xtx / N, xty / N), method=method)
    yield peer.lars_path_gram(xty, xtx, n_samples=N, **theirs), gram


def test_the_lasso_paths_are_the_same():
    for (alphas, _, coefs), path in both_forms("lasso", method="lasso"):
        assert_close(path.breakpoints, alphas)
        assert_close(path.coefs.T, coefs)


def test_the_default_is_lar_until_a_coefficient_crosses_zero():
    for (alphas, _, coefs), path in both_forms("lar"):
        [crossing, *_] = np.flatnonzero((path.coefs[:-1] * path.coefs[1:] < 0).any(axis=1))
        assert_close(path.breakpoints[: crossing + 1], alphas[: crossing + 1])
        assert_close(path.coefs[: crossing + 1].T, coefs[:, : crossing + 1])


def test_past_a_crossing_only_our_lar_keeps_the_correlations_equal():
    def spread(X, y, coef):
        correlations = abs(X.T @ (y - X @ coef))
        return correlations.max() - correlations[coef != 0].min()

    ours, theirs = [], []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        X, y = rng.normal(size=(12, 8)) + rng.normal(size=(12, 1)), rng.normal(size=12)
        path, coefs = compute_path(X, y, loss="mean", method="lar"), peer.lars_path(X, y)[2]
        if (path.coefs[:-1] * path.coefs[1:] < 0).any():
            ours += [spread(X, y, coef) for coef in path.coefs[1:]]
            theirs += [spread(X, y, coef) for coef in coefs.T[1:]]
        else:
            assert_close(path.coefs.T, coefs)
    assert max(ours) < 1e-12 and max(theirs) > 1e-3


def test_lasso_path_sorts_its_alphas():
    alphas, coefs, _ = peer.lasso_path(X, Y, alphas=[0.1, 1, 0.01], **CONVERGED)
    assert alphas.tolist() == [1, 0.1, 0.01]
    assert_close(compute_path(X, Y, loss="mean").coef(alphas).T, coefs)


def test_alpha_min_is_lambda_min():
    alphas, _, coefs = peer.lars_path(X, Y, method="lasso", alpha_min=0.1)
    path = compute_path(X, Y, loss="mean", lambda_min=0.1)
    assert_close(path.breakpoints, alphas)
    assert_close(path.coefs.T, coefs)
