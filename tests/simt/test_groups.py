"""Cooperative groups."""

import numpy as np
import pytest

from ascendsim import ascendc, lang

from ..registers.frame import A5

BODY = """
    using namespace cooperative_groups;
    thread_block block = this_thread_block();
    auto tile = tiled_partition<8>(block);
    int total = block.thread_rank();
    for (unsigned distance = tile.size() / 2; distance; distance /= 2) total += tile.shfl_xor(total, distance);
    coalesced_group thirds = binary_partition(tile, tile.thread_rank() % 3 == 0);
    __gm__ int32_t* row = y + 4 * block.thread_rank();
    row[0] = total, row[1] = tile.meta_group_rank();
    row[2] = thirds.shfl_down(block.thread_rank(), 1), row[3] = thirds.ballot(tile.thread_rank() > 2);
    block.sync();
    if (syncs) tile.sync();
"""


def test_tiles_shuffle_and_vote_by_their_own_ranks(cpp, any_compiler):
    kernel = cpp("__gm__ int32_t* y, bool syncs", BODY, '#include "simt_api/cooperative_groups.h"', threads=(8, 8))
    run = lang.launch(kernel, 1, lang.Output((8, 8, 4), np.int32), False, chip=A5)
    totals, tiles, neighbours, ballots = np.moveaxis(run.outputs[0], -1, 0)
    threads = np.arange(64).reshape(8, 8)
    assert not run.findings
    assert (totals == threads.sum(1, keepdims=True)).all() and (tiles == threads // 8).all()
    assert (neighbours == threads[:, [3, 2, 4, 6, 5, 7, 6, 7]]).all()
    assert (ballots == np.where(threads % 8 % 3, 0b11100, 0b110)).all()
    with pytest.raises(ascendc.NotModelledError, match="sync of a group"):
        lang.launch(kernel, 1, lang.Output(256, np.int32), True, chip=A5)


def test_a_shuffle_from_a_lane_that_was_never_started_is_a_note(cpp, any_compiler):
    kernel = cpp("__gm__ int32_t* y", "y[threadIdx.x] = asc_shfl_down(7, 1);", threads=5)
    run = lang.launch(kernel, 1, lang.Output(5, np.int32), chip=A5)
    (note,) = run.notes
    assert run.outputs[0][:4].tolist() == [7] * 4
    assert "asc_shfl_down takes the value of lane 5" in note.message
