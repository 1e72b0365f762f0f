// The types and configurations of a Matmul object. Most of a configuration only changes the time, and is not read.
#pragma once

#include "cube/cube_tiling.h"
#include "cube/elements.h"

enum class CubeFormat { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR, ROW_MAJOR = ND, COLUMN_MAJOR = 8 };
enum class LayoutMode { NONE, BSNGD, SBNGD, BNGS1S2, NORMAL };
enum class BatchMode { NONE, BATCH_LESS_THAN_L1, BATCH_LARGE_THAN_L1, SINGLE_LARGE_THAN_L1 };
enum BatchOutMode { SINGLE_BATCH, MULTI_BATCH, DYNAMIC };
enum class IterateOrder { ORDER_M, ORDER_N, UNDEF };
enum class ScheduleType { INNER_PRODUCT, OUTER_PRODUCT };
enum class MatmulConfigMode { CONFIG_NORM, CONFIG_MDL, CONFIG_SPECIALMDL, CONFIG_IBSHARE };
enum IterateMode : uint8_t {
    ITERATE_MODE_NORMAL = 1,
    ITERATE_MODE_ALL = 2,
    ITERATE_MODE_BATCH = 4,
    ITERATE_MODE_N_BATCH = 8,
    ITERATE_MODE_DEFAULT = 0xFF
};

// Kernels fill it by position too, so the order of its fields is the vendor's.
struct MatmulConfig {
    bool doNorm = false, doBasicBlock = false, doMultiDataLoad = false;
    uint32_t basicM = 0, basicN = 0, basicK = 0;
    bool intrinsicsCheck = false, isNBatch = false, enVecND2NZ = false, doSpecialBasicBlock = false;
    uint32_t doMTE2Preload = 0, singleCoreM = 0, singleCoreN = 0, singleCoreK = 0, stepM = 0, stepN = 0;
    uint32_t baseMN = 0, singleCoreMN = 0;
    bool enUnitFlag = true, isPerTensor = false, hasAntiQuantOffset = false, doIBShareNorm = false;
    bool doSpecialMDL = false, enableInit = true;
    BatchMode batchMode = BatchMode::NONE;
    bool enableEnd = true, enableGetTensorC = true, enableSetOrgShape = true, enableSetBias = true;
    bool enableSetTail = true, enableQuantVector = true, enableSetDefineData = true;
    uint8_t iterateMode = ITERATE_MODE_DEFAULT;
    bool enableReuse = true, enableUBReuse = false, enableL1CacheUB = false, intraBlockPartSum = false;
    IterateOrder iterateOrder = IterateOrder::UNDEF;
    ScheduleType scheduleType = ScheduleType::INNER_PRODUCT;
    bool enableDoubleCache = false, isBiasBatch = true, enableStaticPadZeros = false, isPartialOutput = false;
    bool enableMixDualMaster = false, isA2B2Shared = false, isEnableChannelSplit = false;
    bool enableKdimReorderLoad = false, isCO1Shared = false;
    uint32_t sharedCO1BufferSize = 0;
    BatchOutMode bmmOutMode = SINGLE_BATCH;
    bool enableL1BankConflictOptimise = false, enableRelu = false;
};

struct MatmulShapeParams {
    uint32_t singleCoreM, singleCoreN, singleCoreK, basicM, basicN, basicK;

    constexpr void apply(MatmulConfig& config) const {
        config.singleCoreM = singleCoreM, config.singleCoreN = singleCoreN, config.singleCoreK = singleCoreK;
        config.basicM = basicM, config.basicN = basicN, config.basicK = basicK;
    }
};
struct MatmulQuantParams {
    bool isPerTensor, hasAntiQuantOffset;

    constexpr void apply(MatmulConfig& config) const {
        config.isPerTensor = isPerTensor, config.hasAntiQuantOffset = hasAntiQuantOffset;
    }
};
struct MatmulBatchParams {
    bool isNBatch;
    BatchMode batchMode;
    bool isBiasBatch = true;
    BatchOutMode bmmOutMode = SINGLE_BATCH;

    constexpr void apply(MatmulConfig& config) const {
        config.isNBatch = isNBatch, config.batchMode = batchMode, config.isBiasBatch = isBiasBatch;
    }
};
struct MatmulFuncParams {
    bool intrinsicsCheck = false, enVecND2NZ = false, enableDoubleCache = false, enableL1CacheUB = false;
    uint32_t doMTE2Preload = 0;
    IterateOrder iterateOrder = IterateOrder::ORDER_M;
    ScheduleType scheduleType = ScheduleType::INNER_PRODUCT;
    bool enableReuse = true, enableUBReuse = false, isPartialOutput = false, isA2B2Shared = false;
    bool isEnableChannelSplit = false, enableKdimReorderLoad = false, enableL1BankConflictOptimise = false;
    bool enableRelu = false;

