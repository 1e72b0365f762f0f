// ThreadSanitizer's instrumentation turns atomic operations into calls. Host code has them, in std::shared_ptr for one.
#include <cstdint>

#define ASCENDSIM_FETCH(bits, operation)                                                                       \
    uint##bits##_t __tsan_atomic##bits##_fetch_##operation(uint##bits##_t* place, uint##bits##_t value, int) { \
        return __atomic_fetch_##operation(place, value, __ATOMIC_SEQ_CST);                                     \
    }

#define ASCENDSIM_COMPARE_EXCHANGE(bits, strength)                                                             \
    int __tsan_atomic##bits##_compare_exchange_##strength(uint##bits##_t* place, uint##bits##_t* expected,     \
                                                          uint##bits##_t value, int, int) {                    \
        return __atomic_compare_exchange_n(place, expected, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST); \
    }

#define ASCENDSIM_ATOMICS(bits)                                                                               \
    uint##bits##_t __tsan_atomic##bits##_load(const uint##bits##_t* place, int) {                             \
        return __atomic_load_n(place, __ATOMIC_SEQ_CST);                                                      \
    }                                                                                                         \
    void __tsan_atomic##bits##_store(uint##bits##_t* place, uint##bits##_t value, int) {                      \
        __atomic_store_n(place, value, __ATOMIC_SEQ_CST);                                                     \
    }                                                                                                         \
    uint##bits##_t __tsan_atomic##bits##_exchange(uint##bits##_t* place, uint##bits##_t value, int) {         \
        return __atomic_exchange_n(place, value, __ATOMIC_SEQ_CST);                                           \
    }                                                                                                         \
    uint##bits##_t __tsan_atomic##bits##_compare_exchange_val(uint##bits##_t* place, uint##bits##_t expected, \
                                                              uint##bits##_t value, int, int) {               \
        return __sync_val_compare_and_swap(place, expected, value);                                           \
    }                                                                                                         \
    ASCENDSIM_COMPARE_EXCHANGE(bits, strong)                                                                  \
    ASCENDSIM_COMPARE_EXCHANGE(bits, weak)                                                                    \
    ASCENDSIM_FETCH(bits, add)                                                                                \
    ASCENDSIM_FETCH(bits, sub) ASCENDSIM_FETCH(bits, and) ASCENDSIM_FETCH(bits, or) ASCENDSIM_FETCH(bits, xor)

extern "C" {
ASCENDSIM_ATOMICS(8)
ASCENDSIM_ATOMICS(16)
ASCENDSIM_ATOMICS(32)
ASCENDSIM_ATOMICS(64)
void __tsan_atomic_thread_fence(int) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
void __tsan_atomic_signal_fence(int) {}
}
