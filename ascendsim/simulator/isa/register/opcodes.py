"""Register-level arithmetic, chosen by an opcode, for kernels that a compiler generates.

An opcode holds an operation and its two dtypes, so these instructions take their tensors and Values as plain bits.
"""

import math

import numpy as np
from numpy.typing import DTypeLike

from ...access.scalars import computed_scalar
from ...checks.bounds import require_aligned
from ...checks.legality import require, rule
from ...jit.elements import as_unsigned, is_float, is_integer, load_bits
from ...jit.memory import below, set_word, wrapping_multiply
from ...jit.routine import inlined, routine
from ...state.cores import State
from ...state.handles import Tensor, Value, make_value, retyped, skipped
from ...state.loops import ACCUMULATING, LOOPS, TENSORS, loop_of, source_of, target_of
from ...target.dtypes import code_of
from ...target.pipes import V
from ..loops import ADD, LaneFunction, compute, operation, run_loop, typed_operation
from ..operands import copy_lanes, read_operand, write_operand
from ..parameters import Params, field_count, fields_of
from ..registry import instruction
from ..vector.arithmetic import ABSOLUTE, SECOND, SUBTRACT
from ..vector.casts import CAST_FLOOR, CAST_NONE, CAST_TRUNC, CONVERT
from ..vector.compares import COMPARE, COMPARISONS
from ..vector.lanes import IN_REGISTERS, run_lanes

_MARK = 0x0C0DE * LOOPS  # added to a loop's number, so that a stray integer is refused
_EXTENTS = 3

NOT_AN_OPCODE = rule("was given {code}, which did not come from `opcode`")
NOT_A_FOLD = rule("takes an opcode of one dtype, and the extents (outer, length, inner), each from 1 to the UB's size")


@routine
def _bessel_k0(x: float) -> float:
    """The integral of exp(-x cosh t) over t > 0, by the trapezoid rule, in steps that shrink with its peak."""
    if not 0 < x < 128:
        return math.inf if x == 0 else 0.0 if x > 0 else math.nan
    step, term, count = 0.2 / math.sqrt(1 + x / 8), math.exp(-x), 0
    total = term / 2
    while term > total * 1e-18:
        count += 1
        term = math.exp(-x * math.cosh(count * step))
        total += term
    return total * step


def _by_kind(name: str, of_integers: LaneFunction, of_floats: LaneFunction) -> int:
    return typed_operation(lambda target, source: of_integers if is_integer(source) else of_floats, name)


_FUNCTIONS: dict[str, LaneFunction] = {
    "negate": lambda a, b, old: -a,
    "remainder": lambda a, b, old: a % b,
    "and": lambda a, b, old: a & b,
    "maximum": lambda a, b, old: b if b >= a or b != b else a,
    "minimum": lambda a, b, old: b if b <= a or b != b else a,
    "copysign": lambda a, b, old: np.copysign(a, b),
    "exp": lambda a, b, old: np.exp(np.float64(a)),
    "exp2": lambda a, b, old: np.exp2(np.float64(a)),
    "log2": lambda a, b, old: np.log2(np.float64(a)),
    "bessel_k0": lambda a, b, old: _bessel_k0(a),
    "select": lambda a, b, old: a if b else old,
}
_OPERATIONS = {
    **{name: operation(function, name) for name, function in _FUNCTIONS.items()},
    **{name: COMPARE + mode for mode, name in enumerate(COMPARISONS)},
    "abs": ABSOLUTE,
    "add": ADD,
    "subtract": SUBTRACT,
    "multiply": _by_kind("multiply", lambda a, b, old: wrapping_multiply(a, b), lambda a, b, old: a * b),
    "divide": _by_kind("divide", lambda a, b, old: a // b, lambda a, b, old: a / b),
    "floor_to_int": CONVERT + CAST_FLOOR,
}


def opcode(name: str, target: DTypeLike, source: DTypeLike) -> int:
    """The operation `name`, from lanes of dtype `source` to lanes of `target`. A comparison gives bytes of 0 or 1.

    "select" takes the first source where the second is not 0, and elsewhere keeps the destination.
    "cast" wraps an integer, truncates and saturates a float that becomes an integer, and otherwise rounds to even.
    """
    to, of = code_of(target), code_of(source)
    casting = CONVERT + CAST_NONE if is_float(to) else CONVERT + CAST_TRUNC if is_float(of) else SECOND
    chosen = casting if name == "cast" else _OPERATIONS[name]
    return int(_MARK + loop_of(chosen, to, of, ACCUMULATING if name == "select" else TENSORS))


@inlined
def _loop(core: State, code: int) -> int:
    require(core, code & -LOOPS == _MARK, NOT_AN_OPCODE(code))
    return code - _MARK


@instruction(pipe=V)
def vector_op(core: State, code: int, dst: Tensor, src0: Tensor, src1: Tensor, count: int) -> None:
    """dst = the opcode's operation of src0 and src1. An operation of one argument is given it twice."""
    require_aligned(dst)
    require_aligned(src0)
    require_aligned(src1)
    loop = _loop(core, code)
    source = source_of(loop)
    run_lanes(loop, retyped(dst, target_of(loop)), retyped(src0, source), retyped(src1, source), count, IN_REGISTERS)


@instruction()
def scalar_op(core: State, code: int, old: Value, first: Value, second: Value) -> Value:
    """One lane of vector_op, with `old` as the destination. The result is an unsigned Value of the target's width."""
    loop, lane = _loop(core, code), core.scratch
    set_word(lane, 0, old.bits)
    set_word(lane, 1, first.bits)
    set_word(lane, 2, second.bits)
    run_loop(loop, lane, lane + 8, lane + 16, 1)
    width = as_unsigned(target_of(loop))
    bits, is_plain = load_bits(lane, width), first.origin | second.origin | old.origin == 0
    return make_value((core, bits, width, 0 if is_plain else computed_scalar(core, loop, old, first, second, bits)))


@instruction(pipe=V)
def fold_op(core: State, code: int, dst: Tensor, src: Tensor, extents: Params, resume: int = False) -> None:
    """Reduce src, of `extents` (outer, length, inner), over its middle axis, one term after another.

    It starts from the first term or, with `resume`, from what dst holds. dst may be src.
    """
    loop, (outer, length, inner) = _loop(core, code), fields_of(extents)[:_EXTENTS]
    legal = field_count(extents) == _EXTENTS and target_of(loop) == source_of(loop) and below(outer - 1, core.capacity)
    require(core, legal and below(length - 1, core.capacity // outer) and below(inner - 1, core.capacity), NOT_A_FOLD())
    dst, src, results = retyped(dst, target_of(loop)), retyped(src, target_of(loop)), outer * inner
    if read_operand(src, results * length) < results * length or write_operand(dst, results) < results:
        return
    for row in range(outer):
        totals, terms = skipped(dst, row * inner), skipped(src, row * length * inner)
        if not resume:
            copy_lanes(totals, terms, inner)
        for term in range(0 if resume else 1, length):
            compute(loop, totals, totals, skipped(terms, term * inner), inner)
