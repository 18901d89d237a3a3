"""`conformal_sets`."""

from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from benchmarks import published
from homotopy import PathLimitError, compute_path, conformal_sets
from homotopy.inference import conformal
from tests.inference.designs import problem
from tests.problems import degenerate


def conforms(X, y, row, value, lam, level, options):
    """The definition, by a refit."""
    X, y = np.vstack([X, row]), np.append(y, value)
    weights = np.append(options.get("sample_weight", np.ones(len(y) - 1, int)), 1)
    path = compute_path(X, y, lambda_min=lam, **options | {"sample_weight": weights})
    sizes = abs(y - path.predict(X, lam))
    count = int(weights[sizes >= sizes[-1] - 1e-11 * (1 + abs(value))].sum())
    return count > (1 - Fraction(str(level))) * int(weights.sum())


def confirmed_set(X, y, row, lam, level, options):
    [found] = conformal_sets(X, y, [row], lam, level=level, workers=1, **options).sets
    ends = found[np.isfinite(found)]
    steps = 1e-6 * (1 + abs(ends))
    for value in [*ends - steps, *ends + steps, -1e5, -30.1, 0.123, 30.1, 1e5]:
        inside = ((found[:, 0] <= value) & (value <= found[:, 1])).any()
        assert conforms(X, y, row, value, lam, level, options) == inside
    return found


def random_set(seed):
    X, y, lam, options = problem(seed, n=12)
    row = X[seed % 7] * [1, 3, 10][seed % 3] + np.random.default_rng(seed).normal(size=X.shape[1])
    return y, confirmed_set(X, y, row, lam / 4, [0.5, 0.8][seed % 2], options)


def test_refits_confirm_every_end_also_of_split_unbounded_and_far_sets():
    cases = [random_set(seed) for seed in [*range(30), 38, 41, 49, 62]]
    assert sum(len(found) > 1 for _, found in cases) >= 5
    assert sum(np.isinf(found).any() for _, found in cases) >= 5
    assert sum(y.max() + np.ptp(y) < found.max() < np.inf for y, found in cases) >= 5


def check_tied(seed):
    X, y = map(np.array, degenerate(seed))
    if len(y) > 2:
        confirmed_set(X[1:], y[1:], X[0], 0.5, 0.5, {"fit_intercept": seed % 5 > 0})


@pytest.mark.parametrize("seed", range(40))
def test_refits_confirm_the_ends_where_residuals_tie(seed):
    check_tied(seed)


def test_an_end_at_which_residuals_tie_is_in_the_set():
    y = np.array([0.1, 0.2, 0.3, 0.7])
    [[[low, high]]] = conformal_sets(np.zeros((4, 1)), y, [[0]], 1, level=0.8).sets
    assert high >= 0.7 and high == pytest.approx(0.7)
    assert conforms(np.zeros((4, 1)), y, [0], low, 1, 0.8, {"fit_intercept": True})


@pytest.mark.parametrize("seed", [0, 1])
def test_intervals_are_those_of_the_published_method(seed):
    X, y, *_ = problem(seed)
    X, y, row = X[1:] - X[1:].mean(axis=0), y[1:] - y[1:].mean(), X[0]
    expected = published.conformal_interval(X, y, row, 4, compute_path(X, y).coef(4))
    assert_allclose(conformal_sets(X, y, row, 4).intervals, [expected], 1e-8)


@pytest.mark.parametrize("seed", range(12))
def test_with_wide_data_a_set_is_as_far_left_as_its_mirror_image_is_right(seed):
    """Only the left half of a line can be cut short."""
    X, y, *_ = problem(5 * seed + 1, n=15)
    rows = np.random.default_rng(seed).normal(size=(4, 30)) * [[0.3], [1], [3], [10]]
    found, mirrored = (conformal_sets(X, s * y, rows, 3, level=0.7).sets for s in (1, -1))
    assert_allclose(np.vstack(found), np.vstack([-each[::-1, ::-1] for each in mirrored]), 1e-7)


@pytest.mark.parametrize("seed", range(8))
def test_refits_confirm_the_gaps_of_sets_from_nearly_dependent_columns(seed):
    rng = np.random.default_rng(seed)
    X = np.vander(rng.random(21), 50)
    y = X[:, :3] @ [2, -2, 1] + rng.normal(size=21)
    [found] = conformal_sets(X[1:], y[1:], X[0], 1e-4).sets
    for value in -1e3, -100, -10, -1, 0, 10, 100, 1e3:
        inside = ((found[:, 0] <= value) & (value <= found[:, 1])).any()
        assert conforms(X[1:], y[1:], X[0], value, 1e-4, 0.9, {"fit_intercept": True}) == inside


