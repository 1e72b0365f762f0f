#include "../inc/scalars.h"

extern "C" __global__ __aicore__ void list_fill(GM_ADDR self, GM_ADDR result, GM_ADDR total, GM_ADDR workspace,
                                                GM_ADDR tiling) {
    AscendC::ListTensorDesc list(result);
    auto* sizes = reinterpret_cast<__gm__ int32_t*>(tiling);
    for (uint32_t at = 0; at < list.GetSize(); ++at) {
        Store<DTYPE_SELF_REF>(list.GetDataPtr<uint8_t>(at), 0, sizes[list.GetSize()]);
        Store(total, 0, *reinterpret_cast<__gm__ int32_t*>(total) + sizes[at]);
    }
}
