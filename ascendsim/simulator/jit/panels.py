"""The inner loop of a matrix product, in vectors that LLVM would not find by itself."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .memory import WORD, call, pointer

STRIP_ROWS, STRIP_COLUMNS = 4, 16  # enough sums in flight to keep two AVX2 multipliers busy
_FLOAT, _LANE = ir.FloatType(), ir.IntType(32)
_ROW = ir.VectorType(_FLOAT, STRIP_COLUMNS)


@intrinsic
def add_products(
    typing_context: Any, sums: Any, left: Any, left_pitch: Any, right: Any, right_pitch: Any, depth: Any
) -> Any:
    """sums[i][j] += left[i][k] * right[k][j] for each k in turn, with one rounding each, on a strip of float32.

    The strip's rows follow one another at `sums`. The pitches are in bytes.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums, left, left_pitch, right, right_pitch, depth = arguments

        def row_of(base: Any, pitch: Any, index: Any, element: Any) -> Any:
            return pointer(builder, builder.add(base, builder.mul(pitch, index)), element)

        stored = [builder.gep(pointer(builder, sums, _ROW), [WORD(row)]) for row in range(STRIP_ROWS)]
        totals = [cgutils.alloca_once_value(builder, builder.load(it, align=1)) for it in stored]
        factors = [row_of(left, left_pitch, WORD(row), _FLOAT) for row in range(STRIP_ROWS)]
        with cgutils.for_range(builder, depth) as loop:
            others = builder.load(row_of(right, right_pitch, loop.index, _ROW), align=1)
            for total, factor in zip(totals, factors, strict=True):
                value = builder.insert_element(_ROW(None), builder.load(builder.gep(factor, [loop.index])), _LANE(0))
                spread = builder.shuffle_vector(value, value, ir.VectorType(_LANE, STRIP_COLUMNS)(None))
                fused = call(builder, f"llvm.fma.v{STRIP_COLUMNS}f32", _ROW, spread, others, builder.load(total))
                builder.store(fused, total)
        for total, place in zip(totals, stored, strict=True):
            builder.store(builder.load(total), place, align=1)
        return context.get_dummy_value()

    return types.none(*[types.int64] * 6), generate
