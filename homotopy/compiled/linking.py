"""A numba pipeline for functions that only compiled code calls.

numba optimises and emits every function together with all that it calls. In a deep call tree that
repeats most of the work at each level, which triples the time to compile. These functions need no
machine code of their own, so they are only kept for linking, and optimised once with their caller.
"""

from typing import Any

import numba
from llvmlite import binding
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.extending import register_jitable

# Kernels have no closures, array expressions or overloads to inline.
_NEEDLESS = ("inline_closure_likes", "nopython_rewrites", "inline_overloads")


class _Bodies:
    """A module without its declarations, for each of which numba would build a pass manager."""

    def __init__(self, module: Any) -> None:
        self._module = module
        self.functions = [function for function in module.functions if not function.is_declaration]

    def __getattr__(self, name: str) -> Any:
        return getattr(self._module, name)


class _LinkOnlyLibrary(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout
        super()._optimize_functions(_Bodies(module))

    def _optimize_final_module(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # numba keeps this copy for the callers
        # Of the emitted code, numba itself needs only the variable that holds the environment.
        variables = self._final_module.global_variables
        stub = "\n".join(str(variable) for variable in variables if "NumbaEnv" in variable.name)
        self._final_module: Any = binding.parse_assembly(stub)


class LinkOnly(Compiler):
    def __init__(self, typing_context: Any, context: Any, library: Any, *rest: Any) -> None:
        library = _LinkOnlyLibrary(context.codegen(), "homotopy")
        super().__init__(typing_context, context, library, *rest)

    def define_pipelines(self) -> Any:
        [pipeline] = super().define_pipelines()
        pipeline.passes = [pair for pair in pipeline.passes if pair[0].name() not in _NEEDLESS]
        pipeline.finalize()
        return [pipeline]


def works() -> bool:
    successor = register_jitable(pipeline_class=LinkOnly)(lambda number: number + 1)
    return bool(numba.njit(lambda number: 2 * successor(number))(1) == 4)
