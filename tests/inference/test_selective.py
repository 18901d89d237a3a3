"""`selective_inference` and `estimate_sigma`."""

import pickle
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats

from benchmarks import published
from homotopy import Gram, compute_path, estimate_sigma, selective_inference
from homotopy.estimators import HomotopyLassoIC
from tests.inference.designs import problem, whitened

CONDITIONS = pytest.mark.parametrize("condition", ["support", "signs"])


def table(result):
    return np.column_stack([result.estimates, result.std_errors, result.p_values, result.intervals])


def check_regions(seed, condition):
    """Refit just inside and outside each end, and far away."""
    X, y, lam, options = problem(seed)
    result = selective_inference(X, y, lam, sigma=1, condition=condition, **options)
    penalised = np.broadcast_to(options.get("penalty_factor", 1), X.shape[1]) != 0

    def choice(response):
        signs = np.sign(compute_path(X, response, lambda_min=lam, **options).coef(lam)) * penalised
        return (signs if condition == "signs" else abs(signs)).tolist()

    centred, weights = whitened(X, options)
    chosen, observed = centred[:, result.variables], choice(y)
    assert_array_equal(result.variables, np.flatnonzero(np.array(observed, bool) | ~penalised))
    gram = chosen.T * weights @ chosen
    inverse = np.linalg.pinv(gram, 1e-11)
    known = np.isclose((inverse @ gram).diagonal(), 1)
    assert_array_equal(np.isfinite(result.p_values), known)
    assert_allclose(result.estimates[known], (inverse @ (chosen.T * weights @ y))[known], 1e-7)
    assert_allclose(result.std_errors[known] ** 2, inverse.diagonal()[known], 1e-7)
    for j in np.flatnonzero(known)[:4]:
        region, direction = result.regions[j], chosen @ inverse[j] / inverse[j, j]
        ends = region[np.isfinite(region)]
        for value in [*ends * (1 - 1e-7), *ends * (1 + 1e-7), -1e4, -3, -0.3, 0.3, 3, 1e4]:
            inside = ((region[:, 0] < value) & (value < region[:, 1])).any()
            assert (choice(y + (value - result.estimates[j]) * direction) == observed) == inside


@CONDITIONS
@pytest.mark.parametrize("seed", range(30))
def test_a_region_is_where_refits_make_the_same_selection(seed, condition):
    check_regions(seed, condition)


@pytest.mark.parametrize("shape", [(40, 12), (25, 70)])
def test_results_are_those_of_the_published_methods(shape):
    rng = np.random.default_rng(1)
    X = rng.normal(size=shape) + rng.normal(size=(shape[0], 1))
    X, y = X - X.mean(axis=0), X[:, 0] - X[:, 1] + rng.normal(size=shape[0])
    coef = compute_path(X, y).coef(3)
    for condition, method in ("support", published.given_support), ("signs", published.given_signs):
        result = selective_inference(X, y, 3, sigma=1.2, condition=condition)
        assert_allclose(table(result)[:, 2:], method(X, y, 3, coef, 1.2), 1e-6)


@pytest.mark.parametrize("lam", [4, "cv"])
def test_frames_sparse_matrices_offsets_and_units_change_nothing(lam):
    X, y, *_ = problem(4)
    expected = table(selective_inference(X, y, lam))
    frame = pd.DataFrame(X).add_prefix("v")
    for given in (frame, pd.Series(y)), (sparse.csr_array(X), y), (X + 1e4, y - 1e4):
        assert_allclose(table(selective_inference(*given, lam)), expected, 1e-7)
    scaled = selective_inference(X * 1e-30, y * 1e20, lam if lam == "cv" else lam * 1e-10)
    assert_allclose(table(scaled) / [1e50, 1e50, 1, 1e50, 1e50], expected, 1e-7)


@CONDITIONS
@pytest.mark.parametrize("seed", range(5))
def test_a_gram_serves_for_the_rows_and_a_weight_for_repeats(seed, condition):
    X, y, *_ = problem(seed)
    weights, given = np.arange(len(y)) % 3, {"lam": 5, "sigma": 1, "condition": condition}
    expected = table(selective_inference(X, y, sample_weight=weights, **given))
    X, y = np.repeat(X, weights, axis=0), np.repeat(y, weights)
    assert_allclose(table(selective_inference(X, y, **given)), expected, 1e-7)
    X = X - X.mean(axis=0)
    found = selective_inference(Gram(X.T @ X, X.T @ y), fit_intercept=False, **given)
    assert_allclose(table(found), expected, 1e-7)


