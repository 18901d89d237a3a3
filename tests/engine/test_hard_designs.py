"""Nearly singular and heavily tied designs: their events and least norm, not only optimality."""

import pickle
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from homotopy import (
    PrecisionError,
    compute_path,
    cross_validate,
    response_path,
    selective_inference,
    sparse_codes,
)
from homotopy.engine import first_route, solve
from homotopy.estimators import HomotopyLasso
from homotopy.problem.options import Options
from homotopy.problem.prepare import prepare
from tests import hard_cases
from tests.checks import backward_error, event_list
from tests.families import (
    FAMILIES,
    assert_sound,
    graph,
    leaves,
    mirrored_hinges,
    offsets,
    structured,
)
from tests.problems import correlated, degenerate


def assert_as_exact(X, y, **options):
    path, exact = (compute_path(X, y, exact=flag, **options) for flag in (False, True))
    assert event_list(path) == event_list(exact)
    expected = exact.coefs.astype(float)
    assert_array_equal(path.coefs == 0, expected == 0)
    assert_allclose(path.coefs, expected, atol=1e-7 * abs(expected).max())


def attempts(X, y, options):
    features, responses = prepare(X, y, Options(**options))
    route = first_route(features.system, features.goal)
    return solve(route, responses.task, features.goal)[0]


@pytest.mark.parametrize("unit", [60, 1000, 3600, 86400, 1e-3])
@pytest.mark.parametrize("seed", range(4))
def test_the_unit_of_time_stamps_changes_no_event(seed, unit):
    X, y, options = hard_cases.time_stamps(unit, seed)
    path = compute_path(X, y, **options)
    whole = compute_path(hard_cases.time_stamps(1, seed)[0], y, exact=True, **options)
    assert event_list(path) == event_list(whole) and path.verify().ok
    assert_allclose(path.coefs / unit, whole.coefs.astype(float), rtol=1e-5)


@pytest.mark.parametrize("power", [1, 2])
@pytest.mark.parametrize("seed", range(4))
def test_stagewise_on_a_tall_design_ends_at_least_squares(seed, power):
    X = hard_cases.uneven_hinges(seed, power)
    y = X[:, 2] - X[:, 7] + np.random.default_rng(seed).integers(-2, 3, len(X))
    end = compute_path(X, y, method="stagewise").coefs[-1]
    assert_allclose(end, compute_path(X, y, exact=True).coefs[-1].astype(float), atol=1e-7)


def test_stagewise_on_wampler5_ends_at_the_certified_values(load):
    data = load("wampler5")
    path = compute_path(data["X"], data["y"], fit_intercept=True, method="stagewise")
    powers = np.ptp(data["X"], axis=0) > 0
    assert_allclose([path.intercepts[-1], *path.coefs[-1, powers]], 1, rtol=1e-5)


@pytest.mark.parametrize("seed", range(12))
def test_lar_on_hinges_has_the_zeros_of_exact_arithmetic(seed):
    X = hard_cases.uneven_hinges(seed, 1, 17)
    assert_as_exact(X, X[:, 9] - X[:, 13], fit_intercept=True, method="lar")


@pytest.mark.parametrize("method", ["lar", "stagewise"])
def test_coefficients_that_are_free_to_pass_zero_have_exact_zeros_on_degenerate_data(method):
    for seed in range(600, 700):
        assert_as_exact(*degenerate(seed, most=12), method=method)


@pytest.mark.parametrize("seed", range(260, 290))
def test_unpenalised_coefficients_have_exact_zeros(seed):
    rng = np.random.default_rng(seed)
    n, p = rng.integers(3, 14, 2)
    X, y = rng.integers(-1, 2, (n, p)), rng.integers(-2, 3, n)
    assert_as_exact(X, y, penalty_factor={"x1": 0, "x2": 0})


@pytest.mark.parametrize("accurate", [False, True])
@pytest.mark.parametrize("root", [6, 10, 12, 14, 20])
def test_a_dependence_that_holds_to_thirteen_digits_is_read_as_one_in_any_order(root, accurate):
    X, y, _ = hard_cases.comb_in_spikes_and_waves(root, accurate)
    assert_allclose(compute_path(X, y).breakpoints, [3, 0])
    order = np.random.default_rng(0).permutation(X.shape[1])
    solution, permuted = (compute_path(design, y).at(1.5) for design in (X, X[:, order]))
    assert_allclose(permuted.coef, solution.coef[order], atol=1e-9)
    assert not solution.is_unique and not permuted.is_unique


