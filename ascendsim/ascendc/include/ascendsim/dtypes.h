// C++ types as the machine's dtypes, and scalars as its operands.
#pragma once

#include "ascendsim/coordinates.h"
#include "ascendsim/floats.h"
#include "ascendsim/machine.h"

namespace AscendC {

// Two to a byte.
struct int4b_t {
    uint8_t storage;
};

}  // namespace AscendC

using AscendC::int4b_t;

namespace ascendsim {

template <class T>
struct Primitive {
    using type = T;
};
template <class T, AscendC::TPosition position, class Layout>
struct Primitive<AscendC::TensorTrait<T, position, Layout>> {
    using type = T;
};

template <size_t bytes>
using Unsigned =
    std::conditional_t<bytes == 1, uint8_t,
                       std::conditional_t<bytes == 2, uint16_t, std::conditional_t<bytes == 4, uint32_t, uint64_t>>>;

// Types with no arithmetic on the machine are unsigned integers of their size, which copies can move.
template <class T>
constexpr DType plain_dtype() {
    constexpr bool is_signed = std::is_signed_v<T> && !std::is_same_v<T, char>;
    if (sizeof(T) == 2) return is_signed ? DType::int16 : DType::uint16;
    if (sizeof(T) == 4) return is_signed ? DType::int32 : DType::uint32;
    if (sizeof(T) == 8) return is_signed ? DType::int64 : DType::uint64;
    return is_signed ? DType::int8 : DType::uint8;
}

template <class T>
inline constexpr DType dtype_of = plain_dtype<T>();
template <class T>
inline constexpr DType dtype_of<const T> = dtype_of<T>;
template <>
inline constexpr DType dtype_of<half> = DType::float16;
template <>
inline constexpr DType dtype_of<bfloat16_t> = DType::bfloat16;
template <>
inline constexpr DType dtype_of<float> = DType::float32;
template <>
inline constexpr DType dtype_of<double> = DType::float64;

// Whether the machine takes it for an unsigned integer, though it is some other kind of number.
template <class T>
inline constexpr bool is_only_moved = false;

template <class T>
inline constexpr uint64_t elements_per_byte = 1;
template <>
inline constexpr uint64_t elements_per_byte<int4b_t> = 2;

template <class T>
ASCENDSIM_API constexpr uint64_t bytes_of(uint64_t count) {
    return count * sizeof(T) / elements_per_byte<T>;
}

template <class T>
ASCENDSIM_API Scalar scalar(T value) {
    if constexpr (std::is_integral_v<T>) {
        return {static_cast<Word>(value), dtype_of<T>};
    } else {
        return {static_cast<Word>(__builtin_bit_cast(Unsigned<sizeof(T)>, value)), dtype_of<T>};
    }
}

template <class T>
ASCENDSIM_API constexpr T from_bits(uint64_t bits) {
    if constexpr (std::is_same_v<T, bool>) {
        return static_cast<uint8_t>(bits) != 0;
    } else {
        return __builtin_bit_cast(T, static_cast<Unsigned<sizeof(T)>>(bits));
    }
}

template <class T>
ASCENDSIM_API View view_at(const volatile T* pointer) {
    return {reinterpret_cast<uint64_t>(pointer), reinterpret_cast<uint64_t>(pointer), dtype_of<T>};
}

template <class T>
ASCENDSIM_API T load(View view, Word index) {
    view.dtype = dtype_of<Unsigned<sizeof(T)>>;  // the machine would hand a float back as a double
    return from_bits<T>(isa::get_value(view, index));
}

}  // namespace ascendsim

namespace AscendC {
template <class T>
using PrimT = typename ascendsim::Primitive<T>::type;
namespace isa = ascendsim::isa;
}  // namespace AscendC
