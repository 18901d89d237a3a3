"""What the irrepresentable condition promises, without noise and with Gaussian noise."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from homotopy.arithmetic.fields import Field, functions_for, signs_of
from homotopy.arithmetic.kernels import Array
from homotopy.compute import follow
from homotopy.display.document import Document, Facts, Phrase, lambda_ranges
from homotopy.display.shown import Shown
from homotopy.engine import SNAP
from homotopy.optimality.verification import column_norms
from homotopy.problem.model import Features, column_squares
from homotopy.problem.options import Options, require_count, titled
from homotopy.problem.prepare import build_problem
from homotopy.recovery.condition import Irrepresentable, Verdict
from homotopy.recovery.reading import (
    FIXED,
    noiseless_response,
    options_without,
    read_design,
    read_number,
    read_truth,
)
from homotopy.regression.support import Support
from homotopy.results.path import Path

_LARGEST_EXACT_EIGENPROBLEM = 12
_FAILURES = {
    "irrepresentable": "the irrepresentable condition",
    "lam": "lambda is too small",
    "beta_min": "a true coefficient is too small",
}


@dataclass(frozen=True, eq=False, repr=False)
class NoiselessRecovery(Shown):
    """For y = X beta: the lambdas at which recovery is promised, and those at which it happens.

    >>> report = noiseless_recovery([[1, 0], [0, 2]], [1, 3], loss="sum")
    >>> report.guaranteed, report.intervals
    ((0.0, 1.0), [(0.0, 1.0)])
    """

    condition: Irrepresentable
    guaranteed: tuple[Any, Any] | None  # an open interval, on which the solution is unique too
    path: Path

    @property
    def intervals(self) -> list[tuple[Any, Any]]:
        """The open intervals on which `path` has the true signs.

        >>> noiseless_recovery([[1, 0], [0, 1]], [3, 0], loss="sum").intervals
        [(0.0, 3.0)]
        """
        return self.path.recovery_intervals(self.condition._support.signs)

    @property
    def verdict(self) -> Verdict:
        """That of the irrepresentable condition.

        >>> noiseless_recovery([[1, 0], [0, 1]], [3, 0], loss="sum").verdict
        'guaranteed'
        """
        return self.condition.verdict

    def _document(self) -> Document:
        options = self.path._problem.features.options
        rows = [
            self.condition._headline,
            ("guaranteed range", lambda_ranges([self.guaranteed] if self.guaranteed else [])),
            ("true range", lambda_ranges(self.intervals)),
        ]
        return Document(
            titled(options, "recovery without noise is {}", self.verdict), [Facts(rows)]
        )


def noiseless_recovery(X: Any, beta: Any, *, loss: str, **options: Any) -> NoiselessRecovery:
    """Set the range of lambda that the condition guarantees for y = X beta beside the true one.

    The guaranteed range is 0 < lam < min |beta_S| / max |inv(Sigma_SS) z_S|.

    >>> from homotopy.textbook import three_covariates
    >>> noiseless_recovery(three_covariates(0.65), [1, 1, 0], loss="mean").verdict
    'impossible'
    """
    settings = options_without({**options, "loss": loss}, "noiseless_recovery", *FIXED, "ridge")
    inputs = read_design(X, settings)
    features, beta = read_truth(inputs, beta)
    field, support = features.field, Support(features, signs_of(beta))
    condition, guaranteed = Irrepresentable(support), None
    if condition.verdict == "guaranteed":
        fastest = abs(support.shrinkage).max(initial=0)
        high = abs(beta[support.fitted]).min() / fastest if fastest != 0 else math.inf
        guaranteed = field.export(0), field.export(high)
    inputs = inputs._replace(responses=noiseless_response(features, beta))
    path = follow(*build_problem(inputs, field=field if field.exact else None))
    return NoiselessRecovery(condition, guaranteed, path)


@dataclass(frozen=True, eq=False, repr=False)
class RecoveryGuarantee(Shown):
    """Whether the assumptions hold under which recovery at `lam` is likely.

    If it `holds`, the solution is unique and has the true signs with at least this `probability`.
    `failures` names the assumptions that fail: "irrepresentable", "lam" or "beta_min".

    >>> report = recovery_guarantee(np.eye(4), [1, 0, 0, 0], 1, 0.05, loss="sum")
    >>> report.holds, report.failures, report.verdict
    (False, ('beta_min',), 'inconclusive')
    """

    condition: Irrepresentable
    lam: Any
    least_lam: Any  # what it takes to keep the noise within the margin; inf if there is no margin
    beta_min: Any  # the size that every true coefficient must exceed at `lam`
    smallest_coef: Any
    c_min: Any  # the least eigenvalue of X_S'X_S / n
    column_scale: Any  # the factor by which long inactive columns raise `least_lam`
    probability: Any
    failures: tuple[str, ...]
    _options: Options

    @property
    def holds(self) -> bool:
        """Whether every assumption is met.

        >>> recovery_guarantee([[1, 0], [0, 1]], [9, 0], 1, 0.05, loss="sum").holds
        True
        """
        return not self.failures

    @property
    def verdict(self) -> Verdict:
        """If "impossible", no lambda recovers the signs with a probability above 1/2.

        >>> recovery_guarantee([[1, 0], [0, 1]], [9, 0], 1, 0.05, loss="sum").verdict
        'guaranteed'
        """
        if self.holds:
            return "guaranteed"
        return "impossible" if self.condition.verdict == "impossible" else "inconclusive"

    def _document(self) -> Document:
        rows = [self.condition._headline]
        if self.condition.holds:
            rows += [
                (Phrase("$lambda$"), Phrase("{}, needs at least {}", self.lam, self.least_lam)),
                (
                    Phrase("$min |beta|$"),
                    Phrase("{}, needs over {}", self.smallest_coef, self.beta_min),
                ),
            ]
        if self.holds:
            rows.append(("probability", Phrase("at least {}", self.probability)))
        else:
            rows.append(("what fails", "; ".join(_FAILURES[name] for name in self.failures)))
        if self.verdict == "impossible":
            rows.append(("probability", Phrase("at most 1/2, at any $lambda$")))
        return Document(
            titled(self._options, "reliable recovery is {}", self.verdict), [Facts(rows)]
        )


def recovery_guarantee(
    X: Any,
    beta: Any,
    sigma: Any,
    delta: Any,
    *,
    loss: str,
    lam: Any = None,
    n: int | None = None,
    **options: Any,
) -> RecoveryGuarantee:
    """Check the assumptions under which the signs survive Gaussian noise with chance 1 - 2 delta.

    Args:
        X: A fixed design; or with `n`, a `Gram` of X'X under the "sum" loss, X'X / n under "mean".
        beta: The true coefficients.
        sigma: The standard deviation of the noise in a row of weight 1.
        delta: The chance of failure allowed to each of the witness's two checks.
        lam: By default the least that is covered.

    >>> report = recovery_guarantee(2 * np.eye(4), [9, 0, 0, 0], 1, 0.05, loss="mean")
    >>> report.holds, round(report.lam, 3), round(report.beta_min, 3), report.probability
    (True, 1.547, 2.905, 0.9)
    """
    settings = options_without({**options, "loss": loss}, "recovery_guarantee", *FIXED, "ridge")
    features, beta = read_truth(read_design(X, settings), beta, sigma, delta, lam)
    field, support = features.field, Support(features, signs_of(beta))
    sigma = field.export(read_number(field, sigma, "sigma", zero=True))
    delta = field.export(read_number(field, delta, "delta"))
    if not delta < 1:
        raise ValueError(f"delta is a probability of failure, so it must be below 1, not {delta}.")
    condition, count = Irrepresentable(support), field.export(_observations(features, n))
    divisor = count if loss == "mean" else 1

    def largest_noise(terms: int) -> Any:
        """What the largest of so many Gaussians of variance sigma^2 / divisor rarely exceeds."""
        functions = functions_for(field)
        return terms and sigma * functions.sqrt(2 * functions.log(2 * terms / delta) / divisor)

    column_scale, reach = _reach(support, count / divisor)
    least_lam = field.export(math.inf)
    if condition.holds:
        least_lam = largest_noise(len(support.rivals)) * reach / condition.margin
    lam = least_lam if lam is None else _read_lam(field, lam)
    spread = _largest_eigenvalue(field, support.inverse)
    fastest = field.export(abs(support.shrinkage).max(initial=0))
    beta_min = largest_noise(len(support.fitted)) * functions_for(field).sqrt(spread)
    beta_min += lam * fastest if fastest else 0
    smallest = field.export(min(abs(beta[support.fitted]), default=math.inf))
    # With no margin there is no least lambda, and so nothing to hold the others to.
    met = {
        "irrepresentable": condition.holds,
        "lam": not condition.holds or lam >= least_lam * (1 if field.exact else 1 - SNAP),
        "beta_min": lam == math.inf or smallest > beta_min,
    }
    return RecoveryGuarantee(
        condition=condition,
        lam=lam,
        least_lam=least_lam,
        beta_min=beta_min,
        smallest_coef=smallest,
        c_min=divisor / (count * spread) if spread else field.export(math.inf),
        column_scale=column_scale,
        probability=max(1 - 2 * delta, field.export(0)),
        failures=tuple(name for name, holds in met.items() if not holds),
        _options=features.options,
    )


def _observations(features: Features, n: int | None) -> Any:
    if features.is_gram == (n is None):
        raise TypeError("Give n, the number of observations, with and only with a Gram(xtx).")
    if n is None:
        return features.total_weight
    require_count("n", n, 1)
    return int(n)


def _read_lam(field: Field, lam: Any) -> Any:
    if field.exact and getattr(lam, "is_number", False) and lam.is_positive:
        return lam  # it may hold a logarithm, as `least_lam` does
    return field.export(read_number(field, lam, "lam"))


def _reach(support: Support, nominal: Any) -> tuple[Any, Any]:
    """Return how much longer than assumed the rivals are, and their greatest length over penalty.

    `nominal` is the Hessian's diagonal entry for a column of norm sqrt(n).
    """
    features, rivals = support.features, support.rivals
    field, sqrt = features.field, functions_for(features.field).sqrt
    if field.exact:
        squares = column_squares(features, rivals)
    else:
        squares = column_norms(features)[rivals] ** 2 / features.divisor
    squares, penalties = field.export_array(squares), field.export_array(features.penalties[rivals])
    longest = max([nominal, *squares.tolist()])
    if features.options.standardize:  # then every column has just the length assumed
        longest = nominal
    else:
        squares = np.maximum(squares, nominal)
    return sqrt(longest / nominal), sqrt(max((squares / penalties**2).tolist(), default=0))


def _largest_eigenvalue(field: Field, matrix: Array) -> Any:
    """Exactly for a small rational matrix, and else to the precision of floats."""
    numbers = field.export_array(matrix)
    if not len(matrix):
        return field.export(0)
    rounded = float(np.linalg.eigvalsh(numbers.astype(float))[-1])
    if not field.exact:
        return rounded
    sympy = functions_for(field)
    if len(matrix) > _LARGEST_EXACT_EIGENPROBLEM or not all(x.is_Rational for x in numbers.flat):
        return sympy.Float(rounded)
    return sympy.Poly(sympy.Matrix(numbers).charpoly().as_expr()).real_roots()[-1]
