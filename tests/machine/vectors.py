"""Run instructions on arrays that are already in the UB. A masked element is an undefined one, both ways."""

from typing import Any, NamedTuple

import ml_dtypes
import numpy as np

from ascendsim import lang

A910, A950 = "Ascend910B2", "Ascend950PR_9589"
BF16 = np.dtype(ml_dtypes.bfloat16)


class Outcome(NamedTuple):
    buffers: list[np.ma.MaskedArray]
    kinds: list[str]
    text: str
    returned: Any


def attempt(body, *arrays, chip=A910, check=True, auto_sync=True):
    """Call `body(core, *buffers)`. A list may stand for an array of float32."""
    arrays = [np.array(array, "f4") if isinstance(array, list) else array for array in arrays]
    after, returned = [], [None]

    @lang.kernel(compiled=False, auto_sync=auto_sync)
    def wrapper(core, *sources):
        buffers = [core.buffer(array.size, array.dtype, f"b{number}") for number, array in enumerate(arrays)]
        never_written = core.buffer(8, lang.uint8, "junk")
        for buffer, source, array in zip(buffers, sources, arrays, strict=True):
            if not np.ma.getmaskarray(array).all():
                core.data_copy_pad(buffer, source, array.size)
                core.pipe_barrier(lang.ALL)
                for index in np.flatnonzero(np.ma.getmaskarray(array)):
                    buffer.set_value(index, never_written.reinterpret_cast(array.dtype).load(0))
        core.pipe_barrier(lang.ALL)
        returned[0] = body(core, *buffers)
        after.extend(buffer.numpy()[: array.size] for buffer, array in zip(buffers, arrays, strict=True))

    run = lang.launch(wrapper, 1, *map(np.ma.getdata, arrays), chip=chip, check=check)
    text = "\n".join(finding.message for finding in run.findings + run.notes)
    return Outcome(after, [str(finding.kind) for finding in run.findings], text, returned[0])


def apply(name, dst, *arguments, chip=A910, **keywords):
    """The destination after one instruction that must give no finding. Arrays among the arguments go to the UB."""
    outcome = execute(name, dst, *arguments, chip=chip, **keywords)
    assert outcome.kinds == [], outcome.text
    return outcome.buffers[0]


def execute(name, *arguments, chip=A910, **keywords):
    def body(core, *buffers):
        unused = iter(buffers)
        placed = [next(unused) if isinstance(it, np.ndarray) else it for it in arguments]
        return getattr(core, name)(*placed, **keywords)

    return attempt(body, *[it for it in arguments if isinstance(it, np.ndarray)], chip=chip)


def blank(count, dtype="f4"):
    return np.ma.masked_all(count, dtype)


def holed(array, *indices):
    array = np.ma.array(array, copy=True)
    array[list(indices)] = np.ma.masked
    return array


def holes(array):
    return np.flatnonzero(np.ma.getmaskarray(array)).tolist()


def any_bits(dtype, count, seed=0):
    """Random bit patterns, so every exponent, with the dtype's edge values in front."""
    dtype = np.dtype(dtype)
    values = np.random.default_rng(seed).integers(0, 256, count * dtype.itemsize, np.uint8).view(dtype)
    if dtype.kind in "iu":
        edges = [np.iinfo(dtype).min, np.iinfo(dtype).max, 0, 1]
    else:
        info = ml_dtypes.finfo(dtype)
        edges = [0.0, np.inf, -np.inf, np.nan, info.max, info.smallest_subnormal, 1]
    values[: len(edges)] = np.roll(np.array(edges, dtype), seed)
    return values


def ordinary(dtype, count, seed=0):
    return np.random.default_rng(seed).normal(0, 3, count).astype(dtype)


def assert_same(actual, expected):
    """The same bits and the same undefined elements. All NaNs count as one."""
    assert holes(actual) == holes(expected)
    assert actual.dtype == expected.dtype
    actual, expected = np.ma.array(actual).compressed(), np.ma.array(expected).compressed()
    with np.errstate(invalid="ignore"):
        numbers = (actual == actual) | (expected == expected)
    bits = f"u{actual.itemsize}"
    np.testing.assert_array_equal(actual[numbers].view(bits), expected[numbers].view(bits))


def positions(repeats, enabled, itemsize, block_stride=1, repeat_stride=8):
    """The element that each enabled lane of each repeat stands for."""
    block, lanes = 32 // itemsize, np.asarray(enabled)
    return (np.arange(repeats)[:, None] * repeat_stride + lanes // block * block_stride) * block + lanes % block


def mask_of(enabled):
    bits = sum(1 << int(lane) for lane in enabled)
    return bits & (2**64 - 1), bits >> 64
