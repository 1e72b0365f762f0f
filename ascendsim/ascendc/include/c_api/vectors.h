// The 910B's vector instructions in the C API: with a count, or with repeats under the mask that was set.
#pragma once

#include "c_api/copies.h"

namespace ascendsim::c_api {

template <class T>
ASCENDSIM_API AscendC::LocalTensor<T> tensor(const T* pointer) {
    return {view_at(pointer), 0, AscendC::TPosition::VECCALC};
}

}  // namespace ascendsim::c_api

#define ASCENDSIM_C_TENSOR ascendsim::c_api::tensor
#define ASCENDSIM_C_OF_TWO(name, Name)                                                                          \
    template <class T>                                                                                          \
    ASCENDSIM_API void name(T* dst, const T* src0, const T* src1, uint32_t count) {                             \
        Name(ASCENDSIM_C_TENSOR(dst), ASCENDSIM_C_TENSOR(src0), ASCENDSIM_C_TENSOR(src1), count);               \
    }                                                                                                           \
    template <class T>                                                                                          \
    ASCENDSIM_API void name(T* dst, const T* src0, const T* src1, uint8_t repeats, uint8_t dst_block,           \
                            uint8_t src0_block, uint8_t src1_block, uint8_t dst_repeat, uint8_t src0_repeat,    \
                            uint8_t src1_repeat) {                                                              \
        Name<T, false>(ASCENDSIM_C_TENSOR(dst), ASCENDSIM_C_TENSOR(src0), ASCENDSIM_C_TENSOR(src1), 0, repeats, \
                       {dst_block, src0_block, src1_block, dst_repeat, src0_repeat, src1_repeat});              \
    }                                                                                                           \
    ASCENDSIM_C_THEN_SYNC(name)
ASCENDSIM_C_OF_TWO(asc_add, Add)
ASCENDSIM_C_OF_TWO(asc_sub, Sub)
ASCENDSIM_C_OF_TWO(asc_mul, Mul)
ASCENDSIM_C_OF_TWO(asc_div, Div)
ASCENDSIM_C_OF_TWO(asc_max, Max)
ASCENDSIM_C_OF_TWO(asc_min, Min)
ASCENDSIM_C_OF_TWO(asc_and, And)
ASCENDSIM_C_OF_TWO(asc_or, Or)

#define ASCENDSIM_C_OF_ONE(name, Name)                                                                     \
    template <class T>                                                                                     \
    ASCENDSIM_API void name(T* dst, const T* src, uint32_t count) {                                        \
        Name(ASCENDSIM_C_TENSOR(dst), ASCENDSIM_C_TENSOR(src), count);                                     \
    }                                                                                                      \
    template <class T>                                                                                     \
    ASCENDSIM_API void name(T* dst, const T* src, uint8_t repeats, uint16_t dst_block, uint16_t src_block, \
                            uint8_t dst_repeat, uint8_t src_repeat) {                                      \
        Name<T, false>(ASCENDSIM_C_TENSOR(dst), ASCENDSIM_C_TENSOR(src), 0, repeats,                       \
                       {dst_block, src_block, dst_repeat, src_repeat});                                    \
    }                                                                                                      \
    ASCENDSIM_C_THEN_SYNC(name)
ASCENDSIM_C_OF_ONE(asc_abs, Abs)
ASCENDSIM_C_OF_ONE(asc_relu, Relu)
ASCENDSIM_C_OF_ONE(asc_exp, Exp)
ASCENDSIM_C_OF_ONE(asc_log, Ln)
ASCENDSIM_C_OF_ONE(asc_sqrt, Sqrt)
ASCENDSIM_C_OF_ONE(asc_rsqrt, Rsqrt)
ASCENDSIM_C_OF_ONE(asc_rcp, Reciprocal)
ASCENDSIM_C_OF_ONE(asc_not, Not)

#define ASCENDSIM_C_WITH_SCALAR(name, Name)                                                                           \
    template <class T>                                                                                                \
    ASCENDSIM_API void name(T* dst, const T* src, std::type_identity_t<T> value, uint32_t count) {                    \
        Name(ASCENDSIM_C_TENSOR(dst), ASCENDSIM_C_TENSOR(src), value, count);                                         \
    }                                                                                                                 \
    template <class T>                                                                                                \
    ASCENDSIM_API void name(T* dst, const T* src, std::type_identity_t<T> value, uint8_t repeats, uint16_t dst_block, \
                            uint16_t src_block, uint8_t dst_repeat, uint8_t src_repeat) {                             \
        Name<T, false>(ASCENDSIM_C_TENSOR(dst), ASCENDSIM_C_TENSOR(src), value, 0, repeats,                           \
                       {dst_block, src_block, dst_repeat, src_repeat});                                               \
    }                                                                                                                 \
    ASCENDSIM_C_THEN_SYNC(name)
ASCENDSIM_C_WITH_SCALAR(asc_add_scalar, Adds)
ASCENDSIM_C_WITH_SCALAR(asc_mul_scalar, Muls)
ASCENDSIM_C_WITH_SCALAR(asc_max_scalar, Maxs)
ASCENDSIM_C_WITH_SCALAR(asc_min_scalar, Mins)
ASCENDSIM_C_WITH_SCALAR(asc_leakyrelu, LeakyRelu)

template <class T>
ASCENDSIM_API void asc_duplicate(T* dst, std::type_identity_t<T> value, uint32_t count) {
    Duplicate(ASCENDSIM_C_TENSOR(dst), value, count);
}
ASCENDSIM_C_THEN_SYNC(asc_duplicate)
