"""How far rounding the data could move a refined value. One such test serves every arithmetic."""

import numpy as np

from homotopy.arithmetic.kernels import Array, Number, kernel
from homotopy.arithmetic.linear import absolute_sum, squared, zeros
from homotopy.engine.core.state import NONE, State
from homotopy.engine.core.tableau import Tableau, read_column
from homotopy.engine.design import Form, add_magnitudes, subtract_fit
from homotopy.engine.rounding.errors import Errors
from homotopy.engine.rounding.refinement import Data, Fit
from homotopy.engine.rounding.tolerances import SETTLED


@kernel
def weighted_sum(weights: Array, vector: Array) -> float:
    total = 0.0
    for i in range(len(vector)):
        total += weights[i] * abs(float(vector[i]))
    return total


@kernel
def fits_exactly(errors: Errors, fit: Fit) -> bool:
    """Whether every entry of the residual is rounding error."""
    residual, magnitude, data, excess = fit.residual, fit.magnitude, errors.tolerances.data, 0
    for i in range(len(residual)):
        excess += abs(float(residual[i])) > data * magnitude[i]
    return len(residual) > 0 and excess == 0


@kernel
def least_uncertainty(data: Data, errors: Errors, state: State, fit: Fit, slot: int) -> float:
    """Return a lower bound on one term of a slot's `uncertainty`, from its own column at most."""
    tableau = state.tableau
    if tableau.active[slot]:
        image_norm = np.sqrt(abs(float(tableau.diagonal[slot])))
        return float(errors.tolerances.data * image_norm * fit.least)
    if data.design.form == Form.GRAM:
        return 0.0
    magnitude, one = zeros(np.float64, len(fit.residual)), zeros(fit.coefs, 1)
    one[0] = 1
    add_magnitudes(data.design, state.variable[slot : slot + 1], one, magnitude)
    return errors.tolerances.data * weighted_sum(magnitude, fit.residual)


@kernel
def add_gradient(tableau: Tableau, slot: int, factor: Number, out: Array) -> float:
    """Add factor * h, where the slot's value is h' X'y + const. Return |factor h|_1."""
    column, active, total = zeros(out, len(out)), tableau.active, 0.0
    read_column(tableau, slot, column)
    for j in range(len(out)):
        if active[j] or j == slot:
            term = -factor * column[j] if active[j] else factor
            out[j] += term
            total += abs(float(term))
    return total


@kernel
def uncertainty(
    data: Data,
    errors: Errors,
    state: State,
    fit: Fit,
    amount: float,
    difference: tuple[int, Number, int],
) -> float:
    """Bound how far rounding the data moves value[slot] - ratio * value[other], the `difference`.

    To first order it moves by h' (dX' r + X' (dy - dX b)). The two gradients are combined first,
    because the errors of two slots often cancel. A cheap bound by norms is returned when even that
    is less than `amount`.
    """
    (slot, ratio, other), design, tolerances = difference, data.design, errors.tolerances
    tableau, variables, coefs = state.tableau, state.variable, fit.coefs
    gradient, diagonal = zeros(coefs, len(coefs)), tableau.diagonal
    spread = add_gradient(tableau, slot, ratio * 0 + 1, gradient)
    image_norm = np.sqrt(abs(float(diagonal[slot])))
    if other != NONE:
        spread += add_gradient(tableau, other, -ratio, gradient)
        image_norm += abs(float(ratio)) * np.sqrt(abs(float(diagonal[other])))
    # What the last round of refinement leaves, and the rounding of the coefficients themselves.
    leftover = 64 * squared(tolerances.roundoff * errors.tau) * spread * fit.size
    leftover *= max(fit.last_move / SETTLED, 1.0)
    leftover += 4 * tolerances.roundoff * abs(float(fit.values[slot]))
    if design.form == Form.GRAM:
        return float(leftover + tolerances.data * absolute_sum(gradient) * fit.size)
    ridge = design.ridge
    for j in range(len(gradient)):
        leftover += tolerances.data * abs(float(gradient[j] * coefs[j] * ridge[variables[j]]))
    image_norm += np.sqrt(tolerances.pivot) * spread
    by_norms = absolute_sum(gradient) * fit.residual_norm + image_norm * fit.size
    if leftover + tolerances.normwise * by_norms < abs(amount):
        return float(leftover + tolerances.normwise * by_norms)
    image, magnitude = zeros(gradient, len(fit.residual)), zeros(np.float64, len(fit.residual))
    subtract_fit(design, variables, gradient, image)
    add_magnitudes(design, variables, gradient, magnitude)
    by_entries = weighted_sum(magnitude, fit.residual) + weighted_sum(fit.magnitude, image)
    return float(leftover + tolerances.data * by_entries)


@kernel
def is_zero(data: Data, errors: Errors, state: State, fit: Fit, amount: float, slot: int) -> bool:
    """Whether `amount`, a slot's refined value less a constant, is zero to rounding error."""
    if amount == 0 or abs(amount) <= least_uncertainty(data, errors, state, fit, slot):
        return True
    return abs(amount) <= uncertainty(data, errors, state, fit, amount, (slot, fit.level, NONE))
