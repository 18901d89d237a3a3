"""The Gram matrix G of the working set, swept on the active set A.

    T[A, A] = -inv(G[A, A])      T[A, j] = the regression of x_j on X_A
    T[j, j] = the squared distance of x_j from the span of X_A, for inactive j

A join and a leave are the same pivot: zero row and column k, then subtract u u' / T[k, k], where
u is the old column k with -1 (join) or +1 (leave) in place k. Pivots wait as vectors and are
applied together by one matrix product, since an event needs only one column.
"""

from dataclasses import dataclass

import numpy as np

from homotopy.arithmetic.kernels import Array, kernel, record
from homotopy.arithmetic.linear import (
    blank,
    clear,
    copied,
    copy,
    dot,
    indices,
    nonzero,
    set_symmetric_product,
    subtract_product,
    subtract_rows,
    zeros,
)

# Heights of the bands in which the triangle is updated. Thin ones waste less beyond the diagonal,
# but a large triangle gains more from BLAS's threads.
THIN_BAND, BAND = 16, 96


@record
@dataclass(eq=False)
class Tableau:
    size: int
    active: Array
    diagonal: Array
    entries: Array  # valid on and below the diagonal, but for the waiting pivots
    borrowed: bool  # whether `entries` is still the caller's full Gram matrix, not to be written
    storage: Array
    waiting: int
    pivots: Array  # the slot, vector u and 1 / T[k, k] of each waiting pivot
    vectors: Array
    inverses: Array
    order: Array  # 0, 1, 2, ...: the rows of `vectors`
    factors: Array  # scratch
    scaled: Array  # scratch


@kernel
def empty_tableau(like: Array, delay: int) -> Tableau:
    storage = blank(like, 0, 0)
    return Tableau(
        size=0,
        active=zeros(np.bool_, 0),
        diagonal=zeros(like, 0),
        entries=storage,
        borrowed=False,
        storage=storage,
        waiting=0,
        pivots=zeros(np.int64, delay),
        vectors=blank(like, delay, 0),
        inverses=zeros(like, delay),
        order=indices(0, delay),
        factors=zeros(like, delay),
        scaled=storage,
    )


@kernel
def reset(tableau: Tableau, gram: Array) -> None:
    """Start again from an unswept Gram matrix, which may be empty."""
    size = len(gram)
    tableau.active, tableau.diagonal = zeros(np.bool_, size), zeros(gram, size)
    tableau.size, tableau.waiting, tableau.borrowed = size, 0, size > 0
    tableau.entries = gram if size else tableau.storage
    if tableau.vectors.shape[1] < size:
        tableau.vectors = blank(gram, len(tableau.pivots), padded(size))
    diagonal = tableau.diagonal
    for j in range(size):
        diagonal[j] = gram[j, j]


@kernel
def padded(size: int) -> int:
    """Return an odd number of cache lines, so that a column of such rows spreads over the cache."""
    return (size + 7) // 16 * 16 + 8


@kernel
def reserve(tableau: Tableau, capacity: int) -> None:
    """Own the entries, with room for this many slots."""
    entries = tableau.entries
    if len(tableau.storage) < capacity:
        tableau.storage = blank(entries, capacity, padded(capacity))
        tableau.scaled = blank(entries, len(tableau.pivots), padded(capacity))
    elif not tableau.borrowed:
        return
    storage = tableau.storage
    for j in range(tableau.size):
        # The updates run over whole bands, so their corners must hold numbers.
        clear(storage[j], min(j + BAND, len(storage)))
        copy(storage[j], entries[j], j + 1)
    if tableau.vectors.shape[1] < capacity:
        tableau.vectors = blank(entries, len(tableau.pivots), padded(capacity))
    tableau.entries, tableau.borrowed = storage, False


@kernel
def read_column(tableau: Tableau, slot: int, out: Array) -> None:
    """`out` must have just one entry for each slot."""
    read_entries(tableau, slot, out)
    subtract_rows(out, tableau.factors[: tableau.waiting], tableau.vectors, tableau.order)


