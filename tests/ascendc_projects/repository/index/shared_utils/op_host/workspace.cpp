#include "tiling/tiling_api.h"

int64_t WorkspaceBytes() { return platform_ascendc::PlatformAscendC(nullptr).GetLibApiWorkSpaceSize() + 64; }
