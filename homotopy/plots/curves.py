"""Functions of lambda that come with an uncertainty."""

from collections.abc import Sequence
from typing import Any

import numpy as np
lazy from matplotlib.ticker import NullLocator

from homotopy.arithmetic.kernels import Array
from homotopy.plots import canvas
from homotopy.plots.canvas import BLUE, INK, Axis
from homotopy.plots.floats import as_floats, floats_from, resampled
from homotopy.plots.parts import Cast, Lines, draw_cast, exact_ticks, name_lines
lazy from homotopy.plots.margins import Ticks


def draw_cross_validation(
    ax: Any,
    axis: Axis,
    path: Any,
    lams: Array,
    errors: Array,
    spreads: Array | None,
    choices: dict[str, tuple[float, float]],
) -> Any:
    """`choices` has each rule's lambda and error."""
    ax = canvas.axes_or_new(ax)
    ax.plot(lams, errors, color=BLUE)
    if spreads is not None and spreads.any():
        _band(ax, lams, errors - spreads, errors + spreads, "± one standard error")
    for (rule, (lam, error)), style, marker in zip(
        choices.items(), canvas.DASHES, "os", strict=False
    ):
        place = max(lam, lams[-1])  # a logarithmic axis stops short of 0
        pen = {"color": INK, "ls": style, "lw": 1}
        ax.axvline(place, **pen)
        ax.plot(
            place, error, marker=marker, ms=5, clip_on=False, label=f"{rule} = {lam:.3g}", **pen
        )
    ax.set_ylabel("held-out mean squared error")
    axis.dress(ax, lams[0], lams[-1])
    _sizes_along_top(ax, path, lams, [lam for lam, _ in choices.values()])
    canvas.legend_below(ax)
    return ax


def _sizes_along_top(ax: Any, path: Any, lams: Array, chosen: list[float]) -> None:
    """Give the sizes at the chosen lambdas, and then at ever closer ones while there is room."""
    steps = np.arange(len(lams))
    lowest_bits = steps & -steps
    at = np.append(chosen, lams[np.argsort(-lowest_bits, kind="stable")])
    nonzero = floats_from(path._problem.features.field, path._compact[1]) != 0
    sizes = np.count_nonzero(resampled(at, as_floats(path.breakpoints), nonzero), axis=1)
    labels: dict[float, str] = {}
    for place, size in zip(np.maximum(at, lams[-1]).tolist(), sizes, strict=True):
        labels.setdefault(place, str(size))
    top = ax.secondary_xaxis("top", functions=(np.asarray, np.asarray))
    top.set_xlabel("nonzero coefficients")
    Ticks(top.xaxis, labels, NullLocator(), gap=3)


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


def draw_lines(
    ax: Any, x: Array, coefs: Array, variables: Array, names: Sequence[str], bends: Array
) -> Any:
    """Draw a response path, and name the lines that end largest."""
    ax = canvas.axes_or_new(ax)
    order = np.argsort(-np.maximum(abs(coefs[0]), abs(coefs[-1])), kind="stable")
    cast = Cast(variables[order].tolist(), [names[j] for j in order])
    drawn, _ = draw_cast(ax, cast, Lines(x, x, coefs[:, order]))
    ax.set(xlim=(x[0], x[-1]), xlabel="t, for the response y + t · direction", ylabel="coefficient")
    finite = bends[np.isfinite(as_floats(bends))]
    exact_ticks(ax, as_floats(finite), finite.tolist())
    name_lines(drawn, cast.names)
    canvas.legend_below(ax)
    return ax


def _band(ax: Any, x: Array, lows: Array, highs: Array, label: str | None, **style: Any) -> None:
    ax.fill_between(x, lows, highs, alpha=0.18, lw=0, label=label, **{"color": BLUE, **style})
