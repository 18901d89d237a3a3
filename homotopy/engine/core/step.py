"""One step of the tracker: from a breakpoint, along a segment, to the next breakpoint.

The driver repeats it until there is a reason to stop, and that is the first stage. It gives the
fit, the variables on the boundary and one solution. Where that is not the only one it logs null
vectors, from which `least_norm` finds the shortest.
"""

import numpy as np

from homotopy.arithmetic.kernels import Number, kernel
from homotopy.engine.core.direction import choose_direction
from homotopy.engine.core.judge import Event, Judge
from homotopy.engine.core.log import (
    BASIC,
    RIDING,
    TOUCHING,
    Log,
    Rows,
    close_point,
    has_room,
    make_room_for_point,
)
from homotopy.engine.core.ratio_test import crossed_limit, ratio_test
from homotopy.engine.core.start import return_to
from homotopy.engine.core.state import NONE, State, compact, move, tie


@kernel
def step(state: State, log: Log, judge: Judge, end: Number) -> None:
    """Go to the next breakpoint, or to `end` if that comes first."""
    advance(state, log, judge, end)
    if state.rules.freezes_on_turning and log.points.size > log.first_point:
        state.segment = judge.without_retreat(state, log)
    settle(state, log, judge)


@kernel
def settle(state: State, log: Log, judge: Judge) -> None:
    """Settle the ties at a breakpoint, and write it down. A restored state goes on from here."""
    if state.segment.lam != 0:
        choose_direction(state, log, judge)
    if judge.allows_point(state):
        if not has_room(log, state.members.size):
            make_room_for_point(log, state.members.size)
        list_members(state, log.points)
        close_point(log, state.segment.lam, state.members.size)
        if forget_leavers(state):
            compact(state.members)


@kernel
def advance(state: State, log: Log, judge: Judge, end: Number) -> None:
    """Move down to the next event, and tie the slots that reach a limit there."""
    leader, root = ratio_test(state.segment, state.roots)
    if not judge.is_clear(state, leader, root, end):
        move_to_event(state, log, judge, judge.next_event(state, log, end))
    elif root > end:  # the same, for the usual event of a single slot
        limit = crossed_limit(state.segment, leader)
        move(state.segment, root)
        tie(state, leader, limit)
    else:
        move(state.segment, end)


@kernel
def move_to_event(state: State, log: Log, judge: Judge, event: Event) -> None:
    state.segment = event.segment
    if event.is_late:
        return_to(state, log, judge, log.points.size - 1)
    for slot in range(len(event.limits)):
        if event.limits[slot]:
            tie(state, slot, int(event.limits[slot]))


@kernel
def list_members(state: State, points: Rows) -> None:
    """Fill the open row with the coefficient and the mark of each member."""
    value, active, items = state.segment.value, state.tableau.active, state.members.items
    variable, frozen, side, riding = state.variable, state.frozen, state.side, state.riding
    variables, coefs, marks, first = points.variables, points.values, points.marks, points.filled
    for i in range(state.members.size):
        slot, place = np.uint64(items[i]), np.uint64(first + i)  # so never counted from the end
        mark = BASIC if active[slot] else RIDING if riding[slot] else TOUCHING
        variables[place], marks[place] = variable[slot], mark * side[slot]
        coefs[place] = value[slot] if active[slot] else frozen[slot]


@kernel
def forget_leavers(state: State) -> int:
    """Take the tied slots that move inward off the boundary, and count them.

    A rider with no null vector stays tied, since the next change of basis may move it either way.
    """
    leavers = 0
    for i in range(state.tied.size):
        slot = state.tied.items[i]
        state.tied.contains[slot] = state.riding[slot] & (state.null_vector[slot] == NONE)
        if not (state.tableau.active[slot] | state.riding[slot]):
            state.side[slot], state.members.contains[slot] = 0, state.frozen[slot] != 0
            leavers += 1
    compact(state.tied)
    return leavers
