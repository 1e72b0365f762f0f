"""Bitwise logic and shifts."""

from ....chips import ASCEND_950
from ...access.bit_masks import BOTH_BITS, EITHER_BIT, OWN_BIT
from ...checks.legality import require, require_code, require_dtype, rule
from ...checks.problems import complain
from ...jit.elements import as_unsigned, decode, encode, is_signed, size_of, to_int
from ...jit.memory import below, shift_down
from ...jit.routine import inlined
from ...state.cores import State
from ...state.handles import Tensor, Value, retyped
from ...target.dtypes import FLOATS, FORMATS, INT16, INTEGERS, LONGS, MIDDLE_INTEGERS, UINT16, code_set
from ...target.pipes import V
from ..loops import LaneFunction, operation, typed_operation
from ..parameters import NO_PARAMS, Params, no_fields, plain
from ..registry import declare, instruction
from ..rules import Dtypes
from ..scalar.values import load_operand
from .arithmetic import binary, declare_with_scalar, unary
from .repeats import BINARY_RANGES, COUNT_FORM, UNARY_RANGES

_SHORTS = code_set(INT16, UINT16)
_SHIFTED = Dtypes(MIDDLE_INTEGERS, INTEGERS)

BAD_SHIFT = rule("shifts by 0 to {most} bits, not {bits}")
NO_ROUNDING = rule("rounds only on the 910B")
NOT_DISTANCES = rule("takes its distances as signed integers as wide as the elements")


def _shift_left(target: int, source: int) -> LaneFunction:
    bits = FORMATS[target].bits
    sign = -1 << (bits - 1) if is_signed(target) else 0
    return lambda a, b, old: ((a << b if b < bits else 0) & ~sign | a & sign) if below(b, bits + 1) else 0


def _shift_wraps(target: int, source: int) -> LaneFunction:
    shift = _shift_left(target, source)
    if is_signed(target):
        return lambda a, b, old: decode(target, encode(target, shift(a, b, old))) >> (b & 63) != a
    return lambda a, b, old: shift_down(encode(target, shift(a, b, old)), b & 63) != a


def _shift_right(target: int, source: int) -> LaneFunction:
    if is_signed(target):
        return lambda a, b, old: a >> (b if below(b, 64) else 63)
    return lambda a, b, old: shift_down(a, b) if below(b, 64) else 0


_AND = operation(lambda a, b, old: a & b, "and", logic=BOTH_BITS)
_OR = operation(lambda a, b, old: a | b, "or", logic=EITHER_BIT)
_NOT = operation(lambda a, b, old: ~a, "not", logic=OWN_BIT)
SHIFT_LEFT = typed_operation(_shift_left, "shift_left", loses=_shift_wraps)
SHIFT_RIGHT = typed_operation(_shift_right, "shift_right")
_SHIFT_AND_ROUND = operation(lambda a, b, old: (a >> b) + (a >> b - 1 & 1) if 0 < b < 64 else a)


def _declare_logic(name: str, ascend_c: str, formula: str, code: int) -> None:
    def run(
        core: State,
        dst: Tensor,
        src0: Tensor,
        src1: Tensor,
        count: Params,
        repeats: int = COUNT_FORM,
        strides: Params = NO_PARAMS,
    ) -> None:
        require_code(src0, dst.code)
        require_code(src1, dst.code)
        if repeats != COUNT_FORM:
            require_dtype(core, dst.code, _SHORTS, INTEGERS)
        if core.architecture != ASCEND_950 and core.has_pipes and size_of(dst.code) == 4:
            dst, src0, src1 = retyped(dst, UINT16), retyped(src0, UINT16), retyped(src1, UINT16)
        binary(code, dst, src0, src1, count, repeats, strides)

    summary = f"{formula}. The 910B takes 4-byte integers only with a count, and then counts in 2-byte halves."
    declare(run, name, summary, ascend_c=ascend_c, pipe=V, dtypes=_SHIFTED, ranges=BINARY_RANGES)


_declare_logic("bitwise_and", "And", "dst = src0 & src1", _AND)
_declare_logic("bitwise_or", "Or", "dst = src0 | src1", _OR)
declare_with_scalar("ands", "Ands", "dst = src & scalar", _AND, 0, _SHORTS | LONGS)
declare_with_scalar("ors", "Ors", "dst = src | scalar", _OR, 0, _SHORTS | LONGS)


@instruction(ascend_c="Not", pipe=V, dtypes=Dtypes(_SHORTS, INTEGERS | FLOATS), ranges=UNARY_RANGES)
def bitwise_not(
    core: State, dst: Tensor, src: Tensor, count: Params, repeats: int = COUNT_FORM, strides: Params = NO_PARAMS
) -> None:
    """dst = ~src"""
    require_code(src, dst.code)
    unary(_NOT, retyped(dst, as_unsigned(dst.code)), retyped(src, as_unsigned(dst.code)), count, repeats, strides)


@inlined
def _load_distance(core: State, scalar: Value, code: int) -> None:
    """The 950 shifts every bit out at a distance that the 910B does not take."""
    load_operand(core, scalar, code)
    bits, most = to_int(core.operand.bits, code), 8 * size_of(code)
    if core.has_pipes and (bits < 0 or (bits > most and core.architecture != ASCEND_950)):
        complain(core, BAD_SHIFT(most=most, bits=bits))


@instruction(ascend_c="ShiftLeft", pipe=V, dtypes=_SHIFTED, ranges=UNARY_RANGES)
def shift_left(
    core: State,
    dst: Tensor,
    src: Tensor,
    scalar: Value,
    count: Params,
    repeats: int = COUNT_FORM,
    strides: Params = NO_PARAMS,
) -> None:
    """dst = src << scalar. A signed dtype keeps its sign bit."""
    _load_distance(core, scalar, dst.code)
    unary(SHIFT_LEFT, dst, src, count, repeats, strides)


@instruction(ascend_c="ShiftRight", pipe=V, dtypes=_SHIFTED, ranges=UNARY_RANGES)
def shift_right(
    core: State,
    dst: Tensor,
    src: Tensor,
    scalar: Value,
    count: Params,
    repeats: int = COUNT_FORM,
    strides: Params = NO_PARAMS,
    round_en: int = False,
) -> None:
    """dst = src >> scalar. With `round_en`, the 910B adds the last bit that a signed dtype shifts out."""
    require(core, not round_en or core.architecture != ASCEND_950, NO_ROUNDING())
    _load_distance(core, scalar, dst.code)
    unary(_SHIFT_AND_ROUND if round_en and is_signed(dst.code) else SHIFT_RIGHT, dst, src, count, repeats, strides)


def _declare_shift_by(name: str, ascend_c: str, summary: str, code: int) -> None:
    def run(core: State, dst: Tensor, src0: Tensor, src1: Tensor, count: int) -> None:
        is_signed_integer = (INTEGERS >> src1.code & 1 != 0) and is_signed(src1.code)
        require(core, is_signed_integer and size_of(src1.code) == size_of(dst.code), NOT_DISTANCES())
        binary(code, dst, src0, retyped(src1, dst.code), plain(count), COUNT_FORM, no_fields())

    declare(run, name, summary, ascend_c=ascend_c, pipe=V, dtypes=Dtypes(0, INTEGERS))


_declare_shift_by("shift_left_by", "ShiftLeft", "dst = src0 << src1, which is signed", SHIFT_LEFT)
_declare_shift_by("shift_right_by", "ShiftRight", "dst = src0 >> src1, which is signed", SHIFT_RIGHT)
