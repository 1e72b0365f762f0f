// The bodies of the toolkit's small functions.
#include "projects/host.h"
#include "tiling/template_argument.h"
#include "util/shape_util.h"

namespace ge {

namespace {
#define ASCENDSIM_BITS(name, code, bits) {code, bits},
#define ASCENDSIM_NAME(name, code, ...) {code, #name},

int bits_of(DataType dtype) {
    static const std::map<int, int> bits = {ASCENDSIM_DATA_TYPES(ASCENDSIM_BITS)};
    return bits.count(dtype) ? bits.at(dtype) : 0;
}
}  // namespace

int GetSizeByDataType(DataType dtype) {
    int bits = bits_of(dtype);
    return bits == 0 ? -1 : bits % CHAR_BIT ? kDataTypeSizeBitOffset + bits : bits / CHAR_BIT;
}

int64_t GetSizeInBytes(int64_t count, DataType dtype) {
    return count < 0 || !bits_of(dtype) ? -1 : (count * bits_of(dtype) + CHAR_BIT - 1) / CHAR_BIT;
}

bool TypeUtils::GetDataTypeLength(DataType dtype, uint32_t& length) {
    if (bits_of(dtype)) length = GetSizeByDataType(dtype);
    return bits_of(dtype);
}

std::string TypeUtils::DataTypeToSerialString(DataType dtype) {
    static const std::map<int, const char*> names = {ASCENDSIM_DATA_TYPES(ASCENDSIM_NAME)};
    return dtype == DT_BF16 ? "DT_BFLOAT16" : names.count(dtype) ? names.at(dtype) : "UNDEFINED";
}

std::string TypeUtils::FormatToSerialString(Format format) {
    static const std::map<int, const char*> names = {ASCENDSIM_FORMATS(ASCENDSIM_NAME)};
    return names.count(format) ? names.at(format) + std::strlen("FORMAT_") : "RESERVED";
}

const char* GetFormatName(Format format) { return strdup(TypeUtils::FormatToSerialString(format).c_str()); }

}  // namespace ge

namespace gert {

// As in the framework, this makes the rank at least `axis`, which is one too few to hold it.
void Shape::SetDim(size_t axis, int64_t dim) {
    if (axis < kMaxDimNum) dims_[axis] = dim, rank_ = std::max(rank_, axis);
}

Shape& Shape::AppendDim(int64_t dim) {
    if (rank_ < kMaxDimNum) dims_[rank_++] = dim;
    return *this;
}

int64_t Shape::GetShapeSize() const {
    int64_t size = 1;
    for (size_t axis = 0; axis < rank_; ++axis) {
        if (ge::MulOverflow(size, GetDim(axis), size)) return kInvalidDimValue;
    }
    return size;
}

bool Shape::operator==(const Shape& other) const {
    return rank_ == other.rank_ && std::equal(dims_, dims_ + std::min(rank_, kMaxDimNum), other.dims_);
}

// An input's range is its one shape. An output's greatest shape becomes its shape.
Range<Shape>* InferShapeRangeContext::range_of(Tensor* tensor) const {
    if (!tensor) return nullptr;
    for (auto [owner, range] : ranges_) {
        if (owner == tensor) return range;
    }
    Shape& shape = tensor->shape.MutableShape();
    return ranges_.emplace_back(tensor, new Range<Shape>{new Shape(shape), &shape}).second;
}

const Range<Tensor>* InferShapeRangeContext::GetInputTensorRange(size_t index) const {
    return input(index) ? new Range<Tensor>{input(index), input(index)} : nullptr;
}

}  // namespace gert

