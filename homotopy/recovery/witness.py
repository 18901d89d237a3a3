"""The primal-dual witness: guess the signs, solve for the rest, and check the guess."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from homotopy.arithmetic.fields import signs_of
from homotopy.arithmetic.kernels import Array, Number
from homotopy.display.document import Cell, Document, Facts, table
from homotopy.display.shown import Shown
from homotopy.display.text import set_text
from homotopy.engine import SNAP
from homotopy.problem.model import Problem
from homotopy.problem.options import Options, titled
from homotopy.problem.prepare import prepare
from homotopy.recovery.condition import Verdict
from homotopy.recovery.reading import FIXED, options_without, read_number, with_gram
from homotopy.regression.support import Support, snapped_to_one


@dataclass(frozen=True, eq=False, repr=False)
class PrimalDualWitness(Shown):
    """The only vector that could be a solution with the given signs, and whether it is one.

    `certificate` is `bias + noise`. Off the support, `bias` is Gamma z, and `noise` comes from the
    residual of least squares on the support. On it, they are the signs and 0.

    >>> witness = primal_dual_witness([[1, 0.5], [0, 1]], [3, 1], [1, 0], 1, loss="sum")
    >>> witness.bias, witness.noise, witness.offenders, witness.verdict
    (array([1. , 0.5]), array([0., 1.]), (1,), 'impossible')
    """

    lam: Any
    coef: Array
    intercept: Any
    certificate: Array
    bias: Array
    noise: Array
    wrong_signs: tuple[int, ...]  # fitted variables whose coefficient has not the given sign
    offenders: tuple[int, ...]  # inactive variables whose certificate reaches its bound
    feasible: bool  # none of them passes it
    names: tuple[str, ...]
    _options: Options

    @property
    def signs_agree(self) -> bool:
        """The first check: the candidate has the given signs.

        >>> primal_dual_witness([[1, 0], [0, 1]], [3, 1], [1, 0], 2, loss="sum").signs_agree
        True
        """
        return not self.wrong_signs

    @property
    def strictly_feasible(self) -> bool:
        """The second check: off the support, the certificate is strictly inside its bounds.

        >>> primal_dual_witness([[1, 0], [0, 1]], [3, 1], [1, 0], 2, loss="sum").strictly_feasible
        True
        """
        return not self.offenders

    @property
    def succeeds(self) -> bool:
        """Whether both checks pass, so that `coef` is the unique solution.

        >>> primal_dual_witness([[1, 0], [0, 1]], [3, 1], [1, 0], 2, loss="sum").succeeds
        True
        """
        return self.signs_agree and self.strictly_feasible

    @property
    def verdict(self) -> Verdict:
        """If "inconclusive", `coef` is a solution with these signs, but maybe not the only one.

        >>> primal_dual_witness([[1, 0], [0, 1]], [3, 1], [1, 0], 2, loss="sum").verdict
        'guaranteed'
        """
        if self.succeeds:
            return "guaranteed"
        return "inconclusive" if self.signs_agree and self.feasible else "impossible"

    def _document(self) -> Document:
        def check(failing: Sequence[int]) -> str:
            return (
                f"fails for {set_text([self.names[j] for j in failing])}" if failing else "passes"
            )

        def row(j: int) -> list[Cell]:
            vectors = self.coef, self.bias, self.noise, self.certificate
            return [self.names[j], *(vector.item(j) for vector in vectors)]

        outcome = "succeeds" if self.succeeds else "fails"
        title = titled(self._options, "primal-dual witness {} at $lambda = {}$", outcome, self.lam)
        rows = [
            ("sign check", check(self.wrong_signs)),
            ("strict dual feasibility", check(self.offenders)),
            ("recovery", self.verdict),
        ]
        order = sorted(range(len(self.names)), key=lambda j: -abs(float(self.certificate[j])))
        header = ["variable", "coef", "bias", "noise", "certificate"]
        return Document(title, [Facts(rows), table(header, order, row, indented=True)])


def primal_dual_witness(
    X: Any, y: Any = None, signs: Any = None, lam: Any = None, *, loss: str, **options: Any
) -> PrimalDualWitness:
    """Decide whether the lasso at `lam` has the given signs, without solving it.

    With a `Gram`, leave y out or pass None. The options are those of `compute_path`.

    >>> witness = primal_dual_witness([[1, 0], [0, 1]], [3, 1], [1, 0], 2, loss="sum")
    >>> witness.succeeds, witness.coef, witness.certificate
    (True, array([1., 0.]), array([1. , 0.5]))
    """
    y, signs, lam = with_gram(X, y, signs=signs, lam=lam)
    settings = options_without({**options, "loss": loss}, "primal_dual_witness", *FIXED)
    features, responses = prepare(X, y, settings, extra=[lam])
    field, problem = features.field, responses.problem(features, 0)
    support, lam = Support(features, features.labels.signs(signs)), read_number(field, lam, "lam")
    found = _candidate(problem, support, responses.task.responses[0], lam)
    coef = field.zeros(features.count)
    coef[support.fitted] = found.coefs
    bias, noise, certificate = parts = field.zeros((3, features.count))
    parts[::2] += support.signs * (features.penalties != 0)
    parts[:, support.rivals] = found[1:]
    sizes = features.system.sizes(certificate)[support.rivals]
    return PrimalDualWitness(
        lam=field.export(lam),
        coef=field.export_array(coef),
        intercept=field.export(problem.intercepts(support.fitted, coef[support.fitted])),
        certificate=field.export_array(certificate),
        bias=field.export_array(bias),
        noise=field.export_array(noise),
        wrong_signs=tuple(np.flatnonzero(signs_of(coef) != support.signs).tolist()),
        offenders=tuple(support.rivals[sizes >= 1].tolist()),
        feasible=bool((sizes <= 1).all()),
        names=features.labels.names,
        _options=features.options,
    )


class _Candidate(NamedTuple):
    coefs: Array  # of the fitted variables; the rest are for the rivals
    bias: Array
    noise: Array
    certificate: Array


def _candidate(problem: Problem, support: Support, traced: Array, lam: Number) -> _Candidate:
    features, rivals = problem.features, support.rivals
    unshrunk, bias = support.least_squares(traced), support.gamma[1]
    gradients = problem.gradients(support.fitted, unshrunk)[rivals]
    noise = gradients / (features.penalties[rivals] * lam)
    candidate = _Candidate(unshrunk - support.shrinkage * lam, bias, noise, bias + noise)
    if features.field.exact:
        return candidate
    return _settled(problem, support, traced, lam, candidate)


def _settled(
    problem: Problem, support: Support, traced: Array, lam: float, in_floats: _Candidate
) -> _Candidate:
    """Find the ties in a float candidate, with more digits where rounding could hide the truth."""
    features, fitted, (coefs, bias, noise, _) = problem.features, support.fitted, in_floats
    scales, unshrunk = features.scales[fitted], support.least_squares(traced)
    error = support.roundoff * (np.linalg.norm(problem.response) + abs(unshrunk / scales).sum())
    errors = error / (lam * features.system.bounds[support.rivals])
    # A response that is in the span of the support, to rounding error, has no noise.
    noisy = bool(np.linalg.norm(problem.residuals(fitted, unshrunk)) > error)
    noise, errors = noise * noisy + 0.0, errors * noisy + support.bias_errors
    certificate = bias + noise
    redo = support.worth_redoing(certificate, errors) & noisy
    ties = SNAP * abs(unshrunk) + support.roundoff * abs(coefs / scales).max(initial=0) * scales
    doubts = support.fit_errors(problem.response, abs(unshrunk) + abs(coefs))
    if redo.any() or ((abs(coefs) <= doubts) & (doubts > 1e3 * ties)).any():
        precise = support.in_decimals(redo, traced, lam)
        coefs = precise.coefs * scales
        noise[redo] = precise.noise
        certificate[redo] = precise.certificate
    certificate = snapped_to_one(certificate, errors + SNAP * (abs(bias) + abs(noise)))
    return _Candidate(np.where(abs(coefs) <= ties, 0, coefs), bias, noise, certificate)
