// The values of an integer input that the operator has declared a dependency on.
#pragma once

#include "util/shape_util.h"

namespace Ops::Base {

using namespace ge;  // code that includes this header counts on it

template <class Stored, class T>
bool GetValueToInteger(const gert::Tensor* tensor, T& value) {
    if (!tensor->GetAddr() || !tensor->GetSize()) return false;
    value = static_cast<T>(*tensor->GetData<Stored>());
    return true;
}

template <class Stored>
bool GetValueToShape(const gert::Tensor* tensor, gert::Shape& shape) {
    if (!tensor->GetAddr()) return false;
    shape.SetScalar();
    for (int64_t at = 0; at < tensor->GetShapeSize(); ++at) shape.AppendDim(tensor->GetData<Stored>()[at]);
    return true;
}

template <class T>
bool GetConstInt(const gert::ExtendedKernelContext* context, int64_t input, T& value) {
    std::vector<int64_t> values;
    if (!ascendsim::projects::read_integers(context->GetInputTensor(input), values) || values.empty()) return false;
    value = static_cast<T>(values.front());
    return true;
}

template <class Context>
bool GetConstIntToShape(const Context* context, int64_t input, gert::Shape& shape) {
    std::vector<int64_t> values;
    if (!ascendsim::projects::read_integers(context->GetInputTensor(input), values)) return false;
    shape.SetScalar();
    for (int64_t value : values) shape.AppendDim(value);
    return true;
}

}  // namespace Ops::Base
