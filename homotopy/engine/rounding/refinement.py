"""Iterative refinement against the data.

The tableau squares the condition number, but it only has to be a good preconditioner. After
refinement a value is as accurate as if the data alone had been rounded.
"""

from dataclasses import dataclass

import numpy as np

from homotopy.arithmetic.kernels import Array, Number, kernel, record
from homotopy.arithmetic.linear import (
    absolute_sum,
    add_multiple,
    copy,
    norm,
    squared,
    subtract_rows,
    zeros,
)
from homotopy.engine.core.state import Segment, State
from homotopy.engine.core.tableau import set_image
from homotopy.engine.design import Design, Form, correlate, subtract_fit
from homotopy.engine.rounding.errors import Errors
from homotopy.engine.rounding.magnitudes import add_magnitudes
from homotopy.engine.rounding.tolerances import LEFTOVER, ONE_ROUND, POLISHED, SETTLED


@record
@dataclass(eq=False)
class Data:
    """The numbers that values are checked against. At lambda the response is y + lam * y_slope."""

    design: Design
    y: Array
    y_slope: Array  # empty if the response stands still
    y_floor: float  # as `Design.floors`
    gram: Array  # of all variables, with the ridge; empty if there is a working set
    xty: Array  # by slot, and kept up only with `gram`
    xty_slope: Array
    passes: int  # made over the columns, for the driver to pace itself
    needed_passes: int  # of those, for dependent columns, which no finer arithmetic would spare


@record
@dataclass(eq=False)
class Fit:
    """A point on the line of a segment, or its direction, to be checked against the data."""

    values: Array  # as in `Segment`; refinement changes them in place
    level: Number  # lambda, or 1 for the direction: active correlations are level * side * bound
    is_point: bool
    finely: bool  # whether to take `correlate_finely`
    coefs: Array
    residual: Array
    magnitude: Array  # |y| + |X| |b|, with the share of `floor` that counts in a sum over the rows
    floor: float  # what centring took off each of its entries
    residual_norm: float
    size: float  # of `magnitude`, with all of `floor`
    least: float  # its smallest entry
    last_move: float  # how far the last round of refinement moved X b, in roundings


@kernel
def new_fit(values: Array, level: Number, is_point: bool) -> Fit:
    coefs, magnitude = zeros(values, len(values)), zeros(np.float64, 0)
    return Fit(values, level, is_point, False, coefs, coefs[:0], magnitude, 0.0, 0.0, 0.0, 0.0, 0.0)


@kernel
def point_fit(segment: Segment) -> Fit:
    return new_fit(segment.value, segment.lam, True)


@kernel
def direction_fit(segment: Segment) -> Fit:
    return new_fit(segment.slope, segment.lam * 0 + 1, False)


@kernel
def gather_coefs(state: State, fit: Fit) -> None:
    values, frozen, coefs, active = fit.values, state.frozen, fit.coefs, state.tableau.active
    is_point = int(fit.is_point)
    for j in range(len(coefs)):
        coefs[j] = values[j] if active[j] else frozen[j] * is_point


@kernel
def response_of(fit: Fit, at_zero: Array, slope: Array) -> Array:
    response = zeros(fit.coefs, len(at_zero))
    if fit.is_point:
        copy(response, at_zero, len(response))
    add_multiple(response, fit.level, slope, len(slope))
    return response


@kernel
def find_residual(data: Data, state: State, fit: Fit) -> None:
    fit.residual = response_of(fit, data.y, data.y_slope)
    subtract_fit(data.design, state.variable, fit.coefs, fit.residual)


@kernel
def find_misses(data: Data, state: State, fit: Fit, by_gram: bool) -> Array:
    """Recompute the inactive values. Return how far the active correlations miss their bounds."""
    design, variables, values, coefs = data.design, state.variable, fit.values, fit.coefs
    data.passes += 1
    gather_coefs(state, fit)
    if by_gram:
        correlations = response_of(fit, data.xty, data.xty_slope)
        subtract_rows(correlations, coefs, data.gram, variables)
    else:
        correlations, ridge = zeros(values, len(values)), design.ridge
        find_residual(data, state, fit)
        if fit.finely:
            correlate_finely(design, variables, fit.residual, correlations)
        else:
            correlate(design, variables, fit.residual, correlations)
        for j in range(len(values)):
            correlations[j] -= ridge[variables[j]] * coefs[j]
    side, bound, level, active = state.side, state.bound, fit.level, state.tableau.active
    for j in range(len(values)):
        if active[j]:
            correlations[j] -= level * int(side[j]) * bound[j]
        else:
            values[j], correlations[j] = correlations[j], 0
    return correlations


