"""The work that an explanation shows is what a reader would find from X and y."""

import math
import re
from fractions import Fraction

import numpy as np
import pytest
import scipy.sparse
import sympy

import homotopy as hp
from homotopy import textbook
from homotopy.display import plain
from homotopy.display.document import Table
from tests.explain.test_explain import words
from tests.problems import correlated, degenerate, random_options


def tables(explanation):
    return [block for block in explanation._document().blocks if isinstance(block, Table)]


def steps(explanation):
    return [table.rows for table in tables(explanation) if "candidate" in table.header]


def fractions(values):
    return np.vectorize(lambda value: Fraction(str(value)), [object])(values)


def normal_equations(X, y, options):
    """Return G and q in fractions, and each variable's penalty."""
    X, y = fractions(X), fractions(y)
    weights = fractions(options.get("sample_weight", [1] * len(y)))
    if options.get("fit_intercept"):
        X, y = X - weights @ X / weights.sum(), y - weights @ y / weights.sum()
    weighted = X.T * weights / (weights.sum() if options.get("loss") == "mean" else 1)
    ridge = np.diag([Fraction(options.get("ridge", 0))] * X.shape[1])
    return weighted @ X + ridge, weighted @ y, options.get("penalty_factor", [1] * X.shape[1])


def problem(seed, method):
    X, y = degenerate(seed)
    options = random_options(seed, X) if seed % 3 else {}
    return X, y, {**options, "method": method, **({"positive": False} if method == "lar" else {})}


@pytest.mark.parametrize("method", ["lasso", "lar", "stagewise"])
def test_each_step_follows_the_stated_rules_and_its_winner_is_the_next_breakpoint(method):
    remarks = set()
    for seed in range(90):
        X, y, options = problem(seed, method)
        G, q, factors = normal_equations(X, y, options)
        path = hp.compute_path(X, y, exact=True, **options)
        explanation, lams = path.explain(limit=99), fractions(path.breakpoints)
        shown = next(t for t in tables(explanation) if plain.cell(t.header[0]) == "G").rows
        assert [row[1 : len(q) + 2] for row in shown] == np.column_stack([G, q]).tolist()
        assert len(steps(explanation)) == len(lams) - 1
        for index, rows in enumerate(steps(explanation)):
            lam, following = lams[index : index + 2]
            b, d = fractions([row[1:3] for row in rows]).T
            assert list(b) == list(path.coefs[index])
            assert list(b + (lam - following) * d) == list(path.coefs[index + 1])
            g, a, candidates = q - G @ b, G @ d, {}
            for j, row in enumerate(rows):
                remarks.add(plain.cell(row[6]).replace("w_j ", ""))
                if row[3] == "-":
                    assert factors[j] == math.inf or G[j, j] == options.get("ridge", 0)
                    continue
                assert row[3:5] == [g[j], a[j]]
                w = Fraction(factors[j])
                sides = [1] if options.get("positive") else [1, -1]
                falls = [(w * lam - s * g[j]) / (w - s * a[j]) for s in sides if w != s * a[j]]
                falls += [-b[j] / d[j]] if method == "lasso" and w and d[j] else []
                candidates[j] = max((lam - t for t in falls if 0 < t < lam), default=0)
                assert row[5] == (candidates[j] or "none")
                rides = (
                    w
                    and not b[j]
                    and not d[j]
                    and a[j] * lam == g[j] in [s * w * lam for s in sides]
                )
                assert (row[6] == "rides") == bool(rides)
            winners = [j for j, row in enumerate(rows) if "wins" in plain.cell(row[6])]
            assert winners == [j for j, found in candidates.items() if found == following != 0]
            assert max(candidates.values()) <= following
    expected = {"g_j = lambda, wins", "g_j = -lambda", "rides", "unpenalised"}
    assert expected <= remarks
    assert ("b_j = 0, wins" in remarks) == (method == "lasso")


@pytest.mark.parametrize("method", ["lasso", "lar", "stagewise"])
def test_floats_show_the_same_work_as_fractions_with_no_trace_of_rounding(method):
    for seed in range(90):
        X, y, options = problem(seed, method)
        both = [hp.compute_path(X, y, exact=exact, **options).explain() for exact in (False, True)]
        for ours, exact in zip(*map(tables, both), strict=True):
            for row, expected in zip(ours.rows, exact.rows, strict=True):
                for cell, value in zip(row, expected, strict=True):
                    if isinstance(value, sympy.Expr):
                        assert cell == pytest.approx(float(value), rel=1e-9, abs=0), seed
                    else:
                        assert plain.cell(cell) == plain.cell(value), seed


