// Layouts, which map coordinates to elements, and the tensor types that carry one.
#pragma once

#include "ascendsim/constants.h"
#include "ascendsim/traits.h"

namespace AscendC {

#define ASCENDSIM_TUPLE(Name)                             \
    template <class... Parts>                             \
    using Name = Std::tuple<Parts...>;                    \
    template <class... Parts>                             \
    constexpr Name<Parts...> Make##Name(Parts... parts) { \
        return {parts...};                                \
    }
ASCENDSIM_TUPLE(Shape)
ASCENDSIM_TUPLE(Stride)
ASCENDSIM_TUPLE(Coord)
#undef ASCENDSIM_TUPLE

}  // namespace AscendC

namespace ascendsim {

// Calls `visit` with the corresponding members of tuples of one length.
template <class Visit, class First, class... Others>
constexpr void for_each_axis(Visit visit, const First& first, const Others&... others) {
    auto visit_one = [&]<size_t axis>() { visit(std::get<axis>(first), std::get<axis>(others)...); };
    [&]<size_t... axes>(std::index_sequence<axes...>) { (visit_one.template operator()<axes>(), ...); }
    (std::make_index_sequence<std::tuple_size_v<First>>());
}

// Calls `visit(length, step)` for each axis, however deep it is nested.
template <class Visit, class Lengths, class Steps>
constexpr void for_each_leaf(Visit visit, const Lengths& shape, const Steps& stride) {
    if constexpr (AscendC::Std::is_tuple_v<Lengths>) {
        for_each_axis([&](auto length, auto step) { for_each_leaf(visit, length, step); }, shape, stride);
    } else {
        visit(static_cast<size_t>(shape), static_cast<size_t>(stride));
    }
}

}  // namespace ascendsim

namespace AscendC {

// A number that stands for several axes counts along the first one fastest.
template <class Place, class Lengths, class Steps>
constexpr size_t Crd2Idx(const Place& place, const Lengths& shape, const Steps& stride) {
    size_t index = 0;
    if constexpr (Std::is_tuple_v<Place>) {
        ascendsim::for_each_axis([&](auto... axis) { index += Crd2Idx(axis...); }, place, shape, stride);
    } else {
        size_t rest = place, last_span = 0;
        auto count_along = [&](size_t length, size_t step) {
            index += rest % length * step, rest /= length, last_span = length * step;
        };
        ascendsim::for_each_leaf(count_along, shape, stride);
        index += rest * last_span;
    }
    return index;
}

template <class Lengths, class Steps>
struct Layout {
    Lengths shape = {};
    Steps stride = {};

    template <size_t... axes>
    constexpr auto GetShape() const {
        return picked<axes...>(shape);
    }
    template <size_t... axes>
    constexpr auto GetStride() const {
        return picked<axes...>(stride);
    }
    constexpr Layout layout() const { return *this; }
    constexpr uint32_t GetSize() const {
        size_t span = 0;
        ascendsim::for_each_leaf([&](size_t length, size_t step) { span = Std::max(span, length * step); }, shape,
                                 stride);
        return static_cast<uint32_t>(span);
    }
    template <class Place>
    constexpr size_t operator()(const Place& place) const {
        return Crd2Idx(place, shape, stride);
    }

    template <size_t... axes, class Tuple>
    static constexpr auto picked(const Tuple& all) {
        if constexpr (sizeof...(axes) == 0) {
            return all;
        } else {
            return Std::make_tuple(Std::get<axes>(all)...);
        }
    }
};
template <class Lengths, class Steps>
Layout(Lengths, Steps) -> Layout<Lengths, Steps>;

template <class Lengths, class Steps>
constexpr Layout<Lengths, Steps> MakeLayout(Lengths shape, Steps stride) {
    return {shape, stride};
}

template <class Place, class Lengths, class Steps>
constexpr size_t Crd2Idx(const Place& place, const Layout<Lengths, Steps>& layout) {
    return layout(place);
}

template <class T>
struct is_layout : Std::false_type {};
template <class Lengths, class Steps>
struct is_layout<Layout<Lengths, Steps>> : Std::true_type {};
template <class T>
inline constexpr bool is_layout_v = is_layout<T>::value;

template <class T, TPosition position = TPosition::GM, class LayoutType = Layout<Shape<>, Stride<>>>
struct TensorTrait {
    using LiteType = T;
    using LiteLayoutType = LayoutType;
    static constexpr TPosition tPos = position;

    constexpr TensorTrait(const LayoutType& layout = {}) : layout_(layout) {}
    constexpr const LayoutType& GetLayout() const { return layout_; }
    constexpr void SetLayout(const LayoutType& layout) { layout_ = layout; }
    constexpr auto GetShape() const { return layout_.GetShape(); }
    constexpr auto GetStride() const { return layout_.GetStride(); }

    LayoutType layout_;
};

template <class T, TPosition position, class LayoutType>
constexpr TensorTrait<T, position, LayoutType> MakeTensorTrait(const LayoutType& layout) {
    return layout;
}

template <class T>
struct is_tensorTrait : Std::false_type {};
template <class T, TPosition position, class LayoutType>
struct is_tensorTrait<TensorTrait<T, position, LayoutType>> : Std::true_type {};
template <class T>
inline constexpr bool is_tensorTrait_v = is_tensorTrait<T>::value;

}  // namespace AscendC
