"""Run the tracker in a rounded arithmetic: step, audit, and go back where that is needed."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from homotopy.arithmetic.kernels import Array, Number, kernel, record
from homotopy.arithmetic.linear import (
    as_floats,
    blank,
    copied,
    copy,
    double_doubles,
    norm,
    squared,
    zeros,
)
from homotopy.engine.core.log import Entries, Log, empty_log, entries_at, rewind, truncate
from homotopy.engine.core.rules import Rules
from homotopy.engine.core.start import restore, return_to
from homotopy.engine.core.state import NONE, State, empty, empty_state
from homotopy.engine.core.step import settle, step
from homotopy.engine.design import Design, fill_gram
from homotopy.engine.driver.goal import Limits, Status, reason_to_stop
from homotopy.engine.driver.loading import (
    OUTCOME_SIZE,
    arrays_of,
    close_path,
    cold_start,
    load_response,
    seat_all,
)
from homotopy.engine.rounding.audit import audited, is_due
from homotopy.engine.rounding.errors import (
    Failure,
    cause_of_failure,
    fresh_errors,
    give_up,
    raise_bounds,
)
from homotopy.engine.rounding.judge import Rank, RoundingJudge
from homotopy.engine.rounding.refinement import Data
from homotopy.engine.rounding.tolerances import AMPLE, LONG_PATH, Tolerances
from homotopy.engine.screening.breaches import find_violators, is_swamped, score
from homotopy.engine.screening.coarse import Coarse
from homotopy.engine.screening.survey import Survey, survey_points
from homotopy.engine.screening.working_set import (
    SHORTEST_BLOCK,
    WorkingSet,
    admit,
    empty_working_set,
    newcomers,
    open_working_set,
)

_STEPS_PER_PASS = 16  # over the columns, which costs about as much


class Plan(NamedTuple):
    formed: int  # rows of the Gram matrix that an earlier job has filled in
    gram_rows: int  # to form at a time
    delay: int  # pivots applied together
    audit_every: int  # most breakpoints between two checks against the data
    spare: int  # inactive variables in the working set; 0 to track every variable
    most_passes: int  # on an ill-conditioned basis, past which a finer arithmetic is the cheaper
    easy_trace: float  # of inv(G[A, A]), below which a finer arithmetic hands the path back


@record
@dataclass(eq=False)
class Job:
    """Paths for several responses on one design, written to one log."""

    plan: Plan
    limits: Limits
    end: Number
    near_end: Number  # a breakpoint from here down is the end, to rounding error
    start: Entries
    responses: Array
    slopes: Array
    floors: Array
    grams: Array
    state: State
    log: Log
    judge: RoundingJudge
    working: WorkingSet
    outcomes: Array
    formed: int
    done: int
    status: Status
    vouched: int  # the points before this one are known to be sound
    passes_when_easy: int
    last_hard: int  # the point of the last audit that came after a basis past `Plan.easy_trace`


@kernel
def open_job(
    fields: Any, settings: Any, task: Any, gram: Array, coarse: Coarse, buffers: Any
) -> Job:
    """Allocate a job in the number type of `gram`. Python can pass only tuples and arrays."""
    design, plan, limits = Design(*fields), Plan(*settings[0]), Limits(*settings[1])
    rules, tolerances = Rules(*settings[2]), Tolerances(*settings[3])
    responses, floors, slopes, grams, lams, variables, coefs, marks = task
    count, zero = len(design.bounds), zeros(gram, 1)
    own_lams, own_coefs = zeros(gram, len(lams)), zeros(gram, len(coefs))
    copy(own_lams, lams, len(lams))
    copy(own_coefs, coefs, len(coefs))
    start, first, end, near_end = cold_start(design, zero), own_lams[0], own_lams[1], own_lams[2]
    has_free_coefs = len(start.variables) > 0 or not rules.leaves_at_zero
    if first != 0:
        start = Entries(first, variables, own_coefs, marks)
    working = empty_working_set(coarse, gram, count if plan.spare else 0, plan.spare)
    y, y_slope = zeros(gram, responses.shape[1]), zeros(gram, slopes.shape[1])
    data = Data(design, y, y_slope, 0.0, gram, y[:0], y[:0], 0, 0)
    errors = fresh_errors(tolerances, 0.0, 0.0, False)
    return Job(
        plan=plan,
        limits=limits,
        end=end,
        near_end=near_end,
        start=start,
        responses=responses,
        slopes=slopes,
        floors=floors,
        grams=grams,
        state=empty_state(rules, design.two_sided, zero, plan.delay),
        log=empty_log(*buffers),
        judge=RoundingJudge(data, errors, has_free_coefs, False, 0, 0, 0, Rank.UNKNOWN, 0),
        working=working,
        outcomes=blank(np.float64, len(responses), OUTCOME_SIZE),
        formed=plan.formed,
        done=0,
        status=Status.STARTING,
        vouched=0,
        passes_when_easy=0,
        last_hard=0,
    )


@kernel
def work(job: Job, effort: int) -> tuple[int, int, float]:
    """Go on for about this many plain steps. Return the paths done, the points, and lambda.

    While the Gram matrix is being formed, the first of these is NONE.
    """
    state, log, judge, working = job.state, job.log, job.judge, job.working
    data, points, end, size = judge.data, log.points, job.end, len(judge.data.gram)
    if job.formed < size:
        first, job.formed = job.formed, min(job.formed + job.plan.gram_rows, size)
        fill_gram(data.design, data.gram, first, job.formed)
        if job.formed < size:
            return NONE, 0, 0.0
    steps, count = -_STEPS_PER_PASS * data.passes, len(job.responses)
    while steps + _STEPS_PER_PASS * data.passes < effort and job.done < count:
        steps, passes = steps + 1, data.passes
        if job.status == Status.RUNNING:
            step(state, log, judge, end)
        else:
            begin(job)
        job.status = reason_to_stop(state, log, job.near_end, job.limits)
        going_on = job.status == Status.RUNNING and judge.is_sound()
        is_slow = avoidable_passes(data) - job.passes_when_easy > job.plan.most_passes
        has_block = points.size - job.vouched >= working.block
        was_close = data.passes > passes
        if not going_on or is_slow or has_block or is_due(judge.errors, state, was_close):
            audit(job)
            if job.status.value > Status.RUNNING.value or not judge.is_sound():
                finish(job)
    return job.done, points.size, float(state.segment.lam)


@kernel
def begin(job: Job) -> None:
    """Put the tracker at the start of the next response's path."""
    log, judge, data, plan, start = job.log, job.judge, job.judge.data, job.plan, job.start
    truncate(log.nulls, log.first_null)
    copy(data.y, job.responses[job.done], len(data.y))
    if len(data.y_slope):
        copy(data.y_slope, job.slopes[job.done], len(data.y))
    if len(job.grams):
        data.design.columns = job.grams[job.done]
        fill_gram(data.design, data.gram, 0, len(data.gram))
    tolerances, slope = judge.errors.tolerances, norm(data.y_slope)
    size = norm(data.y) + float(start.lam) * slope
    judge.errors = fresh_errors(tolerances, size, slope, plan.spare > 0)
    data.y_floor, job.vouched, job.status = job.floors[job.done], log.first_point, Status.RUNNING
    job.passes_when_easy = avoidable_passes(data)
    job.working.block = SHORTEST_BLOCK if plan.spare or tolerances.is_fine else plan.audit_every
    start_at(job, start, widened(start.variables))
    if not judge.is_sound() or not (plan.spare or start.lam != 0):
        return
    settle(job.state, log, judge)
    if plan.spare and judge.is_sound():
        survey = survey_points(data, judge.errors, job.state, job.working, log, log.first_point)
        renew(job, score(data.design, job.working, survey, 0), 0, True)
    if start.lam == 0:
        truncate(log.points, log.first_point)
    job.state.segment = audited(data, judge.errors, job.state, False, judge.is_sound())


