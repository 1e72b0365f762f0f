// The framework's part: it keeps what a project registers, and calls it as projects/host.py asks.
#include <cstdarg>

#include "log/log.h"
#include "projects/host.h"
#include "projects/json.h"

namespace ascendsim::projects {

namespace {

constexpr size_t MOST_ERRORS = 4, LONGEST_ERROR = 1000;

// Made at its first use, which is in a static constructor of the project's.
struct Registry {
    std::map<std::string, Functions> functions;
    std::map<std::string, ops::OpDef* (*)(const char*)> definitions;
    std::multimap<std::string, std::pair<const char*, ops::OpAICoreConfig (*)()>> configs;
    std::map<std::string, optiling::TilingDef* (*)()> tiling_classes;
    std::vector<Json> errors;
};

Registry& registry() {
    static Registry* whole = new Registry;
    return *whole;
}

// A request is a row of 64-bit words. Bytes come as their count, and are then padded to whole words.
class Request {
public:
    explicit Request(const int64_t* words) : next_(words) {}

    int64_t word() { return *next_++; }
    const char* bytes() {
        size_t count = word();
        const char* first = reinterpret_cast<const char*>(next_);
        next_ += (count + sizeof *next_ - 1) / sizeof *next_;
        return first;
    }

    void read(Tensors& tensors) {
        for (int64_t parameters = word(); parameters; --parameters) {
            size_t count = word();
            tensors.declared.push_back({tensors.present.size(), count});
            while (count--) read(tensors.present.emplace_back());
        }
    }

    // `depth` is 0 for a number or a string, 1 for a list, and 2 for a list of lists.
    const void* attribute(int64_t depth) {
        if (depth == 0) return bytes();
        size_t length = word();
        if (depth == 1) return new gert::ContinuousVector{length, bytes()};
        auto* rows = new gert::ContinuousVector[length];
        for (size_t row = 0; row < length; ++row) rows[row] = *static_cast<const gert::ContinuousVector*>(attribute(1));
        return new gert::ContinuousVectorVector{{length, rows}};
    }

private:
    void read(gert::Tensor& tensor) {
        tensor.dtype = static_cast<ge::DataType>(word());
        tensor.format = static_cast<ge::Format>(word());
        for (int64_t rank = word(); rank; --rank) tensor.shape.MutableOriginShape().AppendDim(word());
        tensor.shape.MutableStorageShape() = tensor.GetOriginShape();
        tensor.data = word() ? bytes() : nullptr;
    }

