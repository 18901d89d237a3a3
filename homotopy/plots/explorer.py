"""A slider for lambda, which moves along a path and its certificate together."""

from typing import Any

import numpy as np
lazy from matplotlib.widgets import Slider

from homotopy.plots import canvas
from homotopy.plots.parts import Lines
from homotopy.plots.pictures import Pictures


class Explorer:
    """A `figure` with a `slider` for lambda. Get one from `Path.explore`.

    `axes` holds the path's and the certificate's, and `lam` is where the slider stands. Dragging
    needs an interactive backend, such as a window, or `%matplotlib widget` in a notebook.

    >>> from homotopy import compute_path
    >>> explorer = compute_path([[1, 0], [0, 1]], [3, -1]).explore()
    >>> explorer.lam
    1.5
    """

    def __init__(self, pictures: Pictures) -> None:
        self.figure = canvas.pyplot().figure(figsize=(11, 5.4), layout="constrained")
        panels = self.figure.subplot_mosaic(
            "ab;ss", height_ratios=[16, 1], gridspec_kw={"wspace": 0.06}
        )
        left, coefs = pictures.draw_path(panels["a"], whole=True)
        right, certificate = pictures.draw_certificate(panels["b"])
        self.axes = (left, right)
        self._cursors = [_Cursor(left, coefs), _Cursor(right, certificate)]
        self._describe, self._is_log = pictures.describe, pictures.axis.kind == "log"
        self._range = coefs.lams[-1], coefs.lams[0]
        ends = np.log10(self._range) if self._is_log else self._range
        self.slider = Slider(panels["s"], "λ ", *ends, initcolor="none", color="lightgrey")
        self.slider.valtext.set_visible(False)
        panels["s"].invert_xaxis()
        self.slider.on_changed(self._follow)
        self.figure._homotopy_explorer = self  # a widget that nothing refers to stops responding
        self.move_to(np.clip(pictures.middle, *self._range))

    def move_to(self, lam: Any) -> None:
        """Set the slider to a lambda.

        >>> from homotopy import compute_path
        >>> explorer = compute_path([[1, 0], [0, 1]], [3, -1]).explore()
        >>> explorer.move_to(0.5)
        >>> explorer.figure.get_suptitle()
        'λ = 0.5    support {x1, x2}    E = {x1, x2}    unique'
        """
        low, high = self._range
        if not low <= float(lam) <= high:
            raise ValueError(f"lam must be on the slider, from {low:g} to {high:g}, not {lam}.")
        self.slider.set_val(np.log10(float(lam)) if self._is_log else float(lam))

    def _follow(self, value: float) -> None:
        self.lam = float(np.clip(10**value if self._is_log else value, *self._range))
        for cursor in self._cursors:
            cursor.move_to(self.lam)
        self.figure.suptitle(canvas.escaped(self._describe(self.lam)), fontsize=11)
        self.figure.canvas.draw_idle()

    def __repr__(self) -> str:
        return f"explorer at {self._describe(self.lam)}"


class _Cursor:
    """A vertical line, with a dot where it meets each curve."""

    def __init__(self, ax: Any, lines: Lines) -> None:
        self._lines = lines
        self._rule = ax.axvline(lines.x[0], color=canvas.INK, lw=1.2, zorder=6)
        [self._dots] = ax.plot([], [], "o", color=canvas.INK, ms=3.5, zorder=7)

    def move_to(self, lam: float) -> None:
        lams, x, values = (array[::-1] for array in self._lines)
        place, heights = np.interp(lam, lams, x), [np.interp(lam, lams, v) for v in values.T]
        self._rule.set_xdata([place, place])
        self._dots.set_data([place] * len(heights), heights)
