// Comparing into a bit mask, and selecting by one.
#pragma once

#include "ascendsim/masks.h"

namespace AscendC {

enum class CMPMODE : uint8_t {
    LT = ascendsim::facts::LT,
    GT = ascendsim::facts::GT,
    EQ = ascendsim::facts::EQ,
    LE = ascendsim::facts::LE,
    GE = ascendsim::facts::GE,
    NE = ascendsim::facts::NE,
};
enum class SELMODE : uint8_t { VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE };

template <class T, class U>
ASCENDSIM_API void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
                           CMPMODE mode, uint32_t count) {
    isa::compare(dst, src0, src1, static_cast<int>(mode), count);
}
template <class T, class U, bool isSetMask = true>
ASCENDSIM_API void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
                           CMPMODE mode, ascendsim::Mask mask, uint8_t repeats, BinaryRepeatParams strides) {
    isa::compare(dst, src0, src1, static_cast<int>(mode), mask.taken(isSetMask), repeats, strides);
}

#define ASCENDSIM_COMPARE_SCALAR(Name)                                                                           \
    template <class T, class U>                                                                                  \
    ASCENDSIM_API void Name(const LocalTensor<U>& dst, const LocalTensor<T>& src, PrimT<T> scalar, CMPMODE mode, \
                            uint32_t count) {                                                                    \
        isa::compare_scalar(dst, src, ascendsim::scalar(scalar), static_cast<int>(mode), count);                 \
    }                                                                                                            \
    template <class T, class U, bool isSetMask = true>                                                           \
    ASCENDSIM_API void Name(const LocalTensor<U>& dst, const LocalTensor<T>& src, PrimT<T> scalar, CMPMODE mode, \
                            ascendsim::Mask mask, uint8_t repeats, UnaryRepeatParams strides) {                  \
        isa::compare_scalar(dst, src, ascendsim::scalar(scalar), static_cast<int>(mode), mask.taken(isSetMask),  \
                            repeats, strides);                                                                   \
    }
ASCENDSIM_COMPARE_SCALAR(Compares)
ASCENDSIM_COMPARE_SCALAR(CompareScalar)
#undef ASCENDSIM_COMPARE_SCALAR

template <class T, class U>
ASCENDSIM_API void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0,
                          const LocalTensor<T>& src1, SELMODE mode, uint32_t count) {
    if (mode == SELMODE::VSEL_TENSOR_SCALAR_MODE)
        ascendsim::fault("was given two tensors with VSEL_TENSOR_SCALAR_MODE");
    isa::select(dst, bits, src0, src1, count, ascendsim::facts::COUNT_FORM, {}, mode == SELMODE::VSEL_CMPMASK_SPR);
}
template <class T, class U, bool isSetMask = true>
ASCENDSIM_API void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0,
                          const LocalTensor<T>& src1, SELMODE mode, ascendsim::Mask mask, uint8_t repeats,
                          BinaryRepeatParams strides) {
    if (mode == SELMODE::VSEL_TENSOR_SCALAR_MODE)
        ascendsim::fault("was given two tensors with VSEL_TENSOR_SCALAR_MODE");
    isa::select(dst, bits, src0, src1, mask.taken(isSetMask), repeats, strides, mode == SELMODE::VSEL_CMPMASK_SPR);
}
template <class T, class U>
ASCENDSIM_API void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src,
                          PrimT<T> scalar, SELMODE, uint32_t count) {
    isa::select_scalar(dst, bits, src, ascendsim::scalar(scalar), count);
}
template <class T, class U, bool isSetMask = true>
ASCENDSIM_API void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src,
                          PrimT<T> scalar, SELMODE, ascendsim::Mask mask, uint8_t repeats, BinaryRepeatParams strides) {
    isa::select_scalar(dst, bits, src, ascendsim::scalar(scalar), mask.taken(isSetMask), repeats, strides);
}

}  // namespace AscendC
