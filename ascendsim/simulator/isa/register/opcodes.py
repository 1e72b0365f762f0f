"""Register-level arithmetic, chosen by an opcode, for kernels that a compiler generates.

An opcode holds an operation and its two dtypes, so these instructions take their tensors and Values as plain bits.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ...access.trace import COMPUTED, COPY, NO_TAG, record_in_core, record_lanes, record_scalar, tag_of_bits
from ...checks.bounds import require_aligned
from ...checks.legality import require, rule
from ...checks.undefined import clear_taint, is_defined, settle, taint_from
from ...jit.memory import below, byte_at, move_bytes, set_byte, set_word, wrapping_multiply
from ...jit.routine import inlined, routine
from ...state.dtypes import INT64, code_of, load_bits
from ...state.handles import Tensor, Value, make_value
from ...state.records import READ, TRACING, WRITE, State, V
from ..operands import issue, operand
from ..parameters import Params
from ..registry import instruction
from ..tensors import tensor_at
from ..vector.arithmetic import ABSOLUTE, ADD, SECOND, SUBTRACT
from ..vector.casts import CAST_FLOOR, CAST_NONE, CAST_TRUNC, CONVERT
from ..vector.lanes import ACCUMULATING, TENSORS, LaneFunction, loop_of, operation, run_lanes, run_loop, typed_operation
from ..vector.masks import COMPARE, EQ, GE, GT, LE, LT, NE

_MARK = 0x0C0DE  # in every opcode, so that a stray integer is refused

NOT_AN_OPCODE = rule("was given {a}, which did not come from `opcode`")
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


def _by_kind(of_integers: LaneFunction, of_floats: LaneFunction) -> int:
    return typed_operation(lambda target, source: of_integers if source <= INT64 else of_floats)


_SELECT = operation(lambda a, b, old: a if b else old)
OPERATIONS: dict[str, Any] = {
    "negate": operation(lambda a, b, old: -a),
    "abs": ABSOLUTE,
    "add": ADD,
    "subtract": SUBTRACT,
    "multiply": _by_kind(lambda a, b, old: wrapping_multiply(a, b), lambda a, b, old: a * b),
    "divide": _by_kind(lambda a, b, old: a // b, lambda a, b, old: a / b),
    "remainder": operation(lambda a, b, old: a % b),
    "and": operation(lambda a, b, old: a & b),
    "maximum": operation(lambda a, b, old: b if b >= a or b != b else a),
    "minimum": operation(lambda a, b, old: b if b <= a or b != b else a),
    "copysign": operation(lambda a, b, old: np.copysign(a, b)),
    "exp": operation(lambda a, b, old: np.exp(np.float64(a))),
    "exp2": operation(lambda a, b, old: np.exp2(np.float64(a))),
    "log2": operation(lambda a, b, old: np.log2(np.float64(a))),
    "bessel_k0": operation(lambda a, b, old: _bessel_k0(a)),
    "floor_to_int": CONVERT + CAST_FLOOR,
    "select": _SELECT,
    **{name: COMPARE + mode for name, mode in {"lt": LT, "gt": GT, "eq": EQ, "le": LE, "ge": GE, "ne": NE}.items()},
}


def opcode(name: str, target: DTypeLike, source: DTypeLike) -> int:
    """The operation `name`, from lanes of dtype `source` to lanes of `target`. A comparison gives bytes of 0 or 1.

    "select" takes the first source where the second is not 0, and elsewhere keeps the destination.
    "cast" wraps an integer, truncates and saturates a float that becomes an integer, and otherwise rounds to even.
    """
    to, of = code_of(target), code_of(source)
    casting = CONVERT + CAST_NONE if to > INT64 else CONVERT + CAST_TRUNC if of > INT64 else SECOND
    return _MARK << 16 | (casting if name == "cast" else OPERATIONS[name]) << 8 | to << 4 | of


@inlined
def _loop(core: State, code: int) -> int:
    require(core, code >> 16 == _MARK, NOT_AN_OPCODE, code, 0)
    chosen = code >> 8 & 63
    return loop_of(chosen, code >> 4 & 15, code & 15, ACCUMULATING if chosen == _SELECT else TENSORS)


@inlined
def _typed(tensor: Tensor, code: int) -> Tensor:
    return tensor_at(tensor.core, tensor.region, tensor.address, code & 15)


@instruction
def vector_op(core: State, code: int, dst: Tensor, src0: Tensor, src1: Tensor, count: int) -> None:
    """dst = the opcode's operation of src0 and src1. An operation of one argument is given it twice."""
    issue(core, V)
    require_aligned(dst)
    require_aligned(src0)
    require_aligned(src1)
    run_lanes(_loop(core, code), _typed(dst, code >> 4), _typed(src0, code), _typed(src1, code), count)


