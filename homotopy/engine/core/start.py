"""Start from a basis: the one way into a path.

A cold start, going on with a stopped path, going back for a variable that a working set missed,
and changing the arithmetic all restore the state at a point. Above lambda_max that point has only
the unpenalised variables, and 0 stands for its lambda, since nothing there depends on it.
"""

import numpy as np

from homotopy.arithmetic.kernels import Array, kernel
from homotopy.arithmetic.linear import nonzero, zeros
from homotopy.engine.core.dependence import log_dependent
from homotopy.engine.core.judge import Judge
from homotopy.engine.core.log import BASIC, OFF, STILL_OPEN, Entries, Log, entries_at, rewind
from homotopy.engine.core.pivot import cancel_correlation, pivot, set_frozen
from homotopy.engine.core.state import NONE, State, empty, include, move, set_limits


@kernel
def restore(state: State, log: Log, judge: Judge, point: Entries) -> None:
    """Go from any basis to that of a point, with its ties open. Its variables must have slots."""
    size, active, side = len(state.side), state.tableau.active, state.side
    coefs, marks = zeros(state.frozen, size), zeros(np.int8, size)
    slots = zeros(np.int64, len(point.variables))
    for k in range(len(slots)):
        slots[k] = state.slot_of[point.variables[k]]
        coefs[slots[k]], marks[slots[k]] = point.coefs[k], point.marks[k]
    move(state.segment, state.segment.lam * 0 + point.lam)
    empty(state.tied)
    empty(state.members)
    for slot in slots:
        include(state.members, slot)
    # Take off the boundary all but the active slots that the point has too.
    for slot in nonzero(side):
        if active[slot] and marks[slot] != BASIC * side[slot]:
            pivot(state, judge, slot)
        if not active[slot]:
            side[slot], state.riding[slot], state.null_vector[slot] = 0, False, NONE
            set_limits(state, slot)
    # With the right coefficients, those that are to join are on their bounds already.
    frozen, value = state.frozen, state.segment.value
    for slot in range(size):
        if not active[slot] and frozen[slot] != coefs[slot]:
            set_frozen(state, slot, coefs[slot])
    fit_unpenalised(state, log, judge, slots)
    for slot in slots:
        side[slot] = np.sign(marks[slot])
        if abs(marks[slot]) == BASIC and not active[slot]:
            pivot(state, judge, slot)
        if active[slot] and point.lam != 0:
            value[slot] = coefs[slot]  # equal but for the rounding of the pivots
        if marks[slot] != OFF and (coefs[slot] == 0 or not active[slot]):
            include(state.tied, slot)


@kernel
def fit_unpenalised(state: State, log: Log, judge: Judge, slots: Array) -> None:
    """Bring each unpenalised column into the basis, or let it ride if it is in the span."""
    tableau, waiting, count = state.tableau, zeros(np.int64, len(slots)), 0
    for slot in slots:
        waiting[count] = slot
        count += state.bound[slot] == 0 and not (tableau.active[slot] or state.riding[slot])
    waiting = waiting[:count]
    while len(waiting) and judge.is_sound():
        if judge.may_be_dependent(state, waiting[judge.first_of(state, waiting)]):
            for slot in waiting:
                state.riding[slot] = True
            waiting = log_dependent(state, log, judge, waiting, lasting=True)
            for slot in waiting:
                state.riding[slot] = False
        if len(waiting):
            place = judge.first_of(state, waiting)
            slot, waiting[place] = waiting[place], waiting[0]
            correlation = state.segment.value[slot]
            pivot(state, judge, slot)
            if tableau.active[slot]:
                cancel_correlation(state, slot, correlation)
            waiting = waiting[1:]


@kernel
def return_to(state: State, log: Log, judge: Judge, point: int) -> None:
    """Restore a point of the log, and drop it with all that followed, to be written again."""
    restore(state, log, judge, entries_at(log, point))
    rewind(log, point, True)
    nulls = log.nulls
    for row in range(log.first_null, nulls.size):
        if log.deaths[row] == STILL_OPEN:
            state.null_vector[state.slot_of[nulls.variables[nulls.starts[row]]]] = row
