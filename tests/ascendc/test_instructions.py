"""Each C++ spelling gives what the machine's instruction does from Python, with the same arguments."""

import numpy as np
import pytest

from ascendsim import lang

from .snippets import out

COUNT = 256
UNARY, BINARY = (1, 2, 9, 8), (1, 2, 1, 8, 1, 9)
MASK = (0x0F0F_0000_FFFF_1234, 0)

# In C++ and in Python: d is the result, a and b are sources, w is scratch, m is a bit mask and at holds byte offsets.
# h and s are d as float16 and as uint16.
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
    "AscendCUtils::SetMask<float>(3 * AscendCUtils::GetC0Count(4)); Abs<float, false>(d, a, 0, 2, {}); ResetMask();":
        "core.abs(d, a, 24, 2)",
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
    "Axpy(d, a, 1.5f, 100);": "core.axpy(d, a, 1.5, 100)",
    "Axpy(d, a, 1.5f, 30, 2, {1, 2, 9, 8});": "core.axpy(d, a, 1.5, 30, 2, UNARY)",
    "Reciprocal(d, a, 100);": "core.reciprocal(d, a, 100)",
    "Adds(w, a, -2.0f, 100); LeakyRelu(d, w, 0.5f, 100);": "core.adds(w, a, -2, 100); core.leaky_relu(d, w, 0.5, 100)",
    "SubRelu(d, a, b, 100);": "core.sub_relu(d, a, b, 100)",
    "FusedMulAdd(d, a, b, 100);": "core.fused_mul_add(d, a, b, 100)",
    "AddReluCast(h, a, b, 100);": "core.add_relu_cast(h, a, b, 100)",
    "Or(s, s, at.ReinterpretCast<uint16_t>(), 99);": "core.bitwise_or(s, s, at.reinterpret_cast(np.uint16), 99)",
    "s = s & s; Not(s, s, 30, 2, {1, 1, 8, 8});": "core.bitwise_not(s, s, 30, 2)",
    "ShiftRight(s, s, 3, 100);": "core.shift_right(s, s, 3, 100)",
    "CreateVecIndex(d, 2.0f, 99);": "core.create_vec_index(d, 2, 99)",
    "Copy(d, a, 30, 2, {1, 2, 9, 8});": "core.copy(d, a, 30, 2, UNARY)",
    "Transpose(h, a.ReinterpretCast<half>());": "core.transpose(h, a.reinterpret_cast(np.float16))",
    "Transpose(d, a, wide, {2, 2, 2, 4, TransposeType::TRANSPOSE_NCHW2NHWC});":
        "core.transpose_images(d, a, core.buffer(2048, np.uint8), 2, 2, 8, True)",
    "LocalTensor<float> to[16], from[16]; for (int i = 0; i < 16; ++i) to[i] = d[8 * i], from[i] = a[16 * i]; "
    "TransDataTo5HD(to, from, {false, false, 2, 16, 1});":
        "for i in range(16): core.set_trans_block(i, d[8 * i :], a[16 * i :])\n"
        "core.trans_data_to_5hd(d.dtype, 2, 16, 1)",
    "uint64_t to[16], from[16]; "
    "for (int i = 0; i < 16; ++i) to[i] = uint64_t(d[8 * i].GetPhyAddr()), from[i] = uint64_t(a[8 * i].GetPhyAddr()); "
    "TransDataTo5HD<float>(to, from, {});":
        "for i in range(16): core.set_trans_block(i, d[8 * i :], a[8 * i :])\ncore.trans_data_to_5hd(d.dtype)",
    "Sort32(w, a, at, 2); uint16_t n[] = {32, 32, 0, 0}, rest; MrgSort(d, {w, w[64], w, w}, {n, true, 3, 1}); "
    "GetMrgSortResult(n[0], rest, rest, rest); d.SetValue(200, n[0]);":
        "core.sort32(w, a, at, 2); core.mrg_sort(d, w, w[64:], w, w, (32, 32), True); "
        "d.set_value(200, core.get_mrg_sort_result(0))",
    "SetDeqScale(half(0.3f)); Cast(h, at.ReinterpretCast<int32_t>(), RoundMode::CAST_NONE, 64);":
        "core.set_deq_scale(0.3); core.cast(h, at.reinterpret_cast(np.int32), lang.CAST_NONE, 64)",
    "Cast(w.ReinterpretCast<half>(), a, RoundMode::CAST_NONE, 64); "
    "Cast(d.ReinterpretCast<int4b_t>(), w.ReinterpretCast<half>(), RoundMode::CAST_CEIL, 64);":
        "core.cast(w.reinterpret_cast(np.float16), a, lang.CAST_NONE, 64); "
        "core.cast_to_int4(d.reinterpret_cast(np.int8), w.reinterpret_cast(np.float16), lang.CAST_CEIL, 64)",
    "Cast(h, at.ReinterpretCast<int4b_t>(), RoundMode::CAST_NONE, 64);":
        "core.cast_from_int4(h, at.reinterpret_cast(np.int8), 64)",
    "Compare(a, b, CMPMODE::GE, 64, {}); Select<float, SELMODE::VSEL_CMPMASK_SPR>(d, a, b, 1, {});":
        "core.max(d, a, b, 64)",
    "ReduceSum<float>(w, a, w, 200); d.SetValue(0, GetAccVal<float>());": "core.reduce_sum(d, a, w, 200)",
    "RepeatReduceSum(d, a, 3, 50, 0, 1, 2, 9);": "core.whole_reduce_sum(d, a, 50, 3, 2, 1, 9)",
    "SetPadValue(-1.0f); DataCopyPad(d, xGm, DataCopyExtParams{1, 12, 0, 0, 0}, {false, 2, 3, 0});":
        "core.data_copy_pad(d, x, 3, 2, 3, -1)",
    "SliceInfo from[] = {{3, 21, 3, 1, 40}, {0, 2, 1, 1, 3}}, to[] = {{0, 15, 0, 1, 16}, {0, 1, 0, 1, 2}}; "
    "DataCopy(d, xGm, to, from, 2);":
        "for i, start in enumerate((3, 14, 83, 94)): core.data_copy(d[8 * i :], x[start:], 8)",
    "volatile half* p = &h(0); p[0] = 2; p[1] = p[0]; p[1] += p[0]; half q = p[1]; p[2] = q * p[0]; h(3) = p[2];":
        "for i, it in enumerate((2, 4, 8, 8)): h.set_value(i, it)",
    "Adds<float, float, true>(d, a, 1.5f, 100);": "core.adds(d, a, 1.5, 100)",
    "GatherMask(d, a, 2, false, 0, {1, 2, 8, 0}, kept); d.SetValue(200, AscendCUtils::GetRsvdCnt());":
        "d.set_value(200, core.gather_pattern(d, a, 2, 0, (1, 2, 8, 0)))",
    "ReduceSum<float>(w, a, w, 200); d.ReinterpretCast<uint32_t>().SetValue(0, GetAccVal());":
        "core.reduce_sum(d, a, w, 200)",
    "DataCopyPadGm2UBImpl((__ubuf__ float*)d.GetPhyAddr(), x, DataCopyExtParams{2, 12, 4, 1, 0}, {true, 2, 3, -1.0f});":
        "core.data_copy_pad(d, x, (2, 12, 4, 1), 2, 3, -1)",
    "__ubuf__ float *to[16], *from[16]; for (int i = 0; i < 16; ++i) to[i] = &d(8 * i), from[i] = &a(8 * i); "
    "TransDataTo5HDImpl(to, from, {});":
        "for i in range(16): core.set_trans_block(i, d[8 * i :], a[8 * i :])\ncore.trans_data_to_5hd(d.dtype)",
    "pipe.InitSpmBuffer(yGm, 1024); pipe.WriteSpmBuffer(a, 64, 8); pipe.ReadSpmBuffer(d, 32, 16);":
        "core.data_copy(d, a[8:], 32)",
    "d.SetUserTag(7); d.SetValue(0, pool.Get<half>().GetUserTag());": "d.set_value(0, 7)",
    "constexpr auto layout = MakeLayout(MakeShape(MakeShape(2, 4), MakeShape(3, 5)), "
    "MakeStride(MakeStride(3, 6), MakeStride(1, 24))); d.SetValue(layout(MakeCoord(11, 12)), layout.GetSize());":
        "d.set_value(1 * 3 + 5 * 6 + 4 * 24, 5 * 24)",
    "using Std::Int; using Rows = Layout<Shape<Int<2>, Int<8>>, Stride<Int<8>, Int<1>>>; "
    "auto t = LocalMemAllocator<>().Alloc<TensorTrait<float, TPosition::VECIN, Rows>>(); Duplicate(t, 3, t.GetSize());":
        "core.duplicate(d, 3, 16)",
}  # fmt: skip
ON_950 = {
    "Compare(m, a, b, CMPMODE::GE, 128); Select(d, m, 2.0f, b, SELMODE::VSEL_TENSOR_SCALAR_MODE, 128);":
        "core.compare(m, a, b, lang.GE, 128); core.duplicate(w, 2, 128); core.select(d, m, w, b, 128)",
    "Compares(m, 2.0f, a, CMPMODE::GT, 64, 1, {}); Select(d, m, 2.0f, a, SELMODE::VSEL_TENSOR_SCALAR_MODE, 64, 1, {});":
        "core.maxs(d, a, 2, 64)",
    "static constexpr DivConfig exact = {DivAlgo::PRECISION_0ULP_FTZ_FALSE}; Duplicate(w, 1e-40f, 8); "
    "Div<float, exact>(d, w, w, 8); Div<float, DEFAULT_DIV_CONFIG>(d[8], w, a, 8);":
        "core.duplicate(d, 1, 8); core.duplicate(d[8:], 0, 8)",
    "static constexpr ExpConfig exact = {ExpAlgo::PRECISION_1ULP_FTZ_FALSE}; Duplicate(w, -100.0f, 8); "
    "Exp<float, true, exact>(d, w, 8, 1, {});":
        "core.duplicate(d, np.exp(-100), 8)",
    "static constexpr SyncAllConfig copies = {PIPE_MTE3, PIPE_MTE2}; SyncAll<true, copies>(); "
    "SetSaturationStrategy<OverrideStrategy::USE_API>(); d.SetValue(0, GetCtrlSpr<60, 60>()); ResetCtrlSpr<60, 60>();":
        "d.set_value(0, 0)",
    "Subs(d, 2.0f, a, 100);": "core.rsubs(d, a, 2, 100)",
    "Divs(d, a, 3, 30, 2, {1, 2, 9, 8});": "core.divs(d, a, 3, 30, 2, UNARY)",
    "Muls(d, a, b[3], 100);": "core.muls(d, a, b.load(3), 100)",
    "static constexpr BinaryConfig first = {0}; Subs<BinaryDefaultType, true, first>(d, b[3], a, 100);":
        "core.rsubs(d, a, b.load(3), 100)",
    "Compares(m, 2.0f, a, CMPMODE::GT, 128); Select(d, m, a, 2.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 128);":
        "core.mins(d, a, 2, 128)",
    "CompareScalar<uint8_t>(m, a, 2.0f, CMPMODE::GE, 64); Select(d, m, a, 2.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 64);":
        "core.maxs(d, a, 2, 64)",
    "Neg(d, a, 100);": "core.neg(d, a, 100)",
    "Truncate<float, RoundMode::CAST_CEIL>(d, a, 100);": "core.truncate(d, a, lang.CAST_CEIL, 100)",
    "Interleave(d, d[128], a, b, 100);": "core.interleave(d, d[128:], a, b, 100)",
    "Scatter(d, a, at, 32, 50);": "core.scatter(d, a, at, 32, 50)",
    "NdDmaParams<float, 2> nd{{{1, 20}, {1, 8}, {5, 3}, {1, 0}, {2, 1}}, 9}; DataCopy(d, xGm, nd);":
        "core.data_copy_nd(d, x, (5, 3), (1, 20), (1, 8), (1, 0), (2, 1), 9)",
    "SetLoopModePara({2, 1, 40, 64, 0, 0}, DataCopyMVType::OUT_TO_UB); "
    "DataCopyPad<float, PaddingMode::Compact>(d, xGm, DataCopyExtParams{2, 12, 4, 0, 0}, {true, 0, 0, -1}); "
    "ResetLoopModePara(DataCopyMVType::OUT_TO_UB);":
        "for i in range(2): core.data_copy_compact(d[16 * i :], x[10 * i :], (2, 12, 4, 0), -1)",
}  # fmt: skip

