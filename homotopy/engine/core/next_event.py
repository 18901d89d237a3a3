"""The next lambda at which a slot reaches a limit, and which slots do so there.

Almost always one slot is clearly first, and a few passes over the slots show it. Anything else is
a close call, decided after refinement.
"""

from homotopy.arithmetic.kernels import Array, Number, kernel
from homotopy.arithmetic.linear import rough
from homotopy.engine.core.stagewise import has_faded
from homotopy.engine.core.state import NONE, STAGEWISE, Tracker, is_exact, tie
from homotopy.engine.rounding.close_calls import examine, polish_end
from homotopy.engine.rounding.limits import count_near, first_to_limit, heads_for, is_clear


@kernel
def find_next_event(tracker: Tracker, headings: Array) -> Number:
    """Return the next breakpoint, or the end, and tie the slots that reach a limit there."""
    leader, root = first_to_limit(tracker)
    if is_exact(tracker):
        for slot in range(tracker.tableau.size):
            if leader != NONE and root >= tracker.end and tracker.roots[slot] == root:
                tie(tracker, slot, heads_for(tracker, slot))
        return root if root > tracker.end else tracker.end
    if tracker.plan.method == STAGEWISE and has_faded(tracker):
        return tracker.end
    if root <= tracker.end:
        if count_near(tracker, rough(tracker.end)) == 0:
            polish_end(tracker)
            return tracker.end
    elif is_clear(tracker, leader, root):
        tie(tracker, leader, heads_for(tracker, leader))
        return root
    return examine(tracker, headings)
