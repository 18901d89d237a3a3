"""Events that the unrefined values cannot decide: ties, near ties, and zeros at the end."""

import numpy as np

from homotopy.arithmetic.kernels import Array, Number, kernel
from homotopy.arithmetic.linear import copied, rough, zeros
from homotopy.engine.core.dependence import find_null_vector, may_be_dependent, relate_riders
from homotopy.engine.core.direction import ALONG, UNCLEAR, clarify
from homotopy.engine.core.log import RIDING, amend_last_row
from homotopy.engine.core.state import (
    DOWN,
    LASSO,
    NONE,
    RUNNING,
    STAGEWISE,
    UP,
    Tracker,
    approach,
    give_up,
    include,
    move_anchor,
    screen,
    tie,
    update_watch,
    whole_size,
)
from homotopy.engine.design import DENSE, GRAM
from homotopy.engine.rounding.limits import (
    first_to_limit,
    has_started,
    heads_for,
    is_near,
    may_vanish,
    root_error,
)
from homotopy.engine.rounding.refinement import (
    Fit,
    add_gradient,
    direction_fit,
    fits_exactly,
    is_zero,
    point_fit,
    refine,
    settle,
    sharpen,
    uncertainty,
)
from homotopy.engine.rounding.tolerances import (
    DOUBTFUL_ZERO,
    DRIFT,
    FROZEN_ERROR,
    HEADING_ROOM,
    LARGEST_BLUR,
    ONE_ROUND,
    POLISHED,
    SLOW_CROSSING,
    TIE_WINDOW,
    WIDE_TIE,
)

UNSEEN, REAL, VANISHING = 0, 1, 2


@kernel
def examine(tracker: Tracker, headings: Array) -> Number:
    """Decide a close call."""
    size, active = tracker.tableau.size, tracker.tableau.active
    verdicts = zeros(np.int8, size)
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
    if not may_be_dependent(tracker, slot):
        return False
    spread = add_gradient(tracker, slot, fit.level + 1, zeros(fit.coefs, len(fit.coefs)))
    explicable = 2 * LARGEST_BLUR * tracker.tolerances.rank * spread * fit.residual_norm
    if tracker.design.form != GRAM and abs(rough(fit.values[slot])) > explicable:
        return False
    return find_null_vector(tracker, slot, tracker.roots) >= 0


@kernel
def admit_late_riders(tracker: Tracker, verdicts: Array, headings: Array) -> None:
    """Add to the last point any rider that seemed to reach the boundary a moment after it."""
    slots, tied, points = tracker.slots, tracker.tied, tracker.log.points
    known, refined_size = tied.size, -1.0
    if not has_started(tracker):
        return
    for slot in range(len(verdicts)):
        if verdicts[slot] != VANISHING or tracker.tableau.active[slot]:
            continue
        rate = rough(approach(tracker, slot, nearer_side(tracker, slot)))
        if rate > HEADING_ROOM * screen(tracker, NONE) * tracker.growth.slope:
            continue
        # An ill-conditioned basis lets every slot get here, and each would need its null vector.
        if rate > SLOW_CROSSING * rough(slots.bound[slot]):
            if refined_size < 0:
                refined_size = refine(tracker, direction_fit(tracker)).size
            if is_well_inside(tracker, slot, refined_size):
                continue
        include(tied, slot)
        slots.side[slot], headings[slot] = nearer_side(tracker, slot), UNCLEAR
    if tied.size == known:
        return
    for i in range(known):
        headings[tied.items[i]] = ALONG
    clarify(tracker, headings, points.size - 1)
    candidates, tied.size = tied.size, known
    for i in range(known, candidates):
        slot = tied.items[i]
        tied.contains[slot] = False
        if headings[slot] != ALONG:
            slots.side[slot] = 0
            continue
        slots.riding[slot] = True
        tie(tracker, slot, int(slots.side[slot]))
        amend_last_row(points, slots.variable[slot], slots.frozen[slot], RIDING * slots.side[slot])
    if tied.size > known:
        relate_riders(tracker, points.size - 1)


@kernel
def nearer_side(tracker: Tracker, slot: int) -> int:
    """Return the limit that a vanishing slot is nearer to."""
    return 1 if tracker.slots.slope[slot] > 0 or not tracker.design.two_sided else -1


