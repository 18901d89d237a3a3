"""What a printed path shows, found without building all of its events."""

from typing import Any

from homotopy.display.document import (
    FIRST_ROWS,
    LAST_ROWS,
    Document,
    Note,
    Phrase,
    Table,
    counted,
    gap_row,
    table,
)
from homotopy.engine import Knots
from homotopy.problem.model import Features
from homotopy.problem.options import titled
from homotopy.results.events import Event, event_row, find_events
from homotopy.uniqueness.verdicts import verdicts_of

_MOST_BREAKPOINTS = 24
_HEADER = (Phrase("$lambda$"), "event", "variables")


def outline(path: Any) -> Document:
    features, knots = path._problem.features, path._knots
    options, count, end = features.options, len(knots.lams), features.field.export(knots.lams[-1])
    size = f"{counted(features.count, 'variable')}, {counted(count, 'breakpoint')}"
    stop = "" if end == 0 else Phrase(", stopped at {}", end)
    # With a symbol only the path's own events will do, since its signs may depend on that.
    long = count > _MOST_BREAKPOINTS and not hasattr(features.field, "symbol")
    events = _both_ends(features, knots) if long else table(_HEADER, path.events, event_row)
    events = events._replace(in_full=lambda: map(event_row, path.events))
    note = Note("in places one of many solutions, that of least norm; see uniqueness_changes")
    title = titled(options, "{} path: {}{}", options.method, size, stop)
    notes = [note] * _has_many_solutions(features, knots)
    if knots.resolved_to:
        template = "below $lambda = {}$ the data run out of digits; the path ends as lstsq does"
        notes.append(Note(Phrase(template, knots.resolved_to)))
    if knots.uncertain_below:
        template = "below $lambda = {}$ rounding may have changed events or hidden the least norm"
        notes.append(Note(Phrase(template, knots.uncertain_below)))
    return Document(title, [events, *notes])


def _both_ends(features: Features, knots: Knots) -> Table:
    count = len(knots.lams)
    first = _events_between(features, knots, 0, FIRST_ROWS)
    last = _events_between(features, knots, count - LAST_ROWS - 1, count)
    gap = gap_row(len(_HEADER), f"{count - FIRST_ROWS - LAST_ROWS - 1} more breakpoints")
    return Table(_HEADER, [*map(event_row, first), gap, *map(event_row, last)])


def _events_between(features: Features, knots: Knots, start: int, stop: int) -> list[Event]:
    """Return the events of some breakpoints, which depend only on them and their neighbours."""
    low, high = max(start - 1, 0), min(stop + 1, len(knots.lams))
    starts = knots.starts[low : high + 1]
    span = slice(starts[0], starts[-1])
    entries = knots.variables[span], knots.coefs[span], knots.marks[span]
    part = Knots(knots.lams[low:high], starts - starts[0], *entries)
    lams = features.field.export_array(part.lams).tolist()
    wanted = lams[start - low : stop - low]
    return [event for event in find_events(part, features, lams) if event.lam in wanted]


def _has_many_solutions(features: Features, knots: Knots) -> bool:
    if features.options.method != "lasso":
        return False
    verdicts = verdicts_of(features, knots)
    return not all(map(verdicts.on_segment, range(-1, len(knots.lams) - 1)))
