// y = a * x + y, a tile for each block. Build it with -DWAIT to give it the wait that it lacks.
#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t TILE = 256;

extern "C" __global__ __aicore__ void axpy(GM_ADDR x, GM_ADDR y, float a) {
    GlobalTensor<float> xGm, yGm;
    xGm.SetGlobalBuffer((__gm__ float*)x + GetBlockIdx() * TILE);
    yGm.SetGlobalBuffer((__gm__ float*)y + GetBlockIdx() * TILE);
    TPipe pipe;
    TBuf<TPosition::VECCALC> xBuf, yBuf;
    pipe.InitBuffer(xBuf, TILE * sizeof(float));
    pipe.InitBuffer(yBuf, TILE * sizeof(float));
    LocalTensor<float> xLocal = xBuf.Get<float>(), yLocal = yBuf.Get<float>();

    DataCopy(xLocal, xGm, TILE);
    DataCopy(yLocal, yGm, TILE);
    SetFlag<HardEvent::MTE2_V>(EVENT_ID0);
    WaitFlag<HardEvent::MTE2_V>(EVENT_ID0);
    Muls(xLocal, xLocal, a, TILE);
    Add(yLocal, yLocal, xLocal, TILE);
#ifdef WAIT
    SetFlag<HardEvent::V_MTE3>(EVENT_ID0);
    WaitFlag<HardEvent::V_MTE3>(EVENT_ID0);
#endif
    DataCopy(yGm, yLocal, TILE);
}
