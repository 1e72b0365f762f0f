"""All that a kernel may use, ours or a user's. Users import it as `ascendsim.lang`."""

from ..chips import ASCEND_910B, ASCEND_950
from .isa.copy.copies import CopyParams
from .isa.copy.loop_mode import LoopModeParams
from .isa.cube.fixpipe import COLUMN_MAJOR, COLUMN_SCALES, FRACTAL_NZ, NOT_SCALED, ONE_SCALE, ROW_MAJOR, SPLIT_NZ
from .isa.cube.operands import AS_TYPED, FLOAT4_E1M2, FLOAT4_E2M1, FLOAT8_E4M3, FLOAT8_E5M2, HIFLOAT8, PACKED_INT4
from .isa.register.opcodes import opcode
from .isa.vector.casts import CAST_CEIL, CAST_FLOOR, CAST_NONE, CAST_ODD, CAST_RINT, CAST_ROUND, CAST_TRUNC
from .isa.vector.compares import EQ, GE, GT, LE, LT, NE
from .isa.vector.lane_masks import MASK_PLACEHOLDER
from .isa.vector.reducing import ORDER_INDEX_VALUE, ORDER_ONLY_INDEX, ORDER_ONLY_VALUE, ORDER_VALUE_INDEX
from .isa.vector.repeats import BinaryRepeatParams, BrcbRepeatParams, GatherMaskParams, UnaryRepeatParams
from .python.kernel import Kernel, helper, kernel
from .runtime.device import Device
from .runtime.global_memory import GlobalTensor
from .state.handles import Core, Queue, Tensor, Value, dtype_named
from .state.settings import OUT_TO_UB, UB_TO_OUT
from .target.memories import BIAS_TABLE, FIXPIPE_BUFFER, L0A, L0B, L0C, L1, UB
from .target.pipes import ALL, FIX, MTE1, MTE2, MTE3, M, S, V

uint8, uint16, uint32, uint64 = map(dtype_named, ("uint8", "uint16", "uint32", "uint64"))
int8, int16, int32, int64 = map(dtype_named, ("int8", "int16", "int32", "int64"))
float16, float32, bfloat16 = map(dtype_named, ("float16", "float32", "bfloat16"))

__all__ = [
    "ALL",
    "ASCEND_910B",
    "ASCEND_950",
    "AS_TYPED",
    "BIAS_TABLE",
    "CAST_CEIL",
    "CAST_FLOOR",
    "CAST_NONE",
    "CAST_ODD",
    "CAST_RINT",
    "CAST_ROUND",
    "CAST_TRUNC",
    "COLUMN_MAJOR",
    "COLUMN_SCALES",
    "EQ",
    "FIX",
    "FIXPIPE_BUFFER",
    "FLOAT4_E1M2",
    "FLOAT4_E2M1",
    "FLOAT8_E4M3",
    "FLOAT8_E5M2",
    "FRACTAL_NZ",
    "GE",
    "GT",
    "HIFLOAT8",
    "L0A",
    "L0B",
    "L0C",
    "L1",
    "LE",
    "LT",
    "MASK_PLACEHOLDER",
    "MTE1",
    "MTE2",
    "MTE3",
    "NE",
    "NOT_SCALED",
    "ONE_SCALE",
    "ORDER_INDEX_VALUE",
    "ORDER_ONLY_INDEX",
    "ORDER_ONLY_VALUE",
    "ORDER_VALUE_INDEX",
    "OUT_TO_UB",
    "PACKED_INT4",
    "ROW_MAJOR",
    "SPLIT_NZ",
    "UB",
    "UB_TO_OUT",
    "BinaryRepeatParams",
    "BrcbRepeatParams",
    "CopyParams",
    "Core",
    "Device",
    "GatherMaskParams",
    "GlobalTensor",
    "Kernel",
    "LoopModeParams",
    "M",
    "Queue",
    "S",
    "Tensor",
    "UnaryRepeatParams",
    "V",
    "Value",
    "bfloat16",
    "float16",
    "float32",
    "helper",
    "int8",
    "int16",
    "int32",
    "int64",
    "kernel",
    "opcode",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
]
