"""The irrepresentable condition."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
lazy import sympy

from homotopy.arithmetic.kernels import Array
from homotopy.display.document import Cell, Document, Facts, Phrase
from homotopy.display.shown import Shown
from homotopy.display.text import set_text
from homotopy.explain.condition import explain_condition
from homotopy.explain.solution import Explanation
from homotopy.problem.options import titled
from homotopy.problem.prepare import build, require_exact_extra, symbols_in
from homotopy.recovery.reading import FIXED, options_without, read_design
from homotopy.regression.support import Support
lazy from homotopy.arithmetic.functions import FunctionField

Verdict = Literal["guaranteed", "impossible", "inconclusive"]
_GAMMA_Z = Phrase("$max |Gamma z|$")


def irrepresentable(X: Any, signs: Any, **options: Any) -> Irrepresentable:
    """Test whether no inactive column is too well represented by the active ones.

    Args:
        X: A design, or `Gram(xtx)`. Its entries may depend on one sympy symbol.
        signs: The true sign of each variable, 0 for the inactive, or the true coefficients.
        options: Those of `compute_path` that define the problem.

    >>> from homotopy import Gram
    >>> report = irrepresentable(Gram([[1, 0, 0.65], [0, 1, 0.65], [0.65, 0.65, 1]]), [1, 1, 0])
    >>> report.value, report.holds, report.offender_names
    (1.3, False, ('x3',))
    """
    inputs = read_design(X, options_without(options, "irrepresentable", *FIXED))
    symbol, field = min(symbols_in(inputs), key=str, default=None), None
    if symbol is not None:
        require_exact_extra("A symbol")
        field = FunctionField(symbol, strict=not inputs.options.exact)
    support = Support(build(inputs, field=field)[0], inputs.labels.signs(signs))
    return Irrepresentable(support, symbol)


@dataclass(frozen=True, eq=False, repr=False)
class Irrepresentable(Shown):
    """Gamma, whose rows regress the inactive columns on the active ones, and what it implies.

    With a symbol, numbers are formulas and `holds` is an inequality.

    >>> report = irrepresentable([[1, 0, 0.25], [0, 1, -0.5]], [1, 1, 0])
    >>> report.matrix, report.vector, report.margin, report.incoherence
    (array([[ 0.25, -0.5 ]]), array([-0.25]), 0.75, 0.75)
    """

    _support: Support
    _symbol: Any = None

    def __post_init__(self) -> None:
        _ = self._support.gamma  # so that any error comes from the call

    @property
    def support(self) -> tuple[int, ...]:
        """The indices with a nonzero sign, which are the columns of `matrix`.

        >>> irrepresentable([[1, 0, 0.75], [0, 1, 0.5]], [1, 1, 0]).support
        (0, 1)
        """
        return tuple(np.flatnonzero(self._support.signs).tolist())

    @property
    def inactive(self) -> tuple[int, ...]:
        """The other indices, which are the rows of `matrix` and the entries of `vector`.

        >>> irrepresentable([[1, 0, 0.75], [0, 1, 0.5]], [1, 1, 0]).inactive
        (2,)
        """
        return tuple(np.flatnonzero(self._support.signs == 0).tolist())

    @property
    def support_names(self) -> tuple[str, ...]:
        """The names of the variables in `support`.

        >>> irrepresentable([[1, 0, 0.75], [0, 1, 0.5]], [1, 1, 0]).support_names
        ('x1', 'x2')
        """
        return self._support.features.labels.names_of(self.support)

    @property
    def inactive_names(self) -> tuple[str, ...]:
        """The names of the variables in `inactive`.

        >>> irrepresentable([[1, 0, 0.75], [0, 1, 0.5]], [1, 1, 0]).inactive_names
        ('x3',)
        """
        return self._support.features.labels.names_of(self.inactive)

    def _spread(self, rows: Array) -> Array:
        """Add zero rows for the inactive variables that have no bound to break."""
        support, field = self._support, self._support.features.field
        full = field.zeros((len(support.signs), *rows.shape[1:]))
        full[support.rivals] = rows
        return field.export_array(full[support.signs == 0] + 0)

    @cached_property
    def matrix(self) -> Array:
        """Gamma. With unequal penalties, each entry is times its column's and over its row's.

        >>> irrepresentable([[1, 0, 0.75], [0, 1, 0.5]], [1, 1, 0]).matrix
        array([[0.75, 0.5 ]])
        """
        support = self._support
        return self._spread(support.gamma[0][:, support.signs[support.fitted] != 0])

    @cached_property
    def vector(self) -> Array:
        """Gamma z: the certificate that shrinkage alone gives each inactive variable.

        >>> irrepresentable([[1, 0, 0.75], [0, 1, 0.5]], [1, 1, 0]).vector
        array([1.25])
        """
        return self._spread(self._support.gamma[1])

    @cached_property
    def _sizes(self) -> Array:
        return np.where(self._two_sided, abs(self.vector), self.vector)

    @property
    def _two_sided(self) -> Array:
        return np.asarray(self._support.features.system.two_sided[list(self.inactive)])

    def _largest(self, values: Array) -> Any:
        field = self._support.features.field
        if self._symbol is None:
            return max([field.export(0), *values.tolist()])
        return sympy.Max(0, *values)

    @cached_property
    def value(self) -> Any:
        """The largest entry of `vector` in size; under `positive`, the largest above 0.

        >>> irrepresentable([[1, 0, 0.75], [0, 1, 0.5]], [1, 1, 0]).value
        1.25
        """
        return self._largest(self._sizes)

    @property
    def margin(self) -> Any:
        """1 - value.

        >>> irrepresentable([[1, 0, 0.75], [0, 1, 0.5]], [1, 1, 0]).margin
        -0.25
        """
        return 1 - self.value

    @property
    def incoherence(self) -> Any:
        """The largest l1 norm of a row of Gamma: the worst `value` over all signs.

        >>> irrepresentable([[1, 0, 0.75], [0, 1, 0.5]], [1, 1, 0]).incoherence
        1.25
        """
        return self._largest(abs(self.matrix).sum(axis=1))

    @property
    def holds(self) -> Any:
        """Whether `value` is below 1.

        >>> irrepresentable([[1, 0, 0.75], [0, 1, 0.5]], [1, 1, 0]).holds
        False
        """
        holds = self.value < 1
        return holds if getattr(holds, "free_symbols", None) else bool(holds)

    def holds_for(self) -> Any:
        """Return the real values of the symbol at which the formula for `value` is below 1.

        >>> import sympy
        >>> from homotopy.textbook import three_covariates
        >>> irrepresentable(three_covariates(sympy.Symbol("c")), [1, 1, 0]).holds_for()
        Interval.open(-1/2, 1/2)
        """
        if self._symbol is None:
            raise ValueError("holds_for needs a design with a symbol. This has none: use holds.")
        real = sympy.Dummy(real=True)
        entries = {*self.vector, *-self.vector[self._two_sided]}
        limits = [entry.subs(self._symbol, real) < 1 for entry in entries]
        return sympy.Intersection(
            sympy.Reals, *(sympy.solveset(x, real, sympy.Reals) for x in limits)
        )

    def _decided(self, relation: Any) -> bool:
        if getattr(relation, "free_symbols", None):
            raise ValueError(
                f"That depends on whether {relation}. Substitute a number for {self._symbol}, or "
                "use holds_for()."
            )
        return bool(relation)

    @cached_property
    def offenders(self) -> tuple[int, ...]:
        """The inactive variables whose entry reaches 1 or passes it.

        >>> irrepresentable([[1, 0, 0.75], [0, 1, 0.5]], [1, 1, 0]).offenders
        (2,)
        """
        sizes = zip(self.inactive, self._sizes.tolist(), strict=True)
        return tuple(j for j, size in sizes if self._decided(size >= 1))

    @property
    def offender_names(self) -> tuple[str, ...]:
        """The names of the `offenders`.

        >>> irrepresentable([[1, 0, 0.75], [0, 1, 0.5]], [1, 1, 0]).offender_names
        ('x3',)
        """
        return self._support.features.labels.names_of(self.offenders)

    @property
    def verdict(self) -> Verdict:
        """Recovery from noiseless data: "guaranteed" below 1, "impossible" above it.

        At 1 it is "inconclusive", as it is with a ridge, which adds a bias of its own.

        >>> irrepresentable([[1, 0, 0.75], [0, 1, 0.5]], [1, 1, 0]).verdict
        'impossible'
        """
        support = self._support
        if support.features.system.ridge.any():
            return "inconclusive"
        if self._decided(self.value > 1):
            return "impossible"
        # Shrinkage elsewhere can move an unpenalised coefficient off a true value of 0.
        sound = self._decided(self.value < 1) and support.signs[support.fitted].all()
        return "guaranteed" if sound else "inconclusive"

    @property
    def probability_ceiling(self) -> float:
        """With symmetric noise, the chance of recovery at any one lambda is at most this.

        >>> irrepresentable([[1, 0, 0.75], [0, 1, 0.5]], [1, 1, 0]).probability_ceiling
        0.5
        """
        return 0.5 if self.verdict == "impossible" else 1.0

    def explain(self) -> Explanation:
        """Work out Gamma z as one would by hand, and say what follows from it.

        >>> irrepresentable([[1, 0, 0.75], [0, 1, 0.5]], [1, -1, 0], exact=True).explain()
        The irrepresentable condition ...
          For x3, (Gamma z)_j = (3/4)(1) + (1/2)(-1) = 1/4.
        ...
        """
        return explain_condition(self)

    def _document(self) -> Document:
        options = self._support.features.options
        rows: list[tuple[Cell, Cell]] = [("support", set_text(self.support_names))]
        if self.holds in (True, False):
            state: Cell = "holds" if self.holds else "fails"
        else:
            state = Phrase("holds if {}", self.holds)
        if getattr(self.value, "free_symbols", None):
            rows += [(_GAMMA_Z, self.value), ("incoherence", self.incoherence)]
        else:
            rows += [
                self._headline,
                ("margin", self.margin),
                ("incoherence", self.incoherence),
                *[("offenders", set_text(self.offender_names))] * (not self.holds),
                ("without noise", f"recovery is {self.verdict}"),
            ]
            if self.verdict == "impossible":
                rows.append(
                    ("with noise", Phrase("its probability is at most 1/2, at any $lambda$"))
                )
        return Document(titled(options, "irrepresentable condition {}", state), [Facts(rows)])

    @property
    def _headline(self) -> tuple[Cell, Cell]:
        """The row that sets `value` against 1, in this report and in those that rest on it."""
        relation = "<" if self.value < 1 else ">" if self.value > 1 else "="
        return _GAMMA_Z, Phrase(f"${{}} {relation} 1$", self.value)
