"""The second stage alone, on what the tracker logs."""

from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import linprog

from homotopy import compute_path
from homotopy.engine import first_route
from homotopy.engine.least_norm.shortest import least_norm_path
from homotopy.problem.options import Options
from homotopy.problem.prepare import prepare
from tests.checks import assert_path_is, backward_error, event_list


def tracked(X, y, exact):
    features, responses = prepare(X, y, Options(exact=exact))
    [trace] = first_route(features.system, features.goal).run(responses.task, features.goal)
    return features, trace


def dense(point, count):
    coefs = np.zeros(count)
    coefs[point.variables] = point.coefs
    return coefs


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("seed", range(10))
def test_a_path_that_starts_midway_is_the_rest_of_the_whole_one(seed, exact):
    rng = np.random.default_rng(seed)
    X = rng.choice([-1, 1], (7, 60))
    features, trace = tracked(X, rng.integers(-4, 5, 7), exact)
    system, rules, knots = features.system, features.goal.rules, trace.knots
    whole = least_norm_path(system, knots, rules)
    assert knots.null_vectors
    for first in range(1, len(knots.lams) - 1):
        rest = knots.select(np.arange(len(knots.lams)) >= first)
        born = [vector for vector in rest.null_vectors if vector.birth == 0]
        for part, vectors in ((rest, rest.null_vectors), (rest.head(1), born)):
            found = least_norm_path(system, part._replace(null_vectors=vectors), rules)
            for i, lam in enumerate(found.lams):
                assert_allclose(dense(found.point(i), 60), dense(whole.at(lam), 60), rtol=1e-9)


def grid_edges(size):
    steps, same = np.diff(np.eye(size, dtype=int), axis=0), np.eye(size, dtype=int)
    return np.vstack([np.kron(steps, same), np.kron(same, steps)]).T


def tied_design(kind, rng):
    """Return whole numbers, with many more tied columns than independent ones."""
    if kind == "grid":
        return grid_edges(6), rng.integers(-50, 51, 36)
    if kind == "signs":
        X = rng.choice([-1, 1], (7, 70))
        return X, X[:, :3].sum(axis=1)
    t = np.arange(12)
    intervals = [(t >= low) & (t < high) for low, high in combinations(range(13), 2)]
    return np.array(intervals, int).T, rng.integers(0, 2, 12)


@pytest.mark.parametrize("options", [{}, {"positive": True}, {"method": "stagewise"}])
@pytest.mark.parametrize("kind", ["grid", "signs", "intervals"])
@pytest.mark.parametrize("seed", range(3))
def test_floats_have_the_proved_events_among_many_dependent_columns(kind, seed, options):
    X, y = tied_design(kind, np.random.default_rng(seed))
    exact = compute_path(X, y, exact=True, **options)
    assert exact.verify().ok
    assert_path_is(compute_path(X, y, **options), exact.breakpoints, exact.coefs, event_list(exact))


def assert_least_norm(path, X, y):
    """At the least norm, some u has X'u = b on the support, and no more on the other tied ones."""
    assert backward_error(path, X, y) < 1e-12
    for lam in (path.breakpoints[1:] + path.breakpoints[:-1])[:: len(path.segments) // 8 + 1] / 2:
        coef = path.coef(lam)
        certificate = (y - X @ coef) @ X / lam
        tied = abs(certificate) > 1 - 1e-9
        rows, sizes = (X * np.sign(certificate)).T[tied], abs(coef[tied]) / abs(coef).max()
        on, cost = sizes > 0, np.zeros(len(X))
        found = linprog(cost, rows[~on], sizes[~on], rows[on], sizes[on], bounds=(None, None))
        assert found.success


@pytest.mark.parametrize("seed", range(3))
def test_hundreds_of_dependent_columns_get_the_least_norm(seed):
    rng = np.random.default_rng(seed)
    signs, edges = rng.choice([-1.0, 1.0], (12, 1500)), grid_edges(12)
    plane = np.vstack([np.ones(200), rng.normal(size=(12, 200))])
    for X, y in (
        (signs, signs[:, :4].sum(axis=1)),
        (edges, rng.normal(size=144)),
        (plane, plane @ rng.dirichlet(np.full(200, 0.03))),
    ):
        assert_least_norm(compute_path(X, y), X, y)


@pytest.mark.parametrize("seed", range(8))
def test_norm_weights_far_apart_cost_the_least_norm_no_accuracy(seed):
    rng = np.random.default_rng(seed)
    signs, scales = rng.choice([-1, 1], (7, 60)), 2 ** rng.integers(0, 16, 60)
    X, y = signs * scales, signs[:, :3].sum(axis=1) + rng.integers(0, 2, 7)
    exact = compute_path(X, y, penalty_factor=scales, exact=True)
    coefs = compute_path(X, y, penalty_factor=scales).coef(exact.breakpoints.astype(float))
    assert_allclose(coefs * scales, exact.coefs.astype(float) * scales, atol=1e-7)
