"""A straight stretch of a path."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.display.document import Document, Phrase
from homotopy.display.shown import Shown
from homotopy.display.text import set_text
from homotopy.engine import RIDING, Knots
from homotopy.optimality.certificate import correlations
from homotopy.problem.model import Problem
from homotopy.results.formulas import exact_line, segment_formulas
from homotopy.results.solution import sorted_tuple
from homotopy.uniqueness.solution_set import user_coefs
from homotopy.uniqueness.verdicts import KnownVerdicts, Verdicts, unless_in_doubt, verdicts_of


class Affine(NamedTuple):
    """The vector `constant + lam * slope`. Call it with a lambda.

    >>> from homotopy import compute_path
    >>> line = compute_path([[2]], [4]).segments[0].coef
    >>> line.constant, line.slope, line(4)
    (array([2.]), array([-0.25]), array([1.]))
    """

    constant: Array
    slope: Array

    def __call__(self, lam: Any) -> Array:
        if self.constant.dtype == object:
            return exact_line(self.constant, self.slope, lam)
        return np.asarray(self.constant + self.slope * lam)


@dataclass(frozen=True, eq=False, repr=False)
class Segment(Shown):
    """The path strictly between two neighbouring breakpoints.

    >>> from homotopy import compute_path
    >>> segment = compute_path([[1, 0], [0, 1]], [3, -1]).segments[1]
    >>> segment.high, segment.low, segment.support, segment.signs
    (1.0, 0.0, (0, 1), (1, -1))
    """

    _problem: Problem
    _knots: Knots
    _verdicts: Verdicts | KnownVerdicts
    _index: int

    @property
    def high(self) -> Any:
        """The breakpoint at which the segment starts.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 0], [0, 1]], [3, -1]).segments[1].high
        1.0
        """
        return self._problem.features.field.export(self._knots.lams[self._index])

    @property
    def low(self) -> Any:
        """The breakpoint at which it ends.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 0], [0, 1]], [3, -1]).segments[1].low
        0.0
        """
        return self._problem.features.field.export(self._knots.lams[self._index + 1])

    @cached_property
    def _signed_support(self) -> tuple[tuple[int, ...], tuple[int, ...]]:
        top, bottom = self._knots.ends(self._index)
        kept = np.flatnonzero((top.coefs != 0) | (bottom.coefs != 0))
        kept = kept[np.argsort(top.variables[kept])]
        signs = np.where((top.coefs + bottom.coefs)[kept] > 0, 1, -1)
        return tuple(top.variables[kept].tolist()), tuple(signs.tolist())

    @property
    def support(self) -> tuple[int, ...]:
        """The indices of the nonzero coefficients.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 0], [0, 1]], [3, -1]).segments[1].support
        (0, 1)
        """
        return self._signed_support[0]

    @property
    def signs(self) -> tuple[int, ...]:
        """The sign of each coefficient in `support`; for one that crosses zero, at the midpoint.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 0], [0, 1]], [3, -1]).segments[1].signs
        (1, -1)
        """
        return self._signed_support[1]

    @property
    def support_names(self) -> tuple[str, ...]:
        """The names of the variables in `support`.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 0], [0, 1]], [3, -1]).segments[1].support_names
        ('x1', 'x2')
        """
        return self._problem.features.labels.names_of(self.support)

    @cached_property
    def equicorrelation(self) -> tuple[int, ...]:
        """E: the indices at which the certificate is +1 or -1.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 0], [0, 1]], [3, -1]).segments[1].equicorrelation
        (0, 1)
        """
        top = self._knots.point(self._index)
        return sorted_tuple(top.variables[abs(top.marks) >= RIDING])

    @property
    def equicorrelation_names(self) -> tuple[str, ...]:
        """The names of the variables in `equicorrelation`.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 0], [0, 1]], [3, -1]).segments[1].equicorrelation_names
        ('x1', 'x2')
        """
        return self._problem.features.labels.names_of(self.equicorrelation)

    @property
    def is_unique(self) -> bool | None:
        """As `Solution.is_unique`, which is the same all along a segment.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 1], [1, 1]], [3, 3]).segments[0].is_unique
        False
        """
        knots, index = self._knots, self._index
        return unless_in_doubt(self._verdicts.on_segment(index), knots, knots.lams[index + 1])

    @cached_property
    def coef(self) -> Affine:
        """The coefficients as a function of lambda.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 0], [0, 1]], [3, -1]).segments[1].coef(0.5)
        array([ 2.5, -0.5])
        """
        return self._line(user_coefs)

    @cached_property
    def correlation(self) -> Affine:
        """Lambda times the certificate, as a function of lambda.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 0], [0, 1]], [3, -1]).segments[1].correlation(0.5)
        array([ 0.5, -0.5])
        """
        return self._line(correlations)

    def _line(self, values_at: Any) -> Affine:
        top, bottom = self._knots.point(self._index), self._knots.point(self._index + 1)
        lowest, export = values_at(self._problem, bottom), self._problem.features.field.export_array
        slope = (values_at(self._problem, top) - lowest) / (top.lam - bottom.lam)
        return Affine(export(lowest - slope * bottom.lam), export(slope))

    def formulas(self, lam: Any = None) -> Any:
        """Return the coefficients and the certificate as sympy formulas in a symbol for lambda.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 0], [0, 1]], [3, -1], exact=True).segments[0].formulas().certificate
        (1, -1/lambda)
        """
        return segment_formulas(self.coef, self.correlation, lam)

    def _document(self) -> Document:
        many = self._problem.features.options.method == "lasso" and self.is_unique is False
        cells = self.high, self.low, set_text(self.support_names), ", one of many" * many
        return Document(Phrase("Segment(${} > lambda > {}$, support {}{})", *cells))


def segments_of(problem: Problem, knots: Knots) -> tuple[Segment, ...]:
    verdicts = verdicts_of(problem.features, knots)
    return tuple(Segment(problem, knots, verdicts, i) for i in range(len(knots.lams) - 1))
