"""Check a block of points, traced on a working set, against all the other columns.

Correlations are affine between points, so it is enough to check the points. Even so, only a few
*anchors* among them meet every column, in float32 with a rigorous error bound. Between two anchors
the residual stays within a known distance of their chord, so a column that is far enough inside
its bounds at both is inside them throughout. The few others are checked in full.
"""

from dataclasses import dataclass

import numpy as np

from homotopy.arithmetic.kernels import Array, kernel, record
from homotopy.arithmetic.linear import (
    blank,
    clear,
    copy,
    place_of_largest,
    rough,
    rough_norm,
    set_product,
)
from homotopy.engine.design import DENSE, Design, correlate
from homotopy.engine.state import STAGEWISE, Tracker
from homotopy.engine.tolerances import (
    EPSILON,
    SINGLE_EPSILON,
    SLOW_CROSSING,
    STAGEWISE_FLOOR,
    USUAL_GAIN,
    WIDE_BERTH,
)
from homotopy.engine.working_set import NEVER, WorkingSet, subtract_fits

LONGEST_COLUMN = 1.42
SAG = 0.2  # how far a residual may stray from its chord, as a share of lambda times a usual bound
TILE = 64  # on blocks this small, BLAS multiplies without first copying them
FORESIGHT = 0.4  # a certificate's trend is carried on for this share of the next block


@record
@dataclass(eq=False)
class Survey:
    """The residuals at consecutive points, and all correlations at the anchors among them."""

    lams: Array
    residuals: Array
    norms: Array
    anchors: Array
    sags: (
        Array  # for each anchor, the most that its chords can be off in a correlation, over lambda
    )
    cosines: Array  # for each anchor, correlations over the norm of the residual
    error: float  # of a cosine, before it is rounded to float32
    usual_bound: float


@kernel
def survey_points(tracker: Tracker, working: WorkingSet, first: int) -> Survey:
    """Survey the points from `first` on."""
    points, size, rows = tracker.log.points, tracker.tableau.size, len(tracker.response)
    count, slot_of, response = points.size - first, working.slot_of, tracker.response
    starts, variables, values = points.starts, points.variables, points.values
    residuals, coefs = blank(values, count, rows), blank(values, count, size)
    lams, norms = np.zeros(count), np.zeros(count)
    for i in range(count):
        copy(residuals[i], response, rows)
        clear(coefs[i], size)
        for k in range(starts[first + i], starts[first + i + 1]):
            coefs[i, slot_of[variables[k]]] = values[k]
    subtract_fits(tracker, working, coefs, residuals)
    for i in range(count):
        lams[i], norms[i] = rough(tracker.log.lams[first + i]), rough_norm(residuals[i])
    anchors, sags = np.zeros(count, np.int64), np.zeros(count)
    usual = usual_bound(tracker)
    found = place_anchors(lams, residuals, SAG * usual, anchors, sags)
    directions, cosines = np.empty((found, rows)), blank(working.coarse, found, len(slot_of))
    survey = Survey(lams, residuals, norms, anchors[:found], sags, cosines, 0.0, usual)
    for a in range(found):
        i = anchors[a]
        inverse = 1 / norms[i] if norms[i] else 0.0
        for k in range(rows):
            directions[a, k] = rough(residuals[i, k]) * inverse
    coarse_error = (rows + 4) * SINGLE_EPSILON
    if tracker.design.form == DENSE and resolves(tracker, working, survey, coarse_error):
        survey.error = coarse_error
        multiply_coarsely(working.coarse, directions, cosines)
    else:
        survey.error = 4 * (rows + 4) * EPSILON
        multiply_finely(tracker.design, directions, cosines)
    return survey


@kernel
def resolves(tracker: Tracker, working: WorkingSet, survey: Survey, error: float) -> bool:
    """Whether cosines with this error can tell most outside variables from their bounds.

    They cannot once the residual is nearly orthogonal to every column, as at the end of the path
    for columns that were centred and then rounded.
    """
    least, outside_bound, blurred = 0.0, working.outside_bound, 0
    for a in range(len(survey.anchors)):
        lam, norm = survey.lams[survey.anchors[a]], survey.norms[survey.anchors[a]]
        if lam:
            least = max(least, 4 * error * norm / lam)
        elif len(survey.lams) > 1 and norm > exact_fit_norm(tracker):
            return False
    for j in range(len(outside_bound)):
        blurred += outside_bound[j] < least
    return 4 * blurred <= working.spare


