// The 950's "bit mode" parameters, which pack the fields of a load or an Mmad into one or two words.
#pragma once

#include "cube/loads.h"
#include "cube/mmad.h"
#include "cube/windows.h"

namespace ascendsim {

class PackedFields {
public:
    void SetConfig0(uint64_t word) { words_[0] = word; }
    void SetConfig1(uint64_t word) { words_[1] = word; }
    uint64_t GetConfig0() const { return words_[0]; }
    uint64_t GetConfig1() const { return words_[1]; }

protected:
    // Bits count on from the first word into the second.
    uint16_t field(int first, int width) const { return words_[first / WORD_BITS] >> first % WORD_BITS & mask(width); }
    void set_field(int first, int width, uint64_t value) {
        uint64_t& word = words_[first / WORD_BITS];
        word = (word & ~(mask(width) << first % WORD_BITS)) | (value & mask(width)) << first % WORD_BITS;
    }

private:
    static constexpr int WORD_BITS = 64;
    static uint64_t mask(int width) { return (uint64_t{1} << width) - 1; }

    uint64_t words_[2] = {};
};

}  // namespace ascendsim

// Each field: its name here, its name in the plain struct, its first bit, and its width.
// clang-format off
#define ASCENDSIM_RECTANGLE_FIELDS(X) \
    X(MStartPosition, mStartPosition, 0, 16) X(KStartPosition, kStartPosition, 16, 16) X(MStep, mStep, 32, 8) \
    X(KStep, kStep, 40, 8) X(SrcStride, srcStride, 64, 16) X(DstStride, dstStride, 80, 16)
#define ASCENDSIM_WINDOW_FIELDS(X) \
    X(KExtension, kExtension, 0, 16) X(MExtension, mExtension, 16, 16) X(KStartPt, kStartPt, 32, 16) \
    X(MStartPt, mStartPt, 48, 16) X(StrideW, strideW, 64, 6) X(StrideH, strideH, 70, 6) X(FilterW, filterW, 76, 8) \
    X(FilterH, filterH, 84, 8) X(DilationFilterW, dilationFilterW, 92, 8) X(DilationFilterH, dilationFilterH, 100, 8) \
    X(FilterSizeW, filterSizeW, 108, 1) X(FilterSizeH, filterSizeH, 109, 1) X(Transpose, enTranspose, 110, 1) \
    X(FMatrixCtrl, fMatrixCtrl, 111, 1) X(ChannelSize, channelSize, 112, 16)
#define ASCENDSIM_IMAGE_FIELDS(X) \
    X(L1H, l1H, 0, 16) X(L1W, l1W, 16, 16) X(Left, padList[0], 32, 8) X(Right, padList[1], 40, 8) \
    X(Top, padList[2], 48, 8) X(Bottom, padList[3], 56, 8)
#define ASCENDSIM_MMAD_FIELDS(X) \
    X(M, m, 0, 12) X(K, k, 12, 12) X(N, n, 24, 12) X(UnitFlag, unitFlag, 55, 2) X(DisableGemv, disableGemv, 61, 1) \
    X(CmatrixSource, cmatrixSource, 62, 1) X(CmatrixInitVal, cmatrixInitVal, 63, 1)
// clang-format on

#define ASCENDSIM_ACCESSORS(name, member, first, width)                \
    void Set##name(uint64_t value) { set_field(first, width, value); } \
    uint16_t Get##name() const { return field(first, width); }
#define ASCENDSIM_PACK(name, member, first, width) Set##name(plain.member);
#define ASCENDSIM_UNPACK(name, member, first, width) plain.member = Get##name();
#define ASCENDSIM_PACKED(FIELDS, Plain) \
    FIELDS(ASCENDSIM_ACCESSORS)         \
    Plain unpacked() const {            \
        Plain plain;                    \
        FIELDS(ASCENDSIM_UNPACK)        \
        return plain;                   \
    }

namespace AscendC {

class Load2DBitModeParam : public ascendsim::PackedFields {
public:
    Load2DBitModeParam() {}
    Load2DBitModeParam(const LoadData2DParamsV2& plain) : transposes_(plain.ifTranspose) {
        ASCENDSIM_RECTANGLE_FIELDS(ASCENDSIM_PACK);
    }
    ASCENDSIM_PACKED(ASCENDSIM_RECTANGLE_FIELDS, LoadData2DParamsV2);
    void SetIfTranspose(bool transposes) { transposes_ = transposes; }
    bool GetIfTranspose() const { return transposes_; }

private:
    bool transposes_ = false;
};

struct Load3DBitModeParam : ascendsim::PackedFields {
    Load3DBitModeParam() {}
    template <class T>
    Load3DBitModeParam(const LoadData3DParamsV2<T>& plain) {
        ASCENDSIM_WINDOW_FIELDS(ASCENDSIM_PACK);
    }
    ASCENDSIM_PACKED(ASCENDSIM_WINDOW_FIELDS, LoadData3DParamsV2<uint8_t>);
};

struct SetFMatrixBitModeParams : ascendsim::PackedFields {
    SetFMatrixBitModeParams() {}
    template <class T>
    SetFMatrixBitModeParams(const LoadData3DParamsV2<T>& plain) {
        ASCENDSIM_IMAGE_FIELDS(ASCENDSIM_PACK);
    }
    ASCENDSIM_PACKED(ASCENDSIM_IMAGE_FIELDS, LoadData3DParamsV2<uint8_t>);
    void SetPadList(const uint8_t pads[PAD_SIZE]) {
        SetLeft(pads[0]), SetRight(pads[1]), SetTop(pads[2]), SetBottom(pads[3]);
    }
};

struct MmadBitModeParams : ascendsim::PackedFields {
    MmadBitModeParams() {}
    MmadBitModeParams(const MmadParams& plain) { ASCENDSIM_MMAD_FIELDS(ASCENDSIM_PACK); }
    ASCENDSIM_PACKED(ASCENDSIM_MMAD_FIELDS, MmadParams);
    operator MmadParams() const { return unpacked(); }
};

template <TPosition, TPosition, class T>
ASCENDSIM_API void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Load2DBitModeParam& packed) {
    LoadData2DParamsV2 load = packed.unpacked();
    load.ifTranspose = packed.GetIfTranspose(), load.srcStride = static_cast<int16_t>(load.srcStride);
    LoadData(dst, src, load);
}

template <TPosition, TPosition, class T>
ASCENDSIM_API void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Load3DBitModeParam& packed) {
    LoadDataWithStride<T, ascendsim::IMAGE_AS_SET>(dst, src, packed.unpacked());
}

ASCENDSIM_API void SetFmatrix(const SetFMatrixBitModeParams& packed, FmatrixMode mode) {
    LoadData3DParamsV2<uint8_t> image = packed.unpacked();
    SetFmatrix(image.l1H, image.l1W, image.padList, mode);
}

}  // namespace AscendC

#undef ASCENDSIM_ACCESSORS
#undef ASCENDSIM_PACK
#undef ASCENDSIM_UNPACK
#undef ASCENDSIM_PACKED
