"""Look for a shorter solution than a float path's own, or for LAR and stagewise a shorter step.

A solution b is the shortest if no null vector of its face shortens it while keeping the signs. That
is, if with multipliers m >= 0 for the coefficients held at zero, w b - s m is in the row space.
The shortest solution is continuous in lambda, so the insides of the segments settle it.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve, lapack, solve_triangular
lazy from scipy.optimize import nnls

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
    """Yield the stretches on which something shorter would do, in no particular order."""
    used = np.flatnonzero(stretches.faces.any(axis=0))
    null, places = _involved(_near_null_space(columns, stretches.variables[used]), used)
    if not len(null):
        return
    variables, faces = stretches.variables[places], stretches.faces[:, places]
    vectors = np.stack([vector[:, places] for vector in stretches.vectors], axis=1)
    pulls = vectors * _weights(columns, variables)
    # A path comes back to the same columns again and again. They are factored only once.
    runs: dict[tuple[int, ...], list[int]] = defaultdict(list)
    suspects = _Suspects(np.arange(len(faces)), np.arange(len(places)), faces, pulls, null)
    root = _Root(columns, variables)
    for run, face in suspects.leaning().by_face(root):
        runs[tuple(face.tolist())] += run.tolist()
    runs.pop((), None)
    for members, rows in runs.items():
        face = np.array(members)
        judge = root.dependent_face(face)
        if judge is None:
            continue
        for row in rows:
            sides, error = stretches.sides[row, places[face]], stretches.errors[row]
            if not judge.is_shortest(vectors[row][:, face], sides, error):
                yield row


@dataclass
class _Root:
    """Columns with few rows, which have the dependences of these variables."""

    columns: UnitColumns
    variables: Array

    @cached_property
    def sizes(self) -> Array:
        return np.asarray(np.hypot(1, self.columns.cancelled[self.variables]))

    @cached_property
    def matrix(self) -> Array:
        columns, variables = self.columns, self.variables
        root = columns.gram(variables) if columns.features.is_gram else columns.triangle(variables)
        return np.asarray(root / self.sizes)

    def triangle_if_doubtful(self, places: Array) -> Array | None:
        triangle = np.asarray(np.linalg.qr(self.matrix[:, places], mode="r"))
        return None if _is_independent(triangle, _rank_tolerance(self.columns)) else triangle

    def clears(self, places: Array, null: Array) -> bool:
        """Whether suspects are independent after all. A suspicion that holds spares the test."""
        vector = np.zeros(len(self.variables))
        vector[places] = null[0] * self.sizes[places]
        holds = np.linalg.norm(self.matrix @ vector) <= _SUSPECT_PIVOT * np.linalg.norm(vector)
        return not holds and self.triangle_if_doubtful(places) is None

    def dependent_face(self, places: Array) -> _Face | None:
        if (triangle := self.triangle_if_doubtful(places)) is None:
            return None
        face = _Face(self.columns, self.variables[places], self.sizes[places], triangle)
        return face if len(face.null) else None


def _is_independent(triangle: Array, tolerance: float) -> bool:
    """Bound the extreme singular values by norms, which is far quicker than finding them."""
    if len(triangle) < triangle.shape[1]:
        return False
    inverse, singular = lapack.dtrtri(triangle)
    largest = np.sqrt(np.linalg.norm(triangle, 1) * np.linalg.norm(triangle, np.inf))
    return bool(not singular and lapack.dlange("F", inverse) * tolerance * max(largest, 1) < 1)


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
    null = np.zeros((len(variables) - rank, len(variables)))
    if not len(null):
        return null
    basic, upper = order[:rank] - 1, factor[:rank, :rank]
    null[:, basic] = solve_triangular(upper, factor[:rank, rank:]).T
    null[:, order[rank:] - 1] = -np.eye(len(null))
    if not columns.features.is_gram:
        # One step of refinement on the rows, or the Gram matrix's errors involve every column.
        null[:, basic] -= cho_solve((upper, False), columns.images(variables, null)[:, basic].T).T
    return np.asarray(np.linalg.qr(null.T)[0].T)


def _involved(null: Array, places: Array) -> tuple[Array, Array]:
    kept = np.linalg.norm(null, axis=0) > _INVOLVED_ENTRY
    return null[:, kept], places[kept]


class _Suspects(NamedTuple):
    """Stretches that may be too long, and the columns that may be dependent on them."""

    run: Array
    places: Array
    faces: Array  # by stretch and column
    pulls: Array  # by stretch, vector and column: the gradient of the norm
    null: Array

    def by_face(self, root: _Root) -> Iterator[tuple[Array, Array]]:
        """Yield stretches that have the same dependent columns, with those columns' places.

        Half a run uses fewer columns, and keeps the null vectors that vanish on the others. So the
        bases shrink as the run is halved. One factor clears a whole run of nearly dependent ones.
        """
        if not len(self.run) or (len(self.run) > 1 and root.clears(self.places, self.null)):
            return
        whole = self.faces.all(axis=1)
        if whole.any():
            yield self.run[whole], self.places[_concerned(self.pulls[whole], self.null)]
        rest = np.flatnonzero(~whole)
        for half in (rest[: len(rest) // 2], rest[len(rest) // 2 :]):
            if len(half):
                yield from self._narrowed(half).by_face(root)

    def _narrowed(self, rows: Array) -> _Suspects:
        """Keep some stretches, and the null vectors that lie within their columns."""
        present = self.faces[rows].any(axis=0)
        if present.all():
            return self._only(rows)
        absent = self.null[:, ~present]
        left, values, _ = np.linalg.svd(absent, full_matrices=len(absent) > absent.shape[1])
        within = left[:, np.count_nonzero(values > _SUSPECT_ENTRY) :].T @ self.null[:, present]
        null, kept = _involved(within, np.flatnonzero(present))
        faces, pulls = (array[rows].take(kept, axis=-1) for array in (self.faces, self.pulls))
        return _Suspects(self.run[rows], self.places[kept], faces, pulls, null).leaning()

    def leaning(self) -> _Suspects:
        """Keep the stretches with a part in the null space. A few generic null vectors tell."""
        probes = self.null.T @ np.random.default_rng(0).normal(size=(len(self.null), _PROBES))
        parts, sizes = abs(self.pulls @ probes), abs(self.pulls) @ abs(probes)
        return self._only(np.flatnonzero((parts > _INVOLVED_ENTRY * sizes).any(axis=(1, 2))))

    def _only(self, rows: Array) -> _Suspects:
        return self._replace(run=self.run[rows], faces=self.faces[rows], pulls=self.pulls[rows])


def _concerned(pulls: Array, null: Array) -> Array:
    """Return the columns that those parts use, and all that null vectors link to them."""
    projector, pulls = null.T @ null, np.concatenate(pulls)
    links = abs(projector)
    reached = (abs(pulls @ projector) > _INVOLVED_ENTRY * (abs(pulls) @ links)).any(axis=0)
    linked, count = links > _INVOLVED_ENTRY * np.sqrt(projector.diagonal())[:, None], 0
    while count < (count := int(reached.sum())):
        reached |= linked[reached].any(axis=0)
    return np.asarray(reached)


class _Face:
    """Some columns, each in units of its norm before centring, which its rounding goes by."""

    def __init__(self, columns: UnitColumns, variables: Array, sizes: Array, root: Array) -> None:
        features, (_, values, right) = columns.features, np.linalg.svd(root)
        noise = _rank_tolerance(columns) * max(values[0], 1)
        rank = np.count_nonzero(values > noise)
        self.rows, self.null = right[:rank], right[rank:]
        # Rounding the columns moves null @ v by up to |leak @ v|.
        self.leak = right[:rank] * (noise / values[:rank, None])
        self.method, self.inverse_norms = features.options.method, columns.inverse_norms[variables]
        self.weights = _weights(columns, variables) / sizes
        self.penalties = self.inverse_norms * features.penalties[variables] / sizes
        self.spread = abs(self.null.T)
        # A singular value just above the noise leaks everywhere, and must not take away the walls.
        self.movable = _outside(self.null, self.leak, len(variables) * ROUNDING) > 0
        self.movable |= np.linalg.norm(self.null, axis=0) > _SUSPECT_ENTRY

    def is_shortest(self, vectors: Array, sides: Array, error: float) -> bool:
        doubts = (_SHORTER * abs(vectors) + error * self.inverse_norms) * self.weights
        allowances, pulls = np.linalg.norm(doubts @ self.spread, axis=1), vectors * self.weights
        leaning = self._excess(pulls.T) > allowances
        if not leaning.any():
            return True
        held, pulls, allowances = (vectors == 0).all(axis=0), pulls[leaning].T, allowances[leaning]
        walls = held & self.movable & (sides != 0) & (self.method != "lar")
        if len(self.null) > len(self.rows):
            # Then a search is slow, and mostly the other variables settle the multipliers.
            rests = pulls - self.rows.T @ np.linalg.lstsq(self.rows.T[~walls], pulls[~walls])[0]
            rests[walls[:, None] & (sides[:, None] * rests > 0)] = 0
            if (self._excess(rests) <= allowances).all():
                return True
        rests = self._beyond_cone(self._normals(sides, np.flatnonzero(walls)), pulls)
        return not (self._excess(rests) > allowances).any()

    def _excess(self, vectors: Array) -> Array:
        """Return how far vectors, in columns, lie outside the row space, beyond rounding."""
        rounding = len(vectors) * ROUNDING * np.linalg.norm(vectors, axis=0)
        return _outside(self.null @ vectors, self.leak @ vectors, rounding)

    def _normals(self, sides: Array, walls: Array) -> Array:
        """Return, in columns, the constraints on a move along the null space."""
        signs = sides[:, None] * (np.arange(len(sides))[:, None] == walls)
        # A move changes the l1 norm only if a variable was near its bound without being on it.
        slopes = np.outer(sides * self.penalties, [-1] if self.method == "lasso" else [-1, 1])
        return np.hstack([signs, slopes[:, self._excess(slopes) > 0]])

    def _beyond_cone(self, normals: Array, pulls: Array) -> Array:
        """Return the part of each pull that the constraints do not bear."""
        if not normals.size:
            return pulls
        cone, sizes = self.null @ normals, np.linalg.norm(pulls, axis=0)
        lengths = np.linalg.norm(cone, axis=0)
        targets = (self.null @ pulls / sizes).T
        multipliers = [nnls(cone / lengths, aim, maxiter=30 * len(pulls))[0] for aim in targets]
        return np.asarray(pulls - normals @ (multipliers / lengths).T * sizes)


def _outside(null: Array, leak: Array, rounding: Array | float) -> Array:
    return np.asarray(np.linalg.norm(null, axis=0) - np.linalg.norm(leak, axis=0) - rounding)
