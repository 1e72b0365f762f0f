// Conversions by a scale.
#pragma once

#include "ascendsim/casts.h"
#include "ascendsim/forms.h"

namespace AscendC {

constexpr int32_t VDEQ_TENSOR_SIZE = 16;

struct VdeqInfo {
    VdeqInfo() {}
    VdeqInfo(const float* scales, const int16_t* offsets, const bool* signs) {
        for (int lane = 0; lane < VDEQ_TENSOR_SIZE; ++lane) {
            vdeqScale[lane] = scales[lane], vdeqOffset[lane] = offsets[lane], vdeqSignMode[lane] = signs[lane];
        }
    }

    float vdeqScale[VDEQ_TENSOR_SIZE] = {};
    int16_t vdeqOffset[VDEQ_TENSOR_SIZE] = {};
    bool vdeqSignMode[VDEQ_TENSOR_SIZE] = {};
};

ASCENDSIM_API void SetDeqScale(half scale) { isa::set_deq_scale(ascendsim::scalar(scale)); }
ASCENDSIM_API void SetDeqScale(float scale, int16_t offset, bool isSigned) {
    isa::set_deq_scale_and_offset(ascendsim::scalar(scale), offset, isSigned);
}
template <class T>
void SetDeqScale(const LocalTensor<T>& table, const VdeqInfo& info) {
    constexpr uint64_t OFFSET_AT = 37, OFFSET_BITS = 0x1ff, SIGNED_AT = 46;
    for (int lane = 0; lane < VDEQ_TENSOR_SIZE; ++lane) {
        uint64_t offset = static_cast<uint64_t>(info.vdeqOffset[lane]) & OFFSET_BITS,
                 isSigned = info.vdeqSignMode[lane];
        table.SetValue(
            lane, __builtin_bit_cast(uint32_t, info.vdeqScale[lane]) | offset << OFFSET_AT | isSigned << SIGNED_AT);
    }
    isa::set_deq_table(table);
}

ASCENDSIM_MIXED_BINARY(AddDeqRelu, add_deq_relu)

template <bool isSetMask>
ASCENDSIM_API void AddDeqRelu(const LocalTensor<half>& dst, const LocalTensor<int32_t>& src0,
                              const LocalTensor<int32_t>& src1, ascendsim::Mask mask, uint8_t repeats,
                              BinaryRepeatParams strides) {
    isa::add_deq_relu(dst, src0, src1, mask.taken(isSetMask), repeats, strides);
}

#define ASCENDSIM_CAST_DEQUANT(Name)                                                                    \
    template <class T, class U, bool isVecDeq = true, bool halfBlock = true>                            \
    ASCENDSIM_API void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, uint32_t count) {     \
        if (sizeof(PrimT<U>) == sizeof(int32_t)) return Cast(dst, src, RoundMode::CAST_RINT, count);    \
        isa::cast_dequant(dst, src, count, ascendsim::facts::COUNT_FORM, {}, isVecDeq, halfBlock);      \
    }                                                                                                   \
    template <class T, class U, bool isSetMask = true, bool isVecDeq = true, bool halfBlock = true>     \
    ASCENDSIM_API void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, ascendsim::Mask mask, \
                            uint8_t repeats, UnaryRepeatParams strides) {                               \
        if (sizeof(PrimT<U>) == sizeof(int32_t))                                                        \
            return Cast<T, U, isSetMask>(dst, src, RoundMode::CAST_RINT, mask, repeats, strides);       \
        isa::cast_dequant(dst, src, mask.taken(isSetMask), repeats, strides, isVecDeq, halfBlock);      \
    }
ASCENDSIM_CAST_DEQUANT(CastDequant)
ASCENDSIM_CAST_DEQUANT(CastDeq)
#undef ASCENDSIM_CAST_DEQUANT

}  // namespace AscendC
