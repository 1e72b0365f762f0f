// The scratch space and the tilings of Transpose and TransData.
#pragma once

#include "library/host/common.h"

namespace AscendC::ascendsim_sizes {

constexpr uint32_t SIDE = 16, FRACTAL = SIDE * SIDE;

// The shape of the types between heads and fractals is (batches, heads, rows, width of a head).
inline ::ConfusionTransposeTiling transposing(Dims shape, uint32_t size, AscendC::TransposeType type) {
    using enum AscendC::TransposeType;
    uint32_t per_block = BLOCK / size, first = axis(shape, 0), second = axis(shape, 1);
    if (type == TRANSPOSE_ND2ND_ONLY) return {per_block, first, second};
    if (type == TRANSPOSE_ND2ND_021 && shape.GetDimNum() == 2) return {1, first, second};
    if (type >= TRANSPOSE_ND2ND_021) return {first, second, axis(shape, 2)};
    if (type == TRANSPOSE_TYPE_NONE || type > TRANSPOSE_ND2ND_ONLY) return {};

    uint32_t rows = divide_up(axis(shape, 2), SIDE), width = axis(shape, 3), joined = second * width;
    if (type <= TRANSPOSE_NZ2NZ_0213) {
        return {per_block, first, second, round_up(width, SIDE), rows * SIDE, divide_up(width, SIDE)};
    }
    if (type == TRANSPOSE_NZ2NZ_012_WITH_N) {
        return {per_block, first, second, width, SIDE / per_block, joined, divide_up(joined, SIDE), rows};
    }
    return {per_block, first, second, width, joined, divide_up(joined, SIDE), rows};
}

}  // namespace AscendC::ascendsim_sizes

namespace AscendC {

#define ASCENDSIM_TRANSPOSE(Name)                                                                                 \
    inline void Get##Name##MaxMinTmpSize(const ge::Shape& shape, uint32_t size, uint32_t type, ASCENDSIM_SIZES) { \
        using namespace ascendsim_sizes;                                                                          \
        if (static_cast<TransposeType>(type) <= TransposeType::TRANSPOSE_NZ2NZ_0213) {                            \
            least = FRACTAL * size, most = divide_up(axis(shape, 2), SIDE) * least;                               \
        } else {                                                                                                  \
            most = least =                                                                                        \
                static_cast<TransposeType>(type) < TransposeType::TRANSPOSE_ND2ND_ONLY ? 2 * FRACTAL * size : 0;  \
        }                                                                                                         \
    }                                                                                                             \
    template <class Tiling>                                                                                       \
    void Get##Name##TilingInfo(const ge::Shape& shape, uint32_t, uint32_t size, uint32_t type, Tiling& result) {  \
        using namespace ascendsim_sizes;                                                                          \
        hand_over(transposing(shape, size, static_cast<TransposeType>(type)), result);                            \
    }
ASCENDSIM_TRANSPOSE(Transpose)
ASCENDSIM_TRANSPOSE(ConfusionTranspose)
#undef ASCENDSIM_TRANSPOSE

template <class Tiling>
void GetConfusionTransposeOnlyTilingInfo(const ge::Shape& shape, uint32_t, uint32_t size, Tiling& result) {
    using namespace ascendsim_sizes;
    hand_over(transposing(shape, size, TransposeType::TRANSPOSE_ND2ND_ONLY), result);
}

inline bool GetTransDataMaxMinTmpSize(ascendsim_sizes::Platform, const ge::Shape& src, const ge::Shape& dst,
                                      ge::DataType, const TransDataConfig& config, ASCENDSIM_SIZES) {
    using namespace ascendsim_sizes;
    bool unblocks = config.dstFormat == DataFormat::NCDHW;
    DataFormat blocked = unblocks ? config.srcFormat : config.dstFormat;
    if (!unblocks && config.srcFormat != DataFormat::NCDHW) return false;
    Dims plain = unblocks ? dst : src;
    uint32_t batch = axis(plain, 0), channels = axis(plain, 1), plane = axis(plain, 3) * axis(plain, 4);
    uint32_t channel = axis(plain, 2) * round_up(plane, SIDE) * HALF, image = round_up(channels, SIDE) * channel;
    uint32_t images = round_up(batch, SIDE) * image;
    if (blocked == DataFormat::NDC1HWC0) {
        least = image + (unblocks ? FRACTAL * HALF : channel);
    } else if (blocked != DataFormat::FRACTAL_Z_3D) {
        return false;
    } else if (unblocks) {
        least = batch % SIDE || channels % SIDE ? 2 * images : images;
    } else {
        least = images + std::max(channels * channel, axis(plain, 2) * plane * round_up(batch, SIDE) * HALF);
    }
    most = least;
    return true;
}

}  // namespace AscendC
