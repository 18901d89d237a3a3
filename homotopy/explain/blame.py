"""Why a variable outside the true support S enters a path.

Split the residual along the columns of S and across them. The certificate of variable j is then

    z_j = Gamma_j z_S  +  x_j' P y / lambda  -  x_j' P X b / lambda,
          shrinkage       noise                 other false variables

where P projects away from S. Once S is in with its true signs, the first term is (Gamma z)_j.
"""

from typing import Any, NamedTuple

import numpy as np

from homotopy.arithmetic.kernels import Array, Number
from homotopy.display.document import Block, Heading, Paragraph, Phrase, lambda_ranges, say, signed
from homotopy.display.text import elided
from homotopy.errors import PrecisionError
from homotopy.optimality.certificate import correlations
from homotopy.problem.labels import Labels
from homotopy.problem.model import Problem
from homotopy.regression.least_squares import least_squares
from homotopy.regression.support import Support

_NEGLIGIBLE = 1e-9  # of a certificate, which is at most 1
_CAUSES = {
    "bias": "Shrinkage bias lets it in: with the true signs, that alone would pass the bound "
    "at any $lambda$.",
    "edge": "Shrinkage bias alone puts it on the bound, so it has no margin at all.",
    "unfitted": "Shrinkage bias lets it in, while the true variables are not all in with their "
    "signs. Their unfitted signal gives it a certificate of ${}$.",
    "noise": "Noise lets it in: shrinkage gives its certificate ${}$, and noise adds ${}$.",
    "others": "Other false variables let it in: shrinkage gives its certificate ${}$, and "
    "noise ${}$.",
}


class Blame(NamedTuple):
    """Why a false variable enters. Its certificate, +1 or -1, is shrinkage + noise + others."""

    name: str
    early: bool
    cause: str | None = None  # a key of _CAUSES, unless there is no Gamma
    gamma_z: Any = None
    shrinkage: Any = None
    noise: Any = None
    others: Any = None

    def told(self) -> Paragraph:
        flag = Phrase("FALSE ENTRY ({}): {}", "early" if self.early else "late", self.name)
        if self.cause is None:
            return say("{}.", flag)
        template = _CAUSES[self.cause]
        terms = [self.shrinkage, self.noise][: template.count("{}")]
        shows_rest = len(terms) == 2 and self.others != 0
        rest = Phrase(" Other false variables add ${}$.", self.others) if shows_rest else ""
        why = Phrase(template, *terms)
        return say("{} has $(Gamma z)_j = {}$. {}{}", flag, self.gamma_z, why, rest)


def read_support(labels: Labels, support: Any, signs: Any) -> tuple[int, ...]:
    """Return the true support, from itself or from the true signs."""
    if support is None:
        return tuple(np.flatnonzero(labels.signs(signs)).tolist())
    if signs is not None:
        raise TypeError("Give support or signs, not both: the signs imply the support.")
    keys = [support] if isinstance(support, str) or not np.iterable(support) else list(support)
    numbers = [key for key in keys if not isinstance(key, (str, bool, np.bool_))]
    if len(set(numbers)) < len(numbers):
        raise ValueError(
            "support repeats an entry, so it looks like a vector of signs or coefficients. Pass "
            "that as signs=, or list the true variables by name or index."
        )
    return labels.indices(keys)


class Truth:
    """How a path fares against a true support: its false entries, each with its cause."""

    def __init__(self, path: Any, support: Any, signs: Any) -> None:
        self._path, self._problem, self._guessed = path, path._problem, signs is None
        features = self._problem.features
        self._true = read_support(features.labels, support, signs)
        self._entries = path.false_entries(np.isin(np.arange(features.count), self._true))
        self._signs = (
            _guess(self._problem, self._true) if self._guessed else features.labels.signs(signs)
        )
        self._obstacle = None
        try:
            self._support = Support(features, self._signs)
            self._gamma, self._gamma_z = self._support.gamma
        except (ValueError, PrecisionError) as error:
            self._obstacle = str(error)
        else:
            self._across = self._correlations_across()

    def _correlations_across(self) -> Array:
        """Return each variable's correlation with the residual of least squares on S."""
        problem, fitted = self._problem, self._support.fitted
        features = problem.features
        coefs = features.field.zeros(len(fitted))
        for _ in range(1 if features.field.exact else 2):  # floats gain from a second step
            coefs = coefs + self._support.inverse @ problem.gradients(fitted, coefs)[fitted]
        return np.asarray(problem.gradients(fitted, coefs))

    def blames(self, index: int) -> list[Blame]:
        lam = self._path.breakpoints[index]
        entry = next((entry for entry in self._entries if entry.lam == lam), None)
        if entry is None:
            return []
        if self._obstacle:
            return [Blame(name, entry.early) for name in entry.names]
        features, point = self._problem.features, self._path._knots.point(index)
        certificate = correlations(self._problem, point) / point.lam
        blames = []
        for j, name in zip(entry.variables, entry.names, strict=True):
            row, side = np.searchsorted(self._support.rivals, j), certificate[j]
            shrinkage = self._gamma[row] @ certificate[self._support.fitted] + side * 0
            noise = self._across[j] / (features.penalties[j] * point.lam)
            terms = [self._gamma_z[row], shrinkage, noise, side - shrinkage - noise]
            if not features.field.exact:
                terms = [0.0 if abs(term) < _NEGLIGIBLE else term for term in terms]
            cause = _cause(*(term * side for term in terms))
            blames.append(Blame(name, entry.early, cause, *map(features.field.export, terms)))
        return blames

    def verdict(self) -> list[Block]:
        names = self._problem.features.labels.names_of(self._true)
        known = not (self._guessed and self._obstacle)
        signs = [(-1 if self._signs[j] < 0 else 1) * known for j in self._true]
        guessed = self._guessed and known and bool(names)
        source = ", with the signs of least squares on it" * guessed
        lines = [say("The true support is {}{}{}{}.", "{", signed(names, signs), "}", source)]
        if self._obstacle:
            lines.append(say("There is no $Gamma$ to judge by. {}", self._obstacle))
        if early := [name for entry in self._entries if entry.early for name in entry.names]:
            template = "False entries that come before all of it is in: {}."
            lines.append(say(template, elided(list(dict.fromkeys(early)))))
        if known and (intervals := self._path.recovery_intervals(self._signs)):
            lines.append(say("The path has just these signs for {}.", lambda_ranges(intervals)))
        elif known:
            lines.append(say("No stretch of this path has just these signs."))
        return [Heading("Against the truth"), *lines]


def _guess(problem: Problem, true: tuple[int, ...]) -> Array:
    """Return the signs of least squares on the support, with + for a coefficient of 0."""
    features = problem.features
    signs = np.zeros(features.count, np.int8)
    signs[list(true)] = 1
    fitted = np.union1d(np.flatnonzero(signs * features.system.eligible), features.unpenalised)
    negative = fitted[np.asarray(least_squares(problem, fitted).coefs < 0, bool)]
    signs[negative[(features.system.two_sided | ~features.penalised)[negative]]] *= -1
    return signs


def _cause(gamma_z: Number, shrinkage: Number, noise: Number, others: Number) -> str:
    """The terms are signed so that the last three sum to +1."""
    if gamma_z >= 1:
        return "bias" if gamma_z > 1 else "edge"
    if noise + others <= 0:
        return "unfitted"
    return "noise" if noise >= others else "others"
