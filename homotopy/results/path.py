"""A whole lasso path."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.display.document import Document
from homotopy.display.shown import Shown
from homotopy.display.text import number_text
from homotopy.engine import Knots, Result, Route, Task, interpolate
from homotopy.explain.path import explain_path
from homotopy.explain.solution import Explanation
from homotopy.optimality.verification import Verification, verify_floats
from homotopy.plots.explorer import Explorer
from homotopy.plots.pictures import Pictures
from homotopy.problem.containers import read_table
from homotopy.problem.model import Problem
from homotopy.problem.options import require_choice
from homotopy.regression.criteria import Criterion, best_lambda, residual_squares, warn_of_early_end
from homotopy.regression.freedom import freedom_along
from homotopy.regression.parabolas import Parabolas
from homotopy.results.early_end import early_end
from homotopy.results.events import Event, FalseEntry, false_entries, find_events, first_joins
from homotopy.results.extension import Rest, continued, with_stop
from homotopy.results.formulas import path_formulas
from homotopy.results.frames import event_frame, frame_by_lambda, with_intercept
from homotopy.results.norms import lambda_with_l1_norm, lambda_with_residual_norm
from homotopy.results.outline import outline
from homotopy.results.prediction import predict
from homotopy.results.segment import Segment, segments_of
from homotopy.results.sign_patterns import intervals_with_signs
from homotopy.results.solution import Solution
from homotopy.results.without_data import without_data
from homotopy.uniqueness.reports import uniqueness_changes
lazy from homotopy.optimality.proof import prove_path


class Path(Shown):
    """The solution for every lambda: straight segments between breakpoints. See `compute_path`.

    >>> from homotopy import compute_path
    >>> path = compute_path([[1, 0], [0, 1]], [3, -1])
    >>> path.breakpoints
    array([3., 1., 0.])
    >>> path.coef(0.5)
    array([ 2.5, -0.5])
    """

    def __init__(self, problem: Problem, knots: Knots, rest: Rest | None = None) -> None:
        self._problem, self._knots, self._rest = problem, knots, rest

    def __reduce__(self) -> tuple[Any, ...]:
        return Path, (self._problem, self._knots, self._rest and self._rest.portable())

    @property
    def names(self) -> tuple[str, ...]:
        """The names of all variables.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 0], [0, 1]], [3, -1]).names
        ('x1', 'x2')
        """
        return self._problem.features.labels.names

    @property
    def complete(self) -> bool:
        """Whether the path goes all the way to lambda = 0.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 0], [0, 1]], [3, -1], lambda_min=2).complete
        False
        """
        return bool(self._knots.lams[-1] == 0)

    @property
    def resolved_to(self) -> Any:
        """The lambda below which the data run out of digits, or 0 if they never do.

        From there on, columns that are dependent to within their rounding count as dependent.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 0], [0, 1]], [3, -1]).resolved_to
        0.0
        """
        return self._problem.features.field.export(self._knots.resolved_to or 0)

    @property
    def uncertain_below(self) -> Any:
        """The lambda below which rounding may have changed events or hidden the least norm; or 0.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 0], [0, 1]], [3, -1]).uncertain_below
        0.0
        """
        return self._problem.features.field.export(self._knots.uncertain_below or 0)

    @property
    def breakpoints(self) -> Array:
        """lambda_max, each lambda at which the path bends, and the end, in decreasing order.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 0], [0, 1]], [3, -1]).breakpoints
        array([3., 1., 0.])
        """
        return self._breakpoints

    @property
    def coefs(self) -> Array:
        """The coefficients, with a row for each breakpoint.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 0], [0, 1]], [3, -1]).coefs
        array([[ 0.,  0.],
               [ 2.,  0.],
               [ 3., -1.]])
        """
        return self._coefs

    @property
    def intercepts(self) -> Array:
        """The intercept at each breakpoint, which is 0 unless one was fitted.

        >>> from homotopy import compute_path
        >>> compute_path([[0], [1]], [1, 3], fit_intercept=True).intercepts
        array([2., 1.])
        """
        return self._problem.features.field.export_array(self._problem.intercepts(*self._compact))

    @property
    def events(self) -> tuple[Event, ...]:
        """The ties, leaves and joins, as lambda falls.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 0], [0, 1]], [3, -1]).events
        (<join at lambda = 3: +x1>, <join at lambda = 1: -x2>)
        """
        return self._events

    @property
    def segments(self) -> tuple[Segment, ...]:
        """The stretches between breakpoints, as lambda falls.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 0], [0, 1]], [3, -1]).segments
        (Segment(3 > lambda > 1, support {x1}), Segment(1 > lambda > 0, support {x1, x2}))
        """
        return self._segments

    @cached_property
    def _breakpoints(self) -> Array:
        return self._problem.features.field.export_array(self._knots.lams)

    @cached_property
    def _coefs(self) -> Array:
        features = self._problem.features
        coefs = features.field.zeros((len(self._knots.lams), features.count))
        return features.field.export_array(
            self._knots.fill(coefs, np.arange(features.count), features.scales)
        )

    @cached_property
    def _compact(self) -> tuple[Array, Array]:
        return self._problem.features.compact_coefs(self._knots)

    @cached_property
    def _events(self) -> tuple[Event, ...]:
        return find_events(self._knots, self._problem.features, self.breakpoints.tolist())

    @cached_property
    def _segments(self) -> tuple[Segment, ...]:
        return segments_of(self._problem, self._knots)

    def _read_lams(self, lam: Any) -> Array:
        """Read one lambda or a vector of them, each within the path."""
        field, given = self._problem.features.field, read_table(lam, "lam").values
        if given.ndim > 1:
            raise ValueError(f"lam must be a number or a vector, not of shape {given.shape}.")
        if field.exact or given.dtype.kind not in "fiu" or np.isnan(given).any():
            lams = np.array([field.number(value, "lam") for value in given.ravel().tolist()])
        else:
            lams = given.astype(float).ravel()
        for low in lams[self._knots.locate(lams)[0] == len(self._knots.lams)][:1]:
            if low < 0:
                raise ValueError(f"lam must not be negative, but it is {field.export(low)}.")
            raise ValueError(
                f"lam = {number_text(field.export(low))} is below the end of this path, at "
                f"{number_text(self.breakpoints[-1])}. Compute it further, with a smaller "
                "lambda_min or a larger max_active."
            )
        return lams

    def _interpolate(self, lam: Any) -> Array:
        """Return the coefficients of the variables used, with a row for each lambda."""
        lams, knots, coefs = self._read_lams(lam), self._knots.lams, self._compact[1]
        below, hit = self._knots.locate(lams)
        inside, rows = ~hit & (below > 0), coefs[below]
        high, low = knots[below[inside] - 1, None], knots[below[inside], None]
        top = coefs[below[inside] - 1]
        rows[inside] = interpolate(high, top, low, rows[inside], lams[inside, None])
        return rows if np.ndim(lam) else np.asarray(rows[0])

    def coef(self, lam: Any) -> Array:
        """Return the coefficients at one lambda, or a row of them for each of several.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 0], [0, 1]], [3, -1]).coef([2, 0.5])
        array([[ 1. ,  0. ],
               [ 2.5, -0.5]])
        """
        features, rows = self._problem.features, self._interpolate(lam)
        coefs = features.field.zeros((*rows.shape[:-1], features.count))
        coefs[..., self._compact[0]] = rows
        return features.field.export_array(coefs) if features.field.exact else coefs

    def predict(self, X: Any, lam: Any) -> Array:
        """Return predictions for the rows of X; for several lambdas, a column for each.

        The columns of a DataFrame are matched by label.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 0], [0, 1]], [3, -1]).predict([[1, 1], [2, 0]], 0.5)
        array([2., 5.])
        """
        features, used, rows = self._problem.features, self._compact[0], self._interpolate(lam)
        export = features.field.export_array
        intercepts = export(np.asarray(self._problem.intercepts(used, rows), rows.dtype))
        nonzero = (np.atleast_2d(rows) != 0).any(axis=0)
        return predict(features, X, used[nonzero], export(rows[..., nonzero]), intercepts)

    def at(self, lam: Any = None, *, l1_norm: Any = None, residual_norm: Any = None) -> Solution:
        """Return the solution at one lambda, or the first one that reaches a given norm.

        Args:
            l1_norm: The norm that the penalty uses: with its penalty factors, and on the
                standardised scale if there is one. Past the end of a complete path, the end.
            residual_norm: The root of the (weighted) residual sum of squares, under either loss.

        >>> from homotopy import compute_path
        >>> path = compute_path([[1, 0], [0, 1]], [3, -1])
        >>> path.at(2).certificate
        array([ 1. , -0.5])
        >>> path.at(l1_norm=3).coef, path.at(residual_norm=5**0.5).coef.round(9)
        (array([ 2.5, -0.5]), array([1., 0.]))
        """
        given = [value for value in (lam, l1_norm, residual_norm) if value is not None]
        if len(given) != 1:
            raise TypeError("Give exactly one of lam, l1_norm and residual_norm.")
        if np.ndim(given[0]):
            raise TypeError("at takes a single number. For several lambdas, use path.coef(lams).")
        problem, lams = self._problem, self._knots.lams
        if l1_norm is not None:
            lam = lambda_with_l1_norm(problem.features, lams, *self._compact, l1_norm)
        elif residual_norm is not None:
            problem.features.require_sums("residual_norm")
            lam = lambda_with_residual_norm(problem, self._squares, *self._compact, residual_norm)
        else:
            lam = self._read_lams(lam)[0]
        return self._solution(lam)

    def _solution(self, lam: Any) -> Solution:
        """`at`, for a lambda in the problem's own number field."""
        return Solution(self._problem, self._knots, self._knots.at(lam))

    @cached_property
    def _squares(self) -> Parabolas:
        return residual_squares(self._problem, self._knots.lams, *self._compact)

    def degrees_of_freedom(self, count: str = "support") -> Array:
        """Return at each breakpoint the rank of the fitted columns, the intercept's among them.

        With a ridge it is the trace of the hat matrix. `count="active"` takes, as R's lars does,
        the variables that move on the segment above, instead of the support.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 1, 0], [0, 0, 1]], [3, -1]).degrees_of_freedom()
        array([0, 1, 2])
        """
        self._problem.features.require_data("degrees_of_freedom")
        freedoms = freedom_along(self._problem, self._knots, count)
        return self._problem.features.field.export_array(freedoms)

    def criterion(self, criterion: str, *, sigma2: Any = None, count: str = "support") -> Array:
        """Return "cp", "aic" or "bic" at each breakpoint. The arguments are those of `select`.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 0], [0, 1]], [3, -1]).criterion("cp", sigma2=1)
        array([8., 2., 2.])
        """
        rule, lams = Criterion.read(self._problem, criterion, sigma2), self._knots.lams
        freedoms = freedom_along(self._problem, self._knots, count)
        return np.asarray(rule.scores(self._squares.heights(lams), freedoms) + rule.constant)

    def select(self, criterion: str, *, sigma2: Any = None, count: str = "support") -> Solution:
        """Return the solution that minimises "cp", "aic" or "bic" over all lambda.

        Each is RSS / sigma2 plus a price for each degree of freedom: 2, or for BIC log(n).

        Args:
            sigma2: The noise variance. By default it comes from least squares on all variables.
                Where that leaves no residual, as with p >= n, you must give it.
            count: As in `degrees_of_freedom`.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 0], [0, 1], [0, 0]], [9, -1, 2]).select("cp").support_names
        ('x1',)
        """
        rule = Criterion.read(self._problem, criterion, sigma2)
        lam = best_lambda(self._problem, self._knots, self._squares, rule, count)
        if lam == self._knots.lams[-1] != 0:
            warn_of_early_end(criterion.upper(), self.breakpoints[-1])
        return self._solution(lam)

    def to_frame(self, table: str = "coefs", *, intercept: bool = False) -> Any:
        """Return "coefs", a row for each breakpoint, or "events", a row for each variable in each.

        With `intercept`, the coefficients start with a column "(intercept)".

        >>> from homotopy import compute_path
        >>> compute_path([[1, 0], [0, 1]], [3, -1]).to_frame("events")
           lam  kind  variable name  sign
        0  3.0  join         0   x1     1
        1  1.0  join         1   x2    -1
        """
        require_choice("table", table, ("coefs", "events"))
        if table == "events":
            return event_frame(self.events)
        intercepts = self.intercepts if intercept else None
        names, coefs = with_intercept(self.names, self.coefs, intercepts)
        return frame_by_lambda(self.breakpoints, coefs, names)

    @cached_property
    def _first_joins(self) -> dict[int, int]:
        return first_joins(self.events, self._problem.features)

    def entry_lambda(self, variable: Any) -> Any:
        """Return the largest lambda at which a variable joins, or None. Unpenalised, it is inf.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 0], [0, 1]], [3, -1]).entry_lambda("x2")
        1.0
        """
        features = self._problem.features
        place = self._first_joins.get(features.labels.index(variable))
        if place is None:
            return None
        return features.field.export(math.inf) if place < 0 else self.events[place].lam

    def false_entries(self, support: Any) -> list[FalseEntry]:
        """Return the joins of variables outside the true support, given by index or by name.

        With noise every variable enters in the end, so each join says whether it is `early`: no
        later than the last variable of the support.

        >>> from homotopy import compute_path
        >>> path = compute_path([[1, 0], [0, 1]], [3, -1])
        >>> [(entry.names, entry.early) for entry in path.false_entries(["x1"])]
        [(('x2',), False)]
        """
        return false_entries(self.events, self._first_joins, self._problem.features.labels, support)

    def recovery_intervals(self, signs: Any) -> list[tuple[Any, Any]]:
        """Return the maximal open intervals (low, high) on which the path has exactly these signs.

        `signs` has an entry for each variable, 0 for the inactive. True coefficients serve too.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 0], [0, 1]], [3, -1]).recovery_intervals([1, 0])
        [(1.0, 3.0)]
        """
        features = self._problem.features
        intervals = intervals_with_signs(self._knots, features.labels.signs(signs))
        return [
            (features.field.export(low), features.field.export(high)) for low, high in intervals
        ]

    def verify(self) -> Verification:
        """Check, without the tracker, that the whole path is optimal and of least norm.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 0], [0, 1]], [3, -1]).verify().ok
        True
        """
        self._problem.features.require_data("verify")
        if self._problem.features.field.exact:
            return prove_path(self._problem, self._knots.lams, *self._compact)
        return verify_floats(self._problem, self._knots.lams, *self._compact)

    def extend(self, lambda_min: Any = 0, max_active: int | None = None) -> Path:
        """Return a stopped path, continued from its end as if this stop had been asked for at once.

        A path that already goes as far is returned as it is.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 0], [0, 1]], [3, -1], lambda_min=2).extend().breakpoints
        array([3., 1., 0.])
        """
        problem = with_stop(self._problem, lambda_min, max_active)
        if problem.features.goal.end >= self._knots.lams[-1]:
            return self
        task, route, result = continued(problem.features, self._rest)
        is_longer = result.failed or result.knots.lams[-1] < self._knots.lams[-1]
        return path_of(problem, result, task, route) if is_longer else self

    def without_data(self) -> Path:
        """Return this path with no row of X or y, and no weight. What needs them is then an error.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 0], [0, 1]], [3, -1]).without_data().predict([[1, 1]], 0.5)
        array([2.])
        """
        return Path(*without_data(self._problem, self._knots))

    def piecewise(self, lam: Any = None) -> Any:
        """Return each coefficient as a sympy `Piecewise` in a symbol for lambda.

        >>> from homotopy import compute_path
        >>> compute_path([[2]], [4], exact=True).piecewise()
        (Piecewise((0, lambda >= 8), (2 - lambda/4, lambda >= 0)),)
        """
        return path_formulas(self.breakpoints, self.coefs, lam)

    @property
    def uniqueness_changes(self) -> Any:
        """The lambdas at which the solution stops being unique, or becomes so again.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 1], [1, 1]], [3, 3]).uniqueness_changes
        (UniquenessChange(lam=6.0, kind='lost'),)
        """
        return uniqueness_changes(self._problem, self._knots, self.segments)

    def explain(
        self, support: Any = None, *, signs: Any = None, limit: int = 20, work: bool = True
    ) -> Explanation:
        """Tell who reaches the boundary at each breakpoint, who joins or stays out, and why.

        Args:
            support: The true variables, by index or name. Each false entry is then flagged with its
                cause. The true signs are taken to be those of least squares on the support.
            signs: Instead of `support`, each variable's true sign or coefficient.
            limit: The most breakpoints to tell: the first ones, and the last.
            work: Up to 20 rows and 8 variables, also show the data, directions and candidates.

        >>> from homotopy import compute_path, textbook
        >>> compute_path(textbook.three_covariates(0.65)).explain(["x1", "x2"])
        The lasso path ...
          FALSE ENTRY (early): x3 has (Gamma z)_j = 1.3. Shrinkage bias lets it in: ...
        """
        self._problem.features.require_data("explain")
        return explain_path(self, support, signs, limit, work)

    def plot(
        self,
        ax: Any = None,
        *,
        x: str | None = None,
        support: Any = None,
        signs: Any = None,
        raw: bool = False,
        mark: Any = None,
        label: Any = None,
    ) -> Any:
        """Draw the coefficients, with their events and any ranges, and return the matplotlib Axes.

        Args:
            x: "lambda", "log" for its logarithm, or "l1" for the norm that the penalty uses. By
                default "lambda", or "log" if most breakpoints would crowd at the end.
            support: The true variables, so that false entries stand out. Or give `signs`.
            raw: Draw a standardised path in the units of the data, as `coefs` has it.
            mark: Lambdas at which to draw a vertical line: one, several, or a mapping by name.
            label: The variables to name, by index or name, in place of the most important.

        >>> from homotopy import compute_path
        >>> ax = compute_path([[1, 0], [0, 1]], [3, -1]).plot(x="log", support=["x1"])
        >>> ax = compute_path([[1, 0], [0, 1]], [3, -1]).plot(mark={"mine": 2}, label="x2")
        """
        return Pictures(self, x, support, signs, raw=raw, mark=mark, label=label).draw_path(ax)[0]

    def plot_certificate(
        self, ax: Any = None, *, x: str | None = None, support: Any = None, signs: Any = None
    ) -> Any:
        """Draw the certificate between its bounds, with its ties. The arguments are as in `plot`.

        >>> from homotopy import compute_path
        >>> ax = compute_path([[1, 0], [0, 1]], [3, -1]).plot_certificate()
        """
        return Pictures(self, x, support, signs).draw_certificate(ax)[0]

    def explore(self, *, x: str | None = None, support: Any = None, signs: Any = None) -> Explorer:
        """Draw the path beside its certificate, with a slider for lambda. See `plot`.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 0], [0, 1]], [3, -1]).explore().move_to(0.5)
        """
        pictures = Pictures(self, x, support, signs)
        self._problem.features.require_data("This")  # before a figure is opened
        return Explorer(pictures)

    def _document(self) -> Document:
        return outline(self)


def path_of(
    problem: Problem, result: Result, task: Task, route: Route, column: int | None = None
) -> Path:
    """Wrap a result, or raise the error that ended it early. In a batch, give its `column` of Y."""
    if result.fallback and result.fallback.knots.uncertain_below:  # a path can say so
        result = result.fallback
    require_finished(problem, result, task, route, column)
    return _wrapped(problem, result, task, route, column)


def require_finished(
    problem: Problem, result: Result, task: Task, route: Route, column: int | None = None
) -> None:
    """Raise the error that ended a result early, if any. It carries the sound part."""
    if result.failed:
        sound = _wrapped(problem, result, task, route, column) if len(result.knots.lams) else None
        whose = "path" if column is None else f"path of response {column}"
        raise early_end(problem.features, result, sound, whose)


def _wrapped(
    problem: Problem, result: Result, task: Task, route: Route, column: int | None
) -> Path:
    rest = None if result.tracked is None else Rest(result.tracked, task, column or 0, route)
    return Path(problem, result.knots, rest)
