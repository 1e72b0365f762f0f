// The compiler's own functions of the scalar unit. They are templates, so that they give way to a kernel's own.
#pragma once

#include "ascendsim/scalars.h"
#include "simt/bridge.h"

#define ASCENDSIM_C_BUILTIN(name, parameters, ...) \
    template <class = void>                        \
    ASCENDSIM_API auto name parameters {           \
        return __VA_ARGS__;                        \
    }
ASCENDSIM_C_BUILTIN(bcnt0, (uint64_t bits), AscendC::GetBitCount<0>(bits))
ASCENDSIM_C_BUILTIN(bcnt1, (uint64_t bits), AscendC::GetBitCount<1>(bits))
ASCENDSIM_C_BUILTIN(sff0, (uint64_t bits), AscendC::GetSFFValue<0>(bits))
ASCENDSIM_C_BUILTIN(sff1, (uint64_t bits), AscendC::GetSFFValue<1>(bits))
ASCENDSIM_C_BUILTIN(clz, (uint64_t bits), AscendC::CountLeadingZero(bits))
ASCENDSIM_C_BUILTIN(sflbits, (int64_t value), AscendC::CountBitsCntSameAsSignBit(value))
ASCENDSIM_C_BUILTIN(sbitset0, (uint64_t bits, int64_t position), bits & ~(uint64_t{1} << (position & 63)))
ASCENDSIM_C_BUILTIN(sbitset1, (uint64_t bits, int64_t position), bits | uint64_t{1} << (position & 63))
ASCENDSIM_C_BUILTIN(get_ctrl, (), ascendsim::isa::get_ctrl_spr(0, 63))
ASCENDSIM_C_BUILTIN(set_ctrl, (uint64_t bits), ascendsim::isa::set_ctrl_spr(0, 63, bits))
#undef ASCENDSIM_C_BUILTIN

// It flushes the scalar unit's cache. A thread sees every store at once here, so there it changes nothing.
ASCENDSIM_API void __builtin_cce_dcci(const volatile void* address, int is_entire, int) {
    using namespace ascendsim;
    if (simt::is_thread()) return;
    isa::data_cache_clean_and_invalid(
        is_entire ? any_allocation() : view_at(static_cast<const volatile uint8_t*>(address)), is_entire);
}
ASCENDSIM_API void asc_dcci_single(const volatile void* address) { __builtin_cce_dcci(address, false, 0); }
ASCENDSIM_API void asc_dcci_entire(const volatile void* address) { __builtin_cce_dcci(address, true, 0); }
