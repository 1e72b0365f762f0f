// Bitwise logic, and shifts.
#pragma once

#include "ascendsim/forms.h"

namespace AscendC {

ASCENDSIM_BINARY(And, bitwise_and)
ASCENDSIM_BINARY(Or, bitwise_or)
ASCENDSIM_UNARY(Not, bitwise_not)
ASCENDSIM_WITH_SCALAR(ShiftRight, shift_right)

template <class T, bool isSetMask = true>
ASCENDSIM_API void ShiftRight(const LocalTensor<T>& dst, const LocalTensor<T>& src, PrimT<T> scalar,
                              ascendsim::Mask mask, uint8_t repeats, UnaryRepeatParams strides, bool rounds) {
    isa::shift_right(dst, src, ascendsim::scalar(scalar), mask.taken(isSetMask), repeats, strides, rounds);
}

template <class T, class U>
ASCENDSIM_API void ShiftLeft(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<U>& src1,
                             int32_t count) {
    isa::shift_left_by(dst, src0, src1, count);
}
template <class T, class U>
ASCENDSIM_API void ShiftRight(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<U>& src1,
                              int32_t count) {
    isa::shift_right_by(dst, src0, src1, count);
}

}  // namespace AscendC
