"""The variables of a wide design that have slots, and their exchange for others."""

from dataclasses import dataclass

import numpy as np

from homotopy.arithmetic.kernels import Array, kernel, record
from homotopy.arithmetic.linear import (
    blank,
    clear,
    columns_of,
    copy,
    indices,
    rough,
    rows_of,
    set_product,
    subtract_product,
    zeros,
)
from homotopy.engine.core.dependence import toggle
from homotopy.engine.core.state import NONE, Tracker, seat
from homotopy.engine.core.tableau import active_slots, install, overwrite, reset, subtract_images
from homotopy.engine.design import DENSE, correlate, cross_products, subtract_fit
from homotopy.engine.rounding.tolerances import RAW_INSTALL
from homotopy.engine.screening.coarse import Coarse

NEVER = 1e300
_ENTRIES_AT_ONCE = 2**22


@record
@dataclass(eq=False)
class WorkingSet:
    coarse: Coarse
    panel: Array  # the dense columns of the slots, side by side for BLAS
    slot_of: Array
    outside_bound: Array  # the bound of each eligible variable without a slot, else NEVER
    scores: Array  # how soon each variable may be needed
    suspects: Array  # variables that may have to come in
    spare: int


@kernel
def empty_working_set(coarse: Coarse, like: Array, variables: int, spare: int) -> WorkingSet:
    return WorkingSet(
        coarse=coarse,
        panel=blank(like, 0, 0),
        slot_of=zeros(np.int64, variables),
        outside_bound=zeros(np.float64, variables),
        scores=zeros(np.float64, variables),
        suspects=zeros(np.int64, variables + 1),
        spare=spare,
    )


@kernel
def open_working_set(tracker: Tracker, working: WorkingSet) -> None:
    """Start with the unpenalised variables alone."""
    bounds, eligible = tracker.design.bounds, tracker.design.eligible
    slot_of, outside_bound, count = working.slot_of, working.outside_bound, 0
    for j in range(len(bounds)):
        slot_of[j], outside_bound[j] = NONE, rough(bounds[j]) if eligible[j] else NEVER
        if eligible[j] and bounds[j] == 0:
            working.suspects[count] = j
            count += 1
    admit(tracker, working, working.suspects[:count], indices(0, count))


@kernel
def subtract_fits(tracker: Tracker, working: WorkingSet, coefs: Array, out: Array) -> None:
    """From each row of `out`, subtract the slots' columns times that row of `coefs`."""
    if tracker.design.form != DENSE:
        for i in range(len(out)):
            subtract_fit(tracker.design, tracker.slots.variable, coefs[i], out[i])
    elif coefs.shape[1]:
        subtract_product(out, coefs, working.panel[: coefs.shape[1]])


