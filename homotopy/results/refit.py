"""Least squares on the variables that a solution has chosen."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from homotopy.arithmetic.kernels import Array
from homotopy.display.document import Document, Note, counted
from homotopy.display.shown import Shown
from homotopy.engine import Point
from homotopy.problem.model import Problem
from homotopy.problem.prepare import require_least_squares
from homotopy.regression.least_squares import fitted_variables, least_squares
from homotopy.results.frames import coef_frame, coef_table
from homotopy.results.prediction import predict


@dataclass(frozen=True, eq=False, repr=False)
class Refit(Shown):
    """The unpenalised fit on a solution's variables; if those are dependent, the shortest.

    It has no ridge, and its signs are free even under `positive`.

    >>> from homotopy import compute_path
    >>> compute_path([[1, 0], [0, 1]], [3, -1]).at(2).refit().coef
    array([3., 0.])
    """

    _problem: Problem
    _variables: Array
    _coefs: Array
    _rank: int
    _is_one_of_many: Callable[[], bool]  # asked only to print, since it can take a linear program

    @property
    def variables(self) -> tuple[int, ...]:
        """The indices that were fitted: the support, and any unpenalised variables.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 0], [0, 1]], [3, -1]).at(2).refit().variables
        (0,)
        """
        return tuple(self._variables.tolist())

    @property
    def variable_names(self) -> tuple[str, ...]:
        """The names of `variables`.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 0], [0, 1]], [3, -1]).at(2).refit().variable_names
        ('x1',)
        """
        return self._problem.features.labels.names_of(self.variables)

    @property
    def df(self) -> int:
        """The rank of the fitted columns, with the intercept's.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 0], [0, 1]], [3, -1]).at(2).refit().df
        1
        """
        return self._rank + bool(self._problem.features.options.fit_intercept)

    @property
    def coef(self) -> Array:
        """The coefficients of all variables, in the units of the data.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 0], [0, 1]], [3, -1]).at(2).refit().coef
        array([3., 0.])
        """
        features = self._problem.features
        coef = features.field.zeros(features.count)
        coef[self._variables] = self._coefs
        return features.field.export_array(coef)

    @property
    def intercept(self) -> Any:
        """The intercept, which is 0 unless one was fitted.

        >>> from homotopy import compute_path
        >>> compute_path([[0], [1]], [1, 3], fit_intercept=True).at(0.5).refit().intercept
        1.0
        """
        problem = self._problem
        return problem.features.field.export(problem.intercepts(self._variables, self._coefs))

    @property
    def fit(self) -> Array:
        """The fitted values, with the intercept.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 0], [0, 1]], [3, -1]).at(2).refit().fit
        array([3., 0.])
        """
        features = self._problem.features
        features.require_rows("fit")
        fit = features.combine(self._variables, self._coefs) + self._problem.offset
        return features.field.export_array(fit)

    @property
    def residual(self) -> Array:
        """y - fit.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 0], [0, 1]], [3, -1]).at(2).refit().residual
        array([ 0., -1.])
        """
        features = self._problem.features
        features.require_rows("residual")
        return features.field.export_array(self._problem.residuals(self._variables, self._coefs))

    def predict(self, X: Any) -> Array:
        """Return predictions for the rows of X. The columns of a DataFrame are matched by label.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 0], [0, 1]], [3, -1]).at(2).refit().predict([[2, 5]])
        array([6.])
        """
        coefs = self.coef[self._variables]
        return predict(self._problem.features, X, self._variables, coefs, self.intercept)

    def to_frame(self, *, intercept: bool = False) -> Any:
        """Return the fitted coefficients as a DataFrame, with a row for each of `variables`.

        With `intercept`, the first row is "(intercept)".

        >>> from homotopy import compute_path
        >>> compute_path([[1, 0], [0, 1]], [3, -1]).at(2).refit().to_frame()
                  coef
        variable
        x1         3.0
        """
        coefs = self.coef[self._variables]
        return coef_frame(self.variable_names, coefs, self.intercept if intercept else None)

    def _document(self) -> Document:
        options, coefs = self._problem.features.options, self.coef[self._variables].tolist()
        setting = "with intercept" if options.fit_intercept else "no intercept"
        title = f"least-squares refit on {counted(len(coefs), 'variable')} (no penalty, {setting})"
        listed = coef_table(options, self.variable_names, coefs, self.intercept)
        note = Note("one of many: other lasso solutions can refit differently; see membership()")
        return Document(title, [listed, *[note] * self._is_one_of_many()])


def refit(
    problem: Problem, point: Point, is_one_of_many: Callable[[], bool] = lambda: False
) -> Refit:
    problem.features.require_data("refit")
    variables = fitted_variables(problem.features, point)
    require_least_squares(problem, variables)
    return Refit(problem, variables, *least_squares(problem, variables), is_one_of_many)
