"""Every choice that changes only the speed. The constants were fitted to the benchmarks."""

from typing import Any

import numpy as np

from homotopy.engine.design import Form
from homotopy.engine.driver.goal import UNLIMITED, Goal
from homotopy.engine.rounding.tolerances import Size
from homotopy.engine.system import System

# Limits on `work_of`.
INTERPRETED_WORK = 3e5
QUICK_DECIMAL_WORK = 6e4  # a second or two, so not worth compiling double-double for
DOUBLE_DOUBLE_WORK = 2e11
# Entries read in refinement, before double-doubles are worth loading or compiling.
LEAST_DEAR_WORK = 3 * 10**8

# In tableau entries updated over an exact path, at about a microsecond or two each.
LEAST_PROPOSED_WORK = 300  # below this the exact tracker is quicker than a proposal
TINY_PROPOSED_WORK = 100_000  # and below this, quicker than loading compiled code

SHORT_PATH = 64
# The numbers of variables up to which a batch of short paths, or of any, shares one Gram matrix.
MOST_SHARED, ALWAYS_SHARED = 1000, 400
SECONDS_BETWEEN_INTERRUPTS = 0.1
INTERPRETED_DELAY = 4


def work_of(system: System, slots: int) -> float:
    """Count the multiplications in a path: about (n + 3 k) m^2, for k active among m tracked."""
    rows, variables = system.shape
    return float(rows + 3 * min(rows, variables)) * slots**2


def size_of(system: System) -> Size:
    (rows, variables), work = system.shape, work_of(system, system.shape[1])
    if work <= QUICK_DECIMAL_WORK:
        return "tiny"
    return "small" if rows * variables <= 5000 else "large"


def spare_slots(system: System, goal: Goal) -> int:
    """Return how many inactive variables a working set should hold, or 0 to track them all."""
    rows, variables = system.shape
    if system.is_gram or system.exact:
        return 0
    active = min(rows, variables, goal.max_active)
    spare = int(26 + 0.1 * active + 0.4 * min(variables, 100_000) ** 0.5)
    is_ridged = bool(np.count_nonzero(system.ridge))
    if is_ridged:  # then the rows set no limit
        active = min(variables, goal.max_active)
    vast = variables > 5000 and (is_ridged or system.columns.shifts is not None)
    return spare if vast or variables > 2 * (active + spare) else 0


def most_screened(system: System) -> int:
    """Return the number of active variables up to which a working set pays."""
    rows, variables = system.shape
    if variables <= ALWAYS_SHARED:
        return UNLIMITED
    is_tall = system.columns.shifts is None and rows > variables
    return variables * 2 // (9 if is_tall else 5)


def slots_of(system: System, goal: Goal, spare: int) -> int:
    return min(*system.shape, goal.max_active) + spare if spare else system.shape[1]


def plan_for(
    system: System, goal: Goal, spare: int, formed: int, delay: int, effort: int
) -> tuple[Any, ...]:
    """Return the first fields of a `job.Plan`. `effort` is the work between two interrupts."""
    design, (rows, variables), slots = system.design, system.shape, slots_of(system, goal, spare)
    dense = design.form == Form.DENSE
    row_cost = rows * variables if dense else 100 * (variables + len(design.entries))
    delay = delay or (16 if slots < 300 else 24 if slots < 1200 else 48)
    audit_every = min(20 + (slots - spare) // 14, 96) if spare else max(128, slots // 4)
    return formed, max(effort // row_cost, 16), delay, audit_every, spare


def most_passes(system: System, goal: Goal, spare: int) -> int:
    """Return how many passes over the data cost as much as a start in double-doubles."""
    slots = slots_of(system, goal, spare)
    if work_of(system, slots) > DOUBLE_DOUBLE_WORK:
        return UNLIMITED
    rows = system.shape[0]
    return max(2 * min(rows, slots), LEAST_DEAR_WORK // ((rows + slots // 2) * slots))


def expected_entries(system: System, goal: Goal) -> int:
    """Of a path. Variables come and go more often as their number nears that of the rows."""
    active = min(*system.shape, goal.max_active)
    return int(active**2 * (0.6 + 2.4 * (active / system.shape[0]) ** 2)) + 64
