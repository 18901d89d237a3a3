"""`regimes`: the path for every value of one symbol."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
lazy import sympy

from homotopy.compute import follow
from homotopy.display.document import Document, Phrase, joined
from homotopy.display.progress import Progress
from homotopy.display.shown import Shown
from homotopy.engine import Knots
from homotopy.optimality.verification import Verification
from homotopy.problem.gram import Gram
from homotopy.problem.inputs import Inputs, read_inputs
from homotopy.problem.model import Problem
from homotopy.problem.options import read_options
from homotopy.problem.prepare import build_problem, require_exact_extra, require_response
from homotopy.results.events import Event
from homotopy.results.path import Path
lazy from homotopy.arithmetic.cases import read_interval, split
lazy from homotopy.optimality.proof import prove_path
lazy from homotopy.symbolic.merging import merged

MOST_VARIABLES = 10


@dataclass(frozen=True, repr=False)
class Regime(Shown):
    """Values of the symbol that share one sequence of events, and their path as formulas.

    `where` is a sympy `Interval` or `FiniteSet`. `path` is an exact `Path`. It answers whatever
    has one answer throughout `where`, and otherwise raises `ValueError`.

    >>> import sympy
    >>> c = sympy.Symbol("c")
    >>> [regime] = regimes([[1, 0], [0, 1]], [c, 1], c, (1, sympy.oo))
    >>> regime.where, regime.path.breakpoints.tolist()
    (Interval.open(1, oo), [c, 1, 0])
    """

    where: Any
    path: Path

    def _document(self) -> Document:
        where, path = self.where, self.path._document()
        if where.is_FiniteSet:
            span = Phrase("{}{}{}", "{", joined(where.args), "}")
        else:
            left, right = "[("[bool(where.left_open)], "])"[bool(where.right_open)]
            span = Phrase("{}{}, {}{}", left, where.start, where.end, right)
        return path._replace(title=Phrase("on {}: {}", span, path.title))


class Family(NamedTuple):
    """The problems that differ only in the value of a symbol."""

    inputs: Inputs
    symbol: Any

    def cases(self, compute: Any, stretch: Any) -> Iterator[Any]:
        cases = split(compute, self.symbol, stretch, strict=not self.inputs.options.exact)
        with Progress(self.inputs.options.progress, "cases") as progress:
            for count, case in enumerate(cases, 1):
                progress.show(count, "")
                yield case


class RegimePath(Path):
    """Keeps the events found at a sample point, which hold where its other signs may not."""

    def __init__(
        self,
        problem: Problem,
        knots: Knots,
        events: tuple[Event, ...],
        family: Family,
        stretch: Any,
    ) -> None:
        super().__init__(problem, knots)
        self._known_events, self._family, self._stretch = events, family, stretch

    def __reduce__(self) -> tuple[Any, ...]:
        parts = self._problem, self._knots, self._known_events, self._family, self._stretch
        return RegimePath, parts

    @property
    def events(self) -> tuple[Event, ...]:
        """The ties, leaves and joins, as lambda falls."""
        return self._known_events

    def verify(self) -> Verification:
        """Prove the formulas for every lambda, and every value of the symbol in the regime."""
        for case in self._family.cases(self._prove, self._stretch):
            report: Verification = case.result
            if not report.ok:
                break
        return report

    def _prove(self, field: Any) -> Verification:
        features, responses = build_problem(self._family.inputs, field=field)
        lams, coefs = map(np.frompyfunc(field.absorb, 1, 1), (self.breakpoints, self.coefs))
        return prove_path(responses.problem(features, 0), lams, np.arange(features.count), coefs)


def regimes(X: Any, *arguments: Any, **options: Any) -> list[Regime]:
    """Split an open interval of one symbol wherever the path's sequence of events changes.

    Call it as `regimes(X, y, symbol, (low, high))` or `regimes(Gram(xtx, xty), symbol, (low,
    high))`, with any options of `compute_path`. The inputs must be rational functions of the
    symbol. The ends may be algebraic or infinite. The regimes cover the interval in increasing
    order, and a boundary point stands alone unless a neighbour's events and formulas hold there.

    >>> import sympy
    >>> c = sympy.Symbol("c")
    >>> for regime in regimes([[1, 0], [0, 1]], [c, 1], c, (0, 2)):
    ...     print(regime.where, [(event.kind, *event.names) for event in regime.path.events])
    Interval.open(0, 1) [('join', 'x2'), ('join', 'x1')]
    {1} [('tie', 'x1', 'x2'), ('join', 'x1', 'x2')]
    Interval.open(1, 2) [('join', 'x1'), ('join', 'x2')]
    """
    require_exact_extra("regimes")
    inputs, symbol, interval = _read_arguments(X, arguments, options)
    family = Family(deepcopy(inputs), symbol)
    cases = family.cases(partial(_trace, family), read_interval(interval))
    return [
        Regime(
            stretch.as_set(), RegimePath(path._problem, path._knots, path.events, family, stretch)
        )
        for stretch, path in merged(cases)
    ]


def _read_arguments(X: Any, arguments: tuple[Any, ...], given: Any) -> tuple[Inputs, Any, Any]:
    if len(arguments) != (2 if isinstance(X, Gram) else 3):
        raise TypeError(
            "Call regimes(X, y, symbol, (low, high)), or with Gram(xtx, xty) in place of X, y."
        )
    y, symbol, interval = (None, *arguments)[-3:]
    if not isinstance(symbol, sympy.Symbol):
        raise TypeError(f"symbol must be a sympy Symbol, not {symbol!r}.")
    options = read_options(given)
    if options.exact is not None and not options.exact:
        raise ValueError("regimes is always exact. Leave out exact=False.")
    inputs = read_inputs(X, y, options)
    require_response(inputs)
    if inputs.labels.count > MOST_VARIABLES:
        raise ValueError(
            f"{inputs.matrix.name} has {inputs.labels.count} variables, and regimes takes up to "
            f"{MOST_VARIABLES}. Use fewer, or call compute_path for single values of {symbol}."
        )
    return inputs, symbol, interval


def _trace(family: Family, field: Any) -> Path:
    path = follow(*build_problem(family.inputs, field=field))
    _ = path.events  # while the signs that they rest on are being noted
    return path
