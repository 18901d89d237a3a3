"""The solution along several lines through one response, traced as one batch.

As in `engine.follow_line`, each half of a line is a path in lambda. Here its points stay as they
are traced: at mu times lambda, for the response mu y + tau d. That is mu times the solution at
t = tau / mu. So all is linear in (mu, tau), and an infinite end is an ordinary point, with mu = 0.
"""

from itertools import accumulate
from typing import NamedTuple

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.engine import SNAP, Goal, Knots, Result, Route, Status, Task, last_basis, solve
from homotopy.errors import PathLimitError, PrecisionError
from homotopy.problem.scaling import powers_of_two


class Ray(NamedTuple):
    """Half of a line, on which tau is (1 - mu) * step."""

    knots: Knots  # with mu in place of lambda
    step: float


class Lines(NamedTuple):
    """The points at which the lines bend or end, and the origin of each."""

    terms: Array  # a row for each point: mu, tau, and the coefficients of the variables used
    used: Array
    order: Array  # the rows of each line in turn, as t rises
    owners: Array  # the line of each of those

    @staticmethod
    def of(rays: list[Ray], variables: int) -> Lines:
        """Join rays in pairs, of which the first has t falling."""
        seen, ones = np.zeros(variables, bool), np.ones(variables)
        seen[np.concatenate([knots.variables for knots, _ in rays])] = True
        used, lengths = np.flatnonzero(seen), [len(knots.lams) for knots, _ in rays]
        terms, slots = np.zeros((sum(lengths), len(used) + 2)), np.zeros(variables, int)
        slots[used] = np.arange(len(used)) + 2
        order: list[int] = []
        for place, ((knots, step), end) in enumerate(zip(rays, accumulate(lengths), strict=True)):
            first = end - len(knots.lams)
            terms[first:end, 0], terms[first:end, 1] = knots.lams, (1 - knots.lams) * step
            knots.fill(terms[first:end], slots, ones)
            order += range(first, end) if place % 2 else range(end - 1, first, -1)
        owners = (np.arange(len(rays)) // 2).repeat(lengths)
        return Lines(terms, used, np.array(order), owners[order])


def started(route: Route, task: Task, goal: Goal) -> Task:
    """Return a task that starts at its solution for the lambda `goal.end`."""
    [result] = solve(route, task, goal)
    return task._replace(start=last_basis(_complete(result), goal.end))


def follow_rays(
    route: Route, task: Task, goal: Goal, directions: Task, sides: list[int], reach: float
) -> list[Ray]:
    """Move a task that is `started` at least this far, to these sides of each direction."""
    lam, y = goal.end, task.responses
    size = max(np.linalg.norm(y), lam * route.system.bounds.mean())
    units = powers_of_two(np.linalg.norm(directions.responses, axis=1) / size)
    steps = np.ravel(units[:, None] * sides)
    fars = directions.responses.repeat(len(sides), axis=0) * steps[:, None]
    floors = (task.floors + directions.floors * units).repeat(len(sides))
    # An end within rounding of the start would give a ray no segment.
    end = float(lam * (1 - 2 * SNAP) / (1 + reach / units.min()))
    found = solve(route, Task(fars, floors, (y - fars) / lam, task.start), goal._replace(end=end))
    rays = [_complete(result).knots for result in found]
    return [Ray(k._replace(lams=k.lams / lam), step) for k, step in zip(rays, steps, strict=True)]


def place_of(terms: Array) -> Array:
    """Return t, for points in rows."""
    with np.errstate(divide="ignore"):
        return np.asarray(terms[..., 1] / terms[..., 0])


def _complete(result: Result) -> Result:
    problem = "The solution could not be followed as y moves"
    if result.status == Status.IMPRECISE:
        raise PrecisionError(f"{problem}: the columns are too nearly dependent. Drop some of them.")
    if result.failed:
        limit = "max_breakpoints" if result.status == Status.TOO_LONG else "max_memory"
        raise PathLimitError(f"{problem}: it outgrows {limit}. Raise that limit.")
    return result
