"""`entry_tests`."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from benchmarks import published
from homotopy import Gram, compute_path, entry_tests
from tests.inference.designs import problem, whitened


@pytest.mark.parametrize("seed", [0, 1, 5, 6])
def test_p_values_are_those_of_the_explicit_polyhedron(seed):
    X, y, *_ = problem(seed)
    expected = published.entry_p_values(X - X.mean(axis=0), y, 1.5, 8)
    assert_allclose(entry_tests(X, y, sigma=1.5, steps=8).p_values, expected, 1e-6)


def check_by_bisection(seed):
    """Find by refits how far y can move without changing the event of a step."""
    X, y, _, options = problem(seed, n=16)
    options.pop("positive", None)
    tests = entry_tests(X, y, sigma=2, steps=3, **options)
    centred, weights = whitened(X, options)
    factors = np.broadcast_to(options.get("penalty_factor", 1), X.shape[1])
    entered = [*np.flatnonzero(factors == 0), *tests.variables]
    count = np.count_nonzero(tests.steps < 3) + np.count_nonzero(factors == 0)
    earlier, column = centred[:, entered[:count]], centred[:, entered[count]]
    unit = (
        column
        - earlier @ np.linalg.lstsq(earlier.T * weights @ earlier, earlier.T * weights @ column)[0]
    )
    unit /= np.sqrt(unit * weights @ unit)

    def event(t):
        moved = y + t * unit
        path = compute_path(X, moved, method="lar", max_active=8, **options)
        found = []
        for step, segment in enumerate(path.segments[:3]):
            inside = path.coef(path.breakpoints[step : step + 2].mean())
            # The signs of the correlations: the others' as if this segment went on to 0.
            now, last = (
                centred.T * weights @ (moved - centred @ b) for b in (inside, segment.coef(0))
            )
            signs = np.sign(np.where(inside == 0, last.round(11) * (step < 2), now))
            found.append([*(inside != 0), *signs[np.isfinite(factors) & (factors > 0)]])
        return found

    observed, ends = event(0), []
    for outside in (-1e3, 1e3):
        inside = 0
        for _ in range(36):
            middle = (inside + outside) / 2
            inside, outside = (middle, outside) if event(middle) == observed else (inside, middle)
        ends.append(inside)
    score = unit * weights @ y
    tail = published.upper_tail(score / 2, [(score + np.array(ends)) / 2])
    certificate = compute_path(X, y, method="lar", **options).at(tests.lams[-1]).certificate
    expected = tail if certificate[entered[count]] > 0 else 1 - tail
    assert tests.p_values[tests.steps == 3] == pytest.approx(expected, rel=1e-4, abs=1e-9)


@pytest.mark.parametrize("seed", range(10))
def test_with_any_options_a_p_value_is_the_tail_of_the_event_that_refits_find(seed):
    check_by_bisection(seed)


def test_copies_share_a_step_and_change_no_test():
    X, y, *_ = problem(0)
    plain = entry_tests(X, y, steps=5)
    copied = entry_tests(np.hstack([X, -X, X]), y, steps=5)
    assert_array_equal(copied.steps, np.repeat(plain.steps, 3))
    assert_allclose(copied.p_values, np.repeat(plain.p_values, 3), 1e-8)
    assert copied.forward_stop(0.3) == 3 * plain.forward_stop(0.3) > 0


@pytest.mark.parametrize("seed", range(5))
def test_every_form_of_the_data_gives_the_same_tests(seed):
    X, y, *_ = problem(seed)
    expected, centred = entry_tests(X, y, sigma=1), X - X.mean(axis=0)
    assert np.isfinite(expected.p_values).all()
    assert expected.steps[-1] == np.linalg.matrix_rank(centred)
    for tests in (
        entry_tests(pd.DataFrame(X), pd.Series(y), sigma=1),
        entry_tests(sparse.csc_array(X), y, sigma=1),
        entry_tests(X * 1e9 + 1e11, y * 1e-9, sigma=1e-9),
        entry_tests(Gram(centred.T @ centred, centred.T @ y), sigma=1, fit_intercept=False),
    ):
        assert tests.variables == expected.variables
        assert_allclose(tests.p_values, expected.p_values, 1e-5)


def test_a_chance_tie_gets_a_reason_and_the_later_steps_their_tests():
    tests = entry_tests(np.eye(4), [9, 5, -5, 1], sigma=1, fit_intercept=False)
    assert np.isnan(tests.p_values).tolist() == [False, True, True, False]
    assert "No test for x2, x3: tied" in repr(tests) and tests.forward_stop() == 1


def test_with_a_ridge_entries_past_the_rank_have_no_test():
    X, y, *_ = problem(1, n=6)
    tests = entry_tests(X, y, sigma=1, ridge=1)
    assert np.isfinite(tests.p_values).tolist() == [True] * 5 + [False] * 7


def test_a_constant_response_has_no_entries():
    tests = entry_tests(problem(0)[0], np.ones(30), sigma=1)
    assert (tests.variables, tests.forward_stop(), len(tests.to_frame())) == ((), 0, 0)
    assert "0 steps" in repr(tests) and tests.plot()


def test_the_table_and_the_plot_mark_what_forward_stop_keeps():
    tests = entry_tests(*problem(0, n=200)[:2])
    kept = tests.forward_stop(0.2)
    [marks] = [line for line in tests.plot(fdr=0.2).lines if line.get_label().startswith("kept")]
    assert 0 < kept < 8 and tests.to_frame(0.2)["kept"].tolist() == [i < kept for i in range(8)]
    assert_array_equal(marks.get_xdata(), tests.lams[:kept])


@pytest.mark.parametrize(
    ("given", "message"),
    [({"positive": True}, "either sign"), ({"steps": 0}, "steps"), ({"method": "lasso"}, "method")],
)
def test_a_bad_argument_is_named(given, message):
    with pytest.raises((TypeError, ValueError), match=message):
        entry_tests(*problem(0)[:2], **given)
