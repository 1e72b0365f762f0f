#pragma once
#include <cstdint>

__aicore__ inline bool IsAbove(int32_t value, const int16_t* floors) {
    return value > floors[0] && value > floors[1] && value > floors[2];
}
