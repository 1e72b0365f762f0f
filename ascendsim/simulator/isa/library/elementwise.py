"""The maths and activation functions. Floats are computed in float64, and rounded once."""

from typing import NamedTuple

import numpy as np

from ...access.arrays import Lanes, chosen, lane_by_lane
from ...target.dtypes import (
    BFLOAT16,
    EVERY,
    FLOAT16,
    FLOAT32,
    FLOATS,
    INT16,
    INT32,
    INT64,
    INTEGERS,
    LONGS,
    UINT8,
    UINT16,
    code_set,
)
from ...target.memories import BLOCK, REPEAT
from ..parameters import OMITTED
from ..rules import Dtypes
from . import formulas
from .calls import Call, declare, library
from .formulas import Formula
from .operands import Local, Source, round_up

REALS = FLOATS | code_set(BFLOAT16)
_FLOATS = Dtypes(FLOATS, FLOATS)
_SINGLE, _HALF = code_set(FLOAT32), code_set(FLOAT16)


class Function(NamedTuple):
    """All but the first two fields and the dtypes describe the 910B. The 950 works in registers."""

    ascend_c: str
    formula: Formula
    temporaries: tuple[int, int] = (0, 0)  # of an operand's size, for dtypes of two bytes and of four
    dtypes: Dtypes = _FLOATS
    breaks_in_place: int = 0  # the dtypes for which it writes the result before it has last read an operand
    ignores_scratch: int = 0  # the dtypes for which it leaves alone the scratch space that the host asks for
    can_reuse_source: bool = False  # as one of the temporaries, for float32


_UNARY = {
    "sin": Function("Sin", np.sin, (8, 3), can_reuse_source=True),
    "cos": Function("Cos", np.cos, (8, 3), can_reuse_source=True),
    "tan": Function("Tan", np.tan, (10, 4)),
    "asin": Function("Asin", np.arcsin, (6, 2), breaks_in_place=_SINGLE),
    "acos": Function("Acos", np.arccos, (6, 2)),
    "atan": Function("Atan", np.arctan, (12, 5)),
    "sinh": Function("Sinh", np.sinh, (4, 1)),
    "cosh": Function("Cosh", np.cosh, (6, 2)),
    "tanh": Function("Tanh", np.tanh, (4, 1)),
    "asinh": Function("Asinh", np.arcsinh, (3, 3)),
    "acosh": Function("Acosh", np.arccosh, (2, 1)),
    "atanh": Function("Atanh", np.arctanh, (4, 1)),
    "erf": Function("Erf", formulas.erf, (8, 3)),
    "erfc": Function("Erfc", formulas.erfc, (16, 7)),
    "lgamma": Function("Lgamma", formulas.lgamma, (26, 8), can_reuse_source=True),
    "digamma": Function("Digamma", formulas.digamma, (16, 7), can_reuse_source=True),
    "taylor_exp": Function("Exp", np.exp, (4, 3), can_reuse_source=True),
    "log2": Function("Log2", np.log2, (1, 0)),
    "log10": Function("Log10", np.log10),
    "floor": Function("Floor", np.floor, (2, 0)),
    "ceil": Function("Ceil", np.ceil, (2, 1), ignores_scratch=_SINGLE),
    "trunc": Function("Trunc", np.trunc, (2, 1), ignores_scratch=_SINGLE),
    "round": Function("Round", np.rint, (1, 0)),
    "frac": Function("Frac", lambda x: x - np.trunc(x), (4, 0), breaks_in_place=_SINGLE),
    "sign": Function(
        "Sign",
        lambda x: 1 * (x > 0) - (x < 0),
        (3, 3),
        Dtypes(FLOATS, FLOATS | code_set(INT64)),
        breaks_in_place=FLOATS,
    ),
    "gelu": Function("Gelu", formulas.gelu, (2, 2)),
    "faster_gelu": Function("FasterGelu", formulas.faster_gelu, (1, 1)),
    "faster_gelu_v2": Function("FasterGeluV2", formulas.faster_gelu_v2, (3, 3)),
}
_SHORTS = code_set(INT16, UINT16)
_BINARY = {
    "power": Function("Power", formulas.power, (7, 4), Dtypes(FLOATS | code_set(INT32), EVERY & ~LONGS)),
    "hypot": Function("Hypot", np.hypot, dtypes=Dtypes(0, REALS)),
    "xor": Function("Xor", np.bitwise_xor, (1, 1), Dtypes(_SHORTS, INTEGERS), breaks_in_place=_SHORTS),
    "geglu": Function("GeGLU", lambda a, b: a * formulas.gelu(b), (4, 0), breaks_in_place=_SINGLE),
    "reglu": Function("ReGlu", lambda a, b: a * np.maximum(b, 0), (6, 0), Dtypes(REALS, REALS)),
}
_SUMMARIES = {
    "taylor_exp": "dst = e ** src, which the library sums as a series",
    "round": "dst = src rounded to a whole number, ties to even",
    "frac": "dst = src - trunc(src)",
    "gelu": "dst = GELU of src, in its approximation by tanh",
    "faster_gelu": "dst = src / (1 + e ** (-1.702 * src))",
    "faster_gelu_v2": "dst = GELU of src, in its approximation by a parabola",
    "geglu": "dst = src0 * gelu(src1)",
    "reglu": "dst = src0 * max(src1, 0)",
}
_FMOD = Function("Fmod", np.fmod, (8, 1), breaks_in_place=_SINGLE, ignores_scratch=_SINGLE)
_SWISH = Function("Swish", formulas.swish, breaks_in_place=FLOATS)
_SWIGLU = Function("SwiGLU", lambda a, b, beta: a * formulas.swish(b, beta), (6, 0), breaks_in_place=_SINGLE)
_AXPY = Function("Axpy", lambda old, x, factor: old + x * factor, (4, 1), ignores_scratch=_SINGLE)
_FMA = Function("Fma", lambda a, b, c: a * b + c)


