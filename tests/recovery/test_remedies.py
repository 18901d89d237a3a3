from fractions import Fraction
from itertools import product
from math import inf

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.optimize import minimize

from homotopy import (
    Gram,
    adaptive_lasso,
    compatibility_constant,
    compute_path,
    estimation_errors,
    neighbourhood_selection,
    thresholded_lasso,
)
from homotopy.textbook import three_covariates, three_covariates_sample
from tests.checks import assert_same_path
from tests.problems import correlated, degenerate


@pytest.mark.parametrize("seed", range(5))
def test_both_remedies_find_the_signs_that_the_lasso_cannot(seed):
    X, y = three_covariates_sample(0.65, n=10_000, p=10, seed=seed)
    signs = [1, 1] + [0] * 8
    path = compute_path(X, y, loss="mean")
    assert path.at(0.03).support[:3] == (0, 1, 2)
    assert np.sign(adaptive_lasso(X, y, loss="mean").coef(0.02)).tolist() == signs
    assert np.sign(thresholded_lasso(X, y, 0.03, 0.3, loss="mean").coef).tolist() == signs
    errors = estimation_errors(path, signs)
    assert errors.prediction(0.02) < 0.01
    assert errors.l2(0.02) < 0.2


@pytest.mark.parametrize("power", [1, 2, 0.5])
def test_the_adaptive_lasso_is_the_lasso_on_rescaled_columns(power):
    X, y = correlated(30, 6)
    scales = abs(np.linalg.lstsq(X, y, rcond=None)[0]) ** power
    path, plain = adaptive_lasso(X, y, loss="sum", power=power), compute_path(X * scales, y)
    assert_allclose(path.breakpoints, plain.breakpoints)
    assert_allclose(path.coefs, plain.coefs * scales)


def test_with_power_one_standardising_changes_nothing():
    X, y = correlated(30, 6)
    path = adaptive_lasso(X, y, loss="mean", fit_intercept=True)
    assert_same_path(adaptive_lasso(X, y, loss="mean", fit_intercept=True, standardize=True), path)


def test_the_adaptive_path_follows_the_scales_of_the_data():
    X, y = correlated(30, 6)
    path = adaptive_lasso(X, y, loss="sum")
    for x_unit, y_unit in product([1e-60, 1e60], repeat=2):
        scaled = adaptive_lasso(X * x_unit, y * y_unit, loss="sum")
        assert_allclose(scaled.breakpoints, path.breakpoints * y_unit**2)
    with pytest.raises(ValueError, match="Lower the power"):
        adaptive_lasso(X * 1e60, y, loss="sum", power=5)


def test_a_wide_design_needs_a_first_estimate_whose_zeros_stay_out():
    X, y = correlated(10, 20)
    with pytest.raises(ValueError, match="Pass one as initial"):
        adaptive_lasso(X, y, loss="sum")
    first = compute_path(X, y).at(5)
    path = adaptive_lasso(X, y, loss="sum", initial=first)
    assert path.at(0).support == first.support


def test_remedies_on_the_population_are_exact():
    population = three_covariates(Fraction(13, 20))
    assert adaptive_lasso(population, loss="mean").recovery_intervals([1, 1, 0]) == [(0, 1)]
    path = adaptive_lasso(population, loss="mean", initial=[2, 0, 1], penalty_factor=[1, 0, inf])
    assert [path.entry_lambda(j) for j in range(3)] == [2, inf, None]
    result = thresholded_lasso(population, Fraction(1, 10), Fraction(1, 2), loss="mean")
    assert (result.dropped_names, result.refit().coef.tolist()) == (("x3",), [1, 1, 0])
    assert "x3" in repr(result)


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("seed", range(12))
def test_errors_along_a_path_are_those_of_its_coefficients(seed, exact):
    X, y = (np.round(np.array(part) * 100) for part in degenerate(seed))
    beta = np.random.default_rng(seed).integers(-1, 2, X.shape[1])
    for problem, n in (((X, y), len(y)), ((Gram(X.T @ X, X.T @ y),), 1)):
        path = compute_path(*problem, exact=exact)
        errors, lams = estimation_errors(path, beta), np.linspace(0, 1.2, 25).round(2)
        lams = np.round(lams * float(path.breakpoints[0]))
        gaps = path.coef(lams).astype(float) - beta
        squares, distances = ((gaps @ X.T) ** 2).sum(axis=1) / n, np.linalg.norm(gaps, axis=1)
        assert_allclose(errors.prediction(lams).astype(float), squares, atol=1e-8)
        assert_allclose(errors.l2(lams).astype(float), distances, atol=1e-12)
        assert errors.prediction(errors.best_prediction_lam) <= squares.min() + 1e-8
        assert errors.l2(errors.best_l2_lam) <= distances.min() + 1e-12
        assert "prediction" in repr(errors)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array, pd.DataFrame])
