// A list of tensors behind one pointer. Its words are: the byte offset of the pointers; for each tensor, its rank in
// the low half of a word and then its shape; and the pointers.
#pragma once

#include "ascendsim/tensors.h"

namespace AscendC {

template <class T>
class TensorDesc {
public:
    void SetShapeAddr(uint64_t* shape) { shape_ = shape; }
    uint64_t GetDim() const { return rank_; }
    uint64_t GetIndex() const { return index_; }
    uint64_t GetShape(uint32_t axis) const { return shape_[axis]; }
    T* GetDataPtr() const { return data_; }
    GlobalTensor<T> GetDataObj() const {
        uint64_t size = sizeof(T);  // the library gives this tensor its size in bytes
        for (uint32_t axis = 0; axis < rank_; ++axis) size *= shape_[axis];
        GlobalTensor<T> tensor;
        tensor.SetGlobalBuffer(data_, size);
        return tensor;
    }

private:
    friend class ListTensorDesc;
    uint32_t rank_ = 0, index_ = 0;
    uint64_t* shape_ = nullptr;
    T* data_ = nullptr;
};

class ListTensorDesc {
public:
    ListTensorDesc() = default;
    ListTensorDesc(void* list, uint32_t = UINT32_MAX, uint32_t = UINT32_MAX) { Init(list); }

    void Init(void* list, uint32_t = UINT32_MAX, uint32_t = UINT32_MAX) {
        shapes_ = static_cast<uint64_t*>(list) + 1;
        pointers_ = shapes_ - 1 + shapes_[-1] / sizeof(uint64_t);
        rank_ = static_cast<uint32_t>(shapes_[0]);
        // The high half of the first rank is the count. Where it is 0, that of the last is the last index.
        count_ = shapes_[0] >> 32 ? shapes_[0] >> 32 : (*(pointers_ - pitch()) >> 32) + 1;
    }

    uint32_t GetSize() const { return count_; }

    template <class T>
    T* GetDataPtr(uint32_t index) const {
        return reinterpret_cast<T*>(pointers_[index]);
    }

    template <class T>
    void GetDesc(TensorDesc<T>& desc, uint32_t index) const {
        desc.rank_ = rank_, desc.index_ = index, desc.data_ = GetDataPtr<T>(index);
        for (uint32_t axis = 0; axis < rank_; ++axis) desc.shape_[axis] = shapes_[index * pitch() + 1 + axis];
    }

private:
    uint32_t pitch() const { return 1 + (rank_ ? rank_ : 1); }

    uint64_t *shapes_ = nullptr, *pointers_ = nullptr;
    uint32_t rank_ = 0, count_ = 0;
};

}  // namespace AscendC
