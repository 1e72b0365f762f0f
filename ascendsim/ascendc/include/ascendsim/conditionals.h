// What conditionals.py assigns a branch of `condition ? x : 0` to, so that both branches are of built-in types.
#pragma once

#include "ascendsim/floats.h"

namespace ascendsim {

struct Widened {
    template <class T>
    ASCENDSIM_API constexpr auto operator=(T value) const {
        if constexpr (std::is_same_v<T, half> || std::is_same_v<T, bfloat16_t>) {
            return static_cast<float>(value);
        } else {
            return value;
        }
    }
};

}  // namespace ascendsim
