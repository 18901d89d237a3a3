"""Regressions on a supposed support, from which all the recovery conditions follow."""

import decimal
from functools import cached_property

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.display.text import set_text
from homotopy.engine.face import inverse
from homotopy.engine.tolerances import TIE_WINDOW, data_tolerance
from homotopy.errors import PrecisionError
from homotopy.optimality.least_squares import least_squares, unpenalised
from homotopy.problem.model import Features, Problem

_DECIMAL_WORK = 1e8  # multiplications: about ten seconds


class Support:
    """A sign pattern on a design. Unpenalised variables are `fitted` whatever their sign.

    With H the Hessian, w the penalties and A the fitted set, the candidate solution is least
    squares on A less lam inv(H_AA) (w z)_A, and Gamma is diag(1 / w) H_.A inv(H_AA) diag(w_A).
    """

    def __init__(self, features: Features, signs: Array) -> None:
        self.features, self.signs, system = features, signs.astype(int), features.system
        self.fitted = np.union1d(np.flatnonzero(signs), unpenalised(features))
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
        negative = np.flatnonzero((self.signs < 0) & (system.bounds != 0))
        if len(negative) and not system.two_sided:
            raise ValueError(
                f"The signs of {self._names(negative)} are negative, which positive=True forbids. "
                "Drop that option, or negate those columns."
            )

    def _require_independent(self) -> None:
        features, fitted = self.features, self.fitted
        if not len(fitted) or features.system.ridge.any():
            return
        if features.field.exact:  # with a symbol the tracker could not compare
            from homotopy.arithmetic.matrices import null_space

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
        return 4 * data_tolerance(rows) * (1 + float(system.blur.max() * rows**0.5))

    @cached_property
    def gamma(self) -> tuple[Array, Array]:
        """Gamma, with a row for each rival and a column for each fitted variable; and Gamma z."""
        system, fitted, rivals = self.features.system, self.fitted, self.rivals
        pulls, solver = (system.bounds * self.signs)[fitted], self._factors[1]
        if system.is_gram:
            regressions = system.columns.stored[np.ix_(rivals, fitted)] @ solver
        else:
            regressions = system.columns.correlate(solver).T[rivals]
        vector = regressions @ pulls / system.bounds[rivals]
        if not system.exact:
            spread = (abs(self._factors[0]) @ abs(pulls)).sum() / system.bounds[rivals]
            errors = self.roundoff * spread * (1 + abs(regressions).sum(axis=1))
            doubtful = (abs(abs(vector) - 1) <= errors) & (errors > TIE_WINDOW)
            if doubtful.any():
                regressions[doubtful], pushes = self._with_more_digits(rivals[doubtful], pulls)
                vector[doubtful] = pushes / system.bounds[rivals[doubtful]]
            vector = snapped_to_one(vector, errors)
        return regressions * system.bounds[fitted] / system.bounds[rivals, None], vector

    def _with_more_digits(self, rivals: Array, pulls: Array) -> tuple[Array, Array]:
        """Regress some columns again in decimals. Return also each regression times `pulls`."""
        system, size = self.features.system, len(self.fitted)
        variables = np.concatenate([self.fitted, rivals])
        if len(variables) * size * (size if system.is_gram else system.shape[0]) > _DECIMAL_WORK:
            raise PrecisionError(
                f"Float64 cannot tell whether the condition holds for {self._names(rivals)}: the "
                f"columns {self._names(self.fitted)} are too nearly dependent. Drop some of them."
            )
        decimals = np.vectorize(decimal.Decimal, [object])
        with decimal.localcontext(decimal.Context(prec=80)):
            block = decimals(system.columns.restricted(variables).dense())
            gram = block[:, self.fitted] if system.is_gram else block @ block[:size].T
            ridges = np.diag(decimals(system.ridge[self.fitted]))
            regressions = gram[size:] @ inverse(gram[:size] + ridges)
            return regressions.astype(float), (regressions @ decimals(pulls)).astype(float)


def snapped_to_one(values: Array, errors: Array) -> Array:
    """Take floats that are +1 or -1 to rounding error for just that."""
    return np.where(abs(abs(values) - 1) <= np.minimum(errors, TIE_WINDOW), np.sign(values), values)
