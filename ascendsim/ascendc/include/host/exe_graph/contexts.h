// What the framework hands to an operator's shape, dtype and tiling functions. All are views of one call.
#pragma once

#include "exe_graph/tensors.h"
#include "platform/platform_infos_def.h"

namespace gert {

struct AnchorInstanceInfo {
    size_t start = 0, count = 0;

    size_t GetInstanceStart() const { return start; }
    size_t GetInstanceNum() const { return count; }
};

}  // namespace gert

namespace ascendsim::projects {

// The inputs or the outputs. A plain index counts the tensors that are present, and an IR index counts the declared
// parameters, so the two differ after a list or an absent optional input.
struct Tensors {
    std::vector<gert::Tensor> present;
    std::vector<gert::AnchorInstanceInfo> declared;

    gert::Tensor* at(size_t index);
    gert::Tensor* at(size_t ir_index, size_t member);
    const gert::AnchorInstanceInfo* anchor(size_t ir_index) const;
};

inline gert::StorageShape* storage_shape(gert::Tensor* tensor) { return tensor ? &tensor->shape : nullptr; }
inline gert::Shape* origin_shape(gert::Tensor* tensor) { return tensor ? &tensor->shape.MutableShape() : nullptr; }
inline ge::DataType data_type(const gert::Tensor* tensor) { return tensor ? tensor->dtype : ge::DT_UNDEFINED; }

struct Line {
    const char* file;
    int number;

    Line(const char* file = __builtin_FILE(), int number = __builtin_LINE()) : file(file), number(number) {}
};

}  // namespace ascendsim::projects

namespace gert {

class TilingData {
public:
    static constexpr size_t CAPACITY = 1 << 20;

    TilingData() { std::memset(bytes_, 0, CAPACITY); }  // an initialiser would clear it byte by byte, through the hooks

    size_t GetCapacity() const { return CAPACITY; }
    size_t GetDataSize() const { return size_; }
    void SetDataSize(size_t size) { size_ = size; }
    void* GetData() { return bytes_; }
    const void* GetData() const { return bytes_; }
    void* Expand(size_t size) { return size_ + size > CAPACITY ? nullptr : bytes_ + (size_ += size) - size; }
    template <class T>
    ge::graphStatus Append(const T* values, size_t count) {
        void* end = Expand(count * sizeof(T));
        return end && std::memcpy(end, values, count * sizeof(T)) ? ge::GRAPH_SUCCESS : ge::GRAPH_FAILED;
    }
    template <class T>
    ge::graphStatus Append(const T& value) {
        return Append(&value, 1);
    }

private:
    size_t size_ = 0;
    alignas(64) uint8_t bytes_[CAPACITY];
};

class ComputeNodeInfo {
public:
    const char* GetNodeType() const { return type; }
    const char* GetNodeName() const { return type; }
    size_t GetIrInputsNum() const { return inputs.declared.size(); }
    size_t GetIrOutputsNum() const { return outputs.declared.size(); }
    size_t GetInputsNum() const { return inputs.present.size(); }
    size_t GetOutputsNum() const { return outputs.present.size(); }
    const AnchorInstanceInfo* GetInputInstanceInfo(size_t ir_index) const { return inputs.anchor(ir_index); }
    const AnchorInstanceInfo* GetOutputInstanceInfo(size_t ir_index) const { return outputs.anchor(ir_index); }
    const CompileTimeTensorDesc* GetInputTdInfo(size_t index) const { return inputs.at(index); }
    const CompileTimeTensorDesc* GetOutputTdInfo(size_t index) const { return outputs.at(index); }
    CompileTimeTensorDesc* MutableInputTdInfo(size_t index) const { return inputs.at(index); }
    CompileTimeTensorDesc* MutableOutputTdInfo(size_t index) const { return outputs.at(index); }
    const RuntimeAttrs* GetAttrs() const { return &attributes; }

    const char* type = "";
    mutable ascendsim::projects::Tensors inputs, outputs;
    RuntimeAttrs attributes;
};

class ExtendedKernelContext {
public:
    explicit ExtendedKernelContext(ComputeNodeInfo& node) : node_(node) {}

