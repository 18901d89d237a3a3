"""What a stopped path keeps in order to go on."""

from dataclasses import replace
from typing import Any, NamedTuple

from homotopy.display.progress import Progress
from homotopy.engine import Knots, Result, Route, Task, extend, first_route
from homotopy.problem.model import Features, Problem
from homotopy.problem.options import read_options
from homotopy.problem.penalties import goal_of
lazy from homotopy.problem.exact import require_small


class Rest(NamedTuple):
    tracked: Knots  # the first stage, since a point of least norm is no basis
    task: Task  # of the whole batch
    row: int
    route: Route | None  # with the products that it has formed

    def portable(self) -> Rest:
        return Rest(self.tracked, self.task.part([self.row]), 0, None)


def with_stop(problem: Problem, lambda_min: Any, max_active: int | None) -> Problem:
    features, stop = problem.features, {"lambda_min": lambda_min, "max_active": max_active}
    features.require_data("extend")
    read_options(stop)
    options = features.options._replace(**stop)
    features = replace(features, options=options, goal=goal_of(options, features.field))
    return problem._replace(features=features)


def continued(features: Features, rest: Rest | None) -> tuple[Task, Route, Result]:
    """Go on to the goal of the features."""
    if rest is None:
        raise ValueError("This path cannot be extended. Compute it again, with the later stop.")
    if features.field.exact:
        require_small("The design", (features.columns.length, features.count), features.options)
    task = rest.task.part([rest.row])
    route = first_route(features.system, features.goal, old=rest.route)
    with Progress(features.options.progress, "breakpoints") as progress:
        result = extend(route, task, features.goal, rest.tracked, lambda _, n, __: progress.show(n))
    return task, route, result
