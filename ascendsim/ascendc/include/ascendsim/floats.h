// half and bfloat16_t. They are classes because compilers' own types differ in what they round, where they exist.
#pragma once

#include <type_traits>

#include "ascendsim/keywords.h"

namespace ascendsim {

template <int exponent_bits, int fraction_bits>
class NarrowFloat {
public:
    NarrowFloat() = default;

    template <class T, std::enable_if_t<std::is_arithmetic_v<T> || std::is_enum_v<T>, int> = 0>
    constexpr NarrowFloat(T value) : bits_(rounded(static_cast<double>(value))) {}

    template <int other_exponent, int other_fraction>
    constexpr NarrowFloat(NarrowFloat<other_exponent, other_fraction> other)
        : bits_(rounded(static_cast<float>(other))) {}

    // Templates, since a copy constructor or an assignment of our own would not be trivial.
    template <class T,
              std::enable_if_t<std::is_same_v<T, volatile NarrowFloat> || std::is_same_v<T, const volatile NarrowFloat>,
                               int> = 0>
    NarrowFloat(T& other) : bits_(other.bits_) {}
    template <class T = void>
    void operator=(NarrowFloat other) volatile {
        bits_ = other.bits_;
    }

    // Not ASCENDSIM_API: `this` may point into a tensor.
    constexpr operator float() const { return widened(bits_); }
    operator float() const volatile { return widened(bits_); }
    ASCENDSIM_API constexpr float ToFloat() const { return *this; }
    ASCENDSIM_API constexpr NarrowFloat operator-() const { return -static_cast<float>(*this); }

    // With its own type or an integer, the result is rounded to this type. Wider floats take the built-in operators.
    template <class T>
    static constexpr bool stays_narrow = std::is_same_v<T, NarrowFloat> || std::is_integral_v<T>;

#define ASCENDSIM_OPERATOR(symbol)                                                                                \
    template <class Own, class T, std::enable_if_t<std::is_same_v<Own, NarrowFloat> && stays_narrow<T>, int> = 0> \
    friend constexpr NarrowFloat operator symbol(Own left, T right) {                                             \
        return static_cast<float>(left) symbol static_cast<float>(NarrowFloat(right));                            \
    }                                                                                                             \
    template <class T, std::enable_if_t<std::is_integral_v<T>, int> = 0>                                          \
    friend constexpr NarrowFloat operator symbol(T left, NarrowFloat right) {                                     \
        return NarrowFloat(left) symbol right;                                                                    \
    }                                                                                                             \
    template <class T>                                                                                            \
    constexpr NarrowFloat& operator symbol##=(T right) {                                                          \
        return *this = NarrowFloat(*this symbol right);                                                           \
    }                                                                                                             \
    template <class T>                                                                                            \
    void operator symbol##=(T right) volatile {                                                                   \
        *this = NarrowFloat(NarrowFloat(*this) symbol right);                                                     \
    }
    ASCENDSIM_OPERATOR(+)
    ASCENDSIM_OPERATOR(-)
    ASCENDSIM_OPERATOR(*)
    ASCENDSIM_OPERATOR(/)
#undef ASCENDSIM_OPERATOR

private:
    static constexpr int BIAS = (1 << (exponent_bits - 1)) - 1;
    static constexpr int DOUBLE_BIAS = 1023, DOUBLE_FRACTION = 52, DOUBLE_SPECIAL = 2047;
    static constexpr uint16_t SIGN = 1 << (exponent_bits + fraction_bits), FRACTION = (1 << fraction_bits) - 1;
    static constexpr uint16_t INFINITE = SIGN - 1 - FRACTION, QUIET = 1 << (fraction_bits - 1);

    ASCENDSIM_API static constexpr double power_of_two(int exponent) {
        return __builtin_bit_cast(double, static_cast<uint64_t>(exponent + DOUBLE_BIAS) << DOUBLE_FRACTION);
    }

    ASCENDSIM_API static constexpr float widened(uint16_t bits) {
        uint64_t exponent = (bits & INFINITE) >> fraction_bits, fraction = bits & FRACTION;
        double size = fraction * power_of_two(1 - BIAS - fraction_bits);
        if (exponent != 0) {
            uint64_t wide = (bits & INFINITE) == INFINITE ? DOUBLE_SPECIAL : exponent + DOUBLE_BIAS - BIAS;
            size = __builtin_bit_cast(double, wide << DOUBLE_FRACTION | fraction << (DOUBLE_FRACTION - fraction_bits));
        }
        return static_cast<float>(bits & SIGN ? -size : size);
    }

    // To nearest, ties to even.
    ASCENDSIM_API static constexpr uint16_t rounded(double value) {
        uint64_t wide = __builtin_bit_cast(uint64_t, value);
        uint16_t sign = wide >> 63 ? SIGN : 0;
        if (value != value) return sign | INFINITE | QUIET;
        int exponent = static_cast<int>(wide >> DOUBLE_FRACTION & DOUBLE_SPECIAL) - DOUBLE_BIAS;
        if (exponent > BIAS) return sign | INFINITE;
        if (exponent < 1 - BIAS) exponent = 1 - BIAS;
        double units = (sign ? -value : value) * power_of_two(fraction_bits - exponent);
        int whole = static_cast<int>(units);
        whole += units - whole > 0.5 || (units - whole == 0.5 && whole % 2);
        return static_cast<uint16_t>(sign | (((exponent + BIAS - 1) << fraction_bits) + whole));
    }

    uint16_t bits_;
};

}  // namespace ascendsim

using half = ascendsim::NarrowFloat<5, 10>;
using float16_t = half;
using bfloat16_t = ascendsim::NarrowFloat<8, 7>;
using float32_t = float;
