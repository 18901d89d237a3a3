"""A numba pipeline for functions that only compiled code calls.

numba optimises and emits every function together with all that it calls. In a deep call tree that
repeats most of the work at each level, which triples the time to compile. These functions need no
machine code of their own, so they are only kept for linking, and optimised once with their caller.

numba also counts references, atomically, each time that it reads an array from a record, which was
a fifth of the cost of a step. A function that only borrows references has its counting removed. So
a kernel must not use an array that it read from a record after a callee has replaced that array.

And numba tests every index for being negative. That is removed too, so a kernel must not count from
the end of an array.

It leans on numba's `CodeLibrary`, which is why setup.cfg caps numba's version.
"""

from itertools import filterfalse
from typing import Any

from llvmlite import binding
from llvmlite.ir import CallInstr, Constant, ICMPInstr, SelectInstr
from numba.core import ir
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

# Kernels have no closures, array expressions or overloads to inline.
_NEEDLESS = ("inline_closure_likes", "nopython_rewrites", "inline_overloads")
_COUNTING = ("NRT_incref", "NRT_decref")
_BORROWING = ("getattr", "getitem", "static_getitem", "build_tuple", "exhaust_iter", "phi", "cast")


class _Bodies:
    """A module without its declarations, for each of which numba would build a pass manager."""

    def __init__(self, module: Any) -> None:
        self._module = module
        self.functions = [function for function in module.functions if not function.is_declaration]

    def __getattr__(self, name: str) -> Any:
        return getattr(self._module, name)


class _LinkOnlyLibrary(JITCodeLibrary):
    state: Any = None

    def add_ir_module(self, module: Any) -> None:
        if self.state is not None:
            borrows = _only_borrows(self.state)
            for block in (block for function in module.functions for block in function.blocks):
                for line in filter(_wraps_index, block.instructions):
                    line.replace_usage(line.cond, Constant(line.cond.type, False))
                if borrows:
                    block.instructions[:] = filterfalse(_counts, block.instructions)
        self.state = None
        super().add_ir_module(module)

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


def _counts(instruction: Any) -> bool:
    return isinstance(instruction, CallInstr) and instruction.callee.name in _COUNTING


def _wraps_index(instruction: Any) -> bool:
    """Whether this is `index + size if index < 0 else index`."""
    if not (isinstance(instruction, SelectInstr) and isinstance(instruction.cond, ICMPInstr)):
        return False
    test, wrapped, index = instruction.operands
    negative = test.op == "slt" and list(test.operands) == [index, index.type(0)]
    return bool(negative and getattr(wrapped, "opname", "") == "add" and index in wrapped.operands)


def _only_borrows(state: Any) -> bool:
    """Whether a function neither creates, stores nor returns a reference."""

    def counted(kind: Any) -> bool:
        return bool(state.targetctx.data_model_manager[kind].contains_nrt_meminfo())

    def owns(statement: Any) -> bool:
        if isinstance(statement, ir.SetAttr):
            return counted(state.typemap[statement.value.name])
        if not isinstance(statement, ir.Assign) or not isinstance(statement.value, ir.Expr):
            return False
        value = statement.value
        copies = value.op == "getitem" and counted(state.typemap[value.index.name])
        return counted(state.typemap[statement.target.name]) and (
            copies or value.op not in _BORROWING
        )

    statements = (statement for block in state.func_ir.blocks.values() for statement in block.body)
    return not counted(state.return_type) and not any(map(owns, statements))


class LinkOnly(Compiler):
    def __init__(self, typing_context: Any, context: Any, library: Any, *rest: Any) -> None:
        library = _LinkOnlyLibrary(context.codegen(), "homotopy")
        super().__init__(typing_context, context, library, *rest)
        library.state = self.state

    def define_pipelines(self) -> Any:
        [pipeline] = super().define_pipelines()
        pipeline.passes = [step for step in pipeline.passes if step[0].name() not in _NEEDLESS]
        pipeline.finalize()
        return [pipeline]


# Sums may be reordered so that they vectorise. Inputs are checked, so NaN cannot arise.
FAST = {"fastmath": {"reassoc", "contract", "nsz", "nnan"}, "error_model": "numpy"}
INNER = {**FAST, "pipeline_class": LinkOnly, "no_cfunc_wrapper": True}
