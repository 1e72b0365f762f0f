// The number formats of 8 and 4 bits. The machine moves them as bytes, and computes with them only in casts.
#pragma once

#include "ascendsim/dtypes.h"

// A kernel copies the compiler's own types to and from volatile memory. Templates leave a class trivially copyable.
#define ASCENDSIM_VOLATILE_COPIES(Self)                                                         \
    template <class Other, std::enable_if_t<std::is_same_v<Other, Self>, int> = 0>              \
    Self(const volatile Other& other)                                                           \
        : Self(::ascendsim::from_bits<Other>(                                                   \
              reinterpret_cast<const volatile ::ascendsim::Unsigned<sizeof other>&>(other))) {} \
    template <class = void>                                                                     \
    void operator=(Self other) volatile {                                                       \
        using Bits = ::ascendsim::Unsigned<sizeof other>;                                       \
        reinterpret_cast<volatile Bits&>(*this) = __builtin_bit_cast(Bits, other);              \
    }

namespace ascendsim {

// One number, or a pair of 4 bits each with the first one low.
template <Word form, int per_byte = 1>
struct NarrowByte {
    static constexpr Word FORM = form;
    static constexpr int PER_BYTE = per_byte;

    NarrowByte() = default;
    ASCENDSIM_VOLATILE_COPIES(NarrowByte)

    template <class T, std::enable_if_t<std::is_arithmetic_v<T> || std::is_same_v<T, half>, int> = 0>
    ASCENDSIM_API constexpr NarrowByte(T value) : storage(std::is_integral_v<T> && value == 0 ? 0 : rounded(value)) {}

    // Not ASCENDSIM_API: `this` may point into a tensor.
    template <class T, std::enable_if_t<std::is_convertible_v<float, T> && sizeof(T) != 1 && per_byte == 1, int> = 0>
    explicit operator T() const {
        return static_cast<T>(widened(storage));
    }
    operator float() const requires(per_byte == 1) { return widened(storage); }
    float ToFloat() const { return *this; }

    uint8_t storage;

private:
    ASCENDSIM_API static uint8_t rounded(float value) {
        uint8_t bits = 0;
        if (per_byte == 2 || form == facts::NARROW_FLOAT8_E8M0FNU) {
            if (value != 0) refuse("a number other than 0 as a pair of 4 bits or as fp8_e8m0_t");
            return bits;
        }
        Word mode = form == facts::NARROW_HIFLOAT8 ? facts::CAST_ROUND : facts::CAST_RINT;
        isa::register_narrow(form, static_cast<Word>(DType::float32), mode, false, reinterpret_cast<Word>(&bits),
                             reinterpret_cast<Word>(&value), 1);
        return bits;
    }
    ASCENDSIM_API static float widened(uint8_t bits) {
        std::conditional_t<form == facts::NARROW_FLOAT8_E8M0FNU, bfloat16_t, float> value = 0;
        isa::register_widen(form, static_cast<Word>(dtype_of<decltype(value)>), reinterpret_cast<Word>(&value),
                            reinterpret_cast<Word>(&bits), 1);
        return value;
    }
};

template <class T>
concept Narrow = std::is_same_v<T, NarrowByte<T::FORM, T::PER_BYTE>>;

template <Word form, int per_byte>
inline constexpr bool is_only_moved<NarrowByte<form, per_byte>> = true;

}  // namespace ascendsim

using fp8_e4m3fn_t = ascendsim::NarrowByte<ascendsim::facts::NARROW_FLOAT8_E4M3FN>;
using fp8_e5m2_t = ascendsim::NarrowByte<ascendsim::facts::NARROW_FLOAT8_E5M2>;
using fp8_e8m0_t = ascendsim::NarrowByte<ascendsim::facts::NARROW_FLOAT8_E8M0FNU>;
using hifloat8_t = ascendsim::NarrowByte<ascendsim::facts::NARROW_HIFLOAT8>;
using fp4x2_e2m1_t = ascendsim::NarrowByte<ascendsim::facts::NARROW_FLOAT4_E2M1FN, 2>;
using fp4x2_e1m2_t = ascendsim::NarrowByte<ascendsim::facts::NARROW_FLOAT4_E1M2, 2>;
using int4x2_t = ascendsim::NarrowByte<ascendsim::facts::NARROW_INT4, 2>;

// The compiler's own names.
using float8_e4m3_t = fp8_e4m3fn_t;
using float8_e5m2_t = fp8_e5m2_t;
using float8_e8m0_t = fp8_e8m0_t;
using float4_e2m1x2_t = fp4x2_e2m1_t;
using float4_e1m2x2_t = fp4x2_e1m2_t;

// A tensor of these counts single numbers, as one of int4b_t does. One of int4x2_t counts pairs.
template <>
inline constexpr uint64_t ascendsim::elements_per_byte<fp4x2_e2m1_t> = 2;
template <>
inline constexpr uint64_t ascendsim::elements_per_byte<fp4x2_e1m2_t> = 2;

namespace AscendC {
using ::fp4x2_e1m2_t, ::fp4x2_e2m1_t, ::fp8_e4m3fn_t, ::fp8_e5m2_t, ::fp8_e8m0_t, ::hifloat8_t, ::int4x2_t;
}
