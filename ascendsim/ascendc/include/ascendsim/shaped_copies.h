// Copies between global memory and the UB that loop, take slices or change the layout.
#pragma once

#include "ascendsim/copies.h"

namespace AscendC {

template <class T, TPosition = TPosition::MAX>
ASCENDSIM_API void SetPadValue(T value) {
    isa::set_pad_value(ascendsim::scalar(value), ascendsim::dtype_of<T>);
}

enum class DataCopyMVType : uint8_t {
    UB_TO_OUT = ascendsim::facts::UB_TO_OUT,
    OUT_TO_UB = ascendsim::facts::OUT_TO_UB
};

struct LoopModeParams {
    ASCENDSIM_API LoopModeParams() {}
    ASCENDSIM_API LoopModeParams(uint32_t size1, uint32_t size2, uint64_t src1, uint64_t dst1, uint64_t src2,
                                 uint64_t dst2)
        : loop1Size(size1),
          loop2Size(size2),
          loop1SrcStride(src1),
          loop1DstStride(dst1),
          loop2SrcStride(src2),
          loop2DstStride(dst2) {}

    uint32_t loop1Size = 0, loop2Size = 0;
    uint64_t loop1SrcStride = 0, loop1DstStride = 0, loop2SrcStride = 0, loop2DstStride = 0;
};

ASCENDSIM_API void SetLoopModePara(LoopModeParams loops, DataCopyMVType direction) {
    isa::set_loop_mode_para(ascendsim::Params::of(loops.loop1Size, loops.loop2Size, loops.loop1SrcStride,
                                                  loops.loop1DstStride, loops.loop2SrcStride, loops.loop2DstStride),
                            static_cast<int>(direction));
}
ASCENDSIM_API void ResetLoopModePara(DataCopyMVType direction) {
    isa::reset_loop_mode_para(static_cast<int>(direction));
}

struct NdDmaConfig {
    static constexpr uint16_t unsetPad = UINT16_MAX;

    bool isNearestValueMode = false;
    uint16_t loopLpSize = unsetPad, loopRpSize = unsetPad;
    bool ascOptimize = false;
};
using MultiCopyConfig = NdDmaConfig;
inline constexpr NdDmaConfig kDefaultNdDmaConfig, kDefaultMultiCopyConfig;

template <uint8_t dim>
struct MultiCopyLoopInfo {
    static_assert(1 <= dim && dim <= 5, "a copy has 1 to 5 dimensions");

    uint64_t loopSrcStride[dim] = {};
    uint32_t loopDstStride[dim] = {}, loopSize[dim] = {};
    uint8_t loopLpSize[dim] = {}, loopRpSize[dim] = {};
};
template <class T, uint8_t dim>
struct MultiCopyParams {
    MultiCopyLoopInfo<dim> loopInfo;
    T constantValue;
};
template <uint8_t dim>
using NdDmaLoopInfo = MultiCopyLoopInfo<dim>;
template <class T, uint8_t dim>
using NdDmaParams = MultiCopyParams<T, dim>;

template <class T, uint8_t dim, const NdDmaConfig& config = kDefaultNdDmaConfig>
ASCENDSIM_API void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src,
                            const MultiCopyParams<T, dim>& params) {
    auto each = [](const auto& values, uint16_t common = NdDmaConfig::unsetPad) {
        ascendsim::Params fields;
        for (auto value : values) fields.fields[fields.given++] = common == NdDmaConfig::unsetPad ? value : common;
        return fields;
    };
    const MultiCopyLoopInfo<dim>& loops = params.loopInfo;
    isa::data_copy_nd(dst, src, each(loops.loopSize), each(loops.loopSrcStride), each(loops.loopDstStride),
                      each(loops.loopLpSize, config.loopLpSize), each(loops.loopRpSize, config.loopRpSize),
                      ascendsim::scalar(params.constantValue), config.isNearestValueMode);
}

// These copies have no cache here, so there is nothing to drop.
ASCENDSIM_API void NdDmaDci() {}

struct Nd2NzParams {
    template <class On910b, class On950>
    using ByChip = std::conditional_t<__NPU_ARCH__ == 2201, On910b, On950>;
    using Count = ByChip<uint16_t, uint32_t>;
    using Stride = ByChip<uint16_t, uint64_t>;

    ASCENDSIM_API Nd2NzParams() {}
    ASCENDSIM_API Nd2NzParams(uint16_t matrices, uint16_t rows, Count columns, Stride srcMatrix, Stride srcRow,
                              uint16_t dstColumn, uint16_t dstRow, Count dstMatrix)
        : ndNum(matrices),
          nValue(rows),
          dValue(columns),
          srcNdMatrixStride(srcMatrix),
          srcDValue(srcRow),
          dstNzC0Stride(dstColumn),
          dstNzNStride(dstRow),
          dstNzMatrixStride(dstMatrix) {}

    uint16_t ndNum = 0, nValue = 0;
    Count dValue = 0;
    Stride srcNdMatrixStride = 0, srcDValue = 0;
    uint16_t dstNzC0Stride = 0, dstNzNStride = 0;
    Count dstNzMatrixStride = 0;
};

