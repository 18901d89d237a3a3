"""Error rates on simulated data. `python -m tests.inference.simulation 2000` prints a long run.

Each trial draws new noise on a fixed correlated design, of which three columns have an effect.
"""

import sys

import numpy as np
from scipy import stats

from homotopy import (
    conformal_sets,
    cross_validate,
    entry_tests,
    estimate_sigma,
    selective_inference,
    stability_selection,
)

SHAPES = {"p < n": (60, 20), "p > n": (40, 80), "copies": (60, 20)}
EFFECTS, LEVEL, FDR = np.array([0.6, 0.5, 0.4]), 0.9, 0.2
QUIET = {"progress": False}


def rows(kind, count, rng):
    """Neighbouring columns have correlation 1/2. With copies, four noise columns come twice."""
    X = rng.normal(size=(count, SHAPES[kind][1]))
    for j in range(1, X.shape[1]):
        X[:, j] = X[:, j - 1] / 2 + X[:, j] * 0.75**0.5
    return np.hstack([X, X[:, 4:12:2]]) if kind == "copies" else X


def trials(kind, count, effects=EFFECTS):
    rng = np.random.default_rng(0)
    X = rows(kind, SHAPES[kind][0], rng)
    mean = X[:, :3] @ effects
    return ((X, mean + rng.normal(size=len(X)), mean, rng) for _ in range(count))


def sigma_for(X, y, known):
    return 1 if known else estimate_sigma(X, y) if X.shape[1] > len(X) else None


def peeked(X, y):
    """A lambda that was chosen from y, against the rules."""
    return max(cross_validate(X, y, workers=1, **QUIET).lam_min, 1e-3)


def coverage(kind, count, lam=9, known=True, effects=EFFECTS, **options):
    """Return, for one selected variable of each trial: if both intervals cover, and the p-value."""
    found = []
    for X, y, mean, rng in trials(kind, count, effects):
        given = {"sigma": sigma_for(X, y, known), "level": LEVEL, "seed": rng} | QUIET
        chosen = lam(X, y) if callable(lam) else lam
        result = selective_inference(X, y, chosen, **given, **options)
        tested = np.flatnonzero(np.isfinite(result.p_values))
        if len(tested):
            j, chosen = rng.choice(tested), X[:, result.variables]
            target = np.linalg.lstsq(chosen - chosen.mean(axis=0), mean)[0][j]
            ends = result.intervals[j], result.naive_intervals[j]
            found.append([*(low < target < high for low, high in ends), result.p_values[j]])
    return np.transpose(found)


def entries(kind, count):
    """Return the false discovery proportions, and the first p-value after the true variables."""
    shares, nulls = [], []
    for X, y, *_ in trials(kind, count, 3 * EFFECTS):
        tests = entry_tests(X, y, sigma=1, steps=10, **QUIET)
        kept = tests.variables[: tests.forward_stop(FDR)]
        if {0, 1, 2} <= set(tests.variables[:-2]):
            last = max(map(tests.variables.index, (0, 1, 2)))
            nulls.append(tests.p_values[last + 1])
            shares.append(max(len(kept) - last - 1, 0) / max(len(kept), 1))
        else:
            shares.append(0)  # no step so far had a true null hypothesis for certain
    return np.array(shares), np.array(nulls)


def conformal(kind, count):
    """Return if each set holds its response. The noise is heavy-tailed, and the mean is bent."""
    rng, covered = np.random.default_rng(0), []
    for _ in range(count):
        X = rows(kind, SHAPES[kind][0], rng)
        y = X[:, :3] @ EFFECTS + X[:, 0] ** 2 / 2 + rng.standard_t(3, len(X))
        [found] = conformal_sets(X[1:], y[1:], X[0], 6, level=LEVEL, workers=1, **QUIET).sets
        covered.append(((found[:, 0] <= y[0]) & (y[0] <= found[:, 1])).any())
    return np.array(covered)


def stability(kind, count, pairs=50):
    """Return the number of false selections, its bound, and the number of true ones."""
    found = []
    for X, y, _, rng in trials(kind, count, 2 * EFFECTS):
        result = stability_selection(X, y, max_active=4, pairs=pairs, seed=rng, workers=1, **QUIET)
        selected = np.array(result.selected(0.8))
        found.append([(selected > 2).sum(), result.bound(0.8), (selected <= 2).sum()])
    return np.transpose(found)


def uniformity(p_values):
    return stats.kstest(p_values, "uniform").pvalue


def report(kind, count):
    for condition in ("support", "signs"):
        covers, naive, _ = coverage(kind, count, condition=condition)
        yield f"coverage, {condition}", covers.mean()
        _, idle, nulls = coverage(kind, count, effects=0 * EFFECTS, condition=condition)
        yield f"null p-values below 0.05, {condition}", np.mean(nulls < 0.05)
        yield f"their Kolmogorov-Smirnov p-value, {condition}", uniformity(nulls)
    yield "coverage, naive", naive.mean()
    yield "coverage without effects, naive", idle.mean()
    yield "coverage, estimated sigma", coverage(kind, count, known=False)[0].mean()
    yield "coverage, cv", coverage(kind, count // 2, "cv")[0].mean()
    yield "coverage, cv and estimated sigma", coverage(kind, count // 2, "cv", False)[0].mean()
    for name, lam in ("cv", "cv"), ("lambda from y", peeked):
        yield (
            f"coverage without effects, {name}",
            coverage(kind, count // 2, lam, effects=0 * EFFECTS)[0].mean(),
        )
    shares, nulls = entries(kind, count)
    yield f"false discovery rate of ForwardStop at {FDR}", shares.mean()
    yield "null entries, Kolmogorov-Smirnov p-value", uniformity(nulls)
    yield "coverage, conformal", conformal(kind, count).mean()
    false, bounds, _ = stability(kind, count // 20)
    yield "false stable selections", false.mean()
    yield "their bound", bounds.mean()


if __name__ == "__main__":
    print("", *SHAPES, sep=" | ")
    for cells in zip(*(report(kind, int(sys.argv[1])) for kind in SHAPES), strict=True):
        print(cells[0][0], *(f"{value:.3f}" for _, value in cells), sep=" | ", flush=True)
