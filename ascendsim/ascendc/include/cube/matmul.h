// The Matmul object. MatmulImpl runs on a cube core. Matmul is the same with ASCENDC_CUBE_ONLY, and otherwise a vector
// core's client of its cube core, which does nothing else from REGIST_MATMUL_OBJ on.
#pragma once

#include <utility>

#include "cube/matmul_helpers.h"
#include "cube/matmul_tiles.h"
#include "kernel_operator.h"

namespace ascendsim {

#ifdef ASCENDC_CUBE_ONLY
constexpr bool MATMUL_HAS_CLIENTS = false;
#else
constexpr bool MATMUL_HAS_CLIENTS = true;
#endif

template <bool MAY_BE_CLIENT, class A, class B, class C, class Bias, const auto& CONFIG, class Callbacks,
          MatmulPolicy POLICY>
class Matmul : public MatmulTiles {
    template <class T>
    using Local = AscendC::LocalTensor<T>;
    template <class T>
    using Global = AscendC::GlobalTensor<T>;
    using Result = typename C::T;
    using Sum = typename AscendC::GetMmDstType<typename A::T>::Type;

    template <auto callback>
    static constexpr bool IS_GIVEN = !std::is_null_pointer_v<decltype(callback)>;
    static constexpr bool HAS_CALLBACKS = IS_GIVEN<Callbacks::CopyA1Ptr> || IS_GIVEN<Callbacks::CopyB1Ptr>;

    static constexpr bool IS_DUAL_MASTER = MAY_BE_CLIENT && AscendC::ToMatmulConfig(CONFIG).enableMixDualMaster;
    static constexpr uint16_t OPERANDS_READY = 9;  // the library's flag from dual masters' vector cores

public:
    using AType = A;
    using BType = B;
    using CType = C;
    using BiasType = Bias;

    Matmul() : MatmulTiles(matrix<A>(), matrix<B>(), matrix<C>(), matrix<Bias>(), dtype_of<Sum>, POLICY) {
        copy_out_ = Callbacks::DataCopyOutPtr;
    }

    static bool is_client() { return MAY_BE_CLIENT && !IS_DUAL_MASTER && locals().vectors; }

    void Init(const TCubeTiling* tiling, AscendC::TPipe* = nullptr) {
        mark_cube_code();
        start(tiling, static_tiling(CONFIG));
        if (is_client() && !locals().is_cube) isa::become_matmul_client();
    }

    template <class Operand>
    void SetTensorA(const Operand& a, bool isTransposed = false) {
        point(a_, a, isTransposed), rewind();
    }
    template <class Operand>
    void SetTensorB(const Operand& b, bool isTransposed = false) {
        point(b_, b, isTransposed), rewind();
    }
    void SetTensorScaleA(const auto& scales, bool isTransposed = false) {
        point(a_scales_, scales, isTransposed), a_scales_.format = A::scaleFormat;
    }
    void SetTensorScaleB(const auto& scales, bool isTransposed = true) {
        point(b_scales_, scales, isTransposed), b_scales_.format = B::scaleFormat;
    }
    void SetSparseIndex(const Global<uint8_t>& indices) { point(indices_, indices); }
    void SetTensorA(typename A::T) { refuse("a Matmul whose A is one number"); }
    template <class Operand>
    void SetBias(const Operand& bias) {
        point(bias_, bias), has_bias_ = true, rewind();
    }
    template <class T>
    void SetWorkspace(const Global<T>& workspace) {
        workspace_ = workspace.template ReinterpretCast<Result>();
    }
    template <class T>
    void SetWorkspace(const T* workspace, int) {
        workspace_.SetGlobalBuffer(reinterpret_cast<const Result*>(workspace));
    }
    void SetBatchNum(int32_t a, int32_t b) { batch_a_ = a, batch_b_ = b; }

    // Without `sync` a client asks for all its tiles at once. Here each is made when it is fetched.
    template <bool sync = true>
    bool Iterate(bool accumulates = false) {
        if (!works()) return false;
        is_deferred_ = !sync && is_client();
        if (is_deferred_) return rewind(), true;
        if (!advance()) return false;
        multiply(own_sums(), accumulates);
        isa::await_tiles();
        return true;
    }
    template <bool sync = true, class T>
    bool Iterate(bool accumulates, const Local<T>& sums) {
        if (!works() || !advance()) return false;
        multiply(sums, accumulates);
        return true;
    }

