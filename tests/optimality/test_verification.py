"""Float `verify` passes right paths and fails wrong ones, which are built here by hand."""

from fractions import Fraction

import numpy as np
import pytest
from scipy import sparse

from homotopy import Gram, compute_path
from homotopy.optimality import shortest
from homotopy.optimality.verification import verify_floats
from homotopy.problem.options import Options
from homotopy.problem.prepare import prepare
from tests.hard_cases import blurred_spikes, grid_graph, nearly_singular
from tests.oracle import Oracle
from tests.problems import correlated, degenerate, random_options

METHODS = ["lasso", "lar", "stagewise"]


def verdict(X, y, lams, coefs, **options):
    lams, coefs = np.array(lams, float), np.array(coefs, float)
    features, responses = prepare(X, y, Options(**options))
    problem = responses.problem(features, 0)
    return verify_floats(problem, lams, np.arange(coefs.shape[1]), coefs)


def exact_path(X, y, **options):
    """Return the breakpoints and coefficients for the floats as they stand, digit for digit."""
    fractions = np.vectorize(Fraction, otypes=[object])
    path = compute_path(fractions(X), fractions(y), **options)
    return path.breakpoints.astype(float), path.coefs.astype(float)


@pytest.mark.parametrize("method", METHODS)
def test_exact_paths_pass_once_rounded(method):
    for seed in range(60):
        X, y = degenerate(seed, most=7)
        options = random_options(seed, X) | {"method": method}
        options["positive"] = options.get("positive", False) and method != "lar"
        path = compute_path(X, y, exact=True, **options)
        assert verdict(X, y, path.breakpoints, path.coefs, **options).ok, seed


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("share", [0, 1 / 3, 0.49999])
@pytest.mark.parametrize(
    "problem",
    [([[1, 1]], [1]), (sparse.csr_array([[1, 1]]), [1]), (Gram(np.ones((2, 2)), [1, 1]), None)],
)
def test_an_optimal_path_that_is_not_the_shortest_fails(problem, share, method):
    assert verdict(*problem, [1, 0], [[0, 0], [0.5, 0.5]], method=method).ok
    report = verdict(*problem, [1, 0], [[0, 0], [share, 1 - share]], method=method)
    assert "least norm" in report.problem


def test_unpenalised_copies_must_share_equally():
    assert verdict([[1, 1]], [2], [0], [[1, 1]], penalty_factor=[0, 0]).ok
    assert "least norm" in verdict([[1, 1]], [2], [0], [[3, -1]], penalty_factor=[0, 0]).problem


def test_the_shortest_solution_in_another_norm_passes_just_if_it_is_the_same():
    verdicts = []
    for seed in range(80):
        X, y = degenerate(seed, most=6)
        # Stretching a column and its penalty alike keeps the solutions, and changes their norms.
        stretch = np.arange(1, len(X[0]) + 1)
        stretched = np.vectorize(lambda x: Fraction(str(x)), otypes=[object])(X) * stretch
        other = compute_path(stretched, y, penalty_factor=stretch, exact=True)
        coefs = (other.coefs * stretch).astype(float)
        shortest = np.array_equal(coefs, np.array(Oracle.of(X, y).coefs, float))
        report = verdict(X, y, other.breakpoints, coefs)
        assert report.ok == shortest and (shortest or "least norm" in report.problem), seed
        verdicts.append(shortest)
    assert 15 < sum(verdicts) < 65


@pytest.mark.parametrize("shape", [(200, 60), (40, 300)])
def test_a_forgotten_copy_fails_among_many_columns(shape):
    X, y = correlated(*shape)
    path = compute_path(X, y)
    copied = np.column_stack([X, X[:, path.events[20].variables[0]]])
    coefs = np.column_stack([path.coefs, path.breakpoints * 0])
    assert "least norm" in verdict(copied, y, path.breakpoints, coefs).problem


def factored_by_verify(monkeypatch, method, path):
    factored, factor = [], getattr(shortest._Root, method)

    def counted(root, places):
        factored.append(tuple(places))
        return factor(root, places)

    monkeypatch.setattr(shortest._Root, method, counted)
    assert path.verify().ok
    return factored


@pytest.mark.parametrize(
    ("case", "method"),
    [(nearly_singular(150), "triangle_if_doubtful"), (grid_graph(7), "dependent_face")],
    ids=["singular", "grid"],
)
def test_no_face_is_factored_twice(monkeypatch, case, method):
    factored = factored_by_verify(monkeypatch, method, compute_path(*case[:2]))
    assert len(factored) == len(set(factored)) > 0


@pytest.mark.parametrize("case", [nearly_singular(150), blurred_spikes()], ids=["one", "many"])
def test_nearly_dependent_columns_are_cleared_for_many_segments_at_once(monkeypatch, case):
    path = compute_path(*case[:2])
    factored = factored_by_verify(monkeypatch, "triangle_if_doubtful", path)
    assert 0 < len(factored) < len(path.breakpoints) / 10


