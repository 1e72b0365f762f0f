// Rounding for tiling code. With a divisor of 0, a quotient is its dividend and an aligned value is 0.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace Ops::Base {

template <class T, std::enable_if_t<std::is_integral_v<T>, int> = 0>
T FloorDiv(T value, T divisor) {
    return divisor ? value / divisor : value;
}

template <class T, std::enable_if_t<std::is_integral_v<T>, int> = 0>
T CeilDiv(T value, T divisor) {
    if (!divisor) return value;
    bool rounds_up = value % divisor != 0 && (value > 0) == (divisor > 0);
    return value / divisor + rounds_up;
}

template <class T, std::enable_if_t<std::is_integral_v<T>, int> = 0>
T FloorAlign(T value, T step) {
    return FloorDiv(value, step) * step;
}

// It saturates.
template <class T, std::enable_if_t<std::is_integral_v<T>, int> = 0>
T CeilAlign(T value, T step) {
    T aligned;
    return __builtin_mul_overflow(CeilDiv(value, step), step, &aligned) ? std::numeric_limits<T>::max() : aligned;
}

template <class T, std::enable_if_t<std::is_floating_point_v<T>, int> = 0>
bool IsFloatEqual(T left, T right) {
    return left == right || std::abs(left - right) <= std::numeric_limits<T>::epsilon();
}

inline uint64_t LastPow2(uint64_t value) { return uint64_t{1} << (63 - __builtin_clzll(value | 1)); }

}  // namespace Ops::Base
