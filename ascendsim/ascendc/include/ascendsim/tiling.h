// How a kernel reads its tiling struct and its tiling key.
#pragma once

#include "ascendsim/bridge.h"

namespace ascendsim {

// The one from ICPU_SET_TILING_KEY. A kernel that asks for it where there is none is at fault.
uint64_t tiling_key();

template <class T>
T read_tiling(const void* tiling) {
    T data;
    memcpy(static_cast<void*>(&data), tiling, sizeof data);
    return data;
}
}  // namespace ascendsim

// An operator project defines these before its kernel is read, where it needs them to mean something else.
#ifndef REGISTER_TILING_DEFAULT
#define REGISTER_TILING_DEFAULT(Struct) using AscendsimTilingData [[maybe_unused]] = Struct
#endif
#ifndef REGISTER_TILING_FOR_TILINGKEY
#define REGISTER_TILING_FOR_TILINGKEY(expression, Struct)
#endif
#define REGISTER_NONE_TILING
#ifndef GET_TILING_DATA
#define GET_TILING_DATA(name, tiling) GET_TILING_DATA_WITH_STRUCT(AscendsimTilingData, name, tiling)
#endif
#ifndef GET_TILING_DATA_WITH_STRUCT
#define GET_TILING_DATA_WITH_STRUCT(Struct, name, tiling) Struct name = ::ascendsim::read_tiling<Struct>(tiling);
#endif
#ifndef GET_TILING_DATA_MEMBER
#define GET_TILING_DATA_MEMBER(Struct, member, name, tiling) \
    auto name = ::ascendsim::read_tiling<decltype(Struct::member)>(tiling + offsetof(Struct, member));
#endif

#define TILING_KEY_LIST(first, second) (TILING_KEY_IS(first) || TILING_KEY_IS(second))

#ifdef TILING_KEY_VAR
#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))
#elif !defined(TILING_KEY_IS)
#define TILING_KEY_IS(key) (::ascendsim::tiling_key() == static_cast<uint64_t>(key))
#endif
