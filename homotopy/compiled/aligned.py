"""Arrays that start on a cache line: a vector load across two lines costs double."""

from typing import Any

import numba
import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

CACHE_LINE = 64


@intrinsic
def allocate(typing_context: Any, like: Any, shape: Any) -> Any:
    """Return an uninitialised array of a shape, with the number type of another."""
    kind = types.Array(like.dtype, len(shape), "C")

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        item, lengths = context.get_data_type(like.dtype), cgutils.unpack_tuple(builder, values[1])
        steps = [cgutils.intp_t(context.get_abi_sizeof(item))]
        for length in reversed(lengths):
            steps.insert(0, builder.mul(steps[0], length))
        memory = context.nrt.meminfo_alloc_aligned(builder, steps[0], CACHE_LINE)
        data = builder.bitcast(context.nrt.meminfo_data(builder, memory), item.as_pointer())
        array = context.make_array(kind)(context, builder)
        return populate_array(array, data, lengths, steps[1:], steps[-1], memory)._getvalue()

    return kind(like, types.UniTuple(types.intp, len(shape))), generate


def works() -> bool:
    matrix = numba.njit(lambda like: allocate(like, (len(like), len(like))))(np.zeros(3))
    return bool(matrix.strides == (24, 8) and matrix.ctypes.data % CACHE_LINE == 0)
