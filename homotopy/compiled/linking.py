"""A numba pipeline for functions that only compiled code calls.

numba links, optimises and emits every function with all that it calls. In a deep call tree that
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

    def finalize(self) -> None:
        self._callees: list[Any] = self._linking_libraries
        self._linking_libraries: list[Any] = []
        super().finalize()

    def _optimize_final_module(self) -> None:
        self._finalized = True
        self._own = super()._get_module_for_linking()
        # Of the emitted code, numba itself needs only the variable that holds the environment.
        variables = self._final_module.global_variables
        stub = "\n".join(str(variable) for variable in variables if "NumbaEnv" in variable.name)
        self._final_module: Any = binding.parse_assembly(stub)

    def _get_module_for_linking(self) -> Any:
        """Gather all callees for a stock caller. Callers come first, or the linker drops them."""
        module = self._own.clone()
        for library in reversed(self._callees_first({})[:-1]):
            inner = isinstance(library, _LinkOnlyLibrary)
            module.link_in(library._own if inner else library._get_module_for_linking(), True)
        return module

    def _callees_first(self, seen: dict[Any, None]) -> list[Any]:
        for library in self._callees:
            if library not in seen and isinstance(library, _LinkOnlyLibrary):
                library._callees_first(seen)
            seen.setdefault(library)
        return [*seen, self]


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
    inner = register_jitable(pipeline_class=LinkOnly)
    successor = inner(lambda number: number + 1)
    twice = inner(lambda number: 2 * successor(number))
    return bool(numba.njit(lambda number: twice(number))(1) == 4)
