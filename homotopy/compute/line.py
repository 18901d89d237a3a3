"""`response_path`: the solution at one lambda as the response moves."""

import math
from dataclasses import replace
from typing import Any

from homotopy.arithmetic.fields import Field
from homotopy.arithmetic.kernels import Number
from homotopy.compute.single import spell_out_options
from homotopy.display.progress import Progress
from homotopy.engine import first_route, follow_line, last_basis, solve
from homotopy.problem.options import read_options
from homotopy.problem.penalties import read_nonnegative
from homotopy.problem.prepare import prepare_line
from homotopy.results.early_end import early_line_end
from homotopy.results.path import require_finished
from homotopy.results.response import ResponsePath

_WITHOUT_MEANING = ("lambda_min", "max_active", "method")


def response_path(
    X: Any,
    y: Any = None,
    direction: Any = None,
    lam: Any = None,
    between: tuple[Any, Any] = (-math.inf, math.inf),
    **options: Any,
) -> ResponsePath:
    """Follow the least-norm lasso solution at one lambda, as the response is `y + t * direction`.

    Args:
        X, y: As in `compute_path`. A `Gram` needs no y, and then the direction moves its `xty`.
        lam: A positive lambda.
        between: The lowest and the highest t. Either may be infinite.
        options: Those of `compute_path`, but for the method and the two that stop a path.

    >>> line = response_path([[1, 0], [0, 1]], [3, 0], [0, 1], lam=1)
    >>> line.breakpoints
    array([-inf,  -1.,   1.,  inf])
    >>> line.coef(4)
    array([2., 3.])
    """
    for name in set(_WITHOUT_MEANING) & set(options):
        if (name, options[name]) != ("method", "lasso"):
            raise TypeError(f"response_path follows the lasso at one lambda, and takes no {name}.")
    if lam is None and hasattr(X, "xtx"):
        y, direction, lam = None, y, direction
    elif direction is None and hasattr(X, "xtx"):
        y, direction = None, y
    if direction is None or lam is None:
        raise TypeError("response_path needs a direction and a lambda.")
    try:
        low, high = between
    except TypeError, ValueError:
        raise TypeError(f"between must be a pair (low, high), not {between!r}.") from None
    ends = [None if low == -math.inf else low, None if high == math.inf else high]
    features, responses, moves = prepare_line(X, y, direction, read_options(options), [lam, *ends])
    lam = read_nonnegative(features.field, lam, "lam")
    if lam == 0:
        raise ValueError("lam must be positive. At 0 the solution is least squares, for every t.")
    low, high = _read_ends(features.field, ends)
    origin = low if low is not None and low > 0 else high if high is not None and high < 0 else 0
    goal = features.goal._replace(end=lam)
    features, route = replace(features, goal=goal), first_route(features.system, goal)
    start = responses.plus(origin, moves) if origin else responses
    [result] = solve(route, start.task, goal)
    require_finished(start.problem(features, 0), result, start.task, route)
    task = start.task._replace(start=last_basis(result, lam))
    lengths = [None if end is None else abs(end - origin) for end in (low, high)]
    with Progress(features.options.progress, "breakpoints") as progress:
        knots, failure = follow_line(
            route, task, goal, moves.task, lengths, lambda _, points, __: progress.show(points)
        )
    knots = knots._replace(lams=knots.lams - origin)
    between = (0 - knots.lams[0], 0 - knots.lams[-1]) if failure else (low, high)
    line = ResponsePath(responses.problem(features, 0), start.task, moves, origin, knots, between)
    if failure:
        raise early_line_end(failure, line)
    return line


def _read_ends(field: Field, ends: list[Any]) -> list[Number | None]:
    if ends[0] != math.inf and ends[1] != -math.inf:
        read = [None if end is None else field.number(end, "An end of between") for end in ends]
        if read[0] is None or read[1] is None or read[0] < read[1]:
            return read
    raise ValueError("between is empty. Give (low, high) with low < high.")


spell_out_options(response_path, without=_WITHOUT_MEANING)
