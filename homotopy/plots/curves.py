"""Functions of lambda that come with an uncertainty."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.plots import canvas
from homotopy.plots.canvas import BLUE, INK, Axis


def draw_cross_validation(
    ax: Any,
    axis: Axis,
    lams: Array,
    errors: Array,
    spreads: Array | None,
    choices: dict[str, tuple[float, float]],
) -> Any:
    """`choices` has each rule's lambda and error."""
    ax = canvas.axes_or_new(ax)
    ax.plot(lams, errors, color=BLUE)
    if spreads is not None:
        _band(ax, lams, errors - spreads, errors + spreads, "± one standard error")
    for (rule, (lam, error)), style, marker in zip(
        choices.items(), ("--", ":"), "os", strict=False
    ):
        place = max(lam, lams[-1])  # a logarithmic axis stops short of 0
        pen = {"color": INK, "ls": style, "lw": 1}
        ax.axvline(place, **pen)
        ax.plot(
            place, error, marker=marker, ms=5, clip_on=False, label=f"{rule} = {lam:.3g}", **pen
        )
    ax.set_ylabel("held-out mean squared error")
    axis.dress(ax, lams[0], lams[-1])
    canvas.legend_below(ax)
    return ax


def draw_recovery(
    ax: Any, axis: Axis, lams: Array, heights: Array, band: Array, confidence: float, label: Any
) -> Any:
    """Each height holds from its lambda up to the next."""
    ax = canvas.axes_or_new(ax)
    earlier = [line for line in ax.lines if line.get_gid() == "recovery"]
    colour = canvas.COLOURS[len(earlier) % len(canvas.COLOURS)]
    name = None if label is None else canvas.escaped(str(label))
    ax.step(lams, heights, where="post", color=colour, label=name, gid="recovery")
    key = None if earlier else f"{100 * confidence:g}% interval at each λ"
    _band(ax, lams, band[:, 0], band[:, 1], key, color=colour, step="post")
    ax.set(ylim=(-0.03, 1.03), ylabel="probability of the true signs")
    curves = [line for line in ax.lines if line.get_gid() == "recovery"]
    top = max(line.get_xdata()[-1] for line in curves)
    for line in curves:  # each stays level above its last step
        line.set_xdata(np.append(line.get_xdata()[:-1], top))
    axis.dress(ax, top, min(line.get_xdata()[0] for line in curves))
    canvas.legend_below(ax)
    return ax


def draw_lines(ax: Any, x: Array, coefs: Array, names: Sequence[str], x_label: str) -> Any:
    """Draw a line for each column, and name those that end largest."""
    ax = canvas.axes_or_new(ax)
    order = np.argsort(-np.maximum(abs(coefs[0]), abs(coefs[-1])), kind="stable")
    named, labels = order[: min(len(canvas.COLOURS), canvas.room_for_labels(ax))], []
    canvas.many_lines(ax, x, coefs[:, order[len(named) :]], color=canvas.GREY, lw=0.6)
    for colour, j in zip(canvas.COLOURS, named, strict=False):
        ax.plot(x, coefs[:, j], color=colour, gid="variable")
        labels.append(canvas.Label(names[j], x[-1], coefs[-1, j], colour))
    ax.set(xlim=(x[0], x[-1]), xlabel=x_label, ylabel="coefficient")
    canvas.label_ends(ax, labels, left=False)
    return ax


def _band(ax: Any, x: Array, lows: Array, highs: Array, label: str | None, **style: Any) -> None:
    ax.fill_between(x, lows, highs, alpha=0.18, lw=0, label=label, **{"color": BLUE, **style})
