"""The path tracker. It sees columns, bounds and norm weights, and knows no options or names.

    minimise 1/2 |y - X b|^2 + 1/2 sum_j ridge_j b_j^2 + lam sum_j bound_j |b_j|

`solve.trace_paths` is the way in, and `tracker` holds the main loop.
"""

from homotopy.engine.columns import Columns, probe
from homotopy.engine.core.log import OFF, RIDING
from homotopy.engine.core.state import IMPRECISE, NONE, TOO_BIG, TOO_LONG
from homotopy.engine.driver.runs import Arithmetic, Goal, Report, Trace, cancellation
from homotopy.engine.driver.solve import batch_arithmetic, first_arithmetic, trace_paths
from homotopy.engine.knots import Knots, NullVector, Point, interpolate
from homotopy.engine.rounding.tolerances import (
    EPSILON,
    LARGEST_BLUR,
    SNAP,
    TIE_WINDOW,
    data_tolerance,
)
from homotopy.engine.system import System
from homotopy.engine.whole import WholeColumns, small_wholes

__all__ = [
    "EPSILON",
    "IMPRECISE",
    "LARGEST_BLUR",
    "NONE",
    "OFF",
    "RIDING",
    "SNAP",
    "TIE_WINDOW",
    "TOO_BIG",
    "TOO_LONG",
    "Arithmetic",
    "Columns",
    "Goal",
    "Knots",
    "NullVector",
    "Point",
    "Report",
    "System",
    "Trace",
    "WholeColumns",
    "batch_arithmetic",
    "cancellation",
    "data_tolerance",
    "first_arithmetic",
    "interpolate",
    "probe",
    "small_wholes",
    "trace_paths",
]
