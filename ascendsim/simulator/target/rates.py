"""How fast a chip works, for the estimate. None of it is our own measurement.

Every source is in the vendor's `asc-devkit` (0da921b91): its manuals, or the device timings beside its examples.
"""

from collections.abc import Mapping
from typing import NamedTuple

from ...chips import ASCEND_910B, ASCEND_950
from .pipes import MTE2, MTE3, S, V

MIB = 1 << 20

DOCUMENTED = "documented"
FITTED_ON_ADD = "fitted on the example add_high_performance"
FITTED_ON_COPY = "fitted on the example data_copy, UB case 1"
FITTED_ON_GRID = "fitted on the empty kernel of the example simd_simt_grid_dim_config"
FROM_THE_910B = "the 910B's figure, for want of its own"
FROM_THE_950 = "the 950's figure, for want of its own"
_FROM_ADVICE = "inferred from the alignment that the example data_copy advises"


class Rate(NamedTuple):
    value: float
    source: str


class RepeatCycles(NamedTuple):
    """What one repeat of a vector instruction takes, by the width of its elements."""

    narrow: int  # up to 2 bytes
    wide: int
    follows_output: bool = False  # whether its repeats are those of its destination, whatever it reads


class Rates(NamedTuple):
    measured_cores: int  # of the chip that the vendor's timings are from
    clock_ghz: Rate
    l2_bytes: Rate
    l2_line_bytes: Rate
    core_bytes_per_ns: Rate  # one vector core's copies, when the L2 has the data
    cube_core_bytes_per_ns: Rate
    memory_bytes_per_ns: Rate  # between the L2 and memory, for all cores together
    load_latency_ns: Rate
    store_latency_ns: Rate
    copy_gap_ns: Rate  # the least from one copy's start to the next one's
    efficient_copy_bytes: Rate
    vector_startup_cycles: Rate
    two_source_cycles: Rate  # for each repeat, without a bank conflict
    read_banks: Rate  # blocks this many apart cannot be read in one cycle
    write_banks: Rate
    scalar_access_ns: Rate
    launch_ns: Rate
    next_block_ns: Rate  # for each block of a core but its first
    # By name, in lower case and without underscores. All are documented, and an instruction not here takes 1.
    repeat_cycles: Mapping[str, RepeatCycles]


def _each(names: str, narrow: int, wide: int, *, follows_output: bool = False) -> dict[str, RepeatCycles]:
    return dict.fromkeys(names.split(), RepeatCycles(narrow, wide, follows_output))


# The library builds ReduceSum and its kin from the reduction of a repeat, so they are given its rate.
_REPEAT_CYCLES_910B = (
    _each("exp ln sqrt div", 4, 2)
    | _each("muladddst gathermask", 2, 2)
    | _each("blockreducesum blockreducemax blockreducemin reducedatablock", 7, 1)
    | _each("wholereducesum wholereducemax wholereducemin reducerepeat reducesum reducemax reducemin", 7, 7)
    | _each("gather", 26, 13, follows_output=True)
    | _each("gatherb", 3, 3, follows_output=True)
    | _each("sort32 mrgsort", 16, 16, follows_output=True)
)
# Those of the register instructions that they are made of; the rest are the 910B's.
_REPEAT_CYCLES_950 = (
    _REPEAT_CYCLES_910B | _each("exp ln sqrt div", 8, 4) | _each("gather gatherelements", 4, 4, follows_output=True)
)

RATES = {
    ASCEND_910B: Rates(
        measured_cores=48,
        clock_ghz=Rate(1.85, DOCUMENTED),
        l2_bytes=Rate(192 * MIB, DOCUMENTED),
        l2_line_bytes=Rate(512, _FROM_ADVICE),
        core_bytes_per_ns=Rate(108, f"{DOCUMENTED}: the L2's 5.2 TB/s, over 48 cores"),
        cube_core_bytes_per_ns=Rate(216, f"{DOCUMENTED}: the same, over 24 cube cores"),
        memory_bytes_per_ns=Rate(1450, f"{FITTED_ON_ADD}; the documented peak is 1800"),
        load_latency_ns=Rate(210, FITTED_ON_ADD),
        store_latency_ns=Rate(84, FITTED_ON_ADD),
        copy_gap_ns=Rate(11, FITTED_ON_COPY),
        efficient_copy_bytes=Rate(16384, DOCUMENTED),
        vector_startup_cycles=Rate(22, FITTED_ON_ADD),
        two_source_cycles=Rate(1, DOCUMENTED),
        read_banks=Rate(16, DOCUMENTED),
        write_banks=Rate(16, DOCUMENTED),
        scalar_access_ns=Rate(6, f"{FITTED_ON_ADD}, whose case 0 takes 18 ns for two loads and a store"),
        launch_ns=Rate(6500, FITTED_ON_ADD),
        next_block_ns=Rate(600, FROM_THE_950),
        repeat_cycles=_REPEAT_CYCLES_910B,
    ),
    ASCEND_950: Rates(
        measured_cores=64,
        clock_ghz=Rate(1.65, DOCUMENTED),
        l2_bytes=Rate(128 * MIB, DOCUMENTED),
        l2_line_bytes=Rate(128, _FROM_ADVICE),
        core_bytes_per_ns=Rate(81, f"{DOCUMENTED}: the L2's 5.2 TB/s, over 64 cores"),
        cube_core_bytes_per_ns=Rate(162, f"{DOCUMENTED}: the same, over 32 cube cores"),
        memory_bytes_per_ns=Rate(1530, f"{FITTED_ON_ADD}; the documented peak is 1600"),
        load_latency_ns=Rate(275, FITTED_ON_ADD),
        store_latency_ns=Rate(84, FROM_THE_910B),
        copy_gap_ns=Rate(24, FITTED_ON_COPY),
        efficient_copy_bytes=Rate(16384, DOCUMENTED),
        vector_startup_cycles=Rate(30, FITTED_ON_ADD),
        two_source_cycles=Rate(2, FITTED_ON_ADD),
        read_banks=Rate(16, DOCUMENTED),
        write_banks=Rate(8, DOCUMENTED),
        scalar_access_ns=Rate(6, f"{FITTED_ON_ADD}, whose case 0 takes 18 ns for two loads and a store"),
        launch_ns=Rate(4600, FITTED_ON_GRID),
        next_block_ns=Rate(600, FITTED_ON_GRID),
        repeat_cycles=_REPEAT_CYCLES_950,
    ),
}
TIMED_PIPES = (S, V, MTE2, MTE3)  # those that these rates are for
