"""The solution at one lambda as the response moves along a line, by way of two paths in lambda.

Scaling y and lambda scales the solution. So on the way from (y, lam) to (d, 0), the point with the
penalty mu * lam has mu times the solution for y + s d at lam, where mu = 1 / (1 + s). Lambda still
falls on that way, and the limits still meet at 0, which is all that the tracker needs.
"""

import math
from typing import NamedTuple

import numpy as np

from homotopy.arithmetic.kernels import Array, Number
from homotopy.engine.core.log import TOUCHING
from homotopy.engine.driver.attempts import solve
from homotopy.engine.driver.goal import Goal, Report, Result, Task
from homotopy.engine.driver.routes import Route
from homotopy.engine.knots import Knots, Point, bends, end_at


class Line(NamedTuple):
    """The least-norm solution for y + t d, at its bends and at both ends."""

    # Its lambdas are -t, so that they fall. Marks say only who is on the boundary at each point.
    # In place of an infinite end it has a point of the last segment.
    knots: Knots
    failure: Result | None  # the first way out that ended early, if any did


def last_basis(result: Result, lam: Number) -> Point:
    """Return the first stage's point at the lambda where a path was stopped, with its ties."""
    assert result.tracked is not None
    tracked = end_at(result.tracked, lam) if isinstance(lam, float) else result.tracked
    return tracked.point(len(tracked.lams) - 1)


def follow_line(
    route: Route,
    task: Task,
    goal: Goal,
    direction: Task,
    lengths: list[Number | None],
    report: Report | None = None,
) -> Line:
    """Move a response back and forth by two lengths, of which None is infinite.

    The task starts at a point of its own first stage, at the lambda `goal.end`.
    """
    lam, y, start, system = goal.end, task.responses, task.start, route.system
    assert start is not None
    unit = (
        1 if system.exact else _balancing_unit(y, lam * system.bounds.mean(), direction.responses)
    )
    floors, rays, failure = task.floors + direction.floors * unit, [], None
    for sign, length in zip((-1, 1), lengths, strict=True):
        if length != 0:
            far = direction.responses * (sign * unit)
            end = lam * 0 if length is None else lam * unit / (unit + length)
            ray = Task(far, floors, (y - far) / lam, start)
            [result] = solve(route, ray, goal._replace(end=end), report)
            failure = failure or (result if result.failed else None)
            knots = result.knots if len(result.knots.lams) else Knots.of([start])
            if len(knots.lams) == 1 and not result.failed:  # the way is lost in the rounding of y
                knots = Knots.of([knots.point(0)._replace(lam=lam)] * 2)
            rays.append(
                _in_t(
                    knots,
                    lam,
                    sign * unit,
                    None if result.failed or length is None else sign * length,
                )
            )
    return Line(_one_line(rays, lengths[0] != 0), failure)


def _balancing_unit(y: Array, bound: float, direction: Array) -> float:
    """Return a power of two that gives a direction the size of y, so neither is rounded off."""
    size, length = max(float(np.linalg.norm(y)), bound), float(np.linalg.norm(direction))
    return float(2.0 ** round(math.log2(size / length))) if size and length else 1.0


def _in_t(knots: Knots, lam: Number, unit: Number, end: Number | None) -> Knots:
    """Return a ray's points as solutions at `lam`, with -t in place of their lambdas."""
    lams, starts, variables, coefs, marks = knots[:5]
    if lams[-1] == 0:
        inside = knots.between(len(lams) - 2, lams[-2] / 2)
        lams, starts, variables, coefs, marks = knots.followed_by(
            len(lams) - 1, Knots.of([inside])
        )[:5]
    places = (lams - lam) / lams * unit
    if end is not None:
        places[-1] = -end
    gains = np.repeat(lam / lams, starts[1:] - starts[:-1])
    return Knots(places, starts, variables, coefs * gains, np.sign(marks) * np.int8(TOUCHING))


def _one_line(rays: list[Knots], has_left: bool) -> Knots:
    """Turn the left ray round and join the right one to it, at a point that stays if it bends."""
    if len(rays) == 1:
        return rays[0].reversed() if has_left else rays[0]
    left, right = rays
    origin, stays = right.point(0), min(len(left.lams), len(right.lams)) == 1
    if not stays and (origin.coefs == 0).any():
        stays = bends(Knots.of([left.point(1), origin, right.point(1)]))[1]
    if not stays:
        first = right.starts[1]
        variables, coefs, marks = (part[first:] for part in right[2:5])
        right = Knots(right.lams[1:], right.starts[1:] - first, variables, coefs, marks)
    return left.reversed().followed_by(len(left.lams) - 1, right)
