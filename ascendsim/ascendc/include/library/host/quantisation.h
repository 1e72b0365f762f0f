// The scratch space of quantisation and its inverses.
#pragma once

#include "library/host/common.h"

namespace AscendC {

#define ASCENDSIM_QUANTISATION(Name, Inverse)                                                            \
    inline void Get##Name##MaxMinTmpSize(const ge::Shape& shape, uint32_t, ASCENDSIM_SIZES) {            \
        using namespace ascendsim_sizes;                                                                 \
        least = 2 * REPEAT, most = std::max(least, round_up(count_of(shape) * HALF, BLOCK));             \
    }                                                                                                    \
    inline void Get##Name##TmpBufferFactorSize(ASCENDSIM_FACTORS) { temporaries = 2, extra = 0; }        \
    inline void Get##Inverse##MaxMinTmpSize(const ge::Shape& shape, uint32_t, ASCENDSIM_SIZES) {         \
        using namespace ascendsim_sizes;                                                                 \
        uint32_t fixed = REPEAT + BLOCK + last_axis(shape) * FLOAT;                                      \
        least = fixed + last_axis(shape) * FLOAT, most = fixed + count_of(shape) * FLOAT;                \
    }                                                                                                    \
    inline void Get##Inverse##TmpBufferFactorSize(const ge::Shape& shape, ASCENDSIM_FACTORS) {           \
        using namespace ascendsim_sizes;                                                                 \
        temporaries = shape.GetDimNum() == 1 ? 2 : 1, extra = LANES + FLOATS_PER_BLOCK + axis(shape, 1); \
    }
ASCENDSIM_QUANTISATION(AscendQuant, AscendDequant)
ASCENDSIM_QUANTISATION(Quantize, Dequantize)
#undef ASCENDSIM_QUANTISATION

inline void GetAscendAntiQuantMaxMinTmpSize(const ge::Shape& src, const ge::Shape& scale, bool isTranspose,
                                            ge::DataType, ge::DataType result, ASCENDSIM_SIZES) {
    using namespace ascendsim_sizes;
    uint32_t scales = count_of(scale);
    most = scales == 1   ? count_of(src) * FLOAT
           : isTranspose ? scales * (2 * BLOCK + REPEAT)
                         : 2 * scales * FLOAT + axis(src, 0) * REPEAT;
    least = scales == 1 ? 4 * REPEAT : most;
    if (result == ge::DT_FLOAT16) most = least = 0;
}
ASCENDSIM_EACH_SIZE(GetAscendAntiQuant)
inline void GetAscendAntiQuantTmpBufferFactorSize(const ge::Shape& src, const ge::Shape& scale, bool isTranspose,
                                                  ge::DataType from, ge::DataType to, ASCENDSIM_FACTORS) {
    bool is_one_scale = scale.GetShapeSize() == 1;
    temporaries = is_one_scale && to != ge::DT_FLOAT16;
    extra = is_one_scale ? 0 : GetAscendAntiQuantMaxTmpSize(src, scale, isTranspose, from, to);
}

inline void GetAntiQuantizeMaxMinTmpSize(const ge::Shape&, const ge::Shape&, bool, ge::DataType, ge::DataType,
                                         ASCENDSIM_SIZES) {
    most = least = 0;
}
inline void GetAntiQuantizeTmpBufferFactorSize(const ge::Shape&, const ge::Shape&, ge::DataType, ge::DataType,
                                               ASCENDSIM_FACTORS) {
    temporaries = extra = 0;
}

}  // namespace AscendC
