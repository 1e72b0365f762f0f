// A thread's conversions with a rounding mode, which are one lane of the machine's casts.
#pragma once

#include "ascendsim/casts.h"
#include "register/narrow_types.h"

namespace ascendsim::simt {

template <Narrow To, class From>
ASCENDSIM_API To converted(From value, Word mode, bool saturates = false) {
    To result;
    isa::register_narrow(To::FORM, static_cast<Word>(dtype_of<From>), mode, isa::register_saturation(saturates),
                         reinterpret_cast<Word>(&result), reinterpret_cast<Word>(&value), 1);
    return result;
}

template <class To, class From>
ASCENDSIM_API To converted(From value, Word mode, bool saturates = false) {
    constexpr bool to_float = !std::is_integral_v<To>, from_float = !std::is_integral_v<From>;
    // The machine's lanes hold integers in an int64_t.
    if constexpr (std::is_unsigned_v<To> && sizeof(To) == 8 && from_float) {
        if (value >= 0x1p63f) return value >= 0x1p64f ? ~To{0} : static_cast<To>(static_cast<float>(value));
    } else if constexpr (std::is_unsigned_v<From> && sizeof(From) == 8 && to_float) {
        if (value >> 63 && !saturates) return converted<To>(static_cast<int64_t>(value >> 1 | (value & 1)), mode) * 2;
    }
    Word to = static_cast<Word>(dtype_of<To>), source = scalar(value).bits, result = 0;
    Word target = reinterpret_cast<Word>(&result), first = reinterpret_cast<Word>(&source);
    isa::register_lanes(facts::REGISTER_CONVERT_0 + mode, to, static_cast<Word>(dtype_of<From>), target, first, first,
                        1);
    if (saturates && to_float && sizeof(To) == 2)
        isa::register_lanes(facts::REGISTER_SATURATE, to, to, target, target, target, 1);
    return from_bits<To>(result);
}

}  // namespace ascendsim::simt

#define ASCENDSIM_SIMT_CONVERSION(name, From, To, MODE, saturates) \
    ASCENDSIM_API To name(From x) { return ascendsim::simt::converted<To>(x, ascendsim::facts::MODE, saturates); }
#define ASCENDSIM_SIMT_ROUNDINGS(DEFINE, name, suffix, From, To, saturates) \
    DEFINE(name##_rn##suffix, From, To, CAST_RINT, saturates)               \
    DEFINE(name##_rz##suffix, From, To, CAST_TRUNC, saturates)              \
    DEFINE(name##_rd##suffix, From, To, CAST_FLOOR, saturates)              \
    DEFINE(name##_ru##suffix, From, To, CAST_CEIL, saturates)               \
    DEFINE(name##_rna##suffix, From, To, CAST_ROUND, saturates)
#define ASCENDSIM_SIMT_CONVERSIONS(from, to, From, To) \
    ASCENDSIM_SIMT_ROUNDINGS(ASCENDSIM_SIMT_CONVERSION, __##from##2##to, , From, To, false)
#define ASCENDSIM_SIMT_BOTH_WAYS(one, other, One, Other) \
    ASCENDSIM_SIMT_CONVERSIONS(one, other, One, Other)   \
    ASCENDSIM_SIMT_CONVERSIONS(other, one, Other, One)
#define ASCENDSIM_SIMT_WITH_INTEGERS(name, Float)         \
    ASCENDSIM_SIMT_CONVERSIONS(name, name, Float, Float)  \
    ASCENDSIM_SIMT_BOTH_WAYS(name, int, Float, int)       \
    ASCENDSIM_SIMT_BOTH_WAYS(name, uint, Float, unsigned) \
    ASCENDSIM_SIMT_BOTH_WAYS(name, ll, Float, long long)  \
    ASCENDSIM_SIMT_BOTH_WAYS(name, ull, Float, unsigned long long)
ASCENDSIM_SIMT_WITH_INTEGERS(float, float)

ASCENDSIM_API float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
ASCENDSIM_API float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
ASCENDSIM_API int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
ASCENDSIM_API unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }

namespace AscendC::Simt {

enum class SatMode { NO_SAT, SAT };

template <class T, class U, RoundMode mode, SatMode saturation = SatMode::NO_SAT>
ASCENDSIM_API T Cast(U x) {
    static_assert(mode <= RoundMode::CAST_ODD, "ascendsim does not model this rounding mode");
    return ascendsim::simt::converted<T>(x, static_cast<int>(mode), saturation == SatMode::SAT);
}

}  // namespace AscendC::Simt
