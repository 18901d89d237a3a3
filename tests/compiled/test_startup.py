"""What a new process loads and compiles."""

from tests.compiled.processes import run


def test_a_tiny_path_loads_no_heavy_library():
    code = """
import sys, homotopy
print(homotopy.compute_path([[1, 1, 0], [0, 1, 1]], [2, 1]))
heavy = {"matplotlib", "numba", "pandas", "scipy", "sklearn", "sympy"} & set(sys.modules)
assert not heavy, heavy
"""
    assert "join" in run(code).stdout


def test_a_second_process_compiles_nothing():
    code = """
import numpy, homotopy
from numba.core import event
X = numpy.random.default_rng(0).normal(size=(60, 900))
with event.install_recorder("numba:compile") as compiles:
    homotopy.compute_path(X, X[:, 0]).coefs
print(len(compiles.buffer))
"""
    run(code)
    second = run(code)
    assert (second.stdout.strip(), second.stderr) == ("0", "")
