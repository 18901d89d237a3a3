"""The main loop: follow the path of each response from lambda_max down.

This is the first stage. It gives the fit, the equicorrelation set and one solution. Where that is
not the only one it logs null vectors, from which `least_norm` finds the shortest.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from homotopy.arithmetic.kernels import Array, kernel, record
from homotopy.arithmetic.linear import blank, copy, indices, rough, rough_norm, zeros
from homotopy.engine.audit import SHORTEST_BLOCK, audit, check_inside
from homotopy.engine.close_calls import clear_passing_zeros
from homotopy.engine.coarse import Coarse
from homotopy.engine.dependence import find_null_vector, log_null_vector
from homotopy.engine.design import GRAM, Design, correlate, fill_gram
from homotopy.engine.direction import choose_direction, drop_leavers, pivot
from homotopy.engine.log import BYTES_PER_ENTRY, empty_log, truncate
from homotopy.engine.next_event import find_next_event
from homotopy.engine.points import write_point
from homotopy.engine.screening import score
from homotopy.engine.stagewise import forbid_retreat
from homotopy.engine.state import (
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
    Plan,
    Slots,
    Tracker,
    empty,
    empty_set,
    include,
    is_exact,
    measure_growth,
    move_anchor,
    seat,
)
from homotopy.engine.survey import survey_points
from homotopy.engine.tableau import empty_tableau, reset
from homotopy.engine.tolerances import FIRST_DRIFT, Tolerances
from homotopy.engine.working_set import WorkingSet, empty_working_set, open_working_set, renew


@record
@dataclass(eq=False)
class Job:
    """Paths for several responses on one design, written to one log."""

    tracker: Tracker
    working: WorkingSet
    responses: Array
    blurs: Array
    formed: int  # rows of the Gram matrix, which comes first
    done: int
    outcomes: Array  # for each response: status, culprit, and ends in the points, entries and nulls
    headings: Array  # scratch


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
    tracker.growth = Growth(
        norm, 0.0 if is_exact(tracker) else job.blurs[job.done], norm, 0.0, 1.0, drift
    )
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


@kernel
def open_job(
    fields: Any,
    settings: Any,
    gram: Array,
    formed: int,
    coarse: Coarse,
    responses: Array,
    blurs: Array,
    end: Array,
    buffers: Any,
) -> Job:
    """Allocate a job, whose number type is that of `gram`.

    Python can pass only tuples and arrays: the `fields` of the design, those of the plan and of the
    tolerances as `settings`, and the `end` as a vector of one number.
    """
    design, plan = Design(*fields), Plan(*settings[0])
    p = len(design.bounds)
    last = zeros(gram, 1)
    last[0] = end[0]  # in the job's number type
    slots = Slots(
        variable=zeros(np.int64, p),
        bound=zeros(gram, p),
        value=zeros(gram, p),
        slope=zeros(gram, p),
        reach=zeros(gram, p),
        watch=zeros(np.int8, p),
        side=zeros(np.int8, p),
        frozen=zeros(gram, p),
        riding=zeros(np.bool_, p),
        null_vector=zeros(np.int64, p),
    )
    tracker = Tracker(
        design=design,
        plan=plan,
        tolerances=Tolerances(*settings[1]),
        gram=gram,
        response=zeros(gram, responses.shape[1]),
        xty=zeros(gram, p),
        end=last[0],
        tableau=empty_tableau(gram, p, plan.delay),
        slots=slots,
        members=empty_set(p),
        tied=empty_set(p),
        growth=Growth(0.0, 0.0, 0.0, 0.0, 1.0, 0.0),
        log=empty_log(*buffers),
        first_point=0,
        first_null=0,
        unpenalised=0,
        audited=0,
        block=0,
        effort=0,
        lam=last[0],
        anchor=last[0],
        status=STOPPED,
        culprit=NONE,
        column=zeros(gram, p),
        roots=zeros(gram, p),
    )
    working = empty_working_set(coarse, gram, p if plan.spare else 0, plan.spare)
    outcomes = blank(np.int64, len(responses), 5)
    return Job(tracker, working, responses, blurs, formed, 0, outcomes, zeros(np.int8, p))


@kernel
def read_job(job: Job) -> tuple[Any, ...]:
    """Return the outcomes and the log. Each path has its own starts, from 0 up to its end."""
    log, outcomes, first = job.tracker.log, job.outcomes, 0
    points, nulls = log.points, log.nulls
    starts = zeros(np.int64, points.size + len(outcomes))
    for path in range(len(outcomes)):
        for i in range(first, outcomes[path, 2] + 1):
            starts[path + i] = points.starts[i] - points.starts[first]
        first = outcomes[path, 2]
    # Each array handed to Python costs as much as a step, and few paths have null vectors.
    vectors = log.births, log.deaths, nulls.starts, nulls.variables, nulls.values
    entries = points.variables, points.values, points.marks
    return outcomes, log.lams, starts, entries, vectors if nulls.size else None