@kernel
def correct(state: State, fit: Fit, misses: Array) -> float:
    """Make the active correlations meet their bounds. Return how far that moves X b."""
    values, changes, square = fit.values, zeros(misses, len(misses)), 0.0
    set_image(state.tableau, misses, changes)
    for j in range(len(values)):
        values[j] -= changes[j]
        square += float(misses[j] * changes[j])
    return float(np.sqrt(abs(square)))


@kernel
def response_size(errors: Errors, fit: Fit) -> float:
    return errors.response if fit.is_point else errors.response_slope


@kernel
def sharpen(data: Data, errors: Errors, state: State, fit: Fit, enough: float) -> None:
    """Refine until a round moves X b by this many roundings at most, or gains no more."""
    moved = np.inf
    while True:
        misses, before = find_misses(data, state, fit, data.design.form == Form.GRAM), moved
        moved = correct(state, fit, misses)
        rounding = errors.tolerances.roundoff * (response_size(errors, fit) + norm(fit.coefs))
        if moved <= enough * rounding:
            fit.last_move = moved / rounding if moved else 0.0
            return
        if not moved < before / 4:
            return


@kernel
def settled_move(errors: Errors) -> float:
    """Return the move, in roundings, after which what is left cannot matter to a close call."""
    # A round leaves about roundoff * tau^2 of the error that it meets.
    negligible = LEFTOVER / (errors.tolerances.roundoff * squared(errors.tau))
    return min(max(negligible, SETTLED), ONE_ROUND) * errors.tolerances.slack


@kernel
def needs_polish(errors: Errors) -> bool:
    return errors.tolerances.roundoff * squared(errors.tau) > POLISHED


@kernel
def polish(data: Data, errors: Errors, state: State, segment: Segment) -> None:
    """Refine the last point if it is ill conditioned: least squares is what people compare."""
    if needs_polish(errors):
        fit = point_fit(segment)
        fit.finely = data.design.form == Form.DENSE and not errors.tolerances.is_fine
        sharpen(data, errors, state, fit, settled_move(errors))


@kernel
def correlate_finely(design: Design, variables: Array, vector: Array, out: Array) -> None:
    """`correlate` for dense floats, without the rounding of the sums, which tau^2 would magnify."""
    unit = np.exp2(np.ceil(np.log2(max(norm(vector), 1e-200))))
    for i in range(len(variables)):
        out[i] = unit * fine_dot(design.columns[variables[i]], vector, 1 / unit)


_HALF_WORD = 2.0**24


@kernel
def fine_dot(column: Array, vector: Array, factor: float) -> float:
    """Multiply vectors whose norms, with the factor, are near 1. Their leading bits sum exactly."""
    leading = rest = 0.0
    for i in range(len(vector)):
        left, right = float(column[i]), float(vector[i]) * factor
        high_left = np.rint(left * _HALF_WORD) / _HALF_WORD
        high_right = np.rint(right * _HALF_WORD) / _HALF_WORD
        leading += high_left * high_right
        rest += (left - high_left) * right + high_left * (right - high_right)
    return leading + rest


@kernel
def refine(data: Data, errors: Errors, state: State, fit: Fit) -> Fit:
    """Sharpen the values and their residual, and note the scale of their errors."""
    sharpen(data, errors, state, fit, settled_move(errors))
    if data.design.form == Form.GRAM:
        fit.size = response_size(errors, fit) + absolute_sum(fit.coefs)
        return fit
    if fit.last_move > SETTLED:
        gather_coefs(state, fit)
        find_residual(data, state, fit)
    y, y_slope, level = data.y, data.y_slope, float(fit.level)
    fit.magnitude = magnitude = zeros(np.float64, len(y))
    for i in range(len(y) if fit.is_point else 0):
        magnitude[i] = abs(float(y[i]))
    for i in range(len(y_slope)):
        magnitude[i] += level * abs(float(y_slope[i]))
    fit.floor = add_magnitudes(data.design, state.variable, fit.coefs, magnitude)
    fit.floor += data.y_floor * fit.is_point
    fit.residual_norm, fit.size = norm(fit.residual), norm(magnitude) + fit.floor * np.sqrt(len(y))
    least = fit.size
    for i in range(len(magnitude)):
        magnitude[i] += errors.tolerances.floor_share * fit.floor
        least = min(least, magnitude[i])
    fit.least = least
    return fit
