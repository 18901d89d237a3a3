"""The next lambda at which a slot reaches a limit, and which slots do so there.

Almost always one slot is clearly first, and a few passes over the slots show it. Anything else is
a close call, decided after refinement.
"""

import numpy as np

from homotopy.arithmetic.kernels import Array, Number, kernel
from homotopy.arithmetic.linear import place_of_largest, rough
from homotopy.engine.dependence import find_null_vector, may_be_dependent, relate_riders
from homotopy.engine.direction import ALONG, UNCLEAR, clarify
from homotopy.engine.log import RIDING, add_entry, make_room
from homotopy.engine.refinement import (
    Fit,
    direction_fit,
    fits_exactly,
    is_zero,
    point_fit,
    refine,
    sharpen,
    uncertainty,
)
from homotopy.engine.state import (
    DOWN,
    LASSO,
    NONE,
    STAGEWISE,
    UP,
    Tracker,
    approach,
    gain_floor,
    give_up,
    include,
    is_exact,
    move_anchor,
    screen,
    squared_gain,
    tie,
    update_watch,
)
from homotopy.engine.tolerances import ONE_ROUND, POLISHED, STAGEWISE_FLOOR, TIE_WINDOW, WIDE_TIE

UNSEEN, REAL, VANISHING = 0, 1, 2


@kernel
def find_next_event(tracker: Tracker, headings: Array) -> Number:
    """Return the next breakpoint, or the end, and tie the slots that reach a limit there."""
    leader, root = first_to_limit(tracker)
    if is_exact(tracker):
        for slot in range(tracker.tableau.size):
            if leader != NONE and root >= tracker.end and tracker.roots[slot] == root:
                tie(tracker, slot, heads_for(tracker, slot))
        return root if root > tracker.end else tracker.end
    if tracker.plan.method == STAGEWISE and has_faded(tracker):
        return tracker.end
    if root <= tracker.end:
        if count_near(tracker, rough(tracker.end)) == 0:
            polish_end(tracker)
            return tracker.end
    elif is_clear(tracker, leader, root):
        tie(tracker, leader, heads_for(tracker, leader))
        return root
    return examine(tracker, headings)


@kernel
def first_to_limit(tracker: Tracker) -> tuple[int, Number]:
    """Return the watched slot that is first to reach a limit, and where; or NONE and 0."""
    slots, roots, anchor, size = tracker.slots, tracker.roots, tracker.anchor, tracker.tableau.size
    value, slope, reach, watch = slots.value, slots.slope, slots.reach, slots.watch
    zero = anchor * 0
    for j in range(size):
        # The limits meet at lambda = 0, so the value there says which one is crossed.
        at_zero = value[j] - anchor * slope[j]
        above = at_zero > 0
        rate = (reach[j] if above else -reach[j]) - slope[j]
        watched = ((watch[j] & (UP if above else DOWN)) != 0) & (rate != 0)
        root = (at_zero if watched else zero) / (rate if watched else zero + 1)
        roots[j] = root if root > 0 else zero
    leader = place_of_largest(roots, size)
    return (leader, roots[leader]) if size and roots[leader] > 0 else (NONE, zero)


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
    unit, floor = 1 / (screen(tracker, NONE) * tracker.growth.size + 1e-300), gain_floor(tracker)
    diagonal, count = tableau.diagonal, 0
    if tracker.tolerances.resolves_ties:
        for j in range(tableau.size):
            count += is_near(tracker, j, lam)
        return count
    # The same test, in a form that vectorises.
    for j in range(tableau.size):
        there = rough(value[j]) + step * rough(slope[j])
        gap = slack(there, lam * rough(reach[j]), watch[j]) * unit
        gap = max(min(gap, 1e100), 0.0)
        count += gap * gap <= squared_gain(rough(diagonal[j]), floor)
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


