"""`positive` for some variables only."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import lsq_linear

from homotopy import check_solution, compute_path, cross_validate, irrepresentable

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(30, 4)), columns=list("abcd"))
Y = X.to_numpy() @ [-2, -1, 1, -3] + RNG.normal(size=30)
FLAGS = [True, False, True, False]


@pytest.mark.parametrize(
    "positive",
    [
        *(FLAGS, np.array(FLAGS), [1, 0, 1, 0], ["c", "a"], {"a", "c"}, [0, 2], X.columns[::2]),
        *({"c": True, "a": True, "b": False}, pd.Series([0, 1, 0, 1], index=list("dcba"))),
    ],
)
def test_flags_and_names_end_at_bounded_least_squares(positive):
    path = compute_path(X, Y, positive=positive)
    expected = lsq_linear(X.to_numpy(), Y, (np.where(FLAGS, 0, -np.inf), np.inf), "bvls").x
    assert_allclose(path.coefs[-1], expected, atol=1e-12)
    assert path.verify().ok and path.at(0).certificate[0] == -np.inf


def test_all_or_no_flags_are_true_or_false():
    for flag in (False, True):
        each, whole = (compute_path(X, Y, positive=value) for value in ([flag] * 4, flag))
        assert_array_equal(each.coefs, whole.coefs)


def test_what_is_built_on_a_path_keeps_the_flags():
    solution = cross_validate(X, Y, positive="a").solution
    assert solution.coef[0] == 0 > solution.coef[3]
    free = compute_path(X, Y).coef(1)
    assert check_solution(X, Y, free, 1, positive="c")
    assert not check_solution(X, Y, free, 1, positive="a")
    design = [[1, -2, -2], [0, 1, 0], [0, 0, 1]]
    assert irrepresentable(design, [1, 0, 0], positive=["x2", "x3"]).holds
    assert not irrepresentable(design, [1, 0, 0], positive=["x2"]).holds


@pytest.mark.parametrize(
    ("positive", "message"),
    [("e", "no variable named 'e'"), ([True, False], "2 entries but there are 4")],
)
def test_flags_that_do_not_fit_are_refused(positive, message):
    with pytest.raises(ValueError, match=message):
        compute_path(X, Y, positive=positive)


def test_two_numbers_for_two_variables_are_ambiguous():
    with pytest.raises(ValueError, match="flags or positions"):
        compute_path(X[["a", "b"]], Y, positive=[1, 0])
