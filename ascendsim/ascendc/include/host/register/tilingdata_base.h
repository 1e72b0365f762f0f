// Tiling data that is declared field by field. The kernel's struct is generated from what these macros record.
#pragma once

#include <algorithm>
#include <memory>

#include "register/op_impl_registry.h"
#include "securec.h"

namespace optiling {

// A field lies at a multiple of its element's size. A nested struct, and the end of any, lies at a multiple of 8.
class TilingDef {
public:
    size_t GetDataSize() const;
    const char* GetTilingClassName() const { return ascendsim_name_; }
    void SaveToBuffer(void* buffer, size_t capacity) const;
    void SetDataPtr(void* buffer);  // from now on the fields live there

    std::string ascendsim_json() const;

protected:
    size_t ascendsim_declare(const char* type, const char* name, size_t element_bytes, size_t length);
    size_t ascendsim_nest(const char* name, const TilingDef& inner);
    void* ascendsim_at(size_t offset) const;

    const char* ascendsim_name_ = "";

private:
    struct Field {
        const char *type, *name;
        size_t offset, element_bytes, length;  // the length is 0 for a scalar
        ptrdiff_t inner;                       // how far from this object a nested one is, which a copy keeps
    };
    static constexpr size_t STRUCT_ALIGNMENT = 8;
    static size_t aligned(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }
    TilingDef& inner(const Field& field) const;

    std::vector<Field> fields_;
    // A copy shares them, as the vendor's does, and tilings fill a nested struct through a copy of it.
    std::shared_ptr<std::vector<uint8_t>> bytes_ = std::make_shared<std::vector<uint8_t>>();
    uint8_t* elsewhere_ = nullptr;
};

// Inline, since a program that tiles a Matmul uses these without a project's host library.
inline size_t TilingDef::GetDataSize() const { return aligned(bytes_->size(), STRUCT_ALIGNMENT); }
inline void* TilingDef::ascendsim_at(size_t offset) const {
    return (elsewhere_ ? elsewhere_ : bytes_->data()) + offset;
}

inline TilingDef& TilingDef::inner(const Field& field) const {
    return *reinterpret_cast<TilingDef*>(reinterpret_cast<intptr_t>(this) + field.inner);
}

inline size_t TilingDef::ascendsim_declare(const char* type, const char* name, size_t element_bytes, size_t length) {
    size_t offset = aligned(bytes_->size(), element_bytes);
    fields_.push_back({type, name, offset, element_bytes, length, 0});
    bytes_->resize(offset + element_bytes * std::max<size_t>(length, 1));
    return offset;
}

inline size_t TilingDef::ascendsim_nest(const char* name, const TilingDef& inner) {
    size_t offset = GetDataSize();
    ptrdiff_t distance = reinterpret_cast<intptr_t>(&inner) - reinterpret_cast<intptr_t>(this);
    fields_.push_back({inner.ascendsim_name_, name, offset, inner.GetDataSize(), 0, distance});
    bytes_->resize(offset + inner.GetDataSize());
    return offset;
}

inline void TilingDef::SaveToBuffer(void* buffer, size_t capacity) const {
    if (capacity < GetDataSize() || bytes_->empty()) return;
    std::memmove(buffer, ascendsim_at(0), bytes_->size());
    for (const Field& it : fields_) {
        if (it.inner) inner(it).SaveToBuffer(static_cast<uint8_t*>(buffer) + it.offset, it.element_bytes);
    }
}

inline void TilingDef::SetDataPtr(void* buffer) {
    elsewhere_ = static_cast<uint8_t*>(buffer);
    for (const Field& it : fields_) {
        if (it.inner) inner(it).SetDataPtr(elsewhere_ + it.offset);
    }
}

}  // namespace optiling

namespace ascendsim::projects {
// `owner` is an operator's type, alone or with "_" and a tiling key.
bool add_tiling_class(const char* owner, optiling::TilingDef* (*make)());
}  // namespace ascendsim::projects

#define BEGIN_TILING_DATA_DEF(Name)                    \
    class Name : public ::optiling::TilingDef {        \
    public:                                            \
        Name() { ascendsim_name_ = #Name; }            \
        explicit Name(void* buffer) : Name() {         \
            if (buffer != nullptr) SetDataPtr(buffer); \
        }

#define TILING_DATA_FIELD_DEF(Type, name)                                                      \
    size_t name##_offset_ = ascendsim_declare(#Type, #name, sizeof(Type), 0);                  \
    void set_##name(Type value) { *static_cast<Type*>(ascendsim_at(name##_offset_)) = value; } \
    Type get_##name() const { return *static_cast<Type*>(ascendsim_at(name##_offset_)); }

#define TILING_DATA_FIELD_DEF_ARR(Type, length, name)                                                    \
    size_t name##_offset_ = ascendsim_declare(#Type, #name, sizeof(Type), length);                       \
    void set_##name(const Type* values) { std::memmove(get_##name(), values, sizeof(Type) * (length)); } \
    Type* get_##name() const { return static_cast<Type*>(ascendsim_at(name##_offset_)); }

#define TILING_DATA_FIELD_DEF_STRUCT(Type, name) \
    Type name;                                   \
    size_t name##_offset_ = ascendsim_nest(#name, name);

#define END_TILING_DATA_DEF \
    }                       \
    ;

#define REGISTER_TILING_DATA_CLASS(owner, Name) \
    ASCENDSIM_REGISTRATION =                    \
        ::ascendsim::projects::add_tiling_class(#owner, []() -> ::optiling::TilingDef* { return new Name(); });
