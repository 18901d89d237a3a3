"""The result of `selective_inference`."""

from dataclasses import dataclass
from typing import Any

from homotopy.arithmetic.kernels import Array
from homotopy.display.document import Block, Document, Table, counted, say
from homotopy.display.shown import Shown
from homotopy.inference.noise import Noise
from homotopy.inference.words import figure, interval_text, p_text, percent, untested
from homotopy.plots.inference import draw_intervals
from homotopy.problem.options import Options, titled
from homotopy.results.frames import require_pandas

_FIXED = ", and valid only if lambda was not chosen from y."
_GUARANTEES = {
    "support": "Conditional on the selected variables" + _FIXED,
    "signs": "Conditional on the selected variables and their signs" + _FIXED,
    "cv": "Lambda and the variables were chosen by cross-validation on y plus noise. The estimates "
    "come from y less that noise, which is independent of the choice.",
}


@dataclass(frozen=True, eq=False, repr=False)
class SelectiveInference(Shown):
    """Tests and intervals for the selected `variables`. See `selective_inference`.

    `estimates` and `std_errors` are those of least squares, and `p_values` are two-sided.
    `intervals` has a row (low, high) for each variable, as has `naive_intervals`, which ignores the
    selection. Each of `regions` has in rows the intervals of estimates that give this selection.
    Where a variable has NaN, its entry in `reasons` says why.

    >>> from homotopy import selective_inference
    >>> selective_inference([[1], [-1], [0]], [3, -3, 0], lam=4, sigma=1)
    selective inference at lambda = 4: 1 variable (sum loss, with intercept)
    variable  estimate  std. error  95% interval  p-value
    x1        3         0.7071      [...]         0.00472
    ...
    """

    lam: float
    level: float
    condition: str
    variables: tuple[int, ...]
    names: tuple[str, ...]
    estimates: Array
    std_errors: Array
    p_values: Array
    intervals: Array
    naive_intervals: Array
    regions: tuple[Array, ...]
    reasons: tuple[str, ...]
    _noise: Noise
    _options: Options

    @property
    def sigma(self) -> float:
        """The noise's standard deviation, as given or estimated.

        >>> from homotopy import selective_inference
        >>> round(selective_inference([[1], [-1], [0]], [2, -4, 2], lam=4).sigma ** 2, 9)
        6.0
        """
        return self._noise.sigma

    def to_frame(self) -> Any:
        """Return the table as a DataFrame, with the naive intervals too.

        >>> from homotopy import selective_inference
        >>> list(selective_inference([[1], [-1], [0]], [3, -3, 0], lam=4, sigma=1).to_frame())
        ['estimate', 'std_error', 'low', 'high', 'p_value', 'naive_low', 'naive_high']
        """
        pandas = require_pandas()
        columns = {
            "estimate": self.estimates,
            "std_error": self.std_errors,
            "low": self.intervals[:, 0],
            "high": self.intervals[:, 1],
            "p_value": self.p_values,
            "naive_low": self.naive_intervals[:, 0],
            "naive_high": self.naive_intervals[:, 1],
        }
        return pandas.DataFrame(columns, pandas.Index(self.names, name="variable"))

    def plot(self, ax: Any = None) -> Any:
        """Draw each interval beside the naive one, and return the matplotlib Axes.

        >>> from homotopy import selective_inference
        >>> ax = selective_inference([[1], [-1], [0]], [3, -3, 0], lam=4, sigma=1).plot()
        """
        intervals = self.intervals, self.naive_intervals
        return draw_intervals(ax, self.names, self.estimates, *intervals, percent(self.level))

    def _document(self) -> Document:
        template, count = "selective inference at $lambda = {}$: {}", len(self.variables)
        title = titled(self._options, template, self.lam, counted(count, "variable"))
        header = "variable", "estimate", "std. error", f"{percent(self.level)} interval", "p-value"
        columns = self.names, self.estimates, self.std_errors, self.intervals, self.p_values
        rows = [
            [name, figure(estimate), figure(error), interval_text(*interval), p_text(p)]
            for name, estimate, error, interval, p in zip(*columns, strict=True)
        ]
        target = "Coefficients are those of the regression on these variables."
        notes = say("{} {} {}", target, _GUARANTEES[self.condition], self._noise.assumption())
        blocks: list[Block] = [Table(header, rows), *untested(self.names, self.reasons), notes]
        return Document(title, blocks if count else [say("The lasso selects nothing here.")])
