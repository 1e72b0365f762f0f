"""What orders one access before another. A stamp is the serial number of an instruction in its block."""

from typing import Annotated

from ..jit.records import IN_PLACE, Record, Words, caster, record
from ..target.pipes import PIPES


@record
class Clock(Record):
    """What a pipe has waited for."""

    seen: Annotated[Words, PIPES]  # for each pipe of its own core, the last stamp that is done
    remote: int  # the number of the Signal that stands for the other cores' work, or 0


@record
class Flag(Record):
    site: int
    clock: Annotated[Clock, IN_PLACE]


@record
class PipeOrder(Record):
    """Of one core. The arrays of pairs are indexed by `pair_of`, and have a bit for each event id."""

    clocks: Annotated[Clock, PIPES]
    scalar_stamp: int  # shared by the scalar unit's stores since something last waited for it
    passing: Annotated[Clock, IN_PLACE]  # for a wait that takes no event
    joining: Annotated[Clock, IN_PLACE]
    flags_set: Annotated[Words, PIPES * PIPES]
    events_taken: Annotated[Words, PIPES * PIPES]


@record
class Signal(Record):
    """Work of one block that others can wait for, after that of two earlier signals."""

    block: int
    seen: Annotated[Words, PIPES]  # under ALL, the last stamp that was issued
    older: int
    newer: int
    search: int  # the last that reached it
    next_to_visit: int


@record
class Horizon(Record):
    """How much of one block's work a search has found."""

    search: int
    seen: Annotated[Words, PIPES]


@record
class SignalGraph(Record):
    """The signals of one launch, numbered from 1, and the state of the search through them."""

    signals: Signal
    length: int
    capacity: int
    horizons: Horizon
    search: int
    searched_from: int
    next_to_visit: int


signal_at = caster(Signal)
horizon_at = caster(Horizon)
