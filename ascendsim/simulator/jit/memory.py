"""Raw memory for compiled code. Addresses are plain integers, and nothing here checks them."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

WORD = ir.IntType(64)
BYTE = ir.IntType(8)
HOST_LINE = 64  # bytes in a line of the host's cache


def pointer(builder: Any, address: Any, element: Any) -> Any:
    # Without this attribute LLVM may derive the pointer from null, and delete a store through it.
    set.add(builder.function.attributes, "null_pointer_is_valid")  # llvmlite's own `add` does not know it
    return builder.inttoptr(address, element.as_pointer())


def word_pointer(builder: Any, address: Any, offset: int) -> Any:
    return builder.gep(pointer(builder, address, WORD), [WORD(offset * 8 // WORD.width)])


def primitive(result: Any, *parameters: Any) -> Callable[[Callable[..., Any]], Any]:
    """Turn a function that emits LLVM IR into one that compiled code can call."""

    def declare(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            value = emit(builder, *arguments)
            return context.get_dummy_value() if result is types.none else value

        typed = (result(*parameters), generate)
        by_arity = {
            1: lambda context, a: typed,
            2: lambda context, a, b: typed,
            3: lambda context, a, b, c: typed,
        }
        return intrinsic(by_arity[len(parameters)])

    return declare


def call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    """Call an LLVM intrinsic or a function of the C library."""
    prototype = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, prototype, name), arguments)


i64 = types.int64


@primitive(i64, i64, i64)
def word_at(builder: Any, base: Any, index: Any) -> Any:
    return builder.load(builder.gep(pointer(builder, base, WORD), [index]), align=1)


@primitive(types.none, i64, i64, i64)
def set_word(builder: Any, base: Any, index: Any, value: Any) -> None:
    builder.store(value, builder.gep(pointer(builder, base, WORD), [index]), align=1)


@primitive(i64, i64, i64)
def byte_at(builder: Any, base: Any, index: Any) -> Any:
    return builder.zext(builder.load(builder.gep(pointer(builder, base, BYTE), [index])), WORD)


@primitive(types.none, i64, i64, i64)
def set_byte(builder: Any, base: Any, index: Any, value: Any) -> None:
    builder.store(builder.trunc(value, BYTE), builder.gep(pointer(builder, base, BYTE), [index]))


@primitive(types.none, i64, i64, i64)
def move_bytes(builder: Any, target: Any, source: Any, length: Any) -> None:
    cgutils.raw_memmove(builder, pointer(builder, target, BYTE), pointer(builder, source, BYTE), length, 1)


@primitive(types.none, i64, i64, i64)
def fill_bytes(builder: Any, target: Any, value: Any, length: Any) -> None:
    cgutils.memset(builder, pointer(builder, target, BYTE), length, builder.trunc(value, BYTE))


@primitive(types.boolean, i64, i64, i64)
def same_bytes(builder: Any, first: Any, second: Any, length: Any) -> Any:
    order = call(
        builder, "memcmp", ir.IntType(32), pointer(builder, first, BYTE), pointer(builder, second, BYTE), length
    )
    return builder.icmp_signed("==", order, order.type(0))


@primitive(types.none, i64)
def prefetch(builder: Any, address: Any) -> None:
    """A hint that never faults."""
    read, nearest_cache, data = (ir.IntType(32)(value) for value in (0, 3, 1))
    call(builder, "llvm.prefetch.p0", ir.VoidType(), pointer(builder, address, BYTE), read, nearest_cache, data)


@primitive(types.none, i64, i64)
def move_line(builder: Any, target: Any, source: Any) -> None:
    """Copy HOST_LINE bytes, at any alignment."""
    line = ir.VectorType(BYTE, HOST_LINE)
    builder.store(builder.load(pointer(builder, source, line), align=1), pointer(builder, target, line), align=1)


@primitive(i64, i64)
def calloc(builder: Any, length: Any) -> Any:
    return builder.ptrtoint(call(builder, "calloc", cgutils.voidptr_t, length, WORD(1)), WORD)


@primitive(i64, i64, i64)
def realloc(builder: Any, address: Any, length: Any) -> Any:
    return builder.ptrtoint(call(builder, "realloc", cgutils.voidptr_t, pointer(builder, address, BYTE), length), WORD)


@primitive(types.none, i64)
def free(builder: Any, address: Any) -> None:
    call(builder, "free", ir.VoidType(), pointer(builder, address, BYTE))


@primitive(i64, i64)
def trailing_zeros(builder: Any, word: Any) -> Any:
    return builder.cttz(word, cgutils.false_bit)


@primitive(i64, i64)
def leading_zeros(builder: Any, word: Any) -> Any:
    return builder.ctlz(word, cgutils.false_bit)


@primitive(i64, i64)
def count_ones(builder: Any, word: Any) -> Any:
    return builder.ctpop(word)


@primitive(i64, i64, i64)
def shift_down(builder: Any, word: Any, bits: Any) -> Any:
    """A logical right shift."""
    return builder.lshr(word, bits)


@primitive(i64, i64, i64)
def wrapping_add(builder: Any, first: Any, second: Any) -> Any:
    """numba's own `+` and `*` tell LLVM that they never overflow."""
    return builder.add(first, second)


