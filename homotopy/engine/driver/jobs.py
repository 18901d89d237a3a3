"""What Python hands to the tracker, and reads back when it has finished."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from homotopy.arithmetic.kernels import Array, kernel, record
from homotopy.arithmetic.linear import blank, zeros
from homotopy.engine.core.log import empty_log
from homotopy.engine.core.state import NONE, STOPPED, Growth, Plan, Slots, Tracker, empty_set
from homotopy.engine.core.tableau import empty_tableau
from homotopy.engine.design import Design
from homotopy.engine.rounding.tolerances import Tolerances
from homotopy.engine.screening.coarse import Coarse
from homotopy.engine.screening.working_set import WorkingSet, empty_working_set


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
