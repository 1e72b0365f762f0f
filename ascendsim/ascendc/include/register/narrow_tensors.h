// Casting and printing tensors of the formats of 8 and 4 bits.
#pragma once

#include "ascendsim/casts.h"
#include "ascendsim/debugging.h"
#include "register/narrow_types.h"

namespace ascendsim {

template <class T, class U>
concept EitherNarrow = Narrow<AscendC::PrimT<T>> || Narrow<AscendC::PrimT<U>>;

template <class T, class U>
ASCENDSIM_API void cast_narrow(View dst, View src, AscendC::RoundMode mode, Params count, Word repeats,
                               Params strides) {
    using Packed = AscendC::PrimT<std::conditional_t<Narrow<AscendC::PrimT<T>>, T, U>>;
    dst.is_only_moved = src.is_only_moved = false;
    isa::cast_narrow(dst, src, Packed::FORM, static_cast<int>(mode), count, repeats, strides);
}

}  // namespace ascendsim

namespace AscendC {

template <class T, class U>
requires ascendsim::EitherNarrow<T, U> ASCENDSIM_API void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src,
                                                               RoundMode mode, uint32_t count) {
    ascendsim::cast_narrow<T, U>(dst, src, mode, count, ascendsim::facts::COUNT_FORM, {});
}
template <class T, class U, bool isSetMask = true>
requires ascendsim::EitherNarrow<T, U> ASCENDSIM_API void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src,
                                                               RoundMode mode, ascendsim::Mask mask, uint8_t repeats,
                                                               UnaryRepeatParams strides) {
    ascendsim::cast_narrow<T, U>(dst, src, mode, mask.taken(isSetMask), repeats, strides);
}

template <class T>
requires ascendsim::Narrow<T> ASCENDSIM_API void DumpTensor(const ascendsim::Tensor<T>& tensor, uint32_t label,
                                                            uint32_t count, ShapeInfo shape = {}) {
    ascendsim::View view = tensor;
    view.dtype = static_cast<ascendsim::DType>(ascendsim::facts::FIRST_NARROW_DTYPE + T::FORM);
    ascendsim::dump(view, label, count, shape.shape, shape.shapeDim);
}

}  // namespace AscendC
