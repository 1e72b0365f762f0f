"""Arithmetic on Values, by C's rules. Addition to a Value, which inner loops use, has its own fast path in `values`."""

import operator
from typing import Any

import numpy as np

from ....findings import Kind
from ...access.scalars import computed_scalar, converted, wrapped_scalar
from ...checks.legality import require, rule
from ...checks.problems import complain, problem
from ...jit.elements import is_float, is_integer, is_signed, load_bits, size_of, to_int
from ...jit.memory import set_word
from ...jit.methods import Arithmetic, define_operator, define_reflected_operator, define_unary_operator
from ...jit.routine import inlined, routine
from ...state.handles import Value, make_value
from ...state.loops import TENSORS, loop_of
from ...target.dtypes import INT64
from ..loops import ADD, NO_LOSS, LaneFunction, find_losses, loss_of, operation, run_loop, typed_operation
from ..operations import ABSOLUTE, MULTIPLY, NEGATE, SUBTRACT, integer_quotient
from ..parameters import Line
from ..registry import Instruction, instruction
from .values import bits_as

_WORD = size_of(INT64)

NOT_A_FLOAT = rule("takes a float; convert an integer with core.value first")
DIVIDES_BY_ZERO = problem(Kind.ILLEGAL_INSTRUCTION, lambda event: f"{event.instruction} divides an integer by zero")


def _quotient(target: int, source: int) -> LaneFunction:
    """The scalar unit, unlike the 950's vector unit, keeps subnormals."""
    return integer_quotient(source) if is_integer(source) else lambda a, b, old: a / b


_DIVIDE = typed_operation(_quotient, "divide")
_ROOT = operation(lambda a, b, old: np.sqrt(a), "sqrt")


@inlined
def _rank(value: Value) -> int:
    """C's order of dtypes. A plain number belongs to no core, and yields to a Value unless only it is a float."""
    size = size_of(value.code) if value.core.address else 0
    return 32 * is_float(value.code) + 2 * size + (not is_signed(value.code))


@routine
def _apply(operation: int, first: Value, second: Value, line: Line) -> Value:
    core = first.core if first.core.address else second.core
    core.site, code, lane = line, first.code if _rank(first) >= _rank(second) else second.code, core.scratch
    left, right, loop = bits_as(core, first, code), bits_as(core, second, code), loop_of(operation, code, code, TENSORS)
    if operation == _DIVIDE and is_integer(code) and to_int(right, code) == 0 and second.origin <= 0:
        complain(core, DIVIDES_BY_ZERO())
    set_word(lane, 1, left)
    set_word(lane, 2, right)
    may_wrap = core.checking != 0 and is_integer(code) and loss_of(loop) != NO_LOSS
    has_wrapped = may_wrap and find_losses(loop, lane, lane + _WORD, lane + 2 * _WORD, 1, lane)
    run_loop(loop, lane, lane + _WORD, lane + 2 * _WORD, 1)
    bits, origin = load_bits(lane, code), 0
    if first.origin | second.origin:
        first = make_value((core, left, code, converted(core, first, code, left)))
        second = make_value((core, right, code, converted(core, second, code, right)))
        origin = computed_scalar(core, loop, first, first, second, bits)
    return make_value((core, bits, code, wrapped_scalar(core, code) if has_wrapped and not origin else origin))


def _operator(symbol: str, name: str, function: Any) -> Instruction:
    function.__name__ = function.__qualname__ = f"{function.__name__}_{name}"
    declared = Instruction(function, inline=True, counted=False)
    declared.name = symbol
    return declared


def _declare_binary(symbol: str, name: str, code: int) -> None:
    def forward(value: Value, other: Value, line: Line) -> Value:
        return _apply(code, value, other, line)

    def backward(value: Value, other: Value, line: Line) -> Value:
        return _apply(code, other, value, line)

    applied, reflected = getattr(operator, name), _operator(symbol, name, backward)
    setattr(Value, f"__r{name}__", reflected.for_python())
    define_reflected_operator(reflected.for_compiled_code(Arithmetic), applied, getattr(operator, f"i{name}"))
    if code != ADD:
        declared = _operator(symbol, name, forward)
        setattr(Value, f"__{name}__", declared.for_python())
        define_operator(declared.for_compiled_code(Arithmetic), applied, getattr(operator, f"i{name}"))


def _declare_unary(symbol: str, name: str, code: int, *applied: Any) -> None:
    def unary(value: Value, line: Line) -> Value:
        return _apply(code, value, value, line)

    declared = _operator(symbol, name, unary)
    setattr(Value, f"__{name}__", declared.for_python())
    define_unary_operator(declared.for_compiled_code(), *applied)


_declare_binary("+", "add", ADD)
_declare_binary("-", "sub", SUBTRACT)
_declare_binary("*", "mul", MULTIPLY)
_declare_binary("/", "truediv", _DIVIDE)
_declare_unary("-", "neg", NEGATE, operator.neg)
_declare_unary("abs", "abs", ABSOLUTE, abs)
Value.__array_ufunc__ = None  # type: ignore[attr-defined]  # so that a NumPy number on the left leaves the work to us


@instruction(ascend_c="sqrt", inline=True, counted=False)
def _sqrt(value: Value, line: Line) -> Value:
    """The square root, rounded to the Value's dtype."""
    value.core.site = line
    require(value.core, is_float(value.code), NOT_A_FLOAT())
    return _apply(_ROOT, value, value, line)
