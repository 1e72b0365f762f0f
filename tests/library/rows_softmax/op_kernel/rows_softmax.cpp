#include "kernel_operator.h"

using namespace AscendC;

extern "C" __global__ __aicore__ void rows_softmax(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
    GET_TILING_DATA(data, tiling);
    const SoftMaxTiling& shape = data.softmax;
    GlobalTensor<float> input, output;
    input.SetGlobalBuffer((__gm__ float*)x);
    output.SetGlobalBuffer((__gm__ float*)y);
    TPipe pipe;
    TBuf<> rows, scratch;
    pipe.InitBuffer(rows, shape.srcSize * sizeof(float));
    pipe.InitBuffer(scratch, data.scratchBytes);
    LocalTensor<float> tile = rows.Get<float>();
    DataCopy(tile, input, shape.srcSize);
    PipeBarrier<PIPE_ALL>();
    SoftMax(tile, tile, scratch.Get<uint8_t>(), shape, {shape.srcM, shape.srcK, shape.srcM, shape.srcK});
    PipeBarrier<PIPE_ALL>();
    DataCopy(output, tile, shape.srcSize);
}
