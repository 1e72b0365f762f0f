// Copies that combine with what global memory holds.
#pragma once

#include "ascendsim/dtypes.h"

namespace AscendC {

template <class T>
ASCENDSIM_API void SetAtomicAdd() {
    isa::set_atomic_add(ascendsim::dtype_of<T>);
}
template <class T>
ASCENDSIM_API void SetAtomicMax() {
    isa::set_atomic_max(ascendsim::dtype_of<T>);
}
template <class T>
ASCENDSIM_API void SetAtomicMin() {
    isa::set_atomic_min(ascendsim::dtype_of<T>);
}
ASCENDSIM_API void SetAtomicNone() { isa::set_atomic_none(); }
ASCENDSIM_API void DisableDmaAtomic() { isa::set_atomic_none(); }

}  // namespace AscendC
