"""Explanations state what is true of their results."""

import re
from fractions import Fraction

import numpy as np
import pytest
import scipy.sparse
import sympy

import homotopy as hp
from homotopy import textbook
from homotopy.explain.blame import Truth
from homotopy.explain.path import _Scene

OPTIONS = [
    {},
    {"exact": True},
    {"loss": "mean", "fit_intercept": True, "standardize": True},
    {"positive": True},
    {"penalty_factor": [0, 2, np.inf, 1, 1]},
    {"ridge": 0.5, "sample_weight": [1, 2, 0, 1]},
    {"method": "lar"},
    {"method": "stagewise"},
    {"lambda_min": 0.5},
    {"max_active": 1},
]


def words(explanation):
    return " ".join(str(explanation).split())


def small_problems(count):
    generator = np.random.default_rng(7)
    return [(generator.integers(-1, 2, (4, 5)), generator.integers(-3, 4, 4)) for _ in range(count)]


@pytest.mark.parametrize(
    ("example", "statements"),
    [
        (
            textbook.identical_columns,
            ["X b = (5/2, 5/2)", "r = (1/2, 1/2)", "1/4 + 5/2 = 11/4", "E = {x1, x2}",
             "independent? No", "coefficients unique? No", "second minimiser b = (0, 5/2)"],
        ),
        (
            textbook.rank_deficient,
            ["b = (2, 0, 0)", "r = (1, 0)", "1/2 + 2 = 5/2", "x3 0 sqrt(2)/2 1 inside", "E = {x1}.",
             "independent? Yes", "coefficients unique? Yes"],
        ),
        (
            textbook.dependent_but_unique,
            ["b = (0, 0)", "1/2 + 0 = 1/2", "E = {x1, x2}", "inconclusive",
             "coefficients unique? Yes"],
        ),
        (textbook.identical_columns_exercise, ["b = (3/4, 3/4)", "= 7/4", "b = (0, 3/2)"]),
        (textbook.dependent_but_unique_exercise, ["E = {}", "coefficients unique? Yes"]),
    ],
)  # fmt: skip
def test_worked_examples_reach_their_known_conclusions(example, statements):
    text = words(hp.compute_path(*example()).at(example().lam).explain())
    assert [statement for statement in statements if statement not in text] == []


def test_the_listed_correlations_are_those_of_the_residual():
    X, y = textbook.three_covariates_sample(0.4, n=30, p=40)
    solution = hp.compute_path(X, y, loss="mean", fit_intercept=True).at(0.3)
    rows = re.findall(r"x(\d+) +\S+ +(\S+) +0.3 +(on|inside)", str(solution.explain()))
    correlations = X.T @ (y - X @ solution.coef - solution.intercept) / 30
    listed = [int(row[0]) - 1 for row in rows]
    assert set(listed) == set(np.argsort(-abs(correlations))[:20])
    assert [float(row[1]) for row in rows] == pytest.approx(correlations[listed], rel=1e-5)
    assert {j for j, row in zip(listed, rows, strict=True) if row[2] == "on"} == {*solution.support}


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_the_story_agrees_with_the_events_under_every_option(options):
    for X, y in small_problems(12):
        path = hp.compute_path(X, y, **options)
        for index, lam in enumerate(path.breakpoints):
            moves = _Scene(path._problem, path._knots, index).moves()
            told = {
                "join": ("join", "together", "follow", "admit", "share", "cross"),
                "leave": ("leave", "vanish", "cross"),
            }
            for kind, kinds in told.items():
                events = [e for e in path.events if (e.lam, e.kind) == (lam, kind)]
                expected = {name for event in events for name in event.names}
                assert {n for move in moves if move.kind in kinds for n in move.names} == expected
            assert all(move.rate > 1 for move in moves if move.kind == "out")
            assert "nan" not in str(path.at(lam).explain()).split()
        assert path.explain([0, 1]).latex().count("At ") == len(path.breakpoints)


def test_the_fit_is_said_to_go_straight_on_exactly_where_it_does():
    generator, straight = np.random.default_rng(1), 0
    for _ in range(150):
        X, y = generator.integers(0, 2, (4, 9)), generator.integers(0, 9, 4)
        path = hp.compute_path(X, y, exact=True)
        slopes = [list(X @ segment.coef.slope) for segment in path.segments]
        expected = sum(a == b for a, b in zip(slopes, slopes[1:], strict=False))  # noqa: RUF007
        assert words(path.explain(limit=99)).count("The fit goes straight on") == expected
        straight += expected
    assert straight > 0


