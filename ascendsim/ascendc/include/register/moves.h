// Masks, and the instructions that move lanes between registers.
#pragma once

#include "register/types.h"

namespace AscendC {

template <SpecialPurposeReg>
ASCENDSIM_API int64_t GetSpr() {
    return ascendsim::registers::squeezed();
}
template <SpecialPurposeReg>
ASCENDSIM_API void ClearSpr() {
    ascendsim::registers::clear_squeezed();
}

}  // namespace AscendC

namespace AscendC::Reg {

using AscendC::ClearSpr, AscendC::GetSpr;

// Masks

template <class T, MaskPattern pattern = MaskPattern::ALL, const RegTrait& trait = RegTraitNumOne>
ASCENDSIM_API MaskReg CreateMask() {
    constexpr int all = lanes::lanes_in<RegTensor<T, trait>>;
    constexpr int counts[] = {all, 1, 2, 3, 4, 8, 16, 32, 64, 128, all, all, all / 2, all / 4, 0, 0};
    constexpr int count = counts[static_cast<int>(pattern)];
    MaskReg mask;
    lanes::set_mask(mask.bits, all, count, pattern == MaskPattern::M3 ? 3 : pattern == MaskPattern::M4 ? 4 : 1);
    return mask;
}

template <class T, const RegTrait& trait = RegTraitNumOne>
MaskReg UpdateMask(uint32_t& count) {
    constexpr uint32_t all = lanes::lanes_in<RegTensor<T, trait>>;
    MaskReg mask;
    lanes::set_mask(mask.bits, all, count, 1);
    lanes::keep_for_caller(&count, sizeof count);
    count = count > all ? count - all : 0;
    return mask;
}

template <class T>
ASCENDSIM_API MaskReg MoveMask() {
    static_assert(sizeof(T) == 2 || sizeof(T) == 4, "MoveMask takes a type of 16 or 32 bits");
    MaskReg mask;
    lanes::mask_from_vector_mask(mask.bits, sizeof(T));
    return mask;
}

template <class T = DefaultType, int16_t part, lanes::Register U>
ASCENDSIM_API void MaskGenWithRegTensor(MaskReg& dst, const U& src) {
    constexpr int size = sizeof(lanes::Lane<U>);
    static_assert((size == 2 || size == 4) && 0 <= part && part < 8 * size, "the offset is outside the register");
    lanes::mask_from_bits(dst.bits, lanes::bits(src), {1, part * lanes::lanes_in<U>, size, 1, false});
}

#define ASCENDSIM_REG_MASK_LOGIC(Name, WHICH)                                                                  \
    ASCENDSIM_API void Name(MaskReg& dst, const MaskReg& src0, const MaskReg& src1, const MaskReg& mask) {     \
        lanes::logic(lanes::Logic::WHICH, lanes::bits(dst), lanes::bits(src0), lanes::bits(src1), &mask.bits); \
    }

// Each under its new name, and under its old one, which starts with Mask.
#define ASCENDSIM_REG_OF_MASKS(Prefix, Select, Move)                                                                   \
    ASCENDSIM_REG_MASK_LOGIC(Prefix##And, AND)                                                                         \
    ASCENDSIM_REG_MASK_LOGIC(Prefix##Or, OR)                                                                           \
    ASCENDSIM_REG_MASK_LOGIC(Prefix##Xor, XOR)                                                                         \
    ASCENDSIM_API void Prefix##Not(MaskReg& dst, const MaskReg& src, const MaskReg& mask) {                            \
        lanes::logic(lanes::Logic::XOR, lanes::bits(dst), lanes::bits(src), lanes::every<uint8_t>(1), &mask.bits);     \
    }                                                                                                                  \
    ASCENDSIM_API void Select(MaskReg& dst, const MaskReg& src0, const MaskReg& src1, const MaskReg& mask) {           \
        lanes::select(lanes::bits(dst), lanes::bits(src0), lanes::bits(src1), &mask.bits);                             \
    }                                                                                                                  \
    ASCENDSIM_API void Move(MaskReg& dst, const MaskReg& src, const MaskReg& mask) {                                   \
        lanes::select(lanes::bits(dst), lanes::bits(src), lanes::zeros(1), &mask.bits);                                \
    }                                                                                                                  \
    ASCENDSIM_API void Move(MaskReg& dst, const MaskReg& src) { dst = src; }                                           \
    template <class T>                                                                                                 \
    ASCENDSIM_API void Prefix##Interleave(MaskReg& low, MaskReg& high, const MaskReg& src0, const MaskReg& src1) {     \
        lanes::interleave(lanes::bits(low, sizeof(T)), lanes::bits(high, sizeof(T)), lanes::bits(src0, sizeof(T)),     \
                          lanes::bits(src1, sizeof(T)), false);                                                        \
    }                                                                                                                  \
    template <class T>                                                                                                 \
    ASCENDSIM_API void Prefix##DeInterleave(MaskReg& evens, MaskReg& odds, const MaskReg& src0, const MaskReg& src1) { \
        lanes::interleave(lanes::bits(evens, sizeof(T)), lanes::bits(odds, sizeof(T)), lanes::bits(src0, sizeof(T)),   \
                          lanes::bits(src1, sizeof(T)), true);                                                         \
    }                                                                                                                  \
    template <HighLowPart part = HighLowPart::LOWEST>                                                                  \
    ASCENDSIM_API void Prefix##Pack(MaskReg& dst, const MaskReg& src) {                                                \
        lanes::spread(lanes::bits(dst), lanes::bits(src), {1, -lanes::BYTES * static_cast<int>(part), 1, 2, false});   \
    }                                                                                                                  \
    template <HighLowPart part = HighLowPart::LOWEST>                                                                  \
    ASCENDSIM_API void Prefix##UnPack(MaskReg& dst, const MaskReg& src) {                                              \
        lanes::spread(lanes::bits(dst), lanes::bits(src), {1, lanes::BYTES / 2 * static_cast<int>(part), 2, 1, true}); \
    }
