// Arithmetic beyond the commonest, most of which fuses several steps.
#pragma once

#include "ascendsim/casts.h"
#include "ascendsim/forms.h"

namespace AscendC {

ASCENDSIM_UNARY(Reciprocal, reciprocal)
ASCENDSIM_UNARY(Neg, neg)
ASCENDSIM_WITH_SCALAR(LeakyRelu, leaky_relu)
ASCENDSIM_BINARY(Prelu, prelu)
ASCENDSIM_BINARY(AddRelu, add_relu)
ASCENDSIM_BINARY(SubRelu, sub_relu)
ASCENDSIM_BINARY(AbsSub, abs_sub)
ASCENDSIM_BINARY(FusedAbsSub, abs_sub)
ASCENDSIM_BINARY(FusedMulAdd, fused_mul_add)
ASCENDSIM_BINARY(MulAddRelu, mul_add_relu)
ASCENDSIM_BINARY(FusedMulAddRelu, mul_add_relu)
ASCENDSIM_MIXED_BINARY(AddReluCast, add_relu_cast)
ASCENDSIM_MIXED_BINARY(SubReluCast, sub_relu_cast)
ASCENDSIM_MIXED_BINARY(MulCast, mul_cast)
ASCENDSIM_MIXED_BINARY(ExpSub, exp_sub)
ASCENDSIM_MIXED_BINARY(FusedExpSub, exp_sub)

template <class T, class U>
ASCENDSIM_API void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, PrimT<U> scalar, int32_t count) {
    isa::axpy(dst, src, ascendsim::scalar(scalar), count);
}
template <class T, class U, bool isSetMask = true>
ASCENDSIM_API void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, PrimT<U> scalar, ascendsim::Mask mask,
                        uint8_t repeats, UnaryRepeatParams strides) {
    isa::axpy(dst, src, ascendsim::scalar(scalar), mask.taken(isSetMask), repeats, strides);
}

template <class T>
ASCENDSIM_API void Mull(const LocalTensor<T>& low, const LocalTensor<T>& high, const LocalTensor<T>& src0,
                        const LocalTensor<T>& src1, uint32_t count) {
    isa::mull(low, high, src0, src1, count);
}

template <class T, RoundMode mode>
ASCENDSIM_API void Truncate(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count) {
    isa::truncate(dst, src, static_cast<int>(mode), count);
}

template <class T>
ASCENDSIM_API void CreateVecIndex(const LocalTensor<T>& dst, PrimT<T> first, uint32_t count) {
    isa::create_vec_index(dst, ascendsim::scalar(first), count);
}
template <class T>
ASCENDSIM_API void CreateVecIndex(const LocalTensor<T>& dst, PrimT<T> first, ascendsim::Mask mask, uint8_t repeats,
                                  uint16_t blockStride, uint8_t repeatStride) {
    isa::create_vec_index(dst, ascendsim::scalar(first), mask.taken(true), repeats,
                          ascendsim::Params::of(blockStride, repeatStride));
}

}  // namespace AscendC
