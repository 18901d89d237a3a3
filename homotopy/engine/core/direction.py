"""Which of the tied slots belong in the basis just below a breakpoint.

That is a small complementarity problem: a tied variable is either active and moving away from zero,
or inactive and staying within its bound. Pivoting on the lowest variable that does neither solves
it in finitely many steps (Murty's rule), though a judge may know a quicker order. An ordinary join
or leave is the case of one variable.
"""

import numpy as np

from homotopy.arithmetic.kernels import kernel
from homotopy.arithmetic.linear import zeros
from homotopy.engine.core.dependence import log_dependent, relate_riders, release_riders
from homotopy.engine.core.judge import Judge
from homotopy.engine.core.log import Log
from homotopy.engine.core.pivot import move_bounds, pivot
from homotopy.engine.core.state import NONE, Motion, State, include, lower, set_limits


@kernel
def choose_direction(state: State, log: Log, judge: Judge) -> None:
    """Pivot until no tied slot is misdirected. Those that stay on the boundary outside, ride."""
    if state.rules.freezes_on_turning:
        tie_all_active(state)
    exchanges = 0
    while judge.is_sound():
        slot = next_pivot(state, log, judge)
        if slot == NONE:
            break
        pivot(state, judge, slot)
        if not state.tableau.active[slot] and log.nulls.size > log.first_null:
            release_riders(state, log, slot)
        elif state.tableau.active[slot]:
            move_bounds(state, judge.gaps_of_ties(state, slot, exchanges))
        judge.observe_exchange(state, slot, exchanges)
        exchanges += 1
    if mark_riders(state) > 1 and judge.is_sound():
        relate_riders(state, log, judge)


@kernel
def tie_all_active(state: State) -> None:
    """If a coefficient may not turn back, its present value is its limit."""
    for i in range(state.members.size):
        slot = state.members.items[i]
        if state.tableau.active[slot] and state.side[slot]:
            include(state.tied, slot)


@kernel
def mark_riders(state: State) -> int:
    """Let the inactive slots that move along the boundary ride, and count them."""
    riders = 0
    for i in range(state.tied.size):
        slot = state.tied.items[i]
        if not state.tableau.active[slot]:
            state.riding[slot] = state.motion[slot] == Motion.ALONG
            riders += state.riding[slot]
            set_limits(state, slot)
    return riders


@kernel
def next_pivot(state: State, log: Log, judge: Judge) -> int:
    """Return the tied slot to pivot on next. If there is none, each has its final motion."""
    chosen, unclear = NONE, 0
    for i in range(state.tied.size):
        slot, motion = state.tied.items[i], Motion.ALONG.value
        if state.null_vector[slot] == NONE:
            motion = judge.motion(state, slot)
        state.motion[slot] = motion
        unclear += motion == Motion.UNCLEAR
        if is_misdirected(state, slot):
            chosen = slot if chosen == NONE else judge.sooner(state, chosen, slot)
    return next_close_pivot(state, log, judge) if unclear and chosen == NONE else chosen


@kernel
def next_close_pivot(state: State, log: Log, judge: Judge) -> int:
    """Decide every unclear motion, which is dear, and then do as `next_pivot` does."""
    tied, motion = state.tied.items[: state.tied.size], state.motion
    unclear, count = zeros(np.int64, len(tied)), 0
    for i in range(len(tied)):
        unclear[count] = tied[i]
        count += motion[tied[i]] == Motion.UNCLEAR
    rest = log_dependent(state, log, judge, unclear[:count], lasting=True)
    if len(rest):
        state.segment, motions = judge.slow_motions(state, rest)
        for i in range(len(rest)):
            motion[rest[i]] = motions[i]
    chosen = idle = NONE
    for i in range(len(tied)):
        if is_misdirected(state, tied[i]):
            chosen = tied[i] if chosen == NONE else judge.sooner(state, chosen, tied[i])
        # An active variable that would stand still rides outside the basis instead.
        elif state.tableau.active[tied[i]] and motion[tied[i]] == Motion.ALONG:
            idle = tied[i] if idle == NONE else lower(state, idle, tied[i])
    return idle if chosen == NONE else chosen


@kernel
def is_misdirected(state: State, slot: int) -> bool:
    """Whether a tied slot has to join or leave. This says what happens at an event."""
    motion, active = state.motion[slot], state.tableau.active[slot]
    if state.rules.joins_on_touching:
        return bool(not active and (motion == Motion.OUTWARD or motion == Motion.INWARD))
    return bool(motion == Motion.OUTWARD)
