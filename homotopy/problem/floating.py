"""Build a problem in float64."""

from dataclasses import replace

import numpy as np

from homotopy.arithmetic.fields import FLOATS
from homotopy.arithmetic.kernels import Array
from homotopy.engine import Columns, Task
from homotopy.problem.containers import Table
from homotopy.problem.gram import refuse_indefinite
from homotopy.problem.inputs import Inputs
from homotopy.problem.model import Features, Responses
from homotopy.problem.penalties import excluded_by, goal_of, gram_ridges, require_weights, system_of
from homotopy.problem.scaling import Scaled, powers_of_two, require_in_range, scale_columns
from homotopy.problem.semidefinite import epsilon_of, solvable_gram
from homotopy.problem.stand_ins import StandIns


def float_features(inputs: Inputs) -> Features:
    options, weights = inputs.options, None
    total = inputs.matrix.values.shape[0]
    if inputs.weights is not None:
        weights = inputs.weights.floats()
        require_weights(inputs.weights, weights)
        require_in_range(inputs.weights, weights.max(keepdims=True))
        total = float(weights.sum())
    if inputs.is_gram:
        scaled, divisor = _scale_gram(inputs), 1.0
    else:
        scaled = scale_columns(inputs.matrix, weights, bool(options.fit_intercept))
        if (standing := inputs.stand_ins) is not None:
            total, floors = standing.total, standing.floors[:-1] * scaled.scales
            scaled = scaled._replace(offsets=standing.offsets[:-1], floors=floors)
        divisor = float(total) if options.loss == "mean" else 1.0
    units, nonzero = scaled.scales, scaled.norms.astype(bool)
    if options.standardize:
        units = np.where(nonzero, scaled.norms * scaled.scales / divisor**0.5, 1.0)
    system = system_of(
        inputs,
        FLOATS,
        _weighted(scaled, weights),
        inputs.is_gram,
        units=units,
        divisor=divisor,
        factors=None if inputs.factors is None else _finite_factors(inputs.factors),
        nonzero=nonzero,
        floors=scaled.floors,
    )
    return Features(
        options=options,
        field=FLOATS,
        labels=inputs.labels,
        columns=scaled.columns,
        is_gram=inputs.is_gram,
        offsets=scaled.offsets,
        scales=scaled.scales,
        weights=weights,
        divisor=divisor,
        system=system,
        goal=goal_of(options, FLOATS),
        has_factors=inputs.factors is not None,
        stands_for=None if inputs.stand_ins is None else total,
    )


def float_responses(
    features: Features, table: Table, standing: StandIns | None = None
) -> Responses:
    """Prepare a vector, or the columns of a matrix."""
    if features.is_gram:
        xty = table.floats()
        require_in_range(table, abs(xty * features.scales).max(keepdims=True))
        centred = (xty * features.scales)[None]
        return Responses(centred, np.zeros(1), Task(centred, np.zeros(1)))
    weights, centre = features.weights, bool(features.options.fit_intercept)
    scaled = scale_columns(table, weights, centre, rescale=False)
    if standing is not None:
        scaled = scaled._replace(offsets=standing.offsets[-1:], floors=standing.floors[-1:])
    centred = scaled.columns.stored
    traced = centred if weights is None else centred * np.sqrt(weights)
    return Responses(centred, scaled.offsets, Task(traced, scaled.floors))


def _scale_gram(inputs: Inputs) -> Scaled:
    xtx = inputs.matrix.floats()
    if xtx.diagonal().min() < 0:
        raise refuse_indefinite(int(xtx.diagonal().argmin()))
    norms = np.sqrt(xtx.diagonal())
    require_in_range(inputs.matrix, norms)
    ridges = gram_ridges(inputs.options, FLOATS, xtx.diagonal())
    norms = np.where(norms != 0, norms, np.sqrt(ridges))  # a ridge alone can bound a coefficient
    scales, zeros = powers_of_two(norms), np.zeros(len(norms))
    xtx, ridges = xtx * scales * scales[:, None], ridges * scales * scales
    xty = zeros if inputs.responses is None else inputs.responses.floats() * scales
    matrix = solvable_gram(inputs.matrix, xtx, xty, ridges, epsilon_of(inputs.responses))
    return Scaled(Columns(np.ascontiguousarray(matrix)), zeros, scales, norms, zeros)


def _weighted(scaled: Scaled, weights: Array | None) -> Columns:
    """Scale each row by the root of its weight."""
    columns = scaled.columns
    if weights is None:
        return Columns(columns.stored, columns.shifts, columns.ones, scaled.fingerprints)
    roots = np.sqrt(weights)
    if columns.shifts is None:
        return Columns(columns.stored * roots, known_fingerprints=scaled.fingerprints)
    stored = columns.stored.copy()
    stored.data *= roots[stored.indices]
    return Columns(stored, columns.shifts, roots)


def _finite_factors(table: Table) -> Array:
    factors = replace(table, values=np.where(excluded_by(table), 1, table.values)).floats()
    if ((factors > 0) & ((factors < 1e-40) | (factors > 1e40))).any():
        raise ValueError(
            "penalty_factor must be 0, inf, or between 1e-40 and 1e40. Use 0 for an unpenalised "
            "variable and inf for an excluded one."
        )
    return factors
