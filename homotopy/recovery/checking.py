"""Check a coefficient vector that came from elsewhere."""

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from homotopy.arithmetic.fields import Field, signs_of
from homotopy.arithmetic.kernels import Array, Number
from homotopy.display.document import Cell, Document, Facts, table
from homotopy.display.shown import Shown
from homotopy.engine import SNAP, Point
from homotopy.explain.proposal import explain_proposal
from homotopy.explain.setting import correlation_errors
from homotopy.explain.solution import Explanation
from homotopy.optimality.certificate import correlations, squared_length
from homotopy.optimality.verification import TOLERANCE, column_norms
from homotopy.problem.inputs import Inputs, read_inputs
from homotopy.problem.model import Problem
from homotopy.problem.options import require_count, titled
from homotopy.problem.penalties import excluded_by
from homotopy.problem.prepare import build_problem, read_in, require_response
from homotopy.recovery.reading import FIXED, options_without, read_number, solve_at, with_gram
from homotopy.results.solution import Solution
from homotopy.uniqueness.reports import VERDICTS
from homotopy.uniqueness.solution_set import user_coefs

_CERTIFICATE_NOISE = 1e-6
_CONDITIONS = {
    "bound": "|z| > 1 with a zero coefficient",
    "sign": "z has the opposite sign",
    "equality": "|z| is not 1",
    "stationarity": "unpenalised, but correlated with the residual",
    "negative": "negative",
    "excluded": "excluded, but not zero",
}


class Violation(NamedTuple):
    """An optimality condition that fails for one variable.

    `condition` is "bound" (a zero coefficient with |z| > 1), "sign" (z opposes the coefficient),
    "equality" (|z| is not 1 on the support), "stationarity" (an unpenalised variable correlates
    with the residual), "negative" (under `positive`) or "excluded".

    >>> check_solution([[1]], [3], [0], 1).violations
    (Violation(variable=0, name='x1', condition='bound', coef=0.0, certificate=3.0),)
    """

    variable: int
    name: str
    condition: str
    coef: Any
    certificate: Any


@dataclass(frozen=True, eq=False, repr=False)
class SolutionCheck(Shown):
    """Whether a proposed vector is a minimiser, why not, and the true `solution`.

    `duality_gap` is taken at the optimal dual point, so it is `objective` less the least one.

    >>> check = check_solution([[1]], [3], [1], 1)
    >>> check.is_optimal, check.duality_gap, check.solution.coef
    (False, 0.5, array([2.]))
    """

    is_optimal: bool
    violations: tuple[Violation, ...]  # the worst first; none if it is optimal
    certificate: Array  # of the proposed vector
    duality_gap: Any
    tolerance: Any
    solution: Solution
    _proposed: Solution  # only for its fit and objective
    _faults: tuple[Violation, ...]  # whatever the tolerance
    _on_bound: tuple[int, ...]

    @property
    def objective(self) -> Any:
        """The loss plus the penalty at the proposed vector.

        >>> check_solution([[1, 1], [1, 1]], [3, 3], [2.5, 0], 1).objective
        2.75
        """
        return self.solution.objective + self.duality_gap

    @property
    def is_unique(self) -> bool | None:
        """Whether the problem has only one minimiser.

        >>> check_solution([[1, 1], [1, 1]], [3, 3], [2.5, 0], 1).is_unique
        False
        """
        return self.solution.is_unique

    def explain(self) -> Explanation:
        """Check the vector as one would by hand: its residual, each condition, and uniqueness.

        >>> check_solution([[1, 1], [1, 1]], [3, 3], [2.5, 0], 1, exact=True).explain()
        A proposed solution at lambda = 1 ...
          Every condition holds, so b is a minimiser.
        ...
          The columns that b uses are independent, but that proves nothing: E has more.
        ...
        """
        return explain_proposal(self)

    def __bool__(self) -> bool:
        return self.is_optimal

    def _document(self) -> Document:
        def row(fault: Violation) -> list[Cell]:
            return [fault.name, fault.coef, fault.certificate, _CONDITIONS[fault.condition]]

        state = "not optimal"
        if self.is_optimal:
            state = (
                "optimal, and unique" if self.is_unique else f"optimal, {VERDICTS[self.is_unique]}"
            )
        rows = [("objective", self.objective), ("duality gap", self.duality_gap)]
        rows += [("tolerance", self.tolerance)] * bool(self.tolerance)
        faults = table(["variable", "coef", "z", "what fails"], self.violations, row, indented=True)
        options = self.solution._problem.features.options
        title = titled(options, "{} at $lambda = {}$", state, self.solution.lam)
        return Document(title, [Facts(rows), faults])


