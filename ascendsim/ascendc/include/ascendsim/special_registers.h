// The registers that hold a comparison's bits, the results of reductions, and the modes of saturation.
#pragma once

#include "ascendsim/comparisons.h"

namespace AscendC {

template <class T, bool isSetMask = true>
ASCENDSIM_API void Compare(const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode, ascendsim::Mask mask,
                           BinaryRepeatParams strides) {
    isa::compare_to_cmp_mask(src0, src1, static_cast<int>(mode), mask.taken(isSetMask), strides);
}
template <class T>
ASCENDSIM_API void GetCmpMask(const LocalTensor<T>& dst) {
    isa::get_cmp_mask(dst);
}
template <class T>
ASCENDSIM_API void SetCmpMask(const LocalTensor<T>& src) {
    isa::set_cmp_mask(src);
}
template <class T, SELMODE mode>
ASCENDSIM_API void Select(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
                          uint8_t repeats, BinaryRepeatParams strides) {
    if (mode != SELMODE::VSEL_CMPMASK_SPR)
        ascendsim::refuse("Select by a mask whose address is in the comparison register");
    isa::select_by_cmp_mask(dst, src0, src1, ascendsim::facts::MASK_PLACEHOLDER, repeats, strides);
}
template <class T, class U>
ASCENDSIM_API void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src,
                          uint8_t repeats, BinaryRepeatParams strides) {
    isa::select_cmp_scalar(dst, bits, src, ascendsim::facts::MASK_PLACEHOLDER, repeats, strides);
}

// Its stride of blocks in the destination is unused.
template <class T, bool isSetMask = true>
ASCENDSIM_API void RepeatReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeats, int32_t lanes,
                                   int32_t, int32_t srcBlkStride, int32_t dstRepStride, int32_t srcRepStride) {
    isa::whole_reduce_sum(dst, src, ascendsim::Mask(lanes).taken(isSetMask), repeats, dstRepStride, srcBlkStride,
                          srcRepStride);
}

template <class T>
ASCENDSIM_API T GetReduceRepeatSumSpr() {
    return ascendsim::from_bits<T>(isa::get_reduced_sum(ascendsim::dtype_of<T>).bits);
}
template <class T>
ASCENDSIM_API T GetAccVal() {
    return GetReduceRepeatSumSpr<T>();
}
template <class T>
void GetReduceRepeatMaxMinSpr(T& value, T& index) {
    value = ascendsim::from_bits<T>(isa::get_reduced_extreme(ascendsim::dtype_of<T>).bits);
    index = ascendsim::from_bits<T>(isa::get_reduced_index());
}
template <class T>
void GetReduceRepeatMaxMinSpr(T& value) {
    T index;
    GetReduceRepeatMaxMinSpr(value, index);
}

template <class T, class... Index>
void GetReduceMaxMinCount(T& value, Index&... index) {
    GetReduceRepeatMaxMinSpr(value, index...);
}

template <int8_t start, int8_t end>
ASCENDSIM_API void SetCtrlSpr(int64_t value) {
    isa::set_ctrl_spr(start, end, value);
}
template <int8_t start, int8_t end>
ASCENDSIM_API int64_t GetCtrlSpr() {
    return isa::get_ctrl_spr(start, end);
}
template <int8_t start, int8_t end>
ASCENDSIM_API void ResetCtrlSpr() {
    isa::reset_ctrl_spr(start, end);
}

enum class SaturationMode : uint8_t { FLOAT, FLOAT8, INT, CAST };
enum class OverrideStrategy : uint8_t { USE_API, USE_GLOBAL };

// The bit of the control register that turns each kind of saturation off or, for integers, on.
template <SaturationMode mode>
inline constexpr int8_t SATURATION_BIT = mode == SaturationMode::FLOAT    ? 48
                                         : mode == SaturationMode::FLOAT8 ? 50
                                         : mode == SaturationMode::INT    ? 53
                                                                          : 59;
constexpr int8_t SATURATION_STRATEGY_BIT = 60;

template <SaturationMode mode>
ASCENDSIM_API void SetSaturationFlag(bool saturates) {
    SetCtrlSpr<SATURATION_BIT<mode>, SATURATION_BIT<mode>>(saturates == (mode == SaturationMode::INT));
}
template <SaturationMode mode>
ASCENDSIM_API bool GetSaturationFlag() {
    return GetCtrlSpr<SATURATION_BIT<mode>, SATURATION_BIT<mode>>() == (mode == SaturationMode::INT);
}

template <OverrideStrategy strategy>
ASCENDSIM_API void SetSaturationStrategy() {
    SetCtrlSpr<SATURATION_STRATEGY_BIT, SATURATION_STRATEGY_BIT>(strategy == OverrideStrategy::USE_GLOBAL);
}

ASCENDSIM_API OverrideStrategy GetSaturationStrategy() {
    return static_cast<OverrideStrategy>(GetCtrlSpr<SATURATION_STRATEGY_BIT, SATURATION_STRATEGY_BIT>());
}

template <class T>
ASCENDSIM_API void SetAtomicType() {
    isa::set_atomic_type(ascendsim::dtype_of<T>);
}

}  // namespace AscendC
