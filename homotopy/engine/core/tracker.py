"""The main loop: follow the path of each response from lambda_max down.

This is the first stage. It gives the fit, the equicorrelation set and one solution. Where that is
not the only one it logs null vectors, from which `least_norm` finds the shortest.
"""

from homotopy.arithmetic.kernels import Array, kernel
from homotopy.arithmetic.linear import copy, indices, rough, rough_norm
from homotopy.engine.core.dependence import find_null_vector, log_null_vector
from homotopy.engine.core.direction import choose_direction, drop_leavers, pivot
from homotopy.engine.core.log import BYTES_PER_ENTRY, truncate
from homotopy.engine.core.next_event import find_next_event
from homotopy.engine.core.points import write_point
from homotopy.engine.core.stagewise import forbid_retreat
from homotopy.engine.core.state import (
    COMPLETE,
    CROWDED,
    IMPRECISE,
    LASSO,
    NONE,
    RUNNING,
    STAGEWISE,
    STOPPED,
    TOO_BIG,
    TOO_LONG,
    Growth,
    Tracker,
    empty,
    include,
    is_exact,
    measure_growth,
    move_anchor,
    seat,
)
from homotopy.engine.core.tableau import reset
from homotopy.engine.design import GRAM, correlate, fill_gram
from homotopy.engine.driver.audit import SHORTEST_BLOCK, audit, check_inside
from homotopy.engine.driver.jobs import Job
from homotopy.engine.rounding.close_calls import clear_passing_zeros
from homotopy.engine.rounding.tolerances import FIRST_DRIFT
from homotopy.engine.screening.breaches import score
from homotopy.engine.screening.survey import survey_points
from homotopy.engine.screening.working_set import open_working_set, renew


@kernel
def work(job: Job, effort: int) -> tuple[int, int, float]:
    """Go on for about this many plain steps. Return the paths done, the points, and lambda.

    While the Gram matrix is being formed, the first of these is NONE.
    """
    tracker = job.tracker
    tracker.effort, size = 0, len(tracker.gram)
    if job.formed < size:
        first, job.formed = job.formed, min(job.formed + tracker.plan.gram_rows, size)
        fill_gram(tracker.design, tracker.gram, first, job.formed)
        if job.formed < size:
            return NONE, 0, 0.0
    while tracker.effort < effort and job.done < len(job.responses):
        tracker.effort += 1
        if tracker.status != RUNNING:
            begin(job)
        if tracker.status == RUNNING:
            step(tracker, job.headings)
        due = tracker.log.points.size - tracker.audited >= tracker.block
        if (due or tracker.status != RUNNING) and audit(tracker, job.working):
            start_over(job)
        elif tracker.status != RUNNING:
            finish(job)
    return job.done, tracker.log.points.size, 0.0 if is_exact(tracker) else rough(tracker.lam)


@kernel
def start_over(job: Job) -> None:
    """Drop a path whose working set was too small from the first, unless none larger would fit."""
    tracker = job.tracker
    truncate(tracker.log.points, tracker.first_point)
    truncate(tracker.log.nulls, tracker.first_null)
    if tracker.status == TOO_BIG:
        finish(job)
    tracker.status = STOPPED


@kernel
def step(tracker: Tracker, headings: Array) -> None:
    """Go to the next breakpoint."""
    lam = find_next_event(tracker, headings)
    move_anchor(tracker, lam)
    drop_leavers(tracker)
    if (tracker.plan.method != LASSO or tracker.unpenalised) and not is_exact(tracker):
        clear_passing_zeros(tracker)
        if tracker.plan.method == STAGEWISE:
            forbid_retreat(tracker)
    if lam != 0:
        choose_direction(tracker, headings)
    if tracker.status == RUNNING:
        write_point(tracker, lam)
    if tracker.status == RUNNING:
        tracker.status = reason_to_stop(tracker)


@kernel
def reason_to_stop(tracker: Tracker) -> int:
    plan, points = tracker.plan, tracker.log.points
    if tracker.lam <= tracker.end:
        return COMPLETE if tracker.lam == 0 else STOPPED
    if tracker.members.size > plan.max_active and count_nonzero(tracker) > plan.max_active:
        return CROWDED
    if points.size - tracker.first_point >= plan.max_breakpoints:
        return TOO_LONG
    entries = points.filled - points.starts[tracker.first_point]
    tableau_bytes = 8 * tracker.tableau.size**2 if plan.spare else 0
    return TOO_BIG if BYTES_PER_ENTRY * entries + tableau_bytes > plan.max_bytes else RUNNING


