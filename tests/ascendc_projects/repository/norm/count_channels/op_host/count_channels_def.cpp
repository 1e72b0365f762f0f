#include "graph/operator_reg.h"
#include "register/op_def_registry.h"

REG_OP(CountChannels)
    .INPUT(x, TensorType({DT_FLOAT}))
    .OP_END_FACTORY_REG(CountChannels)

        namespace ops {
    struct CountChannels : OpDef {
        explicit CountChannels(const char* name) : OpDef(name) {
            Input("x").DataType({ge::DT_FLOAT, ge::DT_FLOAT}).Format({ge::FORMAT_ND, ge::FORMAT_NC1HWC0});
            Output("y").DataType({ge::DT_INT32, ge::DT_INT32});
            AICore().AddConfig("ascend910b").AddConfig("ascend950");
        }
    };
    OP_ADD(CountChannels);
}  // namespace ops
