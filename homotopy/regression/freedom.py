"""Degrees of freedom: the rank of the fitted columns, or with a ridge the trace of the hat matrix.

An intercept counts as one more column.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import compress
from typing import Any

import numpy as np

from homotopy.arithmetic.elimination import exchange, reduce_rows
from homotopy.arithmetic.fields import Field
from homotopy.arithmetic.kernels import Array, Number
from homotopy.engine import EPSILON, Knots, NullVector, Point
from homotopy.problem.model import Features, Problem
from homotopy.problem.options import require_choice
from homotopy.regression.least_squares import fitted_variables, least_squares

# Sweeping loses digits as 1 / pivot. Past this share of the diagonal, decompose afresh instead.
_SAFE_PIVOT = 1e-6


def degrees_of_freedom(problem: Problem, point: Point) -> Any:
    """Return the degrees of freedom at one point, as users see numbers."""
    features = problem.features
    variables, intercept = fitted_variables(features, point), int(features.options.fit_intercept)
    if not features.system.ridge.any():
        return least_squares(problem, variables).rank + intercept
    if features.field.exact:
        [trace] = _traces(features, variables, np.ones((1, len(variables)), bool))
    else:
        trace = _spectral_trace(features, variables)
    return features.field.export(trace + intercept)


def freedom_along(problem: Problem, knots: Knots, count: str) -> Array:
    """Return the degrees of freedom at each breakpoint, in the problem's number field.

    They are those of the "support" there, or of the variables "active" on the segment above.
    """
    require_choice("count", count, ("support", "active"))
    features = problem.features
    used, members = _members(features, knots, count)
    if features.system.ridge.any():
        values = np.array(list(_traces(features, used, members)))
    elif features.options.method == "stagewise" and count == "support":
        values = _nested_ranks(problem, used, members)  # frozen variables lie outside E
    else:
        values = _ranks_within_boundary(features, knots, used, members)
    return np.asarray(values + int(features.options.fit_intercept))


def _members(features: Features, knots: Knots, count: str) -> tuple[Array, Array]:
    """Return the variables used, and which of them count at each breakpoint."""
    used, signs = knots.signs()
    members = signs != 0
    if count == "active" and features.options.method == "stagewise":
        coefs = features.field.zeros(members.shape)
        coefs[knots.owners(), np.searchsorted(used, knots.variables)] = knots.coefs
        members[1:] = coefs[1:] != coefs[:-1]
    elif count == "active":
        members[1:] = members[1:] | members[:-1]
    return used, members | np.isin(used, features.unpenalised)


def _ranks_within_boundary(features: Features, knots: Knots, used: Array, members: Array) -> Array:
    """Take from each set's size the null vectors of X_E that lie within it."""
    twins = features.system.twins
    if twins is not None:
        members = members & (twins.leaders[used] == used)
    ranks = members.sum(axis=1)
    births, deaths = np.array([vector[:2] for vector in knots.null_vectors]).reshape(-1, 2).T
    inside = np.zeros(features.count, bool)
    for point in range(len(ranks) if len(births) else 0):
        above = max(point - 1, 0)
        alive = list(compress(knots.null_vectors, (births <= above) & (above < deaths)))
        inside[used] = members[point]
        ranks[point] -= _nullity(features.field, alive, inside)
    return np.asarray(ranks)


def _nullity(field: Field, vectors: Sequence[NullVector], inside: Array) -> int:
    """Count the independent combinations of the vectors that vanish outside a set of variables."""
    straying = [vector for vector in vectors if not inside[vector.variables].all()]
    if len(straying) < 2:
        return len(vectors) - len(straying)
    outside = np.unique(np.concatenate([v.variables[~inside[v.variables]] for v in straying]))
    rows = field.zeros((len(straying), len(outside)))
    for row, (_, _, variables, entries) in zip(rows, straying, strict=True):
        stray = ~inside[variables]
        row[np.searchsorted(outside, variables[stray])] += entries[stray]
    return len(vectors) - len(reduce_rows(rows))


def _nested_ranks(problem: Problem, used: Array, members: Array) -> Array:
    """Halve the path until the sets in a run are squeezed between two that settle their ranks."""
    ranks, sizes = np.zeros(len(members), int), members.sum(axis=1)

    @cache
    def rank_of(key: bytes) -> int:
        return least_squares(problem, used[np.frombuffer(key, bool)]).rank

    def settle(first: int, last: int) -> None:
        least, most = (np.asarray(f(members[first:last], axis=0)) for f in (np.all, np.any))
        low, high = rank_of(least.tobytes()), rank_of(most.tobytes())
        if low == high:
            ranks[first:last] = high
        elif high - low == most.sum() - least.sum():
            ranks[first:last] = low + sizes[first:last] - least.sum()
        else:
            settle(first, (first + last) // 2)
            settle((first + last) // 2, last)

    settle(0, len(members))
    return ranks


def _traces(features: Features, used: Array, members: Array) -> Iterator[Number]:
    """Yield sum(1 - ridge_j inv(H)_jj) over each set, keeping H swept on the set."""
    scales = features.scales[used]
    tableau = np.multiply(features.hessian(used, used), np.outer(scales, scales), order="C")
    ridges, swept = features.ridges[used] * scales * scales, np.zeros(len(used), bool)
    least_pivots, sound = None if features.field.exact else _SAFE_PIVOT * tableau.diagonal(), True
    for chosen in members:
        for j in np.flatnonzero(chosen != swept).tolist():
            sound = sound and (least_pivots is None or swept[j] or tableau[j, j] > least_pivots[j])
            if sound:
                exchange(tableau, j, j, clean=False)
        swept = chosen
        if sound:
            yield (1 - ridges * tableau.diagonal())[chosen].sum() + features.field.zeros(1)[0]
        else:
            yield _spectral_trace(features, used[chosen])


def _spectral_trace(features: Features, variables: Array) -> float:
    """Return sum(d / (1 + d)) over the eigenvalues d of X'WX, in units of the ridge."""
    if not len(variables):
        return 0.0
    system = features.system
    roots, block = np.sqrt(system.ridge[variables]), system.columns.restricted(variables).dense()
    if system.is_gram:
        values = np.linalg.eigvalsh(block[:, variables] / np.outer(roots, roots))
        values = values[values > 8 * EPSILON * values.max()]
    else:
        values = np.linalg.svd(block / roots[:, None], compute_uv=False) ** 2
    return float((values / (1 + values)).sum())
