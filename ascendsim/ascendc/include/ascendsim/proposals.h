// Sorting and merging pairs of a score and an index.
#pragma once

#include "ascendsim/tensors.h"

namespace AscendC {

constexpr int32_t MRG_SORT_ELEMENT_LEN = 4;

struct MrgSort4Info {
    ASCENDSIM_API MrgSort4Info() {}
    MrgSort4Info(const uint16_t* lengths, bool stopsEarly, uint16_t valid, uint16_t repeats)
        : elementLengths{lengths[0], lengths[1], lengths[2], lengths[3]},
          ifExhaustedSuspension(stopsEarly),
          validBit(valid),
          repeatTimes(static_cast<uint8_t>(repeats)) {}

    uint16_t elementLengths[MRG_SORT_ELEMENT_LEN] = {};
    bool ifExhaustedSuspension = false;
    uint16_t validBit = 0;
    uint8_t repeatTimes = 1;
};

template <class T>
struct MrgSortSrcList {
    ASCENDSIM_API MrgSortSrcList() {}
    ASCENDSIM_API MrgSortSrcList(const LocalTensor<T>& first, const LocalTensor<T>& second, const LocalTensor<T>& third,
                                 const LocalTensor<T>& fourth)
        : src1(first), src2(second), src3(third), src4(fourth) {}

    LocalTensor<T> src1, src2, src3, src4;
};

template <class T>
ASCENDSIM_API void Sort32(const LocalTensor<T>& dst, const LocalTensor<T>& scores, const LocalTensor<uint32_t>& indices,
                          int32_t repeats) {
    isa::sort32(dst, scores, indices, repeats);
}

// A list that is not valid may be a tensor that was never set.
template <class T>
ASCENDSIM_API void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const MrgSort4Info& params) {
    int lists = __builtin_popcount(params.validBit);
    if (lists < 2 || lists > MRG_SORT_ELEMENT_LEN || params.validBit != (1 << lists) - 1)
        ascendsim::fault("takes a validBit of 3, 7 or 15");
    ascendsim::Params lengths;
    while (lengths.given < lists) lengths.fields[lengths.given] = params.elementLengths[lengths.given], ++lengths.given;
    isa::mrg_sort(dst, src.src1, src.src2, lists > 2 ? src.src3 : src.src1, lists > 3 ? src.src4 : src.src1, lengths,
                  params.ifExhaustedSuspension, params.repeatTimes);
}

inline void GetMrgSortResult(uint16_t& first, uint16_t& second, uint16_t& third, uint16_t& fourth) {
    uint16_t* results[] = {&first, &second, &third, &fourth};
    for (int list = 0; list < MRG_SORT_ELEMENT_LEN; ++list)
        *results[list] = static_cast<uint16_t>(isa::get_mrg_sort_result(list));
}

}  // namespace AscendC
