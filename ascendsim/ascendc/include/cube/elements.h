// What the machine needs to know of the cube's element types.
#pragma once

#include "ascendsim/system.h"
#include "register/narrow_types.h"

// The compiler's own name for it.
#define __bf16 bfloat16_t

namespace ascendsim {

template <class T>
inline constexpr Word FORM = facts::AS_TYPED;
#define ASCENDSIM_FORM(Element, form) \
    template <>                       \
    inline constexpr Word FORM<Element> = facts::form;
ASCENDSIM_FORM(int4b_t, PACKED_INT4)
ASCENDSIM_FORM(fp8_e4m3fn_t, FLOAT8_E4M3)
ASCENDSIM_FORM(fp8_e5m2_t, FLOAT8_E5M2)
ASCENDSIM_FORM(hifloat8_t, HIFLOAT8)
ASCENDSIM_FORM(fp4x2_e2m1_t, FLOAT4_E2M1)
ASCENDSIM_FORM(fp4x2_e1m2_t, FLOAT4_E1M2)
#undef ASCENDSIM_FORM

template <class T>
inline constexpr Word form_of = FORM<AscendC::PrimT<T>>;

// Some kernels never give their tensor of sums an address.
template <class T>
ASCENDSIM_API View sums_at(const AscendC::LocalTensor<T>& sums) {
    View view = sums;
    if (view.origin || !locals().is_cube) return view;
    view.origin = isa::unset_sums("L0C").address, view.address += view.origin;
    return view;
}

template <class T>
inline constexpr Word bits_of = 8 * sizeof(AscendC::PrimT<T>) / elements_per_byte<AscendC::PrimT<T>>;

}  // namespace ascendsim
