"""Exact mode: which inputs ask for it, its algebraic numbers, its formulas and its refusals."""

import pickle
import subprocess
import sys
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import sympy
from scipy import sparse
from sympy import CRootOf, Rational, Symbol, cbrt, cos, pi, sqrt

from homotopy import Gram, compute_path
from homotopy.arithmetic.exact import ExactField
from tests.checks import event_list
from tests.problems import degenerate, random_options

X, Y = [[1, 0], [2, -1]], [2, -3]
BREAKPOINTS = [4, Rational(7, 3), 2, Rational(2, 3), 0]
x = Symbol("x")
QUINTIC = CRootOf(x**5 - x - 1, 0)
IRRATIONALS = [1 / sqrt(2), sqrt(3), sqrt(1 + sqrt(2)), cbrt(2), QUINTIC, cos(pi / 7)]


@pytest.mark.parametrize(
    ("inputs", "options"),
    [
        ((X, Y), {"exact": True}),
        ((X, [Fraction(2), -3.0]), {}),
        ((sympy.Matrix(X), sympy.Matrix(Y)), {}),
        ((X, Y), {"ridge": Fraction(0)}),
        ((X, Y), {"sample_weight": [sympy.Integer(1), 1]}),
        ((Gram([[5, -2], [-2, Fraction(1)]], [-4, 3]),), {}),
        ((sparse.csc_array(X), Y), {"exact": True}),
        ((pd.DataFrame(X), pd.Series(Y).map(Fraction)), {}),
    ],
)
def test_one_exact_number_makes_every_result_exact(inputs, options):
    path = compute_path(*inputs, **options)
    solution, segment = path.at(0.65), path.segments[-1]
    results = [*path.breakpoints, *path.coefs.flat, *path.intercepts, *solution.certificate]
    results += [solution.lam, solution.objective, solution.intercept, *segment.coef.slope]
    assert path.breakpoints.tolist() == BREAKPOINTS and solution.lam == Rational(13, 20)
    assert all(isinstance(result, Rational) for result in results)


def test_exact_false_keeps_floats():
    assert compute_path(X, [Fraction(2), sqrt(9)], exact=False).coefs.dtype == float


@pytest.mark.parametrize(
    ("value", "meaning"),
    [
        (0.65, Rational(13, 20)),
        (np.float32(0.65), Rational(13, 20)),
        (sympy.Float(0.65), Rational(13, 20)),
        (Decimal("0.1234567890123456789"), Rational(1234567890123456789, 10**19)),
        (1e23, 10**23),
        (0.5 * sqrt(2), sqrt(2) / 2),
    ],
)
def test_a_float_is_its_shortest_decimal(value, meaning):
    assert compute_path([[Fraction(1)]], [value]).breakpoints[0] == meaning


def test_a_rounded_float_is_refused_unless_exact_is_true():
    with pytest.raises(ValueError, match=r"y has a float that looks rounded.*row 0"):
        compute_path([[Fraction(1)]], [1 / 3])
    with pytest.raises(ValueError, match="lam is a float that looks rounded"):
        compute_path([[Fraction(1)]], [1]).at(1 / 3)
    assert compute_path([[1]], [1 / 3], exact=True).breakpoints[0] == Rational(repr(1 / 3))


@pytest.mark.parametrize("size", [2**26, 2**31, 2**62, 2**64])
def test_large_whole_numbers_are_not_rounded(size):
    assert compute_path([[size + 1]], [size + 3], exact=True).breakpoints[0] == (size + 1) * (
        size + 3
    )


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (sqrt(3 + 2 * sqrt(2)), 1 + sqrt(2)),
        (sqrt(2) + sqrt(3), sqrt(5 + 2 * sqrt(6))),
        (cbrt(2 + sqrt(5)) - cbrt(sqrt(5) - 2), 1),
        (sympy.GoldenRatio, (1 + sqrt(5)) / 2),
        (QUINTIC**5, QUINTIC + 1),
        (2 ** Rational(5, 6) + sqrt(2) + cbrt(2), (1 + sqrt(2)) * (1 + cbrt(2)) - 1),
        (cos(pi / 7) - cos(2 * pi / 7) + cos(3 * pi / 7), Rational(1, 2)),
    ],
)
def test_one_number_written_two_ways_is_a_tie_and_a_hair_more_is_not(left, right):
    assert event_list(compute_path(np.eye(2), [left, right]))[0] == [0, "tie", [0, 1]]
    apart = compute_path(np.eye(2), [left, right + Rational(1, 10**200)])
    assert event_list(apart) == [[0, "join", [1]], [1, "join", [0]]]