def temporaries() -> dict[str, int]:
    """For the host's functions, which size the scratch space."""
    return {
        f"TEMPORARIES_{function.ascend_c}_{size}": count
        for function in (*_UNARY.values(), *_BINARY.values(), _FMOD, _SWIGLU, _AXPY)
        for size, count in zip(("HALF", "FLOAT"), function.temporaries, strict=True)
    }


def _widened(lanes: Lanes) -> Lanes:
    return lanes if lanes.values.dtype.kind in "iu" else lanes.astype(np.float64)


def _apply(call: Call, function: Function, dst: Local, *operands: Lanes, spared: int = 0) -> None:
    """`spared` is how many of its temporaries it does without."""
    dst.store(lane_by_lane(function.formula, *map(_widened, operands)))
    dtype, (_, *sources) = code_set(dst.code), call.operands
    for source in sources:
        if source.address != dst.address:
            call.keeps_apart(dst, source)
        elif not call.on_950:
            call.keeps_apart(dst, source, breaks=bool(function.breaks_in_place & dtype))
    if not call.on_950 and not function.ignores_scratch & dtype:
        count = function.temporaries[dst.size > 2] - spared
        length = round_up(dst.written_bytes, BLOCK)
        call.uses_scratch(count * min(length, REPEAT), count * length)


def _declare_unary(name: str, function: Function) -> None:
    def run(call: Call, dst: Local, src: Local, count: int, reuse_source: int = False) -> None:
        src.require_code(dst.code)
        reuses = bool(reuse_source) and function.can_reuse_source and dst.code == FLOAT32 and not call.on_950
        _apply(call, function, dst, src.load(1, count), spared=reuses)
        if reuses:
            call.reuses(src)

    declare(run, name, _SUMMARIES.get(name, f"dst = {name}(src)"), function.ascend_c, function.dtypes)


def _declare_binary(name: str, function: Function) -> None:
    def run(call: Call, dst: Local, src0: Source, src1: Source, count: int) -> None:
        dst.claim(1, count)
        _apply(call, function, dst, src0.load_like(dst, 1, count), src1.load_like(dst, 1, count))

    declare(run, name, _SUMMARIES.get(name, f"dst = {name}(src0, src1)"), function.ascend_c, function.dtypes)


def _declare_test(name: str, ascend_c: str, test: Formula, dtypes: int) -> None:
    def run(call: Call, dst: Local, src: Local, count: int) -> None:
        dst.require_dtype(code_set(UINT8) | code_set(src.code))
        dst.store(lane_by_lane(test, _widened(src.load(1, count))))

    summary = f"dst = {test.__name__}(src), as 0 or 1 in uint8 or in the dtype of src"
    declare(run, name, summary, ascend_c, Dtypes(0, dtypes, of="src"))


