// A thread's functions of half and bfloat16_t, and of pairs of them. Each is computed in float, and rounded once.
#pragma once

#include "simt/simt.h"

namespace ascendsim::simt {
template <class T>
concept Half = std::is_same_v<T, half> || std::is_same_v<T, bfloat16_t>;
}

#define ASCENDSIM_SIMT_NARROW          \
    template <ascendsim::simt::Half T> \
    ASCENDSIM_API
#define ASCENDSIM_SIMT_PAIR ascendsim::simt::Pair<T>

#define ASCENDSIM_SIMT_OF_ONE(name, pair_name, ...)           \
    ASCENDSIM_SIMT_NARROW T name(T x) { return __VA_ARGS__; } \
    ASCENDSIM_SIMT_NARROW ASCENDSIM_SIMT_PAIR pair_name(ASCENDSIM_SIMT_PAIR a) { return {name(a.x), name(a.y)}; }
#define ASCENDSIM_SIMT_MATHS(name) ASCENDSIM_SIMT_OF_ONE(h##name, h2##name, name##f(x))
ASCENDSIM_SIMT_MATHS(sin)
ASCENDSIM_SIMT_MATHS(cos)
ASCENDSIM_SIMT_MATHS(tanh)
ASCENDSIM_SIMT_MATHS(exp)
ASCENDSIM_SIMT_MATHS(exp2)
ASCENDSIM_SIMT_MATHS(exp10)
ASCENDSIM_SIMT_MATHS(log)
ASCENDSIM_SIMT_MATHS(log2)
ASCENDSIM_SIMT_MATHS(log10)
ASCENDSIM_SIMT_MATHS(sqrt)
ASCENDSIM_SIMT_MATHS(rsqrt)
ASCENDSIM_SIMT_MATHS(floor)
ASCENDSIM_SIMT_MATHS(ceil)
ASCENDSIM_SIMT_MATHS(trunc)
ASCENDSIM_SIMT_MATHS(rint)
ASCENDSIM_SIMT_OF_ONE(hrcp, h2rcp, 1.0f / x)
ASCENDSIM_SIMT_OF_ONE(__habs, __habsx2, fabsf(x))
ASCENDSIM_SIMT_OF_ONE(__hneg, __hnegx2, -x)

#define ASCENDSIM_SIMT_OF_TWO(name, pair_name, ...)                                                     \
    ASCENDSIM_SIMT_NARROW T name(T x, T y) { return __VA_ARGS__; }                                      \
    ASCENDSIM_SIMT_NARROW ASCENDSIM_SIMT_PAIR pair_name(ASCENDSIM_SIMT_PAIR a, ASCENDSIM_SIMT_PAIR b) { \
        return {name(a.x, b.x), name(a.y, b.y)};                                                        \
    }
ASCENDSIM_SIMT_OF_TWO(__hadd, __haddx2, x + y)
ASCENDSIM_SIMT_OF_TWO(__hsub, __hsubx2, x - y)
ASCENDSIM_SIMT_OF_TWO(__hmul, __hmulx2, x* y)
ASCENDSIM_SIMT_OF_TWO(__hdiv, __hdivx2, x / y)
ASCENDSIM_SIMT_OF_TWO(__hmax, __hmaxx2, fmaxf(x, y))
ASCENDSIM_SIMT_OF_TWO(__hmin, __hminx2, fminf(x, y))
ASCENDSIM_SIMT_OF_TWO(__hmax_nan, __hmaxx2_nan, ascendsim::simt::greater(x, y))
ASCENDSIM_SIMT_OF_TWO(__hmin_nan, __hminx2_nan, ascendsim::simt::lesser(x, y))

#define ASCENDSIM_SIMT_OF_THREE(name, pair_name, ...)                                                 \
    ASCENDSIM_SIMT_NARROW T name(T x, T y, T z) { return __VA_ARGS__; }                               \
    ASCENDSIM_SIMT_NARROW ASCENDSIM_SIMT_PAIR pair_name(ASCENDSIM_SIMT_PAIR a, ASCENDSIM_SIMT_PAIR b, \
                                                        ASCENDSIM_SIMT_PAIR c) {                      \
        return {name(a.x, b.x, c.x), name(a.y, b.y, c.y)};                                            \
    }
