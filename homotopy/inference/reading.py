"""The arguments that the functions of this folder share."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from homotopy.arithmetic.fields import FLOATS
from homotopy.problem.options import Options, read_options
from homotopy.problem.penalties import read_nonnegative
from homotopy.selection.folds import read_seed

WITHOUT_MEANING = ("lambda_min", "max_active", "method", "exact")


def read_settings(function: str, given: Mapping[str, Any], method: str = "lasso") -> Options:
    """Read the options of `compute_path`, with an intercept by default, and always in floats."""
    options = read_options({"fit_intercept": True, "method": method, **given})
    if options.exact:
        raise ValueError(f"{function} works in floating point. Leave exact=True out.")
    for name, value in (("lambda_min", 0), ("max_active", None), ("method", method)):
        if getattr(options, name) != value:
            raise TypeError(f"{function} takes no {name}, since it sets that itself. Leave it out.")
    return options._replace(exact=False)


def read_positive(value: Any, name: str) -> float:
    number = read_nonnegative(FLOATS, value, name)
    if number == 0:
        raise ValueError(f"{name} must be positive, not 0.")
    return float(number)


def read_share(value: Any, name: str) -> float:
    share = FLOATS.number(value, name)
    if not 0 < share < 1:
        raise ValueError(f"{name} must lie strictly between 0 and 1, but it is {value}.")
    return share


def generator(seed: Any) -> np.random.Generator:
    """Return a stream apart from `default_rng(seed)`, from which simulated data often come."""
    return np.random.default_rng(read_seed(seed).integers(2**63, size=2))
