// printf, assert and DumpTensor.
#pragma once

#include <assert.h>

#include <cstdio>

#include "ascendsim/tensors.h"

namespace ascendsim {

template <class T>
inline constexpr bool is_narrow_float = std::is_same_v<T, half> || std::is_same_v<T, bfloat16_t>;

template <class T>
using Printable = std::conditional_t<is_narrow_float<T>, float, T>;

}  // namespace ascendsim

template <class... Values, std::enable_if_t<(ascendsim::is_narrow_float<Values> || ...), int> = 0>
ASCENDSIM_API int printf(const char* format, Values... values) {
    return printf(format, static_cast<ascendsim::Printable<Values>>(values)...);
}

template <class... Values>
ASCENDSIM_API void PRINTF(const char* format, Values... values) {
    printf(format, values..., 0);
}

#define ascendc_assert assert
#define ASSERT_MSG assert

// The library's own assertions, which a build for the chip leaves out.
#define ASSERT(...)
#define ASCENDC_ASSERT(...)
#define ASCENDC_DEBUG_ASSERT(...)
#define KERNEL_LOG(...)

namespace AscendC {

using ::printf, ::PRINTF;

template <class T>
ASCENDSIM_API void DumpTensor(const ascendsim::Tensor<T>& tensor, uint32_t label, uint32_t count,
                              ShapeInfo shape = {}) {
    isa::pipe_barrier(ascendsim::facts::ALL);  // as the library does, so a dump can hide a hazard
    ascendsim::dump(tensor, label, count, shape.shape, shape.shapeDim);
}
template <template <class> class Tensor, class T>
ASCENDSIM_API void DumpAccChkPoint(const Tensor<T>& tensor, uint32_t label, uint32_t offset, uint32_t count) {
    DumpTensor(tensor[offset], label, count);
}

}  // namespace AscendC
