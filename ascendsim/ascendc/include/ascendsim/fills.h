// Filling global memory, by way of the UB that TPipe has left.
#pragma once

#include "ascendsim/arithmetic.h"
#include "ascendsim/copies.h"
#include "ascendsim/pools.h"

namespace ascendsim {

template <class T>
ASCENDSIM_API void fill_global(const AscendC::GlobalTensor<T>& target, uint64_t count, T value, uint32_t most_bytes) {
    using namespace AscendC;
    LocalTensor<T> source;
    PopStackBuffer<T, TPosition::LCM>(source);
    uint32_t piece = (source.GetLength() < most_bytes ? source.GetLength() : most_bytes) / sizeof(T);
    if (piece == 0) fault("needs some of the UB, and TPipe's buffers take it all");
    // The copies of an earlier call may still be reading here, which does no harm if its value was the same.
    isa::refill(source, scalar(value), piece);
    order(HardEvent::V_MTE3);
    for (uint64_t done = 0; done < count; done += piece) {
        isa::data_copy_pad(target[done], source, count - done < piece ? count - done : piece);
    }
}

}  // namespace ascendsim

namespace AscendC {

template <class T>
ASCENDSIM_API void InitOutput(const GlobalTensor<T>& target, uint32_t count, std::type_identity_t<T> value = 0) {
    ascendsim::fill_global(target, count, value, MAX_REPEAT_TIMES * ONE_BLK_SIZE);
}

template <class T>
ASCENDSIM_API void Fill(const GlobalTensor<T>& target, uint64_t count, std::type_identity_t<T> value) {
    ascendsim::fill_global(target, count, value, MAX_REPEAT_TIMES * ONE_REPEAT_BYTE_SIZE);
    PipeBarrier<PIPE_MTE3>();
}

template <class T>
ASCENDSIM_API void InitGlobalMemory(const GlobalTensor<T>& target, uint64_t count, std::type_identity_t<T> value) {
    Fill(target, count, value);
}

}  // namespace AscendC
