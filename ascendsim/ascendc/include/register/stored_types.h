// The 950's element types that are only moved here. An instruction that would compute with one is refused.
#pragma once

#include "ascendsim/dtypes.h"
#include "cube/elements.h"

namespace ascendsim {

template <int which>
struct StoredByte {
    uint8_t storage;
};

template <class T>
struct Complex {
    using EleType = T;

    Complex() = default;
    Complex(T real, T imag = 0) : real(real), imag(imag) {}
    bool operator==(const Complex& other) const { return real == other.real && imag == other.imag; }

    T real, imag;
};

template <int which>
inline constexpr bool is_only_moved<StoredByte<which>> = true;
template <class T>
inline constexpr bool is_only_moved<Complex<T>> = true;
template <>
inline constexpr bool is_only_moved<fp8_e4m3fn_t> = true;
template <>
inline constexpr bool is_only_moved<fp8_e5m2_t> = true;

}  // namespace ascendsim

using hifloat8_t = ascendsim::StoredByte<0>;
using fp8_e8m0_t = ascendsim::StoredByte<1>;
using fp4x2_e2m1_t = ascendsim::StoredByte<2>;
using fp4x2_e1m2_t = ascendsim::StoredByte<3>;
using int4x2_t = ascendsim::StoredByte<4>;
using complex32 = ascendsim::Complex<half>;
using complex64 = ascendsim::Complex<float>;

namespace AscendC {
using ::complex32, ::complex64, ::fp4x2_e1m2_t, ::fp4x2_e2m1_t, ::fp8_e8m0_t, ::hifloat8_t, ::int4x2_t;
}
