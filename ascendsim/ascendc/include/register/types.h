// Registers, and the settings that the register API takes as template arguments.
#pragma once

#include "ascendsim/casts.h"
#include "ascendsim/comparisons.h"
#include "ascendsim/reductions.h"
#include "register/bridge.h"
#include "register/stored_types.h"

#define __VEC_SCOPE__ if (::ascendsim::registers::Scope ascendsim_scope; true)

namespace AscendC {

enum class SpecialPurposeReg { AR = 74 };
enum class ExpAlgo { INTRINSIC, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE };
enum class LnAlgo { INTRINSIC, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE };
enum class LogAlgo { INTRINSIC, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE };
enum class Log2Algo { INTRINSIC, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE };
enum class Log10Algo { INTRINSIC, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE };
enum class DivAlgo {
    INTRINSIC,
    DIFF_COMPENSATION,
    PRECISION_1ULP_FTZ_TRUE,
    PRECISION_0ULP_FTZ_TRUE,
    PRECISION_0ULP_FTZ_FALSE,
    PRECISION_1ULP_FTZ_FALSE
};
enum class SqrtAlgo {
    INTRINSIC,
    FAST_INVERSE,
    PRECISION_1ULP_FTZ_TRUE,
    PRECISION_0ULP_FTZ_FALSE,
    PRECISION_1ULP_FTZ_FALSE
};

namespace Reg {

enum class RegLayout { UNKNOWN = -1, ZERO, ONE, TWO, THREE };
enum class SatMode { UNKNOWN = -1, NO_SAT, SAT };
enum class MaskMergeMode { UNKNOWN, MERGING, ZEROING };
enum class IndexOrder { INCREASE_ORDER, DECREASE_ORDER };
enum class HistogramsBinType { BIN0, BIN1 };
enum class HistogramsType { FREQUENCY, ACCUMULATE };
enum class HighLowPart { LOWEST, HIGHEST };
enum class PostLiteral { POST_MODE_NORMAL, POST_MODE_UPDATE };
enum class DataCopyMode { DATA_BLOCK_COPY };
enum class GatherMaskMode { NO_STORE_REG, STORE_REG };
enum class PairReduce { SUM };
enum class MemType { VEC_STORE, VEC_LOAD, SCALAR_STORE, SCALAR_LOAD, VEC_ALL, SCALAR_ALL };
enum class MaskPattern { ALL, VL1, VL2, VL3, VL4, VL8, VL16, VL32, VL64, VL128, M3, M4, H, Q, ALLF = 15 };
enum class MaskDist { DIST_NORM, DIST_US, DIST_DS, DIST_PACK = DIST_US };
// clang-format off
enum class LoadDist {
    DIST_NORM, DIST_BRC_B8, DIST_BRC_B16, DIST_BRC_B32, DIST_US_B8, DIST_US_B16, DIST_DS_B8, DIST_DS_B16,
    DIST_UNPACK_B8, DIST_UNPACK_B16, DIST_UNPACK_B32, DIST_UNPACK4_B8, DIST_BLK, DIST_E2B_B16, DIST_E2B_B32,
    DIST_DINTLV_B8, DIST_DINTLV_B16, DIST_DINTLV_B32, DIST_BDINTLV,
};
enum class StoreDist {
    DIST_NORM_B8, DIST_NORM_B16, DIST_NORM_B32, DIST_FIRST_ELEMENT_B8, DIST_FIRST_ELEMENT_B16, DIST_FIRST_ELEMENT_B32,
    DIST_PACK_B16, DIST_PACK_B32, DIST_PACK_B64, DIST_PACK4_B32, DIST_INTLV_B8, DIST_INTLV_B16, DIST_INTLV_B32,
    DIST_NORM,
};
// clang-format on
using ReduceType = AscendC::ReduceType;

struct DefaultType {};

struct CastTrait {
    RegLayout layoutMode = RegLayout::UNKNOWN;
    SatMode satMode = SatMode::UNKNOWN;
    MaskMergeMode mrgMode = MaskMergeMode::UNKNOWN;
    RoundMode roundMode = RoundMode::UNKNOWN;
};
inline constexpr CastTrait castTrait = {};

template <class Algorithm>
struct SpecificMode {
    MaskMergeMode mrgMode = MaskMergeMode::ZEROING;
    Algorithm algo = Algorithm::INTRINSIC;
};
template <class Algorithm>
struct PreciseMode {
    MaskMergeMode mrgMode = MaskMergeMode::ZEROING;
    bool precisionMode = false;
    Algorithm algo = Algorithm::INTRINSIC;
};
using ExpSpecificMode = SpecificMode<ExpAlgo>;
using LnSpecificMode = SpecificMode<LnAlgo>;
using LogSpecificMode = SpecificMode<LogAlgo>;
using Log2SpecificMode = SpecificMode<Log2Algo>;
using Log10SpecificMode = SpecificMode<Log10Algo>;
using DivSpecificMode = PreciseMode<DivAlgo>;
using SqrtSpecificMode = PreciseMode<SqrtAlgo>;

struct RegTrait {
    int REG_NUM = 1;
};
inline constexpr RegTrait RegTraitNumOne = {1}, RegTraitNumTwo = {2};

template <class T, const RegTrait& regTrait = RegTraitNumOne>
struct RegTensor {
    using ActualT = T;
    using RegType = ascendsim::registers::Vector;
    static constexpr RegTrait trait = regTrait;
    static constexpr int REG_NUM = regTrait.REG_NUM;