@kernel
def count_nonzero(tracker: Tracker) -> int:
    """Count the penalised coefficients that are nonzero just below the latest point."""
    slots, active, items = tracker.slots, tracker.tableau.active, tracker.members.items
    bound, frozen, count = slots.bound, slots.frozen, 0
    for i in range(tracker.members.size):
        count += bound[items[i]] != 0 and (active[items[i]] or frozen[items[i]] != 0)
    return count


@kernel
def begin(job: Job) -> None:
    """Set the tracker above lambda_max of the next response."""
    tracker, working = job.tracker, job.working
    design, slots, log, size = tracker.design, tracker.slots, tracker.log, len(tracker.gram)
    copy(tracker.response, job.responses[job.done], len(tracker.response))
    tracker.first_point = tracker.audited = log.points.size
    tracker.first_null, tracker.status, tracker.culprit = log.nulls.size, RUNNING, NONE
    tracker.lam = tracker.anchor = tracker.end * 0
    tracker.block = SHORTEST_BLOCK if tracker.plan.spare else tracker.plan.audit_every
    norm = 0.0 if is_exact(tracker) else rough_norm(tracker.response)
    drift = FIRST_DRIFT * tracker.tolerances.roundoff * (tracker.plan.spare > 0)
    tracker.growth = Growth(norm, job.blurs[job.done], norm, 0.0, 1.0, drift)
    empty(tracker.members)
    empty(tracker.tied)
    reset(tracker.tableau, tracker.gram)
    if size:
        everything = indices(0, size)
        seat(tracker, everything, everything)
    else:
        open_working_set(tracker, working)
    size = tracker.tableau.size
    if design.form == GRAM:
        copy(tracker.xty, tracker.response, size)
    else:
        correlate(design, slots.variable[:size], tracker.response, tracker.xty)
    copy(slots.value, tracker.xty, size)
    measure_growth(tracker, NONE)
    fit_unpenalised(tracker)
    tracker.unpenalised = tracker.members.size
    if tracker.plan.spare and tracker.status == RUNNING:
        write_point(tracker, tracker.anchor)
        survey = survey_points(tracker, working, tracker.first_point)
        renew(tracker, working, score(tracker, working, survey, 0), 0, True)
        truncate(log.points, tracker.first_point)
        check_inside(tracker, False)


@kernel
def fit_unpenalised(tracker: Tracker) -> None:
    """Take the farthest column first, so that the basis is as well conditioned as it can be."""
    slots, eligible, vector = tracker.slots, tracker.design.eligible, tracker.roots
    bound, variable, diagonal = slots.bound, slots.variable, tracker.tableau.diagonal
    members = tracker.members
    for slot in range(tracker.tableau.size):
        if bound[slot] == 0 and eligible[variable[slot]]:
            include(members, slot)
    items = members.items
    for i in range(members.size):
        for k in range(i + 1, i if is_exact(tracker) else members.size):
            if diagonal[items[k]] > diagonal[items[i]]:
                items[i], items[k] = items[k], items[i]
        slot = items[i]
        if tracker.status != RUNNING:
            return
        error = find_null_vector(tracker, slot, vector)
        if error >= 0:
            log_null_vector(tracker, slot, vector, error, tracker.first_point, True)
            slots.riding[slot] = True
        else:
            pivot(tracker, slot)


@kernel
def finish(job: Job) -> None:
    tracker, outcome = job.tracker, job.outcomes[job.done]
    # In a finer arithmetic nothing drifts, so there only a working set can spoil a point.
    if tracker.status == IMPRECISE and (tracker.plan.spare or not tracker.tolerances.resolves_ties):
        truncate(tracker.log.points, tracker.audited)
    outcome[0], outcome[1] = tracker.status, tracker.culprit
    outcome[2], outcome[3] = tracker.log.points.size, tracker.log.points.filled
    outcome[4] = tracker.log.nulls.size
    job.working.spare = tracker.plan.spare
    job.done += 1