@kernel
def widened(variables: Array) -> Array:
    wide = zeros(np.int64, len(variables))
    copy(wide, variables, len(wide))
    return wide


@kernel
def start_at(job: Job, point: Entries, variables: Array) -> None:
    """Restore a point on a new tableau. A working set starts with these variables."""
    state, judge, data = job.state, job.judge, job.judge.data
    empty(state.members)
    empty(state.tied)
    if job.plan.spare:
        open_working_set(data.design, judge.errors, state, job.working, variables)
    else:
        seat_all(data.design, state, data.gram)
    load_response(data.design, state, job.end * 0, data.y, data.y_slope)
    data.xty = copied(state.segment.value)
    data.xty_slope = copied(state.segment.slope[: len(data.xty) if len(data.y_slope) else 0])
    raise_bounds(judge.errors, state.segment, state)
    restore(state, job.log, judge, point)


@kernel
def audit(job: Job) -> None:
    """Vouch for the new points, or take some back."""
    state, judge, points = job.state, job.judge, job.log.points
    traced = sound = points.size
    if job.plan.spare and traced > job.vouched:
        sound = check_outside(job)
    elif not job.plan.spare:
        job.working.block = min(2 * job.working.block, job.plan.audit_every)
    if judge.is_sound() and sound > job.log.first_point:
        going_on = job.status == Status.RUNNING
        state.segment = audited(judge.data, judge.errors, state, sound == traced, going_on)
    if judge.is_sound():
        job.vouched = sound
        weigh_arithmetic(job)
    elif judge.errors.tolerances.is_fine and judge.errors.failure != Failure.SWAMPED:
        job.vouched = sound  # nothing drifts there, so only a working set could spoil a point