ASCENDSIM_SIMT_OF_THREE(__hfma, __hfmax2, AscendC::Simt::Fma(x, y, z))
ASCENDSIM_SIMT_OF_THREE(__hfma_relu, __hfmax2_relu, __hmax_nan(T(0), __hfma(x, y, z)))

// Those that end in u also hold where an operand is NaN.
#define ASCENDSIM_SIMT_COMPARISON(name, ...)                                                                \
    ASCENDSIM_SIMT_NARROW bool __h##name(T x, T y) { return __VA_ARGS__; }                                  \
    ASCENDSIM_SIMT_NARROW bool __hb##name##x2(ASCENDSIM_SIMT_PAIR a, ASCENDSIM_SIMT_PAIR b) {               \
        return __h##name(a.x, b.x) && __h##name(a.y, b.y);                                                  \
    }                                                                                                       \
    ASCENDSIM_SIMT_NARROW ASCENDSIM_SIMT_PAIR __h##name##x2(ASCENDSIM_SIMT_PAIR a, ASCENDSIM_SIMT_PAIR b) { \
        return {__h##name(a.x, b.x), __h##name(a.y, b.y)};                                                  \
    }                                                                                                       \
    ASCENDSIM_SIMT_NARROW unsigned __h##name##x2_mask(ASCENDSIM_SIMT_PAIR a, ASCENDSIM_SIMT_PAIR b) {       \
        return 0xFFFFu * __h##name(a.x, b.x) | 0xFFFF0000u * __h##name(a.y, b.y);                           \
    }
