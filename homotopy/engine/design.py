"""The columns of a problem, dense, sparse or known only through their Gram matrix."""

from dataclasses import dataclass

from homotopy.arithmetic.kernels import Array, kernel, record
from homotopy.arithmetic.linear import (
    add_multiple,
    clear,
    copy,
    dot,
    indices,
    mirror,
    rough,
    set_dots,
    set_gram,
    set_product,
    subtract_rows,
    zeros,
)

DENSE, SPARSE, GRAM = 0, 1, 2


@record
@dataclass(eq=False)
class Design:
    """Columns and their penalties. Inexact columns must have norms near 1."""

    form: int
    columns: Array  # one column in each row; the Gram matrix itself in GRAM form
    starts: Array  # SPARSE: compressed columns, of which column j stands for
    rows: Array  # (stored column j) - shifts[j] * ones
    entries: Array
    shifts: Array
    ones: Array
    bounds: Array  # the correlation of x_j with the residual stays within lam * bounds[j]
    eligible: Array  # whether a variable may be nonzero at all
    two_sided: bool  # whether penalised variables may be negative
    ridge: Array
    blur: Array  # added to the size of each nonzero entry of a column, when bounding its rounding


@kernel
def subtract_fit(design: Design, variables: Array, coefs: Array, out: Array) -> None:
    """out -= X[:, variables] @ coefs."""
    if design.form != SPARSE:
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
    """out = X[:, variables].T @ vector."""
    if design.form != SPARSE:
        set_dots(out, design.columns, variables, vector)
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
def add_magnitudes(design: Design, variables: Array, coefs: Array, out: Array) -> None:
    """out += |X[:, variables]| @ |coefs|, in floats: the scale of the rounding in X @ coefs."""
    columns, starts, rows, entries = design.columns, design.starts, design.rows, design.entries
    ones, shift = design.ones, 0.0
    for i in range(len(coefs)):
        size, j = abs(rough(coefs[i])), variables[i]
        if size == 0:
            continue
        blur = design.blur[j]
        if design.form == SPARSE:
            shift += size * abs(rough(design.shifts[j]))
            for k in range(starts[j], starts[j + 1]):
                out[rows[k]] += size * (abs(rough(entries[k])) + blur)
        else:
            column = columns[j]
            for k in range(len(out)):
                entry = abs(rough(column[k]))
                out[k] += size * (entry + blur) if entry != 0 else 0.0
    if shift != 0:
        for k in range(len(out)):
            out[k] += shift * rough(ones[k])


@kernel
def cross_products(design: Design, left: Array, right: Array, out: Array) -> None:
    """out = X[:, left].T @ X[:, right], one column at a time, in the number type of `out`."""
    column, minus_one = zeros(out, len(design.ones)), zeros(out, 1)
    minus_one[0] = -1
    for i in range(len(left)):
        clear(column, len(column))
        subtract_fit(design, left[i : i + 1], minus_one, column)
        correlate(design, right, column, out[i])


@kernel
def fill_gram(design: Design, gram: Array, first: int, last: int) -> None:
    """Extend the symmetric matrix X'X + diag(ridge) from its first rows to its first `last`."""
    columns, ridge = design.columns, design.ridge
    if design.form == GRAM:
        for j in range(first, last):
            copy(gram[j], columns[j], last)
    elif design.form == SPARSE:
        variables = indices(0, last)
        cross_products(design, variables[first:], variables, gram[first:last])
    else:
        set_gram(gram[first:last, first:last], columns[first:last])
        if first:
            set_product(gram[first:last, :first], columns[first:last], columns[:first].T)
    for j in range(first, last):
        gram[j, j] += ridge[j]
    mirror(gram, first, last)