@kernel
def has_faded(tracker: Tracker) -> bool:
    """Whether the path is far down, and going straight to lambda = 0 would break no bound."""
    slots, floor, left = tracker.slots, STAGEWISE_FLOOR * tracker.growth.response, 0
    value, slope, watch, bound, anchor = (
        slots.value,
        slots.slope,
        slots.watch,
        slots.bound,
        tracker.anchor,
    )
    for j in range(tracker.tableau.size):
        large = abs(rough(value[j] - anchor * slope[j])) > floor
        left += (watch[j] != 0) & (large | (rough(tracker.lam * bound[j]) > 1e4 * floor))
    return has_started(tracker) and not left


@kernel
def clear_passing_zeros(tracker: Tracker) -> None:
    """Make exact the zeros of coefficients that are free to pass through zero, and do so here."""
    slots, active, items = tracker.slots, tracker.tableau.active, tracker.members.items
    noise = 64 * tracker.tolerances.normwise * tracker.growth.size
    for i in range(tracker.members.size):
        slot = items[i]
        free = active[slot] and (tracker.plan.method != LASSO or slots.bound[slot] == 0)
        if free and 0 < abs(rough(slots.value[slot])) <= noise:
            clear_if_zero(tracker, slot)


@kernel
def clear_if_zero(tracker: Tracker, slot: int) -> None:
    fit = point_fit(tracker)
    fit.values = fit.values.copy()
    if is_zero(tracker, refine(tracker, fit), rough(fit.values[slot]), slot):
        tracker.slots.value[slot] = 0


@kernel
def polish_end(tracker: Tracker) -> None:
    """Refine the last point if it is ill conditioned: least squares is what people compare."""
    if tracker.tolerances.roundoff * tracker.growth.tau**2 > POLISHED:
        move_anchor(tracker, tracker.end)
        sharpen(tracker, point_fit(tracker), ONE_ROUND)


@kernel
def examine(tracker: Tracker, headings: Array) -> Number:
    """Decide a close call."""
    size, active = tracker.tableau.size, tracker.tableau.active
    verdicts = np.zeros(size, np.int8)
    leader, root = set_aside_vanishing(tracker, verdicts)
    admit_late_riders(tracker, verdicts, headings)
    reached = leader != NONE and rough(root) + root_error(tracker, leader, root) >= rough(
        tracker.end
    )
    if reached:
        sharpen(tracker, direction_fit(tracker), ONE_ROUND)
        move_anchor(tracker, root)
        fit = refine(tracker, point_fit(tracker))
        leader, root = first_to_limit(tracker)
        if leader == NONE or (has_started(tracker) and root >= tracker.lam):
            give_up(tracker, leader)
        elif rough(root) >= rough(tracker.end) * (1 - TIE_WINDOW):
            gather_ties(tracker, fit, leader, root)
        else:
            reached = False
    lam = root if reached else tracker.end
    if tracker.anchor != lam and not reached:
        polish_end(tracker)
    move_anchor(tracker, lam)
    for slot in range(size):
        if verdicts[slot] == VANISHING:
            update_watch(tracker, slot)
            signed = int(tracker.slots.side[slot]) * tracker.slots.value[slot]
            if active[slot] and (lam == 0 or signed <= 0):
                tie(tracker, slot, 0)
    return lam


@kernel
def set_aside_vanishing(tracker: Tracker, verdicts: Array) -> tuple[int, Number]:
    """Stop watching the contenders whose value is zero at lambda = 0, and find the true leader.

    They meet their limits only there. Dependent columns are among them, and so is every inactive
    column once y is in the span of the active ones.
    """
    slots, active = tracker.slots, tracker.tableau.active
    fit, refined, exact_fit = point_fit(tracker), False, False
    while True:
        leader, root = first_to_limit(tracker)
        probe, changed = max(rough(root) - root_error(tracker, leader, root), 0.0), False
        probe = max(probe, rough(tracker.end))
        for slot in range(len(verdicts)):
            if verdicts[slot] != UNSEEN or not (slot == leader or is_near(tracker, slot, probe)):
                continue
            if not may_vanish(tracker, slot):
                continue
            if not refined:
                move_anchor(tracker, root * 0)
                fit, refined = refine(tracker, point_fit(tracker)), True
                exact_fit = fits_exactly(tracker, fit)
            vanishes = (exact_fit and not active[slot]) or vanishes_at_zero(tracker, fit, slot)
            verdicts[slot], changed = VANISHING if vanishes else REAL, True
            if vanishes:
                slots.watch[slot] = 0
        if not changed:
            return leader, root


