// The compiler's own names for masks and barriers, which some operators use beside the register API.
#pragma once

#include "register/moves.h"
#include "register/transfers.h"

namespace ascendsim::registers {
template <AscendC::Reg::MaskPattern>
struct NamedPattern {};
template <AscendC::Reg::MemType, AscendC::Reg::MemType>
struct NamedBarrier {};
}  // namespace ascendsim::registers

// clang-format off
#define ASCENDSIM_REG_PATTERNS(X) \
    X(ALL) X(VL1) X(VL2) X(VL3) X(VL4) X(VL8) X(VL16) X(VL32) X(VL64) X(VL128) X(M3) X(M4) X(H) X(Q) X(ALLF)
// clang-format on
#define ASCENDSIM_REG_PATTERN(NAME) \
    inline constexpr ascendsim::registers::NamedPattern<AscendC::Reg::MaskPattern::NAME> PAT_##NAME;
ASCENDSIM_REG_PATTERNS(ASCENDSIM_REG_PATTERN)

#define ASCENDSIM_REG_BARRIER(NAME, SOURCE, TARGET)                                                                   \
    inline constexpr ascendsim::registers::NamedBarrier<AscendC::Reg::MemType::SOURCE, AscendC::Reg::MemType::TARGET> \
        NAME;
ASCENDSIM_REG_BARRIER(VV_ALL, VEC_ALL, VEC_ALL)
ASCENDSIM_REG_BARRIER(VST_VLD, VEC_STORE, VEC_LOAD)
ASCENDSIM_REG_BARRIER(VLD_VST, VEC_LOAD, VEC_STORE)
ASCENDSIM_REG_BARRIER(VST_VST, VEC_STORE, VEC_STORE)
ASCENDSIM_REG_BARRIER(VS_ALL, VEC_ALL, SCALAR_ALL)
ASCENDSIM_REG_BARRIER(VST_LD, VEC_STORE, SCALAR_LOAD)
ASCENDSIM_REG_BARRIER(VLD_ST, VEC_LOAD, SCALAR_STORE)
ASCENDSIM_REG_BARRIER(VST_ST, VEC_STORE, SCALAR_STORE)
ASCENDSIM_REG_BARRIER(ST_VLD, SCALAR_STORE, VEC_LOAD)
ASCENDSIM_REG_BARRIER(LD_VST, SCALAR_LOAD, VEC_STORE)
ASCENDSIM_REG_BARRIER(ST_VST, SCALAR_STORE, VEC_STORE)
ASCENDSIM_REG_BARRIER(SV_ALL, SCALAR_ALL, VEC_ALL)

inline constexpr auto POST_UPDATE = AscendC::Reg::PostLiteral::POST_MODE_UPDATE;

template <auto source, auto target>
ASCENDSIM_API void mem_bar(ascendsim::registers::NamedBarrier<source, target>) {
    AscendC::Reg::LocalMemBar<source, target>();
}

#define ASCENDSIM_REG_MASKS(bits)                                                         \
    template <auto pattern>                                                               \
    ASCENDSIM_API vector_bool pset_b##bits(ascendsim::registers::NamedPattern<pattern>) { \
        return AscendC::Reg::CreateMask<uint##bits##_t, pattern>();                       \
    }                                                                                     \
    ASCENDSIM_API vector_bool plt_b##bits(uint32_t& count, AscendC::Reg::PostLiteral) {   \
        return AscendC::Reg::UpdateMask<uint##bits##_t>(count);                           \
    }
ASCENDSIM_REG_MASKS(8)
ASCENDSIM_REG_MASKS(16)
ASCENDSIM_REG_MASKS(32)
#undef ASCENDSIM_REG_MASKS
#undef ASCENDSIM_REG_BARRIER
#undef ASCENDSIM_REG_PATTERN
#undef ASCENDSIM_REG_PATTERNS
