// The scalar unit in the C API: its functions of bits, its control register and its cache.
#pragma once

#include "c_api/builtins.h"
#include "kernel_operator.h"

ASCENDSIM_API int64_t asc_popc(uint64_t bits) { return bcnt1(bits); }
ASCENDSIM_API int64_t asc_zero_bits_cnt(uint64_t bits) { return bcnt0(bits); }
ASCENDSIM_API int64_t asc_ffs(uint64_t bits) { return sff1(bits); }
ASCENDSIM_API int64_t asc_ffz(uint64_t bits) { return sff0(bits); }
ASCENDSIM_API int64_t asc_clz(uint64_t bits) { return clz(bits); }
ASCENDSIM_API int64_t asc_sflbits(int64_t value) { return sflbits(value); }
ASCENDSIM_API uint64_t asc_set_nthbit(uint64_t bits, int64_t position) { return sbitset1(bits, position); }
ASCENDSIM_API uint64_t asc_clear_nthbit(uint64_t bits, int64_t position) { return sbitset0(bits, position); }
ASCENDSIM_API int64_t asc_get_ctrl() { return get_ctrl(); }
ASCENDSIM_API void asc_set_ctrl(uint64_t bits) { set_ctrl(bits); }

#define ASCENDSIM_C_SCALAR_CAST(suffix, MODE)                                  \
    ASCENDSIM_API int32_t asc_float2int32_##suffix(float value) {              \
        return AscendC::Cast<float, int32_t, AscendC::RoundMode::MODE>(value); \
    }
ASCENDSIM_C_SCALAR_CAST(rn, CAST_RINT)
ASCENDSIM_C_SCALAR_CAST(rna, CAST_ROUND)
ASCENDSIM_C_SCALAR_CAST(rd, CAST_FLOOR)
ASCENDSIM_C_SCALAR_CAST(ru, CAST_CEIL)

template <class T>
ASCENDSIM_API void asc_store_dev(T* address, std::type_identity_t<T> value) {
    AscendC::WriteGmByPassDCache(address, value);
}

ASCENDSIM_API void asc_dcci_entire_out() { asc_dcci_entire(nullptr); }
ASCENDSIM_API void asc_dcci_entire_all() { asc_dcci_entire_out(); }

// No result depends on a preload.
ASCENDSIM_API void asc_datacache_preload(const uint64_t*, int64_t) {}
ASCENDSIM_API void asc_icache_preload(const void*, int64_t) {}
