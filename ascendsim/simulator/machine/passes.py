"""What the compiler adds to a kernel."""

from typing import Any

from numba import types
from numba.core import compiler, ir
from numba.core.analysis import compute_cfg_from_blocks
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.untyped_passes import IRProcessing
from numba.extending import intrinsic

from ..jit.memory import WORD
from ..jit.records import RecordType
from .lifecycle import step

PINNED_CODES = "__pinned_codes__"  # a global of the function: the dtype code of each tensor argument, by position


def _call(function: Any, arguments: list[Any], result: Any, block: Any) -> list[Any]:
    callee = block.scope.make_temp(block.loc)
    return [
        ir.Assign(ir.Global("inserted", function, block.loc), callee, block.loc),
        ir.Assign(ir.Expr.call(callee, arguments, (), block.loc), result, block.loc),
    ]


def _pinner(code: int) -> Any:
    @intrinsic
    def pin(typing_context: Any, tensor: Any, core: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            position = list(tensor.layout).index
            pinned = builder.insert_value(arguments[0], WORD(code), position("code"))
            return builder.insert_value(pinned, arguments[1], position("core"))

        return tensor(tensor, core), generate

    return pin


@register_pass(mutates_CFG=False, analysis_only=False)
class _Instrument(FunctionPass):
    """Count a step at the head of every loop, so that none can outrun the budget or Ctrl-C; and make pinned dtypes
    constants, so that LLVM removes the switches on them."""

    _name = "ascendsim_instrument"

    def __init__(self) -> None:
        FunctionPass.__init__(self)

    def run_pass(self, state: Any) -> bool:
        blocks, given = state.func_ir.blocks, [types.unliteral(it) for it in state.args]
        if RecordType("State") not in given:
            return False
        entry = blocks[min(blocks)]
        variables = [assignment.target for assignment in entry.body[: len(given)]]
        core = variables[given.index(RecordType("State"))]
        for header in compute_cfg_from_blocks(blocks).loops():
            block = blocks[header]
            block.body[:0] = _call(step, [core], block.scope.make_temp(block.loc), block)
        for position, code in state.func_id.func.__globals__.get(PINNED_CODES, ()):
            entry.body[len(given) : len(given)] = _call(
                _pinner(code), [variables[position], core], variables[position], entry
            )
        state.typingctx.refresh()  # for the new intrinsics
        return True


class KernelCompiler(compiler.CompilerBase):
    def define_pipelines(self) -> list[Any]:
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.passes.insert([it for it, _ in passes.passes].index(IRProcessing), (_Instrument, "instrument"))
        passes.finalize()
        return [passes]
