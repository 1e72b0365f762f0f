// The host's tiling of a Matmul. It is a legal one, and need not be the one that the vendor's library would choose.
#pragma once

#include <algorithm>
#include <tuple>

#include "cube/cube_tiling.h"
#include "register/tilingdata_base.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {
BEGIN_TILING_DATA_DEF(TCubeTiling)
#define ASCENDSIM_CUBE_FIELD(name) TILING_DATA_FIELD_DEF(int32_t, name);
ASCENDSIM_CUBE_TILING_FIELDS(ASCENDSIM_CUBE_FIELD)
#undef ASCENDSIM_CUBE_FIELD
END_TILING_DATA_DEF
}  // namespace optiling

#ifndef __NPU_ARCH__
namespace AscendC {
constexpr uint32_t BLOCK_CUBE = 16, ONE_BLK_SIZE = 32;
}
namespace matmul_tiling {
using half = double;  // as the vendor's header has it, so that `sizeof(half)` gives a tiling the same sizes
}
#endif

namespace matmul_tiling {

constexpr int32_t UINT8_BYTES = 1, INT8_BYTES = 1, FP16_BYTES = 2, FP32_BYTES = 4;
constexpr int32_t C0_SIZE = 16, C0_BYTE_SIZE = 32, BITS_PER_BYTE = 8;

enum class DataType : int32_t {
    DT_FLOAT,
    DT_FLOAT16,
    DT_INT8,
    DT_INT32,
    DT_UINT8,
    DT_INT16 = 6,
    DT_UINT16,
    DT_UINT32,
    DT_INT64,
    DT_UINT64,
    DT_DOUBLE,
    DT_BOOL,
    DT_BF16 = 27,
    DT_UNDEFINED,
    DT_INT4,
    DT_BFLOAT16 = 33,
    DT_HIFLOAT8,
    DT_FLOAT8_E4M3FN,
    DT_FLOAT8_E5M2,
    DT_FLOAT4_E2M1,
    DT_FLOAT8_E8M0,
    DT_FLOAT4_E1M2,
    DT_MAX
};
enum class TPosition : int32_t {
    GM,
    A1,
    A2,
    B1,
    B2,
    C1,
    C2,
    CO1,
    CO2,
    VECIN,
    VECOUT,
    VECCALC,
    LCM = VECCALC,
    SPM,
    SHM = SPM,
    TSCM,
    MAX
};
enum class CubeFormat : int32_t { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR, ROW_MAJOR = ND, COLUMN_MAJOR = 8 };
enum class MatrixTraverse : int32_t { NOSET, FIRSTM, FIRSTN };
enum class MatrixMadType : int32_t { NORMAL, HF32, MXMODE };
enum class DequantType : int32_t { SCALAR, TENSOR };
enum class ScheduleType : int32_t { INNER_PRODUCT, OUTER_PRODUCT, N_BUFFER_33 };

struct PlatformInfo {
    platform_ascendc::SocVersion socVersion;
    uint64_t l1Size = 0, l0CSize = 0, ubSize = 0, l0ASize = 0, l0BSize = 0;
};

struct SysTilingTempBufSize {
    int32_t ubSize = 0, l1Size = 0, l0cSize = 0;
};

struct MatmulConfigParams {
    MatmulConfigParams(int32_t type = 1, bool cachesUb = false, ScheduleType schedule = {}, MatrixTraverse order = {},
                       bool usesVector = false)
        : mmConfigType(type),
          enableL1CacheUB(cachesUb),
          scheduleType(schedule),
          traverse(order),
          enVecND2NZ(usesVector) {}

    int32_t mmConfigType;
    bool enableL1CacheUB;
    ScheduleType scheduleType;
    MatrixTraverse traverse;
    bool enVecND2NZ;
};

// Each setter returns 0, and GetTiling returns -1 if what was set leaves no legal tiling. A size of -1 is not set.
class MatmulApiTilingBase {
public:
    MatmulApiTilingBase() {}
    explicit MatmulApiTilingBase(const platform_ascendc::PlatformAscendC&) {}
    explicit MatmulApiTilingBase(const PlatformInfo&) {}
    virtual ~MatmulApiTilingBase() {}

