"""Intervals, entries that stand out from noise, prediction sets and stability curves."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.plots import canvas
from homotopy.plots.canvas import BLUE, GREY, INK, Axis
from homotopy.plots.parts import name_lines

_WIDEST = 3  # times the span of the naive intervals, so that one long interval hides no other
_ROW_INCHES = 0.25


def draw_intervals(
    ax: Any, names: Sequence[str], estimates: Array, intervals: Array, naive: Array, level: str
) -> Any:
    """An interval that runs off the figure ends in an arrow."""
    is_new, ax, rows = ax is None, canvas.axes_or_new(ax), np.arange(len(names))
    if is_new:
        ax.figure.set_figheight(min(max(2.8, 1.4 + _ROW_INCHES * len(names)), 60))
    low, high = _span(np.append(naive, 0))
    reach = (high - low) * (_WIDEST - 1) / 2
    shown = np.clip(intervals, low - reach, high + reach)
    ax.axvline(0, color=INK, lw=0.6)
    ax.hlines(rows - 0.14, *shown.T, color=BLUE, lw=2, label=f"{level} selective")
    ax.hlines(rows + 0.14, *naive.T, color=GREY, lw=2, label=f"{level} naive")
    ax.plot(estimates, rows - 0.14, "o", color=BLUE, ms=4, label="estimate")
    for ends, cut, marker in zip(shown.T, (abs(shown - intervals) > 0).T, "<>", strict=True):
        ax.plot(ends[cut], rows[cut] - 0.14, marker, color=BLUE, ms=6)
    untested = np.isnan(intervals[:, 0])
    labels = [
        canvas.shortened(name) + " (no test)" * bool(untested[j]) for j, name in enumerate(names)
    ]
    ax.set_yticks(rows, labels, fontsize=canvas.FONT_SIZE)
    ax.set(ylim=(max(len(names), 1) - 0.4, -0.6), xlabel="coefficient")
    canvas.legend_below(ax)
    return ax


def mark_entries(ax: Any, lams: Array, kept: Array, fdr: str) -> Any:
    """Ring the joins that are kept, and shade the path from the first that is not."""
    label = f"kept at FDR {fdr}"
    ring = {"mec": INK, "mfc": "none", "ms": 10, "mew": 1.5, "zorder": 5}
    ax.plot(lams[kept], np.zeros(kept.sum()), "o", label=label, **ring)
    limits = ax.get_xlim()
    if (lams[~kept] > limits[1]).any():
        style = {"color": GREY, "alpha": 0.25, "lw": 0, "zorder": 0}
        ax.axvspan(lams[~kept][0], limits[1], label="could be noise", **style)
        ax.set_xlim(limits)
    canvas.legend_below(ax)
    return ax


def draw_sets(ax: Any, predictions: Array, sets: Sequence[Array], level: str) -> Any:
    """An unbounded set runs off the figure."""
    ax, ranks = canvas.axes_or_new(ax), np.argsort(np.argsort(predictions)) + 1
    pieces = np.vstack(sets)
    low, high = _span(np.append(pieces, predictions))
    margin = 0.08 * (high - low) or 1
    limits = ax.set_ylim(low - margin, high + margin)
    places = np.repeat(ranks, [len(each) for each in sets])
    ax.vlines(places, *np.clip(pieces, *limits).T, color=BLUE, alpha=0.6, label=f"{level} set")
    ax.plot(ranks, predictions, "o", color=INK, ms=3, label="prediction")
    ax.locator_params("x", integer=True, min_n_ticks=1)
    ax.set(xlabel="new rows, in the order of their predictions", ylabel="response")
    canvas.legend_below(ax)
    return ax


def draw_stability(
    ax: Any,
    axis: Axis,
    steps: dict[int, Array],
    halves: int,
    names: Sequence[str],
    threshold: float,
) -> Any:
    """`steps` has for each variable the lambdas at which it joins. The first few have names."""
    ax, lines = canvas.axes_or_new(ax), []
    low, high = _span(np.concatenate([*steps.values(), np.ones(0)]), 1)
    low, high = low / 1.1, high * 1.1
    named = min(len(names), canvas.room_for_names(ax))
    for place, (variable, lams) in enumerate(steps.items()):
        x = np.concatenate([[high], np.sort(np.minimum(lams, high))[::-1], [low]])
        shares = np.minimum(np.arange(len(x)), len(lams)) / halves
        colour = (
            canvas.colour_of(variable) if place < named else INK if place < len(names) else GREY
        )
        width, layer = (1.6, 3) if place < named else (0.6, 2)
        lines += ax.step(
            x, shares, where="post", color=colour, lw=width, zorder=layer, gid="variable"
        )
    ax.axhline(threshold, color=INK, ls="--", lw=0.8, label=f"threshold {threshold:g}")
    ax.set(ylim=(-0.03, 1.03), ylabel="share of halves that have selected it")
    axis.dress(ax, high, low)
    name_lines(lines[:named], names)
    canvas.legend_below(ax)
    return ax


def _span(values: Array, otherwise: float = 0) -> tuple[float, float]:
    finite = values[np.isfinite(values)]
    return (finite.min(), finite.max()) if len(finite) else (otherwise, otherwise)