    const ComputeNodeInfo* GetComputeNodeInfo() const { return &node_; }
    const char* GetNodeType() const { return node_.type; }
    const char* GetNodeName() const { return node_.type; }
    const RuntimeAttrs* GetAttrs() const { return node_.GetAttrs(); }
    size_t GetComputeNodeInputNum() const { return node_.GetInputsNum(); }
    size_t GetComputeNodeOutputNum() const { return node_.GetOutputsNum(); }
    const AnchorInstanceInfo* GetIrInputInstanceInfo(size_t ir_index) const { return node_.inputs.anchor(ir_index); }
    const AnchorInstanceInfo* GetIrOutputInstanceInfo(size_t ir_index) const { return node_.outputs.anchor(ir_index); }

    const CompileTimeTensorDesc* GetInputDesc(size_t index) const { return input(index); }
    const CompileTimeTensorDesc* GetOptionalInputDesc(size_t ir_index) const { return input(ir_index, 0); }
    const CompileTimeTensorDesc* GetRequiredInputDesc(size_t ir_index) const { return input(ir_index, 0); }
    const CompileTimeTensorDesc* GetDynamicInputDesc(size_t ir_index, size_t at) const { return input(ir_index, at); }
    const CompileTimeTensorDesc* GetOutputDesc(size_t index) const { return output(index); }

    const Tensor* GetInputTensor(size_t index) const { return input(index); }
    const Tensor* GetOptionalInputTensor(size_t ir_index) const { return input(ir_index, 0); }
    const Tensor* GetRequiredInputTensor(size_t ir_index) const { return input(ir_index, 0); }
    const Tensor* GetDynamicInputTensor(size_t ir_index, size_t at) const { return input(ir_index, at); }

protected:
    Tensor* input(size_t index) const { return node_.inputs.at(index); }
    Tensor* input(size_t ir_index, size_t member) const { return node_.inputs.at(ir_index, member); }
    Tensor* output(size_t index) const { return node_.outputs.at(index); }

private:
    ComputeNodeInfo& node_;
};

// Each context has these four ways to an input, which differ only in what they give of it.
#define ASCENDSIM_INPUT_GETTERS(Result, What, view)                                     \
    Result GetInput##What(size_t index) const { return view(input(index)); }            \
    Result GetOptionalInput##What(size_t index) const { return view(input(index, 0)); } \
    Result GetRequiredInput##What(size_t index) const { return view(input(index, 0)); } \
    Result GetDynamicInput##What(size_t index, size_t at) const { return view(input(index, at)); }

class InferShapeContext : public ExtendedKernelContext {
public:
    using ExtendedKernelContext::ExtendedKernelContext;

    ASCENDSIM_INPUT_GETTERS(const Shape*, Shape, ascendsim::projects::origin_shape)
    Shape* GetOutputShape(size_t index) { return ascendsim::projects::origin_shape(output(index)); }
};

class InferShapeRangeContext : public ExtendedKernelContext {
public:
    using ExtendedKernelContext::ExtendedKernelContext;

    ASCENDSIM_INPUT_GETTERS(const Range<Shape>*, ShapeRange, range_of)
    Range<Shape>* GetOutputShapeRange(size_t index) { return range_of(output(index)); }
    const Range<Tensor>* GetInputTensorRange(size_t index) const;

private:
    Range<Shape>* range_of(Tensor* tensor) const;
    mutable std::vector<std::pair<Tensor*, Range<Shape>*>> ranges_;
};

class InferDataTypeContext : public ExtendedKernelContext {
public:
    using ExtendedKernelContext::ExtendedKernelContext;

    ASCENDSIM_INPUT_GETTERS(ge::DataType, DataType, ascendsim::projects::data_type)
    ge::DataType GetOutputDataType(size_t index) const { return ascendsim::projects::data_type(output(index)); }
    ge::graphStatus SetOutputDataType(size_t index, ge::DataType dtype) {
        if (!output(index)) return ge::GRAPH_FAILED;
        output(index)->dtype = dtype;
        return ge::GRAPH_SUCCESS;
    }
};

class TilingParseContext : public ExtendedKernelContext {
public:
    using ExtendedKernelContext::ExtendedKernelContext;