@kernel
def avoidable_passes(data: Data) -> int:
    return data.passes - data.needed_passes


@kernel
def weigh_arithmetic(job: Job) -> None:
    """Leave the rest to another arithmetic, if that would be quicker."""
    state, errors, passes = job.state, job.judge.errors, avoidable_passes(job.judge.data)
    if job.status != Status.RUNNING:
        return
    if errors.tolerances.roundoff * squared(errors.tau) < AMPLE:
        job.passes_when_easy = passes
    elif passes - job.passes_when_easy > job.plan.most_passes:
        give_up(errors, Failure.TOO_SLOW, NONE)
    if errors.recent_trace >= job.plan.easy_trace:
        job.last_hard = job.vouched
    errors.recent_trace = 0.0
    # Changing costs about as much as a step for each slot.
    is_worth_it = job.vouched - job.log.first_point > state.tableau.size + SHORTEST_BLOCK
    if is_worth_it and job.vouched - job.last_hard >= SHORTEST_BLOCK:
        job.status = Status.EASED


@kernel
def check_outside(job: Job) -> int:
    """Go back to before the first point that an outside variable spoils, and renew the working set.

    Return how many points of the log are left unspoilt.
    """
    state, log, judge, working, vouched = job.state, job.log, job.judge, job.working, job.vouched
    design, errors, first = judge.data.design, judge.errors, max(vouched - 1, log.first_point)
    survey: Survey = survey_points(judge.data, errors, state, working, log, first)
    spoilt, violators = find_violators(design, errors, working, survey, vouched - first)
    if not violators and (job.status != Status.RUNNING or not judge.is_sound()):
        return log.points.size
    if violators > 2 * working.spare and is_swamped(errors, survey, spoilt):
        give_up(errors, Failure.SWAMPED, NONE)
        return log.points.size
    top, spoilt = score(design, working, survey, spoilt), spoilt + first
    # Early on the path turns sharply, and a working set is good for only a few points.
    block = (spoilt - vouched if violators else working.block) + working.block // 2
    working.block = min(max(block, SHORTEST_BLOCK), job.plan.audit_every)
    stalled = violators > 0 and spoilt == vouched
    if stalled:
        working.spare += working.spare // 4 + 1
    if stalled and spoilt == log.first_point:
        truncate(log.points, spoilt)
        errors.failure = Failure.NONE
        job.status = Status.TOO_BIG if job.status == Status.TOO_BIG else Status.STARTING
        return spoilt
    if violators:
        go_back(job, spoilt - 1)
    if judge.is_sound():
        renew(job, top, violators, stalled)
    return log.points.size


