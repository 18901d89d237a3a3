"""Results as tables: pandas DataFrames, and the coefficients that a solution prints."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.display.document import Table, table
from homotopy.problem.options import Options

_INTERCEPT = "(intercept)"


def require_pandas() -> Any:
    try:
        import pandas
    except ImportError as error:
        raise ImportError("to_frame needs pandas. Install it with: pip install pandas") from error
    return pandas


def frame_by_lambda(lams: Array, values: Any, names: Sequence[str] | None = None) -> Any:
    pandas = require_pandas()
    return pandas.DataFrame(values, pandas.Index(lams, name="lam", copy=True), names, copy=True)


def with_intercept(names: Sequence[str], coefs: Array, intercept: Any) -> tuple[list[str], Array]:
    """Put any intercept first. If the coefficients come in rows, there is one for each."""
    if intercept is None:
        return list(names), coefs
    return [_INTERCEPT, *names], np.insert(coefs, 0, intercept, axis=-1)


def coef_frame(names: Sequence[str], coefs: Array, intercept: Any = None) -> Any:
    pandas, (names, coefs) = require_pandas(), with_intercept(names, coefs, intercept)
    return pandas.DataFrame({"coef": coefs}, pandas.Index(names, name="variable"))


def event_frame(events: Sequence[Any]) -> Any:
    rows = [
        (event.lam, event.kind, *variable)
        for event in events
        for variable in zip(event.variables, event.names, event.signs, strict=True)
    ]
    return require_pandas().DataFrame(rows, columns=["lam", "kind", "variable", "name", "sign"])


def coef_table(
    options: Options, names: Sequence[str], coefs: Sequence[Any], intercept: Any
) -> Table:
    rows = [(_INTERCEPT, intercept)] * bool(options.fit_intercept)
    return table(["variable", "coef"], [*rows, *zip(names, coefs, strict=True)])
