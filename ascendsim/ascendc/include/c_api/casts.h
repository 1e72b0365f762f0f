// The C API's casts. Their operands say what the dtypes are, and their names say the rest.
#pragma once

#if __NPU_ARCH__ == 3510

#include "c_api/registers.h"

#define ASCENDSIM_C_CAST_AS(name, MODE, SATURATION, part)                                                      \
    template <class S, class V>                                                                                \
    ASCENDSIM_API void name(S& dst, const V& src, const vector_bool& mask) {                                   \
        using namespace ascendsim::registers;                                                                  \
        convert(ascendsim::facts::MODE, Saturation::SATURATION, numbers(dst), numbers(src), part, &mask.bits); \
    }
#define ASCENDSIM_C_CAST(name, MODE)             \
    ASCENDSIM_C_CAST_AS(name, MODE, OFF, 0)      \
    ASCENDSIM_C_CAST_AS(name##_v2, MODE, OFF, 1) \
    ASCENDSIM_C_CAST_AS(name##_sat, MODE, ON, 0) \
    ASCENDSIM_C_CAST_AS(name##_sat_v2, MODE, ON, 1)

#else

#include "c_api/vectors.h"

#define ASCENDSIM_C_CAST(name, MODE)                                                             \
    template <class T, class U>                                                                  \
    ASCENDSIM_API void name(T* dst, const U* src, uint32_t count) {                              \
        Cast(ASCENDSIM_C_TENSOR(dst), ASCENDSIM_C_TENSOR(src), AscendC::RoundMode::MODE, count); \
    }                                                                                            \
    ASCENDSIM_C_THEN_SYNC(name)

#endif

#define ASCENDSIM_C_EXACT(name) ASCENDSIM_C_CAST(asc_##name, CAST_NONE)
#define ASCENDSIM_C_ROUNDED(name)                  \
    ASCENDSIM_C_CAST(asc_##name##_rn, CAST_RINT)   \
    ASCENDSIM_C_CAST(asc_##name##_rna, CAST_ROUND) \
    ASCENDSIM_C_CAST(asc_##name##_rd, CAST_FLOOR)  \
    ASCENDSIM_C_CAST(asc_##name##_ru, CAST_CEIL)   \
    ASCENDSIM_C_CAST(asc_##name##_rz, CAST_TRUNC)

// clang-format off
#define ASCENDSIM_C_EXACT_CASTS(X) \
    X(half2float) X(bfloat162float) X(int82half) X(uint82half) X(int162float) X(int82int16) X(int82int32) \
    X(uint82uint16) X(uint82uint32) X(int162int32) X(int162uint32) X(int162uint8) X(uint162uint32) X(uint162uint8) \
    X(int322int16) X(int322uint16) X(int322uint8) X(int322int64) X(uint322int16) X(uint322uint16) X(uint322uint8) \
    X(int642int32)
#define ASCENDSIM_C_ROUNDED_CASTS(X) \
    X(float2half) X(float2bfloat16) X(float2int16) X(float2int32) X(float2int64) X(half2bfloat16) X(half2int8) \
    X(half2uint8) X(half2int16) X(half2int32) X(bfloat162half) X(bfloat162int32) X(int162half) X(int322float) \
    X(int642float)
// clang-format on
ASCENDSIM_C_EXACT_CASTS(ASCENDSIM_C_EXACT)
ASCENDSIM_C_ROUNDED_CASTS(ASCENDSIM_C_ROUNDED)
ASCENDSIM_C_CAST(asc_float2half_ro, CAST_ODD)
