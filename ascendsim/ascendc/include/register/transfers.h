// Loads and stores between the UB and registers.
#pragma once

#include "register/types.h"

namespace ascendsim::registers {

using AscendC::Reg::AddrReg, AscendC::Reg::LoadDist, AscendC::Reg::MaskDist, AscendC::Reg::PostLiteral,
    AscendC::Reg::StoreDist;

// The template argument of this type, among those of a call.
template <class Option, auto... options>
constexpr Option chosen(Option otherwise) {
    [[maybe_unused]] auto consider = [&](auto option) {
        if constexpr (std::is_same_v<decltype(option), Option>) otherwise = option;
    };
    (consider(options), ...);
    return otherwise;
}
template <auto otherwise, auto... options>
inline constexpr auto option = chosen<std::remove_cv_t<decltype(otherwise)>, options...>(otherwise);
template <auto... options>
inline constexpr bool updates = option<PostLiteral::POST_MODE_NORMAL, options...> == PostLiteral::POST_MODE_UPDATE;

template <class T>
ASCENDSIM_API View at(T* pointer, Word bytes = 0) {
    uint64_t address = reinterpret_cast<uint64_t>(pointer);
    return {address + bytes, address, dtype_of<T>};
}
template <class T>
ASCENDSIM_API T* advanced(T* pointer, Word bytes) {
    return reinterpret_cast<T*>(reinterpret_cast<uint64_t>(pointer) + bytes);
}

// The address of an access with a stride, which either comes before it or moves the pointer after it.
template <bool moves, class T>
ASCENDSIM_API View strided(T*& pointer, Word bytes) {
    View view = at(pointer, moves ? 0 : bytes);
    if (moves)
        keep_for_caller(const_cast<std::remove_cv_t<T>**>(&pointer), sizeof pointer),
            pointer = advanced(pointer, bytes);
    return view;
}

struct Distribution {
    int size, repeat, step;
    bool pads;
};

// In the order of LoadDist.
inline constexpr Distribution DISTRIBUTIONS[] = {
    {1, 1, 1, false}, {1, 256, 1, false}, {2, 128, 1, false}, {4, 64, 1, false}, {1, 2, 1, false},
    {2, 2, 1, false}, {1, 1, 2, false},   {2, 1, 2, false},   {1, 2, 1, true},   {2, 2, 1, true},
    {4, 2, 1, true},  {1, 4, 1, true},    {32, 8, 1, false},  {2, 16, 1, false}, {4, 8, 1, false},
    {1, 1, 2, false}, {2, 1, 2, false},   {4, 1, 2, false},   {32, 1, 2, false},
};

template <auto... options, Register R>
ASCENDSIM_API void load_into(View src, R& dst) {
    constexpr LoadDist dist = option<LoadDist::DIST_NORM, options...>;
    static_assert(dist < LoadDist::DIST_DINTLV_B8, "this distribution loads two registers");
    static_assert(R::REG_NUM == 1 || dist == LoadDist::DIST_NORM, "a pair of registers takes only DIST_NORM");
    constexpr Distribution it = DISTRIBUTIONS[static_cast<int>(dist)];
    constexpr int length = R::REG_NUM * BYTES * it.step / it.repeat;
    load(bits(dst), src, length, length < BLOCK ? length : BLOCK, {it.size, 0, it.repeat, it.step, it.pads});
}

template <auto... options, Register R>
ASCENDSIM_API void load_into(View src, R& evens, R& odds) {
    constexpr LoadDist dist = option<LoadDist::DIST_NORM, options...>;
    static_assert(dist >= LoadDist::DIST_DINTLV_B8 && R::REG_NUM == 1, "two registers take a DIST_DINTLV");
    constexpr int size = DISTRIBUTIONS[static_cast<int>(dist)].size;
    Operand second = bits(odds);
    load(bits(evens), src, 2 * BYTES, BLOCK, {size, 0, 1, 2, false}, &second);
}

template <auto... options>
ASCENDSIM_API void load_into(View src, MaskReg& dst) {
    constexpr MaskDist dist = option<MaskDist::DIST_NORM, options...>;
    constexpr int repeat = dist == MaskDist::DIST_US ? 2 : 1, step = dist == MaskDist::DIST_DS ? 2 : 1;
    load(bits(dst), src, BLOCK * step / repeat, BLOCK / repeat, {1, 0, 1, 1, false});
    mask_from_bits(dst.bits, bits(dst), {1, 0, repeat, step, false});
}

template <auto... options, Register R>
ASCENDSIM_API void store_from(View dst, const R& src, const MaskReg& mask) {
    constexpr StoreDist dist = option<StoreDist::DIST_NORM, options...>;
    static_assert(dist < StoreDist::DIST_INTLV_B8 || dist == StoreDist::DIST_NORM,
                  "this distribution stores two registers");
    constexpr int sizes[] = {1, 2, 4, 1, 2, 4, 2, 4, 8, 4};  // in the order of StoreDist
    constexpr bool is_plain = dist == StoreDist::DIST_NORM || (R::REG_NUM == 2 && dist <= StoreDist::DIST_NORM_B32);
    constexpr int size = is_plain ? sizeof(Lane<R>) : sizes[static_cast<int>(dist)];
    if constexpr (StoreDist::DIST_FIRST_ELEMENT_B8 <= dist && dist <= StoreDist::DIST_FIRST_ELEMENT_B32) {
        store(dst, bits(src, R::REG_NUM == 2 ? sizeof(Lane<R>) : size), nullptr, 1, size, size);
    } else {
        constexpr bool packs = StoreDist::DIST_PACK_B16 <= dist && dist <= StoreDist::DIST_PACK_B64;
        constexpr int kept = packs ? size / 2 : dist == StoreDist::DIST_PACK4_B32 ? 1 : size;
        store(dst, bits(src, size), &mask.bits, R::REG_NUM * BYTES / size, kept, BLOCK);
    }
}

// It ignores its mask.
template <auto... options, Register R>
ASCENDSIM_API void store_from(View dst, const R& evens, const R& odds, const MaskReg&) {
    constexpr int which =
        static_cast<int>(option<StoreDist::DIST_NORM, options...>) - static_cast<int>(StoreDist::DIST_INTLV_B8);
    static_assert(0 <= which && which < 3 && R::REG_NUM == 1, "two registers take a DIST_INTLV");
    R low = evens, high = evens;
    interleave(bits(low, 1 << which), bits(high, 1 << which), bits(evens, 1 << which), bits(odds, 1 << which), false);
    store(dst, bits(low, 1), nullptr, BYTES, 1, BLOCK);
    dst.address += BYTES;
    store(dst, bits(high, 1), nullptr, BYTES, 1, BLOCK);
}

template <auto... options>
ASCENDSIM_API void store_from(View dst, const MaskReg& src) {
    constexpr int step = option<MaskDist::DIST_NORM, options...> == MaskDist::DIST_PACK ? 2 : 1;
    MaskReg packed = src;
    bits_from_mask(packed.bits, src.bits, step);
    store(dst, bits(packed), nullptr, BLOCK / step, 1, BLOCK / step);
}

template <class R>
concept Loadable = Register<R> || std::is_same_v<R, MaskReg>;

// A mask's stride is in bytes.
template <class R, class P>
inline constexpr Word stride_unit = Register<R> ? sizeof(P) : 1;

}  // namespace ascendsim::registers