    // The variables of two functions may have one address, so the place of the declaration counts too.
    ASCENDSIM_API RegTensor() { reg[0].identity ^= reinterpret_cast<uint64_t>(__builtin_return_address(0)) << 20; }

    RegType reg[REG_NUM];
};

struct MaskReg {
    ascendsim::registers::Vector bits;
};

struct AddrReg {
    ascendsim::Word offset = 0, stride = 0;  // in bytes; the stride is that of the innermost loop
};

using UnalignReg = ascendsim::registers::Unaligned;
using UnalignRegForLoad = UnalignReg;
using UnalignRegForStore = UnalignReg;

}  // namespace Reg

namespace MicroAPI = Reg;

template <auto function, class... Arguments>
requires std::is_invocable_v<decltype(function), Arguments&...> ASCENDSIM_API void VF_CALL(Arguments&&... arguments) {
    ascendsim::registers::Scope scope;
    function(arguments...);
}

}  // namespace AscendC

template <auto function, class... Arguments>
requires std::is_invocable_v<decltype(function), Arguments&...> ASCENDSIM_API void asc_vf_call(
    Arguments&&... arguments) {
    ascendsim::registers::Scope scope;
    function(arguments...);
}

using vector_bool = AscendC::Reg::MaskReg;

namespace ascendsim::registers {

using AscendC::Reg::MaskMergeMode, AscendC::Reg::MaskReg;

template <class R>
concept Register = requires {
    R::REG_NUM;
};

template <class R>
using Lane = typename R::ActualT;

template <class R>
inline constexpr int lanes_in = R::REG_NUM* BYTES / sizeof(Lane<R>);

// Its lanes as bits, to be moved.
template <class R>
ASCENDSIM_API Operand bits(const R& it, int size = sizeof(Lane<R>)) {
    return {it.reg, R::REG_NUM, size, dtype_of<Lane<R>>, 0};
}
ASCENDSIM_API Operand bits(const MaskReg& it, int size = 1) { return {&it.bits, 1, size, DType::uint8, 1}; }

// Its lanes as numbers, to compute with.
template <class R>
ASCENDSIM_API Operand numbers(const R& it) {
    if constexpr (!std::is_integral_v<Lane<R>> && dtype_of<Lane<R>> == plain_dtype<Lane<R>>()) {
        refuse("arithmetic on registers of this type");
    }
    return {it.reg, R::REG_NUM, sizeof(Lane<R>), dtype_of<Lane<R>>, 0};
}

// The same value in every lane.
template <class T, class U>
ASCENDSIM_API Operand every(U value) {
    return {nullptr, 0, sizeof(T), dtype_of<T>, scalar(static_cast<T>(value)).bits};
}
ASCENDSIM_API Operand zeros(int size) { return {nullptr, 0, size, DType::uint8, 0}; }

// A mode is a MaskMergeMode, or points at a SpecificMode.
template <auto mode>
constexpr bool merges() {
    if constexpr (std::is_pointer_v<decltype(mode)>) {
        return mode->mrgMode == MaskMergeMode::MERGING;
    } else {
        return mode == MaskMergeMode::MERGING;
    }
}

template <auto mode>
constexpr bool keeps_subnormals() {
    if constexpr (!std::is_pointer_v<decltype(mode)>) {
        return false;
    } else if constexpr (requires { mode->precisionMode; }) {
        return mode->algo >= decltype(mode->algo)::PRECISION_0ULP_FTZ_FALSE;
    } else {
        return mode->algo == decltype(mode->algo)::PRECISION_1ULP_FTZ_FALSE;
    }
}

}  // namespace ascendsim::registers

namespace AscendC::Reg {
namespace lanes = ascendsim::registers;
}