def test_field_operations_agree_with_fifty_digits():
    field = ExactField()
    for a, b in zip(IRRATIONALS, IRRATIONALS[1:] + IRRATIONALS[:1], strict=True):
        left, right = field.number(a, "a"), field.number(b, "b")
        number = pickle.loads(pickle.dumps((left - 2) / (left * right + 1)))
        assert abs(field.export(number).evalf(60) - ((a - 2) / (a * b + 1)).evalf(60)) < 1e-50
        assert number * (left * right + 1) + 2 == left and (left < right) == bool(a < b)


@pytest.mark.parametrize("seed", range(8))
def test_a_design_with_several_radicals_has_a_proved_path_that_floats_round(seed):
    rng = np.random.default_rng(seed)
    entries = np.array([0, 1, -1, *IRRATIONALS[: 4 - seed % 2]], object)
    X, y = rng.choice(entries, (3, 4)), rng.choice(entries[1:], 3)
    path, floats = compute_path(X, y), compute_path(X, y, exact=False)
    assert path.verify().ok and event_list(path) == event_list(floats)
    np.testing.assert_allclose(path.coefs.astype(float), floats.coefs, rtol=1e-8)


@pytest.mark.parametrize("lam", IRRATIONALS, ids=str)
def test_lambda_may_lie_outside_the_problems_field(lam):
    solution = compute_path([[1, 0], [0, 1]], [sqrt(5), -sqrt(7)]).at(lam)
    assert [b.expand() for b in solution.coef] == [sqrt(5) - lam, lam - sqrt(7)]
    assert solution.certificate.tolist() == [1, -1]


def test_quotients_come_back_with_rational_denominators():
    assert compute_path([[1 + sqrt(2)]], [1]).coefs[-1, 0] == sqrt(2) - 1


@pytest.mark.parametrize("method", ["lasso", "lar", "stagewise"])
def test_standardised_exact_paths_round_to_the_float_ones(method):
    for seed in range(25):
        X, y = degenerate(seed, most=5)
        options = random_options(seed, X) | {
            "standardize": True,
            "method": method,
            "positive": False,
        }
        path, floats = (compute_path(X, y, exact=flag, **options) for flag in (True, False))
        assert event_list(path) == event_list(floats)
        np.testing.assert_allclose(path.breakpoints.astype(float), floats.breakpoints, rtol=1e-7)
        np.testing.assert_allclose(path.coefs.astype(float), floats.coefs, rtol=1e-7, atol=1e-12)


def test_six_square_roots_are_within_the_limit_and_seven_are_not():
    primes = [2, 3, 5, 7, 11, 13, 17]
    path = compute_path(Gram(np.diag(primes[:6]), primes[:6]), standardize=True, exact=True)
    assert path.breakpoints.tolist() == [*map(sqrt, primes[5::-1]), 0]
    assert path.at(sqrt(6)).support == (3, 4, 5)
    with pytest.raises(ValueError, match=r"standardize.*degree 64"):
        compute_path(Gram(np.diag(primes), primes), standardize=True, exact=True)


