"""A float path as plain arrays in the user's units, and back."""

from typing import Any

import numpy as np

from homotopy.arithmetic.fields import FLOATS
from homotopy.engine import OFF, RIDING, Knots
from homotopy.problem.labels import Labels
from homotopy.problem.model import Remains
from homotopy.problem.options import Options
from homotopy.results.path import Path
from homotopy.results.without_data import bare_problem
from homotopy.storage.parameters import plain, plain_label

_OPTIONS = ("loss", "method", "fit_intercept", "standardize", "positive", "ridge")
_CAVEATS = ("resolved_to", "uncertain_below")  # optional


def write_path(path: Path) -> dict[str, Any]:
    bare = path.without_data()
    problem, knots, features = bare._problem, bare._knots, bare._problem.features
    assert features.remains is not None
    names, marks = features.labels.given, abs(knots.marks)
    sizes = (marks != OFF).astype(np.int8) + (marks >= RIDING)
    return {
        "options": {name: plain(getattr(features.options, name)) for name in _OPTIONS},
        "names": None if names is None else [plain_label(name) for name in names],
        "breakpoints": knots.lams,
        "starts": knots.starts.astype(np.int64),
        "variables": knots.variables.astype(np.int32),
        "coefs": knots.coefs,
        "boundary": (np.sign(knots.marks) * sizes).astype(np.int8),
        "penalties": features.penalties,
        "ridges": features.ridges,
        "eligible": features.system.eligible,
        "x_means": features.offsets,
        "y_mean": float(problem.offset),
        "x_squares": features.remains.squares,
        "unique": features.remains.unique,
        **{name: float(getattr(knots, name)) for name in _CAVEATS},
    }


def read_path(saved: dict[str, Any]) -> Path:
    def array(key: str) -> Any:  # a copy, since joblib may give a read-only map of the file
        return None if saved[key] is None else np.array(saved[key])

    names = None if saved["names"] is None else tuple(saved["names"])
    problem = bare_problem(
        Options(**{name: saved["options"][name] for name in _OPTIONS}),
        FLOATS,
        Labels(len(saved["penalties"]), names),
        penalties=array("penalties"),
        eligible=array("eligible"),
        ridges=array("ridges"),
        offsets=array("x_means"),
        offset=saved["y_mean"],
        remains=Remains(array("unique"), array("x_squares")),
    )
    marks = array("boundary")  # the engine marks variables with the same codes
    lams, starts, variables, coefs = map(array, ("breakpoints", "starts", "variables", "coefs"))
    caveats = {name: saved.get(name, 0.0) for name in _CAVEATS}
    return Path(problem, Knots(lams, starts, variables, coefs, marks, **caveats))
