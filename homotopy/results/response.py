"""The solution at one lambda, for every response on a line."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from homotopy.arithmetic.kernels import Array, Number
from homotopy.display.document import Document, Phrase, counted, table
from homotopy.display.shown import Shown
from homotopy.display.text import number_text, set_text
from homotopy.engine import Knots, Task, first_route, interpolate, solve
from homotopy.optimality.moving import verify_line
from homotopy.optimality.verification import Verification
from homotopy.plots.curves import draw_lines
from homotopy.problem.containers import read_table
from homotopy.problem.model import Problem, Responses
from homotopy.problem.options import titled
from homotopy.results.events import Event, event_row, find_events, signed_names
from homotopy.results.frames import frame_by_lambda
from homotopy.results.path import path_of
from homotopy.results.segment import Affine
from homotopy.results.solution import Solution


@dataclass(frozen=True, slots=True, repr=False)
class ResponseEvent(Event):
    """An `Event` as t rises. Its place is `t`, which `lam` repeats for code that reads any event.

    >>> from homotopy import response_path
    >>> response_path([[1]], [0], [1], 1).events
    (<leave at t = -1: -x1>, <join at t = 1: +x1>)
    """

    @property
    def t(self) -> Any:
        """Where it happens.

        >>> from homotopy import response_path
        >>> response_path([[1]], [0], [1], 1).events[0].t
        -1.0
        """
        return self.lam

    def _document(self) -> Document:
        return Document(Phrase("<{} at $t = {}$: {}>", self.kind, self.t, signed_names(self)))


@dataclass(frozen=True, eq=False, repr=False)
class ResponseSegment(Shown):
    """The solution for `low < t < high`. The fields mean what they do for a `Segment`.

    >>> from homotopy import response_path
    >>> segment = response_path([[1]], [0], [1], 1).segments[-1]
    >>> segment, segment.coef(3)
    (Segment(1 < t < inf, support {x1}), array([2.]))
    """

    low: Any
    high: Any
    support: tuple[int, ...]
    signs: tuple[int, ...]
    support_names: tuple[str, ...]
    equicorrelation: tuple[int, ...]
    _line: ResponsePath
    _index: int

    @cached_property
    def coef(self) -> Affine:
        """The coefficients as a function of t.

        >>> from homotopy import response_path
        >>> response_path([[1]], [0], [1], 1).segments[-1].coef.slope
        array([1.])
        """
        line, ends = self._line, slice(self._index, self._index + 2)
        (low, high), (left, right) = line._places[ends], line._spread(line._coefs[ends])
        slope, export = (right - left) / (high - low), line._problem.features.field.export_array
        return Affine(export(left - slope * low), export(slope))

    def _document(self) -> Document:
        template = "Segment(${} < t < {}$, support {})"
        return Document(Phrase(template, self.low, self.high, set_text(self.support_names)))


@dataclass(frozen=True, eq=False, repr=False)
class ResponsePath(Shown):
    """The least-norm solution at one lambda for each y + t * direction. See `response_path`.

    >>> from homotopy import response_path
    >>> response_path([[1]], [0], [1], 1)
    response path at lambda = 1: 1 variable, t from -inf to inf (sum loss, no intercept)...
    """

    _problem: Problem  # at t = 0
    _task: Task  # at `_origin`
    _moves: Responses
    _origin: Number
    _knots: Knots  # as in `engine.Line`
    _between: tuple[Number | None, Number | None]  # None is an open end

    @property
    def lam(self) -> Any:
        """The penalty level.

        >>> from homotopy import response_path
        >>> response_path([[1]], [0], [1], 2).lam
        2.0
        """
        return self._problem.features.field.export(self._problem.features.goal.end)

    @property
    def names(self) -> tuple[str, ...]:
        """The names of all variables.

        >>> from homotopy import response_path
        >>> response_path([[1]], [0], [1], 2).names
        ('x1',)
        """
        return self._problem.features.labels.names

    @cached_property
    def breakpoints(self) -> Array:
        """The lowest t, each t at which the solution bends, and the highest, rising.

        >>> from homotopy import response_path
        >>> response_path([[1]], [0], [1], 1, between=(0, 5)).breakpoints
        array([0., 1., 5.])
        """
        places = self._places.copy()
        low, high = self._between
        places[0] = -math.inf if low is None else low
        places[-1] = math.inf if high is None else high
        return self._problem.features.field.export_array(places)

    @cached_property
    def events(self) -> tuple[ResponseEvent, ...]:
        """The ties, leaves and joins, as t rises.

        >>> from homotopy import response_path
        >>> response_path([[1]], [0], [1], 1, between=(0, 5)).events
        (<join at t = 1: +x1>,)
        """
        places = self.breakpoints.tolist()
        found = find_events(self._knots, self._problem.features, [*range(1, len(places) + 1)])
        return tuple(
            ResponseEvent(
                places[event.lam - 1], event.kind, event.variables, event.signs, event.names
            )
            for event in found
            if abs(places[event.lam - 1]) != math.inf
        )

    @cached_property
    def segments(self) -> tuple[ResponseSegment, ...]:
        """The stretches between breakpoints, as t rises.

        >>> from homotopy import response_path
        >>> [segment.support for segment in response_path([[1]], [0], [1], 1).segments]
        [(0,), (), (0,)]
        """
        knots, used, places = self._knots, self._used, self.breakpoints.tolist()
        sides = np.zeros(self._coefs.shape, np.int8)
        sides[knots.owners(), np.searchsorted(used, knots.variables)] = np.sign(knots.marks)
        middles, segments = self._coefs[:-1] + self._coefs[1:], []
        for i, nonzero in enumerate((self._coefs[:-1] != 0) | (self._coefs[1:] != 0)):
            support, signs = used[nonzero].tolist(), np.where(middles[i, nonzero] > 0, 1, -1)
            boundary = used[(sides[i] == sides[i + 1]) & (sides[i] != 0)]
            names = self._problem.features.labels.names_of(support)
            sets = tuple(support), tuple(signs.tolist()), names, tuple(boundary.tolist())
            segments.append(ResponseSegment(places[i], places[i + 1], *sets, self, i))
        return tuple(segments)

    @cached_property
    def _places(self) -> Array:
        return np.asarray(0 - self._knots.lams)

    @cached_property
    def _used(self) -> Array:
        return self._knots.used()

    @cached_property
    def _coefs(self) -> Array:
        """Of the variables used, in the user's units, with a row for each place."""
        return self._problem.features.compact_coefs(self._knots)[1]

    def _spread(self, rows: Array) -> Array:
        coefs = self._problem.features.field.zeros((len(rows), self._problem.features.count))
        coefs[:, self._used] = rows
        return coefs

    def _read(self, t: Any) -> Array:
        field, given = self._problem.features.field, read_table(t, "t").values
        if given.ndim > 1:
            raise ValueError(f"t must be a number or a vector, not of shape {given.shape}.")
        (low, high), places = self._between, []
        for value in given.ravel().tolist():
            if value in (-math.inf, math.inf):
                raise ValueError("t must be finite. The last segment's coef has the final slope.")
            places.append(place := field.number(value, "t"))
            if (low is not None and place < low) or (high is not None and place > high):
                ends = map(number_text, self.breakpoints[[0, -1]])
                raise ValueError("t = {} is outside this path, from {} to {}.".format(value, *ends))
        return np.array(places)

    def coef(self, t: Any) -> Array:
        """Return the coefficients at one t, or a row of them for each of several.

        >>> from homotopy import response_path
        >>> response_path([[1]], [0], [1], 1).coef([-4, 0.5])
        array([[-3.],
               [ 0.]])
        """
        wanted, places, coefs = self._read(t), self._places, self._coefs
        left = np.searchsorted(places[1:-1], wanted)
        low, high = places[left, None], places[left + 1, None]
        rows = self._spread(
            interpolate(high, coefs[left + 1], low, coefs[left], wanted[:, None]) + 0
        )
        return self._problem.features.field.export_array(rows if np.ndim(t) else rows[0])

    def at(self, t: Any) -> Solution:
        """Return the whole `Solution` at one t. That solves the problem there, so it costs a path.

        >>> from homotopy import response_path
        >>> response_path([[1]], [0], [1], 1).at(3).residual
        array([1.])
        """
        if np.ndim(t):
            raise TypeError("at takes a single number. For several, use coef.")
        [place], features = self._read(t), self._problem.features
        task = self._task.plus(place - self._origin, self._moves.task)
        route = first_route(features.system, features.goal)
        [result] = solve(route, task, features.goal)
        return path_of(self._problem_at(place), result, task, route)._solution(features.goal.end)

    def _problem_at(self, t: Number) -> Problem:
        problem, moves = self._problem, self._moves
        response = problem.response + moves.centred[0] * t
        offset = problem.offset + moves.offsets[0] * t
        return Problem(problem.features, response, offset)

    def verify(self) -> Verification:
        """Check the optimality conditions for every t, without the tracker. Its `lam` is a t.

        >>> from homotopy import response_path
        >>> response_path([[1]], [0], [1], 1).verify().ok
        True
        """
        move = self._moves.problem(self._problem.features, 0)
        unbounded = [end is None for end in self._between]
        return verify_line(self._problem, move, self._places, self._used, self._coefs, unbounded)

    def to_frame(self) -> Any:
        """Return the coefficients, with a row for each finite breakpoint.

        >>> from homotopy import response_path
        >>> response_path([[1]], [0], [1], 1, between=(0, 5)).to_frame()["x1"].tolist()
        [0.0, 0.0, 4.0]
        """
        finite = np.array([abs(place) != math.inf for place in self.breakpoints])
        coefs = self._problem.features.field.export_array(self._spread(self._coefs[finite]))
        return frame_by_lambda(self.breakpoints[finite], coefs, self.names).rename_axis("t")

    def plot(self, ax: Any = None) -> Any:
        """Draw the coefficients against t, and return the matplotlib Axes.

        >>> from homotopy import response_path
        >>> ax = response_path([[1]], [0], [1], 1).plot()
        """
        names = self._problem.features.labels.names_of(self._used.tolist())
        coefs, places = self._coefs.astype(float), self._places.astype(float)
        # An open end is drawn a little past its last bend.
        finite = [place for place in self.breakpoints.astype(float) if abs(place) != math.inf]
        margin = np.ptp(finite) / 4 if len(finite) > 1 else 0.0
        for end, (outer, inner) in zip(self._between, ((0, 1), (-1, -2)), strict=True):
            if end is None and margin:
                share = margin / abs(places[outer] - places[inner])
                places[outer] = places[inner] + share * (places[outer] - places[inner])
                coefs[outer] = coefs[inner] + share * (coefs[outer] - coefs[inner])
        return draw_lines(ax, places, coefs, self._used, names, self.breakpoints)

    def _document(self) -> Document:
        features, (low, high) = self._problem.features, self.breakpoints[[0, -1]]
        template = "response path at $lambda = {}$: {}, $t$ from {} to {}"
        title = titled(
            features.options, template, self.lam, counted(features.count, "variable"), low, high
        )
        header = Phrase("$t$"), "event", "variables"
        return Document(title, [table(header, self.events, event_row)])
