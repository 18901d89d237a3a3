"""Ties that follow from a dependence among the columns.

If x_j = X_A h + t x_l, and the penalties add up in the same way, then the slack of j is t times
that of l. So j reaches its bound with l, whatever the errors in both.
"""

import numpy as np

from homotopy.arithmetic.kernels import Array, kernel
from homotopy.arithmetic.linear import (
    copied,
    gathered,
    indices,
    nonzero,
    resized,
    squared,
    zeros,
)
from homotopy.engine.core.ratio_test import crossed_limit
from homotopy.engine.core.state import LOWER, UPPER, State, copy_of
from homotopy.engine.core.tableau import active_slots, block_of
from homotopy.engine.rounding.audit import allowed_miss
from homotopy.engine.rounding.errors import Errors, longest_regression
from homotopy.engine.rounding.margins import count_near
from homotopy.engine.rounding.refinement import Data, find_misses, point_fit
from homotopy.engine.rounding.spans import explained_by_few, may_be_dependent, signed_penalty
from homotopy.engine.rounding.tolerances import HARMLESS, SPLIT_TIE, WIDE_BERTH
from homotopy.engine.rounding.uncertainty import gradients_of


@kernel
def joint_limits(data: Data, errors: Errors, state: State, leader: int, lam: float) -> Array:
    """Return each slot's limit at a join, if all that are near one at `lam` tie so. Else none."""
    segment = state.segment
    near, limits = zeros(np.bool_, len(state.side)), zeros(np.int8, len(state.side))
    count_near(errors, segment, state, lam, near)
    near[leader], limits[leader] = False, crossed_limit(segment, leader)
    slots, basis, sides = nonzero(near), with_leader(state, leader), copied(state.side)
    sides[leader] = limits[leader]
    for slot in slots:
        coefs, error = regression_with(data, errors, state, leader, slot)
        if not 0 <= error <= HARMLESS:
            return limits[:0]
        total, size = signed_penalty(data, state, sides, basis, coefs)
        is_watched = (segment.watch[slot] & (UPPER if total > 0 else LOWER)) != 0
        own = data.design.bounds[state.variable[slot]]
        if not is_watched or abs(abs(float(total)) - float(own)) > errors.tolerances.rank * size:
            return limits[:0]
        limits[slot] = 1 if total > 0 else -1
    return limits if len(slots) else limits[:0]


@kernel
def with_leader(state: State, leader: int) -> Array:
    basis = active_slots(state.tableau)
    basis = resized(basis, len(basis) + 1)
    basis[-1] = leader
    return basis


@kernel
def regression_with(
    data: Data, errors: Errors, state: State, leader: int, slot: int
) -> tuple[Array, float]:
    """Regress a column on the basis and then a leader that joins it.

    Give `explained_by_few` too, or -1 unless the column depends on them and needs the leader.
    """
    tableau, own = state.tableau, indices(slot, slot + 1)
    share, variables = block_of(tableau, own, indices(leader, leader + 1))[0], state.variable
    is_active = tableau.active[leader] or tableau.active[slot]
    is_ridged = data.design.ridge[variables[slot]] != 0
    if is_active or is_ridged or may_be_dependent(errors, state, leader):
        return share, -1.0
    entry, share[0] = share[0], share[0] / tableau.diagonal[leader]
    noise = errors.tolerances.pivot * squared(longest_regression(errors))
    if float(tableau.diagonal[slot] - share[0] * entry) > noise * (1 + squared(float(share[0]))):
        return share, -1.0
    shared, lines, _ = gradients_of(tableau, own, share, leader)
    coefs, parents = lines[0], gathered(variables, shared)
    for k in range(len(coefs)):
        coefs[k] = -coefs[k]
    error = explained_by_few(data, errors, gathered(variables, own), parents, coefs)
    return coefs, error if coefs[-1] != 0 else -1.0


@kernel
def magnified_gaps(data: Data, errors: Errors, state: State, slot: int) -> Array:
    """Return `Judge.gaps_of_ties`.

    A rider is off its bound by the data's rounding. Once it is in a basis that magnifies this
    visibly, refinement would close the gap by a jump of the coefficients, and spoil their signs.
    """
    if -float(state.tableau.diagonal[slot]) * errors.tolerances.rank < SPLIT_TIE:
        return state.frozen[:0]
    fit, lam = point_fit(copy_of(state.segment)), state.segment.lam
    gaps = find_misses(data, state, fit, False)
    allowed = allowed_miss(data, errors, state, fit.coefs)
    for j in range(len(gaps)):
        # An audit sees no gap that a bound has taken up, so those count too.
        given = data.design.bounds[state.variable[j]]
        whole = abs(float(gaps[j] + lam * int(state.side[j]) * (state.bound[j] - given)))
        gaps[j] = gaps[j] / lam * int(whole <= min(allowed, WIDE_BERTH * float(lam * given)))
    return gaps
