// The C API's copies between global memory and the UB.
#pragma once

#include "c_api/system.h"

// No result depends on these.
enum class asc_load_l2_cache_mode : uint8_t {
    NORMAL_FIRST_VICTIM,
    NORMAL_LAST_VICTIM,
    NORMAL_PERSISTENT,
    NOTALLOC_KEEP = 4,
    NOTALLOC_CLEAN,
    NOTALLOC_DROP
};
enum class asc_store_l2_cache_mode : uint8_t {
    NORMAL_FIRST_VICTIM,
    NORMAL_LAST_VICTIM,
    NORMAL_PERSISTENT,
    NOTALLOC_CLEAN = 4
};

namespace ascendsim::c_api {

constexpr Word BLOCK = AscendC::ONE_BLK_SIZE;

template <class T>
ASCENDSIM_API AscendC::LocalTensor<T> tensor(const T* pointer,
                                             AscendC::TPosition position = AscendC::TPosition::VECCALC) {
    return {view_at(pointer), 0, position};
}

ASCENDSIM_API View bytes_at(const void* pointer) { return view_at(static_cast<const uint8_t*>(pointer)); }

ASCENDSIM_API void copy_blocks(void* dst, const void* src, Word bursts, Word blocks, Word src_gap, Word dst_gap) {
    isa::data_copy(bytes_at(dst), bytes_at(src), Params::of(bursts, blocks, src_gap, dst_gap));
}

// The 950's strides are in bytes, from one start to the next. The machine takes the gaps, and in the UB as blocks.
ASCENDSIM_API Params with_gaps(bool is_load, Word bursts, Word length, Word in_gm, Word in_ub) {
    if (bursts <= 1 || (in_gm == length && in_ub == length))
        return Params::of(bursts != 0, bursts ? bursts * length : length, 0, 0);
    Word spare = in_ub / BLOCK - (length + BLOCK - 1) / BLOCK;
    if (in_ub % BLOCK || spare < 0) refuse("a copy whose bursts in the UB overlap, or do not start at whole blocks");
    return is_load ? Params::of(bursts, length, in_gm - length, spare)
                   : Params::of(bursts, length, spare, in_gm - length);
}

}  // namespace ascendsim::c_api

ASCENDSIM_API void asc_copy_ub2ub(void* dst, const void* src, uint16_t bursts, uint16_t blocks, uint16_t src_gap,
                                  uint16_t dst_gap) {
    ascendsim::c_api::copy_blocks(dst, src, bursts, blocks, src_gap, dst_gap);
}
ASCENDSIM_API void asc_copy_ub2ub(void* dst, const void* src, uint32_t size) {
    asc_copy_ub2ub(dst, src, 1, size / ascendsim::c_api::BLOCK, 0, 0);
}

template <class T>
ASCENDSIM_API void asc_copy_gm2ub_align(T* dst, const T* src, uint32_t size) {
    ascendsim::isa::data_copy_pad(ascendsim::view_at(dst), ascendsim::view_at(src),
                                  ascendsim::Params::of(1, size, 0, 0));
}
template <class T>
ASCENDSIM_API void asc_copy_ub2gm_align(T* dst, const T* src, uint32_t size) {
    asc_copy_gm2ub_align(dst, src, size);
}

#if __NPU_ARCH__ == 3510

