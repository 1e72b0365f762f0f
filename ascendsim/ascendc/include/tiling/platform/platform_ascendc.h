// What tiling code asks about the chip. The answers are those of the chip that is being simulated.
#pragma once

#include "ascendsim/host.h"

namespace fe {
class PlatFormInfos;
}

enum class NpuArch : uint32_t {
    DAV_1001 = 1001,
    DAV_2002 = 2002,
    DAV_2201 = 2201,
    DAV_3002 = 3002,
    DAV_3003 = 3003,
    DAV_3102 = 3102,
    DAV_3113 = 3113,
    DAV_3510 = 3510,
    DAV_5102 = 5102,
    DAV_RESV = 0xFFFF
};

namespace platform_ascendc {

enum class CoreMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, FB, BT, RESERVED };
enum class ReservedSize { RESERVED_SIZE_8K, RESERVED_SIZE_16K, RESERVED_SIZE_32K };
enum class SocVersion {
    ASCEND910,
    ASCEND910B,
    ASCEND310P,
    ASCEND310B,
    ASCEND950,
    ASCEND910_55,
    ASCEND910_95 = ASCEND950,
    AS31XM1,
    ASCEND031,
    ASCEND035,
    ASCEND310,
    ASCEND610,
    ASCEND610Lite,
    ASCEND910_93,
    BS9SX1A,
    BS9SX2A,
    HI3796CV300CS,
    HI3796CV300ES,
    MC61AM21A,
    MC62,
    SD3403,
    KIRINX90,
    KIRIN9030,
    MC32DM11A,
    ASCEND350,
    RESERVED_VERSION = 99999
};

class PlatformAscendC {
public:
    explicit PlatformAscendC(const fe::PlatFormInfos*) {}

    uint32_t GetCoreNumAiv() const { return static_cast<uint32_t>(ascendsim::chip().cores); }
    uint32_t GetCoreNumAic() const { return (GetCoreNumAiv() + 1) / VECTORS_PER_CUBE; }
    uint32_t GetCoreNum() const { return GetCoreNumAiv(); }
    uint32_t GetCoreNumVector() const { return 0; }  // only the 310P has these

    uint32_t CalcTschNumBlocks(uint32_t slices, uint32_t cubes, uint32_t vectors) const {
        if (cubes == 0 || vectors == 0 || cubes > vectors) return slices;
        return (slices + vectors / cubes - 1) / (vectors / cubes);
    }
    uint32_t CalcTschBlockDim(uint32_t slices, uint32_t cubes, uint32_t vectors) const {
        return CalcTschNumBlocks(slices, cubes, vectors);
    }

    uint32_t GetLibApiWorkSpaceSize() const { return 16 * MIB; }
    uint32_t GetResCubeGroupWorkSpaceSize() const { return MIB; }
    uint32_t GetResGroupBarrierWorkSpaceSize() const { return MIB; }

    NpuArch GetCurNpuArch() const { return static_cast<NpuArch>(ascendsim::chip().architecture); }
    SocVersion GetSocVersion() const { return is_910b() ? SocVersion::ASCEND910B : SocVersion::ASCEND950; }
    uint32_t GetVecRegLen() const { return is_910b() ? 0 : 256; }

    void ReserveLocalMemory(ReservedSize size) { reserved_ = 8 * KIB << static_cast<int>(size); }

    // The sizes of L2 and HBM differ between the chips of a family. These are the 910B2's and the 950PR's.
    void GetCoreMemSize(CoreMemType memory, uint64_t& bytes) const {
        switch (memory) {
            case CoreMemType::UB:
                bytes = ascendsim::chip().ub_bytes - reserved_;
                break;
            case CoreMemType::L0_A:
            case CoreMemType::L0_B:
                bytes = 64 * KIB;
                break;
            case CoreMemType::L0_C:
                bytes = (is_910b() ? 128 : 256) * KIB;
                break;
            case CoreMemType::L1:
                bytes = 512 * KIB - (is_910b() ? 256 : 0);
                break;
            case CoreMemType::L2:
                bytes = (is_910b() ? 192 : 128) * MIB;
                break;
            case CoreMemType::HBM:
                bytes = uint64_t{is_910b() ? 64u : 128u} * KIB * MIB;
                break;
            default:
                bytes = 0;
        }
    }

private:
    static constexpr uint32_t KIB = 1024, MIB = KIB * KIB, VECTORS_PER_CUBE = 2;

    bool is_910b() const { return GetCurNpuArch() == NpuArch::DAV_2201; }

    uint32_t reserved_ = 0;
};

struct PlatformAscendCManager {
    static PlatformAscendC* GetInstance(const char* = nullptr) {
        static PlatformAscendC platform(nullptr);
        return &platform;
    }
};

}  // namespace platform_ascendc
