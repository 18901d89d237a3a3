"""Optimise the engine once, as a whole.

numba optimises and emits every function together with all that it calls. In a deep call tree that
repeats most of the work at each level, which triples the time to compile. Functions that Python
never calls need no machine code of their own, so this pipeline only keeps them for linking.

It leans on numba's `CodeLibrary`, which is why setup.cfg caps numba's version.
"""

from typing import Any

from llvmlite import binding
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _LinkOnlyLibrary(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # numba keeps this copy for the callers
        # Of the emitted code, numba itself needs only the variable that holds the environment.
        variables = self._final_module.global_variables
        stub = "\n".join(str(variable) for variable in variables if "NumbaEnv" in variable.name)
        self._final_module: Any = binding.parse_assembly(stub)


class LinkOnly(Compiler):
    def __init__(self, typing_context: Any, context: Any, library: Any, *rest: Any) -> None:
        library = library or _LinkOnlyLibrary(context.codegen(), "homotopy")
        super().__init__(typing_context, context, library, *rest)


# Sums may be reordered so that they vectorise. Inputs are checked, so NaN cannot arise.
FAST = {"fastmath": {"reassoc", "contract", "nsz", "nnan"}, "error_model": "numpy"}
INNER = {**FAST, "pipeline_class": LinkOnly}
