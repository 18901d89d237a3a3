"""Whether a Gram problem in floats has a minimum, judged by the precision that it came in."""

import numpy as np
lazy from scipy.linalg import qr

from homotopy.arithmetic.kernels import Array
from homotopy.engine import EPSILON
from homotopy.problem.containers import Table
from homotopy.problem.gram import refuse_indefinite, refuse_out_of_range, require_symmetric

# A Gram matrix comes out of long sums, so its entries are off by many roundings.
_ROUNDINGS = 32
_SPARSE_ROOM = 4  # a sparse vector cannot cancel the rounding in the other rows
_ASYMMETRY = 1e-12
_OUT_OF_RANGE = 1e-11


def epsilon_of(table: Table | None) -> float:
    """Return the relative spacing of a table's coarsest type, and at least that of float64."""
    if table is None:
        return EPSILON
    kinds = [table.values.dtype] if table.source is None else np.ravel([table.source.dtypes])
    floats = [getattr(kind, "numpy_dtype", kind) for kind in kinds if kind.kind == "f"]
    return max([EPSILON, *(float(np.finfo(kind.type).eps) for kind in floats)])


def solvable_gram(table: Table, xtx: Array, xty: Array, ridges: Array, xty_epsilon: float) -> Array:
    """Return a matrix within rounding of `xtx` with which the problem has a minimum, or refuse.

    All arrays are scaled so that the diagonal is near 1.
    """
    epsilon = epsilon_of(table)
    require_symmetric(table, abs(xtx - xtx.T) > max(_ASYMMETRY, _ROUNDINGS * epsilon))
    matrix: Array = (xtx + xtx.T) / 2
    ridged = matrix + np.diag(ridges)
    # A zero column has no scale of its own, so anything at all in its row or in xty is too much.
    for j in np.flatnonzero(ridged.diagonal() == 0):
        if matrix[j].any():
            raise refuse_indefinite(int(j))
        if xty[j]:
            raise refuse_out_of_range(int(j))
    # Rounding each entry once moves the eigenvalues by about a rounding of the longest row.
    rounding = 2 * epsilon * np.linalg.norm(matrix, axis=1).max()
    margin = _ROUNDINGS * EPSILON * max(np.linalg.norm(matrix), np.sqrt(len(matrix)))
    if _eigenvalues_exceed(ridged, max(rounding, margin)):
        return matrix
    values, vectors = np.linalg.eigh(matrix)
    unit = _ROUNDINGS * max(values[-1], np.sqrt(len(values)))
    if values[0] < -unit * epsilon:
        raise refuse_indefinite(int(np.argmax(abs(vectors[:, 0]))))
    if values[0] >= -unit * EPSILON:
        null = values <= unit * EPSILON
        outside, solution = _split(values, vectors, null, xty)
        size = np.linalg.norm(xty) + 1e-3 * np.linalg.norm(solution)
        if np.linalg.norm(outside) <= _OUT_OF_RANGE * size:
            # As it stands it has a minimum. But rounding may be all that makes it definite.
            if (values[~null] > rounding).all():
                return matrix
        elif max(epsilon, xty_epsilon) == EPSILON:
            raise refuse_out_of_range(int(np.argmax(abs(outside))))
    floor = max(rounding, -2 * values[0], unit * EPSILON)
    outside, solution = _split(values, vectors, values <= floor, xty)
    if np.linalg.norm(outside) <= unit * max(epsilon, xty_epsilon) * np.linalg.norm(solution):
        return _projected(matrix, _dependences(matrix, xty, values, vectors, floor))
    if values[0] > unit * EPSILON:
        return matrix
    # xty shows a variance d that rounding hides. Its part is sqrt(d) times a part of y.
    if outside @ outside > unit * epsilon * (xty @ solution):
        raise refuse_out_of_range(int(np.argmax(abs(outside))))
    lift = vectors * np.sqrt(np.maximum(floor - values, 0)) * (matrix.diagonal() != 0)[:, None]
    return np.asarray(matrix + lift @ lift.T)


def _eigenvalues_exceed(matrix: Array, level: float) -> bool:
    """Whether they all do, apart from those of zero columns."""
    diagonal = matrix.diagonal()
    try:
        np.linalg.cholesky(matrix - np.diag(np.where(diagonal == 0, -1, level)))
    except np.linalg.LinAlgError:
        return False
    return True


def _split(values: Array, vectors: Array, null: Array, xty: Array) -> tuple[Array, Array]:
    """Return the part of xty in a null space, and the least-squares solution for the rest."""
    parts = xty @ vectors
    return vectors[:, null] @ parts[null], vectors[:, ~null] @ (parts[~null] / values[~null])


def _dependences(matrix: Array, xty: Array, values: Array, vectors: Array, floor: float) -> Array:
    """Return, in columns, vectors that are null to within rounding and orthogonal to xty.

    Rounding spreads a dependence among a few columns thinly over all others, which would leave
    those few too nearly dependent to resolve. So each vector is made sparse where that fits too.
    """
    null, kept = vectors[:, values <= floor], vectors[:, values > floor]
    pivots = qr(null.T, mode="r", pivoting=True)[1][: null.shape[1]]
    basis = np.linalg.solve(null[pivots].T, null.T).T
    cheapest = kept @ (xty @ kept / values[values > floor] ** 2)  # moves matrix @ basis the least
    dense = _orthogonal_to(xty, basis, cheapest[:, None])
    large = abs(basis) > np.sqrt(floor)
    sparse = _orthogonal_to(xty, basis * large, xty[:, None] * large)
    misses = np.linalg.norm(matrix @ sparse, axis=0) / np.linalg.norm(sparse, axis=0)
    return np.where(misses <= _SPARSE_ROOM * floor, sparse, dense)


def _orthogonal_to(xty: Array, basis: Array, directions: Array) -> Array:
    slopes = xty @ directions
    return np.asarray(basis - directions * (xty @ basis / np.where(slopes != 0, slopes, 1)))


def _projected(matrix: Array, null: Array) -> Array:
    """Make some vectors null, by projecting them out on both sides."""
    orthonormal = np.linalg.qr(null)[0]
    projector = (np.eye(len(matrix)) - orthonormal @ orthonormal.T) * (matrix.diagonal() != 0)
    projected = projector.T @ matrix @ projector
    return np.asarray((projected + projected.T) / 2)
