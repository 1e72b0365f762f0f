// The 910B's vector instructions in the C API: with a count, or with repeats under the mask that was set.
#pragma once

#include "c_api/copies.h"

namespace ascendsim::c_api {

// One call under a mask that counts elements, as the vendor's forms with a count are.
template <class Call>
ASCENDSIM_API void counted(uint32_t count, Call call) {
    set_mask_count(), set_vector_mask(0, count);
    call();
    set_mask_norm();
}

// One name serves with a cast and without. Only the form with repeats gives the template's arguments.
#define ASCENDSIM_C_MAY_CAST(name, Name)                                                                             \
    template <class T, class U, bool isSetMask = true, class... Rest>                                                \
    ASCENDSIM_API void name(const AscendC::LocalTensor<T>& dst, const AscendC::LocalTensor<U>& src0, Rest... rest) { \
        if constexpr (!std::is_same_v<T, U> && isSetMask) {                                                          \
            Name##Cast(dst, src0, rest...);                                                                          \
        } else if constexpr (!std::is_same_v<T, U>) {                                                                \
            Name##Cast<T, U, false>(dst, src0, rest...);                                                             \
        } else if constexpr (isSetMask) {                                                                            \
            Name(dst, src0, rest...);                                                                                \
        } else {                                                                                                     \
            Name<T, false>(dst, src0, rest...);                                                                      \
        }                                                                                                            \
    }
ASCENDSIM_C_MAY_CAST(add_relu, AddRelu)
ASCENDSIM_C_MAY_CAST(sub_relu, SubRelu)

}  // namespace ascendsim::c_api

#define ASCENDSIM_C_TENSOR ascendsim::c_api::tensor
#define ASCENDSIM_C_STRIDES_OF_ONE uint16_t dst_block, uint16_t src_block, uint8_t dst_repeat, uint8_t src_repeat
#define ASCENDSIM_C_STRIDES_OF_TWO                                                                      \
    uint8_t dst_block, uint8_t src0_block, uint8_t src1_block, uint8_t dst_repeat, uint8_t src0_repeat, \
        uint8_t src1_repeat
#define ASCENDSIM_C_PASS_ONE \
    { dst_block, src_block, dst_repeat, src_repeat }
#define ASCENDSIM_C_PASS_TWO \
    AscendC::BinaryRepeatParams { dst_block, src0_block, src1_block, dst_repeat, src0_repeat, src1_repeat }

// The last arguments are those of the template in its form with repeats.
#define ASCENDSIM_C_OF_TWO_AS(name, Name, ...)                                                                   \
    template <class T, class U>                                                                                  \
    ASCENDSIM_API void name(T* dst, const U* src0, const U* src1, uint32_t count) {                              \
        Name(ASCENDSIM_C_TENSOR(dst), ASCENDSIM_C_TENSOR(src0), ASCENDSIM_C_TENSOR(src1), count);                \
    }                                                                                                            \
    template <class T, class U>                                                                                  \
    ASCENDSIM_API void name(T* dst, const U* src0, const U* src1, uint8_t repeats, ASCENDSIM_C_STRIDES_OF_TWO) { \
        Name<__VA_ARGS__, false>(ASCENDSIM_C_TENSOR(dst), ASCENDSIM_C_TENSOR(src0), ASCENDSIM_C_TENSOR(src1), 0, \
                                 repeats, ASCENDSIM_C_PASS_TWO);                                                 \
    }                                                                                                            \
    ASCENDSIM_C_THEN_SYNC(name)
