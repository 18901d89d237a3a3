import pickle
from fractions import Fraction
from itertools import pairwise
from math import factorial, inf

import numpy as np
import pytest
import sympy
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.optimize import linprog

from homotopy import Gram, compute_path
from tests.contract.test_paths import CASES
from tests.oracle import Oracle
from tests.polytope_oracle import SolutionPolytope
from tests.problems import degenerate, near_columns, random_options

both = pytest.mark.parametrize("exact", [False, True])


def assert_equal_numbers(found, expected, exact):
    if exact:
        assert found.tolist() == [list(row) for row in expected]
    else:
        assert_allclose(found, np.array(expected, float), rtol=1e-8, atol=1e-11)


def assert_set_is(solution, truth, exact):
    assert solution.is_unique == truth.is_unique == solution.uniqueness.is_unique
    assert solution.equicorrelation_independent == truth.independent
    assert ("one of many" in repr(solution)) != truth.is_unique
    assert ("one of many" in repr(solution.refit())) != truth.is_unique
    assert_equal_numbers(solution.coef_ranges(), truth.ranges, exact)
    membership, penalised = solution.membership(), truth.oracle.penalised
    for j, (low, high) in enumerate(truth.ranges):
        if exact or j in penalised:  # a float that is fitted freely need not be exactly 0
            assert (j in membership.always) == (low > 0 or high < 0)
            assert (j in membership.never) == (low == high == 0)
    if truth.unbounded:
        for ask in (solution.vertices, solution.vertex):
            with pytest.raises(ValueError, match="whole line"):
                ask()
    else:
        vertices, vertex = solution.vertices(), solution.vertex()
        nearest = abs(np.array(truth.vertices, float) - vertex.astype(float)).sum(axis=1).argmin()
        assert_equal_numbers(vertex[None], [truth.vertices[nearest]], exact)
        if not exact:
            vertices = np.array(sorted(vertices.tolist(), key=lambda v: np.round(v, 9).tolist()))
        assert_equal_numbers(vertices if exact else vertices[::-1], truth.vertices, exact)
    if not truth.is_unique:
        witness, coef = solution.witness.astype(float), solution.coef.astype(float)
        assert abs(witness - coef).max() > 1e-6
        assert_allclose(np.array(truth.oracle.gram, float) @ (witness - coef), 0, atol=1e-9)
        assert all(witness[j] * truth.sides.get(j, 0) == abs(witness[j]) for j in penalised)


def assert_sets_match(path, oracle, exact):
    """Compare above the path, at each breakpoint, and in the middle of each segment."""
    ends = [oracle.breakpoints[0] + 2, *oracle.breakpoints]
    lams = [lam for high, low in pairwise(ends) for lam in ((high + low) / 2, low)]
    truths = [SolutionPolytope(oracle, lam) for lam in lams]
    for lam, truth in zip(lams, truths, strict=True):
        assert_set_is(path.at(lam if exact else float(lam)), truth, exact)
    verdicts = [truth.is_unique for truth in truths]
    assert [segment.is_unique for segment in path.segments] == verdicts[2::2]
    steps = zip(pairwise([inf, *lams]), pairwise([True, *verdicts]), strict=True)
    changes = [
        (float(high), "lost") if was else (float(low), "regained")
        for (high, low), (was, now) in steps
        if was != now
    ]
    found = [(float(lam), kind) for lam, kind in path.uniqueness_changes]
    assert found == [(pytest.approx(lam), kind) for lam, kind in changes]


@both
@pytest.mark.parametrize("seed", range(90))
def test_solution_sets_match_brute_force(seed, exact):
    X, y = degenerate(seed, most=6)
    options = random_options(seed, X) if seed >= 48 else {}
    assert_sets_match(compute_path(X, y, exact=exact, **options), Oracle.of(X, y, **options), exact)


@both
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_segments_of_the_small_cases_have_their_verdicts(case, exact):
    path = compute_path(case["X"], case["y"], positive=case["positive"], exact=exact)
    assert [segment.is_unique for segment in path.segments] == case["unique_inside_segment"]


@both
@pytest.mark.parametrize(("height", "total", "objective"), [(3, 2.5, 2.75), (2, 1.5, 1.75)])
def test_identical_columns_share_a_fixed_sum_in_any_way(height, total, objective, exact):
    solution = compute_path([[1, 1], [1, 1]], [height, height], exact=exact).at(1)
    assert not solution.is_unique
    assert not solution.equicorrelation_independent
    assert solution.uniqueness.fit_is_unique
    assert_equal_numbers(solution.vertices(), [(Fraction(total), 0), (0, Fraction(total))], exact)
    assert float(solution.objective) == pytest.approx(objective)
    assert solution.membership().sometimes == (0, 1)


