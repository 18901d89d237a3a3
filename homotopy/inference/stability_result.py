"""The result of `stability_selection`."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from homotopy.arithmetic.fields import FLOATS
from homotopy.arithmetic.kernels import Array
from homotopy.display.document import Document, Table, counted, say
from homotopy.display.shown import Shown
from homotopy.inference.words import figure
from homotopy.plots.canvas import Axis
from homotopy.plots.inference import draw_stability
from homotopy.problem.containers import read_table
from homotopy.problem.options import Options, titled
from homotopy.problem.penalties import read_nonnegative
from homotopy.results.frames import require_pandas

_THRESHOLD = 0.75
_FEWEST_ROWS = 10


@dataclass(frozen=True, eq=False, repr=False)
class StabilitySelection(Shown):
    """How often each variable was selected on a half of the rows. See `stability_selection`.

    >>> from homotopy import stability_selection
    >>> stability_selection([[0, 1], [1, 1], [2, 1], [3, 1]], [0, 1, 2, 3], max_active=1)
    stability selection on 50 pairs of halves, max_active = 1 (sum loss, with intercept)
    variable  probability  false selections
    x1        1            at most 1
    ...
    """

    names: tuple[str, ...]
    max_active: int
    pairs: int
    _variables: Array  # the penalised ones that join, for each half in turn
    _lams: Array  # at which they first do
    _free: Array
    _candidates: int  # penalised variables that could be selected
    _options: Options

    @cached_property
    def probabilities(self) -> Array:
        """For each variable, the share of halves on which it was ever nonzero; 1 if unpenalised.

        >>> from homotopy import stability_selection
        >>> stability_selection([[0], [1], [2], [3]], [0, 1, 2, 3], max_active=1).probabilities
        array([1.])
        """
        return FLOATS.export_array(self.curves(0))

    @cached_property
    def breakpoints(self) -> Array:
        """The lambdas just below which some curve steps up, in decreasing order.

        >>> from homotopy import stability_selection
        >>> result = stability_selection([[0], [1], [2], [3]], [0, 1, 2, 3], max_active=1)
        >>> result.breakpoints
        array([9., 4., 1.])
        """
        return FLOATS.export_array(np.unique(self._lams)[::-1])

    def curves(self, lam: Any) -> Array:
        """Return the shares of halves on which each variable has been nonzero, down to a lambda.

        For several lambdas there is a row for each. A path that has stopped adds no more.

        >>> from homotopy import stability_selection
        >>> result = stability_selection([[0], [1], [2], [3]], [0, 1, 2, 3], max_active=1)
        >>> result.curves([10, 0.5]).tolist()
        [[0.0], [1.0]]
        """
        given = read_table(lam, "lam").values
        lams = np.array(
            [read_nonnegative(FLOATS, value, "lam") for value in given.ravel().tolist()]
        )
        falling, places = np.unique(-lams, return_inverse=True)
        joins = np.zeros((len(falling) + 1, len(self.names)))  # between neighbouring lambdas
        np.add.at(joins, (falling.searchsorted(-self._lams, "right"), self._variables), 1)
        counts = joins.cumsum(axis=0, out=joins)[places]
        counts[:, self._free] = 2 * self.pairs
        return counts.reshape(*given.shape, len(self.names)) / (2 * self.pairs)

    def selected(self, threshold: Any = _THRESHOLD) -> tuple[int, ...]:
        """Return the variables whose probability is at least the threshold.

        >>> from homotopy import stability_selection
        >>> stability_selection([[0], [1], [2], [3]], [0, 1, 2, 3], max_active=1).selected(0.9)
        (0,)
        """
        return tuple(np.flatnonzero(self.probabilities >= _read_threshold(threshold, 0)).tolist())

    def bound(self, threshold: Any = _THRESHOLD) -> float:
        """Return a bound on the expected number of false selections, at a threshold above 1/2.

        It is q^2 / ((2 threshold - 1) p), if a half selects on average q of p penalised variables.
        It holds for the variables that a half is no likelier to select than a random choice is.

        >>> from homotopy import stability_selection
        >>> stability_selection([[0], [1], [2], [3]], [0, 1, 2, 3], max_active=1).bound(0.75)
        2.0
        """
        excess = 2 * _read_threshold(threshold, 0.5) - 1
        return self._mean_size**2 / (excess * max(self._candidates, 1))

    @property
    def _mean_size(self) -> float:
        return len(self._variables) / (2 * self.pairs)

    @cached_property
    def _ranked(self) -> Array:
        """The variables that were ever selected, the most stable first."""
        order = np.argsort(-self.probabilities, kind="stable")
        return order[: np.count_nonzero(self.probabilities)]

    def to_frame(self) -> Any:
        """Return each variable's probability, in the order of the columns.

        >>> from homotopy import stability_selection
        >>> stability_selection([[0], [1], [2], [3]], [0, 1, 2, 3], max_active=1).to_frame().shape
        (1, 1)
        """
        pandas = require_pandas()
        index = pandas.Index(self.names, name="variable")
        return pandas.DataFrame({"probability": self.probabilities}, index)

    def plot(self, ax: Any = None, *, threshold: Any = _THRESHOLD) -> Any:
        """Draw the curves, name those that reach the threshold, and return the matplotlib Axes.

        >>> from homotopy import stability_selection
        >>> ax = stability_selection([[0], [1], [2], [3]], [0, 1, 2, 3], max_active=1).plot()
        """
        names = [self.names[j] for j in self._ranked[: len(self.selected(threshold))]]
        steps = {
            j: np.full(2 * self.pairs, np.inf)
            if j in self._free
            else self._lams[self._variables == j]
            for j in self._ranked
        }
        axis = Axis("lambda", self._options.loss)
        return draw_stability(ax, axis, steps, 2 * self.pairs, names, float(threshold))

    def _document(self) -> Document:
        template = "stability selection on {} of halves, max_active = {}"
        title = titled(self._options, template, counted(self.pairs, "pair"), self.max_active)
        rows = []
        for j in self._ranked[: max(_FEWEST_ROWS, np.count_nonzero(self.probabilities > 0.5))]:
            share = self.probabilities[j]
            bound = f"at most {figure(self.bound(share), 2)}" if share > 0.5 else "-"
            rows.append([self.names[j], figure(share), "unpenalised" if j in self._free else bound])
        notes = say(
            "A half selects on average {} of {} penalised variables. The last column bounds the "
            "expected number of false selections, for a threshold fixed beforehand at that "
            "probability. It assumes independent rows, and that no noise variable is selected more "
            "often than the average variable.",
            figure(self._mean_size, 3),
            self._candidates,
        )
        return Document(
            title, [Table(("variable", "probability", "false selections"), rows), notes]
        )


def _read_threshold(threshold: Any, least: float) -> float:
    share = FLOATS.number(threshold, "threshold")
    if not least < share <= 1:
        raise ValueError(f"threshold must be above {least} and at most 1, but it is {threshold}.")
    return share
