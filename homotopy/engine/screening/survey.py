"""Correlate every column with the residuals of a block of points, as cheaply as will do.

Only a few *anchors* among the points meet every column, mostly in 16 bits, with a rigorous error
bound. Between two anchors the residual stays within a known distance of their chord.
"""

from dataclasses import dataclass

import numpy as np

from homotopy.arithmetic.kernels import Array, kernel, record
from homotopy.arithmetic.linear import (
    blank,
    clear,
    copy,
    indices,
    rough,
    rough_norm,
    rows_of,
    set_product,
    zeros,
)
from homotopy.engine.core.state import Tracker
from homotopy.engine.design import DENSE, Design, correlate
from homotopy.engine.rounding.tolerances import EPSILON, LONGEST_COLUMN
from homotopy.engine.screening.coarse import blank_cosines, coarse_error, multiply_coarsely
from homotopy.engine.screening.working_set import WorkingSet, subtract_fits

SAG = 0.2  # how far a residual may stray from its chord, as a share of lambda times a usual bound
COLUMNS_AT_ONCE = 256  # gathered for one product in full precision


@record
@dataclass(eq=False)
class Survey:
    """The residuals at consecutive points, and all correlations at the anchors among them."""

    lams: Array
    residuals: Array
    norms: Array
    anchors: Array
    sags: Array  # for each anchor, how far its chords can be off in a correlation, over lambda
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
    lams, norms = zeros(np.float64, count), zeros(np.float64, count)
    for i in range(count):
        copy(residuals[i], response, rows)
        clear(coefs[i], size)
        for k in range(starts[first + i], starts[first + i + 1]):
            coefs[i, slot_of[variables[k]]] = values[k]
    subtract_fits(tracker, working, coefs, residuals)
    for i in range(count):
        lams[i], norms[i] = rough(tracker.log.lams[first + i]), rough_norm(residuals[i])
    anchors, sags = zeros(np.int64, count), zeros(np.float64, count)
    usual = usual_bound(tracker)
    found = place_anchors(lams, residuals, SAG * usual, anchors, sags)
    directions = blank(np.float64, found, rows)
    cosines = blank_cosines(found, len(slot_of))
    survey = Survey(lams, residuals, norms, anchors[:found], sags, cosines, 0.0, usual)
    for a in range(found):
        i = anchors[a]
        inverse = 1 / norms[i] if norms[i] else 0.0
        for k in range(rows):
            directions[a, k] = rough(residuals[i, k]) * inverse
    survey.error = coarse_error(working.coarse)
    if tracker.design.form == DENSE and resolves(tracker, working, survey):
        multiply_coarsely(working.coarse, directions, cosines)
    else:
        survey.error = 4 * (rows + 4) * EPSILON
        multiply_finely(tracker.design, directions, cosines)
    return survey


@kernel
def resolves(tracker: Tracker, working: WorkingSet, survey: Survey) -> bool:
    """Whether cosines with the survey's error can tell most outside variables from their bounds.

    They cannot once the residual is nearly orthogonal to every column, as at the end of the path
    for columns that were centred and then rounded.
    """
    least, outside_bound, blurred = 0.0, working.outside_bound, 0
    for a in range(len(survey.anchors)):
        lam, norm = survey.lams[survey.anchors[a]], survey.norms[survey.anchors[a]]
        if lam:
            least = max(least, 4 * survey.error * norm / lam)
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
def multiply_finely(design: Design, directions: Array, out: Array) -> None:
    """out = directions @ X, in float64 but for the last rounding."""
    count = len(design.bounds)
    height = COLUMNS_AT_ONCE if design.form == DENSE else count
    for first in range(0, count, height):
        some = indices(first, min(first + height, count))
        products = correlate_block(design, some, directions)
        for a in range(len(out)):
            copy(out[a, first:], products[a], len(some))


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
    set_product(out, vectors, rows_of(design.columns, variables, vectors.shape[1]).T)
    return out