def assert_is_corner(X, solution):
    vertex, coef = solution.vertex().astype(float), solution.coef.astype(float)
    assert np.count_nonzero(coef) > 100
    assert np.linalg.matrix_rank(X[:, vertex != 0]) == np.count_nonzero(vertex)
    assert_allclose(X @ vertex, X @ coef, atol=1e-9)
    assert_allclose(abs(vertex).sum(), abs(coef).sum(), rtol=1e-12)


@both
def test_one_vertex_is_found_among_too_many_to_list(exact):
    rng = np.random.default_rng(0)
    X = np.tile(rng.integers(-3, 4, (30, 8)), 50)  # 50 ** 8 vertices
    assert_is_corner(X, compute_path(X, rng.integers(-9, 9, 30), exact=exact).at(1))


def test_a_vertex_of_basis_pursuit_has_no_more_nonzeros_than_rows():
    rng = np.random.default_rng(0)
    X = np.vstack([np.ones(200), rng.normal(size=(9, 200))])  # every column is on one face
    assert_is_corner(X, compute_path(X, X @ rng.random(200)).at(0))


@pytest.mark.parametrize("root", [2**0.5, sympy.sqrt(2)])
def test_a_rank_deficient_design_can_have_a_unique_solution(root):
    solution = compute_path([[1, 0, 1 / root], [0, 1, 1 / root]], [3, 0]).at(1)
    assert solution.coef.tolist() == [2, 0, 0]
    assert solution.equicorrelation == (0,)
    assert solution.equicorrelation_independent
    assert solution.witness is None
    assert solution.vertices().tolist() == [[2, 0, 0]]


@both
@pytest.mark.parametrize(
    ("lam", "condition", "unique"), [(2, True, True), (1, False, True), (0.5, False, False)]
)
def test_the_sufficient_condition_is_not_necessary(lam, condition, unique, exact):
    report = compute_path([[1, 1], [0, 0]], [1, 0], exact=exact).at(lam).uniqueness
    assert (report.condition_applies, report.is_unique) == (condition, unique)


def factorial_design(seed):
    """Return indicators of three factors and an interaction, which are dependent in many ways."""
    rng = np.random.default_rng(seed)
    levels = rng.integers(0, 3, (3, 14))
    cells = np.eye(9, dtype=int)[3 * levels[0] + levels[1]]
    return np.hstack([*np.eye(3, dtype=int)[levels], cells]), rng.integers(-4, 5, 14)


def assert_floats_agree_with_exact_arithmetic(X, y, **options):
    rough, exact = (compute_path(X, y, exact=flag, **options) for flag in (False, True))
    assert [s.is_unique for s in rough.segments] == [s.is_unique for s in exact.segments]
    for lam in [*exact.breakpoints, *((s.high + s.low) / 2 for s in exact.segments)]:
        found, truth = rough.at(float(lam)), exact.at(lam)
        assert_allclose(found.coef_ranges(), truth.coef_ranges().astype(float), rtol=1e-8)
        assert found.equicorrelation_independent == truth.equicorrelation_independent
        assert len(found.vertices(10**4)) == len(truth.vertices(10**4))


@pytest.mark.parametrize("seed", range(4))
def test_larger_solution_sets_are_the_same_in_both_arithmetics(seed):
    assert_floats_agree_with_exact_arithmetic(*factorial_design(seed), fit_intercept=seed % 2 == 1)


def assignments(size):
    """Return a solution set that is a multiple of the doubly stochastic matrices."""
    ones, identity = np.ones((1, size), int), np.eye(size, dtype=int)
    return np.vstack([np.kron(identity, ones), np.kron(ones, identity)]), [2] * (2 * size)


@pytest.mark.parametrize(("size", "exact"), [(3, True), (4, True), (4, False), (5, False)])
def test_the_vertices_of_the_birkhoff_polytope_are_the_permutations(size, exact):
    vertices = compute_path(*assignments(size), exact=exact).at(2).vertices().astype(float)
    assert len(np.unique(vertices.round(), axis=0)) == len(vertices) == factorial(size)
    assert_allclose(vertices, vertices.round())
    assert_allclose(vertices @ assignments(size)[0].T, 1)


def test_vertices_multiply_across_blocks_until_the_limit():
    solution = compute_path(np.repeat(np.eye(10), 2, axis=1), np.arange(2, 12)).at(1)
    assert len(np.unique(solution.vertices(limit=1024), axis=0)) == 1024
    with pytest.raises(ValueError, match="more than limit = 1,023 vertices"):
        solution.vertices(limit=1023)


