from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import ascendsim
from ascendsim import Chip, reference, simulator
from ascendsim.arrays import as_bits
from ascendsim.findings import KernelError, KernelWarning, Kind
from ascendsim.lang import Device
from ascendsim.simulator.kernels.scatter_update import host
from ascendsim.testing.strategies import scatter_update_cases

RACY_PATHS = ["simt", "simt_sort", "simd", "simd_sort", "simd_mask"]
PATHS = [*RACY_PATHS, "deterministic_split_col", "deterministic_simt", "deterministic_simd", "empty"]
# The simulator finishes each instruction before the next, so these leave its output right.
MISSING_WAITS = {"mask_reads_unordered", "scalar_fill_unordered", "duplicate_stores_unordered"}


def cases(path=None):
    valid = st.just(True) if path == "empty" else st.sampled_from([True, True, False])
    return valid.flatmap(lambda it: scatter_update_cases(path=path, valid=it, max_bytes=2**20))


def as_rows(case):
    """var, and the indices that are in range with their updates: as bits, with one axis for a row."""
    var, indices, updates = (case.arguments[name] for name in ("var", "indices", "updates"))
    width, index = int(np.prod(var.shape[1:])), indices.reshape(-1)
    rows = as_bits(updates).reshape((1, 1) if updates.shape in ((), (1,)) else (index.size, width))
    kept = (index >= 0) & (index < len(var))
    return as_bits(var).reshape(len(var), width), index[kept], np.broadcast_to(rows, (index.size, width))[kept]


def is_right(case, run):
    (output,), (expected,) = run.outputs, case.reference()
    assert (output.shape, output.dtype) == (expected.shape, expected.dtype)
    if run.plan.path not in RACY_PATHS or case.arguments["deterministic"]:
        return output.tobytes() == expected.tobytes()
    var, index, updates = as_rows(case)
    output = as_bits(output).reshape(var.shape)
    explained = output == var
    explained[index] = False
    np.logical_or.at(explained, index, output[index] == updates)
    return explained.all()


def may_race(case, plan):
    index = as_rows(case)[1]
    return plan.path in RACY_PATHS and len(np.unique(index)) < len(index)


def named(run):
    return {finding.defect for finding in run.findings} - {None}


@pytest.mark.parametrize("path", PATHS)
@settings(max_examples=30)
@given(data=st.data(), schedule=st.none() | st.integers(0, 9))
def test_repaired_kernels_are_right_and_clean(path, data, schedule):
    case = data.draw(cases(path))
    run = case.simulate(repaired=True, schedule=schedule)
    assert is_right(case, run)
    assert {finding.kind for finding in run.findings} <= ({Kind.RACE} if may_race(case, run.plan) else set())
    assert not any(finding.defect for finding in run.findings + run.notes)
    assert {note.kind for note in run.notes} <= {Kind.RACE, Kind.INVALID_INPUT, Kind.LOSSY_CAST}  # none suppressed


@pytest.mark.parametrize("path", PATHS)
@settings(max_examples=30)
@given(data=st.data())
def test_shipped_kernels_are_right_or_name_a_defect(path, data):
    case = data.draw(cases(path))
    checked, unchecked = case.simulate(), case.simulate(check=False)
    assert checked.outputs[0].tobytes() == unchecked.outputs[0].tobytes()
    assert named(checked) == named(unchecked)
    if named(checked) - MISSING_WAITS - {"padded_rows_overrun"}:
        return
    assert is_right(case, checked)
    unnamed = {finding.kind for finding in checked.findings if finding.defect is None}
    assert unnamed <= ({Kind.RACE} if may_race(case, checked.plan) else set())
    hazards = {finding.defect for finding in checked.findings if finding.kind == Kind.PIPE_HAZARD}
    assert hazards == named(checked) & MISSING_WAITS


@pytest.mark.parametrize(
    ("path", "width", "count", "deterministic", "winner"),
    [
        ("simt_sort", 2, 100, False, 99),  # tiles of 99 and 1: the later tile
        ("simd", 64, 100, False, 99),
        ("simd_sort", 64, 500, False, 412),  # tiles of 412 and 88: the first of the later tile
        ("simd_mask", 64, 1001, False, 0),
        ("deterministic_simt", 2, 100, True, 99),
        ("deterministic_split_col", 64, 100, True, 99),
    ],
)
def test_which_duplicate_wins_on_one_core(path, width, count, deterministic, winner):
    updates = np.arange(count, dtype=np.float32).repeat(width).reshape(count, width)
    arguments = np.zeros((1, width), np.float32), np.zeros(count, np.int32), updates
    run = ascendsim.simulate(
        "scatter_update", *arguments, deterministic=deterministic, chip=Chip(1, 253952), repaired=True
    )
    assert run.plan.path == path
    assert run.outputs[0].tolist() == [[winner] * width]
    assert not run.findings