@kernel
def vanishes_at_zero(tracker: Tracker, fit: Fit, slot: int) -> bool:
    if is_zero(tracker, fit, rough(fit.values[slot]), slot):
        return True
    # The test of dependence is by norms, so it can hold where the test by entries fails.
    return may_be_dependent(tracker, slot) and find_null_vector(tracker, slot, tracker.roots) >= 0


@kernel
def admit_late_riders(tracker: Tracker, verdicts: Array, headings: Array) -> None:
    """Add to the last point any rider that seemed to reach the boundary a moment after it."""
    slots, tied, points = tracker.slots, tracker.tied, tracker.log.points
    noise, known = screen(tracker, NONE) * tracker.growth.slope, tied.size
    if not has_started(tracker):
        return
    for slot in range(len(verdicts)):
        if verdicts[slot] == VANISHING and not tracker.tableau.active[slot]:
            outward = 1 if slots.slope[slot] > 0 or not tracker.design.two_sided else -1
            if rough(approach(tracker, slot, outward)) <= noise:
                include(tied, slot)
                slots.side[slot], headings[slot] = outward, UNCLEAR
    if tied.size == known:
        return
    for i in range(known):
        headings[tied.items[i]] = ALONG
    clarify(tracker, headings, points.size - 1)
    candidates, tied.size = tied.size, known
    make_room(points, candidates)
    for i in range(known, candidates):
        slot = tied.items[i]
        tied.contains[slot] = False
        if headings[slot] != ALONG:
            slots.side[slot] = 0
            continue
        slots.riding[slot] = True
        tie(tracker, slot, int(slots.side[slot]))
        add_entry(points, slots.variable[slot], slots.frozen[slot], RIDING * slots.side[slot])
    points.starts[points.size] = points.filled
    relate_riders(tracker, points.size - 1)


@kernel
def gather_ties(tracker: Tracker, fit: Fit, leader: int, root: Number) -> None:
    """Tie the leader, and each slot that rounding the data could bring to its limit with it."""
    slots, tolerances = tracker.slots, tracker.tolerances
    lead_side = heads_for(tracker, leader)
    lead_rate = approach(tracker, leader, lead_side)
    probe = max(rough(root) - root_error(tracker, leader, root), 0.0)
    tie(tracker, leader, lead_side)
    for slot in range(tracker.tableau.size):
        near = is_near(tracker, slot, probe) or is_near(tracker, slot, rough(root))
        if slot == leader or not near:
            continue
        there = slots.value[slot] + (root - tracker.anchor) * slots.slope[slot]
        both = slots.watch[slot] == UP | DOWN
        outward = 1 if slots.watch[slot] == UP or (both and there > 0) else -1
        gap, rate = (
            rough(root * slots.reach[slot] - outward * there),
            approach(tracker, slot, outward),
        )
        if gap > 0 and rate <= 0:
            continue
        ratio = outward * lead_side * rate / lead_rate
        noise = uncertainty(tracker, fit, gap, slot, leader, ratio)
        noise += 8 * tolerances.roundoff * rough(root) * abs(rough(rate))
        window = TIE_WINDOW * rough(root) * abs(rough(rate))
        if gap < -noise or (gap <= noise and noise > window and tolerances.refuses_wide_ties):
            give_up(tracker, slot)
        elif gap <= min(
            noise, window if tolerances.resolves_ties else max(window, noise / WIDE_TIE)
        ):
            tie(tracker, slot, outward)
