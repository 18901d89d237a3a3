"""Follow a working set of a wide design, and check each block of points against all columns.

One matrix product checks a whole block. It runs in float32 with a rigorous error bound, and the
columns that the bound does not clear are checked again in full precision. Correlations are affine
between points, so a column inside its bounds at every point is inside them all along.
"""

from dataclasses import dataclass

import numpy as np

from homotopy.arithmetic.kernels import Array, kernel, record
from homotopy.arithmetic.linear import (
    blank,
    clear,
    copy,
    rough,
    rough_norm,
    set_product,
    subtract_product,
    zeros,
)
from homotopy.engine.design import DENSE, Design, correlate, cross_products, subtract_fit
from homotopy.engine.state import NONE, Tracker, seat
from homotopy.engine.tableau import install
from homotopy.engine.tolerances import SINGLE_EPSILON, SLOW_CROSSING

NEVER = 1e300
TREND_POINTS = 8  # a correlation's trend is read off this many points
FORESIGHT = 2.0  # and carried forward this many times as far


@record
@dataclass(eq=False)
class WorkingSet:
    coarse: Array  # dense columns in float32
    panel: Array  # the dense columns of the slots, side by side for BLAS
    slot_of: Array
    outside_bound: Array  # the bound of each eligible variable without a slot, else NEVER
    scores: Array  # how soon each variable may be needed
    suspects: Array  # scratch
    spare: int


@record
@dataclass(eq=False)
class Survey:
    """Residuals at consecutive points, and rough correlations of all columns with them."""

    first: int
    residuals: Array
    norms: Array
    cosines: Array  # correlations over norms
    error: float  # of a cosine


@kernel
def empty_working_set(coarse: Array, like: Array, variables: int, spare: int) -> WorkingSet:
    return WorkingSet(
        coarse=coarse,
        panel=blank(like, 0, 0),
        slot_of=np.zeros(variables, np.int64),
        outside_bound=np.zeros(variables),
        scores=np.zeros(variables),
        suspects=np.zeros(variables, np.int64),
        spare=spare,
    )


@kernel
def open_working_set(tracker: Tracker, working: WorkingSet) -> None:
    """Start with the unpenalised variables alone."""
    bounds, eligible = tracker.design.bounds, tracker.design.eligible
    slot_of, outside_bound, count = working.slot_of, working.outside_bound, 0
    for j in range(len(bounds)):
        slot_of[j], outside_bound[j] = NONE, rough(bounds[j]) if eligible[j] else NEVER
        if eligible[j] and bounds[j] == 0:
            working.suspects[count] = j
            count += 1
    admit(tracker, working, working.suspects[:count], np.arange(count))


