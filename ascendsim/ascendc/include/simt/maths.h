// A thread's maths library. The host's C library computes what it has; the rest is rounded from double precision.
#pragma once

#include "ascendsim/scalars.h"

// These are declared as <math.h> declares them, which a kernel may include too, but which is slow to parse.
// clang-format off
#define ASCENDSIM_SIMT_OF_ONE_FLOAT(X) \
    X(sqrt, Sqrt) X(cbrt, Cbrt) X(exp, Exp) X(exp2, Exp2) X(exp10, Exp10) X(expm1, Expm1) X(log, Log) X(log2, Log2) \
    X(log10, Log10) X(log1p, Log1p) X(logb, Logb) X(sin, Sin) X(cos, Cos) X(tan, Tan) X(asin, Asin) X(acos, Acos) \
    X(atan, Atan) X(sinh, Sinh) X(cosh, Cosh) X(tanh, Tanh) X(asinh, Asinh) X(acosh, Acosh) X(atanh, Atanh) \
    X(erf, Erf) X(erfc, Erfc) X(tgamma, Tgamma) X(lgamma, Lgamma) X(j0, J0) X(j1, J1) X(y0, Y0) X(y1, Y1) \
    X(floor, Floor) X(ceil, Ceil) X(trunc, Trunc) X(round, Round) X(rint, Rint) X(nearbyint, NearbyInt)
#define ASCENDSIM_SIMT_OF_TWO_FLOATS(X) \
    X(pow, Pow) X(atan2, Atan2) X(hypot, Hypot) X(fmod, Mod) X(remainder, Remainder) X(fdim, Fdim) \
    X(copysign, CopySign) X(nextafter, NextAfter)
// clang-format on

#define ASCENDSIM_SIMT_ONE(name, Name)        \
    extern "C" float name##f(float) noexcept; \
    namespace AscendC::Simt {                 \
    template <class T>                        \
    ASCENDSIM_API T Name(T x) {               \
        return name##f(x);                    \
    }                                         \
    }
#define ASCENDSIM_SIMT_TWO(name, Name)               \
    extern "C" float name##f(float, float) noexcept; \
    namespace AscendC::Simt {                        \
    template <class T>                               \
    ASCENDSIM_API T Name(T x, T y) {                 \
        return name##f(x, y);                        \
    }                                                \
    }
ASCENDSIM_SIMT_OF_ONE_FLOAT(ASCENDSIM_SIMT_ONE)
ASCENDSIM_SIMT_OF_TWO_FLOATS(ASCENDSIM_SIMT_TWO)
#undef ASCENDSIM_SIMT_ONE
#undef ASCENDSIM_SIMT_TWO

extern "C" {
float fabsf(float) noexcept;
float fmaxf(float, float) noexcept;
float fminf(float, float) noexcept;
float fmaf(float, float, float) noexcept;
float ldexpf(float, int) noexcept;
float scalbnf(float, int) noexcept;
float scalblnf(float, long) noexcept;
float jnf(int, float) noexcept;
float ynf(int, float) noexcept;
int ilogbf(float) noexcept;
long lrintf(float) noexcept;
long lroundf(float) noexcept;
long long llrintf(float) noexcept;
long long llroundf(float) noexcept;
long labs(long) noexcept;
long long llabs(long long) noexcept;
// The linker sends these to the runtime, which checks the stores through their pointers.
float frexpf(float, int*) noexcept;
float modff(float, float*) noexcept;
float remquof(float, float, int*) noexcept;
void sincosf(float, float*, float*) noexcept;
}

namespace ascendsim::simt {

double sin_pi(double), cos_pi(double), scaled_erfc(double), inverse_erfc(double), inverse_erf(double);
double bessel_i(int order, double);

constexpr double ROOT_OF_TWO = 1.4142135623730951;

template <class... Floats>
ASCENDSIM_API double length(Floats... parts) {
    return (__builtin_isinf(parts) || ...) ? __builtin_inf() : __builtin_sqrt(((double{parts} * parts) + ...));
}
inline double length_of(int count, const float* parts) {
    double total = 0;
    for (int index = 0; index < count; ++index) total = __builtin_hypot(total, parts[index]);
    return total;
}

}  // namespace ascendsim::simt

