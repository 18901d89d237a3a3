"""A numba pipeline for functions that only compiled code calls.

numba optimises and emits every function together with all that it calls. In a deep call tree that
repeats most of the work at each level, which triples the time to compile. These functions need no
machine code of their own, so they are only kept for linking, and optimised once with their caller.

This and `lowering` lean on numba's internals, which is why setup.cfg caps numba's version.
"""

from typing import Any

from llvmlite import binding
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.typed_passes import NativeLowering

from homotopy.compiled.lowering import LeanLowering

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
        pipeline.passes = [
            (LeanLowering if step is NativeLowering else step, purpose)
            for step, purpose in pipeline.passes
            if step.name() not in _NEEDLESS
        ]
        pipeline.finalize()
        return [pipeline]


# Sums may be reordered so that they vectorise. Inputs are checked, so NaN cannot arise.
FAST = {
    "fastmath": {"reassoc", "contract", "nsz", "nnan"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}
INNER = {**FAST, "pipeline_class": LinkOnly}
