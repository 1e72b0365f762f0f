// The bounded forms of the C library's functions. Each refuses where the destination is too small.
#pragma once

#include <cstdarg>
#include <cstdio>
#include <cstring>

using errno_t = int;
#define EOK 0

namespace ascendsim::projects {
constexpr errno_t OUT_OF_RANGE = 34;
}

inline errno_t memmove_s(void* to, size_t room, const void* from, size_t count) {
    if (!to || !from || count > room) return ascendsim::projects::OUT_OF_RANGE;
    std::memmove(to, from, count);
    return EOK;
}
inline errno_t memcpy_s(void* to, size_t room, const void* from, size_t count) {
    return memmove_s(to, room, from, count);
}
inline errno_t memset_s(void* to, size_t room, int byte, size_t count) {
    if (to) std::memset(to, byte, count < room ? count : room);
    return to && count <= room ? EOK : ascendsim::projects::OUT_OF_RANGE;
}
inline errno_t strcpy_s(char* to, size_t room, const char* from) {
    return memmove_s(to, room, from, std::strlen(from) + 1);
}
inline errno_t strcat_s(char* to, size_t room, const char* from) {
    size_t used = std::strlen(to);
    return strcpy_s(to + used, room - used, from);
}

inline int vsnprintf_s(char* to, size_t room, size_t most, const char* format, va_list values) {
    room = most < room ? most + 1 : room;
    int length = std::vsnprintf(to, room, format, values);
    return static_cast<size_t>(length) < room ? length : -1;
}
template <class... Values>
int snprintf_s(char* to, size_t room, size_t most, const char* format, Values... values) {
    room = most < room ? most + 1 : room;
    int length = std::snprintf(to, room, format, values...);
    return static_cast<size_t>(length) < room ? length : -1;
}
template <class... Values>
int sprintf_s(char* to, size_t room, const char* format, Values... values) {
    return snprintf_s(to, room, room, format, values...);
}