    template <bool sync = true>
    void GetTensorC(const Global<Result>& c, uint8_t atomic = 0, bool isSequential = false) {
        if (!take_tile(c)) return;
        if (!is_duplicate()) store(atomic, isSequential);
        isa::await_tiles();
    }
    template <bool sync = true, bool pads = false>
    void GetTensorC(const Local<Result>& c, uint8_t atomic = 0, bool isSequential = false) {
        static_assert(!pads, "ascendsim does not model GetTensorC's doPad");
        if (take_tile(c)) into_ub(sync, [&] { store(atomic, isSequential || is_deferred_); });
    }
    template <bool sync = true>
    void GetTensorC(const Global<Result>& c, const Local<Result>& copy, uint8_t atomic = 0, bool isSequential = false) {
        GetTensorC(c, atomic, isSequential);
        point(c_, copy);
        if (works()) into_ub(sync, [&] { store(0, isSequential); });
    }
    void AsyncGetTensorC(const Local<Result>& c) { GetTensorC<false>(c); }
    template <bool sync = true>
    Global<Result> GetTensorC(uint8_t atomic = 0, bool = false) {
        Global<Result> c = workspace_[(position_ + is_deferred_) * tiling_.baseM * tiling_.baseN];
        GetTensorC(c, atomic, true);
        return c;
    }

    template <bool sync = true>
    void IterateAll(const Global<Result>& c, uint8_t atomic = 0, bool isSequential = false, bool isAwaited = false,
                    bool isFake = false) {
        point(c_, c);
        if (is_dual_master()) return as_dual_masters(sync, isAwaited, [&] { all_tiles(atomic, isSequential); });
        if (!works() || isFake || is_duplicate()) return;
        all_tiles(atomic, isSequential);
        if (sync) isa::await_tiles();
    }
    template <bool sync = true>
    void IterateAll(const Local<Result>& c, uint8_t atomic = 0, bool isSequential = false, bool = false) {
        if (is_dual_master()) refuse("enableMixDualMaster with a result in a local memory");
        point(c_, c);
        if (works()) into_ub(sync, [&] { all_tiles(atomic, isSequential); });
    }
    void WaitIterateAll() { is_dual_master() && !locals().is_cube ? AscendC::WaitEvent(number) : isa::await_tiles(); }
    void WaitGetTensorC() { isa::await_tiles(); }
    void WaitIterateBatch() { isa::await_tiles(); }

    template <bool sync = true, bool waits = false, class Target>
    requires MAY_BE_CLIENT void IterateBatch(const Target& c, uint32_t batchA, uint32_t batchB, bool isSequential,
                                             uint32_t strideA = 0, uint32_t strideB = 0, uint32_t strideC = 0,
                                             bool accumulates = false, uint8_t atomic = 0) {
        if (!works()) return;
        point(c_, c);
        into_ub(sync, [&] {
            batches(1, batchA, batchB, isSequential, {strideA, strideB, strideC}, accumulates, atomic);
        });
        if (sync) isa::await_tiles();
    }
    template <class Target>
    requires(!MAY_BE_CLIENT) void IterateBatch(const Target& c, bool accumulates, uint8_t atomic, bool isSequential,
                                               uint32_t strideA = 0, uint32_t strideB = 0, uint32_t strideC = 0) {
        point(c_, c);
        Word a = batch_a_ ? batch_a_ : tiling_.BatchNum, b = batch_b_ ? batch_b_ : tiling_.BatchNum;
        if (works()) batches(1, a, b, isSequential, {strideA, strideB, strideC}, accumulates, atomic);
    }

    // Its results go to the workspace.
    template <bool sync = true, bool waits = false>
    void IterateNBatch(uint32_t loops, uint32_t batchA, uint32_t batchB, bool isSequential, uint32_t strideA = 0,
                       uint32_t strideB = 0, uint32_t strideC = 0, bool accumulates = false, uint8_t atomic = 0) {
        if (!works()) return;
        point(c_, workspace_), batches_taken_ = 0;
        batches(loops, batchA, batchB, isSequential, {strideA, strideB, strideC}, accumulates, atomic);
        if (sync) isa::await_tiles();
    }
    template <bool sync = true>
    Global<Result> GetBatchTensorC(uint32_t batchA, uint32_t batchB, bool = false) {
        isa::await_tiles();
        return workspace_[batches_taken_++ * (batchA > batchB ? batchA : batchB) * single_.m * single_.n];
    }
    template <bool sync = true>
    void GetBatchTensorC(const Local<Result>& c, uint32_t batchA, uint32_t batchB, bool = false) {
        uint32_t bytes = (batchA > batchB ? batchA : batchB) * single_.m * single_.n * sizeof(Result);
        Global<Result> made = GetBatchTensorC(batchA, batchB);
        point(c_, c);
        into_ub(true, [&] { DataCopyPad(c, made, AscendC::DataCopyExtParams(1, bytes, 0, 0, 0), {}); });
    }
    template <bool sync = true, class... Arguments>
    auto GetBatchC(const Arguments&... arguments) {
        return GetBatchTensorC<sync>(arguments...);
    }

