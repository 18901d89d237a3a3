"""Products with |X|, in floats: the scale of what rounding the data does to those with X."""

import numpy as np

from homotopy.arithmetic.kernels import Array, kernel
from homotopy.arithmetic.linear import zeros
from homotopy.engine.design import Design, Form
from homotopy.engine.rounding.tolerances import LEAST_ENTRY


@kernel
def add_magnitudes(design: Design, variables: Array, coefs: Array, out: Array) -> float:
    """out += |X[:, variables]| @ |coefs|, in floats: the scale of the rounding in X @ coefs.

    Return what the floors would add to each entry.
    """
    columns, starts, rows, entries = design.columns, design.starts, design.rows, design.entries
    ones, shift, floor, least = design.ones, 0.0, 0.0, LEAST_ENTRY / np.sqrt(len(out))
    for i in range(len(coefs)):
        size, j = abs(float(coefs[i])), variables[i]
        if size == 0:
            continue
        floor += size * design.floors[j]
        if design.form == Form.SPARSE:
            shift += size * abs(float(design.shifts[j]))
            for k in range(starts[j], starts[j + 1]):
                out[rows[k]] += size * (abs(float(entries[k])) + least)
        else:
            column = columns[j]
            for k in range(len(out)):
                entry = abs(float(column[k]))
                out[k] += size * (entry + least) if entry != 0 else 0.0
    if shift != 0:
        for k in range(len(out)):
            out[k] += shift * float(ones[k])
    return floor


@kernel
def correlate_sizes(design: Design, variables: Array, vector: Array, share: float) -> Array:
    """Return |X[:, variables]|.T @ |vector|, with a share of the floors; 0 for an empty vector."""
    sizes, out, level = zeros(np.float64, len(vector)), zeros(np.float64, len(variables)), 0.0
    starts, rows, entries, ones = design.starts, design.rows, design.entries, design.ones
    for k in range(len(vector) if len(variables) else 0):
        sizes[k] = abs(float(vector[k]))
        level += sizes[k] * float(ones[k])
    for i in range(len(variables) if len(vector) else 0):
        j, total = variables[i], 0.0
        floor = LEAST_ENTRY / np.sqrt(len(vector)) + share * design.floors[j]
        if design.form == Form.SPARSE:
            total = level * abs(float(design.shifts[j]))
            for k in range(starts[j], starts[j + 1]):
                total += sizes[rows[k]] * (abs(float(entries[k])) + floor)
        else:
            column = design.columns[j]
            for k in range(len(sizes)):
                entry = abs(float(column[k]))
                total += sizes[k] * (entry + floor) if entry != 0 else 0.0
        out[i] = total
    return out
