// Rounding for tiling code. With a divisor of 0, a quotient is its dividend and an aligned value is 0.
#pragma once

#include <algorithm>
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

uint64_t LastPow2(uint64_t value);

struct SplitResult {
    int32_t splitCount = 0;
    int64_t splitFactor = 0, splitTailFactor = 0;
};

// A checkout of opbase defines these.
bool SplitIntoEqualByParts(int64_t length, int32_t parts, SplitResult& result);
bool SplitIntoEqualByFactor(int64_t length, int32_t factor, SplitResult& result);
uint32_t MurmurHash(const void* bytes, uint32_t count, uint32_t seed = 271828);

}  // namespace Ops::Base
