"""Whole paths on public data sets. They are found through HOMOTOPY_DATA."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from homotopy import compute_path
from homotopy.engine.driver import attempts
from tests.checks import assert_same_path, backward_error

DENSE = """ames california colon diabetes diabetes64 eyedata filip gasoline hiv leukemia longley
mice mushroom prostate riboflavin wampler5 wheat"""
RAW, STANDARDISED = {}, {"fit_intercept": True, "standardize": True}


@pytest.mark.parametrize("options", [RAW, STANDARDISED], ids=["raw", "standardised"])
@pytest.mark.parametrize("name", DENSE.split())
def test_the_path_is_complete_and_optimal(load, monkeypatch, name, options):
    if name != "filip":  # the others must not need a slower arithmetic
        monkeypatch.setattr(attempts, "next_route", lambda *_: None)
    data = load(name)
    path = compute_path(data["X"], data["y"], **options)
    assert path.complete
    assert backward_error(path, data["X"], data["y"], **options) < 1e-10


@pytest.mark.parametrize("turn", range(3))
@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("name", ["filip", "wampler5"])
def test_the_end_is_the_certified_least_squares_fit(load, name, standardize, turn):
    data = load(name)
    X, y = (np.roll(data[key], turn, axis=0) for key in "Xy")
    path = compute_path(X, y, fit_intercept=True, standardize=standardize)
    assert_allclose([path.intercepts[-1], *path.coefs[-1]], data["certified"], rtol=1e-6)


@pytest.mark.parametrize("name", ["diabetes", "diabetes64", "prostate"])
def test_the_path_is_that_of_r(load, data_folder, name):
    data, lars = load(name), json.loads((data_folder / f"{name}.lars.json").read_text())["lasso"]
    path = compute_path(data["X"], data["y"], **STANDARDISED)
    assert_allclose(path.breakpoints, [*lars["lambda"], 0], rtol=1e-7)
    assert_allclose(path.coefs, lars["beta"], rtol=1e-7, atol=1e-8 * np.abs(lars["beta"]).max())
    signed = [(e.variables[0] + 1) * (1 if e.kind == "join" else -1) for e in path.events]
    assert [[action] for action in signed] == lars["actions"]


@pytest.mark.parametrize("options", [RAW, STANDARDISED], ids=["raw", "standardised"])
@pytest.mark.parametrize("name", ["ames", "colon", "mushroom"])
def test_dependent_columns_give_one_path_in_any_order(load, name, options):
    data = load(name)
    order = np.random.default_rng(0).permutation(data["X"].shape[1])
    path = compute_path(data["X"], data["y"], **options)
    permuted = compute_path(data["X"][:, order], data["y"], **options)
    assert np.array_equal(permuted.coefs != 0, path.coefs[:, order] != 0)
    assert_allclose(permuted.coefs, path.coefs[:, order], atol=1e-7 * abs(path.coefs).max())


@pytest.mark.parametrize("options", [RAW, STANDARDISED], ids=["raw", "standardised"])
def test_word_counts_give_one_path_sparse_or_dense(load, options):
    data = load("we8there")
    X = sparse.csc_matrix((data["data"], data["indices"], data["indptr"]), tuple(data["shape"]))
    path = compute_path(X, data["y"], **options)
    assert_same_path(path, compute_path(X.toarray(), data["y"], **options), rtol=1e-6)
    assert path.verify().ok


@pytest.mark.parametrize("name", ["colon", "leukemia", "riboflavin"])
def test_a_wide_stagewise_path_reaches_its_end_in_float64(load, monkeypatch, name):
    monkeypatch.setattr(attempts, "next_route", lambda *_: None)
    data = load(name)
    assert compute_path(data["X"], data["y"], fit_intercept=True, method="stagewise").verify().ok
