"""What the tracker writes down: breakpoints, and null vectors of the equicorrelated columns."""

from dataclasses import dataclass

import numpy as np

from homotopy.arithmetic.kernels import Array, Number, kernel, record
from homotopy.arithmetic.linear import grown, zeros

# A mark is one of these, times the sign of the variable's certificate.
OFF = 0  # unpenalised, or frozen by the stagewise method
TOUCHING = 1  # on the boundary at this breakpoint, and not just below
RIDING = 2  # on the boundary just below too, outside the basis
BASIC = 3  # in the basis just below

STILL_OPEN = 2**62
BYTES_PER_ENTRY = 13
_POINTS, _NULLS = 112, 4  # rows to start with, in blocks that malloc keeps at hand


@record
@dataclass(eq=False)
class Rows:
    """A growing sparse matrix. Entries go into an open row, until it is closed."""

    size: int
    filled: int
    starts: Array
    variables: Array
    values: Array
    marks: Array


@record
@dataclass(eq=False)
class Log:
    lams: Array
    points: Rows  # at each breakpoint, the coefficients and marks of all variables that have one
    nulls: Rows  # each starts with the rider that owns it, marked 1 if it can outlast a segment
    births: Array  # a null vector holds on the segments below the points births <= i < deaths
    deaths: Array


@kernel
def empty_rows(variables: Array, values: Array, marks: Array, capacity: int) -> Rows:
    return Rows(0, 0, zeros(np.int64, capacity), variables, values, marks)


@kernel
def empty_log(variables: Array, values: Array, marks: Array) -> Log:
    """Start a log whose points go to these buffers first."""
    points = empty_rows(variables, values, marks, _POINTS)
    nulls = empty_rows(variables[:0], values[:0], marks[:0], _NULLS)
    return Log(
        zeros(values, _POINTS),
        points,
        nulls,
        zeros(np.int64, _NULLS),
        zeros(np.int64, _NULLS),
    )


@kernel
def make_room(rows: Rows, entries: int) -> None:
    """Make sure that one more row, with this many entries, fits."""
    filled = rows.filled
    if filled + entries > len(rows.values):
        capacity = 2 * (filled + entries)
        rows.variables = grown(rows.variables, filled, capacity)
        rows.values = grown(rows.values, filled, capacity)
        rows.marks = grown(rows.marks, filled, capacity)
    if rows.size + 2 > len(rows.starts):
        rows.starts = grown(rows.starts, rows.size + 1, 2 * len(rows.starts))


@kernel
def add_entry(rows: Rows, variable: int, value: Number, mark: int) -> None:
    filled = rows.filled
    rows.variables[filled], rows.values[filled], rows.marks[filled] = variable, value, mark
    rows.filled = filled + 1


@kernel
def close_row(rows: Rows) -> None:
    rows.size += 1
    rows.starts[rows.size] = rows.filled


@kernel
def amend_last_row(rows: Rows, variable: int, value: Number, mark: int) -> None:
    """Give a variable this mark in the last closed row, adding an entry if it has none."""
    for k in range(rows.starts[rows.size - 1], rows.filled):
        if rows.variables[k] == variable:
            rows.marks[k] = mark
            return
    make_room(rows, 1)
    add_entry(rows, variable, value, mark)
    rows.starts[rows.size] = rows.filled


@kernel
def truncate(rows: Rows, size: int) -> None:
    rows.size, rows.filled = size, rows.starts[size]


@kernel
def close_point(log: Log, lam: Number) -> None:
    size = log.points.size
    if size == len(log.lams):
        log.lams = grown(log.lams, size, 2 * size)
    log.lams[size] = lam
    close_row(log.points)


@kernel
def close_null_vector(log: Log, birth: int, death: int) -> None:
    size = log.nulls.size
    if size == len(log.births):
        log.births, log.deaths = (
            grown(log.births, size, 2 * size),
            grown(log.deaths, size, 2 * size),
        )
    log.births[size], log.deaths[size] = birth, death
    close_row(log.nulls)
