"""Calls through a table of addresses whose slots start empty.

A caller that finds its slot empty calls one shared thunk instead, which has Python fill the slot and then jumps there.
"""

import ctypes
import functools
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import binding, ir
from numba.core import cgutils
from numba.core.registry import cpu_target

from .cache import cached_library, symbol_for
from .libraries import Library
from .memory import WORD, emit_python_call

_THUNK, _FILLER = "ascendsim.thunk", "ascendsim.filler"
_WORD_BYTES = WORD.width // 8
_TABLES: dict[range, Callable[[int], object]] = {}  # by the addresses of their slots


def _fill(slot: int) -> None:
    __tracebackhide__ = True
    slots = next(it for it in list(_TABLES) if slot in it)
    _TABLES[slots](slots.index(slot))


def register_table(symbol: str, table: Any, fill: Callable[[int], object]) -> None:
    """`fill` is given the position of a slot that is wanted."""
    start = ctypes.addressof(table)
    _TABLES[range(start, start + ctypes.sizeof(table), _WORD_BYTES)] = fill
    binding.add_symbol(symbol, start)


def _define_thunk(library: Library) -> None:
    """It takes any arguments, and passes them all on. The slot's address comes in the place for the result."""
    context, module = cpu_target.target_context, library.create_ir_module(library.name)
    prototype = ir.FunctionType(cgutils.int32_t, [WORD.as_pointer(), cgutils.voidptr_t], var_arg=True)
    thunk = ir.Function(module, prototype, library.name)
    set.add(thunk.attributes, '"thunk"')
    builder = ir.IRBuilder(thunk.append_basic_block())
    slot, filler = builder.load(thunk.args[0]), cgutils.add_global_variable(module, WORD, _FILLER)
    emit_python_call(context, builder, builder.ptrtoint(filler, WORD), slot)
    target = builder.load(builder.inttoptr(slot, prototype.as_pointer().as_pointer()))
    builder.ret(builder.call(target, thunk.args, tail="musttail"))
    # llvmlite cannot spell the `...` that passes the rest on.
    given = f"{thunk.args[1].get_reference()})"
    before, _, after = str(module).rpartition(given)
    library.add_llvm_module(binding.parse_assembly(f"{before}{given[:-1]}, ...){after}"))


@functools.cache
def provide_thunk() -> None:
    """Before any code that makes such a call is loaded."""
    binding.add_symbol(_FILLER, id(_fill))
    symbol = symbol_for(_define_thunk, "", ())
    binding.add_symbol(_THUNK, cached_library(symbol, _define_thunk).get_pointer_to_function(symbol))


def emit_table_call(builder: Any, symbol: str, position: Any, prototype: Any, arguments: Sequence[Any]) -> Any:
    """The first argument points to the place for the result."""
    table, thunk = (
        builder.module.globals.get(it) or ir.GlobalVariable(builder.module, WORD, it) for it in (symbol, _THUNK)
    )
    slot = builder.gep(table, [position])
    builder.store(builder.ptrtoint(slot, WORD), builder.bitcast(arguments[0], WORD.as_pointer()))
    known = builder.load(slot)
    target = builder.select(cgutils.is_null(builder, known), builder.ptrtoint(thunk, WORD), known)
    return builder.call(builder.inttoptr(target, prototype.as_pointer()), arguments)
