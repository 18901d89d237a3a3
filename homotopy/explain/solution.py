"""A solution, worked as a textbook would work it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from homotopy.display.document import Document
from homotopy.display.shown import Shown
from homotopy.engine import Point
from homotopy.explain.solution_words import Correlation, Working, worked_solution
from homotopy.optimality.certificate import correlations
from homotopy.problem.model import Problem

_MOST_CORRELATIONS = 20


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(Shown):
    """A worked account of a solution or a path. It prints as text, and notebooks typeset it.

    >>> from homotopy import compute_path
    >>> compute_path([[2]], [4]).explain()
    The lasso path in 2 breakpoints (sum loss, no intercept)
    ...
    1. At lambda = 8
      x1 reaches the boundary, with a positive correlation.
    ...
    """

    _content: Document

    def _document(self) -> Document:
        return self._content

    def _repr_html_(self) -> None:
        """Notebooks would prefer HTML to LaTeX, if there were any."""

    def latex(self) -> str:
        """Return the LaTeX source, as one formula that needs only amsmath.

        >>> from homotopy import compute_path
        >>> "lambda" in compute_path([[2]], [4]).explain().latex()
        True
        """
        return self._repr_latex_()


def explain_solution(problem: Problem, point: Point, solution: Any) -> Explanation:
    features = problem.features
    loss, penalty = map(features.field.export, solution._loss_and_penalty)
    rows = _correlations(problem, point, solution)
    working = Working(
        options=features.options,
        is_gram=features.is_gram,
        equal_penalties=not features.options.standardize
        and features.options.penalty_factor is None,
        loss=loss,
        penalty=penalty,
        correlations=rows,
        left_out=features.count - len(rows),
        moved=_moved(solution) if features.options.method == "lasso" else [],
    )
    return Explanation(worked_solution(solution, working))


def _correlations(problem: Problem, point: Point, solution: Any) -> list[Correlation]:
    features = problem.features
    export, penalties = features.field.export, features.penalties
    scaled = correlations(problem, point)
    listed, on_bound = list(range(features.count)), set(solution.equicorrelation)
    if len(listed) > _MOST_CORRELATIONS:
        nearness = (abs(scaled) if features.system.two_sided else scaled).tolist()
        listed.sort(key=lambda j: (j in on_bound, nearness[j]), reverse=True)
        listed = listed[:_MOST_CORRELATIONS]

    def row(j: int) -> Correlation:
        name, coef = solution.names[j], solution.coef[j]
        if not features.system.eligible[j]:
            return Correlation(name, coef, "-", None, "barred")
        if penalties[j] == 0:
            return Correlation(name, coef, 0, 0, "free")
        numbers = export(scaled[j] * penalties[j]), export(point.lam * penalties[j])
        return Correlation(name, coef, *numbers, "on" if j in on_bound else "inside")

    return [row(j) for j in listed]


def _moved(solution: Any) -> list[tuple[str, Any, Any]]:
    witness = solution.witness
    moved = [] if witness is None else np.flatnonzero(witness != solution.coef).tolist()
    return [(solution.names[j], solution.coef[j], witness[j]) for j in moved]
