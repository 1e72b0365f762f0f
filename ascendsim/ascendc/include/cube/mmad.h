// Mmad and its modes.
#pragma once

#include "cube/elements.h"

namespace AscendC {

struct MmadParams {
    ASCENDSIM_API MmadParams() {}
    ASCENDSIM_API MmadParams(uint16_t rows, uint16_t columns, uint16_t depth, uint8_t unit, bool fromBias,
                             bool fromZero)
        : m(rows), n(columns), k(depth), unitFlag(unit), cmatrixSource(fromBias), cmatrixInitVal(fromZero) {}
    ASCENDSIM_API MmadParams(uint16_t rows, uint16_t columns, uint16_t depth, bool accumulates, int32_t, bool, bool,
                             bool)
        : m(rows), n(columns), k(depth), isBias(accumulates) {}

    uint16_t m = 0, n = 0, k = 0;
    uint8_t unitFlag = 0;
    bool isBias = false, kDirectionAlign = false, cmatrixSource = false, cmatrixInitVal = true, disableGemv = false;
    // These two chips ignore the rest.
    int32_t fmOffset = 0;
    bool enSsparse = false, enWinogradA = false, enWinogradB = false;
};

}  // namespace AscendC

namespace ascendsim {

template <class T>
ASCENDSIM_API View beside(const AscendC::LocalTensor<T>& operand) {
    const char* scales = memory_of(operand.position_) == facts::L0A ? "the scales in L0A_MX" : "the scales in L0B_MX";
    return isa::side_buffer(operand, __NPU_ARCH__ == 2201 ? "the sparse indices" : scales);
}

// A bias that the call does not name is at the start of the bias table. `sums` stands for none.
template <class T>
ASCENDSIM_API AscendC::LocalTensor<T> implied_bias(const AscendC::LocalTensor<T>& sums, AscendC::MmadParams& shape) {
    shape.cmatrixInitVal &= !shape.isBias;
    return shape.cmatrixSource && !shape.cmatrixInitVal ? AscendC::LocalTensor<T>(AscendC::TPosition::C2, 0, shape.n)
                                                        : sums;
}

}  // namespace ascendsim

namespace AscendC {

template <class T, class U, class S, class V>
ASCENDSIM_API void Mmad(const LocalTensor<T>& dst, const LocalTensor<U>& a, const LocalTensor<S>& b,
                        const LocalTensor<V>& bias, MmadParams shape) {
    ascendsim::mark_cube_code();
    ascendsim::Params forms = ascendsim::Params::of(ascendsim::form_of<U>, ascendsim::form_of<S>);
    if (!shape.cmatrixInitVal && GetPhyType(bias.position_) == Hardware::BIAS) {
        isa::mmad_with_bias(ascendsim::sums_at(dst), a, b, bias, shape.m, shape.n, shape.k, shape.unitFlag,
                            shape.kDirectionAlign, !shape.disableGemv, forms);
    } else {
        isa::mmad(ascendsim::sums_at(dst), a, b, shape.m, shape.n, shape.k, !shape.cmatrixInitVal, shape.unitFlag,
                  shape.kDirectionAlign, !shape.disableGemv, forms);
    }
}

template <class T, class U, class S>
ASCENDSIM_API void Mmad(const LocalTensor<T>& dst, const LocalTensor<U>& a, const LocalTensor<S>& b, MmadParams shape) {
    LocalTensor<T> bias = ascendsim::implied_bias(dst, shape);
    Mmad(dst, a, b, bias, shape);
}

template <class T, class U, class S, class V>
ASCENDSIM_API void MmadMx(const LocalTensor<T>& dst, const LocalTensor<U>& a, const LocalTensor<S>& b,
                          const LocalTensor<V>& bias, MmadParams shape) {
    ascendsim::mark_cube_code();
    ascendsim::Params forms = ascendsim::Params::of(ascendsim::form_of<U>, ascendsim::form_of<S>);
    ascendsim::View aScales = ascendsim::beside(a), bScales = ascendsim::beside(b);
    if (!shape.cmatrixInitVal && GetPhyType(bias.position_) == Hardware::BIAS) {
        isa::mmad_mx_with_bias(dst, a, aScales, b, bScales, bias, shape.m, shape.n, shape.k, forms, shape.unitFlag,
                               !shape.disableGemv);
    } else {
        isa::mmad_mx(dst, a, aScales, b, bScales, shape.m, shape.n, shape.k, forms, !shape.cmatrixInitVal,
                     shape.unitFlag, !shape.disableGemv);
    }
}
template <class T, class U, class S>
ASCENDSIM_API void MmadMx(const LocalTensor<T>& dst, const LocalTensor<U>& a, const LocalTensor<S>& b,
                          MmadParams shape) {
    LocalTensor<T> bias = ascendsim::implied_bias(dst, shape);
    MmadMx(dst, a, b, bias, shape);
}

template <class T = int32_t, class U = int8_t>
ASCENDSIM_API void MmadWithSparse(const LocalTensor<T>& dst, const LocalTensor<U>& a, const LocalTensor<U>& b,
                                  MmadParams shape) {
    ascendsim::mark_cube_code();
    if (shape.cmatrixSource && !shape.cmatrixInitVal) ascendsim::refuse("MmadWithSparse with a bias");
    isa::mmad_sparse(dst, a, b, ascendsim::beside(b), shape.m, shape.n, shape.k, shape.isBias || !shape.cmatrixInitVal,
                     shape.unitFlag);
}

enum class HF32Mode { ENABLE, DISABLE };
enum class HF32TransMode { NEAREST_ZERO, NEAREST_EVEN };

ASCENDSIM_API void SetHF32Mode(bool isOn) { isa::set_hf32(isOn); }
ASCENDSIM_API void SetHF32Mode(HF32Mode mode) { SetHF32Mode(mode == HF32Mode::ENABLE); }
ASCENDSIM_API void SetHF32TransMode(bool toZero) { isa::set_hf32_ties(toZero); }
ASCENDSIM_API void SetHF32TransMode(HF32TransMode mode) { SetHF32TransMode(mode == HF32TransMode::NEAREST_ZERO); }

// The order in which fractals of sums are finished changes only the time.
ASCENDSIM_API void SetMMColumnMajor() {}
ASCENDSIM_API void SetMMRowMajor() {}
ASCENDSIM_API void SetMMLayoutTransform(bool) {}

}  // namespace AscendC
