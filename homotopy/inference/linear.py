"""Least squares in the engine's units, where columns have norms near 1 and noise is even."""

from typing import NamedTuple

import numpy as np
lazy from scipy.linalg import blas, lapack

from homotopy.arithmetic.kernels import Array
from homotopy.engine import EPSILON, Columns, System, data_tolerance

COEFFICIENT_ROOM = 64  # for the errors of coefficients, beyond those of the data


def rounding_of(system: System) -> float:
    """Return the share of its terms below which a combination of columns counts as 0."""
    return COEFFICIENT_ROOM * data_tolerance(system.shape[0]) * (1 + system.largest_floor)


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

    variables: Array
    coefs: Array
    covariance: Array  # for noise of variance 1
    identified: Array

    @staticmethod
    def of(system: System, response: Array, variables: Array) -> Fit:
        """Fit the independent columns that pivoting picks. The others get 0."""
        columns, response = as_rows(system, response, variables)
        count, rounding = len(variables), rounding_of(system)
        # The response is made too short to be picked before any column that counts.
        shrink = EPSILON * rounding / (np.linalg.norm(response) or 1)
        block = np.zeros((count + 1, len(response) + 1))  # LAPACK refuses columns of length 0
        block[:-1, :-1], block[-1, :-1] = columns.dense(), response * shrink
        factors, order, *_ = lapack.dgeqp3(block.T, overwrite_a=True)
        order -= 1
        rank = int(np.count_nonzero(abs(factors.diagonal()) > rounding))
        inverse = np.zeros((count, rank))
        inverse[order[:rank]] = blas.dtrsm(1, factors[:rank, :rank], np.eye(rank))
        shares, left = inverse @ factors[:rank, rank:], order[rank:] < count
        # A column is identified unless it has a share, beyond rounding, in one that was left out.
        covariance, squares = inverse @ inverse.T, shares[:, left] ** 2
        leaks = (squares / (1 + np.sqrt(squares.sum(axis=0))) ** 2).max(axis=1, initial=0)
        identified = leaks < rounding**2 * covariance.diagonal()
        return Fit(variables, shares[:, left.argmin()] / shrink, covariance, identified)


def room(slacks: Array, slopes: Array) -> Array:
    """Return the lowest and the highest t at which no slack + t * slope that moves is negative."""
    roots = -slacks / np.where(slopes == 0, 1, slopes)
    lows, highs = np.where(slopes > 0, roots, -np.inf), np.where(slopes < 0, roots, np.inf)
    return np.array([lows.max(axis=-1, initial=-np.inf), highs.min(axis=-1, initial=np.inf)]).T
