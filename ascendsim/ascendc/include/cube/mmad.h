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

template <class T, class U, class S, class V>
ASCENDSIM_API void Mmad(const LocalTensor<T>& dst, const LocalTensor<U>& a, const LocalTensor<S>& b,
                        const LocalTensor<V>& bias, MmadParams shape) {
    ascendsim::mark_cube_code();
    ascendsim::Params forms = ascendsim::Params::of(ascendsim::form_of<U>, ascendsim::form_of<S>);
    if (!shape.cmatrixInitVal && GetPhyType(bias.position_) == Hardware::BIAS) {
        isa::mmad_with_bias(dst, a, b, bias, shape.m, shape.n, shape.k, shape.unitFlag, shape.kDirectionAlign,
                            !shape.disableGemv, forms);
    } else {
        isa::mmad(dst, a, b, shape.m, shape.n, shape.k, !shape.cmatrixInitVal, shape.unitFlag, shape.kDirectionAlign,
                  !shape.disableGemv, forms);
    }
}

// A bias that the call does not name is at the start of the bias table.
template <class T, class U, class S>
ASCENDSIM_API void Mmad(const LocalTensor<T>& dst, const LocalTensor<U>& a, const LocalTensor<S>& b, MmadParams shape) {
    shape.cmatrixInitVal &= !shape.isBias;
    bool has_bias = shape.cmatrixSource && !shape.cmatrixInitVal;
    Mmad(dst, a, b, has_bias ? LocalTensor<T>(TPosition::C2, 0, shape.n) : dst, shape);
}

enum class HF32Mode { DISABLE, ENABLE };
enum class HF32TransMode { NEAREST_EVEN, NEAREST_ZERO };

ASCENDSIM_API void SetHF32Mode(bool isOn) { isa::set_hf32(isOn); }
ASCENDSIM_API void SetHF32Mode(HF32Mode mode) { SetHF32Mode(mode == HF32Mode::ENABLE); }
ASCENDSIM_API void SetHF32TransMode(bool toZero) { isa::set_hf32_ties(toZero); }
ASCENDSIM_API void SetHF32TransMode(HF32TransMode mode) { SetHF32TransMode(mode == HF32TransMode::NEAREST_ZERO); }

// The order in which fractals of sums are finished changes only the time.
ASCENDSIM_API void SetMMColumnMajor() {}
ASCENDSIM_API void SetMMRowMajor() {}
ASCENDSIM_API void SetMMLayoutTransform(bool) {}

}  // namespace AscendC
