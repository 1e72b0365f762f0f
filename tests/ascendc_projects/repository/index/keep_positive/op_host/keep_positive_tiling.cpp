#include "op_host/blocks.h"
#include "op_host/tiling_base_util.h"
#include "register/tilingdata_base.h"
#include "util/const_util.h"

int64_t WorkspaceBytes();
uint32_t BlocksOnThe950();

namespace optiling {
BEGIN_TILING_DATA_DEF(Span)
TILING_DATA_FIELD_DEF(uint8_t, first);
TILING_DATA_FIELD_DEF(int32_t, end);
END_TILING_DATA_DEF;

BEGIN_TILING_DATA_DEF(KeepPositiveTiling)
TILING_DATA_FIELD_DEF_ARR(int16_t, 3, floors);
TILING_DATA_FIELD_DEF_STRUCT(Span, span);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(KeepPositive, KeepPositiveTiling)

struct Facts {
    bool is_950;
};

static ge::graphStatus Prepare(gert::TilingParseContext* context) {
    context->GetCompiledInfo<Facts>()->is_950 = Ops::Base::IsRegbaseSocVersion(context);
    return ge::GRAPH_SUCCESS;
}

static ge::graphStatus Tile(gert::TilingContext* context) {
    KeepPositiveTiling tiling;
    const auto* floors = context->GetAttrs()->GetListInt(0);
    std::copy_n(floors->GetData(), floors->GetSize(), tiling.get_floors());
    int64_t skipped = 0;
    if (!Ops::Base::GetConstInt(context, 1, skipped)) return ge::GRAPH_FAILED;
    tiling.span.set_first(skipped);
    tiling.span.set_end(context->GetInputShape(0)->GetStorageShape().GetShapeSize());
    tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
    context->SetBlockDim(context->GetCompileInfo<Facts>()->is_950 ? BlocksOnThe950() : BLOCKS);
    context->SetTilingKey(7);
    *context->GetWorkspaceSizes(1) = WorkspaceBytes();
    return ge::GRAPH_SUCCESS;
}

IMPL_OP_OPTILING(KeepPositive).Tiling(Tile).TilingParse<Facts>(Prepare);
}  // namespace optiling
