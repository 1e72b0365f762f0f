// The 950's forms of `kernel<<<...>>>`.
#pragma once

#include "simt/builtins.h"

namespace ascendsim {

template <class Kernel, class Grid, class Threads, class Bytes, class Stream>
ASCENDSIM_API auto launcher(const char* name, Kernel kernel, Grid blocks, Threads threads, Bytes dynamic_bytes,
                            Stream) {
    simt::Shape grid(blocks);
    return launcher(name, simt::for_each_thread(kernel, grid, threads, dynamic_bytes), Word{grid.x} * grid.y * grid.z);
}

#ifdef ASCENDSIM_ONLY_SIMT
template <class Kernel, class Grid, class Threads>
ASCENDSIM_API auto launcher(const char* name, Kernel kernel, Grid blocks, Threads threads, Word dynamic_bytes = 0) {
    return launcher(name, kernel, blocks, threads, dynamic_bytes, nullptr);
}
#else
template <class Kernel, class Bytes, class Stream>
requires std::is_integral_v<Bytes> ASCENDSIM_API auto launcher(const char* name, Kernel kernel, Word blocks,
                                                               Bytes dynamic_bytes, Stream) {
    return launcher(
        name, [=](auto... arguments) { simt::give_dynamic_bytes(dynamic_bytes), kernel(arguments...); }, blocks);
}
#endif

}  // namespace ascendsim

#ifdef ASCENDSIM_ONLY_SIMT
#include "simt/halves.h"
#endif
