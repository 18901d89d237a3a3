"""Structured designs, as signal processing and curve fitting bring them. Each has about n rows."""

import numpy as np
from numpy.testing import assert_allclose
from scipy.interpolate import BSpline
from scipy.linalg import hadamard

from homotopy import compute_path


def steps(n, rng):
    return np.tril(np.ones((n, n)))


def hinges(n, rng, power=1):
    t = np.arange(n) / n
    return np.maximum(t[:, None] - t[:-1], 0) ** power


def cubic_hinges(n, rng):
    return hinges(n, rng, 3)


def mirrored_hinges(n, rng):
    """The pairs that MARS uses. Their differences are straight lines, so most are dependent."""
    t = np.sort(rng.random(n))
    gaps = t[:, None] - t[::2]
    return np.hstack([np.maximum(gaps, 0), np.maximum(-gaps, 0)])


def splines(n, rng):
    """Cubic B-splines at two resolutions, so that the coarse ones depend on the fine ones."""
    t, blocks = np.linspace(0, 1, n), []
    for pieces in (max(n // 8, 1), 2 * max(n // 8, 1)):
        knots = np.r_[[0] * 3, np.linspace(0, 1, pieces + 1), [1] * 3]
        blocks.append(BSpline.design_matrix(t, knots, 3).toarray())
    return np.hstack(blocks)


def polynomials(n, rng):
    return np.linspace(0, 1, n)[:, None] ** np.arange(rng.integers(5, 25))


def blur(n, rng):
    i = np.arange(n)
    return np.exp(-((i[:, None] - i) ** 2) / rng.choice([2, 8, 18]))


def radial(n, rng):
    points = rng.random((n, 2))
    return np.exp(-((points[:, None] - points) ** 2).sum(axis=2) * n / rng.choice([1, 8]))


def wavelets(n, rng):
    gaps = np.arange(n)[:, None] - np.arange(n)
    return np.hstack([(1 - (gaps / s) ** 2) * np.exp(-((gaps / s) ** 2) / 2) for s in (1, 3)])


def fourier_union(n, rng):
    angles = 2 * np.pi * np.outer(np.arange(n), np.arange(1, (n + 1) // 2)) / n
    return np.hstack([np.eye(n), np.hstack([np.cos(angles), np.sin(angles)]) * (2 / n) ** 0.5])


def hadamard_union(n, rng):
    size = 2 ** round(np.log2(n))
    return np.hstack([np.eye(size), hadamard(size) / size**0.5])


def graph(n, rng):
    ends = rng.integers(n, size=(2, 2 * n))
    return np.eye(n)[:, ends[0]] - np.eye(n)[:, ends[1]]


def genotypes(n, rng):
    """Each marker is mostly a copy of the one before."""
    X = rng.binomial(2, 0.3, (n, 2 * n))
    for j in range(1, 2 * n):
        X[:, j] = np.where(rng.random(n) < 0.9, X[:, j - 1], X[:, j])
    return X * 1.0


def leaves(n, rng):
    features = rng.random((n, 4))
    splits = (features[:, rng.permutation(4)[:3]] > rng.random(3) for _ in range(max(n // 6, 2)))
    return np.hstack([np.eye(8)[sides @ [1, 2, 4]] for sides in splits])


def masks(n, rng):
    return (rng.random((n, 2 * n)) < rng.choice([0.1, 0.5])) * 1.0


def compositions(n, rng):
    return rng.dirichlet(np.ones(max(n // 3, 3)), n)


def offsets(n, rng):
    """Time stamps with their sums, beside ordinary columns."""
    start, length = 1.7e9 + rng.integers(0, 3600, n), rng.integers(1, 600, n)
    return np.c_[start, start + length, length, rng.integers(-9, 10, (n, n // 4))] / 60


FAMILIES = [
    *(steps, hinges, cubic_hinges, splines, polynomials, blur, radial, wavelets, fourier_union),
    *(hadamard_union, graph, genotypes, leaves, masks, compositions, offsets),
]


def structured(seed, n, family=None):
    """Return a description, X, y and options. By default the seed runs through the families."""
    rng, family = np.random.default_rng(seed), family or FAMILIES[seed % len(FAMILIES)]
    X, noise = family(n, rng), rng.choice([0, 0.3])
    y = X[:, rng.choice(X.shape[1], 4)] @ [2, -1, 1, 3] + noise * rng.normal(size=len(X))
    storage = ["raw", "float32", int(rng.integers(4, 15))][rng.choice(3, p=[0.5, 0.15, 0.35])]
    if storage != "raw":
        X = X.astype(np.float32) * np.float64(1) if storage == "float32" else X.round(storage)
    choices = {
        "fit_intercept": True,
        "standardize": True,
        "positive": True,
        "sample_weight": rng.integers(1, 4, len(X)),
        "penalty_factor": rng.choice([0, 1, 2], X.shape[1], p=[0.03, 0.7, 0.27]),
        "ridge": 10.0 ** rng.integers(-8, 1),
        "method": str(rng.choice(["lar", "stagewise"])),
    }
    chances = rng.random(len(choices)) < [0.4, 0.3, 0.1, 0.1, 0.1, 0.1, 0.15]
    options = {
        name: value for (name, value), on in zip(choices.items(), chances, strict=True) if on
    }
    if options.get("method") == "lar":
        options.pop("positive", None)
    settings = [value if name == "method" else name for name, value in options.items()]
    return f"{family.__name__}, noise {noise}, {storage}, {settings}", X, y, options


def assert_sound(X, y, options):
    """Verify a path, and compare it with that of the columns in another order and other units.

    Far down, where events fit the rounding of the data, other units round them another way.
    """
    path = compute_path(X, y, progress=False, **options)
    report = path.verify()
    assert path.complete and report.ok, f"{report.problem}, by {report.worst:.2g}"
    order, moved = np.random.default_rng(0).permutation(X.shape[1]), dict(options)
    if "penalty_factor" in options:
        moved["penalty_factor"] = options["penalty_factor"][order]
    lams = path.breakpoints[0] * np.array([0.7, 0.11, 0.013, 0.0017])
    other = compute_path(X[:, order], y * 1e-7, lambda_min=lams[-1] * 1e-7, progress=False, **moved)
    coefs = path.coef(lams)[:, order]
    assert_allclose(other.coef(lams * 1e-7) * 1e7, coefs, atol=1e-5 * abs(coefs).max())
