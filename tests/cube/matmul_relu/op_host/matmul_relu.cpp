#include "register/op_def_registry.h"
#include "tiling/platform/platform_ascendc.h"
#include "tiling/tiling_api.h"

namespace optiling {

BEGIN_TILING_DATA_DEF(MatmulReluTiling)
TILING_DATA_FIELD_DEF(float, floor);
TILING_DATA_FIELD_DEF_STRUCT(TCubeTiling, cube);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(MatmulRelu, MatmulReluTiling)

static ge::graphStatus Tile(gert::TilingContext* context) {
    using namespace matmul_tiling;
    const gert::Shape &a = context->GetInputShape(0)->GetStorageShape(),
                      &b = context->GetInputShape(1)->GetStorageShape();
    int m = a.GetDim(0), n = b.GetDim(1), k = a.GetDim(1);
    platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    MultiCoreMatmulTiling cube(platform);
    cube.SetDim(platform.GetCoreNumAiv());
    cube.SetAType(TPosition::GM, CubeFormat::ND, DataType::DT_FLOAT16);
    cube.SetBType(TPosition::GM, CubeFormat::ND, DataType::DT_FLOAT16);
    cube.SetCType(TPosition::VECIN, CubeFormat::ND, DataType::DT_FLOAT);
    cube.SetShape(m, n, k), cube.SetOrgShape(m, n, k), cube.SetSingleShape(32, n, k), cube.SetFixSplit(16, n);

    MatmulReluTiling tiling;
    if (cube.GetTiling(tiling.cube) == -1) return ge::GRAPH_FAILED;
    tiling.set_floor(0);
    tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
    context->SetBlockDim(platform.CalcTschBlockDim(tiling.cube.get_usedCoreNum(), 1, 2));
    context->GetWorkspaceSizes(1)[0] = platform.GetLibApiWorkSpaceSize();
    return ge::GRAPH_SUCCESS;
}

static ge::graphStatus ProductShape(gert::InferShapeContext* context) {
    *context->GetOutputShape(0) = {context->GetInputShape(0)->GetDim(0), context->GetInputShape(1)->GetDim(1)};
    return ge::GRAPH_SUCCESS;
}

}  // namespace optiling

namespace ops {

struct MatmulRelu : OpDef {
    explicit MatmulRelu(const char* name) : OpDef(name) {
        Input("a").ParamType(REQUIRED).DataType({ge::DT_FLOAT16}).Format({ge::FORMAT_ND});
        Input("b").ParamType(REQUIRED).DataType({ge::DT_FLOAT16}).Format({ge::FORMAT_ND});
        Output("c").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        SetInferShape(optiling::ProductShape);
        AICore().SetTiling(optiling::Tile).AddConfig("ascend910b");
    }
};
OP_ADD(MatmulRelu);

}  // namespace ops
