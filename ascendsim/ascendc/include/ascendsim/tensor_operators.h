// `dst = src0 + src1` and its like, over the whole of dst.
#pragma once

#include "ascendsim/arithmetic.h"
#include "ascendsim/comparisons.h"

namespace AscendC {

#define ASCENDSIM_TENSOR_OPERATOR(symbol, Name, ...)                                                        \
    template <class T>                                                                                      \
    struct Symbol##Name {                                                                                   \
        using IsExpression = void;                                                                          \
        LocalTensor<T> src0, src1;                                                                          \
        template <class U>                                                                                  \
        ASCENDSIM_API void store(const LocalTensor<U>& dst) const {                                         \
            __VA_ARGS__;                                                                                    \
        }                                                                                                   \
    };                                                                                                      \
    template <class T>                                                                                      \
    ASCENDSIM_API Symbol##Name<T> operator symbol(const LocalTensor<T>& src0, const LocalTensor<T>& src1) { \
        return {src0, src1};                                                                                \
    }

ASCENDSIM_TENSOR_OPERATOR(+, Add, Add(dst, src0, src1, dst.GetSize()))
ASCENDSIM_TENSOR_OPERATOR(-, Sub, Sub(dst, src0, src1, dst.GetSize()))
ASCENDSIM_TENSOR_OPERATOR(*, Mul, Mul(dst, src0, src1, dst.GetSize()))
ASCENDSIM_TENSOR_OPERATOR(/, Div, Div(dst, src0, src1, dst.GetSize()))
ASCENDSIM_TENSOR_OPERATOR(&, And, And(dst, src0, src1, dst.GetSize()))
ASCENDSIM_TENSOR_OPERATOR(|, Or, Or(dst, src0, src1, dst.GetSize()))
ASCENDSIM_TENSOR_OPERATOR(<, Less, Compare(dst, src0, src1, CMPMODE::LT, src0.GetSize()))
ASCENDSIM_TENSOR_OPERATOR(>, Greater, Compare(dst, src0, src1, CMPMODE::GT, src0.GetSize()))
ASCENDSIM_TENSOR_OPERATOR(<=, AtMost, Compare(dst, src0, src1, CMPMODE::LE, src0.GetSize()))
ASCENDSIM_TENSOR_OPERATOR(>=, AtLeast, Compare(dst, src0, src1, CMPMODE::GE, src0.GetSize()))
ASCENDSIM_TENSOR_OPERATOR(==, Equal, Compare(dst, src0, src1, CMPMODE::EQ, src0.GetSize()))
ASCENDSIM_TENSOR_OPERATOR(!=, Unequal, Compare(dst, src0, src1, CMPMODE::NE, src0.GetSize()))
#undef ASCENDSIM_TENSOR_OPERATOR

}  // namespace AscendC
