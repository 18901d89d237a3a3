"""The result of cross-validation."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from homotopy.arithmetic.fields import Field
from homotopy.arithmetic.kernels import Array, Number
from homotopy.display.document import Block, Document, Note, Phrase, table
from homotopy.display.shown import Shown
from homotopy.display.text import elided
from homotopy.plots.canvas import Axis
from homotopy.plots.curves import draw_cross_validation
from homotopy.plots.floats import as_floats, floats_from, lambda_span, rounded_into
from homotopy.problem.options import require_choice, titled
from homotopy.regression.criteria import row_weights
from homotopy.regression.parabolas import Parabolas, square_root
from homotopy.results.frames import frame_by_lambda
from homotopy.results.path import Path
from homotopy.results.solution import Solution
from homotopy.selection.folds import Folds
from homotopy.selection.parts import Parts
from homotopy.selection.stack import Stack


class HeldOut(NamedTuple):
    squares: Parabolas  # one fold's weighted sum of squared errors
    weight: Number


@dataclass(frozen=True, eq=False, repr=False)
class CrossValidation(Shown):
    """The held-out error at every lambda, and the lambdas that it picks. See `cross_validate`.

    `path` is the path of the full data, and `folds` holds the (train, test) pairs of row positions,
    or of `Gram`s where there were no rows.

    >>> from homotopy import cross_validate
    >>> result = cross_validate([[0], [1], [2], [3]], [0, 2, 1, 4], cv="loo", exact=True)
    >>> len(result.folds), result.error(100)
    (4, 35/9)
    """

    path: Path
    folds: Folds | Parts
    _scores: tuple[HeldOut, ...]

    @property
    def _field(self) -> Field:
        return self.path._problem.features.field

    @cached_property
    def _counted(self) -> list[HeldOut]:
        return [score for score in self._scores if score.weight != 0]

    @cached_property
    def _weights(self) -> Array:
        return np.array([score.weight for score in self._counted])

    @cached_property
    def _stack(self) -> Stack:
        return Stack.of([score.squares for score in self._counted])

    @cached_property
    def _curve(self) -> Parabolas:
        return self._stack.total().times(1 / self._weights.sum())

    @cached_property
    def _freedom(self) -> Number:
        """The degrees of freedom of the spread between the folds. If 0, it tells nothing."""
        return self.folds.freedom(row_weights(self.path._problem.features))

    @cached_property
    def _has_spread(self) -> bool:
        return bool(self._freedom != 0)

    def _lifted(self, lam: Number) -> Number:
        """Where every fold is empty, stand at a lambda at which the full path is empty too."""
        return max(lam, self.path._knots.lams[0]) if lam == self._curve.lams[0] else lam

    @cached_property
    def _lam_min(self) -> Number:
        return self._lifted(self._curve.lowest())

    @cached_property
    def _lam_1se(self) -> Number:
        best = np.array([self._lam_min])
        level = self._curve.heights(best)[0] + self._standard_errors(best)[0]
        return max(self._lifted(self._curve.descent_to(self._field, level)), self._lam_min)

    @property
    def lam_min(self) -> Any:
        """The lambda with the least error. Of several, the one that penalises most.

        >>> from homotopy import cross_validate
        >>> result = cross_validate([[0], [1], [2], [3]], [0, 2, 1, 4], cv="loo")
        >>> round(result.lam_min, 3)
        0.0
        """
        return self._field.export(self._lam_min)

    @property
    def lam_1se(self) -> Any:
        """The largest lambda whose error is within one standard error of the least.

        >>> from homotopy import cross_validate
        >>> result = cross_validate([[0], [1], [2], [3]], [0, 2, 1, 4], cv="loo")
        >>> round(result.lam_1se, 3)
        0.929
        """
        return self._field.export(self._lam_1se)

    @cached_property
    def solution(self) -> Solution:
        """The solution on the full data at `lam_min`.

        >>> from homotopy import cross_validate
        >>> result = cross_validate([[0], [1], [2], [3]], [0, 2, 1, 4], cv="loo")
        >>> result.solution.coef.round(3)
        array([1.1])
        """
        return self.path._solution(self._lam_min)

    @cached_property
    def solution_1se(self) -> Solution:
        """The solution on the full data at `lam_1se`.

        >>> from homotopy import cross_validate
        >>> result = cross_validate([[0], [1], [2], [3]], [0, 2, 1, 4], cv="loo")
        >>> result.solution_1se.coef.round(3)
        array([0.914])
        """
        return self.path._solution(self._lam_1se)

    @property
    def breakpoints(self) -> Array:
        """The lambdas between which the error is one quadratic: the folds' own, decreasing.

        >>> from homotopy import cross_validate
        >>> result = cross_validate([[0], [1], [2], [3]], [0, 2, 1, 4], cv="loo")
        >>> result.breakpoints.round(3)
        array([8.   , 7.556, 2.667, 1.333, 0.   ])
        """
        return self._field.export_array(self._curve.lams)

    @property
    def at_early_end(self) -> bool:
        """Whether the error is least just where a path that could have gone on was stopped.

        >>> from homotopy import cross_validate
        >>> result = cross_validate([[0], [1], [2], [3]], [0, 2, 1, 4], cv="loo")
        >>> result.at_early_end
        False
        """
        return not self.path.complete and bool(self._lam_min == self._curve.lams[-1])

    def predict(self, X: Any) -> Array:
        """Return the predictions of `solution` for the rows of X. `solution_1se` has its own.

        >>> from homotopy import cross_validate
        >>> result = cross_validate([[0], [1], [2], [3]], [0, 2, 1, 4], cv="loo")
        >>> result.predict([[10]]).round(3)
        array([11.1])
        """
        return self.solution.predict(X)

    def error(self, lam: Any) -> Any:
        """Return the mean squared error over all held-out rows, at one lambda or at several.

        >>> from homotopy import cross_validate
        >>> result = cross_validate([[0], [1], [2], [3]], [0, 2, 1, 4], cv="loo")
        >>> result.error([100, 0]).round(3)
        array([3.889, 2.217])
        """
        return self._shaped(lam, self._curve.heights(self.path._read_lams(lam)))

    def standard_error(self, lam: Any) -> Any:
        """Return the standard error of `error`, from the spread between the folds.

        Folds that share held-out rows count for less, so repeating a splitter does not shrink it.

        >>> from homotopy import cross_validate
        >>> result = cross_validate([[0], [1], [2], [3]], [0, 2, 1, 4], cv="loo")
        >>> round(result.standard_error(0), 3)
        0.911
        """
        return self._shaped(lam, self._standard_errors(self.path._read_lams(lam)))

    def fold_errors(self, lam: Any) -> Array:
        """Return each fold's mean squared error, in rows. Folds of no weight are left out.

        >>> from homotopy import cross_validate
        >>> result = cross_validate([[0], [1], [2], [3]], [0, 2, 1, 4], cv="loo")
        >>> result.fold_errors(0).round(3)
        array([0.111, 1.306, 3.449, 4.   ])
        """
        errors = self._fold_errors(self.path._read_lams(lam))
        return self._field.export_array(errors if np.ndim(lam) else errors[:, 0])

    def _fold_errors(self, lams: Array) -> Array:
        return np.asarray(self._stack.heights(lams) / self._weights[:, None])

    def _standard_errors(self, lams: Array) -> Array:
        variances, sizes = self._variances(lams)
        return np.asarray([square_root(self._field, variance) for variance in variances] * sizes)

    def _variances(self, lams: Array) -> tuple[Array, Array]:
        """Return the variance of the mean error in units of some sizes, and those sizes."""
        if not self._has_spread:
            raise ValueError(
                "A standard error needs two or more folds that hold out different rows. Use "
                "lam_min, or more folds."
            )
        means = self._curve.heights(lams)
        sizes = np.where(means == 0, means + 1, means)  # errors are squares already: avoid overflow
        spread = self._stack.spreads(lams, self._weights, means, sizes)
        return np.asarray(spread / (self._weights.sum() * self._freedom)), sizes

    def _shaped(self, lam: Any, values: Array) -> Any:
        return self._field.export_array(values) if np.ndim(lam) else self._field.export(values[0])

    def to_frame(self, lam: Any = None) -> Any:
        """Return the error and its standard error as a DataFrame, by default at `breakpoints`.

        >>> from homotopy import cross_validate
        >>> result = cross_validate([[0], [1], [2], [3]], [0, 2, 1, 4], cv="loo")
        >>> result.to_frame([100, 0]).shape
        (2, 2)
        """
        lams = self.breakpoints if lam is None else np.atleast_1d(lam)
        columns = {"error": self.error(lams)}
        if self._has_spread:
            columns["standard_error"] = self.standard_error(lams)
        return frame_by_lambda(lams, columns)

    @property
    def _choices(self) -> dict[str, Solution]:
        second = {"lam_1se": self.solution_1se} if self._has_spread else {}
        return {"lam_min": self.solution} | second

    def plot(self, ax: Any = None, *, x: str = "log") -> Any:
        """Draw the error against "log" lambda or "lambda", and return the matplotlib Axes.

        >>> from homotopy import cross_validate
        >>> ax = cross_validate([[0], [1], [2], [3]], [0, 2, 1, 4], cv="loo").plot()
        """
        require_choice("x", x, ("log", "lambda"))
        chosen = {
            rule: (float(s.lam), float(self.error(s.lam))) for rule, s in self._choices.items()
        }
        best, (top, end) = chosen["lam_min"][0], lambda_span(as_floats(self.breakpoints), x)
        if x == "log" and self.path.complete:  # the folds' last bends lie far below any choice
            end = min(max(end, top * 1e-4), best / 3 or top)
        spaced = (np.geomspace if x == "log" else np.linspace)(top, end, 400)
        lams = np.union1d(spaced, [lam for lam, _ in chosen.values() if lam >= end])[::-1]
        own = np.array([max(rounded_into(self._field, lam), self._curve.lams[-1]) for lam in lams])
        errors, spreads = floats_from(self._field, self._curve.heights(own)), None
        if self._has_spread:  # exact roots would be slow, and no sharper on the page
            variances, sizes = (floats_from(self._field, part) for part in self._variances(own))
            spreads = np.sqrt(variances) * sizes
        axis = Axis(x, self.path._problem.features.options.loss)
        return draw_cross_validation(ax, axis, self.path, lams, errors, spreads, chosen)

    def _document(self) -> Document:
        options = self.path._problem.features.options
        template = "{}-fold cross-validation of a {} path"
        header = ["choice", Phrase("$lambda$"), "error", "std. error", "nonzero", "variables"]
        rows = []
        for rule, solution in self._choices.items():
            lam, names = solution.lam, solution.support_names
            spread = self.standard_error(lam) if self._has_spread else "-"
            rows.append([rule, lam, self.error(lam), spread, len(names), elided(names)])
        note = "The error is least where the path was stopped early. It may be lower further on."
        blocks: list[Block] = [table(header, rows), *[Note(note)] * self.at_early_end]
        return Document(titled(options, template, len(self.folds), options.method), blocks)
