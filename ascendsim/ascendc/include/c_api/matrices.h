// The 950's cube unit in the C API.
#pragma once

#include "c_api/copies.h"

// An array in one of these memories becomes a buffer, as one in the UB does.
#ifdef __ASCENDSIM__
#undef __cbuf__
#undef __ca__
#undef __cb__
#undef __cc__
#undef __fbuf__
#define __cbuf__ __cbuf__
#define __ca__ __ca__
#define __cb__ __cb__
#define __cc__ __cc__
#define __fbuf__ __fbuf__
#endif

enum QuantMode_post { NoConv };

namespace ascendsim::c_api {

using AscendC::TPosition;

// Each core has its own static variables.
struct CubeRegisters {
    uint64_t fractal_strides, scales_at;
};
inline CubeRegisters cube_registers;

template <class Shape, class T>
void to_fractals(T* dst, const T* src, uint64_t row_bytes, uint16_t rows, uint32_t columns, uint64_t matrix_bytes,
                 bool is_small_c0) {
    auto field = [](int position) { return static_cast<uint16_t>(cube_registers.fractal_strides >> 16 * position); };
    if (is_small_c0) refuse("a copy in the small C0 mode");
    AscendC::GlobalTensor<T> source;
    source.SetGlobalBuffer(src);
    DataCopy(tensor(dst, TPosition::A1), source,
             Shape{field(0), rows, columns, matrix_bytes / sizeof(T), row_bytes / sizeof(T), field(2), field(1),
                   static_cast<uint32_t>(field(3) * BLOCK / sizeof(T))});
}

}  // namespace ascendsim::c_api

// Into L1

ASCENDSIM_API void asc_copy_gm2l1(void* dst, const void* src, uint32_t bursts, uint32_t blocks, uint8_t padding,
                                  uint64_t, uint32_t) {
    if (padding || bursts > 1) ascendsim::refuse("asc_copy_gm2l1 with padding or with several bursts");
    ascendsim::c_api::copy_blocks(dst, src, bursts, blocks, 0, 0);
}

inline void asc_set_gm2l1_nz_para(uint64_t fields) { ascendsim::c_api::cube_registers.fractal_strides = fields; }

#define ASCENDSIM_C_TO_FRACTALS(name, Shape)                                                                          \
    template <class T>                                                                                                \
    ASCENDSIM_API void name(T* dst, const T* src, uint64_t row_bytes, uint8_t, uint16_t rows, uint32_t columns,       \
                            uint64_t matrix_bytes, bool is_small_c0) {                                                \
        ascendsim::c_api::to_fractals<AscendC::Shape>(dst, src, row_bytes, rows, columns, matrix_bytes, is_small_c0); \
    }                                                                                                                 \
    ASCENDSIM_C_THEN_SYNC(name)
ASCENDSIM_C_TO_FRACTALS(asc_copy_gm2l1_nd2nz, Nd2NzParams)
ASCENDSIM_C_TO_FRACTALS(asc_copy_gm2l1_dn2nz, Dn2NzParams)

// Out of L1

#define ASCENDSIM_C_LOAD_MATRIX(name, POSITION, transposes)                                                       \
    template <class T>                                                                                            \
    ASCENDSIM_API void name(T* dst, const T* src, uint16_t row, uint16_t column, uint8_t rows, uint8_t columns,   \
                            int16_t src_stride, uint16_t dst_stride) {                                            \
        using namespace ascendsim::c_api;                                                                         \
        LoadData(tensor(dst, TPosition::POSITION), tensor(src, TPosition::A1),                                    \
                 AscendC::LoadData2DParamsV2(row, column, rows, columns, src_stride, dst_stride, transposes, 0)); \
    }                                                                                                             \
    ASCENDSIM_C_THEN_SYNC(name)
ASCENDSIM_C_LOAD_MATRIX(asc_copy_l12l0a, A2, false)
ASCENDSIM_C_LOAD_MATRIX(asc_copy_l12l0a_transpose, A2, true)
ASCENDSIM_C_LOAD_MATRIX(asc_copy_l12l0b, B2, false)
ASCENDSIM_C_LOAD_MATRIX(asc_copy_l12l0b_transpose, B2, true)

template <class T>
ASCENDSIM_API void asc_copy_l12l0b_trans(T* dst, const T* src, uint16_t start, uint8_t repeats, uint16_t src_stride,
                                         uint16_t dst_gap, uint16_t dst_fractal_gap, uint16_t src_fractal_gap) {
    using namespace ascendsim::c_api;
    LoadDataWithTranspose(
        tensor(dst, TPosition::B2), tensor(src, TPosition::B1),
        AscendC::LoadData2dTransposeParamsV2(start, repeats, src_stride, dst_gap, dst_fractal_gap, src_fractal_gap));
}

