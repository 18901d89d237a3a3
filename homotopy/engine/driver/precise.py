"""Ways into the tracker in double-double arithmetic. They exist only compiled."""

from typing import Any

import numpy as np
from numba.extending import register_jitable

from homotopy.arithmetic.kernels import Array
from homotopy.arithmetic.linear import rough, zeros
from homotopy.compiled.double_double import square_matrix
from homotopy.engine.core.tracker import work
from homotopy.engine.driver.jobs import Job, open_job, read_job
from homotopy.engine.screening.coarse import Coarse


def open_precise_job(
    fields: Any,
    settings: Any,
    float_gram: Array,
    _formed: int,
    coarse: Coarse,
    responses: Array,
    blurs: Array,
    end: Array,
    buffers: Any,
) -> Job:
    """`open_job`, with a Gram matrix of its own to form, as large as the one given."""
    gram = square_matrix(len(float_gram))
    own = buffers[0][:0], zeros(gram, 0), buffers[2][:0]
    return open_job(fields, settings, gram, 0, coarse, responses, blurs, end, own)


def precise_work(job: Job, effort: int) -> tuple[int, int, float]:
    return work(job, effort)


@register_jitable
def _rounded(numbers: Array, size: int) -> Array:
    floats = np.zeros(size)
    for i in range(size):
        floats[i] = rough(numbers[i])
    return floats


def read_precise_job(job: Job) -> tuple[Any, ...]:
    log, (outcomes, lams, starts, entries, _) = job.tracker.log, read_job(job)
    points, nulls = log.points, log.nulls
    values, null_values = _rounded(entries[1], points.filled), _rounded(nulls.values, nulls.filled)
    vectors = log.births, log.deaths, nulls.starts, nulls.variables, null_values
    return outcomes, _rounded(lams, points.size), starts, (entries[0], values, entries[2]), vectors
