// A block's mutexes, and their numbers.
#include "lanes.h"

namespace ascendsim::registers {

Word mutex(Word number) {
    if (number < 0 || number >= facts::MUTEXES) fault("takes a mutex from 0 to 31");
    return word(unit().mutexes[number]);
}

Word take_mutex() {
    constexpr int FOR_KERNELS = 28;  // the toolkit keeps the rest
    int number = __builtin_ctzll(~uint64_t{unit().mutexes_taken});
    if (number >= FOR_KERNELS) fault("finds all 28 mutexes taken");
    unit().mutexes_taken |= 1u << number;
    return number;
}

void give_mutex_back(Word number) {
    mutex(number);
    unit().mutexes_taken &= ~(1u << number);
}

}  // namespace ascendsim::registers
