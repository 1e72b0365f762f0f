#include "register/op_impl_registry.h"

static ge::graphStatus Shapes(gert::InferShapeContext* context) {
    *context->GetOutputShape(0) = {ge::UNKNOWN_DIM};
    *context->GetOutputShape(1) = {1};
    return ge::GRAPH_SUCCESS;
}

static ge::graphStatus Ranges(gert::InferShapeRangeContext* context) {
    *context->GetOutputShapeRange(0)->GetMax() = {context->GetInputShapeRange(0)->GetMax()->GetShapeSize()};
    return ge::GRAPH_SUCCESS;
}

static ge::graphStatus Dtypes(gert::InferDataTypeContext* context) {
    context->SetOutputDataType(0, ge::DT_INT32);
    return context->SetOutputDataType(
        1, std::string(context->GetAttrs()->GetStr(1)) == "int64" ? ge::DT_INT64 : ge::DT_INT32);
}

IMPL_OP_INFERSHAPE(KeepPositive).InferShape(Shapes).InferShapeRange(Ranges).InferDataType(Dtypes);
