"""The largest lambda at which a watched value reaches its limit."""

from homotopy.arithmetic.kernels import Array, Number, kernel
from homotopy.arithmetic.linear import larger
from homotopy.engine.core.state import LOWER, NONE, UPPER, Segment


@kernel
def ratio_test(segment: Segment, roots: Array) -> tuple[int, Number]:
    """Return the *leader*, which is first to reach a limit, and where it does; or NONE and 0.

    `roots` gets that lambda for every slot, or a number that is not positive if there is none.
    """
    value, slope, reach, watch = segment.value, segment.slope, segment.reach, segment.watch
    lam, size = segment.lam, len(value)
    zero = first = lam * 0
    for j in range(size):
        # The limits meet at lambda = 0, so the value there says which one is crossed.
        at_zero = value[j] - lam * slope[j]
        above = at_zero > 0
        rate = (reach[j] if above else -reach[j]) - slope[j]
        watched = ((watch[j] & (UPPER if above else LOWER)) != 0) & (rate != 0)
        root = (at_zero if watched else zero) / (rate if watched else zero + 1)
        roots[j], first = root, larger(first, root)
    leader = size - 1
    for j in range(size):  # a search with no early exit vectorises
        leader = min(leader, j if roots[j] == first else size)
    return (leader, first) if first > 0 else (NONE, zero)


@kernel
def crossed_limit(segment: Segment, slot: int) -> int:
    """Return the limit that a slot reaches before lambda = 0: the upper (+1) or the lower (-1)."""
    return 1 if segment.value[slot] > segment.lam * segment.slope[slot] else -1
