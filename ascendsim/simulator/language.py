"""All that a kernel may use, ours or a user's. Users import it as `ascendsim.lang`."""

from ..chips import ASCEND_910B, ASCEND_950
from .isa.copy.copies import CopyParams
from .isa.register.opcodes import opcode
from .isa.vector.casts import CAST_CEIL, CAST_FLOOR, CAST_NONE, CAST_ODD, CAST_RINT, CAST_ROUND, CAST_TRUNC
from .isa.vector.lanes import MASK_PLACEHOLDER
from .isa.vector.masks import EQ, GE, GT, LE, LT, NE
from .isa.vector.reductions import ORDER_INDEX_VALUE, ORDER_ONLY_INDEX, ORDER_ONLY_VALUE, ORDER_VALUE_INDEX
from .isa.vector.repeats import BinaryRepeatParams, BrcbRepeatParams, GatherMaskParams, UnaryRepeatParams
from .python.kernel import Kernel, helper, kernel
from .runtime.device import Device
from .runtime.global_memory import GlobalTensor
from .state.dtypes import bfloat16, float16, float32, int8, int16, int32, int64, uint8, uint16, uint32, uint64
from .state.handles import Core, Queue, Tensor, Value
from .state.records import ALL, MTE2, MTE3, S, V

__all__ = [
    "ALL",
    "ASCEND_910B",
    "ASCEND_950",
    "CAST_CEIL",
    "CAST_FLOOR",
    "CAST_NONE",
    "CAST_ODD",
    "CAST_RINT",
    "CAST_ROUND",
    "CAST_TRUNC",
    "EQ",
    "GE",
    "GT",
    "LE",
    "LT",
    "MASK_PLACEHOLDER",
    "MTE2",
    "MTE3",
    "NE",
    "ORDER_INDEX_VALUE",
    "ORDER_ONLY_INDEX",
    "ORDER_ONLY_VALUE",
    "ORDER_VALUE_INDEX",
    "BinaryRepeatParams",
    "BrcbRepeatParams",
    "CopyParams",
    "Core",
    "Device",
    "GatherMaskParams",
    "GlobalTensor",
    "Kernel",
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