    int32_t SetAType(TPosition position, CubeFormat, DataType type, bool = false) {
        return bits_ = bits_of(type), is_a_local_ = position != TPosition::GM, 0;
    }
    int32_t SetBType(TPosition position, CubeFormat, DataType type, bool = false) {
        return bits_ = bits_of(type), is_b_local_ = position != TPosition::GM, 0;
    }
    int32_t SetMadType(MatrixMadType type) { return is_scaled_ = type == MatrixMadType::MXMODE, 0; }
    int32_t SetSparse(bool isSparse = false) { return is_sparse_ = isSparse, 0; }
    int32_t SetCType(TPosition position, CubeFormat, DataType type) {
        return ub_result_bytes_ =
                   position >= TPosition::VECIN && position <= TPosition::VECCALC ? bits_of(type) / 8 : 0,
               0;
    }
    int32_t SetShape(int32_t m, int32_t n, int32_t k) { return shape_ = {m, n, k}, 0; }
    int32_t SetOrgShape(int32_t m, int32_t n, int32_t k) { return SetOrgShape(m, n, k, k); }
    int32_t SetOrgShape(int32_t m, int32_t n, int32_t ka, int32_t kb) {
        return tiling_.M = m, tiling_.N = n, tiling_.Ka = ka, tiling_.Kb = kb, 0;
    }
    int32_t EnableBias(bool hasBias = false) { return tiling_.isBias = hasBias, 0; }
    int32_t SetBias(bool hasBias = false) { return EnableBias(hasBias); }
    int32_t SetFixSplit(int32_t m = -1, int32_t n = -1, int32_t k = -1) {
        if ((m > 0 && m % SIDE) || (n > 0 && n % SIDE) || !m || !n || !k) return -1;
        return fixed_ = {m, n, k}, 0;
    }
    int32_t SetSplitRange(int32_t m = -1, int32_t n = -1, int32_t k = -1, int32_t = -1, int32_t = -1, int32_t = -1) {
        return most_base_ = {m, n, k}, 0;
    }
    int32_t SetBufferSpace(int32_t l1 = -1, int32_t l0c = -1, int32_t ub = -1, int32_t = -1) {
        return l1_ = l1, l0c_ = l0c, ub_ = ub, 0;
    }
    int32_t SetTraverse(MatrixTraverse order) { return tiling_.iterateOrder = order == MatrixTraverse::FIRSTN, 0; }
    void SetMatmulConfigParams(const MatmulConfigParams& config) {
        if (config.traverse != MatrixTraverse::NOSET) SetTraverse(config.traverse);
    }
    void SetMatmulConfigParams(int32_t type = 1, bool cachesUb = false, ScheduleType schedule = {},
                               MatrixTraverse order = {}, bool usesVector = false) {
        SetMatmulConfigParams(MatmulConfigParams(type, cachesUb, schedule, order, usesVector));
    }

#define ASCENDSIM_LAYOUT(name, S, D)                                                                   \
    int32_t Set##name##Layout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d) {                 \
        tiling_.name##LayoutInfoB = b, tiling_.name##LayoutInfo##S = s, tiling_.name##LayoutInfoN = n; \
        return tiling_.name##LayoutInfoG = g, tiling_.name##LayoutInfo##D = d, 0;                      \
    }
    ASCENDSIM_LAYOUT(A, S, D)
    ASCENDSIM_LAYOUT(B, S, D)
    ASCENDSIM_LAYOUT(C, S1, S2)
#undef ASCENDSIM_LAYOUT
    int32_t SetBatchInfoForNormal(int32_t a, int32_t b, int32_t m, int32_t n, int32_t k) {
        return SetALayout(a, m, 1, 1, k), SetBLayout(b, n, 1, 1, k), SetCLayout(std::max(a, b), m, 1, 1, n);
    }
    int32_t SetBatchNum(int32_t count) { return tiling_.BatchNum = count, 0; }