@primitive(i64, i64, i64)
def wrapping_multiply(builder: Any, first: Any, second: Any) -> Any:
    return builder.mul(first, second)


@primitive(i64, i64, i64)
def high_product(builder: Any, first: Any, second: Any) -> Any:
    """The upper word of an unsigned product."""
    wide = ir.IntType(128)
    product = builder.mul(builder.zext(first, wide), builder.zext(second, wide))
    return builder.trunc(builder.lshr(product, wide(64)), WORD)


@primitive(types.boolean, i64, i64)
def product_overflows(builder: Any, first: Any, second: Any) -> Any:
    return builder.extract_value(builder.smul_with_overflow(first, second), 1)


@primitive(types.float32, types.float32, types.float32, types.float32)
def fused_multiply_add(builder: Any, first: Any, second: Any, addend: Any) -> Any:
    return call(builder, "llvm.fma.f32", first.type, first, second, addend)


@primitive(i64, i64)
def nanoseconds(builder: Any, clock: Any) -> Any:
    """The time on one of the `time.CLOCK_*` clocks."""
    with builder.goto_entry_block():
        timespec = builder.alloca(WORD, 2)
    call(builder, "clock_gettime", ir.IntType(32), builder.trunc(clock, ir.IntType(32)), timespec)
    seconds, rest = (builder.load(builder.gep(timespec, [WORD(field)])) for field in range(2))
    return builder.add(builder.mul(seconds, WORD(10**9)), rest)


@primitive(types.boolean, i64, i64)
def below(builder: Any, index: Any, limit: Any) -> Any:
    """`0 <= index < limit` in one unsigned comparison."""
    return builder.icmp_unsigned("<", index, limit)


@primitive(types.boolean, types.boolean)
def likely(builder: Any, condition: Any) -> Any:
    return call(builder, "llvm.expect.i1", condition.type, condition, cgutils.true_bit)


@primitive(i64, types.float64)
def float_bits(builder: Any, value: Any) -> Any:
    return builder.bitcast(value, WORD)


@primitive(types.float64, i64)
def bits_float(builder: Any, bits: Any) -> Any:
    return builder.bitcast(bits, ir.DoubleType())


def emit_python_call(context: Any, builder: Any, function: Any, argument: Any) -> None:
    """Call the Python object at an address. What it raises unwinds the compiled frames, which ctypes cannot do."""
    python = context.get_python_api(builder)
    lock = python.gil_ensure()
    boxed = python.long_from_longlong(argument)
    result = python.call_function_objargs(builder.inttoptr(function, python.pyobj), [boxed])
    python.decref(boxed)
    python.decref(result)
    python.gil_release(lock)
    with cgutils.if_unlikely(builder, cgutils.is_null(builder, result)):
        context.call_conv.return_exc(builder)


@intrinsic
def call_python(typing_context: Any, function: Any, argument: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        emit_python_call(context, builder, *arguments)
        return context.get_dummy_value()

    return types.none(i64, i64), generate
