"""Each defect on a small input, mostly the one that the catalogue gives, and then its repair."""

from typing import NamedTuple

import numpy as np
import pytest

import ascendsim
from ascendsim import Chip, placeholder
from ascendsim.findings import Kind
from ascendsim.testing import Case

DEFAULT, ONE_CORE = Chip.named("Ascend950PR_9589"), Chip(1, 253952)
CATALOGUE = {defect.name: defect for defect in ascendsim.vendor_defects("scatter_update")}


class Example(NamedTuple):
    shape: tuple[int, ...]
    indices: object
    chip: Chip = DEFAULT
    deterministic: bool = False
    scalar: bool = False
    dtype: type = np.float32
    index_dtype: type = np.int32

    def case(self):
        """Equal indices get equal updates, so that the right answer is the same whichever wins."""
        indices = np.asarray(self.indices, self.index_dtype)
        values = (indices % 100 + 1).astype(self.dtype).reshape(-1, *[1] * (len(self.shape) - 1))
        updates = self.dtype(7) if self.scalar else np.broadcast_to(values, (len(indices), *self.shape[1:]))
        arguments = {"var": np.zeros(self.shape, self.dtype), "indices": indices, "updates": updates}
        return Case("scatter_update", arguments | {"deterministic": self.deterministic}, self.chip)