@pytest.mark.parametrize("path", PATHS[:-1])
@settings(max_examples=2)
@given(data=st.data())
def test_a_core_in_plain_python_gives_the_same_run(path, data):
    case = data.draw(scatter_update_cases(path=path, max_bytes=2**10))
    compiled, mixed = case.simulate(), case.simulate(python_cores=[0])
    assert mixed.outputs[0].tobytes() == compiled.outputs[0].tobytes()
    assert (mixed.counts, named(mixed)) == (compiled.counts, named(compiled))


def test_a_racy_path_says_so_and_the_schedule_changes_its_winner():
    arguments = np.zeros(2, np.float32), [1] * 20, np.arange(20, dtype=np.float32)
    runs = [ascendsim.simulate("scatter_update", *arguments, schedule=seed) for seed in range(4)]
    assert "race" in runs[0].plan.reasons[0]
    assert all([(it.kind, it.tensor, it.offset) for it in run.findings] == [(Kind.RACE, "var", 1)] for run in runs)
    assert len({run.outputs[0][1] for run in runs}) > 1


def test_an_index_out_of_range_is_skipped_with_a_note():
    run = ascendsim.simulate("scatter_update", [1.0, 2.0, 3.0], [2, -1, 3, 0], [10.0, 20.0, 30.0, 40.0])
    assert run.outputs[0].tolist() == [40, 2, 10]
    assert not run.findings
    assert [(note.kind, note.tensor, note.offset, note.count) for note in run.notes] == [
        (Kind.INVALID_INPUT, "indices", 1, 2)
    ]


@pytest.mark.parametrize("width", [3, 64])
@pytest.mark.parametrize("field", [{"is_indices_size_int64": True}, {"indices_cast_mode": 0}], ids=str)
def test_variants_that_only_huge_shapes_reach(width, field):
    random = np.random.default_rng(0)
    var, indices = np.zeros((300, width), np.float32), random.integers(300, size=200)
    arguments = {"var": var, "indices": indices, "updates": random.random((200, width), np.float32)}
    plan = ascendsim.plan("scatter_update", **arguments, deterministic=True, repaired=True)
    output = host.launch(Device(plan.chip), replace(plan, tiling=plan.tiling | field), **arguments, deterministic=True)
    assert np.array_equal(output, reference.scatter_update(**arguments))


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float8_e4m3fn, torch.int64])
def test_torch_tensors_move_as_bits(dtype):
    updates = torch.full((2, 8 * dtype.itemsize), 255, dtype=torch.uint8).view(dtype)  # NaN, with a payload
    var, indices = torch.zeros(3, 8, dtype=dtype), torch.tensor([2, 0])
    for module in (simulator, reference):
        output = module.scatter_update(var, indices, updates)
        assert output.dtype == dtype
        assert output.view(torch.uint8).float().mean(1).tolist() == [255, 0, 255]
    assert not var.view(torch.uint8).any()


def test_the_plain_call_warns_of_a_wrong_result_and_raises_on_a_hang():
    with pytest.warns(KernelWarning, match="index_truncated"):
        simulator.scatter_update(np.zeros(4, np.float32), [2**32 + 3], 1.0)
    arguments = np.zeros((1, 768), np.float32), np.zeros(4608, np.int32), np.ones((4608, 768), np.float32)
    with pytest.raises(KernelError, match="unfreed_tile_hang"):
        simulator.scatter_update(*arguments, deterministic=True)


@pytest.mark.parametrize(
    ("var", "chip", "error", "message"),
    [
        (np.zeros((2, 64)), None, TypeError, "var has dtype float64"),
        (np.zeros((2, 63), np.float32), Chip(4, 131072), ValueError, "ub_bytes=131072.*data cache"),
        (np.zeros((2, 64), np.float32), Chip(4, 32768), ValueError, "at least 36864"),
        (np.zeros((2, 64), np.float32), "Ascend910B2", ValueError, "950"),
    ],
)
def test_refusals_name_their_cause(var, chip, error, message):
    with pytest.raises(error, match=message):
        ascendsim.plan("scatter_update", var, [0], 1.0, chip=chip)
