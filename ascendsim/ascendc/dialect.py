"""The words in which findings speak to the author of a C++ kernel."""

from collections.abc import Sequence
from dataclasses import replace

from ..findings import Finding, Kind
from ..simulator.state.dialects import Dialect
from . import machine

# What a wrong address, length or count leads to.
_EFFECTS_OF_A_WRAP = {
    Kind.OUT_OF_BOUNDS_READ,
    Kind.OUT_OF_BOUNDS_WRITE,
    Kind.UB_OVERFLOW,
    Kind.MISALIGNED,
    Kind.UNINITIALIZED,
    Kind.UNWRITTEN_OUTPUT,
    Kind.RACE,
    Kind.HANG,
    Kind.ILLEGAL_INSTRUCTION,
}


class AscendC(Dialect):
    budget_advice = f"{Dialect.budget_advice}, or in a whole program set ASCENDSIM_BUDGET"
    core_race_repair = "put SyncAll() between them, or give it one owner"
    thread_race_repair = "put asc_syncthreads() between them, or use an atomic"
    l2_bypass = "call `SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE)` on the GlobalTensor"

    def name(self, instruction: str) -> str:
        return machine.ascend_c_names().get(instruction, instruction)

    def wait(self, source: str, target: str) -> str:
        event = f"HardEvent::{source}_{target}"
        return f"`TEventID id = GetTPipePtr()->FetchEventID({event}); SetFlag<{event}>(id); WaitFlag<{event}>(id);`"

    def barrier(self, pipe: str) -> str:
        return f"`PipeBarrier<PIPE_{pipe}>();`"

    def amend(self, finding: Finding, earlier_notes: Sequence[Finding]) -> Finding:
        """Names the first and the last wrap on the finding's own core, or else on any. One that is suppressed is meant.

        The first may be as harmless as a -1 in an unsigned variable, and the last may only follow from the first.
        """
        wraps = [it for it in earlier_notes if it.kind == Kind.INTEGER_WRAP and it.location]
        wraps = [it for it in wraps if "(suppressed: " not in it.message]
        if not wraps or finding.kind not in _EFFECTS_OF_A_WRAP:
            return finding
        first, *later = [it for it in wraps if it.core == finding.core] or wraps
        causes = "; or ".join(f"at {it.location}, {it.message}" for it in (first, *later[-1:]))
        return replace(finding, message=f"{finding.message}. Likely cause: {causes}")
