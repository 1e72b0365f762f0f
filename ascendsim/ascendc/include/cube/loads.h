// LoadData of whole fractals.
#pragma once

#include "cube/elements.h"
#include "cube/mmad.h"

namespace AscendC {

struct LoadData2DParams {
    ASCENDSIM_API LoadData2DParams() {}
    ASCENDSIM_API LoadData2DParams(uint16_t start, uint8_t repeats, uint16_t stride, uint8_t id, uint16_t gap,
                                   bool transposes, uint8_t descends)
        : startIndex(start),
          dstGap(gap),
          srcStride(stride),
          ifTranspose(transposes),
          repeatTimes(repeats),
          sid(id),
          addrMode(descends) {}

    uint16_t startIndex = 0, dstGap = 0, srcStride = 0;
    bool ifTranspose = false;
    uint8_t repeatTimes = 0, sid = 0, addrMode = 0;
};
using LoadData2dParams = LoadData2DParams;

struct LoadData2DParamsV2 {
    ASCENDSIM_API LoadData2DParamsV2() {}
    ASCENDSIM_API LoadData2DParamsV2(uint32_t row, uint32_t column, uint16_t rows, uint16_t columns, int32_t from,
                                     uint16_t to, bool transposes, uint8_t id)
        : mStartPosition(row),
          kStartPosition(column),
          mStep(rows),
          kStep(columns),
          srcStride(from),
          dstStride(to),
          ifTranspose(transposes),
          sid(id) {}

    uint32_t mStartPosition = 0, kStartPosition = 0;
    uint16_t mStep = 0, kStep = 0;
    int32_t srcStride = 0;
    uint16_t dstStride = 0;
    bool ifTranspose = false;
    uint8_t sid = 0;
};

struct LoadData2DMxParams {
    ASCENDSIM_API LoadData2DMxParams() {}
    ASCENDSIM_API LoadData2DMxParams(uint16_t row, uint16_t column, uint8_t rows, uint8_t columns, uint16_t from,
                                     uint16_t to)
        : xStartPosition(row), yStartPosition(column), xStep(rows), yStep(columns), srcStride(from), dstStride(to) {}

    uint16_t xStartPosition = 0, yStartPosition = 0;
    uint8_t xStep = 0, yStep = 0;
    uint16_t srcStride = 0, dstStride = 0;
};

struct LoadData2dTransposeParams {
    ASCENDSIM_API LoadData2dTransposeParams() {}
    ASCENDSIM_API LoadData2dTransposeParams(uint16_t start, uint8_t repeats, uint16_t stride, uint16_t gap,
                                            uint16_t within, uint8_t descends = 0)
        : startIndex(start),
          srcStride(stride),
          dstGap(gap),
          dstFracGap(within),
          repeatTimes(repeats),
          addrMode(descends) {}

    uint16_t startIndex = 0, srcStride = 0, dstGap = 0, dstFracGap = 0;
    uint8_t repeatTimes = 0, addrMode = 0;
};

// Its start and stride count fractals, where the first version's count squares.
struct LoadData2dTransposeParamsV2 : LoadData2dTransposeParams {
    ASCENDSIM_API LoadData2dTransposeParamsV2() {}
    ASCENDSIM_API LoadData2dTransposeParamsV2(uint16_t start, uint8_t repeats, uint16_t stride, uint16_t gap,
                                              uint16_t within, uint16_t sourceWithin, uint8_t descends = 0)
        : LoadData2dTransposeParams(start, repeats, stride, gap, within, descends), srcFracGap(sourceWithin) {}

    uint16_t srcFracGap = 0;
};

template <class T>
ASCENDSIM_API void LoadData(const LocalTensor<T>& dst, const ascendsim::Tensor<T>& src, LoadData2DParams load) {
    ascendsim::mark_cube_code();
    int64_t stride = load.addrMode ? -load.srcStride : load.srcStride;
    // A 950 has this form only as a rectangle of one row, whose start counts strides.
    bool is_rectangle = __NPU_ARCH__ != 2201 && GetPhyType(dst.position_) != Hardware::L1;
    if (is_rectangle && load.startIndex && stride != 1) {
        return isa::load_matrix(dst, src, 1, load.repeatTimes, stride, load.dstGap + 1, load.ifTranspose, 0,
                                load.startIndex);
    }
    isa::load_fractals(dst, src, load.repeatTimes, stride, load.dstGap, load.ifTranspose, load.startIndex);
}

template <class T>
ASCENDSIM_API void LoadData(const LocalTensor<T>& dst, const ascendsim::Tensor<T>& src, LoadData2DParamsV2 load) {
    ascendsim::mark_cube_code();
    isa::load_matrix(dst, src, load.mStep, load.kStep, load.srcStride, load.dstStride, load.ifTranspose,
                     load.mStartPosition, load.kStartPosition, ascendsim::form_of<T>);
}

template <class T, class U = T>
ASCENDSIM_API void LoadData(const LocalTensor<U>& dst, const LocalTensor<T>& src, const LocalTensor<fp8_e8m0_t>& scales,
                            LoadData2DParamsV2 load, LoadData2DMxParams part) {
    LoadData(dst.template ReinterpretCast<T>(), src, load);
    isa::load_mx_scales(ascendsim::beside(dst), scales, part.xStep, part.yStep, part.srcStride, part.dstStride,
                        part.xStartPosition, part.yStartPosition);
}

template <class T = int8_t, class U = uint8_t>
ASCENDSIM_API void LoadDataWithSparse(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                                      const LocalTensor<U>& indices, LoadData2DParams load) {
    isa::load_sparse(dst, ascendsim::beside(dst), src, indices, load.repeatTimes, load.startIndex);
}

template <class T>
ASCENDSIM_API void LoadDataWithTranspose(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                                         LoadData2dTransposeParams load) {
    constexpr int64_t BITS = ascendsim::bits_of<T>, SQUARE = BITS < BLOCK_CUBE ? BLOCK_CUBE / BITS : BITS / BLOCK_CUBE;
    isa::load_transposed(dst, src, load.repeatTimes, (load.addrMode ? -SQUARE : SQUARE) * load.srcStride, load.dstGap,
                         load.dstFracGap, 0, SQUARE * load.startIndex, ascendsim::form_of<T>);
}

template <class T, class Load>
requires std::is_same_v<Load, LoadData2dTransposeParamsV2> ASCENDSIM_API void LoadDataWithTranspose(
    const LocalTensor<T>& dst, const LocalTensor<T>& src, Load load) {
    if (sizeof(PrimT<T>) == 4) ascendsim::refuse("LoadData2dTransposeParamsV2 on 32-bit elements");
    isa::load_transposed(dst, src, load.repeatTimes, load.addrMode ? -load.srcStride : load.srcStride, load.dstGap,
                         load.dstFracGap, load.srcFracGap, load.startIndex, ascendsim::form_of<T>);
}

}  // namespace AscendC
