// Reductions of pairs, blocks, repeats and whole tensors, in their old and new spellings.
#pragma once

#include "ascendsim/masks.h"

namespace AscendC {

enum class ReduceType { SUM, MAX, MIN };
enum class ReduceOrder : uint8_t {
    ORDER_VALUE_INDEX = ascendsim::facts::ORDER_VALUE_INDEX,
    ORDER_INDEX_VALUE = ascendsim::facts::ORDER_INDEX_VALUE,
    ORDER_ONLY_VALUE = ascendsim::facts::ORDER_ONLY_VALUE,
    ORDER_ONLY_INDEX = ascendsim::facts::ORDER_ONLY_INDEX,
};

#define ASCENDSIM_STRIDES int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride
#define ASCENDSIM_PASS_STRIDES dstRepStride, srcBlkStride, srcRepStride

#define ASCENDSIM_PARTIAL_REDUCE(Name, instruction)                                                \
    template <class T, bool isSetMask = true>                                                      \
    ASCENDSIM_API void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeats, \
                            ascendsim::Mask mask, ASCENDSIM_STRIDES) {                             \
        isa::instruction(dst, src, repeats, mask.taken(isSetMask), ASCENDSIM_PASS_STRIDES);        \
    }
ASCENDSIM_PARTIAL_REDUCE(PairReduceSum, pair_reduce_sum)
ASCENDSIM_PARTIAL_REDUCE(BlockReduceSum, block_reduce_sum)
ASCENDSIM_PARTIAL_REDUCE(BlockReduceMax, block_reduce_max)
ASCENDSIM_PARTIAL_REDUCE(BlockReduceMin, block_reduce_min)
#undef ASCENDSIM_PARTIAL_REDUCE

template <class T, bool isSetMask = true>
ASCENDSIM_API void WholeReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, ascendsim::Mask mask,
                                  int32_t repeats, ASCENDSIM_STRIDES) {
    isa::whole_reduce_sum(dst, src, mask.taken(isSetMask), repeats, ASCENDSIM_PASS_STRIDES);
}
template <class T, bool isSetMask = true>
ASCENDSIM_API void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work,
                             int32_t count) {
    isa::reduce_sum(dst, src, work, count);
}
template <class T>
ASCENDSIM_API void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work,
                             ascendsim::Mask mask, int32_t repeats, int32_t srcRepStride) {
    isa::reduce_sum(dst, src, work, mask.taken(true), repeats, srcRepStride);
}

#define ASCENDSIM_EXTREME(Which, which)                                                                                \
    template <class T, bool isSetMask = true>                                                                          \
    ASCENDSIM_API void WholeReduce##Which(const LocalTensor<T>& dst, const LocalTensor<T>& src, ascendsim::Mask mask,  \
                                          int32_t repeats, ASCENDSIM_STRIDES,                                          \
                                          ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX) {                        \
        isa::whole_reduce_##which(dst, src, mask.taken(isSetMask), repeats, ASCENDSIM_PASS_STRIDES,                    \
                                  static_cast<int>(order));                                                            \
    }                                                                                                                  \
    template <class T>                                                                                                 \
    ASCENDSIM_API void Reduce##Which(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work, \
                                     int32_t count, bool calIndex = false) {                                           \
        isa::reduce_##which(dst, src, work, count, ascendsim::facts::COUNT_FORM, DEFAULT_REPEAT_STRIDE, calIndex);     \
    }                                                                                                                  \
    template <class T>                                                                                                 \
    ASCENDSIM_API void Reduce##Which(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work, \
                                     ascendsim::Mask mask, int32_t repeats, int32_t srcRepStride,                      \
                                     bool calIndex = false) {                                                          \
        isa::reduce_##which(dst, src, work, mask.taken(true), repeats, srcRepStride, calIndex);                        \
    }
ASCENDSIM_EXTREME(Max, max)
ASCENDSIM_EXTREME(Min, min)
#undef ASCENDSIM_EXTREME

template <ReduceType type, class T, class U, bool isSetMask = true>
ASCENDSIM_API void ReducePairElem(const LocalTensor<T>& dst, const LocalTensor<U>& src, ascendsim::Mask mask,
                                  int32_t repeats, ASCENDSIM_STRIDES) {
    static_assert(type == ReduceType::SUM, "ReducePairElem only sums");
    isa::pair_reduce_sum(dst, src, repeats, mask.taken(isSetMask), ASCENDSIM_PASS_STRIDES);
}

template <ReduceType type, class T, class U, bool isSetMask = true>
ASCENDSIM_API void ReduceDataBlock(const LocalTensor<T>& dst, const LocalTensor<U>& src, ascendsim::Mask mask,
                                   int32_t repeats, ASCENDSIM_STRIDES) {
    auto reduce = type == ReduceType::SUM   ? isa::block_reduce_sum
                  : type == ReduceType::MAX ? isa::block_reduce_max
                                            : isa::block_reduce_min;
    reduce(dst, src, repeats, mask.taken(isSetMask), ASCENDSIM_PASS_STRIDES);
}

template <ReduceType type, class T, class U, bool isSetMask = true>
ASCENDSIM_API void ReduceRepeat(const LocalTensor<T>& dst, const LocalTensor<U>& src, ascendsim::Mask mask,
                                int32_t repeats, ASCENDSIM_STRIDES,
                                ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX) {
    if (type == ReduceType::SUM)
        return isa::whole_reduce_sum(dst, src, mask.taken(isSetMask), repeats, ASCENDSIM_PASS_STRIDES);
    auto reduce = type == ReduceType::MAX ? isa::whole_reduce_max : isa::whole_reduce_min;
    reduce(dst, src, mask.taken(isSetMask), repeats, ASCENDSIM_PASS_STRIDES, static_cast<int>(order));
}

#undef ASCENDSIM_STRIDES
#undef ASCENDSIM_PASS_STRIDES

}  // namespace AscendC
