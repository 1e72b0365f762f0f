// The scratch space and the tilings of SoftMax and its relatives. The 910B can work a row at a time.
#pragma once

#include "library/host/common.h"
#include "library/softmax_tiling.h"

namespace AscendC::ascendsim_sizes {

// Its sizes are in floats.
struct Rows : ascendsim::softmax::Matrix {
    uint32_t size, per_block;

    Rows(Dims shape, uint32_t element_size)
        : Matrix{last_axis(shape) ? count_of(shape) / last_axis(shape) : 0, last_axis(shape)},
          size(element_size),
          per_block(BLOCK / element_size) {}

    uint32_t plain_row() const { return per_block + width + LANES; }
    uint32_t updated_row() const { return 4 * per_block + 2 * width; }
    uint32_t shifted_row() const { return 5 * per_block + 2 * width + LANES; }
    uint32_t gradient_row(bool is_front) const {
        return size == HALF ? plain_row() + per_block + 2 * width : plain_row() + (is_front ? 0 : per_block);
    }

    uint32_t whole_on_950(uint32_t statistics = FLOATS_PER_BLOCK) const {
        return rows * (statistics + width) + 4 * LANES + round_up(rows, FLOATS_PER_BLOCK);
    }
    uint32_t most() const { return std::max(on_950() ? whole_on_950() : 0, rows * plain_row()); }
    uint32_t least() const { return on_950() ? std::max(whole_on_950(), rows * (per_block + width)) : plain_row(); }

    uint32_t updated_on_950(uint32_t data_size) const {
        if (data_size != HALF) return round_up(rows, LANES) + 2 * rows * per_block;
        return round_up(2 * rows, 2 * LANES) + rows * (width + (size == HALF ? 2 : 3) * per_block);
    }

    template <class Tiling = ::SoftMaxTiling>
    Tiling tiling(uint32_t bytes, uint32_t row) const {
        return cut<Tiling>(made_basic(in_whole_tiles(rows_that_fit(bytes, row))), per_block);
    }
};

}  // namespace AscendC::ascendsim_sizes

namespace AscendC {

#define ASCENDSIM_SOFTMAX_SIZE(Name, parameters, ...)                                       \
    inline uint32_t Get##Name##TmpSize(const ge::Shape& shape, ASCENDSIM_OPEN parameters) { \
        using namespace ascendsim_sizes;                                                    \
        Rows matrix(shape, size);                                                           \
        return FLOAT * (__VA_ARGS__);                                                       \
    }
#define ASCENDSIM_OPEN(...) __VA_ARGS__
ASCENDSIM_SOFTMAX_SIZE(SoftMaxMax, (uint32_t size, bool), matrix.most())
ASCENDSIM_SOFTMAX_SIZE(SoftMaxMin, (uint32_t size, bool), matrix.least())
ASCENDSIM_SOFTMAX_SIZE(LogSoftMaxMax, (uint32_t size, bool), matrix.most())
ASCENDSIM_SOFTMAX_SIZE(LogSoftMaxMin, (uint32_t size, bool), matrix.least())
ASCENDSIM_SOFTMAX_SIZE(SoftMaxFlashMax, (uint32_t size, bool isUpdate, bool),
                       isUpdate ? matrix.rows*(on_950() ? matrix.plain_row() : matrix.updated_row()) : matrix.most())
ASCENDSIM_SOFTMAX_SIZE(SoftMaxFlashMin, (uint32_t size, bool isUpdate, bool),
                       !isUpdate  ? matrix.least()
                       : on_950() ? matrix.rows * (matrix.per_block + matrix.width)
                                  : matrix.updated_row())
ASCENDSIM_SOFTMAX_SIZE(SoftMaxGradMax, (uint32_t size, bool isFront, bool), matrix.rows* matrix.gradient_row(isFront))
ASCENDSIM_SOFTMAX_SIZE(SoftMaxGradMin, (uint32_t size, bool isFront, bool),
                       on_950() ? round_up(matrix.rows, LANES) * (isFront ? 1 : 2) : matrix.gradient_row(isFront))
#undef ASCENDSIM_OPEN
#undef ASCENDSIM_SOFTMAX_SIZE

inline uint32_t GetSoftMaxFlashV2MaxTmpSize(const ge::Shape& shape, uint32_t dataSize, uint32_t statisticSize,
                                            bool isUpdate, bool isBasicBlock = false, bool = false) {
    using namespace ascendsim_sizes;
    Rows matrix(shape, statisticSize);
    bool as_basic = isBasicBlock && matrix.is_basic();
    uint32_t rows = matrix.rows, row = matrix.flash_row(dataSize, matrix.per_block, as_basic);
    if (on_950()) {
        if (as_basic && matrix.width == ascendsim::softmax::SPECIAL_WIDTH) row -= LANES;
        return FLOAT * (!isUpdate ? matrix.most() : rows <= 2 ? matrix.updated_on_950(dataSize) : rows * row);
    }
    while (as_basic && rows * matrix.width >= ascendsim::softmax::MOST_IN_BASIC_PIECE) rows /= 2;
    return FLOAT * rows * row;
}

