"""Correlate every column with the residuals of a block of points, as cheaply as will do.

Only a few *samples* among the points meet every column, mostly in 16 bits, with a rigorous error
bound. Between two samples the residual stays within a known distance of their chord.
"""

from dataclasses import dataclass

import numpy as np

from homotopy.arithmetic.kernels import Array, kernel, record
from homotopy.arithmetic.linear import (
    absolute_sum,
    as_floats,
    blank,
    cleared,
    copy,
    indices,
    norm,
    zeros,
)
from homotopy.engine.core.log import Log
from homotopy.engine.core.state import State
from homotopy.engine.design import Design, Form, correlate_block
from homotopy.engine.rounding.errors import Errors
from homotopy.engine.rounding.refinement import Data
from homotopy.engine.rounding.tolerances import EPSILON, LONGEST_COLUMN
from homotopy.engine.screening.coarse import blank_cosines, coarse_error, multiply_coarsely
from homotopy.engine.screening.working_set import WorkingSet, subtract_slots

STRAY = 0.2  # how far a residual may stray from its chord, as a share of lambda times a usual bound
COLUMNS_AT_ONCE = 256  # gathered for one product in full precision


@record
@dataclass(eq=False)
class Survey:
    """The residuals at consecutive points, and all correlations at the samples among them."""

    lams: Array
    residuals: Array
    norms: Array
    samples: Array
    strays: Array  # for each sample, how far its chords can be off in a correlation, over lambda
    cosines: Array  # for each sample, correlations over the norm of the residual
    error: float  # of a cosine, before it is rounded to float32
    usual_bound: float


@kernel
def survey_points(
    data: Data, errors: Errors, state: State, working: WorkingSet, log: Log, first: int
) -> Survey:
    """Survey the points from `first` on."""
    design, y, y_slope, slot_of = data.design, data.y, data.y_slope, state.slot_of
    count, size, rows = log.points.size - first, len(state.variable), len(y)
    residuals, coefs = blank(y, count, rows), cleared(y, count, size)
    lams, norms = as_floats(log.lams[first : first + count]), zeros(np.float64, count)
    points = log.points
    starts, variables, values = points.starts, points.variables, points.values
    for i in range(count):
        for k in range(rows):
            residuals[i, k] = y[k]
        for k in range(len(y_slope)):
            residuals[i, k] += log.lams[first + i] * y_slope[k]
        for k in range(np.uint64(starts[first + i]), np.uint64(starts[first + i + 1])):
            coefs[i, np.uint64(slot_of[np.uint32(variables[k])])] = values[k]
    subtract_slots(design, working, state.variable, coefs, residuals)
    for i in range(count):
        norms[i] = norm(residuals[i])
    samples, strays = zeros(np.int64, count), zeros(np.float64, count)
    usual = usual_bound(state.bound)
    found = place_samples(lams, residuals, STRAY * usual, samples, strays)
    directions = blank(np.float64, found, rows)
    cosines = blank_cosines(found, len(slot_of))
    survey = Survey(lams, residuals, norms, samples[:found], strays, cosines, 0.0, usual)
    for a in range(found):
        i = samples[a]
        inverse = 1 / norms[i] if norms[i] else 0.0
        for k in range(rows):
            directions[a, k] = float(residuals[i, k]) * inverse
    survey.error = coarse_error(working.coarse)
    if design.form == Form.DENSE and resolves(errors, working, survey):
        multiply_coarsely(working.coarse, directions, cosines)
    else:
        survey.error = 4 * (rows + 4) * EPSILON
        multiply_finely(design, directions, cosines)
    return survey


@kernel
def resolves(errors: Errors, working: WorkingSet, survey: Survey) -> bool:
    """Whether cosines with the survey's error can tell most outside variables from their bounds.

    They cannot once the residual is nearly orthogonal to every column, as at the end of the path
    for columns that were centred and then rounded.
    """
    least, outside_bound, unresolved = 0.0, working.outside_bound, 0
    for a in range(len(survey.samples)):
        lam, length = survey.lams[survey.samples[a]], survey.norms[survey.samples[a]]
        if lam:
            least = max(least, 4 * survey.error * length / lam)
        elif len(survey.lams) > 1 and length > exact_fit_norm(errors):
            return False
    for j in range(len(outside_bound)):
        unresolved += outside_bound[j] < least
    return 4 * unresolved <= working.spare


@kernel
def usual_bound(bounds: Array) -> float:
    return absolute_sum(bounds) / max(len(bounds), 1)


@kernel
def place_samples(
    lams: Array, residuals: Array, limit: float, samples: Array, strays: Array
) -> int:
    """Cover the points with long chords that stray no more than the limit. Count the samples."""
    found, last, length = 1, len(lams) - 1, len(lams)
    while samples[found - 1] < last:
        top = samples[found - 1]
        length = min(length, last - top)
        if lams[top + length] == 0 and length > 1:
            length -= 1  # at lambda = 0 there is no room inside the bounds for any stray
        stray = stray_from_chord(lams, residuals, top, top + length, limit)
        if stray > limit:
            length = length * 2 // 3
            continue
        samples[found], strays[found] = top + length, stray
        strays[found - 1] = max(strays[found - 1], stray)
        found, length = found + 1, 2 * length
    return found


@kernel
def stray_from_chord(lams: Array, residuals: Array, top: int, bottom: int, limit: float) -> float:
    """Return the stray of a chord, or as soon as that is clear, some number above the limit."""
    stray, inner = 0.0, bottom - top - 1
    for step in range(inner):
        i = top + 1 + (step + inner // 2) % inner  # the middle strays most, so start there
        share, squares = (lams[i] - lams[bottom]) / (lams[top] - lams[bottom]), 0.0
        for k in range(residuals.shape[1]):
            low = float(residuals[bottom, k])
            gap = float(residuals[i, k]) - low - share * (float(residuals[top, k]) - low)
            squares += gap * gap
        stray = max(stray, LONGEST_COLUMN * np.sqrt(squares) / lams[i])
        if not stray <= limit:
            return 2 * limit + 1
    return stray


@kernel
def multiply_finely(design: Design, directions: Array, out: Array) -> None:
    """out = directions @ X, in float64 but for the last rounding."""
    count = len(design.bounds)
    height = COLUMNS_AT_ONCE if design.form == Form.DENSE else count
    for first in range(0, count, height):
        some = indices(first, min(first + height, count))
        products = correlate_block(design, some, directions)
        for a in range(len(out)):
            copy(out[a, first:], products[a], len(some))


@kernel
def exact_fit_norm(errors: Errors) -> float:
    """Return the norm below which a last residual is nothing that another column could fit."""
    tolerances = errors.tolerances
    return max(4 * tolerances.data * errors.size, tolerances.fading * errors.response)
