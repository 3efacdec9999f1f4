// What both libraries are given.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace wavesmith::bench {

inline constexpr const char* processor = "gfx942";

/// A kernel of 200 instructions as a generator would write it, with its descriptor and metadata and with no macros.
const std::string& kernel_text();

/// Its code, many times over.
const std::vector<std::uint8_t>& machine_code();

}  // namespace wavesmith::bench
