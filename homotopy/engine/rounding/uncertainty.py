"""How far rounding the data could move a refined value. One such test serves every arithmetic.

A slot's value is h' X'y plus a constant, for a *gradient* h that the tableau gives. To first order
it moves by h' (dX' r + X' (dy - dX b)). Many slots are taken at once, by products of matrices.
"""

import numpy as np

from homotopy.arithmetic.kernels import Array, kernel
from homotopy.arithmetic.linear import (
    absolute_sum,
    add_multiple,
    cleared,
    gathered,
    nonzero,
    norm,
    rows_of,
    squared,
    zeros,
)
from homotopy.engine.core.state import NONE, State
from homotopy.engine.core.tableau import Tableau, active_slots, block_of, read_column
from homotopy.engine.design import Form, subtract_fit, subtract_fits
from homotopy.engine.rounding.errors import Errors
from homotopy.engine.rounding.magnitudes import correlate_sizes
from homotopy.engine.rounding.refinement import Data, Fit, response_size
from homotopy.engine.rounding.tolerances import LEAST_DISTANCE, SETTLED

ENTRIES_AT_ONCE = 2**22  # in a block of vectors as long as the columns
_ROWS_PER_PASS = 4  # of a product of matrices, which cost as much as one product with a vector


@kernel
def weighted_sum(weights: Array, vector: Array) -> float:
    total = 0.0
    for i in range(len(vector)):
        total += weights[i] * abs(float(vector[i]))
    return total


@kernel
def fits_exactly(errors: Errors, fit: Fit) -> bool:
    """Whether every entry of the residual is rounding error.

    A rider may be LEAST_DISTANCE off the span. Then so may a y that is made of such columns.
    """
    residual, magnitude, data, excess = fit.residual, fit.magnitude, errors.tolerances.data, 0
    for i in range(len(residual)):
        excess += abs(float(residual[i])) > data * (magnitude[i] + fit.floor)
    size = response_size(errors, fit) + norm(fit.coefs)
    may_ride = errors.has_had_riders or errors.doubt != 0
    is_near = may_ride and fit.residual_norm <= LEAST_DISTANCE * size
    return len(residual) > 0 and (excess == 0 or is_near)


@kernel
def gradient_size(tableau: Tableau, slot: int, weights: Array) -> tuple[float, float, float]:
    """Return |h|_1 for an inactive slot, that sum with a weight for each slot, and |h|_2^2."""
    column, active = zeros(tableau.diagonal, tableau.size), tableau.active
    read_column(tableau, slot, column)
    total, weighted, squares = 1.0, abs(float(weights[slot])), 1.0
    for j in range(len(column)):
        total += abs(float(column[j])) * active[j]
        weighted += abs(float(column[j] * weights[j])) * active[j]
        squares += squared(float(column[j])) * active[j]
    return total, weighted, squares


@kernel
def are_zero(
    data: Data, errors: Errors, state: State, fit: Fit, slots: Array, amounts: Array
) -> Array:
    """Whether each amount, a slot's refined value less a constant, is zero to rounding error."""
    tableau, open_rows = state.tableau, zeros(np.bool_, len(slots))
    exact_fit, noise = fits_exactly(errors, fit), errors.tolerances.pivot * squared(errors.tau)
    share = errors.tolerances.floor_share
    own = correlate_sizes(data.design, gathered(state.variable, slots), fit.residual, share)
    for i in range(len(slots)):
        # A lower bound on either term settles most, with no gradient.
        diagonal, active = float(tableau.diagonal[slots[i]]), tableau.active[slots[i]]
        least = np.sqrt(max(-diagonal if active else diagonal - noise, 0.0)) * fit.least
        least += 0.0 if active else own[i]
        # What a ridge leaves of y is no rounding error, however small.
        vanishes = exact_fit and not active and data.design.ridge[state.variable[slots[i]]] == 0
        open_rows[i] = not (vanishes or abs(amounts[i]) <= errors.tolerances.data * least)
    rows, verdicts = nonzero(open_rows), zeros(np.bool_, len(slots))
    sizes, ratios = gathered(amounts, rows), zeros(fit.coefs, len(rows))
    bounds = uncertainties(data, errors, state, fit, gathered(slots, rows), sizes, ratios, NONE)
    for i in range(len(slots)):
        verdicts[i] = not open_rows[i]
    for i in range(len(rows)):
        verdicts[rows[i]] = abs(sizes[i]) <= bounds[i]
    return verdicts


