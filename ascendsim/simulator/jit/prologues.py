"""Calls that the compiler puts before a function's own body."""

from typing import Any, NamedTuple

from numba.core import compiler, ir
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.ir_utils import build_definitions
from numba.core.untyped_passes import IRProcessing

PROLOGUE = "__prologue__"  # the global that holds a function's calls


class Argument(NamedTuple):
    """One of the function's parameters, or an attribute of it."""

    name: str
    attribute: str | None = None


class Call(NamedTuple):
    function: Any
    arguments: tuple[Any, ...]  # each an Argument or a constant


def call_statements(function: Any, arguments: list[Any], result: Any, block: Any, loc: Any = None) -> list[Any]:
    loc = loc or block.loc
    callee = block.scope.make_temp(loc)
    return [
        ir.Assign(ir.Global("inserted", function, loc), callee, loc),
        ir.Assign(ir.Expr.call(callee, arguments, (), loc), result, loc),
    ]


def compiler_with(first_pass: type[FunctionPass]) -> Any:
    """numba's pipeline, with one more pass on the function as it was translated from bytecode."""

    class Compiler(compiler.CompilerBase):
        def define_pipelines(self) -> list[Any]:
            passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
            passes.passes.insert([it for it, _ in passes.passes].index(IRProcessing), (first_pass, first_pass._name))
            passes.finalize()
            return [passes]

    return Compiler


@register_pass(mutates_CFG=False, analysis_only=False)
class _AddPrologue(FunctionPass):
    _name = "ascendsim_prologue"

    def __init__(self) -> None:
        FunctionPass.__init__(self)

    def run_pass(self, state: Any) -> bool:
        blocks, count = state.func_ir.blocks, len(state.args)
        entry, statements = blocks[min(blocks)], []
        parameters = {assignment.value.name: assignment.target for assignment in entry.body[:count]}

        def variable_of(given: Any) -> Any:
            if not isinstance(given, Argument):
                value = ir.Global("constant", given, entry.loc)
            elif given.attribute:
                value = ir.Expr.getattr(parameters[given.name], given.attribute, entry.loc)
            else:
                return parameters[given.name]
            statements.append(ir.Assign(value, entry.scope.make_temp(entry.loc), entry.loc))
            return statements[-1].target

        for function, arguments in state.func_id.func.__globals__[PROLOGUE]:
            variables = list(map(variable_of, arguments))
            statements += call_statements(function, variables, entry.scope.make_temp(entry.loc), entry)
        entry.body[count:count] = statements
        state.func_ir._definitions = build_definitions(blocks)
        return True


PrologueCompiler = compiler_with(_AddPrologue)
