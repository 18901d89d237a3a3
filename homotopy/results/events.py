"""What happens at a breakpoint, read off the zeros of the path."""

import math
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from homotopy.display.document import Cell, Document, Phrase, signed
from homotopy.display.shown import Shown
from homotopy.engine import OFF, Knots
from homotopy.problem.labels import Labels
from homotopy.problem.model import Features

Kind = Literal["tie", "leave", "join"]
KINDS: tuple[Kind, ...] = ("tie", "leave", "join")


@dataclass(frozen=True, slots=True, repr=False)
class Event(Shown):
    """Variables that tie, leave or join at one lambda, with their signs and names.

    A *tie* lists the variables that are on the boundary with a zero coefficient, if there are two
    or more. A *leave* lists those that reach zero as lambda falls, a *join* those that quit it.

    >>> from homotopy import compute_path
    >>> event = compute_path([[1, 0], [0, 1]], [3, -1]).events[1]
    >>> event.lam, event.kind, event.variables, event.signs, event.names
    (1.0, 'join', (1,), (-1,), ('x2',))
    """

    lam: Any
    kind: Kind
    variables: tuple[int, ...]
    signs: tuple[int, ...]
    names: tuple[str, ...] = field(default=(), compare=False)

    def _document(self) -> Document:
        return Document(
            Phrase("<{} at $lambda = {}$: {}>", self.kind, self.lam, signed_names(self))
        )


@dataclass(frozen=True, slots=True, repr=False)
class FalseEntry(Event):
    """A join of variables outside the true support. It is `early` unless all of that came before.

    >>> from homotopy import compute_path
    >>> [entry] = compute_path([[1, 0], [0, 1]], [3, -1]).false_entries([1])
    >>> entry.lam, entry.names, entry.early
    (3.0, ('x1',), True)
    """

    early: bool = False

    def _document(self) -> Document:
        kind = f"{'early' if self.early else 'late'} false entry"
        return Document(Phrase("<{} at $lambda = {}$: {}>", kind, self.lam, signed_names(self)))


def find_events(knots: Knots, features: Features, lams: list[Any]) -> tuple[Event, ...]:
    """Return the events in order. `lams` are the breakpoints as users see them."""
    used, signs = knots.signs()
    zeros = np.flatnonzero(knots.coefs == 0)
    zeros = zeros[knots.marks[zeros] != OFF]
    points, variables = np.searchsorted(knots.starts, zeros, "right") - 1, knots.variables[zeros]
    columns, last = np.searchsorted(used, variables), len(lams) - 1
    tied = (np.bincount(points)[points] > 1) & ((points < last) | (lams[-1] != 0))
    by_kind = np.array([
        np.sign(knots.marks[zeros]) * tied,
        signs[np.maximum(points - 1, 0), columns],
        signs[np.minimum(points + 1, last), columns],
    ])  # fmt: skip
    kinds, places = np.nonzero(by_kind)
    keys = points[places] * len(KINDS) + kinds
    order = np.lexsort((variables[places], keys))
    keys, listed = keys[order], tuple(variables[places][order].tolist())
    sides, names = tuple(by_kind[kinds, places][order].tolist()), features.labels.names_of(listed)
    firsts = np.flatnonzero(np.diff(keys, prepend=-1)).tolist()
    return tuple(
        Event(lams[key // 3], KINDS[key % 3], listed[a:b], sides[a:b], names[a:b])
        for key, a, b in zip(keys[firsts].tolist(), firsts, [*firsts[1:], len(keys)], strict=False)
    )


def first_joins(events: tuple[Event, ...], features: Features) -> dict[int, int]:
    """Return the place of each variable's first join among the events; unpenalised, -1."""
    joins = [(place, event) for place, event in enumerate(events) if event.kind == "join"]
    places = {j: place for place, event in reversed(joins) for j in event.variables}
    return places | dict.fromkeys(features.unpenalised.tolist(), -1)


def false_entries(
    events: tuple[Event, ...], firsts: dict[int, int], labels: Labels, support: Any
) -> list[FalseEntry]:
    true = set(labels.indices(support))
    last = max((firsts.get(j, math.inf) for j in true), default=-1)
    entries = []
    for place, event in enumerate(events):
        false = [
            pair for pair in zip(event.variables, event.signs, strict=True) if pair[0] not in true
        ]
        if event.kind == "join" and false:
            variables, signs = zip(*false, strict=True)
            names = labels.names_of(variables)
            entries.append(FalseEntry(event.lam, "join", variables, signs, names, place <= last))
    return entries


def signed_names(event: Event) -> Phrase:
    return signed(event.names or [*map(str, event.variables)], event.signs)


def event_row(event: Event) -> list[Cell]:
    return [event.lam, event.kind, signed_names(event)]
