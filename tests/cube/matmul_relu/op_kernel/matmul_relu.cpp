#include "kernel_operator.h"
#include "lib/matmul_intf.h"

using namespace AscendC;

extern "C" __global__ __aicore__ void matmul_relu(GM_ADDR a, GM_ADDR b, GM_ADDR c, GM_ADDR workspace, GM_ADDR tiling) {
    GET_TILING_DATA(data, tiling);
    const TCubeTiling& cube = data.cube;
    using Operand = MatmulType<TPosition::GM, CubeFormat::ND, DTYPE_A>;
    TPipe pipe;
    Matmul<Operand, Operand, MatmulType<TPosition::VECIN, CubeFormat::ND, float>> product;
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), product, &cube);
    if (GetBlockIdx() >= cube.usedCoreNum) return;

    int row = GetBlockIdx() * cube.singleCoreM, count = cube.baseM * cube.baseN;
    GlobalTensor<DTYPE_A> left, right;
    GlobalTensor<float> output;
    left.SetGlobalBuffer((__gm__ DTYPE_A*)a + row * cube.Ka);
    right.SetGlobalBuffer((__gm__ DTYPE_A*)b);
    output.SetGlobalBuffer((__gm__ float*)c + row * cube.N);
    TQue<TPosition::VECOUT, 1> results;
    pipe.InitBuffer(results, 1, count * sizeof(float));

    product.SetTensorA(left);
    product.SetTensorB(right);
    for (int first = 0; product.Iterate(); first += count) {
        LocalTensor<float> tile = results.AllocTensor<float>();
        product.GetTensorC(tile, 0, true);
        Maxs(tile, tile, data.floor, count);
        results.EnQue(tile);
        DataCopy(output[first], results.DeQue<float>(), count);
        results.FreeTensor(tile);
    }
    product.End();
}
