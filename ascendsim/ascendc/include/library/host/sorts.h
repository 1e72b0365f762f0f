// The scratch space of sorts, and the tiling of TopK.
#pragma once

#include "library/host/common.h"

namespace AscendC::ascendsim_sizes {

constexpr uint32_t PROPOSAL = 8, INDEX = 4, SORTED_AT_ONCE = 32, BUCKETS = 256, SMALL_MODE_MASK = 64;

inline uint32_t for_radix_sort(uint32_t count, uint32_t key, uint32_t index, bool reuses, AscendC::SortConfig config) {
    bool makes_positions = config.hasDstIndex && !config.hasSrcIndex;
    uint32_t copied = reuses ? 0 : key + (config.hasSrcIndex ? index : 0);
    uint32_t per_key = key == 1 ? (makes_positions ? 5 : 7) : 7 + copied + (makes_positions ? INDEX : 0);
    return BUCKETS * HALF + per_key * round_up(count, SORTED_AT_ONCE);
}

}  // namespace AscendC::ascendsim_sizes

namespace AscendC {

inline void GetSortMaxMinTmpSize(const ge::Shape& shape, ge::DataType key, ge::DataType index, bool reuses,
                                 const SortConfig& config, ASCENDSIM_SIZES) {
    using namespace ascendsim_sizes;
    most = least = config.type == SortType::MERGE_SORT
                       ? PROPOSAL * count_of(shape)
                       : for_radix_sort(count_of(shape), size_of(key), size_of(index), reuses, config);
}

inline uint32_t GetConcatTmpSize(ascendsim_sizes::Platform, uint32_t, uint32_t) { return 0; }
inline uint32_t GetSortTmpSize(ascendsim_sizes::Platform, uint32_t count, uint32_t) {
    return count * ascendsim_sizes::PROPOSAL;
}

inline bool GetTopKMaxMinTmpSize(ascendsim_sizes::Platform, int32_t inner, int32_t rows, bool, bool hasIndices,
                                 TopKMode mode, bool isLargest, uint32_t, ASCENDSIM_SIZES) {
    using namespace ascendsim_sizes;
    uint32_t positions = hasIndices ? 0 : INDEX, negated = on_950() || isLargest ? 0 : FLOAT;
    most = least = mode == TopKMode::TOPK_NORMAL
                       ? inner * (2 * PROPOSAL + positions)
                       : inner * rows * (PROPOSAL + positions + negated) + (on_950() ? 0 : SMALL_MODE_MASK);
    return true;
}

// For the 950's selection by radix.
inline bool GetTopKMaxMinTmpSize(int32_t inner, int32_t rows, int32_t k, bool reuses, bool hasIndices, TopKMode mode,
                                 bool isLargest, ge::DataType dtype, const TopKConfig& config, ASCENDSIM_SIZES) {
    using namespace ascendsim_sizes;
    uint32_t size = size_of(dtype), length = inner;
    bool is_unsigned =
        dtype == ge::DT_UINT8 || dtype == ge::DT_UINT16 || dtype == ge::DT_UINT32 || dtype == ge::DT_UINT64;
    least = size * (size == sizeof(uint64_t) ? std::max(length, BUCKETS) : length) +
            std::max(INDEX * length, BUCKETS * HALF);
    if (!reuses && !(is_unsigned && isLargest)) least += size * length;
    if (!hasIndices) least += INDEX * length * (mode == TopKMode::TOPK_NSMALL ? rows : 1);
    if (config.sorted) least += for_radix_sort(k, size, INDEX, false, {SortType::RADIX_SORT, true, true, true});
    most = least;
    return true;
}

template <class Tiling>
bool TopKTilingFunc(ascendsim_sizes::Platform platform, int32_t inner, int32_t rows, int32_t k, uint32_t size,
                    bool hasIndices, TopKMode mode, bool isLargest, Tiling& result) {
    using namespace ascendsim_sizes;
    if (size == 0) return false;
    uint32_t bytes = 0;
    GetTopKMaxMinTmpSize(platform, inner, rows, false, hasIndices, mode, isLargest, size, bytes, bytes);
    bool is_small = mode == TopKMode::TOPK_NSMALL, negates = is_small && !isLargest && !on_950();
    ::TopkTiling tiling;
    tiling.allDataSize = inner * rows;
    tiling.tmpLocalSize = (bytes - (negates ? tiling.allDataSize * (FLOAT - size) : 0)) / size;
    tiling.innerDataSize = (is_small ? tiling.allDataSize : inner) * (PROPOSAL / size);
    tiling.maskOffset = rows * (is_small ? k : round_up(k, BLOCK / size));
    if (!is_small || !on_950()) tiling.kAlignFourBytes = round_up(k, BLOCK / FLOAT);
    if (!is_small) tiling.kAlignTwoBytes = round_up(k, BLOCK / HALF), tiling.sortRepeat = inner / SORTED_AT_ONCE;
    hand_over(tiling, result);
    return true;
}

}  // namespace AscendC