def test_thousands_of_copies_each_range_from_nothing_to_everything():
    solution = compute_path(np.ones((1, 2000)), [3]).at(1)
    assert_allclose(solution.coef_ranges(), [[0, 2]] * 2000)
    with pytest.raises(ValueError, match="more than limit"):
        solution.vertices()
    assert_allclose(compute_path(np.ones((1, 500)), [3]).at(1).vertices(), 2 * np.eye(500))


@pytest.mark.parametrize("seed", range(12))
def test_solution_sets_do_not_depend_on_scale_or_container(seed):
    X, y = map(np.array, degenerate(seed))
    path = compute_path(X, y)
    others = [
        (compute_path(sparse.csr_array(X), y), 1, 1),
        (compute_path(Gram(X.T @ X, X.T @ y)), 1, 1),
        (compute_path(X * 1e60, y * 1e-30), 1e30, 1e-90),
        (compute_path(X * 1e-60, y * 1e60), 1, 1e120),
    ]
    for other, lam_unit, unit in others:
        assert [s.is_unique for s in other.segments] == [s.is_unique for s in path.segments]
        for lam in path.breakpoints:
            ranges = other.at(lam * lam_unit).coef_ranges() / unit
            assert_allclose(ranges, path.at(lam).coef_ranges(), rtol=1e-8)


@pytest.mark.parametrize("seed", range(24))
def test_stopping_early_changes_no_verdict(seed):
    X, y = degenerate(seed)
    path = compute_path(X, y)
    stops = [{"max_active": 2}, *({"lambda_min": lam} for lam in path.breakpoints[:3])]
    for stop in [*stops, {"lambda_min": path.breakpoints[0] * 0.37}]:
        short = compute_path(X, y, **stop)
        end = short.breakpoints[-1]
        assert short.at(end).uniqueness.is_unique == path.at(end).is_unique
        assert short.at(end).equicorrelation_independent == path.at(end).equicorrelation_independent
        assert_allclose(short.at(end).coef_ranges(), path.at(end).coef_ranges(), rtol=1e-8)


def test_standardising_ties_columns_that_are_multiples():
    path = compute_path([[1, -4], [1, -4]], [3, 3], standardize=True)
    assert_allclose(path.at(0).coef_ranges(), [[0, 3], [-0.75, 0]])
    assert compute_path([[1, -4], [1, -4]], [3, 3]).at(0).is_unique


@pytest.mark.parametrize("seed", range(4))
def test_columns_that_nearly_agree_are_independent(seed):
    path = compute_path(*near_columns(seed, 1e-11))
    assert path.uniqueness_changes == ()
    assert all(path.at(lam).equicorrelation_independent for lam in path.breakpoints)


@pytest.mark.parametrize("method", ["lar", "stagewise"])
def test_other_methods_have_no_solution_set(method):
    path = compute_path([[1, 1], [1, 1]], [3, 3], method=method)
    assert "one of many" not in repr(path.at(1)) + repr(path.segments)
    questions = [path.at(1).coef_ranges, lambda: path.segments[0].is_unique]
    for question in [*questions, lambda: path.uniqueness_changes]:
        with pytest.raises(ValueError, match="do not minimise the lasso objective"):
            question()


@both
def test_answers_survive_pickling(exact):
    path = compute_path([[1, 1], [1, 1]], [3, 3], exact=exact)
    solution, segment = path.at(1), path.segments[0]
    reports = solution.uniqueness, solution.membership(), segment.is_unique
    solution, segment, copies = pickle.loads(pickle.dumps((solution, segment, reports)))
    assert (solution.uniqueness, solution.membership(), segment.is_unique) == copies == reports
    assert_array_equal(solution.witness, path.at(1).witness)


def test_ranges_on_mushroom_are_those_of_linear_programs(load):
    data = load("mushroom")
    X = data["X"].astype(float)
    path = compute_path(X, data["y"])
    solution = path.at(path.breakpoints[-10:-8].mean())
    members = list(solution.equicorrelation)
    sides = solution.certificate[members]
    _, sizes, rows = np.linalg.svd(X[:, members] * sides, full_matrices=False)
    rows = rows[sizes > 1e-9 * sizes[0]]
    fit = rows @ abs(solution.coef[members])
    for j, unit in zip(members, np.diag(sides), strict=True):
        ends = [sense * linprog(sense * unit, A_eq=rows, b_eq=fit).fun for sense in (1, -1)]
        assert_allclose(solution.coef_ranges()[j], ends, atol=1e-6)
