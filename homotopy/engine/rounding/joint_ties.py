"""Ties that need no refinement, since they follow from a dependence among the columns.

If x_j = X_A h + t x_l, and the penalties add up in the same way, then the slack of j is t times
that of l. So j reaches its bound with l, whatever the errors in both.
"""

import numpy as np

from homotopy.arithmetic.kernels import Array, kernel
from homotopy.arithmetic.linear import gathered, indices, nonzero, squared, zeros
from homotopy.engine.core.ratio_test import crossed_limit
from homotopy.engine.core.state import State
from homotopy.engine.core.tableau import block_of
from homotopy.engine.rounding.errors import Errors, longest_regression
from homotopy.engine.rounding.margins import count_near
from homotopy.engine.rounding.refinement import Data
from homotopy.engine.rounding.spans import explained_by_few, may_be_dependent
from homotopy.engine.rounding.tolerances import HARMLESS
from homotopy.engine.rounding.uncertainty import gradients_of


@kernel
def joint_limits(data: Data, errors: Errors, state: State, leader: int, lam: float) -> Array:
    """Return each slot's limit at a join, if all that are near one at `lam` tie so. Else none."""
    segment, tableau, bound = state.segment, state.tableau, state.bound
    near, limits = zeros(np.bool_, len(bound)), zeros(np.int8, len(bound))
    count_near(errors, segment, state, lam, near)
    near[leader], limits[leader] = False, crossed_limit(segment, leader)
    slots = nonzero(near)
    if not len(slots) or tableau.active[leader] or may_be_dependent(errors, state, leader):
        return limits[:0]
    shares = block_of(tableau, indices(leader, leader + 1), slots)[0]
    noise = errors.tolerances.pivot * squared(longest_regression(errors))
    for i in range(len(slots)):
        entry, shares[i] = shares[i], shares[i] / tableau.diagonal[leader]
        left = float(tableau.diagonal[slots[i]] - shares[i] * entry)
        is_ridged = data.design.ridge[state.variable[slots[i]]] != 0
        if tableau.active[slots[i]] or is_ridged or left > noise * (1 + squared(float(shares[i]))):
            return limits[:0]
    shared, lines, _ = gradients_of(tableau, slots, shares, leader)
    own, parents = gathered(state.variable, slots), gathered(state.variable, shared)
    for i in range(len(slots)):
        line, total, size = lines[i], 0.0, 0.0
        for k in range(len(line)):
            line[k] = -line[k]
        if not 0 <= explained_by_few(data, errors, own[i : i + 1], parents, line) <= HARMLESS:
            return limits[:0]
        for k in range(len(line)):
            side = limits[leader] if shared[k] == leader else state.side[shared[k]]
            term = float(line[k] * bound[shared[k]]) * side
            total, size = total + term, size + abs(term)
        keeps_penalty = abs(abs(total) - float(bound[slots[i]])) <= errors.tolerances.rank * size
        if not keeps_penalty or line[-1] == 0:  # without the leader, it would have tied earlier
            return limits[:0]
        limits[slots[i]] = 1 if total > 0 else -1
    return limits
