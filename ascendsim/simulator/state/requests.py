"""What compiled code asks of Python. Its arguments are in `State.request`."""

from enum import IntEnum, auto

from ..jit.memory import call_python
from ..jit.routine import inlined
from .cores import State


class Ask(IntEnum):
    REPORT = auto()
    HALT = auto()
    OUT_OF_MEMORY = auto()
    GROW_TRACE = auto()
    COUNT_STEPS = auto()
    SEE_SIGNALS = auto()
    BARRIER = auto()
    SET_CROSS_CORE_FLAG = auto()
    WAIT_CROSS_CORE_FLAG = auto()
    RELEASE = auto()
    ACQUIRE = auto()
    SPUN = auto()
    SPIN_ENDED = auto()
    IS_POLL = auto()
    LOSSY_SCALAR = auto()


@inlined
def ask(core: State, question: int) -> int:
    call_python(core.host, question)
    return core.request.answer


@inlined
def allocated(core: State, address: int) -> int:
    if address == 0:
        ask(core, Ask.OUT_OF_MEMORY.value)
    return address