// `dst` is an offset in the bias table. A bias that it `widens` has 16-bit floats.
template <class T>
ASCENDSIM_API void asc_copy_l12bt(uint64_t dst, const T* src, uint16_t widens, uint16_t bursts, uint16_t blocks,
                                  uint16_t src_gap, uint16_t dst_gap) {
    using namespace ascendsim::c_api;
    using Narrow = std::conditional_t<std::is_same_v<T, bfloat16_t>, T, half>;
    uint32_t count = (bursts * (blocks * (widens ? 2 : 1) + dst_gap) - dst_gap) * BLOCK / sizeof(float);
    AscendC::DataCopyParams params(bursts, blocks, src_gap, dst_gap);
    if (widens) {
        DataCopy(AscendC::LocalTensor<float>(TPosition::C2, dst, count),
                 tensor(reinterpret_cast<const Narrow*>(src), TPosition::C1), params);
    } else {
        DataCopy(AscendC::LocalTensor<int32_t>(TPosition::C2, dst, count),
                 tensor(reinterpret_cast<const int32_t*>(src), TPosition::C1), params);
    }
}

ASCENDSIM_API void asc_copy_l12fb(void* dst, const void* src, uint16_t bursts, uint16_t units, uint16_t src_gap,
                                  uint16_t dst_gap) {
    using namespace ascendsim::c_api;
    DataCopy(tensor(static_cast<uint64_t*>(dst), TPosition::C2PIPE2GM),
             tensor(static_cast<const uint64_t*>(src), TPosition::C1),
             AscendC::DataCopyParams(bursts, units, src_gap, dst_gap));
}

// Products

template <class T, class U, class S>
ASCENDSIM_API void asc_mmad(T* dst, const U* a, const S* b, uint16_t m, uint16_t k, uint16_t n, uint8_t unit_flag,
                            bool disables_gemv, bool starts_from_bias, bool starts_from_zero) {
    using namespace ascendsim::c_api;
    AscendC::MmadParams shape(m, n, k, unit_flag, starts_from_bias, starts_from_zero);
    shape.disableGemv = disables_gemv;
    Mmad(tensor(dst, TPosition::CO1), tensor(a, TPosition::A2), tensor(b, TPosition::B2), shape);
}

// Out of L0C

ASCENDSIM_API void asc_set_l0c2gm_nz2nd(uint64_t matrices, uint64_t src_stride, uint64_t dst_stride) {
    AscendC::SetFixpipeNz2ndFlag(matrices, src_stride, dst_stride);
}
ASCENDSIM_API void asc_set_l0c_copy_prequant(uint64_t scale) { AscendC::SetFixpipePreQuantFlag(scale); }

// The address of the scales in the Fixpipe buffer has 8 bits, and counts units of 128 bytes.
inline void asc_set_l0c2gm_config(uint64_t, uint64_t scales, bool clears_unit_flags) {
    ascendsim::c_api::cube_registers.scales_at = scales % 256 * 128;
    if (clears_unit_flags) ascendsim::isa::clear_unit_flags();
}

template <class T, class U>
void asc_copy_l0c2gm(T* dst, const U* src, uint16_t columns, uint16_t rows, uint32_t dst_stride, uint16_t src_stride,
                     uint8_t, uint8_t clips, uint8_t unit_flag, uint64_t conversion, uint8_t relu, bool splits,
                     bool to_rows, uint64_t later_conversion, uint8_t later_relu, bool later_clips, uint8_t elementwise,
                     bool antiquantises, bool pads, bool broadcasts, bool to_columns) {
    using namespace ascendsim;
    using AscendC::CO2Layout, AscendC::TPosition;
    if (clips || relu > 1 || later_conversion || later_relu || later_clips || elementwise || antiquantises || pads ||
        broadcasts || to_columns) {
        refuse("asc_copy_l0c2gm with more than a conversion, a ReLU, split channels and rows");
    }
    auto mode = static_cast<QuantMode_t>(conversion);
    if (scaling_of<U, T>(mode) == facts::COLUMN_SCALES) {
        SetFixPipeConfig(
            AscendC::LocalTensor<uint64_t>(TPosition::C2PIPE2GM, c_api::cube_registers.scales_at, columns));
    }
    AscendC::GlobalTensor<T> target;
    target.SetGlobalBuffer(dst);
    FixpipeRegisters set = fixpipe_registers;
    fix(target, c_api::tensor(src, TPosition::CO1),
        {columns, rows, src_stride, dst_stride, relu != 0, mode, set.scale, unit_flag, splits},
        to_rows ? CO2Layout::ROW_MAJOR : CO2Layout::NZ, {set.matrices, set.src_stride, set.dst_stride});
}

ASCENDSIM_C_THEN_SYNC(asc_copy_gm2l1)
ASCENDSIM_C_THEN_SYNC(asc_copy_l12l0b_trans)
ASCENDSIM_C_THEN_SYNC(asc_copy_l12bt)
ASCENDSIM_C_THEN_SYNC(asc_copy_l12fb)
ASCENDSIM_C_THEN_SYNC(asc_mmad)
ASCENDSIM_C_THEN_SYNC(asc_copy_l0c2gm)
