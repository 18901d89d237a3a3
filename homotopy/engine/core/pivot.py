"""The moves from which every change of basis is made."""

from homotopy.arithmetic.kernels import Array, Number, kernel
from homotopy.arithmetic.linear import add_multiple
from homotopy.engine.core.judge import Judge
from homotopy.engine.core.state import State, set_limits
from homotopy.engine.core.tableau import read_column, set_image, sweep


@kernel
def toggle(state: State, judge: Judge, slot: int) -> bool:
    """Sweep the tableau alone on a slot, leaving its old column in `state.column`, if allowed."""
    read_column(state.tableau, slot, state.column)
    allowed = judge.allows_pivot(state, slot)
    if allowed:
        sweep(state.tableau, slot, state.column)
    return allowed


@kernel
def pivot(state: State, judge: Judge, slot: int) -> None:
    """Move a slot on the boundary into the basis, or out of it. No coefficient changes."""
    if toggle(state, judge, slot):
        turn_slopes(state, slot)
        set_limits(state, slot)
        judge.observe_pivot(state, slot)


@kernel
def turn_slopes(state: State, slot: int) -> None:
    """Follow a sweep. An active slot's correlation has to be lam * target.

    Changing an inactive coefficient by t changes every value by -t times its old column. So one
    that has joined takes the slope t that turns its correlation's slope into the target. For one
    that has left, the same formula takes its slope to 0.
    """
    joined, target = state.tableau.active[slot], int(state.side[slot]) * state.bound[slot]
    value, slope, frozen = state.segment.value[slot], state.segment.slope[slot], state.frozen[slot]
    turn = (slope - target if joined else slope) / state.column[slot]
    add_multiple(state.segment.slope, -turn, state.column, state.tableau.size)
    if joined:
        value, slope, frozen = frozen, turn, frozen * 0
    else:
        value, slope, frozen = state.segment.lam * target, target - turn, value
    state.segment.value[slot], state.segment.slope[slot], state.frozen[slot] = value, slope, frozen
    state.riding[slot] = False


@kernel
def move_bounds(state: State, changes: Array) -> None:
    """Add to the active slots' signed bounds, and let the slopes follow. The log is not told."""
    column, bound, side = state.column, state.bound, state.side
    if len(changes):
        set_image(state.tableau, changes, column)
    for slot in range(len(changes)):
        state.segment.slope[slot] += column[slot]
        bound[slot] += int(side[slot]) * changes[slot]


@kernel
def set_frozen(state: State, slot: int, coef: Number) -> None:
    """Change an inactive coefficient. The active ones move so that their correlations do not."""
    frozen, column = state.frozen, state.column
    if coef != frozen[slot]:
        read_column(state.tableau, slot, column)
        add_multiple(state.segment.value, frozen[slot] - coef, column, len(column))
        frozen[slot] = coef


@kernel
def cancel_correlation(state: State, slot: int, excess: Number) -> None:
    """Move the active coefficients so that one's correlation falls by this much, and no other's."""
    column = state.column
    read_column(state.tableau, slot, column)
    add_multiple(state.segment.value, -excess, column, len(column))
