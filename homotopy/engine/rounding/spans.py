"""Is it dependent? Regress columns on the basis, many at once, and look at what is left."""

import numpy as np

from homotopy.arithmetic.kernels import Array, Number, kernel
from homotopy.arithmetic.linear import (
    absolute_sum,
    add_multiple,
    blank,
    cleared,
    copy,
    dot,
    gathered,
    nonzero,
    norm,
    rows_of,
    set_product,
    squared,
    zeros,
)
from homotopy.engine.core.judge import Regressions
from homotopy.engine.core.state import Motion, State
from homotopy.engine.core.tableau import (
    Tableau,
    active_slots,
    block_of,
    empty_tableau,
    flush,
    read_column,
    reset,
    set_image,
    sweep,
)
from homotopy.engine.design import (
    Design,
    Form,
    correlate_block,
    cross_products,
    subtract_fit,
    subtract_fits,
)
from homotopy.engine.rounding.errors import (
    Errors,
    Failure,
    far_gap,
    give_up,
    longest_regression,
    measured_regression,
)
from homotopy.engine.rounding.magnitudes import add_magnitudes
from homotopy.engine.rounding.refinement import Data
from homotopy.engine.rounding.tolerances import (
    HARMLESS,
    LEAST_DISTANCE,
    MOTION_ROOM,
    PIVOT_ROOM,
    SETTLED,
    SLOW_CROSSING,
)
from homotopy.engine.rounding.uncertainty import ENTRIES_AT_ONCE, gradient_size

_DELAY = 32
_FEW_PARENTS = 4  # terms are few if their number squared is at most this many times all
_WORTH_COPYING = 16  # vectors, for which one product pays for a copy of the tableau


@kernel
def may_be_dependent(errors: Errors, state: State, slot: int) -> bool:
    """Whether the tableau cannot tell an inactive column's distance from the span from zero."""
    square, tolerances = float(state.tableau.diagonal[slot]), errors.tolerances
    longest = longest_regression(errors)
    if (square > tolerances.pivot * squared(longest)) | state.tableau.active[slot]:
        return False
    if not tolerances.is_fine:
        return True
    # The slot's own regression is mostly far shorter than that, and its errors are smaller with it.
    own = PIVOT_ROOM * tolerances.roundoff
    length, _, squares = gradient_size(state.tableau, slot, state.bound)
    noise = own * max(measured_regression(errors), length) * length
    return square <= noise + tolerances.span * squared(length) + squared(LEAST_DISTANCE) * squares


@kernel
def is_kept_apart(design: Design, variable: int) -> bool:
    """A ridge makes a column independent. Only a Gram matrix can have rounding that swamps it."""
    return bool(design.ridge[variable] != 0 and design.form != Form.GRAM)


@kernel
def tableau_of(block: Array) -> Tableau:
    tableau = empty_tableau(block[0], _DELAY)
    reset(tableau, block)
    return tableau


@kernel
def swept(block: Array) -> Tableau:
    """Return the tableau in which all are active, which holds the negated inverse."""
    tableau, column = tableau_of(block), zeros(block, len(block))
    for i in range(len(block)):
        read_column(tableau, i, column)
        sweep(tableau, i, column)
    return tableau


@kernel
def images_of(tableau: Tableau, basis: Array, vectors: Array) -> Array:
    """Return vectors @ T[basis, basis]."""
    out = cleared(vectors, len(vectors), len(basis))
    if len(vectors) >= _WORTH_COPYING and len(basis):
        flush(tableau)
        set_product(out, vectors, block_of(tableau, basis, basis))
        return out
    whole, image = zeros(vectors, tableau.size), zeros(vectors, tableau.size)
    for i in range(len(vectors) if len(basis) else 0):
        for k in range(len(basis)):
            whole[basis[k]] = vectors[i, k]
        set_image(tableau, whole, image)
        copy(out[i], gathered(image, basis), len(basis))
    return out


