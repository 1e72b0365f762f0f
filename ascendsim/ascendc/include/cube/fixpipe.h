// Fixpipe, and the DataCopy from L0C that takes part of its settings from registers.
#pragma once

#include "cube/elements.h"

// Each conversion: its name, the sums' type, the result's, and its scaling. An int8_t result may be a uint8_t too.
// clang-format off
#define ASCENDSIM_CONVERSIONS(X)                                                                              \
    X(F322F16, float, half, NOT_SCALED) X(F322BF16, float, bfloat16_t, NOT_SCALED)                            \
    X(DEQF16, int32_t, half, ONE_SCALE) X(VDEQF16, int32_t, half, COLUMN_SCALES)                              \
    X(QF322B8_PRE, float, int8_t, ONE_SCALE) X(VQF322B8_PRE, float, int8_t, COLUMN_SCALES)                    \
    X(REQ8, int32_t, int8_t, ONE_SCALE) X(VREQ8, int32_t, int8_t, COLUMN_SCALES)                              \
    X(QS322BF16_PRE, int32_t, bfloat16_t, ONE_SCALE) X(VQS322BF16_PRE, int32_t, bfloat16_t, COLUMN_SCALES)    \
    X(QF322F16_PRE, float, half, ONE_SCALE) X(VQF322F16_PRE, float, half, COLUMN_SCALES)                      \
    X(QF322BF16_PRE, float, bfloat16_t, ONE_SCALE) X(VQF322BF16_PRE, float, bfloat16_t, COLUMN_SCALES)        \
    X(QF322FP8_PRE, float, fp8_e4m3fn_t, ONE_SCALE) X(VQF322FP8_PRE, float, fp8_e4m3fn_t, COLUMN_SCALES)      \
    X(QF322HIF8_PRE, float, hifloat8_t, ONE_SCALE) X(VQF322HIF8_PRE, float, hifloat8_t, COLUMN_SCALES)        \
    X(QF322F32_PRE, float, float, ONE_SCALE) X(VQF322F32_PRE, float, float, COLUMN_SCALES)
// clang-format on

#define ASCENDSIM_CONVERSION(name, Sum, Result, scaling) name,
enum QuantMode_t { NoQuant, ASCENDSIM_CONVERSIONS(ASCENDSIM_CONVERSION) QF322HIF8_PRE_HYBRID, VQF322HIF8_PRE_HYBRID };
#undef ASCENDSIM_CONVERSION

namespace AscendC {

enum class CO2Layout : uint8_t { NZ, ROW_MAJOR, COLUMN_MAJOR };
struct FixpipeConfig {
    CO2Layout format;
    bool isToUB = false;
};
inline constexpr FixpipeConfig CFG_NZ = {CO2Layout::NZ}, CFG_ROW_MAJOR = {CO2Layout::ROW_MAJOR},
                               CFG_COLUMN_MAJOR = {CO2Layout::COLUMN_MAJOR};

enum class ReluMode : uint8_t { NO_RELU, NORMAL_RELU, SCALAR_RELU, VECTOR_RELU };

}  // namespace AscendC

namespace ascendsim {

// The fields that every version of the parameters has.
struct FixpipeFields {
    uint16_t nSize = 0, mSize = 0, srcStride = 0;
    uint32_t dstStride = 0;
    bool reluEn = false;
    QuantMode_t quantPre = NoQuant;
    uint64_t deqScalar = 0;
    uint8_t unitFlag = 0;
    bool isChannelSplit = false;
};

// Several matrices: their number, and the rows of L0C and the elements from each to the next.
struct Matrices {
    Word count = 1, src_rows = 0, dst_elements = 0, row_step = 1;
};

template <class Sum, class Result>
ASCENDSIM_API Word scaling_of(QuantMode_t mode) {
    using Signed = std::conditional_t<std::is_same_v<Result, uint8_t>, int8_t, Result>;
    if (mode == NoQuant && std::is_same_v<Sum, Result>) return facts::NOT_SCALED;
#define ASCENDSIM_CONVERSION(name, From, To, scaling) \
    if (mode == name && std::is_same_v<Sum, From> && std::is_same_v<Signed, To>) return facts::scaling;
    ASCENDSIM_CONVERSIONS(ASCENDSIM_CONVERSION)
#undef ASCENDSIM_CONVERSION
    if (mode == QF322HIF8_PRE_HYBRID || mode == VQF322HIF8_PRE_HYBRID)
        refuse("Fixpipe's hybrid rounding to hifloat8_t");
    fault("was given a quantPre that does not convert from its source's type to its destination's");
}

template <class T, class U>
ASCENDSIM_API void fix(const Tensor<T>& dst, const AscendC::LocalTensor<U>& src, const FixpipeFields& it,
                       AscendC::CO2Layout format, Matrices matrices, Word sub_block = 0) {
    mark_cube_code();
    if (!locals().is_cube) return;
    Word scaling = scaling_of<AscendC::PrimT<U>, AscendC::PrimT<T>>(it.quantPre);
    Word layout = format == AscendC::CO2Layout::ROW_MAJOR      ? facts::ROW_MAJOR
                  : format == AscendC::CO2Layout::COLUMN_MAJOR ? facts::COLUMN_MAJOR
                  : it.isChannelSplit                          ? facts::SPLIT_NZ
                                                               : facts::FRACTAL_NZ;
    View target = dst;
    for (Word matrix = 0; matrix < (format == AscendC::CO2Layout::NZ ? 1 : matrices.count); ++matrix) {
        isa::fixpipe(target, sums_at(src[matrix * matrices.src_rows * AscendC::BLOCK_CUBE]), it.mSize, it.nSize,
                     it.srcStride, it.dstStride, layout, it.reluEn, scaling, it.deqScalar, it.unitFlag, sub_block,
                     matrices.row_step, form_of<T>);
        target.address += bytes_of<AscendC::PrimT<T>>(matrices.dst_elements);
    }
}

// What SetFixpipeNz2ndFlag and SetFixpipePreQuantFlag have set. Each core has its own static variables.
struct FixpipeRegisters {
    Word matrices, src_stride, dst_stride;
    uint64_t scale;
};
inline FixpipeRegisters fixpipe_registers;

}  // namespace ascendsim

