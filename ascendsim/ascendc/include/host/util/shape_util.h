// Shapes that are not known yet, and the usual rules for an output's shape.
#pragma once

#include "log/log.h"

namespace Ops::Base {

template <class Rank, class Axis>
bool CheckAxisBounds(Rank rank, Axis axis) {
    int64_t limit = rank, at = axis;
    return limit == 0 ? at == 0 : -limit <= at && at < limit;
}

inline bool IsUnknownRank(const gert::Shape& shape) { return shape == gert::Shape{ge::UNKNOWN_DIM_NUM}; }
inline void SetUnknownRank(gert::Shape& shape) { shape = {ge::UNKNOWN_DIM_NUM}; }
bool IsUnknownShape(const gert::Shape& shape);
void SetUnknownShape(int64_t rank, gert::Shape& shape);

bool BroadcastShape(const std::vector<const gert::Shape*>& shapes, gert::Shape* result);
bool BroadcastShape(const gert::Shape* left, const gert::Shape* right, gert::Shape* result);

ge::graphStatus InferShape4Elewise(gert::InferShapeContext* context);
ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context);
ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context, size_t inputs);
// The axes are input 1, and attribute 0 says whether to keep them.
ge::graphStatus InferShape4Reduce(gert::InferShapeContext* context);

}  // namespace Ops::Base

namespace ascendsim::projects {
ge::graphStatus reduce_shape(const gert::Shape& shape, std::vector<int64_t> axes, bool keeps, gert::Shape* result);
bool read_integers(const gert::Tensor* tensor, std::vector<int64_t>& values);
}  // namespace ascendsim::projects

namespace Ops::Base {

template <class T>
ge::graphStatus ReduceDimsWithKeepDims(const gert::Shape* shape, const T* axes, int32_t count, gert::Shape* result) {
    return ascendsim::projects::reduce_shape(*shape, {axes, axes + count}, true, result);
}
template <class T>
ge::graphStatus ReduceDimsWithoutKeepDims(const gert::Shape* shape, const T* axes, int32_t count, gert::Shape* result) {
    return ascendsim::projects::reduce_shape(*shape, {axes, axes + count}, false, result);
}
template <class T>
ge::graphStatus ReduceDims(const gert::Shape* shape, const gert::Tensor* axes, int32_t count, bool keeps,
                           gert::Shape* result) {
    return ascendsim::projects::reduce_shape(*shape, {axes->GetData<T>(), axes->GetData<T>() + count}, keeps, result);
}

}  // namespace Ops::Base
