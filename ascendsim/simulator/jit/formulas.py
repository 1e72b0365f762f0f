"""Formulas: small functions of integers that plain Python calls as they are, and compiled code has inlined for free.

To compile a call, the function runs on stand-ins for its arguments, whose operators emit the instructions. So it has
no branches and no loops. `&` and `|` join conditions, and `//` and `%` are for numbers that are not negative.
"""

import functools
import inspect
from collections.abc import Callable, Iterable
from typing import Any, cast, get_args, get_origin

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing import templates
from numba.extending import lower_builtin, typeof_impl

from .memory import WORD

_ARITHMETIC = {"add": "add", "sub": "sub", "mul": "mul", "floordiv": "udiv", "mod": "urem"}
_BITWISE = {"and": "and_", "or": "or_", "xor": "xor", "lshift": "shl", "rshift": "ashr"}
_COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}


class _Word:
    """An integer of the code that is being compiled."""

    def __init__(self, builder: Any, value: Any) -> None:
        self.builder, self.value = builder, builder.zext(value, WORD)

    def __bool__(self) -> bool:
        raise TypeError("a formula cannot branch on its arguments")


def _emitted(number: Any) -> Any:
    return number.value if isinstance(number, _Word) else WORD(int(number))


def _operator(instruction: str, *leading: str, is_reflected: bool = False) -> Callable[[_Word, Any], _Word]:
    def apply(word: _Word, other: Any) -> _Word:
        operands = (_emitted(other), word.value) if is_reflected else (word.value, _emitted(other))
        return _Word(word.builder, getattr(word.builder, instruction)(*leading, *operands))

    return apply


for _name, _instruction in (_ARITHMETIC | _BITWISE).items():
    setattr(_Word, f"__{_name}__", _operator(_instruction))
    setattr(_Word, f"__r{_name}__", _operator(_instruction, is_reflected=True))
for _name, _symbol in _COMPARISONS.items():
    setattr(_Word, f"__{_name}__", _operator("icmp_signed", _symbol))


def _type_of(annotation: Any) -> Any:
    if get_origin(annotation) is tuple:
        return types.UniTuple(types.int64, len(get_args(annotation)))
    return types.boolean if annotation is bool else types.int64


class Formula:
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    @functools.cached_property
    def numba_type(self) -> Any:
        declared = inspect.signature(self._function)
        parameters = [_type_of(parameter.annotation) for parameter in declared.parameters.values()]
        signature = _type_of(declared.return_annotation)(*parameters).replace(pysig=declared)

        class Template(templates.AbstractTemplate):
            key = self

            def generic(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
                declared.bind(*arguments, **keywords)
                return signature

        lower_builtin(self, *parameters)(self._lower)
        return types.Function(Template)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self._function(*arguments, **keywords)

    def _lower(self, context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def stand_in(value: Any) -> Any:
            if isinstance(value.type, ir.ArrayType):
                return tuple(map(stand_in, cgutils.unpack_tuple(builder, value)))
            return _Word(builder, value)

        result = self._function(*map(stand_in, arguments))
        if isinstance(result, tuple):
            return cgutils.pack_array(builder, list(map(_emitted, result)))
        is_condition = signature.return_type == types.boolean
        return builder.icmp_signed("!=", _emitted(result), WORD(0)) if is_condition else _emitted(result)


@typeof_impl.register(Formula)
def _typeof(formula: Formula, context: Any) -> Any:
    return formula.numba_type


def formula(function: Callable[..., Any]) -> Any:
    return Formula(function)


def column(values: Iterable[int]) -> Any:
    """A column of a table, as a formula of the row's number. Its result is a bool if its values are."""
    cells = tuple(values)
    width = max(1, *(int(cell).bit_length() for cell in cells))

    def look_up(row: int) -> int:
        word = cast(Any, row)
        if not isinstance(word, _Word):
            return cells[row]
        if width * len(cells) < WORD.width:  # a shift, unlike a load, can be hoisted out of any loop
            packed = sum(int(cell) << width * at for at, cell in enumerate(cells))
            return packed >> (width * row & WORD.width - 1) & (1 << width) - 1
        constant = ir.ArrayType(WORD, len(cells))(list(map(int, cells)))
        module = word.builder.module
        table = cgutils.global_constant(module, module.get_unique_name("column"), constant)
        return cast(int, _Word(word.builder, word.builder.load(word.builder.gep(table, [WORD(0), word.value]))))

    assert min(cells) >= 0
    look_up.__annotations__["return"] = type(cells[0])
    return Formula(look_up)


class Packing:
    """Named fields in one word, lowest first, each given with the number of values that it takes."""

    def __init__(self, **counts: int) -> None:
        self._widths = {name: (count - 1).bit_length() for name, count in counts.items()}
        self._shifts = {name: sum(list(self._widths.values())[:at]) for at, name in enumerate(counts)}
        self.words = 1 << sum(self._widths.values())  # how many different ones there can be

    def pack(self, **fields: int) -> int:
        """For use in a formula."""
        assert fields.keys() == self._shifts.keys()
        return sum(value << self._shifts[name] for name, value in fields.items())

    def field(self, name: str) -> Any:
        def read(word: int) -> int:
            return word >> self._shifts[name] & (1 << self._widths[name]) - 1

        return Formula(read)
