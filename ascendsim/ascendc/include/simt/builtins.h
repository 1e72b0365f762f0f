// What the 950's compiler knows of SIMT before it reads a file: a thread's place, short vectors, and launches.
#pragma once

#include "ascendsim/floats.h"
#include "register/bridge.h"
#include "register/narrow_types.h"
#include "simt/bridge.h"

namespace cce {
using dim3 = ascendsim::simt::Shape;
}

// Static members, since a compiler leaves the hooks off a constant number, but not off a constant struct.
#define ASCENDSIM_SIMT_PLACE(name)                                                            \
    struct ascendsim_##name {                                                                 \
        static const uint32_t x asm("ascendsim_" #name "_x"), y asm("ascendsim_" #name "_y"), \
            z asm("ascendsim_" #name "_z");                                                   \
        ASCENDSIM_API operator dim3() const { return {x, y, z}; }                             \
    };                                                                                        \
    inline constexpr ascendsim_##name name;

#define ASCENDSIM_SIMT_VECTORS(name, T)                                       \
    struct alignas(2 * sizeof(T)) name##2 {                                   \
        using ascendsim_component = T;                                        \
        T x, y;                                                               \
    };                                                                        \
    struct name##3 {                                                          \
        using ascendsim_component = T;                                        \
        T x, y, z;                                                            \
    };                                                                        \
    struct alignas(sizeof(T) < 8 ? 4 * sizeof(T) : 16) name##4 {              \
        using ascendsim_component = T;                                        \
        T x, y, z, w;                                                         \
    };                                                                        \
    ASCENDSIM_API name##2 make_##name##2(T x, T y) { return {x, y}; }         \
    ASCENDSIM_API name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
    ASCENDSIM_API name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }

namespace ascendsim::simt {
template <class Vector>
ASCENDSIM_API Vector all_of(typename Vector::ascendsim_component value) {
    Vector vector;
    vector.x = vector.y = value;
    if constexpr (requires { vector.z; }) vector.z = value;
    if constexpr (requires { vector.w; }) vector.w = value;
    return vector;
}
}  // namespace ascendsim::simt

inline namespace ascendsim_builtins {

using cce::dim3;
inline constexpr int32_t warpSize = ascendsim::simt::WARP;

ASCENDSIM_SIMT_PLACE(threadIdx)
ASCENDSIM_SIMT_PLACE(blockDim)
ASCENDSIM_SIMT_PLACE(blockIdx)
ASCENDSIM_SIMT_PLACE(gridDim)

ASCENDSIM_SIMT_VECTORS(char, signed char)
ASCENDSIM_SIMT_VECTORS(uchar, unsigned char)
ASCENDSIM_SIMT_VECTORS(short, short)
ASCENDSIM_SIMT_VECTORS(ushort, unsigned short)
ASCENDSIM_SIMT_VECTORS(int, int)
ASCENDSIM_SIMT_VECTORS(uint, unsigned int)
ASCENDSIM_SIMT_VECTORS(long, long)
ASCENDSIM_SIMT_VECTORS(ulong, unsigned long)
ASCENDSIM_SIMT_VECTORS(longlong, long long)
ASCENDSIM_SIMT_VECTORS(ulonglong, unsigned long long)
ASCENDSIM_SIMT_VECTORS(float, float)

// Component by component. A number stands for each component.
#define ASCENDSIM_SIMT_VECTOR_OPERATOR(symbol)                                       \
    template <class V, class = typename V::ascendsim_component>                      \
    ASCENDSIM_API V operator symbol(V left, V right) {                               \
        left.x symbol## = right.x, left.y symbol## = right.y;                        \
        if constexpr (requires { left.z; }) left.z symbol## = right.z;               \
        if constexpr (requires { left.w; }) left.w symbol## = right.w;               \
        return left;                                                                 \
    }                                                                                \
    template <class V>                                                               \
    ASCENDSIM_API V operator symbol(V left, typename V::ascendsim_component right) { \
        return left symbol ascendsim::simt::all_of<V>(right);                        \
    }                                                                                \
    template <class V>                                                               \
    ASCENDSIM_API V operator symbol(typename V::ascendsim_component left, V right) { \
        return ascendsim::simt::all_of<V>(left) symbol right;                        \
    }                                                                                \
    template <class V, class Other, class = typename V::ascendsim_component>         \
    V& operator symbol##=(V& left, Other right) {                                    \
        return left = left symbol right;                                             \
    }
ASCENDSIM_SIMT_VECTOR_OPERATOR(+)
ASCENDSIM_SIMT_VECTOR_OPERATOR(-)
ASCENDSIM_SIMT_VECTOR_OPERATOR(*)
ASCENDSIM_SIMT_VECTOR_OPERATOR(/)
#undef ASCENDSIM_SIMT_VECTOR_OPERATOR

}  // namespace ascendsim_builtins

#undef ASCENDSIM_SIMT_PLACE
#undef ASCENDSIM_SIMT_VECTORS

extern "C" long clock() noexcept;

namespace ascendsim::simt {

template <class T>
struct alignas(2 * sizeof(T)) Pair {
    Pair() = default;
    ASCENDSIM_API constexpr Pair(T x, T y) : x(x), y(y) {}
    ASCENDSIM_VOLATILE_COPIES(Pair)

    T x, y;
};

#define ASCENDSIM_SIMT_OPERATOR(symbol)                                  \
    template <class T>                                                   \
    ASCENDSIM_API Pair<T> operator symbol(Pair<T> left, Pair<T> right) { \
        return {left.x symbol right.x, left.y symbol right.y};           \
    }                                                                    \
    template <class T>                                                   \
    Pair<T>& operator symbol##=(Pair<T>& left, Pair<T> right) {          \
        return left = left symbol right;                                 \
    }
ASCENDSIM_SIMT_OPERATOR(+)
ASCENDSIM_SIMT_OPERATOR(-)
ASCENDSIM_SIMT_OPERATOR(*)
ASCENDSIM_SIMT_OPERATOR(/)
#undef ASCENDSIM_SIMT_OPERATOR

template <class Body>
ASCENDSIM_API void in_threads(Shape threads, Shape grid, const Body& body) {
    run_threads(
        threads, grid, [](const void* closure) { (*static_cast<const Body*>(closure))(); }, &body);
}

// A kernel whose body is one thread's.
template <class Kernel>
ASCENDSIM_API auto for_each_thread(Kernel kernel, Shape grid, Shape threads, Word dynamic_bytes) {
    return [=](auto... arguments) {
        give_dynamic_bytes(dynamic_bytes);
        in_threads(threads, grid, [&] { kernel(arguments...); });
    };
}

}  // namespace ascendsim::simt

using half2 = ascendsim::simt::Pair<half>;
using bfloat16x2_t = ascendsim::simt::Pair<bfloat16_t>;
