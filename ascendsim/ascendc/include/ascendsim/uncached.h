// The scalar unit's loads, stores and atomics that go past its cache.
#pragma once

#include "ascendsim/dtypes.h"

namespace AscendC {

template <class T>
ASCENDSIM_API T ReadGmByPassDCache(T* address) {
    return static_cast<T>(isa::read_gm_by_pass_dcache(ascendsim::view_at(address), 0));
}
template <class T>
ASCENDSIM_API void WriteGmByPassDCache(T* address, PrimT<T> value) {
    isa::write_gm_by_pass_dcache(ascendsim::view_at(address), 0, ascendsim::scalar(value));
}

#define ASCENDSIM_SCALAR_ATOMIC(Name, instruction)                                            \
    template <class T>                                                                        \
    ASCENDSIM_API T Name(T* address, PrimT<T> value) {                                        \
        return ascendsim::from_bits<T>(                                                       \
            isa::instruction(ascendsim::view_at(address), 0, ascendsim::scalar(value)).bits); \
    }
ASCENDSIM_SCALAR_ATOMIC(AtomicAdd, scalar_atomic_add)
ASCENDSIM_SCALAR_ATOMIC(AtomicMax, scalar_atomic_max)
ASCENDSIM_SCALAR_ATOMIC(AtomicMin, scalar_atomic_min)
ASCENDSIM_SCALAR_ATOMIC(AtomicExch, scalar_atomic_exch)
#undef ASCENDSIM_SCALAR_ATOMIC

template <class T>
ASCENDSIM_API T AtomicCas(T* address, PrimT<T> expected, PrimT<T> value) {
    return ascendsim::from_bits<T>(
        isa::scalar_atomic_cas(ascendsim::view_at(address), 0, ascendsim::scalar(expected), ascendsim::scalar(value))
            .bits);
}

}  // namespace AscendC
