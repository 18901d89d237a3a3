"""What only the stagewise method needs: that coefficients never turn back, and where it ends."""

from homotopy.arithmetic.kernels import kernel
from homotopy.arithmetic.linear import rough
from homotopy.engine.core.state import STAGEWISE, Tracker, give_up, whole_size
from homotopy.engine.rounding.limits import has_started
from homotopy.engine.rounding.tolerances import DRIFT, STAGEWISE_FLOOR


@kernel
def note_coefs(tracker: Tracker) -> None:
    """Remember the active coefficients at a point, for `forbid_retreat`."""
    slots, active, items = tracker.slots, tracker.tableau.active, tracker.members.items
    for i in range(tracker.members.size if tracker.plan.method == STAGEWISE else 0):
        if active[items[i]] and slots.side[items[i]]:
            slots.frozen[items[i]] = slots.value[items[i]]


@kernel
def forbid_retreat(tracker: Tracker) -> None:
    """Undo any move against a certificate since the last point, if it is mere rounding."""
    slots, active, items = tracker.slots, tracker.tableau.active, tracker.members.items
    value, frozen, side = slots.value, slots.frozen, slots.side
    allowed = DRIFT * whole_size(tracker)
    for i in range(tracker.members.size):
        slot = items[i]
        retreat = side[slot] * rough(frozen[slot] - value[slot]) if active[slot] else 0.0
        if 0 < retreat <= allowed / 64:
            value[slot] = frozen[slot]
        elif retreat > 0 and rough(tracker.lam * slots.bound[slot]) > allowed:
            give_up(tracker, slot)


@kernel
def has_faded(tracker: Tracker) -> bool:
    """Whether the path is far down, and going straight to lambda = 0 would break no bound."""
    slots, floor, left = tracker.slots, STAGEWISE_FLOOR * tracker.growth.response, 0
    value, slope, watch, bound = slots.value, slots.slope, slots.watch, slots.bound
    for j in range(tracker.tableau.size):
        large = abs(rough(value[j] - tracker.anchor * slope[j])) > floor
        left += (watch[j] != 0) & (large | (rough(tracker.lam * bound[j]) > 1e4 * floor))
    return has_started(tracker) and not left
