// LoadData of a convolution's windows, and the registers that it obeys.
#pragma once

#include "cube/elements.h"

namespace AscendC {

constexpr int32_t PAD_SIZE = 4;
enum class FmatrixMode : uint8_t { FMATRIX_LEFT, FMATRIX_RIGHT };

struct IsResetLoad3dConfig {
    bool isSetFMatrix = true, isSetPadding = true;
};
inline constexpr IsResetLoad3dConfig IS_RESER_LOAD3D_DEFAULT_CONFIG;

}  // namespace AscendC

namespace ascendsim {
inline constexpr AscendC::IsResetLoad3dConfig IMAGE_AS_SET = {false, false};
}

namespace AscendC {

template <class T>
struct LoadData3DParamsV2 {
    using Padding = std::conditional_t<std::is_class_v<T> && sizeof(T) == 1, uint8_t, T>;

    ASCENDSIM_API LoadData3DParamsV2() {}
    ASCENDSIM_API LoadData3DParamsV2(const uint8_t pads[PAD_SIZE], uint16_t height, uint16_t width, uint16_t channels,
                                     uint16_t columns, uint16_t rows, uint16_t column, uint16_t row, uint8_t stepW,
                                     uint8_t stepH, uint8_t sizeW, uint8_t sizeH, uint8_t spreadW, uint8_t spreadH,
                                     bool transposes, bool smallK, Padding padding, bool isWide = false,
                                     bool isTall = false, bool isRight = false) {
        for (int side = 0; side < PAD_SIZE; ++side) padList[side] = pads[side];
        l1H = height, l1W = width, channelSize = channels, padValue = padding;
        kExtension = columns, mExtension = rows, kStartPt = column, mStartPt = row;
        strideW = stepW, strideH = stepH, filterW = sizeW, filterH = sizeH;
        dilationFilterW = spreadW, dilationFilterH = spreadH;
        enTranspose = transposes, enSmallK = smallK, filterSizeW = isWide, filterSizeH = isTall, fMatrixCtrl = isRight;
    }

    uint8_t padList[PAD_SIZE] = {};
    uint16_t l1H = 0, l1W = 0, channelSize = 0, kExtension = 0, mExtension = 0, kStartPt = 0, mStartPt = 0;
    uint8_t strideW = 1, strideH = 1, filterW = 1, filterH = 1, dilationFilterW = 1, dilationFilterH = 1;
    bool enTranspose = false, enSmallK = false, filterSizeW = false, filterSizeH = false, fMatrixCtrl = false;
    Padding padValue = {};
};

// The same, with the rectangle and the filter each packed into a word.
struct LoadData3DParamsV2Pro {
    uint16_t channelSize = 0;
    bool enTranspose = false, enSmallK = false, filterSizeW = false, filterSizeH = false, fMatrixCtrl = false;
    uint64_t extConfig = 0, filterConfig = 0x010101010101;
};

struct LoadDataRepeatParam {
    uint16_t repeatStride = 0;
    uint8_t repeatTime = 1, repeatMode = 0;
    uint16_t dstStride = 0;
};
using LoadDataRepeatParamWithStride = LoadDataRepeatParam;

ASCENDSIM_API void SetFmatrix(uint16_t height, uint16_t width, const uint8_t pads[PAD_SIZE], FmatrixMode mode) {
    isa::set_image(height, width, pads[0], pads[1], pads[2], pads[3], mode == FmatrixMode::FMATRIX_RIGHT);
}
template <class T>
ASCENDSIM_API void SetLoadDataPaddingValue(T value) {
    isa::set_image_padding(ascendsim::scalar(value).bits);
}
ASCENDSIM_API void SetLoadDataBoundary(uint32_t offset) { isa::set_image_boundary(offset); }
ASCENDSIM_API void SetLoadDataRepeat(LoadDataRepeatParam repeats) {
    isa::set_window_repeats(repeats.repeatTime, repeats.repeatStride, repeats.repeatMode, repeats.dstStride);
}
ASCENDSIM_API void SetLoadDataRepeatWithStride(LoadDataRepeatParam repeats) { SetLoadDataRepeat(repeats); }

template <class T, const IsResetLoad3dConfig& config = IS_RESER_LOAD3D_DEFAULT_CONFIG, class U = PrimT<T>>
ASCENDSIM_API void LoadDataWithStride(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                                      const LoadData3DParamsV2<U>& load) {
    constexpr int LARGE_FILTER = 256;
    if (config.isSetFMatrix) SetFmatrix(load.l1H, load.l1W, load.padList, FmatrixMode::FMATRIX_LEFT);
    if (config.isSetPadding) SetLoadDataPaddingValue(load.padValue);
    ascendsim::Params window = ascendsim::Params::of(load.filterH + LARGE_FILTER * load.filterSizeH,
                                                     load.filterW + LARGE_FILTER * load.filterSizeW, load.strideH,
                                                     load.strideW, load.dilationFilterH, load.dilationFilterW);
    isa::load_windows(dst, src, load.channelSize, load.mExtension, load.kExtension, load.mStartPt, load.kStartPt,
                      load.enTranspose, window, ascendsim::form_of<T>, load.fMatrixCtrl);
}

// A 950's library gives it the stride of a result without gaps.
template <class T, const IsResetLoad3dConfig& config = IS_RESER_LOAD3D_DEFAULT_CONFIG, class U = PrimT<T>>
ASCENDSIM_API void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV2<U>& load) {
    LoadDataWithStride<T, config>(dst, src, load);
}

template <class T>
ASCENDSIM_API void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV2Pro& load) {
    constexpr uint8_t NO_PADS[PAD_SIZE] = {};
    auto extent = [&](int field) { return static_cast<uint16_t>(load.extConfig >> 16 * field); };
    auto filter = [&](int field) { return static_cast<uint8_t>(load.filterConfig >> 8 * field); };
    LoadData3DParamsV2<uint8_t> unpacked(NO_PADS, 0, 0, load.channelSize, extent(0), extent(1), extent(2), extent(3),
                                         filter(0), filter(1), filter(2), filter(3), filter(4), filter(5),
                                         load.enTranspose, load.enSmallK, 0, load.filterSizeW, load.filterSizeH,
                                         load.fMatrixCtrl);
    LoadDataWithStride<T, ascendsim::IMAGE_AS_SET>(dst, src, unpacked);
}

}  // namespace AscendC
