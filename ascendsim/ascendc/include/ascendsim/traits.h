// AscendC::Std, and the library's older questions about types.
#pragma once

#include <tuple>
#include <type_traits>
#include <utility>

#include "ascendsim/floats.h"

namespace AscendC {

namespace Std {
using std::add_const, std::add_const_t, std::add_cv, std::add_cv_t, std::add_lvalue_reference,
    std::add_lvalue_reference_t, std::add_pointer, std::add_pointer_t, std::add_rvalue_reference,
    std::add_rvalue_reference_t, std::add_volatile, std::add_volatile_t, std::bool_constant, std::conditional,
    std::conditional_t, std::conjunction, std::decay, std::decay_t, std::declval, std::disjunction, std::enable_if,
    std::enable_if_t, std::false_type, std::forward, std::forward_as_tuple, std::get, std::index_sequence,
    std::integer_sequence, std::integral_constant, std::is_array, std::is_array_v, std::is_base_of, std::is_base_of_v,
    std::is_const, std::is_const_v, std::is_convertible, std::is_convertible_v, std::is_integral, std::is_integral_v,
    std::is_pointer, std::is_pointer_v, std::is_reference, std::is_reference_v, std::is_same, std::is_same_v,
    std::is_void, std::is_void_v, std::make_index_sequence, std::make_tuple, std::move, std::remove_const,
    std::remove_const_t, std::remove_cv, std::remove_cv_t, std::remove_cvref, std::remove_cvref_t, std::remove_pointer,
    std::remove_pointer_t, std::remove_reference, std::remove_reference_t, std::remove_volatile, std::remove_volatile_t,
    std::tie, std::true_type, std::tuple, std::tuple_element, std::tuple_size, std::tuple_size_v, std::void_t,
    std::is_class, std::is_class_v, std::is_function, std::is_function_v, std::is_union, std::is_union_v,
    std::make_integer_sequence, std::remove_extent, std::remove_extent_t, std::ignore;

template <class T, class... Choices>
struct is_one_of : bool_constant<(is_same_v<T, Choices> || ...)> {};
template <class T, class... Choices>
inline constexpr bool is_one_of_v = is_one_of<T, Choices...>::value;

template <class T>
struct is_floating_point : is_one_of<remove_cv_t<T>, half, bfloat16_t, float, double, long double> {};
template <class T>
inline constexpr bool is_floating_point_v = is_floating_point<T>::value;

template <class T>
struct is_tuple : false_type {};
template <class... Members>
struct is_tuple<tuple<Members...>> : true_type {};
template <class T>
inline constexpr bool is_tuple_v = is_tuple<remove_cvref_t<T>>::value;

template <class...>
inline constexpr bool always_false_v = false;

template <class T, T... values>
using IntegerSequence = integer_sequence<T, values...>;
template <class T, T count>
using MakeIntegerSequence = make_integer_sequence<T, count>;

template <size_t value>
using Int = integral_constant<size_t, value>;

template <class T, class U>
constexpr T min(T first, U second) {
    return first < second ? first : second;
}
template <class T, class U>
constexpr T max(T first, U second) {
    return first > second ? first : second;
}
template <class T, class U>
constexpr auto ceil_div(T number, U divisor) {
    return (number + divisor - 1) / divisor;
}
template <class T, class U>
constexpr auto ceil_division(T number, U divisor) {
    return ceil_div(number, divisor);
}

template <class T>
constexpr T abs(T value) {
    return value <= 0 ? static_cast<T>(0 - value) : value;
}

template <class T>
T sqrt(T value) {
    return static_cast<T>(__builtin_sqrt(static_cast<double>(value)));
}

template <class T, class U>
constexpr auto ceil_align(T number, U unit) {
    return ceil_div(number, unit) * unit;
}
}  // namespace Std

template <bool truth>
struct BoolInst : std::bool_constant<truth> {
    using Type = BoolInst;
};
using TrueType = BoolInst<true>;
using FalseType = BoolInst<false>;

template <class T, class U>
struct IsSameType : BoolInst<std::is_same_v<T, U>> {};
template <bool condition, class T, class U>
struct Conditional : std::conditional<condition, T, U> {};
template <class... Types>
struct Tuple {};

template <class T, class... Choices>
constexpr bool SupportType() {
    return Std::is_one_of_v<T, Choices...>;
}
template <class T, int... sizes>
constexpr bool SupportBytes() {
    return ((sizeof(T) == sizes) || ...);
}

}  // namespace AscendC
