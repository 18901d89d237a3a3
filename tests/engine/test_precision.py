"""Invariances, and problems at the edge of float64."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from homotopy import PrecisionError, compute_path, textbook
from homotopy.engine.driver import choice, tuning
from homotopy.engine.knots import Knots, Point
from homotopy.engine.least_norm.following import UnresolvedError
from homotopy.engine.least_norm.shortest import require_same_fit
from homotopy.problem.options import Options
from homotopy.problem.prepare import prepare
from tests.checks import assert_matches_oracle, assert_same_path, backward_error, event_list
from tests.oracle import Oracle
from tests.problems import correlated, degenerate, far_scales, near_columns

seeds = st.integers(0, 10**6)
factors = st.floats(-60, 60).map(lambda exponent: 10.0**exponent)


@given(seeds, st.booleans())
def test_permuting_columns_permutes_the_path(seed, standardize):
    X, y = degenerate(seed, most=12)
    order = np.random.default_rng(seed).permutation(len(X[0]))
    path = compute_path(X, y, standardize=standardize)
    permuted = compute_path(np.array(X)[:, order], y, standardize=standardize)
    assert_allclose(permuted.breakpoints, path.breakpoints, rtol=1e-9)
    assert_allclose(permuted.coefs, path.coefs[:, order], rtol=1e-9)
    relabelled = [[i, kind, sorted(order[listed])] for i, kind, listed in event_list(permuted)]
    assert relabelled == event_list(path)


@given(seeds, factors, factors, st.booleans())
def test_scaling_x_or_y_changes_no_event(seed, x_factor, y_factor, fit_intercept):
    X, y = map(np.array, degenerate(seed, most=12))
    path = compute_path(X, y, fit_intercept=fit_intercept)
    scaled = compute_path(X * x_factor, y * y_factor, fit_intercept=fit_intercept)
    assert event_list(scaled) == event_list(path)
    assert_allclose(scaled.breakpoints, path.breakpoints * x_factor * y_factor, rtol=1e-9)
    assert_allclose(scaled.coefs, path.coefs * (y_factor / x_factor), rtol=1e-9)


@pytest.mark.parametrize("gap", [1e-5, 1e-7, 1e-9, 1e-11])
@pytest.mark.parametrize("seed", range(8))
def test_nearly_equal_columns_get_their_true_path(seed, gap):
    X, y = near_columns(seed, gap)
    assert_matches_oracle(compute_path(X, y), Oracle.of(X, y, binary=True))


@pytest.mark.parametrize("seed", range(20))
def test_scales_far_apart_get_their_true_path(seed):
    X, y = far_scales(seed)
    assert_matches_oracle(compute_path(X, y), Oracle.of(X, y, binary=True))


def test_a_tie_to_rounding_error_is_a_tie():
    path = compute_path(np.eye(2), [0.1 + 0.2, 0.3])
    assert event_list(path) == [[0, "tie", [0, 1]], [0, "join", [0, 1]]]


@pytest.mark.parametrize("rows", [12, 3000])
@pytest.mark.parametrize("stretch", [2e-14, -2e-14, 1e-9, -1e-9])
def test_copies_share_just_if_their_lengths_agree_to_the_error_of_a_sum(rows, stretch):
    X, y = correlated(rows, 5)
    plain = compute_path(X, y)
    path = compute_path(np.column_stack([X, -X[:, 0] * (1 + stretch)]), y)
    share = 0.5 if abs(stretch) < 1e-12 else float(stretch > 0)
    assert_allclose(path.breakpoints, plain.breakpoints, rtol=1e-6)
    assert_allclose(path.coefs[:, [0, 5]], np.outer(plain.coefs[:, 0], [1 - share, -share]), 1e-6)


HINGES = np.maximum(np.arange(100.0)[:, None] - np.arange(99), 0)


def assert_exact_events(X, y, **options):
    exact = compute_path(X.astype(int), y.astype(int), exact=True, **options)
    assert event_list(compute_path(X, y, **options)) == event_list(exact)


@pytest.mark.parametrize("seed", [6, 17, 27, 45])
def test_an_ill_conditioned_basis_splits_no_tie_of_the_least_norm(seed):
    rng = np.random.default_rng(seed)
    assert_exact_events(HINGES, rng.integers(-3, 4, 100), sample_weight=rng.integers(0, 3, 100))


@pytest.mark.parametrize("seed", range(6))
def test_lar_coefficients_of_an_ill_conditioned_basis_rest_at_zero(seed):
    rng = np.random.default_rng(seed)
    y = HINGES[:, rng.choice(99, 5)].sum(axis=1) + rng.integers(-2, 3, 100)
    assert_exact_events(HINGES, y, method="lar")


@pytest.mark.parametrize("seed", [29, 33, 588, 605, 624, 645])
def test_unpenalised_coefficients_that_vanish_leave_no_noise_for_the_least_norm(seed):
    rng = np.random.default_rng(seed)
    X, factors = 1.0 * (rng.random((25, 100)) < 0.15), rng.choice([0, 1, 2], 100, p=[0.1, 0.6, 0.3])
    X[:, 50:] = X[:, :50] + np.roll(X[:, :50], 1, axis=1)
    assert_exact_events(X, X[:, rng.choice(100, 4)].sum(axis=1), penalty_factor=factors)


def test_a_tiny_response_beside_a_large_one_is_not_noise():
    assert compute_path(np.eye(2), [1, 1e-20]).breakpoints.tolist() == [1, 1e-20, 0]


def test_one_quantity_in_two_units_is_one_column_under_an_intercept():
    X, y = correlated(30, 4)
    X[:, 1] = (X[:, 0] * 1.8 + 32) + 459.67
    path = compute_path(X, y, fit_intercept=True, standardize=True)
    assert_allclose(path.coefs[:, 0], path.coefs[:, 1] * 1.8, rtol=1e-10)


def test_shifting_columns_far_changes_only_the_intercept():
    X, y = correlated(20, 60)
    X = np.round(X * 64) / 64
    shifted = compute_path(X + 2.0**30, y, fit_intercept=True)
    assert_same_path(shifted, compute_path(X, y, fit_intercept=True))


@pytest.mark.parametrize(("n", "p"), [(400, 120), (60, 400)])
def test_a_large_nearly_dependent_problem_goes_on_in_double_double(n, p):
    X, y = correlated(n, p)
    # All columns lie within 1e-9 of a subspace, so the end of the path needs their differences.
    basis = np.linalg.qr(X)[0][:, : min(n, p) - 3]
    X = basis @ (basis.T @ X) + 1e-9 * np.random.default_rng(1).normal(size=X.shape)
    path = compute_path(X, y)
    assert backward_error(path, X, y) < 1e-13
    assert np.count_nonzero(path.coefs[-1]) == min(n, p)
    assert_allclose(X @ path.coefs[-1], X @ np.linalg.lstsq(X, y, rcond=1e-14)[0], atol=1e-3)


def test_precision_that_is_unaffordable_is_an_error_with_the_sound_part(monkeypatch):
    X, y = correlated(300, 200)
    X[:, 150] = X[:, 151] + 1e-10 * X[::-1, 0]
    monkeypatch.setattr(tuning, "DOUBLE_DOUBLE_WORK", 0)
    with pytest.raises(PrecisionError, match=r"below lambda = .*x15[12]") as caught:
        compute_path(X, y)
    part = caught.value.path
    assert len(part.breakpoints) > 100
    assert not part.complete
    assert backward_error(part, X, y) < 1e-13


@pytest.mark.parametrize(
    "problem",
    [
        near_columns(77, 1e-7),
        (
            [
                [-0.5, -0.5, -1.25, 0.5, 1],
                [0.5, 0.5 + 2**-29, 0.75, 0.5, 0],
                [1.5, 1.5 + 2**-29, 1.25, -1, 2],
                [-0.5, -0.5, -0.75, -0.5, 0],
            ],
            [0, 0, 3, 1],
        ),
    ],
)
def test_nearly_equal_columns_do_not_disturb_the_dependent_ones(problem):
    path = compute_path(*problem)
    assert_matches_oracle(path, Oracle.of(*problem, binary=True))
    assert path.verify().ok


def test_the_worst_case_in_floats_has_every_breakpoint_or_is_refused():
    X, y = np.ones((1, 1)), np.ones(1)
    for p in range(1, 10):
        path = compute_path(X, y)
        assert len(path.breakpoints) == (3**p + 1) // 2
        a = path.breakpoints[-2] / (2 * y @ y + 1) / 2
        X, y = np.block([[X, 2 * a * y[:, None]], [np.zeros((1, p)), a]]), np.append(y, 1)
    with pytest.raises(PrecisionError) as caught:
        compute_path(X, y)
    assert caught.value.path.verify().ok


@pytest.mark.parametrize("seed", range(12))
def test_time_stamps_with_their_sums_and_multiples_get_an_optimal_path(seed):
    rng = np.random.default_rng(seed)
    start, length = 1.7e9 + rng.integers(0, 10**5, 30), rng.integers(1, 100, 30)
    X = np.column_stack([start, start + length, length, 1000 * start, rng.integers(0, 2, (30, 4))])
    y, fit_intercept = length / 20 + rng.normal(size=30), seed % 3 == 0
    assert (
        backward_error(compute_path(X, y, fit_intercept=fit_intercept), X, y, fit_intercept) < 1e-10
    )


@pytest.mark.parametrize("seed", [3, 8])
def test_weights_do_not_make_dependent_columns_independent(seed):
    rng = np.random.default_rng(seed)
    age, year = rng.integers(20, 60, 30), rng.integers(1990, 2020, 30)
    born, groups = year - age, [np.eye(4)[age // 10 - 2], np.eye(3)[year // 10 - 199]]
    products = [age * age, year * year, born * born, age * year, age * born]
    X = np.column_stack([age, year, born, *products, np.ones(30), *groups])
    y, weights = rng.integers(2, size=30), rng.integers(1, 4, 30)
    repeated = compute_path(np.repeat(X, weights, 0), np.repeat(y, weights))
    path = compute_path(X, y, sample_weight=weights)
    assert_allclose(
        path.coef(repeated.breakpoints), repeated.coefs, atol=1e-4 * abs(repeated.coefs).max()
    )
    assert_allclose(path.coefs[-1], repeated.coefs[-1], rtol=1e-5)


def test_unpenalised_time_stamps_may_depend_on_each_other():
    rng = np.random.default_rng(0)
    start, length = 1.7e9 + rng.integers(0, 10**5, 50), rng.integers(1, 100, 50)
    X, y = np.column_stack([start, start + length, length]), rng.normal(size=50)
    path = compute_path(X, y, standardize=True, penalty_factor=[0, 0, 0])
    exact = np.linalg.lstsq(X[:, ::2] / [1e9, 1], y)[0] / [1e9, 1]
    assert_allclose(X @ path.coefs[0], X[:, ::2] @ exact, atol=1e-12)


def test_the_worst_case_beyond_floats_is_refused_without_a_slower_arithmetic(monkeypatch):
    monkeypatch.setattr(choice, "Decimals", None)
    X, y = textbook.worst_case(11)
    with pytest.raises(PrecisionError) as caught:
        compute_path(np.array(X, float), np.array(y, float))
    assert 29_000 < len(caught.value.path.breakpoints) <= (3**10 + 1) // 2


@pytest.mark.parametrize("seed", range(3))
def test_small_lar_coefficients_of_an_ill_conditioned_basis_are_not_cleared(seed):
    t, rng = np.arange(200), np.random.default_rng(seed)
    X = np.maximum(t[:, None] - t[:-1], 0.0)
    y, weights = X[:, rng.choice(199, 5)] @ [1, -1, 2, 1, -2], rng.integers(1, 4, 200)
    assert compute_path(X, y, sample_weight=weights, ridge=1e-3, method="lar").verify().ok


def test_a_move_of_the_fit_is_noticed_where_the_projection_hides_most_of_it():
    system = prepare(*correlated(30, 200), Options())[0].system
    prints = abs(system.columns.fingerprints())
    faint, clear = np.argmin(abs(prints / prints.max() - 0.02)), prints.argmax()
    points = [Point(lam, np.array([faint, clear]), np.ones(2), np.ones(2)) for lam in (1.0, 0.0)]
    before = Knots.of(points)
    require_same_fit(before, before._replace(coefs=before.coefs + 1e-12), system)
    with pytest.raises(UnresolvedError):
        require_same_fit(before, before._replace(coefs=np.array([1, 1, 1 + 1e-9, 1])), system)


@pytest.mark.parametrize("seed", range(10))
def test_stagewise_never_turns_back_among_time_stamps(seed):
    rng = np.random.default_rng(seed)
    start, length = 1.7e9 + rng.integers(0, 3 * 10**6, 50), rng.integers(600, size=50)
    X = np.column_stack([start, start + length, length, rng.normal(size=(50, 3))])
    y = X @ rng.integers(-1, 3, 6)
    assert compute_path(X, y, standardize=True, method="stagewise").verify().ok


@pytest.mark.parametrize("gap", [1e-9, 1e-10, 1e-11])
@pytest.mark.parametrize("seed", range(3))
def test_stagewise_tells_nearly_equal_columns_apart(seed, gap):
    X, y = correlated(30, 40, seed)
    X[:, 1:8:2] = X[:, 0:8:2] + gap * X[::-1, 0:8:2]
    assert compute_path(X, y, method="stagewise").verify().ok
