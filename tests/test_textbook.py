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


@pytest.mark.parametrize("has", ["leave", "tie", "rider", "many solutions", "false entry"])
def test_an_exercise_is_tidy_and_has_what_it_claims(has):
    examples = [textbook.exercise(has, seed) for seed in range(25)]
    assert len({(example.X, example.y) for example in examples}) == 25
    assert [*textbook.exercise(has)] == [*examples[0]]
    for example in examples:
        (X, y), lam, (path, solution) = example, example.lam, solved(example)
        assert all(number.is_Integer for number in [*X, *y, *path.breakpoints])
        assert len(path.breakpoints) <= 6 and max(map(abs, y)) <= 20 and lam > 0
        above, here, below = (path.coef(lam + Rational(step, 100)) for step in (1, 0, -1))
        on_bound = abs(np.array(X.T) @ (np.ravel(y) - np.array(X) @ here)) == lam
        if has == "leave":
            assert ((above != 0) & (here == 0) & (below == 0)).any()
        elif has == "tie":
            assert (on_bound & (here == 0)).sum() > 1
        elif has == "rider":
            assert (on_bound & (above == 0) & (below == 0)).any() and lam not in path.breakpoints
        elif has == "many solutions":
            other = solution.witness
            assert (other != here).any() and not (np.array(X) @ (other - here)).any()
            assert abs(other).sum() == abs(here).sum()
        else:
            assert example.support == tuple(np.flatnonzero(np.ravel(X.solve(y))))
            assert not here.any() and set(np.flatnonzero(below)) - set(example.support)


def test_an_unknown_kind_of_exercise_is_refused():
    with pytest.raises(ValueError, match="has must be 'leave' or 'tie'"):
        textbook.exercise("ties")