@routine
def _origin_of_lane(core: State, loop: int, old: Value, first: Value, second: Value, bits: int) -> int:
    keeps, target, source = loop & 3 == ACCUMULATING, loop >> 6 & 15, loop >> 2 & 15
    if core.checking != TRACING:
        return max(first.origin, second.origin, old.origin if keeps else 0)
    tags = tag_of_bits(core, first, source), tag_of_bits(core, second, source)
    return record_scalar(
        core, COMPUTED, loop, bits, tags[0], tags[1], tag_of_bits(core, old, target) if keeps else NO_TAG
    )


@instruction
def scalar_op(core: State, code: int, old: Value, first: Value, second: Value) -> Value:
    """One lane of vector_op, with `old` as the destination. The result is an unsigned Value of the target's width."""
    lane, width = core.scratch, code >> 4 & 3
    set_word(lane, 0, old.bits)
    set_word(lane, 1, first.bits)
    set_word(lane, 2, second.bits)
    loop = _loop(core, code)
    run_loop(loop, lane, lane + 8, lane + 16, 1)
    bits, is_plain = load_bits(lane, width), first.origin | second.origin | old.origin == 0
    return make_value((core, bits, width, 0 if is_plain else _origin_of_lane(core, loop, old, first, second, bits)))


@routine
def _fold_taint(src: Tensor, outer: int, length: int, inner: int) -> int:
    """Flag each result that has an undefined term. Returns their origin."""
    flags = src.core.taint
    clear_taint(src.core, outer * length * inner)
    origin = taint_from(src, outer * length * inner)
    for lane in range(outer * inner):
        first, flag = lane // inner * length * inner + lane % inner, 0
        for term in range(length):
            flag |= byte_at(flags, first + term * inner)
        set_byte(flags, lane, flag)
    return origin


@instruction
def fold_op(core: State, code: int, dst: Tensor, src: Tensor, extents: Params, resume: int = False) -> None:
    """Reduce src, of `extents` (outer, length, inner), over its middle axis, one term after another.

    It starts from the first term or, with `resume`, from what dst holds. dst may be src.
    """
    issue(core, V)
    loop, outer, length, inner = _loop(core, code), extents[1], extents[2], extents[3]
    legal = extents[0] == 3 and code >> 4 & 15 == code & 15 and below(outer - 1, core.capacity)
    legal = legal and below(length - 1, core.capacity // outer) and below(inner - 1, core.capacity)
    require(core, legal, NOT_A_FOLD, 0, 0)
    dst, src, results = _typed(dst, code), _typed(src, code), outer * inner
    if operand(src, results * length, READ) < results * length or operand(dst, results, WRITE) < results:
        return
    if core.checking:
        origin = 0
        if not (is_defined(src, results * length) and (not resume or is_defined(dst, results))):
            origin = _fold_taint(src, outer, length, inner)
            origin = max(origin, taint_from(dst, results) if resume else 0)
        settle(dst, results, origin)
    width = inner << (code & 3)
    for row in range(outer):
        target, terms = dst.address + row * width, src.address + row * length * width
        if not resume:
            if core.checking == TRACING:
                record_in_core(core, COPY, 0, target, width, terms)
            move_bytes(target, terms, width)
        for term in range(0 if resume else 1, length):
            if core.checking == TRACING:
                record_lanes(core, loop, target, target, terms + term * width, inner)
            run_loop(loop, target, target, terms + term * width, inner)
