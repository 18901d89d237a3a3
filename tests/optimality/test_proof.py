"""`verify` proves true exact paths, and rejects tampered ones."""

from fractions import Fraction

import numpy as np
import pytest
from scipy.optimize import linprog
from sympy import Rational, sqrt

from homotopy import compute_path
from homotopy.arithmetic.matrices import rationals
from homotopy.optimality.proof import _in_cone, prove_path
from homotopy.problem.options import Options
from homotopy.problem.prepare import prepare
from tests.oracle import Oracle
from tests.problems import degenerate, random_options

X, Y = [[1, 0], [2, -1]], [2, -3]
LAMS = [4, Fraction(7, 3), 2, Fraction(2, 3), 0]


def proof(X, y, lams, coefs, **options):
    features, responses = prepare(X, y, Options(exact=True, **options))
    problem = responses.problem(features, 0)
    read = np.frompyfunc(lambda value: problem.features.field.number(value, "value"), 1, 1)
    lams, coefs = (read(np.array(values, object)) for values in (lams, coefs))
    return prove_path(problem, lams, np.arange(coefs.shape[1]), coefs)


@pytest.fixture
def coefs():
    return [list(row) for row in Oracle.of(X, Y).coefs]


def test_the_brute_force_path_is_proved(coefs):
    report = proof(X, Y, LAMS, coefs)
    assert report.ok and report.worst == 0


def test_a_wrong_sign_is_rejected(coefs):
    assert not proof(X, Y, LAMS, [[-a, b] for a, b in coefs]).ok
    # Here the fit is right, so only the sign shows the fault.
    report = proof([[1, 1]], [1], [1, 0], [[0, 0], [2, -1]])
    assert "sign" in report.problem and (report.variable, report.lam, report.worst) == (1, 1, 2)


@pytest.mark.parametrize("missing", range(4))
def test_a_missing_breakpoint_is_rejected(coefs, missing):
    del coefs[missing]
    assert not proof(X, Y, LAMS[:missing] + LAMS[missing + 1 :], coefs).ok


def test_a_breakpoint_without_a_bend_is_rejected(coefs):
    assert "bend" in proof(X, Y, [5, *LAMS], [coefs[0], *coefs]).problem
    assert "bend" in proof([[1]], [2], [2, 1, 0], [[0], [1], [2]]).problem


def test_the_smallest_error_is_found(coefs):
    coefs[3][1] += Fraction(1, 10**60)
    report = proof(X, Y, LAMS, coefs)
    assert not report.ok and 0 < report.worst < 1e-59


def test_under_positive_an_active_correlation_must_vanish_at_zero():
    assert not proof([[1]], [1], [1, 0], [[0], [2]], positive=True).ok


@pytest.mark.parametrize("method", ["lasso", "lar", "stagewise"])
@pytest.mark.parametrize("share", [0, Rational(1, 3), 1 / sqrt(2)], ids=str)
def test_an_optimal_path_that_is_not_the_shortest_is_rejected(share, method):
    report = proof([[1, 1]], [1], [1, 0], [[0, 0], [share, 1 - share]], method=method)
    assert "least norm" in report.problem


def test_unpenalised_copies_must_share_equally():
    assert proof([[1, 1]], [2], [0], [[1, 1]], penalty_factor=[0, 0]).ok
    assert "least norm" in proof([[1, 1]], [2], [0], [[3, -1]], penalty_factor=[0, 0]).problem


def test_the_trackers_first_solution_passes_just_if_it_is_the_shortest(monkeypatch):
    monkeypatch.setattr("homotopy.engine.least_norm.shortest.shorten", lambda knots, *_: knots)
    verdicts = []
    for seed in range(80):
        X, y = degenerate(seed, most=5)
        path, oracle = compute_path(X, y, exact=True), Oracle.of(X, y)
        shortest = path.coefs.tolist() == [list(row) for row in oracle.coefs]
        report = path.verify()
        assert report.ok == shortest and (shortest or "least norm" in report.problem)
        verdicts.append(shortest)
    assert 15 < sum(verdicts) < 65


@pytest.mark.parametrize("method", ["lasso", "lar", "stagewise"])
def test_paths_with_every_option_are_proved(method):
    for seed in range(80):
        X, y = degenerate(seed, most=5)
        options = random_options(seed, X) | {"standardize": seed % 4 == 0, "method": method}
        options |= [{}, {"lambda_min": 0.5}, {"max_active": 2}][seed % 3]
        options["positive"] = options.get("positive", False) and method != "lar"
        assert compute_path(X, y, exact=True, **options).verify().ok, seed


def test_a_point_is_in_a_cone_just_if_a_linear_program_finds_it_there():
    rng, verdicts = np.random.default_rng(0), []
    for _ in range(100):
        generators, target = rng.integers(-1, 2, (5, rng.integers(1, 12))), rng.integers(-2, 3, 5)
        verdicts.append(linprog(generators[0] * 0, A_eq=generators, b_eq=target).success)
        assert _in_cone(rationals(generators), rationals(target)) == verdicts[-1]
    assert 10 < sum(verdicts) < 90


def test_a_wide_design_of_signs_with_mass_ties_is_proved():
    X = np.random.default_rng(2).choice([-1, 1], (8, 60))
    assert compute_path(X, X[:, :4].sum(axis=1), exact=True).verify().ok
