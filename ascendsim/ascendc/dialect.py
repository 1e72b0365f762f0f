"""The words in which findings speak to the author of a C++ kernel."""

from ..simulator.state.dialects import Dialect
from . import machine


class AscendC(Dialect):
    core_race_repair = "put SyncAll() between them, or give it one owner"

    def name(self, instruction: str) -> str:
        return machine.ascend_c_names().get(instruction, instruction)

    def wait(self, source: str, target: str) -> str:
        event = f"HardEvent::{source}_{target}"
        return f"`TEventID id = GetTPipePtr()->FetchEventID({event}); SetFlag<{event}>(id); WaitFlag<{event}>(id);`"

    def barrier(self, pipe: str) -> str:
        return f"`PipeBarrier<PIPE_{pipe}>();`"