namespace AscendC {

struct FixpipeParamsV220 : ascendsim::FixpipeFields {
    ASCENDSIM_API FixpipeParamsV220() {}
    ASCENDSIM_API FixpipeParamsV220(uint16_t columns, uint16_t rows, uint16_t from, uint32_t to, bool relu,
                                    QuantMode_t mode = NoQuant, int64_t scale = 0, uint16_t matrices = 1,
                                    uint16_t fromMatrix = 0, uint16_t toMatrix = 0, uint8_t unit = 0,
                                    bool splits = false)
        : FixpipeFields{columns, rows, from, to, relu, mode, static_cast<uint64_t>(scale), unit, splits},
          ndNum(matrices),
          srcNdStride(fromMatrix),
          dstNdStride(toMatrix) {}

    uint16_t ndNum = 1, srcNdStride = 0, dstNdStride = 0;
};
using FixpipeParamsM300 = FixpipeParamsV220;
using FixpipeParamsM310 = FixpipeParamsV220;

struct Nz2NdParams {
#if __NPU_ARCH__ == 2201
    bool nz2ndEn = false;
#endif
    uint16_t ndNum = 1, srcNdStride = 0;
    uint32_t dstNdStride = 0;
    uint16_t originalNSize = 0;
};
struct Nz2DnParams {
    uint16_t dnNum = 1, srcNzMatrixStride = 0;
    uint32_t dstDnMatrixStride = 0;
    uint16_t srcNzC0Stride = 0;
};

template <CO2Layout format = CO2Layout::ROW_MAJOR>
struct FixpipeParamsArch3510 : ascendsim::FixpipeFields {
    ASCENDSIM_API FixpipeParamsArch3510() {}
    ASCENDSIM_API FixpipeParamsArch3510(uint16_t columns, uint16_t rows, uint16_t from, uint32_t to)
        : FixpipeFields{columns, rows, from, to} {}

    uint8_t dualDstCtl = 0;
    bool subBlockId = false;
    std::conditional_t<format == CO2Layout::NZ, uint8_t,
                       std::conditional_t<format == CO2Layout::ROW_MAJOR, Nz2NdParams, Nz2DnParams>>
        params = {};
};
template <CO2Layout format = CO2Layout::ROW_MAJOR>
using FixpipeParamsC310 = FixpipeParamsArch3510<format>;

template <class T, class U, const FixpipeConfig& config = CFG_ROW_MAJOR>
ASCENDSIM_API void Fixpipe(const ascendsim::Tensor<T>& dst, const LocalTensor<U>& src, FixpipeParamsV220 fields) {
    if (config.format == CO2Layout::NZ) fields.dstStride *= ONE_BLK_SIZE / sizeof(PrimT<T>);
    constexpr int ROWS_IN_A_STEP = __NPU_ARCH__ == 2201 ? BLOCK_CUBE : 1;
    ascendsim::fix(dst, src, fields, config.format,
                   {fields.ndNum, fields.srcNdStride * ROWS_IN_A_STEP, fields.dstNdStride});
}

template <class T, class U, const FixpipeConfig& config = CFG_ROW_MAJOR>
ASCENDSIM_API void Fixpipe(const ascendsim::Tensor<T>& dst, const LocalTensor<U>& src,
                           FixpipeParamsArch3510<config.format> fields) {
    constexpr uint8_t HALVES_ROWS = 1;
    ascendsim::Matrices matrices;
    if constexpr (config.format == CO2Layout::ROW_MAJOR) {
        matrices = {fields.params.ndNum, fields.params.srcNdStride, fields.params.dstNdStride};
    } else if constexpr (config.format == CO2Layout::COLUMN_MAJOR) {
        Nz2DnParams it = fields.params;
        matrices = {it.dnNum, it.srcNzMatrixStride, it.dstDnMatrixStride, it.srcNzC0Stride};
    }
    if (!config.isToUB || !fields.dualDstCtl) {
        return ascendsim::fix(dst, src, fields, config.format, matrices, fields.subBlockId);
    }
    bool halves_rows = fields.dualDstCtl == HALVES_ROWS;
    if (halves_rows ? fields.mSize % 2 : fields.nSize % (2 * BLOCK_CUBE)) {
        ascendsim::fault("halves only an even number of rows, or a multiple of 32 columns");
    }
    uint32_t second = halves_rows ? (fields.mSize /= 2) * BLOCK_CUBE : (fields.nSize /= 2) * fields.srcStride;
    ascendsim::fix(dst, src, fields, config.format, matrices, 0);
    ascendsim::fix(dst, src[second], fields, config.format, matrices, 1);
}

template <class T, class U, const FixpipeConfig& config = CFG_ROW_MAJOR, class S = uint64_t,
          class Fields = FixpipeParamsV220>
ASCENDSIM_API void Fixpipe(const ascendsim::Tensor<T>& dst, const LocalTensor<U>& src, const LocalTensor<S>& scales,
                           const Fields& fields) {
    isa::set_fixpipe_scales(scales);
    Fixpipe<T, U, config>(dst, src, fields);
}

// The first version of the parameters. Kernels keep it in the branch that is built for their vector cores.
struct QuantParams {
    QuantMode_t quantPre = NoQuant;
    uint64_t deqScalar = 0;
};
template <class Sum = int32_t>
struct FixpipeParams {
    ASCENDSIM_API FixpipeParams(uint16_t strips = 1, uint16_t length = 1, uint16_t from = 0, uint32_t to = 0)
        : cburstNum(strips), burstLen(length), srcStride(from), dstStride(to) {}

