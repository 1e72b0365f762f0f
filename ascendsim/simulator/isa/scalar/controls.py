"""The control register, whose bits choose how results that overflow are saturated.

Here floats always overflow to infinity, and integer arithmetic always wraps.
"""

from ....chips import ASCEND_950
from ....findings import Kind
from ...checks.legality import require, rule
from ...checks.problems import complain, problem
from ...jit.memory import shift_down, trailing_zeros
from ...jit.routine import inlined, routine
from ...state.cores import State
from ...target.pipes import S
from ..registry import instruction
from ..rules import Range

KEEPS_INFINITIES, KEEPS_NANS, WRAPS_CASTS, GOVERNS_CASTS = 1 << 48, 1 << 50, 1 << 59, 1 << 60
_DEFAULT = GOVERNS_CASTS
_MODELLED = KEEPS_INFINITIES | KEEPS_NANS | WRAPS_CASTS | GOVERNS_CASTS
_BITS = dict.fromkeys(("start", "end"), Range(0, 63))

NOT_MODELLED = rule("changes bit {bit} of the control register, which the simulator does not model")
MAY_SATURATE = problem(
    Kind.INEXACT_CHECK,
    lambda event: (
        f"{event.instruction} asks for float16 and bfloat16 results to saturate, which the simulator does not model; "
        "one that overflows is still infinite here"
    ),
    is_note=True,
)


@inlined
def controls(core: State) -> int:
    return core.settings.changed_controls ^ _DEFAULT


@inlined
def casts_wrap(core: State) -> bool:
    return controls(core) & (WRAPS_CASTS | GOVERNS_CASTS) == WRAPS_CASTS | GOVERNS_CASTS


@inlined
def _field(start: int, end: int) -> int:
    return shift_down(-1, 63 - end) & -1 << start


@routine
def _set_controls(core: State, field: int, bits: int) -> None:
    changed = (bits ^ _DEFAULT) & field
    require(core, changed & ~_MODELLED == 0, NOT_MODELLED(trailing_zeros(changed & ~_MODELLED)))
    core.settings.changed_controls = core.settings.changed_controls & ~field | changed


@instruction(ascend_c="SetCtrlSpr", pipe=S, ranges=_BITS)
def set_ctrl_spr(core: State, start: int, end: int, value: int) -> None:
    """Set bits `start` to `end` of the control register. Bits 48, 50, 59 and 60 may change.

    While 59 and 60 are both 1, a cast to an integer wraps.
    """
    if _field(start, end) & ~(value << start) & KEEPS_INFINITIES:
        complain(core, MAY_SATURATE())
    _set_controls(core, _field(start, end), value << start)


@instruction(ascend_c="ResetCtrlSpr", pipe=S, only_on=ASCEND_950, ranges=_BITS)
def reset_ctrl_spr(core: State, start: int, end: int) -> None:
    """Give those bits their defaults."""
    _set_controls(core, _field(start, end), _DEFAULT)


@instruction(ascend_c="GetCtrlSpr", pipe=S, ranges=_BITS)
def get_ctrl_spr(core: State, start: int, end: int) -> int:
    """Those bits, as a number."""
    return shift_down(controls(core) & _field(start, end), start)
