// Names from inside the vendor's library that public kernels call all the same. Each is another spelling of a call.
#pragma once

#include "ascendsim/cores.h"
#include "ascendsim/gathers.h"
#include "ascendsim/moves.h"
#include "ascendsim/special_registers.h"

namespace ascendsim {

template <class T>
ASCENDSIM_API AscendC::LocalTensor<T> local_at(T* pointer) {
    return {view_at(pointer), 0, AscendC::TPosition::VECCALC};
}

template <class T>
ASCENDSIM_API AscendC::GlobalTensor<T> global_at(const T* pointer) {
    AscendC::GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(pointer);
    return tensor;
}

}  // namespace ascendsim

// The bits of the last sum, which is a float.
ASCENDSIM_API int64_t get_acc_val() { return __builtin_bit_cast(uint32_t, AscendC::GetAccVal<float>()); }
ASCENDSIM_API int64_t get_rsvd_cnt() { return AscendC::AscendCUtils::GetRsvdCnt(); }

namespace AscendC {

ASCENDSIM_API int64_t GetAccVal() { return get_acc_val(); }
ASCENDSIM_API int64_t GetReduceRepeatSumSpr() { return get_acc_val(); }

// It holds back only the compiler, which here reorders nothing.
ASCENDSIM_API void Barrier() {}

// The last parameter of each copy is a hint to the L2 cache.
template <class T>
ASCENDSIM_API void DataCopyGM2UBImpl(T* dst, const T* src, DataCopyParams blocks, uint8_t = 0) {
    DataCopy(ascendsim::local_at(dst), ascendsim::global_at(src), blocks);
}
template <class T>
ASCENDSIM_API void DataCopyUB2GMImpl(T* dst, T* src, DataCopyParams blocks, uint8_t = 0) {
    DataCopy(ascendsim::global_at(dst), ascendsim::local_at(src), blocks);
}

#define ASCENDSIM_PADDED_COPIES(Blocks, Padding)                                                                 \
    template <class T, PaddingMode mode = PaddingMode::Normal>                                                   \
    ASCENDSIM_API void DataCopyPadGm2UBImpl(T* dst, const T* src, Blocks blocks, Padding padding, uint8_t = 0) { \
        DataCopyPad<T, mode>(ascendsim::local_at(dst), ascendsim::global_at(src), blocks, padding);              \
    }                                                                                                            \
    template <class T, PaddingMode mode = PaddingMode::Normal>                                                   \
    ASCENDSIM_API void DataCopyPadUB2GMImpl(T* dst, T* src, Blocks blocks, uint8_t = 0) {                        \
        DataCopyPad<T, mode>(ascendsim::global_at(dst), ascendsim::local_at(src), blocks);                       \
    }
ASCENDSIM_PADDED_COPIES(DataCopyParams, DataCopyPadParams)
ASCENDSIM_PADDED_COPIES(DataCopyExtParams, DataCopyPadExtParams<T>)
#undef ASCENDSIM_PADDED_COPIES

template <class T>
ASCENDSIM_API void DuplicateImpl(T* dst, PrimT<T> scalar, int32_t count) {
    Duplicate(ascendsim::local_at(dst), scalar, count);
}

template <class T>
ASCENDSIM_API void TransDataTo5HDImpl(T* const* dst, T* const* src, TransDataTo5HDParams params) {
    ascendsim::transpose_listed<T>(dst, src, params);
}
template <class T>
ASCENDSIM_API void TransDataTo5HDImpl(const uint64_t* dst, const uint64_t* src, TransDataTo5HDParams params) {
    ascendsim::transpose_listed<T>(dst, src, params);
}

// The flags that the library keeps for SyncAll.
constexpr uint16_t SYNC_AIC_FLAG = 11, SYNC_AIV_FLAG = 12, SYNC_AIC_AIV_FLAG = 13, SYNC_AIV_ONLY_ALL = 14;

template <pipe_t pipe, uint8_t mode = 2>
ASCENDSIM_API void NotifyEvent(uint16_t flag) {
    CrossCoreSetFlag<mode, pipe>(flag);
}
template <pipe_t pipe = PIPE_S, uint8_t mode = 0>
ASCENDSIM_API void WaitEvent(uint16_t flag) {
    CrossCoreWaitFlag<mode, pipe>(flag);
}

// These tell the vendor's tools where memory lies, which the simulator knows.
ASCENDSIM_API void SetSyncBaseAddr(uint64_t) {}
template <class T>
ASCENDSIM_API void OOMCheckAddrRange(T*, uint64_t) {}

}  // namespace AscendC
