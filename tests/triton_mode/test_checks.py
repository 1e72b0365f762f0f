"""Each check has a kernel with a flag that breaks it. Without the flag it is the repaired twin."""

import numpy as np
import pytest

from ascendsim import Kind
from ascendsim.triton import TritonMode

from .standins import extension, tl, torch, triton

CASES = []


def case(kind, line, words):
    """The function launches the kernel. `line` is part of the line at fault, and `words` of the message."""

    def register(launch):
        CASES.append(pytest.param(launch, kind, line, words, id=launch.__name__))

    return register


@triton.jit
def copy(
    x_ptr, out_ptr, n, LOADS_ALL: tl.constexpr = False, STORES_ALL: tl.constexpr = False, BLOCK: tl.constexpr = 16
):
    lanes = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    x = tl.load(x_ptr + lanes, mask=(lanes < n) | LOADS_ALL)
    tl.store(out_ptr + lanes, x, mask=(lanes < n) | STORES_ALL)


@case(Kind.OUT_OF_BOUNDS_READ, "x = tl.load", "x_ptr[16:32]")
def load_without_a_mask(broken):
    copy[(2,)](torch.ones(20), torch.empty(20), 20, LOADS_ALL=broken)


@case(Kind.OUT_OF_BOUNDS_WRITE, "tl.store(out_ptr", "out_ptr[16:32]")
def store_without_a_mask(broken):
    copy[(2,)](torch.ones(20), torch.empty(20), 20, STORES_ALL=broken)


@case(Kind.UB_OVERFLOW, "tl.", "262144 bytes")
def block_too_large(broken):
    copy[(1,)](torch.ones(20), torch.empty(20), 20, BLOCK=65536 if broken else 32768)


@case(Kind.INVALID_INPUT, "copy[(256, 256 if broken", "65536 programs")
def grid_too_large(broken):
    copy[(256, 256 if broken else 1)](torch.ones(20), torch.empty(20), 0)


@case(Kind.UNINITIALIZED, "tl.store(out_ptr", "out_ptr[16]; it comes from memory in x_ptr")
def half_written_by_an_earlier_launch(broken):
    middle = torch.empty(20, device="npu")
    copy[(1 if broken else 2,)](torch.ones(20), middle, 20)
    copy[(2,)](middle, torch.empty(20), 20)


@case(Kind.UNINITIALIZED, "tl.store(out_ptr", "out_ptr[19]")
def half_written_through_numpy(broken):
    x = torch.empty(20)
    x.numpy()[: 19 if broken else 20] = 1
    copy[(2,)](x.npu(), torch.empty(20), 20)


@case(Kind.UNINITIALIZED, "tl.store(out_ptr", "out_ptr[0]")
def filled_with_the_very_pattern_of_garbage(broken):
    x = torch.empty(20, dtype=torch.uint8)
    x[1 if broken else 0 :] = 0xCD
    copy[(2,)](x, torch.empty(20), 20)


@triton.jit
def scatter_add(index_ptr, out_ptr, n, PADDING_TOO: tl.constexpr):
    lanes = tl.arange(0, 8)
    index = tl.load(index_ptr + lanes, mask=lanes < n, other=-1)
    tl.atomic_add(out_ptr + index, 1.0, mask=None if PADDING_TOO else lanes < n)


@case(Kind.OUT_OF_BOUNDS_WRITE, "tl.atomic_add", "out_ptr[-1]")
def atomic_add_whose_padding_lanes_lack_a_mask(broken):
    scatter_add[(2,)](torch.tensor([0, 1, 1]), torch.zeros(2), 3, broken)


@case(Kind.UNINITIALIZED, "tl.atomic_add", "out_ptr[0]")
def atomic_add_to_empty_memory(broken):
    scatter_add[(2,)](torch.tensor([0, 1, 1]), (torch.empty if broken else torch.zeros)(2), 3, False)


@case(Kind.UNINITIALIZED, "tl.atomic_add", "the address of tl.atomic_add")
def undefined_index(broken):
    index = torch.empty(3, dtype=torch.int32)
    scatter_add[(1,)](index if broken else index.zero_(), torch.zeros(2), 3, False)


@triton.jit
def count(counts_ptr, seen_ptr, out_ptr, READS_COUNTS: tl.constexpr):
    lanes = tl.arange(0, 8)
    tl.atomic_add(counts_ptr + lanes % 2, 1)
    tl.store(out_ptr + tl.program_id(0), tl.load(counts_ptr if READS_COUNTS else seen_ptr))


@case(Kind.RACE, "tl.", "counts_ptr[0]")
def counts_are_read_while_others_add(broken):
    count[(2,)](*(torch.zeros(2, dtype=torch.int32) for _ in range(3)), broken)


