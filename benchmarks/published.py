"""The published methods of inference, in plain numpy, for centred data in general position.

They share no code with the package, so the tests use them too. Each is handed the lasso's solution.
"""

import numpy as np
from scipy.optimize import brentq
from scipy.special import log_ndtr

STILL = 1e-9  # a slope below this is rounding


def ray(X, y, direction, lam, coef):
    """Yield (low, high, active, residual at 0, its slope) as t rises from 0, solving afresh."""
    signs, t = np.sign(coef), 0.0
    while t < np.inf:
        active = np.flatnonzero(signs)
        chosen, both = X[:, active], np.column_stack([y, direction])
        right = chosen.T @ both
        right[:, 0] -= lam * signs[active]
        coefs = np.linalg.solve(chosen.T @ chosen, right)
        residuals = both - chosen @ coefs
        values, slopes = (X.T @ residuals).T
        targets = lam * np.sign(slopes)
        values[active], slopes[active], targets[active] = *coefs.T, 0
        moving = (abs(slopes) > STILL) & (slopes * signs <= 0)
        times = np.where(moving, (targets - values) / np.where(moving, slopes, 1), np.inf)
        first = times.argmin()
        yield t, times[first], active, *residuals.T
        t, signs[first] = times[first], np.sign(targets[first])


def log_mass(low, high):
    low, high = (-high, -low) if low > 0 else (low, high)
    top = log_ndtr(high)
    return top + np.log1p(-np.exp(log_ndtr(low) - top))


def upper_tail(z, region, mean=0.0):
    above = [log_mass(max(low, z) - mean, high - mean) for low, high in region if high > z]
    whole = [log_mass(low - mean, high - mean) for low, high in region]
    return np.exp(np.logaddexp.reduce(above) - np.logaddexp.reduce(whole))


def p_and_interval(z, region, level):
    tail, reach, share = upper_tail(z, region), 4.0, (1 - level) / 2
    while upper_tail(z, region, z - reach) > share or upper_tail(z, region, z + reach) < 1 - share:
        reach *= 4
    ends = [
        brentq(lambda mean, p=p: upper_tail(z, region, mean) - p, z - reach, z + reach, xtol=1e-9)
        for p in (share, 1 - share)
    ]
    return 2 * min(tail, 1 - tail), *ends


def table(X, y, coef, sigma, level, region_along):
    """Return a row (p, low, high) for each variable. A region is in steps along a unit vector."""
    rows = []
    for contrast in np.linalg.pinv(X[:, coef != 0]):
        length = np.linalg.norm(contrast)
        score = contrast @ y / length
        region = (score + np.array(region_along(contrast / length))) / sigma
        rows.append(p_and_interval(score / sigma, region, level))
        rows[-1] *= np.array([1, sigma * length, sigma * length])
    return np.array(rows)


def given_support(X, y, lam, coef, sigma, level=0.95):
    """Le Duy and Takeuchi's method, along the whole of each line."""
    support = np.flatnonzero(coef)

    def region_along(unit):
        return [
            sorted([side * low, side * high])
            for side in (-1, 1)
            for low, high, active, *_ in ray(X, y, side * unit, lam, coef)
            if np.array_equal(active, support)
        ]

    return table(X, y, coef, sigma, level, region_along)


def within(A, slacks, unit):
    """Return the range of t over which slacks + t A unit stays at 0 or above."""
    slopes = A @ unit
    rising, falling = slopes > STILL, slopes < -STILL
    low = (-slacks[rising] / slopes[rising]).max(initial=-np.inf)
    return [[low, (-slacks[falling] / slopes[falling]).min(initial=np.inf)]]


def given_signs(X, y, lam, coef, sigma, level=0.95):
    """Lee, Sun, Sun and Taylor's method, with the polyhedron A y + b >= 0 written out."""
    chosen, others, signs = X[:, coef != 0], X[:, coef == 0], np.sign(coef[coef != 0])
    inverse = np.linalg.pinv(chosen)
    apart = (others.T - (others.T @ chosen) @ inverse) / lam
    pulls = others.T @ (inverse.T @ signs)
    A = np.vstack([-apart, apart, signs[:, None] * inverse])
    b = np.concatenate([1 - pulls, 1 + pulls, -lam * signs * (inverse @ (inverse.T @ signs))])
    slacks = A @ y + b
    return table(X, y, coef, sigma, level, lambda unit: within(A, slacks, unit))


def entry_p_values(X, y, sigma, steps):
    """Least angle regression, with the polyhedron A y >= 0 of Tibshirani and others written out."""
    active, signs, blocks, p_values = [], [], [], []
    for _ in range(steps):
        waiting = np.setdiff1d(np.arange(X.shape[1]), active)
        others, inverse = X[:, waiting].T, np.linalg.pinv(X[:, active])
        apart = others - (others @ X[:, active]) @ inverse
        sides = np.sign(apart @ y)
        hits = apart / (sides - others @ (inverse.T @ signs))[:, None]
        first = (hits @ y).argmax()
        bounded = sides[:, None] * apart if active else hits[first] + hits
        blocks.append(np.vstack([hits[first] - hits, bounded, hits[first]]))
        unit = sides[first] * apart[first] / np.linalg.norm(apart[first])
        ends = np.vstack([within(A, A @ y, unit) for A in blocks])
        region = (unit @ y + np.array([[ends[:, 0].max(), ends[:, 1].min()]])) / sigma
        p_values.append(upper_tail(unit @ y / sigma, region))
        active.append(waiting[first])
        signs.append(sides[first])
    return np.array(p_values)


def conformal_interval(X, y, row, lam, coef, level=0.9):
    """Lei's homotopy along the whole line. Return the ends of the set."""
    prediction, count = row @ coef, len(y) + 1
    X, y, move = np.vstack([X, row]), np.append(y, prediction), np.eye(1, count, count - 1)[0]
    X, y, move = X - X.mean(axis=0), y - y.mean(), move - move.mean()
    ends = []
    for side in (-1, 1):
        for low, high, _, start, slope in ray(X, y, side * move, lam, coef):
            with np.errstate(divide="ignore", invalid="ignore"):
                gaps = [(start[:-1] + s * start[-1], slope[:-1] + s * slope[-1]) for s in (-1, 1)]
                roots = np.concatenate([np.where(abs(b) > STILL, -a / b, np.nan) for a, b in gaps])
            cuts = np.append(low, np.sort(roots[(low < roots) & (roots < high)]))
            lasts = np.append(cuts[1:], high)
            sizes = abs(start + np.outer((cuts + np.minimum(lasts, 2 * cuts + 1)) / 2, slope))
            inside = (sizes >= sizes[:, -1:]).sum(axis=1) > round((1 - level) * count, 9)
            ends.extend(side * lasts[inside])
    return prediction + np.array([min(ends), max(ends)])
