"""Paths as functions of one symbol."""

import pickle
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
from sympy import FiniteSet, Interval, Matrix, Rational, Symbol, cancel, oo, sin, sqrt

from homotopy import Gram, compute_path, regimes, textbook
from homotopy.arithmetic.functions import FunctionField
from homotopy.symbolic.parametric import RegimePath
from tests.checks import event_list
from tests.oracle import Oracle
from tests.problems import random_options

c, HALF = Symbol("c"), Rational(1, 2)


@pytest.fixture(scope="module")
def population():
    return regimes(textbook.three_covariates(c), c, (0, 1 / sqrt(2)))


def test_x3_enters_at_2c_exactly_when_c_exceeds_one_half(population):
    wheres = [Interval.open(0, HALF), FiniteSet(HALF), Interval.open(HALF, 1 / sqrt(2))]
    assert [regime.where for regime in population] == wheres
    assert [regime.path.entry_lambda("x3") for regime in population] == [None, None, 2 * c]
    assert all(regime.path.verify().ok for regime in population)


def test_at_one_half_x3_rides_the_boundary(population):
    lam, [segment] = Symbol("lam"), population[1].path.segments
    assert segment.formulas(lam) == ((1 - lam, 1 - lam, 0), (1, 1, 1))
    assert population[0].path.segments[0].formulas(lam).certificate == (1, 1, 2 * c)


def test_a_regime_answers_only_what_holds_throughout_it(population):
    path = pickle.loads(pickle.dumps(population[2])).path
    assert path.coef(1).tolist() == [0, 0, 2 * c - 1]
    assert cancel(path.breakpoints[1] - (1 - 2 * c**2) / (1 - c)) == 0
    with pytest.raises(ValueError, match="depends on the sign"):
        path.coef(1.3)
    assert repr(population[0]).startswith("on (0, 1/2): ")


def test_formulas_are_not_proved_outside_their_regime(population):
    path = population[0].path
    elsewhere = RegimePath(
        path._problem, path._knots, (), path._family, population[2].path._stretch
    )
    assert not elsewhere.verify().ok


def at(formulas, value):
    return np.frompyfunc(lambda formula: formula.subs(c, value), 1, 1)(formulas).tolist()


def assert_cover(found, low, high):
    ends = [(r.where.inf, r.where.sup) for r in found]
    assert (ends[0][0], ends[-1][1]) == (low, high)
    for left, right in pairwise(regime.where for regime in found):
        assert left.sup == right.inf
        assert getattr(left, "right_open", False) != getattr(right, "left_open", False)


@pytest.mark.parametrize("seed", range(24))
def test_regimes_of_a_random_design_give_the_brute_force_path(seed):
    rng = np.random.default_rng(seed)
    n, p = rng.integers(2, 4), rng.integers(2, 5)
    X = Matrix(rng.integers(-1, 2, (n, p))) + c * Matrix((rng.random((n, p)) < 0.3) * 1)
    y = Matrix(rng.integers(-3, 4, n)) + c * Matrix((rng.random(n) < 0.3) * 1)
    options = random_options(seed, np.zeros((n, p))) if seed % 2 else {}
    found = regimes(X, y, c, (-2, 2), **options)
    assert_cover(found, -2, 2)
    assert all(regime.path.verify().ok for regime in found)
    ends = {regime.where.inf for regime in found[1:] if regime.where.inf.is_Rational}
    for value in ends | {Rational(k, 3) for k in range(-5, 6)}:
        [path] = [regime.path for regime in found if regime.where.contains(value)]
        numbers = [
            [Fraction(x.p, x.q) for x in row] for row in X.row_join(y).subs(c, value).tolist()
        ]
        oracle = Oracle.of([row[:-1] for row in numbers], [row[-1] for row in numbers], **options)
        assert at(path.breakpoints, value) == oracle.breakpoints
        assert at(path.coefs, value) == [list(row) for row in oracle.coefs]
        assert event_list(path) == oracle.events