#define ASCENDSIM_C_OF_TWO(name, Name) ASCENDSIM_C_OF_TWO_AS(name, Name, T)
ASCENDSIM_C_OF_TWO(asc_add, Add)
ASCENDSIM_C_OF_TWO(asc_sub, Sub)
ASCENDSIM_C_OF_TWO(asc_mul, Mul)
ASCENDSIM_C_OF_TWO(asc_div, Div)
ASCENDSIM_C_OF_TWO(asc_max, Max)
ASCENDSIM_C_OF_TWO(asc_min, Min)
ASCENDSIM_C_OF_TWO(asc_and, And)
ASCENDSIM_C_OF_TWO(asc_or, Or)
ASCENDSIM_C_OF_TWO(asc_mul_add, FusedMulAdd)
ASCENDSIM_C_OF_TWO(asc_mul_add_relu, MulAddRelu)
ASCENDSIM_C_OF_TWO_AS(asc_add_relu, ascendsim::c_api::add_relu, T, U)
ASCENDSIM_C_OF_TWO_AS(asc_sub_relu, ascendsim::c_api::sub_relu, T, U)
ASCENDSIM_C_OF_TWO_AS(asc_fma, MulAddDst, T, U)
ASCENDSIM_C_OF_TWO_AS(asc_mul_cast_half2int8, MulCast, T, U)
ASCENDSIM_C_OF_TWO_AS(asc_mul_cast_half2uint8, MulCast, T, U)

#define ASCENDSIM_C_OF_ONE(name, Name)                                                                      \
    template <class T>                                                                                      \
    ASCENDSIM_API void name(T* dst, const T* src, uint32_t count) {                                         \
        Name(ASCENDSIM_C_TENSOR(dst), ASCENDSIM_C_TENSOR(src), count);                                      \
    }                                                                                                       \
    template <class T>                                                                                      \
    ASCENDSIM_API void name(T* dst, const T* src, uint8_t repeats, ASCENDSIM_C_STRIDES_OF_ONE) {            \
        Name<T, false>(ASCENDSIM_C_TENSOR(dst), ASCENDSIM_C_TENSOR(src), 0, repeats, ASCENDSIM_C_PASS_ONE); \
    }                                                                                                       \
    ASCENDSIM_C_THEN_SYNC(name)
ASCENDSIM_C_OF_ONE(asc_abs, Abs)
ASCENDSIM_C_OF_ONE(asc_relu, Relu)
ASCENDSIM_C_OF_ONE(asc_exp, Exp)
ASCENDSIM_C_OF_ONE(asc_log, Ln)
ASCENDSIM_C_OF_ONE(asc_sqrt, Sqrt)
ASCENDSIM_C_OF_ONE(asc_rsqrt, Rsqrt)
ASCENDSIM_C_OF_ONE(asc_rcp, Reciprocal)
ASCENDSIM_C_OF_ONE(asc_not, Not)
ASCENDSIM_C_OF_ONE(asc_copy, Copy)

#define ASCENDSIM_C_WITH_SCALAR(name, Name)                                                                        \
    template <class T>                                                                                             \
    ASCENDSIM_API void name(T* dst, const T* src, std::type_identity_t<T> value, uint32_t count) {                 \
        Name(ASCENDSIM_C_TENSOR(dst), ASCENDSIM_C_TENSOR(src), value, count);                                      \
    }                                                                                                              \
    template <class T>                                                                                             \
    ASCENDSIM_API void name(T* dst, const T* src, std::type_identity_t<T> value, uint8_t repeats,                  \
                            ASCENDSIM_C_STRIDES_OF_ONE) {                                                          \
        Name<T, false>(ASCENDSIM_C_TENSOR(dst), ASCENDSIM_C_TENSOR(src), value, 0, repeats, ASCENDSIM_C_PASS_ONE); \
    }                                                                                                              \
    ASCENDSIM_C_THEN_SYNC(name)
ASCENDSIM_C_WITH_SCALAR(asc_add_scalar, Adds)
ASCENDSIM_C_WITH_SCALAR(asc_mul_scalar, Muls)
ASCENDSIM_C_WITH_SCALAR(asc_max_scalar, Maxs)
ASCENDSIM_C_WITH_SCALAR(asc_min_scalar, Mins)
ASCENDSIM_C_WITH_SCALAR(asc_leakyrelu, LeakyRelu)
ASCENDSIM_C_WITH_SCALAR(asc_shiftleft, ShiftLeft)
ASCENDSIM_C_WITH_SCALAR(asc_shiftright, ShiftRight)

template <class T, class... Rest>
ASCENDSIM_API void asc_sub_scalar(T* dst, const T* src, std::type_identity_t<T> value, Rest... rest) {
    asc_add_scalar(dst, src, static_cast<T>(0 - value), rest...);
}
ASCENDSIM_C_THEN_SYNC(asc_sub_scalar)

