"""The 950's mutexes, which hand a buffer from pipe to pipe. The front end keeps a Flag of zeros for each."""

from ...access.memory import issue
from ...checks.legality import require, rule
from ...checks.order import await_clock, keeps_clocks, snapshot
from ...jit.records import caster
from ...jit.routine import routine
from ...state.clocks import Flag
from ...state.cores import State
from ...target.pipes import S

MUTEXES = 32

LOCKED_TWICE = rule("locks a mutex that is locked already, and would wait for ever")
NOT_LOCKED = rule("unlocks a mutex that is not locked")

_flag_at = caster(Flag)


@routine
def mutex_lock(core: State, mutex: int, pipe: int) -> None:
    """Hold the pipe until all that came before the last unlock is done."""
    flag = _flag_at(mutex)
    issue(core, S)
    require(core, flag.site == 0, LOCKED_TWICE(other=flag.site))
    flag.site = core.site
    if keeps_clocks(core):
        await_clock(core, pipe, flag.clock)


@routine
def mutex_unlock(core: State, mutex: int, pipe: int) -> None:
    flag = _flag_at(mutex)
    issue(core, S)
    require(core, flag.site != 0, NOT_LOCKED())
    flag.site = 0
    if keeps_clocks(core):
        snapshot(core, pipe, flag.clock)
