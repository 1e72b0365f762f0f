"""Barriers and flags between cores."""

from ...access import signals
from ...checks.legality import require, rule
from ...state.cores import State
from ...state.requests import Ask
from ...target.pipes import ALL, ALL_VECTOR_CORES, CROSS_CORE_FLAGS, ONE_AI_CORE, S
from ..registry import instruction
from ..rules import Range
from .flags import has_pipe

_FLAG = {"flag": Range(0, CROSS_CORE_FLAGS - 1)}

NOT_A_PIPE = rule("takes one of the core's pipes, not {pipe}")
NOT_A_MODE = rule(
    f"takes mode {ALL_VECTOR_CORES}, for all vector cores, or {ONE_AI_CORE}, for the two of one AI core, not {{mode}}; "
    "the cube core is not modelled"
)


@instruction(ascend_c="SyncAll", pipe=S)
def sync_all(core: State) -> None:
    """Drain this core's pipes and wait for every block. The scalar cache is left as it is."""
    signals.barrier(core, ALL)
    signals.wait_for_cores(core, Ask.BARRIER.value, S)


@instruction(ascend_c="CrossCoreSetFlag", pipe=S, ranges=_FLAG)
def cross_core_set_flag(core: State, mode: int, pipe: int, flag: int) -> None:
    """Signal once `pipe` has finished what it has been given: in mode 0 to all blocks, and in mode 1 to a pair.

    Blocks 2n and 2n + 1 are a pair. When all of them have set the flag, each can pass one wait for it.
    """
    require(core, mode == ALL_VECTOR_CORES or mode == ONE_AI_CORE, NOT_A_MODE(mode))
    require(core, has_pipe(core, pipe), NOT_A_PIPE(pipe))
    core.request.mode, core.request.flag = mode, flag
    signals.signal_cores(core, Ask.SET_CROSS_CORE_FLAG.value, pipe)


@instruction(ascend_c="CrossCoreWaitFlag", pipe=S, ranges=_FLAG)
def cross_core_wait_flag(core: State, flag: int, pipe: int = S) -> None:
    """Hold `pipe`, by default all of them, until the other blocks have set the flag too."""
    require(core, has_pipe(core, pipe), NOT_A_PIPE(pipe))
    core.request.flag = flag
    signals.wait_for_cores(core, Ask.WAIT_CROSS_CORE_FLAG.value, pipe)


@instruction(counted=False)
def declare_polling(core: State, is_on: int) -> None:
    """Say that the reads of global memory from here on are polls, or are no longer. The chip does nothing."""
    core.spin.is_declared = is_on != 0
