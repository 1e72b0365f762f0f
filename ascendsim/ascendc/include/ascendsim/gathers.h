// Instructions that move lanes: Gather, GatherMask and Brcb.
#pragma once

#include "ascendsim/masks.h"

namespace AscendC {

enum class GatherMaskMode : uint8_t { VERSION_V1, VERSION_V2 };
constexpr GatherMaskMode defaultGatherMaskMode = GatherMaskMode::VERSION_V2;

struct GatherMaskParams {
    ASCENDSIM_API GatherMaskParams() {}
    ASCENDSIM_API GatherMaskParams(uint8_t blockStride, uint16_t repeats, uint16_t repeatStride, uint8_t patternStride)
        : src0BlockStride(blockStride),
          repeatTimes(repeats),
          src0RepeatStride(repeatStride),
          src1RepeatStride(patternStride) {}
    ASCENDSIM_API operator ascendsim::Params() const {
        return ascendsim::Params::of(src0BlockStride, repeatTimes, src0RepeatStride, src1RepeatStride);
    }

    uint8_t src0BlockStride = DEFAULT_BLK_STRIDE;
    uint16_t repeatTimes = 0, src0RepeatStride = DEFAULT_REPEAT_STRIDE;
    uint8_t src1RepeatStride = DEFAULT_REPEAT_STRIDE;
};

struct BrcbRepeatParams {
    ASCENDSIM_API BrcbRepeatParams() {}
    ASCENDSIM_API BrcbRepeatParams(uint16_t blockStride, uint16_t repeatStride)
        : dstBlkStride(blockStride), dstRepStride(repeatStride) {}

    uint16_t dstBlkStride = DEFAULT_BLK_STRIDE, dstRepStride = DEFAULT_REPEAT_STRIDE;
};

template <class T>
ASCENDSIM_API void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,
                          uint32_t base, uint32_t count) {
    isa::gather(dst, src, offsets, base, count);
}
template <class T>
ASCENDSIM_API void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,
                          uint32_t base, ascendsim::Mask mask, uint8_t repeats, uint16_t repeatStride) {
    isa::gather(dst, src, offsets, base, mask.taken(true), repeats, repeatStride);
}

// To the machine a count of 0 is the normal mode, so an empty count in counter mode becomes no repeats.
template <class T, class U, GatherMaskMode = GatherMaskMode::VERSION_V2>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& bits, bool isCounter,
                uint32_t count, GatherMaskParams params, uint64_t& kept) {
    if (isCounter && count == 0) params.repeatTimes = 0;
    kept = ascendsim::locals().kept_lanes = isa::gather_mask(dst, src, bits, isCounter ? count : 0, params);
}
template <class T, GatherMaskMode = GatherMaskMode::VERSION_V2>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint8_t pattern, bool isCounter, uint32_t count,
                GatherMaskParams params, uint64_t& kept) {
    if (isCounter && count == 0) params.repeatTimes = 0;
    kept = ascendsim::locals().kept_lanes = isa::gather_pattern(dst, src, pattern, isCounter ? count : 0, params);
}

template <class T>
ASCENDSIM_API void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint8_t repeats,
                        BrcbRepeatParams strides) {
    isa::brcb(dst, src, repeats, ascendsim::Params::of(strides.dstBlkStride, strides.dstRepStride));
}

}  // namespace AscendC
