// The scratch space of the maths and activation functions. Most keep some temporaries of an operand's size.
#pragma once

#include "ascendsim/facts.h"
#include "library/host/common.h"

namespace AscendC::ascendsim_sizes {

inline void keeping(uint32_t temporaries, uint32_t bytes, ASCENDSIM_SIZES) {
    least = temporaries * REPEAT, most = temporaries * std::max(bytes, REPEAT);
}

// The 950's sine and cosine need space only to reduce their argument exactly.
inline uint32_t for_radians(bool reduces, Dims shape) {
    return reduces ? 2 * FLOAT * round_up(count_of(shape), BLOCK) + BLOCK : 0;
}
inline void radian_factors(bool reduces, uint32_t size, ASCENDSIM_FACTORS) {
    temporaries = reduces ? (size == FLOAT ? 2 : 4) : 0, extra = reduces && size == FLOAT ? BLOCK : 0;
}

}  // namespace AscendC::ascendsim_sizes

namespace AscendC {

#define ASCENDSIM_TEMPORARIES(Name)                                               \
    uint32_t(size == sizeof(float) ? ascendsim::facts::TEMPORARIES_##Name##_FLOAT \
                                   : ascendsim::facts::TEMPORARIES_##Name##_HALF)
#define ASCENDSIM_SPARED uint32_t(reuses&& size == sizeof(float))

// The body sets `most` and `least`, from `count` elements of `size` bytes.
#define ASCENDSIM_SIZED(Function, ...)                                                                         \
    inline void Function(const ge::Shape& shape, [[maybe_unused]] uint32_t size, [[maybe_unused]] bool reuses, \
                         ASCENDSIM_SIZES) {                                                                    \
        using namespace ascendsim_sizes;                                                                       \
        [[maybe_unused]] uint32_t count = count_of(shape);                                                     \
        __VA_ARGS__;                                                                                           \
    }
#define ASCENDSIM_FACTORED(Name, number)                                                            \
    inline void Get##Name##TmpBufferFactorSize([[maybe_unused]] uint32_t size, ASCENDSIM_FACTORS) { \
        temporaries = number, extra = 0;                                                            \
    }
#define ASCENDSIM_SPARING(Name, spared)                   \
    ASCENDSIM_FACTORED(Name, ASCENDSIM_TEMPORARIES(Name)) \
    ASCENDSIM_SIZED(Get##Name##MaxMinTmpSize, keeping(ASCENDSIM_TEMPORARIES(Name) - spared, count * size, most, least))
#define ASCENDSIM_REGULAR(Name) ASCENDSIM_SPARING(Name, 0)
#define ASCENDSIM_NONE(Name) ASCENDSIM_FACTORED(Name, 0) ASCENDSIM_SIZED(Get##Name##MaxMinTmpSize, most = least = 0)
#define ASCENDSIM_NONE_ON_PLATFORM(Name)                                                                 \
    inline void Get##Name##MaxMinTmpSize(ascendsim_sizes::Platform, const ge::Shape&, uint32_t, bool,    \
                                         ASCENDSIM_SIZES) {                                              \
        most = least = 0;                                                                                \
    }                                                                                                    \
    inline void Get##Name##TmpBufferFactorSize(ascendsim_sizes::Platform, uint32_t, ASCENDSIM_FACTORS) { \
        temporaries = extra = 0;                                                                         \
    }