// Templates, so that they give way to a C library that has them.
#define ASCENDSIM_SIMT_FUNCTION(name, Name, parameters, ...) \
    template <class = void>                                  \
    ASCENDSIM_API float name parameters {                    \
        using namespace ascendsim::simt;                     \
        return __VA_ARGS__;                                  \
    }                                                        \
    namespace AscendC::Simt {                                \
    template <class T = float, class... Values>              \
    ASCENDSIM_API float Name(Values... values) {             \
        return name(values...);                              \
    }                                                        \
    }
ASCENDSIM_SIMT_FUNCTION(rsqrtf, Rsqrt, (float x), 1 / __builtin_sqrt(x))
ASCENDSIM_SIMT_FUNCTION(rcbrtf, Rcbrt, (float x), 1 / __builtin_cbrt(x))
ASCENDSIM_SIMT_FUNCTION(sinpif, Sinpi, (float x), sin_pi(x))
ASCENDSIM_SIMT_FUNCTION(cospif, Cospi, (float x), cos_pi(x))
ASCENDSIM_SIMT_FUNCTION(tanpif, Tanpi, (float x), sin_pi(x) / cos_pi(x))
ASCENDSIM_SIMT_FUNCTION(erfinvf, Erfinv, (float x), inverse_erf(x))
ASCENDSIM_SIMT_FUNCTION(erfcinvf, Erfcinv, (float x), inverse_erfc(x))
ASCENDSIM_SIMT_FUNCTION(erfcxf, Erfcx, (float x), scaled_erfc(x))
ASCENDSIM_SIMT_FUNCTION(normcdff, Normcdf, (float x), __builtin_erfc(-x / ROOT_OF_TWO) / 2)
ASCENDSIM_SIMT_FUNCTION(normcdfinvf, Normcdfinv, (float x), -ROOT_OF_TWO* inverse_erfc(2.0 * x))
ASCENDSIM_SIMT_FUNCTION(cyl_bessel_i0f, CylBesselI0, (float x), bessel_i(0, x))
ASCENDSIM_SIMT_FUNCTION(cyl_bessel_i1f, CylBesselI1, (float x), bessel_i(1, x))
ASCENDSIM_SIMT_FUNCTION(rhypotf, Rhypot, (float x, float y), 1 / length(x, y))
ASCENDSIM_SIMT_FUNCTION(norm3df, Norm3d, (float x, float y, float z), length(x, y, z))
ASCENDSIM_SIMT_FUNCTION(rnorm3df, Rnorm3d, (float x, float y, float z), 1 / length(x, y, z))
ASCENDSIM_SIMT_FUNCTION(norm4df, Norm4d, (float x, float y, float z, float w), length(x, y, z, w))
ASCENDSIM_SIMT_FUNCTION(rnorm4df, Rnorm4d, (float x, float y, float z, float w), 1 / length(x, y, z, w))
ASCENDSIM_SIMT_FUNCTION(normf, Norm, (int count, const float* parts), length_of(count, parts))
ASCENDSIM_SIMT_FUNCTION(rnormf, Rnorm, (int count, const float* parts), 1 / length_of(count, parts))
#undef ASCENDSIM_SIMT_FUNCTION

template <class = void>
void sincospif(float x, float* sine, float* cosine) {
    *sine = sinpif(x), *cosine = cospif(x);
}
ASCENDSIM_API float fdividef(float x, float y) { return x / y; }
ASCENDSIM_API float __fdividef(float x, float y) { return x / y; }
extern "C" {  // as <math.h> declares them, though the C library defines none
ASCENDSIM_API float __expf(float x) noexcept { return expf(x); }
ASCENDSIM_API float __logf(float x) noexcept { return logf(x); }
ASCENDSIM_API float __floorf(float x) noexcept { return floorf(x); }
}
ASCENDSIM_API float __saturatef(float x) { return x > 0 ? fminf(x, 1) : 0; }

#define ASCENDSIM_SIMT_TEST(name, Name)                 \
    template <class = void>                             \
    ASCENDSIM_API bool name(float x) {                  \
        return __builtin_##name(x);                     \
    }                                                   \
    namespace AscendC::Simt {                           \
    template <class T>                                  \
    ASCENDSIM_API bool Name(T x) {                      \
        return __builtin_##name(static_cast<float>(x)); \
    }                                                   \
    }
ASCENDSIM_SIMT_TEST(isnan, IsNan)
ASCENDSIM_SIMT_TEST(isinf, IsInf)
ASCENDSIM_SIMT_TEST(isfinite, IsFinite)
ASCENDSIM_SIMT_TEST(signbit, SignBit)
#undef ASCENDSIM_SIMT_TEST

