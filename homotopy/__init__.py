"""The whole lasso path, exactly. Start with `compute_path`."""

from homotopy.batch import compute_paths
from homotopy.compute import compute_path
from homotopy.errors import PathLimitError, PrecisionError
from homotopy.optimality.verification import Verification
from homotopy.problem.gram import Gram
from homotopy.recovery import *  # noqa: F403
from homotopy.results.events import Event, FalseEntry
from homotopy.results.path import Path
from homotopy.results.segment import Affine, Segment
from homotopy.results.solution import Solution
from homotopy.selection import *  # noqa: F403
from homotopy.symbolic import *  # noqa: F403

__version__ = "0.1.0"

__all__ = [
    "Affine",
    "Event",
    "FalseEntry",
    "Gram",
    "Path",
    "PathLimitError",
    "PrecisionError",
    "Segment",
    "Solution",
    "Verification",
    "compute_path",
    "compute_paths",
]
