"""The C++ spellings: each passes its arguments on in the right order, and findings name the caller's line."""

import numpy as np
import pytest
from ml_dtypes import float8_e5m2

from ascendsim import lang

from ..ascendc.snippets import mark, only
from .calls import A2, A5, normal, out

ROWS, COLUMNS = SHAPE = 4, 16
SIZE = ROWS * COLUMNS
A, B = np.abs(normal(*SHAPE)) + 0.1, normal(*SHAPE, seed=1)
GAMMA, BETA = A[0], B[0]


def softmax(x):
    return np.exp(x) / np.exp(x).sum(1, keepdims=True)


def normalised(x, epsilon=0.5):
    return (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + epsilon)


def blocks(column):
    return np.repeat(column, 8)


SOFTMAX = "SoftMaxTiling tiling; SoftMaxShapeInfo shape{4, 16, 4, 16};"
NORM = "tiling.bLength = tiling.sLength = 2; tiling.hLength = tiling.originalHLength = 16;"
WHOLE = "Cast(h, b, RoundMode::CAST_NONE, 64); Cast(bytes, h, RoundMode::CAST_RINT, 64);"
FROM_BYTES = "Cast(h, bytes, RoundMode::CAST_NONE, 64); Cast(y, h, RoundMode::CAST_NONE, 64);"
FROM_HALVES = "Cast(y, h, RoundMode::CAST_NONE, 64);"
INTEGERS = "auto whole = t.ReinterpretCast<int32_t>(); Cast(whole, b, RoundMode::CAST_RINT, 64);"
RINT_B = np.rint(B)

