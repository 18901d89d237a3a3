"""`latex()` gives paragraphs and tables that pdflatex sets within the page."""

import re
import runpy
import shutil
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
import sympy

import homotopy as hp
from homotopy import textbook
from homotopy.display import latex
from homotopy.display.document import Phrase, vector
from tests.display.test_display import results
from tests.problems import correlated
from tests.test_examples import FOLDER

AWKWARD = [
    "[a_b] 5% & #1",
    r"*$\input{x}$^~",
    '<"a"|`b`--c>',
    "Größe í ç ł ą þ",
    "βΩ µg/m³ °C",
    "体重 вес \N{SNOWMAN}",
    "a_very_long_name_" * 4,
    "line\nbreak \\",
]
needs_pdflatex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is missing")


def typeset(file):
    """Return the number of pages. Any error, lost character or overfull box fails."""
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", file.name]
    run = subprocess.run(command, cwd=file.parent, capture_output=True, check=False)
    log = file.with_suffix(".log").read_text(encoding="latin-1")
    assert run.returncode == 0, log[-1500:]
    assert re.findall("Overfull.*|Missing character.*", log) == []
    return int(re.search(r"\((\d+)pages?,", re.sub(r"\s", "", log))[1])


def pages(folder, shown):
    opening = r"\documentclass{article}\usepackage{amsmath,amssymb,graphicx,longtable}"
    parts = [opening, r"\begin{document}", *(one.latex() for one in shown), r"\end{document}"]
    (folder / "page.tex").write_text("\n".join(parts), encoding="utf-8")
    return typeset(folder / "page.tex")


def test_prose_is_left_for_latex_to_wrap_and_numbered_names_have_subscripts():
    path = hp.compute_path([[1, 0], [1, 2]], [4, -6], exact=True)
    source = path.explain().latex()
    assert r"\(x_{2}\) reaches the boundary, with a negative correlation." + "\n\n" in source
    assert r"\text{" not in source and r"\begin{array}" not in source
    assert r"\(x_{1}\) & \(4\) \\" in path.at(0).latex()
    assert r"\(\frac{8}{3}\) & join & \(+x_{1}\) \\" in path.latex()
    assert r"{x_{2}}\text{ reaches the boundary, with" in path.explain()._repr_latex_()


def test_signs_and_exponents_are_mathematics_but_not_in_names():
    X, y = np.eye(4)[:, :2], [-9, 0, 1, 1]
    options = {"names": ["1e-05", "-b"], "fit_intercept": False}
    path = hp.compute_path(X, y, **options)
    assert r"join & \(-\)1e-05 \\" in path.latex()
    assert r"\{\(-\)1e-05\}" in path.explain([0]).latex()
    row = hp.selective_inference(X, y, 1, sigma=1, **options).latex().split("\n1e-05 & ")[1]
    assert row.startswith(r"\(-9\) & \(1\) & {[}\(-") and r"\times 10^{-19}\)" in row
    assert latex.cell(Phrase("$b = {}$, $s = ${}", -1, vector([1, -1]))) == (
        r"\(b = -1\), \(s = (1\),~\(-1)\)"
    )


@pytest.mark.parametrize("name", ["max1", "x1 rate", "x01", "x1-x2", "ax1"])
def test_other_names_get_no_subscript(name):
    assert latex.cell(name) == name


def test_a_character_that_the_fonts_lack_is_kept_beside_its_code():
    assert latex.cell("e\N{COMBINING ACUTE ACCENT}体") == r"\'{e}\unicodechar{4F53}{体}"


def test_a_long_table_has_all_of_its_rows():
    path = hp.compute_path(np.eye(30, dtype=int), np.arange(1, 31), exact=True)
    assert path.latex().count("& join &") == path.at(0).latex().count(r"\(x_{") == 30


@needs_pdflatex
@pytest.mark.parametrize("exact", [False, True])
def test_every_result_compiles(exact, tmp_path):
    assert pages(tmp_path, results(exact)) > 3


@needs_pdflatex
def test_awkward_names_and_wide_tables_compile(tmp_path):
    X, y = correlated(9, 8)
    options, signs = {"names": AWKWARD, "fit_intercept": True}, [1, -1, 1, 1, 1, 0, 0, 0]
    path = hp.compute_path(X, y, **options)
    reports = hp.check_solution(X, y, signs, 1, **options), hp.irrepresentable(X, signs, **options)
    explained = [result.explain() for result in (path, path.at(0), *reports)]
    assert pages(tmp_path, [path, path.at(0), *explained]) > 3


@needs_pdflatex
def test_roots_and_symbols_compile(tmp_path):
    c = sympy.Symbol("c")
    found = hp.regimes(textbook.three_covariates(c), c, (Fraction(1, 4), 1 / sympy.sqrt(2)))
    paths = [hp.compute_path(*textbook.rank_deficient()), found[-1].path]
    condition = hp.irrepresentable(textbook.three_covariates(c), [1, 1, 0])
    assert pages(tmp_path, [*found, condition, *(x.explain() for x in [*paths, condition])]) > 1


@needs_pdflatex
def test_a_long_path_runs_over_several_pages(tmp_path):
    assert pages(tmp_path, [hp.compute_path(*textbook.worst_case(5))]) > 2


@needs_pdflatex
def test_the_exercise_sheet_compiles(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["exercise_sheet", str(tmp_path / "sheet.tex")])
    runpy.run_path(str(FOLDER / "exercise_sheet.py"))
    assert typeset(tmp_path / "sheet.tex") > 3
