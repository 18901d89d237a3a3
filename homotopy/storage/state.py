"""An estimator's attributes as the state that pickle saves, and back."""

from typing import Any

import numpy as np

from homotopy.results.path import Path
from homotopy.storage.parameters import plain, read_parameters, write_parameters
from homotopy.storage.paths import read_path, write_path
from homotopy.storage.validation import read_validation, write_validation

FORMAT = 1


def write_state(attributes: dict[str, Any]) -> dict[str, Any]:
    """Return the state for the `vars` of an estimator."""
    rest, state = dict(attributes), dict[str, Any](format=FORMAT)
    path: Path | None = rest.pop("path_", None)
    if path is not None:
        state["path"] = write_path(path)
    if (solution := rest.pop("solution_", None)) is not None and path is not None:
        state["solution_lambda"] = solution.lam
    if (validation := rest.pop("cv_", None)) is not None:
        state["cross_validation"] = write_validation(validation)
    if "feature_names_in_" in rest:
        rest["feature_names_in_"] = list(rest["feature_names_in_"])
    state |= write_parameters(rest, path)
    return state | {"attributes": {name: plain(value) for name, value in rest.items()}}


def read_state(state: dict[str, Any]) -> dict[str, Any]:
    """Return the attributes for a state."""
    _require_known(state.get("format"))
    attributes = state["attributes"] | read_parameters(state)
    if "feature_names_in_" in attributes:
        attributes["feature_names_in_"] = np.array(attributes["feature_names_in_"], object)
    if "path" in state:
        attributes["path_"] = path = read_path(state["path"])
        if "solution_lambda" in state:
            attributes["solution_"] = path.at(state["solution_lambda"])
        if "cross_validation" in state:
            attributes["cv_"] = read_validation(state["cross_validation"], path)
    return dict(attributes)


def _require_known(number: int | None) -> None:
    if number is None:
        raise ValueError(
            "This estimator was saved by homotopy 0.1, which had no stored format. Fit it again, "
            "or open it with that version."
        )
    if number > FORMAT:
        raise ValueError(
            f"This estimator was saved in format {number}, but this version of homotopy reads "
            f"only up to format {FORMAT}. Upgrade it with: pip install -U lasso-homotopy"
        )
