"""`entry_tests`: whether each variable that least angle regression takes in is more than noise.

After some entries the correlations are a + lambda * b, where only a depends on y. The event on
which the tests condition says, for each step so far, that every a_j has its sign and reaches its
bound no sooner than the entrant's. The test of a step moves y at right angles to all earlier
entrants. That changes no earlier lambda, and changes a_j alike at every step. So all the earlier
steps come down to one floor and one ceiling for each variable.
"""

from typing import Any

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.compute import follow, spell_out_options
from homotopy.engine import OFF, System
from homotopy.inference.entries_result import EntryTests
from homotopy.inference.linear import as_rows, room, rounding_of
from homotopy.inference.noise import Noise
from homotopy.inference.reading import WITHOUT_MEANING, read_settings
from homotopy.inference.truncated import Truncated
from homotopy.problem.options import require_count
from homotopy.problem.prepare import prepare
from homotopy.results.path import Path

_TIED = "tied with another event, which Gaussian noise would never give"
_SPANNED = "a combination of the columns that entered earlier"


def entry_tests(
    X: Any, y: Any = None, *, sigma: Any = None, steps: int | None = None, **options: Any
) -> EntryTests:
    """Test each entry along the path of least angle regression, given the path before it.

    The null hypothesis is that the entrant's coefficient is 0 in the regression on the variables so
    far. The options are those of `compute_path`, but an intercept is fitted by default.

    Args:
        sigma: As in `selective_inference`.
        steps: How many steps to test, by default all. Copies of a column enter in one step.

    >>> tests = entry_tests([[1, 0], [0, 1]], [5, -1], sigma=1, fit_intercept=False)
    >>> tests.names, tests.p_values.round(3), tests.forward_stop()
    (('x1', 'x2'), array([0.   , 0.317]), 1)
    """
    if np.any(options.get("positive")):
        raise ValueError(
            "entry_tests follows least angle regression, whose coefficients take either sign, so "
            "it takes no positive=True. selective_inference does."
        )
    if steps is not None:
        require_count("steps", steps, 1)
    settings = read_settings("entry_tests", options, method="lar")._replace(max_active=steps)
    features, responses = prepare(X, y, settings)
    noise = Noise.read(responses.problem(features, 0), sigma)
    path = follow(features, responses)
    # Copies count towards max_active, but take no step of their own.
    while steps and not path.complete and len(_entrants(path)) < steps:
        path = path.extend(max_active=2 * (path._problem.features.goal.max_active))
    lams, groups = [*zip(*_entrants(path)[:steps], strict=True)] or ((), ())
    walk = _Walk(features.system, responses.task.responses[0], features.unpenalised, groups)
    outcomes = [walk.step(group) for group in groups]
    tested = [place for place, outcome in enumerate(outcomes) if not isinstance(outcome, str)]
    p_values = np.full(len(groups), np.nan)
    if tested:
        table = np.array([outcomes[place] for place in tested]) / noise.sigma
        p_values[tested] = Truncated(table[:, 1:], np.arange(len(table)), table[:, 0]).upper_tails()
    owners = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    variables, frozen = [int(j) for group in groups for j in group], features.field.export_array
    return EntryTests(
        path=path,
        variables=tuple(variables),
        names=features.labels.names_of(variables),
        steps=frozen(owners + 1),
        lams=frozen(np.array(lams)[owners]),
        p_values=frozen(p_values[owners]),
        reasons=tuple("" if place in tested else str(outcomes[place]) for place in owners),
        _noise=noise,
    )


def _entrants(path: Path) -> list[tuple[Any, Array]]:
    """Return each positive lambda at which variables first reach their bounds, with those."""
    knots = path._knots
    marked = np.flatnonzero(knots.marks != OFF)
    variables, firsts = np.unique(knots.variables[marked], return_index=True)
    points = knots.owners()[marked[firsts]]
    return [(knots.lams[i], variables[points == i]) for i in np.unique(points) if knots.lams[i] > 0]


