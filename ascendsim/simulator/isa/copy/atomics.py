"""The mode in which copies to global memory combine with what is there."""

from ....findings import Kind
from ...checks.problems import complain, problem
from ...jit.routine import inlined
from ...state.cores import State
from ...state.handles import DType
from ...state.loops import TENSORS, loop_of, operation_of
from ...target.dtypes import BASIC, BFLOAT16, INT8, code_set
from ...target.pipes import S
from ..loops import ADD
from ..registry import declare, instruction
from ..rules import Dtypes
from ..vector.arithmetic import MAXIMUM, MINIMUM

_ATOMIC_DTYPES = BASIC | code_set(INT8, BFLOAT16)

ATOMIC_LEFT_ON = problem(
    Kind.ILLEGAL_INSTRUCTION,
    lambda event: (
        f"{event.instruction} is still in force at the kernel's end; "
        f"call {event.dialect.name('set_atomic_none')} after the copy"
    ),
)


def _declare_mode(name: str, ascend_c: str, effect: str, operation: int) -> None:
    def run(core: State, dtype: DType) -> None:
        mode = core.settings.atomic
        mode.is_on, mode.loop, mode.site = 1, loop_of(operation, dtype.code, dtype.code, TENSORS), core.site

    summary = f"Make every later copy to global memory {effect}, in `dtype`."
    declare(run, name, summary, ascend_c=ascend_c, pipe=S, dtypes=Dtypes(_ATOMIC_DTYPES, _ATOMIC_DTYPES))


_declare_mode("set_atomic_add", "SetAtomicAdd", "add", ADD)
_declare_mode("set_atomic_max", "SetAtomicMax", "keep the greater", MAXIMUM)
_declare_mode("set_atomic_min", "SetAtomicMin", "keep the lesser", MINIMUM)


@instruction(ascend_c="SetAtomicType", pipe=S, dtypes=Dtypes(_ATOMIC_DTYPES, _ATOMIC_DTYPES))
def set_atomic_type(core: State, dtype: DType) -> None:
    """Make copies to global memory combine in `dtype`, by the last operation that was set, or else by adding."""
    mode = core.settings.atomic
    chosen = operation_of(mode.loop) if mode.site else ADD
    mode.is_on, mode.loop, mode.site = 1, loop_of(chosen, dtype.code, dtype.code, TENSORS), core.site


@instruction(ascend_c="SetAtomicNone")
def set_atomic_none(core: State) -> None:
    """Make copies store again."""
    core.settings.atomic.is_on = 0


@inlined
def report_atomic_left_on(core: State) -> None:
    if core.settings.atomic.is_on:
        core.site = core.settings.atomic.site
        complain(core, ATOMIC_LEFT_ON())
