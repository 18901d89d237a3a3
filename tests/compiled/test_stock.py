"""The engine needs nothing from numba's internals, and reads nothing out of bounds."""

import pytest

from tests.compiled.processes import run


def test_the_oracle_agrees_on_stock_numba_with_bounds_checks():
    code = """
import sys
from homotopy.compiled import native
from tests.checks import assert_matches_oracle, assert_same_path
from tests.contract.test_paths import seeded
from tests.problems import correlated
from tests.response_checks import assert_line_matches_oracle, degenerate_line
from tests.routes import path_by

for seed in range(40):
    X, y, options, oracle = seeded(seed, seed % 2 == 1)
    for route in ("compiled", "working_set"):
        assert_matches_oracle(path_by(route, X, y, **options), oracle)
X, y = correlated(40, 150)  # enough to fill the queue of pivots, and to grow the log
dense = path_by("compiled", X, y)
assert dense.verify().ok
assert_same_path(path_by("working_set", X, y), dense)
for seed in range(12):
    assert_line_matches_oracle(*degenerate_line(seed))
for name in ("linking", "counting", "aligned"):
    assert f"homotopy.compiled.{name}" not in sys.modules

def past_the_end(vector):
    return vector[len(vector)]

try:
    native.Entry(past_the_end)(y[:3])
except IndexError:
    print("checked")
"""
    assert run(code, HOMOTOPY_STOCK_NUMBA="1", NUMBA_BOUNDSCHECK="1").stdout == "checked\n"


@pytest.mark.parametrize("verdict", ["1 / 0", "False"], ids=["raises", "fails"])
def test_kernels_compile_without_the_parts_whose_probes_do_not_pass(verdict):
    code = f"""
import numba, numpy as np
from homotopy.arithmetic import linear
from homotopy.compiled import aligned, counting, linking, native, options, tiles

probed = []
def probe():
    probed.append(True)
    return {verdict}
aligned.works = counting.works = linking.works = tiles.works = probe
del aligned.allocate, counting.PlainCounts, linking.LinkOnly
native._register_marked()

@numba.njit(**options.ENTRY)
def square(matrix):
    out = linear.blank(matrix, len(matrix), len(matrix))
    linear.set_product(out, matrix, matrix)
    return out

matrix = np.arange(9.0).reshape(3, 3)
assert (square(matrix) == matrix @ matrix).all()
assert len(probed) == 4
assert not any(map(options.optional, ("aligned", "counting", "linking", "tiles")))
"""
    run(code, HOMOTOPY_STOCK_NUMBA="")


def test_plain_counts_free_all_that_a_path_allocates_and_stay_out_of_the_users_code():
    code = """
import gc, numba, numpy as np
from numba.core.runtime import rtsys
from homotopy import compute_path, sparse_codes
from homotopy.compiled import options
from tests.problems import correlated

def live():
    gc.collect()
    counts = rtsys.get_allocation_stats()
    return counts.mi_alloc - counts.mi_free

X, y = correlated(40, 900)
compute_path(X, y)
before = live()
compute_path(np.hstack([X, X[:, :5] + X[:, 5:10]]), y)
sparse_codes(X, X[:, :200], 1.0, workers=4)
assert live() == before

copies = numba.njit(lambda size: [np.zeros(size) for _ in range(size)])
copies(2)
[assembly] = copies.inspect_llvm().values()
assert options.optional("counting") and "atomicrmw" in assembly
"""
    run(code, HOMOTOPY_STOCK_NUMBA="", NUMBA_NRT_STATS="1")


def test_an_entry_names_none_of_its_copies_for_later_code_to_be_linked_to(tmp_path):
    code = """
import numpy as np
from homotopy.compiled import native

def rows(size):
    return [np.zeros(size) for _ in range(size)]

entry = native.Entry(rows)
entry(2)
[compiled] = entry._dispatcher.overloads.values()
named = [f.name for f in compiled.library.get_defined_functions() if f.linkage.name != "private"]
assert named and all("rows_" in name for name in named), named
"""
    run(code, HOMOTOPY_STOCK_NUMBA="", NUMBA_CACHE_DIR=str(tmp_path))
