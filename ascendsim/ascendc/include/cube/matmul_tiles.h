// The part of a Matmul object that needs no types: its shapes, its walk through the tiles, and each tile's addresses.
#pragma once

#include "ascendsim/queues.h"
#include "cube/matmul_config.h"

namespace ascendsim {

constexpr Word tiles_in(Word length, Word tile) { return (length + tile - 1) / tile; }
constexpr Word padded(Word length, Word unit) { return tiles_in(length, unit) * unit; }
constexpr Word lesser(Word first, Word second) { return first < second ? first : second; }

constexpr Word PAIRED_K = 64;  // what a pair of MX scales covers, and a fractal of sparse indices

// One of A, B, C, the bias, the scales and the indices.
struct Matrix {
    CubeFormat format = CubeFormat::ND;
    Word bits = 8, form = facts::AS_TYPED;
    View view = {};
    Word memory = facts::GM;
    bool is_transposed = false;
    Word batch_pitch = 0;  // the elements in a row of a batch whose matrices lie side by side, or 0

    Word block() const { return 8 * AscendC::ONE_BLK_SIZE / bits; }
    View at(Word elements) const { return {view.address + elements * bits / 8, view.origin, view.dtype}; }
};

struct Extents {
    Word m, n, k;
};

class MatmulTiles {
public:
    void SetOrgShape(int m, int n, int k) { SetOrgShape(m, n, k, k); }
    void SetOrgShape(int m, int n, int ka, int kb, int kc = 0) {
        tiling_.M = m, tiling_.N = n, tiling_.Ka = ka, tiling_.Kb = kb, c_columns_ = kc;
    }
    void SetSingleShape(int m, int n, int k) { SetTail(m, n, k); }
    void SetTail(int m = -1, int n = -1, int k = -1) {
        single_ = {m < 0 ? single_.m : m, n < 0 ? single_.n : n, k < 0 ? single_.k : k};
        rewind();
    }
    void DisableBias() { has_bias_ = false; }
    void ClearBias() { DisableBias(); }
    void SetQuantScalar(uint64_t scale) { scaling_ = facts::ONE_SCALE, scale_ = scale; }
    void SetQuantVector(const Tensor<uint64_t>& scales) { scaling_ = facts::COLUMN_SCALES, scales_ = scales; }
    void SetHF32(bool isOn = false, int32_t tiesToZero = 0) { uses_hf32_ = isOn, ties_to_zero_ = tiesToZero; }
    void SetUserDefInfo(uint64_t info) { user_info_ = info; }
    void SetSelfDefineData(uint64_t data) { user_data_ = data; }
    void End() { rewind(); }

    uint8_t GetSubBlockIdx() const { return locals().sub_block; }

    // The library's own scratch space and share of its cube core, which it has no need of here.
    void SetLocalWorkspace(const AscendC::LocalTensor<uint8_t>&) {}
    void SetSubBlockIdx(uint8_t) {}

protected:
    MatmulTiles(Matrix a, Matrix b, Matrix c, Matrix bias, DType sums, MatmulPolicy policy)
        : a_(a), b_(b), c_(c), bias_(bias), sum_dtype_(sums), policy_(policy) {}

    void start(const TCubeTiling* given, const MatmulApiStaticTiling& fixed) {
        if (given) tiling_ = *given;
#define ASCENDSIM_CUBE_FIELD(name) \
    if (fixed.name >= 0) tiling_.name = fixed.name;
        ASCENDSIM_CUBE_TILING_FIELDS(ASCENDSIM_CUBE_FIELD)
#undef ASCENDSIM_CUBE_FIELD
        config_ = fixed.cfg;
        if (config_.iterateOrder != IterateOrder::UNDEF)
            tiling_.iterateOrder = config_.iterateOrder == IterateOrder::ORDER_N;
        if (config_.intraBlockPartSum) refuse("a Matmul with intraBlockPartSum");
        SetTail(tiling_.singleCoreM, tiling_.singleCoreN, tiling_.singleCoreK);
    }

