"""From a translated function to machine code in this process, or to IR that its callers take in."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import binding, ir
from numba.core import callconv, codegen
from numba.core.registry import cpu_target

from .operands import Computed, Emitter, Operand
from .translator import LoopHook, Translation
from .variables import LoopTypes, Widened

_SPEED = 3  # as in -O3

Body = Callable[[Translation, Sequence[Operand]], Operand]  # of a function's arguments


class Library(codegen.JITCodeLibrary):
    """numba optimises a module three times, for the sake of reference counts. The machine has none."""

    def __init__(self, name: str) -> None:
        super().__init__(cpu_target.target_context.codegen(), name)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self.codegen._data_layout

    def _optimize_final_module(self) -> None:
        options = binding.create_pipeline_tuning_options(speed_level=_SPEED)
        options.loop_vectorization, options.slp_vectorization = True, False
        passes = binding.create_pass_builder(self.codegen._tm, options)
        passes.getModulePassManager().run(self._final_module, passes)


class InlineLibrary(Library):
    """It never becomes machine code by itself."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


@functools.cache
def context_for(error_model: str, checks_bounds: bool) -> Any:
    """With numba's "numpy" error model a division by zero gives a number, and with its "python" one it raises."""
    context = cpu_target.target_context
    model = callconv.create_error_model(error_model, context)
    return context.subtarget(enable_nrt=True, enable_boundscheck=checks_bounds, error_model=model)


def declare(context: Any, module: Any, name: str, signature: Any) -> Any:
    prototype = context.call_conv.get_function_type(signature.return_type, signature.args)
    return module.globals.get(name) or ir.Function(module, prototype, name)


def define(
    library: Library, context: Any, name: str, signature: Any, body: Body, on_loop: LoopHook | None = None
) -> None:
    """Add a function, with numba's calling convention."""
    context.refresh()
    loop_types: LoopTypes = {}
    with context.push_code_library(library):
        while True:
            function = declare(context, library.create_ir_module(name), name, signature)
            try:
                _fill(function, context, signature, body, loop_types, on_loop)
                break
            except Widened:
                continue
    if isinstance(library, InlineLibrary):
        function.attributes.add("alwaysinline")
    library.add_ir_module(function.module)


def _fill(
    function: Any, context: Any, signature: Any, body: Body, loop_types: LoopTypes, on_loop: LoopHook | None
) -> None:
    convention, returned = context.call_conv, signature.return_type
    convention.decorate_function(function, list(map(str, range(len(signature.args)))), signature.args)
    builder = ir.IRBuilder(function.append_basic_block())
    values = convention.decode_arguments(builder, signature.args, function)
    start = function.append_basic_block()  # the first block is left to the stack's slots
    builder.branch(start)
    builder.position_at_end(start)
    translation = Translation(Emitter(context, builder), loop_types, on_loop)
    result = translation.emitter.value_of(body(translation, list(map(Computed, signature.args, values))), returned)
    translation.free_lists()
    convention.return_value(builder, context.get_return_value(builder, returned, result))
