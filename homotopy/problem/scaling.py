"""Copy float columns, centre them, and scale each by a power of two to a norm near 1."""

from typing import Any, NamedTuple

import numpy as np
lazy from scipy import sparse

from homotopy.arithmetic.kernels import Array, kernel
from homotopy.arithmetic.linear import copy, squared, transpose
from homotopy.compiled import runnable, worth_compiling
from homotopy.engine import EPSILON, Columns, probe
from homotopy.problem.containers import Table

LARGEST = 1e100  # sizes from 1 / LARGEST to LARGEST can be squared, and divided by each other
_ROOT_TWO = 2**0.5
_FLOAT = np.dtype(float)
_NO_WEIGHTS = np.zeros(0)
_NOTHING = np.zeros((0, 0))
_NOTHING.setflags(write=False)


class Scaled(NamedTuple):
    """Column j of `columns` is (x_j - offsets[j]) * scales[j]."""

    columns: Columns
    offsets: Array
    scales: Array
    norms: Array  # weighted, of x_j - offsets[j]; 0 if that is nothing but rounding
    floors: Array  # the size of the digits that centring cancelled, in a scaled and weighted entry
    fingerprints: Array | None = None  # as in `Columns`, once the rows are weighted


def scale_columns(
    table: Table, weights: Array | None, centre: bool, rescale: bool = True
) -> Scaled:
    """Prepare the columns of a matrix, and refuse any that are not finite or not in range."""
    if table.sparse:
        return _scale_sparse(table, weights, centre)
    given = table.values.reshape(len(table.values), -1)
    rows, count = given.shape
    stored, facts, flags = np.empty((count, rows)), np.empty((6, count)), given.flags
    if given.dtype == _FLOAT and flags.aligned and flags.forc:
        by_rows = not flags.f_contiguous
        given = given if by_rows else given.T
        given.setflags(write=False)  # or the user's flag would make two types to compile for
    else:
        table.require_float_values()
        # Transposing by bands keeps both sides in cache.
        band = rows if count == 1 or given.strides[0] <= given.strides[1] else 128
        for top in range(0, rows, band):
            stored[:, top : top + band] = given[top : top + band].T
        given, by_rows = _NOTHING, True  # whose transposition leaves `stored` as it is
    weighing = _NO_WEIGHTS, probe(rows)
    if weights is not None:
        weighing = weights, probe(rows) * np.sqrt(weights)
    arguments = given, by_rows, stored, *weighing, centre, rescale, facts
    if worth_compiling(stored.size <= 20_000):
        spread = runnable(_store_scaled, True)(*arguments)
    else:
        with np.errstate(all="ignore"):
            spread = _store_scaled(*arguments)
    if not spread < LARGEST:
        require_in_range(table, facts[4])
    return Scaled(Columns(stored), facts[0], facts[1], facts[2], facts[3], facts[5])


def require_in_range(table: Table, sizes: Array) -> None:
    """Refuse a table unless each column's size is 0 or within the limits. NaN is neither."""
    bad = ~((sizes == 0) | ((sizes >= 1 / LARGEST) & (sizes <= LARGEST)))
    if bad.any():
        table.require_finite()
        where = f"Column {np.argmax(bad)} of " if len(sizes) > 1 else ""
        raise ValueError(
            f"{where}{table.name} has values of size {sizes[np.argmax(bad)]:.1g}, outside the "
            f"supported range {1 / LARGEST:g} to {LARGEST:g}. Rescale it."
        )