    void rewind() { position_ = -1; }

    // Moves to the next tile. After the last, it starts again.
    bool advance() {
        if (tiling_.baseM <= 0 || tiling_.baseN <= 0 || tiling_.baseK <= 0)
            fault("was called before Init gave it a tiling");
        Word down = tiles_in(single_.m, tiling_.baseM), across = tiles_in(single_.n, tiling_.baseN);
        Word depth = config_.isPartialOutput ? tiling_.baseK : single_.k,
             steps = depth ? tiles_in(single_.k, depth) : 0;
        while (++position_ < down * across * steps) {
            Word tile = position_ / steps;
            first_ = {(tiling_.iterateOrder ? tile / across : tile % down) * tiling_.baseM,
                      (tiling_.iterateOrder ? tile % across : tile / down) * tiling_.baseN, position_ % steps * depth};
            tile_ = {lesser(tiling_.baseM, single_.m - first_.m), lesser(tiling_.baseN, single_.n - first_.n),
                     lesser(depth, single_.k - first_.k)};
            Word row = first_.m / tiling_.baseM, column = first_.n / tiling_.baseN;
            bool is_below = row > column, is_above = row < column;
            if (policy_ == MatmulPolicy::UPPER_TRIANGLE ? !is_below
                                                        : policy_ != MatmulPolicy::LOWER_TRIANGLE || !is_above) {
                return true;
            }
        }
        rewind();
        return false;
    }

    // `lines` and `depth` are the operand's extents in this core's part, and in the whole matrix.
    static Params source(const Matrix& it, bool is_a, Word line, Word k, Extents part, Extents whole) {
        bool across = (is_a != it.is_transposed) != (it.format == CubeFormat::COLUMN_MAJOR);
        bool is_nz = it.format == CubeFormat::NZ;
        bool is_compact = it.memory == facts::L1 || (it.memory == facts::UB && __NPU_ARCH__ != 2201);
        Extents extents = is_compact ? part : whole;
        Word lines = is_a ? extents.m : extents.n, rows = across ? lines : extents.k,
             columns = across ? extents.k : lines;
        Word unit =
            it.memory == facts::L1 && !across && it.block() > AscendC::BLOCK_CUBE ? it.block() : AscendC::BLOCK_CUBE;
        Word pitch = is_nz ? padded(rows, unit) : is_compact ? padded(columns, it.block()) : columns;
        return Params::of(line, k, it.batch_pitch ? it.batch_pitch : pitch, across, is_nz, it.form);
    }
    Params a_source(Word k) const { return source(a_, true, first_.m, k, single_, {tiling_.M, 0, tiling_.Ka}); }
    // A sparse B has one element for each two along k.
    Params b_source(Word k, Word sparsity = 1) const {
        return source(b_, false, first_.n, k / sparsity, {0, single_.n, single_.k / sparsity},
                      {0, tiling_.N, tiling_.Kb / sparsity});
    }

    struct Scales {
        View first;
        Params steps;
    };

    // Those of the present tile. Two along k always lie together, whichever way the matrix of scales is stored.
    Scales scales_of(const Matrix& it, bool is_a) const {
        constexpr Word PAIR = 2, LINES = AscendC::BLOCK_CUBE;
        Extents extents =
            it.memory == facts::GM ? Extents{tiling_.M, tiling_.N, is_a ? tiling_.Ka : tiling_.Kb} : single_;
        Word pairs = tiles_in(extents.k, PAIRED_K), lines = is_a ? extents.m : extents.n;
        bool is_nz = it.format == CubeFormat::NZ, has_k_across = is_a != it.is_transposed;
        Word line_step = has_k_across && !is_nz ? pairs * PAIR : PAIR;
        Word pair_step = is_nz ? LINES * PAIR : has_k_across ? PAIR : lines * PAIR;
        Word fractal_step = LINES * (is_nz ? pairs * PAIR : line_step);
        return {it.at((is_a ? first_.m : first_.n) / LINES * fractal_step + first_.k / PAIRED_K * pair_step),
                Params::of(fractal_step, line_step, pair_step)};
    }

