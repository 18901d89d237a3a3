"""A copy of dense X in 16-bit integers, for passes over all columns, which memory limits."""

import numpy as np

from homotopy.arithmetic.kernels import Array, kernel, runnable
from homotopy.arithmetic.linear import blank, set_product, transpose
from homotopy.engine.tolerances import SINGLE_EPSILON

UNIT = 2.0**-14  # no entry exceeds its column's norm, which is below 2
BLOCK = 64  # columns whose rows are stored together, so that a product reads memory in order


def coarsened(columns: Array, compiled: bool) -> Array:
    """Return X over `UNIT`, in blocks of columns. The last block is filled up with zeros."""
    count, rows = columns.shape
    coarse = np.empty((-(-count // BLOCK), rows, BLOCK), np.int16)
    runnable(_round_blocks, compiled)(coarse, columns)
    return coarse


@kernel
def _round_blocks(coarse: Array, columns: Array) -> None:
    square = blank(columns, BLOCK, BLOCK)
    for block in range(len(coarse)):
        some = columns[block * BLOCK : (block + 1) * BLOCK]
        for top in range(0, columns.shape[1], BLOCK):
            transpose(square, some[:, top : top + BLOCK])
            _round_rows(coarse[block, top : top + BLOCK], square, len(some))


@kernel
def _round_rows(out: Array, rows: Array, width: int) -> None:
    for i in range(len(out)):
        for j in range(BLOCK):
            out[i, j] = np.int32(np.rint(rows[i, j] / UNIT)) if j < width else 0


@kernel
def coarse_error(rows: int) -> float:
    """Bound the error of a column's product with a unit vector: its rounding, then float32's."""
    return float(np.sqrt(rows) * UNIT / 2 + (rows + 4) * SINGLE_EPSILON)


@kernel
def blank_cosines(count: int, columns: int) -> Array:
    return blank(np.float32, count, (columns + BLOCK - 1) // BLOCK * BLOCK)


@kernel
def multiply_coarsely(coarse: Array, directions: Array, out: Array) -> None:
    """out = directions @ X, within `coarse_error`."""
    rounded = blank(out, len(directions), directions.shape[1])
    for a in range(len(directions)):
        for k in range(directions.shape[1]):
            rounded[a, k] = directions[a, k] * UNIT
    for block in range(len(coarse)):
        set_product(out[:, block * BLOCK : (block + 1) * BLOCK], rounded, coarse[block])
