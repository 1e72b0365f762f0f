"""What the check for order inside a register function remembers. A front end supplies its memory, full of zeros."""

from typing import Annotated

from ..jit.records import Record, Words, caster, record
from .origins import MARKS
from .regions import Region

# The pipelines of a register function, as LocalMemBar names them.
VEC_STORE, VEC_LOAD, SCALAR_STORE, SCALAR_LOAD = range(4)
PIPELINE_NAMES = ("VEC_STORE", "VEC_LOAD", "SCALAR_STORE", "SCALAR_LOAD")
PIPELINES = len(PIPELINE_NAMES)

REGISTER_BYTES = 256
ADDRESSED_BYTES = 1 << 20  # of the UB, at most
STEPS_KEPT = 1 << 16  # an access is taken to be finished after this many more
EARLY_LOADS = 8
FIRST_EARLY_MARK = MARKS - EARLY_LOADS  # in a register, the last marks stand for the function's early loads


@record
class Step(Record):
    """One load or store."""

    pipeline: int
    site: int
    register: int


@record
class EarlyLoad(Record):
    """A load that may overtake a store. That matters only if those lanes are used."""

    site: int
    pipeline: int
    store_site: int
    store_pipeline: int
    region: Region
    target: int


@record
class RegisterOrder(Record):
    step: int  # the number of the latest access
    start: int  # and of the last one before this function
    early_count: int
    barriers: Annotated[Words, PIPELINES * PIPELINES]  # for each pair of pipelines, the last step before its barrier
    early_loads: Annotated[EarlyLoad, EARLY_LOADS]
    steps: Annotated[Step, STEPS_KEPT]
    # For each byte of the UB, the step that last stored it and that last loaded it, as int32.
    stores: Annotated[Words, ADDRESSED_BYTES // 2]
    loads: Annotated[Words, ADDRESSED_BYTES // 2]


order_at = caster(RegisterOrder)
