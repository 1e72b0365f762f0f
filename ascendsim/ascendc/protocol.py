"""What Python and the C++ runtime share. Their C++ declarations are generated from these."""

import ctypes
from enum import IntEnum, auto

# Pointers into global memory and the UB lie in one reserved range of addresses: first a span for each allocation,
# with the allocation in its middle, and then a window on the UB for each buffer.
ALLOCATIONS = 512
# No power of two, or a wild index such as 2**32 would land right in a neighbour. All the spans fill whole windows.
ALLOCATION_SPAN = (1 << 36) + (317 << 23)
WINDOWS = 8190
WINDOW_SPAN = 1 << 32
RESERVED_BYTES = ALLOCATIONS * ALLOCATION_SPAN + (WINDOWS + 2) * WINDOW_SPAN

MOST_FRAMES = 32
ARGUMENT_ALIGNMENT = 16


class Request(IntEnum):
    """What C++ asks of Python. The method that answers has its name in lower case, and takes a site and four words."""

    # From a block.
    LINK = auto()
    REFUSE = auto()
    FAULT = auto()
    SIGNAL = auto()
    ENDLESS = auto()
    NO_MEMORY = auto()
    FIND_CONSTANT = auto()
    WILD_ACCESS = auto()
    STACK_OVERRUN = auto()
    BAD_INDEX = auto()
    OVERFLOW = auto()
    NARROWING = auto()
    POOL_OVERFLOW = auto()
    CAUTION = auto()
    PRINT = auto()
    DUMP = auto()
    START_AGAIN = auto()
    # From a program's host code.
    LAUNCH = auto()
    ALLOCATE = auto()
    RELEASE = auto()
    COPY = auto()
    FILL = auto()
    HOST_ACCESS = auto()
    CHIP = auto()
    HAS_HALTED = auto()
    HAS_FINDINGS = auto()


STRUCTS: list[type[ctypes.Structure]] = []


def _struct(name: str, words: str, **arrays: int) -> type[ctypes.Structure]:
    fields = [(field, ctypes.c_int64) for field in words.split()]
    fields += [(field, ctypes.c_int64 * length) for field, length in arrays.items()]  # type: ignore[misc]
    STRUCTS.append(type(name, (ctypes.Structure,), {"_fields_": fields}))
    return STRUCTS[-1]


# A call stack. `what` is the text that stands for an instruction's name, or 0 to take the name of the API.
Site = _struct("Site", "mark next what depth", frames=MOST_FRAMES)
# With a `host_budget` of steps it is a call of host code, such as tiling, which has no core and may use any memory.
Launch = _struct(
    "Launch",
    "entry arguments size blocks ub_bytes checks allocations staged entries host_budget "
    "cubes vectors is_cube sub_block declared",
)
Allocation = _struct("Allocation", "region base is_untyped")
# The part of an allocation that threads can load with no more ado, and how many loads they have made without it.
Staged = _struct("Staged", "start size loads")
Entry = _struct("Entry", "function counter")  # where a routine's address is kept, and where its calls are counted
Arithmetic = _struct("Arithmetic", "operation left right bits is_signed result_bits result_is_signed")
Dump = _struct("Dump", "region address dtype label count shape rank")
Start = _struct("Start", "name blocks auto_sync entry closure size")
