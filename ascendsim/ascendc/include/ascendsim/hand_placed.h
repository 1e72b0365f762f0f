// Tensors whose position and offset a kernel sets field by field. Only the end of their memory bounds them.
#pragma once

#include "ascendsim/tensors.h"

namespace AscendC {

struct TBuffAddr {
    uint32_t dataLen = 0, bufferAddr = 0;
    uint8_t* bufferHandle = nullptr;
    uint8_t logicPos = static_cast<uint8_t>(TPosition::GM);
};

}  // namespace AscendC

namespace ascendsim {

// What the build puts in place of `tensor.address_`. A field that was changed takes effect at the end of the statement.
template <class Tensor>
class AddressFields {
public:
    explicit AddressFields(Tensor& tensor) : tensor_(tensor) {
        fields_.dataLen = tensor.bytes_, fields_.bufferAddr = tensor.address_;
        if (tensor.origin_) {
            fields_.logicPos = static_cast<uint8_t>(tensor.position_);
            fields_.bufferAddr = isa::offset_in_memory(tensor);
        }
        before_ = fields_;
    }
    ~AddressFields() {
        bool has_moved = fields_.bufferAddr != before_.bufferAddr || fields_.logicPos != before_.logicPos;
        if (has_moved) tensor_.SetAddr(fields_);
        if (fields_.dataLen != before_.dataLen) tensor_.bytes_ = fields_.dataLen;
    }
    AscendC::TBuffAddr* operator->() { return &fields_; }

private:
    Tensor& tensor_;
    AscendC::TBuffAddr fields_, before_;
};

}  // namespace ascendsim

namespace AscendC {

// Until it has a position, it has no origin, and its address is only an offset.
template <class T>
ASCENDSIM_API void LocalTensor<T>::SetAddr(const TBuffAddr& fields) {
    bytes_ = fields.dataLen, this->address_ = fields.bufferAddr, this->origin_ = 0;
    if (fields.logicPos == static_cast<uint8_t>(TPosition::GM)) return;
    position_ = static_cast<TPosition>(fields.logicPos);
    const char* names[] = {"", "the UB", "L1", "L0A", "L0B", "L0C", "the bias table", "the Fixpipe buffer"};
    this->origin_ = isa::whole_memory(ascendsim::memory_of(position_), names[ascendsim::memory_of(position_)]).address;
    this->address_ += this->origin_;
}

template <class T>
auto LocalTensor<T>::address_fields() const {
    return ascendsim::AddressFields(const_cast<LocalTensor&>(*this));
}

template <class T>
void LocalTensor<T>::InitBuffer(uint32_t offset, uint32_t size) {
    auto fields = address_fields();
    fields->bufferAddr = offset, fields->dataLen = ascendsim::bytes_of<PrimType>(size);
}

}  // namespace AscendC
