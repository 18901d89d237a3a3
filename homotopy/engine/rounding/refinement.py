"""Iterative refinement against the data, and the test of whether a refined quantity is zero.

The tableau squares the condition number, but it only has to be a good preconditioner. After
refinement a value is as accurate as if the data alone had been rounded, so that one test, against
the effect of such rounding, serves every arithmetic.
"""

from dataclasses import dataclass

import numpy as np

from homotopy.arithmetic.kernels import Array, Number, kernel, record
from homotopy.arithmetic.linear import copy, rough, rough_norm, subtract_rows, zeros
from homotopy.engine.core.state import NONE, Tracker
from homotopy.engine.core.tableau import read_column, set_image
from homotopy.engine.design import GRAM, Design, add_magnitudes, correlate, subtract_fit
from homotopy.engine.rounding.tolerances import LEFTOVER, ONE_ROUND, SETTLED


@record
@dataclass(eq=False)
class Fit:
    """A point on the line of a segment, or its direction, to be checked against the data."""

    values: Array  # as in `Slots`
    fixed: Array  # coefficients of the inactive slots
    level: Number  # the active correlations should be level * side * bound
    with_response: bool
    finely: bool  # whether to take `correlate_finely`
    coefs: Array
    residual: Array
    magnitude: Array  # |y| + |X| |b|
    residual_norm: float
    size: float  # of `magnitude`
    least: float  # its smallest entry
    last_move: float  # how far the last round of refinement moved X b, in roundings


@kernel
def new_fit(tracker: Tracker, values: Array, fixed: Array, level: Number, with_y: bool) -> Fit:
    coefs, residual = zeros(values, tracker.tableau.size), zeros(values, 0)
    magnitude = zeros(np.float64, 0)
    return Fit(values, fixed, level, with_y, False, coefs, residual, magnitude, 0.0, 0.0, 0.0, 0.0)


@kernel
def point_fit(tracker: Tracker) -> Fit:
    return new_fit(tracker, tracker.slots.value, tracker.slots.frozen, tracker.anchor, True)


@kernel
def direction_fit(tracker: Tracker) -> Fit:
    nothing = zeros(tracker.column, tracker.tableau.size + 1)
    return new_fit(tracker, tracker.slots.slope, nothing, nothing[0] + 1, False)


@kernel
def gather_coefs(tracker: Tracker, fit: Fit) -> None:
    values, fixed, coefs, active = fit.values, fit.fixed, fit.coefs, tracker.tableau.active
    for j in range(len(coefs)):
        coefs[j] = values[j] if active[j] else fixed[j]


@kernel
def find_residual(tracker: Tracker, fit: Fit) -> None:
    fit.residual = residual = zeros(fit.coefs, len(tracker.response))
    if fit.with_response:
        copy(residual, tracker.response, len(residual))
    subtract_fit(tracker.design, tracker.slots.variable, fit.coefs, residual)


@kernel
def find_misses(tracker: Tracker, fit: Fit, by_gram: bool) -> Array:
    """Recompute the inactive values. Return how far the active ones miss."""
    design, slots, size = tracker.design, tracker.slots, tracker.tableau.size
    values, coefs, active = fit.values, fit.coefs, tracker.tableau.active
    variables, correlations = slots.variable[:size], zeros(values, size)
    tracker.effort += 16
    gather_coefs(tracker, fit)
    if by_gram:
        if fit.with_response:
            copy(correlations, tracker.xty, size)
        subtract_rows(correlations, coefs, tracker.gram, variables)
    else:
        find_residual(tracker, fit)
        if fit.finely:
            correlate_finely(design, variables, fit.residual, correlations)
        else:
            correlate(design, variables, fit.residual, correlations)
        ridge = design.ridge
        for j in range(size):
            correlations[j] -= ridge[variables[j]] * coefs[j]
    side, bound, level = slots.side, slots.bound, fit.level
    for j in range(size):
        if active[j]:
            correlations[j] -= level * int(side[j]) * bound[j]
        else:
            values[j], correlations[j] = correlations[j], 0
    return correlations