template <class T, class U>
ASCENDSIM_API void asc_axpy(T* dst, const U* src, std::type_identity_t<U> value, uint32_t count) {
    Axpy(ASCENDSIM_C_TENSOR(dst), ASCENDSIM_C_TENSOR(src), value, count);
}
template <class T, class U>
ASCENDSIM_API void asc_axpy(T* dst, const U* src, std::type_identity_t<U> value, uint8_t repeats,
                            ASCENDSIM_C_STRIDES_OF_ONE) {
    Axpy<T, U, false>(ASCENDSIM_C_TENSOR(dst), ASCENDSIM_C_TENSOR(src), value, 0, repeats, ASCENDSIM_C_PASS_ONE);
}
ASCENDSIM_C_THEN_SYNC(asc_axpy)

template <class T>
ASCENDSIM_API void asc_duplicate(T* dst, std::type_identity_t<T> value, uint32_t count) {
    Duplicate(ASCENDSIM_C_TENSOR(dst), value, count);
}
template <class T>
ASCENDSIM_API void asc_duplicate(T* dst, std::type_identity_t<T> value, uint8_t repeats, uint16_t block_stride,
                                 uint8_t repeat_stride) {
    Duplicate<T, false>(ASCENDSIM_C_TENSOR(dst), value, 0, repeats, block_stride, repeat_stride);
}
ASCENDSIM_C_THEN_SYNC(asc_duplicate)

// Reductions

#define ASCENDSIM_C_REDUCTION(name, Name, TYPE, ...)                                                               \
    template <class T>                                                                                             \
    ASCENDSIM_API void name(T* dst, const T* src, uint8_t repeats, uint16_t dst_repeat, uint16_t src_block,        \
                            uint16_t src_repeat) {                                                                 \
        Name<AscendC::ReduceType::TYPE, T, T, false>(ASCENDSIM_C_TENSOR(dst), ASCENDSIM_C_TENSOR(src), 0, repeats, \
                                                     dst_repeat, src_block,                                        \
                                                     src_repeat __VA_OPT__(, AscendC::ReduceOrder::__VA_ARGS__));  \
    }                                                                                                              \
    template <class T>                                                                                             \
    ASCENDSIM_API void name(T* dst, const T* src, uint32_t count) {                                                \
        ascendsim::c_api::counted(count, [&] { name(dst, src, 1, 1, 1, AscendC::DEFAULT_REPEAT_STRIDE); });        \
    }                                                                                                              \
    ASCENDSIM_C_THEN_SYNC(name)