def test_each_neighbourhood_is_a_lasso_on_the_other_columns(container):
    X = correlated(25, 8)[0] * np.arange(1, 9) + 1
    X[:, 7] = X[:, 0]
    options = {"loss": "mean", "fit_intercept": True, "standardize": True}
    graph = neighbourhood_selection(container(X), 0.2, workers=2, **options)
    chosen = np.zeros((8, 8), bool)
    for j in range(8):
        solution = compute_path(np.delete(X, j, 1), X[:, j], **options).at(0.2 * X[:, j].std())
        coef = np.insert(solution.coef, j, 0)
        chosen[j] = coef != 0
        assert graph.neighbourhoods[j] == tuple(np.flatnonzero(coef))
        assert_allclose(graph.coefs[j], coef[coef != 0])
        assert (j in graph.ambiguous) != solution.is_unique
    assert (graph.adjacency() == chosen & chosen.T).all()
    either = neighbourhood_selection(container(X), 0.2, rule="or", **options)
    assert (either.adjacency() == chosen | chosen.T).all()
    assert "one of many" in repr(graph)


def test_a_markov_chain_has_a_chain_for_its_graph():
    covariance = [[Fraction(1, 2 ** abs(i - j)) for j in range(6)] for i in range(6)]
    chain = tuple((j, j + 1) for j in range(5))
    assert neighbourhood_selection(Gram(covariance), Fraction(1, 9), loss="mean").edges == chain
    root = np.linalg.cholesky(np.array(covariance, float))
    X = np.random.default_rng(0).normal(size=(3000, 6)) @ root.T
    assert neighbourhood_selection(X, 0.1, loss="mean").edges == chain


@pytest.mark.parametrize("c", [Fraction(2, 5), Fraction(13, 20), 0.7, 0.5**0.5])
def test_three_covariates_are_compatible_until_they_are_dependent(c):
    report = compatibility_constant(three_covariates(c), [0, 1])
    assert report.squared == (pytest.approx(1 - 2 * c * c) if type(c) is float else 1 - 2 * c * c)
    assert report.holds == (c < 0.707)


def least_curvature(sigma, size, cone):
    """Solve a quadratic program for each sign pattern, with b split into its two signs."""
    p, values = len(sigma), []
    for signs in product([1, -1], repeat=size):
        parts = np.hstack([np.diag([*signs] + [1] * (p - size)), -np.eye(p)[:, size:]])
        form, inside = parts.T @ sigma @ parts, (np.arange(2 * p - size) < size) * 1.0
        limits = [
            {"type": "eq", "fun": lambda v, inside=inside: v @ inside - 1},
            {"type": "ineq", "fun": lambda v, inside=inside: cone - v @ (1 - inside)},
        ]
        found = minimize(
            lambda v, form=form: (v @ form @ v, 2 * form @ v),
            inside / size,
            jac=True,
            bounds=[(0, None)] * len(form),
            constraints=limits,
            tol=1e-13,
        )
        values.append(found.fun)
    return size * min(values)


@pytest.mark.parametrize("seed", range(16))
def test_the_compatibility_constant_is_that_of_quadratic_programs(seed):
    rng = np.random.default_rng(seed)
    n, size, cone = int(rng.integers(3, 9)), int(rng.integers(1, 4)), [0, 0.25, 1, 3][seed % 4]
    X = rng.integers(-3, 4, (n, 6))
    centred = X - X.mean(axis=0)
    scaled, options = centred / X.std(axis=0), {"fit_intercept": True, "standardize": True}
    cases = [
        (X, {}, X),
        (X, {"exact": True}, X),
        (Gram(X.T @ X / n), {}, X),
        (sparse.csr_array(X), {"fit_intercept": True}, centred),
        (X * 1e40, options, scaled),
    ]
    for design, given, plain in cases:
        report = compatibility_constant(design, range(size), cone, **given)
        expected = least_curvature(plain.T @ plain / n, size, cone)
        assert float(report.squared) == pytest.approx(expected, abs=1e-7)
        assert report.holds == (expected > 1e-9)


def test_a_large_support_is_refused_at_once():
    with pytest.raises(ValueError, match="between 1 and 12"):
        compatibility_constant(np.eye(20), range(13))
