// Copies between global memory and the UB, and within the UB.
#pragma once

#include "ascendsim/tensors.h"
#include "cube/routes.h"

namespace AscendC {

enum class PaddingMode : uint8_t { Normal, Compact };

struct DataCopyParams {
    ASCENDSIM_API DataCopyParams() {}
    ASCENDSIM_API DataCopyParams(uint16_t count, uint16_t length, uint16_t sourceGap, uint16_t targetGap)
        : blockCount(count), blockLen(length), srcStride(sourceGap), dstStride(targetGap) {}
    ASCENDSIM_API operator ascendsim::Params() const {
        return ascendsim::Params::of(blockCount, blockLen, srcStride, dstStride);
    }

    uint16_t blockCount = DEFAULT_DATA_COPY_NBURST, blockLen = 0;
    union {
        uint16_t srcStride = 0, srcGap;
    };
    union {
        uint16_t dstStride = 0, dstGap;
    };
};

struct DataCopyExtParams {
    using Stride = std::conditional_t<__NPU_ARCH__ == 2201, uint32_t, int64_t>;

    ASCENDSIM_API DataCopyExtParams() {}
    ASCENDSIM_API DataCopyExtParams(uint16_t count, uint32_t length, Stride sourceGap, Stride targetGap,
                                    uint32_t reserved)
        : blockCount(count), blockLen(length), srcStride(sourceGap), dstStride(targetGap), rsv(reserved) {}
    ASCENDSIM_API operator ascendsim::Params() const {
        return ascendsim::Params::of(blockCount, blockLen, srcStride, dstStride);
    }

    uint16_t blockCount = DEFAULT_DATA_COPY_NBURST;
    uint32_t blockLen = 0;
    Stride srcStride = 0, dstStride = 0;
    uint32_t rsv = 0;
};

template <class T>
struct DataCopyPadExtParams {
    ASCENDSIM_API DataCopyPadExtParams() {}
    ASCENDSIM_API DataCopyPadExtParams(bool pads, uint8_t left, uint8_t right, T value)
        : isPad(pads), leftPadding(left), rightPadding(right), paddingValue(value) {}

    bool isPad = false;
    uint8_t leftPadding = 0, rightPadding = 0;
    T paddingValue = {};
};

// Its value is the bits of an element.
struct DataCopyPadParams : DataCopyPadExtParams<uint64_t> {
    using DataCopyPadExtParams::DataCopyPadExtParams;
};

#define ASCENDSIM_DATA_COPY(Target, Source, copy)                                                    \
    template <class T>                                                                               \
    ASCENDSIM_API void DataCopy(const Target<T>& dst, const Source<T>& src, uint32_t count) {        \
        copy(dst, src, count / ascendsim::elements_per_byte<PrimT<T>>);                              \
    }                                                                                                \
    template <class T>                                                                               \
    ASCENDSIM_API void DataCopy(const Target<T>& dst, const Source<T>& src, DataCopyParams blocks) { \
        copy(dst, src, blocks);                                                                      \
    }
ASCENDSIM_DATA_COPY(LocalTensor, GlobalTensor, isa::data_copy)
ASCENDSIM_DATA_COPY(GlobalTensor, LocalTensor, isa::data_copy)
ASCENDSIM_DATA_COPY(LocalTensor, LocalTensor, ascendsim::copy_locally)
#undef ASCENDSIM_DATA_COPY

template <class T, PaddingMode mode = PaddingMode::Normal>
ASCENDSIM_API void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, DataCopyExtParams blocks,
                               DataCopyPadExtParams<PrimT<T>> padding) {
    ascendsim::Scalar filler = padding.isPad ? ascendsim::scalar(padding.paddingValue) : ascendsim::NO_SCALAR;
    if (mode == PaddingMode::Compact) return isa::data_copy_compact(dst, src, blocks, filler);
    isa::data_copy_pad(dst, src, blocks, padding.leftPadding, padding.rightPadding, filler);
}
template <class T, PaddingMode mode = PaddingMode::Normal>
ASCENDSIM_API void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, DataCopyParams blocks,
                               DataCopyPadParams padding) {
    ascendsim::Scalar value = ascendsim::scalar(ascendsim::from_bits<PrimT<T>>(padding.paddingValue));
    ascendsim::Scalar filler = padding.isPad ? value : ascendsim::NO_SCALAR;
    if (mode == PaddingMode::Compact) return isa::data_copy_compact(dst, src, blocks, filler);
    isa::data_copy_pad(dst, src, blocks, padding.leftPadding, padding.rightPadding, filler);
}
template <class T, PaddingMode mode = PaddingMode::Normal>
ASCENDSIM_API void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, DataCopyExtParams blocks) {
    mode == PaddingMode::Compact ? isa::data_copy_compact(dst, src, blocks) : isa::data_copy_pad(dst, src, blocks);
}
template <class T, PaddingMode mode = PaddingMode::Normal>
ASCENDSIM_API void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, DataCopyParams blocks) {
    mode == PaddingMode::Compact ? isa::data_copy_compact(dst, src, blocks) : isa::data_copy_pad(dst, src, blocks);
}

}  // namespace AscendC
