"""Ways into the tracker in double-double arithmetic. They exist only compiled."""

from typing import Any

import numpy as np
from numba.extending import register_jitable

from homotopy.arithmetic.double_double import square_matrix
from homotopy.arithmetic.kernels import Array
from homotopy.arithmetic.linear import rough, zeros
from homotopy.engine.design import GRAM, Design, cross_products
from homotopy.engine.tracker import Job, open_job, read_job, work


def open_precise_job(
    fields: Any,
    settings: Any,
    full: bool,
    coarse: Array,
    responses: Array,
    numbers: Array,
    buffers: Any,
) -> Job:
    design = Design(*fields)
    size = len(design.bounds) if full else 0
    gram, variables = square_matrix(size), np.arange(size)
    for j in range(size):
        if design.form != GRAM:
            cross_products(design, variables[j : j + 1], variables[: j + 1], gram[j : j + 1])
        for k in range(j + 1):
            gram[k, j] = gram[j, k] = design.columns[j, k] if design.form == GRAM else gram[j, k]
        gram[j, j] += design.ridge[j]
    own = buffers[0][:0], zeros(gram, 0), buffers[2][:0]
    return open_job(fields, settings, gram, coarse, responses, numbers, own)


def precise_work(job: Job, effort: int) -> tuple[int, int, float]:
    return work(job, effort)


@register_jitable
def _rounded(numbers: Array, size: int) -> Array:
    floats = np.zeros(size)
    for i in range(size):
        floats[i] = rough(numbers[i])
    return floats


def read_precise_job(job: Job) -> tuple[Array, ...]:
    log, raw = job.tracker.log, read_job(job)
    lams, values = _rounded(raw[1], log.points.size), _rounded(raw[4], log.points.filled)
    entries = _rounded(raw[10], log.nulls.filled)
    return raw[0], lams, raw[2], raw[3], values, raw[5], raw[6], raw[7], raw[8], raw[9], entries