    uint16_t number = 0;  // among the objects that were registered together

private:
    static bool is_dual_master() { return IS_DUAL_MASTER && locals().vectors; }

    // Both kinds of core run the kernel. The cube core does the work, between two flags.
    template <class Work>
    void as_dual_masters(bool sync, bool is_awaited, Work work) {
        if (locals().is_cube) {
            AscendC::WaitEvent(OPERANDS_READY);
            work();
            if (sync || is_awaited) AscendC::NotifyEvent<PIPE_FIX>(number);
        } else {
            AscendC::NotifyEvent<PIPE_MTE3>(OPERANDS_READY);
            if (sync) WaitIterateAll();
        }
    }

    template <class Type>
    static Matrix matrix() {
        return {Type::format, bits_of<typename Type::T>, form_of<typename Type::T>};
    }
    template <class T>
    static void point(Matrix& it, const Global<T>& tensor, bool is_transposed = false) {
        it.view = tensor, it.memory = facts::GM, it.is_transposed = is_transposed;
    }
    template <class T>
    static void point(Matrix& it, const Local<T>& tensor, bool is_transposed = false) {
        it.view = tensor, it.memory = memory_of(tensor.position_), it.is_transposed = is_transposed;
    }

    static bool works() { return is_client() != (locals().is_cube != 0); }

    // Two clients that share both operands ask for one product.
    static bool is_duplicate() { return A::ibShare && B::ibShare && locals().sub_block; }

    template <class Target>
    bool take_tile(const Target& c) {
        point(c_, c);
        if (!works()) return false;
        if (is_deferred_ ? !advance() : position_ < 0) fault("finds no tile; call it once for each that Iterate makes");
        if (is_deferred_) multiply(own_sums(), false);
        return true;
    }

    // A client that waits has its vector unit wait too. On a 950 it always does.
    template <class Work>
    void into_ub(bool sync, Work work) {
        bool is_ordered = c_.memory == facts::UB && (sync || __NPU_ARCH__ != 2201);
        if (is_ordered) order(AscendC::HardEvent::V_MTE2);
        work();
        if (is_ordered) order(AscendC::HardEvent::MTE2_V);
    }

    // A callback fills L1 with one step of an operand, as NZ. A client has no flags for the cube's pipes.
    template <auto callback>
    void call_back(View& view, Params& source, View& staging, bool is_a, Word k, Word depth) {
        if constexpr (IS_GIVEN<callback>) {
            Matrix it = is_a ? a_ : b_;
            Word base = is_a ? tiling_.baseM : tiling_.baseN, bytes = base * tiling_.baseK * it.bits / 8;
            if (!staging.origin) staging = isa::buffer(bytes, DType::int8, "Matmul's L1", facts::NEXT_FREE, facts::L1);
            Local<int8_t> local(staging, bytes, AscendC::TPosition::A1);
            auto global = reinterpret_cast<void*>(view.address);
            is_client() ? pipe_barrier(PIPE_ALL) : order(AscendC::HardEvent::MTE1_MTE2);
            if (is_a)
                callback(local, global, first_.m / base, k / tiling_.baseK, tile_.m, depth, user_info_, user_data_);
            if (!is_a)
                callback(local, global, k / tiling_.baseK, first_.n / base, depth, tile_.n, user_info_, user_data_);
            is_client() ? pipe_barrier(PIPE_ALL) : order(AscendC::HardEvent::MTE2_MTE1);
            it.memory = facts::L1, it.format = CubeFormat::NZ, view = {staging.address, staging.origin, view.dtype};
            source = MatmulTiles::source(it, is_a, 0, 0, {tile_.m, tile_.n, depth}, {});
        }
    }

    void multiply(View sums, bool accumulates) {
        accumulates = begin_tile(sums, accumulates);
        if constexpr (requires { A::scaleFormat; }) {
            static_assert(!HAS_CALLBACKS, "ascendsim does not model a Matmul with both MX scales and callbacks");
            multiply_scaled(sums, accumulates);
        } else if constexpr (requires { B::indexPosition; }) {
            static_assert(!HAS_CALLBACKS, "ascendsim does not model a sparse Matmul with callbacks");
            multiply_sparse(sums, accumulates);
        } else {
            multiply_in_steps(sums, accumulates);
        }
        end_tile();
    }

