"""The two figures of a path: its coefficients, and their certificate."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.display.text import elided, set_text
from homotopy.explain.blame import read_support
from homotopy.optimality.certificate import correlations
from homotopy.plots import canvas, parts
from homotopy.plots.canvas import INK, Axis, axes_or_new
from homotopy.plots.floats import (
    as_floats,
    axis_for,
    floats_from,
    lambda_span,
    resampled,
    rounded_into,
)
from homotopy.plots.parts import Band, Cast, Lines
from homotopy.problem.model import column_squares
from homotopy.problem.options import require_choice
from homotopy.uniqueness.reports import VERDICTS
from homotopy.uniqueness.solution_set import SolutionSet
from homotopy.uniqueness.verdicts import verdicts_of

_MOST_SAMPLES = 1500  # breakpoints at which a certificate is computed: more than there are pixels
_MOST_RANGES = 48  # lambdas at which ranges are computed, each by linear programs
_FIRST_NAMED = 3
_UNSEEN = 0.01  # of a figure's height: a movement about as large as a line is thick
_POINTS_PER_DECADE = 60


class Pictures:
    """The figures of one path, on one kind of axis, with the same variables in the same colours."""

    def __init__(
        self,
        path: Any,
        x: str | None,
        support: Any = None,
        signs: Any = None,
        *,
        raw: bool = False,
        mark: Any = None,
        label: Any = None,
    ) -> None:
        self._path, self._problem, self._knots = path, path._problem, path._knots
        self._features = features = self._problem.features
        self._floats = partial(floats_from, features.field)
        self._lams = as_floats(path.breakpoints)
        x = axis_for(self._lams) if x is None else x
        require_choice("x", x, ("lambda", "log", "l1"))
        self.axis = Axis(x, features.options.loss)
        self._marks = self._read_marks(mark)
        self._marked = np.concatenate([np.zeros(0), *self._marks.values()])
        self._top, self._end = lambda_span(np.union1d(self._lams, self._marked)[::-1], x)
        used, coefs = path._compact
        self._standardised = bool(features.options.standardize) and not raw
        units = np.ones(len(used))
        if self._standardised:
            units = np.sqrt(self._floats(column_squares(features, used)))
        coefs = self._floats(coefs) * units
        chosen = None if label is None else features.labels.indices(label)
        idle = np.setdiff1d(np.array(chosen or (), int), used)  # these are drawn along zero
        used, units = np.append(used, idle), np.append(units, np.ones(len(idle)))
        coefs = np.pad(coefs, [(0, 0), (0, len(idle))])
        given = support is not None or signs is not None
        true = read_support(features.labels, support, signs) if given else None
        order, self._cast = self._casting(used, coefs, true, chosen)
        self._variables, self._coefs = used[order], coefs[:, order]
        self._units = units[order]

    def _read_marks(self, mark: Any) -> dict[str, Array]:
        """Return the lambdas of each entry in the legend."""
        groups = mark if isinstance(mark, Mapping) else {} if mark is None else {"λ": mark}
        marks = {}
        for name, given in groups.items():
            lams = self._features.field.export_array(self._path._read_lams(given))
            if not np.isfinite(as_floats(lams)).all():
                raise ValueError(f"mark must hold finite lambdas, not {given!r}.")
            listed = elided([canvas.lambda_text(lam) for lam in lams])
            start = f"{canvas.escaped(str(name))}: " if groups is mark else ""
            marks[f"{start}λ = {listed}"] = as_floats(lams)
        return marks

    def _casting(self, used: Array, coefs: Array, true: Any, chosen: Any) -> tuple[Array, Cast]:
        """Put the variables in the order of their claims to a name."""
        joins = (j for event in self._path.events if event.kind == "join" for j in event.variables)
        first, sizes = list(islice(joins, _FIRST_NAMED)), abs(coefs).max(axis=0)
        sizes = np.round(sizes / (sizes.max(initial=0) or 1), 9)
        entries = []
        if true is not None:
            entries = self._path.false_entries(np.isin(np.arange(self._features.count), true))
        false = np.isin(used, [j for entry in entries for j in entry.variables])
        early = np.isin(used, [j for entry in entries if entry.early for j in entry.variables])
        leading = [*first[:1], *used[np.argsort(-sizes, kind="stable")[:1]]]
        claims: list[Array] = [np.isin(used, group or ()) for group in (chosen, leading, true)]
        claims += [early, np.isin(used, first), sizes]
        order = np.lexsort(-np.array(claims[::-1], float))
        variables, named = used[order].tolist(), None if chosen is None else len(chosen)
        places = (np.flatnonzero(kind[order]).tolist() for kind in (early, false & ~early))
        return order, Cast(variables, self._features.labels.names_of(variables), named, *places)

    def _coefs_at(self, lams: Array) -> Array:
        return resampled(lams, self._lams, self._coefs)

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

    def _settled(self) -> float:
        """Where to end the view, or a long path's last, unseen moves take half of a log axis."""
        if self.axis.kind != "log" or len(self._lams) <= parts.MOST_RULES:
            return self._end
        moving = abs(self._coefs - self._coefs[-1]).max(axis=1) > _UNSEEN * np.ptp(self._coefs)
        lam = self._lams[max(np.flatnonzero(moving), default=0) + 1]
        return float(max(np.min(self._marked, initial=lam) / 2, self._end))

    def draw_path(self, ax: Any, *, whole: bool = False) -> tuple[Any, Lines]:
        """Return the Axes, and the curves on it. They are `whole` even where the view is not."""
        lams, events, bands = self._grid(), self._path.events, self._bands()
        ax, lines = axes_or_new(ax), Lines(lams, self._x(lams), self._coefs_at(lams))
        ax.axhline(0, color=INK, lw=0.6, zorder=1)
        breakpoints = self._x(self._lams[self._lams >= self._end])
        if len(breakpoints) <= parts.MOST_RULES:
            parts.draw_rules(ax, breakpoints, colors="#e4e4e4", lw=0.7, zorder=0)
        drawn, colours = parts.draw_cast(ax, self._cast, lines)
        parts.draw_bands(ax, bands, colours)
        end = self._end if whole else self._settled()
        seen = [event for event in events if max(float(event.lam), self._end) >= end]
        places = {
            kind: [e.lam for e in seen if e.kind == kind] for kind in ("tie", "leave", "join")
        }
        parts.mark_events(ax, {kind: self._x(as_floats(own)) for kind, own in places.items()})
        ax.set_ylabel("standardised " * self._standardised + "coefficient")
        parts.draw_marks(ax, {label: self._x(lams) for label, lams in self._marks.items()})
        self._dress(ax, lines, end)
        parts.name_lines(drawn, self._cast.names)
        return ax, lines

    def _dress(self, ax: Any, lines: Lines, end: float) -> None:
        is_norm = self.axis.kind == "l1"
        self.axis.dress(ax, lines.x[0], lines.x.max() if is_norm else end)
        if self._features.field.exact:
            numbers, (used, coefs) = self._knots.lams, self._path._compact
            if is_norm:
                numbers = (abs(coefs) * self._features.penalties[used]).sum(
                    axis=1, initial=numbers[0] * 0
                )
            exported = self._features.field.export_array(numbers)
            parts.exact_ticks(ax, as_floats(exported), exported.tolist())
        canvas.legend_below(ax)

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
            lows, highs = (resampled(fine, given, side) for side in (lows, highs))
            given = fine
        return Band(self._x(given), lows, highs, joined)

    def draw_certificate(self, ax: Any) -> tuple[Any, Lines]:
        """Return the Axes, and the curves on it."""
        features, two_sided = self._features, self._features.system.two_sided.any()
        spare = np.setdiff1d(np.flatnonzero(features.penalised), self._variables)
        extra, others = (spare, spare[:0]) if features.count <= 12 else (spare[:0], spare)
        variables = np.append(self._variables, extra)
        lams, values, spans = [], [], []
        for lam, z in self._certificates():
            lams.append(lam)
            values.append(z[variables])
            spans.append((z[others].min(initial=np.inf), z[others].max(initial=-np.inf)))
        listed = variables.tolist()
        cast = self._cast._replace(variables=listed, names=features.labels.names_of(listed))
        ax = axes_or_new(ax)
        lines = Lines(np.array(lams), self._x(np.array(lams)), np.array(values))
        for bound in (1, -1) if two_sided else (1,):
            ax.axhline(bound, color=INK, lw=5, alpha=0.15, zorder=0)
        if len(others):
            label = f"range of the other {len(others)}"
            ax.fill_between(
                lines.x, *np.array(spans).T, color="#ececec", lw=1, zorder=0, label=label
            )
        drawn, _ = parts.draw_cast(ax, cast, lines)
        if ties := [
            (e.lam, sign) for e in self._path.events if e.kind == "tie" for sign in {*e.signs}
        ]:
            tied, sides = as_floats(ties).T
            ax.plot(self._x(tied), sides, "D", mfc="white", mec=INK, ms=6, zorder=5, label="tie")
        lowest = (
            -1.12
            if features.system.two_sided.all()
            else np.clip(lines.values.min(initial=0), -3, -1) - 0.12
        )
        ax.set(ylim=(lowest, 1.12), ylabel="certificate z")
        self._dress(ax, lines, self._end)
        # Most lines end on a bound, and only their starts are apart.
        parts.name_lines(drawn, cast.names, at_start=True)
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
            parts.append(VERDICTS[solution.is_unique])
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
