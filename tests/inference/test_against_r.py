"""The answers of R's selectiveInference, on standardised diabetes and prostate data."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_diabetes

from homotopy import entry_tests, selective_inference


@pytest.fixture(params=["diabetes", "prostate"])
def case(request, load, data_folder):
    # R was given scikit-learn's diabetes data, which differ from those of lars in the fifth digit.
    data = load(request.param) | (
        {"X": load_diabetes().data} if request.param == "diabetes" else {}
    )
    X = data["X"] - data["X"].mean(axis=0)
    answers = json.loads((data_folder / f"{request.param}.inference.json").read_text())
    return X / np.linalg.norm(X, axis=0), data["y"], answers


def test_conditioning_on_signs_gives_the_regions_p_values_and_intervals_of_r(case):
    X, y, answers = case
    for fixed in answers["fixed"]:
        given = {name: answers[name] for name in ("sigma", "level")}
        result = selective_inference(X, y, fixed["lambda"], condition="signs", **given)
        bounds = np.array([fixed["vlo"], fixed["vup"]], float) * fixed["signs"]
        tails = np.array(fixed["one_sided_p"])
        assert list(result.variables) == fixed["variables"]
        assert_allclose(result.estimates, fixed["estimates"], 1e-9)
        assert_allclose(result.std_errors, fixed["std_errors"], 1e-9)
        assert_allclose(np.vstack(result.regions), np.sort(bounds.T), 1e-8)
        assert_allclose(result.p_values, 2 * np.minimum(tails, 1 - tails), 1e-8)
        assert_allclose(result.intervals, fixed["intervals"], 1e-8)


def test_conditioning_on_the_support_agrees_with_a_plain_tracer(case):
    X, y, answers = case
    for fixed in answers["fixed"]:
        given = {name: answers[name] for name in ("sigma", "level")}
        result = selective_inference(X, y, fixed["lambda"], **given)
        assert_allclose(result.p_values, fixed["support_only"]["p"], 1e-8)
        assert_allclose(result.intervals, fixed["support_only"]["intervals"], 1e-8)


def test_entry_tests_give_the_p_values_and_the_stop_of_r(case):
    X, y, answers = case
    tests, lar = entry_tests(X, y, sigma=answers["sigma"]), answers["lar"]
    assert list(tests.variables) == lar["variables"]
    assert_allclose(tests.lams, lar["lambda"], 1e-9)
    assert_allclose(tests.p_values, lar["one_sided_p"], 1e-8)
    assert tests.forward_stop(0.1) == lar["forward_stop"]
