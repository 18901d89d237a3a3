"""Check a block of points, traced on a working set, against all the other columns.

Correlations are affine between points, so it is enough to check the points. A column that is far
enough inside its bounds at the samples of a survey is inside them throughout. The few others are
checked in full.
"""

from homotopy.arithmetic.kernels import kernel
from homotopy.arithmetic.linear import clear, copied, larger
from homotopy.engine.core.state import NONE
from homotopy.engine.design import Design, correlate_block
from homotopy.engine.rounding.errors import Errors, Failure, give_up
from homotopy.engine.rounding.tolerances import (
    SINGLE_EPSILON,
    USUAL_GAIN,
    WIDE_BERTH,
)
from homotopy.engine.screening.survey import COLUMNS_AT_ONCE, Survey, exact_fit_norm
from homotopy.engine.screening.working_set import NEVER, WorkingSet

FORESIGHT = 0.4  # a certificate's trend is carried on for this share of the next block


@kernel
def size_of(correlation: float, two_sided: bool) -> float:
    return abs(correlation) if two_sided else correlation


@kernel
def nearness(errors: Errors, survey: Survey, point: int) -> tuple[float, float]:
    """Return (noise, share): a variable is clear if correlation + noise < share * limit."""
    tolerances = errors.tolerances
    lam, norm = survey.lams[point], survey.norms[point]
    usual_gain, share = min(errors.tau, USUAL_GAIN), 1 - tolerances.rider_window
    # A finer arithmetic merges only narrow ties, however far rounding the data could move them.
    data = 0.0 if lam and tolerances.is_fine else tolerances.normwise * usual_gain * norm
    arithmetic = (24 * tolerances.roundoff + errors.drift) * errors.size
    if lam == 0 and not tolerances.is_fine:  # an ill-conditioned end has been refined
        return data + arithmetic * usual_gain, share
    if lam == 0 or arithmetic * errors.tau <= WIDE_BERTH * lam * survey.usual_bound:
        return data + arithmetic * errors.tau, share
    # The worst case would call in every column, though hardly any comes near it.
    return data + arithmetic * usual_gain, 1 - WIDE_BERTH


@kernel
def list_suspects(
    design: Design, errors: Errors, working: WorkingSet, survey: Survey, checked: int
) -> int:
    """List the outside variables that the samples do not clear, at the first `checked` points."""
    outside_bound, suspects, excess = working.outside_bound, working.suspects, working.alarms
    two_sided = design.two_sided
    clear(excess, len(excess))
    for a in range(len(survey.samples)):
        i, cosines = survey.samples[a], survey.cosines[a]
        if i >= checked:
            break
        norm, lam, (noise, share) = survey.norms[i], survey.lams[i], nearness(errors, survey, i)
        share -= SINGLE_EPSILON
        if lam == 0:
            factor, margin = 0.0, NEVER / 2
        else:
            factor = norm / lam
            margin = survey.strays[a] + (survey.error * norm + noise) / lam
        for j in range(len(excess)):
            reached = size_of(cosines[j], two_sided[j]) * factor + margin
            excess[j] += reached >= outside_bound[j] * share
    count = 0
    for j in range(len(excess)):
        if excess[j]:
            suspects[count] = j
            count += outside_bound[j] != NEVER
    return count


@kernel
def first_breach(design: Design, working: WorkingSet, survey: Survey, start: int) -> int:
    """Return the first sample from `start` at which an outside variable is plainly past its bound.

    If there is none, return the last point. What follows a breach need not be checked.
    """
    two_sided, outside_bound = design.two_sided, working.outside_bound
    for a in range(len(survey.samples) - 1):
        i, cosines, count = survey.samples[a], survey.cosines[a], 0
        if i >= start and survey.norms[i]:
            level, error = survey.lams[i] / survey.norms[i], survey.error + 2 * SINGLE_EPSILON
            for j in range(len(outside_bound)):
                count += size_of(cosines[j], two_sided[j]) > level * outside_bound[j] + error
        if count:
            return int(i)
    return len(survey.lams) - 1


@kernel
def find_violators(
    design: Design, errors: Errors, working: WorkingSet, survey: Survey, start: int
) -> tuple[int, int]:
    """Find the first point from `start` at which outside variables may be on or past the boundary.

    Return it, or else the last point, and their number. They go to the front of `suspects`.
    """
    checked = last = len(survey.lams)
    # Once y is fitted exactly, no column can be correlated with what is left.
    if survey.lams[last - 1] == 0 and survey.norms[last - 1] <= exact_fit_norm(errors):
        checked -= 1
    breach = first_breach(design, working, survey, start)
    checked = min(checked, breach + 1)
    count, found = list_suspects(design, errors, working, survey, checked), 0
    suspects, outside_bound = working.suspects, working.outside_bound
    two_sided, point = design.two_sided, last - 1
    for first in range(0, count, COLUMNS_AT_ONCE):
        some = copied(suspects[first : min(first + COLUMNS_AT_ONCE, count)])
        correlations = correlate_block(design, some, survey.residuals[:checked])
        for i in range(start, min(checked, point + 1)):
            noise, share = nearness(errors, survey, i)
            lam = survey.lams[i] * share
            # At lambda = 0 all correlations are on the boundary, so only those clearly past count.
            margin = noise if lam else -noise
            for k in range(len(some)):
                size = size_of(float(correlations[i, k]), two_sided[some[k]])
                if size + margin >= lam * outside_bound[some[k]]:
                    found, point = found if i == point else 0, i
                    suspects[found] = some[k]
                    found += 1
            if found and i == point:
                break
    if breach < point:  # a breach is itself a violator, or else the later points went unchecked
        give_up(errors, Failure.SWAMPED, NONE)
    return point, found


@kernel
def is_swamped(errors: Errors, survey: Survey, point: int) -> bool:
    """Whether ill conditioning has made the noise at a point as large as the bounds."""
    limit, noise = survey.lams[point] * survey.usual_bound, nearness(errors, survey, point)[0]
    return errors.tau > USUAL_GAIN and 0 < limit < 4 * noise


@kernel
def score(design: Design, working: WorkingSet, survey: Survey, point: int) -> float:
    """Score each variable by its certificate near a point, or its forecast. Return the best."""
    a = 0
    while survey.samples[a] < point:
        a += 1
    i, before = survey.samples[a], survey.samples[max(a - 1, 0)]
    lam, foresight, weight = survey.lams[i], 0.0, 0.0
    if lam:
        foresight = FORESIGHT * working.block / max(i - before, 4)
        weight = survey.norms[before] * lam / (survey.norms[i] * survey.lams[before])
    now, then, scores = survey.cosines[a], survey.cosines[max(a - 1, 0)], working.scores
    bounds, eligible = design.bounds, design.eligible
    two_sided, top = design.two_sided, 0.0
    for j in range(len(scores)):
        forecast = now[j] + foresight * (now[j] - weight * then[j])
        best = max(size_of(now[j], two_sided[j]), size_of(forecast, two_sided[j]), 0.0)
        best = best / float(bounds[j]) if eligible[j] & (bounds[j] != 0) else 0.0
        scores[j], top = best if eligible[j] else -1.0, larger(top, best)
    return float(top)
