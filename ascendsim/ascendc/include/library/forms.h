// Most calls have two forms: with the caller's scratch space, and with the UB that TPipe has left.
#pragma once

#include "ascendsim/tensors.h"
#include "library/options.h"
#include "library/tilings.h"

#define ASCENDSIM_LIST(...) __VA_ARGS__
#define ASCENDSIM_AND_LIST(...) __VA_OPT__(, ) __VA_ARGS__

// The three lists are in parentheses, and the scratch tensor comes between the last two. The body ends its
// instruction's arguments with ASCENDSIM_SCRATCH.
#define ASCENDSIM_BOTH(Name, generics, before, after, ...)                                                         \
    template <ASCENDSIM_LIST generics>                                                                             \
    ASCENDSIM_API void Name(ASCENDSIM_LIST before, const LocalTensor<uint8_t>& scratch ASCENDSIM_AND_LIST after) { \
        int64_t scratch_bytes = scratch.bytes_;                                                                    \
        __VA_ARGS__;                                                                                               \
    }                                                                                                              \
    template <ASCENDSIM_LIST generics>                                                                             \
    ASCENDSIM_API void Name(ASCENDSIM_LIST before ASCENDSIM_AND_LIST after) {                                      \
        ascendsim::Source scratch;                                                                                 \
        int64_t scratch_bytes = ascendsim::facts::TO_ITS_END;                                                      \
        __VA_ARGS__;                                                                                               \
    }
#define ASCENDSIM_SCRATCH scratch, scratch_bytes

namespace ascendsim {

template <class T>
using Local = const AscendC::LocalTensor<T>&;

template <class T>
constexpr bool is_tensor = std::is_convertible_v<T, View>;

// A tensor as it is, or a number as a T.
template <class T, class Given>
ASCENDSIM_API Source operand(Given given) {
    if constexpr (is_tensor<Given>) {
        return given;
    } else {
        return scalar(static_cast<T>(given));
    }
}

// A tensor that is not wanted may never have been set up.
ASCENDSIM_API Source given_if(bool is_wanted, Source source) { return is_wanted ? source : Source(); }

}  // namespace ascendsim
