"""The arithmetic of a small path, as one would do it by hand.

Every number is read from the path's own points, so the work cannot drift from the answer.
"""

from typing import Any, NamedTuple

import numpy as np

from homotopy.arithmetic.kernels import Array, Number
from homotopy.display.document import Block, Cell, Heading, Phrase, Table, joined, say, vector
from homotopy.engine import RIDING, SNAP, Knots, Point
from homotopy.explain import setting
from homotopy.explain.setting import cleaned
from homotopy.optimality.certificate import correlations
from homotopy.optimality.verification import column_norms
from homotopy.problem.model import Features, Problem
from homotopy.regression.least_squares import least_squares
from homotopy.uniqueness.solution_set import user_coefs

_UNSEEN = 1e-6  # of a bound: only less than this may be taken for rounding error and shown as 0
_PRODUCTS = "$G = X'X$ and $q = X'y$"


def _weight(features: Features) -> str:
    return "" if setting.equal_penalties(features) else "w_j "


def preparation(problem: Problem) -> list[Block]:
    """State the problem, and the rules by which each breakpoint is worked."""
    features, everyone = problem.features, np.arange(problem.features.count)
    names, zeros, w = features.labels.names, features.field.zeros(features.count), _weight(features)
    xty = problem.gradients(everyone, zeros)
    xty = cleaned(xty, lambda: setting.correlation_errors(problem, zeros))
    entries = [setting.gram(features, everyone), xty, *[features.penalties] * bool(w)]
    header = [*names, Phrase("$q$"), *[Phrase("$w$")] * bool(w)]
    recipe = setting.gram_recipe(features, "$G$ and $q$" if features.is_gram else _PRODUCTS)
    return [
        Heading("The problem"),
        *setting.objective(features),
        *setting.data(problem),
        say("The work needs only {}:", recipe),
        setting.labelled(features, Phrase("$G$"), names, header, np.column_stack(entries)),
        Heading("The method"),
        *_rules(features),
    ]


def _rules(features: Features) -> list[Block]:
    w, method, free = _weight(features), features.options.method, features.system.two_sided
    size, side = ("|g_j|", "|g_j - t a_j|") if free.any() else ("g_j", "g_j - t a_j")
    bound = f"{w}(lambda - t)" if w else "lambda - t"
    zero = {
        "lasso": "for an active variable, where $b_j + t d_j = 0$; for any other, where",
        "lar": "none if it is active, since LAR lets it pass through 0; otherwise where",
        "stagewise": "none if it is active, since it moves with its correlation; otherwise where",
    }
    rules = [
        f"The correlations with the residual are $g = q - G b$, and ${size} <= {w}lambda$. Those "
        f"of the active set $A$ stay on that bound, with signs $s$: $g_j = {w}s_j lambda$. So as "
        "$lambda$ falls by $t$, $b$ moves by $t d$ and $g$ falls by $t a$, where "
        f"$G_AA d_A = {'(w s)' if w else 's'}$, $d$ is 0 outside $A$, and $a = G d$.",
        "A variable's candidate is the next positive $lambda - t$ at which it would end that "
        f"motion: {zero[method]} ${side} = {bound}$. The largest candidate wins, and is "
        "the next breakpoint.",
    ]
    if method != "lar":
        rules.append(
            "Where several variables reach the bound at once, $A$ must be such that each that "
            f"joins has $s_j d_j > 0$, and each that stays out has $s_j a_j >= {w.strip() or 1}$."
        )
    if free.any() and not free.all():
        rules.append("A variable that may not be negative has only the upper bound.")
    if len(features.unpenalised):
        rules.append("An unpenalised variable is always active, with $s_j = 0$ and no candidate.")
    return [say(rule) for rule in rules]


class Candidate(NamedTuple):
    """Where a variable would end a segment, if it would: at the bound on one `side`, or at 0."""

    lam: Any = "none"
    side: int | None = None
    wins: bool = False