@pytest.mark.parametrize("container", [np.array, scipy.sparse.csc_array])
def test_the_data_are_shown_as_they_were_given(container):
    X, y = [[0, 0.1, 7, 1], [1, 0, 7, 2], [2, 0.7, 7, 0], [5, 0, 7, 3]], [0, 0.3, 1, 2]
    options = {"sample_weight": [1, 2, 0, 1], "penalty_factor": [1, 0, 1, np.inf]}
    path = hp.compute_path(container(X), y, fit_intercept=True, standardize=True, **options)
    given = np.column_stack([X, y, options["sample_weight"]])[[0, 1, 3]]
    assert "Rows of weight 0 are left out." in words(path.explain())
    assert np.array(tables(path.explain())[0].rows) == pytest.approx(given, rel=1e-12, abs=0)


def test_the_active_set_its_signs_and_the_direction_are_stated():
    text = words(hp.compute_path([[1, 0], [1, 2]], [4, -6], exact=True).explain())
    assert "A = {x2} with s = (-1), so the direction is d_A = (-1/4)" in text
    assert "The largest candidate is lambda = 8/3, from x1." in text
    assert "A = {x1, x2} with s = (1, -1), so the direction is d_A = (3/2, -1)" in text
    assert "There b = (4, -5)." in text
    assert "dependent" not in text
    assert "dependent" in words(hp.compute_path(*textbook.identical_columns()).explain())


def test_a_breakpoint_that_no_candidate_explains_is_put_down_to_least_norm():
    generator, bends = np.random.default_rng(1), 0
    for _ in range(150):
        X, y = generator.integers(0, 2, (4, 8)), generator.integers(0, 9, 4)
        text = words(hp.compute_path(X, y, exact=True).explain(limit=99))
        for after in text.split("Before any candidate")[1:]:
            assert "to keep the coefficients' norm least" in after.split("Now A")[0]
            bends += 1
    assert bends > 0


def test_a_stopped_path_says_that_no_candidate_came_first():
    text = words(hp.compute_path(np.eye(2), [3, 1], lambda_min=2).explain())
    assert "No candidate comes before the stop, at lambda = 2." in text
    assert "x2 0 0 1 0 1 g_j = lambda No" in text


def test_lar_does_not_claim_that_a_variable_had_to_join():
    text = words(hp.compute_path([[1, 2], [0, 1]], [1, -1], method="lar").explain())
    assert "x1, x2 join: LAR takes in every variable" in text


def test_a_symbol_stays_in_the_work():
    c = sympy.Symbol("c")
    [regime] = hp.regimes(textbook.three_covariates(c), c, (Fraction(1, 2), Fraction(7, 10)))
    assert "lambda = (2*c**2 - 1)/(c - 1), a tie of x1, x2" in words(regime.path.explain())
    for regime in hp.regimes(np.eye(3, dtype=int), [3, 2, c], c, (-1, 1)):
        assert len(steps(regime.path.explain())) == len(regime.path.segments)


@pytest.mark.parametrize("shape", [(21, 3), (10, 9)])
def test_a_larger_problem_is_told_without_its_work(shape):
    assert tables(hp.compute_path(*correlated(*shape)).explain()) == []
    assert tables(hp.compute_path(*correlated(5, 3)).explain(work=False)) == []


@pytest.mark.parametrize(
    ("options", "ending"),
    [
        ({}, "no penalty, so the path ends at a least-squares fit."),
        ({"ridge": 1}, "ends at the ridge regression."),
        ({"positive": True}, "a least-squares fit, among those with the signs allowed."),
    ],
)
def test_the_end_of_the_path_is_named(options, ending):
    path = hp.compute_path([[1, 0], [1, 2]], [4, -6], **options)
    assert ending in words(path.explain())
    assert "every best fit is optimal" in words(path.at(0).explain())


@pytest.mark.parametrize(
    ("example", "coef", "statements"),
    [
        (
            textbook.identical_columns,
            [Fraction(5, 2), 0],
            ["b = (5/2, 0)", "r = (1/2, 1/2)", "x2 0 1 1 on the bound", "so b is a minimiser",
             "E = {x1, x2}", "that proves nothing", "unique? No", "second minimiser b = (0, 5/2)"],
        ),
        (textbook.identical_columns, [0, Fraction(5, 2)], ["second minimiser b = (5/4, 5/4)"]),
        (
            textbook.rank_deficient,
            [2, 0, 0],
            ["x3 0 sqrt(2)/2 1 inside", "E = {x1}.", "independent? Yes",
"coefficients unique? Yes",],
        ),
        (textbook.dependent_but_unique, [0, 0], ["inconclusive", "coefficients unique? Yes"]),
        (
            textbook.rank_deficient,
            [1, 0, 0],
            ["x1 1 2 1 FAILS: not on the bound", "x3 0 sqrt(2) 1 FAILS: past the bound",
             "fail for {x1, x3}", "For x1, moving b_j a little away from 0", "exceeds that by 1/2"],
        ),
    ],
)  # fmt: skip
def test_a_proposed_vector_is_walked_through(example, coef, statements):
    text = words(hp.check_solution(*example(), coef, example().lam).explain())
    assert [statement for statement in statements if statement not in text] == []


