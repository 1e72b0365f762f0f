// Rounding for kernels. Rounding up is done in 64 unsigned bits, so that its sum does not wrap.
#pragma once

#include <cstdint>

namespace Ops::Base {

template <class T>
T CeilDiv(T value, T divisor) {
    uint64_t wide = static_cast<uint64_t>(divisor);
    return static_cast<T>((static_cast<uint64_t>(value) + wide - 1) / wide);
}
template <class T>
T CeilAlign(T value, T step) {
    return static_cast<T>(static_cast<uint64_t>(CeilDiv(value, step)) * static_cast<uint64_t>(step));
}
template <class T>
T FloorDiv(T value, T divisor) {
    return value / divisor;
}
template <class T>
T FloorAlign(T value, T step) {
    return value - value % step;
}

}  // namespace Ops::Base