@pytest.mark.parametrize("decimals", range(8, 16))
def test_standardised_data_have_a_whole_path_with_any_number_of_decimals(decimals):
    X, y, _ = hard_cases.standardised_and_saved(decimals, (40, 120))
    path = compute_path(X, y)
    assert path.complete and backward_error(path, X, y) < 1e-10


def test_deconvolution_ends_as_lstsq_does_and_says_so():
    X, y, _ = hard_cases.blurred_spikes(60)
    path = compute_path(X, y)
    assert path.complete and backward_error(path, X, y) < 1e-10
    assert 0 < path.resolved_to < 1e-10 and "run out of digits" in repr(path)
    assert 1e12 < np.linalg.cond(X[:, path.coefs[-1] != 0]) < 1e14
    high, low = (np.linalg.norm(y - X @ np.linalg.lstsq(X, y, cut)[0]) for cut in (1e-11, 1e-15))
    assert low < np.linalg.norm(y - X @ path.coefs[-1]) < high
    saved = pickle.loads(pickle.dumps(HomotopyLasso(0, fit_intercept=False).fit(X, y)))
    assert saved.path_.resolved_to > 0


def test_filip_does_not_run_out_of_digits(load):
    data = load("filip")
    assert compute_path(data["X"], data["y"], fit_intercept=True).resolved_to == 0


def test_lambda_can_be_chosen_for_a_deconvolution():
    X, y, _ = hard_cases.blurred_spikes(60)
    assert 1e-3 < cross_validate(X, y, 3).lam_min < 10
    assert 1e-3 < compute_path(X, y).select("bic", sigma2=0.25).lam < 10


def test_more_digits_are_used_only_from_where_they_are_needed():
    X, y, options = hard_cases.nearly_singular(200)
    result = attempts(X, y, options)
    [attempt] = result.attempts
    assert attempt.reason.name == "ILL_CONDITIONED" and attempt.points > 250
    assert backward_error(compute_path(X, y), X, y) < 1e-13


def test_floats_take_over_again_once_the_basis_is_well_conditioned():
    """Two near copies change places early on, and then the path goes on for long."""
    X, y = correlated(100, 100)
    X[:, 1] = X[:, 0] + 1e-9 * X[:, 1]
    runs = [attempts(X, y + shift * X[:, 0], {"lambda_min": 1e-3}) for shift in range(-9, 10, 3)]
    assert any(attempt.reason.name == "EASED" for run in runs for attempt in run.attempts)
    assert not any(run.failed for run in runs)


@pytest.mark.parametrize(
    ("build", "size"),
    [
        (hard_cases.noiseless_steps, 120),
        (hard_cases.noiseless_trend, 48),
        (hard_cases.many_signs, (8, 90)),
    ],
)
def test_mass_ties_have_the_events_of_exact_arithmetic(build, size):
    X, y, options = build(size)
    assert_as_exact((X * 48).round(), (y * 48).round(), **options)


@pytest.mark.parametrize("seed", range(4 * len(FAMILIES)))
def test_a_structured_design_has_one_sound_path_in_any_order_and_units(seed):
    assert_sound(*structured(seed, 40)[1:])


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("seed", range(8))
def test_the_rounding_of_offsets_is_not_fitted_as_a_residual(seed, standardize):
    X = offsets(50, np.random.default_rng(seed))
    y = X[:, [0, 2, 5, 7]] @ [2, -1, 1, 3]
    path = compute_path(X, y, fit_intercept=True, standardize=standardize)
    clean = compute_path(X - X[0], y - y[0], fit_intercept=True, standardize=standardize)
    assert path.verify().ok and path.breakpoints[-2] > 1e-6
    assert_allclose(path.predict(X, 0) - y[0], clean.predict(X - X[0], 0), atol=1e-5)