#define ASCENDSIM_SIMT_COMPARISONS(name, holds) \
    ASCENDSIM_SIMT_COMPARISON(name, holds)      \
    ASCENDSIM_SIMT_COMPARISON(name##u, holds || x != x || y != y)
ASCENDSIM_SIMT_COMPARISONS(eq, x == y)
ASCENDSIM_SIMT_COMPARISONS(ne, x<y || x> y)
ASCENDSIM_SIMT_COMPARISONS(lt, x < y)
ASCENDSIM_SIMT_COMPARISONS(le, x <= y)
ASCENDSIM_SIMT_COMPARISONS(gt, x > y)
ASCENDSIM_SIMT_COMPARISONS(ge, x >= y)

ASCENDSIM_SIMT_NARROW bool __hisnan(T x) { return x != x; }
ASCENDSIM_SIMT_NARROW bool __hisinf(T x) { return AscendC::Simt::IsInf(x); }
ASCENDSIM_SIMT_NARROW ASCENDSIM_SIMT_PAIR __isnanx2(ASCENDSIM_SIMT_PAIR a) { return {__hisnan(a.x), __hisnan(a.y)}; }
ASCENDSIM_SIMT_NARROW float __low2float(ASCENDSIM_SIMT_PAIR a) { return a.x; }
ASCENDSIM_SIMT_NARROW float __high2float(ASCENDSIM_SIMT_PAIR a) { return a.y; }
ASCENDSIM_SIMT_NARROW ASCENDSIM_SIMT_PAIR __lowhigh2highlow(ASCENDSIM_SIMT_PAIR a) { return {a.y, a.x}; }

#define ASCENDSIM_SIMT_PAIR_CONVERSION(name, From, To, MODE, saturates)                  \
    ASCENDSIM_API ascendsim::simt::Pair<To> name(float2 a) {                             \
        return {ascendsim::simt::converted<To>(a.x, ascendsim::facts::MODE, saturates),  \
                ascendsim::simt::converted<To>(a.y, ascendsim::facts::MODE, saturates)}; \
    }
#define ASCENDSIM_SIMT_SATURATING(from, to, From, To) \
    ASCENDSIM_SIMT_ROUNDINGS(ASCENDSIM_SIMT_CONVERSION, __##from##2##to, _sat, From, To, true)
#define ASCENDSIM_SIMT_FORMAT(name, T, Pair)                                                           \
    ASCENDSIM_SIMT_WITH_INTEGERS(name, T)                                                              \
    ASCENDSIM_SIMT_CONVERSIONS(float, name, float, T)                                                  \
    ASCENDSIM_SIMT_SATURATING(float, name, float, T)                                                   \
    ASCENDSIM_SIMT_SATURATING(int, name, int, T)                                                       \
    ASCENDSIM_SIMT_SATURATING(uint, name, unsigned, T)                                                 \
    ASCENDSIM_SIMT_ROUNDINGS(ASCENDSIM_SIMT_PAIR_CONVERSION, __float22##name##2, , float, T, false)    \
    ASCENDSIM_SIMT_ROUNDINGS(ASCENDSIM_SIMT_PAIR_CONVERSION, __float22##name##2, _sat, float, T, true) \
    ASCENDSIM_API T __float2##name(float x) { return x; }                                              \
    ASCENDSIM_API float __##name##2float(T x) { return x; }                                            \
    ASCENDSIM_API float2 __##name##22float2(Pair a) { return {a.x, a.y}; }                             \
    ASCENDSIM_API T __ushort_as_##name(unsigned short bits) { return __builtin_bit_cast(T, bits); }    \
    ASCENDSIM_API Pair make_##name##2(T x, T y) { return {x, y}; }                                     \
    ASCENDSIM_API Pair __halves2##name##2(T x, T y) { return {x, y}; }                                 \
    ASCENDSIM_API Pair __floats2##name##2_rn(float x, float y) { return {x, y}; }                      \
    ASCENDSIM_API Pair __##name##2##name##2(T x) { return {x, x}; }                                    \
    ASCENDSIM_API T __low2##name(Pair a) { return a.x; }                                               \
    ASCENDSIM_API T __high2##name(Pair a) { return a.y; }                                              \
    ASCENDSIM_API Pair __low2##name##2(Pair a) { return {a.x, a.x}; }                                  \
    ASCENDSIM_API Pair __high2##name##2(Pair a) { return {a.y, a.y}; }                                 \
    ASCENDSIM_API Pair __lows2##name##2(Pair a, Pair b) { return {a.x, b.x}; }                         \
    ASCENDSIM_API Pair __highs2##name##2(Pair a, Pair b) { return {a.y, b.y}; }
ASCENDSIM_SIMT_FORMAT(half, half, half2)
ASCENDSIM_SIMT_FORMAT(bfloat16, bfloat16_t, bfloat16x2_t)
ASCENDSIM_SIMT_BOTH_WAYS(half, bfloat16, half, bfloat16_t)
ASCENDSIM_SIMT_SATURATING(bfloat16, half, bfloat16_t, half)
ASCENDSIM_SIMT_CONVERSION(__float2half_ro, float, half, CAST_ODD, false)
ASCENDSIM_SIMT_CONVERSION(__float2half_ro_sat, float, half, CAST_ODD, true)
ASCENDSIM_SIMT_PAIR_CONVERSION(__float22half2_ro, float, half, CAST_ODD, false)
ASCENDSIM_SIMT_PAIR_CONVERSION(__float22half2_ro_sat, float, half, CAST_ODD, true)
ASCENDSIM_API bfloat16x2_t __float2bfloat162_rn(float x) { return {x, x}; }

#define ASCRT_INF_FP16 __ushort_as_half(0x7C00)
#define ASCRT_NAN_FP16 __ushort_as_half(0x7FFF)
#define ASCRT_MAX_NORMAL_FP16 __ushort_as_half(0x7BFF)
#define ASCRT_MIN_DENORM_FP16 __ushort_as_half(1)
#define ASCRT_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define ASCRT_ZERO_FP16 __ushort_as_half(0)
#define ASCRT_ONE_FP16 __ushort_as_half(0x3C00)
#define ASCRT_INF_BF16 __ushort_as_bfloat16(0x7F80)
#define ASCRT_NAN_BF16 __ushort_as_bfloat16(0x7FFF)
#define ASCRT_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7F7F)
#define ASCRT_MIN_DENORM_BF16 __ushort_as_bfloat16(1)
#define ASCRT_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define ASCRT_ZERO_BF16 __ushort_as_bfloat16(0)
#define ASCRT_ONE_BF16 __ushort_as_bfloat16(0x3F80)

#undef ASCENDSIM_SIMT_OF_ONE
#undef ASCENDSIM_SIMT_OF_TWO
#undef ASCENDSIM_SIMT_COMPARISON