@pytest.mark.parametrize(
    ("value", "words"),
    [
        (pi, "not known to be a real algebraic"),
        (sympy.exp(1) + 1, "not known to be a real algebraic"),
        (2 ** sqrt(2), "not known to be a real algebraic"),
        (1 + sympy.I, "complex"),
        (sqrt(1 - sqrt(2), evaluate=False), "complex"),
        (CRootOf(x**5 - x - 1, 1), "complex"),
        (sympy.oo, "not finite"),
        (float("nan"), "NaN"),
        (1 / (sqrt(3 + 2 * sqrt(2)) - 1 - sqrt(2)), "division by zero"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_number_outside_the_field_is_refused_with_its_place(value, words):
    with pytest.raises(ValueError, match=f"X has .*{words}.* at row 1, column 0"):
        compute_path([[Fraction(1)], [value]], [1, 1])


@pytest.mark.parametrize("value", [1 + sympy.I, sqrt(1 - sqrt(2)), CRootOf(x**5 - x - 1, 1)])
def test_complex_sympy_data_get_the_advice_that_complex_arrays_get(value):
    for design, response in (([[1], [value]], [1, 1]), ([[1], [1]], [1, value])):
        with pytest.raises(ValueError, match="stack the real and imaginary parts as rows"):
            compute_path(design, response)


@pytest.mark.parametrize(
    ("gram", "words"),
    [
        (Gram([[1, Fraction(1, 10**30)], [0, 1]], [1, 1]), "not symmetric"),
        (Gram([[1, 1], [1, 1 - Fraction(1, 10**30)]], [1, 1]), "semidefinite"),
        (Gram([[0, 1], [1, Fraction(0)]], [1, 1]), "semidefinite"),
        (Gram([[1, sqrt(2)], [sqrt(2), 2]], [1, Fraction(141421356, 10**8)]), "range"),
    ],
)
def test_a_gram_matrix_is_checked_without_a_tolerance(gram, words):
    with pytest.raises(ValueError, match=words):
        compute_path(gram)


@pytest.mark.parametrize("shape", [(2, 1001), (301, 301), (100_001, 10)])
def test_a_problem_past_the_limits_is_refused(shape):
    with pytest.raises(ValueError, match="too large for exact mode"):
        compute_path(sparse.eye_array(*shape), np.ones(shape[0]), exact=True)


def test_piecewise_formulas_give_the_path_at_every_lambda():
    lam, path = Symbol("lam"), compute_path([[1, sqrt(3)], [sqrt(2), -1]], Y)
    formulas = path.piecewise(lam)
    assert all(isinstance(formula, sympy.Piecewise) for formula in formulas)
    for value in [*path.breakpoints, *(Rational(k, 2) for k in range(16))]:
        assert [f.subs(lam, value).expand() for f in formulas] == path.coef(value).tolist()
    for segment in path.segments:
        middle = (segment.high + segment.low) / 2
        solution, (coef, certificate) = path.at(middle), segment.formulas(lam)
        for formula, value in zip(
            coef + certificate, [*solution.coef, *solution.certificate], strict=True
        ):
            assert abs(formula.subs(lam, middle).evalf(50) - value.evalf(50)) < 1e-45


def test_a_stopped_path_has_no_formula_below_its_end():
    lam = Symbol("lam")
    [formula] = compute_path([[1]], [2], lambda_min=0.5).piecewise(lam)
    assert float(formula.subs(lam, 1)) == 1 and formula.subs(lam, 0.25) is sympy.nan


@pytest.mark.parametrize("module", ["sympy", "flint"])
def test_without_the_extra_floats_work_and_exact_mode_names_it(module):
    script = (
        f"import sys; sys.modules['{module}'] = None; import homotopy\n"
        "print(homotopy.compute_path([[1]], [2]).breakpoints)\n"
        "homotopy.compute_path([[1]], [2], exact=True)"
    )
    run = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=False
    )
    assert run.stdout == "[2. 0.]\n" and "lasso-homotopy[exact]" in run.stderr.splitlines()[-1]


@pytest.mark.parametrize("digits", [40, 200])
def test_standardising_long_numbers_factors_nothing(digits, monkeypatch):
    factors = sympy.Integer.factors

    def short_factors(number, *arguments, **options):
        assert abs(number) < 10**digits
        return factors(number, *arguments, **options)

    monkeypatch.setattr(sympy.Integer, "factors", short_factors)
    design = [[Fraction(7 ** (3 * digits + i * j) % 10**digits, 10**digits) for j in (1, 2)]
              for i in range(4)]  # fmt: skip
    path = compute_path(design, [1, 2, 3, 5], standardize=True)
    floats = compute_path(design, [1, 2, 3, 5], standardize=True, exact=False)
    assert path.verify().ok and str(path) and event_list(path) == event_list(floats)
    assert pickle.loads(pickle.dumps(path)).coefs.tolist() == path.coefs.tolist()
    assert path.coefs.astype(float) == pytest.approx(floats.coefs)


@pytest.mark.parametrize(
    ("value", "advice"),
    [
        (sympy.I, "complex value .* stack the real and imaginary"),
        (sqrt(1 - sqrt(2)), "complex value .* stack the real and imaginary"),
        (x + 1, "symbol .* Substitute"),
    ],
)
def test_sympy_data_that_are_no_floats_get_advice_in_float_mode(value, advice):
    path = compute_path([[1], [2]], [1, 1])
    for call in (
        lambda: compute_path([[1], [value]], [1, 1], exact=False),
        lambda: compute_path([[1], [1]], [1, value], exact=False),
        lambda: compute_path([[1], [1]], [1, 1], sample_weight=[1, value], exact=False),
        lambda: compute_path([[1]], [1], penalty_factor=[value], exact=False),
        lambda: compute_path(Gram([[value]], [1]), exact=False),
        lambda: compute_path(Gram([[1]], [value]), exact=False),
        lambda: path.predict([[1], [value]], 0),
    ):
        with pytest.raises(TypeError, match=advice):
            call()
