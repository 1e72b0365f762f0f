"""The two instructions that scatter_update's sort brought to the machine."""

import numpy as np
import pytest

import ascendsim
from ascendsim import Chip, lang
from ascendsim.findings import Kind
from ascendsim.results import Plan


def run(body, keys, architecture=lang.ASCEND_950):
    """`body(core, dst, keys)` gets the keys in the UB after 32 bytes of zeros, and returns how much of dst it wrote."""

    @lang.kernel(architecture=architecture, compiled=False)
    def wrapper(core, out, source):
        tile, dst = core.buffer(source.size, source.dtype), core.buffer(out.size, lang.int32)
        core.data_copy_pad(tile, source, source.size)
        core.pipe_barrier(lang.ALL)
        count = body(core, dst, tile[32 // source.itemsize :])
        core.pipe_barrier(lang.ALL)
        core.data_copy_pad(out, dst, count)

    def launch(device, plan, keys):
        out = device.inout("out", np.full(len(keys), -1, np.int32))
        device.launch(wrapper, 1, out, device.input("keys", np.pad(keys, (32 // keys.itemsize, 0))))
        return device.read(out)

    operator = lang.operator(
        "test", reference=lambda keys: keys, tiling=lambda chip, keys: Plan(cores_used=1), launch=launch
    )
    return ascendsim.simulate(operator, keys, chip=Chip(1, 8192))


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.int32, np.int64])
def test_find_changes(dtype):
    keys = np.random.default_rng(0).integers(3, size=300).astype(dtype) << 8 * np.dtype(dtype).itemsize - 3
    result = run(lambda core, dst, src: core.find_changes(dst, src, len(keys)), keys)
    (positions,) = result.outputs
    assert np.array_equal(positions[positions >= 0], np.flatnonzero(np.diff(keys, prepend=0)))
    assert not result.findings


@pytest.mark.parametrize(("dtype", "shift"), [(np.int16, 12), (np.int32, 0), (np.int32, 7), (np.int64, 60)])
def test_histogram_peak(dtype, shift):
    keys = np.random.default_rng(0).integers(-2000, 2000, 300).astype(dtype)

    def body(core, dst, src):
        core.histogram_peak(dst.reinterpret_cast(lang.float32), src, shift, len(keys))
        return 1

    bins = (keys.view(f"u{keys.itemsize}") >> shift & 255).astype(int)
    assert run(body, keys).outputs[0].view(np.float32)[0] == np.bincount(bins).max()


@pytest.mark.parametrize(
    ("kind", "architecture", "body"),
    [
        (Kind.ILLEGAL_INSTRUCTION, lang.ASCEND_910B, lambda core, dst, src: core.find_changes(dst, src, 16)),
        (Kind.OUT_OF_BOUNDS_WRITE, lang.ASCEND_950, lambda core, dst, src: 0 * core.find_changes(dst[8:], src, 16)),
        (Kind.OUT_OF_BOUNDS_READ, lang.ASCEND_950, lambda core, dst, src: 0 * core.find_changes(dst, src, 10**6)),
        (Kind.UNINITIALIZED, lang.ASCEND_950, lambda core, dst, src: 0 * core.find_changes(src, dst[8:], 4)),
    ],
)
def test_misuse_is_reported(kind, architecture, body):
    assert kind in {finding.kind for finding in run(body, np.arange(16, dtype=np.int32), architecture).findings}
