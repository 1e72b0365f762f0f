#include "register/op_impl_registry.h"

static ge::graphStatus Tile(gert::TilingContext* context) {
    for (size_t at = 0; at < context->GetIrInputInstanceInfo(0)->GetInstanceNum(); ++at) {
        context->GetRawTilingData()->Append<int32_t>(context->GetDynamicInputShape(0, at)->GetShape().GetShapeSize());
    }
    context->GetRawTilingData()->Append<int32_t>(*context->GetAttrs()->GetInt(0));
    return context->SetBlockDim(1);
}

IMPL_OP_OPTILING(ListFill).Tiling(Tile);
