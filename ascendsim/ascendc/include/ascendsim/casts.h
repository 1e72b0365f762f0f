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
    CAST_EVEN = CAST_RINT,
    CAST_ZERO = CAST_TRUNC,
    UNKNOWN = UINT8_MAX,
};

}  // namespace AscendC

namespace ascendsim {
template <class T, class U>
ASCENDSIM_API void cast(View dst, View src, AscendC::RoundMode mode, Params count, Word repeats, Params strides) {
    if constexpr (std::is_same_v<AscendC::PrimT<T>, int4b_t>) {
        isa::cast_to_int4(dst, src, static_cast<int>(mode), count, repeats, strides);
    } else if constexpr (std::is_same_v<AscendC::PrimT<U>, int4b_t>) {
        isa::cast_from_int4(dst, src, count, repeats, strides);
    } else {
        isa::cast(dst, src, static_cast<int>(mode), count, repeats, strides);
    }
}
}  // namespace ascendsim

namespace AscendC {

template <class T, class U>
ASCENDSIM_API void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode mode, uint32_t count) {
    ascendsim::cast<T, U>(dst, src, mode, count, ascendsim::facts::COUNT_FORM, {});
}
template <class T, class U, bool isSetMask = true>
ASCENDSIM_API void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode mode, ascendsim::Mask mask,
                        uint8_t repeats, UnaryRepeatParams strides) {
    ascendsim::cast<T, U>(dst, src, mode, mask.taken(isSetMask), repeats, strides);
}

}  // namespace AscendC
