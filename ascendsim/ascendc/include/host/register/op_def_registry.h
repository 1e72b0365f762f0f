// How an operator declares its inputs, outputs, attributes and chips.
#pragma once

#include <deque>
#include <map>

#include "register/op_impl_registry.h"

#define FUNC_CHECK_SUPPORTED "check_supported"

namespace optiling {
// Hands a callback to the graph compiler.
struct OpCheckFuncHelper {
    OpCheckFuncHelper(const char*, const char*, ge::graphStatus (*)(const ge::Operator&, ge::AscendString&)) {}
};
}  // namespace optiling

namespace ops {

enum Option { IGNORE, OPTIONAL, REQUIRED, DYNAMIC, VIRTUAL };
enum class FollowType { ALL, DTYPE, FORMAT, SHAPE };
enum class DependScope { ALL, TILING };
enum class ScalarType { UINT64, INT64, UINT32, INT32, UINT16, INT16, UINT8, INT8, FLOAT32, FLOAT16 };

struct ScalarVar {
    template <class Number>
    ScalarVar(ScalarType, Number number) : value(static_cast<double>(number)) {}
    double value;
};

// A setting that only the graph compiler or the generated aclnn layer reads.
#define ASCENDSIM_UNREAD_SETTING(Name, ...) \
    auto& Name(__VA_ARGS__) { return *this; }

struct OpParamDef {
    OpParamDef& ParamType(Option value);
    OpParamDef& DataType(const std::vector<ge::DataType>& values);
    OpParamDef& DataTypeList(const std::vector<ge::DataType>& values);
    OpParamDef& Format(const std::vector<ge::Format>& values);
    OpParamDef& FormatList(const std::vector<ge::Format>& values);
    OpParamDef& Follow(const char* input, FollowType what = FollowType::ALL);
    OpParamDef& ValueDepend(Option value, DependScope = DependScope::ALL);
    OpParamDef& Scalar();
    OpParamDef& ScalarList() { return Scalar(); }
    OpParamDef& OutputShapeDependOnCompute();
    OpParamDef& InitValue(uint64_t value) { return InitValue({ScalarType::UINT64, value}); }
    OpParamDef& InitValue(const ScalarVar& value) { return InitValue(std::vector<ScalarVar>{value}); }
    OpParamDef& InitValue(const std::vector<ScalarVar>& values);

    ASCENDSIM_UNREAD_SETTING(UnknownShapeFormat, const std::vector<ge::Format>&)
    ASCENDSIM_UNREAD_SETTING(DataTypeForBinQuery, const std::vector<ge::DataType>&)
    ASCENDSIM_UNREAD_SETTING(FormatForBinQuery, const std::vector<ge::Format>&)
    ASCENDSIM_UNREAD_SETTING(AutoContiguous)
    ASCENDSIM_UNREAD_SETTING(IgnoreContiguous)
    ASCENDSIM_UNREAD_SETTING(To, ge::DataType)
    ASCENDSIM_UNREAD_SETTING(To, const char*)
    ASCENDSIM_UNREAD_SETTING(Version, uint32_t)
    ASCENDSIM_UNREAD_SETTING(Comment, const char*)

    std::string name;
    std::map<std::string, std::string> json;  // what has been set, by the names that projects/definitions.py reads
};

struct OpAttrDef {
    OpAttrDef& AttrType(Option value);
    OpAttrDef& Bool();
    OpAttrDef& Bool(bool value);
    OpAttrDef& Int();
    OpAttrDef& Int(int64_t value);
    OpAttrDef& Float();
    OpAttrDef& Float(float value);
    OpAttrDef& String();
    OpAttrDef& String(const char* value);
    OpAttrDef& ListBool();
    OpAttrDef& ListBool(const std::vector<bool>& value);
    OpAttrDef& ListInt();
    OpAttrDef& ListInt(const std::vector<int64_t>& value);
    OpAttrDef& ListFloat();
    OpAttrDef& ListFloat(const std::vector<float>& value);
    OpAttrDef& ListListInt();
    OpAttrDef& ListListInt(const std::vector<std::vector<int64_t>>& value);

