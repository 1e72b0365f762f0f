"""Each C++ spelling gives what the machine's instruction does from Python, with the same arguments."""

import numpy as np
import pytest

from ascendsim import lang

from .snippets import out

COUNT = 256
UNARY, BINARY = (1, 2, 9, 8), (1, 2, 1, 8, 1, 9)
MASK = (0x0F0F_0000_FFFF_1234, 0)

# In C++ and in Python: d is the result, a and b are sources, w is scratch, m is a bit mask and at holds byte offsets.
CASES = {
    **{f"{it}(d, a, b, 100);": f"core.{it.lower()}(d, a, b, 100)" for it in ("Add", "Sub", "Mul", "Div", "Max", "Min")},
    **{f"{it}(d, a, 1.5f, 100);": f"core.{it.lower()}(d, a, 1.5, 100)" for it in ("Adds", "Muls", "Maxs", "Mins")},
    **{f"{it}(d, a, 100);": f"core.{it.lower()}(d, a, 100)" for it in ("Abs", "Relu", "Exp", "Ln", "Sqrt")},
    **{f"{it}(d, a, 100);": f"core.{it.lower()}(d, a, 100)" for it in ("Rsqrt", "Sigmoid", "Silu")},
    "Sub(d, a, b, 30, 2, {1, 2, 1, 8, 1, 9});": "core.sub(d, a, b, 30, 2, BINARY)",
    "Sub(d, a, b, bits, 2, {1, 2, 1, 8, 1, 9});": "core.sub(d, a, b, MASK, 2, BINARY)",
    "Exp(d, a, bits, 2, {1, 2, 9, 8});": "core.exp(d, a, MASK, 2, UNARY)",
    "Muls(d, a, 3.0f, 30, 2, {1, 2, 9, 8});": "core.muls(d, a, 3, 30, 2, UNARY)",
    "MulAddDst(d, a, b, 100);": "core.mul_add_dst(d, a, b, 100)",
    "d = a * b;": "core.mul(d, a, b, COUNT)",
    "SetVectorMask<float>(0, bits[0]); Abs<float, false>(d, a, MASK_PLACEHOLDER, 2, {}); ResetMask();":
        "core.abs(d, a, MASK, 2)",
    "SetMaskCount(); SetVectorMask<float, MaskMode::COUNTER>(70); "
    "Adds<float, false>(d, a, 2, 70); SetMaskNorm(); ResetMask();":
        "core.adds(d, a, 2, 70)",
    "Duplicate(d, 7.0f, 20, 2, 2, 9);": "core.duplicate(d, 7, 20, 2, (2, 9))",
    "Arange(d, 2.0f, 0.5f, 99);": "core.arith_progression(d, 2, 0.5, 99)",
    "ShiftLeft(d.ReinterpretCast<uint32_t>(), at, 3, 64);": "core.shift_left(d.reinterpret_cast(np.uint32), at, 3, 64)",
    "Cast(d.ReinterpretCast<int32_t>(), a, RoundMode::CAST_CEIL, 64);":
        "core.cast(d.reinterpret_cast(np.int32), a, lang.CAST_CEIL, 64)",
    "Cast(d.ReinterpretCast<half>(), a, RoundMode::CAST_ODD, 60, 2, {1, 1, 4, 8});":
        "core.cast(d.reinterpret_cast(np.float16), a, lang.CAST_ODD, 60, 2, (1, 1, 4, 8))",
    "Compare(m, a, b, CMPMODE::GE, 128); Select(d, m, a, b, SELMODE::VSEL_TENSOR_TENSOR_MODE, 128);":
        "core.max(d, a, b, 128)",
    "Compares(m, a, 2.0f, CMPMODE::LT, 128); Select(d, m, a, 2.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 128);":
        "core.mins(d, a, 2, 128)",
    "CompareScalar(m, a, 2.0f, CMPMODE::GT, 64, 1, {}); Select(d, m, a, b, SELMODE::VSEL_CMPMASK_SPR, 64, 2, {});":
        "core.compare_scalar(m, a, 2, lang.GT, 64); core.select(d, m, a, b, 64, 2, reuse_mask=True)",
    "Gather(d, a, at, 32, 50);": "core.gather(d, a, at, 32, 50)",
    "GatherMask(d, a, 2, false, 0, {1, 2, 8, 0}, kept); d.SetValue(200, kept);":
        "d.set_value(200, core.gather_pattern(d, a, 2, 0, (1, 2, 8, 0)))",
    "GatherMask(d, a, at, true, 90, {1, 1, 8, 8}, kept); d.SetValue(200, kept);":
        "d.set_value(200, core.gather_mask(d, a, at, 90, (1, 1, 8, 8)))",
    "GatherMask(d, a, at, true, 0, {1, 1, 8, 8}, kept); d.SetValue(200, kept);": "d.set_value(200, 0)",
    "Brcb(d, a, 2, {1, 9});": "core.brcb(d, a, 2, (1, 9))",
    "PairReduceSum(d, a, 2, 64, 1, 1, 9);": "core.pair_reduce_sum(d, a, 2, 64, 1, 1, 9)",
    "ReducePairElem<ReduceType::SUM>(d, a, 64, 2, 1, 1, 9);": "core.pair_reduce_sum(d, a, 2, 64, 1, 1, 9)",
    "BlockReduceMax(d, a, 2, 64, 1, 1, 9);": "core.block_reduce_max(d, a, 2, 64, 1, 1, 9)",
    "ReduceDataBlock<ReduceType::MIN>(d, a, 64, 2, 1, 1, 9);": "core.block_reduce_min(d, a, 2, 64, 1, 1, 9)",
    "WholeReduceSum(d, a, 50, 3, 2, 1, 9);": "core.whole_reduce_sum(d, a, 50, 3, 2, 1, 9)",
    "WholeReduceMin(d, a, 50, 3, 1, 1, 9, ReduceOrder::ORDER_INDEX_VALUE);":
        "core.whole_reduce_min(d, a, 50, 3, 1, 1, 9, lang.ORDER_INDEX_VALUE)",
    "ReduceRepeat<ReduceType::MAX>(d, a, 50, 3, 1, 1, 9);": "core.whole_reduce_max(d, a, 50, 3, 1, 1, 9)",
    "ReduceSum<float>(d, a, w, 200);": "core.reduce_sum(d, a, w, 200)",
    "ReduceMax(d, a, w, 200, true);": "core.reduce_max(d, a, w, 200, cal_index=True)",
    "ReduceMin(d, a, w, 50, 3, 9, true);": "core.reduce_min(d, a, w, 50, 3, 9, cal_index=True)",
    "DataCopy(d, a, {3, 2, 1, 4});": "core.data_copy(d, a, (3, 2, 1, 4))",
    "DataCopyPad(d, xGm, DataCopyExtParams{2, 12, 4, 1, 0}, {true, 2, 3, -1.0f});":
        "core.data_copy_pad(d, x, (2, 12, 4, 1), 2, 3, -1)",
    "DataCopyPad(d, xGm, DataCopyParams{2, 12, 4, 1}, DataCopyPadParams{true, 2, 3, 0x40000000});":
        "core.data_copy_pad(d, x, (2, 12, 4, 1), 2, 3, 2)",
}  # fmt: skip