def check_solution(
    X: Any,
    y: Any = None,
    coef: Any = None,
    lam: Any = None,
    *,
    tolerance: Any = None,
    decimals: int | None = None,
    **options: Any,
) -> SolutionCheck:
    """Check whether `coef` minimises the objective at `lam`. Any intercept is fitted to it.

    By default the optimality conditions must hold exactly, or in floats to rounding error.

    Args:
        tolerance: Accept a vector that is this close, in every coefficient, to some minimiser.
        decimals: Accept a minimiser that was rounded to so many decimal places.
        options: Those of `compute_path`. For scikit-learn's alpha pass `loss="mean"`.

    >>> print(check_solution([[1, 1], [1, 1]], [3, 3], [2.5, 0], 1))
    optimal, one of many at lambda = 1 (sum loss, no intercept)...
    >>> check_solution([[3]], [2], [0.56], 1, decimals=2).is_optimal
    True
    """
    y, coef, lam = with_gram(X, y, coef=coef, lam=lam)
    inputs = read_inputs(X, y, options_without(options, "check_solution", *FIXED))
    require_response(inputs)
    table = inputs.labels.per_variable(coef, "coef", 0)
    features, responses = build_problem(inputs, [table, lam])
    field, problem = features.field, responses.problem(features, 0)
    coef, lam = read_in(field, table), read_number(field, lam, "lam")
    tolerance = _read_tolerance(field, tolerance, decimals)
    solution = solve_at(features, responses, lam)
    forbidden = _forbidden(inputs, problem, coef)
    certificate, faults, on_bound = _violations(problem, coef, lam, forbidden)
    support, violations = np.flatnonzero(coef != 0), faults
    point = Point(lam, support, (coef / features.scales)[support], np.zeros(len(support), np.int8))
    if violations and tolerance != 0:
        room = tolerance if field.exact else tolerance + SNAP * (abs(coef) + tolerance)
        violations = () if solution._solutions.meets_box(coef - room, coef + room) else violations
    return SolutionCheck(
        is_optimal=not violations,
        violations=violations,
        certificate=certificate,
        duality_gap=field.export(math.inf if forbidden.any() else _excess(solution, coef)),
        tolerance=field.export(tolerance),
        solution=solution,
        _proposed=replace(solution, _point=point),
        _faults=faults,
        _on_bound=on_bound,
    )


def _read_tolerance(field: Field, tolerance: Any, decimals: int | None) -> Number:
    if decimals is None:
        return read_number(field, 0 if tolerance is None else tolerance, "tolerance", zero=True)
    if tolerance is not None:
        raise TypeError("Give tolerance or decimals, not both.")
    require_count("decimals", decimals, 0)
    if decimals > 300:
        raise ValueError(f"decimals must be at most 300, not {decimals}. Give a tolerance instead.")
    return field.number(1, "decimals") / (2 * 10 ** int(decimals))


def _forbidden(inputs: Inputs, problem: Problem, coef: Array) -> Array:
    """Mark the coefficients that are nonzero though excluded, and those wrongly negative."""
    system = problem.features.system
    excluded = inputs.factors is not None and excluded_by(inputs.factors)
    negative = (coef < 0) & (system.bounds != 0) & ~system.two_sided
    return np.array([(coef != 0) & excluded, negative])


def _violations(
    problem: Problem, coef: Array, lam: Number, forbidden: Array
) -> tuple[Array, tuple[Violation, ...], tuple[int, ...]]:
    """Return a vector's certificate as users see it, its faults, and who is on the bound."""
    features, system, signs = problem.features, problem.features.system, signs_of(coef)
    support, limits, field = np.flatnonzero(signs), features.penalties * lam, features.field
    gradients = problem.gradients(support, coef[support])
    certificate, bounded = field.zeros(features.count), system.eligible & (limits != 0)
    certificate[bounded] = gradients[bounded] / limits[bounded]
    sizes = np.where(system.two_sided | (limits == 0), abs(gradients), gradients)
    misses = np.where(signs != 0, abs(gradients - limits * signs), sizes - limits)
    rounding = 0 if field.exact else _rounding(problem, coef, limits)
    on_bound = np.flatnonzero(bounded & (abs(misses) <= rounding))
    misses = misses - rounding
    excluded, negative = forbidden
    failing = np.flatnonzero((misses > 0) & (system.eligible | (signs != 0)) | excluded | negative)
    conditions = np.select(
        [excluded, negative, limits == 0, signs == 0, gradients * signs < 0],
        ["excluded", "negative", "stationarity", "bound", "sign"],
        "equality",
    )
    failing = failing[np.argsort(-(misses * features.scales)[failing], kind="stable")].tolist()
    shown, names = field.export_array(certificate), features.labels.names_of(failing)
    faults = tuple(
        Violation(j, name, str(conditions[j]), field.export(coef[j]), shown.item(j))
        for j, name in zip(failing, names, strict=True)
    )
    return shown, faults, tuple(on_bound.tolist())


def _rounding(problem: Problem, coef: Array, limits: Array) -> Array:
    """Return the misses that pass for rounding error in a float vector.

    They are those that `Path.verify` allows. But where lambda is small, that could excuse a wrong
    certificate, so there only what rounding the vector itself could cause is allowed.
    """
    features, norms = problem.features, column_norms(problem.features)
    size = problem.response_norm + norms @ abs(coef)
    sizes = size * norms / features.divisor
    least = correlation_errors(problem, coef)
    telling = np.where(limits != 0, _CERTIFICATE_NOISE * limits, np.inf)
    return np.asarray(np.maximum(np.minimum(TOLERANCE * sizes, telling), least))


def _excess(solution: Solution, coef: Array) -> Number:
    """Return the objective at a vector less the least one, as a sum of terms that cannot cancel."""
    problem, point = solution._problem, solution._point
    features, gap = problem.features, coef - user_coefs(problem, point)
    slack = features.penalties @ (abs(coef) * point.lam - coef * correlations(problem, point))
    return max(squared_length(features, gap) + features.ridges @ (gap * gap), 0 * slack) / 2 + slack
