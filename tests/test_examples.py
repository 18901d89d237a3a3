"""The examples run, and every public name shows one."""

import re
import runpy
import sys
import types
from functools import cached_property
from pathlib import Path

import pytest

import homotopy
from homotopy import estimators, textbook

FOLDER = Path(__file__).parent.parent / "examples"
MEMBERS = property, cached_property, types.FunctionType, staticmethod, classmethod
CONCLUSIONS = {
    "diabetes": "10 variables, 13 breakpoints",
    "inference": "95% interval p-value",
    "uniqueness": "every trade among them breaks a sign",
    "threshold": "holds on Interval.open(-1/2, 1/2)",
    "exercise_sheet": "5 exercises, with their answers",
    "false_entry": "Shrinkage bias lets it in",
    "recovery_probability": "c = 0.65 n = 2000 0 (",
    "remedies": "The adaptive lasso's solution at lambda = 0.05: 2 nonzero",
    "signals": "Basis pursuit finds spikes at (10, 25, 45)",
    "worst_case": "365 breakpoints, proved optimal: True",
}


@pytest.mark.parametrize("name", sorted({file.stem for file in FOLDER.glob("*.py")} - {"figures"}))
def test_an_example_reaches_its_conclusion(name, tmp_path, monkeypatch, capsys):
    picture = tmp_path / "figure.png"
    monkeypatch.syspath_prepend(FOLDER)
    monkeypatch.setattr(sys, "argv", [name, str(picture)])
    runpy.run_path(str(FOLDER / f"{name}.py"), run_name="__main__")
    assert CONCLUSIONS[name] in " ".join(capsys.readouterr().out.split())
    assert picture.exists() == (name != "threshold")


@pytest.mark.filterwarnings(
    "ignore::DeprecationWarning:jupyter_client", "ignore::DeprecationWarning:jupyter_core"
)
def test_the_notebook_shows_tables_formulas_and_figures(monkeypatch):
    import nbclient
    import nbformat

    monkeypatch.delenv("MPLBACKEND")
    notebook = nbformat.read(FOLDER / "lasso.ipynb", as_version=4)
    nbclient.execute(notebook, cwd=FOLDER.parent, timeout=600)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    kinds = {kind for output in outputs for kind in output.get("data", {})}
    assert {"text/html", "text/latex", "image/png"} <= kinds


def public_things():
    modules = homotopy, estimators, textbook
    named = {getattr(module, name) for module in modules for name in module.__all__}
    for thing in named - {textbook}:
        yield thing.__name__, thing
        for base in getattr(thing, "__mro__", ()):
            members = vars(base) if base.__module__.startswith("homotopy") else {}
            for name, member in members.items():
                if name[0] != "_" and isinstance(member, MEMBERS):
                    yield f"{thing.__name__}.{name}", member


def test_help_shows_an_example_for_every_public_name_method_and_property():
    things = dict(public_things())
    assert {"compute_path", "Path.plot", "Solution.coef", "HomotopyLasso.predict"} <= set(things)
    assert [name for name, thing in things.items() if ">>> " not in (thing.__doc__ or "")] == []


def test_the_reference_lists_every_public_name():
    text = (FOLDER.parent / "docs" / "reference.md").read_text(encoding="utf-8")
    listed = set(re.findall(r"\w+", " ".join(re.findall(r"`(.*?)`", text))))
    names = {name for name, _ in public_things() if "." not in name} - set(textbook.__all__)
    for kind in homotopy.Path, homotopy.Segment, homotopy.Solution:
        names |= {name for name in dir(kind) if name[0] != "_"}
    assert names - listed == set()
