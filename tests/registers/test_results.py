"""Each register instruction against NumPy. All the cases are built into one kernel."""

import numpy as np
from ml_dtypes import bfloat16

from .frame import framed

DTYPES = {"float": np.float32, "half": np.float16, "bfloat16_t": bfloat16}
DTYPES |= {f"{sign}int{bits}_t": np.dtype(f"{sign}int{bits}").type for sign in ("", "u") for bits in (8, 16, 32, 64)}
SOME = 21  # the lanes that are on in the mask `some`
BEFORE = """
constexpr CastTrait EVEN = {RegLayout::ZERO, SatMode::SAT, MaskMergeMode::ZEROING, RoundMode::CAST_RINT};
constexpr CastTrait ODD = {RegLayout::ONE, SatMode::SAT, MaskMergeMode::ZEROING, RoundMode::CAST_FLOOR};
constexpr CastTrait THIRD = {RegLayout::TWO, SatMode::SAT, MaskMergeMode::ZEROING, RoundMode::UNKNOWN};
constexpr DivSpecificMode SUBNORMAL = {MaskMergeMode::ZEROING, false, DivAlgo::PRECISION_0ULP_FTZ_FALSE};
constexpr auto UPDATE = PostLiteral::POST_MODE_UPDATE;
constexpr auto BLOCKS = DataCopyMode::DATA_BLOCK_COPY;
template <class U, class R> __simd_callee__ inline RegTensor<U>& As(R& it) { return (RegTensor<U>&)it; }
"""
# `p` points at the lanes of `a`, which those of `b` follow. The case leaves its result in `r`, or stores it at `q`.
FRAME = """
using T = {type};
__ubuf__ T *p = (__ubuf__ T*)x, *q = (__ubuf__ T*)y;
RegTensor<T> a, b, r, s;
RegTensor<int64_t, RegTraitNumTwo> pair;
UnalignReg u;
uint32_t count = {some};
MaskReg all = CreateMask<T>(), some = UpdateMask<T>(count), m, n, bytes = CreateMask<uint8_t>();
LoadAlign(a, p);
LoadAlign(b, p + 256 / sizeof(T));
Duplicate(As<uint8_t>(r), 0);
StoreAlign((__ubuf__ uint8_t*)y, As<uint8_t>(r), bytes);
LocalMemBar<MemType::VEC_STORE, MemType::VEC_STORE>();
{code};
{store}
"""
STORE = "StoreAlign((__ubuf__ uint8_t*)y, As<uint8_t>(r), bytes);"


def some(values, others=0):
    return np.where(np.arange(len(values)) < SOME, values, others).astype(values.dtype)


def spaced(values, step, part=0):
    result = np.zeros(len(values) * step, values.dtype)
    result[part::step] = values
    return result


def tree(values, group):
    values = values.reshape(-1, group)
    while values.shape[1] > 1:
        values = values[:, ::2] + values[:, 1::2]
    return values[:, 0]


def wide(function):
    return lambda a, b: function(a.astype(np.float64), b.astype(np.float64)).astype(a.dtype)


def both(a, b):
    return np.concatenate([a, b])


def mixed(a, b):
    return np.stack([a, b], 1).ravel()


def bits_of(a):
    return np.unpackbits(a.view(np.uint8), bitorder="little")


def packed(flags):
    return np.packbits(flags, bitorder="little")


