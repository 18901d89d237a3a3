"""A sparse design gives the dense path without being made dense."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from homotopy import compute_path
from tests.checks import assert_same_path


def design(n, p, entries, seed=0):
    rng = np.random.default_rng(seed)
    places = rng.integers(0, n, entries), rng.integers(0, p, entries)
    return sparse.coo_array((rng.normal(size=entries), places), (n, p)), rng.normal(size=n)


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("fit_intercept", [False, True])
@pytest.mark.parametrize("shape", [(200, 40, 600), (40, 900, 2500)])
def test_sparse_and_dense_agree(shape, fit_intercept, standardize):
    X, y = design(*shape)
    options = {"fit_intercept": fit_intercept, "standardize": standardize}
    path, dense = compute_path(X, y, **options), compute_path(X.toarray(), y, **options)
    assert_same_path(path, dense)
    lam = dense.breakpoints[5]
    assert_allclose(path.at(lam).certificate, dense.at(lam).certificate, atol=1e-10)


def test_a_full_column_with_a_large_mean_loses_no_digits():
    X, y = design(100, 20, 300)
    X = X.toarray()
    X[:, 3], X[:, 4] = 1e9 + np.arange(100), 0.1
    options = {"fit_intercept": True, "standardize": True}
    assert_same_path(compute_path(sparse.csr_array(X), y, **options), compute_path(X, y, **options))


def test_memory_follows_the_nonzeros():
    X, y = design(20_000, 100_000, 400_000)
    compute_path(*design(40, 900, 2500))
    tracemalloc.start()
    path = compute_path(X, y, fit_intercept=True, standardize=True, max_active=50)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6  # dense, X would take 16e9
    assert path.verify().ok
