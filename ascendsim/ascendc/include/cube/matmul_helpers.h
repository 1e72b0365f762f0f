// Small functions of the Matmul library that kernels borrow.
#pragma once

#include "ascendsim/scalars.h"

namespace AscendC {

template <class T>
requires std::is_integral_v<T>
constexpr T Ceil(T number, T divisor) { return (number + divisor - 1) / divisor; }
template <class T>
constexpr T CeilAlign(T number, T unit) {
    return Ceil<T>(number, unit) * unit;
}
template <class T>
constexpr T CeilT(T number, T divisor) {
    return Ceil<T>(number, divisor);
}
template <class T>
constexpr T CeilAlignT(T number, T unit) {
    return CeilAlign<T>(number, unit);
}
template <class T>
constexpr T Align(T number, T unit) {
    return unit ? CeilAlign<T>(number, unit) : 0;
}

// The vendor's have 16 bits too, so a larger argument is cut.
constexpr uint16_t CeilDiv(uint16_t number, uint16_t divisor) { return Ceil<uint16_t>(number, divisor); }
constexpr uint16_t CeilAlign(uint16_t number, uint16_t unit) { return CeilAlign<uint16_t>(number, unit); }

}  // namespace AscendC