CHOSEN = "Select(r, a, b, m)"
CASES = [
    ("float", "Add(r, a, b, some)", lambda a, b: some(a + b)),
    ("half", "Move(r, b); Add<T, MaskMergeMode::MERGING>(r, a, a, some)", lambda a, b: some(a + a, b)),
    ("bfloat16_t", "Mul(r, a, b, all)", lambda a, b: a * b),
    (
        "int32_t",
        "Sub(r, a, b, all); Muls(r, r, 77, all); Maxs(r, r, -5, all)",
        lambda a, b: np.maximum((a - b) * 77, -5),
    ),
    ("int32_t", "Duplicate(s, -7); Div(r, a, s, all)", lambda a, b: np.trunc(a / -7).astype(np.int32)),
    ("float", "Duplicate(s, 1e-39f); Div(r, s, b, all)", lambda a, b: np.copysign(np.float32(0), b)),
    ("float", "Duplicate(s, 1e-39f); Div<T, &SUBNORMAL>(r, s, b, all)", lambda a, b: np.float32(1e-39) / b),
    ("float", "ExpSub(r, a, b, all)", lambda a, b: np.exp((a - b).astype(np.float64)).astype(np.float32)),
    ("float", "Abs(s, a, all); Log2(r, s, all)", wide(lambda a, b: np.log2(abs(a)))),
    ("float", "Move(r, a); MulDstAdd(r, b, a, all)", wide(lambda a, b: a * b + a)),
    ("float", "Move(r, a); Axpy(r, b, 3, all)", wide(lambda a, b: b * 3 + a)),
    ("float", "Neg(s, a, all); LeakyRelu(r, s, 0.5f, all)", lambda a, b: np.where(a < 0, -a, -a / 2)),
    ("float", "Truncate<T, RoundMode::CAST_FLOOR>(r, a, all)", lambda a, b: np.floor(a)),
    ("int16_t", "ShiftRights(r, a, 3, all); Xor(r, r, b, all); Not(r, r, some)", lambda a, b: some(~(a >> 3 ^ b))),
    ("uint32_t", "Mull(s, r, a, b, all)", lambda a, b: (a.astype(np.uint64) * b >> 32).astype(np.uint32)),
    ("uint32_t", f"Add(m, s, a, b, all); {CHOSEN}", lambda a, b: np.where(a + b < a, a, b)),
    ("uint32_t", "Sub(m, s, a, b, all); SubC(n, r, b, b, m, all)", lambda a, b: -(a < b).astype(np.uint32)),
    ("int64_t", "Sub(r, a, b, some)", lambda a, b: some(a - b)),
    ("half", "Arange(r, 2)", lambda a, b: np.arange(2, 130, dtype=np.float16)),
    ("int8_t", "Arange<T, IndexOrder::DECREASE_ORDER>(r, 3)", lambda a, b: np.arange(258, 2, -1).astype(np.int8)),
    # Masks
    ("float", f"Compare<T, CMPMODE::LT>(m, a, b, some); {CHOSEN}", lambda a, b: some(np.minimum(a, b), b)),
    ("half", f"Compares<T, CMPMODE::GT>(n, a, 0, all); Not(m, n, all); {CHOSEN}", lambda a, b: np.where(a > 0, b, a)),
    ("float", f"m = CreateMask<T, MaskPattern::M3>(); {CHOSEN}", lambda a, b: np.where(np.arange(64) % 3, b, a)),
    ("float", "Compare<T, CMPMODE::GE>(m, a, b, all); StoreAlign(q, m)", lambda a, b: packed(spaced(a >= b, 4))),
    (
        "float",
        "Compare<T, CMPMODE::GE>(m, a, b, all); StoreUnAlign(q, m, u); StoreUnAlignPost(q, u, 0)",
        lambda a, b: packed(a >= b),
    ),
    ("uint16_t", f"LoadAlign<T, MaskDist::DIST_US>(m, p); {CHOSEN}", lambda a, b: np.where(bits_of(a)[:128], a, b)),
    ("uint32_t", f"MaskGenWithRegTensor<T, 1>(m, a); {CHOSEN}", lambda a, b: np.where(bits_of(a)[64:128], a, b)),
    ("float", f"count = 21; n = plt_b16(count, POST_UPDATE); UnPack(m, n); {CHOSEN}", lambda a, b: some(a, b)),
    # Casts
    ("float", "Cast<half, T, EVEN>(As<half>(r), a, some)", lambda a, b: spaced(some(a).astype(np.float16), 2)),
    ("half", "Cast<float, T, ODD>(As<float>(r), a, all)", lambda a, b: a[1::2].astype(np.float32)),
    ("float", "Cast<int32_t, T, ODD>(As<int32_t>(r), a, all)", lambda a, b: np.floor(a).astype(np.int32)),
    (
        "int32_t",
        "Cast<uint8_t, T, THIRD>(As<uint8_t>(r), a, all)",
        lambda a, b: spaced(a.clip(0, 255).astype(np.uint8), 4, 2),
    ),
    ("int32_t", "Cast<int64_t, T, EVEN>(pair, a, all); r.reg[0] = pair.reg[1]", lambda a, b: a >> 31),
    (
        "int64_t",
        "LoadAlign(pair, p); Adds(pair, pair, 1, CreateMask<int32_t>()); Pack(As<uint32_t>(r), pair)",
        lambda a, b: (both(a, b) + 1).astype(np.uint32),
    ),
    # Reductions
    ("half", "Reduce<ReduceType::SUM>(r, a, all)", lambda a, b: tree(a, 128)),
    ("int16_t", "ReduceSum(As<int32_t>(r), a, some)", lambda a, b: np.int32([a[:SOME].sum()])),
    ("float", "ReduceMax(r, a, some)", lambda a, b: np.uint32([a[:SOME].max().view(np.uint32), a[:SOME].argmax()])),
    ("int32_t", "ReduceDataBlock<ReduceType::MIN>(r, a, all)", lambda a, b: a.reshape(8, 8).min(1)),
    ("float", "PairReduceElem(r, a, some)", lambda a, b: tree(some(a), 2)),
    (
        "uint8_t",
        "Histograms<T, uint16_t, HistogramsBinType::BIN1, HistogramsType::ACCUMULATE>(As<uint16_t>(r), a, all)",
        lambda a, b: np.bincount(a, minlength=256).cumsum()[128:].astype(np.uint16),
    ),
    # Moves
    ("half", "Interleave(s, r, a, b)", lambda a, b: mixed(a, b)[128:]),
    ("float", "DeInterleave(s, r, a, b)", lambda a, b: both(a, b)[1::2]),
    (
        "uint32_t",
        "Pack<uint16_t, T, HighLowPart::HIGHEST>(As<uint16_t>(r), a)",
        lambda a, b: both(0 * a, a).astype(np.uint16),
    ),
    ("int16_t", "UnPack<int32_t, T, HighLowPart::HIGHEST>(As<int32_t>(r), a)", lambda a, b: a[64:].astype(np.int32)),
    ("uint16_t", "Gather(r, a, b)", lambda a, b: a[b % 128]),
    ("float", "Duplicate(r, a, some)", lambda a, b: some(np.full(64, a[0]))),
    ("int32_t", "Unsqueeze(r, some)", lambda a, b: np.arange(64, dtype=np.int32).clip(0, SOME)),
    # Loads
    ("float", "LoadAlign<T, LoadDist::DIST_BRC_B32>(r, p + 3)", lambda a, b: np.full(64, a[3])),
    ("half", "LoadAlign<T, LoadDist::DIST_US_B16>(r, p)", lambda a, b: a[:64].repeat(2)),
    ("uint8_t", "LoadAlign<T, LoadDist::DIST_DS_B8>(r, p)", lambda a, b: both(a, b)[::2]),
    ("uint8_t", "LoadAlign<T, LoadDist::DIST_UNPACK4_B8>(r, p)", lambda a, b: spaced(a[:64], 4)),
    ("half", "MicroAPI::DataCopy<T, LoadDist::DIST_UNPACK_B16>(r, p)", lambda a, b: spaced(a[:64], 2)),
    ("float", "LoadAlign<T, LoadDist::DIST_BLK>(r, p + 8)", lambda a, b: np.tile(a[8:16], 8)),
    ("float", "LoadAlign<T, LoadDist::DIST_E2B_B32>(r, p)", lambda a, b: a[:8].repeat(8)),
    ("float", "LoadAlign<T, LoadDist::DIST_DINTLV_B32>(s, r, p)", lambda a, b: both(a, b)[1::2]),
    ("float", "LoadAlign<T, UPDATE>(s, p, 64); LoadAlign(r, p)", lambda a, b: b),
    ("float", "LoadAlign(r, p, CreateAddrReg<T>(1, 48, 2, 8))", lambda a, b: b),
    ("float", "LoadAlign<T, BLOCKS>(r, p, 2, some)", lambda a, b: a.reshape(8, 8)[:6:2].ravel()),
    (
        "float",
        "p += 3; LoadUnAlignPre(u, p); LoadUnAlign(s, u, p, 10); LoadUnAlign(r, u, p, 0)",
        lambda a, b: both(a, b)[13:77],
    ),
    ("uint32_t", "ShiftRights(s, b, 25, all); Gather(r, p, s, some)", lambda a, b: some(both(a, b)[b >> 25])),
    (
        "uint32_t",
        "ShiftRights(s, b, 28, all); Muls(s, s, 32, all); GatherB(r, p, s, all)",
        lambda a, b: both(a, b).reshape(16, 8)[b[:8] >> 28].ravel(),
    ),
    # Stores
    ("float", "StoreAlign<T, StoreDist::DIST_FIRST_ELEMENT_B32>(q + 1, a, all)", lambda a, b: np.float32([0, a[0]])),
    ("uint32_t", "StoreAlign<T, StoreDist::DIST_PACK_B32>(q, a, some)", lambda a, b: a[:SOME].astype(np.uint16)),
    ("uint32_t", "StoreAlign<T, StoreDist::DIST_PACK4_B32>(q, a, all)", lambda a, b: a.astype(np.uint8)),
    (
        "half",
        "StoreAlign<T, StoreDist::DIST_INTLV_B16>((T*)tmp, a, b, all); "
        "LocalMemBar<MemType::VEC_STORE, MemType::VEC_LOAD>(); LoadAlign(r, (T*)tmp + 128)",
        lambda a, b: mixed(a, b)[128:],
    ),
    (
        "float",
        "StoreAlign<T, BLOCKS>(q, a, 2, some)",
        lambda a, b: np.stack([some(a).reshape(8, 8), np.zeros((8, 8), a.dtype)], 1).ravel()[:64],
    ),
    (
        "half",
        "++q; StoreUnAlign(q, a, u, 3); StoreUnAlign(q, b, u, 40); StoreUnAlignPost(q, u, 0)",
        lambda a, b: np.float16([0, *a[:3], *b[:40]]),
    ),
    (
        "int32_t",
        "Arange<T, IndexOrder::DECREASE_ORDER>(s, 0); Scatter(q, a, As<uint32_t>(s), some)",
        lambda a, b: some(a)[::-1],
    ),
    (
        "float",
        "ClearSpr<SpecialPurposeReg::AR>(); for (auto* it : {&a, &b}) { Compares<T, CMPMODE::GT>(m, *it, 0, some); "
        "Squeeze<T, Reg::GatherMaskMode::STORE_REG>(*it, *it, m); } "
        "StoreUnAlign(q, a, u); StoreUnAlign(q, b, u); StoreUnAlignPost(q, u)",
        lambda a, b: both(some(a), some(b))[both(some(a), some(b)) > 0],
    ),
]


def inputs_of(dtype):
    random = np.random.default_rng(5)
    if np.issubdtype(dtype, np.integer):
        return random.integers(0, 256, 512, np.uint8).view(dtype)
    return (3 * random.standard_normal(512 // np.dtype(dtype).itemsize)).astype(dtype)


def test_each_instruction_gives_numpys_bits(cpp, compiler):
    bodies = {
        code: FRAME.format(type=name, some=SOME, code=code, store="" if "(q" in code else STORE)
        for name, code, _ in CASES
    }
    assert len(bodies) == len({(name, code) for name, code, _ in CASES})
    launch, wrong = framed(cpp, bodies, "#include <initializer_list>\n" + BEFORE, isolated=False), []
    for name, code, reference in CASES:
        x = inputs_of(DTYPES[name])
        run, expected = launch(code, x), reference(*np.split(x, 2)).tobytes().ljust(256, b"\0")
        if run.findings or run.outputs[0].tobytes() != expected:
            wrong.append((code, run.findings))
    assert wrong == []
