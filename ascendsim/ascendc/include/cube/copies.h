// The forms of DataCopy and Fill that only the cube's memories have.
#pragma once

#include "ascendsim/shaped_copies.h"
#include "cube/elements.h"

namespace AscendC {

struct Dn2NzParams {
    uint16_t dnNum = 0, nValue = 0;
    uint32_t dValue = 0;
    uint64_t srcDnMatrixStride = 0, srcDValue = 0;
    uint16_t dstNzC0Stride = 0, dstNzNStride = 0;
    uint32_t dstNzMatrixStride = 0;
};

template <class T>
struct InitConstValueParams {
    ASCENDSIM_API InitConstValueParams() {}
    ASCENDSIM_API InitConstValueParams(uint16_t repeats, uint16_t blocks, uint16_t gap, T value)
        : repeatTimes(repeats), blockNum(blocks), dstGap(gap), initValue(value) {}
    ASCENDSIM_API InitConstValueParams(uint16_t repeats, T value) : repeatTimes(repeats), initValue(value) {}

    uint16_t repeatTimes = 0, blockNum = 0, dstGap = 0;
    T initValue = {};
};

template <class T>
ASCENDSIM_API void DataCopy(const LocalTensor<T>& dst, const LocalTensor<T>& src, Nd2NzParams shape) {
    ascendsim::to_fractals(dst, src, shape);
}

template <class T, bool enableSmallC0 = false>
ASCENDSIM_API void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Dn2NzParams& shape) {
    if (enableSmallC0) ascendsim::refuse("a copy in the small C0 mode");
    isa::copy_to_fractals(dst, src, shape.nValue, shape.dValue, shape.srcDValue, shape.dstNzC0Stride,
                          shape.dstNzNStride, shape.dnNum, shape.srcDnMatrixStride, shape.dstNzMatrixStride, true);
}

// A bias of 16-bit floats, which is widened on its way to the bias table.
template <class T, class U>
requires(std::is_same_v<PrimT<T>, float> && sizeof(PrimT<U>) == 2) ASCENDSIM_API
    void DataCopy(const LocalTensor<T>& dst, const LocalTensor<U>& src, DataCopyParams blocks) {
    ascendsim::copy_locally(dst, src, blocks);
}

template <class T, uint8_t subBlockId = 0>
ASCENDSIM_API void DataCopyL1ToUB(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count) {
    isa::copy_to_ub(dst, src, ascendsim::bytes_of<PrimT<T>>(count) & -ONE_BLK_SIZE, 1, 0, 0, subBlockId);
}
template <class T, uint8_t subBlockId = 0>
ASCENDSIM_API void DataCopyL1ToUB(const LocalTensor<T>& dst, const LocalTensor<T>& src, DataCopyParams blocks) {
    isa::copy_to_ub(dst, src, blocks.blockLen * ONE_BLK_SIZE, blocks.blockCount, blocks.srcGap * ONE_BLK_SIZE,
                    blocks.dstGap * ONE_BLK_SIZE, subBlockId);
}

template <class T, class U = PrimT<T>>
ASCENDSIM_API void Fill(const LocalTensor<T>& dst, const InitConstValueParams<U>& fill) {
    isa::fill_matrix(dst, ascendsim::scalar(fill.initValue), fill.blockNum, fill.repeatTimes, fill.dstGap);
}
template <class T, class U = PrimT<T>>
ASCENDSIM_API void InitConstValue(const LocalTensor<T>& dst, const InitConstValueParams<U>& fill) {
    Fill(dst, fill);
}

}  // namespace AscendC