inline uint32_t GetSoftMaxFlashV2MinTmpSize(const ge::Shape& shape, uint32_t dataSize, uint32_t statisticSize,
                                            bool isUpdate, bool isBasicBlock = false, bool isPacked = false) {
    using namespace ascendsim_sizes;
    Rows matrix(shape, statisticSize);
    if (on_950() && isUpdate) return FLOAT * matrix.updated_on_950(dataSize);
    if (on_950()) {
        return FLOAT * std::max(matrix.whole_on_950(isBasicBlock ? 4 : FLOATS_PER_BLOCK),
                                matrix.rows * (matrix.per_block + matrix.width));
    }
    bool as_basic = isBasicBlock && matrix.width % LANES == 0;
    uint32_t rows = isPacked ? std::min(BLOCK / dataSize, matrix.rows) : as_basic ? ascendsim::softmax::TILE_ROWS : 1;
    return FLOAT * rows * matrix.flash_row(dataSize, matrix.per_block, as_basic);
}

template <class Tiling>
void SoftMaxTilingFunc(const ge::Shape& shape, uint32_t size, uint32_t bytes, Tiling& result) {
    ascendsim_sizes::Rows matrix(shape, size);
    ascendsim_sizes::hand_over(matrix.tiling(bytes, matrix.plain_row()), result);
}
template <class Tiling>
void LogSoftMaxTilingFunc(const ge::Shape& shape, uint32_t size, uint32_t bytes, Tiling& result) {
    ascendsim_sizes::Rows matrix(shape, size);
    ascendsim_sizes::hand_over(matrix.tiling<::LogSoftMaxTiling>(bytes, matrix.plain_row()), result);
}
template <class Tiling>
void SoftMaxFlashTilingFunc(const ge::Shape& shape, uint32_t size, uint32_t bytes, Tiling& result,
                            bool isUpdate = false) {
    ascendsim_sizes::Rows matrix(shape, size);
    ascendsim_sizes::hand_over(matrix.tiling(bytes, isUpdate ? matrix.updated_row() : matrix.plain_row()), result);
}
template <class Tiling>
void SoftMaxGradTilingFunc(const ge::Shape& shape, uint32_t size, uint32_t bytes, Tiling& result,
                           bool isFront = false) {
    ascendsim_sizes::Rows matrix(shape, size);
    ascendsim_sizes::hand_over(matrix.tiling(bytes, matrix.gradient_row(isFront)), result);
}
template <class Tiling>
void SoftMaxFlashV2TilingFunc(const ge::Shape& shape, uint32_t dataSize, uint32_t statisticSize, uint32_t bytes,
                              Tiling& result, bool, bool isBasicBlock = false, bool isPacked = false) {
    ascendsim_sizes::Rows matrix(shape, statisticSize);
    ascendsim_sizes::hand_over(matrix.cut_for_flash(dataSize, statisticSize, bytes, isBasicBlock, isPacked), result);
}

inline void GetSoftMaxFlashV3MaxMinTmpSize(const ge::Shape& shape, uint32_t, uint32_t statisticSize, ASCENDSIM_SIZES,
                                           bool isUpdate, bool = false) {
    using namespace ascendsim_sizes;
    Rows matrix(shape, statisticSize);
    least = FLOAT * matrix.shifted_row(), most = matrix.rows * least;
    if (on_950()) most = least = FLOAT * matrix.rows * (matrix.plain_row() - (isUpdate ? 0 : matrix.per_block));
}
template <class Tiling>
void SoftMaxFlashV3TilingFunc(const ge::Shape& shape, uint32_t, uint32_t statisticSize, uint32_t bytes, Tiling& result,
                              bool, bool = false) {
    ascendsim_sizes::Rows matrix(shape, statisticSize);
    uint32_t piece = matrix.in_whole_tiles(matrix.rows_that_fit(bytes, matrix.shifted_row()));
    ascendsim_sizes::hand_over(matrix.cut(piece, matrix.per_block), result);
}

inline bool IsBasicBlockInSoftMax(const ::SoftMaxTiling& tiling, uint32_t size = 2) {
    using namespace ascendsim_sizes;
    constexpr uint32_t WIDEST = 2048;
    return size && tiling.tailM == 0 && tiling.srcK >= REPEAT / size && tiling.srcK < WIDEST &&
           tiling.srcK % LANES == 0;
}
inline bool IsBasicBlockInSoftMax(const optiling::SoftMaxTiling& given, uint32_t size = 2) {
    ::SoftMaxTiling tiling;
    tiling.srcK = given.get_srcK(), tiling.tailM = given.get_tailM();
    return IsBasicBlockInSoftMax(tiling, size);
}

}  // namespace AscendC
