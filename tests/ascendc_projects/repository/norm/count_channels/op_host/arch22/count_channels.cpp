#include "axes.h"
#include "register/op_def_registry.h"
#include "register/tilingdata_base.h"

namespace optiling {
constexpr int64_t INT_MAX = 2147483647;

BEGIN_TILING_DATA_DEF(Axis)
TILING_DATA_FIELD_DEF(int32_t, length);
END_TILING_DATA_DEF;
BEGIN_TILING_DATA_DEF(CountTiling)
TILING_DATA_FIELD_DEF_STRUCT(Axis, channels);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(CountChannels, CountTiling)

static ge::graphStatus Tile(gert::TilingContext* context) {
    if (context->DynamicInputIsView(0, 0)) return ge::GRAPH_NULL_PTR;
    CountTiling tiling;
    Axis copy = tiling.channels;  // which shares its bytes
    size_t axis = ChannelAxis(context->GetInputDesc(0)->GetOriginFormat());
    copy.set_length(context->GetInputShape(0)->GetStorageShape().GetDim(axis));
    if (copy.get_length() == INT_MAX) return ge::GRAPH_FAILED;
    tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
    context->GetWorkspaceSizes(1)[0] = (16 << 20) + sizeof(int32_t);
    return context->SetBlockDim(1);
}

IMPL_OP_OPTILING(CountChannels).Tiling(Tile);
}  // namespace optiling
