// LocalTensor and GlobalTensor: a pointer and a size. The bounds that are checked are those of the allocation.
#pragma once

#include "ascendsim/constants.h"
#include "ascendsim/dtypes.h"

namespace AscendC {

using TTagType = int32_t;

struct ShapeInfo {
    ShapeInfo() = default;
    ShapeInfo(uint8_t rank, const uint32_t extents[], DataFormat format = DataFormat::ND)
        : ShapeInfo(rank, extents, rank, extents, format) {}
    ShapeInfo(uint8_t rank, const uint32_t extents[], uint8_t originalRank, const uint32_t original[],
              DataFormat format)
        : shapeDim(rank), originalShapeDim(originalRank), dataFormat(format) {
        for (int axis = 0; axis < rank; ++axis) shape[axis] = extents[axis];
        for (int axis = 0; axis < originalRank; ++axis) originalShape[axis] = original[axis];
    }

    uint8_t shapeDim, originalShapeDim;
    uint32_t shape[K_MAX_SHAPE_DIM], originalShape[K_MAX_SHAPE_DIM];
    DataFormat dataFormat;
};

inline uint64_t GetShapeSize(const ShapeInfo& info) {
    uint64_t size = 1;
    for (int axis = 0; axis < info.shapeDim; ++axis) size *= info.shape[axis];
    return size;
}

}  // namespace AscendC

namespace ascendsim {

// A copy that lasts as long as the block, so that a tensor stays a few words.
const void* keep(const void* bytes, size_t size);
void recall(void* target, const void* kept, size_t size);  // a copy by the kernel would be a read of the heap

// A tag belongs to a buffer, so that it passes through a queue with it.
inline AscendC::TTagType& tag_of(uint64_t buffer) {
    struct Tag {
        uint64_t buffer;
        AscendC::TTagType value;
    };
    constexpr int MOST_BUFFERS = 64;
    static Tag tags[MOST_BUFFERS];
    for (Tag& tag : tags) {
        if (tag.buffer == 0) tag.buffer = buffer;
        if (tag.buffer == buffer) return tag.value;
    }
    refuse("tags on more buffers than a TPipe can hold at once");
}

template <class T>
class Tensor {
public:
    using PrimType = AscendC::PrimT<T>;

    ASCENDSIM_API operator View() const { return {address_, origin_, dtype_of<PrimType>, is_only_moved<PrimType>}; }

    void SetShapeInfo(AscendC::ShapeInfo info) {
        shape_ = static_cast<const AscendC::ShapeInfo*>(keep(&info, sizeof info));
    }
    ASCENDSIM_API AscendC::ShapeInfo GetShapeInfo() const {
        AscendC::ShapeInfo info = {};
        if (shape_) recall(&info, shape_, sizeof info);
        return info;
    }

    uint64_t address_ = 0, origin_ = 0;
    const AscendC::ShapeInfo* shape_ = nullptr;
};

}  // namespace ascendsim

namespace AscendC {

template <class T>
class LocalTensor : public ascendsim::Tensor<T> {
public:
    using PrimType = PrimT<T>;

    ASCENDSIM_API LocalTensor() {}

    ASCENDSIM_API LocalTensor(ascendsim::View view, uint32_t bytes, TPosition position)
        : bytes_(bytes), position_(position) {
        this->address_ = view.address, this->origin_ = view.origin;
    }

    // At a byte offset of a local memory, with whatever those bytes hold.
    ASCENDSIM_API LocalTensor(TPosition position, uint32_t offset, uint32_t size)
        : bytes_(ascendsim::bytes_of<PrimType>(size)), position_(position) {
        this->address_ = this->origin_ =
            isa::placed(offset, bytes_, ascendsim::DType::uint8, nullptr, ascendsim::memory_of(position)).address;
        ascendsim::retype(*this);
    }

    // A TensorTrait gives the position, and a layout the size.
    template <class Trait = T, class Layout = typename Trait::LiteLayoutType,
              std::enable_if_t<is_layout_v<Layout>, int> = 0>
    explicit LocalTensor(uint32_t offset, const Layout& layout = {})
        : LocalTensor(Trait::tPos, offset, layout.GetSize()) {}

#ifdef ASCENDC_CPU_DEBUG
    ASCENDSIM_API PrimType* GetPhyAddr(uint32_t offset = 0) const { return &(*this)(offset); }
#else
    ASCENDSIM_API uint64_t GetPhyAddr(uint32_t offset = 0) const { return (*this)[offset].address_; }
#endif
    ASCENDSIM_API PrimType& operator()(uint32_t offset) const {
        return *reinterpret_cast<PrimType*>((*this)[offset].address_);
    }
    ASCENDSIM_API PrimType GetValue(uint32_t index) const { return ascendsim::load<PrimType>(*this, index); }