    const int64_t* next_;
};

std::string place(Line line) { return "[" + json(line.file) + "," + json(line.number) + "]"; }

ops::OpDef& definition_of(const char* type) {
    if (!registry().definitions.count(type)) throw std::runtime_error("no OP_ADD of it was compiled");
    ops::OpDef& definition = *registry().definitions[type](type);
    for (auto [it, end] = registry().configs.equal_range(type); it != end; ++it) {
        definition.AICore().AddConfig(it->second.first, it->second.second());
    }
    return definition;
}

Members describe(const ops::OpDef& definition) {
    Members classes, types;
    for (auto [owner, make] : registry().tiling_classes) classes[owner] = make()->ascendsim_json();
    for (const auto& [type, it] : registry().functions) {
        types[type] = json(Members{{"shapes", json(it.infer_shape != nullptr)},
                                   {"ranges", json(it.infer_range != nullptr)},
                                   {"dtypes", json(it.infer_dtype != nullptr)},
                                   {"tiling", json(it.tiling != nullptr)},
                                   {"reads", json(it.value_dependent)}});
    }
    return {{"definition", definition.json()}, {"tiling_classes", json(classes)}, {"functions", json(types)}};
}

template <class Context>
Members infer(Callback<Context> function, gert::ComputeNodeInfo& node) {
    Context context(node);
    bool is_accepted = function(&context) == ge::GRAPH_SUCCESS;
    std::vector<std::vector<int64_t>> shapes;
    std::vector<ge::DataType> dtypes;
    for (size_t index = 0; index < node.GetOutputsNum(); ++index) {
        const gert::Shape* shape = origin_shape(node.outputs.at(index));
        if constexpr (std::is_same_v<Context, gert::InferShapeRangeContext>) {
            shape = context.GetOutputShapeRange(index)->GetMax();
        }
        shapes.emplace_back(&(*shape)[0], &(*shape)[0] + std::min(shape->GetDimNum(), gert::Shape::kMaxDimNum));
        dtypes.push_back(node.outputs.at(index)->dtype);
    }
    return {{"is_accepted", json(is_accepted)}, {"shapes", json(shapes)}, {"dtypes", json(dtypes)}};
}

Members tile(const Functions& functions, gert::ComputeNodeInfo& node, bool deterministic) {
    gert::TilingParseContext preparing(node);
    if (functions.prepare) {
        preparing.compile_info = functions.make_compile_info();
        if (functions.prepare(&preparing) != ge::GRAPH_SUCCESS) return {{"is_accepted", json(false)}};
    }
    gert::TilingContext& context = *new gert::TilingContext(node);
    context.compile_info = preparing.compile_info, context.deterministic = deterministic;
    bool is_accepted = functions.tiling(&context) == ge::GRAPH_SUCCESS;
    auto* data = static_cast<const uint8_t*>(context.data.GetData());
    size_t size = std::min(context.data.GetDataSize(), context.data.GetCapacity());
    return {{"is_accepted", json(is_accepted)},
            {"key", json(context.key)},
            {"blocks", json(context.blocks)},
            {"blocks_line", place(context.blocks_line)},
            {"schedule_mode", json(context.schedule_mode)},
            {"workspace", json(context.workspaces[0])},
            {"data", json(std::vector<uint8_t>(data, data + size))}};
}

Members answer(Request request) {
    const std::string question = request.bytes();
    gert::ComputeNodeInfo node;
    node.type = request.bytes();
    const ops::OpDef& definition = definition_of(node.type);  // which may register functions too
    if (question == "describe") return describe(definition);

    const Functions& functions = functions_of(request.bytes());
    bool deterministic = request.word();
    request.read(node.inputs);
    request.read(node.outputs);
    for (int64_t count = request.word(); count; --count) {
        node.attributes.values.push_back(request.attribute(request.word()));
    }
    if (question == "shapes") return infer(functions.infer_shape, node);
    if (question == "ranges") return infer(functions.infer_range, node);
    if (question == "dtypes") return infer(functions.infer_dtype, node);
    return tile(functions, node, deterministic);
}

void log_text(Line line, const std::string& text) {
    if (registry().errors.size() < MOST_ERRORS)
        registry().errors.push_back({"[" + place(line) + "," + json(text) + "]"});
}

}  // namespace

Functions& functions_of(const char* type) { return registry().functions[type]; }

bool add_definition(const char* type, ops::OpDef* (*make)(const char*)) {
    return registry().definitions.emplace(type, make).second;
}

bool add_config(const char* type, const char* soc, ops::OpAICoreConfig (*make)()) {
    return registry().configs.emplace(type, std::pair(soc, make)), true;
}

bool add_tiling_class(const char* owner, optiling::TilingDef* (*make)()) {
    return registry().tiling_classes.emplace(owner, make).second;
}

void log_formatted(Line line, const char* format, ...) {
    char text[LONGEST_ERROR];
    va_list values;
    va_start(values, format);
    std::vsnprintf(text, sizeof text, format, values);
    va_end(values);
    log_text(line, text);
}

void log_invalid(Line line, const char* what, std::initializer_list<Detail> details) {
    std::string text = std::string("invalid ") + what;
    for (const Detail& detail : details) text += (&detail == details.begin() ? " of " : ": ") + detail.text;
    log_text(line, text);
}

}  // namespace ascendsim::projects

gert::OpImplRegisterV2& gert::OpImplRegisterV2::InputsDataDependency(std::initializer_list<int32_t> inputs) {
    functions.value_dependent.insert(functions.value_dependent.end(), inputs);
    return *this;
}

struct AscendsimExchange {
    const int64_t* request;
    const char** answer;
};

// It runs in a child process that ends after it, so nothing is freed.
extern "C" void ascendsim_ask(const AscendsimExchange* exchange) {
    using namespace ascendsim::projects;
    Members members;
    try {
        members = answer(Request(exchange->request));
    } catch (const std::exception& error) {
        members["thrown"] = json(error.what());
    } catch (...) {
        members["thrown"] = json("something that is no std::exception");
    }
    members["errors"] = json(registry().errors);
    *exchange->answer = strdup(json(members).c_str());
}
