// The 950's complex numbers, which a tensor instruction only moves.
#pragma once

#include "ascendsim/dtypes.h"
#include "register/narrow_types.h"

namespace ascendsim {

template <class T>
struct Complex {
    using EleType = T;

    Complex() = default;
    ASCENDSIM_VOLATILE_COPIES(Complex)
    Complex(T real, T imag = 0) : real(real), imag(imag) {}
    bool operator==(const Complex& other) const { return real == other.real && imag == other.imag; }

    T real, imag;
};

template <class T>
inline constexpr bool is_only_moved<Complex<T>> = true;

}  // namespace ascendsim

using complex32 = ascendsim::Complex<half>;
using complex64 = ascendsim::Complex<float>;

namespace AscendC {
using ::complex32, ::complex64;
}
