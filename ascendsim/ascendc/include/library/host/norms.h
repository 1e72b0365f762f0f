// The scratch space and the tilings of normalisations. Most take the shape (batches, sequence, padded width, width).
#pragma once

#include "library/host/common.h"

namespace AscendC::ascendsim_sizes {

inline uint32_t rows_in(Dims shape) { return axis(shape, 0) * axis(shape, 1); }

// Whether the library's quicker way takes this shape.
inline bool is_basic(Dims shape) { return axis(shape, 2) % LANES == 0 && rows_in(shape) % FLOATS_PER_BLOCK == 0; }

inline bool pads(Dims padded, Dims shape, uint32_t size) {
    return padded.GetDimNum() == 3 && shape.GetDimNum() == 3 && axis(padded, 0) == axis(shape, 0) &&
           axis(padded, 1) == axis(shape, 1) && axis(shape, 2) > 0 && axis(shape, 2) <= axis(padded, 2) &&
           axis(padded, 2) * size % BLOCK == 0;
}

template <class Tiling>
Tiling with_shape(Dims shape, uint32_t width) {
    Tiling tiling;
    tiling.bLength = axis(shape, 0), tiling.sLength = axis(shape, 1), tiling.hLength = axis(shape, 2);
    tiling.originalHLength = width;
    return tiling;
}

template <class Tiling>
Tiling with_totals(Dims shape, uint32_t width) {
    Tiling tiling = with_shape<Tiling>(shape, width);
    tiling.meanVarSize = rows_in(shape), tiling.inputXSize = rows_in(shape) * tiling.hLength;
    tiling.lastDimValueBack = 1.0f / static_cast<float>(width);
    return tiling;
}

}  // namespace AscendC::ascendsim_sizes

