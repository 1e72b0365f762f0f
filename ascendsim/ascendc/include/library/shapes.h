// Broadcasts, padding, masks of bytes, interpolation and random numbers.
#pragma once

#include "ascendsim/coordinates.h"
#include "ascendsim/masks.h"
#include "library/forms.h"

namespace ascendsim {

// Neighbouring axes that both repeat, or both do not, become one: an instruction's tuple has few fields.
ASCENDSIM_API void broadcast_merged(View dst, View src, uint32_t rank, const uint32_t* dst_shape,
                                    const uint32_t* src_shape) {
    Params wide = Params::of(1), narrow = Params::of(1);
    for (uint32_t axis = 0; axis < rank; ++axis) {
        Word last = wide.given - 1, to = dst_shape[axis], from = src_shape[axis];
        bool both_stay = from == to && narrow.fields[last] == wide.fields[last];
        if (both_stay || (from == 1 && (to == 1 || narrow.fields[last] == 1)) ||
            wide.fields[last] * narrow.fields[last] == 1) {
            wide.fields[last] *= to, narrow.fields[last] *= from;
        } else {
            if (wide.given == facts::PARAMS_FIELDS)
                refuse("a Broadcast whose axes repeat and stay by turns over 6 times");
            wide.fields[wide.given++] = to, narrow.fields[narrow.given++] = from;
        }
    }
    isa::broadcast(dst, src, wide, narrow);
}

template <int rank>
ASCENDSIM_API Params axes(const uint32_t* shape) {
    static_assert(rank == 1 || rank == 2, "this form of Broadcast takes one or two axes");
    return rank == 1 ? Params::of(shape[0]) : Params::of(shape[0], shape[1]);
}

}  // namespace ascendsim

namespace AscendC {

#define ASCENDSIM_BROADCAST(Name)                                                                                   \
    ASCENDSIM_BOTH(                                                                                                 \
        Name, (class T, int32_t rank, int32_t axis, bool isReuseSource = false),                                    \
        (ascendsim::Local<T> dst, ascendsim::Local<T> src, const uint32_t* dstShape, const uint32_t* srcShape), (), \
        isa::broadcast(dst, src, ascendsim::axes<rank>(dstShape), ascendsim::axes<rank>(srcShape), ASCENDSIM_SCRATCH))
ASCENDSIM_BROADCAST(Broadcast)
ASCENDSIM_BROADCAST(BroadCast)
#undef ASCENDSIM_BROADCAST

struct PadParams {
    uint16_t leftPad = 0, rightPad = 0;
    int32_t padValue = 0;

    PadParams() = default;
    PadParams(uint16_t left, uint16_t right, int32_t value) : leftPad(left), rightPad(right), padValue(value) {}
};
ASCENDSIM_BOTH(Pad, (class T), (ascendsim::Local<T> dst, ascendsim::Local<T> src, PadParams pad),
               (const PadTiling& tiling),
               isa::pad(dst, src, ascendsim::Params::of(tiling.srcHeight, tiling.srcOriWidth, tiling.srcWidth),
                        pad.leftPad, pad.rightPad, ascendsim::operand<T>(pad.padValue), ASCENDSIM_SCRATCH))

struct UnPadParams {
    uint16_t leftPad = 0, rightPad = 0;  // the library ignores the first

