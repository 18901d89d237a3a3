"""Seeded lines of responses, and their comparison with the oracle."""

import math
from fractions import Fraction
from itertools import pairwise

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from homotopy import response_path
from tests.checks import event_list
from tests.oracle import Oracle, rational
from tests.problems import degenerate, random_options


def degenerate_line(seed):
    """Every other lambda is a breakpoint of the path at t = 0, and some directions are columns."""
    rng, (X, y) = np.random.default_rng([seed, 2]), degenerate(seed, most=5)
    options = random_options(seed, X) if seed % 3 else {}
    directions = [rng.integers(-2, 3, len(y)).tolist(), [row[0] for row in X], y]
    lam = rng.choice(Oracle.of(X, y, **options).breakpoints) if seed % 2 else 0
    between = [(-math.inf, math.inf), (-2, 3), (0, math.inf), (-math.inf, -1)][seed // 2 % 4]
    direction = directions[rng.choice(3, p=[0.7, 0.2, 0.1])]
    return X, y, direction, lam or Fraction(int(rng.integers(1, 5)), 4), between, options


def assert_line_matches_oracle(X, y, direction, lam, between, options):
    exact = response_path(X, y, direction, lam, between, exact=True, **options)
    floats = response_path(X, y, direction, float(lam), between, exact=False, **options)
    assert exact.verify().ok and floats.verify().ok
    assert event_list(floats) == event_list(exact)
    assert_allclose(floats.breakpoints, exact.breakpoints.astype(float), rtol=1e-9, atol=1e-12)
    finite = [Fraction(t) for t in exact.breakpoints if t.is_finite] or [Fraction(0)]
    ends = (
        [finite[0] - 50] * (between[0] == -math.inf),
        [finite[-1] + 50] * (between[1] == math.inf),
    )
    places = [*ends[0], *finite, *ends[1]]
    middles = [(low + high) / 2 for low, high in pairwise(places)]

    def oracle(t):
        moved = [rational(a) + t * rational(b) for a, b in zip(y, direction, strict=True)]
        return Oracle.of(X, moved, **options)

    truth = {t: oracle(t) for t in places + middles}
    coefs = {t: np.array(problem.coef(lam)) for t, problem in truth.items()}
    for t, expected in coefs.items():
        assert exact.coef(t).tolist() == expected.tolist()
        assert_allclose(floats.coef(float(t)), expected.astype(float), rtol=1e-8, atol=1e-10)
    slopes = [((coefs[b] - coefs[a]) / (b - a)).tolist() for a, b in pairwise(places)]
    bends = [t for t, (a, b) in zip(places[1:], pairwise(slopes), strict=False) if a != b]
    assert exact.breakpoints[1:-1].tolist() == bends
    for t in middles:
        penalised = truth[t].penalised
        assert_array_equal(floats.coef(float(t))[penalised] != 0, coefs[t][penalised] != 0)
        for line in (exact, floats):
            segment = next(s for s in line.segments if s.low <= t <= s.high)
            assert segment.equicorrelation == truth[t].equicorrelation(lam)