# Statements on the 64 floats of a, b, y, t and u, with the first elements that they leave in y.
ON_BOTH = [
    ("Sin(y, b);", np.sin(B)),
    (
        "auto at = t.ReinterpretCast<uint32_t>(); for (int i = 0; i < 16; ++i) at.SetValue(i, (i + i / 8) % 4 * 32);"
        "auto src = u.ReinterpretCast<half>(), weights = src[64]; Cast(src, b, RoundMode::CAST_NONE, 64);"
        "weights.SetValue(0, 2); weights.SetValue(1, -1);"
        f"BilinearInterpolation(h, src, at, weights, 64, 2, false, 1, 128, 1, room); {FROM_HALVES}",
        2 * B.astype(np.float16) - np.roll(B, -1, axis=0).astype(np.float16),
    ),
    (
        "BatchNormTiling tiling{4, 16}; BatchNorm(y, t, u, b, a, a[16], room, 0.5f, tiling);",
        normalised(B.T).T * A[0, :4, None] + A[1, :4, None],
    ),
    (
        "GroupNormTiling tiling{1, 4, 16, 2}; GroupNorm(y, t, u, b, a, a[16], 0.5f, tiling);",
        normalised(B.reshape(2, 32)).reshape(SHAPE) * A[0, :4, None] + A[1, :4, None],
    ),
    ("Tanh<float, false>(y, b, room, 64);", np.tanh(B)),
    ("Log(y, a);", np.log(A)),
    ("Exp<float, 10>(y, b, room, 64);", np.exp(B)),
    ("AscendCUtils::SetOverflow(1); Floor(y, b, 64);", np.floor(B)),
    ("FasterGelu<float, true>(y, b, room, 64);", B / (1 + np.exp(-1.702 * B))),
    ("Power(y, a, b);", A**B),
    ("Power(y, a, 1.5f, room);", A**1.5),
    ("Power<float>(y, 2, b, 64);", 2**B),
    ("Fmod(y, b, a, room, 64);", np.fmod(B, A)),
    ("SwiGLU(y, a, b, 2.0f);", A * B / (1 + np.exp(-2 * B))),
    ("Swish(y, b, 64, 2.0f);", B / (1 + np.exp(-2 * B))),
    ("Adds(y, a, 0, 64); Axpy(y, b, 3.0f, room, 64);", A + 3 * B),
    ("ClampMin(y, b, room, 0.5f, 64);", np.maximum(B, 0.5)),
    ("ClampMax(y, b, 0.5f, 64);", np.minimum(B, 0.5)),
    ("ReduceSum<float, Pattern::Reduce::AR>(y, b, room, matrix, true);", B.sum(1)),
    ("ReduceMin<float, Pattern::Reduce::RA>(y, b, matrix, true);", B.min(0)),
    ("Sum(y, b, {4, 16, 9});", B[:, :9].sum(1)),
    ("Mean(y, b, room, {4, 16, 9});", B[:, :9].mean(1)),
    ("CumSum(y, t, b, {4, 16});", B.cumsum(1)),
    ("uint32_t column[] = {4, 1}; Broadcast<float, 2, 1>(y, b, matrix, column);", np.repeat(B[0, :4], 16)),
    ("uint32_t row[] = {1, 16}; BroadCast<float, 2, 0>(y, b, matrix, row, room);", np.tile(BETA, 4)),
    (
        "PadTiling tiling{4, 16, 13}; PadParams pad(0, 3, 7); Pad(y, b, pad, tiling);",
        np.where(np.arange(16) < 13, B, 7),
    ),
    ("UnPadTiling tiling{4, 16}; UnPad(y, b, {0, 3}, room, tiling);", B[:, :13]),
    (f"{WHOLE} Select(y, a, 9.0f, bytes, room, {{4, 16, 16}});", np.where(RINT_B, 9, A)),
    (
        "Compare(bytes.ReinterpretCast<uint8_t>(), a, b, CMPMODE::GT, 64);"
        "DropOut(y, a, bytes.ReinterpretCast<uint8_t>(), 0.5f, {4, 16, 2});",
        2 * A * (A > B),
    ),
    (
        "auto labels = t.ReinterpretCast<uint32_t>(); Duplicate(t, 0, 64); LocalTensor<float> scores;"
        "auto pairs = room.ReinterpretCast<float>(); Concat(scores, b, u, 4);"
        "Sort<float, true>(pairs, scores, labels, pairs[GetSortLen<float>(64)], 2); Extract(y, labels, pairs, 2);",
        -np.sort(-B, axis=None),
    ),
    (
        "auto labels = t.ReinterpretCast<uint32_t>(); Duplicate(t, 0, 64); auto pairs = room.ReinterpretCast<float>();"
        "Sort<float, false>(pairs, b, labels, u, 2); uint16_t lengths[] = {32, 32, 0, 0}; uint32_t taken[4];"
        "MrgSort<float>(pairs[128], {pairs, pairs[64], pairs, pairs}, lengths, taken, 3, 1);"
        "Extract(y, labels, pairs[128], 2);",
        -np.sort(-B, axis=None),
    ),
    (
        "LocalTensor<int32_t> unused; LocalTensor<bool> never;"
        "TopK(y, t.ReinterpretCast<int32_t>(), b, unused, never, room, 8, {}, {2, 32, 32}, false);",
        np.sort(B.reshape(2, 32))[:, :8],
    ),
    (f"{SOFTMAX} SoftMax(y, b, tiling, shape);", softmax(B)),
    (f"{SOFTMAX} SoftMax<float>(u, t, y, b, room, tiling, shape);", blocks(B.max(1))),
    (f"{SOFTMAX} SoftMax(y, t, u, b, tiling, shape); SimpleSoftMax(y, t, u, b, tiling, shape);", softmax(B)),
    (
        "ShapeInfo info(2, matrix); auto x = b; x.SetShapeInfo(info); LogSoftMax(y, t, u, x, room, {});",
        np.log10(softmax(B)),
    ),
    (
        f"{SOFTMAX} SoftmaxFlashV2<float>(y, t, u, a, y, t, u, tiling, shape);"
        "SoftmaxFlashV2<float, true>(y, t, u, b, t[32], t, u, room, tiling, shape);",
        np.exp(B - np.maximum(A, B).max(1, keepdims=True)),
    ),
    (f"{SOFTMAX} SoftmaxGrad(y, a, b, tiling, false, shape);", (A - (A * B).sum(1, keepdims=True)) * B),
    (f"LayerNormTiling tiling; {NORM} LayerNorm(y, t, u, b, a, b, 0.5f, tiling);", normalised(B) * GAMMA + BETA),
    (f"LayerNormTiling tiling; {NORM} LayerNorm(t, u, y, b, a, b, room, 0.5f, tiling);", B.var(1)),
    ("LayerNorm(t, u, y, b, a, b, 0.5f, {4, 16, 16}, LayerNormSeparateTiling{});", (B.var(1) + 0.5) ** -0.5),
    (
        f"DeepNormTiling tiling; {NORM} DeepNorm(y, t, u, b, a, b, a, 2.0f, 0.5f, tiling);",
        normalised(2 * B + A) * GAMMA + BETA,
    ),
    (
        f"RmsNormTiling tiling; {NORM} RmsNorm(y, b, a, 0.5f, tiling);",
        B / np.sqrt((B * B).mean(1, keepdims=True) + 0.5) * GAMMA,
    ),
    (
        "Normalize<float, float, false, NLCFG_NOBETA>(y, t, b, a, b, a, {}, 0.5f, {4, 16, 16});",
        (B - B[0, :4, None]) / np.sqrt(A[0, :4, None] + 0.5) * GAMMA,
    ),
    (
        f"LayerNormGradTiling tiling; {NORM} LayerNormGrad(t, y, a, b, a, b, a, 0.5f, tiling);",
        (B - B[0, :4, None]) / np.sqrt(A[0, :4, None] + 0.5),
    ),
    (f"LayerNormGradBetaTiling tiling; {NORM} LayerNormGradBeta(t, y, a, b, tiling);", B.sum(0)),
    ("WelfordUpdate(y, t, a, a, b, {1, 64, 64, 0.5f});", (A + B) / 2),
    ("WelfordFinalize(t, y, b, a, {2, 64, 0, 0, 0, 0, 1 / 64.f, 1 / 128.f});", A.sum() / 128 + B.var()),
    (f"AscendQuant(bytes, b, 4.0f, 1.0f, 64); {FROM_BYTES}", np.rint(B.astype(np.float16) * 4 + 1)),
    (f"{INTEGERS} AscendDequant(y, whole, a, {{4, 16, 16}});", RINT_B * GAMMA),
    (f"{WHOLE} AscendAntiQuant<int8_t, half, false>(h, bytes, 1, 2, 2); {FROM_HALVES}", (RINT_B + 1) * 2),
    (
        "Duplicate(t.ReinterpretCast<int32_t>(), 0x3F3F3F3F, 8); auto packed = t.ReinterpretCast<int4b_t>();"
        f"packed.SetSize(64); AscendAntiQuant<int4b_t, half, false>(h, packed, 2, 1); {FROM_HALVES}",
        np.tile([-2, 6], 32),
    ),
]
ON_THE_950 = [
    (
        "auto narrow = bytes.ReinterpretCast<fp8_e5m2_t>(); AscendQuant(narrow, b, 2.0f, 1.0f);"
        "AscendAntiQuant<fp8_e5m2_t, float, false>(y, narrow, -1.0f, 0.5f, 4);",
        ((2 * B + 1).astype(float8_e5m2).astype(np.float32) - 1) / 2,
    ),
    (f"AscendQuant<int8_t, float>(bytes, b, 1.0f, 0.0f, 64); {FROM_BYTES}", RINT_B),
    (
        "ConfusionTransposeTiling tiling{2, 4, 8}; Transpose(y, b, TransposeType::TRANSPOSE_ND2ND_210, tiling);",
        B.reshape(2, 4, 8).T,
    ),
    (
        "static constexpr AscendQuantConfig config{true}; static constexpr auto policy = AscendQuantPolicy::PER_TOKEN;"
        f"AscendQuant<int8_t, float, float, false, config, policy>(bytes, b, a, 3, {{4, 16, 64}}); {FROM_BYTES}",
        np.rint(B * A[0, :4, None] + 3),
    ),
    (
        "static constexpr AscendAntiQuantConfig config{false, false, 0};"
        f"static constexpr auto policy = AscendAntiQuantPolicy::PER_GROUP; {WHOLE}"
        "AscendAntiQuant<float, int8_t, float, config, policy>(y, bytes, a, a, {4, 16, 64, 2});",
        RINT_B * A[:2].repeat(2, axis=0),
    ),
    ("Rint(y, b, 64);", RINT_B),
    ("Fma(y, a, b, a, room, 64);", A * B + A),
    ("SinCos(t, y, b, 64);", np.cos(B)),
    ("Clamp(y, b, -0.5f, a, 64);", np.clip(B, -0.5, A)),
    ("IsFinite(y, b, 64);", np.ones(SIZE)),
    ("Rint(t, b, 64); LogicalAnds(truths, 1.0f, t, 64); Where(y, a, 2.0f, truths, 64);", np.where(RINT_B, A, 2)),
    ("Rint(t, b, 64); LogicalXor(truths, a, t, 64); Where(y, 1.0f, b, truths, 64);", np.where(RINT_B, B, 1)),
    (
        f"{INTEGERS} auto flipped = u.ReinterpretCast<int32_t>(); BitwiseNot(flipped, whole, 64);"
        "BitwiseOr(flipped, flipped, whole, 64); Cast(y, flipped, RoundMode::CAST_RINT, 64);",
        -np.ones(SIZE),
    ),
    ("Sort(y, t.ReinterpretCast<uint32_t>(), b, room, 64);", np.sort(B, axis=None)),
    (
        "static constexpr SortConfig down{SortType::RADIX_SORT, true}; Sort<float, false, down>(y, b, 64);",
        -np.sort(-B, axis=None),
    ),
    (
        "uint32_t to[] = {1, 2, 2, 1, 2, 2, 2, 2}, from[] = {1, 1, 1, 1, 2, 2, 1, 2}; BroadcastTiling tiling;"
        "GetBroadcastTilingInfo<float>(8, to, from, false, tiling); Broadcast(y, b, to, from, &tiling);",
        np.broadcast_to(B[0, :8].reshape(4, 1, 2), (4, 4, 2, 2)),
    ),
    ("PhiloxRandom<10>(y, {0, 0}, {0, 0, 0, 0}, 64);", np.array(0x27E8D5 / 2**23)),
    (
        "static constexpr QuantizeConfig config{QuantizePolicy::PER_TOKEN, false};"
        f"Quantize<config>(bytes, b, a, 0.0f, {{4, 16}}); {FROM_BYTES}",
        np.rint(B * A[0, :4, None]),
    ),
    (
        "static constexpr DequantizeConfig config{DequantizePolicy::PER_GROUP};"
        f"{INTEGERS} Dequantize<config>(y, whole, a, a, {{4, 16, 8}});",
        RINT_B.ravel() * blocks(A[0, :8]),
    ),
    (
        "static constexpr AntiQuantizeConfig config{AntiQuantizePolicy::PER_CHANNEL, true};"
        f"{WHOLE} AntiQuantize<config>(y, bytes, a, b, room, {{4, 16}});",
        (RINT_B + BETA) * GAMMA,
    ),
]
BUFFERS = """
TPipe pipe;
auto take = [&](uint32_t bytes) { TBuf<> buffer; pipe.InitBuffer(buffer, bytes); return buffer.Get<uint8_t>(); };
auto floats = [&] { return take(256).ReinterpretCast<float>(); };
auto a = floats(), b = floats(), y = floats(), t = floats(), u = floats();
auto room = take(4096);
auto h = take(128).ReinterpretCast<half>();
auto bytes = take(64).ReinterpretCast<int8_t>();
auto truths = bytes.ReinterpretCast<bool>();
uint32_t matrix[] = {4, 16};
DataCopy(a, Global(first), 64);
DataCopy(b, Global(second), 64);
PipeBarrier<PIPE_ALL>();
"""