class _Basis:
    """Orthonormal vectors, added one at a time."""

    def __init__(self, most: int, length: int, rounding: float) -> None:
        self.vectors, self.count, self.rounding = np.empty((min(most, length), length)), 0, rounding

    def add(self, vector: Array) -> Array | None:
        """Return the new member, or None if the vector is a combination of the old ones."""
        old = self.vectors[: self.count]
        for _ in range(2):  # the second round removes what the rounding of the first left
            vector = vector - (old @ vector) @ old
        length = float(np.linalg.norm(vector))
        if length <= self.rounding:
            return None
        self.vectors[self.count] = vector = vector / length
        self.count += 1
        return vector


class _Walk:
    """The correlations a + lambda * b, and how far each a_j may move without changing a step."""

    def __init__(self, system: System, response: Array, free: Array, groups: Any) -> None:
        self.system, self.rounding = system, rounding_of(system)
        self.columns, self.response = as_rows(system, response, slice(None))
        self.a, self.b = self.columns.correlate(self.response), np.zeros(len(system.bounds))
        self.zero = self.rounding * np.linalg.norm(self.response)
        self.waiting, self.first = system.eligible.copy(), True
        self.falls, self.rises = np.full((2, len(self.a)), np.inf)
        most, rows = len(free) + sum(map(len, groups)), self.columns.length
        self.plain = _Basis(most, rows, self.rounding)
        # A ridge is a further row for each variable. It shapes the path, but has no noise.
        self.ridged = _Basis(most, rows + most, 0) if system.ridge.any() else None
        self._enter(free)

    def _enter(self, group: Array) -> list[tuple[Array, Array]]:
        """Take variables in. Return each direction that they add, with the columns' products."""
        signs, block = np.sign(self.a[group]), self.columns.restricted(group).dense()
        self.waiting[group], directions = False, []
        for j, sign, column in zip(group, signs, block, strict=True):
            added = self.plain.add(column)
            if added is not None:
                products = self.columns.correlate(added)
                pivot = products[j]
                directions.append((added, products))
            if self.ridged is not None:
                extra = np.zeros(len(self.ridged.vectors))
                extra[self.ridged.count] = np.sqrt(self.system.ridge[j])
                longer = self.ridged.add(np.append(column, extra))
                assert longer is not None
                added, pivot = longer[: len(column)], longer @ np.append(column, extra)
                products = self.columns.correlate(added)
            if added is not None:
                self.b = self.b + products * ((sign * self.system.bounds[j] - self.b[j]) / pivot)
                self.a = self.a - products * (added @ self.response)
        return directions

    def step(self, group: Array) -> list[float] | str:
        """Return the entrant's statistic, with how far it may fall and rise, or why not."""
        a, b, bounds, waiting = self.a, self.b, self.system.bounds, self.waiting.copy()
        leader, sign = group[0], np.sign(a[group[0]])
        pace = sign * bounds[leader] - b[leader]  # the leader enters at lambda = a / pace
        # This step says that -lambda * below <= a <= lambda * above. As in R's selectiveInference,
        # all steps but the first also fix the signs of a.
        above = (bounds - b) * (self.first | (a >= -self.zero))
        below = (bounds + b) * (self.first | (a <= self.zero))
        lam, self.first = a[leader] / pace, False
        rises, falls = lam * above - a, lam * below + a
        slacks = np.array([self.rises, self.falls, rises, falls])
        self.rises, self.falls = np.minimum(self.rises, rises), np.minimum(self.falls, falls)
        directions = self._enter(group)
        if len(directions) != 1:
            return _TIED if directions else _SPANNED
        [(direction, products)] = directions
        moves, gain = sign * products, sign * products[leader] / pace
        slopes = np.array([-moves, moves, gain * above - moves, gain * below + moves])
        sizes = self.rounding * (1 + gain * (bounds + abs(b)))
        slopes *= waiting & (abs(slopes) > sizes)
        low, high = room(slacks.ravel(), slopes.ravel())
        low = max(low, -lam / gain)
        if min(-low, high) <= self.zero:
            return _TIED
        return [sign * direction @ self.response, low, high]


spell_out_options(entry_tests, (*WITHOUT_MEANING, "positive"), fit_intercept=True)
