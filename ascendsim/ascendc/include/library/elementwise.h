// The maths and activation functions. Where a config chooses among approximations, the machine has one for all.
#pragma once

#include "ascendsim/arithmetic.h"
#include "library/forms.h"

namespace AscendC {

enum class AtanAlgo { TAYLOR_EXPANSION, POLYNOMIAL_APPROXIMATION };
enum class ErfAlgo { PADE_APPROXIMATION, SUBSECTION_POLYNOMIAL_APPROXIMATION };
enum class TanhAlgo { INTRINSIC, SUBSECTION_COMPENSATION };
enum class PowerAlgo { INTRINSIC, DOUBLE_FLOAT_TECH };
enum class FmodAlgo { NORMAL, ITERATION_COMPENSATION };

#define ASCENDSIM_CHOICE(Name, standard) \
    struct Name##Config {                \
        Name##Algo algo = {};            \
    };                                   \
    inline constexpr Name##Config standard;
ASCENDSIM_CHOICE(Atan, defaultAtanConfig)
ASCENDSIM_CHOICE(Erf, defaultErfConfig)
ASCENDSIM_CHOICE(Tanh, DEFAULT_TANH_CONFIG)
ASCENDSIM_CHOICE(Power, defaultPowerConfig)
#undef ASCENDSIM_CHOICE

inline constexpr SinConfig defaultSinConfig;
inline constexpr CosConfig defaultCosConfig;
constexpr uint32_t FMOD_ITERATION_NUM_MAX = 11;
struct FmodConfig {
    FmodAlgo algo = FmodAlgo::NORMAL;
    uint32_t iterationNum = FMOD_ITERATION_NUM_MAX;
};
inline constexpr FmodConfig DEFAULT_FMOD_CONFIG;

#define ASCENDSIM_RESERVED(Name, NAME) \
    struct Name##Config {              \
        bool isReuseSource = false;    \
    };                                 \
    inline constexpr Name##Config DEFAULT_##NAME##_CONFIG;
#define ASCENDSIM_CONFIGURED(Name, NAME) const Name##Config& config = DEFAULT_##NAME##_CONFIG
#define ASCENDSIM_PLAIN class T, bool isReuseSource = false
#define ASCENDSIM_ONE (ascendsim::Local<T> dst, ascendsim::Local<T> src)
#define ASCENDSIM_TWO (ascendsim::Local<T> dst, ascendsim::Local<T> src0, ascendsim::Local<T> src1)

// What follows the instruction are more template parameters.
#define ASCENDSIM_FUNCTION(Name, instruction, ...)                                                      \
    ASCENDSIM_BOTH(Name, (ASCENDSIM_PLAIN __VA_OPT__(, ) __VA_ARGS__), ASCENDSIM_ONE, (uint32_t count), \
                   isa::instruction(dst, src, count, isReuseSource, ASCENDSIM_SCRATCH))                 \
    ASCENDSIM_BOTH(Name, (ASCENDSIM_PLAIN __VA_OPT__(, ) __VA_ARGS__), ASCENDSIM_ONE, (),               \
                   isa::instruction(dst, src, src.GetSize(), isReuseSource, ASCENDSIM_SCRATCH))
ASCENDSIM_FUNCTION(Sin, sin, const SinConfig& = defaultSinConfig)
ASCENDSIM_FUNCTION(Cos, cos, const CosConfig& = defaultCosConfig)
ASCENDSIM_FUNCTION(Tan, tan)
ASCENDSIM_FUNCTION(Asin, asin)
ASCENDSIM_FUNCTION(Acos, acos)
ASCENDSIM_FUNCTION(Atan, atan, const AtanConfig& = defaultAtanConfig)
ASCENDSIM_FUNCTION(Sinh, sinh)
ASCENDSIM_FUNCTION(Cosh, cosh)
ASCENDSIM_FUNCTION(Tanh, tanh, const TanhConfig& = DEFAULT_TANH_CONFIG)
ASCENDSIM_FUNCTION(Asinh, asinh)
ASCENDSIM_FUNCTION(Acosh, acosh)
ASCENDSIM_FUNCTION(Atanh, atanh)
ASCENDSIM_FUNCTION(Erf, erf, const ErfConfig& = defaultErfConfig)
ASCENDSIM_FUNCTION(Erfc, erfc)
ASCENDSIM_FUNCTION(Lgamma, lgamma)
ASCENDSIM_FUNCTION(Digamma, digamma)
ASCENDSIM_FUNCTION(Log2, log2)
ASCENDSIM_FUNCTION(Log10, log10)
ASCENDSIM_FUNCTION(Floor, floor)
ASCENDSIM_FUNCTION(Ceil, ceil)
ASCENDSIM_FUNCTION(Trunc, trunc)
ASCENDSIM_FUNCTION(Round, round)
ASCENDSIM_FUNCTION(Frac, frac)
ASCENDSIM_FUNCTION(Sign, sign)
#undef ASCENDSIM_FUNCTION

