"""The registers that one instruction sets and later ones obey. Each block starts with them at zero."""

from typing import Annotated

from ..jit.records import IN_PLACE, Record, record


@record
class AtomicMode(Record):
    is_on: int
    loop: int
    site: int


@record
class Settings(Record):
    atomic: Annotated[AtomicMode, IN_PLACE]
