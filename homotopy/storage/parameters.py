"""Parameters as plain values. Some are given as objects, and `cv` may list rows."""

import inspect
import numbers
from collections.abc import Mapping
from decimal import Decimal
from itertools import compress
from typing import Any

import numpy as np
lazy from sklearn import model_selection

from homotopy.problem.containers import row_labels
from homotopy.problem.labels import Labels
from homotopy.problem.options import free_signs
from homotopy.results.path import Path
from homotopy.selection.folds import Folds

_SCALARS = (type(None), bool, int, float, str)
_UNSAVED_CV = "not saved: set cv again before refitting"


def plain(value: Any) -> Any:
    """Return numbers and their containers as builtins and arrays, and anything else as it is."""
    if isinstance(value, (np.number, np.bool_, np.str_)):
        return value.item()
    if isinstance(value, (numbers.Real, Decimal)) and not isinstance(value, int):
        return float(value)
    if isinstance(value, np.ndarray):
        return plain(value.tolist()) if value.dtype == object else np.asarray(value)
    if type(value) is dict:
        return {plain(key): plain(item) for key, item in value.items()}
    return type(value)(map(plain, value)) if type(value) in (list, tuple) else value


def plain_label(label: Any) -> Any:
    """Keep a label that is a plain value. Any other is known by its text."""
    return plain(label) if type(plain(label)) in _SCALARS else str(label)


def write_parameters(attributes: dict[str, Any], path: Path | None) -> dict[str, Any]:
    """Take the objects out of the attributes, and return the keys that describe them."""
    state, cv, seed = {}, attributes.get("cv"), attributes.get("random_state")
    if isinstance(seed, (np.random.RandomState, np.random.Generator)):
        state["random_state"] = _write_generator(attributes.pop("random_state"))
    if splitter := _write_splitter(cv):
        state["splitter"], attributes["cv"] = splitter, None
    elif path is not None and type(plain(cv)) not in _SCALARS:
        attributes["cv"] = _UNSAVED_CV
    elif isinstance(cv, Folds):  # an estimator that is yet to be fitted needs them
        attributes["cv"] = list(cv)
    if path is not None and attributes.get("penalty_factor") is not None:
        attributes["penalty_factor"] = _write_factors(attributes["penalty_factor"], path)
    if path is not None and "positive" in attributes:
        attributes["positive"] = _write_positive(attributes["positive"], path)
    return state


def read_parameters(state: dict[str, Any]) -> dict[str, Any]:
    parameters = {}
    if splitter := state.get("splitter"):
        parameters["cv"] = getattr(model_selection, splitter["name"])(**splitter["arguments"])
    if "random_state" in state:
        parameters["random_state"] = _read_generator(state["random_state"])
    return parameters


def _write_factors(factors: Any, path: Path) -> Any:
    """Return a dict or an array with the same meaning."""
    if isinstance(factors, Mapping):
        return {plain_label(key): value for key, value in factors.items()}
    if row_labels(factors) is None:
        return factors if type(factors) in (list, tuple) else np.asarray(factors)
    labels = path._problem.features.labels
    values = labels.per_variable(factors, "penalty_factor", 1).values.astype(float)
    return dict(zip(labels.names, values, strict=True)) if _tell_apart(labels) else values


def _write_positive(positive: Any, path: Path) -> Any:
    """Keep plain values. Anything else becomes a list of names, or failing that of flags."""
    features = path._problem.features
    if isinstance(positive, Mapping):
        return {plain_label(key): bool(flag) for key, flag in positive.items()}
    items = list(positive) if type(positive) in (list, tuple, np.ndarray) else [positive]
    if all(type(plain(item)) in _SCALARS for item in items):
        return positive
    labels, flags = features.labels, ~free_signs(features.options, features.labels.count)
    return list(compress(labels.names, flags)) if _tell_apart(labels) else flags.tolist()


def _tell_apart(labels: Labels) -> bool:
    return labels.given is not None and len(set(labels.names)) == labels.count


def _write_splitter(cv: Any) -> dict[str, Any] | None:
    """Describe one of scikit-learn's splitters, if single values define it."""
    name = type(cv).__name__
    if getattr(model_selection, name, None) is not type(cv):
        return None
    if "_metadata_request" in vars(cv):  # from `set_split_request`, which no argument restores
        return None
    held = vars(cv) | getattr(cv, "cvargs", {})  # where a repeated splitter keeps n_splits
    arguments = {key: plain(held.get(key, ...)) for key in inspect.signature(type(cv)).parameters}
    if not all(type(value) in _SCALARS for value in arguments.values()):
        return None
    return {"name": name, "arguments": arguments}


def _write_generator(generator: Any) -> dict[str, Any]:
    legacy = isinstance(generator, np.random.RandomState)
    bits = generator.get_state(legacy=False) if legacy else generator.bit_generator.state
    return {"name": "RandomState" if legacy else "Generator", "state": plain(bits)}


def _read_generator(saved: dict[str, Any]) -> Any:
    bits = getattr(np.random, saved["state"]["bit_generator"])()
    bits.state = saved["state"]
    return getattr(np.random, saved["name"])(bits)
