// The scalar unit's own functions. The host computes them, as it does the rest of a kernel's scalar code.
#pragma once

#include "ascendsim/casts.h"

template <class T>
constexpr T min(T first, T second) {
    return second < first ? second : first;
}
template <class T>
constexpr T max(T first, T second) {
    return first < second ? second : first;
}

extern "C" {
double sqrt(double) noexcept;
int abs(int) noexcept;
}
template <class T, std::enable_if_t<std::is_same_v<T, float>, int> = 0>
T sqrt(T value) {
    return __builtin_sqrtf(value);
}
template <class T, std::enable_if_t<std::is_signed_v<T>, int> = 0>
constexpr T abs(T value) {
    return value <= 0 ? 0 - value : value;
}

namespace AscendC {

template <class T, class U = uint64_t>
ASCENDSIM_API constexpr U GetScalarBitcodeValue(T value) {
    return ascendsim::from_bits<U>(__builtin_bit_cast(ascendsim::Unsigned<sizeof(T)>, value));
}

constexpr uint32_t DivCeil(uint32_t number, uint32_t divisor) { return (number + divisor - 1) / divisor; }
constexpr uint32_t AlignUp(uint32_t number, uint32_t unit) { return DivCeil(number, unit) * unit; }
constexpr uint32_t Ceil(uint32_t number, uint32_t divisor) { return DivCeil(number, divisor); }
constexpr int32_t CeilDivision(int32_t number, int32_t divisor) {
    return divisor ? (number + divisor - 1) / divisor : 0;
}

template <int bit>
ASCENDSIM_API int64_t GetBitCount(uint64_t value) {
    return __builtin_popcountll(bit ? value : ~value);
}
template <int bit>
ASCENDSIM_API int64_t ScalarGetCountOfValue(uint64_t value) {
    return GetBitCount<bit>(value);
}
template <int bit>
ASCENDSIM_API int64_t GetSFFValue(uint64_t value) {
    return __builtin_ffsll(bit ? value : ~value) - 1;
}
template <int bit>
ASCENDSIM_API int64_t ScalarGetSFFValue(uint64_t value) {
    return GetSFFValue<bit>(value);
}
ASCENDSIM_API int64_t CountLeadingZero(uint64_t value) { return value ? __builtin_clzll(value) : 64; }
ASCENDSIM_API int64_t ScalarCountLeadingZero(uint64_t value) { return CountLeadingZero(value); }
ASCENDSIM_API int64_t CountBitsCntSameAsSignBit(int64_t value) {
    return value == 0 || value == -1 ? -1 : __builtin_clrsbll(value);
}

template <class T>
ASCENDSIM_API float ToFloat(T value) {
    return static_cast<float>(value);
}
ASCENDSIM_API bfloat16_t ToBfloat16(float value) { return value; }
ASCENDSIM_API bfloat16_t Cast(float value) { return value; }
ASCENDSIM_API float Cast(bfloat16_t value) { return value; }

template <class T, class U, RoundMode mode>
ASCENDSIM_API U Cast(T value) {
    static_assert(std::is_same_v<T, float>, "the scalar Cast takes a float");
    if constexpr (std::is_same_v<U, half>) {
        static_assert(mode == RoundMode::CAST_ODD, "the scalar Cast to half takes CAST_ODD");
        half nearest = value;
        if (value != value || static_cast<float>(nearest) == value) return nearest;
        bool is_further = abs(static_cast<float>(nearest)) > abs(value);
        return ascendsim::from_bits<half>((__builtin_bit_cast(uint16_t, nearest) - is_further) | 1);
    } else {
        static_assert(std::is_same_v<U, int32_t>, "the scalar Cast gives a half or an int32_t");
        double whole = mode == RoundMode::CAST_FLOOR   ? __builtin_floor(value)
                       : mode == RoundMode::CAST_CEIL  ? __builtin_ceil(value)
                       : mode == RoundMode::CAST_ROUND ? __builtin_round(value)
                       : mode == RoundMode::CAST_TRUNC ? __builtin_trunc(value)
                                                       : __builtin_rint(value);
        return whole != whole ? 0 : static_cast<int32_t>(::min<double>(::max<double>(whole, INT32_MIN), INT32_MAX));
    }
}
template <class T, class U, RoundMode mode>
ASCENDSIM_API U ScalarCast(T value) {
    return Cast<T, U, mode>(value);
}

}  // namespace AscendC
