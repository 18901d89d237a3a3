"""What all figures share: axes, colours, and labels that keep clear of each other."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.display.text import printable

# All are dark enough to be read as text on white, and none is near the red of a false entry.
COLOURS = (
    *("#0072b2", "#a87900", "#00875f", "#7b4fa3", "#222222", "#3a9bd0"),
    *("#b5568f", "#6b8e00", "#7a5230", "#1b3a8a", "#008b96", "#666666"),
)
BLUE, FALSE, GREY, INK = COLOURS[0], "#d62718", "#b4b4b4", "#333333"
FONT_SIZE = 9
_LONGEST_LABEL = 20
_LABEL_HEIGHT = 1.35 * FONT_SIZE


class Axis(NamedTuple):
    """The horizontal axis: "lambda", "log" or "l1", and the loss that gives lambda its scale."""

    kind: str
    loss: str

    def dress(self, ax: Any, start: float, end: float) -> None:
        """A path reads from left to right, as it is computed, so lambda falls along the axis."""
        if self.kind == "log":
            ax.set_xscale("log")
        if start != end:
            margin = 0 if self.kind == "log" else 0.01 * (end - start)
            ax.set_xlim(start - margin, end + margin)
        ax.set_xlabel("ℓ₁ norm in the penalty" if self.kind == "l1" else self.lambda_label)

    @property
    def lambda_label(self) -> str:
        return f"λ, falling ({self.loss} loss)"


class Label(NamedTuple):
    name: str
    x: float
    y: float
    colour: str


def pyplot() -> Any:
    try:
        import matplotlib.pyplot
    except ImportError as error:
        raise ImportError(
            "Plots need matplotlib. Install it with: pip install 'lasso-homotopy[plot]'"
        ) from error
    return matplotlib.pyplot


def axes_or_new(ax: Any) -> Any:
    if ax is None:
        return pyplot().subplots(layout="constrained")[1]
    if not hasattr(ax, "add_collection"):
        raise TypeError(f"ax must be one matplotlib Axes, or None for a new figure, not {ax!r}.")
    return ax


def escaped(name: str) -> str:
    """Keep matplotlib from reading mathematics into a name, or hiding it from a legend."""
    name = printable(name).replace("$", r"\$")
    return "\N{ZERO WIDTH SPACE}" + name if name.startswith("_") else name


def shortened(name: str) -> str:
    """Cut the middle out of a long name, since names often differ only at their ends."""
    half = _LONGEST_LABEL // 2
    return escaped(name if len(name) <= _LONGEST_LABEL else f"{name[: half - 1]}…{name[-half:]}")


def many_lines(ax: Any, x: Array, columns: Array, **style: Any) -> Any:
    """Draw a line for each column, as one artist."""
    from matplotlib.collections import LineCollection

    points = np.stack(np.broadcast_arrays(x, columns.T), axis=-1)
    return ax.add_collection(LineCollection(list(points), **style))


def legend_below(ax: Any) -> None:
    """Explain the marks, away from the data. Lines that have names beside them are left out."""
    handles = [h for h in ax.get_legend_handles_labels()[0] if h.get_gid() != "variable"]
    if not handles:
        return
    from matplotlib.transforms import offset_copy

    ax.legend(
        handles=handles,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=offset_copy(ax.transAxes, ax.figure, y=-32, units="points"),
        ncols=max(2, int(_size(ax)[0] // 100)),
        frameon=False,
        fontsize=FONT_SIZE,
        columnspacing=1.2,
    )


def _size(ax: Any) -> Array:
    return np.asarray(ax.bbox.size * 72 / ax.figure.dpi)


def room_for_labels(ax: Any) -> int:
    """Leave slack, since titles and a legend will take some of the height."""
    return max(int(0.75 * _size(ax)[1] / _LABEL_HEIGHT), 1)


def label_ends(ax: Any, labels: Sequence[Label], *, left: bool) -> None:
    """Name lines in a margin, each joined to its end."""
    labels, scale = sorted(labels, key=lambda label: label.y), ax.yaxis.get_transform()
    low, high, *heights = scale.transform(
        np.array([*ax.get_ylim(), *(label.y for label in labels)])
    )
    wanted = (np.array(heights) - low) / (high - low)
    for label, height in zip(labels, spread(wanted, 1 / room_for_labels(ax)), strict=True):
        leader = {"arrowstyle": "-", "color": label.colour, "lw": 0.5, "relpos": (int(left), 0.5)}
        ax.annotate(
            shortened(label.name),
            (label.x, label.y),
            (-0.04 if left else 1.04, height),
            ha="right" if left else "left",
            textcoords="axes fraction",
            va="center",
            color=label.colour,
            fontsize=FONT_SIZE,
            arrowprops={**leader, "shrinkA": 1, "shrinkB": 2, "patchA": None},
            annotation_clip=True,
        )


def spread(wanted: Array, gap: float) -> Array:
    """Return the heights in [0, 1], at least `gap` apart, nearest to some increasing ones."""
    from scipy.optimize import isotonic_regression

    if not len(wanted):
        return wanted
    steps = gap * np.arange(len(wanted))
    return np.asarray(np.clip(isotonic_regression(wanted - steps).x, 0, 1 - steps[-1]) + steps)
