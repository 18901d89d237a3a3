"""Least squares in the engine's units, where columns have norms near 1 and noise is even."""

from typing import NamedTuple

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.engine import Columns, System, data_tolerance


def rounding_of(system: System) -> float:
    """Return the share of its terms below which a combination of columns counts as 0.

    The factor allows for the errors of coefficients, beyond those of the data.
    """
    return 64 * data_tolerance(system.shape[0]) * (1 + system.largest_floor)


def as_rows(system: System, response: Array, variables: Array | slice) -> tuple[Columns, Array]:
    """Return some columns and the response. For a Gram, make up rows that have its products."""
    columns = system.columns.restricted(variables)
    if not system.is_gram:
        return columns, response
    values, vectors = np.linalg.eigh(columns.stored[:, variables])
    kept = values > data_tolerance(len(values)) * values.max(initial=0)
    roots, vectors = np.sqrt(values[kept]), vectors[:, kept]
    return Columns(vectors * roots), response[variables] @ vectors / roots


class Fit(NamedTuple):
    """Least squares on some variables. Only what concerns `identified` ones has a meaning."""

    coefs: Array
    covariance: Array  # for noise of variance 1
    identified: Array

    @staticmethod
    def of(system: System, response: Array, variables: Array) -> "Fit":
        columns, response = as_rows(system, response, variables)
        triangle = np.asarray(np.linalg.qr(np.vstack([columns.dense(), response]).T, "r"))
        left, values, right = np.linalg.svd(triangle[:, :-1])
        rank = np.count_nonzero(values > rounding_of(system))
        inverse = right[:rank].T / values[:rank]
        # Rounding turns the null space towards each direction by its share of that one's length.
        leak = rounding_of(system) * np.linalg.norm(inverse, axis=1)
        identified = np.linalg.norm(right[rank:], axis=0) <= leak
        return Fit(inverse @ (triangle[:, -1] @ left[:, :rank]), inverse @ inverse.T, identified)


def room(slacks: Array, slopes: Array) -> Array:
    """Return the lowest and the highest t at which no slack + t * slope that moves is negative."""
    roots = -slacks / np.where(slopes == 0, 1, slopes)
    lows, highs = np.where(slopes > 0, roots, -np.inf), np.where(slopes < 0, roots, np.inf)
    return np.array([lows.max(axis=-1, initial=-np.inf), highs.min(axis=-1, initial=np.inf)]).T