@kernel
def is_plainly_definite(block: Array, noise: float) -> bool:
    """Sweep a matrix whose entries have this error. A pivot has that of all the entries it uses."""
    among, column = tableau_of(block), zeros(block, len(block))
    for i in range(len(block)):
        read_column(among, i, column)
        if float(column[i]) <= noise * squared(1 + absolute_sum(column[:i])):
            return False
        sweep(among, i, column)
    return True


@kernel
def regress(data: Data, errors: Errors, state: State, slots: Array, sides: Array) -> Regressions:
    """Find which slots are in the span of the basis, and how they move if tied on these sides."""
    tableau, variable, basis = state.tableau, state.variable, active_slots(state.tableau)
    motions, rows, count = zeros(np.int8, len(slots)), zeros(np.int64, len(slots)), 0
    for i in range(len(slots)):
        motions[i], rows[count] = Motion.UNCLEAR, i
        is_apart = is_kept_apart(data.design, variable[slots[i]])
        count += may_be_dependent(errors, state, slots[i]) and not is_apart
    coefs = blank(state.frozen, len(slots) if count else 0, len(basis))
    if not count:
        return Regressions(basis, coefs, motions)
    height = max(ENTRIES_AT_ONCE // len(data.y), 1)
    for first in range(0, count, height):
        some = rows[first : min(first + height, count)]
        chosen = gathered(slots, some)
        lines = block_of(tableau, chosen, basis)
        own, parents = gathered(variable, chosen), gathered(variable, basis)
        bounds = refine_dependent(data, errors, own, parents, tableau, lines)
        for i in range(len(some)):
            if bounds[i] >= 0:
                slot, side, line, error = chosen[i], int(sides[some[i]]), coefs[some[i]], bounds[i]
                copy(line, lines[i], len(basis))
                dropped = drop_noise(tableau, basis, line, error)
                matters = dropped > HARMLESS * (1 + absolute_sum(line))
                # Of nearly dependent parents each may be spared, and yet not all of them.
                if matters and explained_afresh(data, errors, own[i : i + 1], parents, line) < 0:
                    copy(line, lines[i], len(basis))
                motions[some[i]] = dependent_motion(
                    data, errors, state, slot, side, basis, lines[i], line, error
                )
                errors.has_had_riders |= side != 0 and motions[some[i]] == Motion.ALONG
    return Regressions(basis, coefs, motions)


@kernel
def refine_dependent(
    data: Data, errors: Errors, own: Array, parents: Array, tableau: Tableau, lines: Array
) -> Array:
    """Refine the rows of `lines`, and return `explained` for each."""
    design, size = data.design, len(parents)
    bounds, is_open = zeros(np.float64, len(own)), zeros(np.bool_, len(own))
    for i in range(len(own)):
        bounds[i] = explained_by_few(data, errors, own[i : i + 1], parents, lines[i])
        is_open[i] = bounds[i] < 0
    rest, before = nonzero(is_open), data.passes
    if len(rest):
        others = rows_of(lines, rest, size)
        distances = refine_regressions(data, errors, gathered(own, rest), parents, tableau, others)
        for k in range(len(rest)):
            i = rest[k]
            copy(lines[i], others[k], size)
            bounds[i] = explained(design, errors, own[i : i + 1], parents, lines[i], distances[k])
            data.needed_passes += (data.passes - before) // len(rest) * (bounds[i] >= 0)
    return bounds


@kernel
def explained_by_few(data: Data, errors: Errors, own: Array, parents: Array, coefs: Array) -> float:
    """As `explained`, for a regression with few terms, which is refined in place if it holds.

    Most dependences are such, and to confirm one takes no pass over the other columns.
    """
    few, passes = leading_terms(coefs), data.passes
    if not has_few_terms(few) or data.design.form == Form.GRAM:
        return -1.0
    error, data.passes = explained_afresh(data, errors, own, parents, few), passes
    if error >= 0:
        copy(coefs, few, len(few))
    return error


@kernel
def has_few_terms(coefs: Array) -> bool:
    return squared(len(nonzero(coefs))) <= _FEW_PARENTS * len(coefs)


@kernel
def leading_terms(coefs: Array) -> Array:
    """Return a regression without its smallest entries, which are mostly noise."""
    terms, least = zeros(coefs, len(coefs)), SLOW_CROSSING * (1 + absolute_sum(coefs))
    for k in range(len(coefs)):
        terms[k] = coefs[k] if abs(float(coefs[k])) > least else 0
    return terms


@kernel
def drop_noise(tableau: Tableau, basis: Array, coefs: Array, error: float) -> float:
    """An error in X h moves h[j] up to sqrt(-T[j, j]) times as far. Sum what is dropped."""
    diagonal, dropped = tableau.diagonal, 0.0
    for k in range(len(basis)):
        if squared(float(coefs[k])) <= squared(error) * -float(diagonal[basis[k]]):
            dropped, coefs[k] = dropped + abs(float(coefs[k])), 0
    return dropped


@kernel
def explained_afresh(data: Data, errors: Errors, own: Array, parents: Array, coefs: Array) -> float:
    """Regress a column again on the parents that it still has, and return `explained`."""
    places = nonzero(coefs)
    if not len(places):
        return -1.0
    kept, gram = gathered(parents, places), blank(coefs, len(places), len(places))
    if len(data.gram):
        for k in range(len(kept)):
            copy(gram[k], gathered(data.gram[kept[k]], kept), len(kept))
    else:
        cross_products(data.design, kept, kept, gram)
    line = blank(coefs, 1, len(places))
    copy(line[0], gathered(coefs, places), len(places))
    distances = refine_regressions(data, errors, own, kept, swept(gram), line)
    for k in range(len(places)):
        coefs[places[k]] = line[0, k]
    return explained(data.design, errors, own, parents, coefs, distances[0])


@kernel
def refine_regressions(
    data: Data, errors: Errors, own: Array, parents: Array, tableau: Tableau, coefs: Array
) -> Array:
    """Refine the rows of `coefs`, on a tableau's basis. Return the distances from its span."""
    design, (count, size), worst = data.design, coefs.shape, np.inf
    distances, minus_one = zeros(np.float64, count), zeros(coefs, 1)
    minus_one[0], basis = -1, active_slots(tableau)
    # A squared distance is a difference, which errs by roundoff * tau^2 of the squared move.
    enough = SETTLED * errors.tolerances.slack * np.sqrt(errors.tolerances.roundoff) / errors.tau
    while True:
        data.passes += count
        residuals = cleared(coefs, count, len(data.y))
        for i in range(count):
            subtract_fit(design, own[i : i + 1], minus_one, residuals[i])
        subtract_fits(design, parents, coefs, residuals)
        misses = correlate_block(design, parents, residuals)
        for i in range(count):
            for k in range(size):
                misses[i, k] -= design.ridge[parents[k]] * coefs[i, k]
        changes, before, worst = images_of(tableau, basis, misses), worst, 0.0
        for i in range(count):
            add_multiple(coefs[i], minus_one[0], changes[i], size)
            moved = abs(float(dot(misses[i], changes[i]))) if size else 0.0
            worst = max(worst, np.sqrt(moved) / (1 + norm(coefs[i])))
            if design.form == Form.GRAM:
                square = residuals[i, own[i]] + design.ridge[own[i]]
                square -= dot(coefs[i], misses[i]) if size else square * 0
                distances[i] = np.sqrt(max(float(square), 0.0))
            else:
                distances[i] = np.sqrt(max(squared(norm(residuals[i])) - moved, 0.0))
        if worst <= enough or not worst < before / 4:
            return distances


@kernel
def explained(
    design: Design, errors: Errors, own: Array, parents: Array, coefs: Array, distance: float
) -> float:
    """If a column is as near the span as a dependent one may be, bound that distance. Else -1."""
    rank, size = errors.tolerances.rank, 1 + absolute_sum(coefs)
    if design.form == Form.GRAM:
        return rank * size * errors.tau if squared(distance / size) <= rank else -1.0
    magnitude, terms = zeros(np.float64, len(design.ones)), leading_terms(coefs)
    one = zeros(coefs, 1)
    one[0] = 1
    floor = add_magnitudes(design, parents, terms, magnitude)
    floor += add_magnitudes(design, own, one, magnitude)
    error = rank * (norm(magnitude) + floor * np.sqrt(len(magnitude)))
    if distance > error:  # beyond float64's rounding, but perhaps too near to join
        error = LEAST_DISTANCE * np.sqrt(1 + squared(norm(terms)))
    return error if distance <= error else -1.0


@kernel
def signed_penalty(
    data: Data, state: State, sides: Array, basis: Array, coefs: Array
) -> tuple[Number, float]:
    """Return the sum of coefs * side * bound over a basis, and that of the terms' sizes.

    The bounds are those given, since the state's may have been moved.
    """
    bounds, variable, total, size = data.design.bounds, state.variable, state.segment.lam * 0, 0.0
    for k in range(len(basis)):
        term = coefs[k] * (int(sides[basis[k]]) * bounds[variable[basis[k]]])
        total, size = total + term, size + abs(float(term))
    return total, size


@kernel
def penalty_change(
    data: Data, state: State, slot: int, side: int, basis: Array, coefs: Array
) -> tuple[float, float]:
    """Return the penalty's change along a null vector, and the sum of its terms."""
    total, size = signed_penalty(data, state, state.side, basis, coefs)
    own = side * data.design.bounds[state.variable[slot]]
    return float(own - total), size + abs(float(own))


@kernel
def keeps_penalty(errors: Errors, change: float, size: float) -> bool:
    return abs(change) <= MOTION_ROOM * errors.tolerances.rank * size


@kernel
def widest_rate(errors: Errors, lam: float, size: float) -> float:
    """Return the slack over lambda up to which a sum of a few, with this penalty, may ride."""
    far = far_gap(errors, lam * size) / lam if lam else 0.0
    return max(errors.tolerances.rider_window * size, far)


@kernel
def fit_speed(state: State, basis: Array) -> float:
    """Return |dfit/dlam|."""
    sides, bound, slope, square = state.side, state.bound, state.segment.slope, 0.0
    for slot in basis:
        square -= float(slope[slot] * bound[slot]) * sides[slot]
    return float(np.sqrt(abs(square)))


@kernel
def dependent_motion(
    data: Data,
    errors: Errors,
    state: State,
    slot: int,
    side: int,
    basis: Array,
    raw: Array,
    coefs: Array,
    error: float,
) -> int:
    """A dependent column stays on the boundary just if its null vector keeps the penalty.

    `coefs` is its `raw` regression, less the entries that `error` explains.
    """
    # Noise in the entries of variables with far larger bounds would swamp the rest.
    change, size = penalty_change(data, state, slot, side, basis, coefs)
    if side == 0 or keeps_penalty(errors, change, size):
        return Motion.ALONG.value
    # The change is the product of X h with the direction of the residual.
    change = penalty_change(data, state, slot, side, basis, raw)[0]
    noise = error * (fit_speed(state, basis) + 2 * errors.response_slope)
    noise += MOTION_ROOM * errors.tolerances.rank * size
    # Its slack is lam * rate, so if that is not zero the tie was false. As with events, one that is
    # wide is no tie, even where rounding the data could make it one.
    rate, lam = side * change, float(state.segment.lam)
    widest = inward = errors.tolerances.rider_window * size
    # A basis that spans all columns brings many that near by chance. So a wide gap is a tie for a
    # sum of a few, and otherwise only if the arithmetic cannot tell.
    if has_few_terms(leading_terms(coefs)):
        widest = inward = widest_rate(errors, lam, size)
    elif errors.tolerances.is_fine:
        inward = errors.tolerances.tie_window * float(state.bound[slot])
    if rate < -max(min(noise, widest), SLOW_CROSSING * size):
        give_up(errors, Failure.MISSED_EVENT, state.variable[slot])
    elif widest < rate <= noise and not errors.tolerances.is_fine:
        give_up(errors, Failure.WIDE_TIE, state.variable[slot])
    return Motion.INSIDE.value if rate > min(noise, inward) else Motion.ALONG.value
