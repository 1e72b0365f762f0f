// The library's tiling follows a field of 4 bytes, so the host puts it 8 bytes in.
#include "register/op_def_registry.h"
#include "tiling/tiling_api.h"

namespace optiling {

BEGIN_TILING_DATA_DEF(RowsSoftmaxTiling)
TILING_DATA_FIELD_DEF(uint32_t, scratchBytes);
TILING_DATA_FIELD_DEF_STRUCT(SoftMaxTiling, softmax);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(RowsSoftmax, RowsSoftmaxTiling)

static ge::graphStatus Tile(gert::TilingContext* context) {
    const gert::Shape& given = context->GetInputShape(0)->GetStorageShape();
    ge::Shape shape({given.GetDim(0), given.GetDim(1)});
    RowsSoftmaxTiling tiling;
    tiling.set_scratchBytes(AscendC::GetSoftMaxMinTmpSize(shape, sizeof(float), false));
    AscendC::SoftMaxTilingFunc(shape, sizeof(float), tiling.get_scratchBytes(), tiling.softmax);
    tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
    context->SetBlockDim(1);
    return ge::GRAPH_SUCCESS;
}

static ge::graphStatus SameShape(gert::InferShapeContext* context) {
    *context->GetOutputShape(0) = *context->GetInputShape(0);
    return ge::GRAPH_SUCCESS;
}

}  // namespace optiling

namespace ops {

struct RowsSoftmax : OpDef {
    explicit RowsSoftmax(const char* name) : OpDef(name) {
        Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        SetInferShape(optiling::SameShape);
        AICore().SetTiling(optiling::Tile).AddConfig("ascend910b");
    }
};
OP_ADD(RowsSoftmax);

}  // namespace ops
