"""What a path says about itself."""

import math
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import lars_path

from homotopy import Gram, PathLimitError, compute_path
from tests.checks import assert_same_path, event_list
from tests.oracle import Oracle
from tests.problems import correlated, degenerate

REJOINING = [[1, 0], [2, -1]], [2, -3]  # x1 joins at 4, leaves at 2, and returns at 2/3


def population(c):
    return Gram([[1, 0, c], [0, 1, c], [c, c, 1]], [1, 1, 2 * c])


def test_a_variable_too_like_the_true_ones_enters_first():
    path = compute_path(population(0.65))
    assert_allclose(path.breakpoints, [13 / 10, 31 / 70, 0], rtol=1e-14)
    [entry] = path.false_entries([0, 1])
    assert (entry.lam, entry.names, entry.early) == (1.3, ("x3",), True)
    assert path.coefs[-1, 2] == 0


@pytest.mark.parametrize("c", [0.4, 0.5])
def test_up_to_one_half_no_false_variable_enters(c):
    path = compute_path(population(c))
    assert path.false_entries(["x1", "x2"]) == []
    assert path.recovery_intervals([1, 1, 0]) == [(0, 1)]
    assert path.at(0.3).equicorrelation == ((0, 1, 2) if c == 0.5 else (0, 1))


@pytest.mark.parametrize(("n", "p"), [(200, 40), (40, 300)])
def test_a_generic_path_under_the_mean_loss_is_that_of_scikit_learn(n, p):
    X, y = correlated(n, p)
    alphas, _, coefs = lars_path(X, y, method="lasso")
    assert_allclose(compute_path(X, y, loss="mean").coef(alphas), coefs.T, atol=1e-8)


@pytest.mark.parametrize("loss", ["sum", "mean"])
def test_standardising_is_scaling_the_columns_and_back(loss):
    X, y = correlated(30, 8)
    X = X * np.logspace(-3, 3, 8) + 5
    units = X.std(axis=0) * (30**0.5 if loss == "sum" else 1)
    path = compute_path(X, y, loss=loss, fit_intercept=True, standardize=True)
    plain = compute_path((X - X.mean(axis=0)) / units, y - y.mean(), loss=loss)
    assert_allclose(path.breakpoints, plain.breakpoints, rtol=1e-9)
    assert_allclose(path.coefs, plain.coefs / units, rtol=1e-9)
    assert_allclose(path.intercepts, y.mean() - path.coefs @ X.mean(axis=0), rtol=1e-9)


@pytest.mark.parametrize("seed", range(30))
def test_a_gram_matrix_gives_the_path_of_its_rows(seed):
    X, y = map(np.array, degenerate(seed) if seed > 1 else correlated(20 + 80 * seed, 50))
    options = {"standardize": bool(seed % 2)}
    assert_same_path(compute_path(Gram(X.T @ X, X.T @ y), **options), compute_path(X, y, **options))


