"""Check the solutions for a line of responses, with no help from the engine."""

from collections.abc import Sequence

import numpy as np

from homotopy.arithmetic.fields import signs_of
from homotopy.arithmetic.kernels import Array
from homotopy.optimality.verification import TOLERANCE, Verification, column_norms
from homotopy.problem.model import Problem


def verify_line(
    problem: Problem,
    move: Problem,
    places: Array,
    variables: Array,
    coefs: Array,
    unbounded: Sequence[bool],
) -> Verification:
    """Gradients are affine between places, so a segment is optimal if its ends are.

    Past an end that is `unbounded` it stays so if its slope solves the direction's own problem at
    lambda = 0, with the same signs.
    """
    features, export = problem.features, problem.features.field.export
    sides = signs_of(coefs[:-1] + coefs[1:])
    segments, ones = np.arange(len(sides)), np.ones(len(sides), int)
    # Each row is a claim: weights of y and of the direction, coefficients, and signs to keep to.
    rows = [(ones, places[segments + k], coefs[segments + k], sides) for k in (0, 1)]
    for (inner, outer), is_open in zip(((1, 0), (-2, -1)), unbounded, strict=True):
        if is_open:
            step = places[[outer]] - places[inner], coefs[[outer]] - coefs[inner]
            rows.append((ones[:1] * 0, *step, sides[[outer]]))
    levels, shifts, claimed, signs = map(np.concatenate, zip(*rows, strict=True))
    responses = np.outer(levels, problem.response) + np.outer(shifts, move.response)
    gradients = problem._replace(response=responses).gradients(variables, claimed)
    limits, free = np.outer(levels, features.penalties * features.goal.end), features.penalties == 0
    misses = np.where(free | features.system.two_sided, abs(gradients), gradients) - limits
    off_bound = abs(gradients[:, variables] - signs * limits[:, variables])
    misses[:, variables] = np.where(signs != 0, off_bound, misses[:, variables])
    against = -claimed * np.where(features.system.two_sided[variables], signs, 1) * ~free[variables]
    if not features.field.exact:
        norms = column_norms(features)
        sizes = problem.response_norm * levels + move.response_norm * abs(shifts)
        sizes += abs(claimed) @ norms[variables]
        # A slope is a difference of two points, and has their errors.
        sizes[2 * len(sides) :] += sizes[[0, 2 * len(sides) - 1]][np.array(unbounded)]
        sizes = np.where(sizes > 0, sizes, 1)[:, None]
        misses *= features.divisor / sizes / np.where(norms > 0, norms, np.inf)
        against *= norms[variables] / sizes
    misses[:, variables] = np.maximum(misses[:, variables], against)
    misses[:, ~features.system.eligible] = 0
    row, variable = map(int, np.unravel_index(np.argmax(misses), misses.shape))
    worst = max(misses[row, variable], 0)
    ok = bool(worst == 0 if features.field.exact else worst < TOLERANCE)
    place = shifts[row] if levels[row] else np.inf if shifts[row] > 0 else -np.inf
    fault = None if ok else "an optimality condition fails"
    return Verification(ok, export(worst), export(place), variable, fault)
