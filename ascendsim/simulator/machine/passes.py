"""What the compiler adds to a kernel."""

import itertools
from typing import Any

from numba import types
from numba.core import compiler, ir
from numba.core.analysis import compute_cfg_from_blocks
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.untyped_passes import IRProcessing
from numba.extending import intrinsic

from ..jit.handles import Handle, HandleType
from ..jit.records import RecordType
from ..state.handles import Tensor
from .lifecycle import step

PINS = "__pins__"  # a global of the function: what `pins_of` gave for its arguments
Pins = tuple[tuple[tuple[int, ...], int], ...]
_CODE = list(Handle.layouts["Tensor"]).index("code")


def pins_of(arguments: tuple[Any, ...], path: tuple[int, ...] = ()) -> Pins:
    """The words worth making constants, each with its path through the tuples: dtypes, flags and ones."""
    pins: Pins = ()
    for position, argument in enumerate(arguments):
        if isinstance(argument, Tensor):
            pins += (((*path, position, _CODE), argument._words[_CODE]),)
        elif isinstance(argument, tuple):
            pins += pins_of(argument, (*path, position))
        elif isinstance(argument, bool) or (isinstance(argument, int) and argument == 1):
            pins += (((*path, position), int(argument)),)
    return pins


def _call(function: Any, arguments: list[Any], result: Any, block: Any) -> list[Any]:
    callee = block.scope.make_temp(block.loc)
    return [
        ir.Assign(ir.Global("inserted", function, block.loc), callee, block.loc),
        ir.Assign(ir.Expr.call(callee, arguments, (), block.loc), result, block.loc),
    ]


def _pinner(pins: Pins) -> Any:
    @intrinsic
    def pin(typing_context: Any, argument: Any, core: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            pinned = arguments[0]
            for (_, *path), word in pins:
                if not path:
                    return pinned.type(word)
                pinned = builder.insert_value(pinned, builder.extract_value(pinned, path).type(word), path)
            return builder.insert_value(pinned, arguments[1], 0) if isinstance(argument, HandleType) else pinned

        return argument(argument, core), generate

    return pin


@register_pass(mutates_CFG=False, analysis_only=False)
class _Instrument(FunctionPass):
    """Count a step at the head of every loop, so that none can outrun the budget or Ctrl-C; and make pinned words
    constants, so that LLVM removes the branches on them."""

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
        pins = state.func_id.func.__globals__.get(PINS, ())
        for position, own in itertools.groupby(pins, key=lambda pin: pin[0][0]):
            pinning = _call(_pinner(tuple(own)), [variables[position], core], variables[position], entry)
            entry.body[len(given) : len(given)] = pinning
        state.typingctx.refresh()  # for the new intrinsics
        return True


class KernelCompiler(compiler.CompilerBase):
    def define_pipelines(self) -> list[Any]:
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.passes.insert([it for it, _ in passes.passes].index(IRProcessing), (_Instrument, "instrument"))
        passes.finalize()
        return [passes]
