"""From a user's input to a path: for one response, a batch of them, or a line."""

from homotopy.compute.batch import compute_paths, follow_all
from homotopy.compute.codes import sparse_codes
from homotopy.compute.line import response_path
from homotopy.compute.single import compute_path, finished_knots, follow, spell_out_options
from homotopy.compute.warming import precompile

__all__ = [
    "compute_path",
    "compute_paths",
    "finished_knots",
    "follow",
    "follow_all",
    "precompile",
    "response_path",
    "sparse_codes",
    "spell_out_options",
]
