"""The path tracker. It sees columns, bounds and norm weights, and knows no options or names.

    minimise 1/2 |y - X b|^2 + 1/2 sum_j ridge_j b_j^2 + lam sum_j bound_j |b_j|

This module is its whole interface: `solve` takes a `Route` on a `System`, a `Task` and a `Goal`,
and gives the `Knots` of each path. `core.step` holds the main loop.
"""

from homotopy.engine.columns import Columns, probe
from homotopy.engine.core.log import OFF, RIDING
from homotopy.engine.core.rules import METHODS
from homotopy.engine.core.state import NONE
from homotopy.engine.driver.attempts import extend, solve, solve_ends
from homotopy.engine.driver.choice import batch_route, first_route
from homotopy.engine.driver.goal import UNLIMITED, Goal, Report, Result, Status, Task
from homotopy.engine.driver.line import follow_line, last_basis
from homotopy.engine.driver.routes import Route, cancellation
from homotopy.engine.knots import Knots, NullVector, Point, interpolate
from homotopy.engine.least_norm.blocks import connected
from homotopy.engine.rounding.tolerances import (
    EPSILON,
    SNAP,
    TIE_WINDOW,
    data_tolerance,
)
from homotopy.engine.system import System
from homotopy.engine.whole import WholeColumns, small_wholes

__all__ = [
    "EPSILON",
    "METHODS",
    "NONE",
    "OFF",
    "RIDING",
    "SNAP",
    "TIE_WINDOW",
    "UNLIMITED",
    "Columns",
    "Goal",
    "Knots",
    "NullVector",
    "Point",
    "Report",
    "Result",
    "Route",
    "Status",
    "System",
    "Task",
    "WholeColumns",
    "batch_route",
    "cancellation",
    "connected",
    "data_tolerance",
    "extend",
    "first_route",
    "follow_line",
    "interpolate",
    "last_basis",
    "probe",
    "small_wholes",
    "solve",
    "solve_ends",
]
