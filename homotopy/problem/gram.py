"""A problem given by its Gram matrix."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.problem.chunks import is_chunked, reduce_chunks
from homotopy.problem.containers import (
    Table,
    beside,
    read_matrix,
    read_vector,
    require_same_length,
)
from homotopy.problem.moments import Moments
from homotopy.problem.options import Options

_COPIES = 6  # matrices of the size of xtx that merging and factoring hold at once


@dataclass(frozen=True, eq=False)
class Gram:
    """The problem `1/2 b'(xtx)b - (xty)'b + lam |b|_1`, such as one of population covariances.

    `xtx` must be symmetric positive semidefinite, and `xty` must lie in its range, both to the
    precision of their type. With a `ridge`, it is enough that `xtx` plus the ridge is positive
    definite. Functions that need only the design take `Gram(xtx)`. To start from rows, use
    `Gram.of`.

    >>> from homotopy import compute_path
    >>> compute_path(Gram([[2, 1], [1, 2]], [3, 0])).breakpoints
    array([3., 1., 0.])
    """

    xtx: Any
    xty: Any = None
    n: float | None = field(default=None, init=False, repr=False)
    means: Any = field(default=None, init=False, repr=False)
    y_mean: float | None = field(default=None, init=False, repr=False)
    yty: float | None = field(default=None, init=False, repr=False)
    _moments: Moments | None = field(default=None, init=False, repr=False)

    @staticmethod
    def of(X: Any, y: Any, sample_weight: Any = None) -> Gram:
        """Sum up some rows, in float64. Add the results to cover more rows than memory holds.

        The result also has `n` (the total weight), `means`, `y_mean` and `yty`. So it takes an
        intercept, either loss and the criteria, and gives all that the rows would, but for `fit`
        and `residual`. A Dask array or DataFrame is summed up where its chunks are.

        >>> from homotopy import compute_path
        >>> gram = Gram.of([[0], [1]], [1, 3]) + Gram.of([[2], [3]], [5, 7])
        >>> solution = compute_path(gram, fit_intercept=True).at(0)
        >>> gram.n, solution.coef.round(9), round(solution.intercept, 9)
        (4.0, array([2.]), 1.0)
        """
        [moments] = (reduce_chunks if is_chunked(X) else Moments.read)(X, y, sample_weight)
        return gram_of(moments)

    def __add__(self, other: Gram) -> Gram:
        if not isinstance(other, Gram):
            return NotImplemented
        return gram_of(moments_of(self) + moments_of(other))

    def __radd__(self, other: int) -> Gram:
        return self if isinstance(other, int) and other == 0 else NotImplemented  # for sum()


def gram_of(moments: Moments) -> Gram:
    n, means = moments.total, moments.means
    products = moments.products + np.outer(means, means) * n
    products.flags.writeable = means.flags.writeable = False
    gram, y_mean, yty = Gram(products[:-1, :-1], products[:-1, -1]), means[-1], products[-1, -1]
    vars(gram).update(n=n, means=means[:-1], y_mean=float(y_mean), yty=float(yty), _moments=moments)
    return gram


def moments_of(gram: Any) -> Moments:
    if not isinstance(gram, Gram) or gram._moments is None:
        raise TypeError(
            "Only a Gram that knows its number of rows and their means can be pooled with others. "
            "Form each part with Gram.of(X, y)."
        )
    return gram._moments


def chunked_grams(
    X: Any, y: Any, options: Options, folds: int = 1, seed: int = 0
) -> tuple[list[Gram], Options]:
    """Return a `Gram` for each fold of a Dask collection, and the options that are left."""
    count = X.shape[-1] if X.ndim > 1 else 1
    if _COPIES * folds * 8 * count**2 > options.max_memory:
        raise ValueError(
            f"A Dask X is reduced to X'X, and with {count:,} columns that takes more than "
            f"max_memory = {options.max_memory:g} bytes. Pass X.compute(), or raise max_memory."
        )
    parts = reduce_chunks(X, y, options.sample_weight, folds, seed)
    return [*map(gram_of, parts)], options._replace(sample_weight=None)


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
