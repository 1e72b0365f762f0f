// How a SoftMax is cut into pieces of whole rows. Kernels may work it out as well as hosts.
#pragma once

#include "library/tilings.h"

namespace ascendsim::softmax {

constexpr uint32_t BLOCK = 32, FLOAT = 4, LANES = 64, TILE_ROWS = 8, MOST_IN_BASIC_PIECE = 64 * 256,
                   SPECIAL_WIDTH = 1024;

struct Matrix {
    uint32_t rows, width;

    constexpr bool is_basic() const { return rows % TILE_ROWS == 0 && width % LANES == 0; }

    constexpr uint32_t rows_that_fit(uint32_t bytes, uint32_t floats_per_row) const {
        return bytes / FLOAT / floats_per_row < rows ? bytes / FLOAT / floats_per_row : rows;
    }

    constexpr uint32_t in_whole_tiles(uint32_t piece, uint32_t tile = TILE_ROWS) const {
        return piece < rows && piece > tile ? piece / tile * tile : piece;
    }

    // The rows of a piece that divides the matrix, where its shape lets the library take a quicker way.
    constexpr uint32_t made_basic(uint32_t piece) const {
        if (piece <= TILE_ROWS || !is_basic()) return piece;
        for (piece -= piece % TILE_ROWS; rows % piece != 0;) piece -= TILE_ROWS;
        while (piece * width >= MOST_IN_BASIC_PIECE) piece /= 2;
        return piece;
    }

    template <class Tiling = ::SoftMaxTiling>
    constexpr Tiling cut(uint32_t piece, uint32_t per_block) const {
        Tiling tiling;
        tiling.srcM = tiling.outMaxM = rows;
        tiling.srcK = tiling.splitK = width;
        tiling.outMaxK = tiling.reduceK = per_block;
        tiling.splitM = tiling.reduceM = piece;
        tiling.rangeM = piece ? rows / piece : 0;
        tiling.tailM = piece ? rows % piece : 0;
        tiling.srcSize = rows * width, tiling.splitSize = piece * width, tiling.tailSplitSize = tiling.tailM * width;
        tiling.outMaxSize = rows * per_block, tiling.reduceSize = piece * per_block;
        tiling.tailReduceSize = tiling.tailM * per_block;
        return tiling;
    }

    // The floats that SoftmaxFlashV2 needs for a row on the 910B.
    constexpr uint32_t flash_row(uint32_t data_size, uint32_t per_block, bool as_basic) const {
        uint32_t widened = data_size == FLOAT ? 0 : width + (as_basic ? 0 : per_block);
        return per_block + widened + (as_basic && width == SPECIAL_WIDTH ? 2 * LANES : LANES);
    }

    constexpr ::SoftMaxTiling cut_for_flash(uint32_t data_size, uint32_t statistic_size, uint32_t bytes, bool as_basic,
                                            bool is_packed) const {
        as_basic = as_basic && is_basic();
        uint32_t piece = rows_that_fit(bytes, flash_row(data_size, BLOCK / statistic_size, as_basic));
        piece = in_whole_tiles(as_basic ? made_basic(piece) : piece, is_packed ? BLOCK / data_size : TILE_ROWS);
        return cut(piece, BLOCK / statistic_size);
    }
};

}  // namespace ascendsim::softmax
