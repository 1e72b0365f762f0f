// Moving lanes within the UB: masked copies, transpositions, interleavings, scatters and gathers of blocks.
#pragma once

#include "ascendsim/masks.h"

namespace AscendC {

struct CopyRepeatParams {
    ASCENDSIM_API CopyRepeatParams() {}
    ASCENDSIM_API CopyRepeatParams(uint16_t dstBlk, uint16_t srcBlk, uint16_t dstRep, uint16_t srcRep)
        : dstStride(dstBlk), srcStride(srcBlk), dstRepeatSize(dstRep), srcRepeatSize(srcRep) {}

    uint16_t dstStride = DEFAULT_DATA_COPY_STRIDE, srcStride = DEFAULT_DATA_COPY_STRIDE;
    uint16_t dstRepeatSize = DEFAULT_REPEAT_STRIDE, srcRepeatSize = DEFAULT_REPEAT_STRIDE;
};

template <class T, bool isSetMask = true>
ASCENDSIM_API void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count) {
    isa::copy(dst, src, count);
}
template <class T, bool isSetMask = true>
ASCENDSIM_API void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, ascendsim::Mask mask, uint8_t repeats,
                        CopyRepeatParams strides) {
    isa::copy(
        dst, src, mask.taken(isSetMask), repeats,
        ascendsim::Params::of(strides.dstStride, strides.srcStride, strides.dstRepeatSize, strides.srcRepeatSize));
}

struct TransposeParamsExt {
    constexpr TransposeParamsExt() = default;
    ASCENDSIM_API constexpr TransposeParamsExt(uint16_t n, uint16_t c, uint16_t h, uint16_t w, TransposeType type)
        : nSize(n), cSize(c), hSize(h), wSize(w), transposeType(type) {}

    uint16_t nSize = 0, cSize = 0, hSize = 0, wSize = 0;
    TransposeType transposeType = TransposeType::TRANSPOSE_ND2ND_B16;
};

template <class T>
ASCENDSIM_API void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src) {
    isa::transpose(dst, src);
}
template <class T>
ASCENDSIM_API void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& work,
                             TransposeParamsExt shape) {
    bool toNhwc = shape.transposeType == TransposeType::TRANSPOSE_NCHW2NHWC;
    if (shape.transposeType == TransposeType::TRANSPOSE_ND2ND_B16) {
        isa::transpose(dst, src);
    } else if (toNhwc || shape.transposeType == TransposeType::TRANSPOSE_NHWC2NCHW) {
        isa::transpose_images(dst, src, work, shape.nSize, shape.cSize, uint32_t{shape.hSize} * shape.wSize, toNhwc);
    } else if (shape.transposeType != TransposeType::TRANSPOSE_TYPE_NONE) {
        ascendsim::fault("takes only TRANSPOSE_ND2ND_B16, TRANSPOSE_NCHW2NHWC and TRANSPOSE_NHWC2NCHW");
    }
}

struct TransDataTo5HDParams {
    constexpr TransDataTo5HDParams() = default;
    ASCENDSIM_API constexpr TransDataTo5HDParams(bool dstHigh, bool srcHigh, uint8_t repeats, uint16_t dstRep,
                                                 uint16_t srcRep)
        : dstHighHalf(dstHigh),
          srcHighHalf(srcHigh),
          repeatTimes(repeats),
          dstRepStride(dstRep),
          srcRepStride(srcRep) {}

    bool dstHighHalf = false, srcHighHalf = false;
    uint8_t repeatTimes = 1;
    uint16_t dstRepStride = 0, srcRepStride = 0;
};

}  // namespace AscendC

namespace ascendsim {

ASCENDSIM_API View listed_block(View view) { return view; }
ASCENDSIM_API View listed_block(uint64_t address) { return {address, address, DType::uint8}; }
ASCENDSIM_API View listed_block(const void* pointer) { return listed_block(reinterpret_cast<uint64_t>(pointer)); }

template <class T, class List>
ASCENDSIM_API void transpose_listed(const List* dst, const List* src, AscendC::TransDataTo5HDParams params) {
    for (uint32_t position = 0; position < AscendC::NCHW_CONV_ADDR_LIST_SIZE; ++position) {
        isa::set_trans_block(position, listed_block(dst[position]), listed_block(src[position]));
    }
    isa::trans_data_to_5hd(dtype_of<AscendC::PrimT<T>>, params.repeatTimes, params.dstRepStride, params.srcRepStride,
                           params.dstHighHalf, params.srcHighHalf);
}

}  // namespace ascendsim

namespace AscendC {

template <class T>
ASCENDSIM_API void TransDataTo5HD(const LocalTensor<T>* dst, const LocalTensor<T>* src, TransDataTo5HDParams params) {
    ascendsim::transpose_listed<T>(dst, src, params);
}
template <class T>
ASCENDSIM_API void TransDataTo5HD(const uint64_t* dst, const uint64_t* src, TransDataTo5HDParams params) {
    ascendsim::transpose_listed<T>(dst, src, params);
}
template <class T>
ASCENDSIM_API void TransDataTo5HD(const LocalTensor<uint64_t>& dst, const LocalTensor<uint64_t>& src,
                                  TransDataTo5HDParams params) {
    uint64_t targets[NCHW_CONV_ADDR_LIST_SIZE], sources[NCHW_CONV_ADDR_LIST_SIZE];
    for (uint32_t position = 0; position < NCHW_CONV_ADDR_LIST_SIZE; ++position) {
        targets[position] = isa::vector_scalar(dst[position]).bits,
        sources[position] = isa::vector_scalar(src[position]).bits;
    }
    ascendsim::transpose_listed<T>(targets, sources, params);
}

template <class T>
ASCENDSIM_API void Interleave(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src0,
                              const LocalTensor<T>& src1, int32_t count) {
    isa::interleave(dst0, dst1, src0, src1, count);
}
template <class T>
ASCENDSIM_API void DeInterleave(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src0,
                                const LocalTensor<T>& src1, int32_t count) {
    isa::de_interleave(dst0, dst1, src0, src1, count);
}
template <class T>
ASCENDSIM_API void DeInterleave(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src,
                                int32_t count) {
    isa::de_interleave_one(dst0, dst1, src, count);
}

struct GatherRepeatParams {
    ASCENDSIM_API GatherRepeatParams() {}
    ASCENDSIM_API GatherRepeatParams(uint8_t blockStride, uint8_t repeatStride)
        : dstRepStride(repeatStride), dstBlkStride(blockStride) {}

    uint16_t dstRepStride = DEFAULT_REPEAT_STRIDE;
    uint8_t dstBlkStride = DEFAULT_BLK_STRIDE;
};

template <class T>
ASCENDSIM_API void Gatherb(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,
                           uint8_t repeats, GatherRepeatParams strides) {
    isa::gatherb(dst, src, offsets, repeats, ascendsim::Params::of(strides.dstBlkStride, strides.dstRepStride));
}

template <class T>
ASCENDSIM_API void Scatter(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,
                           uint32_t base, uint32_t count) {
    isa::scatter(dst, src, offsets, base, count);
}
template <class T>
ASCENDSIM_API void Scatter(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,
                           uint32_t base, ascendsim::Mask mask, uint8_t repeats, uint8_t repeatStride) {
    isa::scatter(dst, src, offsets, base, mask.taken(true), repeats, repeatStride);
}

}  // namespace AscendC