namespace AscendC {

inline void GetLayerNormMaxMinTmpSize(const ge::Shape& shape, uint32_t size, bool reuses, ASCENDSIM_SIZES) {
    using namespace ascendsim_sizes;
    uint32_t copies = reuses && size == FLOAT ? 2 : 3, statistics = 2 * round_up(rows_in(shape) * FLOAT, BLOCK);
    most = copies * round_up(rows_in(shape) * axis(shape, 2) * FLOAT, BLOCK) + statistics;
    least = copies * round_up(axis(shape, 2) * FLOAT, BLOCK) + statistics;
}
template <class Tiling>
void GetLayerNormNDTilingInfo(const ge::Shape& shape, uint32_t, uint32_t, bool, Tiling& result) {
    using namespace ascendsim_sizes;
    hand_over(with_totals<::LayerNormTiling>(shape, axis(shape, 3)), result);
}
template <class Tiling>
void GetLayerNormNDTillingInfo(const ge::Shape& shape, uint32_t bytes, uint32_t size, bool reuses, Tiling& result) {
    GetLayerNormNDTilingInfo(shape, bytes, size, reuses, result);
}

// Both shapes are (batches, sequence, width), and the first has its batches padded.
inline bool GetBatchNormMaxMinTmpSize(const ge::Shape& padded, const ge::Shape& shape, uint32_t size, bool,
                                      ASCENDSIM_SIZES, bool isBasicBlock = false) {
    using namespace ascendsim_sizes;
    uint32_t rows = axis(shape, 0), columns = axis(padded, 1) * axis(padded, 2);
    if (isBasicBlock && (columns % LANES || rows % FLOATS_PER_BLOCK)) return false;
    uint32_t statistics = 2 * round_up(columns * FLOAT, BLOCK);
    most = 3 * round_up(rows * columns * FLOAT, BLOCK) + statistics;
    least = 3 * rows * (isBasicBlock ? REPEAT : size == HALF ? 2 * BLOCK : BLOCK) + statistics;
    return true;
}
template <class Tiling>
bool GetBatchNormNDTilingInfo(const ge::Shape& padded, const ge::Shape& shape, uint32_t bytes, uint32_t size,
                              bool reuses, Tiling& result, bool isBasicBlock = false) {
    using namespace ascendsim_sizes;
    uint32_t most, least;
    if (padded.GetDimNum() != 3 || shape.GetDimNum() != 3) return false;
    ::BatchNormTiling tiling = {axis(shape, 0), axis(padded, 1) * axis(padded, 2)};
    tiling.firstDimValueBack = 1.0f / static_cast<float>(tiling.originalBLength);
    bool fits = GetBatchNormMaxMinTmpSize(padded, shape, size, reuses, most, least, isBasicBlock) && bytes >= least;
    if (!fits || tiling.meanVarSize * size % BLOCK) return false;
    hand_over(tiling, result);
    return true;
}

// The shape is NCHW.
inline void GetGroupNormMaxMinTmpSize(const ge::Shape& shape, uint32_t size, bool reuses, uint32_t groups,
                                      ASCENDSIM_SIZES) {
    using namespace ascendsim_sizes;
    uint32_t plane = round_up(axis(shape, 2) * axis(shape, 3), BLOCK / size) * FLOAT;
    uint32_t copies = reuses && size == FLOAT ? 2 : 3,
             statistics = 2 * round_up(axis(shape, 0) * groups * FLOAT, BLOCK);
    most = copies * rows_in(shape) * plane + statistics;
    least = copies * (groups ? axis(shape, 1) / groups : 0) * plane + statistics;
}
template <class Tiling>
void GetGroupNormNDTilingInfo(const ge::Shape& shape, uint32_t, uint32_t size, bool, uint32_t groups, Tiling& result) {
    using namespace ascendsim_sizes;
    uint32_t plane = axis(shape, 2) * axis(shape, 3), pitch = round_up(plane, BLOCK / size);
    uint32_t members = groups ? axis(shape, 1) / groups : 0;
    ::GroupNormTiling tiling = {
        axis(shape, 0),         axis(shape, 1),         plane, groups, members, pitch, members * pitch,
        rows_in(shape) * pitch, axis(shape, 0) * groups};
    tiling.factor = 1.0f / static_cast<float>(members * plane);
    hand_over(tiling, result);
}

inline bool GetDeepNormMaxMinTmpSize(const ge::Shape& shape, uint32_t size, bool reuses, bool isBasicBlock,
                                     ASCENDSIM_SIZES) {
    if (isBasicBlock && !ascendsim_sizes::is_basic(shape)) return false;
    GetLayerNormMaxMinTmpSize(shape, size, reuses, most, least);
    return true;
}
template <class Tiling>
bool GetDeepNormTilingInfo(const ge::Shape& padded, const ge::Shape& shape, uint32_t bytes, uint32_t size, bool reuses,
                           bool isBasicBlock, Tiling& result) {
    using namespace ascendsim_sizes;
    constexpr uint32_t WIDEST = 2040;
    uint32_t most = 0, least = 0;
    if (!GetDeepNormMaxMinTmpSize(padded, size, reuses, isBasicBlock, most, least) || bytes < least) return false;
    if (!pads(padded, shape, size) || axis(padded, 2) > WIDEST) return false;
    if (isBasicBlock && axis(padded, 2) != axis(shape, 2)) return false;
    hand_over(with_totals<::DeepNormTiling>(padded, axis(shape, 2)), result);
    return true;
}

inline bool GetRmsNormMaxMinTmpSize(const ge::Shape& shape, uint32_t size, ASCENDSIM_SIZES, bool isBasicBlock = false) {
    using namespace ascendsim_sizes;
    constexpr uint32_t WIDEST_BASIC = 2047;
    if (isBasicBlock && (!is_basic(shape) || axis(shape, 2) > WIDEST_BASIC)) return false;
    uint32_t row = axis(shape, 2) * (size == HALF ? 2 : 1);
    most = (rows_in(shape) * row + round_up(rows_in(shape), BLOCK / size)) * FLOAT, least = row * FLOAT + BLOCK;
    return true;
}
template <class Tiling>
bool GetRmsNormTilingInfo(const ge::Shape& padded, const ge::Shape& shape, uint32_t bytes, uint32_t size,
                          Tiling& result, bool isBasicBlock = false) {
    using namespace ascendsim_sizes;
    uint32_t most = 0, least = 0;
    if (!pads(padded, shape, size) || !GetRmsNormMaxMinTmpSize(padded, size, most, least, isBasicBlock)) return false;
    if (bytes < least) return false;
    auto tiling = with_shape<::RmsNormTiling>(padded, axis(shape, 2));
    tiling.reciprocalOfHLength = 1.0f / static_cast<float>(axis(shape, 2));
    hand_over(tiling, result);
    return true;
}

// These take the shape (rows, width).
inline void GetNormalizeMaxMinTmpSize(const ge::Shape& shape, uint32_t weightSize, uint32_t size, bool, bool, bool,
                                      ASCENDSIM_SIZES) {
    using namespace ascendsim_sizes;
    uint32_t rows = round_up(axis(shape, 0), FLOATS_PER_BLOCK), row = round_up(axis(shape, 1), BLOCK / size) * FLOAT;
    most = on_950() ? 0 : 2 * (rows + 1) * row;
    least = on_950() ? 0 : std::max(rows * FLOAT, (weightSize == FLOAT ? 2 : 4) * row);
}
inline void GetLayerNormMaxMinTmpSize(const ge::Shape& shape, uint32_t size, bool reuses, bool givesRstd,
                                      bool isOnlyOutput, ASCENDSIM_SIZES) {
    using namespace ascendsim_sizes;
    GetNormalizeMaxMinTmpSize(shape, size, size, reuses, givesRstd, isOnlyOutput, most, least);
    uint32_t rows = axis(shape, 0), partial_sums = round_up(divide_up(last_axis(shape), LANES), REPEAT / HALF);
    uint32_t more = on_950() ? (partial_sums + (givesRstd ? 1 : 2) * rows) * FLOAT : round_up(rows * FLOAT, BLOCK);
    most += more, least += more;
}
template <class Tiling>
void GetLayerNormNDTilingInfo(const ge::Shape& shape, uint32_t, uint32_t, bool, bool, Tiling& result) {
    using namespace ascendsim_sizes;
    ::LayerNormSeparateTiling tiling;
    tiling.aLength = on_950() ? 0 : axis(shape, 0), tiling.rLength = last_axis(shape);
    hand_over(tiling, result);
}

inline void GetLayerNormGradMaxMinTmpSize(const ge::Shape& shape, uint32_t size, bool reuses, ASCENDSIM_SIZES) {
    using namespace ascendsim_sizes;
    uint32_t width = axis(shape, 2), per_row = width * size * (size == HALF ? 9 : reuses ? 4 : 6);
    most = per_row * std::max(rows_in(shape), width), least = per_row * std::min(rows_in(shape), width);
    if (on_950()) most = least = reuses && size == FLOAT ? 0 : 2 * round_up(width * FLOAT, BLOCK);
}
template <class Tiling>
void GetLayerNormGradNDTilingInfo(const ge::Shape& shape, uint32_t, uint32_t, bool, Tiling& result) {
    using namespace ascendsim_sizes;
    hand_over(with_shape<::LayerNormGradTiling>(shape, axis(shape, 3)), result);
}

inline void GetLayerNormGradBetaMaxMinTmpSize(const ge::Shape& shape, uint32_t size, bool, ASCENDSIM_SIZES) {
    using namespace ascendsim_sizes;
    least = axis(shape, 2) * FLOAT * (size == HALF ? 4 : 2), most = rows_in(shape) * least;
}
template <class Tiling>
void GetLayerNormGradBetaNDTilingInfo(const ge::Shape& shape, uint32_t, uint32_t, bool, Tiling& result) {
    using namespace ascendsim_sizes;
    hand_over(with_shape<::LayerNormGradBetaTiling>(shape, axis(shape, 3)), result);
}

inline void GetWelfordUpdateMaxMinTmpSize(const ge::Shape& shape, uint32_t size, uint32_t, bool reuses, bool,
                                          ASCENDSIM_SIZES) {
    using namespace ascendsim_sizes;
    least = on_950() ? 0
                     : REPEAT * (size == HALF ? 3
                                 : reuses     ? 1
                                              : 2),
    most = divide_up(rows_in(shape), LANES) * least;
}
inline void GetWelfordFinalizeMaxMinTmpSize(const ge::Shape& shape, uint32_t, bool, ASCENDSIM_SIZES) {
    using namespace ascendsim_sizes;
    least = 4 * REPEAT, most = 2 * REPEAT + 2 * std::max(REPEAT, axis(shape, 0) * FLOAT);
    uint32_t partial_sums = round_up(power_of_two_within(last_axis(shape)) / LANES, REPEAT / HALF);
    if (on_950()) most = least = (last_axis(shape) + partial_sums) * FLOAT;
}

}  // namespace AscendC