template <ASCENDSIM_PLAIN>
ASCENDSIM_API void Log(ascendsim::Local<T> dst, ascendsim::Local<T> src, uint32_t count) {
    isa::ln(dst, src, count);
}
template <ASCENDSIM_PLAIN>
ASCENDSIM_API void Log(ascendsim::Local<T> dst, ascendsim::Local<T> src) {
    Log(dst, src, src.GetSize());
}

ASCENDSIM_BOTH(Exp, (class T, uint8_t terms, bool isReuseSource = false), ASCENDSIM_ONE, (uint32_t count),
               terms ? isa::taylor_exp(dst, src, count, isReuseSource, ASCENDSIM_SCRATCH) : isa::exp(dst, src, count))

#define ASCENDSIM_GELU(Name, instruction)                                                                    \
    ASCENDSIM_BOTH(Name, (class T, bool highPrecision = false, bool highPerformance = false), ASCENDSIM_ONE, \
                   (uint32_t count), isa::instruction(dst, src, count, false, ASCENDSIM_SCRATCH))
ASCENDSIM_GELU(Gelu, gelu)
ASCENDSIM_GELU(FasterGelu, faster_gelu)
ASCENDSIM_GELU(FasterGeluV2, faster_gelu_v2)
#undef ASCENDSIM_GELU

#define ASCENDSIM_OF_TWO(Name, instruction, ...)                                                        \
    ASCENDSIM_BOTH(Name, (ASCENDSIM_PLAIN __VA_OPT__(, ) __VA_ARGS__), ASCENDSIM_TWO, (uint32_t count), \
                   isa::instruction(dst, src0, src1, count, ASCENDSIM_SCRATCH))                         \
    ASCENDSIM_BOTH(Name, (ASCENDSIM_PLAIN __VA_OPT__(, ) __VA_ARGS__), ASCENDSIM_TWO, (),               \
                   isa::instruction(dst, src0, src1, src0.GetSize(), ASCENDSIM_SCRATCH))
ASCENDSIM_OF_TWO(Power, power, const PowerConfig& = defaultPowerConfig)
ASCENDSIM_OF_TWO(Fmod, fmod, const FmodConfig& = DEFAULT_FMOD_CONFIG)
ASCENDSIM_OF_TWO(Hypot, hypot)
ASCENDSIM_OF_TWO(Xor, xor_)
ASCENDSIM_OF_TWO(GeGLU, geglu)
ASCENDSIM_OF_TWO(ReGlu, reglu)
#undef ASCENDSIM_OF_TWO

#define ASCENDSIM_POWER(Base, Exponent, count, ...)                             \
    ASCENDSIM_BOTH(                                                             \
        Power, (ASCENDSIM_PLAIN, const PowerConfig& = defaultPowerConfig),      \
        (ascendsim::Local<T> dst, Base base, Exponent exponent), (__VA_ARGS__), \
        isa::power(dst, ascendsim::operand<T>(base), ascendsim::operand<T>(exponent), count, ASCENDSIM_SCRATCH))
ASCENDSIM_POWER(ascendsim::Local<T>, PrimT<T>, count, uint32_t count)
ASCENDSIM_POWER(ascendsim::Local<T>, PrimT<T>, base.GetSize())
ASCENDSIM_POWER(PrimT<T>, ascendsim::Local<T>, count, uint32_t count)
ASCENDSIM_POWER(PrimT<T>, ascendsim::Local<T>, exponent.GetSize())
#undef ASCENDSIM_POWER

