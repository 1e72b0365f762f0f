// The elements of x that are above every floor, laid out as the vendor's repositories lay an operator out.
#include "register/op_def_registry.h"

namespace ops {
struct KeepPositive : OpDef {
    explicit KeepPositive(const char* name) : OpDef(name) {
        Input("x").ParamType(REQUIRED).DataType({ge::DT_INT32, ge::DT_INT32});
        Input("skipped").ParamType(REQUIRED).DataType({ge::DT_INT64, ge::DT_INT64}).ValueDepend(REQUIRED);
        Output("y").ParamType(REQUIRED).DataType({ge::DT_INT32, ge::DT_INT32}).OutputShapeDependOnCompute();
        Output("total").ParamType(REQUIRED).DataType({ge::DT_INT32, ge::DT_INT64});
        Attr("floors").AttrType(OPTIONAL).ListInt({0});
        Attr("from").AttrType(OPTIONAL).String("int32");
        AICore().AddConfig("ascend910b").AddConfig("ascend950");
    }
};
OP_ADD(KeepPositive);
}  // namespace ops
