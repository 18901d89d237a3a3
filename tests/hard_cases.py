"""Designs that are nearly singular or heavily tied. Each function returns X, y and options."""

import numpy as np

from tests.families import hinges, steps


def time_stamps(unit=60, seed=0, n=100):
    """When each call began and ended, how long it took, and a count; in so many seconds."""
    rng = np.random.default_rng(seed)
    began, took = 1_700_000_000 + rng.integers(3600, size=n), rng.integers(1, 600, size=n)
    X = np.column_stack([began, began + took, took, rng.integers(-9, 10, size=n)])
    return X / unit, (took / 100 + X[:, 3] + rng.normal(size=n)).round(1), {"fit_intercept": True}


def uneven_hinges(seed, power, n=14):
    knots = np.sort(np.random.default_rng(seed).choice(250, n, replace=False))
    return np.maximum(np.subtract.outer(knots, knots[:-1]), 0.0) ** power


def comb_in_spikes_and_waves(root=12, accurate=False):
    """A comb is as sparse in one basis as in the other. Waves from powers are off by 2e-13."""
    times, frequencies = np.arange(root**2), np.arange(root**2 // 2 + 1)
    waves = np.exp(-2j * np.pi * times / root**2)[:, None] ** frequencies
    if accurate:
        waves = np.fft.rfft(np.eye(root**2))
    X = np.hstack([np.eye(root**2), waves.real / root, waves.imag[:, 1:-1] / root])
    return X, 3.0 * (times % root == 0), {}


def standardised_and_saved(decimals=12, shape=(150, 400), seed=1):
    """With no intercept, the end of the path fits the mean of y by the rounding of X."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=shape)
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    X = X.astype(np.float32) if decimals == "float32" else X.round(decimals)
    return X, rng.normal(size=len(X)), {}


def blurred_spikes(n=100, width=3.0):
    rng, places = np.random.default_rng(2), np.arange(n)
    X = np.exp(-0.5 * (np.subtract.outer(places, places) / width) ** 2)
    return X, X[:, rng.choice(n, 4)] @ [3, 3, 3, 3] + rng.normal(scale=0.5, size=n), {}


def _levels(n):
    return np.array([2.0, 1, 0, -2, -1, -3])[np.arange(n) * 6 // n]


def noiseless_steps(n=2000):
    return steps(n, None), _levels(n), {}


def noiseless_trend(n=360):
    return hinges(n, None), np.cumsum(_levels(n)) * 10 / n, {}


def noisy_trend(n=1000):
    X, y, options = noiseless_trend(n)
    return X, y + np.random.default_rng(3).normal(scale=0.5, size=n), options


def many_signs(shape=(15, 2000)):
    X = np.random.default_rng(4).integers(2, size=shape) * 2.0 - 1
    return X, X[:, 0] + X[:, 1] + X[:, 2], {"fit_intercept": True}


def grid_graph(side=20):
    nodes = np.arange(side**2).reshape(side, side)
    tails, heads = np.append(nodes[1:], nodes[:, 1:]), np.append(nodes[:-1], nodes[:, :-1])
    X = np.eye(side**2)[:, tails] - np.eye(side**2)[:, heads]
    return X, np.random.default_rng(5).normal(size=side**2), {}


def faint_ridge(shape=(100, 1000)):
    rng = np.random.default_rng(6)
    return rng.normal(size=shape), rng.normal(size=shape[0]), {"ridge": 1e-8}


def nearly_singular(n=900):
    rng = np.random.default_rng(7)
    left, values, right = np.linalg.svd(rng.normal(size=(n, n)))
    return (left * np.append(values[:-1], 1e-7)) @ right, rng.normal(size=n), {}