namespace fe {

PlatFormInfos& PlatFormInfos::simulated() {
    static PlatFormInfos platform;
    return platform;
}

bool PlatFormInfos::GetPlatformRes(const std::string& section, const std::string& key, std::string& value) const {
    auto size = [&](LocalMemType memory) {
        uint64_t bytes = 0;
        return GetLocalMemSize(memory, bytes), std::to_string(bytes);
    };
    bool is_910b = platform().GetCurNpuArch() == NpuArch::DAV_2201;
    const std::map<std::string, std::string> entries = {
        {"version.SoC_version", ascendsim::chip().name},
        {"version.Short_SoC_version", is_910b ? "Ascend910B" : "Ascend950"},
        {"version.NpuArch", std::to_string(ascendsim::chip().architecture)},
        {"SoCInfo.ai_core_cnt", std::to_string(platform().GetCoreNumAic())},
        {"SoCInfo.cube_core_cnt", std::to_string(platform().GetCoreNumAic())},
        {"SoCInfo.vector_core_cnt", std::to_string(platform().GetCoreNumAiv())},
        {"SoCInfo.l2_size", size(LocalMemType::L2)},
        {"AICoreSpec.ub_size", size(LocalMemType::UB)},
        {"AICoreSpec.l1_size", size(LocalMemType::L1)},
        {"AICoreSpec.ubblock_size", "32"},
    };
    auto found = entries.find(section + "." + key);
    if (found != entries.end()) value = found->second;
    return found != entries.end();
}

PlatformInfoManager& PlatformInfoManager::Instance() {
    static PlatformInfoManager manager;
    return manager;
}

uint32_t PlatformInfoManager::GetPlatformInfoWithOutSocVersion(PlatformInfo& platform, OptionalInfo& optional) const {
    const PlatFormInfos& chip = PlatFormInfos::simulated();
    chip.GetPlatformRes("version", "Short_SoC_version", platform.str_info.short_soc_version);
    chip.GetPlatformRes("version", "SoC_version", optional.soc_version);
    chip.GetLocalMemSize(LocalMemType::UB, platform.ai_core_spec.ub_size);
    platform.soc_info = {chip.GetCoreNumByType("AiCore"), chip.GetCoreNumByType("VectorCore")};
    return ge::GRAPH_SUCCESS;
}

}  // namespace fe

namespace Ops::Base {

// Weak, since a file of opbase may be linked too for its other functions.
[[gnu::weak]] uint64_t LastPow2(uint64_t value) { return uint64_t{1} << (63 - __builtin_clzll(value | 1)); }

[[gnu::weak]] const gert::Shape& EnsureNotScalar(const gert::Shape& shape) {
    static const gert::Shape one_element = {1};
    return shape.IsScalar() ? one_element : shape;
}

std::string ToString(ge::DataType dtype) { return ge::TypeUtils::DataTypeToSerialString(dtype); }
std::string ToString(ge::Format format) { return ge::TypeUtils::FormatToSerialString(format); }

std::string ToString(const gert::Shape& shape) {
    std::string text;
    for (size_t axis = 0; axis < shape.GetDimNum(); ++axis) text += (axis ? ", " : "") + std::to_string(shape[axis]);
    return "[" + text + "]";
}

std::string ToString(const std::vector<const gert::Shape*>& shapes) {
    std::string text;
    for (const gert::Shape* shape : shapes) text += (text.empty() ? "" : ", ") + ToString(*shape);
    return "[" + text + "]";
}

bool IsUnknownShape(const gert::Shape& shape) {
    return std::count(&shape[0], &shape[0] + shape.GetDimNum(), ge::UNKNOWN_DIM);
}

void SetUnknownShape(int64_t rank, gert::Shape& shape) {
    shape.SetScalar();
    while (rank-- > 0) shape.AppendDim(ge::UNKNOWN_DIM);
}

bool BroadcastShape(const std::vector<const gert::Shape*>& shapes, gert::Shape* result) {
    std::vector<int64_t> reversed;
    for (const gert::Shape* shape : shapes) {
        reversed.resize(std::max(reversed.size(), shape->GetDimNum()), 1);
        for (size_t back = 0; back < shape->GetDimNum(); ++back) {
            int64_t dim = shape->GetDim(shape->GetDimNum() - 1 - back);
            OP_CHECK_IF(dim != 1 && reversed[back] != 1 && dim != reversed[back],
                        OP_LOGE("", "the shapes %s do not broadcast", ToString(shapes)), return false);
            if (dim != 1) reversed[back] = dim;
        }
    }
    result->SetScalar();
    for (auto dim = reversed.rbegin(); dim != reversed.rend(); ++dim) result->AppendDim(*dim);
    return true;
}

bool BroadcastShape(const gert::Shape* left, const gert::Shape* right, gert::Shape* result) {
    return BroadcastShape({left, right}, result);
}

ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context, size_t inputs) {
    std::vector<const gert::Shape*> shapes;
    for (size_t index = 0; index < inputs; ++index) shapes.push_back(context->GetInputShape(index));
    return BroadcastShape(shapes, context->GetOutputShape(0)) ? ge::GRAPH_SUCCESS : ge::GRAPH_FAILED;
}

ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context) { return InferShape4Broadcast(context, 2); }
ge::graphStatus InferShape4Elewise(gert::InferShapeContext* context) { return InferShape4Broadcast(context, 1); }

