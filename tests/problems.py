"""Seeded random problems, full of ties and dependent columns."""

import math

import numpy as np

KINDS = ("ternary", "binary", "one_hot", "copied", "averaged", "decimals")


def degenerate(seed, most=7):
    """Return X and y as lists, whose floats stand for their shortest decimals."""
    rng = np.random.default_rng(seed)
    kind, n, p = KINDS[seed % len(KINDS)], rng.integers(1, 7), rng.integers(2, most + 1)
    X, y = rng.integers(-1, 2, (n, p)), rng.integers(-3, 4, n)
    if kind == "binary":
        X = rng.integers(0, 2, (n, p))
    elif kind == "one_hot":
        blocks = [np.eye(levels)[rng.integers(0, levels, n)] for levels in rng.integers(2, 4, 4)]
        X = np.hstack(blocks)[:, :p]
    elif kind in ("copied", "averaged"):
        X = rng.integers(-2, 3, (n, p)).astype(float)
        for j in rng.permutation(p)[: rng.integers(1, p)]:
            parents = rng.integers(0, p, 1 if kind == "copied" else 2)
            X[:, j] = (X[:, parents] * rng.choice([-1, 1], len(parents))).mean(axis=1)
    elif kind == "decimals":
        X, y = rng.integers(-3, 4, (n, p)) / 10, rng.integers(-4, 5, n) / 10
        X[:, -1] = np.round((X[:, 0] + X[:, -2]) / 2, 2)
    return X.tolist(), y.tolist()


def random_options(seed, X):
    """Return a combination of options that the oracle takes too."""
    rng = np.random.default_rng([seed, 1])
    n, p = np.shape(X)
    weights = [1, *rng.integers(0, 4, n - 1).tolist()]
    factors = [[0, 1, 1, 1, 2, 0.5, math.inf][i] for i in rng.integers(0, 7, p)]
    choices = {
        "fit_intercept": True,
        "loss": "mean",
        "positive": True if seed % 3 else (np.random.default_rng(seed).random(p) < 0.5).tolist(),
        "sample_weight": weights,
        "penalty_factor": factors,
        "ridge": [0.5, 1, 0][rng.integers(3)],
    }
    return {name: value for name, value in choices.items() if rng.random() < 0.4}


def near_columns(seed, gap):
    """Return a small Gaussian problem in which two columns are `gap` apart."""
    rng = np.random.default_rng(seed)
    n, p = rng.integers(4, 9), rng.integers(2, 6)
    X, y = rng.normal(size=(n, p)), rng.normal(size=n)
    X[:, 1] = X[:, 0] + gap * rng.normal(size=n)
    return X.tolist(), y.tolist()


def far_scales(seed):
    """Return a small Gaussian problem whose column scales are 1e12 apart."""
    rng = np.random.default_rng(seed)
    n, p = rng.integers(3, 9), rng.integers(2, 6)
    scales = 10.0 ** rng.permutation([-6, 6, *rng.choice([-6, -3, 0, 3, 6], p - 2)])
    return (rng.normal(size=(n, p)) * scales).tolist(), rng.normal(size=n).tolist()


def correlated(n, p, seed=0, correlation=0.3):
    """Return an equicorrelated Gaussian design, and a noisy response to its first columns."""
    rng = np.random.default_rng(seed)
    X = (
        rng.normal(size=(n, p)) * (1 - correlation) ** 0.5
        + rng.normal(size=(n, 1)) * correlation**0.5
    )
    return X, X[:, :10] @ rng.normal(size=min(p, 10)) + rng.normal(size=n)


def awkward(n, seed=0, mean=0):
    """Return a tall problem with copied, dependent, constant and one-hot columns."""
    rng = np.random.default_rng(seed)
    X, y = correlated(n, 6, seed, 0.99)
    X, y = X + mean * rng.normal(size=6), y + mean
    groups = np.c_[np.eye(4)[np.sort(rng.integers(0, 4, n))], np.eye(2)[rng.integers(0, 2, n)]]
    extra = X[:, 0], -X[:, 1], (X[:, 2] + X[:, 3]) / 2, np.full(n, 0.1), np.zeros(n)
    return np.column_stack([X, *extra, groups]), y + groups @ rng.normal(size=6)
