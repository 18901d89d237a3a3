"""A validated problem, in the engine's units, and its products in the user's."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from homotopy.arithmetic.fields import Field
from homotopy.arithmetic.kernels import Array, Number
from homotopy.engine import Columns, Goal, Knots, System, Task
from homotopy.problem.labels import Labels
from homotopy.problem.options import Options


class Remains(NamedTuple):
    """What a path without data still knows of them."""

    unique: Array | None  # for the lasso, two verdicts for each breakpoint: just above, and at it
    squares: Array  # under `standardize`, of the size of each column that the path uses


def refuse_without_data(what: str) -> ValueError:
    return ValueError(
        f"{what} needs the data, which a saved estimator and a path from without_data() do not "
        "hold. Ask before saving, or compute the path again from X and y."
    )


@dataclass(eq=False)
class Features:
    """X and the options: all that several responses share. It owns its copy of X.

    With X centred if there is an intercept, and W the weights, the objective is

        1/2 (y - X b)' W (y - X b) / divisor + 1/2 sum(ridges b^2) + lam sum(penalties |b|).
    """

    options: Options  # less `names`, `sample_weight` and `penalty_factor`, which are None
    field: Field
    labels: Labels
    columns: Columns  # (x_j - offsets[j]) * scales[j]; for a `Gram`, xtx scaled on both sides
    is_gram: bool
    offsets: Array
    scales: Array  # a user's coefficient is the engine's times this
    weights: Array | None
    divisor: Number  # the total weight under the mean loss, else 1
    system: System
    goal: Goal
    has_factors: bool = False  # whether `penalty_factor` was given
    stands_for: float | None = None  # n, if the rows are made up to have the moments of others
    remains: Remains | None = None  # set once the data have been dropped

    @property
    def count(self) -> int:
        """The number of variables."""
        return self.labels.count

    @cached_property
    def total_weight(self) -> Number:
        """n, which is the sum of the sample weights."""
        self.require_sums("The number of observations")
        if self.stands_for is not None:
            return self.stands_for
        return self.columns.stored.shape[1] if self.weights is None else self.weights.sum()

    @cached_property
    def penalties(self) -> Array:
        """Each variable's share of lambda. An excluded variable is not `system.eligible`."""
        return np.asarray(self.system.bounds / self.scales / self.divisor)

    @cached_property
    def penalised(self) -> Array:
        """Marks the variables that can enter and have a bound."""
        return np.asarray(self.system.eligible & (self.penalties != 0))

    @cached_property
    def unpenalised(self) -> Array:
        """Lists the variables that are fitted at every lambda."""
        return np.flatnonzero(self.system.eligible & ~self.penalised)

    @cached_property
    def ridges(self) -> Array:
        return np.asarray(self.system.ridge / self.scales / self.scales / self.divisor)

    def require_data(self, what: str) -> None:
        if self.remains is not None:
            raise refuse_without_data(what)

    @property
    def has_rows(self) -> bool:
        return not self.is_gram and self.stands_for is None

    def require_sums(self, what: str) -> None:
        """Refuse a problem that does not know n and the residual sum of squares."""
        self.require_data(what)
        if self.is_gram:
            raise ValueError(
                f"{what} needs the rows of X, and a Gram has none. Pass X and y, or Gram.of(X, y)."
            )

    def require_rows(self, what: str) -> None:
        self.require_data(what)
        if not self.has_rows:
            raise ValueError(
                f"{what} needs the rows of X, and a Gram has none, nor are those of a Dask "
                "collection kept. Pass X and y in memory instead."
            )

    def compact_coefs(self, knots: Knots) -> tuple[Array, Array]:
        """Return the variables that a path uses, and their coefficients in the user's units."""
        used, places = knots.used(), np.zeros(self.count, np.int64)
        places[used] = np.arange(len(used))
        return used, knots.fill(self.field.zeros((len(knots.lams), len(used))), places, self.scales)

    def weighted(self, vectors: Array) -> Array:
        return vectors if self.weights is None else vectors * self.weights

    def combine(self, variables: Any, coefs: Array) -> Array:
        """Return (centred X)[:, variables] @ coefs. Several coefficient vectors come in rows."""
        return self.columns.restricted(variables).combine(coefs / self.scales[variables])

    def correlate(self, vectors: Array) -> Array:
        """Return (centred X)' W v / divisor. Several vectors come in rows."""
        return np.asarray(
            self.columns.correlate(self.weighted(vectors)) / (self.scales * self.divisor)
        )

    def hessian(self, left: Any, right: Any) -> Array:
        """Return a block of the smooth part's Hessian, X'WX / divisor + diag(ridges)."""
        left, right = np.asarray(left, int), np.asarray(right, int)
        block = self.columns.restricted(left).dense()
        if self.is_gram:
            block = block[:, right]
        else:
            block = self.columns.restricted(right).correlate(self.weighted(block))
        block = block / np.outer(self.scales[left] * self.divisor, self.scales[right])
        return np.asarray(block + (left[:, None] == right) * self.ridges[right])


class Problem(NamedTuple):
    """Features with one response."""

    features: Features
    response: Array  # y less its offset; for a `Gram`, xty * scales
    offset: Number  # the weighted mean of y if there is an intercept, else 0

    @property
    def response_norm(self) -> float:
        """The weighted norm of a float response."""
        return float(np.sqrt(self.response @ self.features.weighted(self.response)))

    def residuals(self, variables: Any, coefs: Array) -> Array:
        """Return y - fit, where the given variables have these coefficients and the rest 0."""
        return np.asarray(self.response - self.features.combine(variables, coefs))

    def gradients(self, variables: Any, coefs: Array) -> Array:
        """Return minus the gradient of the smooth part, which is lam * penalties * certificate."""
        features, residuals = self.features, self.residuals(variables, coefs)
        gradients = (
            residuals / features.scales if features.is_gram else features.correlate(residuals)
        )
        gradients[..., variables] -= coefs * features.ridges[variables]
        return gradients

    def intercepts(self, variables: Any, coefs: Array) -> Any:
        return self.offset - coefs @ self.features.offsets[variables]


class Responses(NamedTuple):
    """Several responses, in rows."""

    centred: Array  # each is a `Problem.response`
    offsets: Array
    task: Task  # as `Features.system` takes them

    def problem(self, features: Features, index: int) -> Problem:
        return Problem(features, self.centred[index], self.offsets[index])

    def plus(self, factor: Number, other: Responses) -> Responses:
        centred = self.centred + other.centred * factor
        offsets = self.offsets + other.offsets * factor
        return Responses(centred, offsets, self.task.plus(factor, other.task))


def column_squares(features: Features, variables: Array) -> Array:
    """Return the squares of what standardising divides these columns by."""
    if features.remains is not None:
        return np.asarray(features.remains.squares[variables])
    squares = features.field.zeros(len(variables))
    for place, j in enumerate(variables):
        squares[place] = features.hessian([j], [j])[0, 0] - features.ridges[j]
    return squares
