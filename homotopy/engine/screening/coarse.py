"""A copy of dense X in 16-bit integers, for passes over all columns, which memory limits."""

import math

import numpy as np

from homotopy.arithmetic.kernels import Array, kernel
from homotopy.arithmetic.linear import blank, set_product, transpose
from homotopy.compiled import runnable
from homotopy.engine.rounding.tolerances import LONGEST_COLUMN, SINGLE_EPSILON

# X over a unit, in blocks of columns of which the last is filled up with zeros; and that unit.
type Coarse = tuple[Array, float]

BLOCK = 64  # columns whose rows are stored together, so that a product reads memory in order
NO_COARSE = np.zeros((0, 0, BLOCK), np.int16), 0.0
_LONG_COLUMN = 600  # from here on, entries are small enough to be worth a pass to find the largest


def coarsened(columns: Array, compiled: bool) -> Coarse:
    count, rows = columns.shape
    largest = LONGEST_COLUMN if rows < _LONG_COLUMN else max(columns.max(), -columns.min())
    unit = math.ldexp(1.0, math.frexp(largest / (2**15 - 1))[1])
    blocks = np.empty((-(-count // BLOCK), rows, BLOCK), np.int16)
    runnable(_round_blocks, compiled)(blocks, columns, 1 / unit)
    return blocks, unit


@kernel
def _round_blocks(blocks: Array, columns: Array, factor: float) -> None:
    square = blank(columns, BLOCK, BLOCK)
    for block in range(len(blocks)):
        some = columns[block * BLOCK : (block + 1) * BLOCK]
        for top in range(0, columns.shape[1], BLOCK):
            transpose(square, some[:, top : top + BLOCK])
            _round_rows(blocks[block, top : top + BLOCK], square, len(some), factor)


@kernel
def _round_rows(out: Array, rows: Array, width: int, factor: float) -> None:
    for i in range(len(out)):
        for j in range(BLOCK):
            out[i, j] = np.int32(np.rint(rows[i, j] * factor)) if j < width else 0


@kernel
def coarse_error(coarse: Coarse) -> float:
    """Bound the error of a column's product with a unit vector: its rounding, then float32's.

    An epsilon is two roundings, which covers the column's norm.
    """
    rows, unit = coarse[0].shape[1], coarse[1]
    return float(np.sqrt(rows) * unit / 2 + (rows + 4) * SINGLE_EPSILON)


@kernel
def blank_cosines(count: int, columns: int) -> Array:
    return blank(np.float32, count, (columns + BLOCK - 1) // BLOCK * BLOCK)


@kernel
def multiply_coarsely(coarse: Coarse, directions: Array, out: Array) -> None:
    """out = directions @ X, within `coarse_error`."""
    (blocks, unit), rounded = coarse, blank(out, len(directions), directions.shape[1])
    for a in range(len(directions)):
        for k in range(directions.shape[1]):
            rounded[a, k] = directions[a, k] * unit
    for block in range(len(blocks)):
        set_product(out[:, block * BLOCK : (block + 1) * BLOCK], rounded, blocks[block])
