"""Results print briefly, and users' names stay text in every format."""

import pickle
import re
from fractions import Fraction
from html.parser import HTMLParser

import numpy as np
import pytest
import sympy

import homotopy as hp
from homotopy import textbook
from homotopy.display import maths, plain
from homotopy.display.text import number_text
from homotopy.results.events import signed_names

NAMES = ["<b>&", r"$\lambda$ {}", "_é%#^~"]


def results(exact):
    X, y = textbook.three_covariates_sample(0.65, n=12)
    X, y, truth = X.round(1), y.round(1), [1, 1, 0]
    options = {"names": NAMES, "exact": exact}
    mean = {**options, "loss": "mean"}
    path = hp.compute_path(X, y, fit_intercept=True, **options)
    solution = path.at(0)
    curve = hp.recovery_curve(X, truth, 0.1, loss="mean", replications=3, names=NAMES)
    check = hp.check_solution(X, y, truth, 1, **options)
    condition = hp.irrepresentable(X, truth, **options)
    return [
        *(path, path.segments[-1], *path.events, *path.false_entries([0]), path.verify()),
        *(solution, solution.refit(), solution.uniqueness, solution.membership()),
        *(solution.explain(), path.explain([0]), curve, curve.for_some_lambda),
        hp.cross_validate(X, y, cv=2, **options),
        *(check, check.explain(), condition, condition.explain()),
        hp.primal_dual_witness(X, y, truth, 0.1, **mean),
        hp.noiseless_recovery(X, truth, **mean),
        hp.recovery_guarantee(X, truth, 1, 0.05, **mean),
        hp.estimation_errors(path, truth),
        hp.thresholded_lasso(X, y, 0.01, 0.5, **mean),
        hp.neighbourhood_selection(X, 0.01, **mean),
        hp.compatibility_constant(X, [0, 1], **options),
    ]


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.texts = set(), []
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.texts.append(data)


@pytest.mark.parametrize("exact", [False, True])
def test_every_result_renders_with_its_names_as_text(exact):
    for result in results(exact):
        text, source = repr(result), result._repr_latex_()
        assert "np." not in text
        assert repr(pickle.loads(pickle.dumps(result))) == text
        unescaped = re.sub(r"\\[$%#&{}_]", "", source)
        assert unescaped.count("$") == 2
        assert unescaped.count("{") == unescaped.count("}")
        assert not re.search(r"[%#~]|\\text(bf)?\{[^}]*[\\_^&<>]", unescaped)
        if result._repr_html_() is not None:
            page = Page(result._repr_html_())
            assert page.tags <= {
                "div",
                "p",
                "strong",
                "span",
                "table",
                "thead",
                "tbody",
                "tr",
                "th",
                "td",
            }
            assert all(run == "$" or "$" not in run for run in page.texts)
            assert all((name in text) == (name in "".join(page.texts)) for name in NAMES)


def test_a_regime_renders_its_formulas_as_latex():
    c = sympy.Symbol("c")
    regime = hp.regimes(textbook.three_covariates(c), c, (Fraction(1, 2), Fraction(7, 10)))[0]
    assert repr(regime).startswith("on (1/2, 7/10): lasso path")
    assert r"\frac{2 c^{2} - 1}{c - 1}" in regime._repr_latex_()
    assert regime._repr_html_() is None


def test_columns_line_up_whatever_the_script_of_the_names():
    names = ["e\N{COMBINING ACUTE ACCENT}", "\u4f53\u91cd", "a\nb"]
    lines = repr(hp.compute_path(np.eye(3), [3, 2, 1], names=names).at(0)).splitlines()
    assert lines[2:] == [f"{names[0]}         3", f"{names[1]}      2", r"a\nb      1"]


def test_numbers_too_long_to_read_are_rounded():
    huge = sympy.Rational(2 * 10**5000 + 1, 3 * 10**5000)
    assert number_text(huge) == "~0.666667"
    assert number_text(sympy.Integer(10) ** 5000) == "~1.00000e+5000"
    assert maths.number(huge) == r"{\approx}0.666667"
    assert maths.number(-2.5e-7) == r"-2.5 \times 10^{-7}"
    assert number_text(-0.0) == "0"


@pytest.mark.parametrize("seed", range(8))
def test_a_long_path_prints_the_events_at_both_of_its_ends(seed):
    generator = np.random.default_rng(seed)
    X, y = generator.integers(-1, 2, (30, 45)), generator.integers(-2, 3, 30)
    path = hp.compute_path(X, y, lambda_min=1e-3 * (seed % 2))
    shown = [*path.breakpoints[:12], *path.breakpoints[-5:]]
    rows = [re.split(r"  +", line) for line in repr(path).splitlines()]
    assert [row for row in rows if row[1:2] in (["tie"], ["leave"], ["join"])] == [
        [plain.cell(e.lam), e.kind, plain.cell(signed_names(e))]
        for e in path.events
        if e.lam in shown
    ]
    assert f"{len(path.breakpoints) - 17} more breakpoints" in repr(path)


def test_printing_a_long_path_does_not_build_all_of_its_events():
    path = hp.compute_path(*textbook.worst_case(5), exact=False)
    assert len(repr(path).splitlines()) < 25
    assert not {"_events", "_segments", "_coefs"} & set(vars(path))


def test_a_path_says_so_exactly_when_some_segment_has_many_solutions():
    generator, seen = np.random.default_rng(0), set()
    for _ in range(60):
        path = hp.compute_path(generator.integers(-1, 2, (3, 5)), generator.integers(-2, 3, 3))
        many = not all(segment.is_unique for segment in path.segments)
        assert ("one of many" in repr(path)) == many
        seen.add(many)
    assert seen == {False, True}


def test_a_solution_prints_its_intercept():
    assert "(intercept)  1.5" in repr(
        hp.compute_path([[0], [1]], [1, 3], fit_intercept=True).at(0.5)
    )


def test_exact_lines_and_predictions_come_multiplied_out():
    root = sympy.sqrt(2)
    path = hp.compute_path([[1]], [1 + sympy.sqrt(3)])
    assert path.predict([[root]], 0)[0] == root + sympy.sqrt(6)
    line = hp.compute_path([[1 + root]], [1]).segments[0].coef
    assert line(root)[0] == 3 - 2 * root


def test_a_radical_or_formula_with_thousands_of_digits_is_written_rounded():
    nearly_one = sympy.Rational(10**5000 + 1, 10**5000)
    assert number_text(nearly_one * sympy.sqrt(2)) == "~1.41421"
    assert number_text(nearly_one * sympy.Symbol("t") + 1) == "~1.0*t + 1.0"