    constexpr void apply(MatmulConfig& config) const {
        config.iterateOrder = iterateOrder, config.isPartialOutput = isPartialOutput;
        config.isEnableChannelSplit = isEnableChannelSplit, config.enableRelu = enableRelu;
    }
};
struct MatmulBiasParams {
    bool enableSetBias = true;

    constexpr void apply(MatmulConfig& config) const { config.enableSetBias = enableSetBias; }
};

constexpr MatmulConfig GetNormalConfig(bool = false, bool isNBatch = false, bool = false,
                                       BatchMode mode = BatchMode::BATCH_LESS_THAN_L1, bool = true,
                                       IterateOrder order = IterateOrder::UNDEF, ScheduleType = {}, bool = true,
                                       bool isDual = false, BatchOutMode = {}) {
    return {
        .doNorm = true, .isNBatch = isNBatch, .batchMode = mode, .iterateOrder = order, .enableMixDualMaster = isDual};
}
constexpr MatmulConfig GetMDLConfig(bool = false, bool isNBatch = false, uint32_t = 0, bool = false, bool = false,
                                    bool = false, bool = false, bool = true, bool = true, bool = false,
                                    bool isDual = false, bool = false, bool = false) {
    return {.doMultiDataLoad = true, .isNBatch = isNBatch, .enableMixDualMaster = isDual};
}
constexpr MatmulConfig GetSpecialMDLConfig(bool = false, bool isNBatch = false, uint32_t = 0, bool = false,
                                           bool = false, bool = false) {
    return {.isNBatch = isNBatch, .doSpecialMDL = true};
}
constexpr MatmulConfig GetIBShareNormConfig(bool = false, bool isNBatch = false, bool = false, BatchMode = {},
                                            bool = false, bool = true) {
    return {.isNBatch = isNBatch, .doIBShareNorm = true};
}
constexpr MatmulConfig GetBasicConfig(uint32_t m, uint32_t n, uint32_t k, bool = false, bool = false, BatchMode = {}) {
    return {.doBasicBlock = true, .basicM = m, .basicN = n, .basicK = k};
}
constexpr MatmulConfig GetSpecialBasicConfig(uint32_t m, uint32_t n, uint32_t k, uint32_t singleM, uint32_t singleN,
                                             uint32_t singleK, uint32_t, uint32_t, bool = false, bool = false) {
    return {.basicM = m,
            .basicN = n,
            .basicK = k,
            .doSpecialBasicBlock = true,
            .singleCoreM = singleM,
            .singleCoreN = singleN,
            .singleCoreK = singleK};
}

inline constexpr MatmulConfig CFG_NORM = GetNormalConfig(), CFG_MDL = GetMDLConfig(),
                              CFG_IBSHARE_NORM = GetIBShareNormConfig();

template <MatmulConfigMode mode, class... Groups>
constexpr MatmulConfig GetMMConfig(const Groups&... groups) {
    MatmulConfig config = mode == MatmulConfigMode::CONFIG_NORM      ? CFG_NORM
                          : mode == MatmulConfigMode::CONFIG_MDL     ? CFG_MDL
                          : mode == MatmulConfigMode::CONFIG_IBSHARE ? CFG_IBSHARE_NORM
                                                                     : GetSpecialMDLConfig();
    (groups.apply(config), ...);
    return config;
}

// A tiling that is known when the kernel is built. A field of -1 is taken from the one that it is given as it runs.
struct MatmulApiStaticTiling {
#define ASCENDSIM_CUBE_FIELD(name) int32_t name = -1;
    ASCENDSIM_CUBE_TILING_FIELDS(ASCENDSIM_CUBE_FIELD)
#undef ASCENDSIM_CUBE_FIELD
    MatmulConfig cfg = CFG_NORM;
};

namespace ascendsim {

constexpr MatmulApiStaticTiling static_tiling(const MatmulApiStaticTiling& tiling) { return tiling; }
constexpr MatmulApiStaticTiling static_tiling(const MatmulConfig& config) {
    auto given = [](uint32_t value) { return value ? static_cast<int32_t>(value) : -1; };
    MatmulApiStaticTiling tiling;
    tiling.cfg = config;
    tiling.singleCoreM = given(config.singleCoreM), tiling.baseM = given(config.basicM);
    tiling.singleCoreN = given(config.singleCoreN), tiling.baseN = given(config.basicN);
    tiling.singleCoreK = given(config.singleCoreK), tiling.baseK = given(config.basicK);
    return tiling;
}

// Which of a core's tiles are made, and who gets them.
enum class MatmulPolicy { EVERY_TILE, UPPER_TRIANGLE, LOWER_TRIANGLE, HALF_THE_ROWS, HALF_THE_COLUMNS };

}  // namespace ascendsim

