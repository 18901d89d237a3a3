"""All that least squares needs of some rows: their weight, means and centred products."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
lazy from scipy import sparse

from homotopy.arithmetic.kernels import Array
from homotopy.problem.containers import Table, match_labels, read_rows, require_nonnegative
from homotopy.problem.scaling import require_in_range

_BAND = 4096  # rows that stay in cache, and whose sums are short enough to keep their digits


@dataclass(frozen=True, eq=False)
class Moments:
    """Of the columns of X and then y. A mean is origin + shift, with more digits than a float."""

    total: float
    origin: Array
    shift: Array
    products: Array  # of the deviations from the means
    columns: Any = None  # a frame's labels

    @staticmethod
    def read(
        X: Any, y: Any, sample_weight: Any = None, *, folds: int = 1, seed: Any = 0
    ) -> list[Moments]:
        """Deal the shuffled rows round some folds. There may be no rows, or none with weight."""
        matrix, response, weighting = read_rows(X, y, sample_weight, allow_no_rows=True)
        if response is None:
            raise TypeError("The response is missing. Pass X and y.")
        weights = np.ones(len(response.values))
        if weighting is not None:
            weights = weighting.floats()
            require_nonnegative(weighting, weights)
        values = matrix.values.tocsr() if matrix.sparse else matrix.values
        values = matrix.floats() if values.dtype == object else values
        targets = response.floats()
        dealt: list[Any] = [slice(None)]
        if folds > 1:
            rng = np.random.default_rng(seed)
            order = rng.permutation(len(weights))
            dealt = [np.sort(order[first::folds]) for first in rng.permutation(folds)]
        with np.errstate(all="ignore"):
            parts = [Moments.of(values[rows], targets[rows], weights[rows]) for rows in dealt]
            for part in parts:
                if not np.isfinite(part.products).all():
                    matrix.require_finite()
                    part.require_in_range()
        columns = None if matrix.columns is None else list(matrix.columns)
        return [replace(part, columns=columns) for part in parts]

    @staticmethod
    def of(X: Any, y: Array, weights: Array) -> Moments:
        """X is an array of numbers or a CSR matrix."""
        if not isinstance(X, np.ndarray):
            return _sparse_moments(X, y, weights)
        rows, count = X.shape
        step = max(_BAND, count)
        # One buffer serves all bands: a Dask worker gives freed memory back to the system at once.
        buffer = np.empty_like(X, float, shape=(min(rows, step), count + 2))
        bands = [slice(top, top + step) for top in range(0, max(rows, 1), step)]
        return pooled([_dense_moments(X[band], y[band], weights[band], buffer) for band in bands])

    @property
    def means(self) -> Array:
        return np.asarray(self.origin + self.shift)

    def __add__(self, other: Moments) -> Moments:
        """Pool two sets of rows (Chan, Golub and LeVeque). No term cancels another."""
        other = other.in_order_of(self)
        heavy, light = (self, other) if self.total >= other.total else (other, self)
        total = heavy.total + light.total
        share = light.total / (total or 1)
        gap = light.about(heavy).means
        products = np.outer(gap * (heavy.total * share), gap)
        products += heavy.products
        products += light.products
        columns = other.columns if self.columns is None else self.columns
        return Moments(total, heavy.origin, heavy.shift + gap * share, products, columns)

    def about(self, other: Moments) -> Moments:
        """Return the moments of these rows less the means of others."""
        return replace(self, origin=self.origin - other.origin, shift=self.shift - other.shift)

    def in_order_of(self, other: Moments) -> Moments:
        counts = len(other.origin) - 1, len(self.origin) - 1
        if self.columns is None or other.columns is None or self.columns == other.columns:
            if counts[0] != counts[1]:
                raise ValueError(
                    "One Gram has {} columns and the other {}. Form both from the same "
                    "variables.".format(*counts)
                )
            return self
        order = [*match_labels(self.columns, other.columns, "columns of one Gram", "another"), -1]
        products = self.products[np.ix_(order, order)]
        return Moments(self.total, self.origin[order], self.shift[order], products, other.columns)

    def require_in_range(self) -> None:
        spreads = np.sqrt(abs(self.products.diagonal()) / (self.total or 1))
        sizes = np.nan_to_num(abs(self.means) + spreads, nan=np.inf, posinf=np.inf)
        require_in_range(Table("X", np.zeros(0)), sizes[:-1])
        require_in_range(Table("y", np.zeros(0)), sizes[-1:])


def pooled(parts: Sequence[Moments]) -> Moments:
    """Add by halves, so that rounding grows only with the logarithm of the number of parts."""
    half = len(parts) // 2
    return pooled(parts[:half]) + pooled(parts[half:]) if half else parts[0]


def _dense_moments(X: Array, y: Array, weights: Array, buffer: Array) -> Moments:
    block, total = buffer[: len(X)], float(weights.sum())
    origin = np.append(weights @ X, weights @ y).astype(float) / (total or 1)
    np.subtract(X, origin[:-1], out=block[:, :-2])
    block[:, -2], block[:, -1] = y - origin[-1], 1
    if (weights != 1).any():
        block *= np.sqrt(weights)[:, None]
    return _centred(total, origin, block.T @ block)


def _sparse_moments(X: Any, y: Array, weights: Array) -> Moments:
    ones, total = sparse.csr_array(np.ones((len(y), 1))), float(weights.sum())
    block = sparse.hstack([X, sparse.csr_array(y[:, None]), ones], format="csr", dtype=float)
    # Only a column that is mostly nonzero can have a mean that swamps its spread.
    origin = weights @ block / (total or 1) * (weights @ (block != 0) > total / 2)
    origin[-1] = 0
    block = sparse.diags_array(np.sqrt(weights)) @ (block - ones @ sparse.csr_array(origin[None]))
    # A sparse product adds its terms one by one. The digits down to 2^-26 of each column's norm
    # add up with no rounding at all, and that of the rest is too small to matter.
    norms = np.sqrt(np.bincount(block.indices, block.data**2, len(origin)))
    high, units = block.copy(), np.ldexp(1.0, np.frexp(norms)[1] - 26)[block.indices]
    high.data = np.round(block.data / units) * units
    rest = (block - high).T @ (block + high)
    return _centred(total, origin[:-1], (high.T @ high + (rest + rest.T) / 2).toarray())


def _centred(total: float, origin: Array, products: Array) -> Moments:
    """`products` are those of X and y less an origin near their means, and of a column of ones."""
    shift = products[-1, :-1] / (total or 1)
    return Moments(total, origin, shift, products[:-1, :-1] - np.outer(total * shift, shift))