    // This tiling leaves room for any bias and any scales, and is the same without double buffers.
    int32_t SetBiasType(TPosition, CubeFormat, DataType) { return 0; }
    int32_t SetDequantType(DequantType) { return 0; }
    int32_t SetScaleAType(TPosition, CubeFormat, bool = false) { return 0; }
    int32_t SetScaleBType(TPosition, CubeFormat, bool = true) { return 0; }
    bool EnableL1BankConflictOptimise() const { return false; }
    int32_t SetDoubleBuffer(bool, bool, bool, bool, bool = true, bool = true) { return 0; }

    int32_t GetBaseM() const { return tiling_.baseM; }
    int32_t GetBaseN() const { return tiling_.baseN; }
    int32_t GetBaseK() const { return tiling_.baseK; }

    int64_t GetTiling(AscendC::tiling::TCubeTiling& result) {
        Extents whole = given_or(shape_, {tiling_.M, tiling_.N, tiling_.Ka});
        if (std::min({whole.m, whole.n, whole.k}) <= 0) return -1;
        if (tiling_.M <= 0) SetOrgShape(whole.m, whole.n, whole.k);
        Extents single = share_of(whole);
        tiling_.singleCoreM = single.m, tiling_.singleCoreN = single.n, tiling_.singleCoreK = single.k;
        tiling_.usedCoreNum = parts(whole.m, single.m) * parts(whole.n, single.n) * parts(whole.k, single.k);
        if (!choose_base(single)) return -1;
        return result = tiling_, 0;
    }
    int64_t GetTiling(optiling::TCubeTiling& result) {
        AscendC::tiling::TCubeTiling chosen;
        if (GetTiling(chosen) != 0) return -1;
#define ASCENDSIM_CUBE_FIELD(name) result.set_##name(chosen.name);
        ASCENDSIM_CUBE_TILING_FIELDS(ASCENDSIM_CUBE_FIELD)
#undef ASCENDSIM_CUBE_FIELD
        return 0;
    }

protected:
    struct Extents {
        int64_t m = -1, n = -1, k = -1;
    };
    static constexpr int64_t SIDE = 16, SUM_BYTES = 4, PREFERRED_M = 128, PREFERRED_N = 256;
    static constexpr int64_t PAIRED_K = 64;  // what one fractal of MX scales or of sparse indices covers

    static int64_t parts(int64_t length, int64_t part) { return (length + part - 1) / part; }
    static int64_t padded(int64_t length, int64_t unit) { return parts(length, unit) * unit; }
    static Extents given_or(Extents given, Extents otherwise) {
        return {given.m > 0 ? given.m : otherwise.m, given.n > 0 ? given.n : otherwise.n,
                given.k > 0 ? given.k : otherwise.k};
    }
    int64_t unit() const { return std::max<int64_t>(SIDE, C0_BYTE_SIZE * BITS_PER_BYTE / bits_); }
    int64_t k_unit() const { return is_scaled_ || is_sparse_ ? PAIRED_K : unit(); }

    virtual Extents share_of(Extents whole) const { return whole; }

    AscendC::tiling::TCubeTiling tiling_;
    Extents shape_, fixed_, most_base_;
    bool is_a_local_ = false, is_b_local_ = false, is_scaled_ = false, is_sparse_ = false;

private:
    static int64_t bits_of(DataType type) {
        if (type == DataType::DT_INT4 || type == DataType::DT_FLOAT4_E2M1 || type == DataType::DT_FLOAT4_E1M2) return 4;
        if (type == DataType::DT_FLOAT || type == DataType::DT_INT32) return 32;
        return type == DataType::DT_FLOAT16 || type == DataType::DT_BF16 || type == DataType::DT_BFLOAT16 ? 16 : 8;
    }

