// y = a * x + y, a tile at a time. Build it with -DWAIT to give it the wait that it lacks.
#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t TILE = 256;

extern "C" __global__ __aicore__ void axpy(GM_ADDR x, GM_ADDR y, float a, uint32_t tilesPerCore) {
    GlobalTensor<float> xGm, yGm;
    xGm.SetGlobalBuffer((__gm__ float*)x + GetBlockIdx() * tilesPerCore * TILE);
    yGm.SetGlobalBuffer((__gm__ float*)y + GetBlockIdx() * tilesPerCore * TILE);
    TPipe pipe;
    TBuf<TPosition::VECCALC> xBuf, yBuf;
    pipe.InitBuffer(xBuf, TILE * sizeof(float));
    pipe.InitBuffer(yBuf, TILE * sizeof(float));
    LocalTensor<float> xLocal = xBuf.Get<float>(), yLocal = yBuf.Get<float>();

    for (uint32_t tile = 0; tile < tilesPerCore; ++tile) {
        DataCopy(xLocal, xGm[tile * TILE], TILE);
        DataCopy(yLocal, yGm[tile * TILE], TILE);
        SetFlag<HardEvent::MTE2_V>(EVENT_ID0);
        WaitFlag<HardEvent::MTE2_V>(EVENT_ID0);
        Muls(xLocal, xLocal, a, TILE);
        Add(yLocal, yLocal, xLocal, TILE);
        SetFlag<HardEvent::V_MTE3>(EVENT_ID0);
        WaitFlag<HardEvent::V_MTE3>(EVENT_ID0);
        DataCopy(yGm[tile * TILE], yLocal, TILE);
#ifdef WAIT
        SetFlag<HardEvent::MTE3_MTE2>(EVENT_ID0);
        WaitFlag<HardEvent::MTE3_MTE2>(EVENT_ID0);
#endif
    }
}
