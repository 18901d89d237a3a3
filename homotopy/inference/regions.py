"""The changes to each least-squares estimate under which the lasso selects the same variables.

The lasso has the support M just where the lasso on M alone has it and no other variable passes
its bound. So each line is followed on the few columns of M, and the others are only checked.
"""

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.display.progress import Progress
from homotopy.engine import OFF, Knots, Point, Task, first_route, follow_line, last_basis, solve
from homotopy.errors import PrecisionError
from homotopy.inference.linear import Fit, room, rounding_of
from homotopy.problem.model import Features
from homotopy.regression.least_squares import fitted_variables, restricted


class Selection:
    """The support of a solution, or if `signed` its signs, in the engine's units."""

    def __init__(self, features: Features, task: Task, point: Point, signed: bool) -> None:
        self.system, self.goal, self.task = features.system, features.goal, task
        self.signed, self.progress = signed, features.options.progress
        self.variables = fitted_variables(features, point)
        self.coefs = np.zeros(features.count)  # of the penalised variables
        self.coefs[point.variables] = point.coefs * (point.marks != OFF)
        self.tracked = np.union1d(self.variables, point.variables)

    def reaches(self, fit: Fit) -> list[Array]:
        """Return for each estimate the intervals of changes to it that keep the selection."""
        # Row j has the changes in all estimates that go with a change of 1 in the jth.
        spreads, coefs = np.sqrt(fit.covariance.diagonal()), self.coefs[self.variables]
        unrelated = abs(fit.covariance) <= rounding_of(self.system) * np.outer(spreads, spreads)
        slopes = np.where(unrelated, 0, fit.covariance) / spreads[:, None] ** 2
        unique = fit.identified.all() and len(self.tracked) == len(self.variables)
        if not len(coefs) or (self.signed and unique and not self.system.ridge.any()):
            # The residual stays as it is, so nothing joins before a coefficient reaches 0.
            return list(room(abs(coefs), slopes * np.sign(coefs))[:, None])
        self._track(self.tracked)
        reaches = []
        with Progress(self.progress, "variables", len(slopes)) as progress:
            for slope, identified in zip(slopes, fit.identified, strict=True):
                reaches.append(self._reach(slope) if identified else np.empty((0, 2)))
                progress.show(len(reaches))
        return reaches

    def _track(self, tracked: Array) -> None:
        """Solve the problem on these variables, and form their products with all others."""
        system, [response] = self.system, self.task.responses
        self.tracked, self.route = tracked, first_route(restricted(system, tracked), self.goal)
        task = self.task._replace(responses=response[None, tracked if system.is_gram else ...])
        [result] = solve(self.route, task, self.goal)
        _require_complete(result.failed)
        self.start = task._replace(start=last_basis(result, self.goal.end))
        self.others = np.setdiff1d(np.flatnonzero(system.eligible), tracked)
        products = np.vstack([response, system.columns.restricted(tracked).dense()])
        products = products if system.is_gram else system.columns.correlate(products)
        self.products = products[:, self.others]

    def _reach(self, slope: Array) -> Array:
        """Follow the whole line on which the estimates have this slope."""
        system, move = self.route.system, np.zeros(len(self.tracked))
        move[np.searchsorted(self.tracked, self.variables)] = slope
        floors = abs(move[None]) @ system.floors * (not system.is_gram)
        direction = Task(system.columns.combine(move[None]), floors)
        knots, failure = follow_line(self.route, self.start, self.goal, direction, [None, None])
        _require_complete(failure is not None)
        places, coefs = -knots.lams, self._coefs_of(knots)
        signs = np.sign(coefs[:-1] + coefs[1:]) * (system.bounds != 0)
        wanted = np.sign(self.coefs[self.tracked])
        same = np.flatnonzero(
            (signs == wanted if self.signed else abs(signs) == abs(wanted)).all(1)
        )

        # The other variables' distances from their bounds, at both ends of those segments.
        ends = np.array([same, same + 1])
        shifts, coefs = places[ends][..., None] * move, coefs[ends]
        correlations = self.products[0] + (shifts - coefs) @ self.products[1:]
        bounds = self.goal.end * self.system.bounds[self.others]
        sides = [correlations, -correlations] if system.two_sided else [correlations]
        first, last = np.concatenate([bounds - side for side in sides], axis=-1)
        sizes = np.linalg.norm(self.task.responses) + (abs(shifts) + abs(coefs)).sum(axis=(0, 2))
        noise = rounding_of(self.system) * sizes[:, None]
        still = abs(last - first) <= noise
        possible = ~(still & (first < -noise)).any(axis=1)
        riding = (still & (first <= noise))[possible].any(axis=0)
        if riding.any():  # whether they are nonzero is for the least norm to say
            self._track(np.union1d(self.tracked, np.tile(self.others, len(sides))[riding]))
            return self._reach(slope)

        shares = room(first, np.where(still, 0, last - first))
        lows, highs = places[same] + np.diff(places)[same] * shares.T
        places[[0, -1]] = -np.inf, np.inf
        lows, highs = np.maximum(lows, places[same]), np.minimum(highs, places[same + 1])
        return np.asarray(np.column_stack([lows, highs])[possible & (lows < highs)])

    def _coefs_of(self, knots: Knots) -> Array:
        count = len(self.tracked)
        return knots.fill(np.zeros((len(knots.lams), count)), np.arange(count), np.ones(count))


def _require_complete(failed: bool) -> None:
    if failed:
        raise PrecisionError(
            "The selection could not be followed as y moves: the selected columns are too nearly "
            "dependent, or max_breakpoints or max_memory is too small. Use a larger lambda."
        )
