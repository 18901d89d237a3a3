"""Moving the response, against the oracle at every breakpoint and midpoint."""

import math
import pickle
from fractions import Fraction

import numpy as np
import pytest
import sympy
from numpy.testing import assert_allclose
from scipy import sparse

from homotopy import Gram, PathLimitError, compute_path, response_path
from tests.problems import correlated
from tests.response_checks import assert_line_matches_oracle, degenerate_line


@pytest.mark.parametrize("seed", range(90))
def test_the_line_is_the_least_norm_one_that_brute_force_finds(seed):
    assert_line_matches_oracle(*degenerate_line(seed))


@pytest.mark.parametrize("form", ["sparse", "gram"])
@pytest.mark.parametrize("shape", [(60, 25), (30, 400)])
def test_every_form_of_x_gives_the_solutions_of_fresh_paths(shape, form):
    (X, y), direction = correlated(*shape), correlated(*shape, seed=1)[1] * 1e-5
    X[:, -1], X[:, -2] = X[:, 0], (X[:, 1] + X[:, 2]) / 2
    lam, dense = 4.0, response_path(X, y, direction, 4.0)
    if form == "gram":
        line = response_path(Gram(X.T @ X, X.T @ y), X.T @ direction, lam)
    else:
        line = response_path(sparse.csr_array(X), y, direction, lam)
    assert line.verify().ok and dense.verify().ok
    assert [e.variables for e in line.events] == [e.variables for e in dense.events]
    for t in [*line.breakpoints[1:-1:9], 0, 3e9, -1e7]:
        fresh = compute_path(X, y + t * direction, lambda_min=lam).coef(lam)
        assert_allclose(line.coef(t), fresh, atol=1e-8 * abs(fresh).max())


def test_a_solution_on_the_line_has_the_moved_intercept_and_residual():
    (X, y), direction = correlated(20, 5), np.arange(20.0)
    options = {"fit_intercept": True, "standardize": True, "loss": "mean"}
    line = pickle.loads(pickle.dumps(response_path(X, y, direction, 0.1, (1, 3), **options)))
    solution, fresh = line.at(2), compute_path(X, y + 2 * direction, **options).at(0.1)
    assert_allclose(line.coef(2), fresh.coef)
    assert_allclose([solution.intercept, *solution.residual], [fresh.intercept, *fresh.residual])
    assert line.breakpoints[[0, -1]].tolist() == [1, 3]
    assert line.to_frame().shape == (len(line.breakpoints), 5)


def test_a_line_that_is_not_optimal_fails_its_check():
    line = response_path([[1, 0], [1, 1]], [1, 2], [1, -1], 1)
    for place in range(len(line._knots.coefs)):
        wrong = pickle.loads(pickle.dumps(line))
        wrong._knots.coefs[place] += 1e-6
        assert not wrong.verify().ok


def test_an_irrational_direction_makes_the_line_exact():
    line = response_path([[1]], [0], [sympy.sqrt(2)], Fraction(1, 2))
    assert line.breakpoints.tolist() == [-sympy.oo, -sympy.sqrt(2) / 4, sympy.sqrt(2) / 4, sympy.oo]


def test_a_direction_that_moves_nothing_gives_one_segment():
    line = response_path([[1], [2], [4]], [1, 2, 3], [1, 1, 1], 0.5, fit_intercept=True)
    assert line.breakpoints.tolist() == [-math.inf, math.inf] and not line.events


def test_a_range_too_short_to_move_the_response_has_its_two_ends():
    line = response_path([[1]], [3], [1e-20], 1, between=(-1, 1))
    assert line.breakpoints.tolist() == [-1, 1] and line.coef(0.5).tolist() == [2]


def test_a_plot_shows_open_ends_a_little_past_the_bends():
    [drawn] = response_path([[1]], [0], [1], 2).plot().lines
    assert_allclose(drawn.get_xydata(), [[-3, -1], [-2, 0], [2, 0], [3, 1]])


def test_a_line_past_its_limit_carries_the_part_computed():
    X, y = correlated(30, 20)
    with pytest.raises(PathLimitError, match="max_breakpoints") as caught:
        response_path(X, y * 0, y, 1, max_breakpoints=4)
    assert len(caught.value.path.events) >= 4 and caught.value.path.verify().ok


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (([1, 2, 3], 1), {}, "direction has 3"),
        (([1, np.nan], 1), {}, "direction has a missing value"),
        (([1, 2], 0), {}, "lam must be positive"),
        (([1, 2], 1, (2, 1)), {}, "between is empty"),
        (([1, 2], 1, 3), {}, "between must be a pair"),
        (([1, 2], 1), {"method": "lar"}, "takes no method"),
    ],
)
def test_bad_input_is_named(arguments, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        response_path([[1, 0], [0, 1]], [1, 2], *arguments, **options)


def test_a_direction_must_lie_in_the_range_of_a_gram_matrix():
    with pytest.raises(ValueError, match=r"direction.*outside the range"):
        response_path(Gram([[1, 1], [1, 1]], [1, 1]), [1, 0], 0.5)
