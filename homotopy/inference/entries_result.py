"""The result of `entry_tests`."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.display.document import Document, Phrase, counted, say, table
from homotopy.display.shown import Shown
from homotopy.inference.noise import Noise
from homotopy.inference.reading import read_share
from homotopy.inference.words import figure, p_text, percent, untested
from homotopy.plots.inference import mark_entries
from homotopy.problem.options import require_choice, titled
from homotopy.results.frames import require_pandas
from homotopy.results.path import Path

_FDR = 0.1


@dataclass(frozen=True, eq=False, repr=False)
class EntryTests(Shown):
    """A one-sided p-value for each of the `variables`, in their order of entry along `path`.

    `lams` and `steps` say when each enters. Copies share a step, and its test. Where a p-value is
    NaN, the entry in `reasons` says why. See `entry_tests`.

    >>> from homotopy import entry_tests
    >>> entry_tests([[1, 0], [0, 1]], [5, -1], sigma=1, fit_intercept=False)
    entry tests along least angle regression: 2 steps (sum loss, no intercept)
    step  variable  lambda  p-value   kept
    1     x1        5       1.81e-06  yes
    2     x2        1       0.317     no
    ...
    """

    path: Path
    variables: tuple[int, ...]
    names: tuple[str, ...]
    steps: Array
    lams: Array
    p_values: Array
    reasons: tuple[str, ...]
    _noise: Noise

    @property
    def sigma(self) -> float:
        """The noise's standard deviation, as given or estimated.

        >>> from homotopy import entry_tests
        >>> round(entry_tests([[1], [-1], [0]], [2, -4, 2]).sigma ** 2, 9)
        6.0
        """
        return self._noise.sigma

    def forward_stop(self, fdr: Any = _FDR) -> int:
        """Return how many of the first `variables` to keep, at this false discovery rate.

        ForwardStop keeps the most steps over which the mean of -log(1 - p) is at most `fdr`. A step
        without a test counts for 1, as noise does on average.

        >>> from homotopy import entry_tests
        >>> tests = entry_tests([[1, 0], [0, 1]], [5, -1], sigma=1, fit_intercept=False)
        >>> tests.names[: tests.forward_stop(0.05)]
        ('x1',)
        """
        p_values = self.p_values[np.unique(self.steps, return_index=True)[1]]
        with np.errstate(divide="ignore"):
            costs = np.where(np.isnan(p_values), 1, -np.log1p(-p_values))
        counts = np.arange(1, len(costs) + 1)
        last = counts[costs.cumsum() <= read_share(fdr, "fdr") * counts].max(initial=0)
        return int(np.count_nonzero(self.steps <= last))

    def _kept(self, fdr: Any) -> Array:
        return np.arange(len(self.variables)) < self.forward_stop(fdr)

    def to_frame(self, fdr: Any = _FDR) -> Any:
        """Return a row for each entry, which says too whether `forward_stop` keeps it.

        >>> from homotopy import entry_tests
        >>> list(entry_tests([[1], [-1], [0]], [2, -4, 2]).to_frame())
        ['step', 'lam', 'p_value', 'kept']
        """
        pandas = require_pandas()
        columns = {"step": self.steps, "lam": self.lams, "p_value": self.p_values}
        index = pandas.Index(self.names, name="variable")
        return pandas.DataFrame(columns | {"kept": self._kept(fdr)}, index)

    def plot(self, ax: Any = None, *, x: str | None = None, fdr: Any = _FDR) -> Any:
        """Draw the path against "lambda" or its "log", and mark the entries that stand out.

        >>> from homotopy import entry_tests
        >>> ax = entry_tests([[1, 0], [0, 1]], [5, -1], sigma=1, fit_intercept=False).plot()
        """
        if x is not None:
            require_choice("x", x, ("lambda", "log"))
        kept = self._kept(fdr)
        return mark_entries(self.path.plot(ax, x=x), self.lams, kept, percent(float(fdr)))

    def _document(self) -> Document:
        template, count = "entry tests along least angle regression: {}", self.steps.max(initial=0)
        title = titled(self.path._problem.features.options, template, counted(int(count), "step"))
        columns = self.steps.tolist(), self.names, self.lams, self.p_values, self._kept(_FDR)
        rows = [
            [step, name, figure(lam), p_text(p), "yes" if kept else "no"]
            for step, name, lam, p, kept in zip(*columns, strict=True)
        ]
        notes = say(
            "Each one-sided p-value asks whether a step adds to the variables before it. "
            "ForwardStop keeps {}, at a false discovery rate of {}. {}",
            counted(self.forward_stop(), "variable"),
            percent(_FDR),
            self._noise.assumption(),
        )
        header = "step", "variable", Phrase("$lambda$"), "p-value", "kept"
        return Document(title, [table(header, rows), *untested(self.names, self.reasons), notes])
