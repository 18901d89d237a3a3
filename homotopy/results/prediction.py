"""Apply coefficients to new rows."""

from dataclasses import replace
from typing import Any

import numpy as np

from homotopy.arithmetic.kernels import Array
from homotopy.problem.containers import Table, read_matrix
from homotopy.problem.model import Features
from homotopy.results.formulas import canonical


def read_new_rows(features: Features, X: Any, name: str) -> tuple[Table, list[int] | None, bool]:
    """Return the rows, where each variable stands if not in its place, and if X is one row."""
    table, count = read_matrix(X, name), features.count
    one_row = np.ndim(X) == 1 and count > 1 and table.values.shape[0] == count
    if one_row:
        table = replace(table, values=table.values.T, index=None, columns=table.index)
    order = features.labels.order_in(table)
    if table.values.shape[1] != count:
        raise ValueError(
            f"{name} has {table.values.shape[1]} columns but the path has {count} variables. "
            "Give the columns that it was computed from."
        )
    return table, order, one_row


def predict(features: Features, X: Any, variables: Array, coefs: Array, intercepts: Any) -> Array:
    """Return X[:, variables] @ coefs.T + intercepts, for coefficients as users see them."""
    table, order, one_row = read_new_rows(features, X, "X")
    columns = variables if order is None else np.array(order)[variables]
    if features.field.exact:
        rows = table.values.toarray() if table.sparse else table.values
        numbers = [
            features.field.export(features.field.number(v, "X")) for v in rows[:, columns].flat
        ]
        rows = np.array(numbers, object).reshape(len(rows), len(columns))
    else:
        if table.values.dtype == object:
            table = replace(table, values=table.floats())
        with np.errstate(all="ignore"):  # the sum is only a quick probe
            suspect = table.values.dtype.kind == "f" and not np.isfinite(float(table.values.sum()))
        if suspect:
            table.require_finite()
        rows = (table.values.tocsc() if table.sparse else table.values)[:, columns].astype(float)
    predictions: Array = rows @ coefs.T + intercepts
    if features.field.exact:
        predictions = canonical(predictions)
    return predictions[0] if one_row else predictions
