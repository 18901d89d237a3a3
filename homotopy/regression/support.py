"""Regressions on a supposed support, from which all the recovery conditions follow."""

import decimal
from functools import cached_property
from typing import NamedTuple

import numpy as np

from homotopy.arithmetic.elimination import inverse, null_space
from homotopy.arithmetic.fields import decimal_digits
from homotopy.arithmetic.kernels import Array
from homotopy.display.text import set_text
from homotopy.engine import TIE_WINDOW, data_tolerance
from homotopy.errors import PrecisionError
from homotopy.problem.model import Features, Problem
from homotopy.regression.least_squares import least_squares

# Limits on multiplications, of which ten million take about a second.
_QUICK_DECIMAL_WORK = 3e5
_DECIMAL_WORK = 1e8


class Precise(NamedTuple):
    """Floats that were worked out with many digits, in the engine's units."""

    regressions: Array
    bias: Array
    noise: Array
    certificate: Array
    coefs: Array


class Support:
    """A sign pattern on a design. Unpenalised variables are `fitted` whatever their sign.

    With H the Hessian, w the penalties and A the fitted set, the candidate solution is least
    squares on A less lam inv(H_AA) (w z)_A, and Gamma is diag(1 / w) H_.A inv(H_AA) diag(w_A).
    """

    def __init__(self, features: Features, signs: Array) -> None:
        self.features, self.signs, system = features, signs.astype(int), features.system
        self.fitted = np.union1d(np.flatnonzero(signs), features.unpenalised)
        self.rivals = np.setdiff1d(np.flatnonzero(system.eligible), self.fitted)
        self._require_reachable()
        self._require_independent()

    def _names(self, variables: Array) -> str:
        return set_text(self.features.labels.names_of(variables.tolist()))

    def _require_reachable(self) -> None:
        system = self.features.system
        needed = (self.signs != 0) | ((system.bounds == 0) & (system.ridge == 0))
        barred = np.flatnonzero(needed & ~system.eligible)
        if len(barred):
            raise ValueError(
                f"X_S does not have full column rank: the columns {self._names(barred)} are zero "
                "(after any centring) or excluded by penalty_factor. They can be neither in the "
                "support nor unpenalised."
            )
        negative = np.flatnonzero((self.signs < 0) & (system.bounds != 0) & ~system.two_sided)
        if len(negative):
            raise ValueError(
                f"The signs of {self._names(negative)} are negative, which `positive` forbids. "
                "Drop that option, or negate those columns."
            )

    def _require_independent(self) -> None:
        features, fitted = self.features, self.fitted
        if not len(fitted) or features.system.ridge.any():
            return
        if features.field.exact:  # with a symbol the tracker could not compare
            involved = (null_space(features.hessian(fitted, fitted)) != 0).any(axis=0)
        else:
            blank = Problem(features, np.zeros(features.columns.stored.shape[1]), 0)
            rank = least_squares(blank, fitted).rank
            if rank == len(fitted):
                return
            block = features.system.columns.restricted(fitted).dense()
            spanning = np.linalg.svd(block, full_matrices=False)[0][:, :rank]
            shares = 1 - (spanning * spanning).sum(axis=1)
            involved = shares > 1e-9 * shares.max()
        if involved.any():
            raise ValueError(
                f"X_S does not have full column rank: the columns {self._names(fitted[involved])} "
                "are dependent, so their coefficients are not identified. Take some of them out of "
                "the support."
            )

    @cached_property
    def _factors(self) -> tuple[Array, Array]:
        """inv(H_AA), and the map from a response to its fit's coefficients, in engine units."""
        system, fitted, size = self.features.system, self.fitted, len(self.fitted)
        block = system.columns.restricted(fitted).dense()
        if system.is_gram or system.exact:
            gram = block[:, fitted] if system.is_gram else block @ block.T
            inverted = inverse(gram + np.diag(system.ridge[fitted])) if size else gram
            return inverted, inverted if system.is_gram else inverted @ block
        # A QR factorisation does not square the condition number.
        q, r = np.linalg.qr(np.vstack([block.T, np.diag(np.sqrt(system.ridge[fitted]))]))
        root = np.linalg.inv(r)
        return root @ root.T, root @ q[: block.shape[1]].T

    @cached_property
    def inverse(self) -> Array:
        """inv(H_AA), in the user's units."""
        scales = self.features.scales[self.fitted]
        return np.asarray(self._factors[0] * np.outer(scales * self.features.divisor, scales))

    @cached_property
    def shrinkage(self) -> Array:
        """How far each fitted coefficient falls short for each unit of lambda."""
        return np.asarray(self.inverse @ (self.features.penalties * self.signs)[self.fitted])

    def least_squares(self, traced: Array) -> Array:
        """Return the fitted coefficients at lambda = 0, for a response as the engine takes it."""
        target = traced[self.fitted] if self.features.system.is_gram else traced
        return np.asarray(self._factors[1] @ target * self.features.scales[self.fitted])

    @property
    def roundoff(self) -> float:
        """The relative error of a product of two float columns."""
        system = self.features.system
        rows = system.shape[0]
        return 4 * data_tolerance(rows) * (1 + system.largest_floor)

    @cached_property
    def _regressions(self) -> Array:
        """Each rival's regression on the fitted columns, in a row, in the engine's units."""
        system, solver = self.features.system, self._factors[1]
        if system.is_gram:
            return np.asarray(system.columns.stored[np.ix_(self.rivals, self.fitted)] @ solver)
        return np.asarray(system.columns.correlate(solver).T[self.rivals])

    @cached_property
    def _pulls(self) -> Array:
        return np.asarray((self.features.system.bounds * self.signs)[self.fitted])

    @cached_property
    def bias_errors(self) -> Array:
        """A bound on the rounding error of each float in Gamma z."""
        spread = (abs(self._factors[0]) @ abs(self._pulls)).sum()
        growth = spread * (1 + abs(self._regressions).sum(axis=1))
        return np.asarray(self.roundoff * growth / self.features.system.bounds[self.rivals])

    def fit_errors(self, response: Array, coefs: Array) -> Array:
        """Bound the rounding error of float least-squares coefficients, in the user's units."""
        scales = self.features.scales[self.fitted]
        size = np.linalg.norm(response) + abs(coefs / scales).sum()
        return np.asarray(self.roundoff * size * abs(self._factors[0]).sum(axis=1) * scales)

    @cached_property
    def gamma(self) -> tuple[Array, Array]:
        """Gamma, with a row for each rival and a column for each fitted variable; and Gamma z."""
        bounds, regressions = self.features.system.bounds, self._regressions.copy()
        vector = regressions @ self._pulls / bounds[self.rivals]
        if not self.features.field.exact:
            redo = self.worth_redoing(vector, self.bias_errors)
            if redo.any():
                precise = self.in_decimals(redo, np.zeros(self.features.system.shape[0]), 1.0)
                regressions[redo], vector[redo] = precise.regressions, precise.bias
            vector = snapped_to_one(vector, self.bias_errors)
        return regressions * bounds[self.fitted] / bounds[self.rivals, None], vector

    def _decimal_work(self, rivals: int) -> int:
        system, size = self.features.system, len(self.fitted)
        return (size + rivals) * (size + 1) * (size if system.is_gram else system.shape[0])

    def worth_redoing(self, certificates: Array, errors: Array) -> Array:
        """Mark the rivals whose verdict is in doubt; if that is cheap, all that are inaccurate."""
        inaccurate = errors > TIE_WINDOW
        if self._decimal_work(int(inaccurate.sum())) <= _QUICK_DECIMAL_WORK:
            return inaccurate
        return np.asarray(inaccurate & (abs(abs(certificates) - 1) <= errors))

    def in_decimals(self, chosen: Array, traced: Array, lam: float) -> Precise:
        """Work out the candidate for a float problem again, for the rivals that a mask chooses."""
        system, size, rivals = self.features.system, len(self.fitted), self.rivals[chosen]
        if self._decimal_work(len(rivals)) > _DECIMAL_WORK:
            raise PrecisionError(
                f"No affordable precision settles this: the columns {self._names(self.fitted)} are "
                "too nearly dependent, or lambda is too small. Drop some of them."
            )
        variables = np.concatenate([self.fitted, rivals])
        decimals = np.vectorize(decimal.Decimal, [object])
        with decimal_digits(80):
            block = decimals(system.columns.restricted(variables).dense())
            pulls = decimals(self._pulls)
            gram = block[:, self.fitted] if system.is_gram else block @ block[:size].T
            xty = decimals(traced[variables]) if system.is_gram else block @ decimals(traced)
            inverted = inverse(gram[:size] + np.diag(decimals(system.ridge[self.fitted])))
            regressions, bounds = gram[size:] @ inverted, decimals(system.bounds[rivals])
            bias = regressions @ pulls / bounds
            noise = (xty[size:] - regressions @ xty[:size]) / (bounds * decimal.Decimal(lam))
            coefs = inverted @ (xty[:size] - pulls * decimal.Decimal(lam))
            parts = (regressions, bias, noise, bias + noise, coefs)
        return Precise(*(part.astype(float) for part in parts))


def snapped_to_one(values: Array, errors: Array) -> Array:
    """Take floats that are +1 or -1 to rounding error for just that."""
    return np.where(abs(abs(values) - 1) <= np.minimum(errors, TIE_WINDOW), np.sign(values), values)
