"""Where the slots reach their limits, and how sure the unrefined values make us of that."""

import numpy as np

from homotopy.arithmetic.kernels import Number, kernel
from homotopy.arithmetic.linear import larger, rough
from homotopy.engine.core.state import (
    DOWN,
    NONE,
    UP,
    Tracker,
    approach,
    gain_floor,
    screen,
    squared_gain,
)
from homotopy.engine.rounding.tolerances import TIE_WINDOW


@kernel
def first_to_limit(tracker: Tracker) -> tuple[int, Number]:
    """Return the watched slot that is first to reach a limit, and where; or NONE and 0."""
    slots, roots, anchor, size = tracker.slots, tracker.roots, tracker.anchor, tracker.tableau.size
    value, slope, reach, watch = slots.value, slots.slope, slots.reach, slots.watch
    zero = first = anchor * 0
    for j in range(size):
        # The limits meet at lambda = 0, so the value there says which one is crossed.
        at_zero = value[j] - anchor * slope[j]
        above = at_zero > 0
        rate = (reach[j] if above else -reach[j]) - slope[j]
        watched = ((watch[j] & (UP if above else DOWN)) != 0) & (rate != 0)
        root = (at_zero if watched else zero) / (rate if watched else zero + 1)
        roots[j], first = root, larger(first, root)
    leader = size - 1
    for j in range(size):
        leader = min(leader, j if roots[j] == first else size)
    return (leader, first) if first > 0 else (NONE, zero)


@kernel
def heads_for(tracker: Tracker, slot: int) -> int:
    """Return the side on which a slot's value lies at lambda = 0."""
    return 1 if tracker.slots.value[slot] > tracker.anchor * tracker.slots.slope[slot] else -1


@kernel
def margin(tracker: Tracker, slot: int, lam: float, rate: float) -> float:
    """Return the slack below which a slot may count as at a limit, if it closes in at this rate."""
    tolerances = tracker.tolerances
    noise = screen(tracker, slot) * tracker.growth.size
    if not tolerances.resolves_ties or lam == 0:
        return noise
    # A finer arithmetic merges only narrow ties, however far rounding the data could move a slack.
    own_share = (64 * tolerances.roundoff + tracker.growth.drift) / tolerances.screen
    return min(noise, noise * own_share + 2 * TIE_WINDOW * lam * rate)


@kernel
def root_error(tracker: Tracker, leader: int, root: Number) -> float:
    if leader == NONE:
        return 0.0
    rate = abs(rough(approach(tracker, leader, heads_for(tracker, leader))))
    return margin(tracker, leader, rough(root), rate) / rate


@kernel
def may_vanish(tracker: Tracker, slot: int) -> bool:
    """Whether a slot's value at lambda = 0 is too small to be sure of without refinement."""
    at_zero = rough(tracker.slots.value[slot] - tracker.anchor * tracker.slots.slope[slot])
    return abs(at_zero) <= margin(tracker, slot, 0.0, 0.0)


@kernel
def slack(value: float, room: float, watch: int) -> float:
    """Return the distance from a value to the nearer of its watched limits."""
    below_upper = room - value if watch & UP else np.inf
    return min(below_upper, room + value if watch & DOWN else np.inf)


@kernel
def count_near(tracker: Tracker, lam: float) -> int:
    """Count the slots that could be at or past a limit at this lambda."""
    slots, tableau, step = tracker.slots, tracker.tableau, lam - rough(tracker.anchor)
    value, slope, reach, watch = slots.value, slots.slope, slots.reach, slots.watch
    squared_noise, floor = (screen(tracker, NONE) * tracker.growth.size) ** 2, gain_floor(tracker)
    diagonal, count = tableau.diagonal, 0
    if tracker.tolerances.resolves_ties:
        for j in range(tableau.size):
            count += is_near(tracker, j, lam)
        return count
    # The same test, in a form that vectorises.
    for j in range(tableau.size):
        there = rough(value[j]) + step * rough(slope[j])
        gap = max(slack(there, lam * rough(reach[j]), watch[j]), 0.0)
        count += gap * gap <= squared_noise * squared_gain(rough(diagonal[j]), floor)
    return count


@kernel
def is_near(tracker: Tracker, slot: int, lam: float) -> bool:
    slots = tracker.slots
    there = rough(slots.value[slot]) + (lam - rough(tracker.anchor)) * rough(slots.slope[slot])
    rate = rough(slots.reach[slot]) + abs(rough(slots.slope[slot]))
    return slack(there, lam * rough(slots.reach[slot]), slots.watch[slot]) <= margin(
        tracker, slot, lam, rate
    )


@kernel
def has_started(tracker: Tracker) -> bool:
    return tracker.log.points.size > tracker.first_point


@kernel
def is_clear(tracker: Tracker, leader: int, root: Number) -> bool:
    """Whether the leader is first, alone, and placed well enough, whatever the errors were."""
    error, lam = root_error(tracker, leader, root), rough(root)
    if error > tracker.tolerances.accuracy * lam or may_vanish(tracker, leader):
        return False
    if has_started(tracker) and lam + error >= rough(tracker.lam):
        return False
    return count_near(tracker, lam - error) == 1
