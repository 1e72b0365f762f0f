// The forms of DataCopy and Fill that only the cube's memories have.
#pragma once

#include "ascendsim/shaped_copies.h"
#include "cube/elements.h"

enum pad_t { PAD_NONE, PAD_MODE1, PAD_MODE2, PAD_MODE3, PAD_MODE4, PAD_MODE5, PAD_MODE6, PAD_MODE7, PAD_MODE8 };

namespace AscendC {

enum class BlockMode : uint8_t {
    BLOCK_MODE_NORMAL,
    BLOCK_MODE_MATRIX,
    BLOCK_MODE_VECTOR,
    BLOCK_MODE_SMALL_CHANNEL,
    BLOCK_MODE_DEPTHWISE
};
enum class DeqScale : uint8_t { DEQ_NONE, DEQ, VDEQ, DEQ8, VDEQ8, DEQ16, VDEQ16 };

// For the way from L0C to the UB of older chips. These two chips have no such way, and ignore it on the others.
struct DataCopyEnhancedParams {
    ASCENDSIM_API DataCopyEnhancedParams() {}
    ASCENDSIM_API DataCopyEnhancedParams(BlockMode, DeqScale, uint64_t, uint8_t, bool, pad_t, uint64_t) {}

    BlockMode blockMode = BlockMode::BLOCK_MODE_NORMAL;
    DeqScale deqScale = DeqScale::DEQ_NONE;
    uint64_t deqValue = 0, padValue = 0, deqTensorAddr = 0;
    uint8_t sidStoreMode = 0;
    bool isRelu = false;
    pad_t padMode = PAD_NONE;
};

struct Dn2NzParams {
    ASCENDSIM_API Dn2NzParams() {}
    ASCENDSIM_API Dn2NzParams(uint16_t matrices, uint16_t rows, uint32_t columns, uint64_t fromMatrix, uint64_t from,
                              uint16_t toStrip, uint16_t toRow, uint32_t toMatrix)
        : dnNum(matrices),
          nValue(rows),
          dValue(columns),
          srcDnMatrixStride(fromMatrix),
          srcDValue(from),
          dstNzC0Stride(toStrip),
          dstNzNStride(toRow),
          dstNzMatrixStride(toMatrix) {}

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

template <class T, template <class> class Target>
ASCENDSIM_API void DataCopy(const Target<T>& dst, const GlobalTensor<T>& src, DataCopyParams blocks,
                            const DataCopyEnhancedParams&) {
    DataCopy(dst, src, blocks);
}
template <class T, class U, template <class> class Target>
ASCENDSIM_API void DataCopy(const Target<T>& dst, const LocalTensor<U>& src, DataCopyParams blocks,
                            const DataCopyEnhancedParams&) {
    if constexpr (std::is_same_v<T, U>) {
        if (GetPhyType(src.position_) != Hardware::L0C) return DataCopy(dst, src, blocks);
    }
    ascendsim::refuse("a copy from L0C with DataCopyEnhancedParams, which only older chips have; use Fixpipe");
}

template <class T, class U>
ASCENDSIM_API void BroadCastVecToMM(const LocalTensor<T>&, const LocalTensor<U>&, int32_t, uint8_t, uint8_t, uint8_t) {
    ascendsim::refuse("BroadCastVecToMM, which only older chips have");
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
