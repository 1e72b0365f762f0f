// The commonest elementwise arithmetic, Duplicate and Arange.
#pragma once

#include "ascendsim/forms.h"

namespace AscendC {

ASCENDSIM_BINARY(Add, add)
ASCENDSIM_BINARY(Sub, sub)
ASCENDSIM_BINARY(Mul, mul)
ASCENDSIM_BINARY(Div, div)
ASCENDSIM_BINARY(Max, max)
ASCENDSIM_BINARY(Min, min)
ASCENDSIM_MIXED_BINARY(MulAddDst, mul_add_dst)
ASCENDSIM_WITH_SCALAR(Adds, adds)
ASCENDSIM_WITH_SCALAR(Muls, muls)
ASCENDSIM_WITH_SCALAR(Maxs, maxs)
ASCENDSIM_WITH_SCALAR(Mins, mins)
ASCENDSIM_WITH_SCALAR(ShiftLeft, shift_left)
ASCENDSIM_UNARY(Abs, abs)
ASCENDSIM_UNARY(Relu, relu)
ASCENDSIM_UNARY(Exp, exp)
ASCENDSIM_UNARY(Ln, ln)
ASCENDSIM_UNARY(Sqrt, sqrt)
ASCENDSIM_UNARY(Rsqrt, rsqrt)

template <class T, bool isReuseSource = false>
ASCENDSIM_API void Sigmoid(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count) {
    isa::sigmoid(dst, src, count);
}
template <class T, bool isReuseSource = false>
ASCENDSIM_API void Sigmoid(const LocalTensor<T>& dst, const LocalTensor<T>& src) {
    Sigmoid(dst, src, src.GetSize());
}
template <class T, bool isReuseSource = false>
ASCENDSIM_API void Sigmoid(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>&,
                           uint32_t count) {
    Sigmoid(dst, src, count);
}
template <class T, bool isReuseSource = false>
ASCENDSIM_API void Sigmoid(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>&) {
    Sigmoid(dst, src);
}
template <class T, bool isReuseSource = false>
ASCENDSIM_API void Silu(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count) {
    isa::silu(dst, src, count);
}

template <class T>
ASCENDSIM_API void Duplicate(const LocalTensor<T>& dst, PrimT<T> scalar, int32_t count) {
    isa::duplicate(dst, ascendsim::scalar(scalar), count);
}
template <class T, bool isSetMask = true>
ASCENDSIM_API void Duplicate(const LocalTensor<T>& dst, PrimT<T> scalar, ascendsim::Mask mask, uint8_t repeats,
                             uint16_t blockStride, uint8_t repeatStride) {
    isa::duplicate(dst, ascendsim::scalar(scalar), mask.taken(isSetMask), repeats,
                   ascendsim::Params::of(blockStride, repeatStride));
}

template <class T>
ASCENDSIM_API void ArithProgression(const LocalTensor<T>& dst, PrimT<T> first, PrimT<T> step, int32_t count) {
    isa::arith_progression(dst, ascendsim::scalar(first), ascendsim::scalar(step), count);
}
template <class T>
ASCENDSIM_API void Arange(const LocalTensor<T>& dst, PrimT<T> first, PrimT<T> step, int32_t count) {
    ArithProgression(dst, first, step, count);
}

}  // namespace AscendC