@kernel
def read_entries(tableau: Tableau, slot: int, out: Array) -> None:
    """Read what the waiting pivots leave of a column, and note their factors for it."""
    entries, pivots, size, zeroed = tableau.entries, tableau.pivots, tableau.size, False
    for i in range(tableau.waiting):
        tableau.factors[i] = tableau.vectors[i, slot] * tableau.inverses[i]
        zeroed |= pivots[i] == slot
    in_row = 0 if zeroed else size if tableau.borrowed else slot + 1
    for j in range(in_row):
        out[j] = entries[slot, j]
    for k in range(np.uint64(in_row), np.uint64(size)):
        out[k] = 0 if zeroed else entries[k, slot]
    for i in range(tableau.waiting):
        out[pivots[i]] = 0


@kernel
def sweep(tableau: Tableau, slot: int, column: Array) -> None:
    """Add a slot to the active set or remove it, given its column."""
    if tableau.waiting == len(tableau.pivots):
        flush(tableau)
    queue_pivot(tableau, slot, column)


@kernel
def queue_pivot(tableau: Tableau, slot: int, column: Array) -> None:
    vectors, diagonal = tableau.vectors, tableau.diagonal
    waiting, inverse, was_active = tableau.waiting, 1 / column[slot], tableau.active[slot]
    for j in range(tableau.size):
        vectors[waiting, j] = column[j]
        diagonal[j] -= column[j] * column[j] * inverse
    for i in range(waiting):
        vectors[i, slot] = 0
    vectors[waiting, slot], diagonal[slot] = 1 if was_active else -1, -inverse
    tableau.active[slot], tableau.waiting = not was_active, waiting + 1
    tableau.pivots[waiting], tableau.inverses[waiting] = slot, inverse


@kernel
def flush(tableau: Tableau) -> None:
    """Apply the waiting pivots."""
    size, waiting = tableau.size, tableau.waiting
    if not waiting:
        return
    reserve(tableau, size)
    entries, vectors, pivots = tableau.entries, tableau.vectors, tableau.pivots
    scaled = tableau.scaled
    for i in range(waiting):
        slot, inverse = pivots[i], tableau.inverses[i]
        for j in range(slot):
            entries[slot, j] = 0
        for k in range(np.uint64(slot), np.uint64(size)):
            entries[k, slot] = 0
        for j in range(size):
            scaled[i, j] = vectors[i, j] * inverse
    height = BAND if size > 12 * BAND else THIN_BAND
    for top in range(0, size, height):
        bottom = min(top + height, size)
        band = entries[top:bottom, :bottom]
        subtract_product(band, scaled[:waiting, top:bottom].T, vectors[:waiting, :bottom])
    tableau.waiting = 0


@kernel
def set_image(tableau: Tableau, vector: Array, out: Array) -> None:
    """out = T @ vector. The waiting pivots go on waiting, as they do for a column."""
    waiting, rest = tableau.waiting, copied(vector)
    for i in range(waiting):
        tableau.factors[i] = dot(tableau.vectors[i, : len(vector)], vector) * tableau.inverses[i]
        rest[tableau.pivots[i]] = 0
    set_symmetric_product(out, tableau.entries, rest)
    for i in range(waiting):
        out[tableau.pivots[i]] = 0
    subtract_rows(out, tableau.factors[:waiting], tableau.vectors, tableau.order)


@kernel
def active_slots(tableau: Tableau) -> Array:
    return nonzero(tableau.active)


@kernel
def block_of(tableau: Tableau, rows: Array, columns: Array) -> Array:
    """Return T[rows, columns], for slots."""
    block, line = blank(tableau.diagonal, len(rows), len(columns)), copied(tableau.diagonal)
    for i in range(len(rows)):
        read_column(tableau, rows[i], line)
        for k in range(len(columns)):
            block[i, k] = line[columns[k]]
    return block
