// What the machine needs to know of the cube's element types.
#pragma once

#include "ascendsim/system.h"

// The machine unpacks these for the cube, and otherwise moves them as bytes.
struct fp8_e4m3fn_t {
    uint8_t storage;
};
struct fp8_e5m2_t {
    uint8_t storage;
};

namespace ascendsim {

template <class T>
inline constexpr Word form_of = std::is_same_v<AscendC::PrimT<T>, int4b_t>        ? facts::PACKED_INT4
                                : std::is_same_v<AscendC::PrimT<T>, fp8_e4m3fn_t> ? facts::FLOAT8_E4M3
                                : std::is_same_v<AscendC::PrimT<T>, fp8_e5m2_t>   ? facts::FLOAT8_E5M2
                                                                                  : facts::AS_TYPED;

template <class T>
inline constexpr Word bits_of = 8 * sizeof(AscendC::PrimT<T>) / elements_per_byte<AscendC::PrimT<T>>;

}  // namespace ascendsim

namespace AscendC {
using ::fp8_e4m3fn_t;
using ::fp8_e5m2_t;
}  // namespace AscendC