@pytest.mark.parametrize("method", ["lasso", "lar", "stagewise"])
@pytest.mark.parametrize(("rows", "offset"), [(100, 1e6), (2000, 1e6), (20000, 1e7)])
def test_an_offset_hides_no_effect_that_its_rounding_leaves_visible(rows, offset, method):
    """The last variable's correlation is three times what two roundings of each entry could do."""
    rng = np.random.default_rng(rows)
    X = rng.integers(-1, 2, (rows, 4)) * 1.0
    centred, faint = X - X.mean(axis=0), 20 * 2.0**-52 * offset
    noise = rng.normal(size=rows)
    noise -= centred @ np.linalg.lstsq(centred, noise, rcond=None)[0]
    coefs = np.array([2, -1, 1, faint])
    path = compute_path(X + offset, X @ coefs + noise, fit_intercept=True, method=method)
    assert_allclose(path.coef(0), coefs, rtol=0.01)
    assert path.verify().ok


@pytest.mark.parametrize("seed", [2335, 3039])
def test_a_path_ended_on_its_last_basis_bends_at_every_breakpoint(seed):
    _, X, y, options = structured(seed, 50)
    assert compute_path(X, y, **options).verify().ok


@pytest.mark.parametrize("seed", [41, 197])
def test_stagewise_shares_a_step_with_a_mean_of_two_powers(seed):
    rng = np.random.default_rng(seed)
    powers = np.vander(np.linspace(0, 1, 30), rng.integers(5, 12))
    X = np.column_stack([powers, (powers[:, 0] + powers[:, 2]) / 2, powers[:, 3]])
    path = compute_path(X, rng.normal(size=30), method="stagewise", fit_intercept=True)
    assert path.verify().ok and not path.resolved_to


@pytest.mark.parametrize("method", ["lasso", "lar"])
@pytest.mark.parametrize("seed", range(8))
def test_time_stamps_in_minutes_share_their_weight_with_a_duration(seed, method):
    """With these factors the end of a call costs as much as its start and its length together."""
    seconds, y, options = hard_cases.time_stamps(1, seed, 50)
    y, options = y + seconds[:, 1] % 10**4, {**options, "penalty_factor": [1, 2, 1, 1]}
    path = compute_path(seconds / 60, y, method=method, **options)
    whole = compute_path(seconds, y, method=method, exact=True, **options)
    assert_allclose(path.coef(0) / 60, whole.coef(0).astype(float), rtol=1e-5)
    assert path.verify().ok


@pytest.mark.parametrize("method", ["lasso", "lar", "stagewise"])
@pytest.mark.parametrize("rows", [50, 300])
@pytest.mark.parametrize("seed", range(4))
def test_the_middle_of_a_call_ties_with_its_two_ends_in_any_unit(seed, rows, method):
    rng = np.random.default_rng(seed)
    began, half = 1_700_000_000 + rng.integers(600, size=rows), rng.integers(1, 100, size=rows)
    X = np.column_stack([began, began + 2 * half, began + half, rng.integers(-99, 99, rows)])
    y = began - began.min() + half + X[:, 3] + rng.integers(-50, 50, rows)
    path = compute_path(X / 3600, y, fit_intercept=True, method=method)
    whole = compute_path(X, y, fit_intercept=True, method=method, exact=True)
    assert event_list(path) == event_list(whole)
    assert_allclose(path.coefs / 3600, whole.coefs.astype(float), rtol=1e-5)


@pytest.mark.parametrize("ridge", [1e-14, 1e-18, 1e-22])
@pytest.mark.parametrize("seed", range(4))
def test_a_ridge_below_the_rounding_of_y_still_has_its_breakpoints(seed, ridge):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(-5, 6, (5, 11)), rng.integers(-9, 10, 5)
    path, exact = (compute_path(X, y, ridge=r) for r in (ridge, Fraction(ridge)))
    assert_allclose(path.breakpoints, exact.breakpoints.astype(float), rtol=1e-6)
    assert_allclose(path.coefs[-1], np.linalg.pinv(X) @ y, atol=1e-9)


