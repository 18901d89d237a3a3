"""The second stage alone, on what the tracker logs."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from homotopy.engine import first_route
from homotopy.engine.least_norm.shortest import least_norm_path
from homotopy.problem.options import Options
from homotopy.problem.prepare import prepare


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
