// y = x * factor + bias, laid out as msopgen lays a project out. The tests edit copies of it.
#include "../op_kernel/scale_key.h"
#include "log/log.h"
#include "register/op_def_registry.h"
#include "util/math_util.h"

static ge::graphStatus Tile(gert::TilingContext* context) {
    uint32_t length = context->GetInputShape(0)->GetStorageShape().GetShapeSize();
    OP_CHECK_IF(length == 0, OP_LOGE(context, "x has %u elements", length), return ge::GRAPH_FAILED);
    uint32_t cores = platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCoreNumAiv();
    if (context->GetDeterministic()) cores = 1;
    ScaleTiling* tiling = context->GetTilingData<ScaleTiling>();
    tiling->length = length;
    tiling->share = Ops::Base::CeilAlign(Ops::Base::CeilDiv(length, cores), 256u);
    tiling->factor = *context->GetAttrs()->GetFloat(0);
    context->SetBlockDim(Ops::Base::CeilDiv(length, tiling->share));
    uint32_t dtype = context->GetInputDesc(0)->GetDataType(), tile = 1024;
    ASCENDC_TPL_SEL_PARAM(context, dtype, tile, context->GetOptionalInputShape(1) != nullptr);
    return ge::GRAPH_SUCCESS;
}

static ge::graphStatus Infer(gert::InferShapeContext* context) {
    *context->GetOutputShape(0) = *context->GetInputShape(0);
    return ge::GRAPH_SUCCESS;
}

namespace ops {
struct Scale : OpDef {
    explicit Scale(const char* name) : OpDef(name) {
        Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_FLOAT16}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
        Input("bias").ParamType(OPTIONAL).Follow("x", FollowType::DTYPE).Scalar();
        Output("y").ParamType(REQUIRED).Follow("x", FollowType::DTYPE);
        Attr("factor").AttrType(OPTIONAL).Float(2.0f);
        SetInferShape(Infer);
        AICore().SetTiling(Tile).AddConfig("ascend910b").AddConfig("ascend950");
    }
};
OP_ADD(Scale);
}  // namespace ops
