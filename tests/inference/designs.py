"""Seeded problems with correlated, copied and dependent columns, and options to go with them."""

import numpy as np

KINDS = ("tall", "wide", "copied", "averaged", "one_hot")


def design(kind, rng, n=30):
    p = 2 * n if kind == "wide" else 8
    X = rng.normal(size=(n, p)) + rng.normal(size=(n, 1))
    if kind == "copied":
        X[:, 5:] = X[:, [1, 3, 3]] * [1, -1, 1]
    elif kind == "averaged":
        X[:, 5], X[:, 6] = (X[:, 0] + X[:, 1]) / 2, X[:, 2] - X[:, 3]
    elif kind == "one_hot":
        X[:, 2:] = 2 * np.hstack([np.eye(k)[rng.permutation(n) % k] for k in (2, 4)])
    return X


def problem(seed, n=30):
    """Return X, y, a lambda partway along the path, and options."""
    rng = np.random.default_rng(seed)
    X = design(KINDS[seed % len(KINDS)], rng, n)
    y = X[:, :3] @ [1, -1, 0.5] + rng.normal(size=n) + 3
    choices = {
        "fit_intercept": False,
        "loss": "mean",
        "standardize": True,
        "positive": True,
        "ridge": 0.3,
        "sample_weight": rng.integers(0, 4, n),
        "penalty_factor": rng.choice([0, 0.5, 2, np.inf, *[1] * X.shape[1]], X.shape[1]),
    }
    options = {"fit_intercept": True} | {k: v for k, v in choices.items() if rng.random() < 0.3}
    scale = n if options.get("loss") == "mean" else n**0.5 if "standardize" in options else 1
    return X, y, rng.uniform(1, 8) / scale, options


def whitened(X, options):
    """Return the columns centred, and the weights."""
    weights = np.asarray(options.get("sample_weight", np.ones(len(X))), float)
    return X - options["fit_intercept"] * np.average(X, 0, weights), weights