struct Nz2NdParamsFull {
    ASCENDSIM_API Nz2NdParamsFull() {}
    ASCENDSIM_API Nz2NdParamsFull(uint16_t matrices, uint16_t rows, uint16_t columns, uint16_t srcMatrix,
                                  uint16_t srcColumn, uint16_t dstRow, uint16_t dstMatrix)
        : ndNum(matrices),
          nValue(rows),
          dValue(columns),
          srcNdMatrixStride(srcMatrix),
          srcNStride(srcColumn),
          dstDStride(dstRow),
          dstNdMatrixStride(dstMatrix) {}

    uint16_t ndNum = 1, nValue = 0, dValue = 0, srcNdMatrixStride = 1, srcNStride = 0, dstDStride = 0,
             dstNdMatrixStride = 1;
};

template <class T, bool enableSmallC0 = false>
ASCENDSIM_API void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, Nd2NzParams shape) {
    if (GetPhyType(dst.position_) != Hardware::UB) return ascendsim::to_fractals(dst, src, shape, enableSmallC0);
    isa::data_copy_nd_to_nz(dst, src, shape.ndNum, shape.nValue, shape.dValue, shape.srcNdMatrixStride, shape.srcDValue,
                            shape.dstNzC0Stride, shape.dstNzNStride, shape.dstNzMatrixStride);
}
template <class T>
ASCENDSIM_API void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, Nz2NdParamsFull shape) {
    isa::data_copy_nz_to_nd(dst, src, shape.ndNum, shape.nValue, shape.dValue, shape.srcNdMatrixStride,
                            shape.srcNStride, shape.dstDStride, shape.dstNdMatrixStride);
}

// The first axis is the innermost. There `burstLen` counts blocks and `stride` the elements between bursts.
struct SliceInfo {
    ASCENDSIM_API SliceInfo() {}
    ASCENDSIM_API SliceInfo(uint32_t first, uint32_t last, uint32_t gap, uint32_t blocks, uint32_t extent = 0)
        : startIndex(first), endIndex(last), stride(gap), burstLen(blocks), shapeValue(extent) {}

    uint32_t startIndex = 0, endIndex = ONE_BLK_SIZE - 1, stride = 0, burstLen = ONE_BLK_SIZE, shapeValue = 0;
};

}  // namespace AscendC

namespace ascendsim {

inline uint64_t slice_count(AscendC::SliceInfo axis, uint64_t burst) {
    return (uint64_t{axis.endIndex} + 1 + axis.stride - axis.startIndex) / (burst + axis.stride);
}

// The element at which the slice's row of this number starts.
template <class T>
uint64_t slice_row(const Tensor<T>& tensor, const AscendC::SliceInfo* axes, uint32_t rank, uint64_t row) {
    uint64_t start = axes[0].startIndex, pitch = 1;
    for (uint32_t axis = 1; axis < rank; ++axis) {
        uint64_t count = slice_count(axes[axis], 1);
        pitch *= axes[0].shapeValue ? axes[axis - 1].shapeValue : tensor.GetShapeInfo().shape[axis - 1];
        start += pitch * (axes[axis].startIndex + row % count * (1 + axes[axis].stride));
        row /= count;
    }
    return start;
}

// The library makes one copy of several bursts for each row.
template <class Target, class Source>
void copy_slices(const Target& dst, const Source& src, const AscendC::SliceInfo* to, const AscendC::SliceInfo* from,
                 uint32_t rank, uint32_t dst_unit, uint32_t src_unit) {
    constexpr uint64_t size = sizeof(typename Target::PrimType);
    if (rank == 0 || rank > AscendC::K_MAX_SHAPE_DIM) fault("takes slices of 1 to 8 dimensions");
    uint64_t rows = 1, length = uint64_t{from[0].burstLen} * AscendC::ONE_BLK_SIZE;
    for (uint32_t axis = 0; axis < rank; ++axis) {
        if (from[axis].startIndex > from[axis].endIndex || to[axis].startIndex > to[axis].endIndex || !length)
            fault("was given a slice that is empty");
        if (axis) rows *= slice_count(from[axis], 1);
    }
    Params bursts = Params::of(slice_count(from[0], length / size), length, from[0].stride * size / src_unit,
                               to[0].stride * size / dst_unit);
    for (uint64_t row = 0; row < rows; ++row) {
        isa::data_copy_pad(dst[slice_row(dst, to, rank, row)], src[slice_row(src, from, rank, row)], bursts);
    }
}

}  // namespace ascendsim

namespace AscendC {

template <class T>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const SliceInfo* to, const SliceInfo* from,
              uint32_t rank = 1) {
    ascendsim::copy_slices(dst, src, to, from, rank, ONE_BLK_SIZE, 1);
}
template <class T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const SliceInfo* to, const SliceInfo* from,
              uint32_t rank = 1) {
    ascendsim::copy_slices(dst, src, to, from, rank, 1, ONE_BLK_SIZE);
}

}  // namespace AscendC
