"""What the tracker writes down: breakpoints, and null vectors of the columns on the boundary."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from homotopy.arithmetic.kernels import Array, Number, kernel, record
from homotopy.arithmetic.linear import grown, zeros

# A mark is one of these, times the sign of the variable's correlation.
OFF = 0  # not on the boundary: unpenalised, or frozen
TOUCHING = 1  # on the boundary at this breakpoint, and not just below
RIDING = 2  # on the boundary just below too, outside the basis
BASIC = 3  # in the basis just below

STILL_OPEN = 2**62
_POINTS, _NULLS = 112, 4  # rows to start with, in blocks that malloc keeps at hand


class Entries(NamedTuple):
    """The variables that are nonzero, unpenalised or on the boundary at one lambda."""

    lam: Number
    variables: Array
    coefs: Array
    marks: Array


@record
@dataclass(eq=False)
class Rows:
    """A growing sparse matrix."""

    size: int
    filled: int
    starts: Array
    variables: Array
    values: Array
    marks: Array


@record
@dataclass(eq=False)
class Log:
    """It holds one path after another."""

    lams: Array
    points: Rows  # the entries at each breakpoint
    nulls: Rows  # each starts with the rider that owns it, marked 1 if it can outlast a segment
    births: Array  # a null vector holds on the segments below the points births <= i < deaths
    deaths: Array
    first_point: int  # of the path being written
    first_null: int


@kernel
def empty_log(variables: Array, values: Array, marks: Array) -> Log:
    """Start a log whose points go to these buffers first."""
    points = Rows(0, 0, zeros(np.int64, _POINTS), variables, values, marks)
    nulls = Rows(0, 0, zeros(np.int64, _NULLS), variables[:0], values[:0], marks[:0])
    births, deaths = zeros(np.int64, _NULLS), zeros(np.int64, _NULLS)
    return Log(zeros(values, _POINTS), points, nulls, births, deaths, 0, 0)


@kernel
def entries_at(log: Log, point: int) -> Entries:
    """Return views, which hold until that point is written again."""
    points = log.points
    span = slice(points.starts[point], points.starts[point + 1])
    return Entries(log.lams[point], points.variables[span], points.values[span], points.marks[span])


@kernel
def make_room(rows: Rows, entries: int) -> None:
    """Make sure that one more row, with this many entries, fits."""
    filled = rows.filled
    if filled + entries > len(rows.values):
        rows.variables = grown(rows.variables, filled, 2 * (filled + entries))
        rows.values = grown(rows.values, filled, 2 * (filled + entries))
        rows.marks = grown(rows.marks, filled, 2 * (filled + entries))
    if rows.size + 1 == len(rows.starts):
        rows.starts = grown(rows.starts, rows.size + 1, 2 * len(rows.starts))


@kernel
def has_room(log: Log, entries: int) -> bool:
    points = log.points
    return (points.filled + entries <= len(points.values)) & (points.size + 1 < len(points.starts))


@kernel
def make_room_for_point(log: Log, entries: int) -> None:
    make_room(log.points, entries)
    log.lams = grown(log.lams, log.points.size, len(log.points.starts))


@kernel
def close_row(rows: Rows, entries: int) -> None:
    rows.size, rows.filled = rows.size + 1, rows.filled + entries
    rows.starts[rows.size] = rows.filled


@kernel
def truncate(rows: Rows, size: int) -> None:
    rows.size, rows.filled = size, rows.starts[size]


@kernel
def close_point(log: Log, lam: Number, entries: int) -> None:
    log.lams[log.points.size] = lam
    close_row(log.points, entries)


@kernel
def close_null_vector(log: Log, entries: int, lasting: bool) -> None:
    """It holds from the next point on: for one segment, or if `lasting` until further notice."""
    size, birth = log.nulls.size, log.points.size
    if size == len(log.births):
        log.births = grown(log.births, size, 2 * size)
        log.deaths = grown(log.deaths, size, 2 * size)
    log.births[size], log.deaths[size] = birth, STILL_OPEN if lasting else birth + 1
    close_row(log.nulls, entries)


@kernel
def rewind(log: Log, point: int, keep_basis: bool) -> None:
    """Drop a point and all that followed it.

    The lasting null vectors that held below it are open again if its basis is to be kept.
    """
    nulls, size = log.nulls, log.first_null
    while size < nulls.size and log.births[size] <= point:
        reopens = keep_basis and nulls.marks[nulls.starts[size]] != 0
        if log.births[size] == point and not reopens:
            break
        if log.deaths[size] > point:
            log.deaths[size] = STILL_OPEN if reopens else point
        size += 1
    truncate(nulls, size)
    truncate(log.points, point)
