// Printing the UB and registers from within a register function.
#pragma once

#include "ascendsim/debugging.h"
#include "register/types.h"

template <class T>
ASCENDSIM_API void asc_dump_ubuf(T* elements, uint32_t label, uint32_t count) {
    ascendsim::dump(ascendsim::view_at(elements), label, count, nullptr, 0);
}
template <class T>
ASCENDSIM_API void asc_dump(T* elements, uint32_t label, uint32_t count) {
    asc_dump_ubuf(elements, label, count);
}

// An undefined lane is shown as DumpTensor shows an undefined element.
template <class T, ascendsim::registers::Register R>
ASCENDSIM_API void asc_dump_reg(const R& lanes, uint32_t label, uint32_t count) {
    static_assert(R::REG_NUM == 1, "ascendsim does not model the dump of a pair of registers");
    const ascendsim::registers::Vector& it = lanes.reg[0];
    printf("DumpReg: desc=%u\n[", label);
    for (size_t lane = 0; lane < count && lane < sizeof it.bytes / sizeof(T); ++lane) {
        size_t start = lane * sizeof(T);
        bool is_defined = it.is_set && (!it.is_marked || it.marks[start] < ascendsim::facts::FIRST_UNDEFINED);
        const char* separator = lane ? ", " : "";
        if (!is_defined) {
            printf("%s--", separator);
        } else if (T value = reinterpret_cast<const T*>(it.bytes)[lane]; std::is_integral_v<T>) {
            printf(std::is_signed_v<T> ? "%s%lld" : "%s%llu", separator, static_cast<long long>(value));
        } else {
            printf("%s%.9g", separator, static_cast<double>(value));
        }
    }
    printf("]\n");
}
template <class T, ascendsim::registers::Register R>
ASCENDSIM_API void asc_dump(const R& lanes, uint32_t label, uint32_t count) {
    asc_dump_reg<T>(lanes, label, count);
}