@kernel
def go_back(job: Job, point: int) -> None:
    state, log, judge, errors = job.state, job.log, job.judge, job.judge.errors
    # Undoing pivots leaves errors of roundoff * tau^2, and later ones can be as small as 1 / tau^2.
    worn = errors.tolerances.roundoff * squared(squared(errors.tau)) > 1 or not judge.is_sound()
    job.status, errors.failure, errors.refined_at = Status.RUNNING, Failure.NONE, 0.0
    if worn:
        entries = entries_at(log, point)
        rewind(log, point, False)
        start_at(job, entries, copied(state.variable))
    else:
        return_to(state, log, judge, point)
    settle(state, log, judge)


@kernel
def renew(job: Job, top: float, violators: int, keep: bool) -> None:
    state, judge, working = job.state, job.judge, job.working
    listed = entries_at(job.log, job.log.points.size - 1).variables
    variables, slots = newcomers(state, working, listed, top, violators, keep)
    admit(judge.data.design, judge.errors, state, working, variables, slots)


@kernel
def finish(job: Job) -> None:
    log, errors = job.log, job.judge.errors
    if errors.failure != Failure.NONE:
        job.status = Status.IMPRECISE
        errors.failure = cause_of_failure(errors)
        truncate(log.points, min(job.vouched, log.points.size))
    reasons = job.status.value, errors.failure.value, errors.suspect
    close_path(log, reasons, int(is_plain(job)), errors.doubt, job.outcomes[job.done])
    job.done, job.status, job.working.spare = job.done + 1, Status.STARTING, job.plan.spare


@kernel
def is_plain(job: Job) -> bool:
    log, last = job.log, job.log.points.size - 1
    if job.status.value > Status.CROWDED.value or log.nulls.size > log.first_null:
        return False
    if job.judge.errors.doubt:
        return False
    if job.status == Status.STOPPED:
        is_alone = last == log.first_point or log.lams[last - 1] > job.near_end
        if not (is_alone and log.lams[last] == job.end):
            return False
    return last - log.first_point < LONG_PATH * len(job.state.slot_of)


@kernel
def read_job(job: Job) -> tuple[Any, ...]:
    entries, vectors = arrays_of(job.log)
    return job.outcomes, entries, vectors


@kernel
def open_precise_job(
    fields: Any, settings: Any, task: Any, float_gram: Array, coarse: Coarse, buffers: Any
) -> Job:
    """`open_job` in double-doubles, with a Gram matrix of its own as large as the one given."""
    gram = double_doubles(len(float_gram), len(float_gram))
    return open_job(fields, settings, task, gram, coarse, (buffers[0], zeros(gram, 0), buffers[2]))


@kernel
def read_precise_job(job: Job) -> tuple[Any, ...]:
    log, points, nulls = job.log, job.log.points, job.log.nulls
    coefs, values = (
        as_floats(points.values[: points.filled]),
        as_floats(nulls.values[: nulls.filled]),
    )
    entries = (
        as_floats(log.lams[: points.size]),
        points.starts,
        points.variables,
        coefs,
        points.marks,
    )
    return job.outcomes, entries, (log.births, log.deaths, nulls.starts, nulls.variables, values)
