#pragma once
constexpr uint32_t BLOCKS = 2;