@case(Kind.RACE, "tl.", "counts_ptr/seen_ptr[0]")
def counts_are_read_through_another_argument(broken):
    counts, seen, out = (torch.zeros(2, dtype=torch.int32) for _ in range(3))
    count[(2,)](counts, counts if broken else seen, out, False)


@triton.jit
def total(x_ptr, out_ptr, n, HOW: tl.constexpr):
    lanes = tl.arange(0, 8)
    x = tl.load(x_ptr + lanes, mask=lanes < n, care_padding=False)
    part = tl.sum(x if HOW == "padded" else tl.where(lanes < n, x, 0))
    if HOW == "racing":
        tl.store(out_ptr, tl.load(out_ptr) + part)
    elif HOW == "branching":
        if part > 0:
            tl.atomic_add(out_ptr, 1)
    else:
        tl.atomic_add(out_ptr, part)


@case(Kind.UNINITIALIZED, "tl.atomic_add(out_ptr, part)", "care_padding=False")
def padding_in_a_sum(broken):
    total[(1,)](torch.ones(5), torch.zeros(1), 5, "padded" if broken else "")


@case(Kind.RACE, "tl.store(out_ptr, tl.load", "program 1")
def programs_add_without_an_atomic(broken):
    total[(2,)](torch.ones(5), torch.zeros(1), 5, "racing" if broken else "")


@case(Kind.UNINITIALIZED, "if part > 0", "this branch")
def undefined_branch(broken):
    total[(1,)]((torch.empty if broken else torch.ones)(5), torch.zeros(1), 5, "branching")


@case(Kind.INTEGER_WRAP, "part = tl.sum", "gives -12 for 500")
def narrow_sum(broken):
    total[(1,)](torch.full((5,), 100, dtype=torch.int8 if broken else torch.int16), torch.zeros(1), 5, "")


@triton.jit
def far_row(x_ptr, out_ptr, row, stride, WIDE: tl.constexpr):
    start = (row.to(tl.int64) if WIDE else row) * stride
    tl.store(out_ptr + tl.arange(0, 4), tl.load(x_ptr - (1 << 32) * WIDE + start + tl.arange(0, 4)))


@case(Kind.INTEGER_WRAP, "tl.store(out_ptr", "reaches x_ptr[0] instead of x_ptr[4294967296]")
def offset_wraps_to_a_valid_one(broken):
    far_row[(1,)](torch.ones(4), torch.empty(4), 1 << 16, 1 << 16, WIDE=not broken)


@triton.jit
def count_down(out_ptr, n):
    while n != 0:
        n -= 2
    tl.store(out_ptr, n)


@case(Kind.HANG, "while n != 0", "")
def endless_loop(broken):
    count_down[(1,)](torch.empty(1), 7 if broken else 8)


@triton.jit
def poke(address):
    tl.store(address.to(tl.pointer_type(tl.uint8)), 7)


@case(Kind.OUT_OF_BOUNDS_WRITE, "tl.store(address", "")
def wild_pointer(broken):
    hosts, target = np.zeros(1, np.uint8), torch.zeros(1, dtype=torch.uint8)
    poke[(1,)](hosts.ctypes.data if broken else target.data_ptr())
    assert (hosts[0], target.item()) == (0, 0 if broken else 7)


@triton.jit
def pick(x_ptr, at):
    tl.device_assert(at >= 0, "at is negative")
    tl.store(x_ptr, extension.get_element(tl.load(x_ptr + tl.arange(0, 4)), (tl.abs(at),)))


@case(Kind.INVALID_INPUT, "tl.device_assert", "at is negative")
def failed_assertion(broken):
    pick[(1,)](torch.ones(4), -2 if broken else 2)


@case(Kind.OUT_OF_BOUNDS_READ, "get_element", "lane 4 of an axis that has 4")
def lane_outside_its_block(broken):
    pick[(1,)](torch.ones(4), 4 if broken else 3)


@triton.jit
def rotate(x_ptr, out_ptr, WAITS: tl.constexpr):
    tl.store(x_ptr + tl.program_id(0), tl.program_id(0))
    if WAITS:
        extension.sync_block_all("all_vector", 0)
    tl.store(out_ptr + tl.program_id(0), tl.load(x_ptr + (tl.program_id(0) + 1) % 3))


@case(Kind.RACE, "tl.store", "x_ptr[")
def missing_barrier(broken):
    out = torch.empty(3)
    rotate[(3,)](torch.zeros(3), out, not broken)
    assert broken or out.tolist() == [1, 2, 0]


@triton.jit
def add_under_a_lock(lock_ptr, out_ptr, LOCKS: tl.constexpr):
    while LOCKS and tl.atomic_cas(lock_ptr, 0, 1) == 1:
        pass
    tl.store(out_ptr, tl.load(out_ptr) + 1)
    if LOCKS:
        tl.atomic_xchg(lock_ptr, 0)


