"""The ready-made problems have the answers that are proved for them by hand."""

from fractions import Fraction

import numpy as np
import pytest
from sympy import Rational, sqrt

from homotopy import PrecisionError, compute_path, textbook
from tests.checks import event_list


def solved(example):
    path = compute_path(*example)
    assert path.verify().ok
    return path, path.at(example.lam)


@pytest.mark.parametrize(
    ("example", "total", "objective"),
    [
        (textbook.identical_columns, Rational(5, 2), Rational(11, 4)),
        (textbook.identical_columns_exercise, Rational(3, 2), Rational(7, 4)),
    ],
)
def test_identical_columns_share_their_sum_equally(example, total, objective):
    _, solution = solved(example())
    assert solution.coef.tolist() == [total / 2] * 2 and solution.objective == objective


def test_a_rank_deficient_design_can_have_one_equicorrelated_column():
    _, solution = solved(textbook.rank_deficient())
    assert solution.coef.tolist() == [2, 0, 0] and solution.equicorrelation_names == ("x1",)
    assert solution.certificate[2] == sqrt(2) / 2 and solution.objective == Rational(5, 2)


def test_dependent_columns_tie_while_the_solution_is_still_zero():
    path, solution = solved(textbook.dependent_but_unique())
    assert solution.coef.tolist() == [0, 0] and solution.equicorrelation_names == ("x1", "x2")
    assert (path.events[0].lam, path.events[0].kind, path.events[0].variables) == (1, "tie", (0, 1))
    _, above = solved(textbook.dependent_but_unique_exercise())
    assert (above.support, above.equicorrelation, above.objective) == ((), (), Rational(1, 2))


def test_a_singular_population_is_still_a_problem():
    path = compute_path(textbook.three_covariates(1 / sqrt(2)))
    assert path.coefs.tolist() == [[0, 0, 0], [0, 0, sqrt(2)]] and path.verify().ok


def test_a_large_sample_has_the_moments_of_the_population():
    X, y = textbook.three_covariates_sample(0.65, 200_000, sigma=2, p=4)
    population = textbook.three_covariates(0.65)
    np.testing.assert_allclose(X[:, :3].T @ X[:, :3] / len(y), population.xtx, atol=0.02)
    np.testing.assert_allclose(y @ X / len(y), [*population.xty, 0], atol=0.02)
    assert np.std(y - X[:, 0] - X[:, 1]) == pytest.approx(2, abs=0.02)


@pytest.mark.parametrize("p", range(1, 10))
def test_the_worst_case_has_all_its_breakpoints_and_floats_are_right_or_refuse(p):
    X, y = textbook.worst_case(p)
    path = compute_path(X, y)
    assert len(path.breakpoints) == (3**p + 1) // 2 and path.verify().ok
    lams, coefs = path.breakpoints.astype(float), path.coefs.astype(float)
    try:
        floats = compute_path(np.array(X, float), np.array(y, float))
    except PrecisionError as error:
        assert p > 6
        floats = error.path
    else:
        assert event_list(floats) == event_list(path)
    count = len(floats.breakpoints)
    np.testing.assert_allclose(floats.breakpoints, lams[:count], rtol=1e-7)
    np.testing.assert_array_equal(np.sign(floats.coefs), np.sign(coefs[:count]))
    assert (abs(floats.coefs - coefs[:count]) <= 1e-9 * abs(coefs).max(axis=0)).all()


def test_each_step_of_the_worst_case_is_below_the_bound_of_mairal_and_yu():
    for p in range(1, 6):
        bound = compute_path(*textbook.worst_case(p)).breakpoints[-2] / (2 * p + 1)
        assert bound / 2 <= textbook.worst_case(p + 1).X[p, p] < bound


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda: textbook.three_covariates(Fraction(3, 4)), ValueError),
        (lambda: textbook.three_covariates("c"), TypeError),
        (lambda: textbook.three_covariates_sample(0.5, 0), ValueError),
        (lambda: textbook.three_covariates_sample(0.5, sigma=-1), ValueError),
        (lambda: textbook.worst_case(0), ValueError),
        (lambda: textbook.worst_case(31), ValueError),
    ],
)
def test_parameters_without_a_problem_are_refused(call, error):
    with pytest.raises(error, match=r"must|only if"):
        call()
