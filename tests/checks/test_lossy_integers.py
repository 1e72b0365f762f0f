"""An integer that wrapped or was rounded is a finding where it becomes an address or a length, and only there."""

import numpy as np
import pytest

from ascendsim.findings import by_cause
from ascendsim.lang import ALL, ASCEND_950, CAST_ROUND, InOut, Workspace, float32, int32, int64, kernel, launch, uint32
from tests.checks.expectations import X, load, store

ROWS = np.zeros(80_000, np.float32)


def described(run):
    return [(it.kind, it.location.source.split("(")[0], it.other.source.split("(")[0]) for it in run.findings]


@pytest.mark.parametrize("python_cores", [(), [0]])
def test_a_rounded_integer_becomes_an_address(python_cores):
    @kernel(compiled=True)
    def round_trip(core, x, y):
        index, real = core.buffer(8, int32), core.buffer(8, float32)
        core.data_copy_pad(index, x, 1)
        core.pipe_barrier(ALL)
        core.cast(real, index, CAST_ROUND, 1)  # first
        core.cast(index, real, CAST_ROUND, 1)
        y.set_value(index.get_value(0), 1)

    def run(number):
        return launch(
            round_trip, 1, np.int32([number]), InOut(np.zeros(2**24 + 5000, np.int8)), python_cores=python_cores
        )

    assert described(run(16781441)) == [("lossy_cast", "core.cast", "y.set_value")]
    assert run(16781441).findings[0].location.source.endswith("# first")
    assert not run(16781440).findings


def as_index(core, y, tile):
    y.set_value(tile.get_value(0), 1)


def as_row(core, y, tile):
    row = int(tile.get_value(0)) // 8
    if 0 <= row < 10_000:
        store(core, y[row * 8 :], tile.reinterpret_cast(float32), 1)


def as_length(core, y, tile):
    core.data_copy_pad(core.buffer(10_000, float32), y, tile.load(0).item() - 70_000)


def as_loop_bound(core, y, tile):
    for at in range(tile.get_value(0) - 72_700):
        y.set_value(at, 1)


def as_offsets(core, y, tile):
    core.gather(core.buffer(8, float32), load(core, y, 20_000), tile.reinterpret_cast(uint32), 0, 1)


def stored(core, y, tile):
    store(core, y, tile.reinterpret_cast(float32), 1)


def stored_by_the_scalar_unit(core, y, tile):
    y.set_value(0, tile.get_value(0) % 1000)


def branched_on(core, y, tile):
    if tile.get_value(0) & 1:
        y.set_value(0, 1)


def only_the_other_lane(core, y, tile):
    y.set_value(tile.get_value(1), 1)
    y.set_value(0, tile.get_value(0))


def product(use):
    @kernel(compiled=False)
    def run(core, x, y):
        tile = load(core, x, 2)
        core.muls(tile, tile, 53688, 2)
        use(core, y, tile)

    return launch(run, 1, np.int32([80_000, 1]), InOut(ROWS))


@pytest.mark.parametrize("use", [as_index, as_row, as_length, as_loop_bound, as_offsets])
def test_a_wrapped_lane_becomes_an_address_or_a_length(use):
    ((kind, at, _),) = described(product(use))
    assert (kind, at) == ("integer_wrap", "core.muls")


@pytest.mark.parametrize("use", [stored, stored_by_the_scalar_unit, branched_on, only_the_other_lane])
def test_a_hash_is_no_finding(use):
    assert not product(use).findings


BIG = {np.int16: 2**14, np.int32: 2**30, np.int64: 2**62}
OPERATIONS = {
    "add": lambda core, tile: (core.add(tile, tile, tile, 1), core.add(tile, tile, tile, 1)),
    "sub": lambda core, tile: core.sub(tile, tile[tile.size // 2 :], tile, 1),
    "mul": lambda core, tile: core.mul(tile, tile, tile, 1),
    "shift_left": lambda core, tile: core.shift_left(tile, tile, 2, 1),
    "muls": lambda core, tile: core.muls(tile, tile, 4, 1, 1) if tile.itemsize < 8 else core.muls(tile, tile, 4, 1),
}


@pytest.mark.parametrize("dtype", BIG)
@pytest.mark.parametrize("name", OPERATIONS)
@pytest.mark.parametrize("wraps", [True, False])
def test_each_operation_and_width_through_a_workspace(name, dtype, wraps):
    @kernel(architecture=ASCEND_950, compiled=False)
    def run(core, x, table, workspace):
        tile = load(core, x, 32)
        OPERATIONS[name](core, tile)
        store(core, workspace, tile, 1)
        core.pipe_barrier(ALL)
        table.get_value(load(core, workspace, 1).get_value(0) % 200)

    x = np.repeat(np.array([BIG[dtype], -2 * BIG[dtype]] if wraps else [3, 5], dtype), 16)
    assert [it.kind for it in launch(run, 1, x, X, Workspace(1, dtype)).findings] == ["integer_wrap"] * wraps


def test_a_sum_of_values_wraps():
    @kernel(compiled=True)
    def offset(core, x, y):
        total = x.load(0) + x.load(1)
        y.set_value(total.item(), 1)

    run = launch(offset, 1, np.int32([2**31 - 1, 2]), InOut(X))
    ((cause, (consequence,)),) = by_cause(run.findings)
    assert (cause.kind, cause.location.source[:5], consequence.kind) == ("integer_wrap", "total", "out_of_bounds_write")


def test_a_programs_offsets_wrap():
    @kernel(pipes=False, compiled=False)
    def gather(core, x, rows):
        narrow, offsets = core.buffer(1, int32), core.buffer(1, int64)
        core.tl_load(narrow, rows, 1)
        core.muls(narrow, narrow, 2**16, 1)
        core.cast(offsets, narrow, CAST_ROUND, 1)
        core.tl_gather(core.buffer(1, float32), x, offsets, 1)

    assert described(launch(gather, 1, X, np.int32([2**16]))) == [("integer_wrap", "core.muls", "core.tl_gather")]