@kernel
def usual_bound(tracker: Tracker) -> float:
    bound, total = tracker.slots.bound, 0.0
    for j in range(tracker.tableau.size):
        total += rough(bound[j])
    return total / max(tracker.tableau.size, 1)


@kernel
def place_anchors(lams: Array, residuals: Array, limit: float, anchors: Array, sags: Array) -> int:
    """Cover the points with long chords that sag no more than the limit. Count the anchors."""
    found, last, length = 1, len(lams) - 1, len(lams)
    while anchors[found - 1] < last:
        top = anchors[found - 1]
        length = min(length, last - top)
        if lams[top + length] == 0 and length > 1:
            length -= 1  # at lambda = 0 there is no room inside the bounds for any sag
        sag = chord_sag(lams, residuals, top, top + length, limit)
        if sag > limit:
            length = length * 2 // 3
            continue
        anchors[found], sags[found] = top + length, sag
        sags[found - 1] = max(sags[found - 1], sag)
        found, length = found + 1, 2 * length
    return found


@kernel
def chord_sag(lams: Array, residuals: Array, top: int, bottom: int, limit: float) -> float:
    """Return the sag of a chord, or as soon as that is clear, some number above the limit."""
    sag, inner = 0.0, bottom - top - 1
    for step in range(inner):
        i = top + 1 + (step + inner // 2) % inner  # the middle sags most, so start there
        share, squares = (lams[i] - lams[bottom]) / (lams[top] - lams[bottom]), 0.0
        for k in range(residuals.shape[1]):
            low = rough(residuals[bottom, k])
            gap = rough(residuals[i, k]) - low - share * (rough(residuals[top, k]) - low)
            squares += gap * gap
        sag = max(sag, LONGEST_COLUMN * np.sqrt(squares) / lams[i])
        if not sag <= limit:
            return 2 * limit + 1
    return sag


@kernel
def multiply_coarsely(coarse: Array, directions: Array, out: Array) -> None:
    """out = directions @ X, in float32."""
    rounded = blank(coarse, len(directions), directions.shape[1])
    for a in range(len(directions)):
        copy(rounded[a], directions[a], directions.shape[1])
    for j in range(0, len(coarse), TILE):
        set_product(out[:, j : j + TILE], rounded, coarse[j : j + TILE].T)


@kernel
def multiply_finely(design: Design, directions: Array, out: Array) -> None:
    """out = directions @ X, in float64 but for the last rounding."""
    count = out.shape[1]
    height = 4 * TILE if design.form == DENSE else count
    for first in range(0, count, height):
        some = np.arange(first, min(first + height, count))
        products = correlate_block(design, some, directions)
        for a in range(len(out)):
            copy(out[a, first:], products[a], len(some))


@kernel
def nearness(tracker: Tracker, survey: Survey, point: int) -> tuple[float, float]:
    """Return (noise, share): a variable is clear if correlation + noise < share * limit."""
    tolerances, growth = tracker.tolerances, tracker.growth
    lam, norm = survey.lams[point], survey.norms[point]
    usual_gain = min(growth.tau, USUAL_GAIN)
    # A finer arithmetic merges only narrow ties, however far rounding the data could move them.
    data = 0.0 if lam and tolerances.resolves_ties else tolerances.normwise * usual_gain * norm
    arithmetic = (24 * tolerances.roundoff + growth.drift) * growth.size
    if lam == 0 or arithmetic * growth.tau <= WIDE_BERTH * lam * survey.usual_bound:
        return data + arithmetic * growth.tau, 1 - SLOW_CROSSING
    # The worst case would call in every column, though hardly any comes near it.
    return data + arithmetic * usual_gain, 1 - WIDE_BERTH


@kernel
def list_suspects(tracker: Tracker, working: WorkingSet, survey: Survey, checked: int) -> int:
    """List the outside variables that the anchors do not clear, at the first `checked` points."""
    outside_bound, suspects, excess = working.outside_bound, working.suspects, working.scores
    flip = np.float32(-1.0 if tracker.design.two_sided else 1.0)
    clear(excess, len(excess))
    for a in range(len(survey.anchors)):
        i, cosines = survey.anchors[a], survey.cosines[a]
        if i >= checked:
            break
        norm, lam, (noise, share) = survey.norms[i], survey.lams[i], nearness(tracker, survey, i)
        share -= SINGLE_EPSILON
        if lam == 0:
            factor, margin = 0.0, NEVER / 2
        else:
            factor = norm / lam
            margin = survey.sags[a] + (survey.error * norm + noise) / lam
        for j in range(len(excess)):
            reached = max(cosines[j], flip * cosines[j]) * factor + margin
            excess[j] += reached >= outside_bound[j] * share
    count = 0
    for j in range(len(excess)):
        if excess[j]:
            suspects[count] = j
            count += outside_bound[j] != NEVER
    return count


@kernel
def find_intruders(
    tracker: Tracker, working: WorkingSet, survey: Survey, start: int
) -> tuple[int, int]:
    """Find the first point from `start` at which outside variables may be on or past the boundary.

    Return it, or else the last point, and their number. They go to the front of `suspects`.
    """
    checked = last = len(survey.lams)
    # Once y is fitted exactly, no column can be correlated with what is left.
    if survey.lams[last - 1] == 0 and survey.norms[last - 1] <= exact_fit_norm(tracker):
        checked -= 1
    count, found = list_suspects(tracker, working, survey, checked), 0
    suspects, outside_bound = working.suspects, working.outside_bound
    flip, point = -1.0 if tracker.design.two_sided else 1.0, last - 1
    floor = STAGEWISE_FLOOR * tracker.growth.response * (tracker.plan.method == STAGEWISE)
    for first in range(0, count, 4 * TILE):
        some = suspects[first : min(first + 4 * TILE, count)].copy()
        correlations = correlate_block(tracker.design, some, survey.residuals[:checked])
        for i in range(start, min(checked, point + 1)):
            noise, share = nearness(tracker, survey, i)
            lam = survey.lams[i] * share
            # At lambda = 0 all correlations are on the boundary, so only those clearly past count.
            margin = noise if lam else -max(noise, floor)
            for k in range(len(some)):
                correlation = rough(correlations[i, k])
                if max(correlation, flip * correlation) + margin >= lam * outside_bound[some[k]]:
                    found, point = found if i == point else 0, i
                    suspects[found] = some[k]
                    found += 1
            if found and i == point:
                break
    return point, found


@kernel
def is_swamped(tracker: Tracker, survey: Survey, point: int) -> bool:
    """Whether ill conditioning has made the noise at a point as large as the bounds."""
    limit, noise = survey.lams[point] * survey.usual_bound, nearness(tracker, survey, point)[0]
    return tracker.growth.tau > USUAL_GAIN and 0 < limit < 4 * noise


@kernel
def exact_fit_norm(tracker: Tracker) -> float:
    return tracker.tolerances.normwise * tracker.growth.size


@kernel
def correlate_block(design: Design, variables: Array, vectors: Array) -> Array:
    """Return vectors @ X[:, variables], in full precision."""
    out = blank(vectors, len(vectors), len(variables))
    if design.form != DENSE:
        for i in range(len(vectors)):
            correlate(design, variables, vectors[i], out[i])
        return out
    chosen, columns = blank(vectors, len(variables), vectors.shape[1]), design.columns
    for k in range(len(variables)):
        copy(chosen[k], columns[variables[k]], vectors.shape[1])
    set_product(out, vectors, chosen.T)
    return out


@kernel
def score(tracker: Tracker, working: WorkingSet, survey: Survey, point: int) -> float:
    """Score each variable by its certificate near a point, or its forecast. Return the best."""
    a = 0
    while survey.anchors[a] < point:
        a += 1
    i, before = survey.anchors[a], survey.anchors[max(a - 1, 0)]
    lam, foresight, weight = survey.lams[i], 0.0, 0.0
    if lam:
        foresight = FORESIGHT * tracker.block / max(i - before, 4)
        weight = survey.norms[before] * lam / (survey.norms[i] * survey.lams[before])
    now, then, scores = survey.cosines[a], survey.cosines[max(a - 1, 0)], working.scores
    bounds, eligible = tracker.design.bounds, tracker.design.eligible
    flip = -1.0 if tracker.design.two_sided else 1.0
    for j in range(len(scores)):
        forecast = now[j] + foresight * (now[j] - weight * then[j])
        best = max(max(now[j], flip * now[j]), max(forecast, flip * forecast), 0.0)
        scores[j] = best / rough(bounds[j]) if eligible[j] & (bounds[j] != 0) else 0.0
    top = scores[place_of_largest(scores, len(scores))]
    for j in range(len(scores)):
        scores[j] = scores[j] if eligible[j] else -1.0
    return float(top)
