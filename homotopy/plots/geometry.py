"""Two coefficients: the contours of the loss meet the l1 ball in the solution set."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.plots import canvas
from homotopy.plots.canvas import BLUE, GREY, INK
from homotopy.plots.floats import as_floats, floats_from
from homotopy.uniqueness.solution_set import user_coefs

_ORANGE = "#d55e00"
_GRID = 301


class Plane(NamedTuple):
    """The loss is 1/2 b'(hessian)b - (pull)'b, up to a constant."""

    names: Sequence[str]
    title: str
    hessian: Array
    pull: Array
    weights: Array  # of the l1 norm; inf for a variable that is held at 0
    positive: Array
    coef: Array
    ends: Array  # of the solution set, in rows; for a whole line, two of its points
    endless: bool
    trail: Array  # the path's coefficients


def _plane_of(solution: Any) -> Plane:
    problem, knots = solution._problem, solution._knots
    features, both = problem.features, np.arange(2)
    if features.count != 2:
        raise ValueError(
            f"This figure is the plane of two coefficients, but there are {features.count}. "
            "Use path.plot() or path.plot_certificate()."
        )

    floats = partial(floats_from, features.field)
    coef, weights = as_floats(solution.coef), floats(features.penalties)
    ends, endless = coef[None], False
    if solution._is_one_of_many():
        endless = bool(np.isinf(as_floats(solution.coef_ranges())).any())
        ends = as_floats([coef, solution.witness] if endless else solution.vertices())
    return Plane(
        names=solution.names,
        title=f"λ = {canvas.lambda_text(solution.lam)} ({features.options.loss} loss)",
        hessian=floats(features.hessian(both, both)),
        pull=floats(problem.gradients(both, features.field.zeros(2))),
        weights=np.where(features.system.eligible | (weights == 0), weights, np.inf),
        positive=~features.system.two_sided,
        coef=coef,
        ends=ends,
        endless=endless,
        trail=floats([user_coefs(problem, knots.point(i)) for i in range(len(knots.lams))]),
    )


def draw_plane(ax: Any, solution: Any) -> Any:
    plane = _plane_of(solution)
    ax = canvas.axes_or_new(ax)
    window = _window(plane)
    for rule in (ax.axhline, ax.axvline):
        rule(0, color=GREY, lw=0.6, zorder=0)
    _draw_contours(ax, plane, window)
    ball = _ball(plane, 4 * abs(window).max())
    ax.fill(*ball.T, fc=BLUE + "30", ec=BLUE, lw=1.2, label="ℓ₁ ball")
    ax.plot(*plane.trail.T, ":", color=INK, lw=1.2, label="path")
    many = plane.endless or len(plane.ends) > 1
    if many:
        draw = ax.axline if plane.endless else ax.plot
        points = map(tuple, plane.ends[:2]) if plane.endless else plane.ends.T
        draw(*points, color=_ORANGE, lw=4, solid_capstyle="round", label="all solutions")
    label = "least-norm solution" if many else "solution"
    ax.plot(*plane.coef, "o", color=_ORANGE, mec="white", ms=9, zorder=5, label=label)
    ax.set(xlim=window[0], ylim=window[1], box_aspect=1, title=plane.title)
    ax.set_xlabel(f"coefficient of {canvas.shortened(plane.names[0])}")
    ax.set_ylabel(f"coefficient of {canvas.shortened(plane.names[1])}")
    canvas.legend_below(ax)
    return ax


def _radii(plane: Plane) -> Array:
    """How far the ball through the solution reaches along each axis."""
    counted = np.isfinite(plane.weights) & (plane.weights > 0)
    norm = plane.weights[counted] @ abs(plane.coef[counted])
    return np.where(plane.weights == 0, np.inf, norm / np.where(counted, plane.weights, np.inf))


def _window(plane: Plane) -> Array:
    """Return each axis's limits. They have one length, unless the two scales are far apart."""
    radii = np.nan_to_num(_radii(plane), posinf=0)
    points = np.vstack([plane.trail, plane.ends, radii, -radii])
    lows, highs = points.min(axis=0), points.max(axis=0)
    sizes = highs - lows
    if sizes.min() == 0 or sizes.max() < 10 * sizes.min():
        sizes[:] = sizes.max() or 1
    return np.asarray(((lows + highs) / 2)[:, None] + 0.65 * np.outer(sizes, [-1, 1]))


def _ball(plane: Plane, far: float) -> Array:
    radii = np.minimum(_radii(plane), far)
    free = plane.weights == 0
    corners = (
        [(1, 1), (-1, 1), (-1, -1), (1, -1)] if free.any() else [(1, 0), (0, 1), (-1, 0), (0, -1)]
    )
    return np.asarray(np.maximum(corners * radii, np.where(plane.positive & ~free, 0, -far)))


def _draw_contours(ax: Any, plane: Plane, window: Array) -> None:
    """Heights are taken from the solution's, so the contour through it is that of 0."""
    grid = np.stack(np.meshgrid(*np.linspace(window[:, 0], window[:, 1], _GRID).T), axis=-1)
    steps, slope = grid - plane.coef, plane.hessian @ plane.coef - plane.pull
    rises = steps @ slope + ((steps @ plane.hessian) * steps).sum(axis=-1) / 2
    lowest, span = rises.min(), np.ptp(rises)
    if span == 0:
        return
    # Roots of the heights give evenly spaced rings, one of which passes through the solution.
    roots, own = np.sqrt((rises - lowest) / span), np.sqrt(max(-lowest, 0) / span)
    gap = own / np.ceil(own * 10) if own > 0.03 else 0.1
    axes = grid[..., 0], grid[..., 1]
    ax.contour(*axes, roots, np.arange(gap, 1, gap), colors="#cccccc", linewidths=0.7, zorder=0)
    canvas.key(ax, "loss contours", color="#cccccc", lw=1)
    if own > 0.003:
        ax.contour(*axes, roots, [own], colors=INK, linewidths=1.2)
        canvas.key(ax, "contour of the solution", color=INK, lw=1.2)
