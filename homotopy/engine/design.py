"""The columns of a problem, dense, sparse or known only through their Gram matrix."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from homotopy.arithmetic.kernels import Array, kernel, record
from homotopy.arithmetic.linear import (
    add_multiple,
    blank,
    clear,
    cleared,
    copy,
    dot,
    indices,
    mirror,
    rows_of,
    set_dots,
    set_gram,
    set_product,
    subtract_product,
    subtract_rows,
    zeros,
)

_WORTH_GATHERING = 4  # vectors, for which one product pays for copying the columns side by side
_BAND = 8  # vectors, which fill a cache line


class Form(IntEnum):
    DENSE = 0
    SPARSE = 1
    GRAM = 2


@record
@dataclass(eq=False)
class Design:
    """Columns and their penalties. Inexact columns must have norms near 1."""

    form: int  # a plain one, since numba is slow to take an enum from Python
    columns: Array  # one column in each row; the Gram matrix itself in GRAM form
    starts: Array  # SPARSE: compressed columns, of which column j stands for
    rows: Array  # (stored column j) - shifts[j] * ones
    entries: Array
    shifts: Array
    ones: Array
    bounds: Array  # the correlation of x_j with the residual stays within lam * bounds[j]
    eligible: Array  # whether a variable may be nonzero at all
    two_sided: Array  # whether it may be negative, if it is penalised
    ridge: Array
    floors: Array  # what centring took off each column's entries, which were rounded with it on


@kernel
def subtract_fit(design: Design, variables: Array, coefs: Array, out: Array) -> None:
    """out -= X[:, variables] @ coefs."""
    if design.form != Form.SPARSE:
        subtract_rows(out, coefs, design.columns, variables)
        return
    starts, rows, entries, shifts = design.starts, design.rows, design.entries, design.shifts
    shift = out[0] * 0
    for i in range(len(coefs)):
        coef, j = coefs[i], variables[i]
        if coef != 0:
            shift += coef * shifts[j]
            for k in range(starts[j], starts[j + 1]):
                out[rows[k]] -= coef * entries[k]
    if shift != 0:
        add_multiple(out, shift, design.ones, len(out))


@kernel
def correlate(design: Design, variables: Array, vector: Array, out: Array) -> None:
    """out = X[:, variables].T @ vector. In Gram form, a vector stands for its correlations."""
    if design.form == Form.DENSE:
        set_dots(out, design.columns, variables, vector)
        return
    if design.form == Form.GRAM:
        for i in range(len(variables)):
            out[i] = vector[variables[i]]
        return
    starts, rows, entries = design.starts, design.rows, design.entries
    shifts, level = design.shifts, dot(design.ones, vector)
    for i in range(len(variables)):
        j = variables[i]
        total = -level * shifts[j]
        for k in range(starts[j], starts[j + 1]):
            total += entries[k] * vector[rows[k]]
        out[i] = total


@kernel
def subtract_fits(design: Design, variables: Array, coefs: Array, out: Array) -> None:
    """`subtract_fit` for each row of `coefs` and `out`."""
    if design.form != Form.SPARSE and len(out) >= _WORTH_GATHERING and len(variables):
        subtract_product(out, coefs, rows_of(design.columns, variables, out.shape[1]))
        return
    stored = 0
    for j in variables[: len(variables) * (design.form == Form.SPARSE)]:
        stored += design.starts[j + 1] - design.starts[j]
    banded = len(out) // _BAND * _BAND if stored > 2 * out.shape[1] else 0
    for top in range(0, banded, _BAND):
        subtract_sparse_fits(design, variables, coefs[top : top + _BAND], out[top : top + _BAND])
    for i in range(banded, len(out)):
        subtract_fit(design, variables, coefs[i], out[i])


@kernel
def subtract_sparse_fits(design: Design, variables: Array, coefs: Array, out: Array) -> None:
    """Form a band of fits side by side, so that each stored entry serves a whole vector of them."""
    starts, rows, entries, ones = design.starts, design.rows, design.entries, design.ones
    fits, line, shifts = cleared(out, len(ones), _BAND), zeros(out, _BAND), zeros(out, _BAND)
    for i in range(len(variables)):
        j = variables[i]
        for a in range(_BAND):
            line[a] = coefs[a, i]
            shifts[a] += line[a] * design.shifts[j]
        for k in range(np.uint64(starts[j]), np.uint64(starts[j + 1])):
            row, entry = np.uint64(rows[k]), entries[k]
            for a in range(_BAND):
                fits[row, a] += entry * line[a]
    for a in range(_BAND):
        for k in range(len(ones)):
            out[a, k] += shifts[a] * ones[k] - fits[k, a]


@kernel
def correlate_block(design: Design, variables: Array, vectors: Array) -> Array:
    """Return vectors @ X[:, variables]."""
    out = blank(vectors, len(vectors), len(variables))
    if design.form == Form.DENSE and len(vectors) >= _WORTH_GATHERING and len(variables):
        set_product(out, vectors, rows_of(design.columns, variables, vectors.shape[1]).T)
        return out
    for i in range(len(vectors)):
        correlate(design, variables, vectors[i], out[i])
    return out


@kernel
def cross_products(design: Design, left: Array, right: Array, out: Array) -> None:
    """out = X[:, left].T @ X[:, right], in the number type of `out`."""
    if design.form == Form.SPARSE:
        sparse_cross_products(design, left, right, out)
        return
    column, minus_one = zeros(out, len(design.ones)), zeros(out, 1)
    minus_one[0] = -1
    for i in range(len(left)):
        clear(column, len(column))
        subtract_fit(design, left[i : i + 1], minus_one, column)
        correlate(design, right, column, out[i])


@kernel
def sparse_cross_products(design: Design, left: Array, right: Array, out: Array) -> None:
    """Sort the entries of one side by row, so that only those which share a row ever meet."""
    starts, rows, entries, ones = design.starts, design.rows, design.entries, design.ones
    ends, count = zeros(np.int64, len(ones) + 1), len(right)
    for j in right:
        for k in range(starts[j], starts[j + 1]):
            ends[rows[k] + 1] += 1
    total = 0
    for row in range(len(ends)):  # each holds the start of its row, until that is filled
        ends[row], total = total, total + ends[row]
    places, values = zeros(np.int64, total), zeros(out, total)
    shifts, levels, fine_ones = zeros(out, count), zeros(out, count), zeros(out, len(ones))
    copy(fine_ones, ones, len(ones))
    correlate(design, right, fine_ones, levels)
    for place in range(count):
        shifts[place] = design.shifts[right[place]]
        for k in range(starts[right[place]], starts[right[place] + 1]):
            places[ends[rows[k] + 1]], values[ends[rows[k] + 1]] = place, entries[k]
            ends[rows[k] + 1] += 1
    for i in range(len(left)):
        j, line, level = left[i], out[i], fine_ones[0] * 0
        clear(line, count)
        for k in range(starts[j], starts[j + 1]):
            level += entries[k] * fine_ones[rows[k]]
            for other in range(np.uint64(ends[rows[k]]), np.uint64(ends[rows[k] + 1])):
                line[np.uint64(places[other])] += entries[k] * values[other]
        for place in range(count):
            line[place] -= level * shifts[place] + design.shifts[j] * levels[place]


@kernel
def fill_gram(design: Design, gram: Array, first: int, last: int) -> None:
    """Extend the symmetric matrix X'X + diag(ridge) from its first rows to its first `last`."""
    columns, ridge = design.columns, design.ridge
    if design.form == Form.GRAM:
        for j in range(first, last):
            copy(gram[j], columns[j], last)
    elif design.form == Form.SPARSE:
        variables = indices(0, last)
        cross_products(design, variables[first:], variables, gram[first:last])
    else:
        set_gram(gram[first:last, first:last], columns[first:last])
        if first:
            set_product(gram[first:last, :first], columns[first:last], columns[:first].T)
    for j in range(first, last):
        gram[j, j] += ridge[j]
    mirror(gram, first, last)