namespace AscendC::Reg {

template <MemType source, MemType target>
ASCENDSIM_API void LocalMemBar() {
    constexpr int pipelines[] = {0b0001, 0b0010, 0b0100, 0b1000, 0b0011, 0b1100};  // in the order of MemType
    constexpr int sources = pipelines[static_cast<int>(source)], targets = pipelines[static_cast<int>(target)];
    lanes::barrier(sources, targets);
}

template <class T>
ASCENDSIM_API AddrReg CreateAddrReg(uint16_t index, uint32_t stride) {
    ascendsim::Word bytes = static_cast<int32_t>(stride) * ascendsim::Word{sizeof(T)};
    return {index * bytes, bytes};
}
template <class T, class... Inner>
ASCENDSIM_API AddrReg CreateAddrReg(uint16_t index, uint32_t stride, uint16_t inner_index, Inner... inner) {
    static_assert(sizeof...(inner) <= 5, "an AddrReg follows at most four loops");
    AddrReg address = CreateAddrReg<T>(inner_index, inner...);
    address.offset += CreateAddrReg<T>(index, stride).offset;
    return address;
}

// The pointer says what T is. The distribution, the post mode and the copy mode are told apart by their types.
#define ASCENDSIM_REG_TRANSFER(...)                                         \
    template <class T = DefaultType, auto... options, class P, __VA_ARGS__> \
    ASCENDSIM_API void

#define ASCENDSIM_REG_ALIGNED(Load, Store)                                                                             \
    ASCENDSIM_REG_TRANSFER(lanes::Loadable U) Load(U& dst, P* src, AddrReg address = {}) {                             \
        lanes::load_into<options...>(lanes::at(src, address.offset), dst);                                             \
    }                                                                                                                  \
    ASCENDSIM_REG_TRANSFER(lanes::Loadable U) Load(U& dst, P*& src, int32_t stride) {                                  \
        lanes::load_into<options...>(                                                                                  \
            lanes::strided<lanes::updates<options...>>(src, stride * lanes::stride_unit<U, P>), dst);                  \
    }                                                                                                                  \
    ASCENDSIM_REG_TRANSFER(lanes::Register U) Load(U& evens, U& odds, P* src, AddrReg address = {}) {                  \
        lanes::load_into<options...>(lanes::at(src, address.offset), evens, odds);                                     \
    }                                                                                                                  \
    ASCENDSIM_REG_TRANSFER(lanes::Register U) Load(U& evens, U& odds, P*& src, int32_t stride) {                       \
        lanes::load_into<options...>(                                                                                  \
            lanes::strided<lanes::updates<options...>>(src, stride * lanes::stride_unit<U, P>), evens, odds);          \
    }                                                                                                                  \
    ASCENDSIM_REG_TRANSFER(lanes::Register U) Load(U& dst, P* src, uint32_t blocks, const MaskReg& mask) {             \
        lanes::load_blocks(lanes::bits(dst), lanes::at(src), static_cast<uint16_t>(blocks), mask.bits);                \
    }                                                                                                                  \
    ASCENDSIM_REG_TRANSFER(lanes::Register U)                                                                          \
    Load(U& dst, P*& src, uint32_t blocks, uint32_t stride, const MaskReg& mask) {                                     \
        Load(                                                                                                          \
            dst,                                                                                                       \
            reinterpret_cast<P*>(                                                                                      \
                lanes::strided<lanes::updates<options...>>(src, static_cast<int16_t>(stride) * lanes::BLOCK).address), \
            blocks, mask);                                                                                             \
    }                                                                                                                  \
    ASCENDSIM_REG_TRANSFER(lanes::Register U) Store(P* dst, const U& src, const MaskReg& mask) {                       \
        lanes::store_from<options...>(lanes::at(dst), src, mask);                                                      \
    }                                                                                                                  \
    ASCENDSIM_REG_TRANSFER(lanes::Register U) Store(P* dst, const U& src, AddrReg address, const MaskReg& mask) {      \
        lanes::store_from<options...>(lanes::at(dst, address.offset), src, mask);                                      \
    }                                                                                                                  \
    ASCENDSIM_REG_TRANSFER(lanes::Register U)                                                                          \
    Store(P*& dst, const U& src, int32_t stride,                                                                       \
          const MaskReg& mask) requires(!(std::is_same_v<decltype(options), DataCopyMode> || ...)) {                   \
        lanes::store_from<options...>(                                                                                 \
            lanes::strided<lanes::updates<options...>>(dst, stride * lanes::stride_unit<U, P>), src, mask);            \
    }                                                                                                                  \
    ASCENDSIM_REG_TRANSFER(lanes::Register U)                                                                          \
    Store(P* dst, const U& src, uint32_t blocks,                                                                       \
          const MaskReg& mask) requires(std::is_same_v<decltype(options), DataCopyMode> || ...) {                      \
        lanes::store_blocks(lanes::at(dst), lanes::bits(src), static_cast<uint16_t>(blocks), mask.bits);               \
    }                                                                                                                  \
    ASCENDSIM_REG_TRANSFER(lanes::Register U)                                                                          \
    Store(P*& dst, const U& src, uint32_t blocks, uint32_t stride, const MaskReg& mask) {                              \
        lanes::store_blocks(                                                                                           \
            lanes::strided<lanes::updates<options...>>(dst, static_cast<int16_t>(stride) * lanes::BLOCK),              \
            lanes::bits(src), static_cast<uint16_t>(blocks), mask.bits);                                               \
    }                                                                                                                  \
    ASCENDSIM_REG_TRANSFER(lanes::Register U) Store(P* dst, const U& evens, const U& odds, const MaskReg& mask) {      \
        lanes::store_from<options...>(lanes::at(dst), evens, odds, mask);                                              \
    }                                                                                                                  \
    ASCENDSIM_REG_TRANSFER(lanes::Register U)                                                                          \
    Store(P* dst, const U& evens, const U& odds, AddrReg address, const MaskReg& mask) {                               \
        lanes::store_from<options...>(lanes::at(dst, address.offset), evens, odds, mask);                              \
    }                                                                                                                  \
    ASCENDSIM_REG_TRANSFER(class = void) Store(P* dst, const MaskReg& src, AddrReg address = {}) {                     \
        lanes::store_from<options...>(lanes::at(dst, address.offset), src);                                            \
    }                                                                                                                  \
    ASCENDSIM_REG_TRANSFER(class = void) Store(P*& dst, const MaskReg& src, int32_t stride) {                          \
        lanes::store_from<options...>(lanes::strided<lanes::updates<options...>>(dst, stride), src);                   \
    }
ASCENDSIM_REG_ALIGNED(LoadAlign, StoreAlign)
ASCENDSIM_REG_ALIGNED(DataCopy, DataCopy)
#undef ASCENDSIM_REG_ALIGNED

#define ASCENDSIM_REG_UNALIGNED(Load, Store)                                                                      \
    ASCENDSIM_REG_TRANSFER(class = void) Load##Pre(UnalignReg& held, P* src, AddrReg address = {}) {              \
        held.block = lanes::at(src, address.offset).address / lanes::BLOCK;                                       \
    }                                                                                                             \
    ASCENDSIM_REG_TRANSFER(lanes::Register U) Load(U& dst, UnalignReg& held, P* src) {                            \
        lanes::load_unaligned(lanes::bits(dst), lanes::at(src), held, U::REG_NUM* lanes::BYTES);                  \
    }                                                                                                             \
    ASCENDSIM_REG_TRANSFER(lanes::Register U) Load(U& dst, UnalignReg& held, P*& src, uint32_t count) {           \
        lanes::load_unaligned(lanes::bits(dst), lanes::strided<true>(src, count * sizeof(P)), held,               \
                              count * sizeof(P));                                                                 \
    }                                                                                                             \
    ASCENDSIM_REG_TRANSFER(lanes::Register U) Load(U& dst, UnalignReg& held, P* src, AddrReg address, uint32_t) { \
        lanes::load_unaligned(lanes::bits(dst), lanes::at(src, address.offset), held, address.stride);            \
    }                                                                                                             \
    ASCENDSIM_REG_TRANSFER(lanes::Register U) Store(P*& dst, const U& src, UnalignReg& held, uint32_t count) {    \
        lanes::store_unaligned(lanes::strided<true>(dst, count * sizeof(P)), lanes::bits(src), held,              \
                               count * sizeof(P));                                                                \
    }                                                                                                             \
    ASCENDSIM_REG_TRANSFER(lanes::Register U) Store(P* dst, const U& src, UnalignReg& held, AddrReg& address) {   \
        lanes::store_unaligned(lanes::at(dst, address.offset), lanes::bits(src), held, address.stride);           \
        address.offset += address.stride;                                                                         \
    }                                                                                                             \
    ASCENDSIM_REG_TRANSFER(lanes::Register U) Store(P* dst, const U& src, UnalignReg& held) {                     \
        lanes::store_squeezed(lanes::at(dst), lanes::bits(src), held);                                            \
    }                                                                                                             \
    ASCENDSIM_REG_TRANSFER(class = void) Store(P*& dst, const MaskReg& src, UnalignReg& held) {                   \
        MaskReg packed = src;                                                                                     \
        lanes::bits_from_mask(packed.bits, src.bits, sizeof(P));                                                  \
        lanes::store_unaligned(lanes::strided<true>(dst, lanes::BLOCK / sizeof(P)), lanes::bits(packed), held,    \
                               lanes::BLOCK / sizeof(P));                                                         \
    }                                                                                                             \
    ASCENDSIM_REG_TRANSFER(class = void) Store##Post(P*& dst, UnalignReg& held, int32_t stride) {                 \
        constexpr bool moves = lanes::updates<PostLiteral::POST_MODE_UPDATE, options...>;                         \
        lanes::flush(lanes::strided<moves>(dst, stride * ascendsim::Word{sizeof(P)}), held);                      \
    }                                                                                                             \
    ASCENDSIM_REG_TRANSFER(class = void) Store##Post(P* dst, UnalignReg& held, AddrReg address) {                 \
        lanes::flush(lanes::at(dst, address.offset), held);                                                       \
    }                                                                                                             \
    ASCENDSIM_REG_TRANSFER(class = void) Store##Post(P* dst, UnalignReg& held) {                                  \
        lanes::flush(lanes::at(dst, lanes::squeezed()), held);                                                    \
    }
