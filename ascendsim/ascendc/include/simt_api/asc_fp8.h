// A thread's conversions of pairs of 8-bit floats.
#pragma once

#if __NPU_ARCH__ == 3510

#include "register/narrow_types.h"
#include "simt/halves.h"

using hifloat8x2_t = ascendsim::simt::Pair<hifloat8_t>;
using float8_e4m3x2_t = ascendsim::simt::Pair<float8_e4m3_t>;
using float8_e5m2x2_t = ascendsim::simt::Pair<float8_e5m2_t>;
using __asc_fp8x2_storage_t = unsigned short;
enum __asc_fp8_interpretation_t { __ASC_E4M3, __ASC_E5M2 };
enum __asc_saturation_t { __ASC_NOSAT, __ASC_SATFINITE };

namespace ascendsim::simt {

template <class To, class Two>
ASCENDSIM_API Pair<To> narrowed(Two numbers, AscendC::RoundMode mode, bool saturates) {
    return {converted<To>(numbers.x, static_cast<Word>(mode), saturates),
            converted<To>(numbers.y, static_cast<Word>(mode), saturates)};
}

}  // namespace ascendsim::simt

#define ASCENDSIM_SIMT_TO_HIFLOAT(suffix, MODE, saturates)                                    \
    ASCENDSIM_API hifloat8x2_t __float22hif82_##suffix(float2 x) {                            \
        return ascendsim::simt::narrowed<hifloat8_t>(x, AscendC::RoundMode::MODE, saturates); \
    }                                                                                         \
    ASCENDSIM_API hifloat8x2_t __half22hif82_##suffix(half2 x) {                              \
        return ascendsim::simt::narrowed<hifloat8_t>(x, AscendC::RoundMode::MODE, saturates); \
    }
ASCENDSIM_SIMT_TO_HIFLOAT(rna, CAST_ROUND, false)
ASCENDSIM_SIMT_TO_HIFLOAT(rna_sat, CAST_ROUND, true)
ASCENDSIM_SIMT_TO_HIFLOAT(rh, CAST_HYBRID, false)
ASCENDSIM_SIMT_TO_HIFLOAT(rh_sat, CAST_HYBRID, true)
#undef ASCENDSIM_SIMT_TO_HIFLOAT

ASCENDSIM_API float2 __hif822float2(hifloat8x2_t pair) { return {pair.x, pair.y}; }
ASCENDSIM_API half2 __hif822half2(hifloat8x2_t pair) { return {pair.x.ToFloat(), pair.y.ToFloat()}; }
ASCENDSIM_API float2 __e4m3x22float2(float8_e4m3x2_t pair) { return {pair.x, pair.y}; }
ASCENDSIM_API float2 __e5m2x22float2(float8_e5m2x2_t pair) { return {pair.x, pair.y}; }

ASCENDSIM_API __asc_fp8x2_storage_t __asc_cvt_float2_to_fp8x2(float2 x, __asc_saturation_t saturation,
                                                              __asc_fp8_interpretation_t format) {
    using ascendsim::simt::narrowed;
    constexpr auto mode = AscendC::RoundMode::CAST_RINT;
    bool saturates = saturation == __ASC_SATFINITE;
    return format == __ASC_E4M3 ? __builtin_bit_cast(unsigned short, narrowed<float8_e4m3_t>(x, mode, saturates))
                                : __builtin_bit_cast(unsigned short, narrowed<float8_e5m2_t>(x, mode, saturates));
}

#endif
