// Shapes, tensors and attributes, as an operator's host code sees them.
#pragma once

#include <algorithm>
#include <cstring>
#include <limits>

#include "graph/types.h"

namespace gert {

class Shape {
public:
    static constexpr size_t kMaxDimNum = 25;
    static constexpr int64_t kInvalidDimValue = std::numeric_limits<int64_t>::min();

    Shape() = default;
    Shape(const std::initializer_list<int64_t>& dims) {
        for (int64_t dim : dims) AppendDim(dim);
    }

    size_t GetDimNum() const { return rank_; }
    void SetDimNum(size_t rank) { rank_ = rank; }
    bool IsScalar() const { return rank_ == 0; }
    void SetScalar() { rank_ = 0; }
    int64_t GetDim(size_t axis) const { return axis < kMaxDimNum ? dims_[axis] : kInvalidDimValue; }
    const int64_t& operator[](size_t axis) const { return dims_[axis]; }
    int64_t& operator[](size_t axis) { return dims_[axis]; }
    void SetDim(size_t axis, int64_t dim);
    Shape& AppendDim(int64_t dim);
    int64_t GetShapeSize() const;
    bool operator==(const Shape& other) const;
    bool operator!=(const Shape& other) const { return !(*this == other); }

private:
    size_t rank_ = 0;
    int64_t dims_[kMaxDimNum] = {};
};

struct Stride : Shape {
    using Shape::Shape;

    int64_t GetStride(size_t axis) const { return GetDim(axis); }
    void SetStride(size_t axis, int64_t stride) { SetDim(axis, stride); }
    Stride& AppendStride(int64_t stride) { return AppendDim(stride), *this; }
};

class StorageShape {
public:
    StorageShape() = default;
    StorageShape(const std::initializer_list<int64_t>& origin, const std::initializer_list<int64_t>& storage)
        : origin_(origin), storage_(storage) {}

    const Shape& GetOriginShape() const { return origin_; }
    const Shape& GetStorageShape() const { return storage_; }
    const Shape& GetShape() const { return origin_; }
    Shape& MutableOriginShape() { return origin_; }
    Shape& MutableStorageShape() { return storage_; }
    Shape& MutableShape() { return origin_; }
    bool operator==(const StorageShape& other) const { return origin_ == other.origin_ && storage_ == other.storage_; }
    bool operator!=(const StorageShape& other) const { return !(*this == other); }

private:
    Shape origin_, storage_;
};

template <class T>
struct Range {
    T *least = nullptr, *most = nullptr;

    T* GetMin() const { return least; }
    T* GetMax() const { return most; }
    void SetMin(T* value) { least = value; }
    void SetMax(T* value) { most = value; }
};

struct ExpandDimsType {};

struct StorageFormat {
    ge::Format format = ge::FORMAT_ND;

    StorageFormat() = default;
    StorageFormat(ge::Format origin, ge::Format, ExpandDimsType) : format(origin) {}

    ge::Format GetOriginFormat() const { return format; }
    ge::Format GetStorageFormat() const { return format; }
};

struct CompileTimeTensorDesc : StorageFormat {
    ge::DataType dtype = ge::DT_UNDEFINED;

    ge::DataType GetDataType() const { return dtype; }
    void SetDataType(ge::DataType value) { dtype = value; }
    const StorageFormat& GetFormat() const { return *this; }
};

// Only an input that the operator declares a dependency on has data.
struct Tensor : CompileTimeTensorDesc {
    StorageShape shape;
    const void* data = nullptr;

    const StorageShape& GetShape() const { return shape; }
    const Shape& GetOriginShape() const { return shape.GetOriginShape(); }
    const Shape& GetStorageShape() const { return shape.GetStorageShape(); }
    int64_t GetShapeSize() const { return GetStorageShape().GetShapeSize(); }
    size_t GetSize() const { return ge::GetSizeInBytes(GetShapeSize(), dtype); }
    const void* GetAddr() const { return data; }
    template <class T>
    const T* GetData() const {
        return static_cast<const T*>(data);
    }
};

struct ContinuousVector {
    size_t length = 0;
    const void* elements = nullptr;

    size_t GetSize() const { return length; }
    size_t GetCapacity() const { return length; }
    const void* GetData() const { return elements; }
};

template <class T>
struct TypedContinuousVector : ContinuousVector {
    const T* GetData() const { return static_cast<const T*>(elements); }
};

struct ContinuousVectorVector {
    ContinuousVector rows;

    size_t GetSize() const { return rows.length; }
    const ContinuousVector* Get(size_t row) const { return static_cast<const ContinuousVector*>(rows.elements) + row; }
};

struct RuntimeAttrs {
    std::vector<const void*> values;

    size_t GetAttrNum() const { return values.size(); }
    template <class T>
    const T* GetAttrPointer(size_t index) const {
        return index < values.size() ? static_cast<const T*>(values[index]) : nullptr;
    }
    auto* GetInt(size_t index) const { return GetAttrPointer<int64_t>(index); }
    auto* GetFloat(size_t index) const { return GetAttrPointer<float>(index); }
    auto* GetBool(size_t index) const { return GetAttrPointer<bool>(index); }
    auto* GetStr(size_t index) const { return GetAttrPointer<char>(index); }
    auto* GetListInt(size_t index) const { return GetAttrPointer<TypedContinuousVector<int64_t>>(index); }
    auto* GetListFloat(size_t index) const { return GetAttrPointer<TypedContinuousVector<float>>(index); }
    auto* GetListListInt(size_t index) const { return GetAttrPointer<ContinuousVectorVector>(index); }
};

}  // namespace gert