@kernel
def correct(tracker: Tracker, fit: Fit, misses: Array) -> float:
    """Make the active correlations meet their bounds. Return how far that moves X b."""
    size, values, squared = tracker.tableau.size, fit.values, 0.0
    changes = zeros(misses, size)
    set_image(tracker.tableau, misses, changes)
    for j in range(size):
        values[j] -= changes[j]
        squared += rough(misses[j] * changes[j])
    return float(np.sqrt(abs(squared)))


@kernel
def sharpen(tracker: Tracker, fit: Fit, enough: float) -> None:
    """Refine until a round moves X b by this many roundings at most, or gains no more."""
    moved, response = np.inf, tracker.growth.response * fit.with_response
    while True:
        misses, before = find_misses(tracker, fit, tracker.design.form == GRAM), moved
        moved = correct(tracker, fit, misses)
        rounding = tracker.tolerances.roundoff * (response + rough_norm(fit.coefs))
        if moved <= enough * rounding:
            fit.last_move = moved / rounding if moved else 0.0
            return
        if not moved < before / 4:
            return


@kernel
def settle(tracker: Tracker, fit: Fit) -> None:
    """Sharpen until what is left cannot matter even to a close call."""
    # A round leaves about roundoff * tau^2 of the error that it meets.
    negligible = LEFTOVER / (tracker.tolerances.roundoff * tracker.growth.tau**2)
    sharpen(tracker, fit, min(max(negligible, SETTLED), ONE_ROUND))


@kernel
def correlate_finely(design: Design, variables: Array, vector: Array, out: Array) -> None:
    """`correlate` for dense floats, without the rounding of the sums, which tau^2 would magnify."""
    unit = 2.0 ** np.ceil(np.log2(max(rough_norm(vector), 1e-200)))
    for i in range(len(variables)):
        out[i] = unit * fine_dot(design.columns[variables[i]], vector, 1 / unit)


@kernel
def fine_dot(column: Array, vector: Array, factor: float) -> float:
    """Multiply vectors whose norms, with the factor, are near 1. Their leading bits sum exactly."""
    leading = rest = 0.0
    for i in range(len(vector)):
        left, right = rough(column[i]), rough(vector[i]) * factor
        high_left, high_right = np.rint(left * 2**24) / 2**24, np.rint(right * 2**24) / 2**24
        leading += high_left * high_right
        rest += (left - high_left) * right + high_left * (right - high_right)
    return leading + rest


@kernel
def refine(tracker: Tracker, fit: Fit) -> Fit:
    """Sharpen the values and their residual, and note the scale of their errors."""
    design, growth = tracker.design, tracker.growth
    settle(tracker, fit)
    if design.form == GRAM:
        fit.size = (growth.response if fit.with_response else 0.0) + rough_sum(fit.coefs)
        return fit
    if fit.last_move > SETTLED:
        gather_coefs(tracker, fit)
        find_residual(tracker, fit)
    response = tracker.response
    fit.magnitude = magnitude = zeros(np.float64, len(response))
    if fit.with_response:
        for i in range(len(response)):
            magnitude[i] = abs(rough(response[i])) + growth.blur
    add_magnitudes(design, tracker.slots.variable, fit.coefs, magnitude)
    fit.residual_norm, fit.size = rough_norm(fit.residual), rough_norm(magnitude)
    least = fit.size
    for i in range(len(magnitude)):
        least = min(least, magnitude[i])
    fit.least = least
    return fit


@kernel
def rough_sum(vector: Array) -> float:
    total = 0.0
    for i in range(len(vector)):
        total += abs(rough(vector[i]))
    return total


@kernel
def rough_inner(sizes: Array, vector: Array) -> float:
    total = 0.0
    for i in range(len(vector)):
        total += sizes[i] * abs(rough(vector[i]))
    return total


@kernel
def fits_exactly(tracker: Tracker, fit: Fit) -> bool:
    """Whether every entry of the residual is rounding error."""
    residual, magnitude, data = fit.residual, fit.magnitude, tracker.tolerances.data
    excess = 0
    for i in range(len(residual)):
        excess += abs(rough(residual[i])) > data * magnitude[i]
    return len(residual) > 0 and excess == 0


