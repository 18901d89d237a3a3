"""Predictions and frames of a solution."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from homotopy import compute_path, cross_validate
from tests.problems import correlated

X, y = correlated(30, 4)
FRAME = pd.DataFrame(X + 5, columns=list("abcd"))
PATH = compute_path(FRAME, y, fit_intercept=True, standardize=True)


@pytest.mark.parametrize("lam", [1000, PATH.breakpoints[2], 0])
def test_a_solution_predicts_its_own_fit_whatever_the_order_of_the_columns(lam):
    solution = PATH.at(lam)
    assert_allclose(solution.predict(FRAME.iloc[:, ::-1]), solution.fit)


def test_cross_validation_predicts_at_its_least_error():
    result = cross_validate(FRAME, y)
    assert result.lam_min < result.lam_1se
    assert_allclose(result.predict(FRAME.iloc[:, ::-1]), result.path.at(result.lam_min).fit)


def test_with_its_intercept_a_frame_is_the_whole_model():
    design, solution = FRAME.assign(**{"(intercept)": 1}), PATH.at(PATH.breakpoints[2])
    for model in (solution, solution.refit()):
        coefs = model.to_frame(intercept=True)["coef"]
        assert coefs.index.tolist() == ["(intercept)", *solution.support_names]
        assert_allclose(design[coefs.index] @ coefs, model.fit)
    assert_allclose(design @ PATH.to_frame(intercept=True).T, PATH.predict(FRAME, PATH.breakpoints))


def test_exact_predictions_and_intercepts_stay_exact():
    path = compute_path([[0], [1], [2]], [0, 1, 1], fit_intercept=True, exact=True)
    assert path.at(0).predict([[3]]).tolist() == [Fraction(5, 3)]
    assert path.at(9).predict([[3]]).tolist() == [Fraction(2, 3)]
    assert path.at(9).to_frame(intercept=True)["coef"].tolist() == [Fraction(2, 3)]
    intercepts = path.to_frame(intercept=True)["(intercept)"]
    assert np.array_equal(intercepts, [Fraction(2, 3), Fraction(1, 6)])
