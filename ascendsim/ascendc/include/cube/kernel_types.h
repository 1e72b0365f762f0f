// Which cores run a kernel. It says so as it starts, and the launch begins again if it had other ones.
#pragma once

#include "ascendsim/bridge.h"

namespace AscendC {
constexpr int32_t MIX = 0, AIC = 1, AIV = 2;
}

enum KernelMetaType : uint8_t {
    KERNEL_TYPE_AIV_ONLY,
    KERNEL_TYPE_AIC_ONLY,
    KERNEL_TYPE_MIX_AIV_1_0,
    KERNEL_TYPE_MIX_AIC_1_0,
    KERNEL_TYPE_MIX_AIC_1_1,
    KERNEL_TYPE_MIX_AIC_1_2,
    KERNEL_TYPE_AICORE,
    KERNEL_TYPE_VECTORCORE,
    KERNEL_TYPE_MIX_AICORE,
    KERNEL_TYPE_MIX_VECTOR_CORE,
    KERNEL_TYPE_MAX
};

// Where one build serves both kinds of core, each use of this name is rewritten as a call of core_type().
#ifdef __DAV_CUBE__
constexpr int32_t g_coreType = AscendC::AIC;
#else
constexpr int32_t g_coreType = AscendC::AIV;
#endif
#define ASCEND_IS_AIV constexpr(g_coreType == AscendC::AIV)
#define ASCEND_IS_AIC constexpr(g_coreType == AscendC::AIC)
#define ASCEND_IS_NOT_AIV constexpr(g_coreType != AscendC::AIV)
#define ASCEND_IS_NOT_AIC constexpr(g_coreType != AscendC::AIC)

// The linker defines this if some function that calls mark_cube_code() has been compiled into the library.
extern "C" __attribute__((weak, visibility("hidden"))) const char __start_ascendsim_cube_code[];

namespace ascendsim {

ASCENDSIM_API int32_t core_type() { return locals().is_cube ? AscendC::AIC : AscendC::AIV; }
ASCENDSIM_API void mark_cube_code() {
    asm(".pushsection ascendsim_cube_code, \"a\"\n.ascii \"uses the cube unit\"\n.popsection");
}

// A later kind of declaration overrides an earlier kind.
enum class Declared : Word { BY_ITS_CODE = 1, BY_DEFAULT, FOR_ITS_KEY, BY_ATTRIBUTE };

static ASCENDSIM_API void run_on(Word cubes, Word vectors, Declared how) {
    Locals& own = locals();
    if (static_cast<Word>(how) > own.declared) {
        own.declared = static_cast<Word>(how);
        if (cubes != own.cubes || vectors != own.vectors) start_again(cubes, vectors);
    }
    if (core_type() != g_coreType) {
        refuse("a whole program that tells its cores apart with macros such as __DAV_C220_CUBE__; use ascendc.kernel");
    }
}

static ASCENDSIM_API void run_on(KernelMetaType type, Declared how) {
    bool is_cube_only = type == KERNEL_TYPE_AIC_ONLY || type == KERNEL_TYPE_MIX_AIC_1_0;
    bool has_cube = is_cube_only || type == KERNEL_TYPE_MIX_AIC_1_1 || type == KERNEL_TYPE_MIX_AIC_1_2;
    run_on(has_cube, is_cube_only ? 0 : type == KERNEL_TYPE_MIX_AIC_1_2 ? 2 : 1, how);
}

static ASCENDSIM_API void run_on_what_it_uses() {
    if (__start_ascendsim_cube_code) run_on(KERNEL_TYPE_MIX_AIC_1_2, Declared::BY_ITS_CODE);
}

}  // namespace ascendsim

#define KERNEL_TASK_TYPE_DEFAULT(type) ::ascendsim::run_on(type, ::ascendsim::Declared::BY_DEFAULT);
#define KERNEL_TASK_TYPE(key, type) \
    (TILING_KEY_IS(key) ? ::ascendsim::run_on(type, ::ascendsim::Declared::FOR_ITS_KEY) : void());
