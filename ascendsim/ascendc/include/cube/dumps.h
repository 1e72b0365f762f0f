// Printing global memory and the cube's memories through pointers.
#pragma once

#include "ascendsim/debugging.h"

#define ASCENDSIM_DUMP(name)                                                     \
    template <class T>                                                           \
    ASCENDSIM_API void name(T* elements, uint32_t label, uint32_t count) {       \
        ascendsim::dump(ascendsim::view_at(elements), label, count, nullptr, 0); \
    }
ASCENDSIM_DUMP(asc_dump_gm)
ASCENDSIM_DUMP(asc_dump_l1buf)
ASCENDSIM_DUMP(asc_dump_cbuf)
#undef ASCENDSIM_DUMP