ASCENDSIM_REG_OF_MASKS(, Select, Move)
ASCENDSIM_REG_OF_MASKS(Mask, MaskSel, MaskMov)
#undef ASCENDSIM_REG_OF_MASKS
#undef ASCENDSIM_REG_MASK_LOGIC

// Lanes

template <class T = DefaultType, lanes::Register U>
ASCENDSIM_API void Select(U& dst, const U& src0, const U& src1, const MaskReg& mask) {
    lanes::select(lanes::bits(dst), lanes::bits(src0), lanes::bits(src1), &mask.bits);
}

#define ASCENDSIM_REG_MOVE(Name)                                                                     \
    template <class T = DefaultType, MaskMergeMode mode = MaskMergeMode::MERGING, lanes::Register U> \
    ASCENDSIM_API void Name(U& dst, const U& src, const MaskReg& mask) {                             \
        static_assert(mode == MaskMergeMode::MERGING, #Name " only merges");                         \
        Select(dst, src, dst, mask);                                                                 \
    }                                                                                                \
    template <class T = DefaultType, lanes::Register U>                                              \
    ASCENDSIM_API void Name(U& dst, const U& src) {                                                  \
        dst = src;                                                                                   \
    }
ASCENDSIM_REG_MOVE(Move)
ASCENDSIM_REG_MOVE(Copy)
#undef ASCENDSIM_REG_MOVE

template <class T = DefaultType, class U, lanes::Register S>
ASCENDSIM_API void Duplicate(S& dst, U scalar) {
    lanes::select(lanes::bits(dst), lanes::every<lanes::Lane<S>>(scalar), lanes::zeros(1), nullptr);
}

template <class T = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, class U, lanes::Register S>
requires(!lanes::Register<U>) ASCENDSIM_API void Duplicate(S& dst, U scalar, const MaskReg& mask) {
    lanes::Operand others = lanes::merges<mode>() ? lanes::bits(dst) : lanes::zeros(sizeof(lanes::Lane<S>));
    lanes::select(lanes::bits(dst), lanes::every<lanes::Lane<S>>(scalar), others, &mask.bits);
}

template <class T = DefaultType, HighLowPart part = HighLowPart::LOWEST, MaskMergeMode mode = MaskMergeMode::ZEROING,
          lanes::Register S>
ASCENDSIM_API void Duplicate(S& dst, const S& src, const MaskReg& mask) {
    constexpr int size = sizeof(lanes::Lane<S>), all = lanes::lanes_in<S>;
    S copies;
    lanes::spread(lanes::bits(copies), lanes::bits(src),
                  {size, part == HighLowPart::LOWEST ? 0 : all - 1, all, 1, false});
    lanes::select(lanes::bits(dst), lanes::bits(copies), lanes::merges<mode>() ? lanes::bits(dst) : lanes::zeros(size),
                  &mask.bits);
}

template <class T = DefaultType, lanes::Register U>
ASCENDSIM_API void Interleave(U& low, U& high, const U& src0, const U& src1) {
    lanes::interleave(lanes::bits(low), lanes::bits(high), lanes::bits(src0), lanes::bits(src1), false);
}

template <class T = DefaultType, lanes::Register U>
ASCENDSIM_API void DeInterleave(U& evens, U& odds, const U& src0, const U& src1) {
    lanes::interleave(lanes::bits(evens), lanes::bits(odds), lanes::bits(src0), lanes::bits(src1), true);
}

template <class T = DefaultType, class U = DefaultType, HighLowPart part = HighLowPart::LOWEST, lanes::Register S,
          lanes::Register V>
ASCENDSIM_API void Pack(S& dst, const V& src) {
    constexpr int size = sizeof(lanes::Lane<S>);
    static_assert(2 * size == sizeof(lanes::Lane<V>), "Pack halves the width of lanes");
    lanes::spread(lanes::bits(dst), lanes::bits(src),
                  {size, -lanes::lanes_in<S> * static_cast<int>(part), 1, 2, false});
}

template <class T = DefaultType, class U = DefaultType, HighLowPart part = HighLowPart::LOWEST, lanes::Register S,
          lanes::Register V>
ASCENDSIM_API void UnPack(S& dst, const V& src) {
    constexpr int size = sizeof(lanes::Lane<V>);
    static_assert(2 * size == sizeof(lanes::Lane<S>), "UnPack doubles the width of lanes");
    V half_of_them;
    lanes::spread(lanes::bits(half_of_them), lanes::bits(src),
                  {size, lanes::lanes_in<V> / 2 * static_cast<int>(part), 2 / S::REG_NUM, 1, true});
    lanes::convert(0, lanes::Saturation::UNKNOWN, lanes::numbers(dst), lanes::numbers(half_of_them), 0, nullptr);
}

template <class T = DefaultType, class U = DefaultType, lanes::Register S, lanes::Register V>
ASCENDSIM_API void Gather(S& dst, const S& src, const V& indices) {
    static_assert(lanes::lanes_in<S> == lanes::lanes_in<V>, "the indices are as wide as the lanes");
    lanes::permute(lanes::bits(dst), lanes::bits(src), lanes::bits(indices));
}

#define ASCENDSIM_REG_COMPACTION(Squeeze, Unsqueeze)                                                        \
    template <class T = DefaultType, GatherMaskMode mode = GatherMaskMode::NO_STORE_REG, lanes::Register U> \
    ASCENDSIM_API void Squeeze(U& dst, const U& src, const MaskReg& mask) {                                 \
        lanes::squeeze(lanes::bits(dst), lanes::bits(src), mask.bits, mode == GatherMaskMode::STORE_REG);   \
    }                                                                                                       \
    template <class T = DefaultType, lanes::Register U>                                                     \
    ASCENDSIM_API void Unsqueeze(U& dst, const MaskReg& mask) {                                             \
        lanes::count_before(lanes::bits(dst), mask.bits);                                                   \
    }
ASCENDSIM_REG_COMPACTION(Squeeze, Unsqueeze)
ASCENDSIM_REG_COMPACTION(GatherMask, PrefixSum)
#undef ASCENDSIM_REG_COMPACTION

}  // namespace AscendC::Reg
