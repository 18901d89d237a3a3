"""Columns in the span of the active ones, and the null vectors that they give."""

import numpy as np

from homotopy.arithmetic.kernels import Array, Number, kernel
from homotopy.arithmetic.linear import rough, zeros
from homotopy.engine.core.log import STILL_OPEN, add_entry, close_null_vector, make_room
from homotopy.engine.core.state import NONE, Tracker, give_up, include, is_exact, measure_growth
from homotopy.engine.core.tableau import read_column, sweep
from homotopy.engine.design import GRAM
from homotopy.engine.rounding.refinement import new_fit, refine


@kernel
def may_be_dependent(tracker: Tracker, slot: int) -> bool:
    """Whether the tableau cannot tell an inactive column's distance from the span from zero."""
    noise = tracker.tolerances.pivot * tracker.growth.tau**2
    return not tracker.tableau.active[slot] and rough(tracker.tableau.diagonal[slot]) <= noise


@kernel
def find_null_vector(tracker: Tracker, slot: int, out: Array) -> float:
    """Seek h with X h = 0, 1 at the slot, and otherwise only active entries.

    Return a negative number if there is none, and otherwise a bound on the error in X h.
    """
    tableau, tolerances = tracker.tableau, tracker.tolerances
    active, size = tableau.active, tableau.size
    if not may_be_dependent(tracker, slot):
        return -1.0
    read_column(tableau, slot, out)
    for j in range(size):
        out[j] = -out[j]
    error = 0.0
    if not is_exact(tracker):
        own = zeros(out, size + 1)
        own[slot] = 1
        fit = refine(tracker, new_fit(tracker, out, own, own[size], False))
        error = tolerances.rank * fit.size
        if tracker.design.form == GRAM:
            if -rough(out[slot]) > error * fit.size:
                return -1.0
            error *= tracker.growth.tau
        elif fit.residual_norm > error or tracker.design.ridge[tracker.slots.variable[slot]] != 0:
            return -1.0
    for j in range(size):
        out[j] = out[j] if active[j] else 0
    out[slot] = 1
    return error


@kernel
def is_real_entry(entry: Number, diagonal: Number, error: float) -> bool:
    """An error in X h moves an active entry h[j] up to sqrt(-T[j, j]) times as far."""
    return bool(entry != 0 and (not error or rough(entry) ** 2 > error**2 * -rough(diagonal)))


@kernel
def log_null_vector(
    tracker: Tracker, slot: int, vector: Array, error: float, birth: int, lasting: bool
) -> None:
    diagonal = tracker.tableau.diagonal
    log, variable, size = tracker.log, tracker.slots.variable, tracker.tableau.size
    if lasting:
        tracker.slots.null_vector[slot] = log.nulls.size
    make_room(log.nulls, size)
    add_entry(log.nulls, variable[slot], vector[slot], int(lasting))
    for j in range(size):
        if j != slot and is_real_entry(vector[j], diagonal[j], error):
            add_entry(log.nulls, variable[j], vector[j], int(lasting))
    close_null_vector(log, birth, STILL_OPEN if lasting else birth + 1)


@kernel
def release_riders(tracker: Tracker, leaving: int) -> None:
    """Reopen the case of each rider whose null vector uses a slot that is leaving the basis."""
    log, members, null_vector = tracker.log, tracker.members, tracker.slots.null_vector
    if log.nulls.size == tracker.first_null:
        return
    starts, variables, items = log.nulls.starts, log.nulls.variables, members.items
    variable = tracker.slots.variable[leaving]
    for i in range(members.size):
        place = null_vector[items[i]]
        if place == NONE:
            continue
        for k in range(starts[place], starts[place + 1]):
            if variables[k] == variable:
                log.deaths[place], null_vector[items[i]] = log.points.size, NONE
                include(tracker.tied, items[i])


@kernel
def relate_riders(tracker: Tracker, birth: int) -> None:
    """Log the null vectors among riders that are each independent of the active columns."""
    tableau, slots, tied = tracker.tableau, tracker.slots, tracker.tied
    riders, count = zeros(np.int64, tied.size), 0
    for i in range(tied.size):
        if slots.riding[tied.items[i]] and slots.null_vector[tied.items[i]] == NONE:
            riders[count] = tied.items[i]
            count += 1
    log, place = tracker.log, tracker.log.nulls.size - 1
    while place >= tracker.first_null and log.births[place] == birth:
        if not log.nulls.marks[log.nulls.starts[place]]:
            log.deaths[place] = birth  # from an earlier call for this point, with fewer riders
        place -= 1
    if count < 2:
        return
    vector = zeros(tracker.column, tableau.size)
    for i in range(count):
        error = find_null_vector(tracker, riders[i], vector)
        if error >= 0:
            log_null_vector(tracker, riders[i], vector, error, birth, False)
        elif i < count - 1:
            toggle(tracker, riders[i])
    for i in range(count - 1, -1, -1):
        if tableau.active[riders[i]]:
            toggle(tracker, riders[i])


@kernel
def toggle(tracker: Tracker, slot: int) -> bool:
    """Sweep the tableau on a slot, leaving its old column in `tracker.column`, if that is safe."""
    tableau, column = tracker.tableau, tracker.column
    read_column(tableau, slot, column)
    if not is_exact(tracker):
        distance = -rough(column[slot]) if tableau.active[slot] else rough(column[slot])
        if not distance * tracker.tolerances.largest_trace > 1:
            give_up(tracker, slot)
            return False
    sweep(tableau, slot, column)
    if tracker.slots.riding[slot]:
        measure_growth(tracker, slot)
    return True