    static int64_t room(platform_ascendc::CoreMemType memory, int64_t given = -1) {
        uint64_t bytes = 0;
        platform_ascendc::PlatformAscendC(nullptr).GetCoreMemSize(memory, bytes);
        return given > 0 ? std::min<int64_t>(given, bytes) : bytes;
    }

    // The longest side up to `most` that leaves no tail, unless that is under half as long.
    static int64_t side(int64_t length, int64_t most, int64_t limit, int64_t unit) {
        most = std::max(unit, (limit > 0 ? std::min(most, limit) : most) / unit * unit);
        for (int64_t tried = most; length > most && 2 * tried >= most; tried -= unit) {
            if (length % tried == 0) return tried;
        }
        return std::min(most, padded(length, unit));
    }

    bool choose_base(Extents single) {
        using platform_ascendc::CoreMemType;
        int64_t sums = room(CoreMemType::L0_C, l0c_) / SUM_BYTES, l0 = room(CoreMemType::L0_A) * 8 / bits_;
        int64_t l1 = room(CoreMemType::L1, l1_) * 8 / bits_;
        // Half of the UB, since a kernel that takes a tile there usually has another buffer for what it makes of it.
        int64_t area = ub_result_bytes_ ? std::min(sums, room(CoreMemType::UB, ub_) / ub_result_bytes_ / 2) : sums;
        int64_t m = side(single.m, std::min(PREFERRED_M, area / std::max(fixed_.n, unit())), most_base_.m, unit());
        m = fixed_.m > 0 ? fixed_.m : m;
        int64_t n = fixed_.n > 0 ? fixed_.n : side(single.n, std::min(PREFERRED_N, area / m), most_base_.n, unit());
        int64_t deepest = std::min(l0 / std::max(m, n), l1 / (m + n));
        int64_t k = fixed_.k > 0 ? fixed_.k : side(single.k, deepest / 2, most_base_.k, k_unit());
        if (m * n > sums || k > deepest) return false;
        tiling_.baseM = m, tiling_.baseN = n, tiling_.baseK = k;
        tiling_.stepM = tiling_.stepN = tiling_.stepKa = tiling_.stepKb = tiling_.dbL0C = 1;
        tiling_.batchM = tiling_.batchN = tiling_.singleBatchM = tiling_.singleBatchN = 1;
        tiling_.depthA1 = tiling_.depthB1 = tiling_.dbL0A = tiling_.dbL0B = 2 * k <= deepest ? 2 : 1;
        tiling_.shareL1Size = tiling_.depthA1 * (m + n) * k * bits_ / 8, tiling_.shareL0CSize = m * n * SUM_BYTES;
        return true;
    }

    int64_t bits_ = 16, ub_result_bytes_ = 0, l1_ = -1, l0c_ = -1, ub_ = -1;
};

class MatmulApiTiling : public MatmulApiTilingBase {
public:
    using MatmulApiTilingBase::MatmulApiTilingBase;
};

class BatchMatmulTiling : public MatmulApiTilingBase {
public:
    using MatmulApiTilingBase::MatmulApiTilingBase;
};

class MultiCoreMatmulTiling : public MatmulApiTilingBase {
public:
    using MatmulApiTilingBase::MatmulApiTilingBase;

    int32_t SetDim(int32_t cores) { return cores > 0 ? (cores_ = cores, 0) : -1; }
    int32_t SetSingleShape(int32_t m = -1, int32_t n = -1, int32_t k = -1) { return single_ = {m, n, k}, 0; }
    int32_t SetAlignSplit(int32_t m, int32_t n, int32_t k) { return alignment_ = {m, n, k}, 0; }
    int32_t SetSingleRange(int32_t maxM = -1, int32_t maxN = -1, int32_t maxK = -1, int32_t minM = -1,
                           int32_t minN = -1, int32_t minK = -1) {
        return most_ = {maxM, maxN, maxK}, least_ = {minM, minN, minK}, 0;
    }
    void EnableMultiCoreSplitK(bool splits) { splits_k_ = splits; }
    void SetSplitK(bool splits) { EnableMultiCoreSplitK(splits); }

