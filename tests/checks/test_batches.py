"""Long loops over single elements, whose accesses are checked in batches. tests/oracles/batches.py has random ones."""

import numpy as np
import pytest

from ascendsim import lang
from ascendsim.lang import ALL, ASCEND_950, int32
from ascendsim.simulator.state.regions import Region
from tests.oracles.programs import with_early_shortcuts, without_shortcuts

ROWS, THREADS = 20_000, 64


@lang.kernel(architecture=ASCEND_950, auto_sync=False, compiled=True)
def scatter(core, var, rows, values, width):
    share = rows.size // core.blocks
    tile = core.buffer(share, int32)
    core.data_copy_pad(tile, rows[core.id * share :], share)
    core.pipe_barrier(ALL)
    for item in core.simt(THREADS, share * width):
        row = tile.get_value(item // width)
        var.set_value(row * width + item % width, values.load(core.id * share * width + item))


def told(run):
    return [(str(it), it.count) for it in (*run.findings, *run.notes)], run.outputs[0].tobytes()


@pytest.mark.parametrize(("targets", "distinct"), [(4 * ROWS, 2**30), (ROWS // 8, 2**30), (ROWS, 2)])
def test_a_scatter_has_the_bits_and_the_races_that_it_has_without_shortcuts(targets, distinct):
    random = np.random.default_rng(0)
    rows, values = (
        random.integers(targets, size=ROWS, dtype=np.int32),
        random.integers(distinct, size=ROWS, dtype=np.int32),
    )
    arguments = lang.InOut(np.zeros(targets, np.int32)), rows, values, 1
    run = lang.launch(scatter, 4, *arguments)
    with without_shortcuts():
        assert told(run) == told(lang.launch(scatter, 4, *arguments))
    assert {it.kind for it in run.findings} == {"race"}


@lang.kernel(architecture=ASCEND_950, auto_sync=False, compiled=True)
def overwrites_a_shared_row(core, y, culprit):
    rows = core.buffer(ROWS, int32)
    core.duplicate(rows, 0, ROWS)
    for item in core.simt(THREADS, 4 * ROWS):
        y.set_value(item, rows.get_value(item // 4))
        if item == culprit:
            rows.set_value(ROWS // 2, 1)


@pytest.mark.parametrize("culprit", [2 * ROWS + 4 * THREADS, 2 * ROWS + 4 * THREADS + 1, 2 * ROWS + 9])
def test_a_store_races_with_reads_long_before_it_even_if_its_own_thread_made_one(culprit):
    (race,) = lang.launch(overwrites_a_shared_row, 1, lang.Output(4 * ROWS, np.int32), culprit).findings
    assert (race.kind, race.offset) == ("race", ROWS // 2)
    assert f"thread {culprit % THREADS} writes" in race.message
    assert any(
        f"thread {reader % THREADS} reads" in race.message
        for reader in {2 * ROWS + it for it in range(4)} - {culprit - 4 * THREADS}
    )


@lang.kernel(architecture=ASCEND_950, auto_sync=False, compiled=True)
def polls_after_work(core, flags, data, watched):
    for item in core.simt(3):
        total = 0
        for position in range(ROWS if item == 0 else 0):
            total += flags.get_value(position)
        while core.id == 0 and total == 0:
            for position in range(watched):
                total += flags.get_value(ROWS + position)
            total += item < 2  # so only the last thread waits
        if item == 2:
            flags.set_value(ROWS + watched - 1 + (core.id == 0), 1)
            data.set_value(core.id, total)


@pytest.mark.parametrize("watched", [1, 7, 1000])
def test_a_thread_that_begins_to_poll_within_a_batch_lets_the_others_run(watched):
    run = lang.launch(polls_after_work, 2, lang.InOut(np.zeros(2 * ROWS, np.int32)), lang.Output(2, np.int32), watched)
    assert not run.findings
    assert run.outputs[1].tolist() == [1, 0]


@lang.kernel(architecture=ASCEND_950, compiled=False)
def stops_in_a_batch(core, y):
    for item in core.simt(THREADS):
        y.set_value(item, item)
        if item == THREADS // 2:
            core.buffer(8, int32)


def test_stores_that_were_put_off_land_even_if_the_kernel_halts():
    with with_early_shortcuts():
        run = lang.launch(stops_in_a_batch, 1, lang.InOut(np.zeros(THREADS, np.int32)))
    assert [it.kind for it in run.findings] == ["illegal_instruction"]
    assert run.outputs[0].tolist() == [it * (it <= THREADS // 2) for it in range(THREADS)]


@pytest.mark.parametrize(("share", "kinds"), [(320, []), (324, ["scalar_cache"])])
def test_a_scalar_loop_is_logged_as_one_run_and_still_shares_its_last_cache_line(share, kinds):
    logged = []

    @lang.kernel(compiled=False)
    def fills(core, y):
        for position in range(core.id * share, (core.id + 1) * share):
            y.set_value(position, position)
        logged.append(Region.from_address(y._word("region")).log.length)

    with with_early_shortcuts():
        run = lang.launch(fills, 2, lang.Output(2 * share, np.int32))
    assert [it.kind for it in run.findings] == kinds
    assert logged[-1] < 16
