// Casts of tensors.
#pragma once

#include "ascendsim/masks.h"

namespace AscendC {

enum class RoundMode : uint8_t {
    CAST_NONE = ascendsim::facts::CAST_NONE,
    CAST_RINT = ascendsim::facts::CAST_RINT,
    CAST_FLOOR = ascendsim::facts::CAST_FLOOR,
    CAST_CEIL = ascendsim::facts::CAST_CEIL,
    CAST_ROUND = ascendsim::facts::CAST_ROUND,
    CAST_TRUNC = ascendsim::facts::CAST_TRUNC,
    CAST_ODD = ascendsim::facts::CAST_ODD,
    CAST_HYBRID,
    UNKNOWN = UINT8_MAX,
};

template <class T, class U>
ASCENDSIM_API void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode mode, uint32_t count) {
    isa::cast(dst, src, static_cast<int>(mode), count);
}
template <class T, class U, bool isSetMask = true>
ASCENDSIM_API void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode mode, ascendsim::Mask mask,
                        uint8_t repeats, UnaryRepeatParams strides) {
    isa::cast(dst, src, static_cast<int>(mode), mask.taken(isSetMask), repeats, strides);
}

}  // namespace AscendC
