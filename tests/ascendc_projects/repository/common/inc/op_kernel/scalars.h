#pragma once
#include "kernel_operator.h"

template <class T>
__aicore__ inline void Store(GM_ADDR memory, int64_t at, T value) {
    AscendC::GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer((__gm__ T*)memory);
    tensor.SetValue(at, value);
    AscendC::DataCacheCleanAndInvalid<T, AscendC::CacheLine::ENTIRE_DATA_CACHE>(tensor);
}
