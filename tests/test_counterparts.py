"""The estimators stand in for LassoLars, LassoLarsCV and LassoLarsIC."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import config_context
from sklearn import linear_model as peer
from sklearn.base import clone
from sklearn.datasets import load_diabetes
from sklearn.model_selection import GroupKFold, KFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from homotopy.estimators import HomotopyLasso, HomotopyLassoCV, HomotopyLassoIC
from tests.problems import correlated

X, y = load_diabetes(return_X_y=True)
Y, GROUPS = np.column_stack([y, y**2 / 100, -y]), np.arange(len(y)) % 7
MODELS = [HomotopyLasso(0.1), HomotopyLassoCV(cv=3), HomotopyLassoIC()]
OF_THE_PATH = ("alphas_", "coef_path_", "active_", "n_iter_", "coef_", "intercept_")


def assert_same(ours, theirs):
    if isinstance(theirs, list):
        assert isinstance(ours, list)
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair)
    else:
        assert_allclose(ours, theirs, rtol=1e-7, atol=1e-8, strict=True)


@pytest.mark.parametrize("alpha", [100, 1, 0.004, 0])  # at 0.004 a variable has left; it returns
@pytest.mark.parametrize("outputs", [y, y[:, None], Y], ids=["vector", "column", "matrix"])
@pytest.mark.parametrize("alpha_min", [None, 0])
def test_the_attributes_are_those_of_lasso_lars(alpha, outputs, alpha_min):
    ours = HomotopyLasso(alpha, alpha_min=alpha_min).fit(X, outputs)
    theirs = peer.LassoLars(alpha).fit(X, outputs)
    for name in OF_THE_PATH:
        assert_same(getattr(ours, name), getattr(theirs, name))
    assert_same(ours.predict(X), theirs.predict(X))


def test_the_attributes_are_those_of_lasso_lars_cv():
    ours, theirs = HomotopyLassoCV(cv=KFold(5)).fit(X, y), peer.LassoLarsCV().fit(X, y)
    assert_same(ours.cv_alphas_, theirs.cv_alphas_)
    assert_same(ours.mse_path_, theirs.mse_path_)
    refitted = peer.LassoLars(ours.alpha_).fit(X, y)
    for name in OF_THE_PATH:
        assert_same(getattr(ours, name), getattr(refitted, name))


def test_a_long_table_of_errors_is_thinned_as_by_lasso_lars_cv():
    data = correlated(120, 25)
    ours = HomotopyLassoCV(cv=KFold(90)).fit(*data)
    theirs = peer.LassoLarsCV(cv=KFold(90)).fit(*data)
    assert len(ours.cv_alphas_) < 2000 <= len(ours.cv_.breakpoints)
    assert_same(ours.mse_path_, theirs.mse_path_)


def test_the_attributes_are_those_of_lasso_lars_ic():
    ours, theirs = HomotopyLassoIC("bic").fit(X, y), peer.LassoLarsIC("bic").fit(X, y)
    assert_same(ours.alphas_, theirs.alphas_)
    assert ours.n_iter_ == theirs.n_iter_
    assert ours.active_ == peer.LassoLars(theirs.alpha_).fit(X, y).active_
    assert_same(ours.coef_path_[:, ours.criterion_.argmin()], theirs.coef_)


def test_the_attributes_follow_the_latest_fit():
    model = HomotopyLasso(1)
    assert not any(hasattr(model, name) for name in OF_THE_PATH)
    assert model.fit(X, y).n_iter_ == 3 and model.set_params(alpha=100).n_iter_ == 3
    assert model.fit(X, y).n_iter_ == 0


@pytest.mark.parametrize("model", [*MODELS, HomotopyLassoCV(cv=KFold(3, shuffle=True))], ids=repr)
def test_each_output_is_fitted_as_if_alone_and_on_the_same_folds(model):
    frame, weights = pd.DataFrame(X), 1 + GROUPS
    several = clone(model).fit(frame, Y, weights)
    folds = {"cv": list(several.cv_[0].folds)} if hasattr(several, "cv_") else {}
    for k, output in enumerate(Y.T):
        alone = clone(model).set_params(**folds).fit(frame, output, weights)
        for name in (*OF_THE_PATH, "alpha_", "criterion_", "noise_variance_", "mse_path_"):
            if hasattr(alone, name):
                assert_same(getattr(several, name)[k], getattr(alone, name))
        assert_same(several.predict(frame.iloc[:, ::-1])[:, k], alone.predict(frame))


@pytest.mark.parametrize("model", MODELS, ids=repr)
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array, pd.DataFrame])
def test_float32_is_kept_but_the_path_is_computed_in_float64(model, container):
    narrow = X.astype(np.float32)
    ours, wide = clone(model).fit(container(narrow), y), clone(model).fit(narrow.astype(float), y)
    for name in ("coef_", "intercept_", "alphas_", "coef_path_"):
        assert getattr(ours, name).dtype == np.float32
        assert_allclose(getattr(ours, name), getattr(wide, name), rtol=2**-23)
    assert ours.predict(container(narrow)).dtype == np.float32


@pytest.mark.parametrize("count", [1, 6])
def test_max_active_is_the_n_nonzero_coefs_of_lars(count):
    ours = HomotopyLasso(0, method="lar", max_active=count).fit(X, y)
    theirs = peer.Lars(n_nonzero_coefs=count).fit(X, y)
    for name in OF_THE_PATH:
        assert_same(getattr(ours, name), getattr(theirs, name))


def test_a_tie_that_would_overshoot_max_active_warns():
    design, response = np.eye(4), [12, 8, 8, 4]
    model = HomotopyLasso(0, fit_intercept=False, max_active=2)
    with pytest.warns(UserWarning, match="max_active = 2, but the fit has only 1: at alpha = 2 "):
        assert model.fit(design, response).active_ == [0]
    with pytest.warns(UserWarning, match="for output 1 has only 1"):
        model.fit(design, np.column_stack([[4, 3, 2, 1], response]))
    # There is no warning where the tie fits, or where alpha or the data set the limit.
    for params, active in [({"max_active": 3}, 3), ({"alpha": 2.5}, 1), ({"max_active": 9}, 4)]:
        assert len(clone(model).set_params(**params).fit(design, response).active_) == active


@pytest.mark.parametrize("key", ["groups", "site"])
def test_groups_are_routed_to_the_splitter_as_by_lasso_cv(key):
    with config_context(enable_metadata_routing=True):
        splitter = GroupKFold(3).set_split_request(groups=True if key == "groups" else key)
        fits = [
            cross_validate(
                make_pipeline(StandardScaler(), model(cv=splitter)),
                *(X, y),
                cv=2,
                scoring="r2",  # under routing, a pipeline cannot call LassoLarsCV.score
                params={key: GROUPS},
                return_estimator=True,
            )["estimator"][0][-1]
            for model in (HomotopyLassoCV, peer.LassoLarsCV)
        ]
    assert_same(fits[0].mse_path_, fits[1].mse_path_)


def test_under_routing_a_count_of_folds_gets_groups_only_on_request():
    def first_fold(model):
        outer = {"cv": GroupKFold(7), "params": {"groups": GROUPS}, "return_indices": True}
        result = cross_validate(model, X, y, return_estimator=True, **outer)
        return GROUPS[result["indices"]["train"][0]][result["estimator"][0].cv_.folds[0][1]]

    with config_context(enable_metadata_routing=True):
        assert len(set(first_fold(HomotopyLassoCV(cv=3)))) == 6
        assert len(set(first_fold(HomotopyLassoCV(cv=3).set_fit_request(groups=True)))) == 2


def test_leave_one_out_is_the_same_under_routing():
    with config_context(enable_metadata_routing=True):
        routed = HomotopyLassoCV(cv="loo").fit(X, y)
    assert routed.alpha_ == HomotopyLassoCV(cv="loo").fit(X, y).alpha_


def test_without_routing_groups_go_straight_to_the_splitter():
    model = HomotopyLassoCV(cv=GroupKFold(7))
    held_out = [np.ptp(GROUPS[test]) for _, test in model.fit(X, y, groups=GROUPS).cv_.folds]
    assert_array_equal(held_out, [0] * 7)
    with pytest.raises(TypeError, match="fit got site"):
        model.fit(X, y, site=GROUPS)


def test_showing_an_estimator_builds_none_of_its_tables():
    model = HomotopyLassoCV().fit(X, y)
    fitted = set(vars(model))
    assert "HomotopyLassoCV" in model._repr_html_() and "coef_" in dir(model)
    assert set(vars(model)) == fitted


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_sparse_outputs_are_fitted_as_dense_ones(model):
    assert_same(clone(model).fit(X, sparse.csr_array(Y)).coef_, clone(model).fit(X, Y).coef_)


def test_positive_may_not_be_used_up_by_the_first_output():
    with pytest.raises(TypeError, match="positive is an iterator"):
        HomotopyLassoCV(positive=iter([0])).fit(X, Y)
