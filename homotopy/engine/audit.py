"""Check the latest points against the data, and clear the errors that have built up."""

from homotopy.arithmetic.kernels import kernel
from homotopy.arithmetic.linear import rough
from homotopy.engine.points import return_to
from homotopy.engine.refinement import correct, direction_fit, find_misses, point_fit, rough_sum
from homotopy.engine.screening import find_intruders, score, survey_points
from homotopy.engine.state import (
    IMPRECISE,
    NONE,
    RUNNING,
    Tracker,
    give_up,
    is_exact,
    measure_growth,
)
from homotopy.engine.tolerances import DRIFT
from homotopy.engine.working_set import WorkingSet, renew

SHORTEST_BLOCK = 8


@kernel
def audit(tracker: Tracker, working: WorkingSet) -> bool:
    """Vouch for the new points, or take some back. Return whether the path must start again."""
    points = tracker.log.points
    if tracker.plan.spare and points.size > tracker.audited and check_outside(tracker, working):
        return True
    if not is_exact(tracker):
        check_inside(tracker)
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
    top = score(tracker, working, survey, point)
    point += first
    # Early on the path turns sharply, and a working set is good for only a few points.
    sound = point - audited
    block = max(sound + tracker.block // 2, SHORTEST_BLOCK) if intruders else 2 * tracker.block
    tracker.block = min(block, tracker.plan.audit_every)
    stalled = intruders > 0 and point == audited
    if stalled:
        working.spare += working.spare // 4 + 1
    if stalled and point == tracker.first_point:
        return True
    if intruders:
        tracker.status = RUNNING
        return_to(tracker, point - 1, working.slot_of)
    renew(tracker, working, top, intruders, stalled)
    return False


@kernel
def check_inside(tracker: Tracker) -> None:
    """Give up if the coefficients have drifted from the data, and otherwise refine them."""
    by_gram, growth = len(tracker.gram) > 0, tracker.growth
    fit = point_fit(tracker)
    misses = find_misses(tracker, fit, by_gram)
    allowed, worst = DRIFT * (growth.response + rough_sum(fit.coefs)), 0.0
    for slot in range(tracker.tableau.size):
        worst = max(worst, abs(rough(misses[0, slot])))
    if worst > allowed:
        give_up(tracker, NONE)
    if tracker.status == RUNNING:
        correct(tracker, fit, misses)
        fit = direction_fit(tracker)
        correct(tracker, fit, find_misses(tracker, fit, by_gram))
        growth.size = growth.slope = 0.0
        measure_growth(tracker, NONE)
