// The scratch space and the tilings of broadcasts, padding and masks of bytes.
#pragma once

#include "library/host/common.h"

namespace AscendC {

inline void GetBroadCastMaxMinTmpSize(ascendsim_sizes::Platform, const ge::Shape& src, const ge::Shape& dst,
                                      uint32_t size, bool, ASCENDSIM_SIZES) {
    using namespace ascendsim_sizes;
    uint32_t per_block = BLOCK / std::max(size, HALF), rows = axis(dst, 0), columns = axis(dst, 1);
    uint32_t casts = size == 1 ? (round_up(count_of(src), per_block) + round_up(count_of(dst), per_block)) * HALF : 0;
    if (count_of(src) == count_of(dst) || count_of(src) == 1) {
        most = least = casts ? casts + BLOCK : 0;
    } else if (on_950()) {
        most = least = 0;
    } else if (axis(src, 1) != 1) {
        most = least = casts + BLOCK;
    } else {
        uint32_t per_row = columns % per_block ? round_up(columns, per_block) / per_block * BLOCK : 0;
        least = casts + per_block * (BLOCK + per_row);
        most = casts + round_up(rows, REPEAT / BLOCK) * BLOCK + rows * per_row;
    }
}

inline void GetPadMaxMinTmpSize(const ge::Shape& shape, uint32_t, ASCENDSIM_SIZES) {
    using namespace ascendsim_sizes;
    constexpr uint32_t TRANSPOSED = 16;
    least = 2 * TRANSPOSED * BLOCK, most = 2 * round_up(axis(shape, 0) * axis(shape, 1), TRANSPOSED) * BLOCK;
}
template <class Tiling>
void PadTilingFunc(const ge::Shape& shape, const ge::Shape& unpadded, uint32_t, uint32_t, Tiling& result) {
    using namespace ascendsim_sizes;
    ::PadTiling tiling;
    tiling.srcHeight = axis(shape, 0), tiling.srcWidth = axis(shape, 1), tiling.srcOriWidth = axis(unpadded, 1);
    hand_over(tiling, result);
}

inline void GetUnPadMaxMinTmpSize(ascendsim_sizes::Platform, const ge::Shape&, uint32_t, ASCENDSIM_SIZES) {
    most = least = 0;
}
template <class Tiling>
void UnPadTilingFunc(const ge::Shape& shape, uint32_t, uint32_t, Tiling& result) {
    using namespace ascendsim_sizes;
    ::UnPadTiling tiling;
    tiling.srcHeight = axis(shape, 0), tiling.srcWidth = axis(shape, 1);
    hand_over(tiling, result);
}

inline void GetSelectMaxMinTmpSize(const ge::Shape& src0, const ge::Shape& src1, uint32_t, const ge::Shape& mask,
                                   uint32_t maskSize, bool reusesMask, ASCENDSIM_SIZES) {
    using namespace ascendsim_sizes;
    constexpr uint32_t LEAST_PIECE = 4096;
    Dims src = src0.GetDimNum() == 0 || count_of(src0) == 1 ? src1 : src0;
    bool packs_mask = !reusesMask && last_axis(mask) != last_axis(src) && last_axis(mask) > 1;
    auto size_for = [&](uint32_t count) {
        return 2 * REPEAT + std::max(2 * REPEAT, round_up(count, BLOCK) * HALF) +
               (packs_mask ? round_up(count_of(src) * maskSize, BLOCK) : 0);
    };
    most = size_for(count_of(src)), least = size_for(std::min(count_of(src), LEAST_PIECE));
}
template <class... Arguments>
void GetSelectWithBytesMaskMaxMinTmpSize(Arguments&&... arguments) {
    GetSelectMaxMinTmpSize(arguments...);
}
ASCENDSIM_EACH_SIZE(GetSelect)
ASCENDSIM_EACH_SIZE(GetSelectWithBytesMask)

inline void GetDropOutMaxMinTmpSize(const ge::Shape& shape, uint32_t, bool, ASCENDSIM_SIZES) {
    using namespace ascendsim_sizes;
    least = 2 * REPEAT, most = 2 * std::max(REPEAT, count_of(shape) * FLOAT);
}
ASCENDSIM_EACH_SIZE(GetDropOut)

}  // namespace AscendC
