// An ELF string table in which a string that ends another shares its bytes: ".text" lies inside ".rela.text".
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace wavesmith::core {

struct StringTable {
  std::vector<std::uint32_t> stored;  // the strings to write after a first zero, each with its terminator
  std::uint64_t size = 1;
  std::vector<std::uint32_t> offsets;  // one for each string
};

/// The order is llvm-mc's: by the reversed strings, descending.
StringTable make_string_table(std::span<const std::string_view> strings);

}  // namespace wavesmith::core