    template <class S>
    ASCENDSIM_API void SetValue(uint32_t index, S value) const {
        isa::set_value(*this, index, ascendsim::scalar(static_cast<PrimType>(value)));
    }

    // The chip's UB addresses have 32 bits, so an offset that has wrapped moves backwards.
    ASCENDSIM_API LocalTensor operator[](uint32_t offset) const {
        int32_t distance = static_cast<int32_t>(ascendsim::bytes_of<PrimType>(offset));
        LocalTensor moved = *this;
        moved.address_ += distance, moved.bytes_ -= distance;
        return moved;
    }

    template <class U>
    ASCENDSIM_API LocalTensor<U> ReinterpretCast() const {
        return {*this, bytes_, position_};
    }

    template <class S>
    void SetAddrWithOffset(const LocalTensor<S>& source, uint32_t offset) {
        *this = source[offset].template ReinterpretCast<T>();
    }

    // From hand_placed.h.
    void SetAddr(const struct TBuffAddr& fields);
    void InitBuffer(uint32_t offset, uint32_t size);
    auto address_fields() const;

    ASCENDSIM_API uint32_t GetSize() const {
        return bytes_ * ascendsim::elements_per_byte<PrimType> / sizeof(PrimType);
    }
    void SetSize(uint32_t size) { bytes_ = ascendsim::bytes_of<PrimType>(size); }
    ASCENDSIM_API uint32_t GetLength() const { return bytes_; }
    void SetUserTag(TTagType tag) { ascendsim::tag_of(this->origin_) = tag; }
    TTagType GetUserTag() const { return ascendsim::tag_of(this->origin_); }
    void SetBufferLen(uint32_t bytes) { bytes_ = bytes; }
    ASCENDSIM_API int32_t GetPosition() const { return static_cast<int32_t>(position_); }

    // Always compiled, so that a debugger can call them.
    __attribute__((used)) void Print(uint32_t count) const { ascendsim::dump(*this, 0, count, nullptr, 0); }
    __attribute__((used)) void Print() const { Print(GetSize()); }

    // `dst = src0 + src1`, from tensor_operators.h.
    template <class Expression, class = typename Expression::IsExpression>
    ASCENDSIM_API void operator=(const Expression& expression) {
        expression.store(*this);
    }

    uint32_t bytes_ = 0;
    TPosition position_ = TPosition::VECCALC;
};

template <class T>
class GlobalTensor : public ascendsim::Tensor<T> {
public:
    using PrimType = PrimT<T>;

    ASCENDSIM_API GlobalTensor() {}

    void SetGlobalBuffer(const PrimType* buffer, uint64_t size = 0) {
        this->address_ = this->origin_ = reinterpret_cast<uint64_t>(buffer);
        bufferSize_ = size;
        ascendsim::retype(*this);
    }

    ASCENDSIM_API const PrimType* GetPhyAddr() const { return GetPhyAddr(0); }
    ASCENDSIM_API PrimType* GetPhyAddr(uint64_t offset) const {
        return reinterpret_cast<PrimType*>(this->address_ + ascendsim::bytes_of<PrimType>(offset));
    }
    ASCENDSIM_API PrimType& operator()(uint64_t offset) const { return *GetPhyAddr(offset); }
    ASCENDSIM_API PrimType GetValue(uint64_t index) const { return ascendsim::load<PrimType>(*this, index); }
    ASCENDSIM_API void SetValue(uint64_t index, PrimType value) const {
        isa::set_value(*this, index, ascendsim::scalar(value));
    }

    ASCENDSIM_API GlobalTensor operator[](uint64_t offset) const {
        GlobalTensor moved = *this;
        moved.address_ += ascendsim::bytes_of<PrimType>(offset), moved.bufferSize_ -= offset;
        return moved;
    }

    template <class U>
    ASCENDSIM_API GlobalTensor<U> ReinterpretCast() const {
        GlobalTensor<U> cast;
        cast.address_ = this->address_, cast.origin_ = this->origin_;
        cast.bufferSize_ = bufferSize_ * sizeof(PrimType) / sizeof(PrimT<U>);
        return cast;
    }

    ASCENDSIM_API uint64_t GetSize() const { return bufferSize_; }

    __attribute__((used)) void Print(uint32_t count) const { ascendsim::dump(*this, 0, count, nullptr, 0); }

    // It changes no result, and only a profile heeds it. An optional tensor that is null may be given one too.
    template <CacheRwMode ways = CacheRwMode::RW>
    ASCENDSIM_API void SetL2CacheHint(CacheMode mode) {
        if (!ascendsim::is_in_global_memory(*this)) return;
        isa::bypass_l2(*this, ways != CacheRwMode::WRITE, ways != CacheRwMode::READ,
                       mode == CacheMode::CACHE_MODE_DISABLE);
    }

    uint64_t bufferSize_ = 0;
};

}  // namespace AscendC
