"""Exact paths that floats propose: they equal the tracker's, and a wrong proposal never passes."""

import math
import pickle
from fractions import Fraction
from itertools import islice

import numpy as np
import pytest

from homotopy import compute_path, compute_paths
from homotopy.engine.driver import choice, modular, proposal
from homotopy.engine.driver.certification import Proposal, WrongProposalError
from homotopy.engine.driver.routes import Exact
from homotopy.problem.options import Options
from homotopy.problem.prepare import prepare
from tests.checks import event_list
from tests.problems import degenerate, random_options
from tests.routes import path_by


@pytest.fixture
def tracked(monkeypatch):
    """Propose in floats at any size, and list the runs of the exact tracker."""
    runs, run = [], Exact.run

    def counted(self, *arguments):
        runs.append(self)
        return run(self, *arguments)

    monkeypatch.setattr(choice, "worth_proposing", proposal.can_propose)
    monkeypatch.setattr(Exact, "run", counted)
    return runs


def by_tracker(X, y, **options):
    return path_by("exact", X, y, **options)


def facts(path):
    boundary = [path.at(lam).equicorrelation for lam in path.breakpoints]
    boundary += [segment.equicorrelation for segment in path.segments]
    return path.breakpoints.tolist(), path.coefs.tolist(), event_list(path), boundary


def integers(n, p, seed=0, size=9):
    rng = np.random.default_rng(seed)
    return rng.integers(-size, size + 1, (n, p)), rng.integers(-9, 10, n)


def test_proposed_paths_equal_tracked_ones_on_degenerate_problems(tracked):
    certified = 0
    for seed in range(300):
        X, y = degenerate(seed, most=9)
        stop = [{}, {"lambda_min": 0.5}, {"max_active": 2}, {}][seed % 4]
        options = (random_options(seed, X) if seed % 5 else {}) | stop
        tracked.clear()
        path = compute_path(X, y, exact=True, **options)
        certified += not tracked
        assert facts(path) == facts(by_tracker(X, y, **options)), seed
    assert certified > 200


@pytest.mark.parametrize("shape", [(30, 16), (8, 30)])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"fit_intercept": True, "loss": "mean"},
        {"positive": True, "ridge": Fraction(1, 3)},
        {"lambda_min": Fraction(22, 7), "penalty_factor": {"x1": 0, "x2": np.inf, "x3": 0.3}},
        {"max_active": 4},
    ],
    ids=str,
)
def test_whole_numbers_need_no_exact_tracker_and_their_path_is_proved(tracked, shape, options):
    X, y = integers(*shape)
    X[:, -1], X[:, -2] = X[:, 3], -X[:, 4]
    path = compute_path(X, y, exact=True, **options)
    assert not tracked and path.verify().ok
    assert facts(pickle.loads(pickle.dumps(path))) == facts(by_tracker(X, y, **options))


@pytest.mark.parametrize("scale", [1e-30, 1, 1e30])
def test_long_decimals_are_certified_at_any_scale(tracked, scale):
    rng = np.random.default_rng(1)
    path = compute_path(rng.normal(size=(20, 12)) * scale, rng.normal(size=20), exact=True)
    assert not tracked and path.complete and path.verify().ok


def test_events_that_floats_cannot_tell_apart_are_two_events(tracked):
    tiny = Fraction(1, 10**40)
    path = compute_path(np.eye(3, dtype=int), [2, 1, 1 + tiny])
    assert tracked and path.breakpoints.tolist() == [2, 1 + tiny, 1, 0]


def test_numbers_beyond_the_range_of_floats_are_tracked(tracked):
    huge = Fraction(10**400)
    assert compute_path([[huge, 0], [0, 1]], [1, 1]).breakpoints.tolist() == [huge, 1, 0]
    assert compute_path([[1, 0], [0, 1]], [1 / huge, 1]).breakpoints.tolist() == [1, 1 / huge, 0]


def test_a_prime_that_divides_a_pivot_is_passed_over(tracked):
    prime = next(modular._primes())
    path = compute_path([[prime, 0], [0, 1]], [1, 2], exact=True)
    assert not tracked and path.coefs[-1].tolist() == [Fraction(1, prime), 2]


@pytest.mark.parametrize("count", [1, 2, 7, 8, 2100])
def test_whole_numbers_up_to_a_quarter_of_the_modulus_come_back_from_their_residues(count):
    primes = list(islice(modular._primes(), count))
    largest = math.prod(primes) // 4
    numbers = [0, 1, -1, 2**16, -(2**16), largest, -largest, largest // 3]
    residues = np.array([[number % prime for number in numbers] for prime in primes], np.int32)
    assert modular._recover(primes, residues).tolist() == numbers


def test_each_response_of_a_batch_has_its_own_exact_path(tracked):
    X, Y = integers(12, 8)[0], integers(12, 3, seed=1)[0]
    for path, y in zip(compute_paths(X, Y, exact=True), Y.T, strict=True):
        assert facts(path) == facts(by_tracker(X, y))


@pytest.mark.parametrize("positive", [False, True])
def test_the_marks_of_another_response_pass_only_if_they_give_the_true_path(positive):
    rejected = 0
    for seed in range(300):
        (X, y), options = integers(4, 4, seed, size=1), Options(exact=True, positive=positive)
        other = y + integers(4, 4, seed, size=1)[0][0] * (seed % 3 + 1)
        features, responses = prepare(X, np.column_stack([y, other]), options, several=True)
        system, goal = features.system, features.goal
        true, wrong = Exact(system).run(responses.task, goal)
        try:
            found = Proposal(system, responses.task.responses[0], wrong, goal.end).certified()
        except WrongProposalError:
            rejected += 1
            continue
        if not true.knots.null_vectors:
            assert found.knots.lams.tolist() == true.knots.lams.tolist()
            for point in range(len(true.knots.lams)):
                mine, theirs = found.knots.point(point), true.knots.point(point)
                entries = [
                    zip(p.variables, p.coefs, np.sign(p.marks), strict=True) for p in (mine, theirs)
                ]
                assert sorted(entries[0]) == sorted(entries[1])
    assert 100 < rejected < 290


def test_the_exact_path_of_diabetes_has_the_float_path_as_its_rounding(load, tracked):
    data = load("diabetes")
    exact, floats = (compute_path(data["X"], data["y"], exact=flag) for flag in (True, False))
    assert not tracked and exact.verify().ok and event_list(exact) == event_list(floats)
    np.testing.assert_allclose(exact.breakpoints.astype(float), floats.breakpoints, rtol=1e-7)


def test_a_certified_path_reduces_its_fractions_only_when_they_are_read(tracked):
    path = compute_path(*integers(30, 12), exact=True)
    assert "_knots" not in vars(path._knots)
    assert path.coefs.any() and "_knots" in vars(path._knots)
