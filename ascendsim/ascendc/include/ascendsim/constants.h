// The library's named numbers and modes.
#pragma once

#include "ascendsim/bridge.h"
#include "library/options.h"

namespace AscendC {

enum class TPosition : uint8_t {
    GM,
    A1,
    A2,
    B1,
    B2,
    C1,
    C2,
    CO1,
    CO2,
    VECIN,
    VECOUT,
    VECCALC,
    LCM = VECCALC,
    SPM,
    SHM = SPM,
    TSCM,
    C2PIPE2GM,
    C2PIPE2LOCAL,
    MAX
};
using QuePosition = TPosition;
enum class Hardware : uint8_t { GM, UB, L1, L0A, L0B, L0C, BIAS, FIXBUF, MAX };
enum class CacheMode { CACHE_MODE_DISABLE, CACHE_MODE_NORMAL, CACHE_MODE_LAST, CACHE_MODE_PERSISTENT = 4 };
enum class CacheRwMode { READ = 1, WRITE, RW };

constexpr int32_t DEFAULT_BLK_NUM = 8, DEFAULT_BLK_STRIDE = 1, DEFAULT_C0_SIZE = 32, DEFAULT_BLOCK_SIZE = 256;
constexpr uint8_t DEFAULT_REPEAT_STRIDE = 8, HALF_DEFAULT_REPEAT_STRIDE = 4, ONE_FOURTH_DEFAULT_REPEAT_STRIDE = 2;
constexpr uint16_t DEFAULT_DATA_COPY_NBURST = 1, DEFAULT_DATA_COPY_STRIDE = 0;
constexpr int32_t MAX_REPEAT_TIMES = 255, ONE_BYTE_BIT_SIZE = 8, BLOCK_CUBE = 16, HALF_FACTOR = 2;
constexpr uint16_t ONE_BLK_SIZE = 32, ONE_REPEAT_BYTE_SIZE = 256;
constexpr int32_t BYTE_PER_FRACTAL = 512, K_MAX_SHAPE_DIM = 8, K_MAX_DIM = 8;
constexpr uint8_t B8_BYTE_SIZE = 1, B16_BYTE_SIZE = 2, B32_BYTE_SIZE = 4, B64_BYTE_SIZE = 8;
constexpr uint8_t B8_DATA_NUM_PER_BLOCK = 32, B16_DATA_NUM_PER_BLOCK = 16, B32_DATA_NUM_PER_BLOCK = 8;
constexpr int32_t B16_DATA_NUM_PER_REPEAT = 128, B32_DATA_NUM_PER_REPEAT = 64;
constexpr uint32_t ONE_BLK_HALF_NUM = 16, ONE_BLK_FLOAT_NUM = 8, ONE_REPEAT_HALF_SIZE = 128, ONE_REPEAT_FLOAT_SIZE = 64;
constexpr uint32_t NCHW_CONV_ADDR_LIST_SIZE = 16, BRCB_BROADCAST_NUMBER = 8;
constexpr uint32_t F32_INF = 0x7f800000, F32_NEG_INF = 0xff800000, F32_NAN = 0x7fc00000;
constexpr uint64_t FULL_MASK = UINT64_MAX, MASK_PLACEHOLDER = 0;
constexpr uint64_t MASK_PLACEHOLDER_LIST[2] = {0, 0};
constexpr uint32_t TMP_UB_SIZE = 8 * 1024;
constexpr size_t RESERVED_WORKSPACE = 16 * 1024 * 1024;

#if __NPU_ARCH__ == 2201
constexpr uint32_t TOTAL_UB_SIZE = 192 * 1024, TMP_UB_OFFSET = TOTAL_UB_SIZE - TMP_UB_SIZE;
#else
constexpr uint32_t TOTAL_UB_SIZE = 248 * 1024, TMP_UB_OFFSET = TOTAL_UB_SIZE;
constexpr uint32_t VECTOR_REG_WIDTH = 256, VECTOR_REG_WIDTH_2XVL = 2 * VECTOR_REG_WIDTH, ONE_BLOCK_SIZE = 32;
#endif
constexpr uint32_t TOTAL_L1_SIZE = 512 * 1024 - (__NPU_ARCH__ == 2201 ? 128 : 0);
constexpr uint32_t TOTAL_L0A_SIZE = 64 * 1024, TOTAL_L0B_SIZE = TOTAL_L0A_SIZE;
constexpr uint32_t TOTAL_L0C_SIZE = (__NPU_ARCH__ == 2201 ? 128 : 256) * 1024;
constexpr int32_t CUBE_MAX_SIZE = BLOCK_CUBE * BLOCK_CUBE;
constexpr int32_t TOTAL_VEC_LOCAL_SIZE = 184 * 1024;

constexpr Hardware GetPhyType(TPosition position) {
    switch (position) {
        case TPosition::GM:
        case TPosition::CO2:
            return Hardware::GM;
        case TPosition::VECIN:
        case TPosition::VECOUT:
        case TPosition::VECCALC:
            return Hardware::UB;
        case TPosition::A2:
            return Hardware::L0A;
        case TPosition::B2:
            return Hardware::L0B;
        case TPosition::CO1:
            return Hardware::L0C;
        case TPosition::C2:
            return Hardware::BIAS;
        case TPosition::C2PIPE2GM:
            return Hardware::FIXBUF;
        default:
            return Hardware::L1;
    }
}

}  // namespace AscendC

namespace ascendsim {
ASCENDSIM_API Word memory_of(AscendC::TPosition position) {
    constexpr Word BY_HARDWARE[] = {facts::UB,  facts::L1,         facts::L0A,           facts::L0B,
                                    facts::L0C, facts::BIAS_TABLE, facts::FIXPIPE_BUFFER};
    if (GetPhyType(position) == AscendC::Hardware::GM) refuse("a buffer or a queue in global memory");
    return BY_HARDWARE[static_cast<int>(GetPhyType(position)) - 1];
}

ASCENDSIM_API void require_ub(AscendC::TPosition position) {
    if (memory_of(position) != facts::UB) refuse("a pool in the cube unit's memories");
}
}  // namespace ascendsim
