"""The changes to each least-squares estimate under which the lasso selects the same variables.

The lasso has the support M just where the lasso on M alone has it and no other variable passes
its bound. So each line is followed on the few columns of M, and the others are only checked.
"""

from typing import NamedTuple

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.display.progress import Progress
from homotopy.engine import OFF, Point, Task, first_route
from homotopy.inference.linear import Fit, room, rounding_of
from homotopy.inference.lines import Lines, follow_rays, place_of, started
from homotopy.problem.model import Features
from homotopy.regression.least_squares import restricted

_BATCH = 2**13  # lines that are followed at once, times the numbers that each of them needs


class Reaches(NamedTuple):
    pieces: Array  # intervals of changes, in rows
    owners: Array  # the place of the estimate that each belongs to, rising


class Selection:
    """The support of a solution, or if `signed` its signs, in the engine's units."""

    def __init__(self, features: Features, task: Task, point: Point, signed: bool) -> None:
        self.system, self.goal, self.task = features.system, features.goal, task
        self.point, self.signed, self.progress = point, signed, features.options.progress
        self.coefs = np.zeros(features.count)  # of the penalised variables
        self.coefs[point.variables] = point.coefs * (point.marks != OFF)

    def reaches(self, fit: Fit) -> Reaches:
        """Find the changes to each identified estimate that keep the selection."""
        # Row j has the changes in all estimates that go with a change of 1 in the jth.
        variables, spreads = fit.variables, np.sqrt(fit.covariance.diagonal())
        unrelated = abs(fit.covariance) <= rounding_of(self.system) * np.outer(spreads, spreads)
        slopes = np.where(unrelated, 0, fit.covariance)[fit.identified]
        slopes /= spreads[fit.identified, None] ** 2
        unique = len(slopes) == len(variables) == len(self.point.variables)
        if self.signed and unique and not self.system.ridge.any():
            # The residual stays as it is, so nothing joins before a coefficient reaches 0.
            coefs = self.coefs[variables]
            return Reaches(room(abs(coefs), slopes * np.sign(coefs)), np.arange(len(coefs)))
        found: list[Array] = []
        if len(slopes):
            self._track(np.union1d(variables, self.point.variables))
        batch = 1 + _BATCH // (len(self.coefs) + len(variables) ** 2)
        with Progress(self.progress, "variables", len(slopes)) as progress:
            while len(found) < len(slopes):
                found += self._reaches(variables, slopes[len(found) :][:batch])
                progress.show(len(found))
        owners = np.flatnonzero(fit.identified).repeat([len(pieces) for pieces in found])
        return Reaches(np.concatenate([np.empty((0, 2)), *found]), owners)

    def _track(self, tracked: Array) -> None:
        """Solve the problem on these variables, and form their products with all others."""
        system, [response] = self.system, self.task.responses
        self.tracked, self.route = tracked, first_route(restricted(system, tracked), self.goal)
        task = self.task._replace(responses=response[None, tracked if system.is_gram else ...])
        self.start = started(self.route, task, self.goal)
        self.others = np.setdiff1d(np.flatnonzero(system.eligible), tracked, assume_unique=True)
        products = np.vstack([response, system.columns.restricted(tracked).dense()])
        products = products if system.is_gram else system.columns.correlate(products)
        self.products = products[:, self.others]

    def _reaches(self, variables: Array, slopes: Array) -> list[Array]:
        """Follow the whole of each line on which the estimates have one of these slopes."""
        system, moves = self.route.system, np.zeros((len(slopes), len(self.tracked)))
        moves[:, np.searchsorted(self.tracked, variables)] = slopes
        floors = abs(moves) @ system.floors * (not system.is_gram)
        directions = Task(system.columns.combine(moves), floors)
        rays = follow_rays(self.route, self.start, self.goal, directions, [-1, 1], np.inf)
        terms, used, order, owners = Lines.of(rays, len(self.tracked))
        places, coefs = terms[order, :2], np.zeros((len(order), len(self.tracked)))
        coefs[:, used] = terms[order, 2:]
        signs = np.sign(coefs[:-1] + coefs[1:]) * (system.bounds != 0)
        wanted = np.sign(self.coefs[self.tracked])
        same = (signs == wanted if self.signed else abs(signs) == abs(wanted)).all(axis=1)
        same = np.flatnonzero(same & (owners[:-1] == owners[1:]))

        # The other variables' distances from their bounds, at both ends of those segments.
        ends, owners = np.array([same, same + 1]), owners[same]
        places, coefs = places[ends], coefs[ends]
        mus, shifts = places[..., :1], places[..., 1:] * moves[owners]
        correlations = np.concatenate([mus, shifts - coefs], axis=-1) @ self.products
        bounds = mus * (self.goal.end * self.system.bounds[self.others])
        sizes = (abs(shifts) + abs(coefs)).sum(axis=-1, keepdims=True)
        noise = rounding_of(self.system) * (sizes + mus * np.linalg.norm(self.task.responses))
        flips = np.where(self.system.two_sided[self.others], -1, 1)
        sides = [correlations, correlations * flips]
        slacks = np.concatenate([bounds - side for side in sides], axis=-1)
        within, beyond = (slacks > noise).any(axis=0), (slacks < -noise).any(axis=0)
        possible = (within | ~beyond).all(axis=1)
        riding = ~within[possible].all(axis=0)
        if riding.any():  # whether they are nonzero is for the least norm to say
            self._track(np.union1d(self.tracked, np.tile(self.others, len(sides))[riding]))
            return self._reaches(variables, slopes)

        slacks, (left, right) = slacks.compress(possible, axis=1), places[:, possible, None]
        first, last = slacks * (abs(slacks) > noise[:, possible])
        shares = room(first, last - first).clip(0, 1)[..., None]
        pieces, owners = place_of((1 - shares) * left + shares * right), owners[possible]
        kept = pieces[:, 0] < pieces[:, 1]
        return [_joined(pieces[kept & (owners == line)]) for line in range(len(slopes))]


def _joined(pieces: Array) -> Array:
    """Make one of intervals that meet, as those on either side of the origin do."""
    apart = np.ones(pieces.shape, bool)
    apart[1:, 0] = apart[:-1, 1] = pieces[1:, 0] != pieces[:-1, 1]
    return np.asarray(pieces[apart].reshape(-1, 2))
