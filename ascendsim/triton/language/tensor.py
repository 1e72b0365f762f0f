"""A value inside a kernel, and Triton-Ascend's rules for the types of arithmetic."""

import math
import operator
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any

import numpy as np

from ..ir import building, dtypes
from ..ir.building import constant, lanewise
from ..ir.dtypes import bfloat16, float16, float32, float64, int1, int32, int64, uint32, uint64
from ..ir.graph import Node

_FLOAT32 = np.finfo(np.float32)
COMPARISONS = ("lt", "le", "gt", "ge", "eq", "ne")


class constexpr:
    """A value that is known when the kernel compiles. A kernel sees the value itself; this serves the host's code."""

    def __init__(self, value: Any) -> None:
        self.value = unwrap(value)

    def __repr__(self) -> str:
        return f"constexpr[{self.value}]"

    def __class_getitem__(cls, item: Any) -> type:
        return cls


def unwrap(value: Any) -> Any:
    return value.value if isinstance(value, constexpr) else value


def _forward(name: str, function: Callable[..., Any], wrap: Callable[[Any], Any] = lambda it: it) -> None:
    setattr(constexpr, f"__{name}__", lambda *operands: wrap(function(*map(unwrap, operands))))


for _name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "lshift", "rshift", "and", "or", "xor"):
    _function = getattr(operator, f"__{_name}__")
    _forward(_name, _function, constexpr)
    _forward(f"r{_name}", lambda right, left, function=_function: function(left, right), constexpr)
for _name in (*COMPARISONS, "neg", "invert", "index", "getitem"):
    _forward(_name, getattr(operator, _name))
for _conversion in (bool, int, float, hash, iter):
    _forward(_conversion.__name__, _conversion)


class tensor:
    """A scalar or a block. `was_bool` marks an int8 that was loaded through a pointer to bool."""

    __slots__ = ("node", "was_bool")
    __hash__ = object.__hash__

    def __init__(self, node: Node, was_bool: bool = False) -> None:
        self.node, self.was_bool = node, was_bool

    @property
    def dtype(self) -> dtypes.dtype:
        return self.node.dtype

    @property
    def shape(self) -> tuple[int, ...]:
        return self.node.shape

    @property
    def type(self) -> dtypes.dtype:
        return dtypes.block_type(self.dtype, self.shape) if self.shape else self.dtype

    @property
    def numel(self) -> int:
        return self.node.size

    def __repr__(self) -> str:
        return f"{self.dtype}{list(self.shape) or ''}"

    def __bool__(self) -> bool:
        raise TypeError("this value is known only when the kernel runs, but a constexpr is needed here")

    def __index__(self) -> int:
        raise TypeError(
            "this number is known only when the kernel runs, but a constexpr is needed here; "
            "annotate its parameter or its assignment with tl.constexpr"
        )

    def __getitem__(self, index: Any) -> "tensor":
        shape = list(self.shape)
        for at, entry in enumerate(index if isinstance(index, tuple) else (index,)):
            if entry is None:
                shape.insert(at, 1)
            elif not isinstance(entry, slice) or any(it is not None for it in (entry.start, entry.stop, entry.step)):
                raise TypeError(f"a block takes only None and : as indices, not {entry!r}")
        return tensor(building.reshape(self.node, tuple(shape)))

    def __iter__(self) -> Any:
        raise TypeError("a block cannot be unpacked or iterated over")

    def __neg__(self) -> "tensor":
        return binary("sub", tensor(constant(0, self.dtype)), self)

    def __pos__(self) -> "tensor":
        return self

    def __invert__(self) -> "tensor":
        value = cast(self, int1) if self.was_bool else self
        return binary("xor", value, tensor(constant(-1, value.dtype)))

    def __getattr__(self, name: str) -> Any:
        if name not in METHODS:
            raise AttributeError(f"the method {name!r} of a tensor is not modelled")
        return lambda *positional, **keywords: METHODS[name](self, *positional, **keywords)


