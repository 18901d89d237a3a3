"""The parts of a figure of a path: lines, names, ticks, ranges, events and marks."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.plots import canvas
from homotopy.plots.canvas import FALSE, GREY, INK
lazy from homotopy.plots.margins import Name, Ticks

MOST_RULES = 40
_MOST_MARKS = 400
_STYLES = ("-", (0, (4, 3)), (0, (1, 2)))


class Cast(NamedTuple):
    """The variables that a figure shows, the most important first."""

    variables: Sequence[int]
    names: Sequence[str]
    named: int | None = None  # how many have names, if not as many as there is room for
    early: Sequence[int] = ()  # places of the false entries that come before the truth is complete
    late: Sequence[int] = ()


class Lines(NamedTuple):
    lams: Array
    x: Array
    values: Array  # a column for each of the cast


class Band(NamedTuple):
    """The ranges of the cast's coefficients at some places, which are joined or stand alone."""

    x: Array
    lows: Array
    highs: Array
    joined: bool


def draw_rules(ax: Any, x: Array, **style: Any) -> None:
    ax.vlines(x, 0, 1, transform=ax.get_xaxis_transform(), **style)


def draw_cast(ax: Any, cast: Cast, lines: Lines) -> tuple[list[Any], list[str]]:
    """Return the lines to be named, and the colours of all. The rest are drawn behind them."""
    count = len(cast.names)
    named = min(count, canvas.room_for_names(ax)) if cast.named is None else cast.named
    colours = [canvas.colour_of(variable) for variable in cast.variables[:named]]
    colours += [GREY] * (count - named)
    drawn = []
    for place in range(named):
        values = lines.values[:, place]
        # Lines that coincide, as those of copies do, must show through each other.
        copies = sum(_coincide(values, lines.values[:, other]) for other in range(place))
        style = {"lw": 1.6, "ls": _STYLES[min(copies, 2)]}
        label = canvas.escaped(cast.names[place])
        drawn += ax.plot(lines.x, values, c=colours[place], label=label, gid="variable", **style)
    if named < count:
        rest = lines.values[:, named:]
        canvas.many_lines(ax, lines.x, rest, colors=GREY, lw=0.6, zorder=1)
        canvas.key(ax, f"{count - named} unnamed", c=GREY, lw=0.8)
        ax.autoscale_view()
    # A false entry is lit in red from behind, so that its line keeps its own colour.
    for places, when, alpha in (cast.early, "early", 0.45), (cast.late, "late", 0.12):
        if places:
            widths = [5.5 if place < named else 1.5 for place in places]
            lit = _off_zero(lines.values[:, places])
            canvas.many_lines(ax, lines.x, lit, colors=FALSE, lw=widths, alpha=alpha, zorder=0.8)
            canvas.key(ax, f"{when} false entry", c=FALSE, lw=5.5, alpha=alpha)
    return drawn, colours


def _off_zero(values: Array) -> Array:
    """Blank out the stretches on which a line rests at zero."""
    moved = np.pad(values != 0, [(1, 1), (0, 0)])
    return np.where(moved[:-2] | moved[1:-1] | moved[2:], values, np.nan)


def _coincide(one: Array, other: Array) -> bool:
    return bool(abs(one - other).max() <= 1e-6 * abs(one).max())


def draw_bands(ax: Any, bands: Sequence[Band], colours: Sequence[str]) -> None:
    """An unbounded range runs off the figure."""
    if not bands:
        return
    ends = np.concatenate([np.ravel([band.lows, band.highs]) for band in bands])
    ax.update_datalim(
        [(bands[0].x[0], end(ends[np.isfinite(ends)], initial=0)) for end in (np.min, np.max)]
    )
    ax.autoscale_view()
    limits = ax.set_ylim(ax.get_ylim())
    shown = False
    for band in bands:
        lows, highs = np.clip(band.lows, *limits), np.clip(band.highs, *limits)
        places = np.flatnonzero((highs > lows).any(axis=0)).tolist()
        shown |= bool(places)
        if band.joined:
            for place in places:
                style = {"color": colours[place], "alpha": 0.15, "lw": 0, "zorder": 0.5}
                ax.fill_between(band.x, lows[:, place], highs[:, place], **style)
        else:
            x, shades = np.repeat(band.x, len(places)), [colours[p] for p in places] * len(band.x)
            spans = lows[:, places].ravel(), highs[:, places].ravel()
            ax.vlines(x, *spans, colors=shades, alpha=0.3, lw=2.5, zorder=0.5)
    if shown:
        where = "" if bands[0].joined else ", at sampled λ"
        canvas.key(ax, f"range of all solutions{where}", c=INK, alpha=0.2, lw=7)


def mark_events(ax: Any, events: dict[str, Array]) -> None:
    total = sum(map(len, events.values()))
    if total > _MOST_MARKS:  # they would merge into a bar
        return
    size = 5 if total <= MOST_RULES else 2.5
    for kind, marker in (("join", "o"), ("leave", "x")):
        if len(x := events[kind]):
            style = {"mfc": "white", "mec": INK, "ms": size, "mew": size / 5, "zorder": 4}
            ax.plot(x, np.zeros(len(x)), marker, label=kind, clip_on=True, **style)
    if len(events["tie"]):
        draw_rules(ax, events["tie"], colors=INK, lw=0.8, linestyles=":", zorder=1, label="tie")


def draw_marks(ax: Any, marks: dict[str, Array]) -> None:
    for (label, x), dashes in zip(marks.items(), cycle(canvas.DASHES)):
        for i, place in enumerate(x):
            ax.axvline(place, color=INK, ls=dashes, lw=1.1, label=None if i else label)


def exact_ticks(ax: Any, places: Array, numbers: Sequence[Any]) -> None:
    """Put the ticks at some numbers, if all are exact and short. The two ends have first claim."""
    labels = {}
    for i in np.roll(range(len(numbers)), 1):
        if (text := canvas.exact_text(numbers[i])) is None:
            return
        labels[float(places[i])] = text
    Ticks(ax.xaxis, labels, ax.xaxis.get_major_locator())


def name_lines(lines: Sequence[Any], names: Sequence[str], *, at_start: bool = False) -> None:
    """Name lines in the margin at which they end, or start. Call it once the axis is dressed."""
    for line, name in zip(lines, names, strict=False):
        Name(line, canvas.shortened(name), at_start=at_start)
