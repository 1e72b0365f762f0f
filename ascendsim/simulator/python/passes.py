"""What the compiler adds to a kernel."""

import itertools
import operator
import sys
from typing import Any

from numba import types
from numba.core import compiler, ir
from numba.core.analysis import compute_cfg_from_blocks
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.imputils import impl_ret_borrowed
from numba.core.ir_utils import build_definitions
from numba.core.untyped_passes import IRProcessing
from numba.extending import intrinsic

from ..checks.budget import spend
from ..isa.parameters import constant_text
from ..isa.simt.threads import ItemsType
from ..jit.handles import Handle, HandleType
from ..jit.memory import WORD
from ..jit.records import RecordType
from ..state.handles import Tensor
from ..state.sites import site_text

PINS = "__pins__"  # a global of a kernel, and of no helper: what `pins_of` gave for its arguments
Pins = tuple[tuple[tuple[int, ...], int | None], ...]
_CODE = list(Handle.layouts["Tensor"]).index("code")


def pins_of(arguments: tuple[Any, ...], path: tuple[int, ...] = ()) -> Pins:
    """The words worth making constants, each with its path through the tuples: dtypes, flags and ones.

    None says only that an integer is not negative, which makes its range checks and divisions cheaper.
    """
    pins: Pins = ()
    for position, argument in enumerate(arguments):
        if isinstance(argument, Tensor):
            pins += (((*path, position, _CODE), argument._words[_CODE]),)
        elif isinstance(argument, tuple):
            pins += pins_of(argument, (*path, position))
        elif isinstance(argument, bool) or (isinstance(argument, int) and argument == 1):
            pins += (((*path, position), int(argument)),)
        elif isinstance(argument, int) and 0 <= argument <= sys.maxsize:
            pins += (((*path, position), None),)
    return pins


def _call(function: Any, arguments: list[Any], result: Any, block: Any, loc: Any = None) -> list[Any]:
    loc = loc or block.loc
    callee = block.scope.make_temp(loc)
    return [
        ir.Assign(ir.Global("inserted", function, loc), callee, loc),
        ir.Assign(ir.Expr.call(callee, arguments, (), loc), result, loc),
    ]


def _pinner(pins: Pins) -> Any:
    @intrinsic
    def pin(typing_context: Any, argument: Any, core: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            pinned = impl_ret_borrowed(context, builder, argument, arguments[0])
            for parameter in builder.function.args:
                parameter.add_attribute("noundef")  # or LLVM keeps both halves of `0 <= row < rows`
            for (_, *path), word in pins:
                given = builder.extract_value(pinned, path) if path else pinned
                known = builder.and_(given, WORD(sys.maxsize)) if word is None else given.type(word)
                pinned = builder.insert_value(pinned, known, path) if path else known
            return builder.insert_value(pinned, arguments[1], 0) if isinstance(argument, HandleType) else pinned

        return argument(argument, core), generate

    return pin


def _array_paths(numba_type: Any, path: tuple[int, ...] = ()) -> list[tuple[int, ...]]:
    if isinstance(numba_type, types.BaseTuple):
        return [found for at, it in enumerate(numba_type) for found in _array_paths(it, (*path, at))]
    return [path] if isinstance(numba_type, types.Array) else []


@intrinsic
def _borrow(typing_context: Any, argument: Any) -> Any:
    """Arrays without their owners. A kernel's caller holds them, and counting references would stall every loop."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        borrowed = arguments[0]
        for path in _array_paths(argument):
            borrowed = builder.insert_value(
                borrowed, builder.extract_value(borrowed, [*path, 0]).type(None), [*path, 0]
            )
        return impl_ret_borrowed(context, builder, argument, borrowed)

    return argument(argument), generate


def _stepper(loc: Any) -> Any:
    @intrinsic
    def step(typing_context: Any, core: Any, iterator: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            if not isinstance(iterator, ItemsType):  # which counts its own
                site = constant_text(context, builder, site_text("loop", loc.filename, loc.line))
                spend.emit_call(context, builder, [arguments[0], WORD(1), site])
            return context.get_dummy_value()

        return types.none(core, iterator), generate

    return step


def _count_steps(blocks: Any, core: Any) -> None:
    graph = compute_cfg_from_blocks(blocks)
    for header, loop in graph.loops().items():
        block = blocks[header]
        if len(block.body) == 1 and isinstance(block.terminator, ir.Jump):  # as a long loop's EXTENDED_ARG makes it
            block = blocks[block.terminator.target]
        jumps = [blocks[label].terminator for label, _ in graph.predecessors(header) if label in loop.body]
        first_line = min((it.loc for it in (block.terminator, *jumps)), key=lambda loc: loc.line)
        iterator = next((it.value for it in block.find_exprs("iternext")), core)
        block.body[:0] = _call(_stepper(first_line), [core, iterator], block.scope.make_temp(block.loc), block)


def _call_additions(block: Any) -> None:
    """numba tells a call its line, and not an operator."""
    statements, block.body = block.body, []
    for it in statements:
        value = it.value if isinstance(it, ir.Assign) else None
        if isinstance(value, ir.Expr) and value.op.endswith("binop") and value.fn in (operator.add, operator.iadd):
            block.body += _call(value.fn, [value.lhs, value.rhs], it.target, block, it.loc)
        else:
            block.body.append(it)


@register_pass(mutates_CFG=False, analysis_only=False)
class _Instrument(FunctionPass):
    """Count a step at the head of every loop, so that none can outrun the budget or Ctrl-C; and make pinned words
    constants, so that LLVM removes the branches on them."""

    _name = "ascendsim_instrument"

    def __init__(self) -> None:
        FunctionPass.__init__(self)

    def run_pass(self, state: Any) -> bool:
        blocks, given = state.func_ir.blocks, [types.unliteral(it) for it in state.args]
        for block in blocks.values():
            _call_additions(block)
        state.func_ir._definitions = build_definitions(blocks)
        if RecordType("State") not in given:
            return True
        entry = blocks[min(blocks)]
        variables = [assignment.target for assignment in entry.body[: len(given)]]
        core = variables[given.index(RecordType("State"))]
        _count_steps(blocks, core)
        pins = state.func_id.func.__globals__.get(PINS, ())
        for position, own in itertools.groupby(pins, key=lambda pin: pin[0][0]):
            pinning = _call(_pinner(tuple(own)), [variables[position], core], variables[position], entry)
            entry.body[len(given) : len(given)] = pinning
        for variable, numba_type in zip(variables, given, strict=True):
            if PINS in state.func_id.func.__globals__ and _array_paths(numba_type):
                entry.body[len(given) : len(given)] = _call(_borrow, [variable], variable, entry)
        state.typingctx.refresh()  # for the new intrinsics
        return True


class KernelCompiler(compiler.CompilerBase):
    def define_pipelines(self) -> list[Any]:
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.passes.insert([it for it, _ in passes.passes].index(IRProcessing), (_Instrument, "instrument"))
        passes.finalize()
        return [passes]
