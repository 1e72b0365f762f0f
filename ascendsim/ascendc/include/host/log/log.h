// Logging and the checks that go with it. An error is kept, for the message with which a call is refused. The lesser
// levels are off, as they are on a device by default, so their arguments are not evaluated.
#pragma once

#include <cinttypes>
#include <sstream>

#include "exe_graph/contexts.h"

namespace ascendsim::projects {

void log_formatted(Line line, const char* format, ...);

template <class T>
const T& printable(const T& value) {
    return value;
}
inline const char* printable(const std::string& text) { return text.c_str(); }

template <class Format, class... Values>
void log_error(Line line, const Format& format, const Values&... values) {
    log_formatted(line, printable(format), printable(values)...);
}
inline void log_error(Line line) { log_formatted(line, "an error"); }

struct Detail {
    Detail(const char* value) : text(value ? value : "null") {}
    Detail(const std::string& value) : text(value) {}
    template <class Number, std::enable_if_t<std::is_arithmetic_v<Number> || std::is_enum_v<Number>, int> = 0>
    Detail(Number value) : text(std::to_string(+value)) {}

    std::string text;
};

void log_invalid(Line line, const char* what, std::initializer_list<Detail> details);

}  // namespace ascendsim::projects

// The toolkit's own log, which older operators ask before they print their tiling.
enum { DLOG_DEBUG, DLOG_INFO, DLOG_WARN, DLOG_ERROR };
enum { OP = 63 };
inline int32_t CheckLogLevel(int32_t, int32_t level) { return level >= DLOG_ERROR; }

namespace Ops::Base {

std::string ToString(ge::DataType dtype);
std::string ToString(ge::Format format);
std::string ToString(const gert::Shape& shape);
std::string ToString(const std::vector<const gert::Shape*>& shapes);

template <class Context>
std::string GetOpInfo(const Context* context) {
    return context ? context->GetNodeName() : "nil";
}
inline std::string GetOpInfo(const char* name) { return name ? name : "nil"; }
inline std::string GetOpInfo(const std::string& name) { return name; }
inline const char* GetSafeStr(const char* text) { return text ? text : "nil"; }
inline const char* GetSafeStr(const std::string& text) { return text.c_str(); }

}  // namespace Ops::Base

#ifndef likely
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#endif

#define OP_LOGD(...) static_cast<void>(0)
#define OP_LOGI(...) static_cast<void>(0)
#define OP_LOGW(...) static_cast<void>(0)
#define OP_EVENT(...) static_cast<void>(0)
#define OP_LOGE(subject, ...) ::ascendsim::projects::log_error({__FILE__, __LINE__}, ##__VA_ARGS__)
#define OP_LOGE_WITHOUT_REPORT OP_LOGE
#define OP_LOGE_LIBOPAPI_REPORT OP_LOGE
#define D_OP_LOGD OP_LOGD
#define D_OP_LOGI OP_LOGI
#define D_OP_LOGW OP_LOGW
#define D_OP_LOGE OP_LOGE
#define OpLogSub(module, level, ...) ((level) >= DLOG_ERROR ? OP_LOGE(__VA_ARGS__) : void())
// Each goes with a log of the same text.
#define REPORT_INNER_ERR_MSG(...) static_cast<void>(0)
#define REPORT_INNER_ERROR(...) static_cast<void>(0)
#define REPORT_CALL_ERROR(...) static_cast<void>(0)

#define OP_CHECK_IF(condition, log, leave) \
    do {                                   \
        if (condition) {                   \
            log;                           \
            leave;                         \
        }                                  \
    } while (false)
#define OP_CHECK_NULL_WITH_CONTEXT(context, pointer) \
    OP_CHECK_IF((pointer) == nullptr, OP_LOGE(context, "%s is null", #pointer), return ge::GRAPH_FAILED)

// The details are a name, what it is, and then what it should be or a reason.
#define ASCENDSIM_INVALID(what, subject, ...) \
    ::ascendsim::projects::log_invalid({__FILE__, __LINE__}, what, {__VA_ARGS__})
#define OP_LOGE_FOR_INVALID_SHAPE(...) ASCENDSIM_INVALID("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPE_WITH_REASON(...) ASCENDSIM_INVALID("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPES_WITH_REASON(...) ASCENDSIM_INVALID("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM(...) ASCENDSIM_INVALID("rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM_WITH_REASON(...) ASCENDSIM_INVALID("rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIMS_WITH_REASON(...) ASCENDSIM_INVALID("rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE(...) ASCENDSIM_INVALID("size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE_WITH_REASON(...) ASCENDSIM_INVALID("size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZES_WITH_REASON(...) ASCENDSIM_INVALID("size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT(...) ASCENDSIM_INVALID("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT_WITH_REASON(...) ASCENDSIM_INVALID("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMATS_WITH_REASON(...) ASCENDSIM_INVALID("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPE(...) ASCENDSIM_INVALID("dtype", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPE_WITH_REASON(...) ASCENDSIM_INVALID("dtype", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPES_WITH_REASON(...) ASCENDSIM_INVALID("dtype", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_TENSORNUM(...) ASCENDSIM_INVALID("count of tensors", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_TENSORNUM_WITH_REASON(...) ASCENDSIM_INVALID("count of tensors", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_TENSORNUMS_WITH_REASON(...) ASCENDSIM_INVALID("count of tensors", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE(...) ASCENDSIM_INVALID("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE_WITH_REASON(...) ASCENDSIM_INVALID("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUES_WITH_REASON(...) ASCENDSIM_INVALID("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_LISTSIZE(...) ASCENDSIM_INVALID("length", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_LISTSIZE_WITH_REASON(...) ASCENDSIM_INVALID("length", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_LISTSIZES_WITH_REASON(...) ASCENDSIM_INVALID("length", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_STRIDE(...) ASCENDSIM_INVALID("stride", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_STRIDE_WITH_REASON(...) ASCENDSIM_INVALID("stride", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_STRIDES_WITH_REASON(...) ASCENDSIM_INVALID("stride", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_CONFIG(...) ASCENDSIM_INVALID("setting", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_CONFIG_WITH_REASON(...) ASCENDSIM_INVALID("setting", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_CONFIGS_WITH_REASON(...) ASCENDSIM_INVALID("setting", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_ARGUMENT_WITH_REASON(...) ASCENDSIM_INVALID("argument", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_GRAPH_NODE(...) ASCENDSIM_INVALID("node", __VA_ARGS__)
#define OP_LOGE_FOR_FILE_PATH(...) ASCENDSIM_INVALID("path", __VA_ARGS__)
#define OP_LOGE_FOR_FILE_OPEN(...) ASCENDSIM_INVALID("file", __VA_ARGS__)
#define OP_LOGE_FOR_FILE_PARSE(...) ASCENDSIM_INVALID("file", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_ATTR(...) ASCENDSIM_INVALID("attribute", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_ATTR_SIZE(...) ASCENDSIM_INVALID("length", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT(...) ASCENDSIM_INVALID("input", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_FORMAT(...) ASCENDSIM_INVALID("format", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_DTYPE(...) ASCENDSIM_INVALID("dtype", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_SHAPE(subject, index, ...) \
    ASCENDSIM_INVALID("shape", subject, "input " + std::to_string(index), __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_SHAPESIZE(subject, index, ...) \
    ASCENDSIM_INVALID("size", subject, "input " + std::to_string(index), __VA_ARGS__)
