"""Documents for a path and its parts."""

from collections.abc import Sequence
from typing import Any

from homotopy.display.document import (
    Cell,
    Document,
    Note,
    Phrase,
    Table,
    counted,
    gap_row,
    joined,
    table,
)
from homotopy.display.text import elided, set_text
from homotopy.problem.options import Options, titled

_EVENT_HEADER = (Phrase("$lambda$"), "event", "variables")


def signed_names(event: Any) -> str:
    pairs = zip(event.signs, event.names or map(str, event.variables), strict=True)
    return elided(["+-"[sign < 0] + name for sign, name in pairs])


def event_document(event: Any, kind: str) -> Document:
    return Document(Phrase("<{} at $lambda = {}$: {}>", kind, event.lam, signed_names(event)))


def _event_row(event: Any) -> list[Cell]:
    return [event.lam, event.kind, signed_names(event)]


def event_table(events: Sequence[Any]) -> Table:
    return table(_EVENT_HEADER, events, _event_row)


def long_event_table(first: Sequence[Any], skipped: int, last: Sequence[Any]) -> Table:
    gap = gap_row(3, f"{skipped} more breakpoints")
    return Table(_EVENT_HEADER, [*map(_event_row, first), gap, *map(_event_row, last)])


def path_document(
    options: Options, count: int, breakpoints: int, end: Any, events: Table, many: bool
) -> Document:
    size = f"{counted(count, 'variable')}, {counted(breakpoints, 'breakpoint')}"
    stop = "" if end == 0 else Phrase(", stopped at {}", end)
    title = titled(options, "{} path: {}{}", options.method, size, stop)
    note = Note("in places one of many solutions, that of least norm; see uniqueness_changes")
    return Document(title, [events, *[note] * many])


def solution_document(
    options: Options,
    lam: Any,
    names: Sequence[str],
    coefs: Sequence[Any],
    intercept: Any,
    many: bool,
) -> Document:
    title = titled(options, "solution at $lambda = {}$: {} nonzero", lam, len(names))
    note = Note("one of many solutions, that of least norm; see coef_ranges()")
    return Document(title, [coef_table(options, names, coefs, intercept), *[note] * many])


def coef_table(
    options: Options, names: Sequence[str], coefs: Sequence[Any], intercept: Any
) -> Table:
    rows = [("(intercept)", intercept)] * bool(options.fit_intercept)
    return table(["variable", "coef"], [*rows, *zip(names, coefs, strict=True)])


def segment_document(high: Any, low: Any, names: Sequence[str], many: bool) -> Document:
    template = "Segment(${} > lambda > {}$, support {}{})"
    return Document(Phrase(template, high, low, set_text(names), ", one of many" * many))


def regime_document(where: Any, path: Document) -> Document:
    if where.is_FiniteSet:
        span = Phrase("{}{}{}", "{", joined(where.args), "}")
    else:
        left, right = "[("[bool(where.left_open)], "])"[bool(where.right_open)]
        span = Phrase("{}{}, {}{}", left, where.start, where.end, right)
    return path._replace(title=Phrase("on {}: {}", span, path.title))


def refit_document(
    options: Options, names: Sequence[str], coefs: Sequence[Any], intercept: Any
) -> Document:
    setting = "with intercept" if options.fit_intercept else "no intercept"
    title = f"least-squares refit on {counted(len(names), 'variable')} (no penalty, {setting})"
    return Document(title, [coef_table(options, names, coefs, intercept)])
