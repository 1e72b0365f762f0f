"""What the blocks of one launch share."""

from typing import Annotated

from ..jit.records import IN_PLACE, Record, record
from .clocks import SignalGraph
from .logs import Sweep
from .origins import Origins

SITE_DIGESTS = 4096


@record
class Load(Record):
    """What one core has done."""

    instructions: int
    bytes_read: int
    bytes_written: int


@record
class SiteDigest(Record):
    """How often one site has run, and a hash of the offsets and lengths of its accesses."""

    site: int
    count: int
    digest: int


@record
class Experiment(Record):
    """A run that shifts the scalars with one mark, to see which accesses follow them."""

    site: int  # of that mark's origin
    shift: int
    path: int  # a hash of the order in which sites have made accesses
    last_step: int  # a hash of the instruction and the thread that made the last
    digests: Annotated[SiteDigest, SITE_DIGESTS]


@record
class Launch(Record):
    cores: int
    cubes: int  # in each block
    vectors: int
    seed: int  # 0 for the default order
    reorders_copies: int
    epoch: int  # barriers passed
    surveying: int  # whether unordered atomics are worth a note
    skew: int  # which way the cube unit's sums are moved
    flushes_cache: int
    instruction_count: int
    totals: int  # executions of each instruction
    loads: Load
    origins: Origins
    experiment: Experiment
    patience: int  # the passes after which a loop that reads the same memory is looked at
    has_polls: int  # whether some lines are known to poll
    longest_log: int  # the weight at which a log is first shortened
    # Batches begin once the launch has checked so many accesses to elements alone, and a core so many in a row.
    accesses_before_batches: int
    streak_for_batches: int
    puts_off_stores: int  # whether a batch may
    graph: Annotated[SignalGraph, IN_PLACE]
    sweep: Annotated[Sweep, IN_PLACE]
