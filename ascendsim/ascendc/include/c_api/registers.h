// The 950's registers in the C API.
#pragma once

#include "c_api/copies.h"

using vector_half = AscendC::Reg::RegTensor<half>;
using vector_float = AscendC::Reg::RegTensor<float>;
using vector_bfloat16_t = AscendC::Reg::RegTensor<bfloat16_t>;
#define ASCENDSIM_C_INTEGERS(bits)                                       \
    using vector_int##bits##_t = AscendC::Reg::RegTensor<int##bits##_t>; \
    using vector_uint##bits##_t = AscendC::Reg::RegTensor<uint##bits##_t>;
ASCENDSIM_C_INTEGERS(8)
ASCENDSIM_C_INTEGERS(16)
ASCENDSIM_C_INTEGERS(32)
ASCENDSIM_C_INTEGERS(64)
using vector_fp8_e4m3fn_t = AscendC::Reg::RegTensor<fp8_e4m3fn_t>;
using vector_fp8_e5m2_t = AscendC::Reg::RegTensor<fp8_e5m2_t>;
using vector_fp8_e8m0_t = AscendC::Reg::RegTensor<fp8_e8m0_t>;
using vector_hifloat8_t = AscendC::Reg::RegTensor<hifloat8_t>;
using vector_fp4x2_e2m1_t = AscendC::Reg::RegTensor<fp4x2_e2m1_t>;
using vector_fp4x2_e1m2_t = AscendC::Reg::RegTensor<fp4x2_e1m2_t>;
using vector_int4x2_t = AscendC::Reg::RegTensor<int4x2_t>;
using vector_load_unalign = AscendC::Reg::UnalignReg;
using vector_store_unalign = AscendC::Reg::UnalignReg;

constexpr int64_t asc_get_vf_len() { return ascendsim::registers::BYTES; }
ASCENDSIM_API void asc_clear_ar_spr() { ascendsim::registers::clear_squeezed(); }
ASCENDSIM_API int64_t asc_get_ar_spr() { return ascendsim::registers::squeezed(); }
ASCENDSIM_API int64_t asc_get_squeeze_status() { return asc_get_ar_spr(); }

// Masks

template <auto source, auto target>
ASCENDSIM_API void asc_mem_bar(ascendsim::registers::NamedBarrier<source, target> kind) {
    mem_bar(kind);
}

// The C++ call with the same arguments.
#define ASCENDSIM_C_AS(name, ...)                             \
    template <class... Arguments>                             \
    ASCENDSIM_API void asc_##name(Arguments&&... arguments) { \
        using namespace AscendC::Reg;                         \
        using AscendC::CMPMODE;                               \
        __VA_ARGS__(arguments...);                            \
    }