ASCENDSIM_REG_UNALIGNED(LoadUnAlign, StoreUnAlign)
ASCENDSIM_REG_UNALIGNED(DataCopyUnAlign, DataCopyUnAlign)
#undef ASCENDSIM_REG_UNALIGNED

ASCENDSIM_REG_TRANSFER(lanes::Register U) Load(U& dst, P* src) {
    UnalignReg held;
    LoadUnAlignPre(held, src);
    LoadUnAlign(dst, held, src);
}

ASCENDSIM_REG_TRANSFER(lanes::Register U)
Store(P* dst, const U& src, uint32_t count = U::REG_NUM * lanes::BYTES / sizeof(P)) {
    UnalignReg held;
    StoreUnAlign(dst, src, held, count);
    StoreUnAlignPost(dst, held, 0);
}
#undef ASCENDSIM_REG_TRANSFER

#define ASCENDSIM_REG_INDEXED(Prefix)                                                                             \
    template <class T0 = DefaultType, class T1, class T2 = DefaultType, lanes::Register T3, lanes::Register T4>   \
    ASCENDSIM_API void Prefix##Gather(T3& dst, T1* src, const T4& indices, const MaskReg& mask) {                 \
        lanes::gather(lanes::bits(dst), lanes::at(src), lanes::bits(indices), mask.bits, sizeof(T1), sizeof(T1)); \
    }                                                                                                             \
    template <class T = DefaultType, lanes::Register U, lanes::Register S>                                        \
    ASCENDSIM_API void Prefix##GatherB(U& dst, T* src, const S& offsets, const MaskReg& mask) {                   \
        lanes::gather(lanes::bits(dst), lanes::at(src), lanes::bits(offsets), mask.bits, lanes::BLOCK, 1);        \
    }                                                                                                             \
    template <class T = DefaultType, class U = DefaultType, lanes::Register S, lanes::Register V>                 \
    ASCENDSIM_API void Prefix##Scatter(T* dst, const S& src, const V& indices, const MaskReg& mask) {             \
        lanes::scatter(lanes::at(dst), lanes::bits(src), lanes::bits(indices), mask.bits, sizeof(T));             \
    }
ASCENDSIM_REG_INDEXED()
ASCENDSIM_REG_INDEXED(DataCopy)
#undef ASCENDSIM_REG_INDEXED

}  // namespace AscendC::Reg
