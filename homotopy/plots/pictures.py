"""The two figures of a path: its coefficients, and their certificate."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.display.text import set_text
from homotopy.explain.blame import read_support
from homotopy.optimality.certificate import correlations
from homotopy.plots import parts
from homotopy.plots.canvas import INK, Axis, axes_or_new
from homotopy.plots.floats import as_floats, floats_from, lambda_span, rounded_into
from homotopy.plots.parts import Band, Cast, Lines
from homotopy.problem.model import column_squares
from homotopy.problem.options import require_choice
from homotopy.uniqueness.solution_set import SolutionSet
from homotopy.uniqueness.verdicts import verdicts_of

_MOST_SAMPLES = 1500  # breakpoints at which a certificate is computed: more than there are pixels
_MOST_RANGES = 48  # lambdas at which ranges are computed, each by linear programs
_FIRST_NAMED = 3
_POINTS_PER_DECADE = 60


class Pictures:
    """The figures of one path, on one kind of axis, with the same variables in the same colours."""

    def __init__(
        self, path: Any, x: str, support: Any = None, signs: Any = None, raw: bool = False
    ) -> None:
        require_choice("x", x, ("lambda", "log", "l1"))
        self._path, self._problem, self._knots = path, path._problem, path._knots
        self._features = features = self._problem.features
        self._floats = partial(floats_from, features.field)
        self.axis = Axis(x, features.options.loss)
        self._lams = as_floats(path.breakpoints)
        self._top, self._end = lambda_span(self._lams, x)
        used, coefs = path._compact
        self._standardised = bool(features.options.standardize) and not raw
        units = np.ones(len(used))
        if self._standardised:
            units = np.sqrt(self._floats(column_squares(features, used)))
        coefs = self._floats(coefs) * units
        given = support is not None or signs is not None
        true = read_support(features.labels, support, signs) if given else None
        order, self._cast = self._casting(used, coefs, true)
        self._variables, self._coefs = used[order], coefs[:, order]
        self._units = units[order]

    def _casting(self, used: Array, coefs: Array, true: Any) -> tuple[Array, Cast]:
        """Rank the true variables first, then false entries or the first to join, then by size."""
        ranks = np.full(len(used), 4)
        joins = (j for event in self._path.events if event.kind == "join" for j in event.variables)
        ranks[np.searchsorted(used, list(islice(joins, _FIRST_NAMED)))] = 3
        if true is not None:
            ranks[np.isin(used, true)] = 0
            mask = np.isin(np.arange(self._features.count), true)
            for entry in reversed(self._path.false_entries(mask)):
                ranks[np.searchsorted(used, entry.variables)] = 1 if entry.early else 2
        sizes = abs(coefs).max(axis=0) * (ranks > 0)  # true variables keep their own order
        order = np.lexsort((-np.round(sizes / (sizes.max(initial=0) or 1), 9), ranks))
        early, late = (np.flatnonzero(ranks[order] == rank).tolist() for rank in (1, 2))
        return order, Cast(self._features.labels.names_of(used[order].tolist()), early, late)

    def _coefs_at(self, lams: Array) -> Array:
        return _resampled(lams, self._lams, self._coefs)

    def _x(self, lams: Array) -> Array:
        if self.axis.kind != "l1":
            return np.asarray(np.maximum(lams, self._end))
        weights = self._floats(self._features.penalties[self._variables]) / self._units
        return np.asarray(abs(self._coefs_at(lams)) @ weights)

    def _grid(self) -> Array:
        """The breakpoints, and on axes that bend straight lines, enough lambdas between them."""
        lams = [self._lams, np.array([self._top, self._end])]
        if self.axis.kind == "log":
            lams.append(np.geomspace(self._top, self._end, 400))
        if self.axis.kind == "l1":  # the norm bends where a coefficient passes through zero
            rows, places = np.nonzero(np.sign(self._coefs[:-1]) * np.sign(self._coefs[1:]) < 0)
            above, below = self._coefs[rows, places], self._coefs[rows + 1, places]
            lams.append(self._lams[rows] + np.diff(self._lams)[rows] * above / (above - below))
        grid = np.unique(np.concatenate(lams))[::-1]
        return np.asarray(grid[grid >= self._end])

    def draw_path(self, ax: Any) -> tuple[Any, Lines]:
        """Return the Axes, and the curves on it."""
        lams, events, bands = self._grid(), self._path.events, self._bands()
        ax, lines = axes_or_new(ax), Lines(lams, self._x(lams), self._coefs_at(lams))
        ax.axhline(0, color=INK, lw=0.6, zorder=1)
        breakpoints = self._x(self._lams[self._lams >= self._end])
        if len(breakpoints) <= parts.MOST_RULES:
            parts.draw_rules(ax, breakpoints, colors="#e4e4e4", lw=0.7, zorder=0)
        colours = parts.draw_cast(ax, self._cast, lines)
        parts.draw_bands(ax, bands, colours)
        places = {
            kind: [e.lam for e in events if e.kind == kind] for kind in ("tie", "leave", "join")
        }
        parts.mark_events(ax, {kind: self._x(as_floats(own)) for kind, own in places.items()})
        ax.set_ylabel("standardised " * self._standardised + "coefficient")
        parts.name_lines(ax, self.axis, self._cast, lines, colours, left=False)
        return ax, lines

    def _bands(self) -> list[Band]:
        """The solutions on one segment form a convex set, so chords never overstate a range."""
        if self._features.options.method != "lasso" or self._features.remains is not None:
            return []
        verdicts, count = verdicts_of(self._features, self._knots), len(self._lams) - 1
        loose = [i for i in range(count) if not verdicts.on_segment(i)]
        if len(loose) > _MOST_RANGES // 2:
            x = self._x(self._lams[loose])
            x = np.log(x) if self.axis.kind == "log" else x
            chosen = np.unique(
                abs(x - np.linspace(x[0], x[-1], _MOST_RANGES // 2)[:, None]).argmin(axis=1)
            )
            return [self._band([self._inside(loose[i], 1, 2) for i in chosen], joined=False)]
        steps = min(_MOST_RANGES // max(len(loose), 1) - 1, 12)
        bands = [self._band([self._inside(i, k, steps) for k in range(steps + 1)]) for i in loose]
        if not verdicts.on_segment(-1):
            first = self._band([self._knots.lams[0]] * 2)
            bands.append(first._replace(x=self._x(np.array([self._top, self._lams[0]]))))
        return bands

    def _inside(self, segment: int, step: int, steps: int) -> Any:
        high, low = self._knots.lams[segment : segment + 2]
        return low if step == steps else high - (high - low) * step / steps

    def _band(self, lams: list[Any], *, joined: bool = True) -> Band:
        ends = []
        for lam in lams:
            ranges, unbounded = SolutionSet(self._problem, self._knots, self._knots.at(lam)).ranges
            own = self._floats(ranges[self._variables]) * self._units[:, None]
            ends.append(np.where(unbounded[self._variables, None], [-np.inf, np.inf], own))
        given = self._floats(np.array(lams, self._knots.lams.dtype))
        lows, highs = np.moveaxis(np.array(ends), -1, 0)
        if joined and self.axis.kind == "log" and given[0] > given[-1]:
            fine = np.geomspace(given[0], max(given[-1], self._end), 40)
            lows, highs = (_resampled(fine, given, side) for side in (lows, highs))
            given = fine
        return Band(self._x(given), lows, highs, joined)

    def draw_certificate(self, ax: Any) -> tuple[Any, Lines]:
        """Return the Axes, and the curves on it."""
        features, two_sided = self._features, self._features.system.two_sided
        spare = np.setdiff1d(np.flatnonzero(features.penalised), self._variables)
        extra, others = (spare, spare[:0]) if features.count <= 12 else (spare[:0], spare)
        variables = np.append(self._variables, extra)
        lams, values, spans = [], [], []
        for lam, z in self._certificates():
            lams.append(lam)
            values.append(z[variables])
            spans.append((z[others].min(initial=np.inf), z[others].max(initial=-np.inf)))
        cast = self._cast._replace(names=features.labels.names_of(variables.tolist()))
        ax = axes_or_new(ax)
        lines = Lines(np.array(lams), self._x(np.array(lams)), np.array(values))
        for bound in (1, -1) if two_sided else (1,):
            ax.axhline(bound, color=INK, lw=5, alpha=0.15, zorder=0)
        if len(others):
            label = f"range of the other {len(others)}"
            ax.fill_between(
                lines.x, *np.array(spans).T, color="#ececec", lw=0, zorder=0, label=label
            )
        colours = parts.draw_cast(ax, cast, lines)
        if ties := [
            (e.lam, sign) for e in self._path.events if e.kind == "tie" for sign in {*e.signs}
        ]:
            tied, sides = as_floats(ties).T
            ax.plot(self._x(tied), sides, "D", mfc="white", mec=INK, ms=6, zorder=5, label="tie")
        lowest = -1.12 if two_sided else np.clip(lines.values.min(initial=0), -3, -1) - 0.12
        ax.set(ylim=(lowest, 1.12), ylabel="certificate z")
        # Most lines end on a bound, and only their starts are apart, so the names go on the left.
        ax.yaxis.tick_right()
        ax.yaxis.set_label_position("right")
        parts.name_lines(ax, self.axis, cast, lines, colours, left=True)
        return ax, lines

    def _certificates(self) -> Iterator[tuple[float, Array]]:
        """Lambda z is straight between breakpoints, so z is a hyperbola there."""
        count = len(self._lams)
        sampled = np.unique(
            np.linspace(0, count - 1, min(count, _MOST_SAMPLES)).round().astype(int)
        )
        high, top, last = self._top, None, -1
        for index in sampled.tolist():
            low = float(self._lams[index])
            bottom = self._floats(correlations(self._problem, self._knots.point(index)))
            top = bottom if top is None else top
            stop = max(low, self._end) or high * 1e-4
            points = 2 + int(min(np.log10(high / stop), 4) * _POINTS_PER_DECADE) * (
                index == last + 1
            )
            for lam in np.geomspace(high, stop, points)[min(index, 1) :]:
                share = (lam - low) / (high - low) if high > low else 0
                yield lam, (bottom + share * (top - bottom)) / lam
            high, top, last = low, bottom, index

    def describe(self, lam: float) -> str:
        """Return one line about the solution at a lambda on the slider."""
        field, end = self._features.field, self._knots.lams[-1]
        solution = self._path._solution(max(rounded_into(field, lam), end))
        parts = [
            f"λ = {lam:.4g}",
            f"support {_briefly(solution.support_names)}",
            f"E = {_briefly(solution.equicorrelation_names)}",
        ]
        if self._features.options.method == "lasso":
            parts.append("unique" if solution.is_unique else "one of many")
        return "    ".join(parts)

    @property
    def middle(self) -> float:
        """A lambda at the middle of the axis."""
        if self.axis.kind == "log":
            return float(np.sqrt(self._top) * np.sqrt(self._end))
        return float(self._lams[0] + self._end) / 2


def _briefly(names: tuple[str, ...]) -> str:
    text = set_text(names)
    return text if len(text) <= 44 else f"{{{len(names)} variables}}"


def _resampled(lams: Array, given: Array, columns: Array) -> Array:
    rows = [np.interp(lams, given[::-1], column[::-1]) for column in columns.T]
    return np.array(rows).reshape(len(rows), len(lams)).T