def test_a_tied_variable_stays_out_or_rides():
    text = words(hp.compute_path([[1, 2], [0, 1]], [1, -1]).explain())
    assert "x2 stays out: as the others move, its correlation falls 2 times as fast" in text
    path = hp.compute_path(textbook.three_covariates(Fraction(1, 2)))
    assert "x3 stays at 0 but rides the boundary" in words(path.explain())


def test_bias_is_blamed_above_the_threshold_and_noise_below_it():
    path = hp.compute_path(textbook.three_covariates(Fraction(13, 20)))
    assert "(early): x3 has (Gamma z)_j = 13/10. Shrinkage bias" in words(path.explain([0, 1]))
    X, y = textbook.three_covariates_sample(0.4)
    path = hp.compute_path(X, y, loss="mean")
    gamma_z = np.linalg.lstsq(X[:, :2], X[:, 2], rcond=None)[0].sum()
    expected = f"(late): x3 has (Gamma z)_j = {gamma_z:.6g}. Noise lets it in"
    assert expected in words(path.explain(signs=[1, 1, 0]))


def test_a_false_variable_can_enter_without_noise_though_the_condition_holds():
    text = words(hp.compute_path([[1, 0, 1.5], [0, 1, -1], [0, 0, 1]], [3, 1, 0]).explain([0, 1]))
    assert "(Gamma z)_j = 0.5. Shrinkage bias lets it in, while the true variables are not" in text


def test_a_symbol_stays_in_the_blame():
    c = sympy.Symbol("c")
    [regime] = hp.regimes(textbook.three_covariates(c), c, (Fraction(1, 2), Fraction(7, 10)))
    assert "(Gamma z)_j = 2*c. Shrinkage bias" in words(regime.path.explain(["x1", "x2"]))


@pytest.mark.parametrize("sigma", [0, 1])
def test_the_parts_of_a_false_certificate_are_those_of_a_projection(sigma):
    generator, causes = np.random.default_rng(3), set()
    for _ in range(40):
        X, beta = generator.standard_normal((8, 7)), np.array([3, -1, 1, 0, 0, 0, 0])
        y = X @ beta + sigma * generator.standard_normal(8)
        path, inverse = hp.compute_path(X, y), np.linalg.pinv(X[:, :3])
        truth = Truth(path, None, beta)
        for index, lam in enumerate(path.breakpoints):
            for blame in truth.blames(index):
                x, residual = X[:, path.names.index(blame.name)], y - X @ path.coef(lam)
                assert blame.gamma_z == pytest.approx(inverse @ x @ [1, -1, 1])
                assert blame.shrinkage == pytest.approx(x @ X[:, :3] @ inverse @ residual / lam)
                noise = x @ (y - X[:, :3] @ inverse @ y) / lam
                assert blame.noise == pytest.approx(noise, abs=1e-8)
                causes.add(blame.cause)
    assert {"bias", "others"} <= causes
    assert ("noise" in causes) == bool(sigma)


def test_dependent_true_columns_have_no_gamma():
    text = words(hp.compute_path([[1, 1, 0], [0, 0, 1]], [3, 1]).explain([0, 1]))
    assert "FALSE ENTRY (late): x3." in text
    assert "There is no Gamma" in text


def test_a_long_story_is_cut_and_says_how_to_have_it_all():
    path = hp.compute_path(*textbook.worst_case(4))
    assert "21 more breakpoints; explain(limit=41)" in words(path.explain())
    assert words(path.explain(limit=41)).count("At lambda") == 41


def test_degenerate_inputs_are_explained():
    for X, y in ([[0, 0]], [0]), (scipy.sparse.eye(2), [3, 1]), (hp.Gram([[2]], [1]), None):
        path = hp.compute_path(X, y)
        assert "the path ends" in words(path.explain([]))
        for lam in 0, 0.5, np.inf:
            text = words(path.at(lam).explain())
            assert "coefficients unique? Yes" in text
            assert "nan" not in text.split()


def test_signs_given_as_a_support_are_refused():
    path = hp.compute_path(textbook.three_covariates(0.4))
    with pytest.raises(ValueError, match="Pass that as signs="):
        path.explain([1, 0, 0])
    with pytest.raises(TypeError, match="not both"):
        path.explain([0], signs=[1, 0, 0])


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("factors", [None, [1, 2], [1, np.inf]])
@pytest.mark.parametrize("weights", [None, [1, 3]])
def test_the_objective_shows_penalty_factors_and_sample_weights(weights, factors, exact):
    options = {"penalty_factor": factors, "sample_weight": weights, "exact": exact}
    text = words(hp.compute_path([[1, 0], [1, 1]], [3, 1], **options).at(1).explain())
    assert ("lambda ||b||_1" in text) == (factors is None)
    assert ("sum_j w_j |b_j|" in text) == ("<= lambda w_j" in text) == (factors is not None)
    assert ("sample weights" in text) == (weights is not None)