class Step:
    """The segment below one breakpoint: who moves, how fast, and who ends it."""

    def __init__(self, problem: Problem, knots: Knots, index: int) -> None:
        self._problem, self._features = problem, problem.features
        self._top, self._bottom = top, bottom = knots.point(index), knots.point(index + 1)
        self._is_last = index + 2 == len(knots.lams)
        features, length, weights = self._features, top.lam - bottom.lam, self._features.penalties
        self.signs, self._arrivals = self._sides(top, RIDING), self._sides(bottom, 1)
        self.coefs, self._ends = user_coefs(problem, top), user_coefs(problem, bottom)
        above, below = (correlations(problem, point) * weights for point in (top, bottom))
        self._moving = ((self.coefs != 0) | (self._ends != 0)) & (self.signs != 0)
        self.active = np.union1d(np.flatnonzero(self._moving), features.unpenalised)

        def errors(room: Number) -> Array:
            bounds = setting.correlation_errors(problem, self._ends)
            return np.asarray(np.minimum(bounds, _UNSEEN * room * weights))

        def coef_errors() -> Array:
            norms = column_norms(features)
            return setting.fit_error(problem, self._ends) / np.where(norms != 0, norms, np.inf)

        self.direction = cleaned(self._ends - self.coefs, coef_errors) / length
        self.correlations = cleaned(above, lambda: errors(top.lam))
        self.rates = cleaned(above - below, lambda: errors(length)) / length
        # What each would be at lambda = 0, if the segment went on. Its sign decides a candidate.
        reach = top.lam / length
        coef_limits = self._ends + self.direction * bottom.lam
        self._coef_limits = cleaned(coef_limits, lambda: reach * coef_errors())
        self._limits = cleaned(below - self.rates * bottom.lam, lambda: reach * errors(length))

    def _sides(self, point: Point, least_mark: int) -> Array:
        sides = np.zeros(self._features.count, int)
        sides[point.variables] = np.sign(point.marks) * (abs(point.marks) >= least_mark)
        return sides

    def candidate(self, j: int) -> Candidate:
        features, end = self._features, self._bottom.lam
        export, sign = features.field.export, int(self.signs[j])
        if not features.penalised[j]:
            return Candidate()
        if self._moving[j] and features.options.method == "lasso":
            if self._ends[j] == 0 and end != 0:
                return Candidate(export(end), 0, wins=True)
            if self._coef_limits[j] * sign < 0:
                return Candidate(export(self._coef_limits[j] / self.direction[j]), 0)
        if sign or end == 0:
            return Candidate()
        if self._arrivals[j]:
            return Candidate(export(end), int(self._arrivals[j]), wins=True)
        limit = self._limits[j]
        side = 1 if limit > 0 else -1 if limit < 0 and features.system.two_sided[j] else 0
        if not side:
            return Candidate()
        return Candidate(export(limit / (features.penalties[j] * side - self.rates[j])), side)

    def _decided_candidate(self, j: int) -> Candidate:
        try:
            return self.candidate(j)
        except ValueError:  # a sign depends on the symbol, but the winner never does
            return Candidate("none, or too small")

    def blocks(self) -> list[Block]:
        features = self._features
        candidates = [self._decided_candidate(j) for j in range(features.count)]
        numbers = np.column_stack([self.coefs, self.direction, self.correlations, self.rates])
        rows = []
        for j, row in enumerate(features.field.export_array(numbers).tolist()):
            shown = row if features.system.eligible[j] else [0, 0, "-", "-"]
            found = candidates[j]
            rows.append([features.labels.names[j], *shown, found.lam, self._remark(j, found)])
        header = ["variable", *(Phrase(f"${name}_j$") for name in "bdga"), "candidate", ""]
        winners = [j for j, found in enumerate(candidates) if found.wins]
        return [self._motion(), Table(header, rows, indented=True), self._outcome(winners)]

    def _remark(self, j: int, found: Candidate) -> Cell:
        features = self._features
        if found.side is not None:
            bound = f"{'-' * (found.side < 0)}{_weight(features)}lambda"
            return Phrase(
                (f"$g_j = {bound}$" if found.side else "$b_j = 0$") + ", wins" * found.wins
            )
        if not features.penalised[j]:
            return "unpenalised" if features.system.eligible[j] else "excluded, or zero"
        return "rides" if self.signs[j] and not self._moving[j] else ""

    def _motion(self) -> Block:
        features, active = self._features, self.active
        if not len(active):
            return say("No variable is active, so nothing moves.")
        names = "{" + ", ".join(features.labels.names_of(active.tolist())) + "}"
        direction = features.field.export_array(self.direction[active]).tolist()
        template = "Now $A = ${} with $s = ${}, so the direction is $d_A = ${}."
        if not features.system.ridge.any() and self._are_dependent():
            template += " These columns are dependent, so other directions give the same fit."
            template += " This one keeps the norm of $b$ least." * (
                features.options.method == "lasso"
            )
        return say(template, names, vector(self.signs[active].tolist()), vector(direction))

    def _are_dependent(self) -> bool:
        return bool(least_squares(self._problem, self.active).rank < len(self.active))

    def _outcome(self, winners: list[int]) -> Block:
        end = self._features.field.export(self._bottom.lam)
        if winners:
            who = joined(self._features.labels.names_of(winners))
            tie = "a tie of" if len(winners) > 1 else "from"
            return say(f"The largest candidate is $lambda = {{}}$, {tie} {{}}.", end, who)
        if self._bottom.lam == 0:
            return say("No variable has a candidate, so this line runs on to $lambda = 0$.")
        if self._is_last:
            return say("No candidate comes before the stop, at $lambda = {}$.", end)
        template = (
            "Before any candidate, at $lambda = {}$, a rider must join to keep the norm least."
        )
        return say(template, end)


def result(problem: Problem, point: Point) -> Block:
    features, coefs = problem.features, user_coefs(problem, point)
    line = Phrase("There $b = ${}", vector(features.field.export_array(coefs).tolist()))
    if not features.options.fit_intercept:
        return say("{}.", line)
    intercept = np.array([problem.intercepts(np.arange(features.count), coefs)], coefs.dtype)
    intercept = cleaned(intercept, lambda: SNAP * (abs(coefs) @ abs(features.offsets)))
    return say("{}, and the intercept is $b_0 = {}$.", line, features.field.export(intercept[0]))