def test_a_line_that_outgrows_a_limit_names_it():
    X, y, *_ = problem(1)
    with pytest.raises(PathLimitError, match="as y moves: it outgrows max_breakpoints"):
        conformal_sets(X[1:], y[1:], X[0], 1e3, max_breakpoints=5)


def test_nine_rows_are_the_fewest_that_bound_a_set_at_ninety_percent():
    X, y, *_ = problem(0)
    bounded = [np.isfinite(conformal_sets(X[:n, 0], y[:n], [0], 5).intervals).all() for n in (8, 9)]
    assert bounded == [False, True]


def test_every_form_of_the_data_gives_the_same_sets():
    X, y, *_ = problem(4)
    weights, new = np.arange(30) % 3, X[:3] * 1.1
    expected = conformal_sets(np.repeat(X, weights, 0), np.repeat(y, weights), new, 3).intervals
    frame = pd.DataFrame(new, ["a", "b", "c"]).add_prefix("v").iloc[:, ::-1]
    for old, rows in (
        (sparse.csr_array(X), new),
        (X, sparse.csc_array(new)),
        (sparse.coo_matrix(X), sparse.coo_matrix(new)),
        (pd.DataFrame(X).add_prefix("v"), frame),
    ):
        with ThreadPoolExecutor(2) as executor:
            result = conformal_sets(old, y, rows, 3, sample_weight=weights, executor=executor)
        assert_allclose(result.intervals, expected, 1e-9)
    assert result.to_frame().index.tolist() == ["a", "b", "c"] and "\nb " in repr(result)
    moved = conformal_sets(X + 1e5, y + 1e6, new + 1e5, 3, sample_weight=weights)
    assert_allclose(moved.intervals - 1e6, expected, atol=1e-6)


def test_the_plot_has_a_line_for_each_piece():
    X, y, *_ = problem(0)
    result = conformal_sets(X, y, X[:4], 3)
    lines = result.plot().collections[0].get_segments()
    assert_array_equal([line[:, 1] for line in lines], np.vstack(result.sets))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"sample_weight": np.full(30, 0.5)}, "not exchangeable"),
        ({"X_new": np.ones((2, 7))}, "X_new has 7 columns"),
        ({"X_new": np.full((2, 8), np.nan)}, "X_new has a missing value"),
        ({"lam": "cv"}, "lam must be a real number"),
        ({"level": 1}, "level must lie"),
    ],
)
def test_a_bad_argument_is_named(given, message):
    with pytest.raises((TypeError, ValueError), match=message):
        conformal_sets(*problem(0)[:2], **{"X_new": np.ones(8), "lam": 1} | given)


@pytest.mark.parametrize("shape", [(40, 5), (30, 60)])
@pytest.mark.parametrize("offset", [1e6, 1e9])
def test_an_offset_moves_the_ends_by_little_more_than_its_rounding(shape, offset):
    rng = np.random.default_rng(0)
    X, new = (np.round(rng.normal(size=size) * 1024) / 1024 for size in (shape, (4, shape[1])))
    y = X[:, :3].sum(axis=1) + rng.normal(size=len(X))
    plain, moved = (conformal_sets(X + by, y, new + by, 2).intervals for by in (0, offset))
    assert moved == pytest.approx(plain, abs=3e-13 * offset)


@pytest.mark.parametrize("seed", range(40))
def test_starting_from_the_old_solution_changes_no_set(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(0, 3, (12, rng.integers(2, 20))) * 1.0, rng.integers(0, 5, 10)
    X[:10, 0] *= seed % 3  # constant among the old rows alone
    factors = rng.choice([0, 1, 1, 1, 1, 2], X.shape[1]) if seed % 2 else None
    options = {"penalty_factor": factors, "positive": seed % 5 == 0, "ridge": seed % 4 // 3}
    lam = rng.choice([0.5, 1, 2, 100])
    warm = conformal_sets(X[:10], y, X[10:], lam, level=0.7, **options)
    monkeypatch.setattr(conformal._Basis, "of", lambda *_: None)
    cold = conformal_sets(X[:10], y, X[10:], lam, level=0.7, **options)
    for found, expected in zip(warm.sets, cold.sets, strict=True):
        assert found == pytest.approx(expected, rel=1e-7, abs=1e-7)