@pytest.mark.parametrize("scale", [10**3, 10**5, 10**6])
@pytest.mark.parametrize("seed", range(4))
def test_the_difference_of_nearly_equal_columns_has_its_exact_events(seed, scale):
    """Its regression on them is long, so its errors are far larger than the other columns'."""
    rng = np.random.default_rng(seed)
    small = rng.integers(-3, 4, (300, 18))
    large = small + scale * rng.integers(-3, 4, (300, 1))
    X = np.c_[large, large[:, :4] - large[:, 4:8]]
    y, factors = small[:, :9].sum(axis=1) + rng.integers(-2, 3, 300), [1] * 18 + [2, 2, 3, 1]
    path, exact = (compute_path(X, y, penalty_factor=factors, exact=e) for e in (False, True))
    assert_allclose(path.breakpoints, exact.breakpoints.astype(float), rtol=1e-5)
    assert [event.variables for event in path.events] == [e.variables for e in exact.events]


def test_stagewise_on_uncentred_float32_time_stamps_ends_at_least_squares():
    """Start and end tie at the top to rounding error, which leaves one just past its bound."""
    _, X, y, options = structured(21119, 50)
    path, norms = compute_path(X, y, **options), np.linalg.norm(X, axis=0)
    assert_allclose(path.coefs[-1], np.linalg.lstsq(X / norms, y)[0] / norms, atol=1e-5)


def test_a_steep_segment_leaves_no_error_in_the_points_after_it():
    _, X, y, options = structured(30018, 100)  # cubic hinges
    assert compute_path(X, y, **options).verify().ok


@pytest.mark.parametrize(("seed", "rows"), [(40499, 20), (40803, 40), (40307, 20), (42082, 20)])
def test_stagewise_fits_the_rounding_of_stored_splines_to_the_end(seed, rows):
    _, X, y, options = structured(seed, rows)
    path = compute_path(X, y, **options | {"method": "stagewise"})
    assert path.resolved_to == 0 and path.verify().ok


def test_a_tall_path_that_outgrew_its_working_set_is_extended_with_the_same_gram_matrix():
    X, y = correlated(1500, 450)
    whole = compute_path(X, y)
    stopped = compute_path(X, y, lambda_min=whole.breakpoints[300])
    further = stopped.extend(lambda_min=whole.breakpoints[400])
    assert further._rest.route.gram is stopped._rest.route.successor.gram
    assert_allclose(further.extend().breakpoints, whole.breakpoints, rtol=1e-9)


NEAR_THE_DIGITS = {
    "nearly parallel time stamps do not tie": (20079, 50),
    "nor does one ride along with the other in stagewise": (20415, 50),
    "a tie on a steep segment leaves no visible gap": (30015, 100),
    "a join that is all but dependent is refined first": (100339, 50),
    "a coefficient that has just joined is not rounded to zero": (21327, 50),
    "a dependent column has no event where the data count as exact": (109487, 50),
    "lar ends on its last basis once y is fitted": (102116, 50),
    "refinement hides no drift among copies under a faint ridge": (203419, 50),
    "stagewise takes steps too short to change a float": (111106, 50),
    "a singular value at the noise takes no constraint from verify": (100793, 50),
    "a ridge's pull on a duration is less than time stamps could explain": (7002191, 50),
}


@pytest.mark.parametrize("case", NEAR_THE_DIGITS.values(), ids=NEAR_THE_DIGITS.keys())
def test_a_path_near_the_limit_of_its_digits_is_sound(case):
    assert_sound(*structured(*case)[1:])


def test_a_variable_that_the_last_basis_leaves_out_keeps_its_earlier_events():
    _, X, y, options = structured(143, 50, mirrored_hinges)
    path = compute_path(X, y, **options)
    early = compute_path(X, y, lambda_min=0.1, **options).breakpoints[:-1]
    assert_allclose(path.breakpoints[: len(early)], early, rtol=1e-6)
    assert path.verify().ok


@pytest.mark.parametrize("seed", [504, 1499])
def test_a_second_stage_that_gives_out_leaves_a_whole_optimal_path_that_says_so(seed):
    _, X, y, options = structured(seed, 50, mirrored_hinges)
    path = compute_path(X, y, **options)
    assert attempts(X, y, options).fallback and path.complete and path.verify().ok
    assert 0 < path.uncertain_below < 1e-6 and "may have" in str(path)


