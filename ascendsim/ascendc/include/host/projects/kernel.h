// What the vendor's build adds to a project's kernel, beside its dtypes, its key and its tiling structs.
#pragma once

#include "graph/c_types.h"
#include "kernel_operator.h"
#include "kernel_tiling/kernel_tiling.h"

#if __NPU_ARCH__ == 3510
// The toolkit's private headers leave these in every kernel's sight, and operators have come to use them.
inline namespace ascendsim_numbers {
constexpr uint32_t TWO = 2, THREE = 3, FOUR = 4, FIVE = 5, SIX = 6, SEVEN = 7, EIGHT = 8, NINE = 9, SIXTEEN = 16;
constexpr uint32_t THIRTY_TWO = 32;
}  // namespace ascendsim_numbers
#endif

// The vendor's generated entry notes the workspace before the kernel starts. So GetUserWorkspace ignores its argument,
// and it is too late to set another. The system's part, which comes first, is no memory here.
namespace ascendsim {
constexpr size_t SYSTEM_WORKSPACE_BYTES = 16 << 20;

template <class... Parameters>
ASCENDSIM_API void call_with_workspace(void (*kernel)(Parameters...), void* arguments) {
    if constexpr (sizeof...(Parameters) >= 2) {  // the last two are the workspace and the tiling
        char* cursor = static_cast<char*>(arguments);
        uint8_t* workspace = nullptr;
        for (size_t left = sizeof...(Parameters) - 1; left; --left) workspace = next_argument<uint8_t*>(cursor);
        locals().workspace = workspace - SYSTEM_WORKSPACE_BYTES;
    }
    call_packed(kernel, arguments);
}
}  // namespace ascendsim

namespace AscendC {
ASCENDSIM_API uint8_t* NotedWorkspace(const void*) {
    return ascendsim::locals().workspace + ascendsim::SYSTEM_WORKSPACE_BYTES;
}
ASCENDSIM_API void KeepWorkspace(const void*) {}
}  // namespace AscendC

#define call_packed call_with_workspace
#define GetUserWorkspace NotedWorkspace
#define SetSysWorkspace KeepWorkspace
#define SetSysWorkSpace KeepWorkspace
#define SetSysWorkspaceForce KeepWorkspace

#define __bf16 bfloat16_t
#define __tiling_data_ptr__
#define PRELOAD(length)  // of instructions, which changes only time
#define ENABLE_PRINTF()  // printf always works here
#define GET_TILING_DATA_PTR_WITH_STRUCT(Struct, name, tiling) Struct* name = (Struct*)(tiling);
#define COPY_TILING_WITH_STRUCT(Struct, from, name)              \
    Struct name##_copy = ::ascendsim::read_tiling<Struct>(from); \
    Struct* name = &name##_copy;
#define COPY_TILING_WITH_ARRAY(Type, length, from, name) \
    Type name##_copy[length];                            \
    memcpy(name##_copy, from, sizeof name##_copy);       \
    Type(*name)[length] = &name##_copy;

#ifdef ASCENDSIM_SURVEY
#undef __global__
#undef __schedmode__
#undef TILING_KEY_IS
#undef REGISTER_TILING_DEFAULT
#undef REGISTER_TILING_FOR_TILINGKEY
#undef GET_TILING_DATA_WITH_STRUCT
#define __global__ ascendsim_mark(entry, )
#define __schedmode__(mode) ascendsim_mark(schedule_mode, mode)
#define TILING_KEY_IS(value) ascendsim_mark(key, value)
#define REGISTER_TILING_DEFAULT(...) ascendsim_mark(default_struct, __VA_ARGS__)
#define REGISTER_TILING_FOR_TILINGKEY(condition, ...) ascendsim_mark(keyed_struct, condition, __VA_ARGS__)
#define GET_TILING_DATA_WITH_STRUCT(Struct, ...) ascendsim_mark(read_struct, Struct)
#endif
