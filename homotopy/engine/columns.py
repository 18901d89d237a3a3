"""Whole-matrix products with the columns of a design, for code outside the tracker."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from homotopy.arithmetic.kernels import Array


@lru_cache(maxsize=8)
def probe(size: int) -> Array:
    """Return a fixed unit vector with no pattern that data are likely to share."""
    vector = np.modf(np.sin(np.arange(1.0, size + 1)) * 43758.5453)[0]
    unit: Array = vector / np.linalg.norm(vector)
    return unit


def _inner(left: Array, right: Array) -> Array:
    return np.asarray(np.einsum("ij,ij->i", left, right))


@dataclass(eq=False)
class Columns:
    """The matrix X whose column j is stored[j] - shifts[j] * ones. Vectors may come in rows."""

    stored: Any  # X transposed: an array, or compressed sparse rows
    shifts: Array | None = None  # sparse columns only, since centring would fill them
    ones: Array | None = None
    known_fingerprints: Array | None = None

    @property
    def length(self) -> int:
        """The number of entries in a column."""
        return int(self.stored.shape[1])

    def restricted(self, variables: Any) -> Columns:
        shifts = None if self.shifts is None else self.shifts[variables]
        return Columns(self.stored[variables], shifts, self.ones)

    def dense(self) -> Array:
        """Return X transposed, as an array."""
        if self.shifts is None or self.ones is None:
            return np.asarray(self.stored)
        return np.asarray(self.stored.toarray() - np.outer(self.shifts, self.ones))

    def combine(self, coefs: Array) -> Array:
        """Return X b."""
        fit: Array = coefs @ self.stored
        if self.shifts is not None and self.ones is not None:
            fit = fit - np.multiply.outer(coefs @ self.shifts, self.ones)
        return fit

    def correlate(self, vectors: Array) -> Array:
        """Return X' v."""
        products: Array = vectors @ self.stored.T
        if self.shifts is not None:
            products = products - np.multiply.outer(vectors @ self.ones, self.shifts)
        return products

    def fingerprints(self) -> Array:
        """Return each column's product with one fixed unit vector."""
        if self.known_fingerprints is None:
            self.known_fingerprints = self.correlate(probe(self.length))
        return self.known_fingerprints

    def distances(self, left: Array, right: Array, ratios: Array, leniency: float) -> Array:
        """Return |x_left - ratio x_right| for each pair; for sparse X, an upper bound on it.

        For dense X, the part that is only a difference in length is divided by `leniency`.
        """
        if self.shifts is None or self.ones is None:
            columns, gaps = self.stored[left], self.stored[right]
            gaps *= ratios[:, None]
            gaps -= columns
            along = _inner(gaps, columns) ** 2 / _inner(columns, columns)
            return np.asarray(np.sqrt(abs(_inner(gaps, gaps) - along) + along / leniency**2))
        gaps = self.stored[left] - self.stored[right].multiply(ratios[:, None])
        shifts = abs(self.shifts[left] - ratios * self.shifts[right]) * np.linalg.norm(self.ones)
        return np.asarray(np.sqrt(gaps.multiply(gaps).sum(axis=1)) + shifts)