    void multiply_scaled(View sums, bool accumulates) const {
        if (!a_scales_.view.origin || !b_scales_.view.origin) fault("needs SetTensorScaleA and SetTensorScaleB first");
        Scales a = scales_of(a_scales_, true), b = scales_of(b_scales_, false);
        isa::multiply_scaled_tile(sums, a_.view, a.first, b_.view, b.first, tile_.m, tile_.n, tile_.k,
                                  a_source(first_.k), a.steps, b_source(first_.k), b.steps, accumulates);
    }

    void multiply_sparse(View sums, bool accumulates) const {
        constexpr Word INDEX_ROW = 8, SPARSITY = 2;
        if (!indices_.view.origin) fault("needs SetSparseIndex first");
        Word lines = padded(tiling_.N, AscendC::BLOCK_CUBE);
        isa::multiply_sparse_tile(sums, a_.view, b_.view,
                                  indices_.at((first_.k / PAIRED_K * lines + first_.n) * INDEX_ROW), tile_.m, tile_.n,
                                  tile_.k, a_source(first_.k), b_source(first_.k, SPARSITY), lines, accumulates);
    }

    View own_sums() const {
        Word size = padded(tiling_.baseM, AscendC::BLOCK_CUBE) * padded(tiling_.baseN, AscendC::BLOCK_CUBE);
        return isa::placed(0, size, sum_dtype_, "the sums of Matmul", facts::L0C);
    }

    // Returns whether the sums now hold something to add to.
    bool begin_tile(View sums, bool accumulates) {
        if (uses_hf32_) isa::set_hf32(true), isa::set_hf32_ties(ties_to_zero_);
        if (accumulates || !has_bias_ || !tiling_.isBias || first_.k) return accumulates;
        isa::bias_tile(sums, bias_.at(first_.n), tile_.m, tile_.n);
        return true;
    }
    void end_tile() {
        if (uses_hf32_) isa::set_hf32(false);
    }

    // A sequential tile goes to the start of C, and any other to its place there.
    void store(uint8_t atomic, bool is_sequential) {
        constexpr Word STRIP = AscendC::BLOCK_CUBE;
        Word rows = tile_.m, columns = tile_.n;
        Matrix sums = {CubeFormat::NZ, 32, facts::AS_TYPED, own_sums()};
        Word first_scale = first_.n;
        if (policy_ == MatmulPolicy::HALF_THE_COLUMNS) {
            if (columns % (2 * STRIP)) refuse("SplitNMatmulPolicy on a tile whose columns are no multiple of 32");
            columns /= 2, first_scale += locals().sub_block * columns;
            sums.view = sums.at(locals().sub_block * columns * padded(rows, STRIP));
        } else if (policy_ == MatmulPolicy::HALF_THE_ROWS) {
            Word half = tiles_in(rows, 2);
            sums.view = sums.at(locals().sub_block * half * STRIP), rows = locals().sub_block ? rows - half : half;
        }
        Extents first = is_sequential ? Extents{} : first_;
        Extents whole = is_sequential            ? Extents{rows, columns, 0}
                        : c_.memory == facts::GM ? Extents{tiling_.M, c_columns_ ? c_columns_ : tiling_.N, 0}
                                                 : single_;
        Word layout = facts::ROW_MAJOR, stride = c_.batch_pitch ? c_.batch_pitch : whole.n;
        if (c_.format == CubeFormat::ND_ALIGN) {
            stride = padded(stride, c_.block()), columns = lesser(padded(columns, c_.block()), padded(columns, STRIP));
        }
        Word offset = first.m * stride + first.n;
        if (c_.format == CubeFormat::COLUMN_MAJOR) {
            layout = facts::COLUMN_MAJOR, stride = whole.m, offset = first.n * stride + first.m;
        } else if (c_.format == CubeFormat::NZ) {
            Word width = config_.isEnableChannelSplit || c_.block() > STRIP ? c_.block() : STRIP;
            Word height = c_.memory == facts::GM && !is_sequential ? whole.m : padded(whole.m, STRIP);
            layout = width < STRIP ? facts::SPLIT_NZ : facts::FRACTAL_NZ;
            stride = height * width, offset = first.n * height + first.m * width;
        }
        if (scaling_ == facts::COLUMN_SCALES) isa::set_fixpipe_scales(scales_);
        if (atomic == 1) isa::set_atomic_add(c_.view.dtype);
        if (atomic == 2) isa::set_atomic_max(c_.view.dtype);
        if (atomic == 3) isa::set_atomic_min(c_.view.dtype);
        if (copy_out_) {
            if (layout != facts::ROW_MAJOR || scaling_ != facts::NOT_SCALED || !locals().is_cube) {
                refuse("Matmul's DataCopyOut callback on a vector core, with scales, or with a result that is not ND");
            }
            call_copy_out(c_.at(offset), sums.view, rows, columns, stride);
        } else if (rows) {
            isa::store_tile(c_.at(offset), sums.view, rows, columns, padded(tile_.m, STRIP), stride, layout, scaling_,
                            scale_, first_scale, config_.enableRelu, c_.form);
        }
        if (atomic) isa::set_atomic_none();
    }