namespace AscendC::Simt {

template <class T>
ASCENDSIM_API T Abs(T x) {
    return x <= 0 ? static_cast<T>(0 - x) : x;
}
template <class T>
ASCENDSIM_API T Max(T x, T y) {
    return x < y || x != x ? y : x;
}
template <class T>
ASCENDSIM_API T Min(T x, T y) {
    return y < x || x != x ? y : x;
}
template <class T>
ASCENDSIM_API T Fma(T x, T y, T z) {
    return sizeof(T) == 2 ? double{x} * y + z : fmaf(x, y, z);
}
template <class T, class U>
ASCENDSIM_API T Ldexp(T x, U exponent) {
    return ldexpf(x, exponent);
}
template <class T, class U>
ASCENDSIM_API T ScaLbn(T x, U exponent) {
    return scalblnf(x, exponent);
}
template <class T>
ASCENDSIM_API int Ilogb(T x) {
    return ilogbf(x);
}
template <class T, class U>
ASCENDSIM_API U Jn(T order, U x) {
    return jnf(order, x);
}
template <class T, class U>
ASCENDSIM_API U Yn(T order, U x) {
    return ynf(order, x);
}
template <class T, class U>
ASCENDSIM_API T Frexp(T x, U& exponent) {
    return frexpf(x, &exponent);
}
template <class T, class U>
ASCENDSIM_API T RemQuo(T x, T y, U* quotient) {
    return remquof(x, y, quotient);
}
template <class T>
ASCENDSIM_API void Sincos(T x, T& sine, T& cosine) {
    sincosf(x, &sine, &cosine);
}
template <class T>
ASCENDSIM_API void Sincospi(T x, T& sine, T& cosine) {
    sincospif(x, &sine, &cosine);
}

}  // namespace AscendC::Simt

#ifndef INFINITY
#define INFINITY (__builtin_inff())
#define NAN (__builtin_nanf(""))
#endif
#define ASCRT_INF_F __builtin_inff()
#define ASCRT_NAN_F __builtin_bit_cast(float, 0x7FFFFFFF)
#define ASCRT_MIN_DENORM_F __FLT_DENORM_MIN__
#define ASCRT_MAX_NORMAL_F __FLT_MAX__
#define ASCRT_NEG_ZERO_F (-0.0f)
#define ASCRT_ZERO_F 0.0f
#define ASCRT_ONE_F 1.0f
#define ASCRT_THIRD_F (1.0f / 3)
#define ASCRT_SQRT_HALF_F 0.70710678118654752f
#define ASCRT_SQRT_TWO_F 1.4142135623730950f
#define ASCRT_PI_F 3.1415926535897932f
#define ASCRT_PIO2_F (ASCRT_PI_F / 2)
#define ASCRT_PIO4_F (ASCRT_PI_F / 4)
#define ASCRT_3PIO4_F 2.3561944901923449f
#define ASCRT_2_OVER_PI_F 0.63661977236758134f
#define ASCRT_SQRT_2_OVER_PI_F 0.79788456080286536f
#define ASCRT_L2E_F 1.4426950408889634f
#define ASCRT_L2T_F 3.3219280948873623f
#define ASCRT_LG2_F 0.30102999566398120f
#define ASCRT_LGE_F 0.43429448190325183f
#define ASCRT_LN2_F 0.69314718055994531f
#define ASCRT_LNT_F 2.3025850929940457f
#define ASCRT_LNPI_F 1.1447298858494002f
#define ASCRT_TWO_TO_M126_F 0x1p-126f
#define ASCRT_TWO_TO_126_F 0x1p126f
#define ASCRT_TWO_TO_23_F 0x1p23f
#define ASCRT_TWO_TO_24_F 0x1p24f
#define ASCRT_TWO_TO_31_F 0x1p31f
#define ASCRT_TWO_TO_32_F 0x1p32f
#define ASCRT_SQRT_HALF_HI_F ASCRT_SQRT_HALF_F
#define ASCRT_SQRT_HALF_LO_F 1.210161749e-8f
#define ASCRT_NORM_HUGE_F __FLT_MAX__
#define ASCRT_REMQUO_BITS_F 3u
#define ASCRT_REMQUO_MASK_F 7u
#define ASCRT_TRIG_PLOSS_F 105615.0f
