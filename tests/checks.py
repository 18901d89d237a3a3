"""Assertions about paths that use only their public face."""

from itertools import pairwise

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal


def event_list(path):
    """Return [breakpoint index, kind, variables] for each event."""
    places = {lam: i for i, lam in enumerate(path.breakpoints.tolist())}
    return [[places[event.lam], event.kind, list(event.variables)] for event in path.events]


def assert_path_is(path, breakpoints, coefs, events, rtol=1e-8):
    """Compare with a path in rationals: events and zeros exactly, values to rounding."""
    assert event_list(path) == events
    if path.breakpoints.dtype == object:
        assert path.breakpoints.tolist() == list(breakpoints)
        assert path.coefs.tolist() == [list(row) for row in coefs]
        return
    expected = np.array(coefs, float)
    assert_allclose(path.breakpoints, np.array(breakpoints, float), rtol=rtol)
    # An unpenalised coefficient is not inactive when it happens to be zero.
    free = np.array([path.entry_lambda(j) == np.inf for j in range(expected.shape[1])])
    assert_allclose(path.coefs[:, ~free], expected[:, ~free], rtol=rtol)
    assert_allclose(path.coefs[:, free], expected[:, free], rtol=rtol, atol=1e-12)


def assert_matches_oracle(path, oracle, rtol=1e-8):
    assert_path_is(path, oracle.breakpoints, oracle.coefs, oracle.events, rtol)
    for segment, (high, low) in zip(path.segments, pairwise(oracle.breakpoints), strict=True):
        assert segment.equicorrelation == oracle.equicorrelation((high + low) / 2)


def assert_same_path(path, other, rtol=1e-8):
    assert event_list(path) == event_list(other)
    assert_allclose(path.breakpoints, other.breakpoints, rtol=rtol)
    assert_array_equal(path.coefs != 0, other.coefs != 0)
    assert_allclose(path.coefs, other.coefs, rtol=rtol, atol=rtol * abs(other.coefs).max())


def backward_error(path, X, y, fit_intercept=False, standardize=False):
    """Return the largest relative miss in a lasso condition, at breakpoints and midpoints."""
    X, y = np.asarray(X, float), np.asarray(y, float)
    if fit_intercept:
        X, y = X - X.mean(axis=0), y - y.mean()
    norms = np.linalg.norm(X, axis=0)
    lams = np.concatenate([path.breakpoints, (path.breakpoints[1:] + path.breakpoints[:-1]) / 2])
    worst = 0.0
    for block in np.array_split(lams, len(lams) // 500 + 1):
        coefs = path.coef(block)
        used = coefs.any(axis=0)
        gradients = (y - coefs[:, used] @ X[:, used].T) @ X
        bounds = np.outer(block, norms if standardize else np.ones(len(norms)))
        misses = np.where(coefs, abs(gradients - bounds * np.sign(coefs)), abs(gradients) - bounds)
        sizes = np.outer(np.linalg.norm(y) + abs(coefs) @ norms, norms)
        worst = max(worst, (misses / np.where(sizes, sizes, 1)).max())
    return worst
