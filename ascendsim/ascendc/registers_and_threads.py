"""What the C++ side of the 950's registers and SIMT threads takes from the machine, and from `kernel`'s arguments."""

import ctypes
import math
from collections.abc import Sequence
from numbers import Integral
from pathlib import Path
from typing import Any

from ..simulator.isa.register import lanes, mutexes, narrow_casts, transfers
from ..simulator.isa.simt import calls
from ..simulator.jit.records import offset_in
from ..simulator.state import registers
from ..simulator.state.clocks import Flag
from ..simulator.state.cores import TRACING, State
from ..simulator.state.handles import needs_no_check
from ..simulator.state.launches import Launch
from ..simulator.state.origins import FIRST_UNDEFINED
from ..simulator.state.regions import GARBAGE, INPUT, WORKSPACE, Region
from ..simulator.target.cores import MAX_THREADS
from ..simulator.target.dtypes import CODES, FORMATS, code_set
from ..simulator.target.narrow_formats import NARROW_FORMATS
from .errors import BuildError

_AXES = 3
_ROLES = WORKSPACE + 1
_MOST_DYNAMIC_BYTES = 1 << 30

_MEMBERS = vars(lanes) | vars(transfers) | vars(narrow_casts) | vars(mutexes) | vars(calls)
ROUTINES = [routine for name, routine in _MEMBERS.items() if name.startswith(("register_", "mutex_", "simt_"))]
FACTS = {
    **{f"REGISTER_{name.upper()}": position for position, name in enumerate(lanes.OPERATIONS)},
    **{name: getattr(registers, name) for name in (*registers.PIPELINE_NAMES, "REGISTER_BYTES", "FIRST_EARLY_MARK")},
    **{f"NARROW_{it.name.upper()}": position for position, it in enumerate(NARROW_FORMATS)},
    "FIRST_NARROW_DTYPE": CODES,
    "REGISTER_OPERATIONS": len(lanes.OPERATIONS),
    **{name: getattr(transfers, name) for name in ("BY_LANE", "BY_BLOCK", "UNMASKED")},
    "FIRST_UNDEFINED": FIRST_UNDEFINED,
    "GARBAGE": GARBAGE,
    "MUTEXES": mutexes.MUTEXES,
    "INPUT_ROLE": INPUT,
    "ROLES": _ROLES,
    "UNCHECKED_READS": code_set(
        *(_ROLES * mode + role for mode in range(TRACING + 1) for role in range(_ROLES) if needs_no_check(mode, role))
    ),
    "FLOAT_DTYPES": code_set(*(code for code, it in enumerate(FORMATS) if it.is_float)),
    "SIGNED_DTYPES": code_set(*(code for code, it in enumerate(FORMATS) if it.is_signed)),
}
LAYOUTS = {
    "REGISTER_ORDER_BYTES": ctypes.sizeof(registers.RegisterOrder),
    "FLAG_BYTES": ctypes.sizeof(Flag),
    "REGION_ROLE": offset_in(Region, "role"),
    "STATE_CHECKING": offset_in(State, "checking"),
    "STATE_LAUNCH": offset_in(State, "launch"),
    "LAUNCH_SEED": offset_in(Launch, "seed"),
    "STATE_THREAD": offset_in(State, "threads", "item"),
    "STATE_THREAD_ORDER": offset_in(State, "threads", "order"),
}


def _is_count(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 0


def launch_defines(threads: Any, dynamic_ub_bytes: Any) -> dict[str, str]:
    """The macros that stand for the rest of `<<<blocks, threads, dynamic_ub_bytes>>>`."""
    if not _is_count(dynamic_ub_bytes) or dynamic_ub_bytes > _MOST_DYNAMIC_BYTES:
        raise ValueError(f"dynamic_ub_bytes must be a number of bytes, not {dynamic_ub_bytes!r}")
    defines = {"ASCENDSIM_DYNAMIC_BYTES": str(dynamic_ub_bytes)} if dynamic_ub_bytes else {}
    if threads is None:
        return defines
    axes = list(threads) if isinstance(threads, Sequence) else [threads]
    if not 1 <= len(axes) <= _AXES or not all(map(_is_count, axes)) or not 1 <= math.prod(axes) <= MAX_THREADS:
        raise ValueError(f"threads must be a number or (x, y, z), with 1 to {MAX_THREADS} in all, not {threads!r}")
    return defines | {"ASCENDSIM_THREADS": ", ".join(map(str, axes)), "ASCENDSIM_ONLY_SIMT": "1"}


def require_threads_given(name: str, library: Path) -> None:
    """A pure SIMT kernel that ran as one thread would leave most of its work undone, and say nothing."""
    symbols = library.read_bytes()
    if b"\0ascendsim_threadIdx_x\0" in symbols and b"run_threads" not in symbols:
        raise BuildError(f"{name} reads threadIdx, but starts no threads; give `threads` for a pure SIMT kernel")