@pytest.mark.parametrize("chip", [A2, A5])
def test_each_spelling(cpp, compiler, chip):
    cases = ON_BOTH + ON_THE_950 * (chip == A5)
    body = BUFFERS + "".join(
        f"Duplicate(y, 0, 64); {{ {statements} }} PipeBarrier<PIPE_ALL>();"
        f"DataCopy(Global(results)[{number * SIZE}], y, 64); PipeBarrier<PIPE_ALL>();\n"
        for number, (statements, _) in enumerate(cases)
    )
    kernel = cpp("float* first, float* second, float* results", body)
    run = lang.launch(kernel, 1, A, B, out((len(cases), SIZE)), chip=chip)
    assert not run.findings
    for (statements, expected), given in zip(cases, run.outputs[0], strict=True):
        np.testing.assert_allclose(given[: expected.size], expected.ravel(), 1e-5, 1e-6, err_msg=statements)


TOTAL = """
TPipe pipe;
TBuf<> everything;
pipe.InitBuffer(everything, 192 * 1024 - LEFT);
auto values = everything.Get<float>(), total = values[8192];
DataCopy(values, Global(x), 8192);
Order<HardEvent::MTE2_V>();
Sum(total, values, {1, 8192, 8192});  // the sum
Order<HardEvent::V_MTE3>();
DataCopyPad(Global(y), total, DataCopyExtParams(1, sizeof(float), 0, 0, 0));
"""


@pytest.mark.parametrize("left", [256, 640])
def test_a_sum_with_too_little_of_the_ub_left(cpp, any_compiler, left):
    run = lang.launch(cpp("float* x, float* y", TOTAL, defines={"LEFT": left}), 1, np.ones(8192, np.float32), out(1))
    if left == 640:
        assert not run.findings and run.outputs[0] == 8192
        return
    overflow = only(run.findings, "ub_overflow")
    assert mark(overflow.location) == "the sum"
    assert overflow.message.startswith("Sum needs 512 bytes") and "they leave 128" in overflow.message


def test_the_size_of_a_scratch_tensor_counts_and_not_that_of_its_buffer(cpp, any_compiler):
    body = f"{BUFFERS} room.SetSize(512); Erf(y, a, room);  // the call\n"
    (short,) = lang.launch(cpp("float* first, float* second", body), 1, A, B).findings
    assert mark(short.location) == "the call" and short.message.startswith("Erf needs 768 bytes")
