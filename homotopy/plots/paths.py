"""The coefficients along a path, and their certificate."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.plots import canvas
from homotopy.plots.canvas import COLOURS, FALSE, GREY, INK, Axis, Label

_MOST_RULES = 40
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


class Marks(NamedTuple):
    x: Array
    y: Array


class Band(NamedTuple):
    """The ranges of the cast's coefficients at some places, which are joined or stand alone."""

    x: Array
    lows: Array
    highs: Array
    joined: bool


class PathPicture(NamedTuple):
    axis: Axis
    cast: Cast
    lines: Lines
    breakpoints: Array
    events: dict[str, Array]
    bands: Sequence[Band]
    standardised: bool


class CertificatePicture(NamedTuple):
    axis: Axis
    cast: Cast
    lines: Lines
    others: Array  # the least and the greatest among the variables outside the cast, if any
    other_count: int
    ties: Marks
    two_sided: bool


def draw_path(ax: Any, picture: PathPicture) -> Any:
    ax, lines = canvas.axes_or_new(ax), picture.lines
    ax.axhline(0, color=INK, lw=0.6, zorder=1)
    if len(picture.breakpoints) <= _MOST_RULES:
        _rules(ax, picture.breakpoints, colors="#e4e4e4", lw=0.7, zorder=0)
    colours = _draw_lines(ax, picture.cast, lines)
    _draw_bands(ax, picture.bands, colours)
    _mark_events(ax, picture.events)
    ax.set_ylabel("standardised " * picture.standardised + "coefficient")
    _finish(ax, picture, colours, left=False)
    return ax


def draw_certificate(ax: Any, picture: CertificatePicture) -> Any:
    ax, lines = canvas.axes_or_new(ax), picture.lines
    for bound in (1, -1) if picture.two_sided else (1,):
        ax.axhline(bound, color=INK, lw=5, alpha=0.15, zorder=0)
    if picture.other_count:
        label = f"range of the other {picture.other_count}"
        ax.fill_between(lines.x, *picture.others.T, color="#ececec", lw=0, zorder=0, label=label)
    colours = _draw_lines(ax, picture.cast, lines)
    if len(picture.ties.x):
        ax.plot(*picture.ties, "D", mfc="white", mec=INK, ms=6, zorder=5, label="tie")
    lowest = -1.12 if picture.two_sided else np.clip(lines.values.min(initial=0), -3, -1) - 0.12
    ax.set(ylim=(lowest, 1.12), ylabel="certificate z")
    # Most lines end on a bound, and only their starts are apart, so the names go on the left.
    ax.yaxis.tick_right()
    ax.yaxis.set_label_position("right")
    _finish(ax, picture, colours, left=True)
    return ax


def _finish(
    ax: Any, picture: PathPicture | CertificatePicture, colours: Sequence[str], *, left: bool
) -> None:
    axis, lines, end = picture.axis, picture.lines, 0 if left else -1
    heights = np.clip(lines.values[end], *ax.get_ylim())
    ends = zip(picture.cast.names[: _room(ax)], heights, colours, strict=False)
    axis.dress(ax, lines.x[0], lines.x.max() if axis.kind == "l1" else lines.x[-1])
    canvas.label_ends(ax, [Label(name, lines.x[end], y, c) for name, y, c in ends], left=left)
    canvas.legend_below(ax)


def _room(ax: Any) -> int:
    return min(len(COLOURS), canvas.room_for_labels(ax))


def _rules(ax: Any, x: Array, **style: Any) -> None:
    ax.vlines(x, 0, 1, transform=ax.get_xaxis_transform(), **style)


def _draw_lines(ax: Any, cast: Cast, lines: Lines) -> list[str]:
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
        label = canvas.literal(cast.names[place])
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


def _draw_bands(ax: Any, bands: Sequence[Band], colours: Sequence[str]) -> None:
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


def _mark_events(ax: Any, events: dict[str, Array]) -> None:
    total = sum(map(len, events.values()))
    if total > _MOST_MARKS:  # they would merge into a bar
        return
    size = 5 if total <= _MOST_RULES else 2.5
    for kind, marker in (("join", "o"), ("leave", "x")):
        if len(x := events[kind]):
            style = {"mfc": "white", "mec": INK, "ms": size, "mew": size / 5, "zorder": 4}
            ax.plot(x, np.zeros(len(x)), marker, label=kind, clip_on=True, **style)
    if len(events["tie"]):
        _rules(ax, events["tie"], colors=INK, lw=0.8, linestyles=":", zorder=1, label="tie")
