// DataCopy between two local memories, whose units and instruction depend on which they are.
#pragma once

#include "ascendsim/tensors.h"

namespace ascendsim {

// `blocks` is a count of elements, or the fields of DataCopyParams.
template <class T, class U>
ASCENDSIM_API void copy_locally(const AscendC::LocalTensor<T>& dst, const AscendC::LocalTensor<U>& src, Params blocks) {
    constexpr Word BLOCK = AscendC::ONE_BLK_SIZE, BIAS_UNIT = __NPU_ARCH__ == 2201 ? 2 * BLOCK : BLOCK;
    constexpr Word SCALES_UNIT = 4 * BLOCK;
    Word to = memory_of(dst.position_), from = memory_of(src.position_);
    if (to == from) return isa::data_copy(dst, src, blocks);

    Word unit = to == facts::BIAS_TABLE ? BIAS_UNIT : to == facts::FIXPIPE_BUFFER ? SCALES_UNIT : BLOCK;
    Word count = blocks.fields[0], length = blocks.fields[1] * unit;
    Word src_gap = blocks.fields[2] * BLOCK, dst_gap = blocks.fields[3] * unit;
    if (blocks.given == facts::PLAIN) length = bytes_of<AscendC::PrimT<U>>(count) & -BLOCK, count = 1;
    if (to == facts::BIAS_TABLE) return isa::load_bias(dst, src, length, count, src_gap, dst_gap);
    if (to == facts::FIXPIPE_BUFFER) return isa::load_scales(dst, src, length, count, src_gap, dst_gap);
    if (to == facts::UB) return isa::copy_to_ub(dst, src, length, count, src_gap, dst_gap);
    isa::copy_to_l1(dst, src, length, count, src_gap, dst_gap);
}

template <class Nd2NzParams>
ASCENDSIM_API void to_fractals(View dst, View src, const Nd2NzParams& shape, bool is_small_c0 = false) {
    if (is_small_c0) refuse("a copy in the small C0 mode");
    isa::copy_to_fractals(dst, src, shape.nValue, shape.dValue, shape.srcDValue, shape.dstNzC0Stride,
                          shape.dstNzNStride, shape.ndNum, shape.srcNdMatrixStride, shape.dstNzMatrixStride);
}

}  // namespace ascendsim
