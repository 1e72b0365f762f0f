// What the machine needs to know of the cube's element types.
#pragma once

#include "ascendsim/system.h"
#include "register/narrow_types.h"

namespace ascendsim {

template <class T>
inline constexpr Word form_of = std::is_same_v<AscendC::PrimT<T>, int4b_t>        ? facts::PACKED_INT4
                                : std::is_same_v<AscendC::PrimT<T>, fp8_e4m3fn_t> ? facts::FLOAT8_E4M3
                                : std::is_same_v<AscendC::PrimT<T>, fp8_e5m2_t>   ? facts::FLOAT8_E5M2
                                                                                  : facts::AS_TYPED;

template <class T>
inline constexpr Word bits_of = 8 * sizeof(AscendC::PrimT<T>) / elements_per_byte<AscendC::PrimT<T>>;

}  // namespace ascendsim
