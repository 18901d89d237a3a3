"""The least of |X b|^2 with z'b_S = 1 and |b off S|_1 <= cone, for one sign pattern z.

Such a b lies in the compatibility cone whatever its own signs, since |b_S|_1 >= z'b_S. So the least
over all z is the constant. Append the row z to X, with response 1 there and 0 elsewhere, and leave
S unpenalised: each point of that lasso path, divided by z'b_S, is the minimiser for its own cone.
"""

from dataclasses import replace

import numpy as np
lazy from scipy import sparse

from homotopy.arithmetic.kernels import Array, Number
from homotopy.engine import Columns, System, Task, first_route, solve
from homotopy.errors import PrecisionError
from homotopy.problem.model import Features


def flattest_direction(features: Features, support: Array, signs: Array, cone: Number) -> Array:
    """Return the minimiser in the user's units, scaled to a penalty of 1 on the support."""
    system, field = features.system, features.field
    pulls, outside = field.zeros(features.count), system.bounds.copy()
    pulls[support], outside[support] = system.bounds[support] * signs, system.bounds[support] * 0
    extended, response = _with_row(replace(system, bounds=outside), pulls / abs(pulls).max())
    route = first_route(extended, features.goal)
    [result] = solve(route, Task(response[None], np.zeros(1)), features.goal)
    if result.failed:
        raise PrecisionError(
            "The paths behind the compatibility constant cannot be followed to their ends: the "
            "columns are too nearly dependent, or too many. Drop some of them."
        )
    knots, coefs = result.knots, field.zeros(features.count)
    slack = cone * pulls[knots.variables] * knots.coefs - outside[knots.variables] * abs(
        knots.coefs
    )
    slacks = np.add.reduceat(slack, knots.starts[:-1])
    point = knots.point(len(slacks) - 1)
    for past in np.flatnonzero(slacks < 0)[:1]:
        above, below = slacks[past - 1], slacks[past]
        top, bottom = knots.ends(past - 1)
        point = top._replace(coefs=(bottom.coefs * above - top.coefs * below) / (above - below))
    coefs[point.variables] += point.coefs
    coefs = coefs * features.scales
    return np.asarray(coefs / (features.penalties * abs(coefs))[support].sum())


def _with_row(system: System, row: Array) -> tuple[System, Array]:
    """Return the system with one more row, and the response that is 1 there and 0 elsewhere."""
    stored, shifts, ones = system.columns.stored, system.columns.shifts, system.columns.ones
    if system.is_gram:
        return replace(system, columns=Columns(stored + np.outer(row, row))), row
    response = np.full(system.shape[0] + 1, row[0] * 0, row.dtype)
    response[-1] += 1
    if ones is None:
        return replace(system, columns=Columns(np.column_stack([stored, row]))), response
    stored = sparse.hstack([stored, sparse.csr_array(row[:, None])], format="csr")
    return replace(system, columns=Columns(stored, shifts, np.append(ones, 0))), response
