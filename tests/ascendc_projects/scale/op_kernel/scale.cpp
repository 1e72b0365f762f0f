#include "kernel_operator.h"
#include "scale_key.h"

using namespace AscendC;

template <class T, int TILE, bool HAS_BIAS>
__global__ __aicore__ void scale(GM_ADDR x, GM_ADDR bias, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
    static_assert(std::is_same_v<T, DTYPE_X> && (ORIG_DTYPE_Y == DT_FLOAT) == (sizeof(T) == 4));
    REGISTER_TILING_DEFAULT(ScaleTiling);
    GET_TILING_DATA(data, tiling);
    TPipe pipe;
    TQue<TPosition::VECIN, 1> in;
    TQue<TPosition::VECOUT, 1> out;
    pipe.InitBuffer(in, 1, TILE * sizeof(T));
    pipe.InitBuffer(out, 1, TILE * sizeof(T));
    GlobalTensor<T> xGm, biasGm, yGm;
    xGm.SetGlobalBuffer((__gm__ T*)x);
    biasGm.SetGlobalBuffer((__gm__ T*)bias);
    yGm.SetGlobalBuffer((__gm__ T*)y);
    uint32_t first = GetBlockIdx() * data.share,
             end = first + data.share < data.length ? first + data.share : data.length;
    for (uint32_t at = first; at < end; at += TILE) {
        uint32_t count = end - at < TILE ? end - at : TILE;
        DataCopyExtParams bytes{1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
        LocalTensor<T> source = in.AllocTensor<T>();
        DataCopyPad(source, xGm[at], bytes, {});
        in.EnQue(source);
        source = in.DeQue<T>();
        LocalTensor<T> result = out.AllocTensor<T>();
        Muls(result, source, static_cast<T>(data.factor), count);
        if constexpr (HAS_BIAS) Adds(result, result, biasGm.GetValue(0), count);
        in.FreeTensor(source);
        out.EnQue(result);
        result = out.DeQue<T>();
        DataCopyPad(yGm[at], result, bytes);
        out.FreeTensor(result);
    }
}