    fe::PlatFormInfos* GetPlatformInfo() const { return &fe::PlatFormInfos::simulated(); }
    const char* GetCompiledJson() const { return "{}"; }
    template <class T>
    T* GetCompiledInfo() {
        return static_cast<T*>(compile_info);
    }

    void* compile_info = nullptr;
};

#define ASCENDSIM_NO_VIEW(What, ...)                                       \
    bool What##IsView(__VA_ARGS__) const { return false; }                 \
    const Stride* Get##What##Stride(__VA_ARGS__) const { return nullptr; } \
    int64_t Get##What##Offset(__VA_ARGS__) const { return 0; }

class TilingContext : public ExtendedKernelContext {
public:
    using ExtendedKernelContext::ExtendedKernelContext;
    static constexpr size_t MOST_WORKSPACES = 16;

    ASCENDSIM_INPUT_GETTERS(const StorageShape*, Shape, ascendsim::projects::storage_shape)
    const StorageShape* GetOutputShape(size_t index) const { return ascendsim::projects::storage_shape(output(index)); }
    // Every array is made contiguous.
    ASCENDSIM_NO_VIEW(Input, size_t)
    ASCENDSIM_NO_VIEW(OptionalInput, size_t)
    ASCENDSIM_NO_VIEW(RequiredInput, size_t)
    ASCENDSIM_NO_VIEW(DynamicInput, size_t, size_t)
    ASCENDSIM_NO_VIEW(Output, size_t)

    fe::PlatFormInfos* GetPlatformInfo() const { return &fe::PlatFormInfos::simulated(); }
    int32_t GetDeterministic() const { return deterministic; }
    int32_t GetDeterministicLevel() const { return deterministic; }
    const void* GetCompileInfo() const { return compile_info; }
    template <class T>
    const T* GetCompileInfo() const {
        return static_cast<const T*>(compile_info);
    }

    ge::graphStatus SetTilingKey(uint64_t value) { return set(key, value); }
    uint64_t GetTilingKey() const { return key; }
    ge::graphStatus SetBlockDim(uint32_t value, ascendsim::projects::Line line = {}) {
        blocks_line = line;
        return set(blocks, value);
    }
    ge::graphStatus SetSimdNumBlocks(uint32_t value, ascendsim::projects::Line line = {}) {
        return SetBlockDim(value, line);
    }
    uint32_t GetBlockDim() const { return blocks; }
    uint32_t GetSimdNumBlocks() const { return blocks; }
    ge::graphStatus SetScheduleMode(uint32_t value) { return set(schedule_mode, value); }
    uint32_t GetScheduleMode() const { return schedule_mode; }
    ge::graphStatus SetNeedAtomic(bool value) { return set(needs_atomic, value); }
    bool NeedAtomic() const { return needs_atomic; }
    ge::graphStatus SetLocalMemorySize(uint32_t value) { return set(local_memory, value); }
    ge::graphStatus SetDynUBufSize(uint32_t value) { return set(local_memory, value); }
    uint32_t GetLocalMemorySize() const { return local_memory; }
    uint32_t GetDynUBufSize() const { return local_memory; }

    size_t* GetWorkspaceSizes(size_t count) {
        if (count > MOST_WORKSPACES) return nullptr;
        workspace_count = count;
        return workspaces;
    }
    size_t GetWorkspaceNum() const { return workspace_count; }

    TilingData* GetRawTilingData() { return &data; }
    template <class T>
    T* GetTilingData() {
        static_assert(sizeof(T) <= TilingData::CAPACITY, "ascendsim does not model tiling data of more than 1 MiB");
        data.SetDataSize(sizeof(T));
        return static_cast<T*>(data.GetData());
    }

    const void* compile_info = nullptr;
    bool deterministic = false, needs_atomic = false;
    uint64_t key = 0;
    uint32_t blocks = 0, schedule_mode = 0, local_memory = 0;
    ascendsim::projects::Line blocks_line = {"", 0};
    size_t workspaces[MOST_WORKSPACES] = {}, workspace_count = 0;
    TilingData data;

private:
    template <class T>
    static ge::graphStatus set(T& field, T value) {
        field = value;
        return ge::GRAPH_SUCCESS;
    }
};

class KernelContext;
class OpCheckContext;
class OpExecuteContext;

}  // namespace gert
