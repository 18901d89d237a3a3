"""The solution at one lambda."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from homotopy.arithmetic.kernels import Array, Number
from homotopy.display.document import Document, Note
from homotopy.display.shown import Shown
from homotopy.engine import OFF, Knots, Point
from homotopy.explain.solution import Explanation, explain_solution
from homotopy.optimality.certificate import correlations
from homotopy.plots.geometry import draw_plane
from homotopy.problem.model import Problem
from homotopy.problem.options import require_count, titled
from homotopy.regression.freedom import degrees_of_freedom
from homotopy.results.frames import coef_frame, coef_table
from homotopy.results.prediction import predict
from homotopy.results.refit import Refit, refit
from homotopy.uniqueness.reports import Membership, Uniqueness, membership_in, uniqueness_at
from homotopy.uniqueness.solution_set import SolutionSet, user_coefs
from homotopy.uniqueness.verdicts import unless_in_doubt, verdicts_of

_NOTES = {
    False: "one of many solutions, that of least norm; see coef_ranges()",
    None: "perhaps one of many solutions; see uniqueness",
}


def sorted_tuple(variables: Array) -> tuple[int, ...]:
    return tuple(np.sort(variables).tolist())


@dataclass(frozen=True, eq=False, repr=False)
class Solution(Shown):
    """The least-norm minimiser at one lambda. Get one from `Path.at`.

    >>> from homotopy import compute_path
    >>> solution = compute_path([[1, 1], [1, 1]], [3, 3]).at(1)
    >>> solution.coef, solution.objective, solution.equicorrelation
    (array([1.25, 1.25]), 2.75, (0, 1))
    """

    _problem: Problem
    _knots: Knots
    _point: Point

    @property
    def lam(self) -> Any:
        """The penalty level.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 0], [0, 1]], [3, -1]).at(l1_norm=1).lam
        2.0
        """
        return self._problem.features.field.export(self._point.lam)

    @property
    def names(self) -> tuple[str, ...]:
        """The names of all variables.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 0], [0, 1]], [3, -1]).at(2).names
        ('x1', 'x2')
        """
        return self._problem.features.labels.names

    @cached_property
    def _own_coefs(self) -> Array:
        return np.asarray(self._point.coefs * self._problem.features.scales[self._point.variables])

    @cached_property
    def coef(self) -> Array:
        """The coefficients, in the units of the data.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 0], [0, 1]], [3, -1]).at(2).coef
        array([1., 0.])
        """
        return self._problem.features.field.export_array(user_coefs(self._problem, self._point))

    @property
    def intercept(self) -> Any:
        """The intercept, which is 0 unless one was fitted.

        >>> from homotopy import compute_path
        >>> compute_path([[0], [1]], [1, 3], fit_intercept=True).at(0.5).intercept
        1.5
        """
        intercept = self._problem.intercepts(self._point.variables, self._own_coefs)
        return self._problem.features.field.export(intercept)

    @cached_property
    def _residual(self) -> Array:
        return self._problem.residuals(self._point.variables, self._own_coefs)

    @cached_property
    def fit(self) -> Array:
        """The fitted values, with the intercept. All minimisers share them.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 0], [0, 1]], [3, -1]).at(2).fit
        array([1., 0.])
        """
        problem = self._problem
        problem.features.require_rows("fit")
        fit = problem.features.combine(self._point.variables, self._own_coefs) + problem.offset
        return problem.features.field.export_array(fit)

    @cached_property
    def residual(self) -> Array:
        """y - fit.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 0], [0, 1]], [3, -1]).at(2).residual
        array([ 2., -1.])
        """
        self._problem.features.require_rows("residual")
        return self._problem.features.field.export_array(self._residual)

    def predict(self, X: Any) -> Array:
        """Return predictions for the rows of X. The columns of a DataFrame are matched by label.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 0], [0, 1]], [3, -1]).at(0.5).predict([[1, 1], [2, 0]])
        array([2., 5.])
        """
        support = np.array(self.support, int)
        return predict(self._problem.features, X, support, self.coef[support], self.intercept)

    @cached_property
    def objective(self) -> Any:
        """The least value of the loss plus the penalty.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 0], [0, 1]], [3, -1]).at(2).objective
        4.5
        """
        return self._problem.features.field.export(sum(self._loss_and_penalty))

    @property
    def _loss_and_penalty(self) -> tuple[Number, Number]:
        features, point, coefs = self._problem.features, self._point, self._own_coefs
        if features.is_gram:
            loss = -((self._problem.response + self._residual)[point.variables] * point.coefs).sum()
        else:
            loss = self._residual @ features.weighted(self._residual) / features.divisor
        smooth = (
            loss
            + (features.ridges[point.variables] * coefs * coefs).sum()
            + features.field.zeros(1)[0]
        )
        penalty = (features.penalties[point.variables] * abs(coefs)).sum()
        return smooth / 2, point.lam * penalty if penalty != 0 else smooth * 0

    @cached_property
    def certificate(self) -> Array:
        """z: each variable's correlation with the residual, over lambda times its penalty factor.

        It is 0 for unpenalised and excluded variables. At lambda = 0 it is the limit from above.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 0], [0, 1]], [3, -1]).at(2).certificate
        array([ 1. , -0.5])
        """
        self._problem.features.require_data("certificate")
        field, point = self._problem.features.field, self._point
        if point.lam != 0:
            return field.export_array(correlations(self._problem, point) / point.lam)
        certificate = field.zeros(len(self.names))
        if len(self._knots.lams) > 1:
            above = self._knots.point(len(self._knots.lams) - 2)
            certificate = correlations(self._problem, above) / above.lam
        if (positive := ~self._problem.features.system.two_sided).any():
            certificate[positive & (correlations(self._problem, point) < 0)] = -math.inf
        return field.export_array(certificate)

    @cached_property
    def support(self) -> tuple[int, ...]:
        """The indices of the nonzero coefficients.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 0], [0, 1]], [3, -1]).at(2).support
        (0,)
        """
        return sorted_tuple(self._point.variables[self._point.coefs != 0])

    @cached_property
    def equicorrelation(self) -> tuple[int, ...]:
        """E: the indices at which the certificate is +1 or -1.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 0], [0, 1]], [3, -1]).at(1).equicorrelation
        (0, 1)
        """
        return sorted_tuple(self._point.variables[self._point.marks != OFF])

    @property
    def support_names(self) -> tuple[str, ...]:
        """The names of the variables in `support`.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 0], [0, 1]], [3, -1]).at(2).support_names
        ('x1',)
        """
        return self._problem.features.labels.names_of(self.support)

    @property
    def equicorrelation_names(self) -> tuple[str, ...]:
        """The names of the variables in `equicorrelation`.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 0], [0, 1]], [3, -1]).at(1).equicorrelation_names
        ('x1', 'x2')
        """
        return self._problem.features.labels.names_of(self.equicorrelation)

    @cached_property
    def _solutions(self) -> SolutionSet:
        self._problem.features.require_data("The set of all solutions")
        return SolutionSet(self._problem, self._knots, self._point)

    @property
    def equicorrelation_independent(self) -> bool:
        """Whether the columns in E, with any unpenalised ones, are linearly independent.

        That is enough for uniqueness, but not necessary. With a ridge it always holds.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 1], [1, 1]], [3, 3]).at(1).equicorrelation_independent
        False
        """
        return self._solutions.independent

    @property
    def is_unique(self) -> bool | None:
        """Whether `coef` is the only minimiser, or None if that hangs on the data's last digits.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 1], [1, 1]], [3, 3]).at(1).is_unique
        False
        """
        knots, lam = self._knots, self._point.lam
        if self._problem.features.remains is None:
            return unless_in_doubt(self._solutions.witness is None, knots, lam)
        verdicts = verdicts_of(self._problem.features, knots)
        [below], [hit] = knots.locate(np.array([lam], knots.lams.dtype))
        verdict = verdicts.at_breakpoint(below) if hit else verdicts.on_segment(below - 1)
        return unless_in_doubt(verdict, knots, lam)

    def _is_one_of_many(self) -> bool:
        return self._problem.features.options.method == "lasso" and self.is_unique is False

    @property
    def witness(self) -> Array | None:
        """A second minimiser, or None if there is no other.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 1], [1, 1]], [3, 3]).at(1).witness
        array([0. , 2.5])
        """
        coefs = self._solutions.witness
        return None if coefs is None else self._problem.features.field.export_array(coefs)

    @cached_property
    def uniqueness(self) -> Uniqueness:
        """The verdicts on the fit, the sufficient condition and the coefficients, with a reason.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 0], [0, 1]], [3, -1]).at(2).uniqueness.reason
        'the equicorrelated columns are independent'
        """
        return uniqueness_at(self._problem, self._point, self._solutions, self.is_unique)

    def coef_ranges(self) -> Array:
        """Return each coefficient's least and greatest value over all minimisers, in a row.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 1, 0], [0, 0, 1]], [3, -2]).at(1).coef_ranges()
        array([[ 0.,  2.],
               [ 0.,  2.],
               [-1., -1.]])
        """
        ranges, unbounded = self._solutions.ranges
        ranges = np.where(unbounded[:, None], [-math.inf, math.inf], ranges)
        return self._problem.features.field.export_array(ranges)

    def membership(self) -> Membership:
        """Return the variables that are nonzero in every minimiser, in only some, and in none.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 1, 0], [0, 0, 1]], [3, -2]).at(1).membership().always_names
        ('x3',)
        """
        return membership_in(self._problem.features.labels, self._solutions)

    def vertex(self) -> Array:
        """Return one corner of the set of minimisers: its nonzeros have independent columns.

        It need not be the sparsest corner. Where the solution is unique, it is `coef`.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 1], [1, 1]], [3, 3]).at(1).vertex()
        array([2.5, 0. ])
        """
        return self._problem.features.field.export_array(self._solutions.vertex())

    def vertices(self, limit: int = 1000) -> Array:
        """Return the corners of the set of minimisers, in rows. More than `limit` is an error.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 1], [1, 1]], [3, 3]).at(1).vertices()
        array([[2.5, 0. ],
               [0. , 2.5]])
        """
        require_count("limit", limit, 1)
        vertices = self._solutions.vertices(int(limit))
        if vertices is None:
            raise ValueError(
                f"The solution set has more than limit = {limit:,} vertices. Raise the limit, or "
                "use vertex(), coef_ranges() and membership(), which need no list of them."
            )
        return self._problem.features.field.export_array(vertices)

    @cached_property
    def df(self) -> Any:
        """The degrees of freedom: the rank of the fitted columns, the intercept's among them.

        With a ridge it is the trace of the hat matrix.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 0], [0, 1]], [3, -1]).at(2).df
        1
        """
        self._problem.features.require_data("df")
        return degrees_of_freedom(self._problem, self._point)

    def refit(self) -> Refit:
        """Return least squares on the support and the unpenalised variables.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 0], [0, 1]], [3, -1]).at(2).refit().coef
        array([3., 0.])
        """
        return refit(self._problem, self._point, self._is_one_of_many)

    def to_frame(self, *, intercept: bool = False) -> Any:
        """Return the nonzero coefficients as a DataFrame, with a row for each name.

        With `intercept`, the first row is "(intercept)".

        >>> from homotopy import compute_path
        >>> compute_path([[1, 0], [0, 1]], [3, -1]).at(2).to_frame().index.tolist()
        ['x1']
        """
        coefs = self.coef[list(self.support)]
        return coef_frame(self.support_names, coefs, self.intercept if intercept else None)

    def explain(self) -> Explanation:
        """Work the solution as a textbook would, from the fit to the verdict on uniqueness.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 1], [1, 1]], [3, 3], exact=True).at(1).explain()
        The solution at lambda = 1 (sum loss, no intercept)
        ...
          objective = loss + penalty = 1/4 + 5/2 = 11/4
        ...
        """
        return explain_solution(self)

    def plot(self, ax: Any = None) -> Any:
        """For two variables, draw the loss, the l1 ball and all solutions. Return the Axes.

        >>> from homotopy import compute_path
        >>> ax = compute_path([[1, 1], [1, 1]], [3, 3]).at(1).plot()
        """
        return draw_plane(ax, self)

    def _document(self) -> Document:
        options, coefs = self._problem.features.options, [self.coef[j] for j in self.support]
        title = titled(options, "solution at $lambda = {}$: {} nonzero", self.lam, len(coefs))
        listed = coef_table(options, self.support_names, coefs, self.intercept)
        verdict = self.is_unique if options.method == "lasso" else True
        return Document(title, [listed] if verdict else [listed, Note(_NOTES[verdict])])
