"""What each variable does at each breakpoint, read off the zeros and marks of a path."""

from collections import defaultdict
from typing import Any

import numpy as np

from homotopy.engine import RIDING, Knots
from homotopy.explain.blame import Judge
from homotopy.explain.path_words import Move, Step, told_path
from homotopy.explain.solution import Explanation
from homotopy.optimality.certificate import correlations
from homotopy.problem.model import Problem
from homotopy.problem.options import require_count
from homotopy.uniqueness.verdicts import Verdicts

_ORDER = (
    *("up", "down", "leave", "vanish", "cross", "join", "together", "follow", "share"),
    *("resume", "freeze", "ride", "fall", "out"),
)


def explain_path(path: Any, support: Any, signs: Any, limit: int) -> Explanation:
    require_count("limit", limit, 2)
    problem, knots = path._problem, path._knots
    features, count = problem.features, len(knots.lams)
    judge = None if support is None and signs is None else Judge(path, support, signs)
    verdicts = Verdicts(features, knots) if features.options.method == "lasso" else None
    steps = []
    for index in sorted({*range(min(limit - 1, count)), count - 1}):
        scene = _Scene(problem, knots, index)
        blames = judge.blames(index) if judge else []
        lam = features.field.export(knots.lams[index])
        steps.append(Step(index + 1, lam, scene.moves(), scene.remarks(verdicts), blames))
    never_unique = verdicts is not None and not verdicts.on_segment(-1)
    truth = judge.truth() if judge else None
    return Explanation(told_path(features.options, steps, count, never_unique, truth))


class _Scene:
    """One breakpoint, with what is nonzero and what is on the boundary on either side of it."""

    def __init__(self, problem: Problem, knots: Knots, index: int) -> None:
        self._problem, self._knots, self._index = problem, knots, index
        self._is_last = index == len(knots.lams) - 1
        self._method = problem.features.options.method
        self._point = point = knots.point(index)
        marks = zip(point.variables.tolist(), np.sign(point.marks).tolist(), strict=True)
        self._sides = {j: side for j, side in marks if side}
        self._nonzero = self._support(index)
        self._before, self._after = self._support(index - 1), self._support(index + 1)
        self._above, self._below = self._held(index - 1), self._held(index)

    def _support(self, index: int) -> set[int]:
        if not 0 <= index < len(self._knots.lams):
            return set()
        point = self._knots.point(index)
        return set(point.variables[point.coefs != 0].tolist())

    def _held(self, segment: int) -> set[int]:
        """Return E on a segment."""
        if not 0 <= segment < len(self._knots.lams) - 1:
            return set()
        point = self._knots.point(segment)
        return set(point.variables[abs(point.marks) >= RIDING].tolist())

    @property
    def _fit_is_straight(self) -> bool:
        """E and its signs determine the fit, so it bends only where E changes."""
        return self._method == "lasso" and not self._is_last and self._above == self._below

    def moves(self) -> list[Move]:
        groups: dict[str | None, list[int]] = defaultdict(list)
        for j, side in sorted(self._sides.items()):
            if j not in self._above and self._point.lam != 0:
                groups["up" if side > 0 else "down"].append(j)
            groups[self._fate(j)].append(j)
        at_zero = self._sides.keys() - self._nonzero
        if at_zero == {*groups["together"]} and not groups["resume"] + groups["freeze"]:
            groups["join"] = groups.pop("together")  # nothing else could have held them back
        names_of = self._problem.features.labels.names_of
        moves = [Move(kind, names_of(groups[kind])) for kind in _ORDER[:-1] if groups[kind]]
        return moves + self._staying_out(groups["out"])

    def _fate(self, j: int) -> str | None:
        was_held, is_held = j in self._above, j in self._below
        if j in self._nonzero:
            return (
                None if self._is_last or was_held == is_held else "resume" if is_held else "freeze"
            )
        if j in self._before:
            if j in self._after:
                return "cross"
            return "leave" if self._method == "lasso" and not self._is_last else "vanish"
        if self._is_last:
            return None
        if j in self._after:
            return "share" if self._fit_is_straight else "follow" if was_held else "together"
        if was_held:
            return None if is_held else "fall"
        return "ride" if is_held else "out"

    def _staying_out(self, variables: list[int]) -> list[Move]:
        if not variables:
            return []
        features, top, bottom = (
            self._problem.features,
            self._point,
            self._knots.point(self._index + 1),
        )
        falls = correlations(self._problem, top) - correlations(self._problem, bottom)
        rates = [falls[j] * self._sides[j] / (top.lam - bottom.lam) for j in variables]
        pairs = zip(features.labels.names_of(variables), rates, strict=True)
        return [Move("out", [name], features.field.export(rate)) for name, rate in pairs]

    def remarks(self, verdicts: Verdicts | None) -> list[str]:
        index, remarks = self._index, ["straight"] * self._fit_is_straight
        if verdicts is not None and verdicts.at_breakpoint(index):
            remarks += ["regained"] * (not verdicts.on_segment(index - 1))
            remarks += ["lost"] * (not self._is_last and not verdicts.on_segment(index))
        return remarks + ["end" if self._point.lam == 0 else "stopped"] * self._is_last
