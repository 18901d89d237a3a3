"""Two costs that numba puts into every function, left out of those that only compiled code calls.

numba counts references, atomically, each time that it reads an array from a record, which is a
fifth of the cost of a step. Here what comes from a function's arguments is only borrowed. So a
kernel must not use what it read from a field, or was passed from one, after another kernel has
replaced that field.

numba also tests every index for being negative. That is removed, so a kernel must not count from
the end of an array.
"""

from functools import cached_property
from itertools import filterfalse
from typing import Any

from llvmlite.ir import CallInstr, Constant, ICMPInstr, SelectInstr
from numba.core import ir
from numba.core.compiler_machinery import register_pass
from numba.core.lowering import Lower
from numba.core.typed_passes import NativeLowering

_COUNTING = ("NRT_incref", "NRT_decref")
_VIEWS = ("getattr", "getitem", "static_getitem", "build_tuple", "exhaust_iter")


class _LeanLower(Lower):
    def lower_inst(self, statement: Any) -> None:
        blocks, block = self.function.blocks, self.builder.block
        old_blocks, old_lines = len(blocks), len(block.instructions)
        super().lower_inst(statement)
        borrows = _subject(statement) in self._borrowed
        for part, first in [(block, old_lines), *((new, 0) for new in blocks[old_blocks:])]:
            lines = part.instructions[first:]
            for line in filter(_wraps_index, lines):
                line.replace_usage(line.cond, Constant(line.cond.type, False))
            if borrows:
                part.instructions[first:] = filterfalse(_counts, lines)
        self.builder.position_at_end(self.builder.block)

    @cached_property
    def _borrowed(self) -> set[str]:
        """The variables that only ever hold an argument, or a field or a view of one."""
        statements = [line for block in self.func_ir.blocks.values() for line in block.body]
        replaced = {line.attr for line in statements if isinstance(line, ir.SetAttr)}
        assignments = [line for line in statements if isinstance(line, ir.Assign)]
        kinds, models = self.fndesc.typemap, self.context.data_model_manager
        counted = {kind for kind in set(kinds.values()) if models[kind].contains_nrt_meminfo()}
        references = {name for name, kind in kinds.items() if kind in counted}
        borrowed = set(references)

        def borrows(value: Any) -> bool:
            if isinstance(value, ir.Var):
                return value.name in borrowed
            if not isinstance(value, ir.Expr):
                return isinstance(value, ir.Arg)
            if value.op not in _VIEWS or (value.op == "getattr" and value.attr in replaced):
                return False
            if value.op == "getitem" and value.index.name in references:  # that makes a copy
                return False
            return all(v.name in borrowed for v in value.list_vars() if v.name in references)

        while owned := borrowed & {a.target.name for a in assignments if not borrows(a.value)}:
            borrowed -= owned
        return borrowed


def _subject(statement: Any) -> Any:
    """Return the name of the variable that a statement assigns or deletes, if any."""
    if isinstance(statement, ir.Assign):
        return statement.target.name
    return statement.value if isinstance(statement, ir.Del) else None


def _counts(instruction: Any) -> bool:
    return isinstance(instruction, CallInstr) and instruction.callee.name in _COUNTING


def _wraps_index(instruction: Any) -> bool:
    """Whether this is `index + size if index < 0 else index`."""
    if not (isinstance(instruction, SelectInstr) and isinstance(instruction.cond, ICMPInstr)):
        return False
    test, wrapped, index = instruction.operands
    negative = test.op == "slt" and list(test.operands) == [index, index.type(0)]
    return bool(negative and getattr(wrapped, "opname", "") == "add" and index in wrapped.operands)


@register_pass(mutates_CFG=True, analysis_only=False)
class LeanLowering(NativeLowering):
    _name = "homotopy_lowering"
    lowering_class = _LeanLower