Block = Any  # a tensor, or a number that Triton would make one of
METHODS: dict[str, Callable[..., Any]] = {}


def method(function: Callable[..., Any]) -> Any:
    """Make a function of the language a method of tensors too."""
    METHODS[function.__name__] = function
    return function


def dtype_of_number(number: Any) -> dtypes.dtype:
    if isinstance(number, bool | np.bool_):
        return int1
    if isinstance(number, Integral):
        for kind in (int32, uint32, int64, uint64):
            if kind.get_int_min_value() <= int(number) <= kind.get_int_max_value():
                return kind
        raise ValueError(f"the integer {number} does not fit in 64 bits")
    if not isinstance(number, Real):
        raise TypeError(f"a number or a tensor is needed here, not {number!r}")
    size = math.fabs(number)
    return float64 if 0 < size < float(_FLOAT32.tiny) or float(_FLOAT32.max) < size < math.inf else float32


def to_tensor(x: Any) -> Block:
    x = unwrap(x)
    return x if isinstance(x, tensor) else tensor(constant(x, dtype_of_number(x)))


@method
def cast(
    input: Block,
    dtype: dtypes.dtype,
    fp_downcast_rounding: str | None = None,
    bitcast: bool = False,
    overflow_mode: str | None = None,
) -> Block:
    input = to_tensor(input)
    if not isinstance(dtype, dtypes.dtype):
        raise TypeError(f"a cast needs one of Triton's dtypes, not {dtype!r}")
    source, dtype = input.dtype, dtype.scalar
    if fp_downcast_rounding not in (None, "rtne", "rtz") or overflow_mode not in (None, "trunc", "saturate"):
        raise ValueError("fp_downcast_rounding must be 'rtne' or 'rtz', and overflow_mode 'trunc' or 'saturate'")
    if source == dtype:
        return input
    if bitcast and source.primitive_bitwidth != dtype.primitive_bitwidth:
        raise TypeError(f"{source} cannot be bitcast to {dtype}, which has another width")
    if (source.is_ptr() or dtype.is_ptr()) and (source.is_floating() or dtype.is_floating()):
        raise TypeError(f"{source} cannot be cast to {dtype}")
    if bitcast and (source.is_floating() or dtype.is_floating()):
        return tensor(lanewise("bitcast", dtype, input.node))
    mode = "rtz" if fp_downcast_rounding == "rtz" else "saturate" if overflow_mode == "saturate" else None
    return tensor(lanewise("cast", dtype, input.node, detail=mode))


METHODS["to"] = cast


def promote_integers(first: dtypes.dtype, second: dtypes.dtype) -> dtypes.dtype:
    """The common type of two integers: the wider one or, at equal widths, the unsigned one."""
    return max(first, second, key=lambda it: (it.primitive_bitwidth, it.is_int_unsigned()))


def _promote(first: dtypes.dtype, second: dtypes.dtype, divides: bool) -> dtypes.dtype:
    pair = first, second
    if float64 in pair or float32 in pair:
        return float64 if float64 in pair else float32
    if float16 in pair or bfloat16 in pair:
        return float32 if divides else float16 if float16 in pair else bfloat16 if first == second else float32
    if first.is_fp8() and second.is_fp8():
        return first if first == second else float16
    if not (first.is_int() and second.is_int()):
        raise TypeError(f"{first} and {second} have no common type")
    if divides and first.is_int_signed() != second.is_int_signed():
        raise TypeError(f"/, // and % cannot take {first} with {second}, since only one is signed; cast the other")
    return promote_integers(first, second)


