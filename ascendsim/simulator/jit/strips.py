"""A method whose result is a loop over strips of evenly spaced items. Only a strip's end leaves the loop's code."""

from dataclasses import dataclass
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl
from numba.extending import lower_builtin, models, register_model

from .memory import WORD, call, word_pointer
from .methods import Method
from .routine import Routine


@dataclass(eq=False, kw_only=True)
class StripLoop(Method):
    """Its routine returns the step between items.

    next_strip(owner, item, step) gives the next strip's first item, or -1 after the last, and its end. The loop keeps
    its current item in the owner, and starts from the number of items that it finds there.
    """

    next_strip: Routine
    item_offset: int
    items_offset: int

    def result_type(self, receiver: Any, arguments: list[Any]) -> Any:
        return StripsType(self)

    def lower(self, context: Any, builder: Any, signature: Any, arguments: Any, loc: Any = None) -> Any:
        strips = context.make_helper(builder, StripsType(self))
        strips.owner, strips.step = arguments[0], super().lower(context, builder, signature, arguments, loc)
        end = builder.load(word_pointer(builder, strips.owner, self.items_offset))
        strips.item, strips.end = (cgutils.alloca_once_value(builder, end) for _ in range(2))
        return strips._getvalue()


_LOOPS: dict[str, StripLoop] = {}  # by name, since numba pickles types


class StripsType(types.SimpleIteratorType):
    def __init__(self, loop: StripLoop) -> None:
        super().__init__(f"ascendsim.Strips[{loop.routine.function.__name__}]", types.int64)
        _LOOPS[self.name] = loop


@register_model(StripsType)
class _StripsModel(models.StructModel):
    def __init__(self, manager: Any, strips_type: StripsType) -> None:
        words = [(name, types.int64) for name in ("owner", "step")]
        variables = [(name, types.EphemeralPointer(types.int64)) for name in ("item", "end")]
        super().__init__(manager, strips_type, words + variables)


@lower_builtin("iternext", StripsType)
@iternext_impl(RefType.UNTRACKED)
def _next_item(context: Any, builder: Any, signature: Any, arguments: Any, result: Any) -> None:
    (strips_type,) = signature.args
    strips, loop = context.make_helper(builder, strips_type, arguments[0]), _LOOPS[strips_type.name]
    builder.store(builder.add(builder.load(strips.item), strips.step), strips.item)
    item, valid = builder.load(strips.item), cgutils.alloca_once_value(builder, cgutils.true_bit)
    with cgutils.if_unlikely(builder, builder.icmp_signed(">=", item, builder.load(strips.end))):
        strip = loop.next_strip.emit_call(context, builder, [strips.owner, item, strips.step])
        first, end = cgutils.unpack_tuple(builder, strip)
        builder.store(first, strips.item)
        builder.store(end, strips.end)
        builder.store(builder.icmp_signed(">=", first, WORD(0)), valid)
    item = builder.load(strips.item)
    with builder.if_then(builder.load(valid)):
        call(builder, "llvm.assume", ir.VoidType(), builder.icmp_signed(">=", item, WORD(0)))
        builder.store(item, word_pointer(builder, strips.owner, loop.item_offset))
    result.set_valid(builder.load(valid))
    result.yield_(item)
