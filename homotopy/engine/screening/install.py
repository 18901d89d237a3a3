"""Put new variables into a tableau that has been swept already."""

import numpy as np

from homotopy.arithmetic.kernels import Array, kernel
from homotopy.arithmetic.linear import (
    clear,
    columns_of,
    copy,
    mirror,
    resized,
    rows_of,
    subtract_product,
)
from homotopy.engine.core.tableau import BAND, Tableau, active_slots, flush, reserve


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
def install(tableau: Tableau, slots: Array, products: Array) -> None:
    """Put new inactive variables in these slots, and turn their rows of G into rows of T."""
    flush(tableau)
    count, size = products.shape
    if len(tableau.storage) < size:
        reserve(tableau, 2 * size if size < 1000 else size + size // 2)
    tableau.active = resized(tableau.active, size)
    tableau.diagonal = resized(tableau.diagonal, size)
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
            products[i, np.uint64(slots[k])] = among_new[i, k]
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
            entries[j, np.uint64(slots[i])] = lines[i, j]
