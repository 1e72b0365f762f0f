"""What an expression gives while a function is translated, and numba's own typing and lowering of each operation."""

import functools
import operator
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from numba import types
from numba.core import typing
from numba.core.imputils import builtin_registry

_LEAST, _GREATEST = -(1 << 63), (1 << 63) - 1
_NUMBERS = (int, float, bool)
_PREFERENCES = {min: "<", max: ">"}


class Untranslatable(TypeError):
    """The function leaves the part of Python that the machine is written in, or its types do not agree."""


class Known(NamedTuple):
    """A Python object that is known before the code runs: a constant, a function or a module."""

    value: Any


class Computed(NamedTuple):
    type: Any  # numba's
    value: Any  # LLVM's


Operand = Known | Computed


def folded(operation: Any, operands: Sequence[Operand]) -> Known | None:
    """The result of an operator on constants, unless a word would not hold it."""
    if not all(isinstance(it, Known) and type(it.value) in _NUMBERS for it in operands):
        return None
    try:
        result = operation(*(it.value for it in operands))
    except (ArithmeticError, ValueError):
        return None
    return Known(result) if isinstance(result, float) or _LEAST <= result <= _GREATEST else None


@functools.cache
def _resolved(context: Any, callee: Any, arguments: tuple[Any, ...], keywords: tuple[Any, ...]) -> tuple[Any, Any]:
    signature = context.typing_context.resolve_function_type(callee, arguments, dict(keywords))
    if signature is None:
        raise Untranslatable(f"{callee} does not take {', '.join(map(str, arguments))}")
    context.install_registry(builtin_registry)  # an intrinsic puts its lowering there as it is typed
    return signature, context.get_function(callee, signature)


