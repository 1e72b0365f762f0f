// Sets the first element of each tensor in place, and adds their sizes to a total. It has no InferShape.
#include "register/op_def_registry.h"

namespace ops {
struct ListFill : OpDef {
    explicit ListFill(const char* name) : OpDef(name) {
        Input("self").ParamType(DYNAMIC).DataTypeList({ge::DT_FLOAT, ge::DT_INT16});
        Output("self").ParamType(DYNAMIC).Follow("self");
        Output("total").ParamType(REQUIRED).DataTypeList({ge::DT_INT32}).InitValue({ScalarType::INT32, 100});
        Attr("value").AttrType(REQUIRED).Int();
        AICore().AddConfig("ascend910b");
    }
};
OP_ADD(ListFill);
}  // namespace ops