    void call_copy_out(View c, View sums, Word rows, Word columns, Word stride) {
        constexpr Word STRIP = AscendC::BLOCK_CUBE, SUM_BYTES = 4;
        AscendC::DataCopyOutParams tile;
        tile.cBurstNum = tiles_in(columns, STRIP), tile.burstLen = rows * STRIP * SUM_BYTES / AscendC::ONE_BLK_SIZE;
        tile.dstStride = stride, tile.oriNSize = columns;
        tile.curM = first_.m / tiling_.baseM, tile.curN = first_.n / tiling_.baseN;
        AscendC::LocalTensor<int8_t> bytes({sums.address, sums.origin, DType::int8},
                                           padded(rows, STRIP) * padded(columns, STRIP) * SUM_BYTES,
                                           AscendC::TPosition::CO1);
        order(AscendC::HardEvent::M_FIX);
        copy_out_(reinterpret_cast<void*>(c.address), bytes, &tile, user_info_, user_data_);
    }

    // Moves an operand to matrix `index` of its batch. Each has `rows` of `width`; `heads` lie side by side in BSNGD.
    static void select(Matrix& it, const Matrix& batch, LayoutMode layout, Word index, Word size, Word stride,
                       Word outer, Word rows, Word heads, Word width) {
        if (layout == LayoutMode::BSNGD) {
            it.view = batch.at((index / heads * rows * heads + index % heads) * width), it.batch_pitch = heads * width;
        } else if (layout == LayoutMode::SBNGD) {
            it.view = batch.at(index * width), it.batch_pitch = outer * heads * width;
        } else {
            it.view = batch.at(index * (stride ? stride : size));
        }
    }

    Matrix a_, b_, c_, bias_, a_scales_, b_scales_, indices_;
    DType sum_dtype_;
    MatmulPolicy policy_;
    TCubeTiling tiling_;
    MatmulConfig config_;
    Extents single_ = {}, first_ = {}, tile_ = {};
    Word position_ = -1, c_columns_ = 0, scaling_ = facts::NOT_SCALED;
    uint64_t scale_ = 0, user_info_ = 0, user_data_ = 0;
    View scales_ = {};
    void (*copy_out_)(const void*, const AscendC::LocalTensor<int8_t>&, const void*, uint64_t, uint64_t) = nullptr;
    bool has_bias_ = false, uses_hf32_ = false, ties_to_zero_ = false;
};

}  // namespace ascendsim
