"""Look for a shorter solution than a float path's own, or for LAR and stagewise a shorter step.

A solution b is the shortest if no null vector of its face shortens it while keeping the signs. That
is, if with multipliers m >= 0 for the coefficients held at zero, w b - s m is in the row space.
The shortest solution is continuous in lambda, so the insides of the segments settle it.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack, solve_triangular

from homotopy.arithmetic.kernels import Array
from homotopy.optimality.unit_columns import ROUNDING, UnitColumns

# The search for dependent columns works on the Gram matrix, so it has half the digits. It only
# names suspects: the rows decide.
_SUSPECT_PIVOT = 1e-12
_SUSPECT_ENTRY = 1e-6
_INVOLVED_ENTRY = 1e-10
_PROBES = 4
_SHORTER = 1e-7  # a smaller share of a vector along the null space is put down to its own errors


class Stretches(NamedTuple):
    """A row for each stretch of a path, and a column for each of `variables`."""

    variables: Array
    faces: Array  # whether the variable is on its bound throughout, or unpenalised
    sides: Array  # which bound: -1 or 1, and 0 if it is unpenalised
    vectors: tuple[Array, ...]  # what has to be shortest, in the user's units
    errors: Array  # by how much those may be off, as a change of the fit


def longer_stretches(columns: UnitColumns, stretches: Stretches) -> Iterator[int]:
    """Yield the stretches on which something shorter would do."""
    used = np.flatnonzero(stretches.faces.any(axis=0))
    null, places = _involved(_near_null_space(columns, stretches.variables[used]), used)
    if not len(null):
        return
    features, variables, root = columns.features, stretches.variables[places], None
    every, weights = np.arange(len(stretches.faces)), _weights(columns, stretches.variables)
    for run, face in _suspect_runs(stretches, weights, every, null, places):
        if not len(face):
            continue
        if root is None:
            root = columns.gram(variables) if features.is_gram else columns.triangle(variables)
        judge = _Face(columns, stretches.variables[face], root[:, np.searchsorted(places, face)])
        for row in run if len(judge.null) else ():
            vectors = np.array([vector[row, face] for vector in stretches.vectors])
            if not judge.is_shortest(vectors, stretches.sides[row, face], stretches.errors[row]):
                yield int(row)


def _weights(columns: UnitColumns, variables: Array) -> Array:
    """Return what turns coefficients into the gradient of their norm, for unit columns."""
    features = columns.features
    weights = features.system.norm_weights[variables] / features.scales[variables] ** 2
    return np.asarray(weights * columns.inverse_norms[variables])


def _rank_tolerance(columns: UnitColumns) -> float:
    """A few roundings of each entry, and a random walk over the rows for each sum."""
    return float((4 + columns.features.columns.length**0.5 / 4) * ROUNDING)


def _near_null_space(columns: UnitColumns, variables: Array) -> Array:
    """Return orthonormal rows that span all that may be a null vector."""
    if not len(variables):
        return np.zeros((0, 0))
    centring_error = _rank_tolerance(columns) * np.linalg.norm(columns.cancelled[variables])
    pivot = min(_SUSPECT_PIVOT + centring_error**2, 0.5)
    factor, order, rank, _ = lapack.dpstrf(columns.gram(variables), tol=pivot)
    null = np.zeros((len(variables), len(variables) - rank))
    null[order[:rank] - 1] = solve_triangular(factor[:rank, :rank], factor[:rank, rank:])
    null[order[rank:] - 1] = -np.eye(len(variables) - rank)
    return np.asarray(np.linalg.qr(null)[0].T)


def _involved(null: Array, places: Array) -> tuple[Array, Array]:
    kept = np.linalg.norm(null, axis=0) > _INVOLVED_ENTRY
    return null[:, kept], places[kept]


def _suspect_runs(
    stretches: Stretches, weights: Array, run: Array, null: Array, places: Array
) -> Iterator[tuple[Array, Array]]:
    """Yield runs of stretches that may be too long, each with its dependent columns' places.

    Half a run uses fewer columns, and keeps the null vectors that vanish on the others. So the
    bases shrink as the run is halved, and no stretch with independent columns is ever factored.
    """
    faces = stretches.faces
    present = faces[np.ix_(run, places)].any(axis=0)
    if not present.all():
        absent = null[:, ~present]
        left, values, _ = np.linalg.svd(absent, full_matrices=len(absent) > absent.shape[1])
        kept = left[:, np.count_nonzero(values > _SUSPECT_ENTRY) :]
        null, places = _involved(kept.T @ null[:, present], places[present])
    if not len(null):
        return
    run = run[_leaning(_pulls(stretches, weights, run, places), null)]
    if not len(run):
        return
    if faces[np.ix_(run, places)].all():
        yield run, places[_concerned(_pulls(stretches, weights, run, places), null)]
        return
    for half in np.array_split(run, 2):
        yield from _suspect_runs(stretches, weights, half, null, places)


def _pulls(stretches: Stretches, weights: Array, run: Array, places: Array) -> Array:
    vectors = np.array([vector[np.ix_(run, places)] for vector in stretches.vectors])
    return np.asarray(vectors * weights[places])


def _leaning(pulls: Array, null: Array) -> Array:
    """Return which stretches have a part in the null space. A few generic null vectors tell."""
    probes = null.T @ np.random.default_rng(0).normal(size=(len(null), _PROBES))
    parts, sizes = abs(pulls @ probes), abs(pulls) @ abs(probes)
    return np.asarray((parts > _INVOLVED_ENTRY * sizes).any(axis=(0, 2)))


def _concerned(pulls: Array, null: Array) -> Array:
    """Return the columns that those parts use, and all that null vectors link to them."""
    projector = null.T @ null
    parts, sizes = abs(pulls @ projector), abs(pulls) @ abs(projector)
    reached = (parts > _INVOLVED_ENTRY * sizes).any(axis=(0, 1))
    linked, count = abs(projector) > _INVOLVED_ENTRY * np.sqrt(projector.diagonal())[:, None], 0
    while count < (count := int(reached.sum())):
        reached |= linked[reached].any(axis=0)
    return np.asarray(reached)


class _Face:
    """Some columns, each in units of its norm before centring, which its rounding goes by."""

    def __init__(self, columns: UnitColumns, variables: Array, root: Array) -> None:
        features, sizes = columns.features, np.hypot(1, columns.cancelled[variables])
        _, values, right = np.linalg.svd(root / sizes, full_matrices=len(root) < len(variables))
        noise = _rank_tolerance(columns) * max(values[0], 1)
        rank = np.count_nonzero(values > noise)
        self.null = right[rank:]
        # Rounding the columns moves null @ v by up to |leak @ v|.
        self.leak = right[:rank] * (noise / values[:rank, None])
        self.method, self.inverse_norms = features.options.method, columns.inverse_norms[variables]
        self.weights = _weights(columns, variables) / sizes
        self.penalties = self.inverse_norms * features.penalties[variables] / sizes

    def is_shortest(self, vectors: Array, sides: Array, error: float) -> bool:
        doubts = (_SHORTER * abs(vectors) + error * self.inverse_norms) * self.weights
        allowances = np.linalg.norm(doubts @ abs(self.null.T), axis=1)
        for pull, allowed in zip(vectors * self.weights, allowances, strict=True):
            if self._excess(pull) > allowed:
                normals = self._normals(sides, (vectors == 0).all(axis=0))
                if self._excess(pull - self._nearest_in_cone(normals, pull)) > allowed:
                    return False
        return True

    def _excess(self, vectors: Array) -> Array:
        """Return how far vectors, in columns, lie outside the row space, beyond rounding."""
        null, leak = (np.linalg.norm(rows @ vectors, axis=0) for rows in (self.null, self.leak))
        return np.asarray(null - leak - len(vectors) * ROUNDING * np.linalg.norm(vectors, axis=0))

    def _normals(self, sides: Array, held: Array) -> Array:
        """Return, in columns, the constraints on a move along the null space."""
        signs = np.diag(sides)[:, held & (self.method != "lar")]
        # A move changes the l1 norm only if a variable was near its bound without being on it.
        slope = (sides * self.penalties)[:, None]
        normals = np.hstack([signs, -slope, *[slope] * (self.method != "lasso")])
        return np.asarray(normals[:, self._excess(normals) > 0])

    def _nearest_in_cone(self, normals: Array, pull: Array) -> Array:
        from scipy.optimize import nnls

        if not normals.size:
            return np.zeros_like(pull)
        normals = normals / np.linalg.norm(self.null @ normals, axis=0)
        size = np.linalg.norm(pull)
        multipliers = nnls(self.null @ normals, self.null @ pull / size, maxiter=30 * len(pull))[0]
        return np.asarray(normals @ multipliers * size)