SETUP = """
    TPipe pipe;
    TBuf<> pool;
    pipe.InitBuffer(pool, 8 * 1024);
    LocalTensor<float> d = pool.Get<float>(256), a = pool.Get<float>()[256], b = a[256], w = b[256];
    auto m = w[256].ReinterpretCast<uint8_t>();
    auto at = w[512].ReinterpretCast<uint32_t>();
    auto wide = w[768].ReinterpretCast<uint8_t>();
    auto h = d.ReinterpretCast<half>();
    auto s = d.ReinterpretCast<uint16_t>();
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
def twin(core, x, offsets, y, statements):
    d, a, w = core.buffer(COUNT, x.dtype), core.buffer(2 * COUNT, x.dtype), core.buffer(COUNT, x.dtype)
    m, at = core.buffer(COUNT, np.uint8), core.buffer(64, np.uint32)
    core.data_copy(a, x, 2 * COUNT)
    core.data_copy(at, offsets, 64)
    for position, statement in enumerate(statements):
        core.duplicate(d, 0.25, COUNT)
        core.pipe_barrier(lang.ALL)
        views = {"b": a[COUNT:], "h": d.reinterpret_cast(np.float16), "s": d.reinterpret_cast(np.uint16)}
        exec(statement, globals(), {"core": core, "x": x, "d": d, "a": a, "w": w, "m": m, "at": at} | views)
        core.pipe_barrier(lang.ALL)
        core.data_copy(y[position * COUNT :], d, COUNT)
        core.pipe_barrier(lang.ALL)


@pytest.mark.parametrize("chip", ["Ascend910B2", "Ascend950PR_9589"])
def test_every_spelling_gives_the_bits_of_its_python_twin(cpp, compiler, chip):
    cases = CASES | ON_950 if "950" in chip else CASES
    body = SETUP + "".join(f"run([&] {{ {it} }});\n" for it in cases)
    kernel = cpp("__gm__ float* x, __gm__ uint32_t* offsets, __gm__ float* y", body, isolated=False)
    rng = np.random.default_rng(0)
    arguments = rng.uniform(0.5, 4, 2 * COUNT).astype(np.float32), 4 * rng.permutation(64).astype(np.uint32)
    ours = lang.launch(kernel, 1, *arguments, out((len(cases), COUNT)), chip=chip)
    theirs = lang.launch(twin, 1, *arguments, out((len(cases), COUNT)), tuple(cases.values()), chip=chip)
    assert not ours.findings
    assert not theirs.findings
    rows = zip(cases, ours.outputs[0], theirs.outputs[0], strict=True)
    assert [case for case, got, wanted in rows if got.tobytes() != wanted.tobytes()] == []
