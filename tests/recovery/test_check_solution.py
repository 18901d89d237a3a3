from fractions import Fraction
from math import inf

import numpy as np
import pytest
import sympy
from scipy.optimize import linprog

from homotopy import Gram, check_solution
from tests.oracle import Oracle, inner
from tests.polytope_oracle import SolutionPolytope
from tests.problems import correlated, degenerate, random_options


def seeded_case(seed):
    X, y = degenerate(seed, most=5)
    options = random_options(seed, X) if seed % 2 else {}
    oracle = Oracle.of(X, y, **options)
    lam = (oracle.breakpoints[0] or Fraction(1)) / 3
    return X, y, options, lam, SolutionPolytope(oracle, lam)


def objective(oracle, coef, lam):
    pairs = [(b, f) for b, f in zip(coef, oracle.factors, strict=True) if b]
    negative = [j for j in oracle.penalised if coef[j] < 0 and -1 not in oracle.sides[j]]
    if negative or any(f == inf for _, f in pairs):
        return inf
    smooth = -(inner(coef, oracle.xty) + inner(coef, oracle.gradient(coef))) / Fraction(2)
    return smooth + lam * sum(f * abs(b) for b, f in pairs)


@pytest.mark.parametrize("number", [float, Fraction])
@pytest.mark.parametrize("seed", range(48))
def test_a_vector_is_optimal_just_when_its_objective_is_least(seed, number):
    X, y, options, lam, truth = seeded_case(seed)
    nudges = np.random.default_rng(seed).choice([0, 0, 1, -1], (3, len(X[0]))).tolist()
    nudged = [[b + Fraction(d, 64) for b, d in zip(truth.coef, n, strict=True)] for n in nudges]
    for coef in [truth.coef, *truth.vertices, *nudged]:
        check = check_solution(X, y, [number(b) for b in coef], number(lam), **options)
        excess = objective(truth.oracle, coef, lam) - objective(truth.oracle, truth.coef, lam)
        assert check.is_optimal == (excess == 0) == (not check.violations)
        assert float(check.duality_gap) == pytest.approx(float(excess), abs=1e-12)
        assert ("optimal, one of many" in repr(check)) == (excess == 0 and not truth.is_unique)


def distance(truth, coef):
    """Return the sup-norm distance to the solution set, by a linear program."""
    p, gram = len(coef), np.array(truth.oracle.gram, float)
    limits = {1: (0, None), -1: (None, 0), None: (0, 0)}
    bounds = [
        (None, None) if j in truth.oracle.free else limits[truth.sides.get(j)] for j in range(p)
    ]
    walls = np.column_stack([np.vstack([np.eye(p), -np.eye(p)]), -np.ones(2 * p)])
    fit = np.column_stack([gram, np.zeros(p)]), gram @ np.array(truth.coef, float)
    return linprog(np.eye(p + 1)[p], walls, [*coef, *-coef], *fit, [*bounds, (0, None)]).fun


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("seed", range(48))
def test_a_tolerance_is_a_distance_from_the_solution_set(seed, exact):
    X, y, options, lam, truth = seeded_case(seed)
    noise = np.random.default_rng(seed).normal(size=len(X[0])) * 0.1
    coef = (np.array(truth.vertices[-1], float) + noise).round(3)
    far = distance(truth, coef)
    for share in (0.999, 1.001):
        check = check_solution(X, y, coef, lam, tolerance=far * share, exact=exact, **options)
        assert check.is_optimal == (share > 1 or far < 1e-9)


@pytest.mark.parametrize("coef", [[2.5, 0], [1.25, 1.25], [0, 2.5]])
def test_any_split_between_identical_columns_is_one_of_many(coef):
    check = check_solution([[1, 1], [1, 1]], [3, 3], coef, 1)
    assert repr(check).startswith("optimal, one of many")
    assert check.objective == 2.75


def test_a_proposal_can_be_proved_with_a_square_root():
    X = [[1, 0, 1 / sympy.sqrt(2)], [0, 1, 1 / sympy.sqrt(2)]]
    check = check_solution(X, [3, 0], [2, 0, 0], 1)
    assert repr(check).startswith("optimal, and unique")
    assert check.certificate.tolist() == [1, 0, 1 / sympy.sqrt(2)]
    assert check.objective == sympy.Rational(5, 2)


@pytest.mark.parametrize(
    ("coef", "options", "condition"),
    [
        (0, {}, "bound"),
        (4, {}, "sign"),  # the correlation has size lambda, which is not enough
        (1, {}, "equality"),
        (2, {"penalty_factor": [0]}, "stationarity"),
        (2, {"penalty_factor": [inf]}, "excluded"),
        (-1, {"positive": True}, "negative"),
    ],
)
def test_the_failing_condition_is_named(coef, options, condition):
    for problem in (([[1]], [3]), (Gram([[1]], [3]),)):
        [violation] = check_solution(*problem, [coef], 1, **options).violations
        assert violation.condition == condition


def test_another_solver_is_optimal_to_its_own_accuracy():
    linear_model = pytest.importorskip("sklearn.linear_model")
    X, y = correlated(40, 60)
    coef = linear_model.Lasso(0.1, tol=1e-8, max_iter=10**5).fit(X, y).coef_
    options = {"loss": "mean", "fit_intercept": True}
    assert check_solution(X, y, coef, 0.1, tolerance=1e-5, **options)
    assert check_solution(X, y, coef.round(2), 0.1, decimals=2, **options)
    assert not check_solution(X, y, coef.round(2), 0.1, decimals=3, **options)
    assert not check_solution(X, y, coef, 0.1, decimals=3, fit_intercept=True)
    lams, _, coefs = linear_model.lars_path(X, y, method="lasso")
    assert check_solution(X, y, coefs[:, 8], lams[8], loss="mean")
