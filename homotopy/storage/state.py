"""An estimator's attributes as the state that pickle saves, and back."""

from typing import Any

import numpy as np

from homotopy.storage.parameters import plain, read_parameters, write_parameters
from homotopy.storage.paths import read_path, write_path
from homotopy.storage.validation import read_validation, write_validation

FORMAT = 2
_RESULTS = ("path_", "solution_", "cv_")


def write_state(attributes: dict[str, Any]) -> dict[str, Any]:
    """Return the state for the `vars` of an estimator, in the lowest format that holds them."""
    rest = dict(attributes)
    results = {name: value for name in _RESULTS if (value := rest.pop(name, None)) is not None}
    path = results.get("path_")
    if isinstance(path, list):
        each = (dict(zip(results, own, strict=True)) for own in zip(*results.values(), strict=True))
        state, path = {"format": 2, "outputs": [*map(_write_output, each)]}, path[0]
    else:
        state = {"format": 1, **_write_output(results)}
    if "feature_names_in_" in rest:
        rest["feature_names_in_"] = list(rest["feature_names_in_"])
    state |= write_parameters(rest, path)
    return state | {"attributes": {name: plain(value) for name, value in rest.items()}}


def read_state(state: dict[str, Any]) -> dict[str, Any]:
    """Return the attributes for a state."""
    _require_known(state.get("format"))
    attributes = state["attributes"] | read_parameters(state) | _read_output(state)
    if outputs := [*map(_read_output, state.get("outputs", ()))]:
        attributes |= {name: [output[name] for output in outputs] for name in outputs[0]}
    if "feature_names_in_" in attributes:
        attributes["feature_names_in_"] = np.array(attributes["feature_names_in_"], object)
    if {"coef_", "intercept_"} <= attributes.keys():  # a single intercept was saved as a float
        dtype = np.result_type(np.asarray(attributes["coef_"]), np.float32)
        attributes["intercept_"] = np.array(attributes["intercept_"], dtype)[()]
    return dict(attributes)


def _write_output(results: dict[str, Any]) -> dict[str, Any]:
    if "path_" not in results:
        return {}
    saved = {"path": write_path(results["path_"])}
    if "solution_" in results:
        saved["solution_lambda"] = results["solution_"].lam
    if "cv_" in results:
        saved["cross_validation"] = write_validation(results["cv_"])
    return saved


def _read_output(saved: dict[str, Any]) -> dict[str, Any]:
    if "path" not in saved:
        return {}
    path = read_path(saved["path"])
    results: dict[str, Any] = {"path_": path}
    if "solution_lambda" in saved:
        results["solution_"] = path.at(saved["solution_lambda"])
    if "cross_validation" in saved:
        results["cv_"] = read_validation(saved["cross_validation"], path)
    return results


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