@case(Kind.RACE, "tl.store(out_ptr", "out_ptr[0]")
def missing_lock(broken):
    add_under_a_lock[(3,)](torch.zeros(1, dtype=torch.int32), torch.zeros(1), not broken)


@pytest.mark.parametrize(("launch", "kind", "line", "words"), CASES)
def test_the_broken_kernel_is_caught_and_its_twin_is_clean(mode, launch, kind, line, words):
    launch(False)
    assert mode.runs
    assert mode.findings == []
    launch(True)
    first = next(it for it in mode.findings if it.kind == kind)
    assert first.location.file == __file__
    assert line in first.location.source
    assert words in first.message
    assert "sync_all" not in first.message


@triton.jit
def patch(out_ptr):
    whole = tl.load(out_ptr + tl.arange(0, 8))
    tl.store(out_ptr + tl.arange(0, 8), extension.insert_slice(whole, tl.zeros((2,), tl.float32), (3,), (2,), (1,)))


def test_putting_undefined_lanes_back_is_no_finding(clean):
    patch[(1,)](torch.empty(8))


@triton.jit
def odd_lanes(x_ptr):
    lanes = tl.arange(0, 8)
    tl.store(x_ptr + lanes, 1, mask=(lanes % 2 == 1) & (lanes < 6))


def test_what_the_910b_cannot_do_is_a_note(clean):
    odd_lanes[(1,)](torch.zeros(6, dtype=torch.float64))
    messages = " ".join(it.message for it in clean.notes)
    assert "tl.store of fp64" in messages
    assert "no rectangle" in messages
    with TritonMode("Ascend950PR_9589") as newer:
        odd_lanes[(1,)](torch.zeros(8, dtype=torch.float64))
    assert newer.notes == []


def test_a_large_grid_is_legal_where_the_environment_says_so(clean, monkeypatch):
    monkeypatch.setenv("TRITON_ALL_BLOCKS_PARALLEL", "1")
    out = torch.empty(70_000)
    copy[(70_000,)](torch.ones(70_000), out, 70_000, BLOCK=1)
    assert out.sum() == 70_000


def test_an_unchecked_launch_still_keeps_to_its_bounds():
    with TritonMode(check=False) as mode:
        copy[(2,)](torch.empty(20), torch.empty(20), 20, STORES_ALL=True)
    assert [it.kind for it in mode.findings] == [Kind.OUT_OF_BOUNDS_WRITE]


@triton.jit
def wait_for_the_next(flags_ptr, data_ptr, ATOMIC: tl.constexpr):
    later = tl.program_id(0) + 1
    total = 0
    if later < tl.num_programs(0):
        while (tl.atomic_add(flags_ptr + later, 0) if ATOMIC else tl.load(flags_ptr + later, volatile=True)) == 0:
            pass
        total = tl.load(data_ptr + later)
    tl.store(data_ptr + later - 1, total + 1)
    tl.atomic_xchg(flags_ptr + later - 1, 1)


@pytest.mark.parametrize("atomic", [False, True])
def test_a_program_may_wait_for_a_later_one(clean, atomic):
    data = torch.empty(4, dtype=torch.int32)
    wait_for_the_next[(4,)](torch.zeros(4, dtype=torch.int32), data, atomic)
    assert data.tolist() == [4, 3, 2, 1]


@triton.jit
def multiply_atomically(out_ptr):
    done = False
    while not done:
        seen = tl.load(out_ptr)
        done = tl.atomic_cas(out_ptr, seen, seen * 3, sem="relaxed") == seen


def test_a_load_that_a_swap_validates_is_no_race(clean):
    out = torch.ones(1, dtype=torch.int32)
    multiply_atomically[(3,)](out)
    assert out.item() == 27


@triton.jit
def fetch(pointer):
    return tl.load(pointer + tl.arange(0, 4))


@triton.jit
def add_two(x_ptr, y_ptr):
    x = fetch(x_ptr)
    y = fetch(y_ptr)
    tl.store(x_ptr + tl.arange(0, 4), x + y)


def test_a_finding_in_a_helper_names_its_caller_and_has_a_report(mode, tmp_path):
    add_two[(1,)](torch.ones(4), torch.empty(0))
    (finding,) = mode.findings
    assert "y_ptr[0:4], but that tensor has 0 elements" in finding.message
    assert [it.source for it in finding.stack] == ["y = fetch(y_ptr)"]
    mode.runs[0].save_report(tmp_path / "run.html")
    assert "y_ptr[0:4]" in (tmp_path / "run.html").read_text(encoding="utf-8")
    with pytest.raises(RuntimeError, match="is not replayed"):
        mode.runs[0].explain(0)


def test_a_scatter_of_the_pattern_of_garbage_defines_it(clean):
    x = torch.empty(4, dtype=torch.uint8).index_fill_(0, torch.arange(4), 0xCD)
    add_two[(1,)](x, x)
