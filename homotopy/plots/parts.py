"""The parts of a figure of a path: lines with their names, ranges and events."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.plots import canvas
from homotopy.plots.canvas import COLOURS, FALSE, GREY, INK, Axis, Label

MOST_RULES = 40
_MOST_MARKS = 400
_STYLES = ("-", (0, (4, 3)), (0, (1, 2)))


class Cast(NamedTuple):
    """The variables that a figure shows, the most important first."""

    names: Sequence[str]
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


def name_lines(
    ax: Any, axis: Axis, cast: Cast, lines: Lines, colours: Sequence[str], *, left: bool
) -> None:
    end = 0 if left else -1
    heights = np.clip(lines.values[end], *ax.get_ylim())
    ends = zip(cast.names[: _room(ax)], heights, colours, strict=False)
    axis.dress(ax, lines.x[0], lines.x.max() if axis.kind == "l1" else lines.x[-1])
    canvas.label_ends(ax, [Label(name, lines.x[end], y, c) for name, y, c in ends], left=left)
    canvas.legend_below(ax)


def _room(ax: Any) -> int:
    return min(len(COLOURS), canvas.room_for_labels(ax))


def draw_rules(ax: Any, x: Array, **style: Any) -> None:
    ax.vlines(x, 0, 1, transform=ax.get_xaxis_transform(), **style)


def draw_cast(ax: Any, cast: Cast, lines: Lines) -> list[str]:
    """Colour as many lines as there is room to name, and draw the rest behind them."""
    count = len(cast.names)
    named = min(count, _room(ax))
    colours = [*COLOURS[:named], *[GREY] * (count - named)]
    for place in cast.early:
        colours[place] = FALSE
    for place in cast.late:
        colours[place] = "#c9776f" if place < named else "#e8b9b4"
    for place in range(named):
        values, is_early = lines.values[:, place], place in cast.early
        # Lines that coincide, as those of copies do, must show through each other.
        copies = sum(_coincide(values, lines.values[:, other]) for other in range(place))
        style = {"lw": 2.4 if is_early else 1.0 if place in cast.late else 1.6, "gid": "variable"}
        label = canvas.escaped(cast.names[place])
        ax.plot(lines.x, values, c=colours[place], ls=_STYLES[min(copies, 2)], label=label, **style)
    if named < count:
        rest = lines.values[:, named:]
        canvas.many_lines(ax, lines.x, rest, colors=colours[named:], lw=0.6, zorder=1)
        ax.autoscale_view()
    _key(ax, GREY in colours, c=GREY, lw=0.8, label=f"{colours.count(GREY)} unnamed")
    _key(ax, bool(cast.early), c=FALSE, lw=2.4, label="early false entry")
    _key(ax, bool(cast.late), c="#c9776f", lw=1, label="late false entry")
    return colours


def _coincide(one: Array, other: Array) -> bool:
    return bool(abs(one - other).max() <= 1e-6 * abs(one).max())


def _key(ax: Any, needed: bool, **style: Any) -> None:
    if needed:
        ax.plot([], [], **style)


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
    for band in bands:
        lows, highs = np.clip(band.lows, *limits), np.clip(band.highs, *limits)
        places = np.flatnonzero((highs > lows).any(axis=0)).tolist()
        if band.joined:
            for place in places:
                style = {"color": colours[place], "alpha": 0.15, "lw": 0, "zorder": 0.5}
                ax.fill_between(band.x, lows[:, place], highs[:, place], **style)
        else:
            x, shades = np.repeat(band.x, len(places)), [colours[p] for p in places] * len(band.x)
            spans = lows[:, places].ravel(), highs[:, places].ravel()
            ax.vlines(x, *spans, colors=shades, alpha=0.3, lw=2.5, zorder=0.5)
    where = "" if bands[0].joined else ", at sampled λ"
    _key(ax, True, c=INK, alpha=0.2, lw=7, label=f"range of all solutions{where}")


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
