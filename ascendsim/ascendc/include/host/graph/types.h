// The graph engine's statuses, dtypes and formats.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "graph/c_types.h"

namespace ge {

using char_t = char;
using float32_t = float;
using float64_t = double;
using graphStatus = uint32_t;
using Status = uint32_t;

constexpr graphStatus GRAPH_SUCCESS = 0, GRAPH_FAILED = 0xFFFFFFFF, GRAPH_NOT_CHANGED = 1343242304,
                      GRAPH_PARAM_INVALID = 50331649, GRAPH_PARAM_OUT_OF_RANGE = 50331644,
                      GRAPH_MUL_OVERFLOW = 50331427, GRAPH_ADD_OVERFLOW = 50331428, GRAPH_MATH_CAL_FAILED = 50331429,
                      GRAPH_MEMSET_FAILED = 50331536, GRAPH_MEMCPY_FAILED = 50331537, GRAPH_NULL_PTR = 50331538,
                      GRAPH_MEM_OPERATE_FAILED = 50331539, GRAPH_INVALID_IR_DEF = 50331646;
constexpr Status SUCCESS = 0, FAILED = 0xFFFFFFFF;
constexpr int64_t UNKNOWN_DIM = -1, UNKNOWN_DIM_NUM = -2;
inline const std::vector<int64_t> UNKNOWN_SHAPE = {UNKNOWN_DIM}, UNKNOWN_RANK = {UNKNOWN_DIM_NUM};
constexpr int32_t kDataTypeSizeBitOffset = 1000;

#define ASCENDSIM_ENUMERATOR(name, code, ...) name = code,
enum DataType { ASCENDSIM_DATA_TYPES(ASCENDSIM_ENUMERATOR) };
enum Format { ASCENDSIM_FORMATS(ASCENDSIM_ENUMERATOR) };

class AscendString {
public:
    AscendString(const char* text = "") : text_(text ? text : "") {}
    const char* GetString() const { return text_.c_str(); }
    size_t GetLength() const { return text_.size(); }
    bool operator==(const AscendString& other) const { return text_ == other.text_; }
    bool operator!=(const AscendString& other) const { return text_ != other.text_; }
    bool operator<(const AscendString& other) const { return text_ < other.text_; }

private:
    std::string text_;
};

// Bytes; or kDataTypeSizeBitOffset plus the bits, for a type of less than a byte; or -1.
int GetSizeByDataType(DataType dtype);
int64_t GetSizeInBytes(int64_t count, DataType dtype);
inline int32_t GetPrimaryFormat(int32_t format) { return format & 0xff; }
const char* GetFormatName(Format format);
inline int32_t GetSubFormat(int32_t format) { return format >> 8 & 0xffff; }

struct TypeUtils {
    static bool GetDataTypeLength(DataType dtype, uint32_t& length);
    static std::string DataTypeToSerialString(DataType dtype);
    static std::string FormatToSerialString(Format format);
    static AscendString DataTypeToAscendString(DataType dtype) { return DataTypeToSerialString(dtype).c_str(); }
    static AscendString FormatToAscendString(Format format) { return FormatToSerialString(format).c_str(); }
};

template <class A, class B, class Result>
bool AddOverflow(A left, B right, Result& result) {
    return __builtin_add_overflow(left, right, &result);
}
template <class A, class B, class Result>
bool MulOverflow(A left, B right, Result& result) {
    return __builtin_mul_overflow(left, right, &result);
}

class Shape {
public:
    Shape() = default;
    explicit Shape(const std::vector<int64_t>& dims) : dims_(dims) {}
    size_t GetDimNum() const { return dims_.size(); }
    int64_t GetDim(size_t axis) const { return axis < dims_.size() ? dims_[axis] : 0; }
    graphStatus SetDim(size_t axis, int64_t length) {
        return axis < dims_.size() ? dims_[axis] = length, GRAPH_SUCCESS : GRAPH_FAILED;
    }
    std::vector<int64_t> GetDims() const { return dims_; }
    int64_t GetShapeSize() const {
        int64_t size = dims_.empty() ? 0 : 1;
        for (int64_t length : dims_) size = length < 0 || size < 0 ? UNKNOWN_DIM : size * length;
        return size;
    }

private:
    std::vector<int64_t> dims_;
};

// Only the graph compiler's callbacks take one. They must build, but there is no graph here to call them with.
struct TensorDesc {
    Shape GetShape() const;
    Shape GetOriginShape() const;
    DataType GetDataType() const;
    Format GetFormat() const;
    Format GetOriginFormat() const;
};
struct Operator {
    TensorDesc GetInputDesc(uint32_t index) const;
    TensorDesc GetOutputDesc(uint32_t index) const;
    TensorDesc GetInputDesc(const std::string& name) const;
    TensorDesc GetOutputDesc(const std::string& name) const;
    TensorDesc GetInputDescByName(const char* name) const;
    TensorDesc GetOutputDescByName(const char* name) const;
    graphStatus GetName(AscendString& name) const;
    template <class T>
    graphStatus GetAttr(const char* name, T& value) const;
};

}  // namespace ge
