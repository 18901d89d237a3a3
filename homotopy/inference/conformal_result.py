"""The result of `conformal_sets`."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from homotopy.arithmetic.fields import FLOATS
from homotopy.arithmetic.kernels import Array
from homotopy.display.document import Document, counted, say, table
from homotopy.display.shown import Shown
from homotopy.display.text import Figures, elided
from homotopy.inference.words import figure, interval_text, percent
from homotopy.plots.inference import draw_sets
from homotopy.problem.options import Options, titled
from homotopy.results.frames import require_pandas


@dataclass(frozen=True, eq=False, repr=False)
class ConformalSets(Shown):
    """Where each new response may lie. See `conformal_sets`.

    Each of `sets` has in rows its closed intervals (low, high), rising. `predictions` are those of
    the lasso on the old rows.

    >>> from homotopy import conformal_sets
    >>> conformal_sets([[0], [1], [2], [3], [4]], [0, 2, 1, 4, 3], [[2]], lam=1, level=0.8)
    80% conformal sets at lambda = 1: 1 row (sum loss, with intercept)
    row  prediction  set
    0    2           [...]
    ...
    """

    lam: float
    level: float
    predictions: Array
    sets: tuple[Array, ...]
    _index: Any  # the row labels of a DataFrame
    _options: Options

    @property
    def intervals(self) -> Array:
        """The shortest interval around each set, in rows.

        >>> from homotopy import conformal_sets
        >>> conformal_sets([[0], [1], [2]], [0, 2, 1], [[2]], lam=1).intervals
        array([[-inf,  inf]])
        """
        return FLOATS.export_array(np.array([[each[0, 0], each[-1, 1]] for each in self.sets]))

    def to_frame(self) -> Any:
        """Return for each row its prediction, its interval, and the number of pieces in its set.

        >>> from homotopy import conformal_sets
        >>> list(conformal_sets([[0], [1], [2]], [0, 2, 1], [[2]], lam=1).to_frame())
        ['prediction', 'low', 'high', 'pieces']
        """
        (lows, highs), pieces = self.intervals.T, [len(each) for each in self.sets]
        columns = {"prediction": self.predictions, "low": lows, "high": highs, "pieces": pieces}
        return require_pandas().DataFrame(columns, self._index)

    def plot(self, ax: Any = None) -> Any:
        """Draw the sets in the order of their predictions, and return the matplotlib Axes.

        >>> from homotopy import conformal_sets
        >>> ax = conformal_sets([[0], [1], [2]], [0, 2, 1], [[2]], lam=1).plot()
        """
        return draw_sets(ax, self.predictions, self.sets, percent(self.level))

    def _document(self) -> Document:
        template, rows = "{} conformal sets at $lambda = {}$: {}", range(len(self.sets))
        cells = percent(self.level), self.lam, counted(len(rows), "row")

        def row_of(i: int) -> list[str]:
            pieces = elided([interval_text(*piece) for piece in self.sets[i]])
            label = i if self._index is None else self._index[i]
            return [str(label), figure(self.predictions[i]), Figures(pieces)]

        notes = say(
            "Assumes that old and new rows are exchangeable, and that lambda was not chosen from "
            "y. The coverage is an average over new rows, and need not hold for each."
        )
        blocks = table(("row", "prediction", "set"), rows, row_of), notes
        return Document(titled(self._options, template, *cells), blocks)