@kernel
def admit(tracker: Tracker, working: WorkingSet, variables: Array, places: Array) -> None:
    """Give these slots to outside variables. New slots come last. Values are left to the caller."""
    design, old_size, count = tracker.design, tracker.tableau.size, len(variables)
    if not count:
        return
    size, rows = max(old_size, places[count - 1] + 1), len(tracker.response)
    slot_of, outside_bound, bounds = working.slot_of, working.outside_bound, design.bounds
    occupant = tracker.slots.variable
    for i in range(count):
        if places[i] < old_size:
            evicted = occupant[places[i]]
            slot_of[evicted], outside_bound[evicted] = NONE, rough(bounds[evicted])
        slot_of[variables[i]], outside_bound[variables[i]] = places[i], NEVER
    seat(tracker, variables, places)
    if design.form == DENSE:
        if len(working.panel) < size:
            old, working.panel = working.panel, blank(working.panel, 2 * size, rows)
            for slot in range(old_size):
                copy(working.panel[slot], old[slot], rows)
        for i in range(count):
            copy(working.panel[places[i]], design.columns[variables[i]], rows)
    products = gram_rows(tracker, working, variables, places, size)
    install(tracker.tableau, places, products)
    trace, step = tracker.growth.tau**2, max(_ENTRIES_AT_ONCE // rows, 1)
    error = gain = min(tracker.tolerances.roundoff * trace, 1e-3)
    allowed = min(RAW_INSTALL, 1e-3 / trace)  # pivots can be as small as 1 / trace
    if tracker.tolerances.resolves_ties:
        # There such pivots come one after another, and each would pass its error on to the next.
        allowed = max(allowed**2, tracker.tolerances.roundoff)
    while error > allowed:
        error *= gain
        for first in range(0, count, step):
            last = min(first + step, count)
            refine_newcomers(tracker, working, places[first:last], products[first:last])


@kernel
def gram_rows(
    tracker: Tracker, working: WorkingSet, variables: Array, places: Array, size: int
) -> Array:
    """Return the rows of G, over the first slots, of the variables in these places."""
    design, panel, ridge = tracker.design, working.panel, tracker.design.ridge
    products = blank(panel, len(places), size)
    if design.form == DENSE:
        set_product(products, rows_of(panel, places, panel.shape[1]), panel[:size].T)
    else:
        cross_products(design, variables, tracker.slots.variable[:size], products)
    for i in range(len(places)):
        products[i, places[i]] += ridge[variables[i]]
    return products


@kernel
def rebuild(tracker: Tracker, working: WorkingSet) -> None:
    """Sweep a new tableau on the same basis, free of the errors that earlier bases left."""
    tableau, size = tracker.tableau, tracker.tableau.size
    basis, places = active_slots(tableau), indices(0, size)
    products = gram_rows(tracker, working, tracker.slots.variable[:size], places, size)
    reset(tableau, tracker.gram)
    install(tableau, places, products)
    for i in range(len(basis)):
        toggle(tracker, basis[i])


@kernel
def refine_newcomers(tracker: Tracker, working: WorkingSet, places: Array, lines: Array) -> None:
    """Refine new rows of the tableau against the data.

    They came from a product with an inverse, which unlike a pivot is not backward stable.
    """
    (count, size), active = lines.shape, tracker.tableau.active
    variable, ridge = tracker.slots.variable, tracker.design.ridge
    coefs, images = blank(lines, count, size), blank(lines, count, len(tracker.response))
    for i in range(count):
        clear(images[i], images.shape[1])
        for j in range(size):
            coefs[i, j] = lines[i, j] if active[j] else 0
        coefs[i, places[i]] = -1
    subtract_fits(tracker, working, coefs, images)
    misses = blank(lines, count, size)
    if tracker.design.form == DENSE:
        set_product(misses, images, working.panel[:size].T)
    else:
        for i in range(count):
            correlate(tracker.design, variable[:size], images[i], misses[i])
    for i in range(count):
        for j in range(size):
            misses[i, j] -= ridge[variable[j]] * coefs[i, j]
            lines[i, j] = lines[i, j] if active[j] else misses[i, j]
    basis = active_slots(tracker.tableau)
    subtract_images(tracker.tableau, basis, columns_of(misses, basis), lines)
    overwrite(tracker.tableau, places, lines)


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
def renew(tracker: Tracker, working: WorkingSet, top: float, intruders: int, keep: bool) -> None:
    """Exchange inactive variables for those with the best scores, which are at most `top`.

    The first of the suspects are intruders, of which one at least comes in. With `keep`, none goes.
    """
    scores, suspects, slot_of = working.scores, working.suspects, working.slot_of
    size, points, variable = tracker.tableau.size, tracker.log.points, tracker.slots.variable
    listed = points.variables[points.starts[points.size - 1] : points.filled]
    for i in range(intruders if intruders <= working.spare else 0):
        scores[suspects[i]] = top
    for k in range(len(listed)):
        scores[listed[k]] = -1.0
    cutoff, count, quota = find_cutoff(scores, top, working.spare), 0, 2 * working.spare
    for k in range(len(listed)):
        scores[listed[k]] = NEVER
    if intruders:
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
    admit(tracker, working, suspects[:count], places)
