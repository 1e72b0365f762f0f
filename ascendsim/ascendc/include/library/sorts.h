// Sorts and TopK.
#pragma once

#include "ascendsim/proposals.h"
#include "library/forms.h"

namespace AscendC {

// In elements of T. A score and its index take 8 bytes.
template <class T>
constexpr uint32_t GetSortLen(uint32_t count) {
    return count * (sizeof(uint64_t) / sizeof(PrimT<T>));
}
template <class T>
constexpr uint32_t GetSortOffset(uint32_t offset) {
    return GetSortLen<T>(offset);
}

// These chips sort scores as they are, so `concat` becomes another name for them.
template <class T>
void Concat(LocalTensor<T>& concat, ascendsim::Local<T> src, ascendsim::Local<T>, int32_t) {
    concat = src;
}

template <class T, bool isFullSort>
ASCENDSIM_API void Sort(ascendsim::Local<T> dst, ascendsim::Local<T> scores, ascendsim::Local<uint32_t> indices,
                        ascendsim::Local<T> scratch, int32_t repeats) {
    isa::sort_proposals(dst, scores, indices, repeats, isFullSort, scratch, scratch.bytes_);
}

template <class T, bool stopsEarly = false>
void MrgSort(ascendsim::Local<T> dst, const MrgSortSrcList<T>& lists, const uint16_t lengths[MRG_SORT_ELEMENT_LEN],
             uint32_t taken[MRG_SORT_ELEMENT_LEN], uint16_t validBit, int32_t repeats) {
    MrgSort(dst, lists, MrgSort4Info(lengths, stopsEarly, validBit, static_cast<uint16_t>(repeats)));
    for (int list = 0; stopsEarly && list < MRG_SORT_ELEMENT_LEN; ++list) {
        taken[list] = static_cast<uint32_t>(isa::get_mrg_sort_result(list));
    }
}

template <class T>
ASCENDSIM_API void Extract(ascendsim::Local<T> scores, ascendsim::Local<uint32_t> indices,
                           ascendsim::Local<T> proposals, int32_t repeats) {
    isa::extract(scores, indices, proposals, repeats);
}

#if __NPU_ARCH__ != 2201
inline constexpr SortConfig DEFAULT_SORT_CONFIG;

#define ASCENDSIM_SORT(types, operands, dstIndices, srcIndices)                                                        \
    ASCENDSIM_BOTH(Sort,                                                                                               \
                   (ASCENDSIM_LIST types, bool isReuseSource = false, const SortConfig& config = DEFAULT_SORT_CONFIG), \
                   operands, (uint32_t count),                                                                         \
                   isa::sort_values(dst, src, count, dstIndices, srcIndices, config.isDescend,                         \
                                    config.type == SortType::MERGE_SORT, isReuseSource, ASCENDSIM_SCRATCH))
ASCENDSIM_SORT((class T), (ascendsim::Local<T> dst, ascendsim::Local<T> src), {}, {})
ASCENDSIM_SORT((class T), (ascendsim::Local<T> dst, ascendsim::Local<uint32_t> positions, ascendsim::Local<T> src),
               positions, {})
ASCENDSIM_SORT((class T, class U),
               (ascendsim::Local<T> dst, ascendsim::Local<U> dstIndices, ascendsim::Local<T> src,
                ascendsim::Local<U> srcIndices),
               dstIndices, srcIndices)
#undef ASCENDSIM_SORT
#endif

struct TopKInfo {
    int32_t outter = 1, inner, n;
};
inline constexpr TopKConfig defaultTopKConfig;

ASCENDSIM_BOTH(TopK,
               (class T, bool isInitIndex = false, bool isHasfinish = false, bool isReuseSrc = false,
                TopKMode mode = TopKMode::TOPK_NORMAL, const TopKConfig& config = defaultTopKConfig),
               (ascendsim::Local<T> dst, ascendsim::Local<int32_t> dstIndices, ascendsim::Local<T> src,
                ascendsim::Local<int32_t> srcIndices, ascendsim::Local<bool> finished),
               (int32_t k, const TopkTiling&, TopKInfo shape, bool isLargest = true),
               isa::top_k(dst, dstIndices, src, k, ascendsim::Params::of(shape.outter, shape.n, shape.inner),
                          config.order == TopKOrder::UNSET ? isLargest : config.order == TopKOrder::LARGEST,
                          ascendsim::given_if(isInitIndex, srcIndices), ascendsim::given_if(isHasfinish, finished),
                          mode == TopKMode::TOPK_NSMALL, config.algo == TopKAlgo::RADIX_SELECT, ASCENDSIM_SCRATCH))

}  // namespace AscendC
