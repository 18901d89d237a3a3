"""A problem given by its Gram matrix."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.problem.containers import (
    Table,
    beside,
    read_matrix,
    read_vector,
    require_same_length,
)


@dataclass(frozen=True, eq=False)
class Gram:
    """The problem `1/2 b'(xtx)b - (xty)'b + lam |b|_1`, such as one of population covariances.

    `xtx` must be symmetric positive semidefinite, and `xty` must lie in its range, both to the
    precision of their type. With a `ridge`, it is enough that `xtx` plus the ridge is positive
    definite. Functions that need only the design take `Gram(xtx)`.

    >>> from homotopy import compute_path
    >>> compute_path(Gram([[2, 1], [1, 2]], [3, 0])).breakpoints
    array([3., 1., 0.])
    """

    xtx: Any
    xty: Any = None


def read_gram(gram: Gram, name: str = "xty") -> tuple[Table, Table | None]:
    """Return both parts, in the order of the columns of `xtx`."""
    xtx = read_matrix(gram.xtx, "xtx")
    if xtx.values.shape[0] != xtx.values.shape[1]:
        raise ValueError(f"xtx must be square, not of shape {xtx.values.shape}. Pass X.T @ X.")
    if xtx.sparse:
        xtx = replace(xtx, values=xtx.values.toarray())
    if xtx.index is not None and xtx.columns is not None and set(xtx.index) == set(xtx.columns):
        xtx = xtx.aligned(xtx.columns, "its columns")
    return xtx, None if gram.xty is None else _matched(read_vector(gram.xty, name), xtx)


def _matched(xty: Table, xtx: Table) -> Table:
    """Match variables by name. Integers may be positions as well as names, so they must agree."""
    if xtx.index is None or xtx.index.inferred_type == "integer":
        return beside(xty, xtx)
    require_same_length(xty, xtx)
    return xty.aligned(xtx.index, "that of xtx")


def require_symmetric(xtx: Table, gaps: Array) -> None:
    """Refuse a matrix, given the places at which it differs from its transpose."""
    for i, j in np.argwhere(gaps)[:1]:
        raise ValueError(
            f"xtx is not symmetric: it has {xtx.values[i, j]} at {xtx.place((i, j))} but "
            f"{xtx.values[j, i]} across the diagonal. If that is rounding, pass (xtx + xtx.T) / 2."
        )


def refuse_indefinite(variable: int) -> ValueError:
    return ValueError(
        f"xtx is not positive semidefinite: a combination that involves column {variable} has a "
        "negative variance. Check the entries, compute them from complete rows in float64, or use "
        "a ridge that outweighs it."
    )


def refuse_out_of_range(variable: int) -> ValueError:
    return ValueError(
        f"xty is outside the range of xtx: column {variable} depends on other columns, but its "
        "entry of xty does not follow theirs. Compute both from the same rows in float64, pass "
        "X and y, or use a larger ridge."
    )