def test_boundaries_may_be_irrational_and_ends_infinite():
    found = regimes([[1, 0], [0, 1]], [c**3 - c, sqrt(2)], c, (1, oo))
    [root] = found[1].where
    assert_cover(found, 1, oo)
    assert len(found) == 3 and abs((root**3 - root - sqrt(2)).evalf(40, maxn=50)) < 1e-30
    assert event_list(found[1].path) == [[0, "tie", [0, 1]], [0, "join", [0, 1]]]
    assert found[2].path.breakpoints.tolist() == [c * (c - 1) * (c + 1), sqrt(2), 0]
    assert all(regime.path.verify().ok for regime in found)


def test_a_closed_interval_keeps_its_ends():
    found = regimes([[c]], [1], c, Interval(0, 1))
    assert [regime.where for regime in found] == [FiniteSet(0), Interval.Lopen(0, 1)]
    assert found[1].path.verify().ok


def test_a_tangency_is_a_regime_of_one_point():
    found = regimes([[1, 0], [0, 1]], [1 + (c**2 - 2) ** 2, 1], c, (0, 2))
    assert [regime.where for regime in found][1:2] == [FiniteSet(sqrt(2))] and len(found) == 3


def test_a_sign_that_no_event_depends_on_splits_nothing():
    [regime] = regimes([[1, 0], [0, 1]], [c, 1], c, (-oo, oo), penalty_factor=[0, 1])
    assert regime.path.coefs.tolist() == [[c, 0], [c, 1]] and regime.path.verify().ok
    assert event_list(pickle.loads(pickle.dumps(regime)).path) == [[0, "join", [1]]]


def test_a_point_where_the_formulas_fail_stands_alone():
    found = regimes([[c, 0], [0, 1]], [1, 1], c, (-1, 1), penalty_factor=[0, 1])
    assert [regime.path.coefs[-1, 0] for regime in found] == [1 / c, 0, 1 / c]


def test_the_symbol_may_be_in_an_option_or_a_norm():
    found = regimes([[1, 0], [0, 1]], [2, 1], c, (0, oo), penalty_factor=[c, 1])
    assert found[1].where == FiniteSet(2) and found[0].path.entry_lambda(0) == 2 / c
    [regime] = regimes([[c, 0], [0, 1]], [2, 1], c, (-5, 0), standardize=True)
    assert regime.path.coefs.tolist() == [[0, 0], [1 / c, 0], [2 / c, 1]]


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        (([[sqrt(c)]], [1], c, (0, 1)), ValueError, "row 0, column 0.*Gram"),
        (([[sin(c)]], [1], c, (0, 1)), ValueError, "not a rational function of c"),
        (([[Symbol("d")]], [c], c, (0, 1)), ValueError, "another symbol"),
        (([[1 / (3 * c - 1)]], [1], c, (0, 1)), ValueError, "c = 1/3.*division by zero"),
        (([[c**1000]], [1], c, (0, 1)), ValueError, "power above 16"),
        ((textbook.three_covariates(c), c, (0, 1)), ValueError, "not positive semidefinite"),
        (([[c]], [1], c, (1, 1)), ValueError, "empty"),
        (([[c]], [1], c, 1), TypeError, "pair"),
        (([[c]], [1], "c", (0, 1)), TypeError, "Symbol"),
        (([[c]], c, (0, 1)), TypeError, "Call regimes"),
        ((Gram([[c]]), c, (0, 1)), TypeError, "response is missing"),
        (([[c] * 11], [1], c, (0, 1)), ValueError, "up to 10"),
    ],
)
def test_what_has_no_regimes_is_refused(arguments, error, words):
    with pytest.raises(error, match=words):
        regimes(*arguments)


def test_compute_path_sends_a_symbol_to_regimes():
    with pytest.raises(ValueError, match="regimes"):
        compute_path([[c]], [1])


def test_functions_with_no_interval_have_equality_but_no_order():
    field = FunctionField(c)
    x = field.number(c + sqrt(2), "x")
    assert (
        x != 0 and x / x == 1 and cancel(field.export(1 / x) * (c + sqrt(2)), extension=True) == 1
    )
    with pytest.raises(ValueError, match="depends on the sign"):
        abs(x)
