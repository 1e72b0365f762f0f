#include "../inc/scalars.h"
#include "../shared_utils/floors.h"

extern "C" __global__ __aicore__ void keep_positive(GM_ADDR x, GM_ADDR skipped, GM_ADDR y, GM_ADDR total,
                                                    GM_ADDR shapes, GM_ADDR workspace, GM_ADDR tiling) {
    GET_TILING_DATA(data, tiling);
    if (!TILING_KEY_IS(7)) return;
    if (AscendC::GetBlockIdx() == 0) Store<int64_t>(AscendC::GetUserWorkspace(workspace), 7, 0);
    AscendC::SyncAll();
    if (AscendC::GetBlockIdx() != 0) return;
    uint64_t count = 0;
    for (int32_t at = data.span.first; at < data.span.end; ++at) {
        int32_t value = reinterpret_cast<__gm__ int32_t*>(x)[at];
        if (IsAbove(value, data.floors)) Store(y, count++, value);
    }
    Store<DTYPE_TOTAL>(total, 0, count);
    Store<uint64_t>(shapes, 0, 1);
    Store(shapes, 1, count);
}