@kernel
def is_well_inside(tracker: Tracker, slot: int, size: float) -> bool:
    """Whether a vanishing slot keeps well off its limits, by a refined direction of this size."""
    tolerances, bound = tracker.tolerances, tracker.slots.bound
    gradient, penalty = zeros(tracker.column, tracker.tableau.size), 0.0
    spread = add_gradient(tracker, slot, gradient[0] + 1, gradient)
    for j in range(len(gradient)):
        penalty += abs(rough(gradient[j] * bound[j]))
    error = 64 * tolerances.roundoff + (0.0 if tolerances.resolves_ties else tolerances.normwise)
    rate = rough(approach(tracker, slot, nearer_side(tracker, slot)))
    return rate > error * spread * size + SLOW_CROSSING * penalty


@kernel
def gather_ties(tracker: Tracker, fit: Fit, leader: int, root: Number) -> None:
    """Tie the leader, and each slot that rounding the data could bring to its limit with it."""
    slots, lead_side = tracker.slots, heads_for(tracker, leader)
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
        gap = rough(root * slots.reach[slot] - outward * there)
        rate = approach(tracker, slot, outward)
        if gap > 0 and rate <= 0:
            continue
        noise = uncertainty(tracker, fit, gap, slot, leader, outward * lead_side * rate / lead_rate)
        decide_tie(tracker, slot, outward, gap, noise, rough(root) * abs(rough(rate)))


@kernel
def decide_tie(
    tracker: Tracker, slot: int, outward: int, gap: float, noise: float, pace: float
) -> None:
    """Judge a slot's gap at a breakpoint. `pace` is the gap per relative change in lambda."""
    tolerances, window = tracker.tolerances, TIE_WINDOW * pace
    noise += 8 * tolerances.roundoff * pace
    if tracker.plan.method == STAGEWISE:
        frozen_error = FROZEN_ERROR * tolerances.data / tolerances.rank  # less, for literal data
        noise = max(noise, min(window, frozen_error * tracker.growth.size))
    widest = window if tolerances.resolves_ties else max(window, noise / WIDE_TIE)
    if gap < -noise or (gap <= noise and noise > window and tolerances.refuses_wide_ties):
        give_up(tracker, slot)
    elif gap <= min(noise, widest):
        tie(tracker, slot, outward)


@kernel
def polish_end(tracker: Tracker) -> None:
    """Refine the last point if it is ill conditioned: least squares is what people compare."""
    if tracker.tolerances.roundoff * tracker.growth.tau**2 > POLISHED:
        move_anchor(tracker, tracker.end)
        fit = point_fit(tracker)
        fit.finely = tracker.design.form == DENSE and not tracker.tolerances.resolves_ties
        settle(tracker, fit)


@kernel
def clear_passing_zeros(tracker: Tracker) -> None:
    """Make exact the zeros of coefficients that are free to pass through zero, and do so here."""
    slots, active, items = tracker.slots, tracker.tableau.active, tracker.members.items
    size = whole_size(tracker)
    # No other coefficient makes up for a cleared one, so it must be far below what audits allow.
    noise = min(64 * tracker.tolerances.normwise * tracker.growth.size, DRIFT / 64 * size)
    for i in range(tracker.members.size):
        slot = items[i]
        free = active[slot] and (tracker.plan.method != LASSO or slots.bound[slot] == 0)
        if free and 0 < abs(rough(slots.value[slot])) <= DOUBTFUL_ZERO * size:
            if abs(rough(slots.value[slot])) <= noise:
                clear_if_zero(tracker, slot)
            else:
                doubt_zero(tracker, slot)


@kernel
def doubt_zero(tracker: Tracker, slot: int) -> None:
    """Name a coefficient that is too large to clear, if its error could be as large.

    Stagewise has many such, as its steps fade.
    """
    unsure = abs(rough(tracker.slots.value[slot])) <= screen(tracker, slot) * tracker.growth.size
    if unsure and tracker.status == RUNNING and tracker.plan.method != STAGEWISE:
        tracker.culprit = tracker.slots.variable[slot]


@kernel
def clear_if_zero(tracker: Tracker, slot: int) -> None:
    fit = point_fit(tracker)
    fit.values = copied(fit.values)
    if is_zero(tracker, refine(tracker, fit), rough(fit.values[slot]), slot):
        tracker.slots.value[slot] = 0