#define ASCENDSIM_C_EXTREMES(which, TYPE)                                                                 \
    ASCENDSIM_C_REDUCTION(asc_datablock_reduce_##which, ReduceDataBlock, TYPE)                            \
    ASCENDSIM_C_REDUCTION(asc_repeat_reduce_##which##_value_index, ReduceRepeat, TYPE, ORDER_VALUE_INDEX) \
    ASCENDSIM_C_REDUCTION(asc_repeat_reduce_##which##_index_value, ReduceRepeat, TYPE, ORDER_INDEX_VALUE) \
    ASCENDSIM_C_REDUCTION(asc_repeat_reduce_##which##_only_value, ReduceRepeat, TYPE, ORDER_ONLY_VALUE)   \
    ASCENDSIM_C_REDUCTION(asc_repeat_reduce_##which##_only_index, ReduceRepeat, TYPE, ORDER_ONLY_INDEX)
ASCENDSIM_C_EXTREMES(max, MAX)
ASCENDSIM_C_EXTREMES(min, MIN)
ASCENDSIM_C_REDUCTION(asc_pair_reduce_sum, ReducePairElem, SUM)
ASCENDSIM_C_REDUCTION(asc_datablock_reduce_sum, ReduceDataBlock, SUM)
ASCENDSIM_C_REDUCTION(asc_repeat_reduce_sum, ReduceRepeat, SUM)

// Comparisons, into a tensor or into the comparison register

#define ASCENDSIM_C_COMPARISON(name, MODE)                                                                             \
    template <class T>                                                                                                 \
    ASCENDSIM_API void name(uint8_t* dst, const T* src0, const T* src1, uint8_t repeats, ASCENDSIM_C_STRIDES_OF_TWO) { \
        Compare<T, uint8_t, false>(ASCENDSIM_C_TENSOR(dst), ASCENDSIM_C_TENSOR(src0), ASCENDSIM_C_TENSOR(src1),        \
                                   AscendC::CMPMODE::MODE, 0, repeats, ASCENDSIM_C_PASS_TWO);                          \
    }                                                                                                                  \
    template <class T>                                                                                                 \
    ASCENDSIM_API void name(const T* src0, const T* src1, uint8_t repeats, ASCENDSIM_C_STRIDES_OF_TWO) {               \
        if (repeats != 1) ascendsim::refuse("more than one repeat into the comparison register");                      \
        Compare<T, false>(ASCENDSIM_C_TENSOR(src0), ASCENDSIM_C_TENSOR(src1), AscendC::CMPMODE::MODE, 0,               \
                          ASCENDSIM_C_PASS_TWO);                                                                       \
    }                                                                                                                  \
    template <class T>                                                                                                 \
    ASCENDSIM_API void name##_scalar(uint8_t* dst, const T* src, std::type_identity_t<T> value, uint8_t repeats,       \
                                     ASCENDSIM_C_STRIDES_OF_ONE) {                                                     \
        Compares<T, uint8_t, false>(ASCENDSIM_C_TENSOR(dst), ASCENDSIM_C_TENSOR(src), value, AscendC::CMPMODE::MODE,   \
                                    0, repeats, ASCENDSIM_C_PASS_ONE);                                                 \
    }                                                                                                                  \
    ASCENDSIM_C_THEN_SYNC(name)                                                                                        \
    ASCENDSIM_C_THEN_SYNC(name##_scalar)
ASCENDSIM_C_COMPARISON(asc_lt, LT)
ASCENDSIM_C_COMPARISON(asc_le, LE)
ASCENDSIM_C_COMPARISON(asc_gt, GT)
ASCENDSIM_C_COMPARISON(asc_ge, GE)
ASCENDSIM_C_COMPARISON(asc_eq, EQ)
ASCENDSIM_C_COMPARISON(asc_ne, NE)

ASCENDSIM_API void asc_get_cmp_mask(void* dst) { GetCmpMask(ASCENDSIM_C_TENSOR(static_cast<uint8_t*>(dst))); }
ASCENDSIM_API void asc_set_cmp_mask(const void* src) {
    SetCmpMask(ASCENDSIM_C_TENSOR(static_cast<const uint8_t*>(src)));
}

template <class T>
ASCENDSIM_API void asc_select(T* dst, const T* src0, const T* src1, uint8_t repeats, ASCENDSIM_C_STRIDES_OF_TWO) {
    Select<T, AscendC::SELMODE::VSEL_CMPMASK_SPR>(ASCENDSIM_C_TENSOR(dst), ASCENDSIM_C_TENSOR(src0),
                                                  ASCENDSIM_C_TENSOR(src1), repeats, ASCENDSIM_C_PASS_TWO);
}
template <class T>
ASCENDSIM_API void asc_select(T* dst, const T* src0, const T* src1, uint32_t count) {
    constexpr uint8_t STRIDE = AscendC::DEFAULT_REPEAT_STRIDE;
    ascendsim::c_api::counted(count, [&] { asc_select(dst, src0, src1, 1, 1, 1, 1, STRIDE, STRIDE, STRIDE); });
}
ASCENDSIM_C_THEN_SYNC(asc_select)

// Moves

template <class T>
ASCENDSIM_API void asc_brcb(T* dst, const T* src, uint16_t block_stride, uint16_t repeat_stride, uint8_t repeats) {
    Brcb(ASCENDSIM_C_TENSOR(dst), ASCENDSIM_C_TENSOR(src), repeats, {block_stride, repeat_stride});
}
template <class T>
ASCENDSIM_API void asc_transpose(T* dst, const T* src) {
    Transpose(ASCENDSIM_C_TENSOR(dst), ASCENDSIM_C_TENSOR(src));
}
template <class T>
ASCENDSIM_API void asc_gather(T* dst, const T* src, const uint32_t* offsets, uint32_t count) {
    Gather(ASCENDSIM_C_TENSOR(dst), ASCENDSIM_C_TENSOR(src), ASCENDSIM_C_TENSOR(offsets), 0, count);
}
template <class T>
ASCENDSIM_API void asc_gather(T* dst, const T* src, const uint32_t* offsets, uint16_t repeat_stride, uint8_t repeats) {
    using namespace ascendsim;
    isa::gather(view_at(dst), view_at(src), view_at(offsets), 0, facts::MASK_PLACEHOLDER, repeats, repeat_stride);
}
template <class T>
ASCENDSIM_API void asc_gather_datablock(T* dst, const T* src, const uint32_t* offsets, uint16_t repeat_stride,
                                        uint8_t block_stride, uint8_t repeats) {
    using namespace ascendsim;
    isa::gatherb(view_at(dst), view_at(src), view_at(offsets), repeats, Params::of(block_stride, repeat_stride));
}
template <class T>
ASCENDSIM_API void asc_bitsort(T* dst, const T* scores, const uint32_t* indices, int32_t repeats) {
    Sort32(ASCENDSIM_C_TENSOR(dst), ASCENDSIM_C_TENSOR(scores), ASCENDSIM_C_TENSOR(indices), repeats);
}
ASCENDSIM_C_THEN_SYNC(asc_brcb)
ASCENDSIM_C_THEN_SYNC(asc_transpose)
ASCENDSIM_C_THEN_SYNC(asc_gather)
ASCENDSIM_C_THEN_SYNC(asc_gather_datablock)
ASCENDSIM_C_THEN_SYNC(asc_bitsort)

ASCENDSIM_API void asc_set_deq_scale(half scale) { AscendC::SetDeqScale(scale); }
ASCENDSIM_API void asc_set_deq_scale(float scale, int16_t offset, bool is_signed) {
    AscendC::SetDeqScale(scale, offset, is_signed);
}

#define ASCENDSIM_C_DEQUANTISE(name, is_high)                                                                        \
    template <class T>                                                                                               \
    ASCENDSIM_API void name(T* dst, const int16_t* src, uint32_t count) {                                            \
        CastDequant<T, int16_t, false, is_high>(ASCENDSIM_C_TENSOR(dst), ASCENDSIM_C_TENSOR(src), count);            \
    }                                                                                                                \
    template <class T>                                                                                               \
    ASCENDSIM_API void name(T* dst, const int16_t* src, uint8_t repeats, ASCENDSIM_C_STRIDES_OF_ONE) {               \
        CastDequant<T, int16_t, false, false, is_high>(ASCENDSIM_C_TENSOR(dst), ASCENDSIM_C_TENSOR(src), 0, repeats, \
                                                       ASCENDSIM_C_PASS_ONE);                                        \
    }                                                                                                                \
    ASCENDSIM_C_THEN_SYNC(name)
ASCENDSIM_C_DEQUANTISE(asc_deq_int162b8_h, true)
ASCENDSIM_C_DEQUANTISE(asc_deq_int162b8_l, false)

template <class T>
ASCENDSIM_API void asc_mrgsort4(T* dst, T* const* lists, uint8_t repeats, uint16_t length0, uint16_t length1,
                                uint16_t length2, uint16_t length3, bool stops_early, uint8_t valid) {
    const uint16_t lengths[] = {length0, length1, length2, length3};
    MrgSort<T>(ASCENDSIM_C_TENSOR(dst),
               {ASCENDSIM_C_TENSOR(lists[0]), ASCENDSIM_C_TENSOR(lists[1]), ASCENDSIM_C_TENSOR(lists[2]),
                ASCENDSIM_C_TENSOR(lists[3])},
               {lengths, stops_early, valid, repeats});
}
ASCENDSIM_C_THEN_SYNC(asc_mrgsort4)
constexpr uint16_t ASC_C_API_MRGSORT_ELEMENT_LEN = AscendC::MRG_SORT_ELEMENT_LEN;
inline void asc_get_vms4_sr(uint16_t* counts) { AscendC::GetMrgSortResult(counts[0], counts[1], counts[2], counts[3]); }