ge::graphStatus InferShape4Reduce(gert::InferShapeContext* context) {
    std::vector<int64_t> axes;
    const bool* keeps = context->GetAttrs()->GetBool(0);
    if (!keeps || !ascendsim::projects::read_integers(context->GetInputTensor(1), axes)) return ge::GRAPH_FAILED;
    return ascendsim::projects::reduce_shape(*context->GetInputShape(0), axes, *keeps, context->GetOutputShape(0));
}

}  // namespace Ops::Base

namespace ascendsim::projects {

gert::Tensor* Tensors::at(size_t index) { return index < present.size() ? &present[index] : nullptr; }

gert::Tensor* Tensors::at(size_t ir_index, size_t member) {
    const gert::AnchorInstanceInfo* found = anchor(ir_index);
    return found && member < found->count ? at(found->start + member) : nullptr;
}

const gert::AnchorInstanceInfo* Tensors::anchor(size_t ir_index) const {
    return ir_index < declared.size() ? &declared[ir_index] : nullptr;
}

ge::graphStatus dtypes_of_first_input(gert::InferDataTypeContext* context) {
    for (size_t index = 0; index < context->GetComputeNodeOutputNum(); ++index) {
        context->SetOutputDataType(index, context->GetInputDataType(0));
    }
    return ge::GRAPH_SUCCESS;
}

ge::graphStatus reduce_shape(const gert::Shape& shape, std::vector<int64_t> axes, bool keeps, gert::Shape* result) {
    int64_t rank = shape.GetDimNum();
    for (int64_t& axis : axes) {
        OP_CHECK_IF(!Ops::Base::CheckAxisBounds(std::max<int64_t>(rank, 1), axis),
                    OP_LOGE("", "axis %ld is outside a shape of rank %ld", axis, rank), return ge::GRAPH_FAILED);
        if (axis < 0) axis += rank;
    }
    gert::Shape reduced;
    for (int64_t axis = 0; axis < rank; ++axis) {
        bool is_reduced = std::count(axes.begin(), axes.end(), axis);
        if (keeps || !is_reduced) reduced.AppendDim(is_reduced ? 1 : shape[axis]);
    }
    *result = reduced;
    return ge::GRAPH_SUCCESS;
}

bool read_integers(const gert::Tensor* tensor, std::vector<int64_t>& values) {
    OP_CHECK_IF(!tensor || !tensor->data, OP_LOGE("", "an input's data is read, but not declared with ValueDepend"),
                return false);
    auto read = [&](auto* first) { return values.assign(first, first + tensor->GetShapeSize()), true; };
    if (tensor->dtype == ge::DT_INT32) return read(tensor->GetData<int32_t>());
    if (tensor->dtype == ge::DT_UINT32) return read(tensor->GetData<uint32_t>());
    return (tensor->dtype == ge::DT_INT64 || tensor->dtype == ge::DT_UINT64) && read(tensor->GetData<int64_t>());
}

namespace {

// Where `value` is among an unsigned parameter's ranges and single values, or INVALID_TILING_KEY.
uint64_t place_of(uint64_t value, const std::vector<uint64_t>& declared) {
    size_t next = 1;
    uint64_t place = 0;
    for (uint64_t ranges = declared[0] == ASCENDC_TPL_UI_LIST ? 0 : declared.at(next++); ranges; --ranges, next += 2) {
        uint64_t first = declared.at(next), last = declared.at(next + 1);
        if (first <= value && value <= last) return place + value - first;
        place += last - first + 1;
    }
    for (; declared[0] != ASCENDC_TPL_UI_RANGE && next < declared.size(); ++next, ++place) {
        if (declared[next] == value) return place;
    }
    return INVALID_TILING_KEY;
}

}  // namespace

uint64_t pack_tiling_key(const std::vector<TemplateParameter>& parameters, std::initializer_list<uint64_t> values) {
    uint64_t key = 0, shift = 0;
    for (size_t at = 0; at < std::min(parameters.size(), values.size()); shift += parameters[at++].bits) {
        const TemplateParameter& parameter = parameters[at];
        uint64_t value = values.begin()[at];
        uint64_t code = parameter.declared.empty() ? value : place_of(value, parameter.declared);
        OP_CHECK_IF(code == INVALID_TILING_KEY,
                    OP_LOGE("", "%s is %lu, which its ASCENDC_TPL_UINT_DECL does not list", parameter.name, value),
                    return INVALID_TILING_KEY);
        OP_CHECK_IF(shift + parameter.bits > sizeof key * CHAR_BIT,
                    OP_LOGE("", "%s does not fit in the 64 bits of a tiling key", parameter.name),
                    return INVALID_TILING_KEY);
        key |= code << shift;
    }
    return key;
}

}  // namespace ascendsim::projects