template <class T, class CacheMode>
ASCENDSIM_API void asc_copy_gm2ub_align(T* dst, const T* src, uint16_t bursts, uint32_t length, uint8_t left,
                                        uint8_t right, bool, CacheMode, uint64_t src_stride, uint32_t dst_stride) {
    if (left || right) ascendsim::refuse("the padding of asc_copy_gm2ub_align");
    ascendsim::isa::data_copy_pad(ascendsim::view_at(dst), ascendsim::view_at(src),
                                  ascendsim::c_api::with_gaps(true, bursts, length, src_stride, dst_stride));
}
template <class T, class CacheMode>
ASCENDSIM_API void asc_copy_ub2gm_align(T* dst, const T* src, uint16_t bursts, uint32_t length, CacheMode,
                                        uint64_t dst_stride, uint32_t src_stride) {
    ascendsim::isa::data_copy_pad(ascendsim::view_at(dst), ascendsim::view_at(src),
                                  ascendsim::c_api::with_gaps(false, bursts, length, dst_stride, src_stride));
}
ASCENDSIM_API void asc_copy_gm2ub(void* dst, const void* src, uint16_t bursts, uint16_t length, uint16_t src_stride,
                                  uint16_t dst_stride) {
    asc_copy_gm2ub_align(static_cast<uint8_t*>(dst), static_cast<const uint8_t*>(src), bursts, length, 0, 0, false, 0,
                         src_stride, dst_stride);
}
ASCENDSIM_API void asc_copy_ub2gm(void* dst, const void* src, uint16_t bursts, uint16_t length, uint16_t dst_stride,
                                  uint16_t src_stride) {
    asc_copy_ub2gm_align(static_cast<uint8_t*>(dst), static_cast<const uint8_t*>(src), bursts, length, 0, dst_stride,
                         src_stride);
}
#define ASCENDSIM_C_BURST_UNIT 1

#else

template <class T>
ASCENDSIM_API void asc_copy_gm2ub_align(T* dst, const T* src, uint16_t bursts, uint32_t length, uint8_t left,
                                        uint8_t right, uint32_t src_gap, uint32_t dst_gap) {
    ascendsim::isa::data_copy_pad(ascendsim::view_at(dst), ascendsim::view_at(src),
                                  ascendsim::Params::of(bursts, length, src_gap, dst_gap), left, right);
}
template <class T>
ASCENDSIM_API void asc_copy_ub2gm_align(T* dst, const T* src, uint16_t bursts, uint32_t length, uint8_t, uint8_t,
                                        uint32_t src_gap, uint32_t dst_gap) {
    asc_copy_gm2ub_align(dst, src, bursts, length, 0, 0, src_gap, dst_gap);
}
ASCENDSIM_API void asc_copy_gm2ub(void* dst, const void* src, uint16_t bursts, uint16_t blocks, uint16_t src_gap,
                                  uint16_t dst_gap) {
    ascendsim::c_api::copy_blocks(dst, src, bursts, blocks, src_gap, dst_gap);
}
ASCENDSIM_API void asc_copy_ub2gm(void* dst, const void* src, uint16_t bursts, uint16_t blocks, uint16_t src_gap,
                                  uint16_t dst_gap) {
    ascendsim::c_api::copy_blocks(dst, src, bursts, blocks, src_gap, dst_gap);
}
#define ASCENDSIM_C_BURST_UNIT ascendsim::c_api::BLOCK

#endif

// As in the vendor's headers, the length is cut to 16 bits on its way to the instruction.
ASCENDSIM_API void asc_copy_gm2ub(void* dst, const void* src, uint32_t size) {
    asc_copy_gm2ub(dst, src, 1, size / ASCENDSIM_C_BURST_UNIT, 0, 0);
}
ASCENDSIM_API void asc_copy_ub2gm(void* dst, const void* src, uint32_t size) {
    asc_copy_ub2gm(dst, src, 1, size / ASCENDSIM_C_BURST_UNIT, 0, 0);
}

// The same call, and then a barrier for all pipes.
#define ASCENDSIM_C_THEN_SYNC(name)                          \
    template <class... Arguments>                            \
    ASCENDSIM_API void name##_sync(Arguments... arguments) { \
        name(arguments...), asc_sync();                      \
    }
ASCENDSIM_C_THEN_SYNC(asc_copy_ub2ub)
ASCENDSIM_C_THEN_SYNC(asc_copy_gm2ub)
ASCENDSIM_C_THEN_SYNC(asc_copy_ub2gm)
ASCENDSIM_C_THEN_SYNC(asc_copy_gm2ub_align)
ASCENDSIM_C_THEN_SYNC(asc_copy_ub2gm_align)