# The defect, whether the output is wrong (None if it is undefined), a symptom, and the input.
STRIKES = [
    ("narrow_keys_read_wide", True, None, Example((2,), [1] * 64)),
    ("narrow_keys_read_wide", True, None, Example((2, 64), [1] * 500, ONE_CORE)),
    ("narrow_keys_read_wide", True, Kind.OUT_OF_BOUNDS_READ, Example((60,), np.arange(200) % 60)),
    ("split_source_row", True, None, Example((66, 27641), range(66), ONE_CORE)),
    ("split_source_row", True, None, Example((2, 27641), [-1, 1], ONE_CORE)),
    ("split_source_row", None, Kind.RACE, Example((17, 512), [*range(7), -1, *range(8, 17)], Chip(2, 36864))),
    ("sorted_split_source_row", True, None, Example((1, 4097), [5] * 492 + [0] * 8, Chip(1, 73728))),
    ("mask_scalar_no_kernel", True, None, Example((1, 64), [0] * 64001, scalar=True)),
    (
        "mask_batch_overrun",
        None,
        Kind.OUT_OF_BOUNDS_WRITE,
        Example((200, 512), np.arange(1001) // 6, ONE_CORE, index_dtype=np.int64),
    ),
    ("mask_batch_overrun", True, Kind.OUT_OF_BOUNDS_READ, Example((200, 512), np.arange(2048) // 11, ONE_CORE)),
    (
        "mask_negative_col_tail",
        True,
        Kind.OUT_OF_BOUNDS_READ,
        Example((10, 2494), 9 - np.arange(1001) % 10, Chip(1, 196608), dtype=np.int8),
    ),
    ("mixed_split_overrun", None, Kind.OUT_OF_BOUNDS_WRITE, Example((2, 491053), [0, 1], Chip(48, 196608))),
    ("padded_rows_overrun", False, Kind.OUT_OF_BOUNDS_WRITE, Example((100, 65), range(65), deterministic=True)),
    ("unfreed_tile_hang", True, Kind.HANG, Example((1, 768), [0] * 4608, deterministic=True)),
    ("mask_reads_unordered", False, Kind.PIPE_HAZARD, Example((1, 64), [0] * 1001, ONE_CORE)),
    ("mask_reads_unordered", False, Kind.PIPE_HAZARD, Example((1, 512), [0] * 1001, ONE_CORE)),
    ("scalar_fill_unordered", False, Kind.PIPE_HAZARD, Example((1, 64), [0], scalar=True)),
    ("scalar_fill_unordered", False, Kind.PIPE_HAZARD, Example((1, 4097), [0] * 500, ONE_CORE, scalar=True)),
    ("tile_exceeds_ub", None, Kind.UB_OVERFLOW, Example((1, 4097), [0] * 500, Chip(1, 36864))),
    ("tile_exceeds_ub", None, Kind.UB_OVERFLOW, Example((1, 9300), [0] * 600, Chip(600, 36864), deterministic=True)),
    ("sentinel_only_tile", None, Kind.OUT_OF_BOUNDS_READ, Example((10,), [-1] + [3] * 63, deterministic=True)),
    ("index_truncated", True, None, Example((4,), [2**32 + 3], index_dtype=np.int64)),
]
HARMLESS = [
    ("overlapping_blocks", Kind.RACE, Example((129, 64), range(129))),
    ("queue_calls_unpaired", Kind.QUEUE_MISUSE, Example((128, 64), range(128), deterministic=True)),
    ("queue_calls_unpaired", Kind.UNMATCHED_FLAG, Example((1, 64), [0] * 64, deterministic=True)),
    ("index_size_from_enum", Kind.VENDOR_DEFECT, Example((32767, 64), np.arange(32768) % 32767, ONE_CORE)),
    ("compactions_before_stores", Kind.VENDOR_DEFECT, Example((64,), range(64), deterministic=True)),
]


def is_right(case, run):
    return np.array_equal(run.outputs[0], case.reference()[0])


def assert_repaired(case):
    run = case.simulate(repaired=True)
    assert is_right(case, run)
    assert not run.findings
    assert not run.plan.defects


@pytest.mark.parametrize(("name", "wrong", "symptom", "example"), STRIKES, ids=[row[0] for row in STRIKES])
def test_defect_strikes_and_is_repaired(name, wrong, symptom, example):
    case = example.case()
    checked, unchecked = case.simulate(), case.simulate(check=False)
    assert wrong in (None, not is_right(case, checked))
    assert (symptom or Kind.VENDOR_DEFECT, name) in {(finding.kind, finding.defect) for finding in checked.findings}
    assert name in {finding.defect for finding in unchecked.findings}
    assert_repaired(case)


@pytest.mark.parametrize(("name", "kind", "example"), HARMLESS, ids=[row[0] for row in HARMLESS])
def test_harmless_defect_is_a_note(name, kind, example):
    case = example.case()
    run = case.simulate()
    assert is_right(case, run)
    assert not run.findings
    assert name in run.plan.defects
    assert (kind, name) in {(note.kind, note.defect) for note in run.notes}


@pytest.mark.parametrize(
    ("name", "example"),
    [
        ("narrow_keys_read_wide", Example((2, 64), [0] * 500, ONE_CORE)),
        ("split_source_row", Example((65, 27641), [*range(65), -1], ONE_CORE)),
        ("mask_scalar_no_kernel", Example((1, 64), [1] * 64001, scalar=True)),
    ],
)
def test_values_that_hide_a_defect_leave_a_note(name, example):
    case = example.case()
    run = case.simulate()
    assert is_right(case, run)
    assert not run.findings
    assert name in {note.defect for note in run.notes}


@pytest.mark.parametrize(("path", "count"), [("simd", 2), ("simd_sort", 500)])
def test_duplicate_stores_unordered(path, count):
    case = Example((1, 64), [0] * count, ONE_CORE).case()
    assert not case.simulate().findings  # the order of equal bits does not matter

    updates = np.full((count, 64), 2, np.float32)
    updates[0] = 1
    case = Case(case.operator, case.arguments | {"updates": updates}, case.chip)
    checked, unchecked = case.simulate(), case.simulate(check=False)
    assert checked.plan.path == path
    assert [finding.kind for finding in checked.findings] == [Kind.PIPE_HAZARD, Kind.VENDOR_DEFECT]
    assert {finding.defect for finding in checked.findings + unchecked.findings} == {"duplicate_stores_unordered"}
    assert unchecked.findings
    assert_repaired(case)


@pytest.mark.parametrize(
    "example", [Example((2, 27640), [1], ONE_CORE), Example((1, 504), [0] * 1001, Chip(1, 36864))], ids=["simd", "mask"]
)
def test_zero_rows_per_tile(example):
    with pytest.raises(ValueError, match="zero_rows_per_tile"):
        example.case().plan()
    assert_repaired(example.case())


def test_size_product_wraps():
    arguments = placeholder((2**26, 64), np.float32), placeholder(2**32, np.int32), np.float32(1)
    shipped, repaired = (ascendsim.plan("scatter_update", *arguments, repaired=it) for it in (False, True))
    assert (shipped.path, shipped.defects) == ("empty", ("size_product_wraps",))
    assert (repaired.path, repaired.defects) == ("simd_sort", ())


def test_every_defect_is_shown():
    alone = {"duplicate_stores_unordered", "zero_rows_per_tile", "size_product_wraps"}
    assert {name for name, defect in CATALOGUE.items() if defect.repair} == {row[0] for row in STRIKES} | alone
    assert {name for name, defect in CATALOGUE.items() if not defect.repair} == {row[0] for row in HARMLESS}