def test_bases_that_are_hard_and_easy_by_turns_stay_in_the_finer_arithmetic():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(150, 400)), rng.normal(size=150)
    result = attempts(((X - X.mean(axis=0)) / X.std(axis=0)).round(8), y, {})
    assert [attempt.reason.name for attempt in result.attempts] == ["ILL_CONDITIONED"]


@pytest.mark.parametrize(("seed", "digits"), [(0, 6), (2, 7), (3, 7), (1, "float32")])
def test_no_column_rides_by_chance_on_a_basis_that_fits_the_rounding(seed, digits):
    X, y, options = hard_cases.standardised_and_saved(digits, (200, 400), seed)
    result = attempts(X, y, options)
    assert [attempt.reason.name for attempt in result.attempts] == ["ILL_CONDITIONED"]
    assert not result.knots.null_vectors
    assert backward_error(compute_path(X, y), X, y) < 1e-11


def test_leaves_on_steep_segments_keep_their_order_near_the_limit_of_the_digits():
    rng = np.random.default_rng(2)
    X = rng.normal(size=(200, 400))
    y = X[:, :10].sum(axis=1) + rng.normal(size=200)
    result = attempts(((X - X.mean(axis=0)) / X.std(axis=0)).round(10), y, {})
    assert len(result.attempts) == 1 and not result.knots.resolved_to


def test_a_result_that_cannot_state_such_a_doubt_is_refused():
    _, X, y, _ = structured(648, 50, mirrored_hinges)
    with pytest.raises(PrecisionError):
        sparse_codes(X, y[:, None], 1e-13)
    with pytest.raises(PrecisionError):
        response_path(X, y, y[::-1], 1e-13)
    with pytest.raises(PrecisionError):
        selective_inference(X, y, 1e-13, sigma=1, condition="signs", fit_intercept=False)


@pytest.mark.parametrize("gap", [0, 2**-28, -(2**-28)])
@pytest.mark.parametrize("seed", range(6))
def test_a_mean_ties_with_its_parts_just_if_the_penalties_add_up(seed, gap):
    rng = np.random.default_rng(seed)
    X = rng.integers(-9, 10, (40, 20)) * 2.0
    X = np.c_[X, (X[:, :6] + X[:, 6:12]) / 2]
    factors = [Fraction(1)] * 20 + [1 + Fraction(gap)] * 6
    assert_as_exact(X, X[:, :12].sum(axis=1) + rng.integers(-9, 10, 40), penalty_factor=factors)


@pytest.mark.parametrize(("family", "rows"), [(leaves, 300), (graph, 400)])
def test_a_few_moves_among_hundreds_of_variables_get_the_least_norm(family, rows):
    rng = np.random.default_rng(0)
    X = family(rows, rng)
    y = X[:, :4].sum(axis=1) + rng.normal(size=rows)
    assert compute_path(X, y, standardize=family is graph).verify().ok


@pytest.mark.parametrize("seed", [103647, 200143, 201919, 204543, 910511, 922943, 1010479, 1046351])
def test_a_duration_whose_penalty_adds_up_ties_with_its_time_stamps(seed):
    """With no intercept, the same stamps in whole seconds are exact, and give the same path."""
    _, X, y, options = structured(seed, 50, offsets)
    assert_sound(X, y, options)
    if "fit_intercept" not in options:
        path, exact = (
            compute_path(X * 60, y, **options),
            compute_path((X * 60).round(), y, exact=True, **options),
        )
        expected = exact.coef(20).astype(float)
        assert_allclose(path.coef(20), expected, atol=1e-6 * abs(expected).max())


@pytest.mark.parametrize("power", [20, 30, 34])
def test_a_positive_variable_does_not_tie_at_its_lower_bound(power):
    X = np.array([[1024, 0, -1024 * 2**power], [0, 1, 2**power - 1], [0, 0, 0]])
    solution = compute_path(X, [1 / 1024, 0.01, 0.3], positive=True).at(0.005)
    assert_allclose(solution.coef, [0.995 / 1024**2, 0.005, 0])
    assert solution.is_unique
