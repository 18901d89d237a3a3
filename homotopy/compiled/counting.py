"""A numba pipeline for entry points, whose references are counted without locking the bus.

numba counts atomically, which takes a third of a small path's time. Here no count is shared: numba
makes a new one for each array that Python passes in, and a job is worked on by one thread. Every
reference is still counted, so the code means what it did.
"""

from typing import Any

import numba
import numpy as np
from llvmlite import binding
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

_PLAIN_COUNTS = """
declare void @NRT_MemInfo_call_dtor(ptr) cold

define void @NRT_incref(ptr %owner) alwaysinline {
  %unowned = icmp eq ptr %owner, null
  br i1 %unowned, label %done, label %count
count:
  %old = load i64, ptr %owner
  %new = add i64 %old, 1
  store i64 %new, ptr %owner
  br label %done
done:
  ret void
}

define void @NRT_decref(ptr %owner) alwaysinline {
  %unowned = icmp eq ptr %owner, null
  br i1 %unowned, label %done, label %count
count:
  %old = load i64, ptr %owner
  %new = sub i64 %old, 1
  store i64 %new, ptr %owner
  %last = icmp eq i64 %new, 0
  br i1 %last, label %free, label %done
free:
  call void @NRT_MemInfo_call_dtor(ptr %owner) cold
  br label %done
done:
  ret void
}
"""


class _PlainCountsLibrary(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        # No other code may be linked to these copies, which count this way and are specialised.
        # "internal" would not do: the JIT resolves later modules' weak symbols to those too.
        for function in self._final_module.functions:
            shared = function.linkage == binding.Linkage.linkonce_odr
            if shared and not function.name.startswith("NRT_"):
                function.linkage = "private"
        super()._optimize_final_module()  # which cancels the pairs that it can see
        counts = binding.parse_assembly(_PLAIN_COUNTS)
        counts.data_layout, counts.triple = self._codegen._data_layout, self._final_module.triple
        self._final_module.link_in(counts)
        for name in ("NRT_incref", "NRT_decref"):
            self._final_module.get_function(name).linkage = "private"
        passes = binding.create_new_module_pass_manager()
        passes.add_always_inliner_pass()
        passes.add_simplify_cfg_pass()
        passes.run(self._final_module, self._codegen._pass_builder())


class PlainCounts(Compiler):
    def __init__(self, typing_context: Any, context: Any, library: Any, *rest: Any) -> None:
        library = _PlainCountsLibrary(context.codegen(), "homotopy")
        library.enable_object_caching()
        super().__init__(typing_context, context, library, *rest)


def works() -> bool:
    """An array must outlive the list that held it, and its count must come back to one."""

    @numba.njit(pipeline_class=PlainCounts)
    def last_of(size: int) -> Any:
        return [np.full(size, i) for i in range(size)][-1]

    kept = last_of(3)
    return bool(kept.tolist() == [2, 2, 2] and kept.base.refcount == 1)
