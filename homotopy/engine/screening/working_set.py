"""The variables of a wide design that have slots, and their exchange for others."""

from dataclasses import dataclass

import numpy as np

from homotopy.arithmetic.kernels import Array, kernel, record
from homotopy.arithmetic.linear import (
    blank,
    cleared,
    columns_of,
    copy,
    indices,
    rows_of,
    set_product,
    squared,
    subtract_product,
    zeros,
)
from homotopy.engine.core.state import NONE, State, resize, seat
from homotopy.engine.core.tableau import active_slots, reset
from homotopy.engine.design import Design, Form, correlate_block, cross_products, subtract_fits
from homotopy.engine.rounding.errors import Errors
from homotopy.engine.rounding.tolerances import RAW_INSTALL
from homotopy.engine.rounding.uncertainty import ENTRIES_AT_ONCE
from homotopy.engine.screening.coarse import Coarse
from homotopy.engine.screening.install import install, overwrite, subtract_images

NEVER = 1e300
SHORTEST_BLOCK = 8


@record
@dataclass(eq=False)
class WorkingSet:
    coarse: Coarse
    panel: Array  # the dense columns of the slots, side by side for BLAS
    outside_bound: Array  # the bound of each eligible variable without a slot, else NEVER
    alarms: Array  # at how many of a survey's samples each may be past that
    scores: Array  # how soon each may be needed
    suspects: Array  # variables that may have to come in
    spare: int  # how many inactive variables to hold
    block: int  # how many points to trace between two surveys


@kernel
def empty_working_set(coarse: Coarse, like: Array, variables: int, spare: int) -> WorkingSet:
    return WorkingSet(
        coarse=coarse,
        panel=blank(like, 0, 0),
        outside_bound=zeros(np.float64, variables),
        alarms=zeros(np.float64, variables),
        scores=zeros(np.float64, variables),
        suspects=zeros(np.int64, variables + 1),
        spare=spare,
        block=0,
    )


@kernel
def open_working_set(
    design: Design, errors: Errors, state: State, working: WorkingSet, variables: Array
) -> None:
    """Start again with these variables alone, none of them active."""
    bounds, eligible = design.bounds, design.eligible
    slot_of, outside_bound = state.slot_of, working.outside_bound
    for j in range(len(bounds)):
        slot_of[j], outside_bound[j] = NONE, float(bounds[j]) if eligible[j] else NEVER
    reset(state.tableau, working.panel[:0])
    resize(state, 0)
    admit(design, errors, state, working, variables, indices(0, len(variables)))


@kernel
def subtract_slots(
    design: Design, working: WorkingSet, variables: Array, coefs: Array, out: Array
) -> None:
    """From each row of `out`, subtract the slots' columns times that row of `coefs`."""
    if design.form != Form.DENSE:
        subtract_fits(design, variables, coefs, out)
    elif len(variables):
        subtract_product(out, coefs, working.panel[: len(variables)])


@kernel
def admit(
    design: Design,
    errors: Errors,
    state: State,
    working: WorkingSet,
    variables: Array,
    slots: Array,
) -> None:
    """Give these slots to outside variables. New slots come last. Values are left to the caller."""
    old_size, count, rows = len(state.variable), len(variables), len(design.ones)
    if not count:
        return
    size, bounds = max(old_size, slots[count - 1] + 1), design.bounds
    slot_of, outside_bound, occupant = state.slot_of, working.outside_bound, state.variable
    for i in range(count):
        if slots[i] < old_size:
            evicted = occupant[slots[i]]
            slot_of[evicted], outside_bound[evicted] = NONE, float(bounds[evicted])
        outside_bound[variables[i]] = NEVER
    resize(state, size)
    seat(state, variables, slots, bounds, design.eligible)
    products = blank(working.panel, count, size)
    if design.form == Form.DENSE:
        if len(working.panel) < size:
            old, working.panel = working.panel, blank(working.panel, 2 * size, rows)
            for slot in range(old_size):
                copy(working.panel[slot], old[slot], rows)
        panel, columns = working.panel, design.columns
        for i in range(count):
            copy(panel[slots[i]], columns[variables[i]], rows)
        set_product(products, rows_of(panel, slots, rows), panel[:size].T)
    else:
        cross_products(design, variables, state.variable, products)
    ridge = design.ridge
    for i in range(count):
        products[i, slots[i]] += ridge[variables[i]]
    install(state.tableau, slots, products)
    height = max(ENTRIES_AT_ONCE // rows, 1)
    for _ in range(rounds_of_refinement(errors) if old_size else 0):
        for first in range(0, count, height):
            last = min(first + height, count)
            refine_newcomers(design, state, working, slots[first:last], products[first:last])


@kernel
def rounds_of_refinement(errors: Errors) -> int:
    """New rows of the tableau come from a product with an inverse, which is not backward stable."""
    tolerances, trace, rounds = errors.tolerances, squared(errors.tau), 0
    error = gain = min(tolerances.roundoff * trace, 1e-3)
    allowed = min(RAW_INSTALL, 1e-3 / trace)  # pivots can be as small as 1 / trace
    if tolerances.is_fine:
        # There such pivots come one after another, and each would pass its error on to the next.
        allowed = max(squared(allowed), tolerances.roundoff)
    while error > allowed:
        error, rounds = error * gain, rounds + 1
    return rounds


@kernel
def refine_newcomers(
    design: Design, state: State, working: WorkingSet, slots: Array, lines: Array
) -> None:
    (count, size), tableau = lines.shape, state.tableau
    variable, ridge, active = state.variable, design.ridge, tableau.active
    coefs, images = blank(lines, count, size), cleared(lines, count, len(design.ones))
    for i in range(count):
        for j in range(size):
            coefs[i, j] = lines[i, j] if active[j] else 0
        coefs[i, slots[i]] = -1
    subtract_slots(design, working, variable, coefs, images)
    misses = correlate_block(design, variable, images)
    for i in range(count):
        for j in range(size):
            misses[i, j] -= ridge[variable[j]] * coefs[i, j]
            lines[i, j] = lines[i, j] if active[j] else misses[i, j]
    basis = active_slots(tableau)
    subtract_images(tableau, basis, columns_of(misses, basis), lines)
    overwrite(tableau, slots, lines)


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
def newcomers(
    state: State, working: WorkingSet, listed: Array, top: float, violators: int, keep: bool
) -> tuple[Array, Array]:
    """Return the outside variables with the best scores, which are at most `top`, and their slots.

    The first of the suspects are violators, of which one at least comes in. With `keep` no
    variable loses its slot, and otherwise none that is `listed`.
    """
    scores, suspects, slot_of = working.scores, working.suspects, state.slot_of
    variable, size = state.variable, len(state.variable)
    for i in range(violators if violators <= working.spare else 0):
        scores[suspects[i]] = top
    for k in range(len(listed)):
        scores[listed[k]] = -1.0
    cutoff, count, quota = find_cutoff(scores, top, working.spare), 0, 2 * working.spare
    for k in range(len(listed)):
        scores[listed[k]] = NEVER
    if violators:
        count, scores[suspects[0]] = 1, -1.0
    for j in range(len(scores)):
        if scores[j] >= cutoff and slot_of[j] == NONE and count < quota:
            suspects[count] = j
            count += 1
    places, found = zeros(np.int64, count), 0
    evictions = 0 if keep else count - max(len(listed) + working.spare - size, 0)
    for slot in range(size):
        if found < evictions and scores[variable[slot]] < cutoff:
            places[found] = slot
            found += 1
    for i in range(found, count):
        places[i] = size + i - found
    return suspects[:count], places
