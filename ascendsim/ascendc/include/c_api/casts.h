// The C API's casts. Their operands say what the dtypes are, and their names say the rest.
#pragma once

#if __NPU_ARCH__ == 3510

#include "c_api/registers.h"

#define ASCENDSIM_C_CAST_AS(name, MODE, SATURATION, part)                             \
    template <class S, class V>                                                       \
    ASCENDSIM_API void name(S& dst, const V& src, const vector_bool& mask) {          \
        using namespace ascendsim::registers;                                         \
        cast(dst, src, AscendC::RoundMode::MODE, Saturation::SATURATION, part, mask); \
    }
#define ASCENDSIM_C_CAST(name, MODE)             \
    ASCENDSIM_C_CAST_AS(name, MODE, OFF, 0)      \
    ASCENDSIM_C_CAST_AS(name##_v2, MODE, OFF, 1) \
    ASCENDSIM_C_CAST_AS(name##_sat, MODE, ON, 0) \
    ASCENDSIM_C_CAST_AS(name##_sat_v2, MODE, ON, 1)
// Where the lanes of one side are four times as wide, there are two more places for those of the other.
#define ASCENDSIM_C_LATER_PLACES(name, MODE)        \
    ASCENDSIM_C_CAST_AS(name##_v3, MODE, OFF, 2)    \
    ASCENDSIM_C_CAST_AS(name##_v4, MODE, OFF, 3)    \
    ASCENDSIM_C_CAST_AS(name##_sat_v3, MODE, ON, 2) \
    ASCENDSIM_C_CAST_AS(name##_sat_v4, MODE, ON, 3)
#define ASCENDSIM_C_FOUR_PLACES(name, MODE) ASCENDSIM_C_CAST(name, MODE) ASCENDSIM_C_LATER_PLACES(name, MODE)

#else

#include "c_api/vectors.h"

#define ASCENDSIM_C_CAST(name, MODE)                                                                              \
    template <class T, class U>                                                                                   \
    ASCENDSIM_API void name(T* dst, const U* src, uint32_t count) {                                               \
        Cast(ASCENDSIM_C_TENSOR(dst), ASCENDSIM_C_TENSOR(src), AscendC::RoundMode::MODE, count);                  \
    }                                                                                                             \
    template <class T, class U>                                                                                   \
    ASCENDSIM_API void name(T* dst, const U* src, uint8_t repeats, ASCENDSIM_C_STRIDES_OF_ONE) {                  \
        AscendC::Cast<T, U, false>(ASCENDSIM_C_TENSOR(dst), ASCENDSIM_C_TENSOR(src), AscendC::RoundMode::MODE, 0, \
                                   repeats, {dst_block, src_block, dst_repeat, src_repeat});                      \
    }                                                                                                             \
    ASCENDSIM_C_THEN_SYNC(name)

#endif

#define ASCENDSIM_C_EXACT(name) ASCENDSIM_C_CAST(asc_##name, CAST_NONE)
#define ASCENDSIM_C_MODES(DEFINE, name)  \
    DEFINE(asc_##name##_rn, CAST_RINT)   \
    DEFINE(asc_##name##_rna, CAST_ROUND) \
    DEFINE(asc_##name##_rd, CAST_FLOOR)  \
    DEFINE(asc_##name##_ru, CAST_CEIL)   \
    DEFINE(asc_##name##_rz, CAST_TRUNC)
#define ASCENDSIM_C_ROUNDED(name) ASCENDSIM_C_MODES(ASCENDSIM_C_CAST, name)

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

#if __NPU_ARCH__ == 3510

ASCENDSIM_C_LATER_PLACES(asc_int82int32, CAST_NONE)
ASCENDSIM_C_LATER_PLACES(asc_uint82uint32, CAST_NONE)
ASCENDSIM_C_LATER_PLACES(asc_int322uint8, CAST_NONE)
ASCENDSIM_C_LATER_PLACES(asc_uint322uint8, CAST_NONE)
ASCENDSIM_C_FOUR_PLACES(asc_e4m32float, CAST_NONE)
ASCENDSIM_C_FOUR_PLACES(asc_e5m22float, CAST_NONE)
ASCENDSIM_C_FOUR_PLACES(asc_hif82float, CAST_NONE)
ASCENDSIM_C_FOUR_PLACES(asc_e2m1x22bfloat16, CAST_NONE)
ASCENDSIM_C_FOUR_PLACES(asc_e1m2x22bfloat16, CAST_NONE)
ASCENDSIM_C_FOUR_PLACES(asc_int4x22bfloat16, CAST_NONE)
ASCENDSIM_C_FOUR_PLACES(asc_int4x22half, CAST_NONE)
ASCENDSIM_C_FOUR_PLACES(asc_int4x22int16, CAST_NONE)
ASCENDSIM_C_FOUR_PLACES(asc_float2e4m3_rn, CAST_RINT)
ASCENDSIM_C_FOUR_PLACES(asc_float2e5m2_rn, CAST_RINT)
ASCENDSIM_C_FOUR_PLACES(asc_float2hif8_rna, CAST_ROUND)
ASCENDSIM_C_FOUR_PLACES(asc_float2hif8_rh, CAST_HYBRID)
ASCENDSIM_C_MODES(ASCENDSIM_C_FOUR_PLACES, half2int4x2)
ASCENDSIM_C_MODES(ASCENDSIM_C_FOUR_PLACES, bfloat162e2m1x2)
ASCENDSIM_C_MODES(ASCENDSIM_C_FOUR_PLACES, bfloat162e1m2x2)
ASCENDSIM_C_CAST(asc_hif82half, CAST_NONE)
ASCENDSIM_C_CAST(asc_half2hif8_rna, CAST_ROUND)
ASCENDSIM_C_CAST(asc_half2hif8_rh, CAST_HYBRID)

ASCENDSIM_C_AS(rint, Truncate<DefaultType, AscendC::RoundMode::CAST_RINT>)
ASCENDSIM_C_AS(round, Truncate<DefaultType, AscendC::RoundMode::CAST_ROUND>)
ASCENDSIM_C_AS(floor, Truncate<DefaultType, AscendC::RoundMode::CAST_FLOOR>)
ASCENDSIM_C_AS(ceil, Truncate<DefaultType, AscendC::RoundMode::CAST_CEIL>)
ASCENDSIM_C_AS(trunc, Truncate<DefaultType, AscendC::RoundMode::CAST_TRUNC>)

#else

ASCENDSIM_C_EXACT(float2half)
ASCENDSIM_C_EXACT(half2int8)
ASCENDSIM_C_EXACT(half2uint8)
ASCENDSIM_C_EXACT(int162half)
ASCENDSIM_C_EXACT(int322float)
ASCENDSIM_C_EXACT(deq_int322half)
ASCENDSIM_C_EXACT(int42half)
ASCENDSIM_C_EXACT(half2int4)
ASCENDSIM_C_ROUNDED(half2int4)
ASCENDSIM_C_ROUNDED(float2float)

#endif