    void multiply_in_steps(View sums, bool accumulates) {
        Word step = HAS_CALLBACKS ? tiling_.baseK : tile_.k;
        for (Word k = first_.k; k < first_.k + tile_.k; k += step, accumulates = true) {
            Word depth = lesser(step, first_.k + tile_.k - k);
            View a = a_.view, b = b_.view;
            Params from_a = a_source(k), from_b = b_source(k);
            call_back<Callbacks::CopyA1Ptr>(a, from_a, a_staging_, true, k, depth);
            call_back<Callbacks::CopyB1Ptr>(b, from_b, b_staging_, false, k, depth);
            isa::multiply_tile(sums, a, b, tile_.m, tile_.n, depth, from_a, from_b, accumulates);
        }
    }

    void all_tiles(uint8_t atomic, bool is_sequential) {
        for (rewind(); advance();) {
            multiply(own_sums(), false);
            store(atomic, is_sequential);
        }
    }

    struct Strides {
        Word a, b, c;
    };

    // The operand with fewer matrices has each used for several in a row.
    void batches(Word loops, Word of_a, Word of_b, bool is_sequential, Strides strides, bool accumulates,
                 uint8_t atomic) {
        if (accumulates) refuse("IterateBatch with enPartialSum");
        const Matrix a = a_, b = b_, c = c_, bias = bias_;
        const TCubeTiling& it = tiling_;
        Word count = of_a > of_b ? of_a : of_b;
        auto size = [](const Matrix& stored, Word rows, Word columns) {
            if (stored.is_transposed) std::swap(rows, columns);
            return stored.format == CubeFormat::NZ ? padded(rows, AscendC::BLOCK_CUBE) * padded(columns, stored.block())
                                                   : rows * columns;
        };
        for (Word index = 0; index < loops * count; ++index) {
            select(a_, a, A::layout, index * of_a / count, size(a, single_.m, single_.k), strides.a, it.ALayoutInfoB,
                   it.ALayoutInfoS, it.ALayoutInfoN * it.ALayoutInfoG, it.ALayoutInfoD);
            select(b_, b, B::layout, index * of_b / count, size(b, single_.k, single_.n), strides.b, it.BLayoutInfoB,
                   it.BLayoutInfoS, it.BLayoutInfoN * it.BLayoutInfoG, it.BLayoutInfoD);
            select(c_, c, is_sequential ? LayoutMode::NORMAL : C::layout, index, single_.m * single_.n, strides.c,
                   it.CLayoutInfoB, it.CLayoutInfoS1, it.CLayoutInfoN * it.CLayoutInfoG, it.CLayoutInfoS2);
            bias_.view = bias.at(config_.isBiasBatch ? index * single_.n : 0);
            all_tiles(atomic, false);
        }
        a_ = a, b_ = b, c_ = c, bias_ = bias;
    }

    Global<Result> workspace_;
    View a_staging_ = {}, b_staging_ = {};
    Word batch_a_ = 0, batch_b_ = 0, batches_taken_ = 0;
    bool is_deferred_ = false;
};

// Each object may be followed by its tiling. Returns whether this core is a cube core that only serves its clients.
inline bool register_matmuls(uint16_t) { return false; }

template <class Object, class Next = std::nullptr_t, class... Rest>
bool register_matmuls(uint16_t number, Object& object, Next&& next = nullptr, Rest&&... rest) {
    bool only_serves = object.is_client() && locals().is_cube;
    object.number = number;
    if constexpr (std::is_base_of_v<MatmulTiles, std::remove_cvref_t<Next>>) {
        object.Init(nullptr);
        return register_matmuls(number + 1, next, rest...) || only_serves;
    } else {
        object.Init(static_cast<const TCubeTiling*>(next));  // some kernels pass a void*
        return register_matmuls(number + 1, rest...) || only_serves;
    }
}

}  // namespace ascendsim

namespace AscendC {

template <class A, class B, class C, class Bias = C, const auto& CONFIG = CFG_NORM,
          class Callbacks = MatmulCallBackFunc<>, ascendsim::MatmulPolicy POLICY = Impl::Detail::MatmulPolicy>
using MatmulImpl = ascendsim::Matmul<false, A, B, C, Bias, CONFIG, Callbacks, POLICY>;

template <class A, class B, class C, class Bias = C, const auto& CONFIG = CFG_NORM,
          class Callbacks = MatmulCallBackFunc<>, ascendsim::MatmulPolicy POLICY = Impl::Detail::MatmulPolicy>
using Matmul = ascendsim::Matmul<ascendsim::MATMUL_HAS_CLIENTS, A, B, C, Bias, CONFIG, Callbacks, POLICY>;

}  // namespace AscendC

namespace matmul {
using namespace AscendC;
}

#define REGIST_MATMUL_OBJ(pipe, workspace, ...) \
    if (::ascendsim::register_matmuls(0, __VA_ARGS__)) return
#define REGIST_CUBE_OBJ REGIST_MATMUL_OBJ