    uint16_t cburstNum, burstLen, srcStride;
    uint32_t dstStride;
    QuantParams quantParams;
    Nz2NdParams nz2ndParams;
    bool reluEn = false;
    uint8_t unitFlag = 0;
};
template <class T, class U, class Sum>
ASCENDSIM_API void Fixpipe(const ascendsim::Tensor<T>&, const LocalTensor<U>&, const FixpipeParams<Sum>&) {
    if (ascendsim::locals().is_cube) ascendsim::refuse("the deprecated FixpipeParams; use FixpipeParamsV220");
}

struct DataCopyCO12DstParams {
    ASCENDSIM_API DataCopyCO12DstParams() {}
    ASCENDSIM_API DataCopyCO12DstParams(uint16_t columns, uint16_t rows, uint32_t to, uint16_t from, QuantMode_t mode,
                                        uint8_t relu, bool splits, bool toRows)
        : nSize(columns),
          mSize(rows),
          srcStride(from),
          dstStride(to),
          quantPre(mode),
          reluPre(relu),
          channelSplit(splits),
          nz2ndEn(toRows) {}

    uint16_t nSize = 0, mSize = 0, srcStride = 0;
    uint32_t dstStride = 0;
    QuantMode_t quantPre = NoQuant;
    uint8_t sid = 0, unitFlag = 0, reluPre = 0;
    bool channelSplit = false, nz2ndEn = false;
};

inline void SetFixpipeNz2ndFlag(uint16_t matrices, uint16_t from, uint32_t to) {
    ascendsim::FixpipeRegisters& registers = ascendsim::fixpipe_registers;
    registers.matrices = matrices, registers.src_stride = from, registers.dst_stride = to;
}
inline void SetFixpipePreQuantFlag(uint64_t scale) { ascendsim::fixpipe_registers.scale = scale; }

template <class T, bool setRelu = false>
ASCENDSIM_API void SetFixPipeConfig(const LocalTensor<T>& scales, bool clearsUnitFlags = false) {
    if (setRelu) ascendsim::refuse("Fixpipe's ReLU with a factor for each column");
    if (GetPhyType(scales.position_) != Hardware::L0C) isa::set_fixpipe_scales(scales);
    if (clearsUnitFlags) isa::clear_unit_flags();
}
template <class T>
ASCENDSIM_API void SetFixPipeConfig(const LocalTensor<T>&, const LocalTensor<T>& scales, bool clearsUnitFlags = false) {
    SetFixPipeConfig(scales, clearsUnitFlags);
}

template <class T, class U>
void DataCopy(const ascendsim::Tensor<T>& dst, const LocalTensor<U>& src, const DataCopyCO12DstParams& it) {
    ascendsim::FixpipeRegisters set = ascendsim::fixpipe_registers;
    if (it.reluPre > 1) ascendsim::refuse("Fixpipe's leaky ReLU");
    uint32_t stride = it.nz2ndEn ? it.dstStride : it.dstStride * ONE_BLK_SIZE / sizeof(PrimT<T>);
    ascendsim::FixpipeFields fields = {it.nSize,    it.mSize,  it.srcStride, stride,         it.reluPre != 0,
                                       it.quantPre, set.scale, it.unitFlag,  it.channelSplit};
    ascendsim::fix(dst, src, fields, it.nz2ndEn ? CO2Layout::ROW_MAJOR : CO2Layout::NZ,
                   {set.matrices, set.src_stride * (__NPU_ARCH__ == 2201 ? BLOCK_CUBE : 1), set.dst_stride});
}

}  // namespace AscendC
