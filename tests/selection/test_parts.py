"""Cross-validation on a `Gram.of` for each fold is that on the rows with the same folds."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from homotopy import Gram, cross_validate
from tests.checks import assert_same_path
from tests.problems import awkward, correlated


def assert_same_as_rows(X, y, labels, sample_weight=None, **options):
    tests = [labels == label for label in np.unique(labels)]
    weights = np.ones(len(y)) if sample_weight is None else sample_weight
    ours = cross_validate([Gram.of(X[t], y[t], weights[t]) for t in tests], **options)
    rows = cross_validate(X, y, [(~t, t) for t in tests], sample_weight=sample_weight, **options)
    assert_same_path(ours.path, rows.path)
    lams = rows.breakpoints
    assert_allclose(ours.fold_errors(lams), rows.fold_errors(lams), rtol=1e-7)
    assert_allclose(ours.standard_error(lams), rows.standard_error(lams), rtol=1e-6)
    assert_allclose([ours.lam_min, ours.lam_1se], [rows.lam_min, rows.lam_1se], rtol=1e-6)
    return ours


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"fit_intercept": False},
        {"standardize": True, "loss": "mean"},
        {"ridge": 2, "standardize": True},
        {"positive": True, "penalty_factor": [0, np.inf] + [1] * 15},
        {"method": "lar", "lambda_min": 0.01},
        {"sample_weight": np.arange(400) % 5 * (np.arange(400) % 3)},  # one fold has no weight
    ],
)
def test_parts_give_the_errors_of_their_rows(options):
    assert_same_as_rows(*awkward(400), np.arange(400) % 5, **options)


@pytest.mark.parametrize("mean", [0, 1e6])
def test_uneven_parts_that_lack_whole_categories_give_the_errors_of_their_rows(mean):
    labels = np.searchsorted([1, 3, 150, 290], np.arange(400), "right")
    assert_same_as_rows(*awkward(400, mean=mean), labels)


def test_wide_parts_give_the_errors_of_their_rows():
    assert_same_as_rows(*correlated(24, 60), np.arange(24) % 3)


def test_parts_are_matched_by_name_and_come_back_as_folds():
    X, y = correlated(60, 3)
    frame, cuts = pd.DataFrame(X, columns=list("abc")), np.split(np.arange(60), 3)
    orders = "abc", "cab", "bca"
    parts = [Gram.of(frame.loc[c, list(o)], y[c]) for c, o in zip(cuts, orders, strict=True)]
    result = pickle.loads(pickle.dumps(cross_validate(parts)))
    expected = cross_validate(frame, y, "loo", groups=np.arange(60) // 20)
    assert_allclose(result.fold_errors(1), expected.fold_errors(1))
    assert str(result) == str(expected)
    assert [(train.n, test.n) for train, test in result.folds] == [(40, 20)] * 3


def test_what_is_no_list_of_parts_is_refused():
    X, y = correlated(10, 2)
    part = Gram.of(X, y)
    for parts in ([part], [part, Gram.of(X[:0], y[:0])]):
        with pytest.raises(ValueError, match="two or more folds"):
            cross_validate(parts)
    for other in (Gram(X.T @ X, X.T @ y), X):
        with pytest.raises(TypeError, match="Form each part with"):
            cross_validate([part, other])
    for given in ({"y": y}, {"cv": 5}, {"cv": "loo"}, {"groups": [0, 1]}):
        with pytest.raises(TypeError, match="are the folds"):
            cross_validate([part, part], **given)
    with pytest.raises(ValueError, match="sample_weight needs the rows"):
        cross_validate([part, part], sample_weight=[1, 2])