#define ASCENDSIM_PERIODIC(Name)                                                                                \
    ASCENDSIM_SPARING(Name, ASCENDSIM_SPARED)                                                                   \
    inline void Get##Name##MaxMinTmpSize(const Name##Config& config, const ge::Shape& shape, uint32_t, bool,    \
                                         ASCENDSIM_SIZES) {                                                     \
        most = least = ascendsim_sizes::for_radians(config.algo == Name##Algo::RADIAN_REDUCTION, shape);        \
    }                                                                                                           \
    inline void Get##Name##TmpBufferFactorSize(const Name##Config& config, uint32_t size, ASCENDSIM_FACTORS) {  \
        ascendsim_sizes::radian_factors(config.algo == Name##Algo::RADIAN_REDUCTION, size, temporaries, extra); \
    }

ASCENDSIM_PERIODIC(Sin)
ASCENDSIM_PERIODIC(Cos)
ASCENDSIM_REGULAR(Tan)
ASCENDSIM_REGULAR(Asin)
ASCENDSIM_REGULAR(Acos)
ASCENDSIM_REGULAR(Atan)
ASCENDSIM_REGULAR(Sinh)
ASCENDSIM_REGULAR(Cosh)
ASCENDSIM_REGULAR(Tanh)
ASCENDSIM_REGULAR(Asinh)
ASCENDSIM_REGULAR(Atanh)
ASCENDSIM_REGULAR(Erf)
ASCENDSIM_REGULAR(Erfc)
ASCENDSIM_REGULAR(Floor)
ASCENDSIM_REGULAR(Ceil)
ASCENDSIM_REGULAR(Trunc)
ASCENDSIM_REGULAR(Frac)
ASCENDSIM_REGULAR(Sign)
ASCENDSIM_REGULAR(Fmod)
ASCENDSIM_REGULAR(Xor)
ASCENDSIM_REGULAR(GeGLU)
ASCENDSIM_NONE(Log)
ASCENDSIM_NONE(Log10)
ASCENDSIM_NONE(Hypot)
ASCENDSIM_NONE_ON_PLATFORM(Where)
ASCENDSIM_NONE_ON_PLATFORM(Fma)
ASCENDSIM_NONE_ON_PLATFORM(Rint)
ASCENDSIM_NONE_ON_PLATFORM(IsInf)
ASCENDSIM_NONE_ON_PLATFORM(IsNan)
ASCENDSIM_NONE_ON_PLATFORM(BitwiseAnd)
ASCENDSIM_NONE_ON_PLATFORM(BitwiseOr)
ASCENDSIM_NONE_ON_PLATFORM(BitwiseXor)
ASCENDSIM_NONE_ON_PLATFORM(BitwiseNot)
ASCENDSIM_NONE_ON_PLATFORM(LogicalAnd)
ASCENDSIM_NONE_ON_PLATFORM(LogicalAnds)
ASCENDSIM_NONE_ON_PLATFORM(LogicalOr)
ASCENDSIM_NONE_ON_PLATFORM(LogicalOrs)
ASCENDSIM_NONE_ON_PLATFORM(LogicalXor)
ASCENDSIM_NONE_ON_PLATFORM(LogicalNot)

ASCENDSIM_FACTORED(Acosh, ASCENDSIM_TEMPORARIES(Acosh))
ASCENDSIM_SIZED(GetAcoshMaxMinTmpSize, least = ASCENDSIM_TEMPORARIES(Acosh) * REPEAT,
                most = std::max(ASCENDSIM_TEMPORARIES(Acosh) * count, REPEAT) * size)
ASCENDSIM_FACTORED(Axpy, ASCENDSIM_TEMPORARIES(Axpy))
ASCENDSIM_SIZED(GetAxpyMaxMinTmpSize,
                keeping(size == FLOAT ? 0 : ASCENDSIM_TEMPORARIES(Axpy), count* size, most, least))
ASCENDSIM_FACTORED(Clamp, 1)
ASCENDSIM_SIZED(GetClampMaxMinTmpSize, least = REPEAT / (size == FLOAT ? FLOAT : HALF), most = std::max(count, least))
ASCENDSIM_FACTORED(Log2, 2 * ASCENDSIM_TEMPORARIES(Log2))
ASCENDSIM_SIZED(GetLog2MaxMinTmpSize, keeping(ASCENDSIM_TEMPORARIES(Log2), count* FLOAT, most, least))
ASCENDSIM_FACTORED(Lgamma, ASCENDSIM_TEMPORARIES(Lgamma) / (size == sizeof(float) ? 1 : 2))
ASCENDSIM_SIZED(GetLgammaMaxMinTmpSize,
                keeping(ASCENDSIM_TEMPORARIES(Lgamma) - ASCENDSIM_SPARED, count* size, most, least);
                if (on_950()) most = least = count * FLOAT)
ASCENDSIM_FACTORED(Digamma,
                   ascendsim_sizes::on_950() ? (size == sizeof(float) ? 0 : 4) : ASCENDSIM_TEMPORARIES(Digamma))
ASCENDSIM_SIZED(GetDigammaMaxMinTmpSize,
                keeping(on_950() ? (size == FLOAT ? 0 : 4) : ASCENDSIM_TEMPORARIES(Digamma) - ASCENDSIM_SPARED,
                        count* size, most, least);
                if (on_950()) least = most)
ASCENDSIM_SIZED(GetSigmoidMaxMinTmpSize, keeping(1, count* size, most, least))
ASCENDSIM_SIZED(GetSiluTmpSize, most = least = 0)
ASCENDSIM_SIZED(GetSwishTmpSize, most = least = 0)
ASCENDSIM_SIZED(GetReGluMaxMinTmpSize, keeping(ASCENDSIM_TEMPORARIES(ReGlu), count* size, most, least);
                if (size == FLOAT) most = least = REPEAT)

ASCENDSIM_FACTORED(Exp, ASCENDSIM_TEMPORARIES(Exp) * (size == sizeof(float) ? 1 : 2))
inline bool GetExpMaxMinTmpSize(const ge::Shape& shape, uint32_t size, bool reuses, ASCENDSIM_SIZES) {
    using namespace ascendsim_sizes;
    keeping(ASCENDSIM_TEMPORARIES(Exp) - ASCENDSIM_SPARED, count_of(shape) * FLOAT, most, least);
    return true;
}

ASCENDSIM_FACTORED(SwiGLU, ASCENDSIM_TEMPORARIES(SwiGLU))
inline void GetSwiGLUMaxMinTmpSize(const ge::Shape& shape, uint32_t size, ASCENDSIM_SIZES, bool) {
    ascendsim_sizes::keeping(ASCENDSIM_TEMPORARIES(SwiGLU), ascendsim_sizes::count_of(shape) * size, most, least);
}

// One size serves all three of its kinds.
inline void GetGeluMaxMinTmpSize(const ge::Shape& shape, uint32_t size, ASCENDSIM_SIZES) {
    using namespace ascendsim_sizes;
    keeping(ASCENDSIM_TEMPORARIES(FasterGeluV2), count_of(shape) * FLOAT, most, least);
}
ASCENDSIM_EACH_SIZE(GetGelu)

inline void GetRoundMaxMinTmpSize(ascendsim_sizes::Platform, const ge::Shape& shape, uint32_t size, bool,
                                  ASCENDSIM_SIZES) {
    using namespace ascendsim_sizes;
    keeping(on_950() ? 0 : ASCENDSIM_TEMPORARIES(Round), count_of(shape) * size, most, least);
}
inline void GetRoundTmpBufferFactorSize(ascendsim_sizes::Platform, uint32_t size, ASCENDSIM_FACTORS) {
    temporaries = ascendsim_sizes::on_950() ? 0 : ASCENDSIM_TEMPORARIES(Round), extra = 0;
}

inline void GetSinCosMaxMinTmpSize(ascendsim_sizes::Platform, const ge::Shape& shape, uint32_t, bool, ASCENDSIM_SIZES) {
    most = least = ascendsim_sizes::for_radians(true, shape);
}
inline void GetSinCosTmpBufferFactorSize(ascendsim_sizes::Platform, uint32_t size, ASCENDSIM_FACTORS) {
    ascendsim_sizes::radian_factors(true, size, temporaries, extra);
}

inline void GetPowerTmpBufferFactorSize(bool isBaseTensor, bool isExponentTensor, bool isInteger, uint32_t size,
                                        ASCENDSIM_FACTORS) {
    using namespace ascendsim_sizes;
    uint32_t scalars = !(isBaseTensor && isExponentTensor);
    temporaries = isInteger ? 6 + scalars : size == FLOAT ? 4 + scalars : 14, extra = isInteger ? 0 : REPEAT;
    if (on_950()) temporaries = isInteger ? 0 : size == FLOAT ? 3 : 6, extra = 0;
}
// The shape {1} stands for a scalar.
inline void GetPowerMaxMinTmpSize(const ge::Shape& base, const ge::Shape& exponent, bool isInteger, uint32_t size, bool,
                                  ASCENDSIM_SIZES) {
    using namespace ascendsim_sizes;
    auto is_tensor = [](Dims shape) { return shape.GetDimNum() != 1 || shape.GetDim(0) != 1; };
    uint32_t count = count_of(is_tensor(base) ? base : exponent), temporaries = 0, extra = 0;
    GetPowerTmpBufferFactorSize(is_tensor(base), is_tensor(exponent), isInteger, on_950() ? FLOAT : size, temporaries,
                                extra);
    uint32_t shortest = size == FLOAT ? REPEAT : REPEAT / 2;
    most = temporaries * (on_950() ? count * FLOAT : std::max(count * size, shortest)) + extra;
    least = on_950() ? most : temporaries * (isInteger ? REPEAT : shortest) + extra;
}

inline void GetArangeMaxMinTmpSize(ASCENDSIM_SIZES) { most = least = 0; }
inline void GetArithProgressionMaxMinTmpSize(ASCENDSIM_SIZES) { most = least = 0; }

#undef ASCENDSIM_TEMPORARIES
#undef ASCENDSIM_SPARED
#undef ASCENDSIM_SIZED
#undef ASCENDSIM_FACTORED
#undef ASCENDSIM_SPARING
#undef ASCENDSIM_REGULAR
#undef ASCENDSIM_NONE
#undef ASCENDSIM_NONE_ON_PLATFORM
#undef ASCENDSIM_PERIODIC

}  // namespace AscendC