@kernel
def _store_scaled(
    given: Array,
    by_rows: bool,
    stored: Array,
    weights: Array,
    probe: Array,
    centre: bool,
    rescale: bool,
    facts: Array,
) -> float:
    """Do all that each column needs while it is in cache.

    Return the sum of each column's size and its inverse, which bad values make large or NaN.
    """
    spread = 0.0
    rows, scale = stored.shape[1], 1.0  # neighbours tend to share it
    total = 0.0 if len(weights) else float(rows)
    for i in range(len(weights)):
        total += weights[i]
    if by_rows:
        transpose(stored, given)
    for j in range(len(stored)):
        column, offset = stored[j], 0.0
        if not by_rows:
            copy(column, given[j], rows)
        size, moment, squares, product = _sums(column, weights, probe)
        # A second round removes what the rounding of a large mean has left.
        for _round in range(2 if centre else 0):
            mean = moment / total
            offset += mean
            for i in range(rows):
                column[i] -= mean
            _, moment, squares, product = _sums(column, weights, probe)
            if squared(mean) * total <= squares:
                break
        norm, floor = norm_and_floor(squares, offset, total, rows)
        while rescale and norm * scale >= _ROOT_TWO and scale > 0:
            scale /= 2
        while rescale and 0 < norm * scale < _ROOT_TWO / 2:
            scale *= 2
        scale = scale or 1.0
        factor = scale if norm or not offset else 0.0
        if factor != 1:
            for i in range(rows):
                column[i] *= factor
        facts[0, j], facts[1, j], facts[2, j] = offset, scale, norm
        facts[3, j], facts[4, j], facts[5, j] = floor * scale, size / rows, product * factor
        spread += size / rows + rows / (size + (size == 0))
    return spread


@kernel
def _sums(column: Array, weights: Array, probe: Array) -> tuple[float, float, float, float]:
    """Return the sums of |x|, w x, w x^2 and probe x."""
    size = moment = squares = product = 0.0
    for i in range(len(column)):
        size += abs(column[i])
        moment += column[i]
        squares += squared(column[i])
        product += column[i] * probe[i]
    if len(weights):
        moment = squares = 0.0
        for i in range(len(column)):
            moment += column[i] * weights[i]
            squares += squared(column[i]) * weights[i]
    return size, moment, squares, product


@kernel
def norm_and_floor(squares: Any, offset: Any, total: float, rows: int) -> tuple[Any, Any]:
    spread = np.sqrt(squares / total)
    spread = spread * (spread > EPSILON * np.abs(offset))
    floor = np.abs(offset) * (spread > 0) * np.sqrt(total / rows)
    return np.sqrt(squares) * (spread > 0), floor


def powers_of_two(norms: Array) -> Array:
    """Return the powers of two that bring norms between 1 / sqrt(2) and sqrt(2), and 1 for 0."""
    return np.asarray(np.ldexp(1.0, -np.frexp(norms / _ROOT_TWO)[1]))


def _scale_sparse(table: Table, weights: Array | None, centre: bool) -> Scaled:
    """Centre through `Columns.shifts`, but for columns whose mean would swamp their spread."""
    stored = sparse.csr_array(table.values.T.astype(float, copy=True))
    stored.eliminate_zeros()
    (count, rows), lengths = stored.shape, np.diff(stored.indptr)
    owners = np.repeat(np.arange(count, dtype=np.int32), lengths)
    require_in_range(table, np.bincount(owners, abs(stored.data), count) / np.maximum(lengths, 1))
    row_weights = np.ones(rows) if weights is None else weights
    total, entry_weights = row_weights.sum(), row_weights[stored.indices]
    shifts = stored @ row_weights / total if centre else np.zeros(count)
    covered = np.bincount(owners, entry_weights, count)
    squares = np.bincount(owners, entry_weights * (stored.data - shifts[owners]) ** 2, count)
    norms, floors = norm_and_floor(
        squares + np.maximum(total - covered, 0) * shifts**2, shifts, total, rows
    )
    scales, offsets = powers_of_two(norms), shifts.copy()
    stored.data *= scales[owners]
    floors *= scales
    full = np.flatnonzero((covered > total / 2) & centre)
    if len(full):
        dense = Table(table.name, stored[full].toarray().T / scales[full])
        filled = scale_columns(dense, weights, centre)
        offsets[full], scales[full], norms[full], floors[full] = filled[1:5]
        shifts[full], order = 0, np.arange(count)
        order[full] = count + np.arange(len(full))
        stored = sparse.vstack([stored, sparse.csr_array(filled.columns.stored)], format="csr")[
            order
        ]
    return Scaled(Columns(stored, shifts * scales, np.ones(rows)), offsets, scales, norms, floors)