    UnPadParams() = default;
    UnPadParams(uint16_t left, uint16_t right) : leftPad(left), rightPad(right) {}
};
ASCENDSIM_BOTH(UnPad, (class T), (ascendsim::Local<T> dst, ascendsim::Local<T> src, UnPadParams pad),
               (const UnPadTiling& tiling),
               isa::unpad(dst, src,
                          ascendsim::Params::of(tiling.srcHeight, int64_t{tiling.srcWidth} - pad.rightPad,
                                                tiling.srcWidth),
                          ASCENDSIM_SCRATCH))

template <class From, class To>
struct TransDataParams {
    From srcLayout;
    To dstLayout;
};
ASCENDSIM_BOTH(TransData, (const TransDataConfig& config, class T, class From, class To),
               (ascendsim::Local<T> dst, ascendsim::Local<T> src), (TransDataParams<From, To> layouts),
               constexpr bool unblocks = config.dstFormat == DataFormat::NCDHW;
               constexpr DataFormat blocked = unblocks ? config.srcFormat : config.dstFormat;
               static_assert((unblocks || config.srcFormat == DataFormat::NCDHW) &&
                                 (blocked == DataFormat::NDC1HWC0 || blocked == DataFormat::FRACTAL_Z_3D),
                             "TransData goes between NCDHW and NDC1HWC0 or FRACTAL_Z_3D");
               auto [n, c, d, h, w] = Std::get<unblocks>(Std::make_tuple(layouts.srcLayout, layouts.dstLayout)).shape;
               isa::trans_data(dst, src, ascendsim::Params::of(n, c, d, h* w), blocked == DataFormat::FRACTAL_Z_3D,
                               unblocks, ASCENDSIM_SCRATCH))

struct SelectWithBytesMaskShapeInfo {
    uint32_t firstAxis = 0, srcLastAxis = 0, maskLastAxis = 0;
};
#define ASCENDSIM_SELECT(Name, First, Second)                                                                  \
    template <class T, class U, bool isReuseMask = true>                                                       \
    ASCENDSIM_API void Name(ascendsim::Local<T> dst, First src0, Second src1, ascendsim::Local<U> mask,        \
                            ascendsim::Local<uint8_t> scratch, SelectWithBytesMaskShapeInfo shape) {           \
        isa::select_by_elements(dst, ascendsim::operand<T>(src0), ascendsim::operand<T>(src1), mask,           \
                                ascendsim::Params::of(shape.firstAxis, shape.srcLastAxis, shape.maskLastAxis), \
                                scratch, scratch.bytes_);                                                      \
    }
ASCENDSIM_SELECT(Select, ascendsim::Local<T>, PrimT<T>)
ASCENDSIM_SELECT(Select, PrimT<T>, ascendsim::Local<T>)
ASCENDSIM_SELECT(SelectWithBytesMask, ascendsim::Local<T>, PrimT<T>)
ASCENDSIM_SELECT(SelectWithBytesMask, PrimT<T>, ascendsim::Local<T>)
#undef ASCENDSIM_SELECT

template <class T>
ASCENDSIM_API void BilinearInterpolation(ascendsim::Local<T> dst, ascendsim::Local<T> src,
                                         ascendsim::Local<uint32_t> offsets, ascendsim::Local<T> weights,
                                         const uint64_t* mask, uint8_t repeats, bool byBlocks, uint16_t blockStride,
                                         uint16_t pitch, uint8_t rows, ascendsim::Local<uint8_t> scratch) {
    using ascendsim::Params;
    Params lanes = Params::of(mask[0] & UINT32_MAX, mask[0] >> 32, mask[1] & UINT32_MAX, mask[1] >> 32);
    isa::bilinear_interpolation(dst, src, offsets, weights, Params::of(rows, repeats, blockStride, pitch), lanes,
                                byBlocks, scratch, scratch.bytes_);
}
template <class T, class... Rest>
ASCENDSIM_API void BilinearInterpolation(ascendsim::Local<T> dst, ascendsim::Local<T> src,
                                         ascendsim::Local<uint32_t> offsets, ascendsim::Local<T> weights,
                                         uint64_t lanes, const Rest&... rest) {
    uint64_t mask[] = {ascendsim::leading_ones(lanes), ascendsim::leading_ones(static_cast<int64_t>(lanes) - 64)};
    BilinearInterpolation(dst, src, offsets, weights, mask, rest...);
}

constexpr uint32_t DROPOUT_MODE_BYTE_MISALIGN = 1, DROPOUT_MODE_BYTE_ALIGN = 2, DROPOUT_MODE_BIT_ALIGN = 3,
                   DROPOUT_MODE_BIT_MISALIGN = 4;
struct DropOutShapeInfo {
    uint32_t firstAxis = 0, srcLastAxis = 0, maskLastAxis = 0;
};
// In modes 2 and 3 the mask has no padding, and mode 0 goes by the shapes.
ASCENDSIM_BOTH(DropOut, (class T, bool isInitBitMode = false, uint32_t mode = 0),
               (ascendsim::Local<T> dst, ascendsim::Local<T> src, ascendsim::Local<uint8_t> mask),
               (float kept, DropOutShapeInfo shape), int64_t count = int64_t{shape.firstAxis} * shape.srcLastAxis;
               isa::drop_out(dst, src, mask, ascendsim::scalar(kept),
                             mode == 2 || mode == 3
                                 ? ascendsim::Params::of(1, count)
                                 : ascendsim::Params::of(shape.firstAxis, shape.srcLastAxis, shape.maskLastAxis),
                             mode ? mode >= 3 : shape.maskLastAxis < shape.srcLastAxis, ASCENDSIM_SCRATCH))

#if __NPU_ARCH__ != 2201

struct BroadcastTiling {
    uint32_t oriRank;
};

template <class T, int constRank = -1, uint32_t* constDstShape = nullptr, uint32_t* constSrcShape = nullptr>
void GetBroadcastTilingInfo(uint32_t rank, const uint32_t*, const uint32_t*, bool, BroadcastTiling& tiling) {
    tiling.oriRank = rank;
}

template <class T, int constRank = -1, uint32_t* constDstShape = nullptr, uint32_t* constSrcShape = nullptr,
          bool constSrcInnerPad = false>
ASCENDSIM_API void Broadcast(ascendsim::Local<T> dst, ascendsim::Local<T> src, const uint32_t* dstShape,
                             const uint32_t* srcShape, BroadcastTiling* tiling) {
    ascendsim::broadcast_merged(dst, src, tiling->oriRank, dstShape, srcShape);
}

constexpr uint16_t PHILOX_KEY_SIZE = 2, PHILOX_COUNTER_SIZE = 4;
using PhiloxKey = uint32_t[PHILOX_KEY_SIZE];
using PhiloxCounter = uint32_t[PHILOX_COUNTER_SIZE];
struct PhiloxRandomParams {
    uint32_t stride, row, column;
};

template <uint16_t rounds = 7, class T>
ASCENDSIM_API void PhiloxRandom(ascendsim::Local<T> dst, const PhiloxKey& key, const PhiloxCounter& counter,
                                PhiloxRandomParams shape) {
    using ascendsim::Params;
    isa::philox_random(dst, Params::of(key[0], key[1]), Params::of(counter[0], counter[1], counter[2], counter[3]),
                       Params::of(shape.row, shape.column, shape.stride), rounds);
}
template <uint16_t rounds = 7, class T>
ASCENDSIM_API void PhiloxRandom(ascendsim::Local<T> dst, const PhiloxKey& key, const PhiloxCounter& counter,
                                uint16_t count) {
    PhiloxRandom<rounds>(dst, key, counter, PhiloxRandomParams{count, 1, count});
}

#endif

}  // namespace AscendC
