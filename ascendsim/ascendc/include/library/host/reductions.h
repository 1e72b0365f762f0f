// The scratch space of reductions and running sums.
#pragma once

#include "library/host/common.h"

namespace AscendC::ascendsim_sizes {

// What is left of an axis once its end has been folded onto its start. The vendor halves it only for several rows.
inline uint32_t folded(uint32_t length, uint32_t rows) {
    uint32_t kept = power_of_two_within(length);
    return kept == length && rows > 1 ? kept / 2 : kept;
}

inline uint32_t down_columns(Dims shape, uint32_t size) {
    return folded(axis(shape, 0), axis(shape, 0)) * round_up(axis(shape, 1) * size, BLOCK);
}

inline uint32_t for_sums(Dims shape, ge::DataType, bool along_rows, bool reuses) {
    uint32_t rows = axis(shape, 0), columns = axis(shape, 1);
    if (reuses || (along_rows && columns <= LANES)) return 0;
    return along_rows ? rows * folded(columns, rows) * FLOAT : down_columns(shape, FLOAT);
}

// The vendor knows the sizes of three dtypes here, and takes any other for a byte.
inline uint32_t for_extremes(Dims shape, ge::DataType dtype, bool along_rows, bool reuses) {
    uint32_t size = dtype == ge::DT_FLOAT || dtype == ge::DT_INT32 ? FLOAT : dtype == ge::DT_FLOAT16 ? HALF : 1;
    uint32_t row = axis(shape, 1) * size;
    if (reuses || (along_rows && row <= BLOCK)) return 0;
    return along_rows ? axis(shape, 0) * (row < REPEAT ? BLOCK : REPEAT) : down_columns(shape, size);
}

inline uint32_t for_truths(Dims shape, ge::DataType dtype, bool along_rows, bool reuses) {
    if (dtype != ge::DT_UINT8 || !along_rows) return for_extremes(shape, dtype, along_rows, reuses);
    return round_up(axis(shape, 1), BLOCK) * HALF + axis(shape, 0) * BLOCK;
}

inline uint32_t for_products(Dims shape, ge::DataType dtype, bool along_rows, bool reuses) {
    if (!along_rows) return for_extremes(shape, dtype, false, reuses);
    uint32_t rows = axis(shape, 0);
    return REPEAT + (reuses ? 0 : std::max(BLOCK, folded(axis(shape, 1), rows) * FLOAT) + rows * BLOCK);
}

}  // namespace AscendC::ascendsim_sizes

namespace AscendC {

#define ASCENDSIM_REDUCTION(Name, size)                                                                           \
    inline void GetReduce##Name##MaxMinTmpSize(const ge::Shape& shape, ge::DataType dtype, ReducePattern pattern, \
                                               bool, bool reuses, ASCENDSIM_SIZES) {                              \
        most = least = ascendsim_sizes::size(shape, dtype, pattern == ReducePattern::AR, reuses);                 \
    }
ASCENDSIM_REDUCTION(Sum, for_sums)
ASCENDSIM_REDUCTION(Mean, for_sums)
ASCENDSIM_REDUCTION(Prod, for_products)
ASCENDSIM_REDUCTION(Max, for_extremes)
ASCENDSIM_REDUCTION(Min, for_extremes)
ASCENDSIM_REDUCTION(Any, for_truths)
ASCENDSIM_REDUCTION(All, for_truths)
#undef ASCENDSIM_REDUCTION

inline void GetSumMaxMinTmpSize(uint32_t columns, uint32_t size, bool, ASCENDSIM_SIZES) {
    using namespace ascendsim_sizes;
    most = least = round_up(divide_up(columns * size, REPEAT) * size, BLOCK);
}

// The vendor counts a byte, not an element, for each partial sum.
inline void GetMeanMaxMinTmpSize(uint32_t columns, uint32_t size, uint32_t totalSize, bool, ASCENDSIM_SIZES) {
    using namespace ascendsim_sizes;
    bool widens = size == HALF && totalSize == FLOAT;
    most = least = round_up(divide_up(columns * (widens ? FLOAT : size), REPEAT), BLOCK) +
                   (widens ? round_up(columns, BLOCK / HALF) * FLOAT : 0);
}
inline void GetMeanTmpBufferFactorSize(uint32_t, ASCENDSIM_FACTORS) { temporaries = 1, extra = 0; }

inline void GetReduceXorSumMaxMinTmpSize(const ge::Shape& shape, uint32_t size, bool reuses, ASCENDSIM_SIZES) {
    using namespace ascendsim_sizes;
    most = least = (reuses ? 2 : 3) * std::max(count_of(shape) * size, REPEAT);
}

inline void GetCumSumMaxMinTmpSize(const ge::Shape& shape, uint32_t size, bool isLastAxis, bool, ASCENDSIM_SIZES) {
    using namespace ascendsim_sizes;
    constexpr uint32_t TRANSPOSED_ROWS = 16;
    uint32_t rows = axis(shape, 0), columns = axis(shape, 1), per_row = columns * size * (size == HALF ? 3 : 2);
    least = isLastAxis ? TRANSPOSED_ROWS * per_row : size == HALF ? rows * columns * FLOAT : 0;
    most = isLastAxis ? round_up(rows, TRANSPOSED_ROWS) * per_row : least;
}

}  // namespace AscendC
