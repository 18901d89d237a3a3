"""A path that starts from a basis is the rest of the whole path, on every route."""

import pickle

import numpy as np
import pytest
from scipy import sparse

from homotopy import Gram, compute_path, compute_paths
from homotopy.engine import extend, solve
from homotopy.problem.options import Options
from homotopy.problem.prepare import prepare
from homotopy.results.path import Path
from tests.checks import assert_matches_oracle, assert_same_path, event_list
from tests.contract.test_paths import seeded
from tests.problems import correlated, degenerate, random_options
from tests.routes import EXACT_ROUTES, ROUTES


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("seed", range(60))
def test_going_on_from_any_breakpoint_gives_the_oracles_path(seed, route):
    X, y, options, oracle = seeded(seed, seed % 2 == 1)
    features, responses = prepare(X, y, Options(**options, exact=route in EXACT_ROUTES))
    way, task, goal = ROUTES[route](features.system), responses.task, features.goal
    for count in range(1, len(oracle.breakpoints) + 1):
        [stopped] = solve(way, task, goal._replace(max_breakpoints=count))
        result = extend(way, task, goal, stopped.tracked) if stopped.tracked else stopped
        assert_matches_oracle(Path(responses.problem(features, 0), result.knots), oracle)


@pytest.mark.parametrize("route", sorted(set(ROUTES) - set(EXACT_ROUTES)))
def test_stopping_at_a_breakpoint_needs_no_second_attempt(route):
    rng = np.random.default_rng(0)
    X, Y = rng.integers(0, 2, (6, 12)), rng.integers(-2, 3, (6, 40))
    features, responses = prepare(X, Y, Options(lambda_min=0.5), several=True)
    results = solve(ROUTES[route](features.system), responses.task, features.goal)
    assert not any(result.attempts for result in results)


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("method", ["lasso", "lar", "stagewise"])
@pytest.mark.parametrize("seed", range(40))
def test_a_path_extended_in_stages_is_the_one_asked_for_at_once(seed, method, exact):
    X, y = degenerate(seed, most=10)
    options = random_options(seed, X) | {"method": method, "exact": exact, "positive": False}
    whole = compute_path(X, y, **options)
    middle = whole.breakpoints[len(whole.breakpoints) // 2] * (1 + seed % 2) / (1 + 2 * (seed % 2))
    path = compute_path(X, y, max_active=seed % 3, **options)
    for stop in ({"lambda_min": middle}, {}):
        at_once, longer = compute_path(X, y, **options, **stop), path.extend(**stop)
        if at_once.breakpoints[-1] >= path.breakpoints[-1]:
            assert longer is path
            continue
        assert event_list(longer) == event_list(at_once)
        np.testing.assert_allclose(
            longer.coefs.astype(float), at_once.coefs.astype(float), atol=1e-12
        )
        assert repr(longer).splitlines()[0] == repr(at_once).splitlines()[0]
        path = longer


@pytest.mark.parametrize("form", ["dense", "sparse", "gram"])
@pytest.mark.parametrize("shape", [(200, 60), (50, 900)])
def test_a_large_path_goes_on_after_being_pickled(shape, form):
    X, y = correlated(*shape)
    X[:, -1] = (X[:, 0] + X[:, 1]) / 2
    data = {"dense": (X, y), "sparse": (sparse.csc_array(X), y), "gram": (Gram(X.T @ X, X.T @ y),)}
    stopped = pickle.loads(pickle.dumps(compute_path(*data[form], max_active=15)))
    longer = stopped.extend(max_active=40)
    assert_same_path(longer, compute_path(*data[form], max_active=40))
    assert_same_path(longer.extend(), compute_path(*data[form]), rtol=1e-6)


def test_each_path_of_a_batch_goes_on_with_its_own_response():
    X, Y = correlated(30, 20)[0], correlated(30, 3, seed=1)[0]
    for path, y in zip(compute_paths(X, Y, max_active=3), Y.T, strict=True):
        assert_same_path(path.extend(), compute_path(X, y))


def test_extension_traces_only_the_new_part():
    features, responses = prepare(*correlated(200, 150), Options())
    route, counts = ROUTES["interpreted"](features.system), []
    [stopped] = solve(route, responses.task, features.goal._replace(max_active=140))
    run = route.run
    route.run = lambda *arguments: counts.append(run(*arguments)) or counts[-1]
    whole = extend(route, responses.task, features.goal, stopped.tracked)
    assert [len(trace.knots.lams) for [trace] in counts] == [
        len(whole.knots.lams) - len(stopped.knots.lams) + 2
    ]


def test_extension_keeps_to_the_limits_and_needs_the_data():
    X, y = correlated(320, 310)
    with pytest.raises(ValueError, match="too large for exact mode"):
        compute_path(np.sign(X), np.sign(y), exact=True, max_active=1).extend()
    with pytest.raises(ValueError, match="extend"):
        compute_path(X, y, max_active=1).without_data().extend()
    with pytest.raises(ValueError, match="lambda_min must not be negative"):
        compute_path(X, y, max_active=1).extend(-1)