@pytest.mark.parametrize("seed", range(40))
def test_a_stopped_path_is_the_start_of_the_whole(seed):
    X, y = degenerate(seed) if seed > 1 else correlated(30, 20 + 400 * seed)
    whole = compute_path(X, y)
    sizes = [len(segment.support) for segment in whole.segments]
    for limit in range(4):
        last = next((i for i, size in enumerate(sizes) if size > limit), len(sizes))
        stopped = compute_path(X, y, max_active=limit)
        assert_allclose(stopped.coefs, whole.coefs[: last + 1], rtol=1e-9)
        assert stopped.complete == (last == len(sizes))
    for end in [whole.breakpoints[0] * 0.37, whole.breakpoints[len(sizes) // 2], 1e9]:
        stopped = compute_path(X, y, lambda_min=end)
        assert_allclose(stopped.breakpoints, [*whole.breakpoints[whole.breakpoints > end], end])
        assert_allclose(stopped.coefs[-1], whole.coef(end), rtol=1e-9)
        assert stopped.at(end).equicorrelation == whole.at(end).equicorrelation


def test_below_the_end_there_is_no_answer():
    path = compute_path(*REJOINING, lambda_min=1)
    with pytest.raises(ValueError, match="below the end of this path, at 1"):
        path.coef([2, 0.5])
    with pytest.raises(ValueError, match="must not be negative"):
        compute_path(*REJOINING).at(-1)


@pytest.mark.parametrize("limit", [{"max_breakpoints": 20}, {"max_memory": 3000}])
def test_a_limit_raises_and_keeps_the_part_computed(limit):
    X, y = correlated(100, 60)
    with pytest.raises(PathLimitError, match=next(iter(limit))) as caught:
        compute_path(X, y, **limit)
    part = pickle.loads(pickle.dumps(caught.value)).path
    assert 15 < len(part.breakpoints) < 30
    assert_allclose(part.coefs, compute_path(X, y).coefs[: len(part.breakpoints)])


@pytest.mark.parametrize("seed", range(24))
def test_solutions_and_segments_agree_with_the_oracle(seed):
    X, y = degenerate(seed, most=5)
    path, oracle = compute_path(X, y), Oracle.of(X, y)
    for segment, high, low in zip(
        path.segments, oracle.breakpoints, oracle.breakpoints[1:], strict=False
    ):
        for lam in (high, (high + 2 * low) / 3):
            solution, coef = path.at(float(lam)), np.array(oracle.coef(lam), float)
            gradient = np.array(oracle.gradient(oracle.coef(lam)), float)
            assert solution.support == tuple(np.flatnonzero(coef))
            assert solution.equicorrelation == oracle.equicorrelation(lam)
            assert_allclose(solution.certificate, gradient / float(lam), atol=1e-12)
            assert_allclose(segment.coef(float(lam)), coef, atol=1e-11)
            assert_allclose(segment.correlation(float(lam)), gradient, atol=1e-12)
            residual = y - np.array(X) @ coef
            assert solution.objective == pytest.approx(
                residual @ residual / 2 + lam * abs(coef).sum()
            )
        assert segment.signs == tuple(np.sign(coef[coef != 0]))


def test_at_zero_the_certificate_is_its_limit_from_above():
    solution = compute_path([[2, 1]], [4]).at(0)
    assert (solution.certificate.tolist(), solution.equicorrelation) == ([1, 0.5], (0,))


def test_above_lambda_max_the_solution_is_the_first():
    solution = compute_path(*REJOINING).at(8)
    assert (solution.support, solution.equicorrelation) == ((), ())
    assert solution.certificate.tolist() == [-0.5, 0.375]


def test_entries_and_sign_patterns_follow_a_variable_out_and_back():
    path = compute_path(*REJOINING)
    assert path.entry_lambda(0) == 4
    entries = [(entry.lam, entry.signs, entry.early) for entry in path.false_entries([1])]
    assert entries == [(4, (-1,), True), (pytest.approx(2 / 3), (1,), False)]
    assert path.recovery_intervals([0, 7.5]) == [pytest.approx((2 / 3, 2))]
    assert path.recovery_intervals([0, 0]) == [(4, math.inf)]
    assert path.recovery_intervals([1, -1]) == []
    assert compute_path([[2, 1]], [4]).entry_lambda(1) is None


def test_results_pickle_and_cannot_be_changed():
    path = compute_path(*degenerate(3), names=list("abcdefg")[: len(degenerate(3)[0][0])])
    copy, solution, segment = pickle.loads(pickle.dumps((path, path.at(0.1), path.segments[0])))
    assert (event_list(copy), copy.names) == (event_list(path), path.names)
    assert_array_equal(solution.certificate, path.at(0.1).certificate)
    assert segment.support == path.segments[0].support
    with pytest.raises(ValueError, match="read-only"):
        path.coefs[0, 0] = 1