@kernel
def admit(tracker: Tracker, working: WorkingSet, variables: Array, places: Array) -> None:
    """Give these slots to outside variables. New slots come last. Values are left to the caller."""
    design, old_size, count = tracker.design, tracker.tableau.size, len(variables)
    if not count:
        return
    size, rows = max(old_size, places[count - 1] + 1), len(tracker.response)
    for i in range(count):
        if places[i] < old_size:
            evicted = tracker.slots.variable[places[i]]
            working.slot_of[evicted] = NONE
            working.outside_bound[evicted] = rough(design.bounds[evicted])
        working.slot_of[variables[i]], working.outside_bound[variables[i]] = places[i], NEVER
    seat(tracker, variables, places)
    products = blank(working.panel, count, size)
    if design.form == DENSE:
        if len(working.panel) < size:
            old, working.panel = working.panel, blank(products, size + size // 2, rows)
            for slot in range(old_size):
                copy(working.panel[slot], old[slot], rows)
        panel, newcomers, columns = working.panel, blank(products, count, rows), design.columns
        for i in range(count):
            copy(newcomers[i], columns[variables[i]], rows)
            copy(panel[places[i]], newcomers[i], rows)
        set_product(products, newcomers, panel[:size].T)
    else:
        cross_products(design, variables, tracker.slots.variable[:size], products)
    for i in range(count):
        products[i, places[i]] += design.ridge[variables[i]]
    install(tracker.tableau, places, products)


@kernel
def survey_points(tracker: Tracker, working: WorkingSet, first: int) -> Survey:
    """Survey the points from `first` on."""
    design, points, size = tracker.design, tracker.log.points, tracker.tableau.size
    count, rows, slot_of = points.size - first, len(tracker.response), working.slot_of
    starts, variables, values = points.starts, points.variables, points.values
    residuals, coefs = blank(values, count, rows), blank(values, count, size)
    for i in range(count):
        copy(residuals[i], tracker.response, rows)
        clear(coefs[i], size)
        for k in range(starts[first + i], starts[first + i + 1]):
            coefs[i, slot_of[variables[k]]] = values[k]
        if design.form != DENSE:
            subtract_fit(design, tracker.slots.variable, coefs[i], residuals[i])
    if design.form == DENSE and size:
        subtract_product(residuals, coefs, working.panel[:size])
    norms, directions = np.zeros(count), np.empty((count, rows), np.float32)
    for i in range(count):
        norms[i] = rough_norm(residuals[i])
        inverse = 1 / norms[i] if norms[i] else 0.0
        for k in range(rows):
            directions[i, k] = rough(residuals[i, k]) * inverse
    cosines = np.empty((count, len(slot_of)), np.float32)
    if design.form == DENSE:
        set_product(cosines, directions, working.coarse.T)
        return Survey(first, residuals, norms, cosines, (rows + 4) * SINGLE_EPSILON)
    sparse_cosines(design, directions, cosines)
    return Survey(first, residuals, norms, cosines, 8 * SINGLE_EPSILON)


@kernel
def sparse_cosines(design: Design, directions: Array, out: Array) -> None:
    """out = directions @ X, summed in float64."""
    starts, rows, entries, shifts = design.starts, design.rows, design.entries, design.shifts
    count, ones = len(directions), design.ones
    by_row, levels, totals = (
        np.empty((len(ones), count), np.float32),
        np.zeros(count),
        np.zeros(count),
    )
    for k in range(len(ones)):
        for i in range(count):
            by_row[k, i] = directions[i, k]
            levels[i] += ones[k] * directions[i, k]
    for j in range(len(shifts)):
        for i in range(count):
            totals[i] = -shifts[j] * levels[i]
        for k in range(starts[j], starts[j + 1]):
            row, entry = rows[k], entries[k]
            for i in range(count):
                totals[i] += entry * by_row[row, i]
        for i in range(count):
            out[i, j] = totals[i]


@kernel
def find_intruders(tracker: Tracker, working: WorkingSet, survey: Survey, point: int) -> int:
    """List in `suspects` the outside variables that may be on or past the boundary at a point."""
    tolerances, growth, row = tracker.tolerances, tracker.growth, point - survey.first
    lam, norm = rough(tracker.log.lams[point]) * (1 - SLOW_CROSSING), survey.norms[row]
    if lam == 0 and norm <= tolerances.screen * growth.size:
        return 0
    noise = 64 * tolerances.roundoff * growth.tau * growth.size
    noise += tolerances.screen * min(growth.tau, 1e3) * norm
    # At lambda = 0 every correlation is on the boundary, so only those clearly past it count.
    margin = noise if lam else -noise
    cosines, outside_bound, suspects = survey.cosines[row], working.outside_bound, working.suspects
    flip = -1.0 if tracker.design.two_sided else 1.0
    reach, doubt, count = max(lam, 1 / NEVER) / norm, survey.error + margin / norm, 0
    for j in range(len(cosines)):
        count += max(cosines[j], flip * cosines[j]) + doubt >= reach * outside_bound[j]
    if not count:
        return 0
    count = 0
    for j in range(len(cosines)):
        if max(cosines[j], flip * cosines[j]) + doubt >= reach * outside_bound[j]:
            suspects[count] = j
            count += outside_bound[j] != NEVER
    correlations, found = zeros(survey.residuals, count), 0
    correlate(tracker.design, suspects[:count], survey.residuals[row], correlations)
    for i in range(count):
        correlation = rough(correlations[i])
        cosines[suspects[i]] = correlation / norm
        if max(correlation, flip * correlation) + margin >= lam * outside_bound[suspects[i]]:
            suspects[found] = suspects[i]
            found += 1
    return found


@kernel
def score(tracker: Tracker, working: WorkingSet, survey: Survey, point: int) -> float:
    """Score each variable by its certificate at a point, or its forecast. Return the top score."""
    row = point - survey.first
    before = max(row - TREND_POINTS, 0)
    lam, earlier = rough(tracker.log.lams[point]), rough(tracker.log.lams[survey.first + before])
    foresight = FORESIGHT if lam else 0.0
    weight = survey.norms[before] * lam / (survey.norms[row] * earlier) if lam else 0.0
    now, then, scores = survey.cosines[row], survey.cosines[before], working.scores
    bounds, eligible = tracker.design.bounds, tracker.design.eligible
    flip, top = -1.0 if tracker.design.two_sided else 1.0, 0.0
    for j in range(len(scores)):
        forecast = now[j] + foresight * (now[j] - weight * then[j])
        best = max(max(now[j], flip * now[j]), max(forecast, flip * forecast), 0.0)
        scores[j] = best / rough(bounds[j]) if eligible[j] & (bounds[j] != 0) else -1.0
        top = max(top, scores[j])
    return top


@kernel
def find_cutoff(scores: Array, top: float, wanted: int) -> float:
    """Return a score that about `wanted` variables reach, or more if they are level."""
    low, high = 0.0, top
    for _ in range(60):
        middle, count = (low + high) / 2, 0
        for j in range(len(scores)):
            count += scores[j] >= middle
        if count < wanted:
            high = middle
        else:
            low = middle
            if count <= wanted + wanted // 8:
                break
    return low


@kernel
def renew(tracker: Tracker, working: WorkingSet, top: float, intruders: int, keep: bool) -> None:
    """Exchange the inactive variables for those with the best scores, intruders first."""
    scores, suspects, slot_of = working.scores, working.suspects, working.slot_of
    size, points, variable = tracker.tableau.size, tracker.log.points, tracker.slots.variable
    if intruders <= working.spare:
        for i in range(intruders):
            scores[suspects[i]] = top
    else:
        scores[suspects[0]] = top
    last = points.size - 1
    listed = range(points.starts[last], points.filled)
    for k in listed:
        scores[points.variables[k]] = -1.0
    cutoff, count, quota = find_cutoff(scores, top, working.spare), 0, 2 * working.spare
    for k in listed:
        scores[points.variables[k]] = NEVER
    if intruders:
        count, scores[suspects[0]] = 1, -1.0
    for j in range(len(scores)):
        if scores[j] >= cutoff and slot_of[j] == NONE and count < quota:
            suspects[count] = j
            count += 1
    places, found = np.zeros(count, np.int64), 0
    evictions = 0 if keep else count - max(len(listed) + working.spare - size, 0)
    for slot in range(size):
        if found < evictions and scores[variable[slot]] < cutoff:
            places[found] = slot
            found += 1
    for i in range(found, count):
        places[i] = size + i - found
    admit(tracker, working, suspects[:count], places)
