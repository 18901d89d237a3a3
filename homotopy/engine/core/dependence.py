"""Null vectors: the ways in which weight can move among the columns on the boundary.

A rider in the span of the active columns gives one that lasts until one of those leaves. Riders
that depend only on each other and the basis together give more, which hold for one segment.
"""

import numpy as np

from homotopy.arithmetic.kernels import Array, kernel
from homotopy.arithmetic.linear import zeros
from homotopy.engine.core.judge import Judge, Regressions
from homotopy.engine.core.log import Log, close_null_vector, make_room
from homotopy.engine.core.pivot import toggle
from homotopy.engine.core.state import NONE, Motion, State, include


@kernel
def log_null_vector(
    state: State, log: Log, slot: int, found: Regressions, row: int, lasting: bool
) -> None:
    """Write that a slot's column, less the combination in a row of `found`, is zero."""
    basis, coefs, variable = found.basis, found.coefs[row], state.variable
    make_room(log.nulls, len(basis) + 1)
    nulls, first = log.nulls, log.nulls.filled
    variables, entries, marks = nulls.variables[first:], nulls.values[first:], nulls.marks[first:]
    variables[0], entries[0], marks[0], count = variable[slot], 1, lasting, 1
    for k in range(len(basis)):
        if coefs[k] != 0:
            variables[count], entries[count], marks[count] = variable[basis[k]], -coefs[k], 0
            count += 1
    if lasting:
        state.null_vector[slot] = log.nulls.size
    close_null_vector(log, count, lasting)


@kernel
def log_dependent(state: State, log: Log, judge: Judge, slots: Array, lasting: bool) -> Array:
    """Log the null vectors of the slots that are in the span of the basis. Return the other slots.

    If that is the path's own basis, the vectors are `lasting`, and decide their owners' motions.
    """
    found, others, count = judge.regress(state, slots), zeros(np.int64, len(slots)), 0
    for row in range(len(slots)):
        slot, motion = slots[row], found.motions[row]
        if motion == Motion.UNCLEAR:
            others[count] = slot
            count += 1
            continue
        if lasting:
            state.motion[slot] = motion
        if motion == Motion.ALONG or not lasting:
            log_null_vector(state, log, slot, found, row, lasting)
    return others[:count]


@kernel
def release_riders(state: State, log: Log, leaving: int) -> None:
    """Tie again each rider whose null vector uses a slot that has left the basis."""
    starts, variables, items = log.nulls.starts, log.nulls.variables, state.members.items
    null_vector, variable = state.null_vector, state.variable[leaving]
    for i in range(state.members.size):
        row = null_vector[items[i]]
        if row == NONE:
            continue
        for k in range(starts[row], starts[row + 1]):
            if variables[k] == variable:
                log.deaths[row], null_vector[items[i]] = log.points.size, NONE
                include(state.tied, items[i])


@kernel
def relate_riders(state: State, log: Log, judge: Judge) -> None:
    """Log the null vectors among riders that are each independent of the active columns.

    As many as are independent together join the tableau for a moment. The rest depend on those.
    """
    tied, active = state.tied, state.tableau.active
    riders, count = zeros(np.int64, tied.size), 0
    for slot in tied.items[: tied.size]:
        riders[count] = slot
        count += state.riding[slot] and state.null_vector[slot] == NONE
    rest = riders = riders[:count]
    if count < 2 or judge.are_plainly_independent(state, riders):
        return
    while len(rest) and judge.is_sound():
        waiting, count = zeros(np.int64, len(rest)), 0
        for slot in rest:
            if slot != rest[0] and judge.may_be_dependent(state, slot):
                waiting[count] = slot
                count += 1
            elif toggle(state, judge, slot):
                judge.observe_pivot(state, slot)
        rest = log_dependent(state, log, judge, waiting[:count], lasting=False)
    for slot in riders[::-1]:
        if active[slot]:
            toggle(state, judge, slot)
