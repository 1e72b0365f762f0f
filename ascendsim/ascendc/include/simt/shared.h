// What the declaration of an array in a local memory is rewritten to.
#pragma once

#include "ascendsim/dtypes.h"
#include "simt/bridge.h"

namespace ascendsim::simt {

// Each declaration has its own `Place`, and so its own copy of this function, by which the runtime knows it.
template <class Array, class Place>
ASCENDSIM_API Array& shared(const char* name, Word memory, Place) {
    using Element = std::remove_cv_t<std::remove_all_extents_t<Array>>;
    constexpr DType dtype = dtype_of<Element>;
    if constexpr (std::is_unbounded_array_v<Array>) {
        return *static_cast<Array*>(dynamic_array(name, dtype));
    } else {
        return *static_cast<Array*>(shared_array(name, sizeof(Array), dtype, memory));
    }
}

}  // namespace ascendsim::simt
