"""Barriers and flags between cores."""

from ....chips import ASCEND_950
from ...access import signals
from ...checks.legality import require, rule
from ...jit.memory import below
from ...jit.routine import inlined
from ...state.cores import State
from ...state.requests import Ask
from ...target.cores import VECTOR_CORES_PER_AI_CORE
from ...target.pipes import (
    ALL,
    ALL_OF_A_KIND,
    BARRIER_FLAG,
    CROSS_CORE_FLAGS,
    CUBE_AND_ONE_VECTOR,
    CUBE_AND_VECTORS,
    VECTOR_PAIR,
    S,
)
from ..registry import instruction
from .flags import has_pipe

NOT_A_FLAG = rule("takes flag from 0 to {last}, not {given}")
NOT_A_PIPE = rule("takes one of the core's pipes, not {pipe}")
NOT_A_MODE = rule(
    f"cannot take mode {{mode}} here: {ALL_OF_A_KIND} is for all cores of one kind, {VECTOR_PAIR} for the vector cores "
    f"of one AI core, {CUBE_AND_VECTORS} for the cores of a mixed kernel's block, and {CUBE_AND_ONE_VECTOR}, on a 950, "
    "for a cube core and one of its two vector cores"
)


@inlined
def _has_mode(core: State, mode: int) -> bool:
    launch = core.launch
    if mode == CUBE_AND_ONE_VECTOR:
        return core.architecture == ASCEND_950 and launch.vectors == VECTOR_CORES_PER_AI_CORE
    if mode == CUBE_AND_VECTORS:
        return launch.cubes != 0 and launch.vectors != 0
    return mode == ALL_OF_A_KIND or (mode == VECTOR_PAIR and not core.is_cube)


@inlined
def _prepare(core: State, mode: int, pipe: int, flag: int) -> None:
    flags = CROSS_CORE_FLAGS * (VECTOR_CORES_PER_AI_CORE if mode == CUBE_AND_ONE_VECTOR and core.is_cube else 1)
    require(core, below(flag, flags), NOT_A_FLAG(last=flags - 1, given=flag))
    require(core, _has_mode(core, mode), NOT_A_MODE(mode))
    require(core, has_pipe(core, pipe) and not core.absent_pipes >> pipe & 1, NOT_A_PIPE(pipe))
    core.request.mode, core.request.pipe, core.request.flag = mode, pipe, flag


@instruction(ascend_c="SyncAll", pipe=S)
def sync_all(core: State, only_vectors: int = False) -> None:
    """Drain this core's pipes and wait for every core, or for the vector cores only. It flushes no scalar cache."""
    if only_vectors and core.is_cube:
        return
    signals.barrier(core, ALL)
    if only_vectors and core.launch.cubes:
        core.request.mode, core.request.pipe, core.request.flag = ALL_OF_A_KIND, S, BARRIER_FLAG
        signals.signal_cores(core, Ask.SET_CROSS_CORE_FLAG.value, S)
        signals.wait_for_cores(core, Ask.WAIT_CROSS_CORE_FLAG.value, S)
    else:
        signals.wait_for_cores(core, Ask.BARRIER.value, S)


@instruction(ascend_c="CrossCoreSetFlag", pipe=S)
def cross_core_set_flag(core: State, mode: int, pipe: int, flag: int) -> None:
    """Signal to other cores, once `pipe` has finished what it has been given.

    Mode 0 is among all cores of this kind, and mode 1 among a block's vector cores, or blocks 2n and 2n + 1 of a vector
    kernel: when all have set the flag, each can pass one wait. Mode 2 goes from a cube core to its vector cores, or
    from all of those to it. Mode 4 goes between it and one of them; it knows the second one's flags as 16 to 31.
    """
    _prepare(core, mode, pipe, flag)
    signals.signal_cores(core, Ask.SET_CROSS_CORE_FLAG.value, pipe)


@instruction(ascend_c="CrossCoreWaitFlag", pipe=S)
def cross_core_wait_flag(core: State, flag: int, pipe: int = S, mode: int = ALL_OF_A_KIND) -> None:
    """Hold `pipe`, by default all of them, until the flag has been set. Only mode 4 needs naming."""
    _prepare(core, mode if mode == CUBE_AND_ONE_VECTOR else ALL_OF_A_KIND, pipe, flag)
    signals.wait_for_cores(core, Ask.WAIT_CROSS_CORE_FLAG.value, pipe)


@instruction(counted=False)
def declare_polling(core: State, is_on: int) -> None:
    """Say that the reads of global memory from here on are polls, or are no longer. The chip does nothing."""
    core.spin.is_declared = is_on != 0