def _declare_logical(name: str, ascend_c: str, connective: Formula) -> None:
    def run(call: Call, dst: Local, src0: Local, src1: Source, count: int, is_one_element: int = False) -> None:
        dst.require_code(UINT8)
        first, second = src0.load(1, count), src1.load_like(src0, 1, 1 if is_one_element else count)
        dst.store(lane_by_lane(connective, _widened(first), _widened(second)))

    summary = f"dst = {name}(src0, src1), as 0 or 1 in uint8. With `is_one_element`, src1[0] serves every lane."
    declare(run, name, summary, ascend_c, Dtypes(0, EVERY, of="src0"))


for _name, _function in _UNARY.items():
    _declare_unary(_name, _function)
for _name, _function in _BINARY.items():
    _declare_binary(_name, _function)
_declare_test("is_finite", "IsFinite", np.isfinite, REALS)
_declare_test("is_inf", "IsInf", np.isinf, REALS)
_declare_test("is_nan", "IsNan", np.isnan, REALS)
_declare_test("logical_not", "LogicalNot", np.logical_not, EVERY)
_declare_logical("logical_and", "LogicalAnd", np.logical_and)
_declare_logical("logical_or", "LogicalOr", np.logical_or)
_declare_logical("logical_xor", "LogicalXor", np.logical_xor)


def _load_all(dst: Local, count: int, *sources: Local) -> list[Lanes]:
    for source in sources:
        source.require_code(dst.code)
    return [source.load(1, count) for source in sources]


@library("Fmod", _FLOATS)
def fmod(call: Call, dst: Local, src0: Local, src1: Local, count: int) -> None:
    """dst = src0 - trunc(src0 / src1) * src1. The 910B rounds each step to float32, and the 950 is exact."""
    function = _FMOD if call.on_950 else _FMOD._replace(formula=formulas.remainder_in_steps)
    _apply(call, function, dst, *_load_all(dst, count, src0, src1))


@library("Fma", Dtypes(0, FLOATS))
def fma(call: Call, dst: Local, src0: Local, src1: Local, src2: Local, count: int) -> None:
    """dst = src0 * src1 + src2"""
    _apply(call, _FMA, dst, *_load_all(dst, count, src0, src1, src2))


@library("SinCos", Dtypes(0, FLOATS))
def sin_cos(call: Call, sines: Local, cosines: Local, src: Local, count: int) -> None:
    """sines = sin(src) and cosines = cos(src)"""
    cosines.require_code(sines.code)
    (angles,) = map(_widened, _load_all(sines, count, src))
    sines.store(lane_by_lane(np.sin, angles))
    cosines.store(lane_by_lane(np.cos, angles))


@library("Swish", _FLOATS)
def swish(call: Call, dst: Local, src: Local, count: int, beta: Source) -> None:
    """dst = src / (1 + e ** (-beta * src))"""
    _apply(call, _SWISH, dst, *_load_all(dst, count, src), Lanes(beta.number(dst.dtype)))


@library("SwiGLU", _FLOATS)
def swiglu(call: Call, dst: Local, src0: Local, src1: Local, beta: Source, count: int) -> None:
    """dst = src0 * swish(src1, beta)"""
    _apply(call, _SWIGLU, dst, *_load_all(dst, count, src0, src1), Lanes(beta.number(np.float32)))


@library("Axpy", _FLOATS)
def wide_axpy(call: Call, dst: Local, src: Local, factor: Source, count: int) -> None:
    """dst += src * factor, with no rounding to float16 in between. src may be float16 where dst is float32."""
    src.require_dtype(_HALF | code_set(dst.code))
    _apply(call, _AXPY, dst, dst.load(1, count), src.load(1, count), Lanes(factor.number(src.dtype)))


@library("Clamp", Dtypes(FLOATS, EVERY))
def clamp(call: Call, dst: Local, src: Local, count: int, low: Source = OMITTED, high: Source = OMITTED) -> None:
    """dst = min(max(src, low), high). Each bound is a tensor, a number or None."""
    (result,) = _load_all(dst, count, src)
    for bound, limit in ((low, np.maximum), (high, np.minimum)):
        if bound:
            result = lane_by_lane(limit, result, bound.load_like(dst, 1, count))
    dst.store(result)


@library("Where", Dtypes(0, EVERY))
def where(call: Call, dst: Local, src0: Source, src1: Source, condition: Local, count: int) -> None:
    """dst = src0 where the byte of `condition` is not 0, and otherwise src1. Each is a tensor or a number."""
    condition.require_code(UINT8)
    dst.store(chosen(condition.load(1, count), src0.load_like(dst, 1, count), src1.load_like(dst, 1, count)))
