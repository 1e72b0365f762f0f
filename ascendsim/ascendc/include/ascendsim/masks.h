// The vector mask, and the strides of an instruction's repeats.
#pragma once

#include "ascendsim/tensors.h"

namespace ascendsim {

// A word of a mask, with the bits of its first lanes set.
constexpr uint64_t leading_ones(int64_t lanes) {
    return lanes <= 0 ? 0 : lanes >= 64 ? UINT64_MAX : (uint64_t{1} << lanes) - 1;
}

// An instruction's mask: a number of leading lanes, or two words with a bit for each lane.
class Mask {
public:
    template <class T, std::enable_if_t<std::is_arithmetic_v<T> || std::is_enum_v<T>, int> = 0>
    ASCENDSIM_API Mask(T lanes) : params_(static_cast<Word>(lanes)) {}
    Mask(const uint64_t* words) : params_(Params::of(words[0], words[1])) {}

    // With isSetMask off, an instruction runs under the mask that was set before it.
    ASCENDSIM_API Params taken(bool isSetMask) const { return isSetMask ? params_ : Params(facts::MASK_PLACEHOLDER); }

private:
    Params params_;
};

}  // namespace ascendsim

ASCENDSIM_API void set_mask_count() { ascendsim::isa::set_mask_count(); }
ASCENDSIM_API void set_mask_norm() { ascendsim::isa::set_mask_norm(); }
ASCENDSIM_API void set_vector_mask(uint64_t high, uint64_t low) {
    ascendsim::isa::set_vector_mask(ascendsim::Params::of(low, high));
}

namespace AscendC {

enum class MaskMode : uint8_t { NORMAL, COUNTER };

template <class T, MaskMode = MaskMode::NORMAL>
ASCENDSIM_API void SetVectorMask(uint64_t high, uint64_t low) {
    set_vector_mask(high, low);
}
template <class T, MaskMode mode = MaskMode::NORMAL>
ASCENDSIM_API void SetVectorMask(int32_t lanes) {
    if (mode == MaskMode::COUNTER) {
        set_vector_mask(0, lanes);
    } else {
        isa::set_vector_mask(lanes);
    }
}
ASCENDSIM_API void ResetMask() { isa::reset_mask(); }
ASCENDSIM_API void SetMaskCount() { set_mask_count(); }
ASCENDSIM_API void SetMaskNorm() { set_mask_norm(); }

// The library's own helpers, which many operators call.
struct AscendCUtils {
    static constexpr int32_t GetC0Size() { return DEFAULT_C0_SIZE; }
    static constexpr int32_t GetC0Count(int32_t elementBytes) { return DEFAULT_C0_SIZE / elementBytes; }
    static constexpr int32_t GetBitSize(int32_t bytes) { return bytes * ONE_BYTE_BIT_SIZE; }

    template <class T, bool isSetMask = true>
    ASCENDSIM_API static void SetMask(uint64_t high, uint64_t low) {
        if (isSetMask) set_vector_mask(high, low);
    }
    // Always a bit for each lane, even in counter mode. More lanes than a repeat has are all of them.
    template <class T, bool isSetMask = true>
    ASCENDSIM_API static void SetMask(int32_t lanes) {
        using ascendsim::leading_ones;
        SetMask<T, isSetMask>(sizeof(T) > 2 ? 0 : leading_ones(lanes - 64), leading_ones(lanes));
    }
    template <class T>
    ASCENDSIM_API static void SetMaskCount() {
        set_mask_count();
    }
    template <class T>
    ASCENDSIM_API static void SetMaskNorm() {
        set_mask_norm();
    }
    ASCENDSIM_API static int64_t GetRsvdCnt() { return ascendsim::locals().kept_lanes; }
    ASCENDSIM_API static void ResetMask() { isa::reset_mask(); }
    // 1 keeps infinities, and anything else asks for saturation.
    ASCENDSIM_API static void SetOverflow(uint64_t mode) {
        constexpr int KEEPS_INFINITIES = 48;
        isa::set_ctrl_spr(KEEPS_INFINITIES, KEEPS_INFINITIES, mode == 1);
    }
};

// The fields have the chip's widths, so a stride that is too large wraps here as it does there.
struct UnaryRepeatParams {
    ASCENDSIM_API UnaryRepeatParams() {}
    ASCENDSIM_API UnaryRepeatParams(uint16_t dstBlk, uint16_t srcBlk, uint8_t dstRep, uint8_t srcRep, bool half = false)
        : dstBlkStride(dstBlk), srcBlkStride(srcBlk), dstRepStride(dstRep), srcRepStride(srcRep), halfBlock(half) {}
    ASCENDSIM_API operator ascendsim::Params() const {
        return ascendsim::Params::of(dstBlkStride, srcBlkStride, dstRepStride, srcRepStride);
    }

    uint32_t blockNumber = DEFAULT_BLK_NUM;
    uint16_t dstBlkStride = DEFAULT_BLK_STRIDE, srcBlkStride = DEFAULT_BLK_STRIDE;
    uint8_t dstRepStride = DEFAULT_REPEAT_STRIDE, srcRepStride = DEFAULT_REPEAT_STRIDE;
    bool repeatStrideMode = false, strideSizeMode = false, halfBlock = false;
};

struct BinaryRepeatParams {
    ASCENDSIM_API BinaryRepeatParams() {}
    ASCENDSIM_API BinaryRepeatParams(uint8_t dstBlk, uint8_t src0Blk, uint8_t src1Blk, uint8_t dstRep, uint8_t src0Rep,
                                     uint8_t src1Rep)
        : dstBlkStride(dstBlk),
          src0BlkStride(src0Blk),
          src1BlkStride(src1Blk),
          dstRepStride(dstRep),
          src0RepStride(src0Rep),
          src1RepStride(src1Rep) {}
    ASCENDSIM_API operator ascendsim::Params() const {
        return ascendsim::Params::of(dstBlkStride, src0BlkStride, src1BlkStride, dstRepStride, src0RepStride,
                                     src1RepStride);
    }

    uint32_t blockNumber = DEFAULT_BLK_NUM;
    uint8_t dstBlkStride = DEFAULT_BLK_STRIDE, src0BlkStride = DEFAULT_BLK_STRIDE, src1BlkStride = DEFAULT_BLK_STRIDE;
    uint8_t dstRepStride = DEFAULT_REPEAT_STRIDE, src0RepStride = DEFAULT_REPEAT_STRIDE,
            src1RepStride = DEFAULT_REPEAT_STRIDE;
    bool repeatStrideMode = false, strideSizeMode = false;
};

}  // namespace AscendC