@kernel
def uncertainties(
    data: Data,
    errors: Errors,
    state: State,
    fit: Fit,
    slots: Array,
    amounts: Array,
    ratios: Array,
    other: int,
) -> Array:
    """Bound how far rounding the data moves each value[slot] - ratio * value[other].

    The two gradients are combined first, because the errors of two slots often cancel. A cheap
    bound by norms is returned where even that is less than the amount in question.
    """
    design, tolerances, tableau = data.design, errors.tolerances, state.tableau
    bounds, unsettled = zeros(np.float64, len(slots)), zeros(np.bool_, len(slots))
    if not len(slots):
        return bounds
    shared, gradients, spreads = gradients_of(tableau, slots, ratios, other)
    variables, own = gathered(state.variable, shared), gathered(state.variable, slots)
    ridges, diagonal = zeros(np.float64, len(shared)), tableau.diagonal
    for k in range(len(shared)):
        ridges[k] = abs(float(design.ridge[variables[k]] * fit.coefs[shared[k]]))
    other_image = 0.0 if other == NONE else np.sqrt(abs(float(diagonal[other])))
    for i in range(len(slots)):
        # What the last round of refinement leaves, and the rounding of the value itself.
        bounds[i] = 64 * squared(tolerances.roundoff * errors.tau) * spreads[i] * fit.size
        bounds[i] *= max(fit.last_move / SETTLED, 1.0)
        bounds[i] += 4 * tolerances.roundoff * abs(float(fit.values[slots[i]]))
        length = absolute_sum(gradients[i]) + (not tableau.active[slots[i]])
        if design.form == Form.GRAM:
            bounds[i] += tolerances.data * length * fit.size
            continue
        bounds[i] += tolerances.data * weighted_sum(ridges, gradients[i])
        image = np.sqrt(abs(float(diagonal[slots[i]]))) + abs(float(ratios[i])) * other_image
        image += np.sqrt(tolerances.pivot) * spreads[i]
        by_norms = tolerances.normwise * (length * fit.residual_norm + image * fit.size)
        unsettled[i] = bounds[i] + by_norms >= abs(amounts[i])
        bounds[i] += 0.0 if unsettled[i] else by_norms
    rows, height = nonzero(unsettled), max(ENTRIES_AT_ONCE // len(data.y), 1)
    if not len(rows):
        return bounds
    data.passes += len(rows) // _ROWS_PER_PASS
    share, one = tolerances.floor_share, zeros(ratios, 1)
    weights = correlate_sizes(design, variables, fit.residual, share)
    one[0] = 1
    for first in range(0, len(rows), height):
        some = rows[first : first + height]
        images, lines = (
            cleared(ratios, len(some), len(data.y)),
            rows_of(gradients, some, len(shared)),
        )
        subtract_fits(design, variables, lines, images)
        for k in range(len(some)):
            i, by_entries = some[k], weighted_sum(weights, lines[k])
            if not tableau.active[slots[i]]:
                subtract_fit(design, own[i : i + 1], one, images[k])
                by_entries += correlate_sizes(design, own[i : i + 1], fit.residual, share)[0]
            bounds[i] += tolerances.data * (by_entries + weighted_sum(fit.magnitude, images[k]))
    return bounds


@kernel
def gradients_of(
    tableau: Tableau, slots: Array, ratios: Array, other: int
) -> tuple[Array, Array, Array]:
    """Return the slots that gradients share, their entries there, and their sizes uncancelled.

    That of an inactive slot has one more entry, a 1 for the slot itself.
    """
    basis = active_slots(tableau)
    shared, spreads = zeros(np.int64, len(basis) + 1), zeros(np.float64, len(slots))
    for k in range(len(basis)):
        shared[k] = basis[k]
    shared[len(basis)] = slots[0] if other == NONE else other
    gradients, last = block_of(tableau, slots, shared), len(basis)
    subtracted = block_of(tableau, shared[last:], shared)[0]
    subtracted[last] = 0 if other == NONE or tableau.active[other] else -1
    for i in range(len(slots)):
        line = gradients[i]
        line[last] = 0
        spreads[i] = absolute_sum(line) + abs(float(ratios[i])) * absolute_sum(subtracted) + 1
        for k in range(len(line)):
            line[k] = -line[k]
        add_multiple(line, ratios[i], subtracted, len(line))
    return shared, gradients, spreads
