"""Names and ticks that find their places each time they are drawn, so they follow any zoom.

This module needs matplotlib, so the others import it only when they draw.
"""

from typing import Any

import numpy as np
from matplotlib.text import Annotation
from matplotlib.ticker import Formatter, Locator
from scipy.optimize import isotonic_regression

from homotopy.arithmetic.kernels import Array
from homotopy.plots.canvas import FONT_SIZE, LINE_SPACING, size_in_points

_MARGIN = 12  # points between the frame and a name
_DIGIT_WIDTH = 0.65  # of the font size


class Name(Annotation):
    """A name in the margin, joined to the last of its line that is in view, or to the first."""

    def __init__(self, line: Any, text: str, *, at_start: bool) -> None:
        colour = line.get_color()
        leader = {"arrowstyle": "-", "color": colour, "lw": 0.5, "shrinkA": 1, "patchA": None}
        super().__init__(
            text,
            (0, 0),
            (0, 0),
            textcoords="axes fraction",
            arrowprops=leader,
            annotation_clip=False,
            color=colour,
            fontsize=FONT_SIZE,
            va="center",
            clip_on=False,
            parse_math=True,  # or an escaped dollar keeps its backslash
            usetex=False,
        )
        self._points = line.get_path().vertices[:: -1 if at_start else 1]
        self._is_left = False
        self._arranged_for: tuple[Any, ...] = ()
        self._rises = bool(self._points[-1, 0] >= self._points[0, 0])
        self.set_transform(
            line.axes.transAxes
        )  # in data units, a layout would skip it on a log axis
        line.axes.add_artist(self)
        line.axes.callbacks.connect("xlim_changed", self._choose_side)
        self._choose_side(line.axes)

    def _choose_side(self, ax: Any) -> None:
        """Stay at the same end if the axis is turned round, and trade places with the y axis."""
        if self._is_left != (self._rises == ax.xaxis_inverted()):
            self._is_left = not self._is_left
            side = "right" if self._is_left else "left"
            ax.yaxis.set_ticks_position(side)
            ax.yaxis.set_label_position(side)

    def _anchor(self, ax: Any) -> tuple[float, float]:
        """Where the line ends, or last crosses the side of the view."""
        x, y = self._points.T
        edge = np.clip(x[-1], *sorted(ax.get_xlim()))
        sides = np.sign(x - edge)
        last = max(np.flatnonzero(sides != sides[-1]), default=0) if sides[-1] else len(x) - 1
        around = last + np.argsort(x[last : last + 2])
        return edge, np.interp(edge, x[around], y[around])

    def update_positions(self, renderer: Any) -> None:
        ax: Any = self.axes
        view = (*ax.viewLim.bounds, *size_in_points(ax), ax.get_yscale(), len(ax.texts))
        if view != self._arranged_for:
            names = [n for n in ax.texts if isinstance(n, Name) and n._is_left == self._is_left]
            self._arrange(ax, names)
            for name in names:
                name._arranged_for = view
        super().update_positions(renderer)

    def _arrange(self, ax: Any, names: list[Name]) -> None:
        """Names that would not fit above each other are set in smaller type."""
        anchors, (width, height) = np.array([n._anchor(ax) for n in names]), size_in_points(ax)
        order = np.argsort(anchors[:, 1], kind="stable")[:: -1 if ax.yaxis_inverted() else 1]
        anchors[:, 1] = np.clip(anchors[:, 1], *sorted(ax.get_ylim()))
        wanted = (ax.transScale + ax.transLimits).transform(anchors)[:, 1]
        most = height / len(names) / LINE_SPACING
        sizes = [min(float(name.get_fontsize()), most) for name in names]
        left = self._is_left
        heights = spread(wanted[order], LINE_SPACING * max(sizes) / height)
        for place, y in zip(order, heights, strict=True):
            name: Any = names[place]
            x = -_MARGIN / width if left else 1 + _MARGIN / width
            name.set(position=(x, y), ha="right" if left else "left", fontsize=sizes[place])
            name.xy = tuple(anchors[place])
            name._arrow_relpos = (int(left), 0.5)  # the leader's `relpos`, which has no setter


def spread(wanted: Array, gap: float) -> Array:
    """Return the heights in [0, 1], at least `gap` apart, nearest to some increasing ones."""
    steps = gap * np.arange(len(wanted))
    return np.asarray(np.clip(isotonic_regression(wanted - steps).x, 0, 1 - steps[-1]) + steps)


class Ticks(Locator):
    """As many of some labelled places as have room, the first ones first.

    Labels stay `gap` digits apart. Where fewer than two are in view, `otherwise` takes over.
    """

    def __init__(
        self, axis: Any, labels: dict[float, str], otherwise: Locator, gap: int = 1
    ) -> None:
        self._labels, self._otherwise, self._gap = labels, otherwise, gap
        otherwise.set_axis(axis)
        axis.set_major_locator(self)
        axis.set_major_formatter(_TickLabels(labels))
        axis.set_ticks([], minor=True)

    def __call__(self) -> Any:
        axis: Any = self.axis
        low, high = sorted(axis.get_view_interval())
        places = np.array([place for place in self._labels if low <= place <= high])
        if len(places) < 2:
            return self._otherwise()
        ends, scaled = (axis.get_transform().transform(x) for x in (np.array([low, high]), places))
        points = scaled / np.ptp(ends) * size_in_points(axis.axes)[0]
        digit = _DIGIT_WIDTH * axis.majorTicks[0].label1.get_fontsize()
        reach = np.array([digit * (len(self._labels[place]) + self._gap) / 2 for place in places])
        kept: list[int] = []
        for i in range(len(places)):
            if (abs(points[kept] - points[i]) >= reach[kept] + reach[i]).all():
                kept.append(i)
        return np.sort(places[kept])

    def nonsingular(self, v0: float, v1: float) -> tuple[float, float]:
        return self._otherwise.nonsingular(v0, v1)


class _TickLabels(Formatter):
    def __init__(self, labels: dict[float, str]) -> None:
        self._labels = labels

    def __call__(self, x: float, pos: int | None = None) -> str:
        return self.fix_minus(self._labels.get(x, f"{x:.10g}"))
