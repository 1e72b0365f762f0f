// NumericLimits, and the standard's own for half and bfloat16_t.
#pragma once

#include <limits>

#include "ascendsim/arithmetic.h"

template <int exponent_bits, int fraction_bits>
struct std::numeric_limits<ascendsim::NarrowFloat<exponent_bits, fraction_bits>> {
    using Float = ascendsim::NarrowFloat<exponent_bits, fraction_bits>;
    static constexpr uint64_t INFINITE = ((1 << exponent_bits) - 1) << fraction_bits;
    static constexpr bool is_specialized = true, is_signed = true, is_integer = false, has_infinity = true;

    static constexpr Float max() { return ascendsim::from_bits<Float>(INFINITE - 1); }
    static constexpr Float lowest() { return -max(); }
    static constexpr Float min() { return ascendsim::from_bits<Float>(1 << fraction_bits); }
    static constexpr Float denorm_min() { return ascendsim::from_bits<Float>(1); }
    static constexpr Float epsilon() { return 1.0 / (1 << fraction_bits); }
    static constexpr Float infinity() { return ascendsim::from_bits<Float>(INFINITE); }
    static constexpr Float quiet_NaN() { return ascendsim::from_bits<Float>(INFINITE | 1 << (fraction_bits - 1)); }
    static constexpr Float signaling_NaN() { return ascendsim::from_bits<Float>(INFINITE | 1 << (fraction_bits - 2)); }
};

namespace AscendC {

template <class T>
struct NumericLimits {
#define ASCENDSIM_LIMIT(Name, value)            \
    static constexpr T Name() { return value; } \
    ASCENDSIM_API static void Name(const LocalTensor<T>& dst, uint32_t count) { Duplicate(dst, Name(), count); }
    ASCENDSIM_LIMIT(Max, std::numeric_limits<T>::max())
    ASCENDSIM_LIMIT(Min, std::numeric_limits<T>::min())
    ASCENDSIM_LIMIT(Lowest, std::numeric_limits<T>::lowest())
    ASCENDSIM_LIMIT(Infinity, std::numeric_limits<T>::infinity())
    ASCENDSIM_LIMIT(NegativeInfinity, -std::numeric_limits<T>::infinity())
    ASCENDSIM_LIMIT(QuietNaN, std::numeric_limits<T>::quiet_NaN())
    ASCENDSIM_LIMIT(SignalingNaN, std::numeric_limits<T>::signaling_NaN())
    ASCENDSIM_LIMIT(DeNormMin, std::numeric_limits<T>::denorm_min())
#undef ASCENDSIM_LIMIT
};

}  // namespace AscendC