class Emitter:
    def __init__(self, context: Any, builder: Any) -> None:
        self.context, self.builder = context, builder

    def type_of(self, operand: Operand) -> Any:
        if isinstance(operand, Computed):
            return operand.type
        if type(operand.value) in (int, str):
            return types.literal(operand.value)
        return self.context.typing_context.resolve_value_type(operand.value)

    def unified(self, kinds: Sequence[Any]) -> Any:
        first, *others = dict.fromkeys(map(types.unliteral, kinds))
        common = self.context.typing_context.unify_types(first, *others) if others else first
        if common is None or isinstance(common, types.Optional):
            raise Untranslatable(f"one value would be both {first} and {others[0]}")
        return common

    def value_of(self, operand: Operand, kind: Any = None) -> Any:
        """In LLVM, and converted if a type is given."""
        own = self.type_of(operand)
        if isinstance(operand, Computed):
            value = operand.value
        elif isinstance(own, types.IntegerLiteral):
            value, own = self.context.get_value_type(own.literal_type)(operand.value), own.literal_type
        else:
            value = self.context.get_constant_generic(self.builder, own, operand.value)
        if kind is None or kind == own or isinstance(kind, types.Literal):
            return value
        return self.context.cast(self.builder, value, own, kind)

    def is_true(self, operand: Operand) -> Any:
        return self.value_of(operand, types.boolean)

    def tuple_of(self, items: Sequence[Operand]) -> Computed:
        kind = types.Tuple([types.unliteral(self.type_of(it)) for it in items])
        return Computed(kind, self.context.make_tuple(self.builder, kind, list(map(self.value_of, items))))

    def items_of(self, operand: Operand, positions: int | slice = slice(None)) -> list[Operand]:
        """Of a tuple."""
        kind = self.type_of(operand)
        if not isinstance(kind, types.BaseTuple):
            raise Untranslatable(f"{kind} is not a tuple")
        chosen = range(len(kind))[positions]
        return [
            Known(operand.value[at])
            if isinstance(operand, Known)
            else Computed(kind[at], self.builder.extract_value(operand.value, at))
            for at in ([chosen] if isinstance(chosen, int) else chosen)
        ]

    def attribute(self, owner: Operand, name: str) -> Computed:
        kind = self.type_of(owner)
        if (result := self.context.typing_context.resolve_getattr(kind, name)) is None:
            raise Untranslatable(f"{kind} has no attribute {name}")
        if isinstance(result, types.BoundFunction):
            return Computed(result, self.value_of(owner, result.this))
        read = self.context.get_getattr(kind, name)
        return Computed(result, read(self.context, self.builder, kind, self.value_of(owner), name))

    def set_attribute(self, owner: Operand, name: str, new: Operand) -> None:
        kinds = self.type_of(owner), types.unliteral(self.type_of(new))
        signature = self.context.typing_context.resolve_setattr(kinds[0], name, kinds[1])
        if signature is None:
            raise Untranslatable(f"{kinds[0]} has no field {name}")
        self.context.get_setattr(name, signature)(
            self.builder, (self.value_of(owner), self.value_of(new, signature.args[1]))
        )

    def operate(self, operation: Any, *operands: Operand, place: Any = None) -> Operand:
        """`operation` is from the module `operator`."""
        plain = [Computed(types.unliteral(self.type_of(it)), self.value_of(it)) for it in operands]
        return self.call(Known(operation), plain, {}, place)

    def call(
        self, callee: Operand, arguments: Sequence[Operand], keywords: Mapping[str, Operand], place: Any
    ) -> Operand:
        if isinstance(callee, Known) and callee.value in _PREFERENCES and self._are_words(arguments):
            return self._extreme(_PREFERENCES[callee.value], arguments)
        named = tuple((name, self.type_of(it)) for name, it in keywords.items())
        signature, lower = _resolved(self.context, self.type_of(callee), tuple(map(self.type_of, arguments)), named)
        if signature.pysig:
            arguments = typing.fold_arguments(
                signature.pysig,
                arguments,
                dict(keywords),
                lambda position, parameter, given: given,
                lambda position, parameter, default: self._default(signature.args[position], default),
                lambda position, parameter, rest: self.tuple_of(rest),
            )
        values = [self.value_of(it, kind) for it, kind in zip(arguments, signature.args, strict=True)]
        result = lower(self.builder, [callee.value, *values] if signature.recvr else values, place)
        return Known(None) if signature.return_type == types.none else Computed(signature.return_type, result)

    def _default(self, kind: Any, value: Any) -> Computed:
        return Computed(kind, self.context.get_constant_generic(self.builder, kind, value))

    def _are_words(self, operands: Sequence[Operand]) -> bool:
        return len(operands) > 1 and all(types.unliteral(self.type_of(it)) == types.int64 for it in operands)

    def _extreme(self, preference: str, operands: Sequence[Operand]) -> Computed:
        """numba would compile a function for it."""
        best, *others = map(self.value_of, operands)
        for other in others:
            best = self.builder.select(self.builder.icmp_signed(preference, other, best), other, best)
        return Computed(types.int64, best)

    def iterator(self, iterable: Operand) -> Computed:
        kind = types.unliteral(self.type_of(iterable))
        start = self.context.get_function("getiter", kind.iterator_type(kind))
        return Computed(kind.iterator_type, start(self.builder, [self.value_of(iterable)]))

    def next_item(self, iterator: Computed) -> tuple[Computed, Any]:
        """The item, and whether there was one."""
        kind = types.Pair(iterator.type.yield_type, types.boolean)
        pair = self.context.get_function("iternext", kind(iterator.type))(self.builder, [iterator.value])
        item = Computed(kind.first_type, self.context.pair_first(self.builder, pair, kind))
        return item, self.context.pair_second(self.builder, pair, kind)

    def item(self, owner: Operand, index: Operand) -> Operand:
        if isinstance(index, Known) and isinstance(self.type_of(owner), types.BaseTuple):
            items = self.items_of(owner, index.value)
            return self.tuple_of(items) if isinstance(index.value, slice) else items[0]
        if isinstance(index, Known) and isinstance(index.value, slice):
            index = self.call(Known(slice), [Known(index.value.start), Known(index.value.stop)], {}, None)
        return self.operate(operator.getitem, owner, index)
