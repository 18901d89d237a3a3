"""Rows are paired only where their labels agree. Columns are matched by name."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import homotopy as hp
from homotopy.estimators import HomotopyLasso, HomotopyLassoCV, HomotopyLassoIC
from tests.problems import correlated

X, y = correlated(12, 3)
ESTIMATORS = [HomotopyLasso, HomotopyLassoCV, HomotopyLassoIC]
CALLS = {
    "compute_path": lambda X, y, w: hp.compute_path(X, y, sample_weight=w),
    "exact": lambda X, y, w: hp.compute_path(X, y, sample_weight=w, exact=True),
    "compute_paths": lambda X, y, w: hp.compute_paths(X, y.to_frame(), sample_weight=w),
    "cross_validate": lambda X, y, w: hp.cross_validate(X, y, 3, sample_weight=w),
    "groups": lambda X, y, w: hp.cross_validate(X, y, 3, groups=w),
    "check": lambda X, y, w: hp.check_solution(X, y, [0, 0, 0], 1, sample_weight=w),
    "witness": lambda X, y, w: hp.primal_dual_witness(
        X, y, [1, 0, 0], 1, loss="sum", sample_weight=w
    ),
    "adaptive": lambda X, y, w: hp.adaptive_lasso(X, y, loss="sum", sample_weight=w),
    "thresholded": lambda X, y, w: hp.thresholded_lasso(X, y, 1, 1, loss="sum", sample_weight=w),
    **{kind.__name__: lambda X, y, w, kind=kind: kind().fit(X, y, w) for kind in ESTIMATORS},
    "estimator's groups": lambda X, y, w: HomotopyLassoCV().fit(X, y, groups=w),
    "score": lambda X, y, w: HomotopyLasso().fit(X, y.to_numpy()).score(X, y, w),
}


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("other", [np.arange(12)[::-1], np.arange(1, 13)])
@pytest.mark.parametrize("odd", range(3))
def test_row_labels_that_differ_are_refused_with_both_remedies(call, other, odd):
    arguments = [pd.DataFrame(X), pd.Series(y), pd.Series(np.arange(1, 13))]
    arguments[odd].index = other
    with pytest.raises(ValueError, match=r"by position, pass \w+.to_numpy.*by label, pass \w+.loc"):
        CALLS[call](*arguments)


def test_weights_are_compared_with_y_if_x_has_no_labels():
    with pytest.raises(ValueError, match="index of sample_weight and that of y differ"):
        hp.compute_path(X, pd.Series(y), sample_weight=pd.Series(np.ones(12))[::-1])


def test_groups_are_compared_with_the_weights_if_nothing_else_has_labels():
    column = pd.Series(np.arange(1, 13))
    with pytest.raises(ValueError, match="index of groups and that of sample_weight differ"):
        hp.cross_validate(X, y, 3, groups=column[::-1], sample_weight=column)


@pytest.mark.parametrize(
    "index", [np.arange(12)[::-1], [0, 1] * 6, [np.nan, *range(11)], list("abcdefghijkl")]
)
def test_equal_row_labels_pair_by_position(index):
    path = hp.compute_path(pd.DataFrame(X, index), pd.Series(y, index))
    assert_allclose(path.coefs, hp.compute_path(X, y).coefs)


def test_integer_labels_of_xty_must_agree_with_those_of_xtx():
    with pytest.raises(ValueError, match="index of xty and that of xtx differ"):
        hp.compute_path(hp.Gram(pd.DataFrame(X.T @ X), pd.Series(X.T @ y, [2, 0, 1])))


@pytest.mark.parametrize("kind", ESTIMATORS)
@pytest.mark.parametrize("labels", [[2, 0, 1], [10, 20, 30], [0, 1, 2], ["c", "a", "b"]])
def test_the_estimators_read_column_labels_as_compute_path_does(kind, labels):
    frame = pd.DataFrame(X, columns=labels)
    factors = pd.Series([np.inf, 0, 1], labels).sort_index(ascending=False)
    model = kind(penalty_factor=factors).fit(frame, y)
    assert_allclose(model.coef_, kind(penalty_factor=[np.inf, 0, 1]).fit(X, y).coef_)
    assert model.path_.names == hp.compute_path(frame, y).names


def test_the_estimators_predict_from_integer_columns_by_label():
    frame = pd.DataFrame(X, columns=[2, 0, 1])
    model = HomotopyLasso(0.01).fit(frame, y)
    assert_allclose(model.predict(frame[[0, 1, 2]]), X @ model.coef_ + model.intercept_)
    assert_array_equal(model.predict(frame), model.predict(frame.to_numpy()))
