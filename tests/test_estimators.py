"""The scikit-learn estimators."""

import numpy as np
import pandas as pd
import pytest
from joblib.externals.loky import get_reusable_executor
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.linear_model import Lasso, LassoCV, LassoLarsIC
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from homotopy.estimators import HomotopyLasso, HomotopyLassoCV, HomotopyLassoIC
from tests.problems import correlated, degenerate

TIGHT = {"tol": 1e-14, "max_iter": 10**6}


@parametrize_with_checks([HomotopyLasso(), HomotopyLassoCV(), HomotopyLassoIC()])
def test_the_estimators_keep_scikit_learns_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array, pd.DataFrame])
@pytest.mark.parametrize("alpha", [0.02, 0.3, 100])
def test_alpha_means_what_it_does_for_lasso(container, alpha):
    X, y = correlated(30, 50)
    weights = np.linspace(0.1, 2, 30)
    model = HomotopyLasso(alpha).fit(container(X), y, weights)
    peer = Lasso(alpha, **TIGHT).fit(X, y, weights)
    assert_allclose(model.coef_, peer.coef_, atol=1e-9)
    assert_allclose(model.predict(container(X)), peer.predict(X), atol=1e-9)


def test_the_path_carries_the_feature_names_down_to_alpha_min():
    X, y = correlated(30, 3)
    model = HomotopyLasso(100, alpha_min=0, penalty_factor={"b": 0})
    model.fit(pd.DataFrame(X, columns=list("abc")), y)
    assert model.path_.names == tuple(model.feature_names_in_) == ("a", "b", "c")
    assert model.path_.complete and model.solution_.support_names == ("b",)


def test_the_exact_alpha_is_no_worse_than_the_best_of_a_grid():
    X, y = correlated(60, 20)
    model, peer = HomotopyLassoCV(cv=KFold(5)).fit(X, y), LassoCV(cv=KFold(5), **TIGHT).fit(X, y)
    assert_allclose(model.cv_.fold_errors(peer.alphas_), peer.mse_path_.T, rtol=1e-8)
    assert model.cv_.error(model.alpha_) < peer.mse_path_.mean(axis=1).min()
    assert HomotopyLassoCV(cv=KFold(5), rule="1se").fit(X, y).alpha_ == model.cv_.lam_1se


@pytest.mark.parametrize("criterion", ["aic", "bic"])
def test_tall_data_give_the_choice_of_lasso_lars_ic(criterion):
    X, y = correlated(80, 20)
    model, peer = HomotopyLassoIC(criterion).fit(X, y), LassoLarsIC(criterion).fit(X, y)
    assert_allclose([model.alpha_, model.noise_variance_], [peer.alpha_, peer.noise_variance_])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("signal", [0, 3])
@pytest.mark.parametrize("scale", [1, 1e-40])
def test_the_variance_of_wide_data_is_estimated_and_the_saturated_model_avoided(
    seed, signal, scale
):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(100, 400))
    y = signal * X[:, :4].sum(axis=1) + 2 * rng.normal(size=100)
    model = HomotopyLassoIC("bic").fit(X / scale, y * scale)
    assert 2.5 < model.noise_variance_ / scale**2 < 5.5
    assert model.coef_[:4].all() == bool(signal) and np.count_nonzero(model.coef_) < 15


@pytest.mark.parametrize("shape", [(30, 8), (60, 100)])
def test_without_noise_the_criterion_finds_the_exact_fit(shape):
    X = correlated(*shape)[0]
    model = HomotopyLassoIC().fit(X, 2 * X[:, 1] - X[:, 5] + 1)
    assert_allclose(model.coef_[[1, 5]], [2, -1])


@pytest.mark.parametrize("seed", range(40))
def test_the_criterion_fits_any_data(seed):
    X, y = degenerate(seed)
    model = HomotopyLassoIC(["aic", "bic", "cp"][seed % 3]).fit(X, y)
    assert model.noise_variance_ > 0
    assert ((model.predict(X) - y) ** 2).mean() <= np.var(y) + 1e-12


def test_weights_that_sum_to_one_are_not_one_observation():
    X, y = correlated(50, 12)
    weighted = HomotopyLassoIC("bic").fit(X, y, np.full(50, 0.02))
    assert_allclose(weighted.coef_, HomotopyLassoIC("bic").fit(X, y).coef_)


def test_a_parallel_grid_search_over_pipelines_scores_as_with_lasso():
    X, y = correlated(30, 4)
    pipeline = make_pipeline(StandardScaler(), HomotopyLasso())
    models = [HomotopyLasso(0.1), Lasso(0.1, **TIGHT), HomotopyLassoCV(cv=3), HomotopyLassoIC()]
    try:
        search = GridSearchCV(pipeline, {"homotopylasso": models}, cv=2, n_jobs=2).fit(X, y)
    finally:
        get_reusable_executor().shutdown()
    scores = search.cv_results_["mean_test_score"]
    assert_allclose(scores[0], scores[1])
    assert (scores > 0).all()
