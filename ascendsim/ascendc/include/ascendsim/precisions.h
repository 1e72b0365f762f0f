// The 950's forms of division and the basic functions that name an algorithm. The machine rounds each from its exact
// value, so an algorithm decides only whether subnormal numbers are flushed.
#pragma once

#if __NPU_ARCH__ != 2201
#include "ascendsim/masks.h"
#include "register/types.h"

namespace ascendsim {

template <class Algorithm>
struct Precision {
    Algorithm algo = Algorithm::INTRINSIC;

    constexpr bool keeps_subnormals() const {
        if constexpr (requires { Algorithm::FAST_INVERSE; }) {
            if (algo == Algorithm::FAST_INVERSE) return true;
        }
        if constexpr (requires { Algorithm::PRECISION_0ULP_FTZ_FALSE; }) {
            if (algo == Algorithm::PRECISION_0ULP_FTZ_FALSE) return true;
        }
        return algo == Algorithm::PRECISION_1ULP_FTZ_FALSE;
    }
};

}  // namespace ascendsim

namespace AscendC {

enum class ReciprocalAlgo { INTRINSIC, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE };
enum class RsqrtAlgo {
    INTRINSIC,
    FAST_INVERSE,
    PRECISION_1ULP_FTZ_TRUE,
    PRECISION_0ULP_FTZ_FALSE,
    PRECISION_1ULP_FTZ_FALSE
};

#define ASCENDSIM_CONFIG(Name, NAME)                       \
    using Name##Config = ascendsim::Precision<Name##Algo>; \
    inline constexpr Name##Config DEFAULT_##NAME##_CONFIG;
#define ASCENDSIM_BY_CONFIG(instruction, ...)                                                              \
    config.keeps_subnormals() && !std::is_integral_v<PrimT<T>> ? isa::instruction##_unflushed(__VA_ARGS__) \
                                                               : isa::instruction(__VA_ARGS__)
#define ASCENDSIM_CONFIGURED_UNARY(Name, NAME, instruction)                                             \
    ASCENDSIM_CONFIG(Name, NAME)                                                                        \
    template <class T, const Name##Config& config>                                                      \
    ASCENDSIM_API void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t count) {      \
        ASCENDSIM_BY_CONFIG(instruction, dst, src, count);                                              \
    }                                                                                                   \
    template <class T, bool isSetMask, const Name##Config& config>                                      \
    ASCENDSIM_API void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, ascendsim::Mask mask, \
                            uint8_t repeats, UnaryRepeatParams strides) {                               \
        ASCENDSIM_BY_CONFIG(instruction, dst, src, mask.taken(isSetMask), repeats, strides);            \
    }
ASCENDSIM_CONFIGURED_UNARY(Exp, EXP, exp)
ASCENDSIM_CONFIGURED_UNARY(Ln, LN, ln)
ASCENDSIM_CONFIGURED_UNARY(Sqrt, SQRT, sqrt)
ASCENDSIM_CONFIGURED_UNARY(Rsqrt, RSQRT, rsqrt)
ASCENDSIM_CONFIGURED_UNARY(Reciprocal, RECIPROCAL, reciprocal)
#undef ASCENDSIM_CONFIGURED_UNARY

ASCENDSIM_CONFIG(Div, DIV)
template <class T, const DivConfig& config>
ASCENDSIM_API void Div(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
                       int32_t count) {
    ASCENDSIM_BY_CONFIG(div, dst, src0, src1, count);
}
template <class T, bool isSetMask, const DivConfig& config>
ASCENDSIM_API void Div(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
                       ascendsim::Mask mask, uint8_t repeats, BinaryRepeatParams strides) {
    ASCENDSIM_BY_CONFIG(div, dst, src0, src1, mask.taken(isSetMask), repeats, strides);
}
#undef ASCENDSIM_BY_CONFIG
#undef ASCENDSIM_CONFIG

}  // namespace AscendC
#endif