def test_a_forgotten_copy_fails_among_nearly_dependent_columns():
    X, y, _ = blurred_spikes()
    path = compute_path(X, y)
    copied = np.column_stack([X, X[:, path.events[0].variables[0]]])
    coefs = np.column_stack([path.coefs, path.breakpoints * 0])
    assert "least norm" in verdict(copied, y, path.breakpoints, coefs).problem


def test_a_flow_fails_from_the_first_breakpoint_at_which_it_is_not_the_shortest():
    X, y, _ = grid_graph(5)
    stretch = 1 + np.arange(X.shape[1]) / 8
    other = compute_path(X * stretch, y, penalty_factor=stretch)
    lams, coefs = other.breakpoints, other.coefs * stretch
    longer = abs(coefs - compute_path(X, y).coef(lams)).max(axis=1) > 1e-9
    report = verdict(X, y, lams, coefs)
    assert "least norm" in report.problem and report.lam == lams[longer.argmax() - 1]


@pytest.mark.parametrize("method", METHODS)
def test_a_breakpoint_without_a_bend_fails(method):
    X, y = correlated(12, 5)
    path = compute_path(X, y, method=method)
    for extra in (*(0.3 * path.breakpoints[1:] + 0.7 * path.breakpoints[:-1]), 1e3):
        lams = np.sort([*path.breakpoints, extra])[::-1]
        report = verdict(X, y, lams, path.coef(lams), method=method)
        assert "bend" in report.problem and report.lam == extra


def time_stamps(seed):
    """Start, end and duration in whole seconds, and something else."""
    rng = np.random.default_rng(seed)
    start, duration = 1.7e9 + rng.integers(0, 3600, 60), rng.integers(1, 600, 60)
    X = np.column_stack([start, start + duration, duration, rng.integers(-9, 10, 60)])
    return X, X[:, 2] / 100 + X[:, 3] + rng.normal(size=60)


@pytest.mark.parametrize("unit", [60, 3600, 86400])
@pytest.mark.parametrize("seed", range(3))
def test_a_path_that_fits_the_rounding_of_time_stamps_fails(seed, unit):
    X, y = time_stamps(seed)
    lams, coefs = exact_path(X, y, fit_intercept=True)
    assert verdict(X / unit, y, lams / unit, coefs * unit, fit_intercept=True).ok
    lams, coefs = exact_path(X / unit, y, fit_intercept=True)
    assert "least norm" in verdict(X / unit, y, lams, coefs, fit_intercept=True).problem


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("positive", [False, True])
@pytest.mark.parametrize("gap", [1e-11, 1e-12])
def test_an_end_with_tiny_gradients_must_still_be_least_squares(gap, positive, container):
    X, options = container([[1, -1], [0, gap]]), {"positive": positive}
    report = verdict(X, [1, 1], [1, 0], [[0, 0], [1, 0]], **options)
    assert "least squares" in report.problem
    # Only a negative coefficient would help here.
    assert verdict(X, [1, -1], [1, 0], [[0, 0], [1, 0]], **options).ok == positive


def test_columns_that_are_dependent_to_rounding_need_not_be_told_apart():
    assert verdict([[1, 1], [0, 1e-15]], [1, 1], [1, 0], [[0, 0], [0.5, 0.5]]).ok


def test_stagewise_on_squared_hinges_fails_if_it_stops_early():
    t = np.array([0, 5, 12, 21, 33, 34, 60, 90, 130, 230, 235, 240.0])
    X = np.maximum(t[:, None] - t[:-1], 0) ** 2
    y = X[:, [2, 5]].sum(axis=1) + np.resize([1, -1, -2], 12)
    lams, coefs = exact_path(X, y, method="stagewise")
    assert verdict(X, y, lams, coefs, method="stagewise").ok
    coefs[-1] += 0.005 * (coefs[-2] - coefs[-1])
    report = verdict(X, y, lams, coefs, method="stagewise")
    assert "least squares" in report.problem


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", ["filip", "longley", "wampler5"])
def test_ill_conditioned_paths_pass_whole_and_fail_without_their_last_step(load, name, method):
    X, y = (load(name)[key].astype(float) for key in "Xy")
    options = {"fit_intercept": True, "method": method}
    lams, coefs = exact_path(X, y, **options)
    assert verdict(X, y, lams, coefs, **options).ok
    assert not verdict(X, y, [*lams[:-2], 0], coefs[:-1], **options).ok


def test_a_variable_that_is_near_its_bound_by_chance_on_a_steep_segment_is_no_rider():
    rng = np.random.default_rng(28)
    X, y = rng.normal(size=(150, 400)), rng.normal(size=150)
    assert compute_path(((X - X.mean(axis=0)) / X.std(axis=0)).round(7), y).verify().ok
