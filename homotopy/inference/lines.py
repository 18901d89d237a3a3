"""The solution along several lines through one response, traced as one batch.

As in `engine.follow_line`, each half of a line is a path in lambda. Here its points stay as they
are traced: at mu times lambda, for the response mu y + tau d. That is mu times the solution at
t = tau / mu. So all is linear in (mu, tau), and an infinite end is an ordinary point, with mu = 0.
"""

import math
from typing import NamedTuple

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.engine import SNAP, Goal, Result, Route, Status, Task, last_basis, solve
from homotopy.errors import PathLimitError, PrecisionError
from homotopy.problem.scaling import powers_of_two


class Lines(NamedTuple):
    """The points at which the lines bend or end, and the origin of each."""

    terms: Array  # a row for each point: mu, tau, and the coefficients of the variables used
    used: Array
    order: Array  # the rows of each line in turn, as t rises
    owners: Array  # the line of each of those


def started(route: Route, task: Task, goal: Goal) -> Task:
    """Return a task that starts at its solution for the lambda `goal.end`."""
    [result] = solve(route, task, goal)
    _require_complete(result)
    return task._replace(start=last_basis(result, goal.end))


def follow_lines(
    route: Route, task: Task, goal: Goal, directions: Task, reach: float = math.inf
) -> Lines:
    """Move a task that is `started` along each direction, at least this far each way."""
    lam, y, system = goal.end, task.responses, route.system
    size = max(np.linalg.norm(y), lam * system.bounds.mean())
    units = powers_of_two(np.linalg.norm(directions.responses, axis=1) / size)
    steps = np.outer(units, [-1, 1]).ravel()
    fars = directions.responses.repeat(2, axis=0) * steps[:, None]
    floors = (task.floors + directions.floors * units).repeat(2)
    # An end within rounding of the start would give a ray no segment.
    end = float(lam * (1 - 2 * SNAP) / (1 + reach / units.min()))
    rays = solve(route, Task(fars, floors, (y - fars) / lam, task.start), goal._replace(end=end))

    seen = np.zeros(len(system.bounds), bool)
    for ray in rays:
        _require_complete(ray)
        seen[ray.knots.variables] = True
    used, lengths = np.flatnonzero(seen), [len(ray.knots.lams) for ray in rays]
    terms, slots = np.zeros((sum(lengths), len(used) + 2)), seen.cumsum() + 1
    lams, ones = np.concatenate([ray.knots.lams for ray in rays]), np.ones(len(seen))
    terms[:, 0], terms[:, 1] = lams / lam, (lam - lams) / lam * steps.repeat(lengths)
    order: list[int] = []
    first = 0
    for place, (ray, length) in enumerate(zip(rays, lengths, strict=True)):
        ray.knots.fill(terms[first : first + length], slots, ones)
        order += range(first, first + length) if place % 2 else range(first + length - 1, first, -1)
        first += length
    owners = (np.arange(len(rays)) // 2).repeat(lengths)
    return Lines(terms, used, np.array(order), owners[order])


def place_of(terms: Array) -> Array:
    """Return t, for points in rows."""
    with np.errstate(divide="ignore"):
        return np.asarray(terms[..., 1] / terms[..., 0])


def _require_complete(result: Result) -> None:
    problem = "The solution could not be followed as y moves"
    if result.status == Status.IMPRECISE:
        raise PrecisionError(f"{problem}: the columns are too nearly dependent. Drop some of them.")
    if result.failed:
        limit = "max_breakpoints" if result.status == Status.TOO_LONG else "max_memory"
        raise PathLimitError(f"{problem}: it outgrows {limit}. Raise that limit.")
