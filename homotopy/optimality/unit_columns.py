"""A design's columns as `verify` sees them: centred, weighted and of norm 1."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.problem.model import Features

ROUNDING = 2.0**-52
ENTRIES_AT_ONCE = 2**21


@dataclass(eq=False)
class UnitColumns:
    """Column j is x_j / norms[j]. A ridge counts as a further row for each variable."""

    features: Features
    norms: Array

    @cached_property
    def inverse_norms(self) -> Array:
        """It is 0 for the variables that cannot be used."""
        return np.asarray(self.features.system.eligible / np.where(self.norms, self.norms, 1))

    @cached_property
    def cancelled(self) -> Array:
        """What centring took off each column. The entries were rounded with it still on."""
        features = self.features
        if features.stands_for is not None:  # made-up rows have the rounding of their making too
            floors = features.system.floors * features.columns.length**0.5
            return np.asarray(floors / features.scales * self.inverse_norms)
        total = 0 if features.is_gram else features.total_weight
        return np.asarray(abs(features.offsets) * total**0.5 * self.inverse_norms)

    def _factors(self, variables: Array) -> Array:
        return np.asarray(self.inverse_norms[variables] / self.features.scales[variables])

    def _ridges(self, variables: Array) -> Array:
        return np.asarray(self.features.system.ridge[variables] * self._factors(variables) ** 2)

    def gram(self, variables: Array) -> Array:
        features, factors = self.features, self._factors(variables)
        stored, shifts = features.columns.stored[variables], features.columns.shifts
        if features.is_gram:
            products = stored[:, variables]
        elif shifts is None:
            products = features.weighted(stored) @ stored.T
        else:
            weighted = stored if features.weights is None else stored.multiply(features.weights)
            means = shifts[variables]
            products = (weighted @ stored.T).toarray()
            products -= features.total_weight * np.outer(means, means)
        products = products * factors * factors[:, None]
        products[np.diag_indices(len(variables))] += self._ridges(variables)
        return np.asarray(products)

    def images(self, variables: Array, vectors: Array) -> Array:
        """Return vectors @ gram, less any ridge. It is made from the rows, for accuracy."""
        own, factors = self.features.columns.restricted(variables), self._factors(variables)
        parts = np.array_split(vectors * factors, 1 + len(vectors) * own.length // ENTRIES_AT_ONCE)
        fits = (self.features.weighted(own.combine(part)) for part in parts if len(part))
        return np.asarray(np.vstack([own.correlate(fit) for fit in fits]) * factors)

    def triangle(self, variables: Array, damping: Array | float = 0.0) -> Array:
        """Return R with R'R = gram + diag(damping^2). It is made from the rows, for accuracy."""
        features, factors = self.features, self._factors(variables)
        stored, shifts = features.columns.stored[variables], features.columns.shifts
        extra = np.sqrt(self._ridges(variables) + damping**2)
        triangle = np.diag(extra) if extra.any() else np.zeros((0, len(variables)))
        step = max(ENTRIES_AT_ONCE // len(variables), 4 * len(variables))
        for first in range(0, stored.shape[1], step):
            span = slice(first, first + step)
            rows = stored[:, span].T
            if shifts is not None:
                rows = rows.toarray() - shifts[variables]
            if features.weights is not None:
                rows = rows * np.sqrt(features.weights[span, None])
            triangle = np.asarray(np.linalg.qr(np.vstack([rows * factors, triangle]), mode="r"))
        return triangle