@kernel
def is_plainly_zero(tracker: Tracker, fit: Fit, amount: float, slot: int) -> bool:
    """Quick sufficient tests: a lower bound on either term of `uncertainty` explains the amount."""
    image_norm = np.sqrt(abs(rough(tracker.tableau.diagonal[slot])))
    if (
        tracker.tableau.active[slot]
        and abs(amount) <= tracker.tolerances.data * image_norm * fit.least
    ):
        return True
    if tracker.tableau.active[slot] or tracker.design.form == GRAM:
        return False
    magnitude, one = zeros(np.float64, len(fit.residual)), zeros(fit.coefs, 1)
    one[0] = 1
    add_magnitudes(tracker.design, tracker.slots.variable[slot : slot + 1], one, magnitude)
    return abs(amount) <= tracker.tolerances.data * rough_inner(magnitude, fit.residual)


@kernel
def add_gradient(tracker: Tracker, slot: int, factor: Number, out: Array) -> float:
    """Add factor * h, where the slot's value is h' X'y + const. Return |factor h|_1."""
    column, active = tracker.column, tracker.tableau.active
    read_column(tracker.tableau, slot, column)
    total = 0.0
    for j in range(len(out)):
        if active[j] or j == slot:
            term = -factor * column[j] if active[j] else factor
            out[j] += term
            total += abs(rough(term))
    return total


@kernel
def uncertainty(
    tracker: Tracker, fit: Fit, amount: float, slot: int, other: int, ratio: Number
) -> float:
    """Bound how far rounding the data moves value[slot] - ratio * value[other].

    To first order it moves by h' (dX' r + X' (dy - dX b)). The two gradients are combined first,
    because the errors of two slots often cancel. A cheap bound by norms is returned when even that
    is less than `amount`.
    """
    design, tolerances, diagonal = tracker.design, tracker.tolerances, tracker.tableau.diagonal
    variables, gradient = tracker.slots.variable, zeros(fit.coefs, len(fit.coefs))
    spread = add_gradient(tracker, slot, ratio * 0 + 1, gradient)
    image_norm = np.sqrt(abs(rough(diagonal[slot])))
    if other != NONE:
        spread += add_gradient(tracker, other, -ratio, gradient)
        image_norm += abs(rough(ratio)) * np.sqrt(abs(rough(diagonal[other])))
    # What the last round of refinement leaves, and the rounding of the coefficients themselves.
    leftover = 64 * (tolerances.roundoff * tracker.growth.tau) ** 2 * spread * fit.size
    leftover *= max(fit.last_move / SETTLED, 1.0)
    leftover += 4 * tolerances.roundoff * abs(rough(fit.values[slot]))
    if design.form == GRAM:
        return float(leftover + tolerances.data * rough_sum(gradient) * fit.size)
    ridge = design.ridge
    for j in range(len(gradient)):
        leftover += tolerances.data * abs(rough(gradient[j] * fit.coefs[j] * ridge[variables[j]]))
    image_norm += np.sqrt(tolerances.pivot) * spread
    by_norms = tolerances.normwise * (
        rough_sum(gradient) * fit.residual_norm + image_norm * fit.size
    )
    if leftover + by_norms < abs(amount):
        return float(leftover + by_norms)
    image, magnitude = zeros(gradient, len(fit.residual)), zeros(np.float64, len(fit.residual))
    subtract_fit(design, variables, gradient, image)
    add_magnitudes(design, variables, gradient, magnitude)
    by_entries = rough_inner(magnitude, fit.residual) + rough_inner(fit.magnitude, image)
    return float(leftover + tolerances.data * by_entries)


@kernel
def is_zero(tracker: Tracker, fit: Fit, amount: float, slot: int) -> bool:
    """Whether `amount`, a slot's refined value less a constant, is zero to rounding error."""
    if amount == 0 or is_plainly_zero(tracker, fit, amount, slot):
        return True
    return abs(amount) <= uncertainty(tracker, fit, amount, slot, NONE, fit.level)