    int32_t GetSingleShape(int32_t& m, int32_t& n, int32_t& k) const {
        return m = tiling_.singleCoreM, n = tiling_.singleCoreN, k = tiling_.singleCoreK, 0;
    }
    int32_t GetCoreNum(int32_t& cores, int32_t& down, int32_t& across) const {
        if (!tiling_.usedCoreNum) return -1;
        Extents whole = given_or(shape_, {tiling_.M, tiling_.N, tiling_.Ka});
        down = parts(whole.m, tiling_.singleCoreM), across = parts(whole.n, tiling_.singleCoreN);
        return cores = tiling_.usedCoreNum, 0;
    }

private:
    // Best is a cut with no tails that fills whole AI cores, if it uses over a quarter of the cores; then the least
    // work for a core; then the least data or, where the tiles are fixed, the narrowest share of B; then the most cuts
    // of M. An operand that the kernel has put in a local memory is not cut, and rows that are no multiple of 16 long
    // have tails in any case.
    Extents share_of(Extents whole) const override {
        Extents step = given_or(alignment_, given_or(fixed_, {unit(), is_scaled_ ? PREFERRED_N : unit(), k_unit()}));
        Extents least = {is_a_local_ ? whole.m : least_.m, is_b_local_ ? whole.n : least_.n, least_.k};
        Extents most = given_or(most_, whole), best = given_or(single_, whole);
        auto cut = [](int64_t length, int64_t count, int64_t shortest, int64_t unit) {
            return std::min(length, padded(std::max(parts(length, count), shortest), unit));
        };
        auto cost = [&](Extents it) {
            int64_t used = parts(whole.m, it.m) * parts(whole.n, it.n);
            bool is_even = whole.m % it.m == 0 && whole.n % it.n == 0 && used % 2 == 0 && 4 * used > cores_;
            is_even &= whole.n % SIDE == 0;
            return std::tuple(it.m > most.m || it.n > most.n, !is_even, it.m * it.n, fixed_.n > 0 ? it.n : it.m + it.n);
        };
        for (int64_t down = 1; down <= cores_; ++down) {
            for (int64_t across = 1; down * across <= cores_; ++across) {
                Extents it = given_or(
                    single_, {cut(whole.m, down, least.m, step.m), cut(whole.n, across, least.n, step.n), whole.k});
                bool fits = parts(whole.m, it.m) * parts(whole.n, it.n) <= cores_;
                if (fits && cost(it) <= cost(best)) best = it;
            }
        }
        int64_t spare = cores_ / (parts(whole.m, best.m) * parts(whole.n, best.n));
        while (spare > 1 && (whole.k % (spare * step.k) || whole.k / spare < least.k)) --spare;
        if (splits_k_ && single_.k <= 0 && spare > 1) best.k = whole.k / spare;
        return best;
    }

    int64_t cores_ = 1;
    Extents single_, alignment_, least_, most_;
    bool splits_k_ = false;
};

}  // namespace matmul_tiling

inline int32_t MatmulGetTmpBufSizeV2(const ::TCubeTiling& tiling, matmul_tiling::SysTilingTempBufSize& sizes) {
    return sizes = {tiling.transLength, tiling.shareL1Size, tiling.shareL0CSize}, 0;
}
inline int32_t MatmulGetTmpBufSize(optiling::TCubeTiling& tiling, matmul_tiling::SysTilingTempBufSize& sizes) {
    return sizes = {tiling.get_transLength(), tiling.get_shareL1Size(), tiling.get_shareL0CSize()}, 0;
}
inline constexpr auto &MultiCoreMatmulGetTmpBufSize = MatmulGetTmpBufSize,
                      &BatchMatmulGetTmpBufSize = MatmulGetTmpBufSize;
inline constexpr auto &MultiCoreMatmulGetTmpBufSizeV2 = MatmulGetTmpBufSizeV2,
                      &BatchMatmulGetTmpBufSizeV2 = MatmulGetTmpBufSizeV2;