namespace AscendC {

using ::TCubeTiling;

constexpr MatmulConfig ToMatmulConfig(const MatmulApiStaticTiling& tiling) { return tiling.cfg; }
constexpr MatmulConfig ToMatmulConfig(const MatmulConfig& config) { return config; }

constexpr bool PhyPosIsGM(TPosition position) { return GetPhyType(position) == Hardware::GM; }
constexpr bool PhyPosIsUB(TPosition position) { return GetPhyType(position) == Hardware::UB; }
constexpr bool PhyPosIsL1(TPosition position) { return GetPhyType(position) == Hardware::L1; }
constexpr bool PhyPosIsL0C(TPosition position) { return GetPhyType(position) == Hardware::L0C; }

template <class A, class B, class C, class Bias>
constexpr MatmulApiStaticTiling GetMatmulApiTiling(const MatmulConfig& config, int32_t = 0) {
    MatmulApiStaticTiling tiling = ascendsim::static_tiling(config);
    tiling.stepM = tiling.stepN = tiling.stepKa = tiling.stepKb = tiling.depthA1 = tiling.depthB1 = 1;
    tiling.isBias = config.enableSetBias;
    return tiling;
}

template <TPosition POSITION, CubeFormat FORMAT, class Element, bool TRANSPOSES = false,
          LayoutMode LAYOUT = LayoutMode::NONE, bool IS_SHARED = false, TPosition SOURCE = TPosition::GM>
struct MatmulType {
    using T = Element;
    static constexpr TPosition pos = POSITION, srcPos = SOURCE;
    static constexpr CubeFormat format = FORMAT;
    static constexpr LayoutMode layout = LAYOUT;
    static constexpr bool isTrans = TRANSPOSES, ibShare = IS_SHARED;
};

template <TPosition POSITION, TPosition SCALES, CubeFormat FORMAT, class Element, bool TRANSPOSES = false,
          TPosition SOURCE = TPosition::GM, CubeFormat SCALE_FORMAT = FORMAT, bool TRANSPOSES_SCALES = TRANSPOSES,
          TPosition SCALE_SOURCE = SOURCE>
struct MatmulTypeWithScale : MatmulType<POSITION, FORMAT, Element, TRANSPOSES, LayoutMode::NONE, false, SOURCE> {
    static constexpr TPosition scalePosition = SCALES, srcScalePos = SCALE_SOURCE;
    static constexpr CubeFormat scaleFormat = SCALE_FORMAT;
    static constexpr bool isScaleTrans = TRANSPOSES_SCALES;
};

template <TPosition POSITION, TPosition INDICES, CubeFormat FORMAT, class Element, bool TRANSPOSES = false,
          LayoutMode LAYOUT = LayoutMode::NONE, bool IS_SHARED = false>
struct SparseMatmulType : MatmulType<POSITION, FORMAT, Element, TRANSPOSES, LAYOUT, IS_SHARED> {
    static constexpr TPosition indexPosition = INDICES;
};

template <class T>
struct GetMmDstType {
    using Type = std::conditional_t<std::is_integral_v<T> || std::is_same_v<T, int4b_t>, int32_t, float>;
};

// What a DataCopyOut callback is told of its tile: its strips of 16 columns, and the blocks of 32 bytes in each.
struct DataCopyOutParams {
    uint8_t quantMode = 0;
    uint16_t cBurstNum = 0, burstLen = 0, srcStride = 0, oriNSize = 0;
    uint32_t dstStride = 0;
    bool enUnitFlag = false;
    uint64_t quantScalar = 0, cbufWorkspaceAddr = 0;
    int curM = 0, curN = 0;
};

template <auto copyOut = nullptr, auto copyA = nullptr, auto copyB = nullptr>
struct MatmulCallBackFunc {
    static constexpr auto DataCopyOutPtr = copyOut;
    static constexpr auto CopyA1Ptr = copyA;
    static constexpr auto CopyB1Ptr = copyB;
};

namespace Impl {
constexpr int32_t QUEUE_DEPTH = 1, DB_ON = 2, DB_OFF = 1, L1_SIZE = 512 * 1024;
namespace Detail {
constexpr auto MatmulPolicy = ascendsim::MatmulPolicy::EVERY_TILE, NBuffer33MatmulPolicy = MatmulPolicy,
               MatmulWithScalePolicy = MatmulPolicy, TrianUpperMatmulPolicy = ascendsim::MatmulPolicy::UPPER_TRIANGLE,
               TrianLowerMatmulPolicy = ascendsim::MatmulPolicy::LOWER_TRIANGLE,
               SplitMMatmulPolicy = ascendsim::MatmulPolicy::HALF_THE_ROWS,
               SplitNMatmulPolicy = ascendsim::MatmulPolicy::HALF_THE_COLUMNS;
}  // namespace Detail
}  // namespace Impl

}  // namespace AscendC
