"""A whole lasso path."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.display.text import number_text, path_text
from homotopy.engine.knots import Knots, interpolate
from homotopy.optimality.verification import Verification, verify_floats
from homotopy.problem.containers import read_table
from homotopy.problem.model import Problem
from homotopy.results.events import Event, FalseEntry, find_events
from homotopy.results.prediction import predict
from homotopy.results.segment import Segment, segments_of
from homotopy.results.sign_patterns import intervals_with_signs
from homotopy.results.solution import Solution


class Path:
    """The solution for every lambda: straight segments between breakpoints. See `compute_path`.

    >>> from homotopy import compute_path
    >>> path = compute_path([[1, 0], [0, 1]], [3, -1])
    >>> path.breakpoints
    array([3., 1., 0.])
    >>> path.coef(0.5)
    array([ 2.5, -0.5])
    """

    def __init__(self, problem: Problem, knots: Knots) -> None:
        self._problem, self._knots = problem, knots

    def __reduce__(self) -> tuple[Any, ...]:
        return Path, (self._problem, self._knots)

    @property
    def names(self) -> tuple[str, ...]:
        """The names of all variables."""
        return self._problem.features.labels.names

    @property
    def complete(self) -> bool:
        """Whether the path goes all the way to lambda = 0."""
        return bool(self._knots.lams[-1] == 0)

    @property
    def breakpoints(self) -> Array:
        """lambda_max, each lambda at which the path bends, and the end, in decreasing order."""
        return self._breakpoints

    @property
    def coefs(self) -> Array:
        """The coefficients, with a row for each breakpoint."""
        return self._coefs

    @property
    def intercepts(self) -> Array:
        """The intercept at each breakpoint, which is 0 unless one was fitted."""
        return self._problem.features.field.export_array(self._problem.intercepts(*self._compact))

    @property
    def events(self) -> tuple[Event, ...]:
        """The ties, leaves and joins, as lambda falls."""
        return self._events

    @property
    def segments(self) -> tuple[Segment, ...]:
        """The stretches between breakpoints, as lambda falls."""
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
        """The variables that the path ever uses, and their coefficients in the user's units."""
        features, used = self._problem.features, self._knots.used()
        places = np.zeros(features.count, np.int64)
        places[used] = np.arange(len(used))
        coefs = features.field.zeros((len(self._knots.lams), len(used)))
        return used, self._knots.fill(coefs, places, features.scales)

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

    def at(self, lam: Any) -> Solution:
        """Return the solution at one lambda.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 0], [0, 1]], [3, -1]).at(2).certificate
        array([ 1. , -0.5])
        """
        if np.ndim(lam):
            raise TypeError("lam must be a single number. For several, use path.coef(lams).")
        return self._solution(self._read_lams(lam)[0])

    def _solution(self, lam: Any) -> Solution:
        """`at`, for a lambda in the problem's own number field."""
        knots = self._knots
        above = knots.point(len(knots.lams) - 2) if lam == 0 and len(knots.lams) > 1 else None
        return Solution(self._problem, knots.at(lam), above)

    @cached_property
    def _first_joins(self) -> dict[int, int]:
        """For each variable that joins, the place of its first join among the events."""
        joins = [(i, event) for i, event in enumerate(self.events) if event.kind == "join"]
        first_joins = {j: i for i, event in reversed(joins) for j in event.variables}
        system = self._problem.features.system
        unpenalised = np.flatnonzero(system.eligible & (system.bounds == 0))
        return first_joins | dict.fromkeys(unpenalised.tolist(), -1)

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
        labels = self._problem.features.labels
        true = set(labels.indices(support))
        last = max((self._first_joins.get(j, math.inf) for j in true), default=-1)
        entries = []
        for place, event in enumerate(self.events):
            false = [
                pair
                for pair in zip(event.variables, event.signs, strict=True)
                if pair[0] not in true
            ]
            if event.kind == "join" and false:
                variables, signs = zip(*false, strict=True)
                names = labels.names_of(variables)
                entries.append(
                    FalseEntry(event.lam, "join", variables, signs, names, place <= last)
                )
        return entries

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
        """Check the optimality conditions along the whole path, without the tracker.

        >>> from homotopy import compute_path
        >>> compute_path([[1, 0], [0, 1]], [3, -1]).verify().ok
        True
        """
        if self._problem.features.field.exact:
            from homotopy.optimality.proof import prove_path

            return prove_path(self._problem, self._knots.lams, *self._compact)
        return verify_floats(self._problem, self._knots.lams, *self._compact)

    def piecewise(self, lam: Any = None) -> Any:
        """Return each coefficient as a sympy `Piecewise` in a symbol for lambda."""
        from homotopy.results.formulas import path_formulas

        return path_formulas(self.breakpoints, self.coefs, lam)

    @property
    def uniqueness_changes(self) -> Any:
        """The lambdas at which the solution stops being unique, or becomes so again."""
        from homotopy.results.uniqueness import uniqueness_changes

        return uniqueness_changes(self._problem, self._knots, self.segments)

    def __repr__(self) -> str:
        features = self._problem.features
        return path_text(features.options, features.count, self.breakpoints, self.events)
