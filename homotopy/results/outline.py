"""What a printed path shows, found without building all of its events."""

from typing import Any

from homotopy.display.document import FIRST_ROWS, LAST_ROWS, Document, Table
from homotopy.engine import Knots
from homotopy.problem.model import Features
from homotopy.results.documents import event_table, long_event_table, path_document
from homotopy.results.events import Event, find_events
from homotopy.uniqueness.verdicts import verdicts_of

_MOST_BREAKPOINTS = 24


def outline(path: Any) -> Document:
    features, knots = path._problem.features, path._knots
    long = len(knots.lams) > _MOST_BREAKPOINTS and not _has_symbol(path)
    events = _both_ends(features, knots) if long else event_table(path.events)
    end, many = features.field.export(knots.lams[-1]), _has_many_solutions(features, knots)
    return path_document(features.options, features.count, len(knots.lams), end, events, many)


def _has_symbol(path: Any) -> bool:
    """Then only the path's own events will do, since its signs may depend on the symbol."""
    return hasattr(path._problem.features.field, "symbol")


def _both_ends(features: Features, knots: Knots) -> Table:
    count = len(knots.lams)
    first = _events_between(features, knots, 0, FIRST_ROWS)
    last = _events_between(features, knots, count - LAST_ROWS - 1, count)
    return long_event_table(first, count - FIRST_ROWS - LAST_ROWS - 1, last)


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
