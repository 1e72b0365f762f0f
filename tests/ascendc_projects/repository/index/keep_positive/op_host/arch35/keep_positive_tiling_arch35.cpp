#include <cstdint>

uint32_t BlocksOnThe950() { return 3; }
