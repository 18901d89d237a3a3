"""Join neighbouring cases whose paths have the same events and the same formulas."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from homotopy.arithmetic.cases import Case, Stretch
from homotopy.arithmetic.functions import FunctionField, RationalFunction
from homotopy.arithmetic.kernels import Array, Number
from homotopy.results.path import Path


def merged(cases: Iterable[Case[Path]]) -> list[tuple[Stretch, Path]]:
    """Take cases that alternate between open intervals and points."""
    groups: list[Case[Path]] = []
    for case in cases:
        if not groups or not _agree(groups[-1], case):
            groups.append(case)
            continue
        left = groups.pop()
        kept = case if left.stretch.is_point else left
        stretch = left.stretch._replace(high=case.stretch.high, has_high=case.stretch.has_high)
        groups.append(Case(stretch, kept.field, kept.result))
    for group in groups:
        if isinstance(group.field, FunctionField):
            group.field.judge = group.stretch
    return [(group.stretch, group.result) for group in groups]


def _agree(left: Case[Path], right: Case[Path]) -> bool:
    if _pattern(left.result) != _pattern(right.result):
        return False
    if left.stretch.is_point or right.stretch.is_point:
        point, interval = (left, right) if left.stretch.is_point else (right, left)
        return _holds_at(interval.result, point)
    pairs = zip(_numbers(left.result), _numbers(right.result), strict=True)
    return all(_identical(left, a, right, b) for a, b in pairs)


def _identical(left: Case[Path], first: Number, right: Case[Path], second: Number) -> bool:
    if not (isinstance(first, RationalFunction) and isinstance(second, RationalFunction)):
        return type(first) is type(second) and bool(first == second)
    if left.field.tower.generators != right.field.tower.generators:
        return bool(left.field.export(first) == right.field.export(second))
    return bool(first.top == second.top and first.bottom == second.bottom)


def _pattern(path: Path) -> tuple[Any, ...]:
    places = {lam: i for i, lam in enumerate(path.breakpoints)}
    events = [
        (places[event.lam], event.kind, event.variables, event.signs) for event in path.events
    ]
    return events, [segment.equicorrelation for segment in path.segments]


def _numbers(path: Path) -> Array:
    used, compact = path._compact
    coefs = path._problem.features.field.zeros((len(compact), len(path.names)))
    coefs[:, used] = compact
    return np.append(path._knots.lams, coefs)


def _holds_at(path: Path, point: Case[Path]) -> bool:
    """Whether formulas give a point's own path. Where columns become dependent they may not."""
    value = point.field.number(point.stretch.low.expression, "symbol")
    try:
        return all(
            (formula.at(value) if isinstance(formula, RationalFunction) else formula) == number
            for formula, number in zip(_numbers(path), _numbers(point.result), strict=True)
        )
    except ZeroDivisionError:
        return False
