"""What is added to a kernel and its helpers, and the pass that adds it where numba compiles them."""

import itertools
import operator
import sys
from collections.abc import Callable
from typing import Any

from numba import types
from numba.core import compiler, ir
from numba.core.analysis import compute_cfg_from_blocks
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.imputils import impl_ret_borrowed
from numba.core.ir_utils import build_definitions
from numba.core.untyped_passes import IRProcessing
from numba.extending import intrinsic

from .handles import HandleType
from .memory import WORD
from .parameters import constant_text
from .routine import Routine
from .strips import StripsType

# A global of a kernel, and of no helper: the words of its arguments that are known, each with its path through the
# tuples and handles. None says only that an integer is not negative.
PINS = "__pins__"
Pins = tuple[tuple[tuple[int, ...], int | None], ...]
_LOCATED_OPERATORS = {
    getattr(operator, name) for name in ("add", "iadd", "sub", "isub", "mul", "imul", "truediv", "itruediv", "neg")
}


def call_statements(function: Any, arguments: list[Any], result: Any, block: Any, loc: Any = None) -> list[Any]:
    loc = loc or block.loc
    callee = block.scope.make_temp(loc)
    return [
        ir.Assign(ir.Global("inserted", function, loc), callee, loc),
        ir.Assign(ir.Expr.call(callee, arguments, (), loc), result, loc),
    ]


def pins_by_argument(pins: Pins) -> dict[int, Pins]:
    return {position: tuple(own) for position, own in itertools.groupby(pins, key=lambda pin: pin[0][0])}


def pinned(builder: Any, kind: Any, value: Any, pins: Pins, core: Any) -> Any:
    for parameter in builder.function.args:
        parameter.add_attribute("noundef")  # or LLVM keeps both halves of `0 <= row < rows`
    for (_, *path), word in pins:
        given = builder.extract_value(value, path) if path else value
        known = builder.and_(given, WORD(sys.maxsize)) if word is None else given.type(word)
        value = builder.insert_value(value, known, path) if path else known
    return builder.insert_value(value, core, 0) if isinstance(kind, HandleType) else value


def borrowed(builder: Any, kind: Any, value: Any) -> Any:
    """Arrays without their owners. A kernel's caller holds them, and counting references would stall every loop."""
    for path in _array_paths(kind):
        value = builder.insert_value(value, builder.extract_value(value, [*path, 0]).type(None), [*path, 0])
    return value


def emit_step(context: Any, builder: Any, spend: Routine, core: Any, iterator_type: Any, site: str) -> None:
    if not isinstance(iterator_type, StripsType):  # which counts its own
        spend.emit_call(context, builder, [core, WORD(1), constant_text(context, builder, site)])


def _pinner(pins: Pins) -> Any:
    @intrinsic
    def pin(typing_context: Any, argument: Any, core: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return impl_ret_borrowed(
                context, builder, argument, pinned(builder, argument, arguments[0], pins, arguments[1])
            )

        return argument(argument, core), generate

    return pin


def _array_paths(numba_type: Any, path: tuple[int, ...] = ()) -> list[tuple[int, ...]]:
    if isinstance(numba_type, types.BaseTuple):
        return [found for at, it in enumerate(numba_type) for found in _array_paths(it, (*path, at))]
    return [path] if isinstance(numba_type, types.Array) else []


@intrinsic
def _borrow(typing_context: Any, argument: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return impl_ret_borrowed(context, builder, argument, borrowed(builder, argument, arguments[0]))

    return argument(argument), generate


def _stepper(spend: Routine, site: str) -> Any:
    @intrinsic
    def step(typing_context: Any, core: Any, iterator: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            emit_step(context, builder, spend, arguments[0], iterator, site)
            return context.get_dummy_value()

        return types.none(core, iterator), generate

    return step


def _count_steps(blocks: Any, core: Any, spend: Routine, loop_site: Callable[[str, int], str]) -> None:
    graph = compute_cfg_from_blocks(blocks)
    for header, loop in graph.loops().items():
        block = blocks[header]
        if len(block.body) == 1 and isinstance(block.terminator, ir.Jump):  # as a long loop's EXTENDED_ARG makes it
            block = blocks[block.terminator.target]
        jumps = [blocks[label].terminator for label, _ in graph.predecessors(header) if label in loop.body]
        first_line = min((it.loc for it in (block.terminator, *jumps)), key=lambda loc: loc.line)
        iterator = next((it.value for it in block.find_exprs("iternext")), core)
        step = _stepper(spend, loop_site(first_line.filename, first_line.line))
        block.body[:0] = call_statements(step, [core, iterator], block.scope.make_temp(block.loc), block)


def _call_operators(block: Any) -> None:
    """numba tells a call its line, and not an operator."""
    statements, block.body = block.body, []
    for it in statements:
        value = it.value if isinstance(it, ir.Assign) else None
        if isinstance(value, ir.Expr) and value.op.endswith("binop") and value.fn in _LOCATED_OPERATORS:
            block.body += call_statements(value.fn, [value.lhs, value.rhs], it.target, block, it.loc)
        elif isinstance(value, ir.Expr) and value.op == "unary" and value.fn in _LOCATED_OPERATORS:
            block.body += call_statements(value.fn, [value.value], it.target, block, it.loc)
        else:
            block.body.append(it)


def kernel_compiler(spend: Routine, loop_site: Callable[[str, int], str]) -> Any:
    """A pipeline that calls `spend(core, 1, site)` at the head of every loop, so that none can outrun the budget or
    Ctrl-C; and that makes pinned words constants, so that LLVM removes the branches on them."""
    core_type = spend.signature.args[0]

    @register_pass(mutates_CFG=False, analysis_only=False)
    class Instrument(FunctionPass):
        _name = "ascendsim_instrument"

        def __init__(self) -> None:
            FunctionPass.__init__(self)

        def run_pass(self, state: Any) -> bool:
            blocks, given = state.func_ir.blocks, [types.unliteral(it) for it in state.args]
            for block in blocks.values():
                _call_operators(block)
            state.func_ir._definitions = build_definitions(blocks)
            if core_type not in given:
                return True
            entry, start = blocks[min(blocks)], len(given)
            variables = [assignment.target for assignment in entry.body[:start]]
            core = variables[given.index(core_type)]
            _count_steps(blocks, core, spend, loop_site)
            pins = state.func_id.func.__globals__.get(PINS, ())
            for position, own in pins_by_argument(pins).items():
                variable = variables[position]
                entry.body[start:start] = call_statements(_pinner(own), [variable, core], variable, entry)
            for variable, numba_type in zip(variables, given, strict=True):
                if PINS in state.func_id.func.__globals__ and _array_paths(numba_type):
                    entry.body[start:start] = call_statements(_borrow, [variable], variable, entry)
            state.typingctx.refresh()  # for the new intrinsics
            return True

    class Compiler(compiler.CompilerBase):
        def define_pipelines(self) -> list[Any]:
            passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
            passes.passes.insert([it for it, _ in passes.passes].index(IRProcessing), (Instrument, Instrument._name))
            passes.finalize()
            return [passes]

    return Compiler