def test_selected_copies_get_a_reason_and_leave_the_other_tests_as_they_were():
    X, y, *_ = problem(0)
    plain, copied = (selective_inference(A, y, 4) for A in (X, np.column_stack([X, X[:, 0]])))
    assert copied.variables == (*plain.variables, 8) and plain.variables[0] == 0
    assert_allclose(table(copied)[1:-1], table(plain)[1:], 1e-8)
    assert np.isnan(table(copied)[[0, -1]]).all() and not any(copied.reasons[1:-1])
    assert "No test for x1, x9: a combination" in repr(copied)


def test_an_estimate_on_the_edge_of_its_region_gets_no_p_value_of_zero():
    X, y, *_ = problem(0)
    lam = compute_path(X, y, fit_intercept=True, ridge=5).breakpoints[2]
    result = selective_inference(X, y, lam, ridge=5)
    assert np.isnan(result.p_values).all() and "at a breakpoint" in result.reasons[0]


def test_an_empty_selection_is_an_empty_table():
    result = selective_inference(*problem(0)[:2], 1e9)
    assert (result.variables, result.intervals.shape, len(result.to_frame())) == ((), (0, 2), 0)
    assert "selects nothing" in repr(result) and not result.plot().get_yticklabels()


@CONDITIONS
def test_a_gram_can_have_an_empty_selection(condition):
    given = {"lam": 5, "sigma": 1, "fit_intercept": False, "condition": condition}
    assert selective_inference(Gram([[1.0]], [1.0]), **given).intervals.shape == (0, 2)


def test_with_nothing_to_select_the_intervals_are_those_of_least_squares():
    X, y, *_ = problem(0)
    result = selective_inference(X, y, 1, penalty_factor=[0] * 8)
    coefs, [squares], *_ = np.linalg.lstsq(np.column_stack([X, np.ones(30)]), y)
    assert result.sigma**2 == pytest.approx(squares / 21)
    assert_allclose(result.p_values, 2 * stats.norm.sf(abs(coefs[:8]) / result.std_errors))
    assert_allclose(result.intervals, result.naive_intervals)


def test_cross_validation_is_seeded_and_doubles_the_variance():
    X, y, *_ = problem(0)
    one, same, other = (selective_inference(X, y, "cv", seed=seed) for seed in (1, 1, 2))
    assert_array_equal(table(one), table(same))
    assert one.lam != other.lam
    assert_allclose(np.diff(one.intervals), 2**0.5 * np.diff(one.naive_intervals))


def test_the_printed_result_says_where_sigma_came_from_and_survives_pickling():
    X, y, *_ = problem(0)
    given, estimated = (selective_inference(X, y, Fraction(4), sigma=s) for s in (2, None))
    assert "sigma = 2 (as given" in " ".join(repr(given).split())
    assert "estimated by least squares" in " ".join(repr(estimated).split())
    assert repr(pickle.loads(pickle.dumps(given))) == repr(given)
    assert not (given.p_values.flags.writeable or given.regions[0].flags.writeable)


def test_names_stay_text_in_tables_and_plots():
    X, y, *_ = problem(0)
    result = selective_inference(X, y, 4, names=["<b>$\\x$", *"abcdefg"])
    assert "&lt;b&gt;" in result._repr_html_()
    ax = result.plot()
    ax.figure.canvas.draw()
    assert_allclose(
        [line[:, 0] for line in ax.collections[1].get_segments()], result.naive_intervals
    )


def test_wide_data_are_pointed_to_the_scaled_lasso_estimate():
    X, y, *_ = problem(1)
    with pytest.raises(ValueError, match=r"sigma=estimate_sigma\(X, y\)"):
        selective_inference(X, y, 4)
    assert estimate_sigma(X, y) ** 2 == pytest.approx(HomotopyLassoIC().fit(X, y).noise_variance_)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"lam": 0}, "lam must be positive"),
        ({"lam": "aic"}, 'positive number or "cv"'),
        ({"lam": np.nan}, "lam is NaN"),
        ({"sigma": -1}, "sigma must not be negative"),
        ({"level": 95}, "level must lie strictly between"),
        ({"condition": "model"}, "condition must be"),
        ({"method": "lar"}, "takes no method"),
        ({"max_active": 3}, "takes no max_active"),
        ({"exact": True}, "floating point"),
        ({"lam": "cv", "seed": -1}, "seed must be at least 0"),
    ],
)
def test_a_bad_argument_is_named(given, message):
    with pytest.raises((TypeError, ValueError), match=message):
        selective_inference(*problem(0)[:2], **{"lam": 1} | given)


@pytest.mark.parametrize("sigma", [1e-60, 1e-160])
def test_a_score_whose_square_overflows_has_the_p_value_zero(sigma):
    result = selective_inference([[1], [-1], [0]], [3, -3, 0], lam=4, sigma=sigma)
    assert result.p_values.tolist() == [0]
    assert result.intervals.tolist() == [[*result.estimates] * 2]
