// Bounds on the work that an input can ask for. Input past one gets a message that names it.
#pragma once

#include <cstdint>
#include <string_view>

#pragma GCC visibility push(default)
namespace wavesmith {

struct Limits {
  std::uint32_t include_depth = 64;
  std::uint32_t macro_depth = 1'000;               ///< Macros and repetitions inside one another.
  std::uint32_t expression_depth = 1'000;          ///< Parentheses, operators and symbols defined by symbols.
  std::uint64_t expanded_statements = 20'000'000;  ///< Statements that macros, repetitions and includes produce.
  std::uint64_t expanded_bytes = 1ULL << 30;       ///< Their text, in total.
  std::uint64_t line_length = 1ULL << 24;
  std::uint64_t section_size = 1ULL << 29;  ///< The contents of all sections together.
  std::uint32_t metadata_depth = 64;
  std::uint64_t metadata_aliases = 1'000'000;  ///< Values that YAML aliases copy.
  std::uint64_t decompressed_size = 1ULL << 31;
  std::uint32_t errors = 1'000;              ///< Assembly stops after this many errors. Further warnings are dropped.
  std::uint64_t instructions = 200'000'000;  ///< What the waves of one workgroup may run, together.

  /// Sets the member with this name. Throws an Error if there is none.
  void set(std::string_view name, std::uint64_t value);
};

}  // namespace wavesmith
#pragma GCC visibility pop