#define ASCENDSIM_C_MASKS(bits)                                                                           \
    template <auto pattern>                                                                               \
    ASCENDSIM_API vector_bool asc_create_mask_b##bits(ascendsim::registers::NamedPattern<pattern> kind) { \
        return pset_b##bits(kind);                                                                        \
    }                                                                                                     \
    ASCENDSIM_API vector_bool asc_update_mask_b##bits(uint32_t& count) {                                  \
        return AscendC::Reg::UpdateMask<uint##bits##_t>(count);                                           \
    }                                                                                                     \
    ASCENDSIM_C_AS(intlv_b##bits, Interleave<uint##bits##_t>)                                             \
    ASCENDSIM_C_AS(deintlv_b##bits, DeInterleave<uint##bits##_t>)
ASCENDSIM_C_MASKS(8)
ASCENDSIM_C_MASKS(16)
ASCENDSIM_C_MASKS(32)
ASCENDSIM_API vector_bool asc_get_mask_spr_b16() { return AscendC::Reg::MoveMask<uint16_t>(); }
ASCENDSIM_API vector_bool asc_get_mask_spr_b32() { return AscendC::Reg::MoveMask<uint32_t>(); }

// Arithmetic and moves

ASCENDSIM_C_AS(add, Add)
ASCENDSIM_C_AS(addc, AddC)
ASCENDSIM_C_AS(sub, Sub)
ASCENDSIM_C_AS(subc, SubC)
ASCENDSIM_C_AS(mul, Mul)
ASCENDSIM_C_AS(mull, Mull)
ASCENDSIM_C_AS(madd, MulDstAdd)
ASCENDSIM_C_AS(axpy, Axpy)
ASCENDSIM_C_AS(div, Div)
ASCENDSIM_C_AS(max, Max)
ASCENDSIM_C_AS(min, Min)
ASCENDSIM_C_AS(abs, Abs)
ASCENDSIM_C_AS(neg, Neg)
ASCENDSIM_C_AS(relu, Relu)
ASCENDSIM_C_AS(prelu, Prelu)
ASCENDSIM_C_AS(leakyrelu, LeakyRelu)
ASCENDSIM_C_AS(exp, Exp)
ASCENDSIM_C_AS(ln, Ln)
ASCENDSIM_C_AS(sqrt, Sqrt)
ASCENDSIM_C_AS(abs_sub, AbsSub)
ASCENDSIM_C_AS(exp_sub, ExpSub)
ASCENDSIM_C_AS(exp_sub_v2, ExpSub<DefaultType, DefaultType, RegLayout::ONE>)
ASCENDSIM_C_AS(muls, MulsCast)
ASCENDSIM_C_AS(and, And)
ASCENDSIM_C_AS(or, Or)
ASCENDSIM_C_AS(xor, Xor)
ASCENDSIM_C_AS(not, Not)
ASCENDSIM_C_AS(shiftleft, ShiftLeft)
ASCENDSIM_C_AS(shiftright, ShiftRight)
ASCENDSIM_C_AS(add_scalar, Adds)
ASCENDSIM_C_AS(mul_scalar, Muls)
ASCENDSIM_C_AS(max_scalar, Maxs)
ASCENDSIM_C_AS(min_scalar, Mins)
ASCENDSIM_C_AS(shiftleft_scalar, ShiftLefts)
ASCENDSIM_C_AS(shiftright_scalar, ShiftRights)
ASCENDSIM_C_AS(select, Select)
template <class... Registers>
requires(std::is_class_v<std::remove_cvref_t<Registers>>&&...) ASCENDSIM_API void asc_copy(Registers&&... registers) {
    AscendC::Reg::Move(registers...);
}
ASCENDSIM_C_AS(duplicate, Duplicate)
ASCENDSIM_C_AS(duplicate_scalar, Duplicate)
ASCENDSIM_C_AS(arange, Arange)
ASCENDSIM_C_AS(arange_descend, Arange<DefaultType, IndexOrder::DECREASE_ORDER>)
ASCENDSIM_C_AS(intlv, Interleave)
ASCENDSIM_C_AS(deintlv, DeInterleave)
ASCENDSIM_C_AS(pack, Pack)
ASCENDSIM_C_AS(unpack_lower, UnPack)
ASCENDSIM_C_AS(squeeze, Squeeze)
ASCENDSIM_C_AS(squeeze_with_status, Squeeze<DefaultType, AscendC::Reg::GatherMaskMode::STORE_REG>)
ASCENDSIM_C_AS(squeeze_v2, asc_squeeze_with_status)
ASCENDSIM_C_AS(unsqueeze, Unsqueeze)
ASCENDSIM_C_AS(reduce_sum, ReduceSum)
ASCENDSIM_C_AS(reduce_max, ReduceMax)
ASCENDSIM_C_AS(reduce_min, ReduceMin)
ASCENDSIM_C_AS(reduce_sum_datablock, ReduceSumWithDataBlock)
ASCENDSIM_C_AS(reduce_max_datablock, ReduceMaxWithDataBlock)
ASCENDSIM_C_AS(reduce_min_datablock, ReduceMinWithDataBlock)
ASCENDSIM_C_AS(pair_reduce_sum, PairReduceSum)

#define ASCENDSIM_C_UPPER_HALF(name, Name)                                  \
    template <class S, class V>                                             \
    ASCENDSIM_API void name(S& dst, const V& src) {                         \
        using namespace AscendC::Reg;                                       \
        if constexpr (std::is_same_v<S, MaskReg>) {                         \
            Mask##Name<HighLowPart::HIGHEST>(dst, src);                     \
        } else {                                                            \
            Name<DefaultType, DefaultType, HighLowPart::HIGHEST>(dst, src); \
        }                                                                   \
    }
ASCENDSIM_C_UPPER_HALF(asc_unpack_upper, UnPack)
ASCENDSIM_C_UPPER_HALF(asc_pack_v2, Pack)

ASCENDSIM_API void asc_muls_v2(vector_half& dst, const vector_float& src, float scalar, const vector_bool& mask) {
    AscendC::Reg::MulsCast<half, float, float, AscendC::Reg::RegLayout::ONE>(dst, src, scalar, mask);
}

template <ascendsim::registers::Register R>
ASCENDSIM_API void asc_copy(vector_bool& dst, const R& src, int16_t part) {
    namespace lanes = ascendsim::registers;
    constexpr int size = sizeof(lanes::Lane<R>);
    if (part < 0 || part >= 8 * size) ascendsim::fault("was given a part that is outside the register");
    lanes::mask_from_bits(dst.bits, lanes::bits(src), {1, part * lanes::lanes_in<R>, size, 1, false});
}

#define ASCENDSIM_C_HISTOGRAMS(name, TYPE)                                                       \
    ASCENDSIM_C_AS(name##_histogram_bin0,                                                        \
                   Histograms<uint8_t, uint16_t, HistogramsBinType::BIN0, HistogramsType::TYPE>) \
    ASCENDSIM_C_AS(name##_histogram_bin1, Histograms<uint8_t, uint16_t, HistogramsBinType::BIN1, HistogramsType::TYPE>)
ASCENDSIM_C_HISTOGRAMS(frequency, FREQUENCY)
ASCENDSIM_C_HISTOGRAMS(cumulative, ACCUMULATE)

#define ASCENDSIM_C_COMPARISON(name, MODE)                    \
    ASCENDSIM_C_AS(name, Compare<DefaultType, CMPMODE::MODE>) \
    ASCENDSIM_C_AS(name##_scalar, Compares<DefaultType, CMPMODE::MODE>)
ASCENDSIM_C_COMPARISON(lt, LT)
ASCENDSIM_C_COMPARISON(le, LE)
ASCENDSIM_C_COMPARISON(gt, GT)
ASCENDSIM_C_COMPARISON(ge, GE)
ASCENDSIM_C_COMPARISON(eq, EQ)
ASCENDSIM_C_COMPARISON(ne, NE)

// Loads and stores

ASCENDSIM_C_AS(load, Load)
ASCENDSIM_C_AS(store, Store)
ASCENDSIM_C_AS(gather, Gather)
ASCENDSIM_C_AS(loadunalign_pre, LoadUnAlignPre)
ASCENDSIM_C_AS(loadunalign, LoadUnAlign)
ASCENDSIM_C_AS(loadunalign_postupdate, LoadUnAlign)
ASCENDSIM_C_AS(storeunalign_post, StoreUnAlignPost<DefaultType, PostLiteral::POST_MODE_NORMAL>)
ASCENDSIM_C_AS(storeunalign_post_postupdate, StoreUnAlignPost)
ASCENDSIM_C_AS(loadalign, LoadAlign)
ASCENDSIM_C_AS(loadalign_postupdate, LoadAlign<DefaultType, PostLiteral::POST_MODE_UPDATE>)
ASCENDSIM_C_AS(storealign, StoreAlign)
ASCENDSIM_C_AS(storealign_postupdate, StoreAlign<DefaultType, PostLiteral::POST_MODE_UPDATE>)

template <class R, class T>
ASCENDSIM_API void asc_gather_datablock(R& dst, T* src, const vector_uint32_t& offsets,
                                        const vector_bool& mask = asc_create_mask_b8(PAT_ALL)) {
    AscendC::Reg::GatherB(dst, src, offsets, mask);
}
template <class T, class R, class Indices>
ASCENDSIM_API void asc_scatter(T* dst, const R& src, const Indices& indices, const vector_bool& mask) {
    AscendC::Reg::Scatter(dst, src, indices, mask);
}
template <class T, class R, class Indices>
ASCENDSIM_API void asc_scatter(const R& src, T* dst, const Indices& indices, const vector_bool& mask) {
    asc_scatter(dst, src, indices, mask);
}

template <class T, class R>
ASCENDSIM_API void asc_storeunalign(T* dst, vector_store_unalign& held, const R& src, uint32_t count) {
    AscendC::Reg::StoreUnAlign(dst, src, held, count);
}
template <class Pointer, class R, class... Count>
ASCENDSIM_API void asc_storeunalign_postupdate(Pointer&& dst, vector_store_unalign& held, const R& src,
                                               Count... count) {
    AscendC::Reg::StoreUnAlign(dst, src, held, count...);
}

// A distribution is the one for the narrowest lanes that it takes, or the next for each doubling of their width.
#define ASCENDSIM_C_DISTRIBUTED(name, Call, first, narrowest, Registers, ...)                                          \
    template <class First, class Second, class... Rest>                                                                \
    requires ascendsim::registers::Register<std::remove_cvref_t<Registers>> ASCENDSIM_API void name(                   \
        First&& dst, Second&& src, Rest&&... rest) {                                                                   \
        using namespace AscendC::Reg;                                                                                  \
        constexpr int doublings = __builtin_ctz(sizeof(typename std::remove_cvref_t<Registers>::ActualT) / narrowest); \
        Call < DefaultType, static_cast<decltype(first)>(static_cast<int>(first) + doublings), __VA_ARGS__;            \
    }
#define ASCENDSIM_C_BOTH_MODES(name, Call, first, narrowest, Registers, ...)            \
    ASCENDSIM_C_DISTRIBUTED(asc_##name, Call, first, narrowest, Registers,              \
                            PostLiteral::POST_MODE_NORMAL > (dst, src, __VA_ARGS__))    \
    ASCENDSIM_C_DISTRIBUTED(asc_##name##_postupdate, Call, first, narrowest, Registers, \
                            PostLiteral::POST_MODE_UPDATE > (dst, src, __VA_ARGS__))
#define ASCENDSIM_C_LOAD(name, FIRST, narrowest) \
    ASCENDSIM_C_BOTH_MODES(loadalign_##name, LoadAlign, LoadDist::FIRST, narrowest, First, rest...)
ASCENDSIM_C_LOAD(brc, DIST_BRC_B8, 1)
ASCENDSIM_C_LOAD(brc_elem, DIST_BRC_B8, 1)
ASCENDSIM_C_LOAD(brc_elem2datablock, DIST_E2B_B16, 2)
ASCENDSIM_C_LOAD(unpack, DIST_UNPACK_B8, 1)
ASCENDSIM_C_LOAD(deintlv, DIST_DINTLV_B8, 1)
ASCENDSIM_C_LOAD(brc_v3, DIST_E2B_B16, 2)
ASCENDSIM_C_LOAD(upsample, DIST_US_B8, 1)
ASCENDSIM_C_LOAD(downsample, DIST_DS_B8, 1)
ASCENDSIM_C_BOTH_MODES(storealign_pack, StoreAlign, StoreDist::DIST_PACK_B16, 2, Second, rest...)
ASCENDSIM_C_BOTH_MODES(storealign_1st, StoreAlign, StoreDist::DIST_FIRST_ELEMENT_B8, 1, Second, rest..., MaskReg())

template <class T, class R>
ASCENDSIM_API void asc_storealign_intlv(T* dst, const R& evens, const R& odds, int32_t offset = 0) {
    using namespace AscendC::Reg;
    constexpr int doublings = __builtin_ctz(sizeof(typename R::ActualT));
    StoreAlign<T, static_cast<StoreDist>(static_cast<int>(StoreDist::DIST_INTLV_B8) + doublings)>(dst + offset, evens,
                                                                                                  odds, MaskReg());
}

#define ASCENDSIM_C_OF_ANY_WIDTH(name, Call, distribution) \
    ASCENDSIM_C_AS(name, Call<DefaultType, distribution>)  \
    ASCENDSIM_C_AS(name##_postupdate, Call<DefaultType, PostLiteral::POST_MODE_UPDATE, distribution>)
ASCENDSIM_C_OF_ANY_WIDTH(loadalign_brc_datablock, LoadAlign, LoadDist::DIST_BLK)
ASCENDSIM_C_OF_ANY_WIDTH(loadalign_unpack4, LoadAlign, LoadDist::DIST_UNPACK4_B8)
ASCENDSIM_C_OF_ANY_WIDTH(storealign_pack_quarter, StoreAlign, StoreDist::DIST_PACK4_B32)
ASCENDSIM_C_AS(loadalign_brc_v2, asc_loadalign_brc_datablock)
ASCENDSIM_C_AS(loadalign_unpack_v2, asc_loadalign_unpack4)
ASCENDSIM_C_AS(storealign_pack_v2, asc_storealign_pack_quarter)
ASCENDSIM_C_AS(storealign_pack_postupdate_v2, asc_storealign_pack_quarter_postupdate)

// Masks have distributions of their own.
#define ASCENDSIM_C_MASK_TRANSFER(name, Call, DIST, ...)                                           \
    template <class Pointer, class... Offset>                                                      \
    ASCENDSIM_API void asc_##name(__VA_ARGS__, Offset... offset) {                                 \
        AscendC::Reg::Call<uint32_t, AscendC::Reg::MaskDist::DIST>(dst, src, offset...);           \
    }                                                                                              \
    template <class Pointer>                                                                       \
    ASCENDSIM_API void asc_##name##_postupdate(__VA_ARGS__, int32_t stride) {                      \
        AscendC::Reg::Call<uint32_t, POST_UPDATE, AscendC::Reg::MaskDist::DIST>(dst, src, stride); \
    }
ASCENDSIM_C_MASK_TRANSFER(loadalign_upsample, LoadAlign, DIST_US, vector_bool& dst, Pointer&& src)
ASCENDSIM_C_MASK_TRANSFER(loadalign_downsample, LoadAlign, DIST_DS, vector_bool& dst, Pointer&& src)
ASCENDSIM_C_MASK_TRANSFER(storealign_pack, StoreAlign, DIST_PACK, Pointer&& dst, const vector_bool& src)