@pytest.mark.parametrize("exact", [False, True])
def test_the_correlations_and_states_are_those_of_the_proposed_vector(exact):
    for seed in range(60):
        X, y, options = problem(seed, "lasso")
        G, q, factors = normal_equations(X, y, options)
        coef = np.random.default_rng(seed).integers(-1, 2, len(q)) * (seed % 4 > 0)
        check = hp.check_solution(X, y, coef, 1, exact=exact, **options)
        failing = {violation.variable for violation in check.violations}
        for j, (row, g) in enumerate(
            zip(tables(check.explain())[1].rows, q - G @ coef, strict=False)
        ):
            assert row[1] == coef[j]
            assert row[4].startswith("FAILS") == (j in failing)
            if row[2] != "-":
                assert float(row[2]) == pytest.approx(float(g), rel=1e-9, abs=0)
                size = g if options.get("positive") else abs(g)
                assert j in failing or (row[4] == "on the bound") == (size == factors[j] != 0)
        assert ("so b is a minimiser" in words(check.explain())) == check.is_optimal


def test_a_rounded_vector_fails_the_conditions_and_is_accepted():
    text = words(hp.check_solution([[3]], [2], [0.56], 1, decimals=2).explain())
    assert "not a minimiser" in text and "some minimiser is within 0.005" in text


def test_among_many_variables_the_faults_are_listed_first():
    X, y = correlated(10, 60)
    coef = hp.compute_path(X, y).coef(1).copy()
    coef[np.flatnonzero(coef == 0)[-1]] = 1e-3
    check = hp.check_solution(X, y, coef, 1)
    names = [row[0] for row in tables(check.explain())[0].rows]
    assert len(names) == 20
    assert names[: len(check.violations)] == [fault.name for fault in check.violations][:20]


@pytest.mark.parametrize("factors", [[1, 1, 1, 1, 1], [2, 1, 0, 3, 1]])
@pytest.mark.parametrize("exact", [False, True])
def test_gamma_z_is_worked_out_from_the_regressions(factors, exact):
    X, w = np.random.default_rng(0).integers(-3, 4, (6, 5)), np.array(factors)
    report = hp.irrepresentable(X, [1, -1, 1, 0, 0], penalty_factor=factors, exact=exact)
    G, inverse, gamma = (
        {row[0]: np.array(row[1:], float) for row in table.rows}
        for table in tables(report.explain())
    )
    assert np.array([*G.values()]) == pytest.approx(np.column_stack([X.T @ X, w]))
    assert np.array([*inverse.values()]) == pytest.approx(np.linalg.inv(X[:, :3].T @ X[:, :3]))
    for j in 3, 4:
        row = np.linalg.lstsq(X[:, :3], X[:, j], rcond=None)[0] * w[:3] / w[j]
        assert gamma[f"x{j + 1}"] == pytest.approx([*row, row @ [1, -1, 1]])


@pytest.mark.parametrize(
    ("c", "options", "verdict"),
    [
        (Fraction(2, 5), {}, "= 4/5 < 1, so the condition holds. Without noise, every small"),
        (Fraction(1, 2), {}, "since a variable sits exactly on its bound"),
        (Fraction(13, 20), {}, "(13/20)(1) + (13/20)(1) = 13/10"),
        (Fraction(-13, 20), {}, "fails for {x3}. Without noise, no lambda"),
        (Fraction(-13, 20), {"positive": True}, "so the condition holds"),
        (Fraction(2, 5), {"ridge": 1}, "the ridge adds a bias"),
        (sympy.Symbol("c"), {}, "holds just when 2*Abs(c) < 1"),
    ],
)
def test_the_worked_condition_reaches_its_verdict(c, options, verdict):
    report = hp.irrepresentable(textbook.three_covariates(c), [1, 1, 0], **options)
    assert verdict in words(report.explain())


@pytest.mark.parametrize("size", [0, 3, 12, 50])
def test_a_large_condition_lists_the_largest_entries(size):
    report = hp.irrepresentable(correlated(60, 50)[0], np.arange(50) < size)
    listed = re.findall(r"^  x\d+ .* (\S+)$", str(report.explain()).split("3. Mul")[1], re.M)
    assert [abs(float(x)) for x in listed] == pytest.approx(
        sorted(abs(report.vector), reverse=True)[:20], rel=1e-5
    )
