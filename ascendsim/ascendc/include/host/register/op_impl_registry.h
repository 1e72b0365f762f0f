// How an operator registers its shape, dtype and tiling functions.
#pragma once

#include "exe_graph/contexts.h"

namespace ascendsim::projects {

template <class Context>
using Callback = ge::graphStatus (*)(Context*);

struct Functions {
    Callback<gert::InferShapeContext> infer_shape = nullptr;
    Callback<gert::InferShapeRangeContext> infer_range = nullptr;
    Callback<gert::InferDataTypeContext> infer_dtype = nullptr;
    Callback<gert::TilingContext> tiling = nullptr;
    Callback<gert::TilingParseContext> prepare = nullptr;
    void* (*make_compile_info)() = nullptr;
    std::vector<int32_t> value_dependent;  // the inputs whose data they read
};

Functions& functions_of(const char* type);
ge::graphStatus dtypes_of_first_input(gert::InferDataTypeContext* context);

}  // namespace ascendsim::projects

namespace gert {

struct OpImplRegisterV2 {
    using Self = OpImplRegisterV2;
    using InferShapeKernelFunc = ascendsim::projects::Callback<InferShapeContext>;
    using InferShapeRangeKernelFunc = ascendsim::projects::Callback<InferShapeRangeContext>;
    using InferDataTypeKernelFunc = ascendsim::projects::Callback<InferDataTypeContext>;
    using TilingKernelFunc = ascendsim::projects::Callback<TilingContext>;
    using TilingParseFunc = ascendsim::projects::Callback<TilingParseContext>;

    explicit OpImplRegisterV2(const char* type) : functions(ascendsim::projects::functions_of(type)) {}

    Self& InferShape(InferShapeKernelFunc function) { return functions.infer_shape = function, *this; }
    Self& InferShapeRange(InferShapeRangeKernelFunc function) { return functions.infer_range = function, *this; }
    Self& InferDataType(InferDataTypeKernelFunc function) { return functions.infer_dtype = function, *this; }
    Self& InferOutDataTypeSameWithFirstInput() { return InferDataType(ascendsim::projects::dtypes_of_first_input); }
    Self& Tiling(TilingKernelFunc function, size_t = 0) { return functions.tiling = function, *this; }
    template <class CompileInfo>
    Self& TilingParse(TilingParseFunc function) {
        functions.make_compile_info = []() -> void* { return new CompileInfo(); };
        return functions.prepare = function, *this;
    }
    Self& InputsDataDependency(std::initializer_list<int32_t> inputs);
    Self& TilingInputsDataDependency(std::initializer_list<int32_t> inputs, std::initializer_list<int> = {}) {
        return InputsDataDependency(inputs);
    }

    // These concern the graph compiler and the choice of a prebuilt binary. One call of a kernel uses neither.
    Self& GenSimplifiedKey(ge::graphStatus (*)(TilingContext*, char*)) { return *this; }
    Self& OutputShapeDependOnCompute(std::initializer_list<int32_t>) { return *this; }
    template <class... Default>
    Self& PrivateAttr(const char*, Default...) {
        return *this;
    }

    ascendsim::projects::Functions& functions;
};

using OpImplKernelRegistry = OpImplRegisterV2;
enum TilingPlacement { TILING_ON_HOST, TILING_ON_AICPU };

}  // namespace gert

#define ASCENDSIM_JOIN_NOW(left, right) left##right
#define ASCENDSIM_JOIN(left, right) ASCENDSIM_JOIN_NOW(left, right)
#define ASCENDSIM_REGISTRATION [[maybe_unused]] static auto ASCENDSIM_JOIN(ascendsim_registration_, __COUNTER__)

#define IMPL_OP(type) ASCENDSIM_REGISTRATION = ::gert::OpImplRegisterV2(#type)
#define IMPL_OP_OPTILING(type) ASCENDSIM_REGISTRATION = ::gert::OpImplRegisterV2(#type)
#define IMPL_OP_INFERSHAPE(type) ASCENDSIM_REGISTRATION = ::gert::OpImplRegisterV2(#type)
// Tiling on the device gives what it gives on the host, where it is registered too.
#define DEVICE_IMPL_OP_OPTILING(type) ASCENDSIM_REGISTRATION = ::gert::OpImplRegisterV2(#type " on the device")
