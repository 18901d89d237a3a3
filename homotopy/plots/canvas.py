"""What all figures share: axes, colours, text and the legend."""

import re
from typing import Any, NamedTuple

import numpy as np
lazy from matplotlib.collections import LineCollection
lazy from matplotlib.colors import to_hex, to_rgba_array
lazy from matplotlib.ticker import LogLocator, NullFormatter
lazy from matplotlib.transforms import offset_copy

from homotopy.arithmetic.kernels import Array
from homotopy.display.text import number_text, printable

# All are dark enough to be read as text on white, and none is near the red of a false entry.
COLOURS = (
    *("#0072b2", "#a87900", "#00875f", "#7b4fa3", "#222222", "#3a9bd0"),
    *("#b5568f", "#6b8e00", "#7a5230", "#1b3a8a", "#008b96", "#666666"),
)
_HUES = "#e87c00", "#a09800", "#20a040", "#00a0a8", "#2484f0", "#8058e8", "#e050b0"
_SHADES = 1.0, 0.82, 0.64
_GOLDEN = (5**0.5 - 1) / 2
BLUE, FALSE, GREY, INK = COLOURS[0], "#d62718", "#b4b4b4", "#333333"
DASHES = "--", ":", "-.", (0, (8, 2, 1, 2, 1, 2))
FONT_SIZE = 9
LINE_SPACING = 1.35
_MOST_NAMES = 12
_LONGEST_LABEL = 20
_LONGEST_TICK = 11


class Axis(NamedTuple):
    """The horizontal axis: "lambda", "log" or "l1", and the loss that gives lambda its scale."""

    kind: str
    loss: str

    def dress(self, ax: Any, start: float, end: float) -> None:
        """A path reads from left to right, as it is computed, so lambda falls along the axis."""
        if self.kind == "log":
            ax.set_xscale("log")
            if start < 100 * end:  # powers of ten would be too few, and 6 x 10^2 too wide
                ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
                ax.xaxis.set_major_formatter("{x:g}")
                ax.xaxis.set_minor_formatter(NullFormatter())
        if start != end:  # the margin keeps a mark at either end off the frame
            scale = ax.xaxis.get_transform()
            first, last = scale.transform(np.array([start, end]))
            margin = 0.01 * (last - first)
            ax.set_xlim(scale.inverted().transform(np.array([first - margin, last + margin])))
        ax.set_xlabel("ℓ₁ norm in the penalty" if self.kind == "l1" else self.lambda_label)

    @property
    def lambda_label(self) -> str:
        return f"λ, falling ({self.loss} loss)"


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


def colour_of(variable: int) -> str:
    """A colour depends on the column alone, so no choice of path or figure can change it."""
    if variable < len(COLOURS):
        return COLOURS[variable]
    # Steps of the golden ratio put neighbouring columns, which often enter together, far apart.
    hue, stops = variable * _GOLDEN % 1, np.linspace(0, 1, len(_HUES))
    shade = _SHADES[variable % len(_SHADES)]
    red, green, blue = (shade * np.interp(hue, stops, part) for part in to_rgba_array(_HUES).T[:3])
    return to_hex((red, green, blue))


def exact_text(number: Any) -> str | None:
    """Write an exact number as 7/3 or 2√5, unless it is too long for a tick."""
    if isinstance(number, float):
        return None
    text = re.sub(r"\*?sqrt\((\d+)\)", r"√\1", number_text(number)).replace(" ", "")
    return text if len(text) <= _LONGEST_TICK and "~" not in text else None


def lambda_text(lam: Any) -> str:
    return exact_text(lam) or f"{float(lam):.4g}"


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
    points = np.stack(np.broadcast_arrays(x, columns.T), axis=-1)
    return ax.add_collection(LineCollection(list(points), **style))


def key(ax: Any, label: str, **style: Any) -> None:
    """Add a legend entry for something drawn that cannot stand for itself."""
    ax.plot([], [], label=label, gid="key", **style)


def _shows(artist: Any) -> bool:
    """A marker needs a point to be seen, and a line or an outline two different ones."""
    if not hasattr(artist, "get_path") and not hasattr(artist, "get_segments"):
        return True
    paths = artist.get_paths() if hasattr(artist, "get_paths") else [artist.get_path()]
    needed = 1 if hasattr(artist, "get_marker") and artist.get_marker() != "None" else 2
    finite = (path.vertices[np.isfinite(path.vertices).all(axis=1)] for path in paths)
    return any(len(np.unique(points, axis=0)) >= needed for points in finite)


def legend_below(ax: Any) -> None:
    """Explain the marks, away from the data. Lines that have names beside them are left out."""
    entries = {
        label: handle
        for handle, label in zip(*ax.get_legend_handles_labels(), strict=True)
        if handle.get_gid() == "key" or (handle.get_gid() != "variable" and _shows(handle))
    }
    if not entries:
        return
    ax.legend(
        handles=list(entries.values()),
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=offset_copy(ax.transAxes, ax.figure, y=-32, units="points"),
        ncols=max(2, int(size_in_points(ax)[0] // 100)),
        frameon=False,
        fontsize=FONT_SIZE,
        columnspacing=1.2,
    )


def size_in_points(ax: Any) -> Array:
    return np.asarray(ax.bbox.size * 72 / ax.figure.dpi)


def room_for_names(ax: Any) -> int:
    """Leave slack, since titles and a legend will take some of the height."""
    return int(np.clip(0.75 * size_in_points(ax)[1] / (LINE_SPACING * FONT_SIZE), 1, _MOST_NAMES))
