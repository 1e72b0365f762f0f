#include "kernel_operator.h"

__aicore__ inline int32_t Length(CountTiling* tiling) { return tiling->channels.length; }

extern "C" __global__ __aicore__ void count_channels(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
    GET_TILING_DATA_PTR_WITH_STRUCT(CountTiling, data, tiling);
    AscendC::SetSysWorkspace(workspace);
    if (AscendC::GetUserWorkspace(nullptr) != workspace || GetSysWorkSpacePtr() == nullptr) return;
    if (*(__gm__ float*)x < 0) *(__gm__ float*)x = 0;
    *(__gm__ int32_t*)y = Length(data) * (FORMAT_X == FORMAT_NC1HWC0 ? 16 : 1) * STEP;
}