#define ASCENDSIM_SWIGLU(count, ...)                                                                          \
    ASCENDSIM_BOTH(SwiGLU, (ASCENDSIM_PLAIN),                                                                 \
                   (ascendsim::Local<T> dst, ascendsim::Local<T> src0, ascendsim::Local<T> src1, float beta), \
                   (__VA_ARGS__), isa::swiglu(dst, src0, src1, ascendsim::scalar(beta), count, ASCENDSIM_SCRATCH))
ASCENDSIM_SWIGLU(count, uint32_t count)
ASCENDSIM_SWIGLU(src0.GetSize())
#undef ASCENDSIM_SWIGLU

template <ASCENDSIM_PLAIN>
ASCENDSIM_API void Swish(ascendsim::Local<T> dst, ascendsim::Local<T> src, uint32_t count, PrimT<T> beta) {
    isa::swish(dst, src, count, ascendsim::scalar(beta));
}

template <class T, class U, bool isReuseSource = false>
ASCENDSIM_API void Axpy(ascendsim::Local<T> dst, ascendsim::Local<U> src, PrimT<U> factor,
                        ascendsim::Local<uint8_t> scratch, uint32_t count) {
    isa::wide_axpy(dst, src, ascendsim::scalar(factor), count, scratch, scratch.bytes_);
}

ASCENDSIM_BOTH(ClampMin, (ASCENDSIM_PLAIN), ASCENDSIM_ONE, (PrimT<T> low, uint32_t count),
               isa::clamp(dst, src, count, ascendsim::scalar(low), {}, ASCENDSIM_SCRATCH))
ASCENDSIM_BOTH(ClampMax, (ASCENDSIM_PLAIN), ASCENDSIM_ONE, (PrimT<T> high, uint32_t count),
               isa::clamp(dst, src, count, {}, ascendsim::scalar(high), ASCENDSIM_SCRATCH))

#if __NPU_ARCH__ != 2201

ASCENDSIM_RESERVED(Clamp, CLAMP)
template <ASCENDSIM_CONFIGURED(Clamp, CLAMP), class T, class Low, class High>
ASCENDSIM_API void Clamp(ascendsim::Local<T> dst, ascendsim::Local<T> src, Low low, High high, uint32_t count) {
    isa::clamp(dst, src, count, ascendsim::operand<T>(low), ascendsim::operand<T>(high));
}

template <class T, class First, class Second, class Condition>
ASCENDSIM_API void Where(ascendsim::Local<T> dst, First src0, Second src1, ascendsim::Local<Condition> condition,
                         uint32_t count) {
    isa::where(dst, ascendsim::operand<T>(src0), ascendsim::operand<T>(src1), condition, count);
}

ASCENDSIM_RESERVED(Rint, RINT)
ASCENDSIM_BOTH(Rint, (ASCENDSIM_CONFIGURED(Rint, RINT), class T), ASCENDSIM_ONE, (uint32_t count),
               isa::round(dst, src, count, false, ASCENDSIM_SCRATCH))

ASCENDSIM_RESERVED(Fma, FMA)
ASCENDSIM_BOTH(Fma, (ASCENDSIM_CONFIGURED(Fma, FMA), class T),
               (ascendsim::Local<T> dst, ascendsim::Local<T> src0, ascendsim::Local<T> src1, ascendsim::Local<T> src2),
               (uint32_t count), isa::fma(dst, src0, src1, src2, count, ASCENDSIM_SCRATCH))

ASCENDSIM_RESERVED(SinCos, SINCOS)
ASCENDSIM_BOTH(SinCos, (ASCENDSIM_CONFIGURED(SinCos, SINCOS), class T),
               (ascendsim::Local<T> sines, ascendsim::Local<T> cosines, ascendsim::Local<T> src), (uint32_t count),
               isa::sin_cos(sines, cosines, src, count, ASCENDSIM_SCRATCH))