def unify(first: Block, second: Block, op: str = "") -> tuple[Node, Node]:
    """Both operands in the type that they compute in. A Python number yields to a tensor of its kind or above."""
    pair, divides = (unwrap(first), unwrap(second)), op in ("div", "floordiv", "mod")
    kinds = [it.dtype if isinstance(it, tensor) else dtype_of_number(it) for it in pair]
    strong = [it.dtype for it in pair if isinstance(it, tensor)]
    if kinds[0].is_ptr() or kinds[1].is_ptr():
        common = kinds[0] if kinds[0].is_ptr() else kinds[1]
    elif len(strong) == 1 and strong[0].kind().value == max(it.kind().value for it in kinds):
        common = float32 if divides and strong[0] in (float16, bfloat16) else strong[0]
    else:
        common = _promote(kinds[0], kinds[1], divides)
    for number in (it for it in pair if not isinstance(it, tensor) and common.is_int()):
        is_bit_pattern = op in ("and", "or", "xor") and number >> common.primitive_bitwidth == 0  # as in version 3.2
        if not (common.get_int_min_value() <= number <= common.get_int_max_value() or is_bit_pattern):
            raise ValueError(f"the number {number} is out of range for {common}, the type of the other operand")
    left, right = (cast(it, common).node if isinstance(it, tensor) else constant(it, common) for it in pair)
    return left, right


def binary(op: str, first: Block, second: Block) -> Block:
    left, right = unify(first, second, op)
    if op == "div" and left.dtype.is_int():
        left, right = building.convert(left, float32), building.convert(right, float32)
    if op in COMPARISONS:
        return tensor(lanewise(op, int1, left, right))
    if left.dtype.is_ptr() or (left.dtype.is_floating() and op in ("floordiv", "and", "or", "xor", "shl", "shr")):
        raise TypeError(f"{op} cannot take operands of type {left.dtype}")
    # The left operand's own type, not the common one, says whether its sign is shifted in.
    keeps_sign = to_tensor(first).dtype.is_int_signed() if op == "shr" else None
    return tensor(lanewise(op, left.dtype, left, right, detail=keeps_sign))


def _is_pointer(value: Any) -> bool:
    return isinstance(value, tensor) and value.dtype.is_ptr()


def add(x: Block, y: Block, sanitize_overflow: bool = True) -> Block:
    if not (_is_pointer(x) or _is_pointer(y)):
        return binary("add", x, y)
    pointer, offset = (x, to_tensor(y)) if _is_pointer(x) else (y, to_tensor(x))
    if not offset.dtype.is_int():
        raise TypeError(f"only an integer can be added to a pointer, not {offset.dtype}")
    size = constant(pointer.dtype.element_ty.itemsize, int64)
    distance = lanewise("mul", int64, building.convert(offset.node, int64), size)
    return tensor(lanewise("add", pointer.dtype, pointer.node, distance))


def sub(x: Block, y: Block, sanitize_overflow: bool = True) -> Block:
    return add(x, -to_tensor(y)) if _is_pointer(x) else binary("sub", x, y)


def mul(x: Block, y: Block, sanitize_overflow: bool = True) -> Block:
    return binary("mul", x, y)


@method
def logical_and(x: Block, y: Block) -> Block:
    return binary("and", cast(x, int1), cast(y, int1))


@method
def logical_or(x: Block, y: Block) -> Block:
    return binary("or", cast(x, int1), cast(y, int1))


def where(condition: Block, x: Block, y: Block) -> Block:
    chosen, otherwise = unify(x, y)
    return tensor(lanewise("select", chosen.dtype, cast(condition, int1).node, chosen, otherwise))


def _define_operator(name: str, function: Callable[[Any, Any], Any]) -> None:
    setattr(tensor, f"__{name}__", function)
    if name not in COMPARISONS:
        setattr(tensor, f"__r{name}__", lambda right, left: function(left, right))


def _as_operator(op: str) -> Callable[[Any, Any], Any]:
    return lambda left, right: binary(op, left, right)


_define_operator("add", add)
_define_operator("sub", sub)
for _name in ("mul", "truediv", "floordiv", "mod", "lshift", "rshift", "and", "or", "xor", *COMPARISONS):
    _define_operator(_name, _as_operator({"truediv": "div", "lshift": "shl", "rshift": "shr"}.get(_name, _name)))
