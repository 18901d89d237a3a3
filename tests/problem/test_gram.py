"""Gram matrices that are singular, rounded, or from another sample than their right side."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from homotopy import Gram, adaptive_lasso, compute_path

SINGLE = 2.0**-23


def worst_miss(xtx, xty, path, ridges=0):
    """Return the largest breach of optimality, relative to the terms that make up a gradient."""
    xtx, xty, misses = xtx.astype(float), xty.astype(float), []
    sizes = np.sqrt(np.where(xtx.diagonal() != 0, xtx.diagonal(), 1))
    for lam in [*path.breakpoints, *(path.breakpoints[1:] + path.breakpoints[:-1]) / 2]:
        coef = path.coef(lam)
        gradient = xty - xtx @ coef - ridges * coef
        miss = np.where(coef != 0, abs(gradient - lam * np.sign(coef)), abs(gradient) - lam)
        misses.append((miss / sizes).max() / (abs(xty / sizes).max() + abs(coef) @ sizes))
    return max(misses)


def summary_statistics(seed, flaw):
    rng = np.random.default_rng(seed)
    R = np.corrcoef(rng.normal(size=(40, 15)))
    R = (R + R.T) / 2
    if flaw == "zero column":
        R[3] = R[:, 3] = 0
    R = R.round(2) if flaw == "rounded" else R.astype("f4") if flaw == "float32" else R
    return R, rng.normal(size=40) / 5


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("flaw", ["singular", "rounded", "float32", "zero column"])
def test_a_ridge_gives_summary_statistics_a_path(seed, flaw):
    R, z = summary_statistics(seed, flaw)
    path = compute_path(Gram(R, z), ridge=0.1)
    assert path.complete and path.verify().ok and worst_miss(R, z, path, 0.1) < 1e-13
    assert_allclose(path.coefs[-1], np.linalg.solve(R + 0.1 * np.eye(40), z), atol=1e-12)
    with pytest.raises(ValueError, match="ridge"):
        compute_path(Gram(R, z))


@pytest.mark.parametrize("exact", [False, True])
def test_the_ridge_is_on_the_standardised_scale_and_must_outweigh_a_negative_variance(exact):
    gram = Gram([[100, 120], [120, 100]], [10, 0])
    path = compute_path(gram, ridge=0.5, standardize=True, exact=exact)
    assert_allclose(path.coefs[-1].astype(float), [5 / 27, -4 / 27])
    for ridge in (0.5, 20):
        with pytest.raises(ValueError, match="not positive semidefinite"):
            compute_path(gram, ridge=ridge, exact=exact)


@pytest.mark.parametrize("exact", [False, True])
def test_least_squares_is_refused_where_only_the_ridge_gives_a_minimum(exact):
    gram = Gram([[1, 1, 0], [1, 1, 0], [0, 0, 0]], [1, 5, 2])
    path = compute_path(gram, ridge=1, exact=exact)
    assert_allclose(path.coefs[-1].astype(float), [-1, 3, 2])
    assert_allclose(path.at(4).refit().coef.astype(float), [0, 5, 0])
    with pytest.raises(ValueError, match="only with the ridge"):
        path.at(0).refit()
    with pytest.raises(ValueError, match="only with the ridge"):
        adaptive_lasso(gram, loss="sum", ridge=1, exact=exact)


def dependent_design(kind, rng):
    X = rng.normal(size=(15, 40) if kind == "wide" else (200, 12))
    if kind == "one-hot":
        X = np.hstack([*(np.eye(4)[rng.integers(0, 4, 200)] for _ in range(3)), X[:, :3]])
        return X - X.mean(axis=0)
    second = {"copy": X[:, 0], "multiple": 3 * X[:, 0], "mean": (X[:, 0] + X[:, 2]) / 2, "zero": 0}
    X[:, 1] = second.get(kind, X[:, 0] + 1e-4 * X[:, 1] if kind == "near copy" else X[:, 1])
    return np.vander(rng.random(200), 12) if kind == "powers" else X


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize(
    "kind", ["wide", "one-hot", "copy", "multiple", "mean", "zero", "near copy", "powers"]
)
def test_a_singular_float32_matrix_has_a_path_that_is_optimal_to_its_precision(kind, seed):
    rng = np.random.default_rng(seed)
    X = dependent_design(kind, rng).astype("f4" if seed % 2 else "f8")
    y = (X[:, :3].sum(axis=1) + rng.normal(size=len(X))).astype(X.dtype)
    xtx, xty = (X.T @ X).astype("f4"), (X.T @ y).astype("f4")
    path = compute_path(Gram(xtx, xty))
    assert path.complete and worst_miss(xtx, xty, path) < 32 * SINGLE
    lam = path.breakpoints[0] / 10
    assert_allclose(path.predict(X, lam), compute_path(X, y).at(lam).fit, atol=1e-3)


def test_each_part_is_judged_by_its_own_type():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(5, 9)), rng.normal(size=5)
    xtx, xty = X.T @ X, X.T @ y
    for gram in (Gram(xtx, xty.astype("f4")), Gram(pd.DataFrame(xtx, dtype="Float32"), xty)):
        assert_allclose(compute_path(gram).coefs[-1], compute_path(X, y).coefs[-1], atol=1e-4)
    with pytest.raises(ValueError, match="not positive semidefinite"):
        compute_path(Gram(xtx.astype("f4").astype(float), xty))


def test_a_float32_matrix_that_is_plainly_definite_is_taken_as_it_is():
    xtx, xty = np.float32([[2, 0.3], [0.3, 1]]), np.float32([1, 0.7])
    wider = Gram(xtx.astype(float), xty.astype(float))
    assert_array_equal(compute_path(Gram(xtx, xty)).coefs, compute_path(wider).coefs)


def test_float32_excuses_no_more_than_its_rounding():
    with pytest.raises(ValueError, match="not positive semidefinite"):
        compute_path(Gram(np.float32([[1, 1.0001], [1.0001, 1]]), [1, 1]))
    with pytest.raises(ValueError, match="outside the range"):
        compute_path(Gram(np.float32([[1, 1], [1, 1]]), [1, 1.02]))
