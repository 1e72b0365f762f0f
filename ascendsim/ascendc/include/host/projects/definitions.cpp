// Recording an operator's definition and its tiling classes.
#include "projects/host.h"
#include "projects/json.h"

using ascendsim::projects::json;
using ascendsim::projects::Json;
using ascendsim::projects::Members;

namespace ops {

namespace {

template <class Owner, class Value>
Owner& set(Owner& owner, const char* key, const Value& value) {
    owner.json[key] = json(value);
    return owner;
}

template <class Item>
Item& named(std::deque<Item>& items, const char* name) {
    auto found = std::find_if(items.begin(), items.end(), [&](const Item& it) { return it.name == name; });
    return found != items.end() ? *found : items.emplace_back(Item{name, {{"name", json(name)}}});
}

template <class Item>
std::string listed(const std::deque<Item>& items) {
    std::vector<Json> texts;
    for (const Item& item : items) texts.push_back({json(item.json)});
    return json(texts);
}

Members members_of(const OpParameters& it) { return {{"inputs", listed(it.inputs)}, {"outputs", listed(it.outputs)}}; }

}  // namespace

OpParamDef& OpParamDef::ParamType(Option value) {
    return set(set(*this, "is_list", value == DYNAMIC), "is_optional", value != REQUIRED && value != DYNAMIC);
}
OpParamDef& OpParamDef::DataType(const std::vector<ge::DataType>& values) { return set(*this, "dtypes", values); }
OpParamDef& OpParamDef::DataTypeList(const std::vector<ge::DataType>& values) {
    return set(*this, "any_dtype", values);
}
OpParamDef& OpParamDef::Format(const std::vector<ge::Format>& values) { return set(*this, "formats", values); }
OpParamDef& OpParamDef::FormatList(const std::vector<ge::Format>& values) { return set(*this, "any_format", values); }
OpParamDef& OpParamDef::ValueDepend(Option value, DependScope) { return set(*this, "is_read", value != IGNORE); }
OpParamDef& OpParamDef::Scalar() { return set(*this, "is_scalar", true); }
OpParamDef& OpParamDef::OutputShapeDependOnCompute() { return set(*this, "is_computed", true); }

OpParamDef& OpParamDef::Follow(const char* input, FollowType what) {
    if (what == FollowType::ALL || what == FollowType::DTYPE) set(*this, "dtype_of", input);
    if (what == FollowType::ALL || what == FollowType::FORMAT) set(*this, "format_of", input);
    if (what == FollowType::ALL || what == FollowType::SHAPE) set(*this, "shape_of", input);
    return *this;
}

OpParamDef& OpParamDef::InitValue(const std::vector<ScalarVar>& values) {
    std::vector<double> numbers;
    for (const ScalarVar& it : values) numbers.push_back(it.value);
    return set(*this, "initial", numbers);
}

OpAttrDef& OpAttrDef::AttrType(Option value) { return set(*this, "is_required", value == REQUIRED); }

#define ASCENDSIM_ATTRIBUTE(Kind, Value)                               \
    OpAttrDef& OpAttrDef::Kind() { return set(*this, "kind", #Kind); } \
    OpAttrDef& OpAttrDef::Kind(Value value) { return set(Kind(), "default", value); }
ASCENDSIM_ATTRIBUTE(Bool, bool)
ASCENDSIM_ATTRIBUTE(Int, int64_t)
ASCENDSIM_ATTRIBUTE(Float, float)
ASCENDSIM_ATTRIBUTE(String, const char*)
ASCENDSIM_ATTRIBUTE(ListBool, const std::vector<bool>&)
ASCENDSIM_ATTRIBUTE(ListInt, const std::vector<int64_t>&)
ASCENDSIM_ATTRIBUTE(ListFloat, const std::vector<float>&)
ASCENDSIM_ATTRIBUTE(ListListInt, const std::vector<std::vector<int64_t>>&)

// Defined here, so that no file of a project has to compile them.
OpParameters::OpParameters() = default;
OpParameters::OpParameters(const OpParameters&) = default;
OpParameters& OpParameters::operator=(const OpParameters&) = default;
OpParameters::~OpParameters() = default;
OpDef::~OpDef() = default;

OpParamDef& OpParameters::Input(const char* name) { return named(inputs, name); }
OpParamDef& OpParameters::Output(const char* name) { return named(outputs, name); }
OpAICoreConfig& OpAICoreConfig::ExtendCfgInfo(const char* key, const char* value) { return set(*this, key, value); }

OpAICoreDef& OpAICoreDef::SetTiling(gert::OpImplRegisterV2::TilingKernelFunc function) {
    return gert::OpImplRegisterV2(type).Tiling(function), *this;
}
OpAICoreDef& OpAICoreDef::AddConfig(const char* soc) { return AddConfig(soc, {}); }
OpAICoreDef& OpAICoreDef::AddConfig(const char* soc, const OpAICoreConfig& config) {
    return configs[soc] = config, *this;
}

OpDef::OpDef(const char* type) : core_{type, {}} {}
OpAttrDef& OpDef::Attr(const char* name) { return named(attributes_, name); }
OpDef& OpDef::SetInferShape(gert::OpImplRegisterV2::InferShapeKernelFunc function) {
    return gert::OpImplRegisterV2(core_.type).InferShape(function), *this;
}
OpDef& OpDef::SetInferShapeRange(gert::OpImplRegisterV2::InferShapeRangeKernelFunc function) {
    return gert::OpImplRegisterV2(core_.type).InferShapeRange(function), *this;
}
OpDef& OpDef::SetInferDataType(gert::OpImplRegisterV2::InferDataTypeKernelFunc function) {
    return gert::OpImplRegisterV2(core_.type).InferDataType(function), *this;
}

std::string OpDef::json() const {
    Members whole = members_of(*this), configs;
    for (const auto& [soc, config] : core_.configs) {
        Members members = members_of(config);
        members["settings"] = ::json(config.json);
        configs[soc] = ::json(members);
    }
    whole["attributes"] = listed(attributes_), whole["configs"] = ::json(configs);
    return ::json(whole);
}

}  // namespace ops

namespace optiling {

std::string TilingDef::ascendsim_json() const {
    std::vector<Json> fields;
    for (const Field& it : fields_) {
        fields.push_back({json(Members{{"type", json(it.type)},
                                       {"name", json(it.name)},
                                       {"offset", json(it.offset)},
                                       {"size", json(it.element_bytes)},
                                       {"length", json(it.length)},
                                       {"inner", it.inner ? inner(it).ascendsim_json() : "null"}})});
    }
    return json(Members{{"name", json(ascendsim_name_)}, {"size", json(GetDataSize())}, {"fields", json(fields)}});
}

}  // namespace optiling
