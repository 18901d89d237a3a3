"""Check the latest points against the data, and clear the errors that have built up."""

import numpy as np

from homotopy.arithmetic.kernels import Array, kernel
from homotopy.arithmetic.linear import copy, rough
from homotopy.engine.core.points import return_to, shed_since
from homotopy.engine.core.state import (
    IMPRECISE,
    NONE,
    RUNNING,
    Tracker,
    gain_floor,
    give_up,
    is_exact,
    measure_growth,
    squared_gain,
)
from homotopy.engine.rounding.refinement import (
    correct,
    direction_fit,
    find_misses,
    point_fit,
    rough_sum,
)
from homotopy.engine.rounding.tolerances import DRIFT
from homotopy.engine.screening.breaches import find_intruders, is_swamped, score
from homotopy.engine.screening.survey import survey_points
from homotopy.engine.screening.working_set import WorkingSet, rebuild, renew

SHORTEST_BLOCK = 8


@kernel
def audit(tracker: Tracker, working: WorkingSet) -> bool:
    """Vouch for the new points, or take some back. Return whether the path must start again."""
    points, traced = tracker.log.points, tracker.log.points.size
    if tracker.plan.spare and points.size > tracker.audited and check_outside(tracker, working):
        return True
    if not is_exact(tracker):
        check_inside(tracker, points.size == traced)
    if tracker.status != IMPRECISE:
        tracker.audited = points.size
    return False


@kernel
def check_outside(tracker: Tracker, working: WorkingSet) -> bool:
    """Go back to before the first point that an outside variable spoils, and renew the working set.

    Return whether even the first point was spoilt. The working set is then only enlarged.
    """
    audited = tracker.audited
    first = max(audited - 1, tracker.first_point)
    survey = survey_points(tracker, working, first)
    point, intruders = find_intruders(tracker, working, survey, audited - first)
    if not intruders and tracker.status != RUNNING:
        return False
    if intruders > 2 * working.spare and is_swamped(tracker, survey, point):
        give_up(tracker, NONE)
        return False
    top = score(tracker, working, survey, point)
    point += first
    # Early on the path turns sharply, and a working set is good for only a few points.
    sound = point - audited
    block = (sound if intruders else tracker.block) + tracker.block // 2
    tracker.block = min(max(block, SHORTEST_BLOCK), tracker.plan.audit_every)
    stalled = intruders > 0 and point == audited
    if stalled:
        working.spare += working.spare // 4 + 1
    if stalled and point == tracker.first_point:
        return True
    if intruders:
        tracker.status = RUNNING
        shed_since(tracker, point - 1, working.slot_of)
        # That leaves errors of roundoff * tau^2, where later pivots can be as small as 1 / tau^2.
        if tracker.tolerances.roundoff * tracker.growth.tau**4 > 1:
            rebuild(tracker, working)
        return_to(tracker, point - 1, working.slot_of)
    renew(tracker, working, top, intruders, stalled)
    return False


@kernel
def check_inside(tracker: Tracker, carried: bool) -> None:
    """Give up if the coefficients have drifted from the data, and otherwise refine all values.

    If they were `carried` here by pivots, what refinement changes is a measure of their errors.
    """
    by_gram, growth, size = len(tracker.gram) > 0, tracker.growth, tracker.tableau.size
    fit, before = point_fit(tracker), tracker.roots
    copy(before, fit.values, size)
    misses = find_misses(tracker, fit, by_gram)
    allowed, excess = DRIFT * (growth.response + rough_sum(fit.coefs)), 0
    for slot in range(size):
        excess += abs(rough(misses[slot])) > allowed
    if excess:
        give_up(tracker, NONE)
    if tracker.status != RUNNING:
        return
    correct(tracker, fit, misses)
    if carried:
        growth.drift = max(growth.drift / 2, 4 * largest_change(tracker, before))
    fit = direction_fit(tracker)
    correct(tracker, fit, find_misses(tracker, fit, by_gram))
    growth.size = growth.slope = 0.0
    measure_growth(tracker, NONE)


@kernel
def largest_change(tracker: Tracker, before: Array) -> float:
    """Return how far the values have moved, in the units of `Tolerances.screen`."""
    value, slope, diagonal = tracker.slots.value, tracker.slots.slope, tracker.tableau.diagonal
    floor, largest = gain_floor(tracker), 0.0
    for j in range(tracker.tableau.size):
        if slope[j] != 0:  # a newcomer to the working set has had no value yet
            change = rough(value[j] - before[j]) / (tracker.growth.tau * tracker.growth.size)
            largest = max(largest, change * change / squared_gain(rough(diagonal[j]), floor))
    return float(np.sqrt(largest))
