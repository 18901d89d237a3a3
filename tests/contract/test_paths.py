"""One suite for every route: floats match to rounding, and exact numbers with `==`."""

import json
from fractions import Fraction
from functools import cache
from pathlib import Path

import pytest

from homotopy import Gram
from tests.checks import assert_matches_oracle, assert_path_is
from tests.oracle import Oracle
from tests.problems import degenerate, random_options
from tests.routes import ROUTES, path_by

CASES = json.loads(Path(__file__).with_name("small_cases.json").read_text())

pytestmark = pytest.mark.parametrize("route", ROUTES)


@cache
def seeded(seed, with_options):
    X, y = degenerate(seed, most=6)
    options = random_options(seed, X) if with_options else {}
    return X, y, options, Oracle.of(X, y, **options)


@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
def test_a_known_trap_has_its_known_path(case, route):
    path = path_by(route, case["X"], case["y"], positive=case["positive"])
    coefs = [list(map(Fraction, row)) for row in case["coefs"]]
    # A coefficient that is the gap between two close events inherits the rounding of the inputs.
    smallest = min((abs(b) for row in coefs for b in row if b), default=1)
    rtol = 2.0**-52 / smallest if case["name"].startswith("near_joins") else 0
    breakpoints = list(map(Fraction, case["breakpoints"]))
    assert_path_is(path, breakpoints, coefs, case["events"], max(rtol, 1e-8))


@pytest.mark.parametrize("with_options", [False, True], ids=["plain", "options"])
@pytest.mark.parametrize("seed", range(120))
def test_the_path_is_the_least_norm_one_that_brute_force_finds(seed, with_options, route):
    X, y, options, oracle = seeded(seed, with_options)
    path = path_by(route, X, y, **options)
    assert_matches_oracle(path, oracle)


@pytest.mark.parametrize("seed", range(30))
def test_the_path_depends_only_on_the_gram_matrix(seed, route):
    *_, oracle = seeded(seed, False)
    assert_matches_oracle(path_by(route, Gram(oracle.gram, oracle.xty)), oracle)