template <class T, class U>
ASCENDSIM_API void IsFinite(ascendsim::Local<U> dst, ascendsim::Local<T> src, uint32_t count) {
    isa::is_finite(dst, src, count);
}

#define ASCENDSIM_TEST(Name, NAME, instruction)                                          \
    ASCENDSIM_RESERVED(Name, NAME)                                                       \
    ASCENDSIM_BOTH(Name, (ASCENDSIM_CONFIGURED(Name, NAME), class T, class U),           \
                   (ascendsim::Local<T> dst, ascendsim::Local<U> src), (uint32_t count), \
                   isa::instruction(dst, src, count, ASCENDSIM_SCRATCH))
ASCENDSIM_TEST(IsInf, IS_INF, is_inf)
ASCENDSIM_TEST(IsNan, IS_NAN, is_nan)
ASCENDSIM_TEST(LogicalNot, LOGICAL_NOT, logical_not)
#undef ASCENDSIM_TEST

ASCENDSIM_RESERVED(BitwiseNot, BITWISE_NOT)
template <ASCENDSIM_CONFIGURED(BitwiseNot, BITWISE_NOT), class T>
ASCENDSIM_API void BitwiseNot(ascendsim::Local<T> dst, ascendsim::Local<T> src, uint32_t count) {
    isa::bitwise_not(dst, src, count);
}

#define ASCENDSIM_CONNECTIVE(Name, NAME, instruction)                                                    \
    ASCENDSIM_RESERVED(Name, NAME)                                                                       \
    template <ASCENDSIM_CONFIGURED(Name, NAME), class T, class U>                                        \
    ASCENDSIM_API void Name(ascendsim::Local<T> dst, ascendsim::Local<U> src0, ascendsim::Local<U> src1, \
                            uint32_t count) {                                                            \
        isa::instruction(dst, src0, src1, count);                                                        \
    }
ASCENDSIM_CONNECTIVE(LogicalAnd, LOGICAL_AND, logical_and)
ASCENDSIM_CONNECTIVE(LogicalOr, LOGICAL_OR, logical_or)
ASCENDSIM_CONNECTIVE(LogicalXor, LOGICAL_XOR, logical_xor)
ASCENDSIM_CONNECTIVE(BitwiseAnd, BITWISE_AND, bitwise_and)
ASCENDSIM_CONNECTIVE(BitwiseOr, BITWISE_OR, bitwise_or)
ASCENDSIM_CONNECTIVE(BitwiseXor, BITWISE_XOR, xor_)
#undef ASCENDSIM_CONNECTIVE

// Either source may be a number. Of two tensors, the one at `scalarTensorIndex` gives only its first element.
#define ASCENDSIM_WITH_ONE(Name, NAME, instruction)                                                                 \
    struct Name##Config {                                                                                           \
        bool isReuseSource = false;                                                                                 \
        int8_t scalarTensorIndex = 1;                                                                               \
    };                                                                                                              \
    inline constexpr Name##Config DEFAULT_##NAME##_CONFIG;                                                          \
    template <ASCENDSIM_CONFIGURED(Name, NAME), class T, class First, class Second>                                 \
    ASCENDSIM_API void Name(ascendsim::Local<T> dst, First src0, Second src1, uint32_t count) {                     \
        if constexpr (ascendsim::is_tensor<First> && (!ascendsim::is_tensor<Second> || config.scalarTensorIndex)) { \
            isa::instruction(dst, src0, ascendsim::operand<typename First::PrimType>(src1), count, true);           \
        } else {                                                                                                    \
            isa::instruction(dst, src1, ascendsim::operand<typename Second::PrimType>(src0), count, true);          \
        }                                                                                                           \
    }
ASCENDSIM_WITH_ONE(LogicalAnds, LOGICAL_ANDS, logical_and)
ASCENDSIM_WITH_ONE(LogicalOrs, LOGICAL_ORS, logical_or)
#undef ASCENDSIM_WITH_ONE

#endif

#undef ASCENDSIM_RESERVED
#undef ASCENDSIM_CONFIGURED
#undef ASCENDSIM_PLAIN
#undef ASCENDSIM_ONE
#undef ASCENDSIM_TWO

}  // namespace AscendC
