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
    columns_of,
    copy,
    indices,
    mirror,
    rows_of,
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
    turns: Array  # 0, 1, 2, ...: the rows of `vectors`
    factors: Array  # scratch
    scaled: Array  # scratch


@kernel
def empty_tableau(like: Array, slots: int, delay: int) -> Tableau:
    storage = blank(like, 0, 0)
    return Tableau(
        size=0,
        active=zeros(np.bool_, slots),
        diagonal=zeros(like, slots),
        entries=storage,
        borrowed=False,
        storage=storage,
        waiting=0,
        pivots=zeros(np.int64, delay),
        vectors=blank(like, delay, 0),
        inverses=zeros(like, delay),
        turns=indices(0, delay),
        factors=zeros(like, delay),
        scaled=storage,
    )


@kernel
def reset(tableau: Tableau, gram: Array) -> None:
    """Start again from an unswept Gram matrix, which may be empty."""
    size, diagonal = len(gram), tableau.diagonal
    clear(tableau.active, tableau.size)
    tableau.size, tableau.waiting, tableau.borrowed = size, 0, size > 0
    tableau.entries = gram if size else tableau.storage
    if tableau.vectors.shape[1] < size:
        tableau.vectors = blank(gram, len(tableau.pivots), padded(size))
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
    entries, vectors, pivots = tableau.entries, tableau.vectors, tableau.pivots
    factors, inverses = tableau.factors, tableau.inverses
    size, waiting = tableau.size, tableau.waiting
    zeroed = False
    for i in range(waiting):
        factors[i] = vectors[i, slot] * inverses[i]
        zeroed |= pivots[i] == slot
    if zeroed:
        clear(out, size)
    else:
        known = size if tableau.borrowed else slot + 1
        copy(out, entries[slot], known)
        for j in range(known, size):
            out[j] = entries[j, slot]
        for i in range(waiting):
            out[pivots[i]] = 0
    subtract_rows(out[:size], factors[:waiting], vectors, tableau.turns)


@kernel
def sweep(tableau: Tableau, slot: int, column: Array) -> None:
    """Add a slot to the active set or remove it, given its column."""
    if tableau.waiting == len(tableau.pivots):
        flush(tableau)
    vectors, diagonal, active = tableau.vectors, tableau.diagonal, tableau.active
    waiting, inverse = tableau.waiting, 1 / column[slot]
    for j in range(tableau.size):
        vectors[waiting, j] = column[j]
        diagonal[j] -= column[j] * column[j] * inverse
    for i in range(waiting):
        vectors[i, slot] = 0
    vectors[waiting, slot] = 1 if active[slot] else -1
    diagonal[slot] = -inverse
    active[slot] = not active[slot]
    tableau.pivots[waiting], tableau.inverses[waiting] = slot, inverse
    tableau.waiting = waiting + 1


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
        clear(entries[slot], slot)
        for j in range(slot, size):
            entries[j, slot] = 0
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
    """out = T @ vector."""
    flush(tableau)
    set_symmetric_product(out, tableau.entries, vector)


@kernel
def subtract_images(tableau: Tableau, basis: Array, vectors: Array, out: Array) -> None:
    """out -= vectors @ T[basis]. No pivot may wait.

    It writes above the diagonal, so the entries must not be borrowed.
    """
    entries, size = tableau.entries, tableau.size
    if len(basis):
        mirror(entries, 0, size)
        subtract_product(out, vectors, rows_of(entries, basis, size))


@kernel
def active_slots(tableau: Tableau) -> Array:
    slots, active, count = zeros(np.int64, tableau.size + 1), tableau.active, 0
    for j in range(tableau.size):
        slots[count] = j
        count += active[j]
    return slots[:count]


@kernel
def install(tableau: Tableau, slots: Array, products: Array) -> None:
    """Put new inactive variables in these slots, and turn their rows of G into rows of T."""
    flush(tableau)
    count, size = products.shape
    if len(tableau.storage) < size:
        reserve(tableau, 2 * size if size < 1000 else size + size // 2)
    entries, active = tableau.entries, tableau.active
    for j in range(tableau.size, size):
        clear(entries[j], min(j + BAND, len(entries)))
    tableau.size = size
    basis = active_slots(tableau)
    with_active, among_new = columns_of(products, basis), columns_of(products, slots)
    for i in range(count):
        for j in range(size):
            products[i, j] = 0 if active[j] else products[i, j]
    subtract_images(tableau, basis, with_active, products)
    if len(basis):
        subtract_product(among_new, with_active, columns_of(products, basis).T)
    for i in range(count):
        for k in range(count):
            products[i, slots[k]] = among_new[i, k]
    overwrite(tableau, slots, products)


@kernel
def overwrite(tableau: Tableau, slots: Array, lines: Array) -> None:
    """Set the rows and columns of some slots, given in increasing order. No pivot may wait."""
    entries, diagonal, before = tableau.entries, tableau.diagonal, 0
    for i in range(len(slots)):
        copy(entries[slots[i]], lines[i], slots[i] + 1)
        diagonal[slots[i]] = lines[i, slots[i]]
    for j in range(tableau.size):
        before += before < len(slots) and slots[before] < j
        for i in range(before):
            entries[j, slots[i]] = lines[i, j]