    ASCENDSIM_UNREAD_SETTING(Version, uint32_t)
    ASCENDSIM_UNREAD_SETTING(Comment, const char*)

    std::string name;
    std::map<std::string, std::string> json;
};

struct OpParameters {
    OpParameters();
    OpParameters(const OpParameters&);
    OpParameters& operator=(const OpParameters&);
    ~OpParameters();

    OpParamDef& Input(const char* name);
    OpParamDef& Output(const char* name);

    std::deque<OpParamDef> inputs, outputs;
};

// What differs on one chip.
struct OpAICoreConfig : OpParameters {
    OpAICoreConfig(const char* = nullptr) {}
    OpAICoreConfig& ExtendCfgInfo(const char* key, const char* value);

    ASCENDSIM_UNREAD_SETTING(DynamicCompileStaticFlag, bool)
    ASCENDSIM_UNREAD_SETTING(DynamicFormatFlag, bool)
    ASCENDSIM_UNREAD_SETTING(DynamicRankSupportFlag, bool)
    ASCENDSIM_UNREAD_SETTING(DynamicShapeSupportFlag, bool)
    ASCENDSIM_UNREAD_SETTING(NeedCheckSupportFlag, bool)
    ASCENDSIM_UNREAD_SETTING(PrecisionReduceFlag, bool)

    std::map<std::string, std::string> json;
};

struct OpAICoreDef {
    using GraphCallback = ge::graphStatus (*)(const ge::Operator&, ge::AscendString&);

    OpAICoreDef& SetTiling(gert::OpImplRegisterV2::TilingKernelFunc function);
    OpAICoreDef& AddConfig(const char* soc);
    OpAICoreDef& AddConfig(const char* soc, const OpAICoreConfig& config);

    ASCENDSIM_UNREAD_SETTING(SetCheckSupport, GraphCallback)
    GraphCallback GetCheckSupport() const { return nullptr; }
    ASCENDSIM_UNREAD_SETTING(SetOpSelectFormat, GraphCallback)
    ASCENDSIM_UNREAD_SETTING(SetOpSupportInfo, GraphCallback)
    ASCENDSIM_UNREAD_SETTING(SetOpSpecInfo, GraphCallback)
    ASCENDSIM_UNREAD_SETTING(LaunchWithZeroEleOutputTensors, bool)

    const char* type;
    std::map<std::string, OpAICoreConfig> configs;
};

enum class FormatCheckOption { DEFAULT, STRICT };

class OpDef : public OpParameters {
public:
    explicit OpDef(const char* type);
    virtual ~OpDef();

    OpAttrDef& Attr(const char* name);
    OpAICoreDef& AICore() { return core_; }
    OpDef& SetInferShape(gert::OpImplRegisterV2::InferShapeKernelFunc function);
    OpDef& SetInferShapeRange(gert::OpImplRegisterV2::InferShapeRangeKernelFunc function);
    OpDef& SetInferDataType(gert::OpImplRegisterV2::InferDataTypeKernelFunc function);

    ASCENDSIM_UNREAD_SETTING(FormatMatchMode, FormatCheckOption)
    ASCENDSIM_UNREAD_SETTING(EnableFallBack)

    std::string json() const;

private:
    std::deque<OpAttrDef> attributes_;
    OpAICoreDef core_;
};

}  // namespace ops

namespace ascendsim::projects {
// The definition is made later, where a crash in it can be reported.
bool add_definition(const char* type, ops::OpDef* (*make)(const char*));
bool add_config(const char* type, const char* soc, ops::OpAICoreConfig (*make)());
}  // namespace ascendsim::projects

#define OP_ADD(Type, ...)    \
    ASCENDSIM_REGISTRATION = \
        ::ascendsim::projects::add_definition(#Type, [](const char* type) -> ::ops::OpDef* { return new Type(type); })
#define REGISTER_OP_AICORE_CONFIG(Type, soc, ...) \
    ASCENDSIM_REGISTRATION = ::ascendsim::projects::add_config(#Type, #soc, __VA_ARGS__)
