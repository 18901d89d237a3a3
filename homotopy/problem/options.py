"""The options of `compute_path`, and their checks."""

import difflib
import numbers
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.display.document import Cell, Phrase
from homotopy.engine import METHODS

_ELSEWHERE = {
    "alpha_min": "lambda_min",
    "normalize": "standardize",
    "intercept": "fit_intercept",
    "weights": "sample_weight",
    "l1_ratio": "ridge",
}
_ALPHA = (
    ' scikit-learn\'s alpha is lambda under loss="mean": use path.at(alpha), or stop there with '
    "'lambda_min'. glmnet's alpha mixes in a squared penalty: for that use 'ridge'."
)


class Options(NamedTuple):
    loss: str = "sum"
    fit_intercept: bool = False
    standardize: bool = False
    names: Any = None
    lambda_min: Any = 0
    max_active: int | None = None
    exact: bool | None = None
    penalty_factor: Any = None
    sample_weight: Any = None
    positive: Any = False  # once the input is read: True, False or a tuple of flags
    ridge: Any = 0
    method: str = "lasso"
    max_breakpoints: int = 1_000_000
    max_memory: float = 4e9
    progress: bool = True


def read_options(given: Mapping[str, Any]) -> Options:
    """Check keyword options. Those that hold numbers of the problem are checked with the data."""
    for name, value in given.items():
        if name not in Options._fields:
            close = difflib.get_close_matches(_ELSEWHERE.get(name, name), Options._fields, 1)
            hint = _ALPHA if name == "alpha" else f" Did you mean {close[0]!r}?" if close else ""
            known = ", ".join(Options._fields)
            raise TypeError(f"Unknown option {name!r}.{hint} The options are {known}.")
        if value is not None or Options._field_defaults[name] is not None:
            _check(name, value)
    return Options(**given)


def free_signs(options: Options, count: int) -> Array:
    """Mark the variables that `positive` does not constrain."""
    return np.full(count, np.logical_not(options.positive))


def _check(name: str, value: Any) -> None:
    if name in ("loss", "method"):
        require_choice(name, value, ("sum", "mean") if name == "loss" else tuple(METHODS))
    elif name in ("fit_intercept", "standardize", "exact", "progress"):
        if not isinstance(value, (bool, np.bool_)):
            raise TypeError(f"{name} must be True or False, not {value!r}.")
    elif name in ("max_active", "max_breakpoints"):
        require_count(name, value, 0 if name == "max_active" else 1)
    elif name == "max_memory" and not (isinstance(value, numbers.Real) and float(value) > 0):
        raise ValueError(f"max_memory must be a positive number of bytes, not {value!r}.")


def require_choice(name: str, value: Any, choices: tuple[str, ...]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}.")


def require_count(name: str, value: Any, least: int) -> None:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be a whole number, not {value!r}.")
    if int(value) < least:
        raise ValueError(f"{name} must be at least {least}, not {value}.")


def titled(options: Options, template: str, *cells: Cell) -> Phrase:
    """Follow a title with the settings without which its numbers mean nothing."""
    parts = [f"{options.loss} loss", "with intercept" if options.fit_intercept else "no intercept"]
    setting = ", ".join(parts + ["standardised"] * options.standardize)
    return Phrase(template + " ({})", *cells, setting)