SETUP = """
    TPipe pipe;
    TBuf<> pool;
    pipe.InitBuffer(pool, 6 * 1024);
    LocalTensor<float> d = pool.Get<float>(256), a = pool.Get<float>()[256], b = a[256], w = b[256];
    auto m = w[256].ReinterpretCast<uint8_t>();
    auto at = w[512].ReinterpretCast<uint32_t>();
    GlobalTensor<float> xGm = Global(x), yGm = Global(y);
    uint64_t bits[] = {0x0F0F0000FFFF1234, 0}, kept;
    DataCopy(a, xGm, 512);
    DataCopy(at, Global(offsets), 64);
    auto run = [&](auto instruction) {
        Duplicate(d, 0.25f, 256);
        PipeBarrier<PIPE_ALL>();
        instruction();
        PipeBarrier<PIPE_ALL>();
        DataCopy(yGm, d, 256);
        PipeBarrier<PIPE_ALL>();
        yGm = yGm[256];
    };
"""


@lang.kernel(compiled=False)
def twin(core, x, offsets, y):
    d, a, w = core.buffer(COUNT, x.dtype), core.buffer(2 * COUNT, x.dtype), core.buffer(COUNT, x.dtype)
    m, at = core.buffer(COUNT, np.uint8), core.buffer(64, np.uint32)
    core.data_copy(a, x, 2 * COUNT)
    core.data_copy(at, offsets, 64)
    for position, statement in enumerate(CASES.values()):
        core.duplicate(d, 0.25, COUNT)
        core.pipe_barrier(lang.ALL)
        exec(statement, globals(), {"core": core, "x": x, "d": d, "a": a, "b": a[COUNT:], "w": w, "m": m, "at": at})
        core.pipe_barrier(lang.ALL)
        core.data_copy(y[position * COUNT :], d, COUNT)
        core.pipe_barrier(lang.ALL)


@pytest.mark.parametrize("chip", ["Ascend910B2", "Ascend950PR_9589"])
def test_every_spelling_gives_the_bits_of_its_python_twin(cpp, compiler, chip):
    body = SETUP + "".join(f"run([&] {{ {it} }});\n" for it in CASES)
    kernel = cpp("__gm__ float* x, __gm__ uint32_t* offsets, __gm__ float* y", body, isolated=False)
    rng = np.random.default_rng(0)
    arguments = rng.uniform(0.5, 4, 2 * COUNT).astype(np.float32), 4 * rng.permutation(64).astype(np.uint32)
    ours, theirs = (lang.launch(it, 1, *arguments, out((len(CASES), COUNT)), chip=chip) for it in (kernel, twin))
    assert not ours.findings
    assert not theirs.findings
    rows = zip(CASES, ours.outputs[0], theirs.outputs[0], strict=True)
    assert [case for case, got, wanted in rows if got.tobytes() != wanted.tobytes()] == []
