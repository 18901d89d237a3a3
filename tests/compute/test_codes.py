"""The solutions of a batch, as a sparse array."""

from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.linear_model import Lasso

from homotopy import Gram, PathLimitError, compute_path, sparse_codes
from tests.problems import correlated

RNG = np.random.default_rng(0)
BINARY = RNG.integers(0, 2, (6, 12)), RNG.integers(-2, 3, (6, 40))
WIDE = correlated(30, 1500)[0], RNG.normal(size=(30, 6))
OPTIONS = [
    {},
    {"fit_intercept": True, "standardize": True, "loss": "mean"},
    {"positive": True, "ridge": 0.5},
    {"method": "lar"},
]


@pytest.mark.parametrize("options", OPTIONS)
@pytest.mark.parametrize("lam", [0, 0.3, 1, 1000])
@pytest.mark.parametrize(("X", "Y"), [BINARY, WIDE, (sparse.csr_array(BINARY[0]), BINARY[1])])
def test_each_row_is_the_point_of_its_path(X, Y, lam, options):
    if X is WIDE[0] and "ridge" in options:
        X = X[:, :100]
    codes = sparse_codes(X, Y, lam, **options)
    expected = np.array([compute_path(X, y, **options).coef(lam) for y in Y.T])
    assert_allclose(codes.toarray(), expected, atol=1e-9)
    assert codes.nnz == np.count_nonzero(expected)
    assert isinstance(codes, sparse.csr_array) and codes.has_canonical_format
    assert codes.indices.dtype == codes.indptr.dtype == np.int32


def test_codes_agree_with_coordinate_descent():
    X, Y = RNG.normal(size=(20, 40)) * np.geomspace(0.1, 10, 40), RNG.normal(size=(20, 60))
    peer = Lasso(0.2, tol=1e-13, max_iter=10**6).fit(X, Y)
    codes = sparse_codes(X, Y, 0.2, loss="mean", fit_intercept=True)
    assert_allclose(codes.toarray(), peer.coef_, atol=1e-8)


def test_dependent_columns_share_a_code_by_least_norm():
    X = [[1, 0, Fraction(1, 2), 1], [0, 1, Fraction(1, 2), 0]]
    codes = sparse_codes(X, [[4, 3, 0], [4, 0, 0]], 1)
    expected = np.array([[12, 24, 18, 12], [11, 0, 0, 11], [0, 0, 0, 0]]) / 11
    assert_allclose(codes.toarray(), expected, atol=1e-14)


def test_unpenalised_variables_are_fitted_above_lambda_max():
    codes = sparse_codes(np.eye(2), [[3, 1], [1, 0]], 50, penalty_factor=[1, 0])
    assert_array_equal(codes.toarray(), [[0, 1], [0, 0]])


def test_who_does_the_work_changes_no_bit():
    with ThreadPoolExecutor(2) as pool:
        forces = {"workers": 1}, {"workers": 5}, {"executor": pool}
        first, *others = (sparse_codes(*BINARY, 0.5, **force).toarray() for force in forces)
    assert_array_equal(others, [first, first])


def test_an_error_names_its_response():
    Y = np.zeros((3, 40))
    Y[:, 33] = 3, 2, 1
    with pytest.raises(PathLimitError, match="path of response 33 goes on"):
        sparse_codes(np.eye(3), Y, 0.5, max_breakpoints=2, workers=1)


@pytest.mark.parametrize("lam", [-1, np.nan, np.inf, None, "1", [1, 2], np.ones(2)])
def test_a_bad_lambda_is_refused_by_name(lam):
    with pytest.raises((TypeError, ValueError), match=r"\blam\b"):
        sparse_codes(*BINARY, lam)


@pytest.mark.parametrize("name", ["lambda_min", "max_active", "exact"])
def test_options_without_a_meaning_are_refused(name):
    with pytest.raises(TypeError, match=f"takes no {name}"):
        sparse_codes(*BINARY, 1, **{name: 1})


def test_a_gram_with_several_responses_is_sent_to_the_rows():
    with pytest.raises(TypeError, match="for several responses, pass the rows X and Y"):
        sparse_codes(Gram(np.eye(2)), np.eye(2), 0.5)
    assert sparse_codes(Gram(np.eye(2), [3, 0]), None, 1).toarray().tolist() == [[2, 0]]
